#include "service/sql/arguments.h"

/* SQLite prices the terms of an OR without the conditions around it, so in `body = 1 AND (tick < 10
 * OR tick > 50)` every plan seems to lack one argument. A body is the likelier to be fixed, so
 * lacking it costs less. */
#define WITHOUT_BODY 1e20
#define WITHOUT_TICK 1e40
#define TOO_EARLY_IN_JOIN 1e80

double arguments_penalty(const sql_table *table, const sqlite3_index_info *plan, unsigned used,
                         unsigned put_off)
{
    unsigned named = 0;
    for (unsigned i = 0; table->columns[i].name; i++)
        if (is_argument(&table->columns[i]) && plan->colUsed >> i & 1)
            named |= 1U << table->columns[i].key;
    if (named & put_off)
        return TOO_EARLY_IN_JOIN;
    if (named & ~used & 1U << KEY_TICK)
        return WITHOUT_TICK;
    return named & ~used ? WITHOUT_BODY : 1;
}

/* A pass over a table is one scan, or one for each term of an OR, each with its own plan. SQLite
 * drops a row that an earlier term gave, so an argument is fixed only if all the terms agree. */
void arguments_note_scan(sql_cursor *cursor, const char *plan)
{
    sql_arguments *seen = &cursor->arguments;
    if (!seen->first_plan || seen->first_plan == plan)
        *seen = (sql_arguments){.first_plan = plan};
    if (cursor->done)
        return;
    for (int key = 0; key < KEY_COUNT; key++) {
        sql_bounds bounds = cursor->bounds[key];
        if (!is_exact(bounds) || (seen->has_values && seen->values[key] != bounds.min))
            seen->unfixed |= 1U << key;
        seen->values[key] = bounds.min;
    }
    seen->has_values = true;
}

collide_status arguments_check(const sql_table *table, sql_cursor *cursor)
{
    unsigned misused = cursor->arguments.read & cursor->arguments.unfixed;
    for (const sql_column *column = table->columns; misused && column->name; column++)
        if (is_argument(column) && misused & 1U << column->key)
            return refuse(&cursor->error, COLLIDE_INVALID,
                          "a row of %s has more than one `%s`, so here it must be fixed with =, or "
                          "only compared by IN or a range; %s",
                          table->name, column->name, table->without_arguments);
    return COLLIDE_OK;
}

collide_status arguments_read(const sql_table *table, sql_cursor *cursor, sql_key key,
                              sqlite3_context *out)
{
    cursor->arguments.read |= 1U << key;
    TRY(arguments_check(table, cursor));
    result_uint(out, cursor->arguments.values[key]);
    return COLLIDE_OK;
}
