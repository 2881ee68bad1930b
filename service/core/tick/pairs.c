/* The broad phase. An agent is in the strips until it outgrows its reach, and then among the
 * strays. A guest stays in the world's hash of resting bodies until it is stirred. */
#include "service/core/kernels/pair_kernels.h"

#include <string.h>

enum {
    CHUNK = 512,

    NOT_PLAIN = HAS_PARTS | HAS_MASS | IS_AWKWARD | IS_PLATFORM,
    SETS_PAIR_FLAGS = NOT_PLAIN | IS_ROUND | ANY_KIND | PASSES | IS_GHOST | IS_SOLID,
};

static inline uint32_t roles_of(uint32_t a, uint32_t b)
{
    uint32_t either = a | b;
    if (a & b & IS_ACTOR)
        return either & (PASSES | IS_GHOST) ? 0 : either & IS_SOLID ? PAIR_BLOCKS : PAIR_PUSHES;
    uint32_t projectile = a & IS_PROJECTILE ? a : b;
    if (!(projectile & IS_PROJECTILE) || projectile & PASSES)
        return 0;
    bool firm_actor = either & IS_ACTOR && !(either & IS_GHOST);
    return firm_actor || either & IS_PLATFORM ? PAIR_STOPS : 0;
}

static inline uint32_t pair_flags(uint32_t a, uint32_t b)
{
    uint32_t shapes = (a | b) & NOT_PLAIN  ? 0
                      : a & b & IS_ROUND   ? PAIR_CIRCLES
                      : (a | b) & IS_ROUND ? PAIR_ONE_OF_EACH
                                           : PAIR_BOXES;
    return roles_of(a, b) | shapes;
}

static void link_pair(tick *t, uint32_t at)
{
    const pair *p = &t->pairs.items[at];
    uint32_t *first = t->first_pair.items;
    t->links.items[at] = (pair_links){{first[p->a], first[p->b]}};
    first[p->a] = first[p->b] = at;
    t->links.count = at + 1;
}

void link_pairs(tick *t)
{
    if (t->linked || t->count == 0)
        return;
    t->linked = true;
    memset(t->first_pair.items, 0xff, t->count * sizeof *t->first_pair.items);
    if (!make_room(t, &t->links, t->pairs.count))
        return;
    for (uint32_t at = 0; at < t->pairs.count; at++)
        link_pair(t, at);
}

static void add_pair(tick *t, uint32_t one, uint32_t other)
{
    if (t->pairs.count >= COLLIDE_MAX_NEAR_PAIRS)
        t->trouble = TOO_MANY_PAIRS;
    if (t->trouble || (t->linked && !make_room(t, &t->links, t->pairs.count + 1)))
        return;
    bool rising = agent_id(t, one) < agent_id(t, other);
    uint32_t flags = pair_flags(t->agents[one].traits, t->agents[other].traits);
    if (!keep(t, &t->pairs, (pair){rising ? one : other, rising ? other : one, .flags = flags}))
        return;
    t->pair_kinds |= flags;
    if (t->linked)
        link_pair(t, (uint32_t)t->pairs.count - 1);
}

/* The hash still lists the bodies that this tick has stirred. */
static void search_resting(tick *t, rect area)
{
    index_list *found = &t->neighbours;
    size_t kept = found->count;
    if (!cells_search(t->resting, (swath){area, {0}}, found))
        t->trouble = SHORT_OF_MEMORY;
    for (size_t i = kept; i < found->count; i++) {
        found->items[kept] = found->items[i];
        kept += !(state_of(t, found->items[i]) & STIRRED);
    }
    found->count = kept;
}

void find_neighbours(tick *t, rect area)
{
    index_list *found = &t->neighbours;
    found->count = 0;
    bool searched = strips_search(&t->strips, (swath){area, {0}}, found);
    size_t in_strips = found->count;
    if (!searched || !cells_search(&t->strays, (swath){area, {0}}, found))
        t->trouble = SHORT_OF_MEMORY;
    size_t kept = 0;
    for (size_t i = 0; i < found->count; i++) {
        const agent *a = &t->agents[found->items[i]];
        found->items[kept] = slot_of(t, a);
        kept += i >= in_strips || !(a->state & STRAY);
    }
    found->count = kept;
    search_resting(t, area);
}

/* Pairs the agent with each of `neighbours`, but for those that its old reach had paired it with.
 */
static void pair_with_neighbours(tick *t, uint32_t index, const rect *old, bool was_stirred)
{
    uint32_t own = t->slots[index];
    count_boxes_met(&t->lanes[0], t->neighbours.count);
    for (size_t i = 0; i < t->neighbours.count; i++) {
        uint32_t slot = t->neighbours.items[i];
        if (slot == own || !bodies_may_meet(t->bodies, own, slot))
            continue;
        uint32_t other = adopt(t, slot);
        bool paired = old && rect_meets(*old, t->reach[other]) &&
                      (was_stirred || t->agents[other].state & STIRRED);
        if (!paired)
            add_pair(t, index, other);
    }
}

static void become_stray(tick *t, uint32_t index)
{
    if (t->agents[index].state & STRAY)
        cells_remove(&t->strays, index);
    t->agents[index].state |= STRAY;
    cells_add(&t->strays, index, t->reach[index]);
}

void reach_over(tick *t, uint32_t index, rect area)
{
    agent *a = &t->agents[index];
    rect old = t->reach[index];
    bool was_stirred = a->state & STIRRED;
    if (t->trouble || t->lanes[0].trouble ||
        (was_stirred && rect_contains(old, rect_grown(area, ROUND_TOUCH_GAP))))
        return;
    if (!was_stirred)
        (void)keep(t, &t->woken, index);
    /* What has been pushed this far is likely to be pushed again. */
    int64_t margin = ROUND_TOUCH_GAP + (t->alone[index] ? 0 : rect_shorter_side(a->box) / 8);
    t->reach[index] = rect_union(old, rect_grown(area, margin));
    a->state = (a->state | STIRRED) & ~(uint32_t)NEAR_ANY;
    if (t->alone[index])
        return;
    become_stray(t, index);
    find_neighbours(t, t->reach[index]);
    pair_with_neighbours(t, index, &old, was_stirred);
}

void widen_reaches(tick *t)
{
    for (lane *l = t->lanes; l < t->lanes + lanes_in_use(t); l++) {
        for (size_t i = 0; i < l->outgrown.count; i++)
            reach_over(t, l->outgrown.items[i].agent, l->outgrown.items[i].area);
        l->outgrown.count = 0;
    }
}

/* Agents in the strips have a rank, and are tangible and not spent. */
static void keep_pairs_that_may_meet(lane *l)
{
    const tick *t = l->tick;
    if (!make_room(l, &l->pairs, l->pairs.count + l->met.a.count + KERNEL_OVERRUN))
        return;
    const uint32_t *rank = t->rank;
    pair *next = l->pairs.items + l->pairs.count;
    /* Where all are alike, so are all their pairs, and no agent need be read. */
    if (use_avx2(t->settings->portable) && !((t->any_paired ^ t->all_paired) & SETS_PAIR_FLAGS) &&
        !(t->any_paired & (IS_SELECTIVE | IS_PLATFORM))) {
        uint32_t flags = pair_flags(t->any_paired, t->any_paired);
        WITH_AVX2(false, make_pair_eights(t, &l->met, flags, next));
        l->pair_kinds |= flags;
        l->pairs.count += l->met.a.count;
        return;
    }
    for (size_t i = 0, count = l->met.a.count; i < count; i++) {
        uint32_t one = l->met.a.items[i] & ~STRIP_CONTINUED;
        uint32_t other = l->met.b.items[i] & ~STRIP_CONTINUED;
        uint32_t swap = (one ^ other) & -(uint32_t)(rank[one] > rank[other]);
        uint32_t a = one ^ swap;
        uint32_t b = other ^ swap;
        uint32_t traits_a = t->agents[a].traits;
        uint32_t traits_b = t->agents[b].traits;
        if (!((traits_a | traits_b) & (IS_SELECTIVE | IS_PLATFORM)) ||
            bodies_may_meet(t->bodies, t->slots[a], t->slots[b])) {
            *next = (pair){a, b, .flags = pair_flags(traits_a, traits_b)};
            l->pair_kinds |= next++->flags;
        }
    }
    l->pairs.count = (size_t)(next - l->pairs.items);
}

static void scan_strips(lane *l, size_t from, size_t until)
{
    const tick *t = l->tick;
    while (from < until && !l->trouble) {
        l->met.a.count = l->met.b.count = 0;
        if (!strips_pairs(&t->strips, &from, until, CHUNK, t->settings->portable, &l->met))
            l->trouble = SHORT_OF_MEMORY;
        if (l->met.a.count > 0)
            keep_pairs_that_may_meet(l);
        count_boxes_met(l, l->met.a.count);
        if (l->pairs.count > COLLIDE_MAX_NEAR_PAIRS)
            l->trouble = TOO_MANY_PAIRS;
    }
}

/* The first lane writes straight into the tick's list, which it borrows. */
static void pair_within_strips(tick *t)
{
    t->lanes[0].pairs = t->pairs;
    run_on_lanes(t, t->strips.count, scan_strips);
    t->pairs = t->lanes[0].pairs;
    t->lanes[0].pairs = (pair_list){0};
    for (lane *l = t->lanes; l < t->lanes + lanes_in_use(t) && !tick_in_trouble(t); l++) {
        t->pair_kinds |= l->pair_kinds;
        if (!array_append(&t->pairs, l->pairs.items, l->pairs.count))
            t->trouble = SHORT_OF_MEMORY;
    }
    if (t->pairs.count > COLLIDE_MAX_NEAR_PAIRS)
        t->trouble = TOO_MANY_PAIRS;
}

static void pair_resting_with_strips(tick *t)
{
    t->neighbours.count = 0;
    search_resting(t, t->strips.bounds);
    index_list *found = &t->lanes[0].found;
    for (size_t i = 0; i < t->neighbours.count && !tick_in_trouble(t); i++) {
        uint32_t slot = t->neighbours.items[i];
        found->count = 0;
        if (!strips_search(&t->strips, (swath){cells_box(t->resting, slot), {0}}, found))
            t->trouble = SHORT_OF_MEMORY;
        count_boxes_met(&t->lanes[0], found->count);
        for (size_t k = 0; k < found->count; k++) {
            if (bodies_may_meet(t->bodies, slot, t->slots[found->items[k]]))
                add_pair(t, adopt(t, slot), found->items[k]);
        }
    }
}

bool search_from_strips(tick *t, const cells *hash, size_t *at)
{
    lane *l = &t->lanes[0];
    uint32_t agents[AREAS_AT_ONCE];
    size_t count = 0;
    size_t next = *at;
    for (; next < t->strips.count && count < AREAS_AT_ONCE; next++) {
        agents[count] = t->strips.who[next];
        count += !(t->strips.who[next] & STRIP_CONTINUED);
    }
    *at = next;
    l->met.a.count = l->met.b.count = 0;
    if (count > 0 && !cells_search_each(hash, t->reach, agents, count, &l->met))
        t->trouble = SHORT_OF_MEMORY;
    count_boxes_met(l, l->met.b.count);
    return count > 0 && !tick_in_trouble(t);
}

static void pair_strips_with_resting(tick *t)
{
    const bodies *b = t->bodies;
    const index_pairs *met = &t->lanes[0].met;
    for (size_t at = 0; search_from_strips(t, t->resting, &at);) {
        for (size_t i = 0; i < met->b.count; i++) {
            uint32_t slot = met->b.items[i];
            __builtin_prefetch(&b->agent[slot]);
            __builtin_prefetch(&b->traits[slot]);
            __builtin_prefetch(&b->place[slot]);
            __builtin_prefetch(&b->id[slot]);
        }
        for (size_t i = 0; i < met->b.count; i++) {
            uint32_t slot = met->b.items[i];
            uint32_t index = met->a.items[i];
            if (!(state_of(t, slot) & STIRRED) && bodies_may_meet(b, t->slots[index], slot))
                add_pair(t, index, adopt(t, slot));
        }
    }
}

void find_pairs(tick *t)
{
    if (!strips_build(&t->strips, t->reach, t->alone, t->count, t->settings)) {
        t->trouble = SHORT_OF_MEMORY;
        return;
    }
    if (t->strips.count > 0)
        t->cell_size = 1U << least(t->strips.row_shift, 31);
    pair_within_strips(t);
    if (t->resting->count > 0 && t->strips.count > 0)
        (is_far_smaller(t->resting, &t->strips) ? pair_resting_with_strips
                                                : pair_strips_with_resting)(t);

    for (size_t i = 0; i < t->strips.oversize.count && !tick_in_trouble(t); i++) {
        uint32_t index = t->strips.oversize.items[i];
        become_stray(t, index);
        find_neighbours(t, t->reach[index]);
        pair_with_neighbours(t, index, NULL, true);
    }
    if (t->pair_kinds & (PAIR_BLOCKS | PAIR_STOPS) || t->bodies->solid_actors > 0 ||
        t->platforms.count > 0)
        link_pairs(t);
}
