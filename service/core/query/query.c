/* Rays, casts, overlaps and nearest. */
#include "proto/base/error.h"
#include "service/core/query/view.h"
#include "service/core/state/validate.h"

#include <inttypes.h>

/* Bodies that one batch may look at, however few of them are results. */
enum { MAX_LOOKED_AT = 16 * COLLIDE_MAX_RESULTS };

typedef struct probe {
    const collide_query *query;
    figure shape;
    wide move;
    double range; /* nearest: how far the present search is complete */
    query_room *room;
    size_t first; /* of its results */
} probe;

static bool add_result(probe *p, collide_result found)
{
    return array_push(&p->room->results, found);
}

static bool precedes(const collide_result *a, const collide_result *b)
{
    if (a->time != b->time)
        return a->time < b->time;
    return a->distance != b->distance ? a->distance < b->distance : a->id < b->id;
}

static int compare_results(const void *a, const void *b)
{
    return precedes(b, a) - precedes(a, b);
}

static bool sweep_probe(const probe *p, const piece *own, const piece *other, impact *found)
{
    hull h = hull_of(own, other);
    if (p->query->type == COLLIDE_RAY)
        return hull_meet(h, (real){0, 0}, real_of(p->move), MEET_GRAZE, 0, found);
    if (!hull_overlaps(h))
        return hull_sweep(h, p->move, found);
    *found = (impact){.inside = true};
    hull_depth(h, &found->normal);
    return true;
}

static bool cast_at(void *context, const sighting *seen)
{
    probe *p = context;
    piece own = figure_sole_piece(&p->shape);
    piece struck = {0};
    impact first = {.share = INFINITY};
    piece other;
    piece_walk walk;
    for (piece_walk_start(&walk, &seen->figure, (swath){own.box, p->move});
         piece_walk_next(&walk, &other);) {
        impact found;
        if (sweep_probe(p, &own, &other, &found) && impact_precedes(&found, &first)) {
            first = found;
            struck = other;
        }
    }
    if (first.share > 1)
        return true;
    own.box = rect_saturated(own.box, wide_nearest(real_times(real_of(p->move), first.share)));
    vec point =
        p->query->type == COLLIDE_RAY ? (vec){own.box.x0, own.box.y0} : pieces_point(&own, &struck);
    return add_result(p, (collide_result){seen->id, first.share + 0.0, 0, point,
                                          normal_in_millionths(first.normal)});
}

/* A point on a seam is inside if there is something on every side of it. */
static bool holds_point(const figure *f, const figure *point)
{
    unsigned quarters = 0;
    pair_walk walk;
    for (pair_walk_start(&walk, point, f, 0); pair_walk_next(&walk);) {
        hull h = hull_of(&walk.a, &walk.b);
        if (h.radius > 0)
            return hull_overlaps(h);
        unsigned sides = (h.x0 < 0 ? 5U : 0) | (h.x1 > 0 ? 10U : 0);
        quarters |= sides & ((h.y0 < 0 ? 3U : 0) | (h.y1 > 0 ? 12U : 0));
    }
    return quarters == 15;
}

static bool overlap_with(void *context, const sighting *seen)
{
    probe *p = context;
    bool is_point = rect_width(p->shape.box) == 0;
    bool overlaps = is_point ? holds_point(&seen->figure, &p->shape)
                             : figures_overlap(&p->shape, &seen->figure);
    return !overlaps || add_result(p, (collide_result){.id = seen->id});
}

static bool measure_to(void *context, const sighting *seen)
{
    probe *p = context;
    double distance = figures_distance(&p->shape, &seen->figure, p->range);
    return distance > p->range ||
           add_result(p, (collide_result){.id = seen->id, .distance = distance});
}

/* Looks ever wider until it has enough. */
static bool find_nearest(view *v, probe *p)
{
    const double everywhere = 4.0 * COLLIDE_MAX_COORDINATE;
    double within = p->query->within < 0 ? everywhere : lesser(p->query->within, everywhere);
    p->range = (double)((int64_t)4 << v->frame->index.column_shift);
    for (;; p->range *= 4) {
        p->range = lesser(p->range, within);
        p->room->results.count = p->first;
        if (!view_search(v, (swath){rect_grown(p->shape.box, round_up(p->range)), {0}}, measure_to,
                         p))
            return false;
        if (p->range == within || p->room->results.count - p->first >= p->query->count)
            return true;
    }
}

/* A long ray that wants only its first hit usually has it near the start. */
static bool find_along(view *v, probe *p)
{
    int64_t length = most(magnitude(p->move.x), magnitude(p->move.y));
    int64_t stretch = p->query->all ? length : (int64_t)2 << v->frame->index.row_shift;
    for (;; stretch *= 4) {
        bool whole = stretch >= length / 2 || v->frame->index.count == 0;
        double share = whole ? 1 : (double)stretch / (double)length;
        swath area = {rect_grown(p->shape.box, 2),
                      wide_nearest(real_times(real_of(p->move), share))};
        p->room->results.count = p->first;
        if (!view_search(v, area, cast_at, p))
            return false;
        for (size_t i = p->first; i < p->room->results.count; i++)
            whole |= p->room->results.items[i].time <= share;
        if (whole)
            return true;
    }
}

static figure shape_of(const collide_query *q)
{
    rect point = {q->pos.x, q->pos.y, q->pos.x, q->pos.y};
    if (q->type == COLLIDE_RAY || q->type == COLLIDE_NEAREST)
        return (figure){.box = point};
    if (q->radius > 0)
        return (figure){.box = rect_grown(point, q->radius), .radius = q->radius};
    return (figure){.box = rect_around(wide_of(q->pos), q->size)};
}

static bool answer(view *v, const collide_query *q)
{
    query_room *room = &v->world->queries;
    room->ignored.count = 0;
    if (!array_append(&room->ignored, q->ignore.items, q->ignore.count))
        return false;
    if (q->ignore.count > 1)
        qsort(room->ignored.items, q->ignore.count, sizeof *q->ignore.items, compare_ids);
    v->mask = q->mask;

    probe p = {q, shape_of(q), wide_between(q->pos, q->to), .room = room,
               .first = room->results.count};
    bool searched = q->type == COLLIDE_NEAREST ? find_nearest(v, &p)
                    : q->type == COLLIDE_OVERLAP
                        ? view_search(v, (swath){p.shape.box, {0}}, overlap_with, &p)
                        : find_along(v, &p);
    size_t count = room->results.count - p.first;
    if (count > 1)
        qsort(room->results.items + p.first, count, sizeof *room->results.items, compare_results);
    size_t wanted = q->type == COLLIDE_NEAREST             ? q->count
                    : q->type == COLLIDE_OVERLAP || q->all ? count
                                                           : 1;
    room->results.count = p.first + (count < wanted ? count : wanted);
    return searched;
}

static collide_status run_query(view *v, const collide_query *q, collide_error *error)
{
    collide_world *w = v->world;
    collide_status status = validate_query(q, w->settings.precision, error);
    if (status)
        return status;
    uint64_t oldest = collide_world_rewind_start(w);
    double at = q->at < 0 ? (double)w->tick : q->at;
    if (at < (double)oldest || at > (double)w->tick) {
        error_write(error, COLLIDE_NOT_RECORDED,
                    "at must be from %" PRIu64 " to %" PRIu64 ", got %g", oldest, w->tick, at);
        error_within(error, "at");
        return COLLIDE_NOT_RECORDED;
    }
    uint64_t whole = q->at < 0 ? w->tick : (uint64_t)at;
    if (!view_move(v, whole, (int32_t)least(millionths(at - (double)whole), COLLIDE_ONE)) ||
        !answer(v, q))
        return out_of_memory(error);
    if (w->queries.results.count > COLLIDE_MAX_RESULTS || v->looked_at > MAX_LOOKED_AT)
        return refuse(error, COLLIDE_LIMIT,
                      "one batch of queries may give %d results and look at %d bodies; narrow them "
                      "or send fewer",
                      COLLIDE_MAX_RESULTS, MAX_LOOKED_AT);
    return COLLIDE_OK;
}

collide_status collide_world_query(collide_world *world, const collide_query *queries, size_t count,
                                   collide_results *results, collide_error *error)
{
    if (count == 0)
        return COLLIDE_OK;
    if (!homes_prepare(world))
        return out_of_memory(error);
    if (world->phase == RESOLVED)
        homes_follow_tick(world);
    query_room *room = &world->queries;
    array_reset(&room->results);
    view v = {.world = world, .tick = world->tick};
    collide_status status = COLLIDE_OK;
    for (size_t i = 0; !status && i < count; i++) {
        size_t before = room->results.count;
        status = run_query(&v, &queries[i], error);
        results[i] = (collide_results){NULL, room->results.count - before};
        if (status)
            error_within(error, "queries[%zu]", i);
    }
    past_wind_cells(&world->past, v.tick, world->tick);
    for (size_t i = 0, first = 0; !status && i < count; first += results[i++].count)
        results[i].items = results[i].count > 0 ? room->results.items + first : NULL;
    return status;
}
