/* A batch is answered from its newest moment to its oldest, so that all its queries share the work
 * of winding back. Within one tick, those with one mask come together. */
#include "service/core/query/query.h"

#include "proto/base/error.h"
#include "proto/model/ids.h"
#include "service/core/world/validate.h"

#include <inttypes.h>

/* Bodies that a mask shuts out are mostly spared by narrow views, and cost far less if not. Only a
 * batch with very many masks can come across enough of them to matter. */
enum { MASKED_OUT_FOR_ONE = 16 };

void querier_init(querier *q, world_state *w)
{
    *q = (querier){.found.results.memory = &w->heap.memory, .ignored.memory = &w->heap.memory};
    arena_init(&q->found.cells, &w->heap.allocator);
    view_init(&q->present, w);
    view_init(&q->past, w);
    narrow_views_init(&q->narrow, w);
}

void querier_free(querier *q)
{
    view_free(&q->present);
    view_free(&q->past);
    narrow_views_free(&q->narrow);
    array_free(&q->found.results);
    arena_free(&q->found.cells);
    array_free(&q->ignored);
}

static collide_status check_query(const world_state *w, const collide_query *query,
                                  collide_error *error)
{
    const uint32_t precision = w->settings.precision;
    const bool is_ray = query->type == COLLIDE_RAY;
    if ((unsigned)query->type > COLLIDE_NEAREST)
        return refuse_field(error, COLLIDE_INVALID, "type",
                            "type must be ray, cast, overlap or nearest");
    if (isnan(query->at) || isnan(query->within))
        return refuse_field(error, COLLIDE_INVALID, isnan(query->at) ? "at" : "within",
                            "it must be a number");
    if (!is_within(query->pos, COLLIDE_MAX_COORDINATE))
        return refuse_out_of_range(is_ray ? "from" : "pos", precision, error);
    if ((is_ray || query->type == COLLIDE_CAST) && !is_within(query->to, COLLIDE_MAX_COORDINATE))
        return refuse_out_of_range(is_ray ? "to" : "move", precision, error);
    collide_status status = is_ray || query->type == COLLIDE_NEAREST
                                ? COLLIDE_OK
                                : query_shape_check(query, precision, error);
    if (!status && query->at >= 0 &&
        (query->at < (double)world_oldest_tick(w) || query->at > (double)w->tick))
        return refuse_field(error, COLLIDE_NOT_RECORDED, "at",
                            "at must be from %" PRIu64 " to %" PRIu64 ", got %g",
                            world_oldest_tick(w), w->tick, query->at);
    return status;
}

/* Puts every map's cells back or forward from one age to another. */
static void wind_cells(const world_state *w, uint32_t from, uint32_t to)
{
    for (; from < to; from++) {
        const undo_frame *frame = frame_of_age(w, from);
        for (size_t i = frame->cells.count; i-- > 0;)
            frame->cells.items[i].cells->values[frame->cells.items[i].index] =
                frame->cells.items[i].before;
    }
    while (from-- > to) {
        const undo_frame *frame = frame_of_age(w, from);
        for (size_t i = 0; i < frame->cells.count; i++)
            frame->cells.items[i].cells->values[frame->cells.items[i].index] =
                frame->cells.items[i].after;
    }
}

/* A batch that is being answered. Each key has a query's age, and its `item` is the query's number.
 */
typedef struct query_batch {
    const collide_query *queries;
    const sort_key *order;
    size_t count;
    size_t *firsts; /* where each query's results start */
    view_search search;
    uint32_t cells_age;
} query_batch;

/* Readies the view that serves a query, for it and for as many of the following as one span holds.
 */
static view *view_for(querier *q, query_batch *b, size_t at, narrow_view *narrow)
{
    const uint32_t age = (uint32_t)b->order[at].key;
    const size_t rewound = q->past.is_valid ? (size_t)age * q->past.entries.count : 0;
    view *v =
        narrow_view_serves(narrow, &b->queries[b->order[at].item], rewound, &b->search.masked_out)
            ? &narrow->view
        : age == 0 ? &q->present
                   : &q->past;
    if (!v->is_valid || age < v->newest || age > v->oldest) {
        while (age > 0 && at + 1 < b->count && b->order[at + 1].key - age < MAX_VIEW_SPAN)
            at++;
        if (!view_prepare(v, age, (uint32_t)b->order[at].key))
            return NULL;
    }
    v->age = age;
    return v;
}

static collide_status answer_one(querier *q, query_batch *b, size_t at, collide_results *results,
                                 collide_error *error)
{
    const uint32_t number = b->order[at].item;
    const collide_query *query = &b->queries[number];
    narrow_view *narrow = narrow_view_of(&q->narrow, query->mask | query->cover);
    view *v = view_for(q, b, at, narrow);
    q->ignored.count = 0;
    if (!v || !array_append(&q->ignored, query->ignore.items, query->ignore.count))
        return out_of_memory(error);
    wind_cells(v->world, b->cells_age, v->age);
    b->cells_age = v->age;

    b->search.time =
        query->at < 0
            ? 0
            : (int32_t)min_l(millionths(query->at - (double)(uint64_t)query->at), COLLIDE_ONE);
    b->search.mask = query->mask;
    b->search.ignored =
        (collide_ids){q->ignored.items, ids_sort(q->ignored.items, q->ignored.count)};
    b->firsts[number] = q->found.results.count;
    const size_t masked_out = b->search.masked_out;
    if (!probe_view(v, query, &b->search, &q->found))
        return out_of_memory(error);
    narrow->masked_out += b->search.masked_out - masked_out;
    results[number].count = q->found.results.count - b->firsts[number];
    if (q->found.results.count + q->found.cell_count > COLLIDE_MAX_RESULTS ||
        b->search.looked_at + b->search.masked_out / MASKED_OUT_FOR_ONE > COLLIDE_MAX_LOOKED_AT)
        return refuse(error, COLLIDE_LIMIT,
                      "one batch of queries may give %d results and cells, and look at %d bodies; "
                      "narrow them "
                      "or send fewer",
                      COLLIDE_MAX_RESULTS, COLLIDE_MAX_LOOKED_AT);
    return COLLIDE_OK;
}

static collide_status in_query(collide_status status, collide_error *error, size_t number)
{
    if (status)
        error_within(error, "queries[%zu]", number);
    return status;
}

collide_status querier_answer(querier *q, const collide_query *queries, size_t count,
                              collide_results *results, arena *scratch, collide_error *error)
{
    const world_state *w = q->present.world;
    collide_status status = COLLIDE_OK;
    for (size_t i = 0; !status && i < count; i++)
        status = in_query(check_query(w, &queries[i], error), error, i);
    if (status || count == 0)
        return status;
    sort_key *order = sort_keys_in(scratch, count);
    query_batch b = {queries, order, count, .firsts = arena_take(scratch, count, sizeof *b.firsts)};
    if (!order || !b.firsts)
        return out_of_memory(error);
    for (size_t i = 0; i < count; i++)
        order[i] =
            (sort_key){queries[i].at < 0 ? 0 : w->tick - (uint64_t)queries[i].at,
                       (uint64_t)(queries[i].mask | queries[i].cover) << 32 | i, (uint32_t)i};
    sort_keys(order, count);

    array_reset(&q->found.results);
    arena_trim(&q->found.cells);
    q->found.cell_count = 0;
    for (size_t at = 0; !status && at < count; at++)
        status = in_query(answer_one(q, &b, at, results, error), error, order[at].item);
    wind_cells(w, b.cells_age, 0);
    q->bodies_seen = b.search.looked_at + b.search.masked_out;
    for (size_t i = 0; !status && i < count; i++)
        results[i].items = results[i].count > 0 ? q->found.results.items + b.firsts[i] : NULL;
    return status;
}
