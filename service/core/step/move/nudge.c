/* Corner correction: a body that only just clips a corner is shifted past it. */
#include "service/core/geometry/contact.h"
#include "service/core/step/move/mover.h"

/* How much further along `side` the body must be shifted to go a step `onward` past all that is in
 * its way after this much of a shift. */
static int64_t further_shift(const mover *m, const collider *all, vec2l shift, vec2l onward,
                             collide_direction side)
{
    int64_t further = 0;
    pair_iterator it;
    for (primitive_pairs_start_moving(&it, &m->self, all, shift, onward, 0);
         primitive_pairs_next(&it);) {
        impact found;
        it.b.box = aabb_moved_saturating(it.b.box, vec2l_neg(shift));
        if (!primitive_is_blocked(&it.a, &it.b, onward, &found))
            continue;
        const minkowski ahead = minkowski_after(minkowski_of(&it.a, &it.b), onward);
        further = max_l(further, minkowski_overlaps(&ahead) ? minkowski_exit(&ahead, side) : 1);
    }
    return further;
}

static bool is_blocked_along(const mover *m, const collider *all, vec2l move)
{
    pair_iterator it;
    for (primitive_pairs_start_moving(&it, &m->self, all, (vec2l){0, 0}, move, 0);
         primitive_pairs_next(&it);) {
        impact found;
        if (primitive_is_blocked(&it.a, &it.b, move, &found))
            return true;
    }
    return false;
}

/* The least free shift that way, or 0 if there is none within `most`. */
static int64_t least_shift(const mover *m, const collider *all, vec2l onward,
                           collide_direction side, int64_t most)
{
    int64_t shift = 0;
    for (int jump = 0; jump < MAX_EXIT_JUMPS && shift <= most; jump++) {
        const vec2l by = direction_steps(side, shift);
        const int64_t further = further_shift(m, all, by, onward, side);
        if (further == 0)
            return stays_in_range(m, vec2l_add(by, onward)) && !is_blocked_along(m, all, by) ? shift
                                                                                             : 0;
        shift += further;
    }
    return 0;
}

/* A body that presses slowly on a corner could be nudged back and forth round it for ever. So a
 * shift against the greater part of its move is not made if the next tick could undo it. */
static bool would_be_undone(const mover *m, collide_direction blocked, collide_direction side,
                            int64_t nudge)
{
    const int64_t onward = steps_toward(m->asked, blocked);
    const int64_t against = -steps_toward(m->asked, side);
    const collide_direction down = m->worker->step->world->settings.down;
    return onward <= nudge && against >= onward + direction_is_along_x(blocked) &&
           !(down && side == direction_opposite(down));
}

bool nudge_past(mover *m, vec2d normal)
{
    const step *s = m->worker->step;
    const int64_t nudge = definition_of(s, m->index)->body.nudge;
    const collide_direction down = s->world->settings.down;
    const collide_direction blocked = direction_opposite(direction_of_side(side_of(normal)));
    const vec2l onward = direction_steps(blocked, 1);
    const primitive *blocker = &m->worker->blocks.items[0].other;
    if (!(body_at(&s->world->bodies, blocker->slot)->flags & IS_BARRIER) ||
        is_touched_on_curve(blocker, normal) || blocked == down ||
        steps_toward(leg_move(&m->now), blocked) <= 0 ||
        (down && blocked != direction_opposite(down) && mover_stands(m)))
        return false;

    /* Of equal shifts, the one that goes with its move is taken, and then the negative one. */
    shape_parts room;
    const collider all =
        collider_of_primitives(blockers_around(m, nudge + 1, (vec2l){0, 0}), &room);
    collide_direction side = direction_across(blocked);
    side = steps_toward(m->asked, side) > 0 ? side : direction_opposite(side);
    vec2l best = {0, 0};
    for (int64_t most = nudge, sides = 0; sides < 2; sides++, side = direction_opposite(side)) {
        const int64_t shift =
            would_be_undone(m, blocked, side, nudge) ? 0 : least_shift(m, &all, onward, side, most);
        if (shift > 0) {
            best = direction_steps(side, shift);
            most = shift - 1;
        }
    }
    if (vec2l_is_zero(best))
        return false;

    /* With the step onward it is beside the corner, so a move toward that slides along its side. */
    advance(m, vec2l_add(best, onward));
    m->now.aim = vec2l_add(m->now.aim, best);
    return true;
}
