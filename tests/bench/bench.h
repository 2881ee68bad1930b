/* A run of the benchmark is a list of rows. Each measures something and holds it to its targets. */
#ifndef TESTS_BENCH_BENCH_H
#define TESTS_BENCH_BENCH_H

#include <jansson.h>
#include <string.h>

#include "tests/bench/engines.h"

typedef struct bench {
    bool quick;
    race_plan plan;
    const char *only_engines; /* names with commas between, or NULL for all */
    const char *release;      /* if set, the folder of an earlier release to race, and no peer */
    json_t *workloads, *features, *figures;
    unsigned met, missed;
    collide_error error;
} bench;

typedef enum bound { AT_LEAST, AT_MOST } bound;

/* Prints and records one figure beside its target. `basis` says what it was worked out from. */
void report_figure(bench *b, const char *name, double value, const char *unit, bound side,
                   double target, const char *basis, ...) PRINTF_LIKE(7);

/* Ends the run with the error in `b`, unless the status is COLLIDE_OK. */
void must(bench *b, collide_status status);

static inline void sample(samples *s, double value)
{
    CHECK(array_push(s, value));
}

/* Also frees them. */
static inline double finish_median(samples *s)
{
    double median = samples_quantile(s, 0.5);
    array_free(s);
    return median;
}

static inline bool is_chosen(const bench *b, const engine *e)
{
    return !b->only_engines || strstr(b->only_engines, e->name);
}

void row_speed(bench *b, const workload *w);
void row_release(bench *b, const workload *w);
void row_release_rooms(bench *b);

bool is_feature(const char *name);
void row_feature(bench *b, const char *name);
void row_features(bench *b);
void row_piles(bench *b);

void row_rooms(bench *b);
void row_relay(bench *b);
void row_catalog(bench *b);
void row_empty_step(bench *b);
void row_tail(bench *b);

void row_growth(bench *b);
void row_memory(bench *b);
void row_log(bench *b);
void row_history(bench *b);
void row_rewind(bench *b);

void row_going_back(bench *b);
void row_wasm(bench *b);

#endif
