/* The part of simd.h that is particular to the targets with four lanes. simd_avx2.h describes each
 * operation. Any other target gets plain C, which is compiled but never chosen. */
#ifndef PROTO_BASE_SIMD_FOUR_H
#define PROTO_BASE_SIMD_FOUR_H

#if defined(__SSE4_1__)
#define BY_TARGET(sse, neon, wasm, plain) (sse)
#elif defined(__aarch64__) && defined(__ARM_NEON)
#define BY_TARGET(sse, neon, wasm, plain) (neon)
#elif defined(__wasm_simd128__)
#define BY_TARGET(sse, neon, wasm, plain) (wasm)
#else
#define BY_TARGET(sse, neon, wasm, plain) (plain)
#endif

#define INTERLEAVE_LOW_WORDS(a, b) __builtin_shufflevector((a), (b), 0, 4, 1, 5)
#define INTERLEAVE_HIGH_WORDS(a, b) __builtin_shufflevector((a), (b), 2, 6, 3, 7)
#define INTERLEAVE_LOW_PAIRS(a, b) __builtin_shufflevector((a), (b), 0, 1, 4, 5)
#define INTERLEAVE_HIGH_PAIRS(a, b) __builtin_shufflevector((a), (b), 2, 3, 6, 7)
#define EVEN_WORDS(a, b) __builtin_shufflevector((a), (b), 0, 2, 4, 6)
#define ODD_WORDS(a, b) __builtin_shufflevector((a), (b), 1, 3, 5, 7)

SIMD_INLINE vint lane_numbers(void)
{
    return (vint){0, 1, 2, 3};
}
SIMD_INLINE vint vint_of_words(const int32_t w[LANES])
{
    return (vint){w[0], w[1], w[2], w[3]};
}

SIMD_INLINE vint vint_min(vint a, vint b)
{
    return (vint)BY_TARGET(_mm_min_epi32((__m128i)a, (__m128i)b), vminq_s32(a, b),
                           wasm_i32x4_min(a, b), quad_min(a, b));
}

SIMD_INLINE vint vint_max(vint a, vint b)
{
    return (vint)BY_TARGET(_mm_max_epi32((__m128i)a, (__m128i)b), vmaxq_s32(a, b),
                           wasm_i32x4_max(a, b), quad_max(a, b));
}

SIMD_INLINE vint vint_abs(vint v)
{
    return (vint)BY_TARGET(_mm_abs_epi32((__m128i)v), vabsq_s32(v), wasm_i32x4_abs(v),
                           quad_max(v, -v));
}

SIMD_INLINE unsigned vint_signs(vint v)
{
    return quad_signs(v);
}

SIMD_INLINE vint vint_select(vint chosen, vint where_chosen, vint elsewhere)
{
    return (vint)BY_TARGET(_mm_blendv_ps((__m128)elsewhere, (__m128)where_chosen, (__m128)chosen),
                           vbslq_s32(vcltzq_s32(chosen), where_chosen, elsewhere),
                           wasm_v128_bitselect(where_chosen, elsewhere, chosen >> 31),
                           elsewhere ^ ((where_chosen ^ elsewhere) & chosen >> 31));
}

/* Picks bytes of `v` by the bytes of `order`. */
SIMD_INLINE vint shuffle_bytes(vint v, vint order)
{
    return (vint)BY_TARGET(_mm_shuffle_epi8((__m128i)v, (__m128i)order),
                           vqtbl1q_u8((uint8x16_t)v, (uint8x16_t)order),
                           wasm_i8x16_swizzle(v, order),
                           ((vint){v[order[0] >> 2 & 3], v[order[1] >> 2 & 3], v[order[2] >> 2 & 3],
                                   v[order[3] >> 2 & 3]}));
}

SIMD_INLINE vint vint_load_bytes(const void *bytes)
{
    int32_t four;
    memcpy(&four, bytes, sizeof four);
    vint v = {four};
    return (vint)BY_TARGET(_mm_cvtepu8_epi32((__m128i)v),
                           vmovl_u16(vget_low_u16(vmovl_u8(vget_low_u8((uint8x16_t)v)))),
                           wasm_u32x4_extend_low_u16x8(wasm_u16x8_extend_low_u8x16(v)),
                           (vint_of(v[0]) >> lane_numbers() * 8) & 0xff);
}

SIMD_INLINE void vint_store_bytes(void *bytes, vint v)
{
    const vint order = {0x0c080400};
    int32_t four = BY_TARGET(shuffle_bytes(v, order)[0], shuffle_bytes(v, order)[0],
                             shuffle_bytes(v, order)[0],
                             ((void)order, v[0] | v[1] << 8 | v[2] << 16 | v[3] << 24));
    memcpy(bytes, &four, sizeof four);
}

SIMD_INLINE lane_set lanes_of_bits(unsigned bits)
{
    static const uint8_t counts[16] = {0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4};
    return (lane_set){vint_load(SIMD_BYTE_ORDERS[bits]), counts[bits]};
}

SIMD_INLINE vint vint_compress(vint v, lane_set lanes)
{
    return shuffle_bytes(v, lanes.order);
}

SIMD_INLINE void vint_store_pairs(void *to, vint first, vint second)
{
    vint_store(to, INTERLEAVE_LOW_WORDS(first, second));
    vint_store((char *)to + sizeof(vint), INTERLEAVE_HIGH_WORDS(first, second));
}

SIMD_INLINE vint load_rows_from(const void *const rows[LANES], int lane)
{
    return vint_load(rows[lane]);
}

SIMD_INLINE void store_rows_from(char *base, const size_t offsets[LANES], int lane, vint rows)
{
    vint_store(base + offsets[lane], rows);
}

/* ---- Halves ---- */

typedef float vfloat __attribute__((vector_size(16)));

SIMD_INLINE vint half_first(vint v, int half)
{
    return half ? quad_swap_halves(v) : v;
}

SIMD_INLINE vdouble vdouble_of_ints(vint both, int half)
{
    vint v = half_first(both, half);
    return (vdouble)BY_TARGET(_mm_cvtepi32_pd((__m128i)v),
                              vcvtq_f64_s64(vmovl_s32(vget_low_s32(v))),
                              wasm_f64x2_convert_low_i32x4(v), ((vdouble){v[0], v[1]}));
}

SIMD_INLINE vdouble vdouble_of_floats(vint both, int half)
{
    vfloat v = (vfloat)half_first(both, half);
    return (vdouble)BY_TARGET(_mm_cvtps_pd((__m128)v), vcvt_f64_f32(vget_low_f32(v)),
                              wasm_f64x2_promote_low_f32x4((v128_t)v), ((vdouble){v[0], v[1]}));
}

SIMD_INLINE vdouble vdouble_sqrt(vdouble v)
{
    return (vdouble)BY_TARGET(_mm_sqrt_pd((__m128d)v), vsqrtq_f64(v), wasm_f64x2_sqrt((v128_t)v),
                              ((vdouble){sqrt(v[0]), sqrt(v[1])}));
}

SIMD_INLINE vdouble vdouble_ceil(vdouble v)
{
    return (vdouble)BY_TARGET(_mm_ceil_pd((__m128d)v), vrndpq_f64(v), wasm_f64x2_ceil((v128_t)v),
                              ((vdouble){ceil(v[0]), ceil(v[1])}));
}

SIMD_INLINE vdouble vdouble_trunc(vdouble v)
{
    return (vdouble)BY_TARGET(_mm_round_pd((__m128d)v, _MM_FROUND_TO_ZERO | _MM_FROUND_NO_EXC),
                              vrndq_f64(v), wasm_f64x2_trunc((v128_t)v),
                              ((vdouble){trunc(v[0]), trunc(v[1])}));
}

SIMD_INLINE vint vint_of_doubles(const vdouble halves[2])
{
    vdouble a = halves[0];
    vdouble b = halves[1];
    return (vint)BY_TARGET(
        _mm_unpacklo_epi64(_mm_cvttpd_epi32((__m128d)a), _mm_cvttpd_epi32((__m128d)b)),
        vmovn_high_s64(vmovn_s64(vcvtq_s64_f64(a)), vcvtq_s64_f64(b)),
        INTERLEAVE_LOW_PAIRS(wasm_i32x4_trunc_sat_f64x2_zero((v128_t)a),
                             wasm_i32x4_trunc_sat_f64x2_zero((v128_t)b)),
        ((vint){(int32_t)a[0], (int32_t)a[1], (int32_t)b[0], (int32_t)b[1]}));
}

SIMD_INLINE vint vint_of_rounded_floats(const vdouble halves[2])
{
    vdouble a = halves[0];
    vdouble b = halves[1];
    return (vint)BY_TARGET(_mm_movelh_ps(_mm_cvtpd_ps((__m128d)a), _mm_cvtpd_ps((__m128d)b)),
                           vcvt_high_f32_f64(vcvt_f32_f64(a), b),
                           INTERLEAVE_LOW_PAIRS(wasm_f32x4_demote_f64x2_zero((v128_t)a),
                                                wasm_f32x4_demote_f64x2_zero((v128_t)b)),
                           ((vfloat){(float)a[0], (float)a[1], (float)b[0], (float)b[1]}));
}

SIMD_INLINE vint vint_of_longs(const vlong halves[2])
{
    return __builtin_shufflevector((vint)halves[0], (vint)halves[1], 0, 2, 4, 6);
}

#endif
