/* Jammed islands, found by a breadth-first search of the pairs that have pushed. */
#include "service/core/step/push/solver.h"

/* Moving as one brings no two closer, unless a wall stops some of them. So an island does not flow
 * toward a wall that it presses on. `held` has the sides that stop any of its members. */
static double flow_along(int64_t moved, unsigned axis, unsigned held, size_t count)
{
    return held >> (axis + (moved > 0) * SIDE_POSITIVE) & 1 ? 0 : (double)moved / (double)count;
}

static void gather_island(solver *all, uint32_t first, uint32_t *members)
{
    const step *s = all->step;
    const uint32_t island = (uint32_t)all->flows.count;
    uint32_t *island_of = all->island_of;
    size_t count = 0;
    unsigned held = 0;
    vec2l moved = {0, 0};
    members[count++] = first;
    island_of[first] = island;
    for (size_t i = 0; i < count; i++) {
        uint32_t index = members[i];
        held |= body_of(s, index)->held;
        moved = vec2l_sub(moved, offset_to(s, index, base_of(s, index)));
        EACH_PAIR_OF (s, index, at) {
            const pair *p = pair_at(s, at);
            uint32_t other = members[count] = partner_in(p, index);
            uint32_t joins = ((p->flags & (PAIR_PUSHES | PAIR_MET)) == (PAIR_PUSHES | PAIR_MET)) &
                             (island_of[other] == NO_INDEX);
            island_of[other] &= island | (joins - 1);
            count += joins;
        }
    }
    array_add(&all->flows, (vec2d){flow_along(moved.x, 0, held, count),
                                   flow_along(moved.y, SIDE_ALONG_Y, held, count)});
}

static bool is_too_deep(const step *s, const pair *p)
{
    pair copy = *p;
    double depth = pair_depth(s, &copy, 0, false);
    return depth > 0 && depth > smaller_side(body_of(s, p->a), body_of(s, p->b)) * TOO_DEEP;
}

static uint32_t *start_islands(solver *all)
{
    step *s = all->step;
    const size_t capacity = s->world->awake.capacity;
    uint32_t *room =
        pairs_link(s) ? arena_take(step_scratch(s), 2 * capacity + 1, sizeof *room) : NULL;
    if (room)
        all->island_of = memset(room, 0xff, capacity * sizeof *room);
    return room ? room + capacity : NULL;
}

void find_jammed_islands(solver *all)
{
    const step *s = all->step;
    uint32_t *members = NULL;
    for (const solver_part *part = all->parts; part < all->parts + s->worker_count; part++) {
        for (size_t i = 0; i < part->sunk.count; i++) {
            const pair *p = pair_at(s, part->sunk.items[i]);
            if ((members && all->island_of[p->a] != NO_INDEX) || !is_too_deep(s, p))
                continue;
            if (!members && !(members = start_islands(all)))
                return;
            gather_island(all, p->a, members);
        }
    }
}

/* If going with the island has not eased an actor, it falls back on standing still. */
vec2d island_flow(const solver *all, const pair *p)
{
    uint32_t of_a = all->island_of ? all->island_of[p->a] : NO_INDEX;
    uint32_t of_b =
        all->island_of && all->island_of[p->b] != NO_INDEX ? all->island_of[p->b] : of_a;
    if (of_b >= all->flows.count || (of_a != NO_INDEX && of_a != of_b) ||
        max_l(all->yields[p->a], all->yields[p->b]) >= MAX_YIELDS * 2 / 3)
        return (vec2d){0, 0};
    return all->flows.items[of_b];
}
