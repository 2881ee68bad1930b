/* Prints the daemon's tables, one a line, for the test that holds the manual against them. */
#include "proto/codec/queries.h"
#include "service/ops/table.h"
#include "tests/service/rig.h"

#include <stdio.h>
#include <string.h>

static void print_fields(const char *prefix, const char *name, const wire_field *row)
{
    printf("%s%s", prefix, name);
    for (; row; row = row->name ? row + 1 : row->more)
        if (row->name)
            printf(" %s", row->name);
    putchar('\n');
}

static void print_metrics(void)
{
    rig bench;
    wire_buffer text = {0};
    rig_init(&bench);
    CHECK(rig_start(&bench) == COLLIDE_OK);
    service_write_metrics(bench.logic, true, &text);
    wire_put_raw(&text, "", 1);
    printf("\nmetrics");
    for (const char *at = text.data; (at = strstr(at, "# TYPE "));) {
        at += strlen("# TYPE ");
        printf(" %.*s", (int)strcspn(at, " "), at);
    }
    wire_buffer_free(&text);
    rig_free(&bench);
}

int main(void)
{
    for (const operation *row = operations; row->name; row++)
        print_fields("op:", row->name, row->fields);
    for (size_t i = 0; query_type_names[i]; i++)
        print_fields("query:", query_type_names[i], query_fields[i]);
    const body_keys keys = list_body_keys();
    print_fields("", "body", keys.rows);
    printf("body_bits");
    EACH_BODY_FIELD (field)
        printf(" %s=%d", field->name, __builtin_ctz(field->bit));
    putchar('\n');

    printf("writes");
    for (const operation *row = operations; row->name; row++)
        printf(" %s", row->writes ? row->name : "");
    printf("\ncodes");
    for (collide_status code = COLLIDE_MALFORMED; code < COLLIDE_UNREACHABLE; code++)
        printf(" %s", collide_status_name(code));
    printf("\nlists");
    for (size_t bit = 0; 1U << bit < WANT_COMMANDS; bit++)
        printf(" %s", want_names[bit]);
    print_metrics();
    putchar('\n');
    return 0;
}
