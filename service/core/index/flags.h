/* Listing the bytes of a column that are set, a block at a time. */
#ifndef CORE_INDEX_FLAGS_H
#define CORE_INDEX_FLAGS_H

#include <stdint.h>
#include <string.h>

#if defined(__SSE2__)
#include <emmintrin.h>
#endif

/* A column of flags has room for a whole block past its last. */
enum { FLAG_BLOCK = 64 };

/* A bit for each byte that is not zero. The product gathers their top bits. */
static inline uint64_t flags_of_eight(uint64_t bytes)
{
    const uint64_t low_bits = UINT64_C(0x7f7f7f7f7f7f7f7f);
    uint64_t top_bits = (((bytes & low_bits) + low_bits) | bytes) & ~low_bits;
    return (top_bits >> 7) * UINT64_C(0x0102040810204080) >> 56;
}

static inline uint64_t flags_of_block(const void *block)
{
    uint64_t set = 0;
#if defined(__SSE2__)
#pragma GCC unroll 4
    for (int i = 0; i < FLAG_BLOCK / 16; i++) {
        __m128i clear =
            _mm_cmpeq_epi8(_mm_loadu_si128((const __m128i *)block + i), _mm_setzero_si128());
        set |= (uint64_t)(uint16_t)~_mm_movemask_epi8(clear) << 16 * i;
    }
#else
    for (size_t i = 0; i < FLAG_BLOCK; i += 8) {
        uint64_t bytes;
        memcpy(&bytes, (const uint8_t *)block + i, sizeof bytes);
        set |= flags_of_eight(bytes) << i;
    }
#endif
    return set;
}

/* Lists the set bytes of whole blocks from *at, while `room` is sure to hold them, and leaves in
 * *at where to go on. Returns how many it listed. */
static inline size_t flags_list(const void *column, size_t *at, size_t until, uint32_t *listed,
                                size_t room)
{
    size_t count = 0;
    size_t first = *at;
    for (; first < until && count + FLAG_BLOCK <= room; first += FLAG_BLOCK) {
        for (uint64_t set = flags_of_block((const uint8_t *)column + first); set != 0;
             set &= set - 1)
            listed[count++] = (uint32_t)first + (uint32_t)__builtin_ctzll(set);
    }
    *at = first;
    return count;
}

#endif
