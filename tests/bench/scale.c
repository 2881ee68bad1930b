/* How time and memory grow with the world, and what a look into the past costs. */
#include <collide/world.h>
#include <malloc.h>
#include <math.h>

#include "clients/tools/bench/service.h"
#include "tests/bench/bench.h"

/* Returns the larger's median tick, and the smaller's in `usual_ms`. */
static double race_larger(bench *b, const char *name, uint32_t bodies, double *usual_ms)
{
    runner runners[2] = {{.engine = &core_engine, .workload = *workload_named(name)}};
    runners[1] = runners[0];
    runners[1].workload.bodies = bodies;
    must(b, race(runners, COUNT_OF(runners), &b->plan, &b->error));
    *usual_ms = runners[0].median_ms;
    return runners[1].median_ms;
}

void row_growth(bench *b)
{
    uint32_t bodies = b->quick ? 200000 : 1000000;
    double usual_ms, large_ms = race_larger(b, "crowd-10k", bodies, &usual_ms);
    double usual_ns = usual_ms * 1e6 / workload_named("crowd-10k")->bodies,
           large_ns = large_ms * 1e6 / bodies;
    report_figure(b, "growth of crowd", large_ns / usual_ns, "x the time a body at 10k", AT_MOST,
                  2.5, "%.0f ns at %u bodies, %.0f ns at 10k", large_ns, bodies, usual_ns);

    large_ms = race_larger(b, "idle", 1000000, &usual_ms);
    report_figure(b, "growth of idle", large_ms / usual_ms, "x the time at 100k", AT_MOST, 1.5,
                  "%.3f ms at 1M bodies, %.3f ms at 100k", large_ms, usual_ms);
}

static double heap_bytes(void)
{
    struct mallinfo2 heap = mallinfo2();
    return (double)heap.uordblks + (double)heap.hblkhd;
}

static double private_bytes(const collide_client *client)
{
    char text[128];
    snprintf(text, sizeof text, "/proc/%d/status", collide_daemon_pid(client));
    FILE *file = fopen(text, "r");
    CHECK(file);
    double kilobytes = 0;
    while (fgets(text, sizeof text, file) && sscanf(text, "RssAnon: %lf", &kilobytes) != 1)
        ;
    fclose(file);
    return kilobytes * 1024;
}

static void measure_core_memory(bench *b, const workload *w, const char *name, double target)
{
    runner r = {.engine = &core_engine, .workload = *w};
    must(b, runner_warm_up(&r, &b->plan, &b->error));
    double bytes = heap_bytes();
    r.engine->destroy(r.self);
    r.self = NULL;
    bytes -= heap_bytes() + (double)(w->bodies * sizeof(collide_intent));
    runner_stop(&r);
    report_figure(b, name, bytes / w->bodies, "bytes a body", AT_MOST, target,
                  "%.1f MB of heap for %s", bytes / 1e6, w->name);
}

static void measure_daemon_memory(bench *b, const workload *w)
{
    collide_client *empty;
    must(b, collide_start(NULL, &empty, &b->error));
    double empty_bytes = private_bytes(empty);
    collide_disconnect(empty);

    runner r = {.engine = &service_engine, .workload = *w};
    must(b, runner_warm_up(&r, &b->plan, &b->error));
    double bytes = private_bytes(((service *)r.self)->client) - empty_bytes;
    runner_stop(&r);
    report_figure(b, "memory of the daemon", bytes / w->bodies, "bytes a body", AT_MOST, 900,
                  "%.1f MB resident above an empty daemon's %.1f", bytes / 1e6, empty_bytes / 1e6);
}

void row_memory(bench *b)
{
    measure_core_memory(b, workload_named("crowd-100k"), "memory of the core", 400);
    measure_core_memory(b, workload_named("idle"), "memory of the core at rest", 100);
    measure_daemon_memory(b, workload_named("crowd-100k"));
}

enum { RAYS = 100, RAY_LENGTH = 512 };

/* Shots from where bodies stand, each ignoring its shooter. */
static void aim(const scene *s, dice *d, collide_query_def *rays)
{
    for (int i = 0; i < RAYS; i++) {
        const scene_body *from = &s->bodies[dice_below(d, s->workload.bodies)];
        double angle = dice_fraction(d) * 2 * M_PI;
        rays[i] = (collide_query_def){
            .pos = {from->x, from->y},
            .to = {from->x + cos(angle) * RAY_LENGTH, from->y + sin(angle) * RAY_LENGTH},
            .ignore = &from->id,
            .ignore_count = 1,
        };
    }
}

static collide_vec steps_of(collide_xy v)
{
    return (collide_vec){(int32_t)(v.x * SCENE_PRECISION), (int32_t)(v.y * SCENE_PRECISION)};
}

/* Each returns its time, and counts the rays that hit. */
static double shoot_in_core(bench *b, runner *r, const collide_query_def *rays, uint32_t ticks_ago,
                            size_t *hits)
{
    collide_query queries[RAYS];
    collide_results results[RAYS];
    for (int i = 0; i < RAYS; i++) {
        queries[i] = collide_query_default(COLLIDE_RAY);
        queries[i].pos = steps_of(rays[i].pos);
        queries[i].to = steps_of(rays[i].to);
        queries[i].ignore = (collide_ids){rays[i].ignore, 1};
        queries[i].at = (double)(collide_world_tick(core_world(r)) - ticks_ago);
    }
    double began_ms = stopwatch_ms();
    must(b, collide_world_query(core_world(r), queries, RAYS, results, &b->error));
    double took_ms = stopwatch_ms() - began_ms;
    for (int i = 0; i < RAYS; i++)
        *hits += results[i].count;
    return took_ms;
}

static double shoot_in_service(bench *b, runner *r, collide_query_def *rays, uint32_t ticks_ago,
                               size_t *hits)
{
    collide_remote *world = ((service *)r->self)->world;
    collide_answer answers[RAYS];
    for (int i = 0; ticks_ago && i < RAYS; i++)
        rays[i].at = (double)(collide_last_tick(world) - ticks_ago);
    double began_ms = stopwatch_ms();
    must(b, collide_ask(world, rays, RAYS, answers, &b->error));
    double took_ms = stopwatch_ms() - began_ms;
    for (int i = 0; i < RAYS; i++)
        *hits += answers[i].count;
    return took_ms;
}

/* One batch a tick, now and in the past by turns, so that neither gains from the other's work. */
static void measure_rewind(bench *b, runner r, const char *name)
{
    r.workload = *workload_named("crowd-10k");
    must(b, runner_warm_up(&r, &b->plan, &b->error));
    samples now = {0}, past = {0};
    dice d = {1};
    size_t hits = 0, batches = b->quick ? 120 : 600;
    for (size_t i = 0; i < batches; i++) {
        collide_query_def rays[RAYS];
        must(b, runner_tick(&r, &b->error));
        aim(r.scene, &d, rays);
        uint32_t ticks_ago = i % 2 ? 1 + dice_below(&d, SCENE_TICK_RATE - 1) : 0;
        sample(ticks_ago ? &past : &now, r.engine == &core_engine
                                             ? shoot_in_core(b, &r, rays, ticks_ago, &hits)
                                             : shoot_in_service(b, &r, rays, ticks_ago, &hits));
    }
    runner_stop(&r);
    if (hits < batches * RAYS * 3 / 4)
        must(b, refuse(&b->error, COLLIDE_INVALID, "only %zu rays hit anything", hits));
    double now_ms = finish_median(&now), past_ms = finish_median(&past);
    report_figure(b, name, past_ms / now_ms, "x the cost now", AT_MOST, 3,
                  "%d rays in crowd-10k: %.3f ms, now %.3f ms", RAYS, past_ms, now_ms);
}

void row_rewind(bench *b)
{
    collide_settings settings = {.rewind_ticks = SCENE_TICK_RATE};
    measure_rewind(b, (runner){.engine = &core_engine, .options = &settings}, "rewind in the core");
    measure_rewind(b, (runner){.engine = &service_engine}, "rewind in the service");
}
