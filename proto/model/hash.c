#include "proto/model/hash.h"

#include <string.h>

/* These numbers are part of the file format: add to the end only. */
typedef enum field {
    FIELD_KIND = 1,
    FIELD_RESPONSE,
    FIELD_SHAPE,
    FIELD_SIZE,
    FIELD_RADIUS,
    FIELD_GRID,
    FIELD_BOX,
    FIELD_CELL,
    FIELD_OFFSET,
    FIELD_VELOCITY,
    FIELD_PUSH_REMAINDER,
    FIELD_MASS,
    FIELD_BOUNCINESS,
    FIELD_SOLID,
    FIELD_GHOST,
    FIELD_DISABLED,
    FIELD_ONE_WAY,
    FIELD_LAST_TICK,
    FIELD_LAYER,
    FIELD_MASK,
    FIELD_GROUP,
    FIELD_PARENT,
    FIELD_TAG,
    FIELD_CONTACT
} field;

uint64_t collide_pair_hash(uint64_t a, uint64_t b)
{
    uint64_t least = a < b ? a : b;
    uint64_t most = a < b ? b : a;
    uint64_t low = least << 32 | (most & 0xffffffff);
    uint64_t high = least >> 32 << 32 | most >> 32;
    return hash_mix(low ^ hash_mix(high));
}

static uint64_t term(uint64_t id, field name, uint64_t value)
{
    return hash_mix(hash_mix(id + name * UINT64_C(0x9e3779b97f4a7c15)) ^ value);
}

static uint64_t term_unless(uint64_t id, field name, uint64_t value, uint64_t usual)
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
    return hash_mix(term(id, FIELD_VELOCITY, double_bits(velocity.x)) ^ double_bits(velocity.y));
}

uint64_t hash_push_remainder(uint64_t id, collide_vec remainder)
{
    return term_unless(id, FIELD_PUSH_REMAINDER, hash_vec_bits(remainder), 0);
}

uint64_t hash_cell(uint64_t id, uint32_t index, uint8_t value)
{
    return value == 0 ? 0 : term(id, FIELD_CELL, (uint64_t)index << 8 | value);
}

static uint64_t hash_shape(uint64_t id, const collide_shape *shape)
{
    uint64_t sum = term_unless(id, FIELD_SHAPE, shape->type, COLLIDE_BOX);
    switch (shape->type) {
    case COLLIDE_BOX:
        return sum + term(id, FIELD_SIZE, hash_vec_bits(shape->size));
    case COLLIDE_CIRCLE:
        return sum + term(id, FIELD_RADIUS, (uint64_t)shape->radius);
    case COLLIDE_BOXES:
        for (uint32_t i = 0; i < shape->count; i++) {
            uint64_t placed =
                hash_mix(term(id, FIELD_BOX, i) ^ hash_vec_bits(shape->boxes[i].centre));
            sum += hash_mix(placed ^ hash_vec_bits(shape->boxes[i].size));
        }
        return sum;
    case COLLIDE_TILES:
        for (uint32_t i = 0; shape->cells && i < shape->count; i++)
            sum += hash_cell(id, i, shape->cells[i]);
        return sum + term(id, FIELD_SIZE, hash_vec_bits(shape->size)) +
               term(id, FIELD_GRID, (uint64_t)shape->columns << 32 | shape->count);
    }
    return sum;
}

static uint64_t hash_tag(uint64_t id, const char *tag)
{
    uint64_t hash = term(id, FIELD_TAG, 0);
    for (; *tag; tag++)
        hash = hash_mix(hash ^ (unsigned char)*tag);
    return hash;
}

uint64_t hash_body(const collide_body *body, uint64_t tick)
{
    uint64_t id = body->id;
    uint64_t sum = hash_place(id, body->world_pos, body->remainder) + hash_shape(id, &body->shape) +
                   hash_velocity(id, body->velocity) +
                   hash_push_remainder(id, body->push_remainder);
    sum += term_unless(id, FIELD_KIND, body->kind, COLLIDE_ACTOR);
    sum += term_unless(id, FIELD_RESPONSE, collide_response_of(body->kind, body->response),
                       collide_response_of(body->kind, COLLIDE_BY_KIND));
    sum += term_unless(id, FIELD_OFFSET, hash_vec_bits(body->offset), 0);
    sum += term_unless(id, FIELD_MASS, double_bits(body->mass), double_bits(1));
    sum += term_unless(id, FIELD_BOUNCINESS, double_bits(body->bounciness), double_bits(1));
    sum += term_unless(id, FIELD_SOLID, body->solid, false);
    sum += term_unless(id, FIELD_GHOST, body->ghost, false);
    sum += term_unless(id, FIELD_DISABLED, !body->enabled, false);
    sum += term_unless(id, FIELD_ONE_WAY, body->one_way, COLLIDE_NO_DIRECTION);
    sum += term_unless(id, FIELD_LAYER, body->layer, 1);
    sum += term_unless(id, FIELD_MASK, body->mask, UINT32_MAX);
    sum += term_unless(id, FIELD_GROUP, body->group, 0);
    if (body->ttl != COLLIDE_NO_TTL)
        sum += term(id, FIELD_LAST_TICK, tick + body->ttl);
    if (body->parent != COLLIDE_NO_ID)
        sum += hash_mix(term(id, FIELD_PARENT, body->parent) ^ hash_vec_bits(body->pos));
    if (body->tag)
        sum += hash_tag(id, body->tag);
    return sum;
}

uint64_t hash_contact(uint64_t a, uint64_t b, uint64_t since)
{
    return hash_mix(term(a, FIELD_CONTACT, b) ^ since);
}
