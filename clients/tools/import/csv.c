/* A grid of numbers, as Tiled, LDtk or a spreadsheet saves it.
 *
 * Tiled writes tile ids from 0, with flip flags in the top bits, and -1 for an empty cell. The
 * others leave an empty cell blank or 0. So a grid that has a negative number is Tiled's. */
#include "clients/tools/import/tiled.h"

#include <ctype.h>
#include <string.h>

#define BLANK INT64_MIN

typedef struct row {
    size_t start, count, line;
} row;

typedef struct sheet {
    ARRAY(int64_t) cells;
    ARRAY(row) rows;
    size_t columns; /* up to the last that any row fills */
    bool is_tiled;
} sheet;

static const char *next_line(const char *text)
{
    text += strcspn(text, "\r\n");
    return text + (text[0] == '\r' && text[1] == '\n' ? 2 : text[0] != '\0');
}

/* Where commas are decimal marks, spreadsheets part cells with something else. */
static char find_separator(const char *text)
{
    if (strchr(text, ';'))
        return ';';
    if (strchr(text, '|'))
        return '|';
    return text[strcspn(text, ",\t")] == '\t' && !strstr(text, ",\t") ? '\t' : ',';
}

/* Takes "12", and "12.0" or "12,00" as spreadsheets format it. "12.000" may mean thousands. */
static bool read_number(const char *text, size_t length, int64_t *number)
{
    if (!isdigit((unsigned char)text[*text == '-' || *text == '+']))
        return false;
    char *end;
    *number = strtoll(text, &end, 10);
    size_t rest = length - (size_t)(end - text);
    bool whole = rest == 0 || (rest < 4 && strchr(".,", *end) && strspn(end + 1, "0") >= rest - 1);
    return whole && *number >= INT32_MIN && *number <= UINT32_MAX;
}

static bool read_cell(importer *in, sheet *into, const char *text, size_t length, row *within)
{
    while (length > 0 && strchr(" \t\"", text[length - 1]))
        length--;
    while (length > 0 && strchr(" \t\"", *text))
        text++, length--;
    int64_t number = BLANK;
    if (length > 0) {
        if (!read_number(text, length, &number))
            return import_fail(in, "line %zu, column %zu: \"%.*s\" is not a tile number%s",
                               within->line, within->count + 1, (int)(length < 40 ? length : 40),
                               text, into->rows.count ? "" : "; a CSV grid has no title or header");
        into->is_tiled |= number < 0;
        into->columns = within->count >= into->columns ? within->count + 1 : into->columns;
    }
    within->count++;
    if (into->cells.count >= 2 * (size_t)IMPORT_MAX_CELLS)
        return import_count_cells(in, IMPORT_MAX_CELLS, 2);
    return array_push(&into->cells, number) || import_out_of_memory(in);
}

static bool read_sheet(importer *in, const char *text, sheet *into)
{
    char stops[] = {'\r', '\n', find_separator(text), '\0'};
    size_t line = 1;
    if (strncasecmp(text, "sep=", 4) == 0 && text[4] && strchr(",;|\t ", text[4])) {
        stops[2] = text[4];
        text = next_line(text);
        line++;
    }
    for (; *text && !in->failed; text = next_line(text), line++) {
        if (strspn(text, " ") == strcspn(text, "\r\n"))
            continue;
        row found = {into->cells.count, 0, line};
        for (;; text++) {
            size_t length = strcspn(text, stops);
            if (!read_cell(in, into, text, length, &found))
                return false;
            text += length;
            if (*text != stops[2])
                break;
        }
        if (!array_push(&into->rows, found))
            import_out_of_memory(in);
    }
    return !in->failed;
}

/* Drops the blank rows that a spreadsheet leaves at the end, and refuses a row that is cut short.
 */
static bool check_rows(importer *in, sheet *read)
{
    size_t filled = read->cells.count;
    while (filled > 0 && read->cells.items[filled - 1] == BLANK)
        filled--;
    while (read->rows.count > 0 && read->rows.items[read->rows.count - 1].start >= filled)
        read->rows.count--;
    for (size_t i = 0; i < read->rows.count; i++)
        if (read->rows.items[i].count < read->columns)
            return import_fail(in, "line %zu has %zu cells, and the grid is %zu wide",
                               read->rows.items[i].line, read->rows.items[i].count, read->columns);
    return true;
}

static bool read_layer(importer *in, const selection *chosen, void *format)
{
    const sheet *read = format;
    if (!import_count_cells(in, (int64_t)read->columns, (int64_t)read->rows.count))
        return false;
    grid cells = {.tile_size = {in->options->tile_size[0], in->options->tile_size[1]},
                  .columns = (int32_t)read->columns,
                  .rows = (int32_t)read->rows.count};
    for (int32_t y = 0; y < cells.rows && !in->failed; y++)
        for (int32_t x = 0; x < cells.columns; x++) {
            int64_t number = read->cells.items[read->rows.items[y].start + (size_t)x];
            if (number == BLANK || number == -1)
                continue;
            number = (uint32_t)number & GID_NUMBER;
            bool empty = number == 0 && !read->is_tiled && !chosen->has_values;
            if (!empty &&
                selection_takes(in, chosen, (value){.has_number = true, .number = number}))
                grid_put(in, &cells, x, y, grid_value(number + read->is_tiled));
        }
    return bodies_from_grid(in, chosen->role, chosen->layer->name, &cells);
}

bool csv_import(importer *in, document source)
{
    sheet read = {0};
    chooser layers = {.any_name_fits = true};
    if (read_sheet(in, json_string_value(source.root), &read) && check_rows(in, &read) &&
        chooser_add(in, &layers, NULL, (layer){.name = "grid", .type = "CSV", .file = source.path}))
        chooser_run(in, &layers, read_layer, &read);
    chooser_free(&layers);
    array_free(&read.cells);
    array_free(&read.rows);
    return !in->failed;
}
