/* `hits`: every block. */
#include "service/sql/table.h"

#include "proto/model/ids.h"

enum {
    TICK,
    BODY,
    OTHER,
    PAIR,
    TIME,
    NORMAL_X,
    NORMAL_Y,
    X,
    Y,
    CELL_COLUMN,
    CELL_ROW,
    CELL_VALUE,
    ORDINAL,
    COLUMNS
};

static const sql_column columns[COLUMNS + 1] = {
    [TICK] = {"tick", "INTEGER", KEY_TICK, false},
    [BODY] = {"body", "INTEGER", KEY_BODY, false},
    [OTHER] = {"other", "INTEGER", KEY_B, false},
    [PAIR] = {"pair", "TEXT", KEY_PAIR, false},
    [TIME] = {.name = "time", .type = "REAL"},
    [NORMAL_X] = {.name = "normal_x", .type = "REAL"},
    [NORMAL_Y] = {.name = "normal_y", .type = "REAL"},
    [X] = {.name = "x", .type = "REAL"},
    [Y] = {.name = "y", .type = "REAL"},
    [CELL_COLUMN] = {.name = "cell_column", .type = "INTEGER"},
    [CELL_ROW] = {.name = "cell_row", .type = "INTEGER"},
    [CELL_VALUE] = {.name = "cell_value", .type = "INTEGER"},
    [ORDINAL] = {.name = "ordinal", .type = "INTEGER", .is_hidden = true},
};

typedef struct hits_cursor {
    sql_cursor base;
    tick_scan scan;
    const collide_hit *first, *row; /* of the tick's */
    COLLIDE_LIST(collide_hit) left;
} hits_cursor;

static void start(sql_cursor *base)
{
    tick_scan scan = {
        .reader = base->reader, .next = first_row(base), .to = base->bounds[KEY_TICK].max};
    if (choose_subject(base, &scan.subject, &scan.key))
        scan.mode = SCAN_WHILE_TOUCHING;
    *(hits_cursor *)base = (hits_cursor){.base = *base, .scan = scan};
}

static collide_status next(sql_cursor *base)
{
    hits_cursor *cursor = (hits_cursor *)base;
    sql_bounds ids = base->bounds[KEY_BODY];
    while (cursor->left.count == 0) {
        const store_tick *tick;
        TRY(scan_next(&cursor->scan, &tick, &base->error));
        base->done = !tick;
        if (base->done)
            return COLLIDE_OK;
        cursor->first = tick->outcome.hits.items;
        take_ids_between(&cursor->left, &tick->outcome.hits, ids.min, ids.max + 1);
    }
    cursor->row = cursor->left.items++;
    cursor->left.count--;
    return COLLIDE_OK;
}

static void column(sql_cursor *base, sqlite3_context *out, int index)
{
    const hits_cursor *cursor = (hits_cursor *)base;
    const collide_hit *hit = cursor->row;
    const uint64_t numbers[COLUMNS] = {
        [TICK] = store_reached(base->reader).tick,
        [BODY] = hit->id,
        [OTHER] = hit->other,
        [CELL_COLUMN] = hit->cell.column,
        [CELL_ROW] = hit->cell.row,
        [CELL_VALUE] = hit->cell.value,
        [ORDINAL] = (uint64_t)(hit - cursor->first),
    };
    const double millionths[] = {
        [TIME] = hit->time, [NORMAL_X] = hit->normal.x, [NORMAL_Y] = hit->normal.y};
    if (index == PAIR)
        result_pair(out, hit->id, hit->other);
    else if (index >= TIME && index <= NORMAL_Y)
        sqlite3_result_double(out, millionths[index] / COLLIDE_ONE);
    else if (index == X || index == Y)
        result_length(out, base, index == X ? hit->point.x : hit->point.y);
    else if (index < CELL_COLUMN || index > CELL_VALUE || hit->cell.value != 0)
        result_uint(out, numbers[index]);
}

const sql_table hits_table = {
    .name = "hits",
    .columns = columns,
    .primary_key = "tick, ordinal",
    .order = KEY_TICK,
    .cursor_size = sizeof(hits_cursor),
    .start = start,
    .next = next,
    .column = column,
};
