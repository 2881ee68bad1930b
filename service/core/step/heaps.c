/* Part of step 2. A heap is a pile so dense that pushing would take many ticks to spread it,
 * each at the cost of all its pairs. Its members jump to a lattice instead. */
#include "service/core/geometry/contact.h"
#include "service/core/step/move/lattice.h"
#include "service/core/step/stages.h"
#include "service/core/step/state/events.h"
#include "service/core/step/state/pairs.h"

typedef struct heaps {
    step *step;
    uint32_t roles; /* of the pairs that count */
    uint32_t
        *counts; /* by index: of its pairs, and then of those that it is deep in, up to enough */
    uint32_t *leader; /* a union-find forest */
} heaps;

/* By their AABBs, which for other shapes than boxes and circles may be mostly empty. */
static inline bool is_deep(const heaps *all, const pair *p)
{
    const awake_body *a = body_of(all->step, p->a);
    const awake_body *b = body_of(all->step, p->b);
    const minkowski m = minkowski_of_boxes(a->box, b->box);
    if (!(p->flags & all->roles) || (a->state | b->state) & IS_STUCK ||
        (double)(-2 * minkowski_bounds_gap(&m)) <= smaller_side(a, b))
        return false;
    if (!((a->flags | b->flags) & SHAPE_IS_GENERAL))
        return true;
    const collider of_a = collider_of(all->step, p->a);
    const collider of_b = collider_of(all->step, p->b);
    return colliders_overlap(&of_a, &of_b);
}

static uint32_t leader_of(uint32_t *leader, uint32_t index)
{
    while (leader[index] != index)
        index = leader[index] = leader[leader[index]];
    return index;
}

/* It depends on margins, and so may only rule a heap out. */
static bool has_crowded_actor(const heaps *all)
{
    const pair_array *list = &all->step->pairs.list;
    uint32_t *counts = all->counts;
    uint32_t seen = 0;
    for (const pair *p = list->items; p != array_end(list); p++) {
        const bool has_role = p->flags & all->roles;
        seen |= (counts[p->a] += has_role) | (counts[p->b] += has_role);
    }
    return seen >= HEAP_DEPTH;
}

/* An actor that is deep in very many joins all of those to its heap. The lowest id leads. */
static void join_heaps(heaps *all)
{
    const step *s = all->step;
    const pair_array *list = &s->pairs.list;
    for (uint32_t index = 0; index < step_count(s); index++) {
        all->counts[index] = 0;
        all->leader[index] = index;
    }
    for (const pair *p = list->items; p != array_end(list); p++) {
        const bool counts =
            (all->counts[p->a] < HEAP_DEPTH || all->counts[p->b] < HEAP_DEPTH) && is_deep(all, p);
        all->counts[p->a] += counts;
        all->counts[p->b] += counts;
    }
    for (const pair *p = list->items; p != array_end(list); p++) {
        if (all->counts[p->a] < HEAP_DEPTH && all->counts[p->b] < HEAP_DEPTH)
            continue;
        const uint32_t of_a = leader_of(all->leader, p->a);
        const uint32_t of_b = leader_of(all->leader, p->b);
        if (of_a != of_b && is_deep(all, p))
            all->leader[id_of(s, of_a) < id_of(s, of_b) ? of_b : of_a] =
                id_of(s, of_a) < id_of(s, of_b) ? of_a : of_b;
    }
}

/* A large actor that is set down on a crowd is deep in many too, but that makes no heap. */
static void plan_if_heap(const heaps *all, const index_array *members)
{
    size_t buried = 0;
    uint32_t kinds = 0;
    for (size_t i = 0; i < members->count; i++) {
        buried += all->counts[members->items[i]] >= HEAP_DEPTH;
        kinds |= body_of(all->step, members->items[i])->flags;
    }
    if (buried > HEAP_DEPTH && (kinds & IS_SOLID || !(all->roles & PAIR_BLOCKS)))
        lay_out_heap(all->step, members->items, members->count);
}

static void find_heaps(step *s, uint32_t roles)
{
    arena *scratch = step_scratch(s);
    const uint32_t count = step_count(s);
    heaps all = {s, .roles = roles};
    if (s->has_jumped || !(s->pairs.kinds & roles) ||
        s->pairs.list.count < HEAP_DEPTH * HEAP_DEPTH / 2 || step_failed(s) ||
        !(all.counts = arena_take_zeroed(scratch, count, sizeof *all.counts)) ||
        !has_crowded_actor(&all) || !(all.leader = arena_take(scratch, count, sizeof *all.leader)))
        return;
    join_heaps(&all);
    event_array sorted = IN_ARENA(scratch);
    for (uint32_t index = 0; index < count; index++) {
        if (all.counts[index] > 0)
            array_add(&sorted, (event){0, id_of(s, leader_of(all.leader, index)), .item = index});
    }
    events_sort(&sorted);
    index_array members = IN_ARENA(scratch);
    for (size_t i = 0; i < sorted.count; i++) {
        array_add(&members, sorted.items[i].item);
        if (i + 1 == sorted.count || sorted.items[i + 1].first_id != sorted.items[i].first_id) {
            plan_if_heap(&all, &members);
            members.count = 0;
        }
    }
    restart_for_jumps(s);
}

void find_solid_heaps(step *s)
{
    if (s->pairs.kinds & PAIR_BLOCKS)
        find_heaps(s, PAIR_BLOCKS | PAIR_PUSHES);
}

void find_pushing_heaps(step *s)
{
    find_heaps(s, PAIR_PUSHES);
}
