/* Bodies and queries as the game defines them, written as the protocol spells them. */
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

uint32_t fields_given(const collide_body_def *body)
{
    uint32_t fields = COLLIDE_FIELD_POS | COLLIDE_FIELD_SHAPE | body->zeros;
    fields |= body->kind ? COLLIDE_FIELD_KIND : 0;
    fields |= is_set(body->offset) ? COLLIDE_FIELD_OFFSET : 0;
    fields |= is_set(body->velocity) ? COLLIDE_FIELD_VELOCITY : 0;
    fields |= is_set(body->remainder) ? COLLIDE_FIELD_REMAINDER : 0;
    fields |= is_set(body->push_remainder) ? COLLIDE_FIELD_PUSH_REMAINDER : 0;
    fields |= body->response ? COLLIDE_FIELD_RESPONSE : 0;
    fields |= body->bounciness != 0 ? COLLIDE_FIELD_BOUNCINESS : 0;
    fields |= body->mass != 0 ? COLLIDE_FIELD_MASS : 0;
    fields |= body->solid ? COLLIDE_FIELD_SOLID : 0;
    fields |= body->ghost ? COLLIDE_FIELD_GHOST : 0;
    fields |= body->disabled ? COLLIDE_FIELD_ENABLED : 0;
    fields |= body->one_way ? COLLIDE_FIELD_ONE_WAY : 0;
    fields |= body->ttl ? COLLIDE_FIELD_TTL : 0;
    fields |= body->layer ? COLLIDE_FIELD_LAYER : 0;
    fields |= body->mask ? COLLIDE_FIELD_MASK : 0;
    fields |= body->group ? COLLIDE_FIELD_GROUP : 0;
    fields |= body->parent ? COLLIDE_FIELD_PARENT : 0;
    fields |= body->tag ? COLLIDE_FIELD_TAG : 0;
    return fields;
}

static void put_shape(const wire_map *map, const collide_body_def *body)
{
    if (body->cells) {
        wire_map tiles = wire_begin_map(wire_key(map, "tiles"));
        put_xy(wire_key(&tiles, "size"), body->size);
        wire_put_uint(wire_key(&tiles, "columns"), body->columns);
        wire_put_bin(wire_key(&tiles, "cells"), body->cells, body->count);
    } else if (!body->boxes && body->radius != 0) {
        wire_put_number(wire_key(map, "radius"), body->radius);
    } else if (!body->boxes && is_set(body->size)) {
        put_xy(wire_key(map, "size"), body->size);
    } else {
        size_t count = body->boxes ? body->count : 0;
        wire_put_array(wire_key(map, "boxes"), count);
        for (size_t i = 0; i < count; i++) {
            wire_put_array(map->buffer, 4);
            wire_put_number(map->buffer, body->boxes[i].centre.x);
            wire_put_number(map->buffer, body->boxes[i].centre.y);
            wire_put_number(map->buffer, body->boxes[i].size.x);
            wire_put_number(map->buffer, body->boxes[i].size.y);
        }
    }
}

static void put_motion(const wire_map *map, uint32_t fields, const collide_body_def *body)
{
    if (fields & COLLIDE_FIELD_POS)
        put_xy(wire_key(map, "pos"), body->pos);
    if (fields & COLLIDE_FIELD_OFFSET)
        put_xy(wire_key(map, "offset"), body->offset);
    if (fields & COLLIDE_FIELD_VELOCITY)
        put_xy(wire_key(map, "velocity"), body->velocity);
    if (fields & COLLIDE_FIELD_REMAINDER)
        put_xy(wire_key(map, "remainder"), body->remainder);
    if (fields & COLLIDE_FIELD_PUSH_REMAINDER)
        put_xy(wire_key(map, "push_remainder"), body->push_remainder);
    if (fields & COLLIDE_FIELD_RESPONSE && body->response)
        put_choice(wire_key(map, "response"), response_names, body->response);
    else if (fields & COLLIDE_FIELD_RESPONSE)
        wire_put_bool(wire_key(map, "response"), false);
    if (fields & COLLIDE_FIELD_BOUNCINESS)
        wire_put_number(wire_key(map, "bounciness"), body->bounciness);
    if (fields & COLLIDE_FIELD_MASS)
        wire_put_number(wire_key(map, "mass"), body->mass);
}

static void put_filters(const wire_map *map, uint32_t fields, const collide_body_def *body)
{
    if (fields & COLLIDE_FIELD_SOLID)
        wire_put_bool(wire_key(map, "solid"), body->solid);
    if (fields & COLLIDE_FIELD_GHOST)
        wire_put_bool(wire_key(map, "ghost"), body->ghost);
    if (fields & COLLIDE_FIELD_ENABLED)
        wire_put_bool(wire_key(map, "enabled"), !body->disabled);
    if (fields & COLLIDE_FIELD_ONE_WAY)
        put_direction(wire_key(map, "one_way"), body->one_way);
    if (fields & COLLIDE_FIELD_LAYER)
        wire_put_uint(wire_key(map, "layer"), body->layer);
    if (fields & COLLIDE_FIELD_MASK)
        wire_put_uint(wire_key(map, "mask"), body->mask);
    if (fields & COLLIDE_FIELD_GROUP)
        wire_put_uint(wire_key(map, "group"), body->group);
}

void put_body(wire_buffer *out, uint32_t fields, const collide_body_def *body)
{
    wire_map map = wire_begin_map(out);
    wire_put_uint(wire_key(&map, "id"), body->id);
    if (fields & COLLIDE_FIELD_KIND)
        put_choice(wire_key(&map, "kind"), kind_names, body->kind);
    if (fields & COLLIDE_FIELD_SHAPE)
        put_shape(&map, body);
    put_motion(&map, fields, body);
    put_filters(&map, fields, body);
    if (fields & COLLIDE_FIELD_TTL)
        put_clearable(wire_key(&map, "ttl"), body->ttl, body->zeros & COLLIDE_FIELD_TTL);
    if (fields & COLLIDE_FIELD_PARENT)
        put_clearable(wire_key(&map, "parent"), body->parent, body->zeros & COLLIDE_FIELD_PARENT);
    if (fields & COLLIDE_FIELD_TAG && body->tag)
        wire_put_text(wire_key(&map, "tag"), body->tag);
    else if (fields & COLLIDE_FIELD_TAG)
        wire_put_bool(wire_key(&map, "tag"), false);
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
    if (query->radius != 0)
        wire_put_number(wire_key(&map, "radius"), query->radius);
    else if (is_set(query->size))
        put_xy(wire_key(&map, "size"), query->size);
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
