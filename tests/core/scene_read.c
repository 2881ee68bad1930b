#include <math.h>
#include <string.h>

#include "proto/base/error.h"
#include "proto/model/intent.h"
#include "tests/core/names.h"
#include "tests/core/scene_json.h"

static void *allocate(scene_step *step, size_t count, size_t size)
{
    void *block = calloc(count + 1, size);
    CHECK(block && array_push(&step->blocks, block));
    return block;
}

static int index_of(const json_t *name, const char *const *names)
{
    int index = 0;
    while (names[index] && strcmp(names[index], json_string_value(name)) != 0)
        index++;
    CHECK(names[index]);
    return index;
}

static collide_vec read_vec(const json_t *array, size_t first, double scale)
{
    return (collide_vec){(int32_t)llround(number_at(array, first) * scale),
                         (int32_t)llround(number_at(array, first + 1) * scale)};
}

static collide_direction read_direction(const json_t *value)
{
    collide_vec v = read_vec(value, 0, 1);
    if (v.x)
        return v.x < 0 ? COLLIDE_MINUS_X : COLLIDE_PLUS_X;
    if (v.y)
        return v.y < 0 ? COLLIDE_MINUS_Y : COLLIDE_PLUS_Y;
    return COLLIDE_NO_DIRECTION;
}

collide_settings scene_read_settings(const json_t *world)
{
    const json_t *precision = json_object_get(world, "precision");
    return (collide_settings){
        .tick_rate = json_number_value(json_object_get(world, "tick_rate")),
        .precision = precision ? (uint32_t)json_integer_value(precision) : 1024,
        .down = read_direction(json_object_get(world, "down")),
    };
}

static collide_shape read_boxes(scene_step *step, const json_t *list)
{
    size_t count = json_array_size(list);
    collide_box *boxes = allocate(step, count, sizeof *boxes);
    for (size_t i = 0; i < count; i++) {
        boxes[i].centre = read_vec(json_array_get(list, i), 0, step->precision);
        boxes[i].size = read_vec(json_array_get(list, i), 2, step->precision);
    }
    return (collide_shape){.type = COLLIDE_BOXES, .count = (uint32_t)count, .boxes = boxes};
}

static collide_points read_points(scene_step *step, const json_t *list)
{
    size_t count = json_array_size(list);
    collide_vec *points = allocate(step, count, sizeof *points);
    for (size_t i = 0; i < count; i++)
        points[i] = read_vec(json_array_get(list, i), 0, step->precision);
    return (collide_points){count > 0 ? points : NULL, count};
}

static collide_tile_shape read_tile_shape(scene_step *step, const json_t *entry)
{
    collide_shape boxes = read_boxes(step, json_object_get(entry, "boxes"));
    return (collide_tile_shape){
        .value = (uint32_t)json_integer_value(json_object_get(entry, "value")),
        .one_way = read_direction(json_object_get(entry, "one_way")),
        .polygon = read_points(step, json_object_get(entry, "polygon")),
        .boxes = {boxes.count > 0 ? boxes.boxes : NULL, boxes.count},
    };
}

static collide_shape read_tiles(scene_step *step, const json_t *tiles)
{
    const json_t *list = json_object_get(tiles, "cells"),
                 *listed = json_object_get(tiles, "shapes");
    size_t count = json_array_size(list);
    uint8_t *cells = allocate(step, count, 1);
    for (size_t i = 0; i < count; i++)
        cells[i] = (uint8_t)number_at(list, i);
    collide_tile_shape *shapes = allocate(step, json_array_size(listed), sizeof *shapes);
    for (size_t i = 0; i < json_array_size(listed); i++)
        shapes[i] = read_tile_shape(step, json_array_get(listed, i));
    return (collide_shape){
        .type = COLLIDE_TILES,
        .size = read_vec(json_object_get(tiles, "size"), 0, step->precision),
        .columns = (uint32_t)json_integer_value(json_object_get(tiles, "columns")),
        .count = (uint32_t)count,
        .cells = cells,
        .tile_shapes = {shapes, json_array_size(listed)},
    };
}

static collide_shape read_outline(scene_step *step, collide_shape_type type, const json_t *list)
{
    collide_points points = read_points(step, list);
    return (collide_shape){.type = type, .count = (uint32_t)points.count, .points = points.items};
}

static collide_shape read_size_and_radius(const json_t *entry, double precision)
{
    const json_t *size = json_object_get(entry, "size"), *radius = json_object_get(entry, "radius");
    return (collide_shape){
        .type = !radius ? COLLIDE_BOX
                : size  ? COLLIDE_ROUNDED
                        : COLLIDE_CIRCLE,
        .size = read_vec(size, 0, precision),
        .radius = (int32_t)llround(json_number_value(radius) * precision),
    };
}

/* Returns false if the key names no shape. */
static bool read_shape(scene_step *step, const json_t *entry, const char *key, collide_shape *shape)
{
    const json_t *value = json_object_get(entry, key);
    if (strcmp(key, "size") == 0 || strcmp(key, "radius") == 0)
        *shape = read_size_and_radius(entry, step->precision);
    else if (strcmp(key, "boxes") == 0)
        *shape = read_boxes(step, value);
    else if (strcmp(key, "tiles") == 0)
        *shape = read_tiles(step, value);
    else if (strcmp(key, "polygon") == 0)
        *shape = read_outline(step, COLLIDE_POLYGON, value);
    else if (strcmp(key, "chain") == 0)
        *shape = read_outline(step, COLLIDE_CHAIN, value);
    else
        return false;
    return true;
}

static void read_field(collide_body *body, uint32_t field, const json_t *value, double precision)
{
    uint64_t whole = (uint64_t)json_integer_value(value);
    switch (field) {
    case COLLIDE_FIELD_POS:
        body->pos = read_vec(value, 0, precision);
        break;
    case COLLIDE_FIELD_KIND:
        body->kind = (collide_kind)index_of(value, kind_names);
        break;
    case COLLIDE_FIELD_OFFSET:
        body->offset = read_vec(value, 0, precision);
        break;
    case COLLIDE_FIELD_VELOCITY:
        body->velocity.x = number_at(value, 0) * precision;
        body->velocity.y = number_at(value, 1) * precision;
        break;
    case COLLIDE_FIELD_RESPONSE:
        body->response = (collide_response)index_of(value, response_names);
        break;
    case COLLIDE_FIELD_BOUNCINESS:
        body->bounciness = json_number_value(value);
        break;
    case COLLIDE_FIELD_MASS:
        body->mass = json_number_value(value);
        break;
    case COLLIDE_FIELD_SOLID:
        body->solid = json_is_true(value);
        break;
    case COLLIDE_FIELD_GHOST:
        body->ghost = json_is_true(value);
        break;
    case COLLIDE_FIELD_ONE_WAY:
        body->one_way = read_direction(value);
        break;
    case COLLIDE_FIELD_TTL:
        body->ttl = json_is_false(value) ? COLLIDE_NO_TTL : (uint32_t)whole;
        break;
    case COLLIDE_FIELD_REMAINDER:
        body->remainder = read_vec(value, 0, precision * COLLIDE_FINE);
        break;
    case COLLIDE_FIELD_PUSH_REMAINDER:
        body->push_remainder = read_vec(value, 0, precision * COLLIDE_FINE);
        break;
    case COLLIDE_FIELD_LAYER:
        body->layer = (uint32_t)whole;
        break;
    case COLLIDE_FIELD_MASK:
        body->mask = (uint32_t)whole;
        break;
    case COLLIDE_FIELD_GROUP:
        body->group = (uint32_t)whole;
        break;
    case COLLIDE_FIELD_PARENT:
        body->parent = json_is_false(value) ? COLLIDE_NO_ID : whole;
        break;
    case COLLIDE_FIELD_ENABLED:
        body->enabled = json_is_true(value);
        break;
    case COLLIDE_FIELD_ANGLE:
        body->angle = json_number_value(value);
        break;
    case COLLIDE_FIELD_MAX_SLOPE:
        body->max_slope = json_number_value(value);
        break;
    case COLLIDE_FIELD_STEP_HEIGHT:
        body->step_height = (int32_t)llround(json_number_value(value) * precision);
        break;
    case COLLIDE_FIELD_NUDGE:
        body->nudge = (int32_t)llround(json_number_value(value) * precision);
        break;
    case COLLIDE_FIELD_STOPPED_BY:
        body->stopped_by = (uint32_t)whole;
        break;
    default:
        body->tag = json_string_value(value);
    }
}

static void read_cells(scene_step *step, const json_t *list, collide_change *change)
{
    size_t count = json_array_size(list);
    collide_cell *cells = allocate(step, count, sizeof *cells);
    for (size_t i = 0; i < count; i++) {
        const json_t *cell = json_array_get(list, i);
        cells[i] = (collide_cell){(uint32_t)number_at(cell, 0), (uint32_t)number_at(cell, 1),
                                  (uint32_t)number_at(cell, 2)};
    }
    change->cells.items = cells;
    change->cells.count = count;
}

static collide_change read_change(scene_step *step, json_t *entry)
{
    uint64_t id = (uint64_t)json_integer_value(json_object_get(entry, "id"));
    collide_change change = {.body = collide_body_default(id)};
    const char *key;
    json_t *value;
    json_object_foreach (entry, key, value) {
        if (read_shape(step, entry, key, &change.body.shape)) {
            change.fields |= COLLIDE_FIELD_SHAPE;
        } else if (strcmp(key, "cells") == 0) {
            read_cells(step, value, &change);
        } else if (strcmp(key, "id") != 0) {
            uint32_t field = field_named(key);
            CHECK(field);
            read_field(&change.body, field, value, step->precision);
            change.fields |= field;
        }
    }
    return change;
}

static collide_ids read_ids(scene_step *step, const json_t *list)
{
    size_t count = json_array_size(list);
    uint64_t *ids = allocate(step, count, sizeof *ids);
    for (size_t i = 0; i < count; i++)
        ids[i] = (uint64_t)json_integer_value(json_array_get(list, i));
    return (collide_ids){ids, count};
}

static collide_intents read_intents(scene_step *step, const json_t *list)
{
    size_t count = json_array_size(list);
    collide_intent *intents = allocate(step, count, sizeof *intents);
    for (size_t i = 0; i < count; i++) {
        const json_t *entry = json_array_get(list, i);
        intents[i] = (collide_intent){(uint64_t)json_integer_value(json_array_get(entry, 0)),
                                      intent_from_steps(number_at(entry, 1) * step->precision),
                                      intent_from_steps(number_at(entry, 2) * step->precision)};
    }
    return (collide_intents){intents, count};
}

static double number_or(const json_t *object, const char *key, double usual)
{
    const json_t *value = json_object_get(object, key);
    return value ? json_number_value(value) : usual;
}

static collide_query read_query(scene_step *step, const json_t *entry)
{
    double precision = step->precision;
    collide_query query = collide_query_default(
        (collide_query_type)index_of(json_object_get(entry, "type"), query_names));
    if (query.type == COLLIDE_RAY) {
        query.pos = read_vec(json_object_get(entry, "from"), 0, precision);
        query.to = read_vec(json_object_get(entry, "to"), 0, precision);
    } else {
        collide_vec move = read_vec(json_object_get(entry, "move"), 0, precision);
        query.pos = read_vec(json_object_get(entry, "pos"), 0, precision);
        query.to = (collide_vec){query.pos.x + move.x, query.pos.y + move.y};
    }
    query.size = read_vec(json_object_get(entry, "size"), 0, precision);
    query.radius = (int32_t)llround(number_or(entry, "radius", 0) * precision);
    query.polygon = read_points(step, json_object_get(entry, "polygon"));
    query.angle = number_or(entry, "angle", 0);
    query.cover = (uint32_t)number_or(entry, "cover", 0);
    query.all = json_is_true(json_object_get(entry, "all"));
    query.count = (uint32_t)number_or(entry, "count", query.count);
    query.within = number_or(entry, "within", query.within) * precision;
    query.mask = (uint32_t)number_or(entry, "mask", query.mask);
    query.ignore = read_ids(step, json_object_get(entry, "ignore"));
    query.at = number_or(entry, "at", query.at);
    return query;
}

static void read_batch(scene_step *step, const json_t *send)
{
    const json_t *spawn = json_object_get(send, "spawn"), *set = json_object_get(send, "set");
    collide_body *bodies = allocate(step, json_array_size(spawn), sizeof *bodies);
    collide_change *changes = allocate(step, json_array_size(set), sizeof *changes);
    for (size_t i = 0; i < json_array_size(spawn); i++)
        bodies[i] = read_change(step, json_array_get(spawn, i)).body;
    for (size_t i = 0; i < json_array_size(set); i++)
        changes[i] = read_change(step, json_array_get(set, i));
    step->batch = (collide_batch){
        .despawn = read_ids(step, json_object_get(send, "despawn")),
        .spawn = {bodies, json_array_size(spawn)},
        .set = {changes, json_array_size(set)},
    };
}

void scene_read_step(scene_step *step, const json_t *send, double precision)
{
    *step = (scene_step){.precision = precision};
    read_batch(step, send);
    step->commands.dt = number_or(send, "dt", 0);
    step->commands.batches.items = &step->batch;
    step->commands.batches.count = 1;
    step->commands.move = read_intents(step, json_object_get(send, "move"));
    step->commands.push = read_intents(step, json_object_get(send, "push"));
    step->commands.drop_through = read_ids(step, json_object_get(send, "drop_through"));

    const json_t *queries = json_object_get(send, "queries");
    step->query_count = json_array_size(queries);
    step->queries = allocate(step, step->query_count, sizeof *step->queries);
    for (size_t i = 0; i < step->query_count; i++)
        step->queries[i] = read_query(step, json_array_get(queries, i));
}

void scene_step_free(scene_step *step)
{
    for (size_t i = 0; i < step->blocks.count; i++)
        free(step->blocks.items[i]);
    array_free(&step->blocks);
}
