#include "clients/tools/ctl/commands.h"
#include "clients/tools/ctl/table.h"

/* What reads as a JSON number or string is one, and anything else is text. */
static json_t *parameter(const char *text)
{
    json_t *value = json_loads(text, JSON_DECODE_ANY, NULL);
    if (json_is_number(value) || json_is_string(value))
        return value;
    json_decref(value);
    return json_string_nocheck(text);
}

static bool run_sql(ctl *c)
{
    json_t *parameters = json_array();
    for (size_t i = 0; ctl_nth_value(c, "param", i); i++)
        json_array_append_new(parameters, parameter(ctl_nth_value(c, "param", i)));
    json_t *request =
        ctl_with(c, ctl_request(c, "sql"), "sql", json_string_nocheck(ctl_operand(c, 0)));
    table t = table_for(c, NULL);
    return table_finish(
        c, &t, ctl_pages(c, ctl_with(c, request, "params", parameters), table_add_sql_page, &t),
        "No rows.");
}

const ctl_command sql_command = {
    .name = "sql",
    .operands = "STATEMENT",
    .summary = "Run read-only SQL over the history",
    .details = "The tables are ticks, bodies, latest_bodies, positions, contacts, contact_ticks, "
               "hits, ground and marks. Conditions on tick, body and pair use the log's indexes.",
    .example = "sql dungeon 'SELECT other, count(*) FROM hits WHERE body = 2 GROUP BY other'",
    .traits = CTL_READS | CTL_TABLE,
    .options =
        (const ctl_option[]){{"param", "VALUE", "A number or text for the next ?; may be repeated"},
                             {0}},
    .run = run_sql,
};
