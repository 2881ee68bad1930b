#include "service/core/kernels/agent_kernels.h"
#include "service/core/kernels/eight.h"
#include "service/core/tick/draft.h"

#if HAVE_AVX2
/* Intents that a kernel takes have no more than this in their top words: half of MODEST steps. */
enum { MODEST_TOP = MODEST / 2 >> 16 };

/* `intent_take_steps`, for 64 bits in two words. */
IN_KERNEL eight take_steps(eight low, eight high, eight *remainder)
{
    eight whole = high << 16 | shifted_down(low, 16);
    eight part = (low & (COLLIDE_FINE - 1)) + *remainder;
    eight more = (part + (COLLIDE_FINE / 2 - 1) - ((whole + (part >> 16)) >> 31)) >> 16;
    *remainder = part - (more << 16);
    return whole + more;
}

/* The twin of `intent_from_velocity`, for the x and y of two bodies. */
IN_KERNEL __m256i fine_steps_of(const collide_velocity *one, const collide_velocity *other,
                                double dt)
{
    const __m256d whole_numbers = _mm256_set1_pd(0x1.8p52);
    const __m256d limit = _mm256_set1_pd((double)COLLIDE_MAX_INTENT);
    __m256d fine = _mm256_loadu2_m128d(&other->x, &one->x) * dt * COLLIDE_FINE;
    fine = _mm256_max_pd(_mm256_min_pd(fine, limit), -limit);
    fine += _mm256_or_pd(_mm256_and_pd(fine, _mm256_set1_pd(-0.0)), _mm256_set1_pd(0.5));
    return (__m256i)(_mm256_round_pd(fine, _MM_FROUND_TO_ZERO | _MM_FROUND_NO_EXC) +
                     whole_numbers) -
           (__m256i)whole_numbers;
}

/* The twin of `summed_intent`, with each sum in two words. */
IN_KERNEL four_columns load_intents(const tick *t, const draftee *drafted, eight flags)
{
    static const collide_intent no_intent;
    const collide_intent *intents = t->move.items;
    const bool any_velocity = signs(has_none(flags, HAS_VELOCITY)) != 0xff;
    /* Intents rise, so the first and the last tell that all eight have one, and none is between. */
    if (!any_velocity && signs(load8(drafted) | load8(drafted + 4)) == 0 &&
        drafted[7].intent == drafted[0].intent + 7)
        return load_columns(&intents[drafted[0].intent].x, offsets_in_a_row(sizeof *intents).at);

    const collide_intent *asked[8];
    EACH_OF_EIGHT(i)
    asked[i] = drafted[i].intent == NONE ? &no_intent : &intents[drafted[i].intent];
    __m256i sums[4];
#pragma GCC unroll 4
    for (int i = 0; i < 4; i++) {
        sums[i] = _mm256_loadu2_m128i((const void *)&asked[i + 4]->x, (const void *)&asked[i]->x);
        if (any_velocity)
            sums[i] += fine_steps_of(&details_of(t->bodies, drafted[i].slot)->velocity,
                                     &details_of(t->bodies, drafted[i + 4].slot)->velocity, t->dt);
    }
    return transposed(
        (four_columns){(eight)sums[0], (eight)sums[1], (eight)sums[2], (eight)sums[3]});
}

IN_KERNEL four_columns reach_for(four_columns box, eight move_x, eight move_y)
{
    eight pace = most8(magnitude8(move_x), magnitude8(move_y));
    eight side = least8(box.c2 - box.c0, box.c3 - box.c1);
    eight margin =
        choose(pace == 0, side >> 3, least8(pace - (pace >> 2), side >> 2)) + ROUND_TOUCH_GAP;
    eight zero = {0};
    return (four_columns){
        box.c0 + least8(move_x, zero) - margin, box.c1 + least8(move_y, zero) - margin,
        box.c2 + most8(move_x, zero) + margin, box.c3 + most8(move_y, zero) + margin};
}

AVX2 void enlist_eights(lane *l, run *ranks)
{
    const tick *t = l->tick;
    const bodies *b = t->bodies;
    const size_t whole = ranks->count & ~(size_t)7;
    uint32_t *left = ranks->items;
    const draftee *first = t->draft.items + ranks->items[0];
    if (whole > 0 && are_scattered(first->slot, first[whole - 1].slot)) {
        for (size_t i = 0; i < whole; i++) {
            __builtin_prefetch(&b->traits[first[i].slot]);
            __builtin_prefetch(&b->place[first[i].slot]);
            __builtin_prefetch(&t->swapped[first[i].slot], 1);
        }
    }
    eight kinds = {0};
    eight any_paired = {0};
    eight any_lacks = {0};
    for (size_t at = 0; at < whole; at += 8) {
        const draftee *drafted = t->draft.items + ranks->items[at];
        const uint32_t *indexes = t->by_rank + ranks->items[at];
        eight_offsets by_slot;
        EACH_OF_EIGHT(i)
        by_slot.at[i] = drafted[i].slot * sizeof(place);
        eight_offsets twice;
        EACH_OF_EIGHT(i)
        twice.at[i] = 2 * by_slot.at[i];
        four_columns filter = load_columns(&b->traits->layer, twice.at);
        four_columns box = load_columns(&b->traits->bounds, twice.at);
        four_columns now = load_columns(b->place, by_slot.at);
        eight flags = filter.c3;
        box = (four_columns){box.c0 + now.c0, box.c1 + now.c1, box.c2 + now.c0, box.c3 + now.c1};

        four_columns fine = load_intents(t, drafted, flags);
        eight takes = has_none(flags, TAKES_NO_INTENTS | IS_SPENT);
        eight move_x = take_steps(fine.c0 & takes, fine.c1 & takes, &now.c2);
        eight move_y = take_steps(fine.c2 & takes, fine.c3 & takes, &now.c3);
        store_columns(t->swapped, by_slot.at, now);
        eight modest = has_none((fine.c1 + MODEST_TOP) | (fine.c3 + MODEST_TOP), -2U * MODEST_TOP) &
                       has_none(flags, IS_AWKWARD);
        if (signs(modest) != 0xff)
            left = append_chosen(left, load8(ranks->items + at), ~modest);

        eight paired = ((flags & (IS_TANGIBLE | IS_SPENT | IS_BARRIER)) == IS_TANGIBLE) &
                       ~has_none(filter.c1, b->layers_in_use);
        kinds |= flags;
        any_paired |= flags & paired;
        any_lacks |= ~flags & paired;
        if (signs(paired) != 0xff) {
            EACH_OF_EIGHT(i)
            t->alone[indexes[i]] = !(signs(paired) >> i & 1);
        }

        eight_offsets by_index = offsets_of(indexes, sizeof(rect));
        if (t->in_id_order == 0) {
            /* Each band fills from front to back. */
            EACH_OF_EIGHT(i)
            {
                __builtin_prefetch(t->agents + indexes[i] + BAND_AHEAD, 1);
                __builtin_prefetch(t->errands + indexes[i] + BAND_AHEAD, 1);
                __builtin_prefetch(t->reach + indexes[i] + BAND_AHEAD, 1);
            }
        }
        store_columns(t->reach, by_index.at, reach_for(box, move_x, move_y));
        EACH_OF_EIGHT(i)
        twice.at[i] = 2 * by_index.at[i];
        store_columns(&t->agents->box, twice.at, box);
        store_columns(&t->agents->from, twice.at,
                      (four_columns){box.c0, box.c1, eight_of(STIRRED), flags});
        store_columns(&t->errands->origin, twice.at,
                      (four_columns){box.c0, box.c1, box.c0, box.c1});
        store_columns(&t->errands->walked, twice.at,
                      (four_columns){box.c0, box.c1, move_x, move_y});
        uint32_t *slots = t->slots;
        uint32_t *agent_of_slot = b->agent;
        EACH_OF_EIGHT(i)
        {
            uint32_t slot = drafted[i].slot;
            uint32_t index = indexes[i];
            slots[index] = slot;
            agent_of_slot[slot] = index;
        }
    }
    for (size_t at = whole; at < ranks->count; at++)
        *left++ = ranks->items[at];
    run_end_at(ranks, left);
    for (int i = 0; i < 8; i++) {
        l->kinds |= (uint32_t)kinds[i];
        l->any_paired |= (uint32_t)any_paired[i];
        l->all_paired &= ~(uint32_t)any_lacks[i];
    }
}
#endif
