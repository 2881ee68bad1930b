/* Eight pairs and their agents, turned from structs into vectors. Only for AVX2. */
#ifndef CORE_KERNELS_EIGHT_H
#define CORE_KERNELS_EIGHT_H

#include "service/core/kernels/pair_kernels.h"

#if HAVE_AVX2
#include <immintrin.h>

enum { AGENTS_IN_CACHE = 4096 };

/* One value for each of eight pairs. A comparison gives -1 where it holds. */
typedef int32_t eight __attribute__((vector_size(32)));

typedef struct four_columns {
    eight c0, c1, c2, c3;
} four_columns;

typedef struct eight_agents {
    eight x0, y0, x1, y1;
    eight move_x, move_y;
    eight traits, state, held;
} eight_agents;

AVX2 static inline eight least8(eight a, eight b)
{
    return (eight)_mm256_min_epi32((__m256i)a, (__m256i)b);
}

AVX2 static inline eight choose(eight mask, eight where_set, eight elsewhere)
{
    return (eight)_mm256_blendv_epi8((__m256i)elsewhere, (__m256i)where_set, (__m256i)mask);
}

AVX2 static inline unsigned signs(eight lanes)
{
    return (unsigned)_mm256_movemask_ps((__m256)lanes);
}

/* Four words at one offset in each of eight structs, turned into a vector for each word. */
AVX2 static inline four_columns load_columns(const void *const rows[8], size_t offset)
{
    __m256i both[4];
#pragma GCC unroll 4
    for (int i = 0; i < 4; i++)
        both[i] = _mm256_loadu2_m128i((const void *)((const char *)rows[i + 4] + offset),
                                      (const void *)((const char *)rows[i] + offset));
    __m256i low01 = _mm256_unpacklo_epi32(both[0], both[1]);
    __m256i low23 = _mm256_unpacklo_epi32(both[2], both[3]);
    __m256i high01 = _mm256_unpackhi_epi32(both[0], both[1]);
    __m256i high23 = _mm256_unpackhi_epi32(both[2], both[3]);
    return (four_columns){
        (eight)_mm256_unpacklo_epi64(low01, low23), (eight)_mm256_unpackhi_epi64(low01, low23),
        (eight)_mm256_unpacklo_epi64(high01, high23), (eight)_mm256_unpackhi_epi64(high01, high23)};
}

AVX2 __attribute__((always_inline)) static inline eight_agents
load_agents(const void *const rows[8])
{
    four_columns box = load_columns(rows, offsetof(agent, box));
    four_columns places = load_columns(rows, offsetof(agent, pos));
    four_columns marks = load_columns(rows, offsetof(agent, slot));
    return (eight_agents){
        box.c0,   box.c1,   box.c2,  box.c3, places.c0 - places.c2, places.c1 - places.c3,
        marks.c1, marks.c2, marks.c3};
}

typedef struct eight_pairs {
    eight entry, valid;
    eight index_a, index_b, flags, normal_x;
    eight_agents a, b;
    const void *rows[8];
} eight_pairs;

/* Fills the run's last eight with copies, and starts fetching its agents. */
static inline void prepare_run(const tick *t, pair_run *run)
{
    for (size_t i = 0; t->count > AGENTS_IN_CACHE && i < run->count; i++) {
        const pair *p = &t->pairs.items[run->items[i] & PAIR_NUMBER];
        __builtin_prefetch(&t->agents[p->a]);
        __builtin_prefetch(&t->agents[p->b]);
    }
    for (size_t i = run->count; i % 8 != 0; i++)
        run->items[i] = run->items[i - 1];
}

AVX2 __attribute__((always_inline)) static inline void
load_pairs(const tick *t, const uint32_t *entries, size_t left, eight_pairs *p)
{
    const void *of_a[8];
    const void *of_b[8];
#pragma GCC unroll 8
    for (int i = 0; i < 8; i++) {
        const pair *one = &t->pairs.items[entries[i] & PAIR_NUMBER];
        p->rows[i] = one;
        of_a[i] = &t->agents[one->a];
        of_b[i] = &t->agents[one->b];
    }
    four_columns own = load_columns(p->rows, 0);
    p->entry = (eight)_mm256_loadu_si256((const void *)entries);
    p->valid = (eight){0, 1, 2, 3, 4, 5, 6, 7} < (int32_t)left;
    p->index_a = own.c0;
    p->index_b = own.c1;
    p->flags = own.c2;
    p->normal_x = own.c3;
    p->a = load_agents(of_a);
    p->b = load_agents(of_b);
    eight a_moved = (p->entry & (int32_t)A_MOVED) != 0;
    p->a.move_x &= a_moved;
    p->a.move_y &= a_moved;
    p->b.move_x &= p->entry < 0;
    p->b.move_y &= p->entry < 0;
}

/* The order of lanes that brings the chosen ones to the front. */
typedef struct choice {
    __m256i order;
    size_t count;
} choice;

AVX2 static inline choice choice_of(eight chosen)
{
    static const uint32_t first_of_four[16] = {
        0x00000000, 0x00000000, 0x00000001, 0x00000100, 0x00000002, 0x00000200,
        0x00000201, 0x00020100, 0x00000003, 0x00000300, 0x00000301, 0x00030100,
        0x00000302, 0x00030200, 0x00030201, 0x03020100,
    };
    unsigned bits = signs(chosen);
    unsigned low_bytes = 8 * (unsigned)__builtin_popcount(bits & 15);
    uint64_t order = first_of_four[bits & 15] | (uint64_t)(first_of_four[bits >> 4] + 0x04040404)
                                                    << low_bytes;
    return (choice){_mm256_cvtepu8_epi32(_mm_cvtsi64_si128((int64_t)order)),
                    (size_t)__builtin_popcount(bits)};
}

AVX2 static inline __m256i chosen_first(eight values, choice chosen)
{
    return _mm256_permutevar8x32_epi32((__m256i)values, chosen.order);
}

/* It may write over the eight entries that were loaded last, but never past them. */
AVX2 static inline void append_chosen(pair_run *run, eight values, eight where)
{
    choice chosen = choice_of(where);
    _mm256_storeu_si256((void *)(run->items + run->count), chosen_first(values, chosen));
    run->count += chosen.count;
}

AVX2 static inline shove *append_shoves(shove *next, eight orders, eight steps, choice chosen)
{
    __m256i low = _mm256_unpacklo_epi32(chosen_first(orders, chosen), chosen_first(steps, chosen));
    __m256i high = _mm256_unpackhi_epi32(chosen_first(orders, chosen), chosen_first(steps, chosen));
    _mm256_storeu_si256((void *)next, _mm256_permute2x128_si256(low, high, 0x20));
    _mm256_storeu_si256((void *)(next + 4), _mm256_permute2x128_si256(low, high, 0x31));
    return next + chosen.count;
}

/* Agents whose latest move a kernel cannot take for a short straight line. */
AVX2 static inline eight is_unusual(const eight_pairs *p, bool requested)
{
    return ((p->a.state | p->b.state) & (requested ? BENT | FLUNG : FLUNG)) != 0;
}

AVX2 static inline void sort_out(const eight_pairs *p, eight taken, eight overlap, eight flush,
                                 eight passed, sorted_pairs *sorted)
{
    eight number = p->entry & (int32_t)PAIR_NUMBER;
    eight touching = overlap | (flush & (((p->a.traits | p->b.traits) & IS_SENSOR) == 0));
    eight pushes = (p->flags & PAIR_PUSHES) != 0;
    eight near = choose(pushes, (p->flags & (PAIR_NEAR | PAIR_MET)) != 0,
                        passed | (((p->a.state | p->b.state) & ROUNDABOUT) != 0));
    append_chosen(&sorted->touching, number, taken & touching);
    append_chosen(&sorted->overlapping, number, taken & overlap & pushes);
    append_chosen(&sorted->doubtful, number, taken & near & ~touching);
}
#endif

#endif
