/* Rounding can leave two solid actors a step deep, and a wall can keep a rider in the way of its
 * support. If neither can ease off, both go back to where they began, which is sure to be clear. */
#include "service/core/geometry/contact.h"
#include "service/core/step/move/move.h"
#include "service/core/step/solids/solids.h"
#include "service/core/step/state/events.h"
#include "service/core/step/state/pairs.h"

static bool has_come_to_overlap(const step *s, const pair *p)
{
    if (!(p->flags & PAIR_BLOCKS))
        return false;
    collider a = collider_of(s, p->a);
    collider b = collider_of(s, p->b);
    if (!colliders_overlap(&a, &b))
        return false;
    a = collider_at(s, p->a, base_of(s, p->a));
    b = collider_at(s, p->b, base_of(s, p->b));
    return !colliders_overlap(&a, &b);
}

static void queue_overlap(const step *s, uint32_t at, event_array *queue)
{
    const pair *p = pair_at(s, at);
    if (has_come_to_overlap(s, p))
        events_push(queue, (event){0, id_of(s, p->a), id_of(s, p->b), .item = at});
}

static bool is_at_base(const step *s, uint32_t index)
{
    return vec2_equal(body_of(s, index)->corner, base_of(s, index));
}

static void ease_apart(step *s, uint32_t index, uint32_t from)
{
    collider own = collider_of(s, index);
    collider other = collider_of(s, from);
    if (!colliders_overlap(&own, &other) || is_at_base(s, index))
        return;
    penetration way = colliders_penetration(&own, &other);
    if (way.depth > TOUCH_GAP)
        return;
    move_by_force(s->workers, index, steps_along(way.normal, (double)way.depth), CARRIED,
                  AT_THE_END);
    pairs_widen_requested(s);
}

static void take_back_move(step *s, uint32_t index, event_array *queue, index_array *gone_back)
{
    if (is_at_base(s, index))
        return;
    array_add(gone_back, index);
    /* While the platforms move, its requested move is still to be made. */
    if (s->barriers.have_moved)
        motion_return_to_base(s, index);
    else
        move_box_to(body_of(s, index), base_of(s, index));
    EACH_PAIR_OF (s, index, at)
        queue_overlap(s, at, queue);
}

void undo_solid_overlaps_and_list(step *s, index_array *gone_back)
{
    if (!(s->pairs.kinds & PAIR_BLOCKS) || step_failed(s))
        return;
    event_array queue = IN_ARENA(step_scratch(s));
    for (uint32_t at = 0; at < s->pairs.list.count; at++)
        queue_overlap(s, at, &queue);
    while (queue.count > 0 && !step_failed(s)) {
        const uint32_t at = events_pop(&queue).item;
        const pair p = *pair_at(s, at);
        ease_apart(s, p.b, p.a);
        ease_apart(s, p.a, p.b);
        if (has_come_to_overlap(s, &p)) {
            const collider a = collider_of(s, p.a);
            const collider b = collider_of(s, p.b);
            pair_touch(pair_at(s, at), p.a, colliders_penetration(&a, &b).normal);
            take_back_move(s, p.a, &queue, gone_back);
            take_back_move(s, p.b, &queue, gone_back);
        }
    }
}

void undo_solid_overlaps(step *s)
{
    undo_solid_overlaps_and_list(s, &(index_array)IN_ARENA(step_scratch(s)));
}
