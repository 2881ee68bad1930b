/* What the daemon says of itself. */
#include "service/ops/ops.h"
#include "service/worlds/reply.h"
#include "service/worlds/state.h"

#include <string.h>

enum { MAX_WORLDS_IN_A_PAGE = 10000 };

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
        {"submits", MAX_SUBMITS},
        {"submit_bytes", MAX_SUBMIT_BYTES},
        {"sources", STORE_MAX_SOURCES},
        {"queued_requests", MAX_QUEUED_REQUESTS},
        {"queued_reads", MAX_QUEUED_READS},
        {"queued_bytes", MAX_QUEUED_BYTES},
        {"unsent_bytes", MAX_UNSENT_BYTES},
        {"subscriptions", MAX_SUBSCRIPTIONS},
        {"read_ms", READ_DEADLINE_MS},
        {"worlds", options->max_worlds},
    };
    const wire_map *reply = &call->reply;
    wire_put_uint(wire_key(reply, "protocol"), COLLIDE_PROTOCOL_VERSION);
    wire_put_uint(wire_key(reply, "rules"), COLLIDE_RULES_VERSION);
    wire_put_text(wire_key(reply, "version"), COLLIDE_VERSION);
    wire_put_text(wire_key(reply, "publish"), options->publish_endpoint);
    wire_put_bool(wire_key(reply, "read_only"), call->asked->read_only || options->files.count > 0);
    wire_map map = wire_begin_map(wire_key(reply, "limits"));
    counts_write(&map, limits, COUNT_OF(limits));
    return COLLIDE_OK;
}

/* ---- worlds ---- */

static wire_map begin_entry(const wire_list *list, const char *name, const store_info *info,
                            bool is_loaded)
{
    wire_map entry = wire_begin_map(wire_item(list));
    wire_put_text(wire_key(&entry, "name"), name);
    wire_put_bool(wire_key(&entry, "loaded"), is_loaded);
    if (info) {
        wire_put_text(wire_key(&entry, "uid"), info->uid.text);
        info_write(&entry, info);
        wire_put_bool(wire_key(&entry, "running"), is_loaded && info->settings.running);
    }
    return entry;
}

static void summary_write(const wire_list *list, const world_summary *summary)
{
    const named_count counts[] = {
        {"bodies", summary->bodies},
        {"contacts", summary->contacts},
        {"queued", summary->queued},
        {"overruns", summary->overruns},
        {"log_bytes", summary->usage.log_bytes},
        {"wal_bytes", summary->usage.wal_bytes},
    };
    wire_map entry = begin_entry(list, summary->name, &summary->info, true);
    wire_put_hash(wire_key(&entry, "epoch"), summary->epoch);
    counts_write(&entry, counts, COUNT_OF(counts));
    wire_put_number(wire_key(&entry, "hash_cell_size"),
                    (double)summary->hash_cell_size / summary->info.settings.precision);
    if (summary->stalled.code != COLLIDE_OK)
        refusal_write(wire_key(&entry, "stalled"), &summary->stalled);
}

static void file_write(const wire_list *list, read_call *call, const char *name)
{
    store_info info;
    collide_error error;
    collide_status status = files_describe(call->service, call->reader, name, &info, &error);
    if (status == COLLIDE_OK) {
        begin_entry(list, name, &info, false);
    } else if (status != COLLIDE_NO_WORLD || call->service->options.files.count > 0) {
        wire_map entry = begin_entry(list, name, NULL, false);
        refusal_write(wire_key(&entry, "error"), &error);
    }
}

static void page_write(read_call *call, const world_names *names, const world_summaries *loaded,
                       const char *first)
{
    wire_list list = wire_begin_list(wire_key(&call->reply, "worlds"));
    size_t written = 0, at = 0;
    for (size_t i = 0; i < names->count; i++) {
        const char *name = names->items[i].text;
        if (strcmp(name, first) < 0 || (i > 0 && strcmp(name, names->items[i - 1].text) == 0))
            continue;
        if (written == MAX_WORLDS_IN_A_PAGE ||
            (written > 0 && call->now_ns() > call->deadline_ns)) {
            wire_put_text(wire_key(&call->reply, "next"), name);
            return;
        }
        while (at < loaded->count && strcmp(loaded->items[at].name, name) < 0)
            at++;
        if (at < loaded->count && strcmp(loaded->items[at].name, name) == 0)
            summary_write(&list, &loaded->items[at]);
        else
            file_write(&list, call, name);
        written++;
    }
}

collide_status op_worlds(read_call *call)
{
    char first[WORLD_NAME_SIZE] = "";
    TRY(WIRE_FIELD(call->error, call->request, "cursor", wire_read_string, first, sizeof first));
    world_names names = {0};
    world_summaries loaded = {0};
    /* A loaded world is listed even if its file has gone, so most names come twice. */
    bool has_room = registry_summarise(call->service, &loaded);
    for (size_t i = 0; has_room && i < loaded.count; i++) {
        world_name name;
        memcpy(name.text, loaded.items[i].name, sizeof name.text);
        has_room = array_push(&names, name);
    }
    collide_status status =
        has_room ? files_list(call->service, &names, call->error) : out_of_memory(call->error);
    if (status == COLLIDE_OK)
        page_write(call, &names, &loaded, first);
    array_free(&names);
    array_free(&loaded);
    return status;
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
    wire_list list = wire_begin_list(wire_key(reply, "worlds"));
    for (size_t i = 0; i < loaded->count; i++) {
        const world_summary *one = &loaded->items[i];
        summary_write(&list, one);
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
    return is_whole ? COLLIDE_OK : out_of_memory(call->error);
}
