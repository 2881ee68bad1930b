/* Queries at ticks that no loaded world remembers. They are answered in order of time, by a world
 * that follows the log from one to the next, or is made afresh where that would be slower. */
#include "service/history/page.h"
#include "service/history/rebuild.h"

#include "proto/base/array.h"

#include <math.h>
#include <string.h>

const wire_field history_query_fields[] = {{.name = "queries", .required = true}, {0}};

/* Rebuilding a world takes about as long as following this many ticks. */
enum { MOST_TICKS_FOLLOWED = 8 };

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
    collide_world *world; /* the reader stands at its tick */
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

/* Brings the job's world to `tick`, having been at `from`. */
static collide_status reach(answering *job, uint64_t from, uint64_t tick)
{
    const uint64_t stands_at = job->world ? collide_world_tick(job->world) : 0;
    if (!job->world || from < collide_world_rewind_start(job->world) ||
        from > stands_at + MOST_TICKS_FOLLOWED) {
        collide_world_destroy(job->world);
        job->world = NULL;
        TRY(store_seek(job->reader, from, job->error));
        if (!(job->world = store_take_memo(job->reader)))
            TRY(history_rebuild(job->reader, &job->info.settings, &job->world, job->error));
    }
    while (collide_world_tick(job->world) < tick)
        TRY(store_apply_next(job->reader, job->world, job->error));
    return COLLIDE_OK;
}

static collide_status ask(answering *job, const pending_query *pending)
{
    const size_t index = pending->index;
    collide_query query = job->queries.items[index];
    collide_results found;
    query.at = pending->at;
    TRY(store_check_time(job->reader, job->error));
    TRY(reach(job, (uint64_t)pending->at, (uint64_t)ceil(pending->at)));
    TRY(collide_world_query(job->world, &query, 1, &found, job->error));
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

/* The reader keeps the last world, so a finished match is rebuilt once and not for each request. */
static collide_status answer_in_order(answering *job, const pending_query *pending, size_t count)
{
    collide_status status = COLLIDE_OK;
    for (size_t i = 0; i < count && !status; i++)
        status = ask(job, &pending[i]);
    if (status)
        collide_world_destroy(job->world);
    else if (job->world)
        store_keep_memo(job->reader, (store_memo){job->world, destroy_world});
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
