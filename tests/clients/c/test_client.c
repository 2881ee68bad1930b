#include "tests/clients/c/fixture.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static collide_body_def read_body(collide_remote *world, uint64_t id)
{
    collide_state now;
    assert_ok(collide_read_state(world, COLLIDE_LATEST, &id, 1, &now, &error));
    assert_int_equal(now.bodies.count, 1);
    return now.bodies.items[0];
}

static void a_player_stops_at_a_wall(void **state)
{
    fixture *f = *state;
    spawn_wall_and_player(f->world);
    collide_move(f->world, PLAYER, 200, 0);
    collide_move(f->world, 77, 1, 0);
    const collide_tick *tick = step(f->world);

    assert_int_equal(tick->moved.count, 1);
    assert_exactly(collide_moved_at(tick, 0).x, 90);
    assert_int_equal(collide_id_at(&tick->skipped, 0), 77);
    assert_int_equal(tick->event_count, 1);
    collide_event begin = collide_event_at(tick, 0), hit = collide_hit_at(tick, 0);
    assert_same_event(&begin, &(collide_event){.tick = 1,
                                               .since = 1,
                                               .a = WALL,
                                               .b = PLAYER,
                                               .pair = collide_pair_hash(WALL, PLAYER),
                                               .layers = {4, 1},
                                               .normal = {-1, 0},
                                               .point = {95, 0},
                                               .time = 0.45});
    assert_int_equal(hit.b, WALL);
    assert_exactly(hit.time, 0.45);
}

static void only_wanted_lists_come(void **state)
{
    fixture *f = *state;
    const collide_tick *tick;
    spawn_wall_and_player(f->world);
    collide_move(f->world, PLAYER, 200, 0);
    assert_ok(
        collide_step(f->world, &(collide_step_options){.want = COLLIDE_WANT_BEGIN}, &tick, &error));
    assert_int_equal(tick->begins.count, 1);
    assert_int_equal(tick->moved.count + tick->hits.count, 0);
}

static void a_refusal_names_its_cause_and_drops_the_commands(void **state)
{
    fixture *f = *state;
    const collide_tick *tick;
    collide_spawn(f->world, &(collide_body_def){.id = 1, .size = {1, 1}});
    collide_spawn(f->world, &(collide_body_def){.id = 2, .size = {10, -1}});
    assert_int_equal(collide_step(f->world, NULL, &tick, &error), COLLIDE_INVALID);
    assert_string_equal(error.path, "spawn[1].size");
    assert_int_equal(tick->moved.count, 0);

    collide_spawn(f->world, &(collide_body_def){.id = 1, .kind = 99});
    assert_int_equal(collide_step(f->world, NULL, NULL, &error), COLLIDE_INVALID);
    assert_string_equal(error.path, "spawn[0].kind");
    collide_move(f->world, 1, NAN, 0);
    assert_int_equal(collide_step(f->world, NULL, NULL, NULL), COLLIDE_INVALID);
    collide_mark(f->world, "goal", "{nope");
    assert_int_equal(collide_step(f->world, NULL, NULL, &error), COLLIDE_MALFORMED);
    collide_add_json(f->world, "{\"spwan\": []}");
    assert_int_equal(collide_step(f->world, NULL, NULL, &error), COLLIDE_INVALID);
    assert_non_null(strstr(error.message, "spawn"));
    assert_null(collide_moves(f->world, SIZE_MAX / 8));
    assert_int_equal(collide_step(f->world, NULL, NULL, &error), COLLIDE_LIMIT);

    collide_state now;
    assert_int_equal(step(f->world)->tick, 1);
    assert_ok(collide_read_state(f->world, COLLIDE_LATEST, NULL, 0, &now, &error));
    assert_int_equal(now.bodies.count, 0);
}

static void set_changes_and_clears_only_what_it_names(void **state)
{
    fixture *f = *state;
    collide_spawn(f->world, &(collide_body_def){.id = 0,
                                                .pos = {5, 5},
                                                .radius = 2,
                                                .tag = "ball",
                                                .ttl = 9,
                                                .response = COLLIDE_BOUNCE,
                                                .mass = 3});
    step(f->world);
    collide_set(f->world,
                COLLIDE_FIELD_POS | COLLIDE_FIELD_TAG | COLLIDE_FIELD_TTL | COLLIDE_FIELD_MASK |
                    COLLIDE_FIELD_RESPONSE,
                &(collide_body_def){.id = 0});
    step(f->world);
    collide_body_def body = read_body(f->world, 0);
    assert_exactly(body.pos.x, 0);
    assert_exactly(body.mass, 3);
    assert_exactly(body.radius, 2);
    assert_null(body.tag);
    assert_int_equal(body.response, COLLIDE_BY_KIND);
    assert_int_equal(body.zeros, COLLIDE_FIELD_MASK);
}

static void a_state_spawns_again_to_the_same_hash(void **state)
{
    fixture *f = *state;
    collide_add_json(
        f->world,
        "[{\"id\": 0, \"pos\": [1.5, 2], \"boxes\": [[0, 0, 4, 2], [1, 1, 2, 6]], \"mask\": 0, "
        "\"solid\": true},"
        " {\"id\": 1, \"kind\": \"sensor\", \"parent\": 0, \"pos\": [3, 0], \"radius\": 1, "
        "\"group\": 7},"
        " {\"id\": 2, \"pos\": [50, 0], \"size\": [2, 2], \"bounciness\": 0, \"response\": "
        "\"bounce\","
        "  \"offset\": [1, 0], \"ghost\": true, \"enabled\": false, \"layer\": 6, \"tag\": \"é\"},"
        " {\"id\": 3, \"pos\": [70, 0], \"boxes\": []},"
        " {\"id\": 9223372036854775807, \"kind\": \"wall\", \"pos\": [99, 0], \"one_way\": [0, -1],"
        "  \"tiles\": {\"size\": [8, 4], \"columns\": 2, \"cells\": [0, 1, 200, 0]}}]");
    collide_set_cells(f->world, INT64_MAX, &(collide_cell){0, 0, 5}, 1);
    uint64_t hash = step(f->world)->hash;

    collide_state now;
    collide_remote *copy;
    assert_ok(collide_read_state(f->world, COLLIDE_LATEST, NULL, 0, &now, &error));
    assert_ok(collide_open(f->client, "copy", NULL, &copy, &error));
    assert_int_equal(now.hash, hash);
    assert_int_equal(now.bodies.items[4].cells[0], 5);
    for (size_t i = 0; i < now.bodies.count; i++)
        collide_spawn(copy, &now.bodies.items[i]);
    assert_int_equal(step(copy)->hash, hash);
}

static void a_large_tick_is_written_and_read_in_place(void **state)
{
    enum { COUNT = 100000, SIDE = 400 };
    fixture *f = *state;
    for (int i = 0; i < COUNT; i++) {
        div_t place = div(i, SIDE);
        collide_spawn(
            f->world,
            &(collide_body_def){.id = i, .pos = {place.rem * 4, place.quot * 4}, .size = {1, 1}});
    }
    for (int round = 1; round <= 3; round++) {
        collide_packed_intent *intents = collide_moves(f->world, COUNT);
        for (int i = 0; i < COUNT; i++)
            intents[i] = (collide_packed_intent){i, 0.25F, 0};
        const collide_tick *tick = step(f->world);
        const uint8_t *reply = tick->reply.data;
        assert_int_equal(tick->moved.count, COUNT);
        assert_true(tick->moved.bytes > reply && tick->moved.bytes < reply + tick->reply.size);
        for (int i = 0; i < COUNT; i++)
            assert_exactly(collide_moved_at(tick, i).x, i % SIDE * 4 + round * 0.25);
    }
    collide_state now;
    collide_status status = COLLIDE_BUSY;
    for (int tries = 0; tries < 10 && status == COLLIDE_BUSY; tries++)
        status = collide_read_state(f->world, 2, NULL, 0, &now, &error);
    assert_ok(status);
    assert_int_equal(now.bodies.count, COUNT);
    assert_exactly(now.bodies.items[COUNT - 1].pos.x, (SIDE - 1) * 4 + 0.5);
}

static void many_worlds_step_together_through_a_kill(void **state)
{
    enum { WORLDS = 20 };
    fixture *f = *state;
    collide_remote *worlds[WORLDS];
    for (int i = 0; i < WORLDS; i++) {
        char name[16];
        snprintf(name, sizeof name, "room-%d", i);
        assert_ok(collide_open(f->client, name, NULL, &worlds[i], &error));
        spawn_wall_and_player(worlds[i]);
    }
    for (int round = 1; round <= 6; round++) {
        for (int i = 0; i < WORLDS; i++) {
            collide_move(worlds[i], PLAYER, (float)-(i + 1), 0);
            assert_ok(collide_step_send(worlds[i], NULL, &error));
        }
        if (round % 3 == 0)
            kill_daemon(f);
        for (int i = WORLDS - 1; i >= 0; i--) {
            const collide_tick *tick;
            assert_ok(collide_step_receive(worlds[i], &tick, &error));
            assert_int_equal(tick->tick, round);
            assert_exactly(collide_moved_at(tick, 0).x, -(i + 1) * round);
        }
    }
}

static void queries_see_now_and_the_past(void **state)
{
    fixture *f = *state;
    const uint64_t player = PLAYER;
    const collide_query_def queries[] = {
        {.type = COLLIDE_RAY, .pos = {-50, 0}, .to = {150, 0}, .all = true},
        {.type = COLLIDE_CAST, .to = {200, 0}, .radius = 5, .ignore = &player, .ignore_count = 1},
        {.type = COLLIDE_OVERLAP, .at = 1},
        {.type = COLLIDE_NEAREST, .pos = {80, 0}, .mask = 4, .within = 20},
    };
    spawn_wall_and_player(f->world);
    step(f->world);
    collide_move(f->world, PLAYER, 30, 0);
    const collide_tick *tick;
    assert_ok(collide_step(f->world, &(collide_step_options){.queries = queries, .query_count = 1},
                           &tick, &error));
    assert_int_equal(tick->answer_count, 1);
    assert_exactly(tick->answers[0].items[0].point.x, 25);

    collide_answer answers[4];
    assert_ok(collide_ask(f->world, queries, 4, answers, &error));
    assert_int_equal(answers[0].count, 2);
    assert_int_equal(answers[1].items[0].id, WALL);
    assert_int_equal(answers[2].count, 1);
    assert_int_equal(answers[2].items[0].id, PLAYER);
    assert_exactly(answers[3].items[0].distance, 15);
}

static void history_tells_what_happened(void **state)
{
    fixture *f = *state;
    const float moves[] = {10, 200, 0, -20};
    spawn_wall_and_player(f->world);
    for (size_t i = 0; i < 4; i++) {
        collide_move(f->world, PLAYER, moves[i], 0);
        if (i == 2)
            collide_mark(f->world, "ouch", "{\"by\": 9007199254740993}");
        step(f->world);
    }
    collide_spans spans;
    assert_ok(collide_read_contacts(f->world, NULL, &spans, &error));
    assert_int_equal(spans.count, 1);
    assert_memory_equal(spans.items, (&(collide_span){collide_pair_hash(1, 2), 1, 2, 2, 4}),
                        sizeof(collide_span));

    collide_track track;
    assert_ok(collide_read_track(f->world, PLAYER, &(collide_range){.from = 2}, &track, &error));
    assert_int_equal(track.count, 2);
    assert_exactly(track.items[1].x, 70);

    collide_events events;
    assert_ok(collide_read_events(f->world, &(collide_range){.from = 3}, &events, &error));
    assert_int_equal(events.count, 2);
    assert_string_equal(events.items[0].mark, "ouch");
    assert_string_equal(events.items[0].json, "{\"by\":9007199254740993}");
    assert_int_equal(events.items[1].type, COLLIDE_EVENT_END);

    collide_remote *fork;
    assert_ok(collide_fork(f->world, 3, "fork", &error));
    assert_ok(collide_join(f->client, "fork", &fork, &error));
    assert_int_equal(step(fork)->continues.count, 1);
    assert_ok(collide_close(fork, &error));
    assert_ok(collide_drop(fork, &error));
    assert_int_equal(collide_join(f->client, "fork", &fork, &error), COLLIDE_NO_WORLD);
    assert_int_equal(collide_join(f->client, "../fork", &fork, &error), COLLIDE_INVALID);
    assert_null(fork);
}

static void raw_and_json_calls_keep_ids_whole(void **state)
{
    fixture *f = *state;
    const char *json;
    assert_ok(collide_call_json(f->client,
                                "{\"op\": \"step\", \"world\": \"arena\", \"ref\": \"mine\","
                                " \"move\": [[9007199254740993, 1, 0]]}",
                                &json, &error));
    assert_non_null(strstr(json, "\"skipped\":[9007199254740993]"));
    assert_non_null(strstr(json, "\"ref\":\"mine\""));
    assert_int_equal(collide_call_json(f->client, "{\"op\": \"stpe\"}", &json, &error),
                     COLLIDE_INVALID);
    assert_non_null(strstr(json, "\"ok\":false"));
    assert_int_equal(collide_call_json(f->client, "{", &json, &error), COLLIDE_MALFORMED);
    assert_null(json);

    collide_bytes reply;
    assert_ok(collide_call(f->client, "\x81\xa2op\xa5hello", 10, &reply, &error));
    assert_non_null(strstr(collide_to_json(f->client, reply.data, reply.size), "\"protocol\":1"));
    assert_int_equal(collide_call(f->client, "\xc1", 1, &reply, &error), COLLIDE_MALFORMED);
    assert_null(collide_to_json(f->client, "\x92\x01", 2));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        DAEMON_TEST(a_player_stops_at_a_wall),
        DAEMON_TEST(only_wanted_lists_come),
        DAEMON_TEST(a_refusal_names_its_cause_and_drops_the_commands),
        DAEMON_TEST(set_changes_and_clears_only_what_it_names),
        DAEMON_TEST(a_state_spawns_again_to_the_same_hash),
        DAEMON_TEST(a_large_tick_is_written_and_read_in_place),
        DAEMON_TEST(many_worlds_step_together_through_a_kill),
        DAEMON_TEST(queries_see_now_and_the_past),
        DAEMON_TEST(history_tells_what_happened),
        DAEMON_TEST(raw_and_json_calls_keep_ids_whole),
    };
    return cmocka_run_group_tests_name("C client", tests, NULL, NULL);
}
