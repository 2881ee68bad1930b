/* Four bodies at a time, as eight lanes of x and y. Its scalar twin is write_body() in motion.c.
 *
 * Unpacking works within each half of a register, so the bodies stand in the order 0, 2, 1, 3. */
#include "store/format/motion.h"

#ifdef __x86_64__

#include <immintrin.h>
#include <string.h>

#define KERNEL __attribute__((target("avx2")))
#define EVERY_LANE(value) _mm256_set1_epi32(value)

typedef __m256i lanes;

/* Sixteen bytes from each of four records: the first eight of each, and the second. */
typedef struct halves {
    lanes first, second;
} halves;

bool motion_has_kernel(void)
{
    return __builtin_cpu_supports("avx2");
}

KERNEL static inline halves gather(const void *field, size_t stride)
{
    const char *at = field;
    lanes front = _mm256_loadu2_m128i((const void *)(at + stride), (const void *)at);
    lanes back =
        _mm256_loadu2_m128i((const void *)(at + 3 * stride), (const void *)(at + 2 * stride));
    return (halves){_mm256_unpacklo_epi64(front, back), _mm256_unpackhi_epi64(front, back)};
}

KERNEL static inline lanes is_zero(lanes value)
{
    return _mm256_cmpeq_epi32(value, _mm256_setzero_si256());
}

typedef struct predicted {
    lanes steps, remainder;
    lanes too_large; /* not 0 where 32 bits would not do */
} predicted;

/* intent_take_steps(), with the intent split into whole steps and a fraction. */
KERNEL static inline predicted take_steps(halves intent, lanes remainder)
{
    lanes low = _mm256_blend_epi32(intent.first, _mm256_slli_epi64(intent.second, 32), 0xaa);
    lanes high = _mm256_blend_epi32(_mm256_srli_epi64(intent.first, 32), intent.second, 0xaa);
    lanes whole = _mm256_slli_epi32(high, 16) | _mm256_srli_epi32(low, 16);
    lanes fraction = _mm256_add_epi32(low & EVERY_LANE(COLLIDE_FINE - 1), remainder);
    lanes negative =
        _mm256_srli_epi32(_mm256_add_epi32(whole, _mm256_srai_epi32(fraction, 16)), 31);
    lanes half = _mm256_add_epi32(EVERY_LANE(COLLIDE_FINE / 2 - 1), negative);
    lanes carried = _mm256_srai_epi32(_mm256_add_epi32(fraction, half), 16);
    return (predicted){
        _mm256_add_epi32(whole, carried),
        _mm256_sub_epi32(fraction, _mm256_slli_epi32(carried, 16)),
        _mm256_srli_epi32(_mm256_abs_epi32(high), 14) |
            _mm256_srli_epi32(_mm256_abs_epi32(remainder), 16),
    };
}

KERNEL static inline lanes axis_codes(lanes folded, lanes stayed, lanes as_predicted)
{
    lanes code = _mm256_add_epi32(_mm256_min_epu32(folded, EVERY_LANE(TINY_CHANGES)),
                                  EVERY_LANE(AXIS_TINY + 2));
    code = _mm256_add_epi32(code, is_zero(_mm256_srli_epi32(folded, 8)));
    code = _mm256_add_epi32(code, is_zero(_mm256_srli_epi32(folded, 16)));
    return _mm256_andnot_si256(as_predicted,
                               _mm256_blendv_epi8(code, EVERY_LANE(AXIS_STAYED), stayed));
}

/* In the bodies' own order. */
typedef struct group {
    uint32_t folded[MOTION_RUN_WIDTH][2], sizes[MOTION_RUN_WIDTH][2];
    int16_t corrections[MOTION_RUN_WIDTH][2];
    uint8_t controls[MOTION_RUN_WIDTH];
} group;

KERNEL static inline lanes in_order(lanes value)
{
    return _mm256_permute4x64_epi64(value, 0xd8);
}

KERNEL static inline void keep_group(group *out, lanes folded, lanes codes, lanes correction)
{
    const lanes sizes = _mm256_broadcastsi128_si256(_mm_loadu_si128((const void *)axis_bytes));
    codes = in_order(codes);
    _mm256_storeu_si256((void *)out->folded, in_order(folded));
    _mm256_storeu_si256((void *)out->sizes, _mm256_shuffle_epi8(sizes, codes));

    lanes low_bits = in_order(correction) & EVERY_LANE(0xffff);
    _mm_storeu_si128(
        (void *)out->corrections,
        _mm_packus_epi32(_mm256_castsi256_si128(low_bits), _mm256_extracti128_si256(low_bits, 1)));
    __m128i pairs =
        _mm_packus_epi32(_mm256_castsi256_si128(codes), _mm256_extracti128_si256(codes, 1));
    __m128i controls = _mm_madd_epi16(pairs, _mm_set1_epi32(AXIS_CODES << 16 | 1));
    int bytes = _mm_cvtsi128_si32(_mm_shuffle_epi8(controls, _mm_set1_epi32(0x0c080400)));
    memcpy(out->controls, &bytes, sizeof bytes);
}

/* Codes the four bodies from `at`, and returns how many of them in a row the codes hold for. */
KERNEL static inline unsigned code_group(const motion_run *run, size_t at, group *out)
{
    const ledger_body *body = &run->bodies[at];
    const collide_intent *move = &run->move[at];
    halves id_and_extra = gather(&body->id, sizeof *body), place = gather(&body->pos, sizeof *body);
    halves intent = gather(&body->habit, sizeof *body), asked = gather(&move->x, sizeof *move);
    halves moved = gather(&run->moved[at], sizeof *run->moved);
    halves carry = gather(&run->remainders[at], sizeof *run->remainders);
    /* The last correction, and then `steered` in the low byte of the next lane. */
    lanes habit =
        gather((const char *)&body->habit + offsetof(ledger_habit, correction_x), sizeof *body)
            .first;

    predicted next = take_steps(intent, place.second);
    lanes id = id_and_extra.first;
    lanes unusual = (id ^ gather(move, sizeof *move).first) | (id ^ moved.first) |
                    (id ^ carry.first) | id_and_extra.second | (intent.first ^ asked.first) |
                    (intent.second ^ asked.second) | (next.remainder ^ carry.second) |
                    next.too_large |
                    _mm256_andnot_si256(habit, _mm256_set1_epi64x(INT64_C(1) << 32)) |
                    _mm256_cmpeq_epi64(place.first, moved.second) |
                    _mm256_cmpeq_epi64(place.second, carry.second);
    lanes usual = in_order(_mm256_cmpeq_epi64(unusual, _mm256_setzero_si256()));

    lanes correction = _mm256_sub_epi32(moved.second, _mm256_add_epi32(place.first, next.steps));
    lanes last = _mm256_srai_epi32(
        _mm256_blend_epi32(_mm256_slli_epi32(habit, 16), _mm256_slli_epi64(habit, 32), 0xaa), 16);
    lanes change = _mm256_sub_epi32(correction, last);
    lanes folded = _mm256_slli_epi32(change, 1) ^ _mm256_srai_epi32(change, 31);
    lanes stayed = _mm256_cmpeq_epi32(place.first, moved.second);
    keep_group(out, folded, axis_codes(folded, stayed, is_zero(correction)), correction);
    return (unsigned)__builtin_ctz(~(unsigned)_mm256_movemask_pd(_mm256_castsi256_pd(usual)));
}

KERNEL size_t motion_write_run(const motion_run *given, uint8_t *controls, uint8_t **corrections)
{
    const motion_run run = *given;
    uint8_t *out = *corrections;
    size_t at = 0;
    for (unsigned usual = MOTION_RUN_WIDTH; usual == MOTION_RUN_WIDTH && at + usual <= run.count;) {
        group coded;
        usual = code_group(&run, at, &coded);
        memcpy(controls + at, coded.controls, sizeof coded.controls);
#pragma GCC unroll 4
        for (unsigned i = 0; i < MOTION_RUN_WIDTH; i++, at++) {
            if (i == usual)
                break;
            ledger_body *body = &run.bodies[at];
            table_prefetch(body, run.ahead);
            body->pos = run.moved[at].pos;
            body->remainder = run.remainders[at].remainder;
            body->habit.correction_x = coded.corrections[i][0];
            body->habit.correction_y = coded.corrections[i][1];
            for (int axis = 0; axis < 2; axis++) {
                memcpy(out, &coded.folded[i][axis], sizeof(uint32_t));
                out += coded.sizes[i][axis];
            }
        }
    }
    *corrections = out;
    return at;
}

#else

bool motion_has_kernel(void)
{
    return false;
}

size_t motion_write_run(const motion_run *given, uint8_t *controls, uint8_t **corrections)
{
    (void)given, (void)controls, (void)corrections;
    return 0;
}

#endif
