/* The state hash, frozen with the file format.
 *
 * It is HASH_EMPTY_WORLD plus one term for each body and contact, modulo 2^64, so a tick updates
 * it with what changed. A field at its default adds nothing, so a new field changes no old hash. */
#ifndef PROTO_MODEL_HASH_H
#define PROTO_MODEL_HASH_H

#include <collide/types.h>

#define HASH_EMPTY_WORLD UINT64_C(0xc0111ded00000001)

#define HASH_MIX_FIRST UINT64_C(0xbf58476d1ce4e5b9)
#define HASH_MIX_SECOND UINT64_C(0x94d049bb133111eb)
#define HASH_ID_FACTOR UINT64_C(0x9e3779b97f4a7c15)
#define HASH_POS_FACTOR UINT64_C(0xd1342543de82ef95)
#define HASH_REMAINDER_FACTOR UINT64_C(0xa0761d6478bd642f)

static inline uint64_t hash_mix(uint64_t x)
{
    x = (x ^ x >> 30) * HASH_MIX_FIRST;
    x = (x ^ x >> 27) * HASH_MIX_SECOND;
    return x ^ x >> 31;
}

static inline uint64_t hash_vec_bits(collide_vec v)
{
#if __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__
    uint64_t bits; /* the same, in a form that compilers make one load of */
    __builtin_memcpy(&bits, &v, sizeof bits);
    return bits;
#else
    return (uint64_t)(uint32_t)v.y << 32 | (uint32_t)v.x;
#endif
}

/* The part of a body's term that most ticks change. */
static inline uint64_t hash_place_bits(uint64_t id, uint64_t world_pos, uint64_t remainder)
{
    return hash_mix(id * HASH_ID_FACTOR + world_pos * HASH_POS_FACTOR +
                    remainder * HASH_REMAINDER_FACTOR + 1);
}

static inline uint64_t hash_place(uint64_t id, collide_vec world_pos, collide_vec remainder)
{
    return hash_place_bits(id, hash_vec_bits(world_pos), hash_vec_bits(remainder));
}

/* The other parts that change without a whole new body. Each is 0 at its default. */
uint64_t hash_velocity(uint64_t id, collide_velocity velocity);
uint64_t hash_push_remainder(uint64_t id, collide_vec remainder);
uint64_t hash_cell(uint64_t id, uint32_t index, uint8_t value);

/* A body's whole term as it stands at the end of `tick`. Its ttl counts as the tick that it
 * names, so time alone changes no term. A map with NULL `cells` counts as empty. */
uint64_t hash_body(const collide_body *body, uint64_t tick);

uint64_t hash_contact(uint64_t a, uint64_t b, uint64_t since);

#endif
