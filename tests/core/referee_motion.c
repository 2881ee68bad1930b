/* That what is free moves as asked, and what is blocked never gets in or through. */
#include <math.h>

#include "proto/model/bounds.h"
#include "proto/model/intent.h"
#include "tests/core/names.h"
#include "tests/core/referee.h"

#define BODY "body %" PRIu64

static void check_moved_list(referee *r, const figure *f)
{
    const figure *before = find_figure(r->before, f->body.id);
    point was = f->is_new ? point_of(f->edited.world_pos) : before->end, listed = was;
    bool is_listed = false;
    for (size_t i = 0; i < r->outcome->moved.count && !is_listed; i++) {
        is_listed = r->outcome->moved.items[i].id == f->body.id;
        listed = is_listed ? point_of(r->outcome->moved.items[i].pos) : listed;
    }
    expect(r->failure, same_place(listed, f->end) && is_listed != same_place(was, f->end),
           "moved is wrong about " BODY, f->body.id);
}

/* Where its intents would take it, and the remainder that they leave. */
static point wanted_end(const referee *r, const figure *f, collide_vec *carried)
{
    double dt = r->outcome->dt;
    int64_t x = f->move.x + intent_from_velocity(f->edited.velocity.x, dt);
    int64_t y = f->move.y + intent_from_velocity(f->edited.velocity.y, dt);
    *carried = f->edited.remainder;
    return (point){f->start.x + (double)intent_take_steps(x, &carried->x),
                   f->start.y + (double)intent_take_steps(y, &carried->y)};
}

static void check_free_move(referee *r, const figure *f)
{
    collide_vec carried;
    point wanted = wanted_end(r, f, &carried);
    expect(r->failure, same_place(f->end, wanted),
           BODY " met nothing, but is at %.0f, %.0f and not %.0f, %.0f", f->body.id, f->end.x,
           f->end.y, wanted.x, wanted.y);
    expect(r->failure, f->body.remainder.x == carried.x && f->body.remainder.y == carried.y,
           BODY " carries the wrong remainder", f->body.id);
    expect(r->failure,
           f->body.velocity.x == f->edited.velocity.x && f->body.velocity.y == f->edited.velocity.y,
           BODY " met nothing, but its velocity changed", f->body.id);
}

/* An actor that may land on another meets it where that one's own move has left it, but risen no
 * further than its own feet. */
static bool came_near_a_floor(const referee *r, const figure *other, const figure *f)
{
    collide_vec carried;
    const point down = point_of(direction_vec(r->down));
    const point wanted = wanted_end(r, other, &carried);
    const point risen = times(down, smaller(dot_of(minus(wanted, other->start), down), 0));
    figure floor = *other;
    floor.knots.count = 0;
    for (int part = 0; r->down && other->body.kind == COLLIDE_ACTOR && part <= 8; part++) {
        double error;
        floor.start = floor.end = minus(wanted, times(risen, part / 8.0));
        if (nearest_on_paths(&floor, f, &error) <= error)
            return true;
    }
    return false;
}

/* The ground leads a walker, and a corner nudges a body, with no hit. */
static bool touched_what_steers_it(const referee *r, const figure *f)
{
    if (f->body.kind != COLLIDE_ACTOR || (f->body.response != COLLIDE_WALK && !f->body.nudge))
        return false;
    for (const figure *other = r->now->figures.items; other != array_end(&r->now->figures);
         other++) {
        double error;
        figure still = *other; /* platforms have finished moving when actors start */
        still.start = still.end;
        still.knots.count = 0;
        if (other != f &&
            (blocks(&other->body, &f->body) || push_each_other(&other->body, &f->body)) &&
            !ignore_each_other(&other->body, &f->body) &&
            (nearest_on_paths(&still, f, &error) <= error ||
             nearest_on_paths(other, f, &error) <= error ||
             contact_now(r, other->body.id, f->body.id) || came_near_a_floor(r, other, f) ||
             outline_gap(&other->outline, &f->outline, minus(f->start, other->end), TOUCH_STEPS) <=
                 TOUCH_STEPS))
            return true;
    }
    return false;
}

/* A walker that hit nothing has covered its part across exactly. */
static void check_steered_move(referee *r, const figure *f)
{
    collide_vec carried;
    const point off = minus(f->end, wanted_end(r, f, &carried));
    const double most = (double)MAX_BLOCKS * f->body.nudge;
    const point down = point_of(direction_vec(r->down));
    expect(r->failure,
           f->body.response == COLLIDE_WALK ? fabs(cross_of(down, off)) <= most
                                            : larger(fabs(off.x), fabs(off.y)) <= most,
           BODY " hit nothing, but ends %g, %g from where it asked to", f->body.id, off.x, off.y);
}

/* The pieces cannot tell a chain along a seam from one along an edge. */
static bool may_overlap(const figure *a, const figure *b, point at)
{
    const bool has_seams = a->outline.pieces.count > 1 || b->outline.pieces.count > 1;
    return outline_gap(&a->outline, &b->outline, at, 1) <
           (has_seams && is_chain(a) != is_chain(b) ? ON_THE_OUTLINE : 0);
}

/* Only an overlap with something that blocks it makes a body jump, or stay crushed. */
static bool began_inside_something(const referee *r, const figure *f)
{
    point placed = point_of(f->edited.world_pos);
    for (size_t i = 0; i < r->now->figures.count; i++) {
        const figure *other = &r->now->figures.items[i];
        if (other == f || ignore_each_other(&other->body, &f->body) ||
            !blocks(&other->body, &f->body))
            continue;
        if (may_overlap(other, f, minus(placed, other->start)) ||
            may_overlap(other, f, minus(placed, point_of(other->edited.world_pos))))
            return true;
    }
    return false;
}

static bool is_pushable(const figure *f)
{
    return f->body.kind == COLLIDE_ACTOR && !f->body.solid && !f->body.ghost &&
           f->body.response != COLLIDE_PASS;
}

/* A pile that has stalled is laid out afresh, along with any who stand in its way. */
static bool may_have_been_laid_out(const referee *r, const figure *f)
{
    for (const figure *other = r->now->figures.items;
         is_pushable(f) && f->jumped && other != array_end(&r->now->figures); other++) {
        const point at = minus(point_of(f->edited.world_pos), point_of(other->edited.world_pos));
        if (other != f && is_pushable(other) && (other->jumped || may_overlap(other, f, at)))
            return true;
    }
    return false;
}

/* Anywhere in the rectangle that the way spans: a body need not aim past a corner to escape. */
static bool is_in_the_way(const figure *other, const figure *f, point from, point to)
{
    piece span = piece_at(from);
    bounds_include(&span, &(piece){.least = to, .most = to});
    for (size_t i = 0; i < other->outline.pieces.count; i++) {
        for (size_t j = 0; j < f->outline.pieces.count; j++) {
            piece both = difference(&other->outline.pieces.items[i], &f->outline.pieces.items[j]);
            both = difference(&both, &span);
            if (signed_distance(&both, (point){0, 0}) <= 0)
                return true;
        }
    }
    return false;
}

static bool is_a_way_out(const referee *r, const figure *f, point from, point to)
{
    for (size_t i = 0; i < r->now->figures.count; i++) {
        const figure *other = &r->now->figures.items[i];
        if (other == f || ignore_each_other(&other->body, &f->body) ||
            !blocks(&other->body, &f->body))
            continue;
        point a = minus(from, other->start), b = minus(to, other->start);
        bool is_wall = other->body.kind == COLLIDE_WALL && other->outline.is_upright &&
                       other->outline.solid_count == other->outline.pieces.count;
        if (is_wall && outlines_overlap(&other->outline, &f->outline, a)) {
            if (outlines_overlap(&other->outline, &f->outline, b))
                return false;
            for (size_t j = 0; j < f->outline.pieces.count; j++) {
                const piece *own = &f->outline.pieces.items[j];
                if (middle_approach(&other->outline, own, a, a) >= 0 &&
                    middle_approach(&other->outline, own, a, b) <= 0)
                    return false;
            }
            continue;
        }
        /* Whatever is not a wall may have stood elsewhere when its turn came. */
        if ((other->jumped || !same_place(point_of(other->edited.world_pos), other->start)) &&
            f->body.kind != COLLIDE_PROJECTILE)
            return false;
        if (is_in_the_way(other, f, a, b))
            return false;
    }
    return true;
}

static bool is_free_place(const referee *r, const figure *f, point at)
{
    for (const figure *other = r->now->figures.items; other != array_end(&r->now->figures);
         other++) {
        if (other != f && !ignore_each_other(&other->body, &f->body) &&
            blocks(&other->body, &f->body) &&
            outlines_overlap(&other->outline, &f->outline, minus(at, other->start)))
            return false;
    }
    return true;
}

/* By the rules, on each axis a way either does not move or ends flush with something. */
static bool ends_flush(const referee *r, const figure *f, point from, int x, int y)
{
    return (x == 0 || !is_free_place(r, f, (point){from.x + x - (x > 0 ? 1 : -1), from.y + y})) &&
           (y == 0 || !is_free_place(r, f, (point){from.x + x, from.y + y - (y > 0 ? 1 : -1)}));
}

/* Tries every place that is nearer, for escapes short enough to allow that. The rule is exact
 * only among boxes. */
static void check_escape(referee *r, const figure *f)
{
    enum { LONGEST = 10 };
    point placed = point_of(f->edited.world_pos), way = minus(f->start, placed);
    double length = hypot(way.x, way.y);
    for (int y = -LONGEST; length <= LONGEST && y <= LONGEST; y++) {
        for (int x = -LONGEST; x <= LONGEST; x++) {
            if (x * x + y * y < way.x * way.x + way.y * way.y)
                expect(r->failure,
                       !is_a_way_out(r, f, placed, (point){placed.x + x, placed.y + y}) ||
                           !ends_flush(r, f, placed, x, y),
                       BODY " escaped by %g, %g, but %d, %d is shorter", f->body.id, way.x, way.y,
                       x, y);
        }
    }
}

/* One whose middle was in the open must not come out beyond a wall. A way with a turn passes, since
 * it may go round a corner. */
static void check_escape_stays_inside(referee *r, const figure *f)
{
    const piece *own = f->outline.pieces.items;
    const point placed = point_of(f->edited.world_pos);
    const point turns[] = {placed, {placed.x, f->start.y}, {f->start.x, placed.y}};
    bool crosses[COUNT_OF(turns)] = {false};
    for (const figure *wall = r->now->figures.items; wall != array_end(&r->now->figures); wall++) {
        if (wall == f || ignore_each_other(&wall->body, &f->body) ||
            !blocks(&wall->body, &f->body) || wall->body.kind == COLLIDE_ACTOR)
            continue;
        const point from = minus(placed, wall->start), to = minus(f->start, wall->start);
        if (wall->jumped || middle_approach(&wall->outline, own, from, from) <= 1)
            return;
        for (size_t i = 0; wall->body.kind == COLLIDE_WALL && i < COUNT_OF(turns); i++) {
            const point bend = minus(turns[i], wall->start);
            crosses[i] |= smaller(middle_approach(&wall->outline, own, from, bend),
                                  middle_approach(&wall->outline, own, bend, to)) < -1;
        }
    }
    expect(r->failure, !crosses[0] || !crosses[1] || !crosses[2], BODY " escaped through a wall",
           f->body.id);
}

/* How deep a moving projectile's centre began inside a wall. It is negative for any other body. */
static double depth_of_shot(const referee *r, const figure *f)
{
    collide_vec carried;
    double deepest = -1;
    point centre = along(f->outline.bounds.least, f->outline.bounds.most, 0.5);
    if (f->body.kind != COLLIDE_PROJECTILE || same_place(wanted_end(r, f, &carried), f->start))
        return deepest;
    for (const figure *wall = r->now->figures.items; wall != array_end(&r->now->figures); wall++) {
        if (wall->body.kind != COLLIDE_WALL || ignore_each_other(&wall->body, &f->body) ||
            !blocks(&wall->body, &f->body))
            continue;
        const outline solid = solid_part(&wall->outline);
        if (!outlines_overlap(&solid, &f->outline, minus(point_of(f->edited.world_pos), wall->end)))
            continue; /* a compound's centre may lie in none of its boxes */
        point at = minus(centre, minus(wall->end, point_of(f->edited.world_pos)));
        for (size_t i = 0; i < wall->outline.solid_count; i++)
            deepest = larger(deepest, -signed_distance(&wall->outline.pieces.items[i], at));
    }
    return deepest;
}

static void check_backing_out(referee *r, const figure *f)
{
    collide_vec carried;
    point move = minus(wanted_end(r, f, &carried), f->start);
    point way = minus(f->start, point_of(f->edited.world_pos));
    expect(r->failure,
           f->crushed ? f->hits > 0
                      : way.x * move.x + way.y * move.y < 0 &&
                            fabs(way.x * move.y - way.y * move.x) <= hypot(move.x, move.y),
           BODY " began in a wall, and neither hit it nor backed out: it jumped by %g, %g for a "
                "move of %g, %g",
           f->body.id, way.x, way.y, move.x, move.y);
}

static void check_child(referee *r, const figure *f)
{
    const figure *parent = find_figure(r->now, f->body.parent);
    expect(r->failure, parent && same_place(minus(f->end, parent->end), point_of(f->body.pos)),
           BODY " is not where its parent holds it", f->body.id);
}

void check_motion(referee *r, const figure *f)
{
    check_moved_list(r, f);
    if (f->body.parent != COLLIDE_NO_ID) {
        check_child(r, f);
        return;
    }
    expect(r->failure, larger(fabs(f->end.x), fabs(f->end.y)) <= COLLIDE_MAX_COORDINATE,
           BODY " is out of range", f->body.id);
    if (!same_place(f->start, point_of(f->edited.world_pos)) || (f->crushed && !f->pushers))
        expect(r->failure, began_inside_something(r, f) || may_have_been_laid_out(r, f),
               BODY " jumped or is crushed, but was inside nothing", f->body.id);
    const double depth = depth_of_shot(r, f);
    if (depth > ON_THE_OUTLINE)
        check_backing_out(r, f);
    else if (depth < 0 && f->jumped && f->outline.is_upright && !may_have_been_laid_out(r, f))
        check_escape(r, f);
    if (depth < 0 && f->jumped && f->outline.pieces.count == 1 && !may_have_been_laid_out(r, f))
        check_escape_stays_inside(r, f);
    if (f->body.kind == COLLIDE_WALL)
        expect(r->failure, same_place(f->start, f->end), "wall %" PRIu64 " moved", f->body.id);
    else if (went_by_its_path(f) && !f->hits && !f->crushed && !f->at_edge)
        (touched_what_steers_it(r, f) ? check_steered_move : check_free_move)(r, f);
}

/* Which side of a wall too long to go round a body is on: -1, 1, or 0 if that is not clear. */
static int side_of(const figure *wall, const figure *f, point at)
{
    piece both = difference(&wall->outline.bounds, &f->outline.bounds);
    point size = minus(wall->outline.bounds.most, wall->outline.bounds.least);
    at = minus(at, wall->end);
    if (wall->body.shape.type != COLLIDE_BOX || wall->body.angle != 0 || wall->body.one_way ||
        larger(size.x, size.y) < 4000 * smaller(size.x, size.y))
        return 0;
    double length = larger(size.x, size.y);
    double width = f->outline.bounds.most.x - f->outline.bounds.least.x;
    if (length < 500 * width || larger(fabs(at.x), fabs(at.y)) > length / 100)
        return 0;
    if (size.x < size.y)
        return (at.x >= both.most.x) - (at.x <= both.least.x);
    return (at.y >= both.most.y) - (at.y <= both.least.y);
}

static void check_wall(referee *r, const figure *wall, const figure *f)
{
    uint64_t id = f->body.id, wall_id = wall->body.id;
    const outline part = solid_part(&wall->outline), *solid = &part;
    /* Two chains that lie along each other have no area in common. */
    if (is_chain(wall) && is_chain(f) &&
        fabs(outline_gap(solid, &f->outline, minus(f->start, wall->end), 1)) <= ON_THE_OUTLINE)
        return;
    if (outlines_overlap(solid, &f->outline, minus(f->start, wall->end))) {
        expect(r->failure, f->crushed && same_place(f->start, f->end),
               BODY " did not leave wall %" PRIu64 ", yet moved or is not crushed", id, wall_id);
        return;
    }
    expect(r->failure, !outlines_overlap(solid, &f->outline, minus(f->end, wall->end)),
           BODY " ends inside wall %" PRIu64, id, wall_id);
    point began = depth_of_shot(r, f) >= 0 ? f->start : point_of(f->edited.world_pos);
    expect(r->failure, side_of(wall, f, began) * side_of(wall, f, f->end) >= 0,
           BODY " got to the other side of wall %" PRIu64, id, wall_id);

    double time;
    for (size_t i = 0; went_by_its_path(f) && i <= f->knots.count; i++) {
        point from = minus(path_corner(f, i, &time), wall->end);
        point to = minus(path_corner(f, i + 1, &time), wall->end);
        double gap = outline_swept_gap(solid, &f->outline, from, to, 0);
        expect(r->failure, gap > -path_error(f), BODY " passed %g deep through wall %" PRIu64, id,
               -gap, wall_id);
    }
}

/* A projectile's own sensors stop no other. */
static bool is_held_by_a_projectile(const referee *r, const figure *f)
{
    while (f && f->body.parent != COLLIDE_NO_ID)
        f = find_figure(r->now, f->body.parent);
    return f && f->body.kind == COLLIDE_PROJECTILE;
}

static void check_projectile(referee *r, const figure *target, const figure *f)
{
    if (is_held_by_a_projectile(r, target) || f->hits || f->crushed || f->at_edge || f->pushed ||
        !is_seen_by_its_path(target) || contact_before(r, target, f))
        return;
    double error, gap = nearest_on_paths(target, f, &error);
    expect(r->failure, gap >= -error, "projectile %" PRIu64 " went into %" PRIu64 " with no hit",
           f->body.id, target->body.id);
}

void check_blocking(referee *r, const figure *obstacle, const figure *mover)
{
    uint64_t id = mover->body.id, other = obstacle->body.id;
    const outline *a = &obstacle->outline, *b = &mover->outline;
    if (obstacle->body.kind == COLLIDE_WALL) {
        check_wall(r, obstacle, mover);
        check_ledge(r, obstacle, mover);
    }
    if (obstacle->body.kind == COLLIDE_WALL || obstacle->body.one_way)
        return;
    bool inside = outlines_overlap(a, b, minus(mover->end, obstacle->end));
    if (mover->body.kind == COLLIDE_PROJECTILE)
        check_projectile(r, obstacle, mover);
    else if (obstacle->body.kind == COLLIDE_PLATFORM)
        expect(r->failure, !inside || mover->crushed,
               BODY " is in platform %" PRIu64 " but not crushed", id, other);
    else
        expect(r->failure, !inside || outlines_overlap(a, b, minus(mover->start, obstacle->start)),
               "solid actors %" PRIu64 " and %" PRIu64 " came to overlap", id, other);
}

/* A walker's ground takes part of a push as a wall does, but makes no hit. */
static bool is_otherwise_free(const figure *f)
{
    const bool walks =
        f->body.response == COLLIDE_WALK && (f->ground.normal.x || f->ground.normal.y);
    return !walks && f->pushers == 1 && !f->hits && !f->crushed && !f->at_edge && !f->body.solid &&
           f->outline.pieces.count == 1;
}

static bool walks_straight(const figure *f)
{
    return !f->pushed && f->body.response != COLLIDE_SLIDE_XY && f->body.response != COLLIDE_WALK &&
           !f->body.nudge;
}

static bool stands_on(const figure *upper, const figure *lower)
{
    return stands(upper) && upper->ground.other == lower->body.id;
}

/* Two that met on the way end flush along the normal of that meeting. A circle that has slid
 * round the other is flush with it sooner, but still on its own side. */
static void check_sides(referee *r, const figure *a, const figure *b)
{
    collide_vec carried;
    piece both = difference(a->outline.pieces.items, b->outline.pieces.items);
    point from = minus(b->start, a->start);
    point to = minus(wanted_end(r, b, &carried), wanted_end(r, a, &carried));
    if (stands_on(a, b) || stands_on(b, a) || !walks_straight(a) || !walks_straight(b) ||
        signed_distance(&both, from) < 0 || first_within(&both, from, to, -1) > 1)
        return;
    point met = along(from, to, first_within(&both, from, to, -1e-6));
    point normal = outward_normal(&both, met), end = minus(minus(b->end, a->end), met);
    if (is_walkable_for(r, b, normal) || is_walkable_for(r, a, times(normal, -1)))
        return; /* one has landed on the other, and may have rolled off its far side */
    double gap = end.x * normal.x + end.y * normal.y, share;
    const bool round = both.radius > 0 || both.count > 0;
    double error = round ? 2 + 1e-4 * hypot(end.x, end.y) : 0.01;
    bool flush = gap >= -error;
    if (round && !flush) {
        point at = minus(b->end, a->end), level = {at.x - normal.x * gap, at.y - normal.y * gap};
        flush = closest_approach(&both, at, level, &share) >= -error;
    }
    expect(r->failure, (normal.x == 0 && normal.y == 0) || (gap <= error && flush),
           "actors %" PRIu64 " and %" PRIu64 " end %g apart along the normal of their meeting",
           a->body.id, b->body.id, gap);
}

static double width_of(const figure *f)
{
    point size = minus(f->outline.bounds.most, f->outline.bounds.least);
    return smaller(size.x, size.y);
}

/* Then it is carried by whatever the other gives way by. */
static bool began_sunk_in(const referee *r, const figure *upper, const figure *lower)
{
    const piece both = difference(lower->outline.pieces.items, upper->outline.pieces.items);
    const point at = minus(upper->start, lower->start), normal = outward_normal(&both, at);
    return signed_distance(&both, at) < 0 && dot_of(normal, normal) > 0 &&
           is_walkable_for(r, upper, normal);
}

void check_parting(referee *r, const figure *a, const figure *b)
{
    if (!is_otherwise_free(a) || !is_otherwise_free(b) || !contact_now(r, a->body.id, b->body.id) ||
        began_sunk_in(r, a, b) || began_sunk_in(r, b, a))
        return;
    double gap = outline_gap(&a->outline, &b->outline, minus(b->end, a->end), 0);
    bool round = !a->outline.is_upright || !b->outline.is_upright;
    double slightest = smaller(width_of(a), width_of(b)) / SLIGHTEST_OVERLAP;
    expect(r->failure, gap >= -(round + slightest),
           "two free actors, %" PRIu64 " and %" PRIu64 ", still overlap by %g", a->body.id,
           b->body.id, -gap);
    check_sides(r, a, b);
}
