#include "proto/codec/intents.h"

#include <collide/packed.h>
#include <math.h>
#include <string.h>

/* `scale` is the fine steps in a unit. It is a power of two, so only the last step rounds. */
static bool unpack_singly(const char *records, size_t count, double scale, collide_intent *out)
{
    for (size_t i = 0; i < count; i++) {
        collide_packed_intent record;
        memcpy(&record, records + i * sizeof record, sizeof record);
        double x = record.dx * scale, y = record.dy * scale, most = (double)COLLIDE_MAX_INTENT;
        if (!(fabs(x) <= most && fabs(y) <= most && record.id <= COLLIDE_MAX_ID))
            return false;
        out[i] = (collide_intent){record.id, (int64_t)(x + copysign(0.5, x)),
                                  (int64_t)(y + copysign(0.5, y))};
    }
    return true;
}

#ifdef __x86_64__

#include <immintrin.h>

#define KERNEL __attribute__((target("avx2")))

KERNEL static inline __m256i to_fine(__m128 units, __m256d scale)
{
    /* AVX2 cannot convert to 64 bits, but adding this leaves a whole number in the low ones. */
    const __m256d shift = _mm256_set1_pd(0x1.8p52);
    __m256d fine = _mm256_cvtps_pd(units) * scale;
    __m256d half = _mm256_or_pd(_mm256_and_pd(fine, _mm256_set1_pd(-0.0)), _mm256_set1_pd(0.5));
    __m256d whole = _mm256_round_pd(fine + half, _MM_FROUND_TO_ZERO | _MM_FROUND_NO_EXC);
    return _mm256_sub_epi64(_mm256_castpd_si256(whole + shift), _mm256_castpd_si256(shift));
}

/* unpack_singly()'s twin, for an even count. */
KERNEL static bool unpack_in_pairs(const char *records, size_t count, double scale,
                                   collide_intent *out)
{
    /* Without their signs, floats and NaNs are in the order of their bits. */
    float most = (float)((double)COLLIDE_MAX_INTENT / scale);
    uint32_t most_bits, largest[8];
    memcpy(&most_bits, &most, sizeof most_bits);
    const __m256i unsign =
        _mm256_setr_epi32(0, -1, INT32_MAX, INT32_MAX, 0, -1, INT32_MAX, INT32_MAX);
    const __m256i moves_first = _mm256_setr_epi32(2, 3, 6, 7, 0, 1, 4, 5);
    __m256i seen = _mm256_setzero_si256();
    for (size_t i = 0; i < count; i += 2) {
        const char *first = records + i * sizeof(collide_packed_intent);
        __m256i pair = _mm256_loadu_si256((const void *)first);
        seen = _mm256_max_epu32(seen, pair & unsign);
        __m256i moves = _mm256_permutevar8x32_epi32(pair, moves_first);
        __m256i fine =
            to_fine(_mm_castsi128_ps(_mm256_castsi256_si128(moves)), _mm256_set1_pd(scale));
        memcpy(&out[i].id, first, sizeof out->id);
        memcpy(&out[i + 1].id, first + sizeof(collide_packed_intent), sizeof out->id);
        _mm256_storeu2_m128i((void *)&out[i + 1].x, (void *)&out[i].x, fine);
    }
    _mm256_storeu_si256((void *)largest, seen);
    return (largest[1] | largest[5]) <= INT32_MAX && largest[2] <= most_bits &&
           largest[3] <= most_bits && largest[6] <= most_bits && largest[7] <= most_bits;
}

#endif

bool intents_unpack_ordinary(const char *records, size_t count, uint32_t precision,
                             collide_intent *out)
{
    double scale = (double)precision * COLLIDE_FINE;
    size_t done = 0;
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2")) {
        done = count - count % 2;
        if (!unpack_in_pairs(records, done, scale, out))
            return false;
    }
#endif
    return unpack_singly(records + done * sizeof(collide_packed_intent), count - done, scale,
                         out + done);
}
