#include "service/core/step/move/barriers.h"

#include "service/core/step/state/pairs.h"

/* Past these, a search along each move is quicker than one list for all. */
enum { MAX_LISTED = 48, MAX_CELLS_LISTED = 1024 };

/* A barrier or a primitive takes about as long as this many boxes in the pair search. */
enum { BARRIER_COST = 4 };

/* ---- The survey ---- */

static collider barrier_collider(const world_state *w, uint32_t slot)
{
    const body *b = body_at(&w->bodies, slot);
    return definition_collider(b->def, grid_box(&w->barriers, b->proxy));
}

static bool is_terrain(const step *s, uint32_t slot)
{
    bool found = false;
    for (uint32_t i = 0; i < s->barriers.map_count; i++)
        found |= s->barriers.maps[i].slot == slot;
    return found;
}

static void note_sightings(step *s)
{
    index_pair_array found = IN_ARENA(step_scratch(s));
    pairs_search_grid(s, &s->world->barriers, s->barriers.map_count > 0 ? is_terrain : NULL,
                      &found);
    if (worker_failed(s->workers) || !array_reserve(&s->barriers.sightings, found.count))
        return;
    for (uint32_t i = 0; i < found.count; i++) {
        awake_body *b = body_of(s, found.items[i].a);
        notes *noted = own_notes(s->workers, found.items[i].a);
        s->barriers.sightings.items[i] =
            (sighting){found.items[i].b, b->state & SIGHTED_BARRIER ? noted->sighting : NO_INDEX};
        noted->sighting = i;
        b->state |= SIGHTED_BARRIER;
    }
}

/* A portable world skips this pass, so that tests can compare it with the plain search. */
void barriers_survey(step *s)
{
    const world_state *w = s->world;
    barrier_set *known = &s->barriers;
    known->have_moved = true;
    known->surveyed = w->simd != SIMD_NONE;
    for (uint32_t i = 0; known->surveyed && i < w->census.map_count; i++) {
        collider map = barrier_collider(w, w->census.maps[i]);
        known->map_filters[known->map_count] = filter_of(&w->bodies, w->census.maps[i]);
        known->map_count +=
            tile_lookup_init(&known->maps[known->map_count], &map, w->census.maps[i]);
    }
    known->has_others = w->barriers.count > known->map_count;
    if (known->surveyed && known->has_others)
        note_sightings(s);
}

void barriers_refile(step *s, uint32_t index)
{
    if (is_in_barriers(body_of(s, index)->flags))
        grid_move(&s->world->barriers, body_at(&s->world->bodies, slot_of(s, index))->proxy,
                  body_of(s, index)->box);
}

/* ---- One body ---- */

bool barrier_for(const step *s, uint32_t index, uint32_t slot, collider *barrier)
{
    if (!may_meet_slot(s, index, slot))
        return false;
    *barrier = barrier_collider(s->world, slot);
    uint32_t platform =
        body_at(&s->world->bodies, slot)->flags & IS_PLATFORM ? index_of_slot(s, slot) : NO_INDEX;
    if (platform == NO_INDEX)
        return keep_faces_for(s, index, barrier, barrier->whole.box);

    /* All but actors meet a moving platform by relative motion, as one of their pairs. */
    uint32_t state = body_of(s, platform)->state;
    if (state & IS_UNDER_WAY || (state & IS_MOVING_PLATFORM && s->barriers.have_moved &&
                                 !(body_of(s, index)->flags & IS_ACTOR)))
        return false;
    return keep_faces_for(s, index, barrier, origin_box(s, platform));
}

void barriers_search(worker *w, const swept_aabb *area)
{
    size_t before = w->found.count;
    if (!worker_failed(w))
        (void)grid_search(&w->step->world->barriers, area, &w->found);
    count_boxes_met(w, (w->found.count - before) * BARRIER_COST);
}

/* Appends to the worker's `primitives`, until it has `enough`. */
static void add_primitives(worker *w, const collider *c, uint32_t slot, const swept_aabb *area,
                           size_t enough)
{
    primitive found = c->whole;
    found.slot = slot;
    if (collider_is_whole(c)) {
        if (aabb_meets(found.box, swept_bounds(*area)))
            array_add(&w->primitives, found);
        return;
    }
    primitive_iterator it;
    for (primitives_start(&it, c, area);
         w->primitives.count < enough && primitives_next(&it, &found);) {
        found.slot = slot;
        if (!array_push(&w->primitives, found))
            return;
    }
}

/* Fills the worker's `primitives`. False if the area is too large to be looked up. */
static bool find_terrain(worker *w, uint32_t index, const aabb *area)
{
    const step *s = w->step;
    if (!array_reserve(&w->primitives, (size_t)LOOKUP_CELLS * s->barriers.map_count))
        return false;
    w->primitives.count = 0;
    for (const tile_lookup *map = s->barriers.maps; map < s->barriers.maps + s->barriers.map_count;
         map++) {
        primitive *first = w->primitives.items + w->primitives.count;
        const primitive *end = tile_lookup_list(map, area, first);
        if (end == first || !may_meet_map(s, index, (uint32_t)(map - s->barriers.maps)))
            continue;
        if (!end)
            return false;
        w->primitives.count += (size_t)(end - first);
    }
    return true;
}

/* What the survey saw holds for as long as the body keeps the fat AABB that it had then. */
static void find_barriers_in_fat(worker *w, uint32_t index)
{
    const step *s = w->step;
    w->found.count = 0;
    if ((body_of(s, index)->state & (SIGHTED_BARRIER | IS_STRAY)) != SIGHTED_BARRIER) {
        barriers_search(w, &(swept_aabb){.box = s->motions.fat[index]});
        return;
    }
    for (uint32_t i = 0; i < s->barriers.map_count; i++)
        array_add(&w->found, s->barriers.maps[i].slot);
    for (uint32_t at = notes_of(s, index)->sighting; at != NO_INDEX;
         at = s->barriers.sightings.items[at].earlier)
        array_add(&w->found, s->barriers.sightings.items[at].slot);
}

/* Fills the worker's `primitives`, and returns what they are as a state. */
static uint32_t find_any_walls(worker *w, uint32_t index)
{
    const step *s = w->step;
    const swept_aabb fat = swept_nowhere(s->motions.fat[index]);
    bool are_boxes = true;
    find_barriers_in_fat(w, index);
    w->primitives.count = 0;
    for (size_t i = 0; i < w->found.count; i++) {
        collider barrier;
        if (!barrier_for(s, index, w->found.items[i], &barrier))
            continue;
        if (barrier.parts && collider_cells_under(&barrier, fat.box) > MAX_CELLS_LISTED)
            return WALLS_TOO_MANY;
        add_primitives(w, &barrier, w->found.items[i], &fat, MAX_LISTED + 1);
        if (w->primitives.count > MAX_LISTED)
            return WALLS_TOO_MANY;
        are_boxes &= !(body_at(&s->world->bodies, w->found.items[i])->flags & IS_PLATFORM);
    }
    for (const primitive *p = w->primitives.items; p != array_end(&w->primitives); p++)
        are_boxes &= p->type == PRIMITIVE_BOX && !p->face &&
                     aabb_longer_side(p->box) <= 8 * MAX_KERNEL_LENGTH;
    return are_boxes ? WALLS_ARE_BOXES : 0;
}

void barriers_list(worker *w, uint32_t index)
{
    const step *s = w->step;
    awake_body *b = body_of(s, index);
    const aabb *fat = &s->motions.fat[index];
    uint32_t learnt = only_terrain_is_near(s, index) && find_terrain(w, index, fat)
                          ? WALLS_ARE_BOXES
                          : find_any_walls(w, index);
    size_t count = w->primitives.count;
    if (count == 0 && learnt != WALLS_TOO_MANY) {
        bool is_unobstructed = !(b->flags & NEEDS_SCALAR) &&
                               aabb_contains(COORDINATE_RANGE, *fat) && s->barriers.surveyed;
        b->state |= WALLS_KNOWN | (is_unobstructed ? IS_UNOBSTRUCTED : 0);
        return;
    }

    const primitive *found = w->primitives.items;
    primitive *walls =
        learnt == WALLS_TOO_MANY
            ? NULL
            : barriers_room_for(w, index, count,
                                learnt |
                                    (found[0].slot == found[count - 1].slot ? WALLS_OF_ONE : 0));
    if (!walls) {
        b->state |= WALLS_KNOWN | WALLS_TOO_MANY;
        return;
    }
    walls[0] = found[0];
    if (count > 1)
        memcpy(walls + 1, found + 1, (count - 1) * sizeof *walls);
}

static void find_blocking_barriers(worker *w, uint32_t index, const swept_aabb *move,
                                   const aabb *area)
{
    const step *s = w->step;
    if (s->barriers.surveyed && !s->barriers.has_others && find_terrain(w, index, area))
        return;
    w->primitives.count = w->found.count = 0;
    barriers_search(w, move);
    for (size_t i = 0; i < w->found.count; i++) {
        collider barrier;
        if (barrier_for(s, index, w->found.items[i], &barrier))
            add_primitives(w, &barrier, w->found.items[i], move, COLLIDE_MAX_NEAR_PAIRS);
    }
}

void blockers_add_actor(worker *w, uint32_t actor, const swept_aabb *along)
{
    const collider shape = collider_of(w->step, actor);
    add_primitives(w, &shape, slot_of(w->step, actor), along, COLLIDE_MAX_NEAR_PAIRS);
}

/* With a step to spare on every side. */
static inline bool stays_within(const swept_aabb *along, const aabb *area)
{
    return (along->box.x0 + min_l(along->move.x, 0) > area->x0) &
           (along->box.y0 + min_l(along->move.y, 0) > area->y0) &
           (along->box.x1 + max_l(along->move.x, 0) < area->x1) &
           (along->box.y1 + max_l(along->move.y, 0) < area->y1);
}

primitives blockers_along(worker *w, uint32_t index, const swept_aabb *along, bool with_actors)
{
    const step *s = w->step;
    with_actors &= (body_of(s, index)->state & NEAR_SOLID) != 0;
    const bool has_obstacles = body_of(s, index)->state & IS_AMONG_ACTORS;
    if (s->barriers.have_moved && !with_actors && !has_obstacles &&
        stays_within(along, &s->motions.fat[index])) {
        primitives listed = walls_near(w, index);
        if (!(body_of(s, index)->state & WALLS_TOO_MANY))
            return listed;
    }

    /* Rounding a stop to a whole step may leave the line by one. */
    const swept_aabb move = {aabb_grown(along->box, 1), along->move};
    const aabb area = swept_bounds(move);
    find_blocking_barriers(w, index, &move, &area);
    if (with_actors) {
        EACH_PAIR_OF (s, index, at) {
            if ((pair_at(s, at)->flags & (PAIR_BLOCKS | PAIR_EXEMPT)) != PAIR_BLOCKS)
                continue;
            blockers_add_actor(w, partner_in(pair_at(s, at), index), &move);
        }
    }
    if (has_obstacles) {
        const uint32_t first = s->obstacles.spans[index].first;
        (void)array_append(&w->primitives, s->obstacles.primitives.items + first,
                           s->obstacles.spans[index].end - first);
    }
    count_boxes_met(w, w->primitives.count * BARRIER_COST);
    if (w->primitives.count >= COLLIDE_MAX_NEAR_PAIRS)
        w->trouble = TOO_MANY_PAIRS;
    return (primitives){w->primitives.items, worker_failed(w) ? 0 : w->primitives.count};
}
