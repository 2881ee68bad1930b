#include "service/core/kernels/agent_kernels.h"
#include "service/core/kernels/eight_agents.h"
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
    EACH_OF_EIGHT (i)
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

IN_KERNEL eight_boxes reach_for(eight_boxes box, eight flags, eight move_x, eight move_y)
{
    eight pace = most8(magnitude8(move_x), magnitude8(move_y));
    eight side = least8(box.x1 - box.x0, box.y1 - box.y0);
    eight margin = choose(pace == 0, side >> 3, least8(pace - (pace >> 2), side >> 1));
    margin = (margin & ~has_none(flags, IS_ACTOR | IS_CHILD)) + ROUND_TOUCH_GAP;
    box = boxes_swept(box, move_x, move_y);
    return (eight_boxes){box.x0 - margin, box.y0 - margin, box.x1 + margin, box.y1 + margin};
}

/* The twin of `start_agent`, but for `alone`. */
IN_KERNEL void start_agents(const tick *t, const draftee *drafted, const uint32_t *indexes,
                            eight_boxes box, eight flags, eight move_x, eight move_y)
{
    eight_offsets rows = offsets_of(indexes, sizeof(agent));
    store_boxes(t->reach, offsets_of(indexes, sizeof(rect)).at,
                reach_for(box, flags, move_x, move_y));
    store_boxes(t->agents, rows.at, box);
    store_marks(t->agents, rows.at, (eight_marks){box.x0, box.y0, eight_of(STIRRED), flags});
    store_columns(&t->errands->origin, rows.at, (four_columns){box.x0, box.y0, box.x0, box.y0});
    store_columns(&t->errands->walked, rows.at, (four_columns){box.x0, box.y0, move_x, move_y});
    uint32_t *slots = t->slots;
    uint32_t *agent_of_slot = t->bodies->agent;
    EACH_OF_EIGHT (i) {
        uint32_t slot = drafted[i].slot;
        uint32_t index = indexes[i];
        slots[index] = slot;
        agent_of_slot[slot] = index;
    }
}

static inline void prefetch_bodies(const tick *t, const draftee *drafted, size_t count)
{
    if (count == 0 || !are_scattered(drafted[0].slot, drafted[count - 1].slot))
        return;
    for (size_t i = 0; i < count; i++) {
        __builtin_prefetch(&t->bodies->traits[drafted[i].slot]);
        __builtin_prefetch(&t->bodies->place[drafted[i].slot]);
    }
}

/* Each band fills from front to back. */
IN_KERNEL void prefetch_bands(const tick *t, const uint32_t *indexes)
{
    EACH_OF_EIGHT (i) {
        __builtin_prefetch(t->agents + indexes[i] + BAND_AHEAD, 1);
        __builtin_prefetch(t->errands + indexes[i] + BAND_AHEAD, 1);
        __builtin_prefetch(t->reach + indexes[i] + BAND_AHEAD, 1);
    }
}

AVX2 void enlist_eights(lane *l, run *ranks)
{
    const tick *t = l->tick;
    const bodies *b = t->bodies;
    const size_t whole = ranks->count & ~(size_t)7;
    uint32_t *left = ranks->items;
    eight kinds = {0};
    eight any_paired = {0};
    eight any_lacks = {0};
    prefetch_bodies(t, t->draft.items + ranks->items[0], whole);
    for (size_t at = 0; at < whole; at += 8) {
        const draftee *drafted = t->draft.items + ranks->items[at];
        const uint32_t *indexes = t->by_rank + ranks->items[at];
        eight_offsets of_places;
        eight_offsets of_traits;
        EACH_OF_EIGHT (i) {
            of_places.at[i] = drafted[i].slot * sizeof(place);
            of_traits.at[i] = drafted[i].slot * sizeof(traits);
        }
        eight_filters own = load_filters(b->traits, of_traits.at);
        four_columns places = load_columns(b->place, of_places.at); /* pos, and then remainder */
        eight_boxes box = boxes_moved(load_boxes(b->traits, of_traits.at), places.c0, places.c1);

        four_columns fine = load_intents(t, drafted, own.flags);
        eight takes = has_none(own.flags, TAKES_NO_INTENTS | IS_SPENT);
        eight move_x = take_steps(fine.c0 & takes, fine.c1 & takes, &places.c2);
        eight move_y = take_steps(fine.c2 & takes, fine.c3 & takes, &places.c3);
        store_columns(t->swapped, offsets_of(indexes, sizeof(place)).at, places);
        eight modest = has_none((fine.c1 + MODEST_TOP) | (fine.c3 + MODEST_TOP), -2U * MODEST_TOP) &
                       has_none(own.flags, IS_AWKWARD);
        if (signs(modest) != 0xff)
            left = append_chosen(left, load8(ranks->items + at), ~modest);

        eight paired = ((own.flags & (IS_TANGIBLE | IS_SPENT | IS_BARRIER)) == IS_TANGIBLE) &
                       ~has_none(own.mask, b->layers_in_use);
        kinds |= own.flags;
        any_paired |= own.flags & paired;
        any_lacks |= ~own.flags & paired;
        if (signs(paired) != 0xff)
            store_bytes((uint8_t *)t->alone, indexes, paired + 1);
        if (t->numbered > 0)
            prefetch_bands(t, indexes);
        start_agents(t, drafted, indexes, box, own.flags, move_x, move_y);
    }
    run_end_with_rest(ranks, left, whole);
    for (int i = 0; i < 8; i++) {
        l->kinds |= (uint32_t)kinds[i];
        l->any_paired |= (uint32_t)any_paired[i];
        l->all_paired &= ~(uint32_t)any_lacks[i];
    }
}
#endif
