/* One workload on every engine, against the faster peer. */
#include <math.h>
#include <string.h>

#include "clients/tools/bench/service.h"
#include "tests/bench/bench.h"

/* Soft contacts and exact ones begin at different rates, but not this different. */
#define MOST_BEGINS_RATIO 10
#define MOST_CROWD_OVERLAP 0.25

static const engine *const engines[] = {&core_engine, &service_engine, &box2d_engine,
                                        &chipmunk_tree_engine, &chipmunk_hash_engine};

/* Times the peer's speed. */
static const struct target {
    const char *workload;
    double core, service;
} targets[] = {
    {"crowd-1k", 11, 3},      {"crowd-10k", 20, 16}, {"crowd-100k", 30, 25}, {"overlap-10k", 14, 7},
    {"overlap-100k", 20, 16}, {"bullets", 8, 5},     {"idle", 35, 15},       {"mixed", 10, 7},
    {"horde", 4, 3.5},        {"shooter", 5, 3},     {"hills", 5, 3},
};

static double target_of(const runner *r)
{
    size_t i = 0;
    while (strcmp(targets[i].workload, r->workload.name) != 0)
        CHECK(++i < COUNT_OF(targets));
    return r->engine == &core_engine ? targets[i].core : targets[i].service;
}

static json_t *report_runner(const runner *r)
{
    printf("  %-14s %9.3f ms   %3u + %4u ticks, %.1f begins and %.2f units a tick", r->engine->name,
           r->median_ms, r->warm_up_ticks, r->measured_ticks, r->begins_a_tick, r->stride);
    if (r->workload.type == SCENE_HORDE)
        printf(", overlap %.2f", r->deepest_overlap);
    json_t *stages = json_object();
    for (size_t i = 0; i < r->stages.count; i++) {
        printf("%s%s %.3f", i % 6 ? ", " : "\n      ", r->stages.items[i].name,
               r->stages.items[i].ms);
        json_object_set_new(stages, r->stages.items[i].name, json_real(r->stages.items[i].ms));
    }
    putchar('\n');
    return json_pack("{sf si si sf sf sf so}", "median_ms", r->median_ms, "warm_up_ticks",
                     r->warm_up_ticks, "ticks", r->measured_ticks, "begins", r->begins_a_tick,
                     "stride", r->stride, "overlap", r->deepest_overlap, "stages_ms", stages);
}

static void compare(bench *b, const runner *ours, const runner *peer)
{
    char name[64];
    const char *row = ours->workload.name;
    double begins_ratio = ours->begins_a_tick / peer->begins_a_tick;
    if (fmax(begins_ratio, 1 / begins_ratio) > MOST_BEGINS_RATIO &&
        !scene_is_pressing(&ours->workload))
        must(b, refuse(&b->error, COLLIDE_INVALID, "in %s, %s and %s differ in their begins", row,
                       ours->engine->name, peer->engine->name));
    snprintf(name, sizeof name, "%s %s", row, ours->engine->name);
    report_figure(b, name, peer->median_ms / ours->median_ms, "x the peer's speed", AT_LEAST,
                  target_of(ours), "%.3f ms, %s %.3f ms", ours->median_ms, peer->engine->name,
                  peer->median_ms);
    if (ours->workload.type == SCENE_HORDE && ours->engine == &core_engine)
        report_figure(b, "horde overlap", ours->deepest_overlap, "of a width", AT_MOST,
                      MOST_CROWD_OVERLAP, "%s %.2f", peer->engine->name, peer->deepest_overlap);
}

void row_speed(bench *b, const workload *w)
{
    runner runners[COUNT_OF(engines)];
    size_t count = 0;
    for (size_t i = 0; i < COUNT_OF(engines); i++)
        if (is_chosen(b, engines[i]))
            runners[count++] = (runner){.engine = engines[i], .workload = *w};
    if (count == 0)
        must(b, refuse(&b->error, COLLIDE_INVALID, "'%s' names no engine", b->only_engines));
    must(b, race(runners, count, &b->plan, &b->error));

    json_t *results = json_object();
    const runner *peer = NULL;
    for (size_t i = 0; i < count; i++) {
        json_object_set_new(results, runners[i].engine->name, report_runner(&runners[i]));
        if (runners[i].engine->is_peer && (!peer || runners[i].median_ms < peer->median_ms))
            peer = &runners[i];
    }
    json_object_set_new(b->workloads, w->name, results);
    for (size_t i = 0; peer && i < count; i++)
        if (!runners[i].engine->is_peer)
            compare(b, &runners[i], peer);
}
