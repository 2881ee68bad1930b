/* The part of simd.h that is particular to AVX2. Only simd.h includes it. */
#ifndef PROTO_BASE_SIMD_AVX2_H
#define PROTO_BASE_SIMD_AVX2_H

/* Within each half, as the instructions do. Rows are loaded to suit. */
#define INTERLEAVE_LOW_WORDS(a, b) (vint) _mm256_unpacklo_epi32((__m256i)(a), (__m256i)(b))
#define INTERLEAVE_HIGH_WORDS(a, b) (vint) _mm256_unpackhi_epi32((__m256i)(a), (__m256i)(b))
#define INTERLEAVE_LOW_PAIRS(a, b) (vint) _mm256_unpacklo_epi64((__m256i)(a), (__m256i)(b))
#define INTERLEAVE_HIGH_PAIRS(a, b) (vint) _mm256_unpackhi_epi64((__m256i)(a), (__m256i)(b))
#define EVEN_WORDS(a, b) (vint) _mm256_shuffle_ps((__m256)(a), (__m256)(b), 0x88)
#define ODD_WORDS(a, b) (vint) _mm256_shuffle_ps((__m256)(a), (__m256)(b), 0xdd)

SIMD_INLINE vint lane_numbers(void)
{
    return (vint){0, 1, 2, 3, 4, 5, 6, 7};
}
SIMD_INLINE vint vint_of_words(const int32_t w[LANES])
{
    return (vint){w[0], w[1], w[2], w[3], w[4], w[5], w[6], w[7]};
}
SIMD_INLINE vint vint_min(vint a, vint b)
{
    return (vint)_mm256_min_epi32((__m256i)a, (__m256i)b);
}
SIMD_INLINE vint vint_max(vint a, vint b)
{
    return (vint)_mm256_max_epi32((__m256i)a, (__m256i)b);
}
SIMD_INLINE vint vint_abs(vint v)
{
    return (vint)_mm256_abs_epi32((__m256i)v);
}
SIMD_INLINE unsigned vint_signs(vint v)
{
    return (unsigned)_mm256_movemask_ps((__m256)v);
}

SIMD_INLINE vint vint_select(vint chosen, vint where_chosen, vint elsewhere)
{
    return (vint)_mm256_blendv_ps((__m256)elsewhere, (__m256)where_chosen, (__m256)chosen);
}

SIMD_INLINE vint vint_load_bytes(const void *bytes)
{
    return (vint)_mm256_cvtepu8_epi32(_mm_loadl_epi64(bytes));
}

/* Each lane must be from 0 to 127. */
SIMD_INLINE void vint_store_bytes(void *bytes, vint v)
{
    __m128i halves = _mm_packs_epi32(_mm256_castsi256_si128((__m256i)v),
                                     _mm256_extracti128_si256((__m256i)v, 1));
    _mm_storel_epi64(bytes, _mm_packs_epi16(halves, halves));
}

SIMD_INLINE lane_set lanes_of_bits(unsigned bits)
{
    return (lane_set){vint_load_bytes(&SIMD_LANE_ORDERS[bits]), (size_t)__builtin_popcount(bits)};
}

/* The lanes after the chosen ones are copies of the first. */
SIMD_INLINE vint vint_compress(vint v, lane_set lanes)
{
    return (vint)_mm256_permutevar8x32_epi32((__m256i)v, (__m256i)lanes.order);
}

/* Stores two words for each lane, side by side. */
SIMD_INLINE void vint_store_pairs(void *to, vint first, vint second)
{
    __m256i low = (__m256i)INTERLEAVE_LOW_WORDS(first, second);
    __m256i high = (__m256i)INTERLEAVE_HIGH_WORDS(first, second);
    vint_store(to, (vint)_mm256_permute2x128_si256(low, high, 0x20));
    vint_store((char *)to + sizeof(vint), (vint)_mm256_permute2x128_si256(low, high, 0x31));
}

SIMD_INLINE vint load_rows_from(const void *const rows[LANES], int lane)
{
    return (vint)_mm256_loadu2_m128i(rows[lane + 4], rows[lane]);
}

SIMD_INLINE void store_rows_from(char *base, const size_t offsets[LANES], int lane, vint rows)
{
    _mm_storeu_si128((void *)(base + offsets[lane]), _mm256_castsi256_si128((__m256i)rows));
    /* GCC 12 would take the second half out through a register, which costs a shuffle. */
    __asm__("vextracti128 $1, %1, %0" : "=m"(*(__m128i_u *)(base + offsets[lane + 4])) : "x"(rows));
}

/* ---- Halves ---- */

SIMD_INLINE __m128i half_of(vint v, int half)
{
    return half ? _mm256_extracti128_si256((__m256i)v, 1) : _mm256_castsi256_si128((__m256i)v);
}

SIMD_INLINE vdouble vdouble_of_ints(vint v, int half)
{
    return (vdouble)_mm256_cvtepi32_pd(half_of(v, half));
}

/* Of lanes that hold the bits of floats. */
SIMD_INLINE vdouble vdouble_of_floats(vint v, int half)
{
    return (vdouble)_mm256_cvtps_pd((__m128)half_of(v, half));
}

SIMD_INLINE vdouble vdouble_sqrt(vdouble v)
{
    return (vdouble)_mm256_sqrt_pd((__m256d)v);
}
SIMD_INLINE vdouble vdouble_ceil(vdouble v)
{
    return (vdouble)_mm256_ceil_pd((__m256d)v);
}
SIMD_INLINE vdouble vdouble_trunc(vdouble v)
{
    return (vdouble)_mm256_round_pd((__m256d)v, _MM_FROUND_TO_ZERO | _MM_FROUND_NO_EXC);
}

/* Rounds toward zero. A lane that does not fit gives any value. */
SIMD_INLINE vint vint_of_doubles(const vdouble halves[2])
{
    return (vint)_mm256_set_m128i(_mm256_cvttpd_epi32((__m256d)halves[1]),
                                  _mm256_cvttpd_epi32((__m256d)halves[0]));
}

/* The bits of the nearest floats. */
SIMD_INLINE vint vint_of_rounded_floats(const vdouble halves[2])
{
    return (vint)_mm256_set_m128(_mm256_cvtpd_ps((__m256d)halves[1]),
                                 _mm256_cvtpd_ps((__m256d)halves[0]));
}

/* The low word of each 64-bit lane, which for a comparison is its result. */
SIMD_INLINE vint vint_of_longs(const vlong halves[2])
{
    __m256 mixed = _mm256_shuffle_ps((__m256)halves[0], (__m256)halves[1], 0x88);
    return (vint)_mm256_permute4x64_pd((__m256d)mixed, 0xd8);
}

#endif
