/* The requested moves of actors that may stand or land on others.
 *
 * They move one at a time, lowest first, so each meets those under it where they have got to. A
 * rider is carried only afterwards, so it sees them from its support, which then stands still. */
#include "service/core/geometry/contact.h"
#include "service/core/step/stacks/riders.h"
#include "service/core/step/state/events.h"

/* A walker is above whatever it could step onto. */
static int64_t foot_level_of(const step *s, uint32_t index)
{
    const collider began = collider_at(s, index, base_of(s, index));
    return foot_of(s, &began) - step_height_of(&definition_of(s, index)->body);
}

/* For one that has yet to move. */
static aabb reach_of(const step *s, uint32_t index, vec2 move)
{
    return aabb_grown(swept_bounds((swept_aabb){body_of(s, index)->box, vec2l_of(move)}),
                      step_height_of(&definition_of(s, index)->body));
}

/* For one that has moved. */
static aabb covered_by(const step *s, uint32_t index)
{
    const aabb box = body_of(s, index)->box;
    return aabb_union(box, aabb_moved(box, offset_to(s, index, base_of(s, index))));
}

/* ---- Who waits for those below ---- */

/* Who waits must not depend on the margins of fat AABBs, so each must cover its reach. Only a step
 * up, or a move that a platform has displaced, may not be covered yet. */
static void cover_reaches(step *s)
{
    for (uint32_t index = 0; index < step_count(s); index++) {
        const vec2 move = s->motions.moves[index].move;
        if (is_movable_actor(s, index) && !vec2_is_zero(move) &&
            (body_of(s, index)->state & HAS_OWN_ORIGIN ||
             step_height_of(&definition_of(s, index)->body) > 0))
            pairs_widen(s, index, reach_of(s, index, move));
    }
}

/* The member that may stand or land on the other, or NO_INDEX. */
static uint32_t possible_upper(const step *s, const pair *p)
{
    if (p->flags & PAIR_STACKED)
        return upper_in(p);
    const int64_t b_is_lower_by = foot_level_of(s, p->b) - foot_level_of(s, p->a);
    if (b_is_lower_by == 0)
        return NO_INDEX;
    const uint32_t upper = b_is_lower_by > 0 ? p->a : p->b;
    const uint32_t lower = partner_in(p, upper);
    const motion *moves = s->motions.moves;
    return !vec2_is_zero(moves[upper].move) &&
                   aabb_meets(aabb_grown(reach_of(s, upper, moves[upper].move), TOUCH_GAP),
                              reach_of(s, lower, moves[lower].move))
               ? upper
               : NO_INDEX;
}

static void list_waiting(step *s, event_array *turns)
{
    uint8_t *is_listed = NULL;
    for (uint32_t at = 0; at < s->pairs.list.count; at++) {
        const pair *p = pair_at(s, at);
        const uint32_t upper =
            p->flags & (PAIR_PUSHES | PAIR_BLOCKS) ? possible_upper(s, p) : NO_INDEX;
        if (upper == NO_INDEX)
            continue;
        if (!is_listed && !(is_listed = arena_take_zeroed(step_scratch(s), step_count(s), 1)))
            return;
        if (!is_listed[upper])
            array_add(turns,
                      (event){(double)-foot_level_of(s, upper), id_of(s, upper), .item = upper});
        is_listed[upper] = 1;
    }
    events_sort(turns);
}

/* ---- Its floors ---- */

typedef struct floor_met {
    uint32_t pair;
    collider shape;
    bool has_left; /* the lower is no longer where it is seen */
} floor_met;

typedef ARRAY(floor_met) floor_array;

static vec2l due_to(const step *s, uint32_t index)
{
    const rider *r = rider_at(s, index);
    return r ? r->due : (vec2l){0, 0};
}

/* How far the upper is above the place where the lower began. */
static int64_t gap_under(const step *s, const collider *upper, uint32_t lower)
{
    const collide_direction down = s->world->settings.down;
    return -aabb_extent(body_of(s, lower)->box, direction_opposite(down)) -
           along_down(s, moved_since_base(s, lower)) - aabb_extent(upper->whole.box, down);
}

/* The lower as the upper is to meet it. It is seen without its rise, which may yet be stopped
 * short, and which lifts the upper if it is not. If it has run into the upper from the side, it is
 * met where it began. So is one that has only now come underfoot, as it may be stopped short too,
 * and would do so in every tick. */
static floor_met floor_as_seen(const step *s, uint32_t upper, const collider *own, uint32_t at)
{
    const uint32_t lower = partner_in(pair_at(s, at), upper);
    const bool is_stood_on = relation_in(pair_at(s, at), upper) == LOWERS;
    const collider began = collider_at(s, lower, base_of(s, lower));
    vec2l move =
        vec2l_sub(vec2l_add(moved_since_base(s, lower), due_to(s, lower)), due_to(s, upper));
    const int64_t rise = max_l(-along_down(s, move), 0);
    const bool has_risen = rise > 0 && gap_under(s, own, lower) > 0;
    move = vec2l_add(move, steps_down(s, rise));
    collider seen = began;
    seen.whole.box = aabb_moved_saturating(began.whole.box, move);
    const bool is_in_range = aabb_contains(COORDINATE_RANGE, seen.whole.box);
    return vec2l_is_zero(move) || !is_in_range || colliders_in_contact(own, &seen, is_stood_on)
               ? (floor_met){at, began, has_risen || !vec2l_is_zero(move)}
               : (floor_met){at, seen, has_risen};
}

/* Its path if nothing blocks it. */
static void free_path_of(const step *s, uint32_t index, path *p)
{
    const vec2 move = s->motions.moves[index].move;
    path_straight(p, (vec2l){0, 0}, vec2l_of(move));
    if (goes_x_first(response_of(body_of(s, index)->flags), move)) {
        p->points[p->count++] = p->points[1];
        p->points[1] = (waypoint){X_FIRST_ENDS, {move.x, 0}};
    }
}

/* One whose side is met is pushed, and is no floor. One that a free move would miss may yet be met
 * after a slide. */
static bool is_floor(const step *s, uint32_t index, const collider *own, const stance *how,
                     const collider *lower)
{
    const int64_t clearance = -aabb_extent(lower->whole.box, how->up) -
                              aabb_extent(own->whole.box, s->world->settings.down);
    if (how->step_height > 0 && clearance >= -how->step_height)
        return true;
    moving_collider mover;
    moving_collider still;
    mover.shape = *own;
    still.shape = *lower;
    free_path_of(s, index, &mover.path);
    path_straight(&still.path, (vec2l){0, 0}, (vec2l){0, 0});
    meeting met;
    if (!colliders_meet(&mover, &still, (meeting_query){.rule = MEET_DEEPEN}, &met))
        return clearance >= 0;
    return is_walkable(how, met.normal) && (!met.inside || stands_on(own, how, lower));
}

/* Whether a solid actor may yet stop the lower's move across. It is then no floor to one in the
 * air, which lands on it only if their paths meet. */
static bool may_meet_a_solid(const step *s, uint32_t lower, uint32_t upper)
{
    const vec2l moved = moved_since_base(s, lower);
    if (vec2l_equal(moved, steps_down(s, along_down(s, moved))))
        return false;
    const aabb covered = aabb_grown(covered_by(s, lower), -1);
    EACH_PAIR_OF (s, lower, at) {
        const pair *p = pair_at(s, at);
        const uint32_t other = partner_in(p, lower);
        if ((p->flags & (PAIR_BLOCKS | PAIR_STACKED)) == PAIR_BLOCKS && other != upper &&
            aabb_meets(covered, covered_by(s, other)))
            return true;
    }
    return false;
}

/* Fills `unmarked` with the floors that it does not stand on yet. */
static void add_floors(step *s, uint32_t index, const stance *how, floor_array *unmarked)
{
    const collider own = collider_of(s, index);
    const vec2 move = s->motions.moves[index].move;
    const aabb reach = aabb_grown(reach_of(s, index, move), TOUCH_GAP);
    const int64_t level = foot_level_of(s, index);
    unmarked->count = 0;
    EACH_PAIR_OF (s, index, at) {
        const pair *p = pair_at(s, at);
        const uint32_t lower = partner_in(p, index);
        const unsigned relation = relation_in(p, index);
        if (!(p->flags & (PAIR_PUSHES | PAIR_BLOCKS)) || relation == UPPERS)
            continue;
        if (relation == OTHERS &&
            (foot_level_of(s, lower) <= level || !aabb_meets(reach, covered_by(s, lower)) ||
             (gap_under(s, &own, lower) > 0 && may_meet_a_solid(s, lower, index))))
            continue;
        const floor_met seen = floor_as_seen(s, index, &own, at);
        if (relation == OTHERS &&
            !(is_floor(s, index, &own, how, &seen.shape) && array_push(unmarked, seen)))
            continue;
        add_obstacle(s, index, lower, &seen.shape, reach);
    }
}

static void move_over_floors(step *s, uint32_t index, floor_array *unmarked)
{
    const stance how = stance_of_index(s, index);
    if (!stacks_of(s) || !array_push(&s->stacks->floored, index))
        return;
    add_floors(s, index, &how, unmarked);
    move_as_requested(s->workers, index);
    pairs_widen_requested(s);
    const collider own = collider_of(s, index);
    for (size_t i = 0; i < unmarked->count; i++) {
        const floor_met *met = &unmarked->items[i];
        if (has_hit_top_of(s, index, partner_in(pair_at(s, met->pair), index)) ||
            (!met->has_left && stands_on(&own, &how, &met->shape)))
            mark_landed(s, met->pair, index);
    }
}

static void foresee_carry(step *s, uint32_t index)
{
    rider *r = rider_at(s, index);
    if (!r)
        return;
    EACH_PAIR_OF (s, index, at) {
        const uint32_t lower = partner_in(pair_at(s, at), index);
        const vec2l move = vec2l_add(moved_since_base(s, lower), due_to(s, lower));
        if (relation_in(pair_at(s, at), index) != LOWERS || vec2l_is_zero(move))
            continue;
        find_support_of(s, r);
        r->due = r->support == lower ? move : r->due;
    }
}

void stacks_move_as_requested(step *s)
{
    event_array turns = IN_ARENA(step_scratch(s));
    if (s->world->settings.down) {
        cover_reaches(s);
        stacks_find(s);
        list_waiting(s, &turns);
    }
    vec2 *asked = turns.count > 0 ? arena_take(step_scratch(s), turns.count, sizeof *asked) : NULL;
    for (size_t i = 0; asked && i < turns.count; i++) {
        asked[i] = s->motions.moves[turns.items[i].item].move;
        s->motions.moves[turns.items[i].item].move = (vec2){0, 0};
    }
    move_all_as_requested(s, IS_ACTOR);

    floor_array unmarked = IN_ARENA(step_scratch(s));
    for (size_t i = 0; asked && i < turns.count && !step_failed(s); i++) {
        const uint32_t index = turns.items[i].item;
        foresee_carry(s, index);
        s->motions.moves[index].move = asked[i];
        if (!vec2_is_zero(asked[i]))
            move_over_floors(s, index, &unmarked);
    }
}
