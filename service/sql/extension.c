/* The tables as a loadable extension. SQLite finds this function by the file's name, collide.so. */
#include <sqlite3ext.h>
SQLITE_EXTENSION_INIT1

#include "service/sql/tables.h"

COLLIDE_API int sqlite3_collide_init(sqlite3 *db, char **message, const sqlite3_api_routines *api);

int sqlite3_collide_init(sqlite3 *db, char **message, const sqlite3_api_routines *api)
{
    (void)message;
    SQLITE_EXTENSION_INIT2(api)
    return sql_add_tables(db, NULL);
}
