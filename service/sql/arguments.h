/* An argument is a hidden column for which one row has many values, as a contact has two bodies and
 * holds at many ticks. The row is given once if any of its values meets the conditions.
 *
 * Only the table can test that, on the conditions that SQLite hands over. To test any other
 * condition, or to show the column, SQLite reads one value from it. That is right if the statement
 * has fixed the argument to one value. Otherwise rows would be lost, so the statement is refused.
 * Trying each value in turn would repeat rows instead, as SQLite never says which rows it kept. */
#ifndef SERVICE_SQL_ARGUMENTS_H
#define SERVICE_SQL_ARGUMENTS_H

#include "service/sql/table.h"

/* A factor of the cost, which steers SQLite away from plans that would be refused. `used` has a bit
 * for each key that the plan bounds, and `put_off` for each that only another order of the join
 * could bound. */
double arguments_penalty(const sql_table *table, const sqlite3_index_info *plan, unsigned used,
                         unsigned put_off);

/* Call it as a scan starts, when the cursor's bounds are those of the statement's comparisons. */
void arguments_note_scan(sql_cursor *cursor, const char *plan);

/* Refuses if an argument has been read, and is not fixed. */
collide_status arguments_check(const sql_table *table, sql_cursor *cursor);

collide_status arguments_read(const sql_table *table, sql_cursor *cursor, sql_key key,
                              sqlite3_context *out);

#endif
