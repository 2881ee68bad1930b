#include "service/core/geometry/path.h"

#include <collide/world.h>

/* The waypoint that ends the leg which is under way just after `time`. */
static int leg_end(const path *p, double time)
{
    int end = 1;
    while (end + 1 < p->count && p->points[end].time <= time)
        end++;
    return end;
}

static real on_leg(const waypoint *end, double time)
{
    const waypoint *start = end - 1;
    if (time >= end->time)
        return end->at;
    if (time <= start->time)
        return start->at;
    double share = (time - start->time) / (end->time - start->time);
    return real_plus(start->at, real_times(real_minus(end->at, start->at), share));
}

real path_point(const path *p, double time)
{
    return on_leg(&p->points[leg_end(p, time)], time);
}

real path_speed(const path *p, double time)
{
    const waypoint *end = &p->points[leg_end(p, time)];
    return real_times(real_minus(end->at, end[-1].at), 1 / (end->time - end[-1].time));
}

static bool pieces_meet(const piece *a, const piece *b, real from, real to, meet_query query,
                        impact *found)
{
    if (!hull_meet(hull_of(a, b), from, to, query.rule, query.margin, found))
        return false;
    if (b->face && found->corner)
        found->normal = direction_normal(b->face);
    return !b->face || (!found->inside && faces(found->normal, b->face));
}

/* `a` goes from one offset to another, relative to `b`. */
static bool meet_on_leg(const figure *a, const figure *b, real from, real to, meet_query query,
                        impact *first, meeting *found)
{
    if (!a->parts && !b->parts && !b->face) {
        found->a = figure_sole_piece(a);
        found->b = figure_sole_piece(b);
        return pieces_meet(&found->a, &found->b, from, to, query, first);
    }

    wide start = wide_nearest(from);
    wide move = wide_minus(wide_nearest(to), start);
    int64_t margin = ROUND_TOUCH_GAP + 2 + round_up(greater(query.margin, 0));
    bool met = false;
    pair_walk walk;
    pair_walk_start_from(&walk, a, b, start, move, margin);
    while (pair_walk_next(&walk)) {
        impact next;
        if (pieces_meet(&walk.a, &walk.b, from, to, query, &next) &&
            (!met || impact_precedes(&next, first))) {
            met = true;
            *first = next;
            found->a = walk.a;
            found->b = walk.b;
        }
    }
    return met;
}

bool figures_meet(const figure *a, const path *path_a, const figure *b, const path *path_b,
                  meet_query query, meeting *found)
{
    double time = query.since;
    while (time < 1) {
        const waypoint *end_a = &path_a->points[leg_end(path_a, time)];
        const waypoint *end_b = &path_b->points[leg_end(path_b, time)];
        double until = lesser(end_a->time, end_b->time);
        real from = real_minus(on_leg(end_a, time), on_leg(end_b, time));
        real to = real_minus(on_leg(end_a, until), on_leg(end_b, until));
        impact first;
        if (meet_on_leg(a, b, from, to, query, &first, found)) {
            found->time = lesser(time + (until - time) * first.share, until);
            found->normal = first.normal;
            found->inside = first.inside;
            found->corner = first.corner;
            found->a.box = rect_moved(found->a.box, wide_nearest(on_leg(end_a, found->time)));
            found->b.box = rect_moved(found->b.box, wide_nearest(on_leg(end_b, found->time)));
            return true;
        }
        time = until;
    }
    return false;
}

collide_vec collide_path_at(collide_vec from, collide_vec to, const collide_knot *knots,
                            size_t count, int32_t time)
{
    if (time <= 0 || (count > 0 && knots[0].time == 0 && time < COLLIDE_ONE))
        return from;
    if (time >= COLLIDE_ONE)
        return to;
    int32_t since = 0;
    int32_t until = COLLIDE_ONE;
    for (size_t i = 0; i < count; i++) {
        if (knots[i].time > time) {
            to = knots[i].pos;
            until = knots[i].time;
            break;
        }
        from = knots[i].pos;
        since = knots[i].time;
    }
    double share = (double)(time - since) / (until - since);
    return vec_plus(from, wide_nearest(real_times(real_of(wide_between(from, to)), share)));
}
