/* `intents`: what the game asked of each body in a tick, whatever came of it. */
#include "service/sql/table.h"

#include "proto/model/ids.h"

enum { TICK, BODY, DX, DY, PUSH_DX, PUSH_DY, COLUMNS };

static const sql_column columns[COLUMNS + 1] = {
    [TICK] = {"tick", "INTEGER", KEY_TICK, false},
    [BODY] = {"body", "INTEGER", KEY_BODY, false},
    [DX] = {.name = "dx", .type = "REAL"},
    [DY] = {.name = "dy", .type = "REAL"},
    [PUSH_DX] = {.name = "push_dx", .type = "REAL"},
    [PUSH_DY] = {.name = "push_dy", .type = "REAL"},
};

typedef struct intents_cursor {
    sql_cursor base;
    tick_scan scan;
    collide_intents moves, pushes; /* those left */
    collide_ids skipped;
    uint64_t id;
    collide_intent move, push;
} intents_cursor;

static void start(sql_cursor *base)
{
    *(intents_cursor *)base = (intents_cursor){.base = *base, .scan = scan_of_bodies(base)};
}

static uint64_t first_id(collide_intents left)
{
    return left.count > 0 ? left.items->id : COLLIDE_NO_ID;
}

/* A zeroed one if the body has none. */
static collide_intent take(collide_intents *left, uint64_t id)
{
    if (first_id(*left) != id)
        return (collide_intent){0};
    left->count--;
    return *left->items++;
}

static collide_status next_intent(intents_cursor *cursor)
{
    sql_cursor *base = &cursor->base;
    sql_bounds ids = base->bounds[KEY_BODY];
    while (cursor->moves.count == 0 && cursor->pushes.count == 0) {
        const store_tick *tick;
        TRY(scan_next(&cursor->scan, &tick, &base->error));
        base->done = !tick;
        if (base->done)
            return COLLIDE_OK;
        take_ids_between(&cursor->moves, &tick->outcome.move, ids.min, ids.max + 1);
        take_ids_between(&cursor->pushes, &tick->outcome.push, ids.min, ids.max + 1);
        cursor->skipped = tick->outcome.skipped;
    }
    uint64_t moved = first_id(cursor->moves), pushed = first_id(cursor->pushes);
    cursor->id = moved < pushed ? moved : pushed;
    cursor->move = take(&cursor->moves, cursor->id);
    cursor->push = take(&cursor->pushes, cursor->id);
    return COLLIDE_OK;
}

/* A scan for one id passes over the ticks that lack it, so no scan may give an intent for those. */
static bool names_no_body(const intents_cursor *cursor)
{
    collide_ids skipped = cursor->skipped;
    collide_body body;
    return skipped.count > 0 && narrow_to_id(&skipped, cursor->id) > 0 &&
           !store_body(cursor->base.reader, cursor->id, &body);
}

static collide_status next(sql_cursor *base)
{
    do
        TRY(next_intent((intents_cursor *)base));
    while (!base->done && names_no_body((intents_cursor *)base));
    return COLLIDE_OK;
}

static void column(sql_cursor *base, sqlite3_context *out, int index)
{
    const intents_cursor *cursor = (intents_cursor *)base;
    const int64_t fine_steps[] = {[DX] = cursor->move.x,
                                  [DY] = cursor->move.y,
                                  [PUSH_DX] = cursor->push.x,
                                  [PUSH_DY] = cursor->push.y};
    if (index == TICK || index == BODY)
        result_uint(out, index == TICK ? store_reached(base->reader).tick : cursor->id);
    else
        result_length(out, base, (double)fine_steps[index] / COLLIDE_FINE);
}

const sql_table intents_table = {
    .name = "intents",
    .columns = columns,
    .primary_key = "tick, body",
    .order = KEY_TICK,
    .cursor_size = sizeof(intents_cursor),
    .start = start,
    .next = next,
    .column = column,
};
