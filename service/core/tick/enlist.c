/* Step 3, and choosing who takes part: the awake, the edited and those with an intent.
 *
 * The awake and the intents are both in order of id, so merging them finds nearly every body
 * without a look-up. */
#include "proto/intent.h"
#include "service/core/tick/tick.h"

enum { TAKES_NO_INTENTS = IS_WALL | IS_CHILD };

/* Room for the pushes that a move usually brings. Too little only costs a second search. */
static inline rect reach_for(rect box, vec move)
{
    int64_t pace = most(magnitude(move.x), magnitude(move.y));
    int64_t margin = least(pace - pace / 4, rect_shorter_side(box) / 4) + ROUND_TOUCH_GAP;
    return rect_grown(swath_bounds((swath){box, wide_of(move)}), margin);
}

static inline bool is_alone(const bodies *b, const traits *own)
{
    return (own->flags & (IS_TANGIBLE | IS_SPENT | IS_BARRIER)) != IS_TANGIBLE ||
           !(own->mask & b->layers_in_use);
}

static inline void start_agent(tick *t, uint32_t index, uint32_t slot, uint32_t state, vec move,
                               vec remainder)
{
    const bodies *b = t->bodies;
    const traits *own = &b->traits[slot];
    vec pos = b->pos[slot];
    rect box = rect_moved(own->bounds, wide_of(pos));
    t->agents[index] = (agent){
        .box = box, .pos = pos, .from = pos, .slot = slot, .traits = own->flags, .state = state};
    errand *e = &t->errands[index];
    e->origin = e->base = e->walked = pos;
    e->move = move;
    e->remainder = remainder;
    t->reach[index] = state & GUEST ? box : reach_for(box, move);
    t->alone[index] = is_alone(b, own);
    b->agent[slot] = index;
    t->kinds |= own->flags;
}

uint32_t adopt(tick *t, uint32_t slot)
{
    uint32_t index = agent_of(t, slot);
    if (index != NONE)
        return index;
    index = t->count++;
    start_agent(t, index, slot, GUEST, (vec){0, 0}, t->bodies->remainder[slot]);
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

static inline vec take_steps(wide fine, vec *remainder)
{
    return (vec){saturate(intent_take_steps(fine.x, &remainder->x)),
                 saturate(intent_take_steps(fine.y, &remainder->y))};
}

static inline void enlist(tick *t, uint32_t entry, wide fine)
{
    const bodies *b = t->bodies;
    uint32_t slot = entry & ~AWAKE_UNSURE;
    uint32_t flags = b->traits[slot].flags;
    if (flags & HAS_VELOCITY) {
        collide_velocity velocity = b->details[slot].velocity;
        fine.x += intent_from_velocity(velocity.x, t->dt);
        fine.y += intent_from_velocity(velocity.y, t->dt);
    }
    if (flags & (TAKES_NO_INTENTS | IS_SPENT))
        fine = (wide){0, 0};
    vec remainder = b->remainder[slot];
    vec move = take_steps(fine, &remainder);
    uint32_t index = t->count++;
    start_agent(t, index, slot, STIRRED, move, remainder);
    if (entry & AWAKE_UNSURE)
        doubt(t, index);
}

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

static void enlist_resting(tick *t, const collide_intent *intent, id_list *skipped)
{
    uint32_t slot = intent_slot(t, intent->id, skipped);
    if (slot != NONE && (intent->x | intent->y) != 0 && keep(t, &t->woken, t->count))
        enlist(t, slot, (wide){intent->x, intent->y});
}

static void merge_intents(tick *t, const index_list *roster, id_list *skipped)
{
    const bodies *b = t->bodies;
    const collide_intent *intents = t->move.items;
    size_t next = 0;
    for (size_t i = 0; i < roster->count; i++) {
        uint32_t slot = roster->items[i] & ~AWAKE_UNSURE;
        uint64_t id = b->id[slot];
        while (next < t->move.count && intents[next].id < id)
            enlist_resting(t, &intents[next++], skipped);
        wide fine = {0, 0};
        if (next < t->move.count && intents[next].id == id) {
            fine = (wide){intents[next].x, intents[next].y};
            next++;
            if (b->traits[slot].flags & TAKES_NO_INTENTS)
                (void)keep(t, skipped, id);
        }
        enlist(t, roster->items[i], fine);
    }
    while (next < t->move.count)
        enlist_resting(t, &intents[next++], skipped);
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
    const agent *a = &t->agents[index];
    errand *e = &t->errands[index];
    forced_intent push = {index, .remainder = details_of(t->bodies, a->slot)->push_remainder};
    push.move = take_steps((wide){intent->x, intent->y}, &push.remainder);
    vec both = {saturate((int64_t)e->move.x + push.move.x),
                saturate((int64_t)e->move.y + push.move.y)};
    t->reach[index] = rect_union(t->reach[index], reach_for(a->box, both));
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
    for (uint32_t index = 0; index < t->count; index++) {
        agent *a = &t->agents[index];
        if (a->traits & IS_PLATFORM && !vec_is_zero(t->errands[index].move) &&
            keep(t, &t->platforms, index)) {
            a->state |= SWEEPING;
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
    merge_intents(t, draw_up_roster(t, awake, drop_through, skipped), skipped);
    t->enlisted = t->count;
    if (t->trouble)
        return;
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
