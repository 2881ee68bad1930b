/* Rows as aligned text, JSON Lines or CSV. No user's text can command a terminal or pass for a
 * spreadsheet's formula. */
#ifndef CLIENTS_TOOLS_CTL_TABLE_H
#define CLIENTS_TOOLS_CTL_TABLE_H

#include "clients/tools/ctl/ctl.h"

#include <stdio.h>

typedef enum table_style { TABLE_TEXT, TABLE_JSON, TABLE_CSV } table_style;

/* Start from table_for(), or set `style` and `out`. */
typedef struct table {
    table_style style;
    FILE *out;
    json_t *columns;
    json_t *held; /* text rows wait here until their columns' widths are known */
    struct {
        size_t width;
        bool numeric;
    } * layout;
    size_t rows;
    bool terminal, headed, failed;
} table;

/* On standard output, in the style that --json or --csv chose. `columns` are names with spaces
 * between, or NULL if table_name_columns() will give them. */
table table_for(const ctl *c, const char *columns);
void table_name_columns(table *t, json_t *names);
json_t *split_words(const char *words);

/* Takes over an array in the columns' order, or an object with their names. NULL counts as a want
 * of memory. */
void table_add(table *t, json_t *row);

/* For ctl_pages(): takes the columns and rows of an `sql` reply into the table `rows`. */
bool table_add_sql_page(ctl *c, json_t *reply, void *rows);

/* Prints what is held and frees the table. If `complete`, and text has no rows, it says `if_empty`.
 * False if it is not complete or memory ran short. */
bool table_finish(ctl *c, table *t, bool complete, const char *if_empty);

/* One line of JSON. */
bool print_json(ctl *c, FILE *out, const json_t *value);

/* A value as a person reads it, safe for a terminal, and cut short if it is very long. */
typedef struct phrase {
    char text[1024];
} phrase;

phrase phrase_of(const json_t *value);
phrase phrase_at(const json_t *object, const char *key);

/* Local time to the millisecond, as --from takes it. */
phrase time_phrase(uint64_t time_ms);

/* As wide as `text` is on a terminal. */
size_t text_width(const char *text);

#endif
