#include "clients/tools/bench/race.h"

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

enum { ROUNDS = 10, MIN_WARM_UP_TICKS = 3 };

void stage_times_add(stage_times *times, const char *name, double ms)
{
    size_t i = 0;
    while (i < times->count && strcmp(times->items[i].name, name) != 0)
        i++;
    if (i == MAX_STAGES)
        return;
    if (i == times->count)
        snprintf(times->items[times->count++].name, sizeof times->items[i].name, "%s", name);
    times->items[i].ms += ms;
}

static int by_size(const void *a, const void *b)
{
    double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

double samples_quantile(samples *s, double share)
{
    CHECK(s->count > 0);
    qsort(s->items, s->count, sizeof *s->items, by_size);
    return s->items[(size_t)round(share * (double)(s->count - 1))];
}

double stopwatch_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

collide_status runner_start(runner *r, collide_error *error)
{
    if (!(r->scene = scene_create(&r->workload)))
        return out_of_memory(error);
    /* An engine that gives no reason ran out of memory. */
    (void)out_of_memory(error);
    r->self = r->engine->create(r->scene, r->options, error);
    return r->self ? COLLIDE_OK : error->code;
}

collide_status runner_tick(runner *r, collide_error *error)
{
    scene_steer(r->scene);
    double began_ms = stopwatch_ms();
    collide_status status = r->engine->tick(r->self, r->scene, error);
    double took_ms = stopwatch_ms() - began_ms;
    if (status)
        return status;
    scene_observe(r->scene);
    return array_push(&r->tick_ms, took_ms) ? COLLIDE_OK : out_of_memory(error);
}

static collide_status tick_unless_interrupted(runner *r, const race_plan *plan,
                                              collide_error *error)
{
    if (plan->interrupted && plan->interrupted())
        return refuse(error, COLLIDE_BUSY, "interrupted");
    return runner_tick(r, error);
}

collide_status runner_warm_up(runner *r, const race_plan *plan, collide_error *error)
{
    collide_status status = runner_start(r, error);
    double deadline_ms =
        stopwatch_ms() + (r->engine->is_peer ? plan->peer_warm_up_ms : plan->warm_up_ms);
    for (; !status && r->warm_up_ticks < WARM_UP_TICKS; r->warm_up_ticks++) {
        if (r->warm_up_ticks >= MIN_WARM_UP_TICKS && stopwatch_ms() > deadline_ms)
            break;
        status = tick_unless_interrupted(r, plan, error);
    }
    if (status)
        return status;
    r->tick_ms.count = 0;
    r->scene->begins = r->scene->results = 0;
    r->scene->travelled = 0;
    return r->engine->stages ? r->engine->stages(r->self, &r->stages, error) : COLLIDE_OK;
}

void runner_stop(runner *r)
{
    size_t ticks = r->tick_ms.count;
    if (r->self)
        r->engine->destroy(r->self);
    scene_destroy(r->scene);
    array_free(&r->tick_ms);
    r->measured_ticks = (uint32_t)ticks;
    r->self = r->scene = NULL;
}

static collide_status take_turn(runner *r, const race_plan *plan, collide_error *error)
{
    double deadline_ms = stopwatch_ms() + plan->measure_ms / ROUNDS;
    collide_status status;
    uint32_t ticks = 0;
    do
        status = tick_unless_interrupted(r, plan, error);
    while (!status && ++ticks < plan->max_ticks / ROUNDS && stopwatch_ms() < deadline_ms);
    if (r->workload.type == SCENE_HORDE)
        r->deepest_overlap = fmax(r->deepest_overlap, scene_deepest_overlap(r->scene));
    return status;
}

/* `stages` holds the totals at the end of the warm-up, and becomes the mean of each tick since. */
static collide_status split_into_stages(runner *r, collide_error *error)
{
    stage_times total = {0};
    collide_status status = r->engine->stages(r->self, &total, error);
    for (size_t i = 0; i < r->stages.count; i++)
        stage_times_add(&total, r->stages.items[i].name, -r->stages.items[i].ms);
    for (size_t i = 0; i < total.count; i++)
        total.items[i].ms /= (double)r->tick_ms.count;
    r->stages = total;
    return status;
}

static collide_status check_work(const runner *r, collide_error *error)
{
    const char *name = r->engine->name, *scene_name = r->workload.name;
    bool pressing = scene_is_pressing(&r->workload);
    if (!(r->stride > (pressing ? 0 : SCENE_STRIDE / 2.0)) || r->begins_a_tick == 0)
        return refuse(error, COLLIDE_INVALID,
                      "in %s, %s moved bodies %.2f units with %.1f begins a tick", scene_name, name,
                      r->stride, r->begins_a_tick);
    if (r->scene->query_count > 0 && r->scene->results < r->tick_ms.count)
        return refuse(error, COLLIDE_INVALID, "in %s, the queries of %s found next to nothing",
                      scene_name, name);
    /* A peer lets bodies sink in, so it fails only if one in a hundred has its centre in a wall. */
    uint32_t in_walls = scene_count_in_walls(r->scene, r->engine->is_peer);
    if (in_walls > (r->engine->is_peer ? r->workload.bodies / 100 : 0))
        return refuse(error, COLLIDE_INVALID, "in %s, %s left %u bodies in walls", scene_name, name,
                      in_walls);
    return COLLIDE_OK;
}

static collide_status sum_up(runner *r, collide_error *error)
{
    double ticks = (double)r->tick_ms.count;
    r->median_ms = samples_quantile(&r->tick_ms, 0.5);
    r->begins_a_tick = (double)r->scene->begins / ticks;
    r->stride = r->scene->travelled / r->scene->moving / ticks;
    collide_status status = r->engine->stages ? split_into_stages(r, error) : COLLIDE_OK;
    return status ? status : check_work(r, error);
}

collide_status race(runner *runners, size_t count, const race_plan *plan, collide_error *error)
{
    collide_status status = COLLIDE_OK;
    for (size_t i = 0; !status && i < count; i++)
        status = runner_warm_up(&runners[i], plan, error);
    for (size_t i = 0; !status && i < ROUNDS * count; i++)
        status = take_turn(&runners[i % count], plan, error);
    for (size_t i = 0; !status && i < count; i++)
        status = sum_up(&runners[i], error);
    for (size_t i = 0; i < count; i++)
        runner_stop(&runners[i]);
    return status;
}
