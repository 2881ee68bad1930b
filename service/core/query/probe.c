#include "service/core/query/probe.h"

#include "service/core/geometry/body_collider.h"
#include "service/core/geometry/contact.h"
#include "service/core/geometry/seams.h"
#include "service/core/query/cover.h"

typedef struct prober {
    const collide_query *query;
    collider shape;
    vec2l move;
    double range; /* nearest: how far the present search is complete */
    view *view;
    view_search *search;
    result_array *results;
    size_t first; /* of its results */
    findings *found;
    ARRAY(target) targets; /* with `cover`: one for each result */
    cover_room cover;
} prober;

/* Searches an area, and replaces the results so far. */
static bool search_with(prober *p, swept_aabb area, bool (*handle)(void *, const seen_body *))
{
    p->results->count = p->first;
    p->targets.count = 0;
    p->search->handle = handle;
    p->search->context = p;
    return view_find(p->view, &area, p->search);
}

/* ---- Rays and casts ---- */

static bool sweep_probe(const prober *p, const collider *shape, const primitive *own,
                        const primitive *other, impact *found)
{
    minkowski m = minkowski_of(own, other);
    if (p->query->type == COLLIDE_RAY)
        return minkowski_meet(&m, &(meet_query){.to = vec2d_of(p->move), .rule = MEET_GRAZE},
                              found);
    const bool is_seamed = may_meet_in_seam(own, other);
    if (!minkowski_overlaps(&m) && !(is_seamed && lies_in_seam(&p->shape, shape, own, other)))
        return minkowski_sweep(&m, p->move, found) ||
               (is_seamed &&
                enters_seam(&p->shape, shape, own, other, (vec2d){0, 0}, vec2d_of(p->move), found));
    *found = (impact){.inside = true};
    minkowski_depth(&m, &found->normal);
    return true;
}

static vec2 point_struck(const prober *p, primitive own, const primitive *struck,
                         const impact *first)
{
    const bool is_ray = p->query->type == COLLIDE_RAY;
    own.box = aabb_moved_saturating(own.box, share_of_move(p->move, first->share));
    const vec2 nearest = is_ray ? aabb_min(own.box) : primitives_point(&own, struck);
    const vec2 before = first->inside ? nearest : point_before_face(struck, nearest, first->normal);
    if (!is_ray || vec2_equal(before, nearest))
        return before;
    /* A ray's point stays within a step of the ray. A corner needs no rounding, and its normal may
     * be that of another piece. */
    const vec2d exact = vec2d_scale(vec2d_of(p->move), first->share);
    const vec2d rounding = vec2d_sub(exact, vec2d_of(share_of_move(p->move, first->share)));
    if (dot(rounding, rounding) < 1e-12)
        return struck->polygon && struck->polygon->count > 2 ? nearest : before;
    const vec2 outward = vec2_add(p->query->pos, vec2l_toward(exact, first->normal));
    const vec2 clear = point_before_face(struck, outward, first->normal);

    /* Where a chain crosses itself, the normal may be the other line's, and lead too far. */
    const vec2d off = vec2d_sub(vec2d_of(vec2l_between(p->query->pos, clear)), exact);
    return max_d(fabs(off.x), fabs(off.y)) <= 1 + 1e-6 ? clear : outward;
}

static bool cast_at(void *context, const seen_body *seen)
{
    prober *p = context;
    primitive own = p->shape.whole;
    primitive struck = {0};
    impact first = {.share = INFINITY};
    bool is_tied = false;
    pair_iterator it;
    for (primitive_pairs_start_moving(&it, &p->shape, &seen->shape, (vec2l){0, 0}, p->move, 0);
         primitive_pairs_next(&it);) {
        impact found;
        if (!sweep_probe(p, &seen->shape, &it.a, &it.b, &found) || found.share > first.share)
            continue;
        /* A ray that runs down the side of a whole tile meets the slope on top of it. */
        is_tied = found.share == first.share;
        if (is_tied && !it.b.polygon != !struck.polygon ? it.b.polygon != NULL
                                                        : impact_precedes(&found, &first)) {
            first = found;
            own = it.a;
            struck = it.b;
        }
    }
    if (first.share > 1)
        return true;
    if (is_tied && !first.inside && !first.is_curve && !vec2l_is_zero(p->move))
        normal_at_corner(&p->shape, &seen->shape, vec2d_scale(vec2d_of(p->move), first.share),
                         vec2d_of(p->move), &first.normal);
    const vec2 point = point_struck(p, own, &struck, &first);
    return array_push(p->results,
                      (collide_result){.id = seen->id,
                                       .time = first.share + 0.0,
                                       .point = point,
                                       .normal = normal_in_millionths(first.normal),
                                       .cell = collider_cell(&seen->shape, struck.cell)});
}

/* A long ray that wants only its first hit usually has it near the start, so it looks ever further.
 */
static bool find_along(prober *p)
{
    const sap *index = &p->view->index;
    const int64_t length = max_l(abs_l(p->move.x), abs_l(p->move.y));
    for (int64_t stretch = p->query->all || index->count == 0 ? length
                                                              : (int64_t)2 << index->row_shift;
         ; stretch *= 4) {
        bool is_done = stretch >= length / 2;
        double share = is_done ? 1 : (double)stretch / (double)length;
        if (!search_with(
                p, (swept_aabb){aabb_grown(p->shape.whole.box, 2), share_of_move(p->move, share)},
                cast_at))
            return false;
        for (size_t i = p->first; i < p->results->count; i++)
            is_done |= p->results->items[i].time <= share;
        if (is_done)
            return true;
    }
}

/* ---- Overlaps and nearest ---- */

static bool result_precedes(const collide_result *a, const collide_result *b)
{
    if (a->time != b->time)
        return a->time < b->time;
    return a->distance != b->distance ? a->distance < b->distance : a->id < b->id;
}

static int compare_results(const void *a, const void *b)
{
    return result_precedes(b, a) - result_precedes(a, b);
}

static int compare_targets(const void *a, const void *b)
{
    const target *one = a;
    const target *other = b;
    return (one->id > other->id) - (one->id < other->id);
}

/* Puts the results in order, and keeps so many of those that are not behind cover. */
static bool keep_first(prober *p, size_t wanted)
{
    const size_t count = p->results->count - p->first;
    if (count == 0)
        return true;
    collide_result *results = p->results->items + p->first;
    if (count > 1)
        qsort(results, count, sizeof *results, compare_results);
    if (p->targets.count > 1)
        qsort(p->targets.items, count, sizeof *p->targets.items, compare_targets);
    size_t kept = p->targets.count > 0 ? 0 : count;
    for (size_t i = 0;
         i < p->targets.count && kept < wanted && p->search->looked_at <= COLLIDE_MAX_LOOKED_AT;
         i++) {
        const target *found = bsearch(&(target){.id = results[i].id}, p->targets.items, count,
                                      sizeof *found, compare_targets);
        bool is_covered;
        if (!find_cover(p->view, p->search, p->query, found, &p->cover, &is_covered))
            return false;
        results[kept] = results[i];
        kept += !is_covered;
    }
    p->results->count = p->first + (kept < wanted ? kept : wanted);
    return true;
}

static bool add_result(prober *p, const seen_body *seen, collide_result result)
{
    return array_push(p->results, result) &&
           (!p->query->cover || array_push(&p->targets, target_of(seen)));
}

static bool is_point(const prober *p)
{
    return aabb_width(p->shape.whole.box) == 0;
}

/* A point on a seam is in the cells on both sides of it. */
static bool overlaps_part(const prober *p, const primitive *part)
{
    const collider tile = collider_of_primitive(*part);
    uint32_t cell = 0;
    return is_point(p) ? colliders_distance(&p->shape, &tile, 0, &cell) == 0
                       : colliders_overlap(&p->shape, &tile);
}

static bool list_cells(prober *p, const collider *map, collide_result *result)
{
    ARRAY(collide_cell) cells = {.memory = &p->found->cells.memory};
    uint32_t last = UINT32_MAX;
    primitive_iterator it;
    primitive part;
    for (primitives_start(&it, map, &(swept_aabb){.box = p->shape.whole.box});
         !result->has_more_cells && primitives_next(&it, &part);) {
        if (part.cell == last || !overlaps_part(p, &part))
            continue;
        last = part.cell;
        result->has_more_cells = cells.count == COLLIDE_MAX_RESULT_CELLS;
        if (!result->has_more_cells && !array_push(&cells, collider_cell(map, part.cell)))
            return false;
    }
    result->cells.items = cells.items;
    result->cells.count = cells.count;
    p->found->cell_count += cells.count;
    return true;
}

static bool overlap_with(void *context, const seen_body *seen)
{
    prober *p = context;
    collide_result result = {.id = seen->id};
    if (is_point(p) ? !collider_holds_point(&seen->shape, vec2d_of(vec2l_of(p->query->pos)))
                    : !colliders_overlap(&p->shape, &seen->shape))
        return true;
    return (!collider_is_map(&seen->shape) || p->found->cell_count > COLLIDE_MAX_RESULTS ||
            list_cells(p, &seen->shape, &result)) &&
           add_result(p, seen, result);
}

static bool measure_to(void *context, const seen_body *seen)
{
    prober *p = context;
    uint32_t cell = 0;
    double distance = colliders_distance(&p->shape, &seen->shape, p->range, &cell);
    /* Compilers differ on the sign of a zero from max_d, and adding zero removes it. */
    return distance > p->range ||
           add_result(p, seen,
                      (collide_result){.id = seen->id,
                                       .distance = distance + 0.0,
                                       .cell = collider_cell(&seen->shape, cell)});
}

/* It looks ever wider until it has enough. */
static bool find_nearest(prober *p)
{
    const double everywhere = 4.0 * COLLIDE_MAX_COORDINATE;
    const double within = p->query->within < 0 ? everywhere : min_d(p->query->within, everywhere);
    for (p->range = (double)((int64_t)4 << p->view->index.column_shift);; p->range *= 4) {
        p->range = min_d(p->range, within);
        if (!search_with(p, swept_nowhere(aabb_grown(p->shape.whole.box, round_up(p->range))),
                         measure_to) ||
            !keep_first(p, p->query->count))
            return false;
        if (p->range == within || p->results->count - p->first >= p->query->count)
            return true;
    }
}

static bool answer(prober *p)
{
    if (p->query->type == COLLIDE_NEAREST)
        return find_nearest(p);
    if (p->query->type == COLLIDE_OVERLAP)
        return search_with(p, swept_nowhere(p->shape.whole.box), overlap_with) &&
               keep_first(p, SIZE_MAX);
    return find_along(p) && keep_first(p, p->query->all ? SIZE_MAX : 1);
}

bool probe_view(view *v, const collide_query *query, view_search *search, findings *found)
{
    memory_source *memory = found->results.memory;
    const collide_body asked = body_of_query(query);
    body_collider shape;
    if (!body_collider_init(&shape, &asked, query->pos, memory))
        return false;
    prober p = {query,
                shape.shape,
                vec2l_between(query->pos, query->to),
                .view = v,
                .search = search,
                .results = &found->results,
                .first = found->results.count,
                .found = found,
                .targets.memory = memory,
                .cover = {.near.memory = memory, .grazes.memory = memory}};
    const bool answered = answer(&p);
    array_free(&p.targets);
    array_free(&p.cover.near);
    array_free(&p.cover.grazes);
    body_collider_free(&shape);
    return answered;
}
