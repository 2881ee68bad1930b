/* A jam is an island in which some actors are still too deep after the settling passes.
 *
 * Shortening only their moves would make those behind them too deep in turn, and so on outward, a
 * pass for each layer. So every member's move is limited at once, as in reciprocal collision
 * avoidance: of the depth that a pair may still gain, each of the two may use half, whatever the
 * other does. Moves are seen from the jam as a whole, so that it can travel. */
#include "service/core/step/push/solver.h"

/* An error of less than this many steps is not one. */
static const double ROUNDING = 1.0 / 1024;

/* A half-plane for each of two actors. `normal` points at `a`. */
typedef struct limit {
    uint32_t a, b; /* places among the members */
    vec2d normal;
    double slack;
} limit;

typedef struct jam_member {
    vec2d move;    /* since step 5 began, less the jam's */
    vec2d normal;  /* of the limit that it passes furthest */
    double excess; /* by how much */
    double share;  /* of the move that the other limits allow */
} jam_member;

typedef struct jam {
    solver *solver;
    uint32_t *place_of; /* by index, among the members */
    index_array indexes, pairs;
    ARRAY(jam_member) members;
    ARRAY(limit) limits;
    bool is_driven; /* one that is not must be left to spread */
} jam;

/* ---- Finding one ---- */

/* Moving as one brings no two closer, unless a wall stops some of them. So a jam does not flow
 * toward a wall that it presses on. `held` has the sides that stop any of its members. */
static double flow_along(int64_t moved, unsigned axis, unsigned held, size_t count)
{
    return held >> (axis + (moved > 0) * SIDE_POSITIVE) & 1
               ? 0
               : (double)round_nearest((double)moved / (double)count);
}

/* A breadth-first search of the pairs that have pushed. Returns the jam's flow. */
static vec2d gather_jam(jam *j, uint32_t first)
{
    const step *s = j->solver->step;
    const uint32_t number = (uint32_t)j->solver->flows.count;
    uint32_t *jam_of = j->solver->jam_of;
    uint32_t *indexes = j->indexes.items;
    uint32_t *pairs = j->pairs.items;
    size_t count = 0;
    unsigned held = 0;
    vec2l moved = {0, 0};
    indexes[count++] = first;
    jam_of[first] = number;
    j->is_driven = false;
    for (size_t i = 0; i < count; i++) {
        const uint32_t index = indexes[i];
        j->place_of[index] = (uint32_t)i;
        held |= body_of(s, index)->held;
        j->is_driven |= is_driven(s, index);
        moved = vec2l_sub(moved, offset_to(s, index, base_of(s, index)));
        EACH_PAIR_OF (s, index, at) {
            const pair *p = pair_at(s, at);
            if (!have_pushed(p))
                continue;
            const uint32_t other = indexes[count] = partner_in(p, index);
            const bool is_new = jam_of[other] == NO_INDEX;
            count += is_new;
            jam_of[other] = is_new ? number : jam_of[other];
            *pairs = at;
            pairs += p->a == index;
        }
    }
    j->indexes.count = count;
    j->pairs.count = (size_t)(pairs - j->pairs.items);
    return (vec2d){flow_along(moved.x, 0, held, count),
                   flow_along(moved.y, SIDE_ALONG_Y, held, count)};
}

/* ---- Limiting its moves ---- */

/* Equal ones are told apart by their normals, so the order of the pairs does not show. */
static inline void note_excess(jam_member *m, vec2d normal, double slack)
{
    const double excess = -dot(m->move, normal) - slack;
    if (excess > m->excess ||
        (excess == m->excess &&
         (normal.x != m->normal.x ? normal.x < m->normal.x : normal.y < m->normal.y))) {
        m->excess = excess;
        m->normal = normal;
    }
}

/* A pile is left to spread. Compounds have no one normal, and are left to the yielding passes. */
static void list_limits(jam *j)
{
    const step *s = j->solver->step;
    limit *next = j->limits.items;
    for (size_t i = 0; i < j->pairs.count; i++) {
        const pair *p = pair_at(s, j->pairs.items[i]);
        const awake_body *a = body_of(s, p->a);
        const awake_body *b = body_of(s, p->b);
        if (p->flags & (PAIR_PILED | PAIR_STACKED) || (a->state | b->state) & IS_PILED ||
            (a->flags | b->flags) & SHAPE_IS_COMPOUND)
            continue;
        const minkowski began = minkowski_after(
            minkowski_of_pair(s, p),
            vec2l_sub(offset_to(s, p->a, base_of(s, p->a)), offset_to(s, p->b, base_of(s, p->b))));
        next->a = j->place_of[p->a];
        next->b = j->place_of[p->b];
        const double depth = minkowski_depth(&began, &next->normal);
        next->slack = max_d(0, smaller_side(a, b) * JAMMED_DEPTH - depth) / 2;
        note_excess(&j->members.items[next->a], next->normal, next->slack);
        note_excess(&j->members.items[next->b], vec2d_neg(next->normal), next->slack);
        next++;
    }
    j->limits.count = (size_t)(next - j->limits.items);
}

/* Each slides along the limit that it passes furthest, and is then shortened to suit the rest. */
static void limit_moves(jam *j, vec2d flow)
{
    solver *all = j->solver;
    const step *s = all->step;
    jam_member *members = j->members.items;
    for (size_t i = 0; i < j->indexes.count; i++) {
        const vec2l back = offset_to(s, j->indexes.items[i], base_of(s, j->indexes.items[i]));
        members[i] = (jam_member){vec2d_sub(vec2d_of(vec2l_neg(back)), flow), .share = 1};
    }
    list_limits(j);
    for (jam_member *m = members; m < members + j->indexes.count; m++)
        m->move = vec2d_add(m->move, vec2d_scale(m->normal, m->excess));
    for (const limit *l = j->limits.items; l != array_end(&j->limits); l++) {
        const double advance_of_a = -dot(members[l->a].move, l->normal);
        const double advance_of_b = dot(members[l->b].move, l->normal);
        if (advance_of_a > l->slack + ROUNDING)
            members[l->a].share = min_d(members[l->a].share, l->slack / advance_of_a);
        if (advance_of_b > l->slack + ROUNDING)
            members[l->b].share = min_d(members[l->b].share, l->slack / advance_of_b);
    }
    for (size_t i = 0; i < j->indexes.count; i++) {
        const uint32_t index = j->indexes.items[i];
        if (members[i].excess == 0)
            continue;
        const vec2d allowed = vec2d_scale(members[i].move, members[i].share);
        const vec2l whole =
            vec2l_add(vec2l_toward(allowed, vec2d_neg(allowed)), vec2l_nearest(flow));
        jostle(all, index);
        move_by_force(s->workers, index, vec2l_add(whole, offset_to(s, index, base_of(s, index))),
                      CARRIED, AT_THE_END);
    }
}

static bool is_too_deep(const step *s, const pair *p)
{
    pair copy = *p;
    double depth = pair_depth(s, &copy, 0, false);
    return depth > 0 && depth > smaller_side(body_of(s, p->a), body_of(s, p->b)) * TOO_DEEP;
}

static bool start_jams(jam *j)
{
    solver *all = j->solver;
    step *s = all->step;
    arena *scratch = step_scratch(s);
    const size_t capacity = s->world->awake.capacity;
    if (!all->jam_of && (all->jam_of = arena_take(scratch, capacity, sizeof *all->jam_of)))
        memset(all->jam_of, 0xff, capacity * sizeof *all->jam_of);
    return all->jam_of && pairs_link(s) && array_reserve(&j->indexes, capacity + 1) &&
           array_reserve(&j->pairs, s->pairs.list.count + 1) &&
           (j->place_of = arena_take(scratch, capacity, sizeof *j->place_of));
}

/* Calls `found` with each jam that has not been found before. */
static void find_jams(solver *all, void (*found)(jam *, vec2d flow))
{
    const step *s = all->step;
    arena *scratch = step_scratch(s);
    jam j = {all,  NULL, IN_ARENA(scratch), IN_ARENA(scratch), IN_ARENA(scratch), IN_ARENA(scratch),
             false};
    for (const solver_part *part = all->parts; part < all->parts + s->worker_count; part++) {
        for (size_t i = 0; i < part->sunk.count; i++) {
            const pair *p = pair_at(s, part->sunk.items[i]);
            if (p->flags & PAIR_PILED || (all->jam_of && all->jam_of[p->a] != NO_INDEX) ||
                !is_too_deep(s, p))
                continue;
            if (!j.place_of && !start_jams(&j))
                return;
            const vec2d flow = gather_jam(&j, p->a);
            if (!array_push(&all->flows, flow))
                return;
            if (found)
                found(&j, flow);
        }
    }
}

static void limit_if_large(jam *j, vec2d flow)
{
    solver *all = j->solver;
    if (j->indexes.count > MAX_YIELDING_JAM && j->is_driven &&
        array_reserve(&j->members, j->indexes.count) &&
        array_reserve(&j->limits, j->pairs.count + 1))
        limit_moves(j, flow);
    else
        (void)array_append(&all->unlimited, j->indexes.items, j->indexes.count);
}

void limit_large_jams(solver *all)
{
    find_jams(all, limit_if_large);
    pairs_widen_requested(all->step);
    if (!all->jam_of)
        return;

    /* The others have more passes to come, and are looked at again after those. */
    for (size_t i = 0; i < all->unlimited.count; i++)
        all->jam_of[all->unlimited.items[i]] = NO_INDEX;
    size_t kept = 0;
    for (size_t i = 0; i < all->jostled.count; i++) {
        const uint32_t index = all->jostled.items[kept] = all->jostled.items[i];
        if (all->jam_of[index] != NO_INDEX && array_push(&all->jammed, index))
            all->is_jostled[index] = 0;
        else
            kept++;
    }
    all->jostled.count = kept;
}

void resume_jams(solver *all)
{
    for (size_t i = 0; i < all->jammed.count; i++) {
        const uint32_t index = all->jammed.items[i];
        if (!all->is_jostled[index])
            all->is_jostled[index] = array_push(&all->jostled, index);
    }
}

void find_small_jams(solver *all)
{
    find_jams(all, NULL);
}

/* If going with the jam has not eased an actor, it falls back on standing still. */
vec2d jam_flow(const solver *all, const pair *p)
{
    uint32_t of_a = all->jam_of ? all->jam_of[p->a] : NO_INDEX;
    uint32_t of_b = all->jam_of && all->jam_of[p->b] != NO_INDEX ? all->jam_of[p->b] : of_a;
    if (of_b >= all->flows.count || (of_a != NO_INDEX && of_a != of_b) ||
        max_l(all->yields[p->a], all->yields[p->b]) >= MAX_YIELDS * 2 / 3)
        return (vec2d){0, 0};
    return all->flows.items[of_b];
}
