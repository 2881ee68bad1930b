/* Eight structs turned into a vector for each field, and back. Only for AVX2.
 *
 * Kernels are compiled with -fwrapv, as the lanes that they hand back may overflow. */
#ifndef CORE_KERNELS_EIGHT_H
#define CORE_KERNELS_EIGHT_H

#include "service/core/kernels/dispatch.h"
#include "service/core/kernels/run.h"

#if HAVE_AVX2
#include <immintrin.h>
#include <string.h>

#define IN_KERNEL AVX2 __attribute__((always_inline)) static inline
/* NOLINTNEXTLINE(bugprone-macro-parentheses): it declares `i`. */
#define EACH_OF_EIGHT(i) _Pragma("GCC unroll 8") for (int i = 0; (i) < 8; (i)++)

/* One value for each of eight. A comparison gives -1 where it holds. */
typedef int32_t eight __attribute__((vector_size(32)));
typedef uint32_t eight_unsigned __attribute__((vector_size(32)));

typedef struct four_columns {
    eight c0, c1, c2, c3;
} four_columns;

IN_KERNEL eight load8(const void *values)
{
    return (eight)_mm256_loadu_si256(values);
}

IN_KERNEL eight load_bytes(const void *bytes)
{
    return (eight)_mm256_cvtepu8_epi32(_mm_loadl_epi64(bytes));
}

IN_KERNEL void store8(void *to, eight values)
{
    _mm256_storeu_si256(to, (__m256i)values);
}

IN_KERNEL eight eight_of(int32_t value)
{
    return (eight)_mm256_set1_epi32(value);
}

IN_KERNEL eight least8(eight a, eight b)
{
    return (eight)_mm256_min_epi32((__m256i)a, (__m256i)b);
}

IN_KERNEL eight most8(eight a, eight b)
{
    return (eight)_mm256_max_epi32((__m256i)a, (__m256i)b);
}

IN_KERNEL eight magnitude8(eight values)
{
    return (eight)_mm256_abs_epi32((__m256i)values);
}

IN_KERNEL eight shifted_down(eight values, int bits)
{
    return (eight)((eight_unsigned)values >> bits);
}

/* Only the sign of `mask` counts, here and wherever lanes are picked out. */
IN_KERNEL eight choose(eight mask, eight where_set, eight elsewhere)
{
    return (eight)_mm256_blendv_ps((__m256)elsewhere, (__m256)where_set, (__m256)mask);
}

IN_KERNEL unsigned signs(eight lanes)
{
    return (unsigned)_mm256_movemask_ps((__m256)lanes);
}

IN_KERNEL eight has_none(eight flags, uint32_t bits)
{
    return (flags & (int32_t)bits) == 0;
}

/* In the sign of each lane. */
IN_KERNEL eight sign_from(eight flags, uint32_t bit)
{
    return flags << (31 - __builtin_ctz(bit));
}

/* The lanes that hold one of the `left` items. */
IN_KERNEL eight first_lanes(size_t left)
{
    return (eight){0, 1, 2, 3, 4, 5, 6, 7} < (int32_t)left;
}

IN_KERNEL four_columns transposed(four_columns in)
{
    __m256i low01 = _mm256_unpacklo_epi32((__m256i)in.c0, (__m256i)in.c1);
    __m256i low23 = _mm256_unpacklo_epi32((__m256i)in.c2, (__m256i)in.c3);
    __m256i high01 = _mm256_unpackhi_epi32((__m256i)in.c0, (__m256i)in.c1);
    __m256i high23 = _mm256_unpackhi_epi32((__m256i)in.c2, (__m256i)in.c3);
    return (four_columns){
        (eight)_mm256_unpacklo_epi64(low01, low23), (eight)_mm256_unpackhi_epi64(low01, low23),
        (eight)_mm256_unpacklo_epi64(high01, high23), (eight)_mm256_unpackhi_epi64(high01, high23)};
}

/* Four words at `base` plus each of eight offsets in bytes, turned into a vector for each word. */
IN_KERNEL four_columns load_columns(const void *base, const size_t offsets[8])
{
    const char *bytes = base;
#define BOTH(i)                                                           \
    (eight) _mm256_loadu2_m128i((const void *)(bytes + offsets[(i) + 4]), \
                                (const void *)(bytes + offsets[i]))
    return transposed((four_columns){BOTH(0), BOTH(1), BOTH(2), BOTH(3)});
#undef BOTH
}

/* GCC 12 would take the second half out through a register, which costs a shuffle. */
IN_KERNEL void store_halves(void *first, void *second, __m256i both)
{
    _mm_storeu_si128(first, _mm256_castsi256_si128(both));
    __asm__("vextracti128 $1, %1, %0" : "=m"(*(__m128i_u *)second) : "x"(both));
}

IN_KERNEL void store_columns(void *base, const size_t offsets[8], four_columns columns)
{
    char *bytes = base;
    four_columns rows = transposed(columns);
#define BOTH(i, row) store_halves(bytes + offsets[i], bytes + offsets[(i) + 4], (__m256i)(row))
    BOTH(0, rows.c0);
    BOTH(1, rows.c1);
    BOTH(2, rows.c2);
    BOTH(3, rows.c3);
#undef BOTH
}

typedef struct eight_boxes {
    eight x0, y0, x1, y1;
} eight_boxes;

IN_KERNEL eight_boxes load_boxes(const void *base, const size_t offsets[8])
{
    four_columns box = load_columns(base, offsets);
    return (eight_boxes){box.c0, box.c1, box.c2, box.c3};
}

IN_KERNEL void store_boxes(void *base, const size_t offsets[8], eight_boxes box)
{
    store_columns(base, offsets, (four_columns){box.x0, box.y0, box.x1, box.y1});
}

IN_KERNEL eight_boxes boxes_moved(eight_boxes box, eight move_x, eight move_y)
{
    return (eight_boxes){box.x0 + move_x, box.y0 + move_y, box.x1 + move_x, box.y1 + move_y};
}

/* All that they pass over. */
IN_KERNEL eight_boxes boxes_swept(eight_boxes box, eight move_x, eight move_y)
{
    const eight zero = {0};
    return (eight_boxes){box.x0 + least8(move_x, zero), box.y0 + least8(move_y, zero),
                         box.x1 + most8(move_x, zero), box.y1 + most8(move_y, zero)};
}

/* Offsets of the items of an array. */
typedef struct eight_offsets {
    size_t at[8];
} eight_offsets;

IN_KERNEL eight_offsets offsets_of(const uint32_t *indexes, size_t item_size)
{
    eight_offsets offsets;
    EACH_OF_EIGHT (i)
        offsets.at[i] = indexes[i] * item_size;
    return offsets;
}

/* The lanes of a vector, each in a word of its own. */
typedef struct eight_words {
    uint32_t at[8];
} eight_words;

IN_KERNEL eight_words words_of(eight values)
{
    eight_words words;
    store8(&words, values);
    /* Reading them back is quicker than the compiler's way of taking a vector apart. */
    __asm__("" : "+m"(words));
    return words;
}

/* The word at `base` plus each of eight offsets in bytes. The instruction for this is slower. */
IN_KERNEL eight gather_words(const void *base, eight offsets)
{
    eight_words at = words_of(offsets);
    int32_t words[8];
    EACH_OF_EIGHT (i)
        memcpy(&words[i], (const char *)base + at.at[i], sizeof words[i]);
    return (eight){words[0], words[1], words[2], words[3], words[4], words[5], words[6], words[7]};
}

IN_KERNEL eight bytes_of(const uint8_t *column, const uint32_t *at)
{
    __m128i bytes = _mm_setr_epi8((char)column[at[0]], (char)column[at[1]], (char)column[at[2]],
                                  (char)column[at[3]], (char)column[at[4]], (char)column[at[5]],
                                  (char)column[at[6]], (char)column[at[7]], 0, 0, 0, 0, 0, 0, 0, 0);
    return (eight)_mm256_cvtepu8_epi32(bytes);
}

IN_KERNEL void store_bytes(uint8_t *column, const uint32_t *at, eight values)
{
    eight_words words = words_of(values);
    EACH_OF_EIGHT (i)
        column[at[i]] = (uint8_t)words.at[i];
}

IN_KERNEL eight_offsets offsets_from(eight bytes)
{
    return offsets_of(words_of(bytes).at, 1);
}

IN_KERNEL eight_offsets offsets_in_a_row(size_t item_size)
{
    return offsets_of((const uint32_t[]){0, 1, 2, 3, 4, 5, 6, 7}, item_size);
}

/* For each set of lanes, the order that brings them to the front, a byte a lane. */
extern const uint64_t CHOSEN_FIRST[256] __attribute__((visibility("hidden")));

typedef struct choice {
    __m256i order;
    size_t count;
} choice;

IN_KERNEL choice choice_of_bits(unsigned bits)
{
    return (choice){(__m256i)load_bytes(&CHOSEN_FIRST[bits]), (size_t)__builtin_popcount(bits)};
}

IN_KERNEL choice choice_of(eight chosen)
{
    return choice_of_bits(signs(chosen));
}

IN_KERNEL eight chosen_first(eight values, choice chosen)
{
    return (eight)_mm256_permutevar8x32_epi32((__m256i)values, chosen.order);
}

/* Returns where the next goes. It writes eight values, however few are chosen. */
IN_KERNEL uint32_t *append_chosen(uint32_t *next, eight values, eight where)
{
    choice chosen = choice_of(where);
    store8(next, chosen_first(values, chosen));
    return next + chosen.count;
}

/* Interleaves two vectors into sixteen words. */
IN_KERNEL void store_twos(void *to, eight first, eight second)
{
    __m256i low = _mm256_unpacklo_epi32((__m256i)first, (__m256i)second);
    __m256i high = _mm256_unpackhi_epi32((__m256i)first, (__m256i)second);
    store8(to, (eight)_mm256_permute2x128_si256(low, high, 0x20));
    store8((char *)to + sizeof(eight), (eight)_mm256_permute2x128_si256(low, high, 0x31));
}

/* Fills the run's last eight with copies of its last item, and returns its count. */
static inline size_t run_pad(run *r)
{
    uint32_t last = r->count > 0 ? r->items[r->count - 1] : 0;
    for (size_t i = 0; i < 8; i++)
        r->items[r->count + i] = last;
    return r->count;
}

static inline void run_end_at(run *r, const uint32_t *next)
{
    r->count = (size_t)(next - r->items);
}

/* The items from `rest` on were too few for an eight, and are left too. */
static inline void run_end_with_rest(run *r, uint32_t *next, size_t rest)
{
    for (; rest < r->count; rest++)
        *next++ = r->items[rest];
    run_end_at(r, next);
}

IN_KERNEL void append_in_touch(in_touch *found, eight items, eight one, eight other, eight where)
{
    choice chosen = choice_of(where);
    size_t count = found->items.count;
    store8(found->items.items + count, chosen_first(items, chosen));
    store8(found->one + count, chosen_first(one, chosen));
    store8(found->other + count, chosen_first(other, chosen));
    found->items.count = count + chosen.count;
}

IN_KERNEL void append_to(run *r, eight values, eight where)
{
    run_end_at(r, append_chosen(r->items + r->count, values, where));
}
#endif

#endif
