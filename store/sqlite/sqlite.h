/* In the loadable extension every call must go to the SQLite that loaded it. A second copy of the
 * library in one process would break the first one's file locks. */
#ifndef STORE_SQLITE_SQLITE_H
#define STORE_SQLITE_SQLITE_H

#ifdef COLLIDE_EXTENSION
#include <sqlite3ext.h>
SQLITE_EXTENSION_INIT3
#else
#include <sqlite3.h>
#endif

#endif
