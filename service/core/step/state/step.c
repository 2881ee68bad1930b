#include "service/core/step/state/step.h"

#include "proto/base/error.h"

/* Less work than this takes less time than handing it to another core. In a large tick that core is
 * awake already, and has its bodies in its cache. */
enum { MIN_SHARE = 1024, MIN_SHARE_OF_LARGE_TICK = 256 };

size_t step_boxes_met(const step *s)
{
    size_t sum = 0;
    for (const worker *w = s->workers; w < s->workers + s->worker_count; w++)
        sum += w->boxes_met;
    return sum;
}

trouble step_trouble(const step *s)
{
    for (const worker *w = s->workers; w < s->workers + s->worker_count; w++) {
        if (worker_failed(w))
            return w->trouble ? w->trouble : SHORT_OF_MEMORY;
    }
    if (s->reused->memory.failed)
        return SHORT_OF_MEMORY;
    return step_boxes_met(s) > COLLIDE_MAX_BOXES_MET ? TOO_MANY_BOXES : NO_TROUBLE;
}

unsigned step_parts_for(const step *s, size_t count)
{
    int64_t parts = min_l((int64_t)count / MIN_SHARE_OF_LARGE_TICK,
                          max_l((int64_t)count, step_count(s)) / MIN_SHARE);
    return (unsigned)clamp_l(parts, 1, s->worker_count);
}

void motion_start(step *s, uint32_t index, uint32_t flags, uint32_t state)
{
    const definition *def = definition_of(s, index);
    aabb box = definition_box(def, s->world->awake.places[index].pos);
    *body_of(s, index) =
        (awake_body){.box = box, .from = aabb_min(box), .state = state, .flags = flags};
    s->motions.moves[index] = (motion){.base = aabb_min(box)};
    s->motions.fat[index] = box;
    s->motions.isolated[index] = (flags & (IS_TANGIBLE | IS_SPENT | IS_BARRIER)) != IS_TANGIBLE ||
                                 !(def->mask & s->world->census.layers_in_use);
}

minkowski minkowski_of_general_pair(const step *s, const pair *p)
{
    collider a = collider_of(s, p->a);
    collider b = collider_of(s, p->b);
    return minkowski_of(&a.whole, &b.whole);
}

void motion_jump(step *s, uint32_t index, vec2l way)
{
    awake_body *b = body_of(s, index);
    if (vec2l_is_zero(way))
        return;
    b->box = aabb_moved(b->box, way);
    b->from = s->motions.moves[index].base = b->corner;
    b->state |= HAS_JUMPED;
}

void motion_rebase(step *s, uint32_t index)
{
    awake_body *b = body_of(s, index);
    vec2 origin = origin_of(s, index);
    s->motions.moves[index].base = b->corner;
    b->state &= ~(uint32_t)HAS_OWN_ORIGIN;
    if (!vec2_equal(origin, b->corner)) {
        own_notes(s->workers, index)->origin = origin;
        b->state |= HAS_OWN_ORIGIN;
    }
}

void motion_return_to_base(step *s, uint32_t index)
{
    awake_body *b = body_of(s, index);
    move_box_to(b, base_of(s, index));
    s->motions.moves[index].move = (vec2){0, 0};
    b->state = (b->state & ~(uint32_t)IS_BENT) | WAS_FORCED;
}

void walked_path(const step *s, uint32_t index, path *p)
{
    const awake_body *b = body_of(s, index);
    path_straight(p, offset_to(s, index, base_of(s, index)),
                  offset_to(s, index, walked_to(s, index)));
    if (!(b->state & IS_BENT) || b->flags & IS_CHILD)
        return;
    waypoint end = p->points[--p->count];
    const notes *noted = notes_of(s, index);
    for (size_t i = 1;
         i < noted->leg_count && noted->legs[i].time < 1 && p->count + 1 < MAX_WAYPOINTS; i++)
        p->points[p->count++] =
            (waypoint){noted->legs[i].time, vec2d_of(offset_to(s, index, noted->legs[i].corner))};
    p->points[p->count++] = end;
}

uint32_t path_owner(const step *s, uint32_t index)
{
    if (!(body_of(s, index)->flags & IS_CHILD))
        return index;
    const uint32_t slot = family_head(&s->world->bodies, slot_of(s, index));
    return index_of_slot(s, slot) == NO_INDEX ? index : index_of_slot(s, slot);
}

void whole_path(const step *s, uint32_t index, path *p)
{
    index = path_owner(s, index);
    walked_path(s, index, p);
    if (!(body_of(s, index)->state & WAS_FORCED))
        return;
    vec2d before = vec2d_of(vec2l_between(origin_of(s, index), base_of(s, index)));
    for (waypoint *w = p->points; w < p->points + p->count; w++)
        w->at = vec2d_sub(w->at, before);
    path_add_drift(p, vec2d_add(before, vec2d_of(vec2l_between(walked_to(s, index),
                                                               body_of(s, index)->corner))));
}

void step_assert(const step *s)
{
    if (!ASSERTS_ARE_ON || step_failed(s) || !s->motions.fat)
        return;
    for (uint32_t index = 0; index < step_count(s); index++) {
        const awake_body *b = body_of(s, index);
        CHECK(!(b->state & IS_AWAKE) == !s->world->awake.flags[index]);
        if (!(b->state & IS_AWAKE))
            continue;
        CHECK(aabb_contains(COORDINATE_RANGE, b->box));
        CHECK(aabb_contains(s->motions.fat[index], aabb_grown(b->box, TOUCH_GAP)));
        CHECK(!(b->state & HAS_HITS) || notes_of(s, index)->hits);
    }
    for (const pair *p = s->pairs.list.items; p != array_end(&s->pairs.list); p++) {
        CHECK(id_of(s, p->a) < id_of(s, p->b));
        CHECK((body_of(s, p->a)->state | body_of(s, p->b)->state) & IS_AWAKE);
        CHECK(aabb_meets(s->motions.fat[p->a], s->motions.fat[p->b]));
    }
    for (const worker *w = s->workers; w < s->workers + s->worker_count; w++)
        CHECK(w->widenings.count == 0);
}
