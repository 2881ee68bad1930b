/* The metrics in Prometheus's text format. */
#include "service/worlds/free_space.h"
#include "service/worlds/state.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

PRINTF_LIKE(2) static void print(wire_buffer *out, const char *format, ...)
{
    char line[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    wire_put_raw(out, line, strlen(line));
}

static void declare(wire_buffer *out, const char *name, const char *type, const char *help)
{
    print(out, "# HELP collided_%s %s\n# TYPE collided_%s %s\n", name, help, name, type);
}

static void print_one(wire_buffer *out, const char *name, const char *help, uint64_t value)
{
    declare(out, name, strstr(name, "_total") ? "counter" : "gauge", help);
    print(out, "collided_%s %" PRIu64 "\n", name, value);
}

static double seconds(uint64_t ns)
{
    return (double)ns / NS_PER_SECOND;
}

static void print_times(wire_buffer *out, metrics *counters)
{
    declare(out, "tick_seconds", "histogram", "From taking up a tick to sending its reply.");
    uint64_t so_far = 0;
    for (unsigned i = 0; i < TICK_BUCKETS; i++) {
        char bound[32] = "+Inf";
        if (i < TICK_BUCKETS - 1)
            snprintf(bound, sizeof bound, "%g", seconds((uint64_t)TICK_BUCKET_NS << i));
        so_far += counters->tick_buckets[i];
        print(out, "collided_tick_seconds_bucket{le=\"%s\"} %" PRIu64 "\n", bound, so_far);
    }
    print(out, "collided_tick_seconds_sum %.9f\n", seconds(counters->tick_ns));
    print(out, "collided_tick_seconds_count %" PRIu64 "\n", so_far);

    declare(out, "stage_seconds_total", "counter", "Time spent in each stage of a tick.");
    for (unsigned i = 0; i < STAGE_COUNT; i++)
        print(out, "collided_stage_seconds_total{stage=\"%s\"} %.9f\n", stage_name(i),
              seconds(counters->stage_ns[i]));
}

/* Without names, each gauge is the greatest among the worlds, which is all that an alert needs. */
static void print_worlds(wire_buffer *out, const world_summaries *worlds, bool with_names)
{
    static const struct {
        const char *name, *help;
    } gauges[] = {
        {"world_tick", "The world's latest tick."},
        {"bodies", "Bodies in the world."},
        {"contacts", "Open contacts in the world."},
        {"log_bytes", "The size of the world's file."},
        {"wal_bytes", "The size of the world's write-ahead log."},
        {"world_stalled", "1 while the auto clock's tick is being refused."},
    };
    for (size_t i = 0; i < COUNT_OF(gauges); i++) {
        declare(out, gauges[i].name, "gauge", gauges[i].help);
        uint64_t greatest = 0;
        for (size_t w = 0; w < worlds->count; w++) {
            const world_summary *one = &worlds->items[w];
            uint64_t values[COUNT_OF(gauges)] = {
                one->info.tick,       one->bodies,          one->contacts,
                one->usage.log_bytes, one->usage.wal_bytes, one->stalled.code != COLLIDE_OK,
            };
            greatest = values[i] > greatest ? values[i] : greatest;
            if (with_names)
                print(out, "collided_%s{world=\"%s\"} %" PRIu64 "\n", gauges[i].name, one->name,
                      values[i]);
        }
        if (!with_names)
            print(out, "collided_%s %" PRIu64 "\n", gauges[i].name, greatest);
    }
}

static void print_storage(wire_buffer *out, service *self)
{
    catalog_totals totals = catalog_total(self);
    free_space space = free_space_measure(self);
    print_one(out, "worlds", "Worlds in the data folder.", totals.worlds);
    print_one(out, "worlds_finished", "Those that are finished.", totals.finished);
    print_one(out, "data_bytes", "The size of their files and write-ahead logs.", totals.bytes);
    print_one(out, "expired_worlds_total", "Worlds deleted by --keep-days or --max-data-bytes.",
              self->metrics.expired_worlds);
    print_one(out, "disk_free_bytes", "Free space on the data folder's disk.", space.bytes);
    print_one(out, "disk_low", "1 while new worlds are refused for want of space.", space.is_low);
}

static void print_holds(wire_buffer *out, service *host)
{
    hold_summary all[MAX_HOLDS];
    const hold_summary *end = all + holds_summarise(host, all);
    declare(out, "relay_lag_seconds", "gauge", "The age of the oldest thing not yet delivered.");
    for (const hold_summary *one = all; one < end; one++)
        print(out, "collided_relay_lag_seconds{hold=\"%s\"} %.3f\n", one->name,
              seconds(one->lag_ms * NS_PER_MS));
    declare(out, "relay_backlog_worlds", "gauge", "Worlds with something not yet delivered.");
    for (const hold_summary *one = all; one < end; one++)
        print(out, "collided_relay_backlog_worlds{hold=\"%s\"} %" PRIu64 "\n", one->name,
              one->backlog);
    declare(out, "relay_gap_ticks_total", "counter", "Ticks removed before they were delivered.");
    for (const hold_summary *one = all; one < end; one++)
        print(out, "collided_relay_gap_ticks_total{hold=\"%s\"} %" PRIu64 "\n", one->name,
              one->gap_ticks);
}

void service_write_metrics(service *self, bool with_names, wire_buffer *out)
{
    metrics *counters = &self->metrics;
    world_summaries worlds = {0};
    if (!registry_summarise(self, &worlds))
        out->failed = true;

    print_one(out, "requests_total", "Requests answered.", counters->requests);
    declare(out, "refusals_total", "counter", "Requests refused, by error code.");
    for (size_t code = COLLIDE_OK + 1; code < COUNT_OF(counters->refusals); code++)
        print(out, "collided_refusals_total{code=\"%s\"} %" PRIu64 "\n",
              collide_status_name((collide_status)code), (uint64_t)counters->refusals[code]);
    print_one(out, "ticks_total", "Ticks committed.", counters->ticks);
    print_times(out, counters);
    print_one(out, "clock_overruns_total", "Ticks that an auto clock had no time for.",
              counters->clock_overruns);
    print_one(out, "storage_failures_total", "Writes to a world's file that failed.",
              counters->storage_failures);
    print_one(out, "published_total", "Messages published.", counters->published);
    print_one(out, "dropped_replies_total", "Replies whose client was gone or not reading.",
              counters->dropped_replies);
    print_one(out, "hang_ups_total",
              "Peers cut off for not reading, or for too many subscriptions.", counters->hang_ups);
    print_one(out, "subscriptions", "Distinct prefixes that someone subscribes to.",
              subscriptions_count(&self->publisher.subscriptions));
    print_one(out, "queued_bytes", "Requests that wait for an answer.", counters->queued_bytes);
    print_one(out, "unsent_bytes", "Replies and messages that wait for their peers.",
              counters->unsent_bytes);
    print_one(out, "memory_bytes", "Resident memory.", resident_bytes());
    print_storage(out, self);
    print_holds(out, self);
    print_one(out, "worlds_loaded", "Worlds in memory.", worlds.count);
    print_worlds(out, &worlds, with_names);
    array_free(&worlds);
}
