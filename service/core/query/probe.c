#include "service/core/query/probe.h"

#include "service/core/geometry/contact.h"

typedef struct prober {
    const collide_query *query;
    collider shape;
    vec2l move;
    double range; /* nearest: how far the present search is complete */
    view *view;
    view_search *search;
    result_array *results;
    size_t first; /* of its results */
} prober;

/* Searches an area, and replaces the results so far. */
static bool search_with(prober *p, swept_aabb area, bool (*handle)(void *, const seen_body *))
{
    p->results->count = p->first;
    p->search->handle = handle;
    p->search->context = p;
    return view_find(p->view, &area, p->search);
}

/* ---- Rays and casts ---- */

static bool sweep_probe(const prober *p, const primitive *other, impact *found)
{
    minkowski m = minkowski_of(&p->shape.whole, other);
    if (p->query->type == COLLIDE_RAY)
        return minkowski_meet(&m, &(meet_query){.to = vec2d_of(p->move), .rule = MEET_GRAZE},
                              found);
    if (!minkowski_overlaps(&m))
        return minkowski_sweep(&m, p->move, found);
    *found = (impact){.inside = true};
    minkowski_depth(&m, &found->normal);
    return true;
}

static bool cast_at(void *context, const seen_body *seen)
{
    prober *p = context;
    primitive own = p->shape.whole;
    primitive struck = {0};
    impact first = {.share = INFINITY};
    primitive other;
    primitive_iterator it;
    for (primitives_start(&it, &seen->shape, &(swept_aabb){own.box, p->move});
         primitives_next(&it, &other);) {
        impact found;
        if (sweep_probe(p, &other, &found) && impact_precedes(&found, &first)) {
            first = found;
            struck = other;
        }
    }
    if (first.share > 1)
        return true;
    own.box = aabb_moved_saturating(own.box, share_of_move(p->move, first.share));
    vec2 point =
        p->query->type == COLLIDE_RAY ? aabb_min(own.box) : primitives_point(&own, &struck);
    return array_push(p->results, (collide_result){.id = seen->id,
                                                   .time = first.share + 0.0,
                                                   .point = point,
                                                   .normal = normal_in_millionths(first.normal)});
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

static bool overlap_with(void *context, const seen_body *seen)
{
    prober *p = context;
    const aabb box = p->shape.whole.box;
    bool overlaps = aabb_width(box) == 0 ? collider_holds_point(&seen->shape, aabb_min(box))
                                         : colliders_overlap(&p->shape, &seen->shape);
    return !overlaps || array_push(p->results, (collide_result){.id = seen->id});
}

static bool measure_to(void *context, const seen_body *seen)
{
    prober *p = context;
    double distance = colliders_distance(&p->shape, &seen->shape, p->range);
    return distance > p->range ||
           array_push(p->results, (collide_result){.id = seen->id, .distance = distance});
}

/* It looks ever wider until it has enough. */
static bool find_nearest(prober *p)
{
    const double everywhere = 4.0 * COLLIDE_MAX_COORDINATE;
    const double within = p->query->within < 0 ? everywhere : min_d(p->query->within, everywhere);
    for (p->range = (double)((int64_t)4 << p->view->index.column_shift);; p->range *= 4) {
        p->range = min_d(p->range, within);
        if (!search_with(p, swept_nowhere(aabb_grown(p->shape.whole.box, round_up(p->range))),
                         measure_to))
            return false;
        if (p->range == within || p->results->count - p->first >= p->query->count)
            return true;
    }
}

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

bool probe_view(view *v, const collide_query *query, view_search *search, result_array *results)
{
    prober p = {query,
                collider_of_primitive(query_primitive(query)),
                vec2l_between(query->pos, query->to),
                0,
                v,
                search,
                results,
                results->count};
    size_t wanted = query->all ? SIZE_MAX : 1;
    bool searched;
    if (query->type == COLLIDE_NEAREST) {
        searched = find_nearest(&p);
        wanted = query->count;
    } else if (query->type == COLLIDE_OVERLAP) {
        searched = search_with(&p, swept_nowhere(p.shape.whole.box), overlap_with);
        wanted = SIZE_MAX;
    } else {
        searched = find_along(&p);
    }
    size_t count = results->count - p.first;
    if (count > 1)
        qsort(results->items + p.first, count, sizeof *results->items, compare_results);
    results->count = p.first + (count < wanted ? count : wanted);
    return searched;
}
