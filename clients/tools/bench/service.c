#include "clients/tools/bench/service.h"

#include <jansson.h>

enum { SPAWNS_A_STEP = 50000, PATIENCE_MS = 120000 };

enum { WANTED = COLLIDE_WANT_MOVED | COLLIDE_WANT_BEGIN | COLLIDE_WANT_END };

typedef struct spawner {
    collide_remote *world;
    size_t count;
    collide_status status;
    collide_error *error;
} spawner;

static void send_spawns(spawner *to)
{
    const collide_tick *tick;
    if (!to->status)
        to->status =
            collide_step(to->world, &(collide_step_options){.want = WANTED}, &tick, to->error);
    to->count = 0;
}

static void spawn(void *context, const collide_body_def *body)
{
    spawner *to = context;
    if (to->count == SPAWNS_A_STEP)
        send_spawns(to);
    collide_spawn(to->world, body);
    to->count++;
}

collide_status service_open(collide_client *client, const char *name, const scene *s,
                            collide_remote **world, collide_error *error)
{
    collide_status status =
        collide_open(client, name, &(collide_open_options){.down = s->down}, world, error);
    if (status)
        return status;
    spawner to = {*world, .error = error};
    scene_list_bodies(s, spawn, &to);
    send_spawns(&to);
    return to.status;
}

collide_status service_send(collide_remote *world, const scene *s, collide_error *error)
{
    for (uint32_t i = 0; i < s->turnover_count; i++) {
        const collide_body_def body =
            scene_describe(&s->bodies[s->turnover[i].slot], scene_mover_kind(s));
        collide_despawn(world, s->turnover[i].id);
        collide_spawn(world, &body);
    }
    for (uint32_t i = 0; i < s->shot_count; i++)
        collide_spawn(world, &scene_new_shots(s)[i]);
    for (uint32_t i = 0; i < s->turned_count; i++)
        collide_set(world, COLLIDE_FIELD_ANGLE, &s->props[i]);
    collide_packed_intent *moves = collide_moves(world, s->moving);
    collide_query_def *queries = moves ? calloc(s->query_count + 1, sizeof *queries) : NULL;
    if (!queries)
        return out_of_memory(error);
    memcpy(moves, s->intents, s->moving * sizeof *moves);
    for (uint32_t i = 0; i < s->query_count; i++)
        queries[i] = scene_query_at(s, i, collide_last_tick(world) + 1);
    const collide_status status = collide_step_send(
        world,
        &(collide_step_options){.want = WANTED, .query_count = s->query_count, .queries = queries},
        error);
    free(queries);
    return status;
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
    for (size_t i = 0; i < tick->answer_count; i++)
        s->results += tick->answers[i].count;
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
