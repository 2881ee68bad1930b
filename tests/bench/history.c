/* The size of the log, and how quickly it answers. */
#include <ftw.h>
#include <signal.h>
#include <sys/stat.h>

#include "clients/tools/bench/service.h"
#include "tests/bench/bench.h"

/* A match whose data folder outlasts its daemon. */
typedef struct recording {
    char folder[256];
    collide_daemon_options options;
    runner runner;
    uint32_t ticks;
} recording;

static void record(bench *b, recording *r, const char *name, uint32_t ticks)
{
    const char *parent = getenv("TMPDIR");
    snprintf(r->folder, sizeof r->folder, "%s/collided-bench-XXXXXX", parent ? parent : "/tmp");
    CHECK(mkdtemp(r->folder));
    r->options = (collide_daemon_options){.data = r->folder};
    r->runner = (runner){
        .engine = &service_engine, .options = &r->options, .workload = *workload_named(name)};
    r->ticks = ticks;
    must(b, runner_start(&r->runner, &b->error));
    for (uint32_t tick = 0; tick < ticks; tick++)
        must(b, runner_tick(&r->runner, &b->error));
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status, (void)type, (void)place;
    return remove(path);
}

/* Closing leaves one file, with its snapshots and indexes. */
static void measure_and_discard(bench *b, recording *r, collide_remote *world, const char *name)
{
    char path[sizeof r->folder + 16];
    struct stat file;
    must(b, collide_close(world, &b->error));
    snprintf(path, sizeof path, "%s/" SERVICE_WORLD ".db", r->folder);
    CHECK(stat(path, &file) == 0);
    report_figure(b, name, (double)file.st_size / r->runner.workload.bodies / r->ticks,
                  "bytes a moving body a tick", AT_MOST, 4, "%.1f MB for %u ticks",
                  (double)file.st_size / 1e6, r->ticks);
    nftw(r->folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

void row_log(bench *b)
{
    recording r;
    record(b, &r, "crowd-10k", b->quick ? 900 : 3600);
    measure_and_discard(b, &r, ((service *)r.runner.self)->world, "log of crowd-10k");
    runner_stop(&r.runner);
}

static void report_reads(bench *b, const char *name, samples *times, double target_ms,
                         uint32_t ticks)
{
    double slowest_ms = samples_quantile(times, 1);
    size_t count = times->count;
    report_figure(b, name, slowest_ms, "ms", AT_MOST, target_ms,
                  "the slowest of %zu in %u minutes of crowd-1k; median %.1f ms", count,
                  ticks / SCENE_TICK_RATE / 60, finish_median(times));
}

static void measure_reads(bench *b, recording *r)
{
    enum { READS = 40 };
    collide_remote *world = ((service *)r->runner.self)->world;
    samples states = {0}, contacts = {0};
    dice d = {1};
    for (int i = 0; i < READS; i++) {
        uint64_t at = 1 + dice_below(&d, r->ticks);
        uint64_t id = SCENE_FIRST_ID + dice_below(&d, r->runner.workload.bodies);
        collide_state state;
        collide_spans spans;
        double began_ms = stopwatch_ms();
        must(b, collide_read_state(world, at, NULL, 0, &state, &b->error));
        sample(&states, stopwatch_ms() - began_ms);
        CHECK(state.tick == at && state.bodies.count == r->runner.workload.bodies + 1);

        began_ms = stopwatch_ms();
        must(b, collide_read_contacts(world, &(collide_range){.body = &id}, &spans, &b->error));
        sample(&contacts, stopwatch_ms() - began_ms);
        CHECK(spans.count > 0);
    }
    report_reads(b, "history of any tick's state", &states, 20, r->ticks);
    report_reads(b, "history of one body's contacts", &contacts, 50, r->ticks);
}

void row_history(bench *b)
{
    recording r;
    record(b, &r, "crowd-1k", (b->quick ? 3 : 60) * 60 * SCENE_TICK_RATE);
    measure_reads(b, &r);

    const service *v = r.runner.self;
    uint64_t last_tick = collide_last_tick(v->world);
    CHECK(kill(collide_daemon_pid(v->client), SIGKILL) == 0);
    runner_stop(&r.runner);
    collide_client *client;
    collide_remote *world;
    double began_ms = stopwatch_ms();
    must(b, collide_start(&r.options, &client, &b->error));
    must(b, collide_open(client, SERVICE_WORLD, NULL, &world, &b->error));
    double took_ms = stopwatch_ms() - began_ms;
    CHECK(collide_last_tick(world) == last_tick);
    report_figure(b, "reopening after a kill", took_ms, "ms", AT_MOST, 200,
                  "from starting the daemon to the answer to open");
    measure_and_discard(b, &r, world, "log of crowd-1k");
    collide_disconnect(client);
}
