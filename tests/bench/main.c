#include <getopt.h>
#include <stdarg.h>
#include <string.h>
#include <unistd.h>

#include "tests/bench/bench.h"

static const struct row {
    const char *name;
    void (*run)(bench *b);
} other_rows[] = {
    {"rooms", row_rooms},     {"empty-step", row_empty_step}, {"tail", row_tail},
    {"growth", row_growth},   {"memory", row_memory},         {"log", row_log},
    {"history", row_history}, {"rewind", row_rewind},         {"going-back", row_going_back},
    {"wasm", row_wasm},       {"features", row_features},     {"relay", row_relay},
    {"catalog", row_catalog}, {"piles", row_piles},
};

void must(bench *b, collide_status status)
{
    if (status == COLLIDE_OK)
        return;
    fprintf(stderr, "bench: %s %s\n", b->error.message, b->error.path);
    exit(1);
}

void report_figure(bench *b, const char *name, double value, const char *unit, bound side,
                   double target, const char *basis, ...)
{
    char text[256];
    va_list arguments;
    va_start(arguments, basis);
    vsnprintf(text, sizeof text, basis, arguments);
    va_end(arguments);
    bool met = side == AT_LEAST ? value >= target : value <= target;
    const char *words = side == AT_LEAST ? "at least" : "at most";
    *(met ? &b->met : &b->missed) += 1;
    printf("  %-6s %s: %.2f %s; target %s %g (%s)\n", met ? "met" : "MISSED", name, value, unit,
           words, target, text);
    json_array_append_new(b->figures, json_pack("{ss sf ss ss sf sb ss}", "name", name, "value",
                                                value, "unit", unit, "bound", words, "target",
                                                target, "met", met, "basis", text));
}

static int usage(FILE *out)
{
    fputs("Usage: bench [--quick] [--json FILE] [--engines A,B] [--ticks N] [--release DIR]\n"
          "             [ROW...]\n\n"
          "  --quick        short runs, and smaller scenes where a row allows\n"
          "  --json FILE    also write the results there\n"
          "  --engines A,B  of core, service, box2d, chipmunk-tree and chipmunk-hash\n"
          "  --ticks N      measure that many ticks, however long they take\n"
          "  --release DIR  race only an earlier release's engine.so and collided, which are "
          "there\n\n"
          "Rows:",
          out);
    for (const workload *w = workloads; w->name; w++)
        fprintf(out, " %s", w->name);
    for (size_t i = 0; i < COUNT_OF(other_rows); i++)
        fprintf(out, "%s%s", i ? " " : "\n      ", other_rows[i].name);
    fputs("\nEach line of `features` is also a row, by its name.\n", out);
    return out == stdout ? 0 : 2;
}

static const struct row *other_row_named(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(other_rows); i++)
        if (strcmp(other_rows[i].name, name) == 0)
            return &other_rows[i];
    return NULL;
}

static void run_row(bench *b, const char *name)
{
    printf("%s\n", name);
    if (workload_named(name))
        (b->release ? row_release : row_speed)(b, workload_named(name));
    else if (b->release && strcmp(name, "rooms") == 0)
        row_release_rooms(b);
    else if (is_feature(name))
        row_feature(b, name);
    else
        other_row_named(name)->run(b);
}

static json_t *processor_name(void)
{
    char line[256], name[128] = "unknown";
    FILE *file = fopen("/proc/cpuinfo", "r");
    while (file && fgets(line, sizeof line, file) &&
           sscanf(line, "model name : %127[^\n]", name) != 1)
        ;
    if (file)
        fclose(file);
    return json_string(name);
}

static bool write_json(const bench *b, const char *path)
{
    json_t *all =
        json_pack("{ss so si ss sb sb sO sO sO}", "version", COLLIDE_VERSION, "processor",
                  processor_name(), "cores", (int)sysconf(_SC_NPROCESSORS_ONLN), "compiler",
                  __VERSION__, "quick", b->quick, "release", b->release != NULL, "workloads",
                  b->workloads, "features", b->features, "figures", b->figures);
    bool written = json_dump_file(all, path, JSON_INDENT(1) | JSON_REAL_PRECISION(5)) == 0;
    if (!written)
        perror(path);
    json_decref(all);
    return written;
}

static race_plan plan_of(bool quick, long ticks)
{
    race_plan plan = {
        .warm_up_ms = 60000, .peer_warm_up_ms = 60000, .measure_ms = 3000, .max_ticks = 300};
    if (quick)
        plan = (race_plan){
            .warm_up_ms = 2500, .peer_warm_up_ms = 700, .measure_ms = 300, .max_ticks = 200};
    if (ticks > 0) {
        plan.measure_ms = 1e12;
        plan.max_ticks = (uint32_t)ticks;
    }
    return plan;
}

int main(int argc, char **argv)
{
    static const struct option options[] = {
        {"quick", no_argument, NULL, 'q'},
        {"json", required_argument, NULL, 'j'},
        {"engines", required_argument, NULL, 'e'},
        {"ticks", required_argument, NULL, 't'},
        {"release", required_argument, NULL, 'r'},
        {"help", no_argument, NULL, 'h'},
        {0},
    };
    bench b = {0};
    const char *json_path = NULL;
    long ticks = 0;
    for (int option; (option = getopt_long(argc, argv, "h", options, NULL)) != -1;) {
        if (option == 'q')
            b.quick = true;
        else if (option == 'j')
            json_path = optarg;
        else if (option == 'e')
            b.only_engines = optarg;
        else if (option == 'r')
            b.release = optarg;
        else if (option != 't' || (ticks = strtol(optarg, NULL, 10)) <= 0)
            return usage(option == 'h' ? stdout : stderr);
    }
    for (int i = optind; i < argc; i++) {
        if (!workload_named(argv[i]) && !other_row_named(argv[i]) && !is_feature(argv[i])) {
            fprintf(stderr, "bench: there is no row '%s'\n", argv[i]);
            return usage(stderr);
        }
    }
    b.plan = plan_of(b.quick, ticks);
    b.workloads = json_object();
    b.features = json_object();
    b.figures = json_array();
    setvbuf(stdout, NULL, _IOLBF, 0);

    for (int i = optind; i < argc; i++)
        run_row(&b, argv[i]);
    for (const workload *w = workloads; optind == argc && w->name; w++)
        run_row(&b, w->name);
    if (optind == argc && b.release)
        run_row(&b, "rooms");
    for (size_t i = 0; optind == argc && !b.release && i < COUNT_OF(other_rows); i++)
        run_row(&b, other_rows[i].name);
    printf("%u targets met, %u missed\n", b.met, b.missed);
    bool written = !json_path || write_json(&b, json_path);
    json_decref(b.workloads);
    json_decref(b.features);
    json_decref(b.figures);
    return written ? 0 : 1;
}
