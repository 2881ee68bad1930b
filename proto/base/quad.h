/* Four 32-bit integers in one register, on any target, for one body's rectangle at a time. */
#ifndef PROTO_BASE_QUAD_H
#define PROTO_BASE_QUAD_H

#include <stdint.h>
#include <string.h>

#if defined(__SSE2__)
#include <emmintrin.h>
#elif defined(__aarch64__) && defined(__ARM_NEON)
#include <arm_neon.h>
#elif defined(__wasm_simd128__)
#include <wasm_simd128.h>
#endif

/* A comparison gives -1 in the lanes where it holds, and 0 elsewhere. */
typedef int32_t quad __attribute__((vector_size(16)));

static inline quad quad_load(const void *four)
{
    quad q;
    memcpy(&q, four, sizeof q);
    return q;
}

static inline void quad_store(void *four, quad q)
{
    memcpy(four, &q, sizeof q);
}
static inline quad quad_of(int32_t value)
{
    return (quad){value, value, value, value};
}

/* Two words, twice over. */
static inline quad quad_load_twice(const void *two)
{
    typedef int64_t halves __attribute__((vector_size(16)));
    int64_t bits;
    memcpy(&bits, two, sizeof bits);
    return (quad)(halves){bits, bits};
}

static inline void quad_store_first_two(void *two, quad q)
{
    memcpy(two, &q, 2 * sizeof(int32_t));
}
static inline quad quad_swap_halves(quad q)
{
    return __builtin_shufflevector(q, q, 2, 3, 0, 1);
}

/* Written lane by lane, which compilers turn into one instruction where there is one. */
static inline quad quad_min(quad a, quad b)
{
    for (int i = 0; i < 4; i++)
        a[i] = a[i] < b[i] ? a[i] : b[i];
    return a;
}

static inline quad quad_max(quad a, quad b)
{
    for (int i = 0; i < 4; i++)
        a[i] = a[i] > b[i] ? a[i] : b[i];
    return a;
}

/* A bit for each negative lane. */
static inline unsigned quad_signs(quad q)
{
#if defined(__SSE2__)
    return (unsigned)_mm_movemask_ps((__m128)q);
#elif defined(__aarch64__) && defined(__ARM_NEON)
    return vaddvq_u32((uint32x4_t)((q >> 31) & (quad){1, 2, 4, 8}));
#elif defined(__wasm_simd128__)
    return wasm_i32x4_bitmask((v128_t)q);
#else
    return (unsigned)((q[0] < 0) | (q[1] < 0) << 1 | (q[2] < 0) << 2 | (q[3] < 0) << 3);
#endif
}

#endif
