/* From a statement's conditions to the bounds of a table's keys. */
#ifndef SERVICE_SQL_CONDITIONS_H
#define SERVICE_SQL_CONDITIONS_H

#include "service/sql/table.h"

/* xBestIndex: takes every condition on a key that the table can use. */
int conditions_plan(const sql_table *table, sqlite3_index_info *plan);

/* Fills in the bounds from xFilter's arguments. False if no row can meet them. */
bool conditions_apply(const char *plan, int count, sqlite3_value **values,
                      sql_bounds bounds[KEY_COUNT]);

#endif
