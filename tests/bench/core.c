#include <collide/world.h>

#include "tests/bench/engines.h"

typedef struct core {
    collide_world *world;
    ARRAY(collide_body) spawn;
    ARRAY(uint64_t) despawn;
    collide_intent *intents;
    uint64_t stage_ns[COLLIDE_STAGE_COUNT];
    double total_ms;
} core;

collide_world *core_world(const runner *r)
{
    return ((const core *)r->self)->world;
}

static uint64_t now_ns(void)
{
    return (uint64_t)(stopwatch_ms() * 1e6);
}

/* Exact, as scenes place bodies on sixteenths of a unit. */
static collide_vec steps(float x, float y)
{
    return (collide_vec){(int32_t)(x * SCENE_PRECISION), (int32_t)(y * SCENE_PRECISION)};
}

static collide_body *add_body(core *c, const scene_body *from, collide_kind kind)
{
    collide_body body = collide_body_default(from->id);
    body.kind = kind;
    body.layer = kind == COLLIDE_WALL ? SCENE_WALL_LAYER : body.layer;
    body.pos = steps(from->x, from->y);
    body.shape.size = steps(from->width, from->height);
    if (from->circle)
        body.shape = (collide_shape){.type = COLLIDE_CIRCLE, .radius = body.shape.size.x / 2};
    CHECK(array_push(&c->spawn, body));
    return &c->spawn.items[c->spawn.count - 1];
}

static void add_scene(core *c, const scene *s)
{
    if (s->workload.type == SCENE_MIXED) {
        for (uint32_t i = 0; i < s->wall_count; i++)
            add_body(c, &s->walls[i], COLLIDE_WALL);
    } else if (s->wall_count) {
        scene_body tile = {SCENE_MAP_ID, 0, 0, SCENE_TILE, SCENE_TILE, false};
        collide_shape *map = &add_body(c, &tile, COLLIDE_WALL)->shape;
        map->type = COLLIDE_TILES;
        map->columns = s->columns;
        map->count = s->columns * s->columns;
        map->cells = s->cells;
    }
    for (uint32_t i = 0; i < s->workload.bodies; i++)
        add_body(c, &s->bodies[i], scene_mover_kind(s));
    for (uint32_t i = 0; i < s->bullet_count; i++) {
        const scene_bullet *b = &s->bullets[i];
        scene_body box = {scene_bullet_id(s, i), b->x, b->y, SCENE_BULLET_WIDTH,
                          SCENE_BULLET_WIDTH,    false};
        collide_body *body = add_body(c, &box, COLLIDE_PROJECTILE);
        body->response = COLLIDE_BOUNCE;
        body->mask = SCENE_WALL_LAYER;
        body->velocity.x = (double)b->velocity_x * SCENE_PRECISION;
        body->velocity.y = (double)b->velocity_y * SCENE_PRECISION;
    }
}

static collide_status step(core *c, uint32_t intents, collide_outcome *outcome,
                           collide_error *error)
{
    collide_batch batch = {.despawn = {c->despawn.items, c->despawn.count},
                           .spawn = {c->spawn.items, c->spawn.count}};
    collide_commands commands = {.batches = {&batch, c->spawn.count > 0},
                                 .move = {c->intents, intents}};
    c->despawn.count = c->spawn.count = 0;
    return collide_world_step(c->world, &commands, outcome, error);
}

static void destroy(void *self)
{
    core *c = self;
    collide_world_destroy(c->world);
    array_free(&c->spawn);
    array_free(&c->despawn);
    free(c->intents);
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
    c->world = collide_world_create(&settings);
    c->intents = calloc(s->moving, sizeof *c->intents);
    collide_outcome outcome;
    add_scene(c, s);
    if (!c->world || !c->intents || step(c, 0, &outcome, error)) {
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
        add_body(c, &s->bodies[s->turnover[i].slot], scene_mover_kind(s));
    }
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
    c->total_ms += stopwatch_ms() - began_ms;
    return COLLIDE_OK;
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
    stage_times_add(times, "caller", rest_ms);
    return COLLIDE_OK;
}

const engine core_engine = {"core", false, create, tick, stages, destroy};
