/* What the daemon says of itself. */
#include "service/ops/ops.h"
#include "service/worlds/free_space.h"
#include "service/worlds/state.h"

#include <string.h>

typedef struct named_count {
    const char *name;
    uint64_t value;
} named_count;

static void counts_write(const wire_map *out, const named_count *counts, size_t length)
{
    for (size_t i = 0; i < length; i++)
        wire_put_uint(wire_key(out, counts[i].name), counts[i].value);
}

collide_status op_hello(world_call *call)
{
    const service_options *options = &call->service->options;
    const named_count limits[] = {
        {"request_bytes", MAX_REQUEST_BYTES},
        {"request_values", MAX_REQUEST_VALUES},
        {"nesting", WIRE_MAX_DEPTH},
        {"ref_bytes", MAX_REF_BYTES},
        {"bodies", COLLIDE_MAX_BODIES},
        {"boxes", COLLIDE_MAX_BOXES},
        {"ancestors", COLLIDE_MAX_ANCESTORS},
        {"tiles", COLLIDE_MAX_TILES},
        {"tag_bytes", COLLIDE_MAX_TAG_BYTES},
        {"coordinate", COLLIDE_MAX_COORDINATE},
        {"intents", MAX_INTENTS},
        {"contacts", COLLIDE_MAX_CONTACTS},
        {"near_pairs", COLLIDE_MAX_NEAR_PAIRS},
        {"searched", COLLIDE_MAX_BOXES_MET},
        {"queries", MAX_QUERIES},
        {"results", COLLIDE_MAX_RESULTS},
        {"looked_at", COLLIDE_MAX_LOOKED_AT},
        {"marks", MAX_MARKS},
        {"mark_bytes", MAX_MARK_BYTES},
        {"mark_bodies", MAX_MARK_BODIES},
        {"labels", STORE_MAX_LABELS},
        {"label_bytes", STORE_MAX_LABEL_BYTES},
        {"submits", MAX_SUBMITS},
        {"submit_bytes", MAX_SUBMIT_BYTES},
        {"sources", STORE_MAX_SOURCES},
        {"queued_requests", MAX_QUEUED_REQUESTS},
        {"queued_reads", MAX_QUEUED_READS},
        {"queued_bytes", MAX_QUEUED_BYTES},
        {"unsent_bytes", MAX_UNSENT_BYTES},
        {"subscriptions", MAX_SUBSCRIPTIONS},
        {"read_ms", READ_DEADLINE_MS},
        {"sql_ms", options->sql_ms},
        {"worlds", options->max_worlds},
    };
    const wire_map *reply = &call->reply;
    wire_put_uint(wire_key(reply, "protocol"), COLLIDE_PROTOCOL_VERSION);
    wire_put_uint(wire_key(reply, "rules"), COLLIDE_RULES_VERSION);
    wire_put_text(wire_key(reply, "version"), COLLIDE_VERSION);
    wire_put_text(wire_key(reply, "publish"), options->publish_endpoint);
    wire_put_bool(wire_key(reply, "read_only"),
                  call->asked->read_only || service_is_read_only(call->service));
    wire_map map = wire_begin_map(wire_key(reply, "limits"));
    counts_write(&map, limits, COUNT_OF(limits));
    return COLLIDE_OK;
}

/* ---- status ---- */

static void counters_write(const wire_map *reply, service *host)
{
    metrics *counters = &host->metrics;
    const named_count counts[] = {
        {"uptime_s", (service_now_ns(host) - host->started_ns) / NS_PER_SECOND},
        {"threads", host->options.workers.count},
        {"memory_bytes", resident_bytes()},
        {"requests", counters->requests},
        {"ticks", counters->ticks},
        {"tick_ns", counters->tick_ns},
        {"clock_overruns", counters->clock_overruns},
        {"storage_failures", counters->storage_failures},
        {"published", counters->published},
        {"dropped_replies", counters->dropped_replies},
        {"hang_ups", counters->hang_ups},
        {"subscriptions", subscriptions_count(&host->publisher.subscriptions)},
        {"queued_bytes", counters->queued_bytes},
        {"unsent_bytes", counters->unsent_bytes},
    };
    counts_write(reply, counts, COUNT_OF(counts));

    wire_map refusals = wire_begin_map(wire_key(reply, "refusals"));
    for (size_t code = COLLIDE_OK + 1; code < COUNT_OF(counters->refusals); code++)
        wire_put_uint(wire_key(&refusals, collide_status_name((collide_status)code)),
                      counters->refusals[code]);

    /* In the order that a tick goes through them. */
    wire_map stages = wire_begin_map(wire_key(reply, "stage_ns"));
    for (unsigned i = 0; i < STAGE_COUNT; i++) {
        unsigned index = i == 0 ? STAGE_DECODE : i <= STAGE_DECODE ? i - 1 : i;
        wire_put_uint(wire_key(&stages, stage_name(index)), counters->stage_ns[index]);
    }
}

static void loaded_write(const wire_map *reply, const world_summaries *loaded)
{
    world_summary total = {0};
    for (size_t i = 0; i < loaded->count; i++) {
        const world_summary *one = &loaded->items[i];
        total.bodies += one->bodies;
        total.contacts += one->contacts;
        total.usage.log_bytes += one->usage.log_bytes;
        total.usage.wal_bytes += one->usage.wal_bytes;
    }
    const named_count counts[] = {
        {"worlds_loaded", loaded->count},     {"bodies", total.bodies},
        {"contacts", total.contacts},         {"log_bytes", total.usage.log_bytes},
        {"wal_bytes", total.usage.wal_bytes},
    };
    counts_write(reply, counts, COUNT_OF(counts));
}

static void storage_write(const wire_map *reply, service *host)
{
    catalog_totals totals = catalog_total(host);
    free_space space = free_space_measure(host);
    const named_count counts[] = {
        {"data_bytes", totals.bytes},
        {"expired_worlds", host->metrics.expired_worlds},
        {"disk_free_bytes", space.bytes},
    };
    counts_write(reply, counts, COUNT_OF(counts));
    wire_put_bool(wire_key(reply, "disk_low"), space.is_low);
}

collide_status op_status(world_call *call)
{
    service *host = call->service;
    world_summaries loaded = {0};
    bool is_whole = registry_summarise(host, &loaded);
    wire_put_text(wire_key(&call->reply, "version"), COLLIDE_VERSION);
    wire_put_text(wire_key(&call->reply, "sync"),
                  host->options.store.full_sync ? "full" : "normal");
    counters_write(&call->reply, host);
    loaded_write(&call->reply, &loaded);
    array_free(&loaded);
    storage_write(&call->reply, host);
    holds_write(wire_key(&call->reply, "holds"), host);
    loaded_worlds_write(host, wire_key(&call->reply, "worlds"));
    return is_whole ? COLLIDE_OK : out_of_memory(call->error);
}
