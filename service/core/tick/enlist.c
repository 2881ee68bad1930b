/* Step 3: the drafted get their agents, and their intents become whole steps. */
#include "proto/model/intent.h"
#include "service/core/kernels/agent_kernels.h"
#include "service/core/tick/draft.h"

/* An actor, and so a child, needs room for the pushes that a move usually brings. Too little only
 * costs a second search. One that is awake with no move to make has just been pushed, as a rule. */
static rect reach_for(const agent *a, vec move)
{
    int64_t pace = most(magnitude(move.x), magnitude(move.y));
    int64_t side = rect_shorter_side(a->box);
    int64_t margin = pace == 0 ? side / 8 : least(pace - pace / 4, side / 2);
    return rect_grown(swath_bounds((swath){a->box, wide_of(move)}),
                      (a->traits & (IS_ACTOR | IS_CHILD) ? margin : 0) + ROUND_TOUCH_GAP);
}

static void start_agent(tick *t, uint32_t index, uint32_t slot, uint32_t state)
{
    const bodies *b = t->bodies;
    const traits *own = &b->traits[slot];
    rect box = body_box(b, slot);
    vec corner = {box.x0, box.y0};
    t->agents[index] = (agent){.box = box, .from = corner, .state = state, .traits = own->flags};
    t->errands[index] = (errand){corner, corner, corner, {0, 0}};
    t->slots[index] = slot;
    t->alone[index] = (own->flags & (IS_TANGIBLE | IS_SPENT | IS_BARRIER)) != IS_TANGIBLE ||
                      !(own->mask & b->layers_in_use);
    t->swapped[index].remainder = b->place[slot].remainder;
    b->agent[slot] = index;
}

uint32_t adopt(tick *t, uint32_t slot)
{
    uint32_t index = agent_of(t, slot);
    if (index != NONE)
        return index;
    index = t->count++;
    start_agent(t, index, slot, GUEST);
    t->reach[index] = t->agents[index].box;
    t->yields[index] = t->redirections[index] = 0;
    t->kinds |= t->agents[index].traits;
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

/* Its `move` and its velocity together, in fine steps. */
static wide summed_intent(const tick *t, draftee d)
{
    const bodies *b = t->bodies;
    wide fine = {0, 0};
    if (d.intent != NONE)
        fine = (wide){t->move.items[d.intent].x, t->move.items[d.intent].y};
    if (b->traits[d.slot].flags & HAS_VELOCITY) {
        fine.x += intent_from_velocity(b->details[d.slot].velocity.x, t->dt);
        fine.y += intent_from_velocity(b->details[d.slot].velocity.y, t->dt);
    }
    return fine;
}

static void enlist(lane *l, uint32_t rank)
{
    tick *t = l->tick;
    draftee d = t->draft.items[rank];
    uint32_t index = t->by_rank[rank];
    agent *a = &t->agents[index];
    start_agent(t, index, d.slot, STIRRED);
    wide fine = a->traits & (TAKES_NO_INTENTS | IS_SPENT) ? (wide){0, 0} : summed_intent(t, d);
    wide move = take_steps(fine, &t->swapped[index].remainder);
    a->traits |= is_modest(move) ? 0 : IS_AWKWARD;
    t->errands[index].move = (vec){saturate(move.x), saturate(move.y)};
    t->reach[index] = reach_for(a, t->errands[index].move);
    l->kinds |= a->traits;
    if (!t->alone[index]) {
        l->any_paired |= a->traits;
        l->all_paired &= a->traits;
    }
}

static void enlist_range(lane *l, size_t from, size_t until)
{
    for (; from < until; from += RUN) {
        run ranks;
        run_fill(&ranks, from, until, 0);
        WITH_AVX2(l->tick->settings->portable, enlist_eights(l, &ranks));
        for (size_t i = 0; i < ranks.count; i++)
            enlist(l, ranks.items[i]);
    }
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
    forced_intent push = {index, .remainder = details_of(t->bodies, slot_of(t, a))->push_remainder};
    wide steps = take_steps((wide){intent->x, intent->y}, &push.remainder);
    push.move = (vec){saturate(steps.x), saturate(steps.y)};
    vec both = {saturate((int64_t)e->move.x + push.move.x),
                saturate((int64_t)e->move.y + push.move.y)};
    t->reach[index] = rect_union(t->reach[index], reach_for(a, both));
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
            a->traits & IS_CHILD ? agent_of(t, t->bodies->details[slot_of(t, a)].parent) : NONE;
        if (parent != NONE)
            t->reach[index] = reach_for(a, t->errands[parent].move);
    }
}

void enlist_agents(tick *t, const index_list *awake, collide_ids drop_through, id_list *skipped)
{
    draft_bodies(t, awake, drop_through, skipped);
    if (t->trouble || t->count == 0)
        return;
    memset(t->alone, 0, t->count);
    memset(t->yields, 0, t->count);
    memset(t->redirections, 0, t->count);
    run_on_lanes(t, t->count, enlist_range);

    for (const lane *l = t->lanes; l < t->lanes + lanes_in_use(t); l++) {
        t->kinds |= l->kinds;
        t->any_paired |= l->any_paired;
        t->all_paired &= l->all_paired;
    }
    if (t->kinds & TAKES_NO_INTENTS)
        skip_ignored_intents(t, skipped);
    for (size_t i = 0; i < t->work.count; i++)
        doubt(t, t->work.items[i]);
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
