/* Vectors of the target's own width, for kernels: 8 lanes with AVX2, and 4 with SSE4.1, NEON or
 * WebAssembly SIMD. Operators come from the compilers' vector extensions, and the few operations
 * that they lack are written here for each target. No kernel names an instruction set.
 *
 * Kernels are compiled with -fwrapv, because lanes whose result is thrown away may overflow. */
#ifndef PROTO_BASE_SIMD_H
#define PROTO_BASE_SIMD_H

#include "proto/base/kernel.h"
#include "proto/base/quad.h"

#include <math.h>

#if defined(__SSE4_1__)
#include <immintrin.h>
#endif

#if defined(__AVX2__)
#define LANES 8
#else
#define LANES 4
#endif

_Static_assert(LANES <= SIMD_PADDING, "arrays are padded by a whole vector");
_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__,
               "kernels take the low word to come first");

#define SIMD_INLINE __attribute__((always_inline)) static inline
/* NOLINTBEGIN(bugprone-macro-parentheses): they declare their argument. */
#define EACH_LANE(i) _Pragma("GCC unroll 8") for (int i = 0; (i) < LANES; (i)++)
#define EACH_PAIR(i) _Pragma("GCC unroll 4") for (int i = 0; (i) < LANES / 2; (i)++)
#define EACH_HALF(i) _Pragma("GCC unroll 2") for (int i = 0; (i) < 2; (i)++)
/* NOLINTEND(bugprone-macro-parentheses) */

/* On x86, reading lanes back from memory is quicker than the compiler's way of taking a vector
 * apart. */
#if defined(__x86_64__)
#define KEEP_IN_MEMORY(stored) __asm__("" : "+m"(stored))
#else
#define KEEP_IN_MEMORY(stored) (void)0
#endif

/* A comparison gives -1 in the lanes where it holds. Wherever a vector picks out lanes, only its
 * signs count. */
typedef int32_t vint __attribute__((vector_size(4 * LANES)));
typedef uint32_t vuint __attribute__((vector_size(4 * LANES)));

/* These hold half of the lanes. */
typedef double vdouble __attribute__((vector_size(4 * LANES)));
typedef int64_t vlong __attribute__((vector_size(4 * LANES)));

/* Some of a vector's lanes, ready to be brought to the front of any vector. */
typedef struct lane_set {
    vint order;
    size_t count;
} lane_set;

/* Hidden, so that a shared library reads them with no look-up. */
#ifdef __ELF__
#pragma GCC visibility push(hidden)
#endif
extern const uint64_t SIMD_LANE_ORDERS[256];
extern const uint32_t SIMD_BYTE_ORDERS[16][4];
#ifdef __ELF__
#pragma GCC visibility pop
#endif

SIMD_INLINE vint vint_load(const void *values)
{
    vint v;
    memcpy(&v, values, sizeof v);
    return v;
}

SIMD_INLINE void vint_store(void *to, vint v)
{
    memcpy(to, &v, sizeof v);
}
SIMD_INLINE vint vint_of(int32_t value)
{
    return (vint){0} + value;
}

#if defined(__AVX2__)
#include "proto/base/simd_avx2.h"
#else
#include "proto/base/simd_four.h"
#endif

enum { ALL_LANES = (1 << LANES) - 1 };

SIMD_INLINE vint vint_shift_right(vint v, int bits)
{
    return (vint)((vuint)v >> bits);
}
SIMD_INLINE vint has_none(vint flags, uint32_t bits)
{
    return (flags & (int32_t)bits) == 0;
}
SIMD_INLINE vint has_any(vint flags, uint32_t bits)
{
    return ~has_none(flags, bits);
}

/* Moves one bit of each lane into its sign. */
SIMD_INLINE vint sign_from(vint flags, uint32_t bit)
{
    return flags << (31 - __builtin_ctz(bit));
}

/* The lanes that hold one of the `left` items. */
SIMD_INLINE vint first_lanes(size_t left)
{
    return lane_numbers() < (int32_t)left;
}

SIMD_INLINE lane_set lanes_where(vint chosen)
{
    return lanes_of_bits(vint_signs(chosen));
}

/* Appends the chosen lanes, and returns where the next goes. It writes a whole vector. */
SIMD_INLINE uint32_t *append_where(uint32_t *next, vint values, vint chosen)
{
    lane_set lanes = lanes_where(chosen);
    vint_store(next, vint_compress(values, lanes));
    return next + lanes.count;
}

/* ---- Rows: four words of one struct for each lane, held as a vector for each word ---- */

typedef struct vrow {
    vint w0, w1, w2, w3;
} vrow;

/* Where each lane's struct is, in bytes from the start of an array. */
typedef struct lane_offsets {
    size_t at[LANES];
} lane_offsets;

SIMD_INLINE lane_offsets offsets_of(const uint32_t *indexes, size_t item_size)
{
    lane_offsets offsets;
    EACH_LANE (i)
        offsets.at[i] = indexes[i] * item_size;
    return offsets;
}

SIMD_INLINE lane_offsets offsets_in_a_row(size_t item_size)
{
    return offsets_of((const uint32_t[]){0, 1, 2, 3, 4, 5, 6, 7}, item_size);
}

SIMD_INLINE lane_offsets offsets_from(vint bytes)
{
    uint32_t words[LANES];
    vint_store(words, bytes);
    KEEP_IN_MEMORY(words);
    return offsets_of(words, 1);
}

SIMD_INLINE vrow vrow_transposed(vrow in)
{
    vint low01 = INTERLEAVE_LOW_WORDS(in.w0, in.w1);
    vint low23 = INTERLEAVE_LOW_WORDS(in.w2, in.w3);
    vint high01 = INTERLEAVE_HIGH_WORDS(in.w0, in.w1);
    vint high23 = INTERLEAVE_HIGH_WORDS(in.w2, in.w3);
    return (vrow){INTERLEAVE_LOW_PAIRS(low01, low23), INTERLEAVE_HIGH_PAIRS(low01, low23),
                  INTERLEAVE_LOW_PAIRS(high01, high23), INTERLEAVE_HIGH_PAIRS(high01, high23)};
}

/* Each lane's row is at its own address. */
SIMD_INLINE vrow vrow_gather(const void *const rows[LANES])
{
    return vrow_transposed((vrow){load_rows_from(rows, 0), load_rows_from(rows, 1),
                                  load_rows_from(rows, 2), load_rows_from(rows, 3)});
}

SIMD_INLINE vrow vrow_load(const void *base, lane_offsets offsets)
{
    const void *rows[LANES];
    EACH_LANE (i)
        rows[i] = (const char *)base + offsets.at[i];
    return vrow_gather(rows);
}

SIMD_INLINE void vrow_store(void *base, lane_offsets offsets, vrow words)
{
    vrow rows = vrow_transposed(words);
    store_rows_from(base, offsets.at, 0, rows.w0);
    store_rows_from(base, offsets.at, 1, rows.w1);
    store_rows_from(base, offsets.at, 2, rows.w2);
    store_rows_from(base, offsets.at, 3, rows.w3);
}

/* One word for each lane. AVX2's instruction for this is slower. */
SIMD_INLINE vint vint_gather(const void *base, lane_offsets offsets)
{
    int32_t words[LANES];
    EACH_LANE (i)
        memcpy(&words[i], (const char *)base + offsets.at[i], sizeof words[i]);
    return vint_of_words(words);
}

/* ---- Pairs: two lanes for each struct, such as its x and y ---- */

enum { PAIRS = LANES / 2 };

/* Four words of each of PAIRS structs, not yet sorted into lanes. */
typedef struct vpair_rows {
    vint even, odd;
} vpair_rows;

SIMD_INLINE vpair_rows vpair_rows_load(const void *first, size_t stride)
{
    const void *rows[LANES] = {0};
    EACH_PAIR (i)
        rows[i / 2 * 4 + i % 2] = (const char *)first + i * stride;
    return (vpair_rows){load_rows_from(rows, 0), load_rows_from(rows, 1)};
}

/* Words 0 and 1 of each struct, and words 2 and 3. */
SIMD_INLINE vint first_pairs(vpair_rows rows)
{
    return INTERLEAVE_LOW_PAIRS(rows.even, rows.odd);
}
SIMD_INLINE vint second_pairs(vpair_rows rows)
{
    return INTERLEAVE_HIGH_PAIRS(rows.even, rows.odd);
}

/* Stores two 64-bit lanes in each of PAIRS / 2 structs. */
SIMD_INLINE void vlong_store_pairs(void *first, size_t stride, vlong v)
{
    size_t offsets[LANES];
    EACH_LANE (i)
        offsets[i] = i / 4 * stride;
    store_rows_from(first, offsets, 0, (vint)v);
}

/* Of structs that hold two 64-bit numbers. */
SIMD_INLINE vint low_words(vpair_rows rows)
{
    return EVEN_WORDS(rows.even, rows.odd);
}
SIMD_INLINE vint high_words(vpair_rows rows)
{
    return ODD_WORDS(rows.even, rows.odd);
}

/* The reverse of first_pairs() and second_pairs(), and of the load. */
SIMD_INLINE vpair_rows vpair_rows_of(vint first, vint second)
{
    return (vpair_rows){INTERLEAVE_LOW_PAIRS(first, second), INTERLEAVE_HIGH_PAIRS(first, second)};
}
SIMD_INLINE void vpair_rows_store(void *first, size_t stride, vpair_rows rows)
{
    vlong_store_pairs(first, 2 * stride, (vlong)rows.even);
    vlong_store_pairs((char *)first + stride, 2 * stride, (vlong)rows.odd);
}

#endif
