/* Step 3, and choosing who takes part: the awake, the edited and those with an intent.
 *
 * The awake and the intents are both in order of id, so merging them finds nearly every body
 * without a look-up. */
#include "proto/intent.h"
#include "service/core/tick/stages.h"

_Static_assert(offsetof(agent, from) == offsetof(agent, pos) + sizeof(vec) &&
                   offsetof(errand, base) == sizeof(vec) &&
                   offsetof(agent, slot) + sizeof(quad) == sizeof(agent),
               "start_agent fills several fields with one store");

enum {
    TAKES_NO_INTENTS = IS_WALL | IS_CHILD,
    FITS_THE_CACHE = 32768,
    BAND_SIZE = 2048,
    MAX_BANDS = 256
};

/* Room for the pushes that a move usually brings. Too little only costs a second search. */
OUT_OF_LINE static rect reach_for(rect box, vec move)
{
    int64_t pace = most(magnitude(move.x), magnitude(move.y));
    int64_t margin = least(pace - pace / 4, rect_shorter_side(box) / 4) + ROUND_TOUCH_GAP;
    return rect_grown(swath_bounds((swath){box, wide_of(move)}), margin);
}

/* The same, for a modest box and move. */
static inline quad quick_reach_for(quad box, quad move)
{
    quad edges = quad_outward(box);
    quad ahead = quad_most(quad_outward(move), quad_of(0));
    quad pace = ahead + quad_halves_swapped(ahead);
    pace = quad_most(pace, quad_axes_swapped(pace));
    quad side = edges + quad_halves_swapped(edges);
    side = quad_least(side, quad_axes_swapped(side));
    return quad_outward(edges + ahead + quad_least(pace - (pace >> 2), side >> 2) +
                        ROUND_TOUCH_GAP);
}

static inline bool is_alone(const traits *own, uint32_t layers_in_use)
{
    return ((own->flags & (IS_TANGIBLE | IS_SPENT | IS_BARRIER)) != IS_TANGIBLE) |
           !(own->mask & layers_in_use);
}

static inline void start_agent(agent *a, errand *e, const traits *own, const vec *pos,
                               uint32_t slot, uint32_t state)
{
    quad twice = quad_of_vec(pos);
    quad_store(&a->box, quad_load(&own->bounds) + twice);
    quad_store(&a->pos, twice);
    quad_store(a->shove, quad_of(0));
    quad_store(&a->slot, (quad){(int32_t)slot, (int32_t)own->flags, (int32_t)state, 0});
    quad_store(&e->origin, twice);
    e->walked = *pos;
}

uint32_t adopt(tick *t, uint32_t slot)
{
    const bodies *b = t->bodies;
    uint32_t index = agent_of(t, slot);
    if (index != NONE)
        return index;
    index = b->agent[slot] = t->count++;
    start_agent(&t->agents[index], &t->errands[index], &b->traits[slot], &b->pos[slot], slot,
                GUEST);
    t->errands[index].move = (vec){0, 0};
    t->remainder[slot] = b->remainder[slot];
    t->reach[index] = t->agents[index].box;
    t->alone[index] = is_alone(&b->traits[slot], b->layers_in_use);
    t->kinds |= b->traits[slot].flags;
    if (t->linked)
        t->first_pair.items[index] = NONE;
    return index;
}

void doubt(tick *t, uint32_t index)
{
    agent *a = &t->agents[index];
    if (!(a->state & UNSURE) && !(a->traits & (PASSES | IS_WALL)) && keep(t, &t->unsure, index))
        a->state |= UNSURE;
}

static inline wide take_steps(wide fine, vec *remainder)
{
    return (wide){intent_take_steps(fine.x, &remainder->x),
                  intent_take_steps(fine.y, &remainder->y)};
}

static void enlist(lane *l, size_t from, size_t until)
{
    /* Copies, so that the compiler need not read each pointer again after every store. */
    const tick *t = l->tick;
    const bodies b = *t->bodies;
    const draftee *draft = t->draft.items;
    const collide_intent *intents = t->move.items;
    agent *agents = t->agents;
    errand *errands = t->errands;
    rect *reach = t->reach;
    bool *alone = t->alone;
    uint32_t kinds = 0;
    uint32_t any_paired = 0;
    uint32_t all_paired = UINT32_MAX;
    const uint32_t *by_rank = t->by_rank;
    uint32_t *rank = t->rank;
    vec *remainders = t->remainder;
    for (size_t k = from; k < until; k++) {
        uint32_t index = by_rank[k];
        /* Each band fills from front to back. */
        __builtin_prefetch(&agents[index] + 1, 1);
        __builtin_prefetch(&errands[index] + 2, 1);
        __builtin_prefetch(&reach[index] + 4, 1);
        rank[index] = (uint32_t)k;
        draftee d = draft[k];
        const traits *own = &b.traits[d.slot];
        uint32_t flags = own->flags;
        wide fine =
            d.intent == NONE ? (wide){0, 0} : (wide){intents[d.intent].x, intents[d.intent].y};
        if (flags & HAS_VELOCITY) {
            fine.x += intent_from_velocity(b.details[d.slot].velocity.x, t->dt);
            fine.y += intent_from_velocity(b.details[d.slot].velocity.y, t->dt);
        }
        if (flags & (TAKES_NO_INTENTS | IS_SPENT))
            fine = (wide){0, 0};
        errand *e = &errands[index];
        vec remainder = b.remainder[d.slot];
        wide move = take_steps(fine, &remainder);
        remainders[d.slot] = remainder;
        start_agent(&agents[index], e, own, &b.pos[d.slot], d.slot, STIRRED);
        if (is_modest(move) && !(flags & IS_AWKWARD)) {
            quad steps = quad_of_move(move);
            quad_store_vec(&e->move, steps);
            quad_store(&reach[index], quick_reach_for(quad_load(&agents[index].box), steps));
        } else {
            e->move = (vec){saturate(move.x), saturate(move.y)};
            reach[index] = reach_for(agents[index].box, e->move);
            flags |= IS_AWKWARD;
            agents[index].traits = flags;
        }
        b.agent[d.slot] = index;
        kinds |= flags;
        alone[index] = is_alone(own, b.layers_in_use);
        if (!alone[index]) {
            any_paired |= flags;
            all_paired &= flags;
        }
    }
    l->kinds = kinds;
    l->any_paired = any_paired;
    l->all_paired = all_paired;
}

LANE_KERNEL(enlist)

/* The slot of a body that takes intents. Any other id is skipped. */
static uint32_t intent_slot(tick *t, uint64_t id, id_list *skipped)
{
    uint32_t slot = bodies_find(t->bodies, id);
    if (slot != NONE && !(t->bodies->traits[slot].flags & TAKES_NO_INTENTS))
        return slot;
    (void)keep(t, skipped, id);
    return NONE;
}

static void call_up(tick *t, uint32_t slot)
{
    if (slot != NONE)
        sorter_add(t->sorter, t->bodies->id[slot], 0, slot);
}

/* The awake, less the despawned, with all who were edited, pushed or told to drop. */
static const index_list *draw_up_roster(tick *t, const index_list *awake, collide_ids drop_through,
                                        id_list *skipped)
{
    const bodies *b = t->bodies;
    size_t most_called = t->journal->edits.count + t->push.count + drop_through.count;
    if (most_called == 0)
        return awake;
    if (!sorter_start(t->sorter, most_called) ||
        !array_reserve(&t->roster, awake->count + most_called)) {
        t->trouble = SHORT_OF_MEMORY;
        return &t->roster;
    }
    for (size_t i = 0; i < t->journal->edits.count; i++) {
        uint32_t slot = t->journal->edits.items[i].slot;
        call_up(t, b->traits[slot].flags & IS_DEAD ? NONE : slot);
    }
    for (size_t i = 0; i < t->push.count; i++)
        call_up(t, intent_slot(t, t->push.items[i].id, skipped));
    for (size_t i = 0; i < drop_through.count; i++)
        call_up(t, intent_slot(t, drop_through.items[i], skipped));

    const sort_key *called = sorter_sort(t->sorter);
    const sort_key *end = called + t->sorter->keys.count;
    uint32_t *roster = t->roster.items;
    size_t count = 0;
    for (size_t i = 0; i <= awake->count; i++) {
        uint32_t slot = i < awake->count ? awake->items[i] & ~AWAKE_UNSURE : NONE;
        if (slot != NONE && b->traits[slot].flags & IS_DEAD)
            continue;
        for (; called < end && (slot == NONE || called->first <= b->id[slot]); called++) {
            if (called->item == slot || (count > 0 && roster[count - 1] == called->item))
                continue;
            roster[count++] = called->item;
        }
        if (slot != NONE)
            roster[count++] = awake->items[i];
    }
    t->roster.count = count;
    return &t->roster;
}

static draftee *draft_resting(tick *t, draftee *next, uint32_t intent, id_list *skipped)
{
    const collide_intent *asked = &t->move.items[intent];
    uint32_t slot = intent_slot(t, asked->id, skipped);
    if (slot != NONE && (asked->x | asked->y) != 0 &&
        keep(t, &t->woken, (uint32_t)(next - t->draft.items)))
        *next++ = (draftee){slot, intent};
    return next;
}

static void merge_intents(tick *t, const index_list *roster, id_list *skipped)
{
    const uint64_t *ids = t->bodies->id;
    const collide_intent *intents = t->move.items;
    const size_t intent_count = t->move.count;
    if (!make_room(t, &t->draft, roster->count + intent_count + 1))
        return;
    draftee *next = t->draft.items;
    uint32_t intent = 0;
    const uint32_t *awake = roster->items;
    for (size_t i = 0, count = roster->count; i < count; i++) {
        /* Mostly the two lists run in step. */
        size_t last = i + (size_t)least((int64_t)(count - i) - 1, (int64_t)(intent_count - intent));
        while (i < last && awake[i] < AWAKE_UNSURE && intents[intent].id == ids[awake[i]])
            *next++ = (draftee){awake[i++], intent++};
        uint32_t entry = awake[i];
        uint32_t slot = entry & ~AWAKE_UNSURE;
        while (intent < intent_count && intents[intent].id < ids[slot])
            next = draft_resting(t, next, intent++, skipped);
        if (entry & AWAKE_UNSURE)
            (void)keep(t, &t->work, (uint32_t)(next - t->draft.items));
        bool asked = intent < intent_count && intents[intent].id == ids[slot];
        *next++ = (draftee){slot, asked ? intent++ : NONE};
    }
    while (intent < intent_count)
        next = draft_resting(t, next, intent++, skipped);
    t->draft.count = (size_t)(next - t->draft.items);
}

/* Numbers the agents band by band down the last tick's strips, once they outgrow the cache. The
 * stages between here and the report then read memory almost in order. */
static void group_by_place(tick *t)
{
    uint32_t *by_rank = t->by_rank;
    const uint32_t count = t->count;
    if (count < FITS_THE_CACHE || t->strips.count == 0) {
        for (uint32_t k = 0; k < count; k++)
            by_rank[k] = k;
        return;
    }
    const draftee *draft = t->draft.items;
    const vec *pos = t->bodies->pos;
    const int64_t top = t->strips.bounds.y0;
    const uint64_t bands = (uint64_t)least(count / BAND_SIZE, MAX_BANDS);
    const int64_t height = rect_height(t->strips.bounds);
    const uint64_t per_step = (bands << 32) / (uint64_t)(height + 1);
    uint32_t starts[MAX_BANDS + 1] = {0};
    for (uint32_t k = 0; k < count; k++) {
        by_rank[k] =
            (uint32_t)((uint64_t)clamp(pos[draft[k].slot].y - top, 0, height) * per_step >> 32);
        starts[by_rank[k] + 1]++;
    }
    for (size_t band = 1; band < bands; band++)
        starts[band] += starts[band - 1];
    for (uint32_t k = 0; k < count; k++)
        by_rank[k] = starts[by_rank[k]]++;
}

static void skip_ignored_intents(tick *t, id_list *skipped)
{
    for (uint32_t index = 0; index < t->count; index++) {
        if (t->agents[index].traits & TAKES_NO_INTENTS &&
            t->draft.items[t->rank[index]].intent != NONE)
            (void)keep(t, skipped, agent_id(t, index));
    }
}

static uint32_t agent_taking_intents(tick *t, uint64_t id)
{
    uint32_t slot = bodies_find(t->bodies, id);
    if (slot == NONE || t->bodies->traits[slot].flags & (TAKES_NO_INTENTS | IS_SPENT))
        return NONE;
    uint32_t index = agent_of(t, slot);
    (void)keep(t, &t->woken, index);
    return index;
}

/* Nothing tells a platform's or a sensor's push from its move. */
static void take_push(tick *t, const collide_intent *intent)
{
    uint32_t index = agent_taking_intents(t, intent->id);
    if (index == NONE)
        return;
    agent *a = &t->agents[index];
    errand *e = &t->errands[index];
    forced_intent push = {index, .remainder = details_of(t->bodies, a->slot)->push_remainder};
    wide steps = take_steps((wide){intent->x, intent->y}, &push.remainder);
    push.move = (vec){saturate(steps.x), saturate(steps.y)};
    vec both = {saturate((int64_t)e->move.x + push.move.x),
                saturate((int64_t)e->move.y + push.move.y)};
    t->reach[index] = rect_union(t->reach[index], reach_for(a->box, both));
    if (!is_modest(steps)) {
        a->traits |= IS_AWKWARD;
        t->any_paired |= IS_AWKWARD;
    }
    if (a->traits & (IS_PLATFORM | IS_SENSOR)) {
        e->move = both;
        push.move = (vec){0, 0};
    }
    (void)keep(t, &t->pushes, push);
}

static void mark_edited(tick *t)
{
    for (size_t i = 0; i < t->journal->edits.count; i++) {
        uint32_t index = agent_of(t, t->journal->edits.items[i].slot);
        if (index != NONE) {
            t->agents[index].state |= EDITED;
            doubt(t, index);
        }
    }
}

/* A platform that moves is met as another mover is. A child will likely go where its parent
 * means to. */
static void plan_platforms_and_children(tick *t)
{
    for (uint32_t k = 0; k < t->count; k++) {
        uint32_t index = t->by_rank[k];
        agent *a = &t->agents[index];
        if (a->traits & IS_PLATFORM && !vec_is_zero(t->errands[index].move) &&
            keep(t, &t->platforms, index)) {
            a->state |= SWEEPING;
            t->any_paired |= IS_PLATFORM;
            t->alone[index] = !(a->traits & IS_TANGIBLE);
        }
        uint32_t parent =
            a->traits & IS_CHILD ? agent_of(t, t->bodies->details[a->slot].parent) : NONE;
        if (parent != NONE)
            t->reach[index] = reach_for(a->box, t->errands[parent].move);
    }
}

void enlist_agents(tick *t, const index_list *awake, collide_ids drop_through, id_list *skipped)
{
    t->work.count = 0; /* the agents that the last tick left trapped */
    merge_intents(t, draw_up_roster(t, awake, drop_through, skipped), skipped);
    if (t->trouble)
        return;
    t->enlisted = t->count = (uint32_t)t->draft.count;
    group_by_place(t);
    run_kernel(t, t->count, enlist);
    for (size_t i = 0; i < t->woken.count; i++)
        t->woken.items[i] = t->by_rank[t->woken.items[i]];
    t->any_paired = 0;
    t->all_paired = UINT32_MAX;
    for (const lane *l = t->lanes; l < t->lanes + lanes_in_use(t); l++) {
        t->kinds |= l->kinds;
        t->any_paired |= l->any_paired;
        t->all_paired &= l->all_paired;
    }
    if (t->kinds & TAKES_NO_INTENTS)
        skip_ignored_intents(t, skipped);
    for (size_t i = 0; i < t->work.count; i++)
        doubt(t, t->by_rank[t->work.items[i]]);
    mark_edited(t);
    for (size_t i = 0; i < t->push.count; i++)
        take_push(t, &t->push.items[i]);
    for (size_t i = 0; i < drop_through.count; i++) {
        uint32_t index = agent_taking_intents(t, drop_through.items[i]);
        if (index != NONE)
            t->agents[index].state |= DROPS | RESTLESS;
    }
    if (t->kinds & (IS_PLATFORM | IS_CHILD))
        plan_platforms_and_children(t);
}
