/* `ground`: what each actor stood on at the end of each tick. */
#include "store/sqlite/ground.h"
#include "service/sql/table.h"

enum { TICK, BODY, OTHER, NORMAL_X, NORMAL_Y, CELL_COLUMN, CELL_ROW, CELL_VALUE, COLUMNS };

static const sql_column columns[COLUMNS + 1] = {
    [TICK] = {"tick", "INTEGER", KEY_TICK, false},
    [BODY] = {"body", "INTEGER", KEY_BODY, false},
    [OTHER] = {"other", "INTEGER", KEY_B, false},
    [NORMAL_X] = {.name = "normal_x", .type = "REAL"},
    [NORMAL_Y] = {.name = "normal_y", .type = "REAL"},
    [CELL_COLUMN] = {.name = "cell_column", .type = "INTEGER"},
    [CELL_ROW] = {.name = "cell_row", .type = "INTEGER"},
    [CELL_VALUE] = {.name = "cell_value", .type = "INTEGER"},
};

typedef struct ground_cursor {
    sql_cursor base;
    tick_scan scan;
    ground_array rows; /* the tick's */
    size_t taken;
} ground_cursor;

static void start(sql_cursor *base)
{
    ground_cursor *cursor = (ground_cursor *)base;
    cursor->scan = (tick_scan){
        .reader = base->reader, .next = first_row(base), .to = base->bounds[KEY_TICK].max};
    if (choose_subject(base, &cursor->scan.subject, &cursor->scan.key))
        cursor->scan.mode = SCAN_WHILE_TOUCHING;
    cursor->rows.count = cursor->taken = 0;
}

static collide_status next(sql_cursor *base)
{
    ground_cursor *cursor = (ground_cursor *)base;
    const collide_direction down = base->info.settings.down;
    const uint64_t about = cursor->scan.subject == STORE_BODY ? cursor->scan.key : COLLIDE_NO_ID;
    while (cursor->taken == cursor->rows.count) {
        const store_tick *tick = NULL;
        if (down != COLLIDE_NO_DIRECTION)
            TRY(scan_next(&cursor->scan, &tick, &base->error));
        base->done = !tick;
        if (base->done)
            return COLLIDE_OK;
        cursor->taken = 0;
        TRY(store_ground(base->reader, down, about, &cursor->rows, &base->error));
        TRY(store_check_time(base->reader, &base->error));
    }
    cursor->taken++;
    return COLLIDE_OK;
}

static void column(sql_cursor *base, sqlite3_context *out, int index)
{
    const ground_cursor *cursor = (ground_cursor *)base;
    const collide_ground *row = &cursor->rows.items[cursor->taken - 1];
    const uint64_t numbers[COLUMNS] = {
        [TICK] = store_reached(base->reader).tick,
        [BODY] = row->id,
        [OTHER] = row->other,
        [CELL_COLUMN] = row->cell.column,
        [CELL_ROW] = row->cell.row,
        [CELL_VALUE] = row->cell.value,
    };
    if (index == NORMAL_X || index == NORMAL_Y)
        sqlite3_result_double(out, (double)(index == NORMAL_X ? row->normal.x : row->normal.y) /
                                       COLLIDE_ONE);
    else if (index < CELL_COLUMN || row->cell.value != 0)
        result_uint(out, numbers[index]);
}

static void close_cursor(sql_cursor *base)
{
    array_free(&((ground_cursor *)base)->rows);
}

const sql_table ground_table = {
    .name = "ground",
    .columns = columns,
    .primary_key = "tick, body",
    .order = KEY_TICK,
    .repeats_each_tick = true,
    .cursor_size = sizeof(ground_cursor),
    .start = start,
    .next = next,
    .column = column,
    .close = close_cursor,
};
