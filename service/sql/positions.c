/* `positions`: where each tick left the bodies that it spawned or moved. */
#include "service/sql/table.h"

#include "proto/model/ids.h"

enum { TICK, BODY, X, Y, TELEPORTED, COLUMNS };

static const sql_column columns[COLUMNS + 1] = {
    [TICK] = {"tick", "INTEGER", KEY_TICK, false},
    [BODY] = {"body", "INTEGER", KEY_BODY, false},
    [X] = {.name = "x", .type = "REAL"},
    [Y] = {.name = "y", .type = "REAL"},
    [TELEPORTED] = {.name = "teleported", .type = "INTEGER"},
};

typedef struct positions_cursor {
    sql_cursor base;
    tick_scan scan;
    COLLIDE_LIST(collide_moved) moved; /* those left */
    collide_bodies spawned;
    collide_moved row;
    id_array placed; /* the bodies that the tick's commands put somewhere, rising */
} positions_cursor;

static void close_positions(sql_cursor *base)
{
    array_free(&((positions_cursor *)base)->placed);
}

static void start(sql_cursor *base)
{
    close_positions(base);
    *(positions_cursor *)base = (positions_cursor){.base = *base, .scan = scan_of_bodies(base)};
}

/* False if memory is short. */
static bool list_placed(const store_tick *tick, id_array *placed)
{
    bool has_room = true;
    placed->count = 0;
    for (size_t i = 0; i < tick->outcome.spawned.count; i++)
        has_room &= array_push(placed, tick->outcome.spawned.items[i].id);
    for (size_t b = 0; b < tick->commands.batches.count; b++) {
        const collide_batch *batch = &tick->commands.batches.items[b];
        for (size_t i = 0; i < batch->set.count; i++)
            if (batch->set.items[i].fields & (COLLIDE_FIELD_POS | COLLIDE_FIELD_PARENT))
                has_room &= array_push(placed, batch->set.items[i].body.id);
    }
    if (placed->count > 1)
        placed->count = ids_sort(placed->items, placed->count);
    return has_room;
}

/* A child is teleported with its parent. */
static bool is_teleported(const positions_cursor *cursor)
{
    collide_body body = {.parent = cursor->row.id};
    for (unsigned depth = 0; cursor->placed.count > 0 && depth <= COLLIDE_MAX_ANCESTORS; depth++) {
        collide_ids found;
        if (take_ids_between(&found, &cursor->placed, body.parent, body.parent + 1) > 0)
            return true;
        if (!store_body(cursor->base.reader, body.parent, &body) || body.parent == COLLIDE_NO_ID)
            break;
    }
    return false;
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
        if (!list_placed(tick, &cursor->placed))
            return out_of_memory(&base->error);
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
    else if (index == TELEPORTED)
        result_uint(out, is_teleported((positions_cursor *)base));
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
    .close = close_positions,
};
