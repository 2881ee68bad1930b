/* write_body() in motion.c, with a lane for each body's x and another for its y. */
#include "proto/model/intent_vector.h"
#include "store/format/motion.h"

#define AT(member) offsetof(replay_body, member)
_Static_assert(AT(pos) == 16 && AT(remainder) == 24 && AT(had_move) == AT(last.correction_x) + 4 &&
                   AT(last.correction_x) + 16 <= sizeof(replay_body),
               "the kernel loads a record's members side by side");

/* What is written for each body of a vector. */
typedef struct coded_bodies {
    uint32_t folded[PAIRS][2], sizes[PAIRS][2];
    uint64_t corrections[PAIRS], controls[PAIRS]; /* each in its low bits */
} coded_bodies;

typedef uint64_t vulong __attribute__((vector_size(sizeof(vint))));

/* write_axis(), for a `folded` below 2^31. */
SIMD_INLINE void code_axes(coded_bodies *out, vint folded, vint correction, vint stayed)
{
    vint code =
        vint_min(folded, vint_of(TINY_CHANGES)) + AXIS_TINY - (folded > 0xff) - (folded > 0xffff);
    code = vint_select(stayed, vint_of(AXIS_STAYED), code) & (correction != 0);
    vint size = vint_max(code - (AXIS_ONE_BYTE - 1), vint_of(0)) - (code == AXIS_FOUR_BYTES);
    vulong low_bits = (vulong)(correction & 0xffff);
    vint code_y = (vint)((vulong)code >> 32);
    vint_store(out->folded, folded);
    vint_store(out->sizes, size);
    vint_store(out->corrections, (vint)(low_bits | low_bits >> 16));
    vint_store(out->controls, code + code_y * AXIS_CODES);
}

/* Codes the batch's first bodies, and returns a bit for each lane that needs no exception. */
SIMD_INLINE unsigned code_bodies(const motion_batch *batch, coded_bodies *out, vpair_rows *places)
{
    const replay_body *body = batch->bodies;
    const collide_intent *move = batch->move;
    vpair_rows id_and_extra = vpair_rows_load(body, sizeof *body);
    vpair_rows place = vpair_rows_load(&body->pos, sizeof *body);
    vpair_rows intent = vpair_rows_load(&body->last, sizeof *body);
    vpair_rows asked = vpair_rows_load(&move->x, sizeof *move);
    vpair_rows moved = vpair_rows_load(batch->moved, sizeof *batch->moved);
    vpair_rows carry = vpair_rows_load(batch->remainders, sizeof *batch->remainders);
    /* The last correction, and then `had_move` in the low byte of the next lane. */
    vulong history = (vulong)first_pairs(
        vpair_rows_load((const char *)body + AT(last.correction_x), sizeof *body));

    vint from = first_pairs(place), to = second_pairs(moved);
    vint old_remainder = second_pairs(place), new_remainder = second_pairs(carry);
    vint low = low_words(intent), high = high_words(intent), remainder = old_remainder;
    vint correction = to - from - vintent_take_steps(low, high, &remainder);
    vint last_correction = (vint)((history << 16 & UINT32_MAX) | history << 32) >> 16;
    vint change = correction - last_correction;
    vint folded = change << 1 ^ change >> 31;
    code_axes(out, folded, correction, to == from);
    *places = vpair_rows_of(to, new_remainder);

    vint id = first_pairs(id_and_extra);
    vint other_id = (id ^ first_pairs(vpair_rows_load(move, sizeof *move))) |
                    (id ^ first_pairs(moved)) | (id ^ first_pairs(carry));
    vint too_large = vint_shift_right(vint_abs(high), 14) |
                     vint_shift_right(vint_abs(old_remainder), 16) | folded >> 31;
    vint exception = (low ^ low_words(asked)) | (high ^ high_words(asked)) |
                     (remainder ^ new_remainder) | (vint)(~history & UINT64_C(1) << 32) |
                     (vint)((vlong)to == (vlong)from) |
                     (vint)((vlong)new_remainder == (vlong)old_remainder);
    vint unusual = other_id | second_pairs(id_and_extra) | too_large | exception;
    return vint_signs(unusual == 0);
}

SIMD_INLINE void write_coded(const motion_batch *batch, const coded_bodies *coded, size_t i,
                             uint8_t *controls, uint8_t **corrections)
{
    replay_body *body = &batch->bodies[i];
    table_prefetch(body, batch->ahead);
    memcpy((char *)body + AT(last.correction_x), &coded->corrections[i], 2 * sizeof(int16_t));
    controls[i] = (uint8_t)coded->controls[i];
    for (int axis = 0; axis < 2; axis++) {
        memcpy(*corrections, &coded->folded[i][axis], sizeof(uint32_t));
        *corrections += coded->sizes[i][axis];
    }
}

void KERNEL(motion_kernel)(const motion_batch *given, uint8_t *controls, uint8_t **corrections,
                           size_t *done)
{
    motion_batch rest = *given;
    const replay_body *end = rest.bodies + (rest.count - rest.count % PAIRS);
    uint8_t *out = *corrections;
    coded_bodies coded;
    size_t part_of_last = 0;
    for (; rest.bodies < end; rest.bodies += PAIRS) {
        vpair_rows places;
        unsigned usual = code_bodies(&rest, &coded, &places);
        KEEP_IN_MEMORY(coded);
        if (usual != ALL_LANES) {
            part_of_last = (size_t)__builtin_ctz(~usual) / 2;
            break;
        }
        vpair_rows_store(&rest.bodies->pos, sizeof *rest.bodies, places);
        EACH_PAIR (i)
            write_coded(&rest, &coded, i, controls, &out);
        rest.move += PAIRS;
        rest.moved += PAIRS;
        rest.remainders += PAIRS;
        controls += PAIRS;
    }
    for (size_t i = 0; i < part_of_last; i++) {
        rest.bodies[i].pos = rest.moved[i].pos;
        rest.bodies[i].remainder = rest.remainders[i].remainder;
        write_coded(&rest, &coded, i, controls, &out);
    }
    *corrections = out;
    *done = (size_t)(rest.bodies - given->bodies) + part_of_last;
}
