#include "clients/tools/bench/service.h"

#include <jansson.h>

enum { SPAWNS_A_STEP = 50000, PATIENCE_MS = 120000 };

static const collide_step_options step_options = {.want = COLLIDE_WANT_MOVED | COLLIDE_WANT_BEGIN |
                                                          COLLIDE_WANT_END};

static void spawn_body(collide_remote *world, const scene_body *body, collide_kind kind)
{
    collide_body_def def = {.id = body->id, .kind = kind, .pos = {body->x, body->y}};
    if (body->circle)
        def.radius = body->width / 2;
    else
        def.size = (collide_xy){body->width, body->height};
    def.layer = kind == COLLIDE_WALL ? SCENE_WALL_LAYER : 0;
    collide_spawn(world, &def);
}

static void spawn_walls(collide_remote *world, const scene *s)
{
    if (s->workload.type == SCENE_MIXED) {
        for (uint32_t i = 0; i < s->wall_count; i++)
            spawn_body(world, &s->walls[i], COLLIDE_WALL);
    } else if (s->wall_count) {
        collide_spawn(world, &(collide_body_def){.id = SCENE_MAP_ID,
                                                 .kind = COLLIDE_WALL,
                                                 .layer = SCENE_WALL_LAYER,
                                                 .size = {SCENE_TILE, SCENE_TILE},
                                                 .columns = s->columns,
                                                 .count = s->columns * s->columns,
                                                 .cells = s->cells});
    }
}

static void spawn_bullets(collide_remote *world, const scene *s)
{
    for (uint32_t i = 0; i < s->bullet_count; i++) {
        const scene_bullet *bullet = &s->bullets[i];
        collide_spawn(world, &(collide_body_def){
                                 .id = scene_bullet_id(s, i),
                                 .kind = COLLIDE_PROJECTILE,
                                 .response = COLLIDE_BOUNCE,
                                 .mask = SCENE_WALL_LAYER,
                                 .pos = {bullet->x, bullet->y},
                                 .size = {SCENE_BULLET_WIDTH, SCENE_BULLET_WIDTH},
                                 .velocity = {bullet->velocity_x, bullet->velocity_y},
                             });
    }
}

collide_status service_open(collide_client *client, const char *name, const scene *s,
                            collide_remote **world, collide_error *error)
{
    const collide_tick *tick;
    collide_status status = collide_open(client, name, NULL, world, error);
    if (status)
        return status;
    spawn_walls(*world, s);
    spawn_bullets(*world, s);
    for (uint32_t i = 0; !status && i < s->workload.bodies; i++) {
        spawn_body(*world, &s->bodies[i], scene_mover_kind(s));
        if ((i + 1) % SPAWNS_A_STEP == 0 || i + 1 == s->workload.bodies)
            status = collide_step(*world, &step_options, &tick, error);
    }
    return status;
}

collide_status service_send(collide_remote *world, const scene *s, collide_error *error)
{
    for (uint32_t i = 0; i < s->turnover_count; i++) {
        collide_despawn(world, s->turnover[i].id);
        spawn_body(world, &s->bodies[s->turnover[i].slot], scene_mover_kind(s));
    }
    collide_packed_intent *moves = collide_moves(world, s->moving);
    if (!moves)
        return out_of_memory(error);
    memcpy(moves, s->intents, s->moving * sizeof *moves);
    return collide_step_send(world, &step_options, error);
}

/* A begin and an end both have their two ids at the same place. */
static uint64_t read_events(scene *s, const collide_records *events)
{
    for (size_t i = 0; i < events->count; i++) {
        uint64_t ids[2];
        memcpy(ids, events->bytes + i * events->stride + offsetof(collide_packed_end, a),
               sizeof ids);
        s->event_sum += ids[0] ^ ids[1];
    }
    return events->count;
}

collide_status service_receive(collide_remote *world, scene *s, collide_error *error)
{
    const collide_tick *tick;
    collide_status status = collide_step_receive(world, &tick, error);
    if (status)
        return status;
    for (size_t i = 0; i < tick->moved.count; i++) {
        collide_position moved = collide_moved_at(tick, i);
        scene_see(s, moved.id, (float)moved.x, (float)moved.y);
    }
    s->begins += read_events(s, &tick->begins);
    s->ends += read_events(s, &tick->ends);
    return COLLIDE_OK;
}

static void destroy(void *self)
{
    service *v = self;
    if (v->client)
        collide_disconnect(v->client);
    free(v);
}

static void *create(scene *s, const void *given, collide_error *error)
{
    service *v = calloc(1, sizeof *v);
    if (!v)
        return NULL;
    collide_daemon_options options =
        given ? *(const collide_daemon_options *)given : (collide_daemon_options){0};
    options.timeout_ms = PATIENCE_MS;
    if (!collide_start(&options, &v->client, error) &&
        !service_open(v->client, SERVICE_WORLD, s, &v->world, error))
        return v;
    destroy(v);
    return NULL;
}

static collide_status tick(void *self, scene *s, collide_error *error)
{
    service *v = self;
    double began_ms = stopwatch_ms();
    collide_status status = service_send(v->world, s, error);
    if (!status)
        status = service_receive(v->world, s, error);
    v->round_trips_ms += stopwatch_ms() - began_ms;
    return status;
}

static bool follows_the_reply(const char *stage)
{
    return !strcmp(stage, "commit") || !strcmp(stage, "publish") || !strcmp(stage, "maintain");
}

/* What the daemon does not account for is transport: both sockets, and the client's own work. */
static collide_status stages(void *self, stage_times *times, collide_error *error)
{
    service *v = self;
    const char *text, *name;
    collide_status status = collide_call_json(v->client, "{\"op\": \"status\"}", &text, error);
    if (status)
        return status;
    json_t *reply = json_loads(text, 0, NULL), *ns;
    double rest_ms = v->round_trips_ms;
    json_object_foreach (json_object_get(reply, "stage_ns"), name, ns) {
        stage_times_add(times, name, json_number_value(ns) / 1e6);
        rest_ms -= follows_the_reply(name) ? 0 : json_number_value(ns) / 1e6;
    }
    json_decref(reply);
    if (times->count == 0)
        return refuse(error, COLLIDE_MALFORMED, "the daemon's status has no stage_ns");
    stage_times_add(times, "transport", rest_ms);
    return COLLIDE_OK;
}

const engine service_engine = {"service", false, create, tick, stages, destroy};
