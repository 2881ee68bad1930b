/* What each feature costs the core, at a usual size and at ten times that. */
#include <math.h>
#include <string.h>

#include "tests/bench/bench.h"

enum { USUAL_BODIES = 1000, LARGER = 10, SEED = 12 };

/* Ten times the bodies no longer fit the cache, so each may take somewhat longer. */
#define MOST_GROWTH 2

static const collide_xy hexagon[] = {{-8, 0}, {-4, -7}, {4, -7}, {8, 0}, {4, 7}, {-4, 7}};
static const collide_xy arrow[] = {{-8, -8}, {8, 0}, {-8, 8}, {-3, 0}};
static const collide_xy rock[] = {{-16, -6}, {-4, -16}, {14, -12}, {16, 8}, {0, 16}, {-12, 12}};
static const collide_xy fence[] = {{-16, -16}, {-4, 4}, {6, -6}, {16, 16}};
static const collide_xy slope[] = {{0, SCENE_TILE}, {SCENE_TILE, 0}, {SCENE_TILE, SCENE_TILE}};
static const collide_box_def cross[] = {{{0, 0}, {16, 6}}, {{0, 0}, {6, 16}}};

#define BODY(...) (&(const collide_body_def){__VA_ARGS__})
#define BOX(...) BODY(.size = {SCENE_WIDTH, SCENE_WIDTH}, __VA_ARGS__)
#define QUERY(...) (&(const collide_query_def){__VA_ARGS__})

/* Each is `crowd` with one thing changed, unless it names another workload. */
static const struct feature {
    const char *name;
    scene_feature changes;
    const char *workload;
} features[] = {
    {.name = "boxes"},
    {"circles", .changes.mover = BODY(.radius = 8)},
    {"capsules", .changes.mover = BODY(.size = {10, 16}, .radius = 5)},
    {"turned-boxes", .changes.mover = BODY(.size = {11, 11}, .angle = 30)},
    {"polygons", .changes.mover = BODY(.polygon = hexagon, .count = COUNT_OF(hexagon))},
    {"concave-polygons", .changes.mover = BODY(.polygon = arrow, .count = COUNT_OF(arrow))},
    {"compounds", .changes.mover = BODY(.boxes = cross, .count = COUNT_OF(cross))},
    {"solids", .changes.mover = BOX(.solid = true)},
    {"masses", .changes.tenth = BOX(.mass = 5)},
    {"slide-xy", .changes.mover = BOX(.response = COLLIDE_SLIDE_XY)},
    {"nudge", .changes.mover = BOX(.nudge = 4)},
    {"children", .changes.child = BODY(.kind = COLLIDE_SENSOR, .radius = 12)},
    {"platforms", .changes.tenth = BOX(.kind = COLLIDE_PLATFORM, .response = COLLIDE_SLIDE)},
    {"separate-walls", .changes.wall = BODY(.size = {SCENE_TILE, SCENE_TILE})},
    {"one-way-walls",
     .changes.wall = BODY(.size = {SCENE_TILE, SCENE_TILE}, .one_way = COLLIDE_MINUS_Y)},
    {"polygon-walls", .changes.wall = BODY(.polygon = rock, .count = COUNT_OF(rock))},
    {"chains", .changes.wall = BODY(.chain = fence, .count = COUNT_OF(fence))},
    {"tile-shapes",
     .changes.tile_shape = &(const collide_tile_shape_def){slope, .count = COUNT_OF(slope),
                                                           .value = SCENE_WHOLE_TILE + 1}},
    {"rays", .changes.query = QUERY(.type = COLLIDE_RAY)},
    {"past-rays", .changes.query = QUERY(.type = COLLIDE_RAY, .at = 6.5)},
    {"casts", .changes.query = QUERY(.type = COLLIDE_CAST, .size = {10, 16}, .radius = 5)},
    {"overlaps", .changes.query = QUERY(.type = COLLIDE_OVERLAP, .radius = 64)},
    {"cover",
     .changes.query = QUERY(.type = COLLIDE_OVERLAP, .radius = 64, .cover = SCENE_WALL_LAYER)},
    {"nearest", .changes.query = QUERY(.type = COLLIDE_NEAREST, .mask = 1)},
    {"walking", .workload = "hills"},
};

static const struct feature *feature_named(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(features); i++)
        if (strcmp(features[i].name, name) == 0)
            return &features[i];
    return NULL;
}

bool is_feature(const char *name)
{
    return feature_named(name) != NULL;
}

void row_feature(bench *b, const char *name)
{
    const struct feature *f = feature_named(name);
    runner runners[2] = {{.engine = &core_engine,
                          .workload = f->workload ? *workload_named(f->workload)
                                                  : (workload){name, SCENE_CROWD, USUAL_BODIES, 0,
                                                               SEED, &f->changes}}};
    runners[1] = runners[0];
    runners[1].workload.bodies *= LARGER;
    race_plan plan = b->plan;
    plan.measure_ms /= 4;
    plan.warm_up_ms /= 10;
    must(b, race(runners, COUNT_OF(runners), &plan, &b->error));

    const double usual_ms = runners[0].median_ms, larger_ms = runners[1].median_ms;
    json_object_set_new(b->features, name,
                        json_pack("{si sf sf}", "bodies", runners[0].workload.bodies, "usual_ms",
                                  usual_ms, "larger_ms", larger_ms));
    report_figure(b, name, larger_ms / LARGER / usual_ms, "x the time a body at the usual size",
                  AT_MOST, MOST_GROWTH, "%.3f ms with %u bodies, %.3f ms with ten times as many",
                  usual_ms, runners[0].workload.bodies, larger_ms);
}

void row_features(bench *b)
{
    for (size_t i = 0; i < COUNT_OF(features); i++)
        row_feature(b, features[i].name);
}
