/* Holds a query's results against every body, one by one. */
#include <math.h>

#include "tests/core/referee.h"

/* In steps: the referee's own rounding, and what it allows where a circle is involved. */
#define EXACT 1e-7
#define ROUND 1e-3

/* A body must be among the results, or may be, with a time or distance in this range. */
typedef struct claim {
    bool must, may;
    double least, most;
} claim;

static void claim_passage(claim *c, const collide_query *query, const piece *both, point from,
                          point to)
{
    double share, nearest = closest_approach(both, from, to, &share);
    double error = both->radius > 0 ? ROUND : EXACT, start = signed_distance(both, from);
    bool enters = nearest < -error, certain = enters;
    if (nearest > error)
        return;
    if (query->type == COLLIDE_CAST) {
        if (!enters && both->radius == 0)
            return;
    } else if (!enters && start == 0) {
        /* From a surface, it leaves, which is no hit, or runs along it, which may be. */
        double length = hypot(to.x - from.x, to.y - from.y);
        if (length > 0 && signed_distance(both, along(from, to, 0.25 / length)) > 0 &&
            both->radius == 0)
            return;
    } else if (both->radius == 0) {
        certain = true;
    }
    c->may = true;
    c->least = smaller(c->least, first_within(both, from, to, error));
    if (!certain)
        return;
    c->must = true;
    double latest = first_within(both, from, to, -error);
    if (query->type == COLLIDE_RAY && both->radius == 0 && start != 0)
        latest = smaller(first_within(both, from, to, 0), share);
    c->most = smaller(c->most, latest);
}

static claim claim_of(const collide_query *query, const outline *shape, point at)
{
    piece probe = box_piece((collide_vec){0, 0}, query->size);
    probe.radius = query->radius;
    point from = minus(point_of(query->pos), at), to = minus(point_of(query->to), at);
    bool is_point = query->size.x == 0 && query->radius == 0;
    claim c = {.least = INFINITY, .most = INFINITY};
    double nearest = INFINITY;
    for (size_t i = 0; i < shape->pieces.count; i++) {
        piece both = difference(&shape->pieces.items[i], &probe);
        if (query->type == COLLIDE_RAY || query->type == COLLIDE_CAST)
            claim_passage(&c, query, &both, from, to);
        else
            nearest = smaller(nearest, signed_distance(&both, from));
    }
    if (query->type == COLLIDE_OVERLAP)
        return (claim){nearest < 0, nearest < 0 || (is_point && nearest == 0), 0, 0};
    if (query->type == COLLIDE_NEAREST) {
        bool within = nearest < INFINITY && (query->within < 0 || nearest <= query->within);
        return (claim){within, within, larger(nearest, 0) - ROUND, larger(nearest, 0) + ROUND};
    }
    c.least -= 1e-9;
    c.most += 1e-9;
    return c;
}

static point place_at(referee *r, const figure *f, double at)
{
    double time = (at - floor(at)) * COLLIDE_ONE;
    const figure *later = time > 0 ? find_figure(frame_at(r, (uint64_t)at + 1), f->body.id) : NULL;
    if (!later || later->is_new || later->jumped)
        return f->end;
    point place = point_of(collide_path_at(f->body.world_pos, later->body.world_pos,
                                           later->knots.items, later->knots.count, (int32_t)time));
    point off = minus(place, place_on_path(later, time));
    expect(r->failure, larger(fabs(off.x), fabs(off.y)) <= 1,
           "collide_path_at is off the path of %" PRIu64, f->body.id);
    return place;
}

static double rank_of(const collide_query *query, const collide_result *result)
{
    if (query->type == COLLIDE_OVERLAP)
        return 0;
    return query->type == COLLIDE_NEAREST ? result->distance : result->time;
}

static size_t most_results(const collide_query *query)
{
    if (query->type == COLLIDE_NEAREST)
        return query->count;
    return query->all || query->type == COLLIDE_OVERLAP ? SIZE_MAX : 1;
}

/* Returns whether the body is among the results. */
static bool check_claim(referee *r, const collide_query *query, collide_results results,
                        uint64_t id, claim c)
{
    for (size_t i = 0; i < results.count; i++) {
        if (results.items[i].id != id)
            continue;
        double rank = rank_of(query, &results.items[i]);
        expect(r->failure, c.may, "a query found %" PRIu64 ", which it does not meet", id);
        expect(r->failure, rank >= c.least && rank <= c.most,
               "a query found %" PRIu64 " at %.10g, not from %.10g to %.10g", id, rank, c.least,
               c.most);
        return true;
    }
    bool outranked = results.count == most_results(query) &&
                     rank_of(query, &results.items[results.count - 1]) <= c.most;
    expect(r->failure, !c.must || outranked, "a query missed %" PRIu64, id);
    return false;
}

static void check_ranking(referee *r, const collide_query *query, collide_results results)
{
    expect(r->failure, results.count <= most_results(query), "a query has too many results");
    for (size_t i = 0; i < results.count; i++) {
        const collide_result *result = &results.items[i];
        double rank = rank_of(query, result), last = i ? rank_of(query, result - 1) : -1;
        expect(r->failure, last < rank || (i && last == rank && result[-1].id < result->id),
               "a query's results are out of order at %" PRIu64, result->id);
        point off = minus(point_of(result->point),
                          along(point_of(query->pos), point_of(query->to), result->time));
        expect(r->failure, query->type != COLLIDE_RAY || larger(fabs(off.x), fabs(off.y)) <= 1,
               "the point on %" PRIu64 " is not on the ray", result->id);
    }
}

void check_query(referee *r, const collide_query *query)
{
    collide_results results;
    collide_error error;
    if (collide_world_query(r->world, query, 1, &results, &error) != COLLIDE_OK) {
        violate(r->failure, "a query was refused: %s", error.message);
        return;
    }
    check_ranking(r, query, results);

    double at = query->at < 0 ? (double)r->outcome->tick : query->at;
    const frame *seen = frame_at(r, (uint64_t)at);
    size_t found = 0;
    for (size_t i = 0; i < seen->figures.count; i++) {
        const figure *f = &seen->figures.items[i];
        if (f->body.enabled && f->body.layer & query->mask && !lists_id(query->ignore, f->body.id))
            found += check_claim(r, query, results, f->body.id,
                                 claim_of(query, &f->outline, place_at(r, f, at)));
    }
    expect(r->failure, found == results.count, "a query found a body that it cannot see");
}
