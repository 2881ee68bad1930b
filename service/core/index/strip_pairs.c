/* The pair search: a scalar kernel and its AVX2 twin, which find the same pairs in the same
 * order. */
#include "service/core/index/strips.h"

#if defined(__x86_64__)
#include <immintrin.h>
#endif

/* Pairs entries from `at` with the later ones of their row, while `room` is sure to hold them.
 * Returns the first entry not done. */
typedef size_t kernel(const strips *index, size_t at, size_t until, size_t row_end, size_t room,
                      index_pairs *found);

/* Entries are sorted by column only, so the scan runs to the end of the box's last column. */
static inline int64_t scan_limit(const strips *index, size_t at)
{
    int64_t within_column = ((int64_t)1 << index->column_shift) - 1;
    return (((int64_t)index->x1[at] - index->bounds.x0) | within_column) + index->bounds.x0;
}

static size_t pair_row_portable(const strips *index, size_t at, size_t until, size_t row_end,
                                size_t room, index_pairs *found)
{
    const strips s = *index;
    index_pair *pairs = found->items;
    size_t count = found->count;
    for (; at < until && count <= room; at++) {
        int64_t limit = scan_limit(&s, at);
        for (size_t other = at + 1; other < row_end && s.x0[other] <= limit; other++) {
            pairs[count] =
                (index_pair){s.who[at] & ~STRIP_CONTINUED, s.who[other] & ~STRIP_CONTINUED};
            count += (s.x0[other] <= s.x1[at]) & (s.x0[at] <= s.x1[other]) &
                     (s.y0[other] <= s.y1[at]) & (s.y0[at] <= s.y1[other]) &
                     !(s.who[at] & s.who[other] & STRIP_CONTINUED);
        }
    }
    found->count = count;
    return at;
}

#if defined(__x86_64__)
#define AVX2 __attribute__((target("avx2,bmi")))

AVX2 static inline __m256i load(const void *column)
{
    return _mm256_loadu_si256(column);
}

AVX2 static size_t pair_row_avx2(const strips *index, size_t at, size_t until, size_t row_end,
                                 size_t room, index_pairs *found)
{
    const strips s = *index;
    index_pair *pairs = found->items;
    size_t count = found->count;
    for (; at < until && count <= room; at++) {
        int64_t limit = scan_limit(&s, at);
        uint32_t self = s.who[at] & ~STRIP_CONTINUED;
        __m256i x0 = _mm256_set1_epi32(s.x0[at]);
        __m256i y0 = _mm256_set1_epi32(s.y0[at]);
        __m256i x1 = _mm256_set1_epi32(s.x1[at]);
        __m256i y1 = _mm256_set1_epi32(s.y1[at]);
        __m256i who = _mm256_set1_epi32((int32_t)s.who[at]);
        for (size_t other = at + 1; other < row_end; other += 8) {
            __m256i apart_x = _mm256_or_si256(_mm256_cmpgt_epi32(load(s.x0 + other), x1),
                                              _mm256_cmpgt_epi32(x0, load(s.x1 + other)));
            __m256i apart_y = _mm256_or_si256(_mm256_cmpgt_epi32(load(s.y0 + other), y1),
                                              _mm256_cmpgt_epi32(y0, load(s.y1 + other)));
            __m256i refused = _mm256_or_si256(_mm256_or_si256(apart_x, apart_y),
                                              _mm256_and_si256(who, load(s.who + other)));
            uint32_t in_row = (1U << least((int64_t)(row_end - other), 8)) - 1;
            uint32_t met = ~(uint32_t)_mm256_movemask_ps(_mm256_castsi256_ps(refused)) & in_row;

            /* Few boxes meet more than two, and a branch on fewer would be a coin toss. */
            do {
                for (int twice = 0; twice < 2; twice++) {
                    uint32_t partner = s.who[other + (_tzcnt_u32(met) & 7)];
                    pairs[count] = (index_pair){self, partner & ~STRIP_CONTINUED};
                    count += met != 0;
                    met &= met - 1;
                }
            } while (met != 0);
            if (s.x0[other + 7] > limit)
                break;
        }
    }
    found->count = count;
    return at;
}
#endif

static kernel *choose_kernel(bool portable)
{
#if defined(__x86_64__)
    if (!portable && __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi"))
        return pair_row_avx2;
#endif
    (void)portable;
    return pair_row_portable;
}

static size_t row_holding(const strips *index, size_t entry)
{
    size_t low = 0;
    for (size_t high = index->row_ends.count; low < high;) {
        size_t middle = (low + high) / 2;
        if (index->row_ends.items[middle] <= entry)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

bool strips_pairs(const strips *index, size_t *from, size_t until, size_t enough, bool portable,
                  index_pairs *found)
{
    kernel *pair_row = choose_kernel(portable);
    for (size_t row = row_holding(index, *from); *from < until && found->count < enough; row++) {
        size_t row_end = index->row_ends.items[row];
        /* One entry may meet the whole rest of its row. */
        if (!array_reserve(found, enough + (row_end - *from) + 1))
            return false;
        *from =
            pair_row(index, *from, row_end < until ? row_end : until, row_end, enough - 1, found);
    }
    return true;
}
