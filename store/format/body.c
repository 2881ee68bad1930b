#include "store/format/body.h"

#include <string.h>

#define KNOWN_FIELDS ((COLLIDE_FIELD_TAG << 1) - 1)

static void code_box(stream *bytes, void *item, const void *previous)
{
    collide_box *box = item;
    collide_box near = previous ? *(const collide_box *)previous : (collide_box){0};
    box->centre = code_vec(bytes, box->centre, near.centre);
    box->size = code_vec(bytes, box->size, near.size);
}

static void code_tiles(stream *bytes, collide_shape *shape)
{
    shape->size = code_vec(bytes, shape->size, ORIGIN);
    shape->columns = code_u32(bytes, shape->columns);
    shape->count = (uint32_t)code_at_most(bytes, shape->count, COLLIDE_MAX_TILES);
    stream_require(bytes, shape->columns > 0 && shape->count % shape->columns == 0);
    if (code_bool(bytes, shape->cells != NULL))
        shape->cells = code_raw(bytes, shape->cells, shape->count);
}

static void code_shape(stream *bytes, collide_shape *shape)
{
    if (bytes->reading)
        *shape = (collide_shape){0};
    shape->type = code_at_most(bytes, shape->type, COLLIDE_TILES);
    if (shape->type == COLLIDE_BOX) {
        shape->size = code_vec(bytes, shape->size, ORIGIN);
    } else if (shape->type == COLLIDE_CIRCLE) {
        shape->radius = code_i32(bytes, shape->radius, 0);
    } else if (shape->type == COLLIDE_BOXES) {
        size_t count = shape->count;
        code_items(bytes, &shape->boxes, &count, sizeof *shape->boxes, code_box);
        shape->count = stream_require(bytes, count <= COLLIDE_MAX_BOXES) ? (uint32_t)count : 0;
    } else {
        code_tiles(bytes, shape);
    }
}

static void code_motion_fields(stream *bytes, uint32_t fields, collide_body *body, collide_vec near)
{
    if (fields & COLLIDE_FIELD_POS)
        body->pos = code_vec(bytes, body->pos, near);
    if (fields & COLLIDE_FIELD_VELOCITY) {
        body->velocity.x = code_double(bytes, body->velocity.x);
        body->velocity.y = code_double(bytes, body->velocity.y);
    }
    if (fields & COLLIDE_FIELD_REMAINDER)
        body->remainder = code_vec(bytes, body->remainder, ORIGIN);
    if (fields & COLLIDE_FIELD_PUSH_REMAINDER)
        body->push_remainder = code_vec(bytes, body->push_remainder, ORIGIN);
}

static void code_lasting_fields(stream *bytes, uint32_t fields, collide_body *body)
{
    if (fields & COLLIDE_FIELD_KIND)
        body->kind = code_at_most(bytes, body->kind, COLLIDE_SENSOR);
    if (fields & COLLIDE_FIELD_SHAPE)
        code_shape(bytes, &body->shape);
    if (fields & COLLIDE_FIELD_OFFSET)
        body->offset = code_vec(bytes, body->offset, ORIGIN);
    if (fields & COLLIDE_FIELD_RESPONSE)
        body->response = code_at_most(bytes, body->response, COLLIDE_PASS);
    if (fields & COLLIDE_FIELD_BOUNCINESS)
        body->bounciness = code_double(bytes, body->bounciness);
    if (fields & COLLIDE_FIELD_MASS)
        body->mass = code_double(bytes, body->mass);
    if (fields & COLLIDE_FIELD_SOLID)
        body->solid = code_bool(bytes, body->solid);
    if (fields & COLLIDE_FIELD_GHOST)
        body->ghost = code_bool(bytes, body->ghost);
    if (fields & COLLIDE_FIELD_ONE_WAY)
        body->one_way = code_at_most(bytes, body->one_way, COLLIDE_PLUS_Y);
    if (fields & COLLIDE_FIELD_TTL)
        body->ttl = code_u32(bytes, body->ttl);
    if (fields & COLLIDE_FIELD_LAYER)
        body->layer = code_u32(bytes, body->layer);
    if (fields & COLLIDE_FIELD_MASK)
        body->mask = code_u32(bytes, body->mask);
    if (fields & COLLIDE_FIELD_GROUP)
        body->group = code_u32(bytes, body->group);
    if (fields & COLLIDE_FIELD_PARENT)
        body->parent = code_near(bytes, body->parent, body->id);
    if (fields & COLLIDE_FIELD_ENABLED)
        body->enabled = code_bool(bytes, body->enabled);
    if (fields & COLLIDE_FIELD_TAG)
        body->tag = code_text(bytes, body->tag, COLLIDE_MAX_TAG_BYTES);
}

/* Compounds and maps are coded each time. */
static bool same_shape(const collide_shape *a, const collide_shape *b)
{
    if (a->type != b->type)
        return false;
    if (a->type == COLLIDE_BOX)
        return vec_equal(a->size, b->size);
    return a->type == COLLIDE_CIRCLE && a->radius == b->radius;
}

static bool same_tag(const char *a, const char *b)
{
    return a && b ? strcmp(a, b) == 0 : a == b;
}

static uint32_t differing_fields(const collide_body *a, const collide_body *b)
{
    return COLLIDE_FIELD_POS * !vec_equal(a->pos, b->pos) |
           COLLIDE_FIELD_KIND * (a->kind != b->kind) |
           COLLIDE_FIELD_SHAPE * !same_shape(&a->shape, &b->shape) |
           COLLIDE_FIELD_OFFSET * !vec_equal(a->offset, b->offset) |
           COLLIDE_FIELD_VELOCITY *
               (a->velocity.x != b->velocity.x || a->velocity.y != b->velocity.y) |
           COLLIDE_FIELD_RESPONSE * (a->response != b->response) |
           COLLIDE_FIELD_BOUNCINESS * (a->bounciness != b->bounciness) |
           COLLIDE_FIELD_MASS * (a->mass != b->mass) |
           COLLIDE_FIELD_SOLID * (a->solid != b->solid) |
           COLLIDE_FIELD_GHOST * (a->ghost != b->ghost) |
           COLLIDE_FIELD_ONE_WAY * (a->one_way != b->one_way) |
           COLLIDE_FIELD_TTL * (a->ttl != b->ttl) |
           COLLIDE_FIELD_REMAINDER * !vec_equal(a->remainder, b->remainder) |
           COLLIDE_FIELD_PUSH_REMAINDER * !vec_equal(a->push_remainder, b->push_remainder) |
           COLLIDE_FIELD_LAYER * (a->layer != b->layer) |
           COLLIDE_FIELD_MASK * (a->mask != b->mask) |
           COLLIDE_FIELD_GROUP * (a->group != b->group) |
           COLLIDE_FIELD_PARENT * (a->parent != b->parent) |
           COLLIDE_FIELD_ENABLED * (a->enabled != b->enabled) |
           COLLIDE_FIELD_TAG * !same_tag(a->tag, b->tag);
}

void code_spawn(stream *bytes, void *item, const void *previous)
{
    collide_body *body = item;
    collide_body defaults;
    const collide_body *near = previous;
    if (!near) {
        defaults = collide_body_default(0);
        near = &defaults;
    }
    if (bytes->reading)
        *body = *near;
    body->id = code_near(bytes, body->id, near->id);
    stream_require(bytes, body->id <= COLLIDE_MAX_ID);
    uint32_t fields = bytes->reading ? 0 : differing_fields(body, near);
    fields = (uint32_t)code_at_most(bytes, fields, KNOWN_FIELDS);
    code_motion_fields(bytes, fields, body, near->pos);
    code_lasting_fields(bytes, fields, body);
}

void code_body(stream *bytes, void *item, const void *previous)
{
    collide_body *body = item;
    code_spawn(bytes, body, previous);
    bool follows = body->parent != COLLIDE_NO_ID;
    body->world_pos = follows ? code_vec(bytes, body->world_pos, ORIGIN) : body->pos;
}

static void code_set_cell(stream *bytes, void *item, const void *previous)
{
    collide_cell *cell = item;
    *cell = code_cell(bytes, *cell, previous ? *(const collide_cell *)previous : (collide_cell){0});
}

void code_change(stream *bytes, void *item, const void *previous)
{
    collide_change *change = item;
    uint64_t near = previous ? ((const collide_change *)previous)->body.id : 0;
    uint64_t id = code_near(bytes, change->body.id, near);
    if (bytes->reading)
        change->body = collide_body_default(id);
    change->fields = (uint32_t)code_at_most(bytes, change->fields, KNOWN_FIELDS);
    code_motion_fields(bytes, change->fields, &change->body, ORIGIN);
    code_lasting_fields(bytes, change->fields, &change->body);
    code_list(bytes, &change->cells, code_set_cell);
}
