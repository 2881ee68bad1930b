/* Queries at ticks that no loaded world remembers. Each `at` gets a world of its own. */
#include "service/history/page.h"
#include "service/history/rebuild.h"

#include "proto/base/array.h"
#include "proto/model/shape.h"

#include <math.h>
#include <string.h>

const wire_field history_query_fields[] = {{.name = "queries", .required = true}, {0}};

typedef struct pending_query {
    double at;
    size_t index;
} pending_query;

typedef struct answering {
    store_reader *reader;
    store_info info;
    query_list queries;
    wire_document *arena;
    collide_results *results;
    size_t result_count;
    collide_error *error;
} answering;

static int compare_pending(const void *left, const void *right)
{
    const pending_query *a = left, *b = right;
    if (a->at != b->at)
        return a->at < b->at ? -1 : 1;
    return (a->index > b->index) - (a->index < b->index);
}

static void *copy_of(wire_document *arena, const void *items, size_t count, size_t item_size)
{
    void *copy = wire_allocate(arena, count, item_size);
    return copy && count > 0 ? memcpy(copy, items, count * item_size) : copy;
}

/* Makes each body stand alone where it is, and own its shape, since the reader will move on. */
static bool detach(collide_body *bodies, size_t count, wire_document *scratch)
{
    for (collide_body *body = bodies; body < bodies + count; body++) {
        collide_shape *shape = &body->shape;
        body->parent = COLLIDE_NO_ID;
        body->pos = body->world_pos;
        body->tag = NULL;
        size_t bytes = shape_data_size(shape);
        if (bytes == 0)
            continue;
        void *room = wire_allocate(scratch, bytes, 1);
        if (!room)
            return false;
        *shape = shape_copy(shape, room);
    }
    return true;
}

static void move_along(collide_body *body, const collide_outcome *next, int32_t time)
{
    collide_ids despawned = next->despawned;
    COLLIDE_LIST(collide_moved) moved = {next->moved.items, next->moved.count};
    COLLIDE_LIST(collide_knot) knots = {next->knots.items, next->knots.count};
    if (narrow_to_id(&despawned, body->id) > 0)
        return;
    collide_vec to = narrow_to_id(&moved, body->id) > 0 ? moved.items->pos : body->pos;
    narrow_to_id(&knots, body->id);
    body->pos = body->world_pos = collide_path_at(body->pos, to, knots.items, knots.count, time);
}

static collide_status rebuild_at(answering *job, double at, wire_document *scratch,
                                 collide_world **world)
{
    uint64_t tick = (uint64_t)at;
    collide_bodies held;
    TRY(store_bodies(job->reader, 0, SIZE_MAX, &held, job->error));
    if (at > (double)tick) {
        const store_tick *next;
        collide_body *bodies = copy_of(scratch, held.items, held.count, sizeof *bodies);
        if (!bodies || !detach(bodies, held.count, scratch))
            return out_of_memory(job->error);
        TRY(store_next(job->reader, &next, job->error));
        for (size_t i = 0; i < held.count; i++)
            move_along(&bodies[i], &next->outcome,
                       (int32_t)lround((at - (double)tick) * COLLIDE_ONE));
        held.items = bodies;
    }
    return history_rebuild(&job->info.settings, tick, held, (collide_contacts){0}, world,
                           job->error);
}

/* They point into a world that may be about to go. False if memory is short. */
static bool keep_results(wire_document *arena, collide_results found, collide_results *kept)
{
    collide_result *results = copy_of(arena, found.items, found.count, sizeof *results);
    *kept = (collide_results){results, found.count};
    for (size_t i = 0; results && i < found.count; i++) {
        size_t count = results[i].cells.count;
        if (count > 0 && !(results[i].cells.items =
                               copy_of(arena, results[i].cells.items, count, sizeof(collide_cell))))
            return false;
    }
    return results != NULL;
}

static void destroy_world(void *world)
{
    collide_world_destroy(world);
}

/* The reader keeps the world of a whole tick, so a finished match is rebuilt once and not for each
 * request. Any other is the caller's to destroy. */
static collide_status find_world(answering *job, double at, wire_document *scratch,
                                 collide_world **world)
{
    bool is_whole = at == floor(at);
    TRY(store_seek(job->reader, (uint64_t)at, job->error));
    *world = is_whole ? store_memo_value(job->reader) : NULL;
    if (*world)
        return COLLIDE_OK;
    TRY(rebuild_at(job, at, scratch, world));
    if (is_whole)
        store_keep_memo(job->reader, (store_memo){*world, destroy_world});
    return COLLIDE_OK;
}

static collide_status ask(answering *job, collide_world *world, size_t index)
{
    collide_query query = job->queries.items[index];
    collide_results found;
    query.at = -1;
    TRY(collide_world_query(world, &query, 1, &found, job->error));
    job->result_count += found.count;
    for (size_t i = 0; i < found.count; i++)
        job->result_count += found.items[i].cells.count;
    if (job->result_count > COLLIDE_MAX_RESULTS)
        return refuse(job->error, COLLIDE_LIMIT,
                      "the queries have more than %d results in all; send fewer at a time",
                      COLLIDE_MAX_RESULTS);
    return keep_results(job->arena, found, &job->results[index]) ? COLLIDE_OK
                                                                 : out_of_memory(job->error);
}

static collide_status answer_in_order(answering *job, const pending_query *pending, size_t count)
{
    collide_status status = COLLIDE_OK;
    for (size_t i = 0; i < count && !status;) {
        double at = pending[i].at;
        wire_document scratch = {0};
        collide_world *world = NULL;
        status = find_world(job, at, &scratch, &world);
        for (; !status && i < count && pending[i].at == at; i++) {
            status = store_check_time(job->reader, job->error);
            if (!status)
                status = ask(job, world, pending[i].index);
        }
        if (world != store_memo_value(job->reader))
            collide_world_destroy(world);
        wire_document_free(&scratch);
    }
    return status;
}

static collide_status check_at(const answering *job, double at, size_t index)
{
    double latest = fmin(ceil(at), 0x1p63);
    collide_status status = store_check_recorded(job->reader, (uint64_t)latest, job->error);
    if (!status)
        status = store_check_recorded(job->reader, (uint64_t)at, job->error);
    if (status)
        error_within(job->error, "queries[%zu].at", index);
    return status;
}

/* A query for the latest tick counts as being at `latest_as`. */
static collide_status answer(answering *job, double latest_as, double before)
{
    pending_query *pending = wire_allocate(job->arena, job->queries.count, sizeof *pending);
    if (!pending)
        return out_of_memory(job->error);
    size_t count = 0;
    for (size_t i = 0; i < job->queries.count; i++) {
        double at = job->queries.items[i].at < 0 ? latest_as : job->queries.items[i].at;
        if (at >= before)
            continue;
        TRY(check_at(job, at, i));
        pending[count++] = (pending_query){at, i};
    }
    qsort(pending, count, sizeof *pending, compare_pending);
    return answer_in_order(job, pending, count);
}

collide_status history_answer(store_reader *reader, query_list queries, double before,
                              wire_document *arena, collide_results *results, collide_error *error)
{
    answering job = {
        .reader = reader, .queries = queries, .arena = arena, .results = results, .error = error};
    TRY(store_reader_info(reader, &job.info, error));
    return answer(&job, INFINITY, before);
}

collide_status history_query(read_call *call)
{
    answering job = {.reader = call->reader, .arena = call->arena, .error = call->error};
    TRY(history_begin(call, &job.info));
    codec in = {.arena = call->arena, .precision = job.info.settings.precision};
    TRY(WIRE_FIELD(call->error, call->request, "queries", queries_read, &in, &job.queries));
    job.results = wire_allocate(call->arena, job.queries.count, sizeof *job.results);
    if (!job.results)
        return out_of_memory(call->error);
    /* The latest tick has no deadline, as it would have none if the world were loaded. */
    double latest = (double)history_latest(call, &job.info);
    bool asks_the_past = false;
    for (size_t i = 0; i < job.queries.count; i++)
        asks_the_past |= job.queries.items[i].at >= 0 && job.queries.items[i].at != latest;
    if (!asks_the_past)
        store_reader_limit(call->reader, NULL, NULL);
    TRY(answer(&job, latest, INFINITY));
    results_write(wire_key(&call->reply, "results"), job.queries, job.results, in.precision);
    return COLLIDE_OK;
}
