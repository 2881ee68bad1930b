/* Plays the scenes' requests through the C client's typed calls, so that the same checks can judge
 * it as judge the daemon. It reads one JSON request a line, and writes one plain reply. */
#include "clients/c/decode.h"
#include "clients/c/json.h"
#include "proto/codec/bodies.h"
#include "proto/codec/queries.h"

#include <inttypes.h>
#include <stdio.h>

#define MAX_SCENE_QUERIES 32

static collide_error error;
static wire_document asked;

static void must(collide_status status)
{
    if (status != COLLIDE_OK) {
        fprintf(stderr, "%s: %s\n", error.path, error.message);
        exit(EXIT_FAILURE);
    }
}

static double number_at(const wire_value *map, const char *key)
{
    double number = 0;
    must(wire_read_number(wire_get(map, key), -1e18, 1e18, &number, &error));
    return number;
}

static collide_xy xy_at(const wire_value *map, const char *key)
{
    double xy[2] = {0};
    must(wire_read_numbers(wire_get(map, key), 2, "[x, y]", xy, &error));
    return (collide_xy){xy[0], xy[1]};
}

static uint32_t fields_named(const wire_value *change)
{
    uint32_t fields = 0;
    EACH_BODY_FIELD (field)
        fields |= wire_get(change, field->name) ? field->bit : 0;
    for (size_t type = 0; type < SHAPE_TYPE_COUNT; type++)
        fields |= wire_get(change, SHAPE_TYPES[type].key) ? COLLIDE_FIELD_SHAPE : 0;
    return fields;
}

static void set_cells(collide_remote *world, uint64_t id, wire_values list)
{
    collide_cell *cells = wire_allocate(&asked, list.count, sizeof *cells);
    for (size_t i = 0; i < list.count; i++) {
        const wire_value *parts = list.items[i].via.array.ptr;
        cells[i] = (collide_cell){parts[0].via.u64, parts[1].via.u64, parts[2].via.u64};
    }
    collide_set_cells(world, id, cells, list.count);
}

#define EACH(key)                                                                             \
    for (wire_values rest = reply_list(&asked.root, key); rest.count && (entry = rest.items); \
         rest.items++, rest.count--)

static void gather_commands(collide_remote *world)
{
    const wire_value *entry;
    collide_body_def body;
    EACH("spawn")
    {
        CHECK(decode_body(entry, &asked, &body));
        collide_spawn(world, &body);
    }
    EACH("set")
    {
        CHECK(decode_body(entry, &asked, &body));
        if (wire_get(entry, "cells"))
            set_cells(world, body.id, reply_list(entry, "cells"));
        else
            collide_set(world, fields_named(entry), &body);
    }
    /* An intent is spelt as a waypoint is. */
    EACH("move")
    {
        collide_waypoint intent = decode_waypoint(entry);
        collide_move(world, intent.tick, (float)intent.x, (float)intent.y);
    }
    EACH("push")
    {
        collide_waypoint intent = decode_waypoint(entry);
        collide_push(world, intent.tick, (float)intent.x, (float)intent.y);
    }
    EACH("despawn")
    {
        collide_despawn(world, entry->via.u64);
    }
    EACH("drop_through")
    {
        collide_drop_through(world, entry->via.u64);
    }
}

static collide_query_def query_of(const wire_value *value)
{
    unsigned type = 0;
    collide_ids ignore = {0};
    must(wire_read_choice(wire_get(value, "type"), query_type_names, &type, &error));
    must(wire_read_ids(wire_get(value, "ignore"), &asked, &ignore, &error));
    collide_body_def shape; /* a query's is spelt as a body's is */
    CHECK(decode_body(value, &asked, &shape));
    collide_query_def query = {.type = type,
                               .pos = xy_at(value, type == COLLIDE_RAY ? "from" : "pos"),
                               .to = xy_at(value, "to"),
                               .size = shape.size,
                               .radius = shape.radius,
                               .within = number_at(value, "within"),
                               .at = number_at(value, "at"),
                               .mask = reply_whole(value, "mask"),
                               .count = reply_whole(value, "count"),
                               .polygon = shape.polygon,
                               .corner_count = shape.count,
                               .angle = shape.angle,
                               .cover = reply_whole(value, "cover"),
                               .ignore = ignore.items,
                               .ignore_count = ignore.count};
    must(wire_read_bool(wire_get(value, "all"), &query.all, &error));
    if (type == COLLIDE_CAST)
        query.to = (collide_xy){query.pos.x + xy_at(value, "move").x,
                                query.pos.y + xy_at(value, "move").y};
    return query;
}

#define WHOLE(value) ((json_int_t)(value))

static json_t *cell_json(collide_cell cell)
{
    return json_pack("[iii]", cell.column, cell.row, cell.value);
}

static json_t *event_json(collide_event e)
{
    json_t *json = json_pack("{so sI sI sI sI sI s[II] s[ff] s[ff] sf sf ss}", "pair",
                             json_sprintf("%016" PRIx64, e.pair), "a", WHOLE(e.a), "b", WHOLE(e.b),
                             "id", WHOLE(e.a), "other", WHOLE(e.b), "since", WHOLE(e.since),
                             "layers", WHOLE(e.layers[0]), WHOLE(e.layers[1]), "normal", e.normal.x,
                             e.normal.y, "point", e.point.x, e.point.y, "depth", e.depth, "time",
                             e.time, "reason", reason_names[e.reason]);
    if (e.has_velocity)
        json_object_set_new(json, "velocity", json_pack("[ff]", e.velocity.x, e.velocity.y));
    if (e.cell.value)
        json_object_set_new(json, "cell", cell_json(e.cell));
    return json;
}

static json_t *ids_json(const collide_records *ids)
{
    json_t *list = json_array();
    for (size_t i = 0; i < ids->count; i++)
        json_array_append_new(list, json_integer(WHOLE(collide_id_at(ids, i))));
    return list;
}

static json_t *found_json(const collide_found *f)
{
    json_t *json = json_pack("{sI sf sf s[ff] s[ff] s[]}", "id", WHOLE(f->id), "time", f->time,
                             "distance", f->distance, "point", f->point.x, f->point.y, "normal",
                             f->normal.x, f->normal.y, "cells");
    if (f->cell.value)
        json_object_set_new(json, "cell", cell_json(f->cell));
    for (size_t i = 0; i < f->cells.count; i++)
        json_array_append_new(json_object_get(json, "cells"), cell_json(f->cells.items[i]));
    return json;
}

static json_t *answer_json(collide_answer answer)
{
    json_t *list = json_array();
    for (size_t i = 0; i < answer.count; i++)
        json_array_append_new(list, found_json(&answer.items[i]));
    return list;
}

static json_t *play_step(collide_remote *world)
{
    const wire_value *entry;
    collide_query_def queries[MAX_SCENE_QUERIES];
    collide_step_options options = {.dt = number_at(&asked.root, "dt"),
                                    .queries = queries,
                                    .want = COLLIDE_WANT_DEFAULT | COLLIDE_WANT_GROUND};
    EACH("queries")
    {
        CHECK(options.query_count < MAX_SCENE_QUERIES);
        queries[options.query_count++] = query_of(entry);
    }
    gather_commands(world);
    const collide_tick *tick;
    must(collide_step(world, &options, &tick, &error));

    static const char *const phases[] = {"begin", "continue", "end"};
    json_t *reply =
        json_pack("{sI s[] s[] s[] s[] s[] s[] s[] so so so so}", "tick", WHOLE(tick->tick),
                  "begin", "continue", "end", "hits", "ground", "moved", "results", "despawned",
                  ids_json(&tick->despawned), "crushed", ids_json(&tick->crushed), "at_edge",
                  ids_json(&tick->at_edge), "skipped", ids_json(&tick->skipped));
    for (size_t i = 0; i < tick->event_count; i++) {
        collide_event event = collide_event_at(tick, i);
        json_array_append_new(json_object_get(reply, phases[event.type]), event_json(event));
    }
    for (size_t i = 0; i < tick->hits.count; i++)
        json_array_append_new(json_object_get(reply, "hits"), event_json(collide_hit_at(tick, i)));
    for (size_t i = 0; i < tick->ground.count; i++) {
        collide_event ground;
        CHECK(collide_ground_of(tick, collide_ground_at(tick, i).a, &ground));
        json_array_append_new(json_object_get(reply, "ground"), event_json(ground));
    }
    CHECK(!collide_ground_of(tick, COLLIDE_NO_ID, NULL));
    for (size_t i = 0; i < tick->moved.count; i++)
        json_array_append_new(json_object_get(reply, "moved"),
                              json_pack("[I]", WHOLE(collide_moved_at(tick, i).id)));
    for (size_t i = 0; i < tick->answer_count; i++)
        json_array_append_new(json_object_get(reply, "results"), answer_json(tick->answers[i]));
    return reply;
}

static json_t *read_state(collide_remote *world)
{
    collide_state state;
    must(collide_read_state(world, COLLIDE_LATEST, NULL, 0, &state, &error));
    json_t *bodies = json_array();
    for (size_t i = 0; i < state.bodies.count; i++) {
        const collide_body_def *body = &state.bodies.items[i];
        json_array_append_new(bodies, json_pack("{sI s[ff] s[ff]}", "id", WHOLE(body->id), "pos",
                                                body->pos.x, body->pos.y, "velocity",
                                                body->velocity.x, body->velocity.y));
    }
    return json_pack("{so}", "bodies", bodies);
}

static json_t *open_world(collide_client *client, collide_remote **world)
{
    char name[80];
    reply_text(&asked.root, "world", name, sizeof name);
    collide_open_options options = {.tick_rate = number_at(&asked.root, "tick_rate"),
                                    .cell_size = number_at(&asked.root, "cell_size"),
                                    .precision = reply_whole(&asked.root, "precision")};
    must(direction_read(wire_get(&asked.root, "down"), &options.down, &error));
    must(collide_open(client, name, &options, world, &error));
    return json_object();
}

int main(void)
{
    collide_client *client;
    collide_remote *world = NULL;
    must(collide_start(&(collide_daemon_options){.timeout_ms = 60000}, &client, &error));
    char *line = NULL;
    for (size_t room = 0; getline(&line, &room, stdin) > 0;) {
        json_t *request;
        wire_buffer packed = {0}, text = {0};
        must(parse_json(line, strlen(line), "a line", &request, &error));
        wire_put_json(&packed, request);
        must(wire_parse(&asked, packed.data, packed.size, SIZE_MAX, &error));
        const wire_value *op = wire_get(&asked.root, "op");
        json_t *reply = wire_is_text(op, "open")   ? open_world(client, &world)
                        : wire_is_text(op, "step") ? play_step(world)
                                                   : read_state(world);
        write_json(reply, &text);
        puts(text.data);
        fflush(stdout);
        json_decref(reply);
        json_decref(request);
        wire_document_free(&asked);
        wire_buffer_free(&packed);
        wire_buffer_free(&text);
    }
    free(line);
    collide_disconnect(client);
    return 0;
}
