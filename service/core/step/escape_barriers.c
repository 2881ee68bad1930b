/* Step 2: a body that overlaps something that blocks it takes the shortest way out, or is stuck. */
#include "service/core/geometry/contact.h"
#include "service/core/step/back_out.h"
#include "service/core/step/move/barriers.h"
#include "service/core/step/move/surroundings.h"
#include "service/core/step/stages.h"
#include "service/core/step/state/events.h"
#include "service/core/step/state/pairs.h"

typedef struct escape {
    step *step;
    stuck_memory *stuck;
    index_array suspects; /* those with MAY_BE_INSIDE */
    index_array disturbed;
    obstacle_list obstacles;
} escape;

/* ---- Who may be inside something ---- */

static void suspect(escape *e, uint32_t index)
{
    awake_body *b = body_of(e->step, index);
    if (!(b->state & MAY_BE_INSIDE) && !(b->flags & (PASSES | IS_WALL)) &&
        array_push(&e->suspects, index))
        b->state |= MAY_BE_INSIDE;
}

static void suspect_edited_and_trapped(escape *e)
{
    const step *s = e->step;
    const undo_frame *frame = undo_pending(&s->world->undo);
    for (size_t i = 0; i < s->world->trapped.count; i++) {
        const body *b = body_at(&s->world->bodies, s->world->trapped.items[i]);
        if (!(b->flags & IS_DEAD))
            suspect(e, b->awake);
    }
    for (size_t i = 0; i < frame->edits.count; i++) {
        const body *b = body_at(&s->world->bodies, frame->edits.items[i].slot);
        if (!(b->flags & IS_DEAD)) {
            body_of(s, b->awake)->state |= IS_EDITED | STAYS_AWAKE;
            suspect(e, b->awake);
        }
    }
}

/* A pile's jumps were planned among platforms and solid actors that had moved on. */
static void suspect_laid_out(escape *e)
{
    for (size_t i = 0; i < e->step->jumps.count; i++)
        suspect(e, index_of_slot(e->step, e->step->jumps.items[i].slot));
}

/* No search finds an isolated body. */
static void suspect_isolated(escape *e)
{
    for (uint32_t index = 0; index < step_count(e->step); index++) {
        if (e->step->motions.isolated[index] && body_of(e->step, index)->state & IS_AWAKE)
            suspect(e, index);
    }
}

static void adopt_each(escape *e, const index_array *slots, uint32_t kinds)
{
    for (size_t i = 0; i < slots->count; i++) {
        uint32_t index = body_at(&e->step->world->bodies, slots->items[i])->flags & kinds
                             ? pairs_adopt(e->step, slots->items[i])
                             : NO_INDEX;
        if (index != NO_INDEX)
            array_add(&e->disturbed, index);
    }
}

/* Whatever is near a barrier that has changed may be inside it, or no longer touching it. */
static void disturb(escape *e, aabb area)
{
    step *s = e->step;
    if (worker_failed(s->workers))
        return;
    area = aabb_grown(area, TOUCH_GAP);
    pairs_find_nearby(s, area);
    e->disturbed.count = 0;
    (void)array_append(&e->disturbed, s->pairs.awake_nearby.items, s->pairs.awake_nearby.count);
    adopt_each(e, &s->pairs.sleeping_nearby, ANY_KIND);
    if (s->world->census.blocked_platforms > 0) {
        s->workers->found.count = 0;
        barriers_search(s->workers, &(swept_aabb){.box = area});
        adopt_each(e, &s->workers->found, IS_PLATFORM);
    }
    for (size_t i = 0; i < e->disturbed.count; i++) {
        pairs_wake(s, e->disturbed.items[i]);
        suspect(e, e->disturbed.items[i]);
    }
}

/* Returns whether any barrier has changed. */
static bool disturb_around_edits(escape *e)
{
    const world_state *w = e->step->world;
    const undo_frame *frame = undo_pending(&w->undo);
    bool any = frame->cells.count > 0;
    for (size_t i = 0; i < frame->edits.count; i++) {
        const edit *change = &frame->edits.items[i];
        const old_version *old = version_before(frame, change);
        uint32_t flags = body_at(&w->bodies, change->slot)->flags;
        if (old &&
            !(change->what & EDIT_FIELDS & ~(uint32_t)(COLLIDE_FIELD_TAG | COLLIDE_FIELD_VELOCITY)))
            continue;
        if (old && (old->flags | flags) & IS_BARRIER)
            disturb(e, definition_box(old->def, old->place.pos));
        if (is_in_barriers(flags)) {
            any = true;
            disturb(e, box_of(w, change->slot));
        }
    }
    for (size_t i = 0; i < frame->cells.count; i++) {
        const cell_change *change = &frame->cells.items[i];
        const body *map = body_at(&w->bodies, change->slot);
        const collide_shape *shape = &map->def->body.shape;
        if (is_in_barriers(map->flags) && map->def->cells == change->cells)
            disturb(e, tile_box(aabb_min(box_of(w, change->slot)), shape->size,
                                change->index % shape->columns, change->index / shape->columns));
    }
    return any;
}

static void suspect_solid_partners(escape *e, uint32_t index)
{
    step *s = e->step;
    collider own = collider_of(s, index);
    EACH_PAIR_OF (s, index, at) {
        uint32_t other = partner_in(pair_at(s, at), index);
        collider actor = collider_of(s, other);
        if (pair_at(s, at)->flags & PAIR_BLOCKS && colliders_overlap(&own, &actor)) {
            pairs_wake(s, other);
            suspect(e, other);
        }
    }
}

static bool is_inside_something(escape *e, uint32_t index)
{
    return is_still_stuck(e->step, e->stuck, index) ||
           obstacles_find(e->step, &e->obstacles, index, 0);
}

/* ---- Leaving ---- */

static void jump_out(escape *e, uint32_t index, vec2l way)
{
    step *s = e->step;
    awake_body *b = body_of(s, index);
    const aabb left = b->box;
    motion_jump(s, index, way);
    pairs_widen(s, index,
                swept_bounds((swept_aabb){b->box, vec2l_of(s->motions.moves[index].move)}));
    if (b->flags & IS_PLATFORM) {
        barriers_refile(s, index);
        disturb(e, aabb_union(left, b->box));
    }
}

/* It looks ever wider, since most bodies are only just inside. */
static void leave(escape *e, uint32_t index, bool only_backward)
{
    const vec2d move = vec2d_of(vec2l_of(e->step->motions.moves[index].move));
    const step *s = e->step;
    const int64_t side = aabb_longer_side(body_of(s, index)->box);
    const int64_t limit = escape_range_of(body_of(s, index));
    for (int64_t range = side / 16 + 1;; range = min_l(4 * range, limit)) {
        if (!obstacles_find(e->step, &e->obstacles, index, range))
            return;
        surroundings around = surroundings_of(s, &e->obstacles, index, range);
        if (around.count > MAX_ESCAPE_PIECES || step_failed(s))
            break;
        vec2l way;
        bool is_found = only_backward ? way_out_along(&around, vec2d_unit(vec2d_neg(move)), &way)
                                      : shortest_way_out(&around, &way);
        around.may_turn = !is_found && !only_backward && range == limit;
        if (is_found || (around.may_turn && shortest_way_out(&around, &way))) {
            jump_out(e, index, way);
            return;
        }
        if (range == limit)
            break;
    }
    body_of(s, index)->state |= IS_STUCK;
}

static void take_turn(escape *e, uint32_t index)
{
    step *s = e->step;
    primitive wall;
    const embedding how =
        body_of(s, index)->flags & IS_PROJECTILE ? embedding_of(s, index, &wall) : NOT_EMBEDDED;
    if (how == STAYS_EMBEDDED || (how == NOT_EMBEDDED && is_still_stuck(s, e->stuck, index)))
        body_of(s, index)->state |= IS_STUCK;
    else
        leave(e, index, how == BACKS_OUT);
    if (!(body_of(s, index)->state & IS_STUCK))
        return;
    if (how == NOT_EMBEDDED)
        remember_stuck(s, e->stuck, index);
    else
        hit_from_inside(s, index, &wall);
}

/* Whether it has sunk less than half way into the top of an actor that it was touching. */
static bool has_sunk_into_a_lower(const step *s, uint32_t index)
{
    const collide_direction down = s->world->settings.down;
    if (!down || !(body_of(s, index)->state & NEAR_SOLID))
        return false;
    const collide_direction up = direction_opposite(down);
    const collider own = collider_of(s, index);
    const int64_t twice_centre = aabb_extent(own.whole.box, up) - aabb_extent(own.whole.box, down);
    EACH_PAIR_OF (s, index, at) {
        const uint32_t other = partner_in(pair_at(s, at), index);
        const collider lower = collider_of(s, other);
        if (pair_at(s, at)->flags & PAIR_BLOCKS &&
            twice_centre > 2 * aabb_extent(lower.whole.box, up) &&
            contact_is_open(&s->world->contacts, slot_of(s, index), slot_of(s, other)) &&
            colliders_overlap(&own, &lower))
            return true;
    }
    return false;
}

/* Of two actors that block each other, the upper of a stack leaves, or else the one that is not
 * solid, or else the one that was just put there, or else the later id. */
static event turn_to_leave(const step *s, uint32_t index)
{
    const int rank =
        (body_of(s, index)->flags & IS_SOLID ? 2 : 0) + !was_reshaped(s, slot_of(s, index));
    return (event){has_sunk_into_a_lower(s, index) ? -1 : rank, ~id_of(s, index), .item = index};
}

/* Returns whether any of these kinds was inside something. */
static bool leave_in_turn(escape *e, uint32_t kinds)
{
    step *s = e->step;
    event_array turns = IN_ARENA(step_scratch(s));
    for (size_t i = 0; i < e->suspects.count && !worker_failed(s->workers); i++) {
        uint32_t index = e->suspects.items[i];
        const awake_body *b = body_of(s, index);
        if (!(b->flags & kinds) || !is_inside_something(e, index))
            continue;
        if (b->state & NEAR_SOLID)
            suspect_solid_partners(e, index);
        array_add(&turns, turn_to_leave(s, index));
    }
    events_sort(&turns);
    for (size_t i = 0; i < turns.count && !step_failed(s); i++)
        take_turn(e, turns.items[i].item);

    /* What held one may have left after it. */
    for (size_t i = 0; i < turns.count; i++) {
        uint32_t index = turns.items[i].item;
        awake_body *b = body_of(s, index);
        if (b->state & IS_STUCK && !is_inside_something(e, index))
            b->state &= ~(uint32_t)IS_STUCK;
        if (b->state & IS_STUCK) {
            b->state |= IS_CRUSHED | STAYS_AWAKE | RETRIES_ESCAPE;
            s->motions.moves[index].move = (vec2){0, 0};
        }
    }
    return turns.count > 0;
}

void escape_barriers(step *s, stuck_memory *stuck)
{
    arena *scratch = step_scratch(s);
    escape e = {s, stuck, IN_ARENA(scratch), IN_ARENA(scratch), obstacles_in(scratch)};
    suspect_edited_and_trapped(&e);
    suspect_laid_out(&e);
    bool barriers_changed = disturb_around_edits(&e);
    if (barriers_changed)
        suspect_isolated(&e);
    if (leave_in_turn(&e, IS_PLATFORM) && !barriers_changed)
        suspect_isolated(&e);
    leave_in_turn(&e, IS_ACTOR | IS_PROJECTILE);
    forget_the_rest(stuck);
}
