/* `bodies`: the state at each tick. `latest_bodies`: the same, at the latest only. */
#include "service/sql/table.h"

#include "proto/codec/bodies.h"

#define BODIES_AT_A_TIME 256

enum {
    TICK,
    ID,
    KIND,
    TAG,
    X,
    Y,
    SHAPE,
    WIDTH,
    HEIGHT,
    RADIUS,
    VELOCITY_X,
    VELOCITY_Y,
    LAYER,
    MASK,
    GROUP,
    PARENT,
    ENABLED,
    RESPONSE,
    MASS,
    TTL,
    ANGLE,
    MAX_SLOPE,
    STEP_HEIGHT,
    NUDGE,
    STOPPED_BY,
    POINTS,
    COLUMNS
};

static const sql_column columns[COLUMNS + 1] = {
    [TICK] = {"tick", "INTEGER", KEY_TICK, false},
    [ID] = {"id", "INTEGER", KEY_BODY, false},
    [KIND] = {.name = "kind", .type = "TEXT"},
    [TAG] = {.name = "tag", .type = "TEXT"},
    [X] = {.name = "x", .type = "REAL"},
    [Y] = {.name = "y", .type = "REAL"},
    [SHAPE] = {.name = "shape", .type = "TEXT"},
    [WIDTH] = {.name = "width", .type = "REAL"},
    [HEIGHT] = {.name = "height", .type = "REAL"},
    [RADIUS] = {.name = "radius", .type = "REAL"},
    [VELOCITY_X] = {.name = "velocity_x", .type = "REAL"},
    [VELOCITY_Y] = {.name = "velocity_y", .type = "REAL"},
    [LAYER] = {.name = "layer", .type = "INTEGER"},
    [MASK] = {.name = "mask", .type = "INTEGER"},
    [GROUP] = {.name = "group_id", .type = "INTEGER"},
    [PARENT] = {.name = "parent", .type = "INTEGER"},
    [ENABLED] = {.name = "enabled", .type = "INTEGER"},
    [RESPONSE] = {.name = "response", .type = "TEXT"},
    [MASS] = {.name = "mass", .type = "REAL"},
    [TTL] = {.name = "ttl", .type = "INTEGER"},
    [ANGLE] = {.name = "angle", .type = "REAL"},
    [MAX_SLOPE] = {.name = "max_slope", .type = "REAL"},
    [STEP_HEIGHT] = {.name = "step_height", .type = "REAL"},
    [NUDGE] = {.name = "nudge", .type = "REAL"},
    [STOPPED_BY] = {.name = "stopped_by", .type = "INTEGER"},
    /* Hidden, or SELECT * would repeat a level's outlines for every tick. */
    [POINTS] = {.name = "points", .type = "TEXT", .is_hidden = true},
};

typedef struct bodies_cursor {
    sql_cursor base;
    tick_scan scan;
    bool in_tick;
    uint64_t next_id;
    collide_bodies left;
    const collide_body *body;
} bodies_cursor;

static void start(sql_cursor *base)
{
    *(bodies_cursor *)base = (bodies_cursor){.base = *base, .scan = scan_of_bodies(base)};
}

static collide_status next_tick(bodies_cursor *cursor)
{
    sql_cursor *base = &cursor->base;
    tick_scan *scan = &cursor->scan;
    cursor->next_id = base->bounds[KEY_BODY].min;
    cursor->in_tick = true;
    /* A join asks for one tick again and again, and the reader may be there already. */
    if (scan->next == scan->to)
        return store_seek(base->reader, scan->next++, &base->error);
    const store_tick *tick;
    TRY(scan_next(scan, &tick, &base->error));
    base->done = !tick;
    return COLLIDE_OK;
}

static collide_status next(sql_cursor *base)
{
    bodies_cursor *cursor = (bodies_cursor *)base;
    sql_bounds ids = base->bounds[KEY_BODY];
    while (!base->done) {
        if (!cursor->in_tick) {
            TRY(next_tick(cursor));
            continue;
        }
        if (cursor->left.count == 0)
            TRY(store_bodies(base->reader, cursor->next_id, is_exact(ids) ? 1 : BODIES_AT_A_TIME,
                             &cursor->left, &base->error));
        if (cursor->left.count > 0 && cursor->left.items->id <= ids.max) {
            cursor->body = cursor->left.items++;
            cursor->left.count--;
            cursor->next_id = cursor->body->id + 1;
            break;
        }
        cursor->in_tick = false;
        cursor->left.count = 0;
    }
    return COLLIDE_OK;
}

static const char *text_of(const collide_body *body, int index)
{
    switch (index) {
    case KIND:
        return kind_names[body->kind];
    case SHAPE:
        return SHAPE_TYPES[body->shape.type].name;
    case RESPONSE:
        return response_names[collide_response_of(body->kind, body->response)];
    default:
        return body->tag;
    }
}

/* As JSON. */
static void result_points(sqlite3_context *out, const collide_shape *shape, double precision)
{
    sqlite3_str *text = sqlite3_str_new(NULL);
    for (size_t i = 0; i < shape->count; i++)
        sqlite3_str_appendf(text, "%c[%!.17g,%!.17g]", i == 0 ? '[' : ',',
                            shape->points[i].x / precision, shape->points[i].y / precision);
    sqlite3_str_appendall(text, "]");
    char *json = sqlite3_str_finish(text);
    if (json)
        sqlite3_result_text(out, json, -1, sqlite3_free);
    else
        sqlite3_result_error_nomem(out);
}

static void column(sql_cursor *base, sqlite3_context *out, int index)
{
    const collide_body *body = ((bodies_cursor *)base)->body;
    const collide_shape *shape = &body->shape;
    const uint64_t numbers[COLUMNS] = {
        [TICK] = store_reached(base->reader).tick,
        [ID] = body->id,
        [LAYER] = body->layer,
        [MASK] = body->mask,
        [GROUP] = body->group,
        [PARENT] = body->parent,
        [ENABLED] = body->enabled,
        [TTL] = body->ttl,
        [STOPPED_BY] = body->stopped_by,
    };
    const double lengths[COLUMNS] = {
        [X] = body->world_pos.x,         [Y] = body->world_pos.y,
        [WIDTH] = shape->size.x,         [HEIGHT] = shape->size.y,
        [RADIUS] = shape->radius,        [VELOCITY_X] = body->velocity.x,
        [VELOCITY_Y] = body->velocity.y, [STEP_HEIGHT] = body->step_height,
        [NUDGE] = body->nudge,
    };
    const double plain[COLUMNS] = {
        [MASS] = body->mass, [ANGLE] = body->angle, [MAX_SLOPE] = body->max_slope};
    bool is_box = shape->type == COLLIDE_BOX || shape->type == COLLIDE_ROUNDED;
    bool is_null = ((index == WIDTH || index == HEIGHT) && !is_box) ||
                   (index == RADIUS && !SHAPE_TYPES[shape->type].has_radius) ||
                   (index == POINTS && !shape->points) ||
                   (index == PARENT && body->parent == COLLIDE_NO_ID) ||
                   (index == TTL && body->ttl == COLLIDE_NO_TTL);
    if (is_null)
        sqlite3_result_null(out);
    else if (index == MASS || index == ANGLE || index == MAX_SLOPE)
        sqlite3_result_double(out, plain[index]);
    else if (index == POINTS)
        result_points(out, shape, base->info.settings.precision);
    else if (columns[index].type[0] == 'T')
        sqlite3_result_text(out, text_of(body, index), -1, SQLITE_TRANSIENT);
    else if (columns[index].type[0] == 'R')
        result_length(out, base, lengths[index]);
    else
        result_uint(out, numbers[index]);
}

#define BODIES_TABLE                                                  \
    .columns = columns, .primary_key = "tick, id", .order = KEY_TICK, \
    .cursor_size = sizeof(bodies_cursor), .start = start, .next = next, .column = column

const sql_table bodies_table = {.name = "bodies", .repeats_each_tick = true, BODIES_TABLE};
const sql_table latest_bodies_table = {
    .name = "latest_bodies", .only_latest_tick = true, BODIES_TABLE};
