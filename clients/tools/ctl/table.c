#include "clients/tools/ctl/table.h"

#include "clients/c/json.h"

#include <math.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>
#include <wchar.h>

#define HELD_ROWS 1000
#define COLUMN_GAP 2

/* ---- Values for people ---- */

/* Three decimals tell any two positions apart at the default precision. */
static void write_rounded(double number, wire_buffer *out)
{
    char digits[48];
    bool ordinary = fabs(number) >= 0.1 && fabs(number) < 1e15;
    int length = snprintf(digits, sizeof digits, ordinary ? "%.3f" : "%.3g", number);
    while (ordinary && digits[length - 1] == '0')
        length--;
    wire_put_raw(out, digits, (size_t)length - (digits[length - 1] == '.'));
}

static void write_readably(const json_t *value, wire_buffer *out)
{
    if (json_is_string(value)) {
        write_escaped((wire_bytes){json_string_value(value), json_string_length(value)}, "", out);
    } else if (json_is_real(value)) {
        write_rounded(json_real_value(value), out);
    } else if (json_is_array(value) && json_is_number(json_array_get(value, 0))) {
        for (size_t i = 0; i < json_array_size(value); i++) {
            buffer_append(out, i ? "," : "");
            write_readably(json_array_get(value, i), out);
        }
    } else if (json_is_boolean(value)) {
        buffer_append(out, json_is_true(value) ? "yes" : "no");
    } else if (value && !json_is_null(value)) {
        write_json(value, out);
    }
}

phrase phrase_of(const json_t *value)
{
    wire_buffer text = {0};
    write_readably(value, &text);
    phrase result;
    size_t max = sizeof result.text - sizeof "...", length = text.size;
    if (length > max)
        for (length = max; (text.data[length] & 0xc0) == 0x80;)
            length--;
    snprintf(result.text, sizeof result.text, "%.*s%s", (int)length, buffer_text(&text),
             length < text.size ? "..." : "");
    wire_buffer_free(&text);
    return result;
}

phrase phrase_at(const json_t *object, const char *key)
{
    return phrase_of(json_object_get(object, key));
}

phrase time_phrase(uint64_t time_ms)
{
    phrase result = {""};
    time_t seconds = (time_t)(time_ms / 1000);
    struct tm parts;
    if (localtime_r(&seconds, &parts)) {
        size_t length = strftime(result.text, 64, "%Y-%m-%d %H:%M:%S", &parts);
        snprintf(result.text + length, 8, ".%03u", (unsigned)(time_ms % 1000));
    }
    return result;
}

size_t text_width(const char *text)
{
    size_t width = 0;
    for (size_t left = strlen(text); left > 0;) {
        wchar_t character;
        int size = mbtowc(&character, text, left);
        int columns = size > 0 ? wcwidth(character) : 1;
        width += columns < 0 ? 1 : (size_t)columns;
        size = size > 0 ? size : 1;
        text += size;
        left -= (size_t)size;
    }
    return width;
}

static bool print_line(FILE *out, wire_buffer *line)
{
    buffer_append(line, "\n");
    bool whole = !line->failed;
    if (whole)
        fwrite(line->data, 1, line->size, out);
    wire_buffer_free(line);
    return whole;
}

bool print_json(ctl *c, FILE *out, const json_t *value)
{
    wire_buffer line = {.failed = !value};
    write_json(value, &line);
    return print_line(out, &line) || ctl_out_of_memory(c);
}

/* ---- CSV and JSON ---- */

static void write_csv_cell(const json_t *value, bool terminal, wire_buffer *line)
{
    if (!value || json_is_null(value))
        return;
    wire_buffer cell = {0};
    if (!json_is_string(value))
        write_json(value, &cell);
    else if (terminal)
        write_readably(value, &cell);
    else
        wire_put_raw(&cell, json_string_value(value), json_string_length(value));
    const char *text = buffer_text(&cell);
    const char *visible = text + strspn(text, " \n");
    bool formula = json_is_string(value) && *visible && strchr("=+-@\t\r", *visible);
    bool quoted = formula || strpbrk(text, ",;\"\r\n");
    buffer_append(line, formula ? "\"'" : quoted ? "\"" : "");
    for (; *text; text++)
        wire_put_raw(line, *text == '"' ? "\"\"" : text, *text == '"' ? 2 : 1);
    buffer_append(line, quoted ? "\"" : "");
    line->failed |= cell.failed;
    wire_buffer_free(&cell);
}

static json_t *cell_of(const table *t, const json_t *row, size_t column)
{
    if (json_is_array(row))
        return json_array_get(row, column);
    return json_object_get(row, json_string_value(json_array_get(t->columns, column)));
}

static void print_csv_row(table *t, const json_t *row)
{
    wire_buffer line = {0};
    for (size_t i = 0; i < json_array_size(t->columns); i++) {
        buffer_append(&line, i ? "," : "");
        write_csv_cell(cell_of(t, row, i), t->terminal, &line);
    }
    t->failed |= !print_line(t->out, &line);
}

static void print_json_row(table *t, const json_t *row)
{
    wire_buffer line = {0};
    if (json_is_object(row)) {
        write_json(row, &line);
    } else {
        for (size_t i = 0; i < json_array_size(t->columns); i++) {
            buffer_append(&line, i ? "," : "{");
            write_json(json_array_get(t->columns, i), &line);
            buffer_append(&line, ":");
            write_json(json_array_get(row, i), &line);
        }
        buffer_append(&line, "}");
    }
    t->failed |= !print_line(t->out, &line);
}

/* ---- Text ---- */

static void print_text_row(const table *t, const json_t *row)
{
    size_t owed = 0; /* spaces, which are printed only if something follows */
    for (size_t i = 0; i < json_array_size(t->columns); i++) {
        phrase cell = phrase_of(cell_of(t, row, i));
        size_t slack = t->layout[i].width - text_width(cell.text);
        owed += t->layout[i].numeric ? slack : 0;
        if (*cell.text) {
            fprintf(t->out, "%*s%s", (int)owed, "", cell.text);
            owed = 0;
        }
        owed += COLUMN_GAP + (t->layout[i].numeric ? 0 : slack);
    }
    fputc('\n', t->out);
}

static void measure(table *t, const json_t *row)
{
    for (size_t i = 0; i < json_array_size(t->columns); i++) {
        const json_t *cell = cell_of(t, row, i);
        size_t width = text_width(phrase_of(cell).text);
        t->layout[i].width = width > t->layout[i].width ? width : t->layout[i].width;
        t->layout[i].numeric |= !t->headed && json_is_number(cell);
    }
}

static void print_held(table *t)
{
    if (json_array_size(t->held) == 0)
        return;
    if (!t->headed) {
        measure(t, t->columns);
        print_text_row(t, t->columns);
    }
    t->headed = true;
    for (size_t i = 0; i < json_array_size(t->held); i++)
        print_text_row(t, json_array_get(t->held, i));
    json_array_clear(t->held);
}

/* ---- The table ---- */

json_t *split_words(const char *words)
{
    json_t *list = json_array();
    while (list && *words) {
        size_t length = strcspn(words, " ,");
        if (length && json_array_append_new(list, json_stringn_nocheck(words, length)) != 0) {
            json_decref(list);
            return NULL;
        }
        words += length + (words[length] != '\0');
    }
    return list;
}

void table_name_columns(table *t, json_t *names)
{
    t->columns = names;
    t->terminal = isatty(fileno(t->out));
    t->held = json_array();
    t->layout = calloc(json_array_size(names) + 1, sizeof *t->layout);
    t->failed = !names || !t->held || !t->layout;
}

table table_for(const ctl *c, const char *columns)
{
    table t = {.out = stdout,
               .style = ctl_switch(c, "json")  ? TABLE_JSON
                        : ctl_switch(c, "csv") ? TABLE_CSV
                                               : TABLE_TEXT};
    if (columns)
        table_name_columns(&t, split_words(columns));
    return t;
}

static void head_csv(table *t)
{
    if (t->style == TABLE_CSV && t->columns && !t->headed) {
        print_csv_row(t, t->columns);
        t->headed = true;
    }
}

void table_add(table *t, json_t *row)
{
    t->failed |= !row;
    t->rows++;
    if (!t->failed && t->style == TABLE_CSV) {
        head_csv(t);
        print_csv_row(t, row);
    } else if (!t->failed && t->style == TABLE_JSON) {
        print_json_row(t, row);
    } else if (!t->failed) {
        measure(t, row);
        t->failed = json_array_append(t->held, row) != 0;
        if (json_array_size(t->held) == HELD_ROWS)
            print_held(t);
    }
    json_decref(row);
}

bool table_add_sql_page(ctl *c, json_t *reply, void *rows)
{
    (void)c;
    table *t = rows;
    if (!t->columns)
        table_name_columns(t, json_incref(json_object_get(reply, "columns")));
    json_t *row;
    size_t index;
    json_array_foreach (json_object_get(reply, "rows"), index, row)
        table_add(t, json_incref(row));
    return true;
}

bool table_finish(ctl *c, table *t, bool complete, const char *if_empty)
{
    print_held(t);
    if (complete)
        head_csv(t);
    if (complete && t->rows == 0 && t->style == TABLE_TEXT && if_empty)
        ctl_note("%s", if_empty);
    json_decref(t->columns);
    json_decref(t->held);
    free(t->layout);
    return t->failed ? ctl_out_of_memory(c) : complete;
}
