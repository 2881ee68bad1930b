/* Bodies and queries as the game defines them, written as the protocol spells them. */
#include "clients/c/body_members.h"
#include "clients/c/commands.h"
#include "proto/codec/queries.h"
#include "proto/codec/report.h"

static bool is_set(collide_xy xy)
{
    return xy.x != 0 || xy.y != 0;
}

static void put_xy(wire_buffer *out, collide_xy xy)
{
    wire_put_pair(out, xy.x, xy.y);
}

/* A value outside its enumeration goes as a number, so the daemon refuses it by its path. */
static void put_choice(wire_buffer *out, const char *const *names, unsigned value)
{
    for (unsigned i = 0; names[i]; i++) {
        if (i == value) {
            wire_put_text(out, names[i]);
            return;
        }
    }
    wire_put_uint(out, value);
}

void put_direction(wire_buffer *out, collide_direction direction)
{
    if (direction == COLLIDE_NO_DIRECTION)
        wire_put_bool(out, false);
    else if ((unsigned)direction > COLLIDE_PLUS_Y)
        wire_put_uint(out, direction);
    else
        direction_write(out, direction);
}

/* A field whose zero is sent only if it was meant, and otherwise clears it. */
static void put_clearable(wire_buffer *out, uint64_t value, bool zero_is_meant)
{
    if (value || zero_is_meant)
        wire_put_uint(out, value);
    else
        wire_put_bool(out, false);
}

/* NOLINTNEXTLINE(bugprone-macro-parentheses): its argument is a type. */
#define VALUE(type) (*(type const *)((const char *)body + member_offset(field)))

static inline bool is_given(const body_field *field, const collide_body_def *body)
{
    switch (field->type) {
    case FIELD_BOOL:
        return VALUE(bool);
    case FIELD_BITS:
    case FIELD_CHOICE:
    case FIELD_DIRECTION:
    case FIELD_TICKS:
        return VALUE(uint32_t) != 0;
    case FIELD_NUMBER:
    case FIELD_LENGTH:
        return VALUE(double) != 0;
    case FIELD_POINT:
    case FIELD_REMAINDER:
    case FIELD_VELOCITY:
        return is_set(VALUE(collide_xy));
    case FIELD_ID:
        return VALUE(uint64_t) != 0;
    case FIELD_TEXT:
        return VALUE(char *) != NULL;
    case FIELD_SHAPE:
        break;
    }
    return true;
}

uint32_t fields_given(const collide_body_def *body)
{
    uint32_t fields = COLLIDE_FIELD_POS | body->zeros;
    EACH_BODY_FIELD (field)
        fields |= is_given(field, body) ? field->bit : 0;
    return fields;
}

static void put_points(wire_buffer *out, const collide_xy *points, size_t count)
{
    wire_put_array(out, count);
    for (size_t i = 0; i < count; i++)
        put_xy(out, points[i]);
}

static void put_boxes(wire_buffer *out, const collide_box_def *boxes, size_t count)
{
    wire_put_array(out, count);
    for (size_t i = 0; i < count; i++) {
        wire_put_array(out, 4);
        wire_put_number(out, boxes[i].centre.x);
        wire_put_number(out, boxes[i].centre.y);
        wire_put_number(out, boxes[i].size.x);
        wire_put_number(out, boxes[i].size.y);
    }
}

static void put_size_and_radius(const wire_map *map, collide_xy size, double radius)
{
    if (is_set(size))
        put_xy(wire_key(map, "size"), size);
    if (radius != 0)
        wire_put_number(wire_key(map, "radius"), radius);
}

static void put_tile_shape(wire_buffer *out, const collide_tile_shape_def *tile)
{
    wire_map map = wire_begin_map(out);
    wire_put_uint(wire_key(&map, "value"), tile->value);
    if (tile->boxes)
        put_boxes(wire_key(&map, "boxes"), tile->boxes, tile->count);
    else if (tile->polygon)
        put_points(wire_key(&map, "polygon"), tile->polygon, tile->count);
    if (tile->one_way)
        put_direction(wire_key(&map, "one_way"), tile->one_way);
}

static void put_tiles(wire_buffer *out, const collide_body_def *body)
{
    wire_map tiles = wire_begin_map(out);
    put_xy(wire_key(&tiles, "size"), body->size);
    wire_put_uint(wire_key(&tiles, "columns"), body->columns);
    wire_put_bin(wire_key(&tiles, "cells"), body->cells, body->count);
    if (body->tile_shape_count > 0)
        wire_put_array(wire_key(&tiles, "shapes"), body->tile_shape_count);
    for (size_t i = 0; i < body->tile_shape_count; i++)
        put_tile_shape(out, &body->tile_shapes[i]);
}

static void put_shape(const wire_map *map, const collide_body_def *body)
{
    if (body->cells)
        put_tiles(wire_key(map, "tiles"), body);
    else if (body->boxes)
        put_boxes(wire_key(map, "boxes"), body->boxes, body->count);
    else if (body->polygon)
        put_points(wire_key(map, "polygon"), body->polygon, body->count);
    else if (body->chain)
        put_points(wire_key(map, "chain"), body->chain, body->count);
    else if (is_set(body->size) || body->radius != 0)
        put_size_and_radius(map, body->size, body->radius);
    else
        put_boxes(wire_key(map, "boxes"), NULL, 0);
}

static void put_field(const wire_map *map, const body_field *field, const collide_body_def *body)
{
    wire_buffer *out = field->type == FIELD_SHAPE ? NULL : wire_key(map, field->name);
    switch (field->type) {
    case FIELD_BOOL:
        wire_put_bool(out, VALUE(bool) != FIELD_VALUE(bool, &DEFAULT_BODY, field));
        break;
    case FIELD_BITS:
        wire_put_uint(out, VALUE(uint32_t));
        break;
    case FIELD_CHOICE:
        if (VALUE(uint32_t) == 0 && field_is_clearable(field))
            wire_put_bool(out, false);
        else
            put_choice(out, field->names, VALUE(uint32_t));
        break;
    case FIELD_DIRECTION:
        put_direction(out, VALUE(collide_direction));
        break;
    case FIELD_NUMBER:
    case FIELD_LENGTH:
        wire_put_number(out, VALUE(double));
        break;
    case FIELD_POINT:
    case FIELD_REMAINDER:
    case FIELD_VELOCITY:
        put_xy(out, VALUE(collide_xy));
        break;
    case FIELD_TICKS:
        put_clearable(out, VALUE(uint32_t), body->zeros & field->bit);
        break;
    case FIELD_ID:
        put_clearable(out, VALUE(uint64_t), body->zeros & field->bit);
        break;
    case FIELD_TEXT:
        if (VALUE(char *))
            wire_put_text(out, VALUE(char *));
        else
            wire_put_bool(out, false);
        break;
    case FIELD_SHAPE:
        put_shape(map, body);
        break;
    }
}

#undef VALUE

void put_body(wire_buffer *out, uint32_t fields, const collide_body_def *body)
{
    wire_map map = wire_begin_map(out);
    wire_put_uint(wire_key(&map, "id"), body->id);
    EACH_BODY_FIELD (field) {
        if (fields & field->bit)
            put_field(&map, field, body);
    }
}

static void put_query(wire_buffer *out, const collide_query_def *query)
{
    wire_map map = wire_begin_map(out);
    put_choice(wire_key(&map, "type"), query_type_names, query->type);
    put_xy(wire_key(&map, query->type == COLLIDE_RAY ? "from" : "pos"), query->pos);
    if (query->type == COLLIDE_RAY)
        put_xy(wire_key(&map, "to"), query->to);
    if (query->type == COLLIDE_CAST)
        wire_put_pair(wire_key(&map, "move"), query->to.x - query->pos.x,
                      query->to.y - query->pos.y);
    if (query->polygon)
        put_points(wire_key(&map, "polygon"), query->polygon, query->corner_count);
    else
        put_size_and_radius(&map, query->size, query->radius);
    if (query->angle != 0)
        wire_put_number(wire_key(&map, "angle"), query->angle);
    if (query->cover)
        wire_put_uint(wire_key(&map, "cover"), query->cover);
    if (query->all)
        wire_put_bool(wire_key(&map, "all"), true);
    if (query->count)
        wire_put_uint(wire_key(&map, "count"), query->count);
    if (query->within != 0 || query->zeros & COLLIDE_ZERO_WITHIN)
        wire_put_number(wire_key(&map, "within"), query->within);
    if (query->mask || query->zeros & COLLIDE_ZERO_MASK)
        wire_put_uint(wire_key(&map, "mask"), query->mask);
    if (query->ignore_count)
        wire_put_ids(wire_key(&map, "ignore"), (collide_ids){query->ignore, query->ignore_count});
    if (query->at != 0 || query->zeros & COLLIDE_ZERO_AT)
        wire_put_number(wire_key(&map, "at"), query->at);
}

void put_queries(wire_buffer *out, const collide_query_def *queries, size_t count)
{
    wire_put_array(out, count);
    for (size_t i = 0; i < count; i++)
        put_query(out, &queries[i]);
}

void put_want(wire_buffer *out, uint32_t want)
{
    wire_list names = wire_begin_list(out);
    for (unsigned bit = 0; want_names[bit]; bit++)
        if (want & 1U << bit)
            wire_put_text(wire_item(&names), want_names[bit]);
}
