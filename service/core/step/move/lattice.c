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
    int128 area;        /* the least that they could take together */
    hash_grid blockers; /* the other actors that may block them, by index */
    aabb listed;        /* the area that those are from */
    bool has_listed;

    /* For a pile. A heap ignores the others who stand on its sites. */
    const uint8_t *is_pushed; /* by index; NULL for a heap */
    size_t own_members;
    bool takes_in, met_occupants;
    uint32_t larger; /* the largest of those that could be the model in its place, or NO_INDEX */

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

/* Over an area that doubles, since a search for each way would come across all the members. */
static void list_blockers(lattice *all, aabb needed)
{
    step *s = all->step;
    const pair_set *near = &s->pairs;
    if (s->world->census.solid_actors == 0 ||
        (all->has_listed && aabb_contains(all->listed, needed)))
        return;
    needed = aabb_union(needed, all->has_listed ? all->listed : all->bounds);
    all->listed = aabb_grown(needed, aabb_longer_side(needed) / 2);
    all->has_listed = true;
    grid_init(&all->blockers, all->sites.memory);
    pairs_find_nearby(s, all->listed);
    for (size_t i = 0; i < near->awake_nearby.count; i++)
        list_blocker(all, near->awake_nearby.items[i]);
    for (size_t i = 0; i < near->sleeping_nearby.count; i++) {
        const uint32_t slot = near->sleeping_nearby.items[i];
        if (may_block(all, body_at(&s->world->bodies, slot)->flags))
            list_blocker(all, pairs_adopt(s, slot));
    }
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
    list_blockers(all, aabb_grown(swept_bounds(swept), TOUCH_GAP));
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

/* ---- Members ---- */

static int64_t size_of(const step *s, uint32_t index)
{
    return aabb_width(body_of(s, index)->box) + aabb_height(body_of(s, index)->box);
}

static void add_member(lattice *all, uint32_t index)
{
    const step *s = all->step;
    if (array_push(&all->members,
                   (event){(double)size_of(s, index), 0, id_of(s, index), .item = index}))
        body_of(s, index)->state |= IS_BEING_LAID_OUT;
}

static void drop_members(lattice *all, size_t kept)
{
    while (all->members.count > kept)
        body_of(all->step, all->members.items[--all->members.count].item)->state &=
            ~(uint32_t)IS_BEING_LAID_OUT;
}

static bool fits_within(const step *s, uint32_t index, uint32_t other)
{
    const aabb own = body_of(s, index)->box;
    const aabb room = body_of(s, other)->box;
    return aabb_width(own) <= aabb_width(room) && aabb_height(own) <= aabb_height(room);
}

static bool may_be_moved(const lattice *all, uint32_t index)
{
    return !is_driven(all->step, index) && !all->is_pushed[index] &&
           !(body_of(all->step, index)->state & IS_STUCK);
}

static void note_larger(lattice *all, uint32_t index)
{
    const step *s = all->step;
    if (!fits_within(s, all->model, index))
        return;
    const int64_t more = all->larger == NO_INDEX ? 1 : size_of(s, index) - size_of(s, all->larger);
    if (more > 0 || (more == 0 && id_of(s, index) < id_of(s, all->larger)))
        all->larger = index;
}

/* Makes a member of an actor that is in the area, and would push one that was put there. */
static void take_in(lattice *all, uint32_t index, aabb area)
{
    const step *s = all->step;
    if (index == NO_INDEX || body_of(s, index)->state & IS_BEING_LAID_OUT ||
        !(pair_roles(body_of(s, all->model)->flags, body_of(s, index)->flags) & PAIR_PUSHES) ||
        !may_meet_slot(s, all->model, slot_of(s, index)))
        return;
    const minkowski both = minkowski_of_boxes(area, body_of(s, index)->box);
    if (minkowski_overlaps(&both))
        add_member(all, index);
}

/* The others who stand on a site become members. If some cannot, none does, and it is not free. */
static bool take_in_occupants(lattice *all, vec2 corner)
{
    step *s = all->step;
    const pair_set *near = &s->pairs;
    const aabb area = collider_at(s, all->model, corner).whole.box;
    const size_t before = all->members.count;
    pairs_find_nearby(s, area);
    for (size_t i = 0; i < near->awake_nearby.count; i++)
        take_in(all, near->awake_nearby.items[i], area);
    for (size_t i = 0; i < near->sleeping_nearby.count; i++)
        take_in(all, pairs_adopt(s, near->sleeping_nearby.items[i]), area);

    all->met_occupants |= all->members.count > before;
    bool is_free = all->members.count <= all->own_members + (all->takes_in ? MAX_TAKEN_IN : 0);
    for (size_t i = before; i < all->members.count; i++) {
        const uint32_t index = all->members.items[i].item;
        const bool fits = fits_within(s, index, all->model);
        is_free &= fits && may_be_moved(all, index);
        if (!fits && may_be_moved(all, index))
            note_larger(all, index);
    }
    if (!is_free)
        drop_members(all, before);
    return is_free;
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

/* Moves a corner less than a stride, so that a whole number of strides leads to the first wall that
 * way. A lattice that is out of line with a room would lose a row of it. */
static vec2 in_line_with_wall(lattice *all, vec2 corner, vec2l stride)
{
    step *s = all->step;
    const int64_t length = max_l(abs_l(stride.x), abs_l(stride.y));
    const int64_t strides = clamp_l(INT32_MAX / length, 1, PILE_RANGE);
    const collider self = collider_at(s, all->model, corner);
    const swept_aabb swept = {self.whole.box, {stride.x * strides, stride.y * strides}};
    impact first;
    if (!find_blocks(s->workers, &self, swept.move,
                     blockers_along(s->workers, all->model, &swept, false), &first))
        return corner;
    const int64_t spare = round_nearest(first.share * (double)(length * strides)) % length;
    const vec2 moved =
        vec2_add(corner, (vec2l){stride.x / length * spare, stride.y / length * spare});
    return is_way_clear(all, all->model, corner, moved) ? moved : corner;
}

/* Nearest first, until no more than `spared` members lack one. False if there is too little room.
 */
static bool flood_from(lattice *all, vec2 start, size_t spared)
{
    const aabb box = body_of(all->step, all->model)->box;
    const size_t most_tried = all->is_pushed ? 2 * (all->own_members + MAX_TAKEN_IN) : SIZE_MAX;
    drop_members(all, all->own_members);
    all->sites.count = all->frontier.count = all->chosen.count = 0;
    grid_init(&all->reached, all->sites.memory);
    add_site(all, (site){start, NO_INDEX});
    for (size_t tried = 0; all->chosen.count + spared < all->members.count; tried++) {
        if (tried == most_tried || all->frontier.count == 0 || step_failed(all->step))
            return false;
        event nearest = events_pop(&all->frontier);
        nearest.rank = 0;
        if (!all->is_pushed || take_in_occupants(all, all->sites.items[nearest.item].corner))
            array_add(&all->chosen, nearest);
        for (int sign = -1; sign <= 1; sign += 2) {
            try_next_site(all, nearest.item, (vec2l){sign * aabb_width(box), 0});
            try_next_site(all, nearest.item, (vec2l){0, sign * aabb_height(box)});
        }
    }
    return true;
}

/* The lattice goes through the model, unless one in line with the walls has more room. That one may
 * miss a door, so it comes second. Returns whether there is room. */
static bool choose_sites(lattice *all, size_t spared)
{
    const aabb box = body_of(all->step, all->model)->box;
    if (flood_from(all, aabb_min(box), spared))
        return true;
    const size_t found_first = all->chosen.count;
    vec2 start = in_line_with_wall(all, aabb_min(box), (vec2l){-aabb_width(box), 0});
    start = in_line_with_wall(all, start, (vec2l){0, -aabb_height(box)});
    if (vec2_equal(start, aabb_min(box)))
        return false;
    if (flood_from(all, start, spared))
        return true;
    if (!all->is_pushed && all->chosen.count < found_first)
        flood_from(all, aabb_min(box), spared);
    return false;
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
        add_member(all, *index);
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
    const bool has_room = choose_sites(&all, all.members.count - wanted);
    drop_members(&all, 0);
    const int128 room = (int128)all.chosen.count * area_of(body_of(s, all.model)->box);
    return !has_room && room - room / 8 <= area_of(all.bounds);
}

void lay_out_heap(step *s, const uint32_t *indexes, size_t count)
{
    lattice all = empty_lattice(s);
    if (s->has_jumped || !take_members(&all, indexes, count))
        return;
    choose_sites(&all, 0);
    plan_jumps(&all);
    drop_members(&all, 0);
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
    if (choose_sites(all, 0))
        return true;
    all->takes_in = true;
    if (all->met_occupants && choose_sites(all, 0))
        return true;
    if (all->larger == NO_INDEX)
        return false;
    drop_members(all, all->own_members);
    add_member(all, all->model = all->larger);
    all->own_members = all->members.count;
    return choose_sites(all, 0);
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
    drop_members(&all, 0);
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
