#include <math.h>

#include "clients/tools/bench/service.h"
#include "clients/tools/ctl/commands.h"
#include "clients/tools/ctl/table.h"

static double rounded(double ms)
{
    return round(ms * 1000) / 1000;
}

static json_t *row_of(const runner *r)
{
    json_t *stages = json_object();
    size_t slowest = 0;
    for (size_t i = 0; i < r->stages.count; i++) {
        double ms = r->stages.items[i].ms;
        json_object_set_new(stages, r->stages.items[i].name, json_real(rounded(ms)));
        slowest = ms > r->stages.items[slowest].ms ? i : slowest;
    }
    return json_pack("{ss si sf si ss so}", "workload", r->workload.name, "bodies",
                     (int)workload_size(&r->workload), "median_ms", rounded(r->median_ms),
                     "ticks_a_second", (int)(1000 / r->median_ms), "slowest_stage",
                     r->stages.items[slowest].name, "stages_ms", stages);
}

static bool refuse_workload(ctl *c, const char *name)
{
    char names[256] = "";
    for (const workload *w = workloads; w->name; w++) {
        size_t used = strlen(names);
        snprintf(names + used, sizeof names - used, "%s%s", used ? ", " : "", w->name);
    }
    return ctl_misuse(c, "there is no workload '%s'; choose one of %s", name, names);
}

static bool run_bench(ctl *c)
{
    const char *name = ctl_operand(c, 0);
    const workload *first = name ? workload_named(name) : workloads;
    double seconds = 1;
    if (!first)
        return refuse_workload(c, name);
    if (!ctl_number(c, "seconds", 0.01, 3600, &seconds))
        return false;

    size_t count = 1;
    while (!name && first[count].name)
        count++;
    race_plan plan = {.warm_up_ms = INFINITY,
                      .measure_ms = seconds * 1000,
                      .max_ticks = UINT32_MAX,
                      .interrupted = ctl_interrupted};
    table t = table_for(c, ctl_switch(c, "json")
                               ? "workload bodies median_ms ticks_a_second slowest_stage stages_ms"
                               : "workload bodies median_ms ticks_a_second slowest_stage");
    collide_error error;
    collide_status status = COLLIDE_OK;
    for (size_t i = 0; i < count && !status; i++) {
        runner r = {.engine = &service_engine, .workload = first[i]};
        ctl_progress(c, "measuring", i, count);
        status = race(&r, 1, &plan, &error);
        if (!status)
            table_add(&t, row_of(&r));
    }
    ctl_progress_end(c);
    return table_finish(c, &t, !status || ctl_refused(c, &error), NULL);
}

static const ctl_option options[] = {
    {"seconds", "N", "how long to measure each workload (1)"},
    {0},
};

const ctl_command bench_command = {
    .name = "bench",
    .operands = "[WORKLOAD]",
    .summary = "Measure this machine",
    .details =
        "Plays the benchmark's workloads, or the one named, on a private daemon whose log is in "
        "TMPDIR. A tick is a client's whole round trip, committed to the log. With --json it "
        "also gives the mean time of each stage.",
    .example = "bench crowd-10k",
    .traits = CTL_TABLE,
    .options = options,
    .run = run_bench,
};
