/* A heap is a pile so dense that passes would take many ticks to spread it, each at the cost of all
 * its pairs. It is laid out in rows at once instead, with its members in the order that they had.
 */
#include "proto/model/hash.h"
#include "service/core/step/move/move.h"
#include "service/core/step/push/solver.h"
#include "service/core/step/state/events.h"

typedef struct heaps {
    step *step;
    aabb *began;      /* by index */
    uint32_t *counts; /* of its pairs, and then of those that it began deep in */
    uint32_t *leader; /* a union-find forest */
} heaps;

static inline bool began_deep(const heaps *all, const pair *p)
{
    const aabb a = all->began[p->a];
    const aabb b = all->began[p->b];
    const minkowski m = minkowski_of_boxes(a, b);
    return p->flags & PAIR_PUSHES &&
           -2 * minkowski_bounds_gap(&m) > min_l(aabb_shorter_side(a), aabb_shorter_side(b));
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
        const bool pushes = p->flags & PAIR_PUSHES;
        seen |= (counts[p->a] += pushes) | (counts[p->b] += pushes);
    }
    return seen >= HEAP_DEPTH;
}

static void join_heaps(heaps *all)
{
    const step *s = all->step;
    const pair_array *list = &s->pairs.list;
    for (uint32_t index = 0; index < step_count(s); index++) {
        all->began[index] =
            aabb_moved(body_of(s, index)->box, offset_to(s, index, base_of(s, index)));
        all->counts[index] = 0;
        all->leader[index] = index;
    }
    for (const pair *p = list->items; p != array_end(list); p++) {
        const bool is_deep =
            began_deep(all, p) &&
            !((body_of(s, p->a)->flags | body_of(s, p->b)->flags) & SHAPE_IS_COMPOUND);
        all->counts[p->a] += is_deep;
        all->counts[p->b] += is_deep;
    }
    for (const pair *p = list->items; p != array_end(list); p++) {
        if (all->counts[p->a] < HEAP_DEPTH || all->counts[p->b] < HEAP_DEPTH)
            continue;
        const uint32_t of_a = leader_of(all->leader, p->a);
        const uint32_t of_b = leader_of(all->leader, p->b);
        if (of_a != of_b && began_deep(all, p))
            all->leader[id_of(s, of_a) < id_of(s, of_b) ? of_b : of_a] =
                id_of(s, of_a) < id_of(s, of_b) ? of_a : of_b;
    }
}

/* Those on one spot come in an order that is derived from their ids, and says nothing of them. */
static void sort_along(const step *s, event *members, size_t count, bool along_y)
{
    for (event *m = members; m < members + count; m++) {
        const aabb box = body_of(s, m->item)->box;
        m->rank = along_y ? (double)box.y0 + box.y1 : (double)box.x0 + box.x1;
        m->second_id = id_of(s, m->item);
        m->first_id = hash_mix(m->second_id + along_y);
    }
    events_sort(&(event_array){.items = members, .count = count});
}

/* The width of a row, and the height of its tallest. */
static vec2l size_of_row(const step *s, const event *members, size_t count)
{
    vec2l size = {0, 0};
    for (const event *m = members; m < members + count; m++) {
        size.x += aabb_width(body_of(s, m->item)->box);
        size.y = max_l(size.y, aabb_height(body_of(s, m->item)->box));
    }
    return size;
}

static void lay_out_row(step *s, event *members, size_t count, vec2l corner)
{
    sort_along(s, members, count, false);
    for (const event *m = members; m < members + count && !step_failed(s); m++) {
        awake_body *b = body_of(s, m->item);
        move_by_force(s->workers, m->item, vec2l_sub(corner, vec2l_of(b->corner)), CARRIED,
                      AT_THE_END);
        b->from = b->corner;
        b->state |= IS_PILED;
        corner.x += aabb_width(b->box);
    }
}

/* It keeps the middle and the proportions of its bounds. */
static void lay_out(step *s, event *members, size_t count)
{
    aabb bounds = body_of(s, members->item)->box;
    for (const event *m = members; m < members + count; m++)
        bounds = aabb_union(bounds, body_of(s, m->item)->box);
    const vec2l sum = size_of_row(s, members, count);
    const double abreast = (double)aabb_width(bounds) * (double)count / (double)sum.x;
    const double deep = (double)aabb_height(bounds) / (double)sum.y;
    const size_t in_a_row =
        (size_t)clamp_l(round_up(sqrt((double)count * abreast / deep)), 1, (int64_t)count);
    sort_along(s, members, count, true);

    int64_t height = 0;
    for (size_t first = 0; first < count; first += in_a_row)
        height += size_of_row(s, members + first,
                              (size_t)min_l((int64_t)in_a_row, (int64_t)(count - first)))
                      .y;
    int64_t y = bounds.y0 + (aabb_height(bounds) - height) / 2;
    for (size_t first = 0; first < count; first += in_a_row) {
        const size_t length = (size_t)min_l((int64_t)in_a_row, (int64_t)(count - first));
        const vec2l size = size_of_row(s, members + first, length);
        lay_out_row(s, members + first, length,
                    (vec2l){bounds.x0 + (aabb_width(bounds) - size.x) / 2, y});
        y += size.y;
    }
}

/* Others may have touched them before they were moved. Two of a heap make no contact by having been
 * in it, or a thousand on one spot would make half a million. */
static void mark_near(const step *s)
{
    for (pair *p = s->pairs.list.items; p != array_end(&s->pairs.list); p++)
        p->flags |= (body_of(s, p->a)->state ^ body_of(s, p->b)->state) & IS_PILED ? PAIR_NEAR : 0;
}

bool lay_out_heaps(step *s)
{
    arena *scratch = step_scratch(s);
    const uint32_t count = step_count(s);
    heaps all = {.step = s};
    if (s->pairs.list.count < HEAP_DEPTH ||
        !(all.counts = arena_take_zeroed(scratch, count, sizeof *all.counts)) ||
        !has_crowded_actor(&all) || !(all.began = arena_take(scratch, count, sizeof *all.began)) ||
        !(all.leader = arena_take(scratch, count, sizeof *all.leader)))
        return false;
    join_heaps(&all);
    event_array members = IN_ARENA(scratch);
    for (uint32_t index = 0; index < count; index++) {
        if (all.counts[index] >= HEAP_DEPTH)
            array_add(&members, (event){0, id_of(s, leader_of(all.leader, index)), .item = index,
                                        .detail = leader_of(all.leader, index)});
    }
    events_sort(&members);
    bool any = false;
    for (size_t first = 0, end = 0; first < members.count; first = end) {
        while (end < members.count && members.items[end].detail == members.items[first].detail)
            end++;
        if (end - first <= HEAP_DEPTH)
            continue;
        lay_out(s, members.items + first, end - first);
        any = true;
    }
    if (any)
        mark_near(s);
    pairs_widen_requested(s);
    return any;
}
