#include "service/core/tick/box_kernels.h"

#if HAVE_AVX2
#include <immintrin.h>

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

/* Appends the values whose bits are set. */
AVX2 static inline void append_chosen(pair_run *run, eight values, unsigned chosen)
{
    static const uint32_t first_of_four[16] = {
        0x00000000, 0x00000000, 0x00000001, 0x00000100, 0x00000002, 0x00000200,
        0x00000201, 0x00020100, 0x00000003, 0x00000300, 0x00000301, 0x00030100,
        0x00000302, 0x00030200, 0x00030201, 0x03020100,
    };
    unsigned low_bytes = 8 * (unsigned)__builtin_popcount(chosen & 15);
    uint64_t order = first_of_four[chosen & 15] |
                     (uint64_t)(first_of_four[chosen >> 4] + 0x04040404) << low_bytes;
    __m256i lanes = _mm256_cvtepu8_epi32(_mm_cvtsi64_si128((int64_t)order));
    _mm256_storeu_si256((void *)(run->items + run->count),
                        _mm256_permutevar8x32_epi32((__m256i)values, lanes));
    run->count += (size_t)__builtin_popcount(chosen);
}

/* What the pairs of a run ask of one side. */
typedef struct shoves {
    pair_run agent, steps, way; /* above the way: the `held` bit that it gains */
} shoves;

AVX2 static inline void append_shoves(shoves *list, eight agents, eight steps, eight way,
                                      unsigned chosen)
{
    append_chosen(&list->agent, agents, chosen);
    append_chosen(&list->steps, steps, chosen);
    append_chosen(&list->way, way, chosen);
}

AVX2 static inline void apply_shoves(tick *t, const shoves *list)
{
    agent *agents = t->agents;
    uint32_t *next = t->next_work.items + t->next_work.count;
    for (size_t i = 0, count = list->agent.count; i < count; i++) {
        uint32_t index = list->agent.items[i];
        uint32_t way = list->way.items[i];
        agent *a = &agents[index];
        int32_t steps = (int32_t)list->steps.items[i];
        int32_t *asked = &a->shove[way & 3];
        *asked = *asked > steps ? *asked : steps;
        a->held_next |= (uint8_t)(way >> 2);
        *next = index;
        next += !(a->state & SHOVING);
        a->state |= SHOVING;
    }
    t->next_work.count = (size_t)(next - t->next_work.items);
}

AVX2 void settle_boxes(tick *t, const uint32_t *listed, size_t count, uint32_t unusual,
                       bool settling, pair_run *left)
{
    const agent *agents = t->agents;
    pair *pairs = t->pairs.items;
    shoves of_a;
    shoves of_b;
    of_a.agent.count = of_a.steps.count = of_a.way.count = left->count = 0;
    of_b.agent.count = of_b.steps.count = of_b.way.count = 0;
    for (size_t i = 0; i < count; i++) {
        __builtin_prefetch(&agents[pairs[listed[i] & PAIR_NUMBER].a]);
        __builtin_prefetch(&agents[pairs[listed[i] & PAIR_NUMBER].b]);
    }
    for (const uint32_t *end = listed + count; listed < end; listed += 8) {
        const void *rows[3][8];
#pragma GCC unroll 8
        for (int i = 0; i < 8; i++) {
            const pair *p = &pairs[listed[i] & PAIR_NUMBER];
            rows[0][i] = p;
            rows[1][i] = &agents[p->a];
            rows[2][i] = &agents[p->b];
        }
        eight entry = (eight)_mm256_loadu_si256((const void *)listed);
        four_columns p = load_columns(rows[0], 0);
        eight_agents a = load_agents(rows[1]);
        eight_agents b = load_agents(rows[2]);
        eight flags = p.c2;
        eight a_moved = (entry & (int32_t)A_MOVED) != 0;
        eight b_moved = entry < 0;
        eight closing_x = (a.move_x & a_moved) - (b.move_x & b_moved);
        eight closing_y = (a.move_y & a_moved) - (b.move_y & b_moved);

        /* How far a must go each way to leave b: now, and as the latest moves began. */
        eight now[4] = {a.x1 - b.x0, a.y1 - b.y0, b.x1 - a.x0, b.y1 - a.y0};
        eight began[4] = {now[0] - closing_x, now[1] - closing_y, now[2] + closing_x,
                          now[3] + closing_y};
        eight near = ((now[0] & began[0]) | (now[1] & began[1]) | (now[2] & began[2]) |
                      (now[3] & began[3])) >= 0;
        eight overlap = least8(least8(now[0], now[1]), least8(now[2], now[3])) > 0;
        eight began_x = least8(began[0], began[2]);
        eight began_y = least8(began[1], began[3]);
        eight began_touching = (least8(began_x, began_y) >= 0) & ((began_x | began_y) != 0);

        eight met = (flags & PAIR_MET) != 0;
        eight along_y = choose(met, (flags & 1 << PAIR_WAY_SHIFT) != 0, began_y < began_x);
        eight back = choose(met, (flags & WAY_BACK << PAIR_WAY_SHIFT) != 0,
                            choose(along_y, began[3] < began[1], began[2] < began[0]));
        eight way = (along_y & 1) | (back & WAY_BACK);
        eight depth = choose(along_y, choose(back, now[3], now[1]), choose(back, now[2], now[0]));
        met |= began_touching & (depth > least8(began_x, began_y));

        eight side = least8(least8(a.x1 - a.x0, a.y1 - a.y0), least8(b.x1 - b.x0, b.y1 - b.y0));
        eight hard =
            choose(met, depth > (side >> 2) - (side >> 5) - 1, near & (~began_touching | overlap)) |
            ((flags & (PAIR_PUSHES | PAIR_BOXES)) != (PAIR_PUSHES | PAIR_BOXES)) |
            (((a.state | b.state) & (int32_t)unusual) != 0);
        flags |= ~hard & ((met & (PAIR_MET | way << PAIR_WAY_SHIFT)) | (near & PAIR_NEAR));
#pragma GCC unroll 8
        for (int i = 0; i < 8; i++)
            pairs[listed[i] & PAIR_NUMBER].flags = (uint32_t)flags[i];
        append_chosen(left, entry, signs(hard));
        if (!settling)
            continue;

        eight together = choose(along_y, (a.move_y & a_moved) + (b.move_y & b_moved),
                                (a.move_x & a_moved) + (b.move_x & b_moved));
        eight a_takes_odd_step = choose(back, together > 0, together < 0);
        eight back_of_a = 1 << way;
        eight back_of_b = 1 << (way ^ WAY_BACK);
        eight a_is_held = (a.held & back_of_a) != 0;
        eight b_is_held = (b.held & back_of_b) != 0;
        eight steps =
            choose(a_is_held ^ b_is_held, depth & b_is_held, (depth - a_takes_odd_step) >> 1);
        unsigned parted = signs(met & ~hard & (depth > 0));
        append_shoves(&of_a, p.c0, steps, way | (back_of_b & b_is_held & ~a_is_held) << 2, parted);
        append_shoves(&of_b, p.c1, depth - steps,
                      (way ^ WAY_BACK) | (back_of_a & a_is_held & ~b_is_held) << 2, parted);
    }
    apply_shoves(t, &of_a);
    apply_shoves(t, &of_b);
}

AVX2 void sort_out_boxes(const tick *t, uint32_t first, size_t count, sorted_pairs *sorted)
{
    const agent *agents = t->agents;
    const pair *pairs = t->pairs.items;
    sorted->touching.count = sorted->overlapping.count = sorted->doubtful.count = 0;
    for (size_t at = first; at < first + count; at++) {
        __builtin_prefetch(&agents[pairs[at].a]);
        __builtin_prefetch(&agents[pairs[at].b]);
    }
    for (uint32_t at = first; at < first + count; at += 8) {
        const void *rows[3][8];
#pragma GCC unroll 8
        for (uint32_t i = 0; i < 8; i++) {
            rows[0][i] = &pairs[at + i];
            rows[1][i] = &agents[pairs[at + i].a];
            rows[2][i] = &agents[pairs[at + i].b];
        }
        eight number = (eight){0, 1, 2, 3, 4, 5, 6, 7} + (int32_t)at;
        eight flags = load_columns(rows[0], 0).c2;
        eight_agents a = load_agents(rows[1]);
        eight_agents b = load_agents(rows[2]);
        eight now[4] = {a.x1 - b.x0, a.y1 - b.y0, b.x1 - a.x0, b.y1 - a.y0};
        eight depth_x = least8(now[0], now[2]);
        eight depth_y = least8(now[1], now[3]);
        eight overlap = least8(depth_x, depth_y) > 0;
        eight flush = (least8(depth_x, depth_y) == 0) & ((depth_x | depth_y) != 0);
        eight touching = overlap | (flush & (((a.traits | b.traits) & IS_SENSOR) == 0));

        eight closing_x = a.move_x - b.move_x;
        eight closing_y = a.move_y - b.move_y;
        eight passed = ((now[0] & (now[0] - closing_x)) | (now[1] & (now[1] - closing_y)) |
                        (now[2] & (now[2] + closing_x)) | (now[3] & (now[3] + closing_y))) >= 0;
        eight pushes = (flags & PAIR_PUSHES) != 0;
        eight near = choose(pushes, (flags & (PAIR_NEAR | PAIR_MET)) != 0,
                            passed | (((a.state | b.state) & ROUNDABOUT) != 0));
        eight hard = ((flags & (PAIR_BOXES | PAIR_BLOCKS)) != PAIR_BOXES) |
                     (((a.state | b.state) & FLUNG) != 0);
        append_chosen(&sorted->touching, number, signs(touching & ~hard));
        append_chosen(&sorted->overlapping, number, signs(overlap & pushes & ~hard));
        append_chosen(&sorted->doubtful, number, signs(hard | (near & ~touching)));
    }
}
#endif
