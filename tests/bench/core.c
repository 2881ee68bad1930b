#include <collide/world.h>

#include <math.h>

#include "proto/base/arena.h"
#include "tests/bench/engines.h"

typedef struct core {
    collide_world *world;
    ARRAY(collide_body) spawn;
    ARRAY(uint64_t) despawn;
    ARRAY(collide_change) set;
    arena shapes;
    collide_intent *intents;
    collide_query *queries;
    collide_results *results;
    uint64_t stage_ns[COLLIDE_STAGE_COUNT];
    double queries_ms, total_ms;
} core;

collide_world *core_world(const runner *r)
{
    return ((const core *)r->self)->world;
}

static uint64_t now_ns(void)
{
    return (uint64_t)(stopwatch_ms() * 1e6);
}

static int32_t steps(double units)
{
    return (int32_t)lrint(units * SCENE_PRECISION);
}

static collide_vec point_of(collide_xy v)
{
    return (collide_vec){steps(v.x), steps(v.y)};
}

static const collide_vec *points_of(core *c, const collide_xy *points, uint32_t count)
{
    collide_vec *made = arena_take(&c->shapes, count, sizeof *made);
    CHECK(made);
    for (uint32_t i = 0; i < count; i++)
        made[i] = point_of(points[i]);
    return made;
}

static const collide_box *boxes_of(core *c, const collide_box_def *boxes, uint32_t count)
{
    collide_box *made = arena_take(&c->shapes, count, sizeof *made);
    CHECK(made);
    for (uint32_t i = 0; i < count; i++)
        made[i] = (collide_box){point_of(boxes[i].centre), point_of(boxes[i].size)};
    return made;
}

/* The scenes' tile shapes are all polygons. */
static collide_shape map_of(core *c, const collide_body_def *def)
{
    collide_tile_shape *tiles = arena_take(&c->shapes, def->tile_shape_count, sizeof *tiles);
    CHECK(tiles);
    for (uint32_t i = 0; i < def->tile_shape_count; i++) {
        const collide_tile_shape_def *tile = &def->tile_shapes[i];
        tiles[i] = (collide_tile_shape){
            tile->value, tile->one_way,
            .polygon = {points_of(c, tile->polygon, tile->count), tile->count}};
    }
    return (collide_shape){COLLIDE_TILES,       point_of(def->size),
                           .count = def->count, .columns = def->columns,
                           .cells = def->cells, .tile_shapes = {tiles, def->tile_shape_count}};
}

static collide_shape shape_of(core *c, const collide_body_def *def)
{
    if (def->cells)
        return map_of(c, def);
    if (def->boxes)
        return (collide_shape){COLLIDE_BOXES, .count = def->count,
                               .boxes = boxes_of(c, def->boxes, def->count)};
    if (def->polygon || def->chain)
        return (collide_shape){
            def->polygon ? COLLIDE_POLYGON : COLLIDE_CHAIN, .count = def->count,
            .points = points_of(c, def->polygon ? def->polygon : def->chain, def->count)};
    return (collide_shape){def->radius == 0   ? COLLIDE_BOX
                           : def->size.x == 0 ? COLLIDE_CIRCLE
                                              : COLLIDE_ROUNDED,
                           point_of(def->size), .radius = steps(def->radius)};
}

/* It takes the fields that the scenes use. */
static void spawn(void *context, const collide_body_def *def)
{
    core *c = context;
    collide_body body = collide_body_default(def->id);
    body.parent = def->parent ? def->parent : body.parent;
    body.kind = def->kind;
    body.response = def->response;
    body.pos = point_of(def->pos);
    body.offset = point_of(def->offset);
    body.shape = shape_of(c, def);
    body.angle = def->angle;
    body.velocity =
        (collide_velocity){def->velocity.x * SCENE_PRECISION, def->velocity.y * SCENE_PRECISION};
    body.mass = def->mass > 0 ? def->mass : body.mass;
    body.layer = def->layer ? def->layer : body.layer;
    body.mask = def->mask ? def->mask : body.mask;
    body.ttl = def->ttl ? def->ttl : body.ttl;
    body.one_way = def->one_way;
    body.solid = def->solid;
    body.step_height = steps(def->step_height);
    body.nudge = steps(def->nudge);
    CHECK(array_push(&c->spawn, body));
}

static collide_status step(core *c, uint32_t intents, collide_outcome *outcome,
                           collide_error *error)
{
    collide_batch batch = {.despawn = {c->despawn.items, c->despawn.count},
                           .spawn = {c->spawn.items, c->spawn.count},
                           .set = {c->set.items, c->set.count}};
    collide_commands commands = {.batches = {&batch, c->spawn.count > 0},
                                 .move = {c->intents, intents}};
    c->despawn.count = c->spawn.count = c->set.count = 0;
    return collide_world_step(c->world, &commands, outcome, error);
}

static collide_status ask(core *c, scene *s, collide_error *error)
{
    const double began_ms = stopwatch_ms();
    for (uint32_t i = 0; i < s->query_count; i++) {
        const collide_query_def def = scene_query_at(s, i, collide_world_tick(c->world));
        collide_query *query = &c->queries[i];
        *query = collide_query_default(def.type);
        query->pos = point_of(def.pos);
        query->to = point_of(def.to);
        query->size = point_of(def.size);
        query->radius = steps(def.radius);
        query->mask = def.mask ? def.mask : query->mask;
        query->cover = def.cover;
        query->ignore = (collide_ids){def.ignore, def.ignore_count};
        query->at = def.at > 0 ? def.at : query->at;
    }
    const collide_status status =
        collide_world_query(c->world, c->queries, s->query_count, c->results, error);
    for (uint32_t i = 0; !status && i < s->query_count; i++)
        s->results += c->results[i].count;
    c->queries_ms += stopwatch_ms() - began_ms;
    return status;
}

static void destroy(void *self)
{
    core *c = self;
    collide_world_destroy(c->world);
    array_free(&c->spawn);
    array_free(&c->despawn);
    array_free(&c->set);
    arena_free(&c->shapes);
    free(c->intents);
    free(c->queries);
    free(c->results);
    free(c);
}

static void *create(scene *s, const void *options, collide_error *error)
{
    core *c = calloc(1, sizeof *c);
    if (!c)
        return NULL;
    collide_settings settings =
        options ? *(const collide_settings *)options : (collide_settings){0};
    settings.now_ns = now_ns;
    settings.down = s->down;
    settings.rewind_ticks = s->query_count > 0 ? SCENE_TICK_RATE : settings.rewind_ticks;
    c->world = collide_world_create(&settings);
    c->intents = calloc(s->moving, sizeof *c->intents);
    c->queries = calloc(s->query_count + 1, sizeof *c->queries);
    c->results = calloc(s->query_count + 1, sizeof *c->results);
    collide_outcome outcome;
    scene_list_bodies(s, spawn, c);
    if (!c->world || !c->intents || !c->queries || !c->results || step(c, 0, &outcome, error)) {
        destroy(c);
        return NULL;
    }
    array_free(&c->spawn);
    return c;
}

static uint64_t read_events(scene *s, collide_contacts events)
{
    for (size_t i = 0; i < events.count; i++)
        s->event_sum += events.items[i].a ^ events.items[i].b;
    return events.count;
}

static collide_status tick(void *self, scene *s, collide_error *error)
{
    core *c = self;
    double began_ms = stopwatch_ms();
    for (uint32_t i = 0; i < s->turnover_count; i++) {
        CHECK(array_push(&c->despawn, s->turnover[i].id));
        const collide_body_def body =
            scene_describe(&s->bodies[s->turnover[i].slot], scene_mover_kind(s));
        spawn(c, &body);
    }
    for (uint32_t i = 0; i < s->shot_count; i++)
        spawn(c, &scene_new_shots(s)[i]);
    for (uint32_t i = 0; i < s->turned_count; i++)
        CHECK(array_push(
            &c->set, (collide_change){COLLIDE_FIELD_ANGLE,
                                      .body = {.id = s->props[i].id, .angle = s->props[i].angle}}));
    const float fine = (float)SCENE_PRECISION * COLLIDE_FINE;
    for (uint32_t i = 0; i < s->moving; i++) {
        collide_packed_intent intent = s->intents[i];
        c->intents[i] =
            (collide_intent){intent.id, (int64_t)(intent.dx * fine), (int64_t)(intent.dy * fine)};
    }
    collide_outcome outcome;
    collide_status status = step(c, s->moving, &outcome, error);
    if (status)
        return status;
    for (size_t i = 0; i < outcome.moved.count; i++) {
        collide_moved moved = outcome.moved.items[i];
        scene_see(s, moved.id, (float)moved.pos.x / SCENE_PRECISION,
                  (float)moved.pos.y / SCENE_PRECISION);
    }
    s->begins += read_events(s, outcome.begin);
    s->ends += read_events(s, outcome.end);

    collide_stats stats = collide_world_stats(c->world);
    for (int stage = 0; stage < COLLIDE_STAGE_COUNT; stage++)
        c->stage_ns[stage] += stats.stage_ns[stage];
    status = s->query_count > 0 ? ask(c, s, error) : COLLIDE_OK;
    c->total_ms += stopwatch_ms() - began_ms;
    return status;
}

static collide_status stages(void *self, stage_times *times, collide_error *error)
{
    (void)error;
    const core *c = self;
    double rest_ms = c->total_ms;
    for (int stage = 0; stage < COLLIDE_STAGE_COUNT; stage++) {
        stage_times_add(times, collide_stage_name((collide_stage)stage),
                        (double)c->stage_ns[stage] / 1e6);
        rest_ms -= (double)c->stage_ns[stage] / 1e6;
    }
    stage_times_add(times, "queries", c->queries_ms);
    stage_times_add(times, "caller", rest_ms - c->queries_ms);
    return COLLIDE_OK;
}

const engine core_engine = {"core", false, create, tick, stages, destroy};
