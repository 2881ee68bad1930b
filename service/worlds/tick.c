#include "service/worlds/tick.h"

#include "service/history/history.h"
#include "service/worlds/call.h"
#include "service/worlds/reply.h"
#include "service/worlds/state.h"

#include <inttypes.h>
#include <math.h>

/* ---- The log, read on the world's own turn: a step cannot wait for a reader thread ---- */

typedef struct own_read {
    const service *host;
    uint64_t deadline_ns;
    store_reader *reader;
} own_read;

static bool has_expired(void *context)
{
    const own_read *read = context;
    return service_now_ns(read->host) > read->deadline_ns;
}

static collide_status begin_read(own_read *read, const world *self, collide_error *error)
{
    char path[PATH_MAX];
    TRY(store_check_place(self->loaded->file, error));
    TRY(files_path(read->host, self->name, path, error));
    read->reader = store_reader_create(read->host->options.store.vfs);
    if (!read->reader)
        return out_of_memory(error);
    collide_status status = store_reader_begin(read->reader, path, error);
    if (status != COLLIDE_OK)
        store_reader_destroy(read->reader);
    return status;
}

static collide_status end_read(own_read *read, collide_status status)
{
    store_reader_end(read->reader);
    store_reader_destroy(read->reader);
    return status;
}

/* ---- Queries ---- */

static collide_status ask_log_too(service *host, world *self, const tick_order *order,
                                  collide_results *results, collide_error *error)
{
    collide_world *core = self->loaded->core;
    wire_document *arena = &order->asked->document;
    query_list queries = order->queries;

    /* The old ones are blanked and not left out, so that a refusal names the right index. */
    collide_query *recent = wire_allocate(arena, queries.count, sizeof *recent);
    if (!recent)
        return out_of_memory(error);
    collide_query blank = collide_query_default(COLLIDE_OVERLAP);
    blank.mask = 0;
    for (size_t i = 0; i < queries.count; i++)
        recent[i] = query_is_old(core, &queries.items[i]) ? blank : queries.items[i];
    TRY(collide_world_query(core, recent, queries.count, results, error));

    own_read read = {.host = host, .deadline_ns = order->started_ns + READ_DEADLINE_MS * NS_PER_MS};
    TRY(begin_read(&read, self, error));
    store_reader_limit(read.reader, has_expired, &read);
    double before = (double)collide_world_rewind_start(core);
    return end_read(&read, history_answer(read.reader, queries, before, arena, results, error));
}

static collide_status answer_queries(service *host, world *self, const tick_order *order,
                                     const collide_results **answers, collide_error *error)
{
    query_list queries = order->queries;
    if (queries.count == 0)
        return COLLIDE_OK;
    collide_results *results =
        wire_allocate(&order->asked->document, queries.count, sizeof *results);
    if (!results)
        return out_of_memory(error);
    *answers = results;
    if (any_query_is_old(self->loaded->core, queries))
        return ask_log_too(host, self, order, results, error);
    return collide_world_query(self->loaded->core, queries.items, queries.count, results, error);
}

/* ---- A new tick ---- */

static uint32_t layer_of(const void *core, uint64_t id)
{
    collide_body body;
    return collide_world_body(core, id, &body) ? body.layer : 0;
}

static tick_report report_of(const loaded_world *loaded, const collide_outcome *outcome)
{
    return (tick_report){
        .outcome = outcome,
        .precision = loaded->settings.precision,
        .layer_of = layer_of,
        .context = loaded->core,
    };
}

static void write_results(const loaded_world *loaded, const tick_order *order,
                          const collide_results *results)
{
    if (order->has_queries)
        results_write(wire_key(&order->asked->reply, "results"), order->queries, results,
                      loaded->settings.precision);
}

/* Adds the open contacts and the ground to the report, if `want` needs them and it lacks them. */
static collide_status complete(tick_report *report, loaded_world *loaded, uint32_t want,
                               collide_error *error)
{
    if (want & WANT_CONTINUE && !report->contacts.items)
        TRY(collide_world_contacts(loaded->core, &report->contacts, error));
    if (want & WANT_GROUND && !report->ground.items)
        TRY(collide_world_ground(loaded->core, &report->ground, error));
    return COLLIDE_OK;
}

static void fill_reply(void *blanks)
{
    report_fill(blanks);
}

/* All that can still refuse a resolved tick. The reply has its memory before the commit, so that a
 * tick that is committed can always be answered. Long lists are filled in during the commit. */
static collide_status record(service *host, world *self, const tick_order *order, store_tick *row,
                             tick_report *report, collide_error *error)
{
    loaded_world *loaded = self->loaded;
    enum { WORTH_A_HELPER_BYTES = 100 << 10 };
    report_blanks blanks = {0};
    uint64_t since_ns = service_now_ns(host);
    if (order->asked) {
        TRY(answer_queries(host, self, order, &row->results, error));
        if (order->queries.count > 0)
            service_time_stage(host, STAGE_QUERIES, &since_ns);
        TRY(complete(report, loaded, order->form.want, error));
        tick_report reply = *report;
        reply.blanks = &blanks;
        report_write(&order->asked->reply, &reply, &order->form);
        write_results(loaded, order, row->results);
        TRY(reply_reserve_ending(order->asked, error));
        if (blanks.bytes < WORTH_A_HELPER_BYTES)
            report_fill(&blanks);
        service_time_stage(host, STAGE_ENCODE, &since_ns);
    }
    void (*side_job)(void *) = blanks.bytes < WORTH_A_HELPER_BYTES ? NULL : fill_reply;
    collide_status status =
        world_wrote(host, self, store_append_during(loaded->file, row, side_job, &blanks, error));
    service_time_stage(host, STAGE_LOG, &since_ns);
    return status;
}

static void publish(service *host, loaded_world *loaded, tick_report *report)
{
    if (loaded->streams.open.count == 0)
        return;
    uint64_t since_ns = service_now_ns(host);
    collide_error error;
    if (complete(report, loaded, loaded->streams.want, &error) == COLLIDE_OK)
        streams_publish(&loaded->streams, &host->publisher, report,
                        (uint64_t)ceil(loaded->settings.tick_rate));
    else
        streams_skip(&loaded->streams, report->outcome->tick);
    service_time_stage(host, STAGE_PUBLISH, &since_ns);
}

static void count_stages(service *host, const collide_world *core)
{
    collide_stats stats = collide_world_stats(core);
    for (unsigned i = 0; i < COLLIDE_STAGE_COUNT; i++)
        count(&host->metrics.stage_ns[i], stats.stage_ns[i]);
}

collide_status tick_make(service *host, world *self, const tick_order *order, collide_error *error)
{
    loaded_world *loaded = self->loaded;
    const pending *next = &loaded->next;
    store_tick row = {
        .commands = pending_commands(next, order->dt),
        .marks = {next->marks.data, next->marks.size},
        .mark_count = next->mark_count,
        .queries = {order->queries.items, order->queries.count},
        .digest = order->digest,
        .time_ms = host->options.host.wall_ms(),
    };
    TRY(world_may_grow(host, self, error));
    loaded->remembers_step = false;
    TRY(collide_world_resolve(loaded->core, &row.commands, &row.outcome, error));

    tick_report report = report_of(loaded, &row.outcome);
    report.time_ms = row.time_ms;
    report.marks = (wire_bytes){next->marks.data, next->marks.size};
    report.mark_count = next->mark_count;
    collide_status status = record(host, self, order, &row, &report, error);
    if (status != COLLIDE_OK) {
        collide_world_rollback(loaded->core);
        return status;
    }

    metrics_count_tick(&host->metrics, service_now_ns(host) - order->started_ns);
    /* Before the reply, so that whoever subscribes after a tick's answer never gets that tick. */
    streams_refresh(&loaded->streams, &host->publisher);
    registry_show_changes(host, self);
    if (order->asked)
        reply_send(host, order->asked, COLLIDE_OK, NULL);
    publish(host, loaded, &report);
    collide_world_commit(loaded->core);
    count_stages(host, loaded->core);

    pending_rewind(&loaded->next, (pending_level){0});
    loaded->remembers_step = true;
    loaded->last_outcome = row.outcome;
    loaded->last_digest = row.digest;
    return COLLIDE_OK;
}

/* ---- The latest tick again ---- */

static collide_status refuse_other_commands(uint64_t tick, collide_error *error)
{
    error_write(error, COLLIDE_WRONG_TICK,
                "tick %" PRIu64 " was made by other commands; the next is %" PRIu64, tick,
                tick + 1);
    error->tick = tick;
    return wire_in_field(COLLIDE_WRONG_TICK, "tick", error);
}

static collide_status repeat_logged(void *context, const store_tick *row, const tick_report *report,
                                    bool *more, collide_error *error)
{
    const tick_order *order = context;
    *more = false;
    if (row->digest != order->digest)
        return refuse_other_commands(row->outcome.tick, error);
    report_write(&order->asked->reply, report, &order->form);
    write_results(order->asked->world->loaded, order, row->results);
    return COLLIDE_OK;
}

collide_status tick_repeat(service *host, world *self, const tick_order *order,
                           collide_error *error)
{
    loaded_world *loaded = self->loaded;
    uint64_t tick = collide_world_tick(loaded->core);
    wire_put_bool(wire_key(&order->asked->reply, "repeated"), true);
    if (loaded->remembers_step && loaded->last_digest != order->digest)
        return refuse_other_commands(tick, error);

    /* The other lists pointed into the step's request, which is gone. */
    if (loaded->remembers_step && !(order->form.want & ~(WANT_STEP_DEFAULT | WANT_GROUND))) {
        tick_report report = report_of(loaded, &loaded->last_outcome);
        const collide_results *results = NULL;
        TRY(answer_queries(host, self, order, &results, error));
        TRY(complete(&report, loaded, order->form.want, error));
        report_write(&order->asked->reply, &report, &order->form);
        write_results(loaded, order, results);
        return COLLIDE_OK;
    }

    own_read read = {.host = host};
    tick_order context = *order;
    TRY(begin_read(&read, self, error));
    collide_status status = end_read(
        &read, history_walk(read.reader, tick, tick, &order->form, repeat_logged, &context, error));
    return status == COLLIDE_NOT_RECORDED ? refuse_other_commands(tick, error) : status;
}
