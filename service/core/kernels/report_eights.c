/* Ids, places and the hash are 64 bits wide, so eight agents are taken in halves. */
#include "proto/model/hash.h"
#include "service/core/kernels/agent_kernels.h"
#include "service/core/kernels/eight.h"

#if HAVE_AVX2
typedef uint64_t four __attribute__((vector_size(32)));

typedef struct two_columns {
    four low, high;
} two_columns;

IN_KERNEL two_columns swapped_around(two_columns in)
{
    return (two_columns){(four)_mm256_unpacklo_epi64((__m256i)in.low, (__m256i)in.high),
                         (four)_mm256_unpackhi_epi64((__m256i)in.low, (__m256i)in.high)};
}

IN_KERNEL two_columns load_two(const void *base, const size_t at[4], size_t size)
{
    const char *bytes = base;
#define BOTH(i)                                                            \
    (four) _mm256_loadu2_m128i((const void *)(bytes + at[(i) + 2] * size), \
                               (const void *)(bytes + at[i] * size))
    return swapped_around((two_columns){BOTH(0), BOTH(1)});
#undef BOTH
}

IN_KERNEL void store_two(void *base, const size_t at[4], two_columns columns)
{
    __m128i *items = base;
    two_columns rows = swapped_around(columns);
    store_halves(items + at[0], items + at[2], (__m256i)rows.low);
    store_halves(items + at[1], items + at[3], (__m256i)rows.high);
}

IN_KERNEL unsigned signs_of_four(four lanes)
{
    return (unsigned)_mm256_movemask_pd((__m256d)lanes);
}

/* A product or a sum of them, with the terms that count only in its top word kept apart. */
typedef struct product {
    four low, crossed;
} product;

IN_KERNEL product add_product(product sum, four value, uint64_t factor)
{
    __m256i straight = _mm256_set1_epi64x((int64_t)factor);
    __m256i turned = _mm256_set1_epi64x((int64_t)(factor << 32 | factor >> 32));
    return (product){sum.low + (four)_mm256_mul_epu32((__m256i)value, straight),
                     (four)((eight)sum.crossed + (eight)value * (eight)turned)};
}

IN_KERNEL four total_of(product sum)
{
    return sum.low + ((sum.crossed + (sum.crossed << 32)) & UINT64_C(0xffffffff00000000));
}

/* The twin of `hash_place`, given the id's part. */
IN_KERNEL four hash_places(product of_ids, two_columns places)
{
    four x = total_of(add_product(add_product(of_ids, places.low, HASH_POS_FACTOR), places.high,
                                  HASH_REMAINDER_FACTOR));
    x = total_of(add_product((product){0}, x ^ x >> 30, HASH_MIX_FIRST));
    x = total_of(add_product((product){0}, x ^ x >> 27, HASH_MIX_SECOND));
    return x ^ x >> 31;
}

typedef struct reporter {
    const agent *agents;
    const uint32_t *slots;
    const uint64_t *ids;
    const traits *traits;
    const uint8_t *home;
    place *places, *swapped;
    collide_carry *carried;
    four hash_change;
    unsigned unusual, struck; /* a bit for each of the latest eight */
} reporter;

IN_KERNEL void carry_remainders(reporter *r, four ids, four remainders, unsigned changed)
{
    size_t at[4] = {0, 1, 2, 3};
    if (changed == 15) {
        store_two(r->carried, at, (two_columns){ids, remainders});
        r->carried += 4;
        return;
    }
    /* Those that have not changed go past the end. */
    for (unsigned i = 0; i < 4; i++)
        at[i] = changed >> i & 1 ? (size_t)__builtin_popcount(changed & ((1U << i) - 1)) : 3;
    store_two(r->carried, at, (two_columns){ids, remainders});
    r->carried += __builtin_popcount(changed);
}

IN_KERNEL void report_four(reporter *r, const uint32_t *agents, collide_moved *moved,
                           uint32_t *awake)
{
    size_t index[4];
    size_t slot[4];
    uint32_t homes = 0;
#pragma GCC unroll 4
    for (int i = 0; i < 4; i++) {
        index[i] = agents[i];
        slot[i] = awake[i] = r->slots[index[i]];
        __builtin_prefetch(r->agents + index[i] + BAND_AHEAD);
        homes |= (uint32_t)r->home[slot[i]] << 8 * i;
    }
    four ids = {r->ids[slot[0]], r->ids[slot[1]], r->ids[slot[2]], r->ids[slot[3]]};
    four corner = load_two(&r->agents->box, index, sizeof(agent)).low;
    four state = load_two(&r->agents->from, index, sizeof(agent)).high;
    two_columns was = load_two(r->places, slot, sizeof(place));
    two_columns now = {(four)((eight)corner - (eight)load_two(r->traits, slot, sizeof(traits)).low),
                       load_two(r->swapped, index, sizeof(place)).high};
    store_two(r->places, slot, now);
    store_two(r->swapped, index, was);
    store_two(moved, (const size_t[]){0, 1, 2, 3}, (two_columns){ids, now.low});
    carry_remainders(r, ids, now.high, signs_of_four((four)(now.high != was.high)));

    four whereabouts = (four)_mm256_cvtepu8_epi64(_mm_cvtsi32_si128((int32_t)homes));
    four usual =
        (four)((((state & EVENTFUL) | (whereabouts ^ HOME_FLYING)) == 0) & ~(now.low == was.low));
    r->unusual = r->unusual >> 4 | (signs_of_four(usual) ^ 15) << 4;
    r->struck = r->struck >> 4 | signs_of_four(state << (63 - __builtin_ctz(HAS_HITS))) << 4;
    product of_ids = add_product((product){{1, 1, 1, 1}, {0}}, ids, HASH_ID_FACTOR);
    r->hash_change += hash_places(of_ids, now) - hash_places(of_ids, was);
}

IN_KERNEL void append_places(run *places, size_t first, unsigned bits)
{
    choice chosen = choice_of_bits(bits);
    store8(places->items + places->count, (eight)chosen.order + (int32_t)first);
    places->count += chosen.count;
}

AVX2 void report_eights(const tick *t, motion_report *m, reported *out)
{
    const bodies *b = t->bodies;
    reporter r = {
        t->agents, t->slots, b->id,      b->traits,
        b->home,   b->place, t->swapped, .carried = m->remainders.items + m->remainders.count};
    const uint32_t *agents = out->agents;
    collide_moved *moved = out->moved;
    uint32_t *awake = out->awake;
    const size_t whole = out->count & ~(size_t)7;
    if (whole > 0 && are_scattered(r.slots[agents[0]], r.slots[agents[whole - 1]])) {
        for (size_t i = 0; i < whole; i++) {
            uint32_t slot = r.slots[agents[i]];
            __builtin_prefetch(&r.ids[slot]);
            __builtin_prefetch(&r.traits[slot]);
            __builtin_prefetch(&r.places[slot], 1);
        }
    }
    for (size_t at = 0; at < whole; at += 8) {
        report_four(&r, agents + at, moved + at, awake + at);
        report_four(&r, agents + at + 4, moved + at + 4, awake + at + 4);
        append_places(&out->unusual, at, r.unusual);
        append_places(&out->struck, at, r.struck);
    }
    out->done = whole;
    m->remainders.count = (size_t)(r.carried - m->remainders.items);
    m->hash_change += r.hash_change[0] + r.hash_change[1] + r.hash_change[2] + r.hash_change[3];
}
#endif
