#include "service/core/step/move/sites.h"

#include "proto/base/error.h"
#include "service/core/step/intents/intents.h"
#include "service/core/step/move/blocks.h"
#include "service/core/step/state/pairs.h"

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

bool lattice_is_way_clear(lattice *all, uint32_t index, vec2 from, vec2 to)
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

void lattice_add_member(lattice *all, uint32_t index)
{
    const step *s = all->step;
    if (array_push(&all->members,
                   (event){(double)size_of(s, index), 0, id_of(s, index), .item = index}))
        body_of(s, index)->state |= IS_BEING_LAID_OUT;
}

void lattice_drop_members(lattice *all, size_t kept)
{
    while (all->members.count > kept)
        body_of(all->step, all->members.items[--all->members.count].item)->state &=
            ~(uint32_t)IS_BEING_LAID_OUT;
}

static bool may_be_moved(const lattice *all, uint32_t index)
{
    return !is_steered(all->step, index) && !all->is_pushed[index] &&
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
        lattice_add_member(all, index);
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
        lattice_drop_members(all, before);
    return is_free;
}

/* ---- The flood ---- */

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
    grid_add(&all->reached, number, aabb_of_point(found.corner));
    events_push(&all->frontier,
                (event){dot(scaled, scaled), (uint64_t)((int64_t)found.corner.y - INT32_MIN),
                        (uint64_t)((int64_t)found.corner.x - INT32_MIN), .item = number});
}

size_t lattice_find_sites(lattice *all, aabb area)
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
    if (corner.x != wanted.x || corner.y != wanted.y ||
        lattice_find_sites(all, aabb_of_point(corner)) > 0 ||
        !lattice_is_way_clear(all, all->model, here.corner, corner))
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
    CHECK(length > 0);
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
    return lattice_is_way_clear(all, all->model, corner, moved) ? moved : corner;
}

/* Nearest first, until no more than `spared` members lack one. False if there is too little room.
 */
static bool flood_from(lattice *all, vec2 start, size_t spared)
{
    const aabb box = body_of(all->step, all->model)->box;
    const size_t most_tried = all->is_pushed ? 2 * (all->own_members + MAX_TAKEN_IN) : SIZE_MAX;
    lattice_drop_members(all, all->own_members);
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
 * miss a door, so it comes second. */
bool lattice_choose_sites(lattice *all, size_t spared)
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
