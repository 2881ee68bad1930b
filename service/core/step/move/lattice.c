#include "service/core/step/move/lattice.h"

#include "proto/model/hash.h"
#include "service/core/step/move/blocks.h"
#include "service/core/step/state/events.h"
#include "service/core/step/state/pairs.h"

typedef struct site {
    vec2 corner;
    uint32_t from; /* where the last straight leg of the way here begins; NO_INDEX for the first */
} site;

typedef struct lattice {
    step *step;
    event_array members; /* their items are indexes */
    aabb bounds;
    uint32_t model;     /* the member that the sites are made for */
    uint32_t kinds;     /* the members' flags, or-ed */
    int128 area;        /* of their AABBs together */
    hash_grid blockers; /* the other actors that may block them, by index */

    ARRAY(site) sites;
    hash_grid reached;            /* their corners */
    event_array frontier, chosen; /* their items are sites, and their ids a row and a column */
    index_array found;
} lattice;

/* ---- What is in the way ---- */

static bool may_block(const lattice *all, uint32_t flags)
{
    return flags & IS_ACTOR && (flags | all->kinds) & IS_SOLID;
}

static void list_blocker(lattice *all, uint32_t index)
{
    if (index != NO_INDEX && may_block(all, body_of(all->step, index)->flags) &&
        !(body_of(all->step, index)->state & IS_BEING_LAID_OUT) && grid_reserve(&all->blockers, 1))
        grid_add(&all->blockers, index, body_of(all->step, index)->box);
}

static void mark_members(const lattice *all, uint32_t mark)
{
    for (const event *m = all->members.items; m != array_end(&all->members); m++) {
        awake_body *b = body_of(all->step, m->item);
        b->state = (b->state & ~(uint32_t)IS_BEING_LAID_OUT) | mark;
    }
}

/* Once, since a search for each way would come across all the members. */
static void list_blockers(lattice *all, size_t sites)
{
    step *s = all->step;
    const pair_set *near = &s->pairs;
    if (s->world->census.solid_actors == 0)
        return;
    const int64_t reach = (int64_t)(sites + 1) * aabb_longer_side(body_of(s, all->model)->box);
    pairs_find_nearby(s, aabb_grown(all->bounds, min_l(reach, UINT32_MAX)));
    mark_members(all, IS_BEING_LAID_OUT);
    for (size_t i = 0; i < near->awake_nearby.count; i++)
        list_blocker(all, near->awake_nearby.items[i]);
    for (size_t i = 0; i < near->sleeping_nearby.count; i++) {
        const uint32_t slot = near->sleeping_nearby.items[i];
        if (may_block(all, body_at(&s->world->bodies, slot)->flags))
            list_blocker(all, pairs_adopt(s, slot));
    }
    mark_members(all, 0);
}

static bool is_way_clear(lattice *all, uint32_t index, vec2 from, vec2 to)
{
    step *s = all->step;
    worker *w = s->workers;
    const collider self = collider_at(s, index, from);
    const swept_aabb swept = {self.whole.box, vec2l_between(from, to)};
    impact first = {0};
    if (!vec2_equal(to, nearest_corner_in_range(definition_of(s, index), vec2l_of(to))) ||
        find_blocks(w, &self, swept.move, blockers_along(w, index, &swept, false), &first))
        return false;
    w->found.count = w->primitives.count = 0;
    (void)grid_search(&all->blockers, &swept, &w->found);
    for (const uint32_t *other = w->found.items; other != array_end(&w->found); other++) {
        if (pair_roles(body_of(s, index)->flags, body_of(s, *other)->flags) & PAIR_BLOCKS &&
            may_meet_slot(s, index, slot_of(s, *other)))
            blockers_add_actor(w, *other, &swept);
    }
    return !find_blocks(w, &self, swept.move,
                        (primitives){w->primitives.items, w->primitives.count}, &first);
}

/* ---- Finding sites, by a flood fill ---- */

static aabb spot_at(vec2 corner)
{
    return (aabb){corner.x, corner.y, corner.x, corner.y};
}

static void add_site(lattice *all, site found)
{
    const vec2d off =
        vec2d_sub(aabb_centre(collider_at(all->step, all->model, found.corner).whole.box),
                  aabb_centre(all->bounds));
    const vec2d scaled = {off.x / (double)aabb_width(all->bounds),
                          off.y / (double)aabb_height(all->bounds)};
    const uint32_t number = (uint32_t)all->sites.count;
    if (!grid_reserve(&all->reached, 1) || !array_push(&all->sites, found))
        return;
    grid_add(&all->reached, number, spot_at(found.corner));
    events_push(&all->frontier,
                (event){dot(scaled, scaled), (uint64_t)((int64_t)found.corner.y - INT32_MIN),
                        (uint64_t)((int64_t)found.corner.x - INT32_MIN), .item = number});
}

/* Fills `found`, and returns its count. */
static size_t find_sites(lattice *all, aabb area)
{
    all->found.count = 0;
    (void)grid_search(&all->reached, &(swept_aabb){.box = area}, &all->found);
    return all->found.count;
}

static void try_next_site(lattice *all, uint32_t number, vec2l stride)
{
    const site here = all->sites.items[number];
    const vec2l wanted = vec2l_add(vec2l_of(here.corner), stride);
    const vec2 corner = nearest_corner_in_range(definition_of(all->step, all->model), wanted);
    if (corner.x != wanted.x || corner.y != wanted.y || find_sites(all, spot_at(corner)) > 0 ||
        !is_way_clear(all, all->model, here.corner, corner))
        return;
    const uint32_t start = here.from == NO_INDEX ? number : here.from;
    const vec2 began = all->sites.items[start].corner;
    const bool goes_straight_on = began.x == corner.x || began.y == corner.y;
    add_site(all, (site){corner, goes_straight_on ? start : number});
}

/* As many as are wanted if there is room, nearest first. They end up row by row. */
static void choose_sites(lattice *all, size_t wanted)
{
    const aabb box = body_of(all->step, all->model)->box;
    list_blockers(all, wanted);
    add_site(all, (site){aabb_min(box), NO_INDEX});
    while (all->frontier.count > 0 && all->chosen.count < wanted && !step_failed(all->step)) {
        event nearest = events_pop(&all->frontier);
        nearest.rank = 0;
        array_add(&all->chosen, nearest);
        for (int sign = -1; sign <= 1; sign += 2) {
            try_next_site(all, nearest.item, (vec2l){sign * aabb_width(box), 0});
            try_next_site(all, nearest.item, (vec2l){0, sign * aabb_height(box)});
        }
    }
    events_sort(&all->chosen);
}

/* ---- Giving them to the members ---- */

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
        if (!is_way_clear(all, index, sites[from].corner, sites[to].corner))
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
    if (is_way_clear(all, index, corner, all->sites.items[to].corner))
        return true;
    const int64_t side = aabb_longer_side(body_of(all->step, all->model)->box);
    for (size_t i = 0, count = find_sites(all, aabb_grown(spot_at(corner), side)); i < count; i++) {
        const uint32_t beside = all->found.items[i];
        if (is_way_clear(all, index, corner, all->sites.items[beside].corner) &&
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
        all->area += area_of(b->box);
        array_add(&all->members, (event){(double)(aabb_width(b->box) + aabb_height(b->box)), 0,
                                         id_of(s, *index), .item = *index});
    }
    if (all->members.count == 0)
        return false;
    events_sort(&all->members);
    all->model = all->members.items[(all->members.count - 1) * 31 / 32].item;
    return true;
}

/* The AABBs of circles that are packed as tightly as can be cover their bounds 1.155 times. */
static int128 least_room_for(int128 area)
{
    return area * 6 / 7;
}

bool is_overfull(const step *s, const uint32_t *indexes, size_t count)
{
    aabb bounds = body_of(s, *indexes)->box;
    int128 area = 0;
    for (const uint32_t *index = indexes; index < indexes + count; index++) {
        bounds = aabb_union(bounds, body_of(s, *index)->box);
        area += area_of(body_of(s, *index)->box);
    }
    return least_room_for(area) > area_of(bounds);
}

bool lacks_room(step *s, const uint32_t *indexes, size_t count)
{
    lattice all = empty_lattice(s);
    if (!is_overfull(s, indexes, count) || !take_members(&all, indexes, count))
        return false;
    const int128 needed = least_room_for(all.area) / area_of(body_of(s, all.model)->box);
    const size_t wanted = needed < (int128)count ? (size_t)needed : count;
    choose_sites(&all, wanted);
    return all.chosen.count < wanted;
}

void lay_out(step *s, const uint32_t *indexes, size_t count, lattice_rule rule)
{
    lattice all = empty_lattice(s);
    if (s->has_jumped || !take_members(&all, indexes, count))
        return;
    choose_sites(&all, all.members.count);
    if (rule == SHARING_SITES || all.chosen.count == all.members.count)
        plan_jumps(&all);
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
