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

static bool are_either_side(point from, point to, point a, point b)
{
    return cross_of(minus(to, from), minus(a, from)) * cross_of(minus(to, from), minus(b, from)) <
           0;
}

static bool crosses_segment(const piece *p, point from, point to)
{
    return are_either_side(from, to, p->corners[0], p->corners[1]) &&
           are_either_side(p->corners[0], p->corners[1], from, to);
}

static void claim_passage(claim *c, const collide_query *query, const piece *both, point from,
                          point to)
{
    double share, nearest = closest_approach(both, from, to, &share);
    const bool is_exact = both->radius == 0 && both->count == 0;
    double error = is_exact ? EXACT : ROUND, start = signed_distance(both, from);
    bool enters = nearest < -error, certain = enters;
    if (nearest > error)
        return;
    if (query->type == COLLIDE_CAST) {
        if (!enters && is_exact)
            return;
    } else if (!enters && start == 0) {
        /* From a surface, it leaves, which is no hit, or runs along it, which may be. */
        double length = hypot(to.x - from.x, to.y - from.y);
        if (length > 0 && signed_distance(both, along(from, to, 0.25 / length)) > 0 && is_exact)
            return;
    } else if (is_exact) {
        certain = true;
    }
    const bool crosses = both->count == 2 && both->radius == 0 && crosses_segment(both, from, to);
    certain |= crosses;
    c->may = true;
    c->least = smaller(c->least, first_within(both, from, to, error));
    if (!certain)
        return;
    c->must = true;
    double latest = first_within(both, from, to, -error);
    if (crosses)
        latest = share + ROUND;
    if (query->type == COLLIDE_RAY && is_exact && start != 0)
        latest = smaller(first_within(both, from, to, 0), share);
    c->most = smaller(c->most, latest);
}

static claim claim_of(const collide_query *query, const outline *probe, const piece *pieces,
                      size_t count, point at)
{
    point from = minus(point_of(query->pos), at), to = minus(point_of(query->to), at);
    bool is_point = same_place(probe->bounds.least, probe->bounds.most);
    claim c = {.least = INFINITY, .most = INFINITY};
    double nearest = INFINITY;
    for (size_t i = 0; i < count * probe->pieces.count; i++) {
        piece both = difference(&pieces[i % count], &probe->pieces.items[i / count]);
        if (query->type == COLLIDE_RAY || query->type == COLLIDE_CAST)
            claim_passage(&c, query, &both, from, to);
        else
            nearest = smaller(nearest, signed_distance(&both, from));
    }
    const bool may_be_on_a_seam =
        is_point || (count > 0 && pieces->count == 2 && probe->pieces.count > 1);
    if (query->type == COLLIDE_OVERLAP)
        return (claim){nearest < (is_point ? -EXACT : 0),
                       nearest < 0 || (may_be_on_a_seam && nearest == 0), 0, 0};
    if (query->type == COLLIDE_NEAREST) {
        bool within = nearest < INFINITY && (query->within < 0 || nearest <= query->within);
        return (claim){within, within, larger(nearest, 0) - ROUND, larger(nearest, 0) + ROUND};
    }
    c.least -= 1e-9;
    c.most += 1e-9;
    return c;
}

static void outline_of_probe(outline *out, const collide_query *query)
{
    collide_body body = {.angle = query->angle};
    body.shape = (collide_shape){query->size.x ? COLLIDE_ROUNDED : COLLIDE_CIRCLE, query->size,
                                 .radius = query->radius};
    if (query->polygon.count > 0)
        body.shape = (collide_shape){COLLIDE_POLYGON, .count = (uint32_t)query->polygon.count,
                                     .points = query->polygon.items};
    outline_of(out, &body);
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

/* A map's bounds take in its empty cells. */
static point centre_of(const figure *f)
{
    const collide_shape *map = &f->body.shape;
    if (map->type != COLLIDE_TILES)
        return along(f->outline.bounds.least, f->outline.bounds.most, 0.5);
    const uint32_t rows = map->count / map->columns;
    return plus(point_of(f->body.offset),
                (point){map->size.x / 2.0 * map->columns, map->size.y / 2.0 * rows});
}

static bool is_seen(const figure *f, const collide_query *query, uint32_t mask)
{
    return f->body.enabled && f->body.layer & mask && !lists_id(query->ignore, f->body.id);
}

/* A body whose line passes well inside cover is left out, and one whose line is clear is not. */
static void allow_for_cover(referee *r, const collide_query *query, const figure *target, double at,
                            claim *c)
{
    const frame *seen = frame_at(r, (uint64_t)at);
    const point from = point_of(query->pos);
    const point to = plus(place_at(r, target, at), centre_of(target));
    bool is_uncertain = false;
    for (const figure *f = seen->figures.items; f != array_end(&seen->figures); f++) {
        if (f == target || !is_seen(f, query, query->cover))
            continue;
        const point place = place_at(r, f, at), a = minus(from, place), b = minus(to, place);
        for (const piece *p = f->outline.pieces.items; p != array_end(&f->outline.pieces); p++) {
            double share, nearest = closest_approach(p, a, b, &share);
            /* A line that starts just inside a curve starts up to two steps away instead. */
            const double start = closest_approach(p, a, a, &share);
            if (p->radius > 0 && start < ROUND && start >= -2 - ROUND)
                is_uncertain = true;
            c->must &= nearest > ROUND;
            c->may &= nearest > -ROUND && !(p->count == 2 && crosses_segment(p, a, b));
        }
    }
    if (is_uncertain) {
        c->must = false;
        c->may = true;
    }
}

static bool same_cell(collide_cell a, collide_cell b)
{
    return a.column == b.column && a.row == b.row && a.value == b.value;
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

/* The cell that a result names gives that result alone, and an overlap lists all that it meets. */
static void check_cells(referee *r, const collide_query *query, const outline *probe,
                        const figure *f, point at, const collide_result *result)
{
    const bool is_map = f->body.shape.type == COLLIDE_TILES;
    const collide_cell *cells =
        query->type == COLLIDE_OVERLAP ? result->cells.items : &result->cell;
    const size_t count = query->type == COLLIDE_OVERLAP ? result->cells.count : cells->value != 0;
    const double rank = rank_of(query, result);
    expect(r->failure, is_map == (count > 0), "a result has cells where it should not, or none");
    size_t explained = 0;
    for (size_t i = 0; i < count; i++) {
        bool is_met = false;
        for (const piece *p = f->outline.pieces.items; p != array_end(&f->outline.pieces); p++) {
            const claim c =
                same_cell(p->cell, cells[i]) ? claim_of(query, probe, p, 1, at) : (claim){0};
            is_met |= c.may && rank >= c.least && rank <= c.most;
        }
        explained +=
            is_met && (i == 0 || cells[i - 1].row < cells[i].row ||
                       (cells[i - 1].row == cells[i].row && cells[i - 1].column < cells[i].column));
    }
    expect(r->failure, explained == count, "a query of %" PRIu64 " names a wrong cell", f->body.id);
    for (size_t i = 0; is_map && query->type == COLLIDE_OVERLAP && i < f->outline.pieces.count;
         i++) {
        const piece *p = &f->outline.pieces.items[i];
        bool is_listed = false;
        for (size_t j = 0; j < count; j++)
            is_listed |= same_cell(p->cell, cells[j]);
        expect(r->failure, is_listed || !claim_of(query, probe, p, 1, at).must,
               "an overlap of %" PRIu64 " leaves out a cell", f->body.id);
    }
}

/* Returns the body's result, if it has one. */
static const collide_result *check_claim(referee *r, const collide_query *query,
                                         collide_results results, uint64_t id, claim c)
{
    for (size_t i = 0; i < results.count; i++) {
        if (results.items[i].id != id)
            continue;
        double rank = rank_of(query, &results.items[i]);
        expect(r->failure, c.may, "a query found %" PRIu64 ", which it does not meet", id);
        expect(r->failure, rank >= c.least && rank <= c.most,
               "a query found %" PRIu64 " at %.10g, not from %.10g to %.10g", id, rank, c.least,
               c.most);
        return &results.items[i];
    }
    bool outranked = results.count == most_results(query) &&
                     rank_of(query, &results.items[results.count - 1]) <= c.most;
    expect(r->failure, !c.must || outranked, "a query missed %" PRIu64, id);
    return NULL;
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
        expect(r->failure,
               query->type != COLLIDE_RAY || larger(fabs(off.x), fabs(off.y)) <= 1 + 1e-6,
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
    outline probe = {0};
    outline_of_probe(&probe, query);
    for (const figure *f = seen->figures.items; f != array_end(&seen->figures); f++) {
        if (!is_seen(f, query, query->mask))
            continue;
        const point place = place_at(r, f, at);
        claim c = claim_of(query, &probe, f->outline.pieces.items, f->outline.pieces.count, place);
        if (query->cover && c.may)
            allow_for_cover(r, query, f, at, &c);
        const collide_result *result = check_claim(r, query, results, f->body.id, c);
        if (result)
            check_cells(r, query, &probe, f, place, result);
        found += result != NULL;
    }
    outline_free(&probe);
    expect(r->failure, found == results.count, "a query found a body that it cannot see");
}
