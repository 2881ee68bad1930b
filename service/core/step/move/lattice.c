#include "service/core/step/move/lattice.h"

#include "proto/model/hash.h"
#include "service/core/step/move/sites.h"
#include "service/core/step/state/pairs.h"

/* ---- Giving the sites to the members ---- */

/* Those on one spot come in an order that is derived from their ids, and says nothing of them. */
static void sort_along(const step *s, event *members, size_t count, bool along_y)
{
    for (event *m = members; m < members + count; m++) {
        const vec2d centre = aabb_centre(body_of(s, m->item)->box);
        m->rank = along_y ? centre.y : centre.x;
        m->first_id = hash_mix(m->second_id + along_y);
    }
    events_sort(&(event_array){.items = members, .count = count});
}

/* If there are too few sites, each takes an equal share of the members. */
static const event *site_of(const lattice *all, uint64_t member)
{
    return &all->chosen.items[member * all->chosen.count / all->members.count];
}

/* Back along the way that the flood went to one site, and out along its way to the other. A way
 * leads through ever higher numbers, so the two meet by taking a leg off the higher. */
static bool fits_way(lattice *all, uint32_t index, uint32_t start, uint32_t end)
{
    const site *sites = all->sites.items;
    while (start != end) {
        const uint32_t from = start > end ? start : sites[end].from;
        const uint32_t to = start > end ? sites[start].from : end;
        if (!lattice_is_way_clear(all, index, sites[from].corner, sites[to].corner))
            return false;
        if (start > end)
            start = to;
        else
            end = from;
    }
    return true;
}

/* Straight, or else from a site beside it. */
static bool can_reach(lattice *all, uint32_t index, uint32_t to)
{
    const vec2 corner = body_of(all->step, index)->corner;
    if (lattice_is_way_clear(all, index, corner, all->sites.items[to].corner))
        return true;
    const int64_t side = aabb_longer_side(body_of(all->step, all->model)->box);
    for (size_t i = 0, count = lattice_find_sites(all, aabb_grown(aabb_of_point(corner), side));
         i < count; i++) {
        const uint32_t beside = all->found.items[i];
        if (lattice_is_way_clear(all, index, corner, all->sites.items[beside].corner) &&
            fits_way(all, index, beside, to))
            return true;
    }
    return false;
}

static void plan_jump(lattice *all, uint32_t index, uint32_t to)
{
    step *s = all->step;
    if (!can_reach(all, index, to))
        return;
    pairs_wake(s, index);
    array_add(&s->jumps, (planned_jump){slot_of(s, index), all->sites.items[to].corner});
}

static void plan_jumps(lattice *all)
{
    const step *s = all->step;
    event *members = all->members.items;
    const size_t count = all->members.count;
    events_sort(&all->chosen); /* row by row */
    sort_along(s, members, count, true);
    for (size_t first = 0, end = 0; first < count && !step_failed(s); first = end) {
        while (end < count && site_of(all, end)->first_id == site_of(all, first)->first_id)
            end++;
        sort_along(s, members + first, end - first, false);
        for (size_t i = first; i < end; i++)
            plan_jump(all, members[i].item, site_of(all, i)->item);
    }
}

/* ---- The whole ---- */

static int128 area_of(aabb box)
{
    return (int128)aabb_width(box) * aabb_height(box);
}

/* The AABBs of circles that are packed as tightly as can be cover their bounds 1.155 times. */
static int128 least_room_for(const awake_body *b)
{
    return b->flags & SHAPE_IS_BOX ? area_of(b->box) : area_of(b->box) * 6 / 7;
}

static lattice empty_lattice(step *s)
{
    arena *scratch = step_scratch(s);
    return (lattice){s,
                     .members = IN_ARENA(scratch),
                     .blockers = {IN_ARENA(scratch), .first_free = NO_INDEX},
                     .sites = IN_ARENA(scratch),
                     .reached = {IN_ARENA(scratch), .first_free = NO_INDEX},
                     .frontier = IN_ARENA(scratch),
                     .chosen = IN_ARENA(scratch),
                     .found = IN_ARENA(scratch)};
}

/* Returns whether there are any. The model is not the very largest, or a lone giant would scatter
 * the rest. */
static bool take_members(lattice *all, const uint32_t *indexes, size_t count)
{
    const step *s = all->step;
    all->bounds = body_of(s, *indexes)->box;
    for (const uint32_t *index = indexes; index < indexes + count; index++) {
        const awake_body *b = body_of(s, *index);
        if (b->state & IS_STUCK)
            continue;
        all->bounds = aabb_union(all->bounds, b->box);
        all->kinds |= b->flags;
        all->area += least_room_for(b);
        lattice_add_member(all, *index);
    }
    if (all->members.count == 0)
        return false;
    events_sort(&all->members);
    all->own_members = all->members.count;
    const size_t last = all->members.count - 1;
    all->model = all->members.items[last - last / 32].item;
    return true;
}

bool is_overfull(const step *s, const uint32_t *indexes, size_t count)
{
    aabb bounds = body_of(s, *indexes)->box;
    int128 area = 0;
    for (const uint32_t *index = indexes; index < indexes + count; index++) {
        bounds = aabb_union(bounds, body_of(s, *index)->box);
        area += least_room_for(body_of(s, *index));
    }
    return area > area_of(bounds);
}

bool lacks_room(step *s, const uint32_t *indexes, size_t count)
{
    lattice all = empty_lattice(s);
    if (!is_overfull(s, indexes, count) || !take_members(&all, indexes, count))
        return false;
    const int128 needed = all.area / area_of(body_of(s, all.model)->box);
    const size_t wanted = needed < (int128)all.members.count ? (size_t)needed : all.members.count;
    const bool has_room = lattice_choose_sites(&all, all.members.count - wanted);
    lattice_drop_members(&all, 0);
    const int128 room = (int128)all.chosen.count * area_of(body_of(s, all.model)->box);
    return !has_room && room - room / 8 <= area_of(all.bounds);
}

void lay_out_heap(step *s, const uint32_t *indexes, size_t count)
{
    lattice all = empty_lattice(s);
    if (s->has_jumped || !take_members(&all, indexes, count))
        return;
    lattice_choose_sites(&all, 0);
    plan_jumps(&all);
    lattice_drop_members(&all, 0);
}

/* A few that the sites do not suit would be laid out again and again. */
static bool is_worth_laying_out(const lattice *all)
{
    bool all_fit = true;
    for (const event *m = all->members.items; m != array_end(&all->members); m++)
        all_fit &= fits_within(all->step, m->item, all->model);
    return all_fit || all->members.count > HEAP_DEPTH;
}

/* Others are moved only if there is no room between them. The last try has sites for the largest
 * that was in the way. */
static bool choose_sites_for_pile(lattice *all)
{
    all->larger = NO_INDEX;
    if (lattice_choose_sites(all, 0))
        return true;
    all->takes_in = true;
    if (all->met_occupants && lattice_choose_sites(all, 0))
        return true;
    if (all->larger == NO_INDEX)
        return false;
    lattice_drop_members(all, all->own_members);
    lattice_add_member(all, all->model = all->larger);
    all->own_members = all->members.count;
    return lattice_choose_sites(all, 0);
}

bool lay_out_pile(step *s, const uint32_t *indexes, size_t count, const uint8_t *is_pushed)
{
    lattice all = empty_lattice(s);
    all.is_pushed = is_pushed;
    if (s->has_jumped || !take_members(&all, indexes, count))
        return false;
    const bool has_room = is_worth_laying_out(&all) && choose_sites_for_pile(&all);
    if (has_room)
        plan_jumps(&all);
    lattice_drop_members(&all, 0);
    return has_room;
}

void restart_for_jumps(step *s)
{
    if (s->has_jumped || s->jumps.count == 0 || step_failed(s))
        return;
    s->has_jumped = true;
    s->workers->trouble = HAS_NEW_JUMPS;
}

void make_jumps(step *s)
{
    /* An attempt that had other trouble may have planned only some. */
    s->jumps.count = s->has_jumped ? s->jumps.count : 0;
    for (const planned_jump *j = s->jumps.items; j != array_end(&s->jumps) && !step_failed(s);
         j++) {
        const uint32_t index = index_of_slot(s, j->slot);
        const vec2l way = offset_to(s, index, j->corner);
        s->motions.fat[index] = aabb_moved_saturating(s->motions.fat[index], way);
        motion_jump(s, index, way);
    }
}
