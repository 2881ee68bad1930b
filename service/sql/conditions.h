/* From a statement's conditions to the bounds of a table's keys. */
#ifndef SERVICE_SQL_CONDITIONS_H
#define SERVICE_SQL_CONDITIONS_H

#include "service/sql/table.h"

/* xBestIndex: takes every condition on a key that the table can use. */
int conditions_plan(const sql_table *table, sqlite3_index_info *plan);

/* Fills in the cursor's bounds and lists from xFilter's arguments, with its ticks held within
 * `recorded`. Sets `done` if no row can meet them. */
collide_status conditions_apply(sql_cursor *cursor, const char *plan, sqlite3_value **values,
                                sql_bounds recorded);

#endif
