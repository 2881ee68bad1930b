#include "proto/base/kernel.h"

#include <stdint.h>

#if defined(SIMD_DISPATCH)
#define BASE_NAME "SSE4.1"
#elif defined(__AVX2__)
#define BASE_NAME "AVX2"
#elif defined(__SSE4_1__)
#define BASE_NAME "SSE4.1"
#elif defined(__aarch64__) && defined(__ARM_NEON)
#define BASE_NAME "NEON"
#elif defined(__wasm_simd128__)
#define BASE_NAME "WebAssembly SIMD"
#endif

simd_level simd_best_level(void)
{
#if defined(SIMD_DISPATCH)
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi") &&
        __builtin_cpu_supports("bmi2") && __builtin_cpu_supports("popcnt"))
        return SIMD_AVX2;
    return __builtin_cpu_supports("sse4.1") ? SIMD_BASE : SIMD_NONE;
#elif defined(BASE_NAME)
    return SIMD_BASE;
#else
    return SIMD_NONE;
#endif
}

const char *simd_level_name(simd_level level)
{
#if defined(BASE_NAME)
    if (level == SIMD_BASE)
        return BASE_NAME;
#endif
    return level == SIMD_AVX2 ? "AVX2" : "none";
}

/* For each set of eight lanes, the order that brings them to the front, a byte a lane. From the
 * last lane to the first, each chosen one is put in front of those after it. */
#define LANE(set, lane, later) ((later) << 8 * ((set) >> (lane)&1) | ((set) >> (lane)&1) * (lane))
#define FROM_4(set) LANE(set, 4, LANE(set, 5, LANE(set, 6, LANE(set, 7, UINT64_C(0)))))
#define ORDER(set) LANE(set, 0, LANE(set, 1, LANE(set, 2, LANE(set, 3, FROM_4(set)))))
#define FOR_4(F, set) F(set), F((set) + 1), F((set) + 2), F((set) + 3)
#define FOR_16(F, set) FOR_4(F, set), FOR_4(F, (set) + 4), FOR_4(F, (set) + 8), FOR_4(F, (set) + 12)
#define FOR_64(F, set) \
    FOR_16(F, set), FOR_16(F, (set) + 16), FOR_16(F, (set) + 32), FOR_16(F, (set) + 48)

const uint64_t SIMD_LANE_ORDERS[256] = {FOR_64(ORDER, 0), FOR_64(ORDER, 64), FOR_64(ORDER, 128),
                                        FOR_64(ORDER, 192)};

/* The same for four lanes, as a shuffle of their sixteen bytes. */
#define BYTES(set, lane) ((uint32_t)(ORDER(set) >> 8 * (lane)&3) * 0x04040404U + 0x03020100U)
#define SHUFFLE(set)                                               \
    {                                                              \
        BYTES(set, 0), BYTES(set, 1), BYTES(set, 2), BYTES(set, 3) \
    }

const uint32_t SIMD_BYTE_ORDERS[16][4] = {FOR_16(SHUFFLE, 0)};
