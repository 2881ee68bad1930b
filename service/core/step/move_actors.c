/* Step 5: actors make their requested moves, against barriers first and then against solid actors.
 *
 * Solid actors block each other in order of time, so that ids give none the right of way. Each
 * meeting cuts short the path of whoever was closing in, and what is left is followed anew. */
#include "service/core/geometry/contact.h"
#include "service/core/step/move/move.h"
#include "service/core/step/stages.h"
#include "service/core/step/state/events.h"
#include "service/core/step/state/pairs.h"

/* Paths that end flush may seem to overlap by a rounding error. */
static const double SLACK = 1.0 / 256;

static uint32_t redirections_of(const step *s, uint32_t index)
{
    return body_of(s, index)->state & HAS_NOTES ? notes_of(s, index)->redirections : 0;
}

/* Tells whether a queued meeting is out of date. */
static uint32_t version_of(const step *s, const pair *p)
{
    return redirections_of(s, p->a) << 16 | redirections_of(s, p->b);
}

/* `speed` is each one's along the normal, which points at `a`. */
static bool next_meeting(const step *s, const pair *p, double since, meeting *met, double speed[2])
{
    moving_collider a;
    moving_collider b;
    walked_collider(s, p->a, &a);
    walked_collider(s, p->b, &b);
    meeting sure;
    if (!colliders_meet(&a, &b, (meeting_query){MEET_DEEPEN, -SLACK, since}, &sure))
        return false;

    /* Curves and slants stop a step short, which leaves room to round both bodies to whole steps.
     */
    double margin = primitive_is_curved(&sure.a) || primitive_is_curved(&sure.b) ||
                    !is_axis_aligned(sure.normal);
    if (!colliders_meet(&a, &b, (meeting_query){MEET_DEEPEN, margin, since}, met) ||
        dot(met->normal, sure.normal) <= 0)
        *met = sure;
    for (int tries = 0; tries < 2; tries++) {
        speed[0] = dot(path_speed(&a.path, met->time), met->normal);
        speed[1] = dot(path_speed(&b.path, met->time), met->normal);
        if (speed[1] - speed[0] > SLACK / 2)
            return true;
        *met = sure;
    }
    return false;
}

static void schedule(const step *s, uint32_t at, double since, event_array *queue)
{
    const pair *p = pair_at(s, at);
    meeting met;
    double speed[2];
    if (p->flags & PAIR_BLOCKS && next_meeting(s, p, since, &met, speed))
        events_push(queue,
                    (event){met.time, id_of(s, p->a), id_of(s, p->b), at, version_of(s, p), since});
}

/* `other_speed` is along the block's normal. An actor may follow one that is leaving, but is never
 * driven back by one that is coming. Returns whether its path has changed. */
static bool block_actor(step *s, uint32_t index, const block *by, double time, double other_speed,
                        bool both_bounce)
{
    worker *w = s->workers;
    collide_response response = both_bounce ? COLLIDE_SLIDE : response_of(body_of(s, index)->flags);
    w->blocks.count = 0;
    if (redirections_of(s, index) >= 2 * MAX_BLOCKS || !array_push(&w->blocks, *by))
        return false;
    own_notes(w, index)->redirections++;
    move_redirect(w, index, time, response == COLLIDE_BOUNCE ? 0 : min_d(other_speed, 0), response);
    return true;
}

static void meet(step *s, const event *due, event_array *queue)
{
    const pair p = *pair_at(s, due->item);
    meeting met;
    double speed[2];
    if (due->detail != version_of(s, &p) || !next_meeting(s, &p, due->since, &met, speed))
        return;
    met.a.slot = slot_of(s, p.a);
    met.b.slot = slot_of(s, p.b);
    const bool both_bounce = body_of(s, p.a)->flags & body_of(s, p.b)->flags & BOUNCES;
    bool changed[2];
    changed[0] = speed[0] < 0 && block_actor(s, p.a, &(block){met.a, met.b, met.normal}, met.time,
                                             speed[1], both_bounce);
    changed[1] = speed[1] > 0 && block_actor(s, p.b, &(block){met.b, met.a, vec2d_neg(met.normal)},
                                             met.time, -speed[0], both_bounce);
    if (both_bounce)
        pair_meet(pair_at(s, due->item), met.normal);
    for (int side = 0; side < 2; side++) {
        if (!changed[side])
            continue;
        EACH_PAIR_OF (s, side ? p.b : p.a, at)
            schedule(s, at, met.time, queue);
    }
}

/* ---- Overlaps that rounding has left ---- */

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
    move_by_force(s->workers, index, steps_along(way.normal, (double)way.depth), AT_THE_END);
    pairs_widen_requested(s);
}

static void take_back_move(step *s, uint32_t index, event_array *queue)
{
    if (is_at_base(s, index))
        return;
    motion_return_to_base(s, index);
    EACH_PAIR_OF (s, index, at)
        queue_overlap(s, at, queue);
}

/* Rounding can leave two a step deep. If neither can ease off, both go back to where they began,
 * which is sure to be clear of each other. */
static void undo_overlaps(step *s, event_array *queue)
{
    for (uint32_t at = 0; at < s->pairs.list.count; at++)
        queue_overlap(s, at, queue);
    while (queue->count > 0 && !step_failed(s)) {
        const pair p = *pair_at(s, events_pop(queue).item);
        ease_apart(s, p.b, p.a);
        ease_apart(s, p.a, p.b);
        if (has_come_to_overlap(s, &p)) {
            take_back_move(s, p.a, queue);
            take_back_move(s, p.b, queue);
        }
    }
}

void move_actors(step *s)
{
    move_all_as_requested(s, IS_ACTOR);
    if (!(s->pairs.kinds & PAIR_BLOCKS) || step_failed(s))
        return;
    event_array queue = IN_ARENA(step_scratch(s));
    for (uint32_t at = 0; at < s->pairs.list.count; at++)
        schedule(s, at, 0, &queue);
    while (queue.count > 0 && !step_failed(s)) {
        event due = events_pop(&queue);
        meet(s, &due, &queue);
    }
    if (!step_failed(s))
        undo_overlaps(s, &queue);
}
