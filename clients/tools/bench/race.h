/* Times engines on their scenes. They take short turns, so that a machine whose speed drifts
 * slows them all alike. */
#ifndef CLIENTS_TOOLS_BENCH_RACE_H
#define CLIENTS_TOOLS_BENCH_RACE_H

#include "clients/tools/bench/scene.h"
#include "proto/base/array.h"
#include "proto/base/error.h"

enum { WARM_UP_TICKS = 120, MAX_STAGES = 24 };

typedef struct stage_times {
    struct {
        char name[24];
        double ms;
    } items[MAX_STAGES];
    size_t count;
} stage_times;

void stage_times_add(stage_times *times, const char *name, double ms);

typedef struct engine {
    const char *name;
    bool is_peer; /* so its walls are soft */
    /* Takes the scene as it stands. `options` is the engine's own. NULL on failure. */
    void *(*create)(scene *s, const void *options, collide_error *error);
    /* All that is timed: give the intents, resolve, and read back every move, begin and end. */
    collide_status (*tick)(void *self, scene *s, collide_error *error);
    /* The time in each stage so far, if it can tell. */
    collide_status (*stages)(void *self, stage_times *times, collide_error *error);
    void (*destroy)(void *self);
} engine;

typedef ARRAY(double) samples;

/* Sorts them. `share` is 0.5 for the median. */
double samples_quantile(samples *s, double share);
double stopwatch_ms(void);

typedef struct runner {
    const struct engine *engine;
    const void *options;
    struct workload workload;

    struct scene *scene;
    void *self;
    uint32_t warm_up_ticks, measured_ticks;
    samples tick_ms;

    /* Of the measured ticks. The stages are means. */
    double median_ms, begins_a_tick, stride;
    double deepest_overlap; /* in a horde */
    stage_times stages;
} runner;

typedef struct race_plan {
    double warm_up_ms, peer_warm_up_ms; /* a warm-up ends here, if it has not already */
    double measure_ms;                  /* for each runner */
    uint32_t max_ticks;
    bool (*interrupted)(void); /* or NULL */
} race_plan;

collide_status runner_start(runner *r, collide_error *error);
/* One whole tick of the game. Adds the engine's time to `tick_ms`. */
collide_status runner_tick(runner *r, collide_error *error);
/* Starts it, and plays ticks that are not measured. */
collide_status runner_warm_up(runner *r, const race_plan *plan, collide_error *error);
/* Frees all but the results. */
void runner_stop(runner *r);

/* Starts, measures and stops each runner. Fails if one did not do the work: its bodies hardly
 * moved, or are in walls. */
collide_status race(runner *runners, size_t count, const race_plan *plan, collide_error *error);

#endif
