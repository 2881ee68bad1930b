#include "proto/model/hash.h"

#include "proto/model/fields.h"

#include <string.h>

uint64_t collide_pair_hash(uint64_t a, uint64_t b)
{
    uint64_t min = a < b ? a : b;
    uint64_t max = a < b ? b : a;
    uint64_t low = min << 32 | (max & 0xffffffff);
    uint64_t high = min >> 32 << 32 | max >> 32;
    return hash_mix(low ^ hash_mix(high));
}

static uint64_t term(uint64_t id, hash_term name, uint64_t value)
{
    return hash_mix(hash_mix(id + name * UINT64_C(0x9e3779b97f4a7c15)) ^ value);
}

static uint64_t term_unless(uint64_t id, hash_term name, uint64_t value, uint64_t usual)
{
    return value == usual ? 0 : term(id, name, value);
}

static uint64_t double_bits(double value)
{
    uint64_t bits;
    value += 0.0; /* -0 is 0 */
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

uint64_t hash_velocity(uint64_t id, collide_velocity velocity)
{
    if (velocity.x == 0 && velocity.y == 0)
        return 0;
    return hash_mix(term(id, TERM_VELOCITY, double_bits(velocity.x)) ^ double_bits(velocity.y));
}

uint64_t hash_push_remainder(uint64_t id, collide_vec remainder)
{
    return term_unless(id, TERM_PUSH_REMAINDER, hash_vec_bits(remainder), 0);
}

uint64_t hash_cell(uint64_t id, uint32_t index, uint8_t value)
{
    return value == 0 ? 0 : term(id, TERM_CELL, (uint64_t)index << 8 | value);
}

static uint64_t hash_boxes(uint64_t id, const collide_box *boxes, size_t count)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t placed = hash_mix(term(id, TERM_BOX, i) ^ hash_vec_bits(boxes[i].centre));
        sum += hash_mix(placed ^ hash_vec_bits(boxes[i].size));
    }
    return sum;
}

static uint64_t hash_points(uint64_t id, const collide_vec *points, size_t count)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += hash_mix(term(id, TERM_POINT, i) ^ hash_vec_bits(points[i]));
    return sum;
}

static uint64_t hash_tile_shape(uint64_t id, const collide_tile_shape *tile)
{
    uint64_t outline = hash_points(id, tile->polygon.items, tile->polygon.count) +
                       hash_boxes(id, tile->boxes.items, tile->boxes.count);
    return hash_mix(term(id, TERM_TILE_SHAPE, (uint64_t)tile->one_way << 8 | tile->value) ^
                    outline);
}

static uint64_t hash_shape(uint64_t id, const collide_shape *shape)
{
    uint64_t sum = term_unless(id, TERM_SHAPE, shape->type, COLLIDE_BOX);
    switch (shape->type) {
    case COLLIDE_BOX:
        return sum + term(id, TERM_SIZE, hash_vec_bits(shape->size));
    case COLLIDE_CIRCLE:
        return sum + term(id, TERM_RADIUS, (uint64_t)shape->radius);
    case COLLIDE_BOXES:
        return sum + hash_boxes(id, shape->boxes, shape->count);
    case COLLIDE_TILES:
        for (uint32_t i = 0; shape->cells && i < shape->count; i++)
            sum += hash_cell(id, i, shape->cells[i]);
        for (size_t i = 0; i < shape->tile_shapes.count; i++)
            sum += hash_tile_shape(id, &shape->tile_shapes.items[i]);
        return sum + term(id, TERM_SIZE, hash_vec_bits(shape->size)) +
               term(id, TERM_GRID, (uint64_t)shape->columns << 32 | shape->count);
    case COLLIDE_ROUNDED:
        return sum + term(id, TERM_SIZE, hash_vec_bits(shape->size)) +
               term(id, TERM_RADIUS, (uint64_t)shape->radius);
    case COLLIDE_POLYGON:
    case COLLIDE_CHAIN:
        return sum + hash_points(id, shape->points, shape->count);
    }
    return sum;
}

static uint64_t hash_text(uint64_t id, hash_term name, const char *text)
{
    uint64_t hash = term(id, name, 0);
    for (; *text; text++)
        hash = hash_mix(hash ^ (unsigned char)*text);
    return hash;
}

/* A field at its default adds nothing. */
__attribute__((always_inline)) static inline uint64_t
hash_field(const body_field *field, const collide_body *body, uint64_t tick)
{
#define VALUE(type) FIELD_VALUE(type, body, field)
#define USUAL(type) FIELD_VALUE(type, &DEFAULT_BODY, field)
    const uint64_t id = body->id;
    switch (field->type) {
    case FIELD_BOOL:
        return term_unless(id, field->term, VALUE(bool) != USUAL(bool), false);
    case FIELD_BITS:
    case FIELD_CHOICE:
    case FIELD_DIRECTION:
    case FIELD_LENGTH:
        return term_unless(id, field->term, VALUE(uint32_t), USUAL(uint32_t));
    case FIELD_NUMBER:
        return term_unless(id, field->term, double_bits(VALUE(double)), double_bits(USUAL(double)));
    case FIELD_POINT:
    case FIELD_REMAINDER:
        return term_unless(id, field->term, hash_vec_bits(VALUE(collide_vec)), 0);
    case FIELD_VELOCITY:
        return hash_velocity(id, VALUE(collide_velocity));
    case FIELD_TICKS:
        return VALUE(uint32_t) == COLLIDE_NO_TTL ? 0
                                                 : term(id, field->term, tick + VALUE(uint32_t));
    case FIELD_ID: /* a child's `pos` is relative to its parent */
        return VALUE(uint64_t) == COLLIDE_NO_ID
                   ? 0
                   : hash_mix(term(id, field->term, VALUE(uint64_t)) ^ hash_vec_bits(body->pos));
    case FIELD_TEXT:
        return VALUE(const char *) ? hash_text(id, field->term, VALUE(const char *)) : 0;
    case FIELD_SHAPE:
        return hash_shape(id, &VALUE(collide_shape));
    }
    return 0;
#undef VALUE
#undef USUAL
}

uint64_t hash_body(const collide_body *body, uint64_t tick)
{
    uint64_t sum = hash_place(body->id, body->world_pos, body->remainder);
    bool has_usual_response = body->response == collide_response_of(body->kind, COLLIDE_BY_KIND);
    EACH_BODY_FIELD (field) {
        if (field->term != TERM_OF_PLACE && !(field->term == TERM_RESPONSE && has_usual_response))
            sum += hash_field(field, body, tick);
    }
    return sum;
}

uint64_t hash_contact(uint64_t a, uint64_t b, uint64_t since)
{
    return hash_mix(term(a, TERM_CONTACT, b) ^ since);
}
