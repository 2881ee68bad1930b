/* The pair search: a scalar kernel and its AVX2 twin, which find the same pairs. */
#include "service/core/index/strips.h"

#if HAVE_AVX2
#include <immintrin.h>
#endif

/* Pairs entries from `at` with the later ones of their rows, until `found` has no more room than
 * one entry may need. Returns the first entry not done. */
typedef size_t kernel(const strips *index, size_t at, size_t until, size_t enough,
                      index_pairs *found);

enum { LANES = STRIP_PADDING / 2 };

/* Entries are sorted no finer than this, so a scan runs to the end of its box's last column. */
static inline uint64_t column_of(const strips *index, int32_t x)
{
    return (uint64_t)((int64_t)x - index->bounds.x0) >> index->column_shift;
}

static size_t pair_portable(const strips *index, size_t at, size_t until, size_t enough,
                            index_pairs *found)
{
    const strips s = *index;
    index_pair *pairs = found->items;
    size_t count = found->count;
    for (; at < until && count < enough; at++) {
        for (size_t other = at + 1;
             s.row[other] == s.row[at] && column_of(&s, s.x0[other]) <= column_of(&s, s.x1[at]);
             other++) {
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

#if HAVE_AVX2
AVX2 static inline __m256i load(const void *column)
{
    return _mm256_loadu_si256(column);
}

AVX2 static inline unsigned signs(__m256i lanes)
{
    return (unsigned)_mm256_movemask_ps(_mm256_castsi256_ps(lanes));
}

/* Writes those of four pairs whose bits are set, and returns where the next goes. */
AVX2 static inline index_pair *write_chosen(index_pair *next, __m256i four, unsigned chosen)
{
#define PAIR(n) 2 * (n), 2 * (n) + 1
    static const int32_t first[16][8] = {
        {0},
        {PAIR(0)},
        {PAIR(1)},
        {PAIR(0), PAIR(1)},
        {PAIR(2)},
        {PAIR(0), PAIR(2)},
        {PAIR(1), PAIR(2)},
        {PAIR(0), PAIR(1), PAIR(2)},
        {PAIR(3)},
        {PAIR(0), PAIR(3)},
        {PAIR(1), PAIR(3)},
        {PAIR(0), PAIR(1), PAIR(3)},
        {PAIR(2), PAIR(3)},
        {PAIR(0), PAIR(2), PAIR(3)},
        {PAIR(1), PAIR(2), PAIR(3)},
        {PAIR(0), PAIR(1), PAIR(2), PAIR(3)},
    };
#undef PAIR
    _mm256_storeu_si256((void *)next, _mm256_permutevar8x32_epi32(four, load(first[chosen])));
    return next + __builtin_popcount(chosen);
}

/* Eight entries at once, each against the one that follows it by 1, then by 2, and so on. */
AVX2 static size_t pair_avx2(const strips *index, size_t at, size_t until, size_t enough,
                             index_pairs *found)
{
    const strips s = *index;
    const __m256i number = _mm256_set1_epi32((int32_t)~STRIP_CONTINUED);
    /* With the top bit turned over, distances from the left edge compare as signed numbers. */
    const __m256i left = _mm256_set1_epi32(s.bounds.x0 ^ INT32_MIN);
    const __m256i within_column = _mm256_set1_epi32((int32_t)((1U << s.column_shift) - 1));
    index_pair *next = found->items + found->count;
    for (; at + LANES <= until && next < found->items + enough; at += LANES) {
        __m256i x0 = load(s.x0 + at);
        __m256i y0 = load(s.y0 + at);
        __m256i x1 = load(s.x1 + at);
        __m256i y1 = load(s.y1 + at);
        __m256i who = load(s.who + at);
        __m256i row = load(s.row + at);
        __m256i last_column = _mm256_sub_epi32(x1, left) | within_column;
        for (size_t other = at + 1; other < s.count; other++) {
            __m256i other_x0 = load(s.x0 + other);
            __m256i scanning = _mm256_andnot_si256(
                _mm256_cmpgt_epi32(_mm256_sub_epi32(other_x0, left), last_column),
                _mm256_cmpeq_epi32(load(s.row + other), row));
            if (signs(scanning) == 0)
                break;
            __m256i other_who = load(s.who + other);
            __m256i apart_x =
                _mm256_cmpgt_epi32(other_x0, x1) | _mm256_cmpgt_epi32(x0, load(s.x1 + other));
            __m256i apart_y = _mm256_cmpgt_epi32(load(s.y0 + other), y1) |
                              _mm256_cmpgt_epi32(y0, load(s.y1 + other));
            unsigned met =
                signs(_mm256_andnot_si256(apart_x | apart_y | (who & other_who), scanning));
            __m256i even = _mm256_unpacklo_epi32(who, other_who) & number; /* pairs 0, 1, 4, 5 */
            __m256i odd = _mm256_unpackhi_epi32(who, other_who) & number;  /* pairs 2, 3, 6, 7 */
            next = write_chosen(next, _mm256_permute2x128_si256(even, odd, 0x20), met & 15);
            next = write_chosen(next, _mm256_permute2x128_si256(even, odd, 0x31), met >> 4);
        }
    }
    found->count = (size_t)(next - found->items);
    return pair_portable(index, at, until, enough, found);
}
#endif

static kernel *choose_kernel(bool portable)
{
#if HAVE_AVX2
    if (use_avx2(portable))
        return pair_avx2;
#endif
    (void)portable;
    return pair_portable;
}

bool strips_pairs(const strips *index, size_t *from, size_t until, size_t enough, bool portable,
                  index_pairs *found)
{
    /* Each entry may meet the whole rest of its row. */
    if (!array_reserve(found, enough + LANES * (index->longest_row + 1)))
        return false;
    *from = choose_kernel(portable)(index, *from, until, enough, found);
    return true;
}
