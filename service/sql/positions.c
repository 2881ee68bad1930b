/* `positions`: where each tick left the bodies that it spawned or moved. */
#include "service/sql/table.h"

#include "proto/model/ids.h"

enum { TICK, BODY, X, Y, COLUMNS };

static const sql_column columns[COLUMNS + 1] = {
    [TICK] = {"tick", "INTEGER", KEY_TICK, false},
    [BODY] = {"body", "INTEGER", KEY_BODY, false},
    [X] = {.name = "x", .type = "REAL"},
    [Y] = {.name = "y", .type = "REAL"},
};

typedef struct positions_cursor {
    sql_cursor base;
    tick_scan scan;
    COLLIDE_LIST(collide_moved) moved; /* those left */
    collide_bodies spawned;
    collide_moved row;
} positions_cursor;

static void start(sql_cursor *base)
{
    *(positions_cursor *)base = (positions_cursor){.base = *base, .scan = scan_of_bodies(base)};
}

static collide_status next(sql_cursor *base)
{
    positions_cursor *cursor = (positions_cursor *)base;
    sql_bounds ids = base->bounds[KEY_BODY];
    while (cursor->moved.count == 0 && cursor->spawned.count == 0) {
        const store_tick *tick;
        TRY(scan_next(&cursor->scan, &tick, &base->error));
        base->done = !tick;
        if (base->done)
            return COLLIDE_OK;
        take_ids_between(&cursor->moved, &tick->outcome.moved, ids.min, ids.max + 1);
        take_ids_between(&cursor->spawned, &tick->outcome.spawned, ids.min, ids.max + 1);
    }
    uint64_t moved = cursor->moved.count > 0 ? cursor->moved.items->id : COLLIDE_NO_ID;
    uint64_t spawned = cursor->spawned.count > 0 ? cursor->spawned.items->id : COLLIDE_NO_ID;
    if (spawned <= moved) {
        cursor->row = (collide_moved){spawned, cursor->spawned.items++->world_pos};
        cursor->spawned.count--;
    }
    if (moved <= spawned) {
        cursor->row = *cursor->moved.items++;
        cursor->moved.count--;
    }
    return COLLIDE_OK;
}

static void column(sql_cursor *base, sqlite3_context *out, int index)
{
    const collide_moved *row = &((positions_cursor *)base)->row;
    if (index == TICK || index == BODY)
        result_uint(out, index == TICK ? store_reached(base->reader).tick : row->id);
    else
        result_length(out, base, index == X ? row->pos.x : row->pos.y);
}

const sql_table positions_table = {
    .name = "positions",
    .columns = columns,
    .primary_key = "tick, body",
    .order = KEY_TICK,
    .cursor_size = sizeof(positions_cursor),
    .start = start,
    .next = next,
    .column = column,
};
