/* Each test plays a match, keeps the events that the steps gave, and holds a subscriber to them. */
#include "clients/c/connection.h"
#include "clients/c/decode.h"
#include "tests/clients/c/fixture.h"

enum { FIRST_GHOST = 10, GHOSTS = 12 };

static event_array played, heard;

static void keep(event_array *events, collide_event event)
{
    assert_true(array_push(events, event));
}

/* Sensors that wander in and out of each other, and differently for each `seed`. */
static void play(collide_remote *world, int ticks, unsigned seed)
{
    for (int i = 0; i < ticks; i++) {
        for (uint64_t id = FIRST_GHOST; id < FIRST_GHOST + GHOSTS; id++) {
            collide_body_def ghost = {.id = id, .kind = COLLIDE_SENSOR, .radius = 8};
            ghost.pos = (collide_xy){rand_r(&seed) % 40, rand_r(&seed) % 40};
            if (collide_last_tick(world) == 0)
                collide_spawn(world, &ghost);
            else if (rand_r(&seed) % 4 == 0)
                collide_set(world, COLLIDE_FIELD_POS, &ghost);
        }
        const collide_tick *tick = step(world);
        for (size_t j = 0; j < tick->event_count; j++)
            keep(&played, collide_event_at(tick, j));
    }
}

static collide_subscriber *subscribe(const fixture *f, collide_subscribe_options options)
{
    collide_subscriber *subscriber;
    assert_ok(collide_subscribe(f->client, "arena", &options, &subscriber, &error));
    return subscriber;
}

static void drain(collide_subscriber *subscriber, int32_t wait_ms)
{
    collide_events events;
    assert_ok(collide_drain(subscriber, wait_ms, &events, &error));
    for (size_t i = 0; i < events.count; i++)
        keep(&heard, events.items[i]);
}

static bool was_heard(collide_event_type type)
{
    for (size_t i = 0; i < heard.count; i++)
        if (heard.items[i].type == type)
            return true;
    return false;
}

#define DRAIN_UNTIL(subscriber, condition)                                   \
    for (int64_t deadline_ms = deadline_after(PATIENCE_MS); !(condition);) { \
        assert_true(clock_ms() < deadline_ms);                               \
        drain((subscriber), 20);                                             \
    }

static void catch_up(collide_subscriber *subscriber, const collide_remote *world)
{
    DRAIN_UNTIL(subscriber, collide_subscriber_tick(subscriber) == collide_last_tick(world))
}

/* Returns once a tick has come by the stream, so the subscription has reached the daemon. */
static void go_live(collide_subscriber *subscriber, collide_remote *world)
{
    uint64_t filled;
    do {
        assert_true(collide_last_tick(world) < 5000);
        catch_up(subscriber, world);
        filled = collide_subscriber_filled(subscriber);
        play(world, 1, (unsigned)collide_last_tick(world));
        catch_up(subscriber, world);
    } while (collide_subscriber_filled(subscriber) != filled);
}

static void assert_heard_all_from(uint64_t first_tick)
{
    size_t skipped = 0;
    while (skipped < played.count && played.items[skipped].tick < first_tick)
        skipped++;
    assert_true(heard.count > 0);
    assert_int_equal(heard.count, played.count - skipped);
    for (size_t i = 0; i < heard.count; i++)
        assert_same_event(&heard.items[i], &played.items[skipped + i]);
}

static void a_late_joiner_starts_at_the_next_tick(void **state)
{
    fixture *f = *state;
    play(f->world, 20, 1);
    collide_subscriber *subscriber = subscribe(f, (collide_subscribe_options){0});
    play(f->world, 20, 2);
    catch_up(subscriber, f->world);
    assert_heard_all_from(21);
}

static void it_starts_in_the_past_and_runs_on_into_the_stream(void **state)
{
    fixture *f = *state;
    play(f->world, 600, 1);
    collide_subscriber *subscriber = subscribe(f, (collide_subscribe_options){.from = 7});
    for (unsigned i = 0; i < 50; i++) {
        play(f->world, 1, i);
        drain(subscriber, 0);
    }
    go_live(subscriber, f->world);
    assert_heard_all_from(7);
}

static void messages_that_zeromq_dropped_come_from_the_log(void **state)
{
    fixture *f = *state;
    collide_subscriber *subscriber = subscribe(f, (collide_subscribe_options){.queue_limit = 1});
    go_live(subscriber, f->world);
    uint64_t filled = collide_subscriber_filled(subscriber);

    /* First the lost messages are the last, and no later one shows the gap. Then one does. */
    play(f->world, 2500, 1);
    catch_up(subscriber, f->world);
    assert_true(collide_subscriber_filled(subscriber) > filled + 500);
    filled = collide_subscriber_filled(subscriber);
    play(f->world, 2500, 2);
    for (unsigned i = 0; i < 200; i++) {
        drain(subscriber, 1);
        play(f->world, 1, i);
    }
    catch_up(subscriber, f->world);
    assert_true(collide_subscriber_filled(subscriber) > filled + 500);
    assert_heard_all_from(1);
}

static void restarts_lose_and_repeat_nothing(void **state)
{
    fixture *f = *state;
    collide_subscriber *subscriber = subscribe(f, (collide_subscribe_options){0});
    for (unsigned round = 0; round < 6; round++) {
        play(f->world, 30, round);
        if (round % 2)
            drain(subscriber, 0);
        if (round == 3)
            go_live(subscriber, f->world);
        kill_daemon(f);
    }
    catch_up(subscriber, f->world);
    assert_heard_all_from(1);
}

static void undone_ticks_are_announced_and_the_new_ones_follow(void **state)
{
    fixture *f = *state;
    collide_subscriber *subscriber = subscribe(f, (collide_subscribe_options){0});
    play(f->world, 10, 1);
    assert_ok(collide_backup(f->world, "early", &error));
    play(f->world, 10, 2);
    catch_up(subscriber, f->world);
    restore_backup(f, "early");
    assert_int_equal(collide_step(f->world, NULL, NULL, &error), COLLIDE_UNDONE);

    /* The new past overtakes the old before the subscriber looks. */
    played.count = heard.count = 0;
    keep(&played, (collide_event){.type = COLLIDE_EVENT_UNDONE, .tick = 10});
    play(f->world, 15, 3);
    catch_up(subscriber, f->world);
    assert_heard_all_from(0);
}

static void a_dropped_world_is_followed_into_its_next_life(void **state)
{
    fixture *f = *state;
    collide_subscriber *subscriber = subscribe(f, (collide_subscribe_options){0});
    play(f->world, 10, 1);
    catch_up(subscriber, f->world);
    assert_ok(collide_drop(f->world, &error));
    drain(subscriber, 300);

    played.count = heard.count = 0;
    keep(&played, (collide_event){.type = COLLIDE_EVENT_UNDONE, .tick = 0});
    assert_ok(collide_open(f->client, "arena", NULL, &f->world, &error));
    play(f->world, 4, 2);
    catch_up(subscriber, f->world);
    assert_heard_all_from(0);
}

static void a_rematch_with_the_same_moves_is_not_taken_for_the_first(void **state)
{
    fixture *f = *state;
    collide_subscriber *subscriber = subscribe(f, (collide_subscribe_options){0});
    play(f->world, 10, 1);
    catch_up(subscriber, f->world);
    assert_string_equal(collide_subscriber_uid(subscriber), collide_uid(f->world));
    assert_ok(collide_drop(f->world, &error));

    played.count = heard.count = 0;
    keep(&played, (collide_event){.type = COLLIDE_EVENT_UNDONE, .tick = 0});
    assert_ok(collide_open(f->client, "arena", NULL, &f->world, &error));
    play(f->world, 15, 1);
    assert_string_not_equal(collide_subscriber_uid(subscriber), collide_uid(f->world));
    catch_up(subscriber, f->world);
    assert_heard_all_from(0);
    assert_string_equal(collide_subscriber_uid(subscriber), collide_uid(f->world));
}

static void ticks_pruned_before_they_were_read_are_announced(void **state)
{
    fixture *f = *state;
    assert_ok(collide_open(f->client, "arena", &(collide_open_options){.keep_ticks = 50}, &f->world,
                           &error));
    collide_subscriber *subscriber = subscribe(f, (collide_subscribe_options){.queue_limit = 1}),
                       *late;
    play(f->world, 5000, 1);
    DRAIN_UNTIL(subscriber, was_heard(COLLIDE_EVENT_PRUNED))
    catch_up(subscriber, f->world);
    size_t at = 0;
    for (size_t i = 0; i < heard.count; i++) {
        const collide_event *event = &heard.items[i];
        if (event->type != COLLIDE_EVENT_PRUNED) {
            assert_same_event(event, &played.items[at++]);
            continue;
        }
        assert_int_equal(event->since, played.items[at].tick);
        while (played.items[at].tick <= event->tick)
            at++;
    }
    assert_int_equal(at, played.count);
    assert_int_equal(collide_subscribe(f->client, "arena", &(collide_subscribe_options){.from = 1},
                                       &late, &error),
                     COLLIDE_NOT_RECORDED);
}

static void one_body_can_be_followed(void **state)
{
    fixture *f = *state;
    collide_subscriber *subscriber;
    assert_int_equal(collide_subscribe(f->client, "arena",
                                       &(collide_subscribe_options){.topic = "body"}, &subscriber,
                                       &error),
                     COLLIDE_INVALID);
    play(f->world, 300, 1);
    subscriber = subscribe(f, (collide_subscribe_options){.topic = "body/12", .from = 1});
    play(f->world, 50, 2);
    kill_daemon(f);
    play(f->world, 50, 3);
    catch_up(subscriber, f->world);
    size_t kept = 0;
    for (size_t i = 0; i < played.count; i++)
        if (played.items[i].a == 12 || played.items[i].b == 12)
            played.items[kept++] = played.items[i];
    played.count = kept;
    assert_heard_all_from(1);
}

static void whole_messages_come_from_log_and_stream_alike(void **state)
{
    fixture *f = *state;
    play(f->world, 1, 1);
    collide_subscriber *subscriber =
        subscribe(f, (collide_subscribe_options){.topic = "bodies", .from = 1});
    for (uint64_t tick = 1; tick <= 20; tick++) {
        collide_message message;
        assert_ok(collide_next_message(subscriber, PATIENCE_MS, &message, &error));
        assert_int_equal(message.type, COLLIDE_MESSAGE_TICK);
        assert_int_equal(message.tick, tick);
        const char *json = collide_to_json(f->client, message.fields.data, message.fields.size);
        assert_non_null(strstr(json, tick == 1 ? "\"spawned\":[{" : "\"spawned\":[]"));
        play(f->world, 1, (unsigned)tick);
    }
}

static void a_replay_is_heard_only_by_those_who_ask(void **state)
{
    fixture *f = *state;
    play(f->world, 30, 1);
    collide_subscriber *live = subscribe(f, (collide_subscribe_options){0});
    collide_subscriber *subscriber = subscribe(f, (collide_subscribe_options){.replay = true});
    const char *reply;
    do
        assert_ok(collide_call_json(
            f->client, "{\"op\": \"replay\", \"world\": \"arena\", \"from\": 11, \"limit\": 100}",
            &reply, &error));
    while (strstr(reply, "\"topics\":0"));
    DRAIN_UNTIL(subscriber, heard.count && heard.items[heard.count - 1].tick == 30)
    drain(live, 50);
    assert_heard_all_from(11);
}

typedef struct feelings {
    int begins, continues, ends;
    collide_touch first;
} feelings;

static void count_touch(const collide_touch *touch, void *context)
{
    feelings *felt = context;
    if (touch->event->type == COLLIDE_EVENT_BEGIN)
        felt->first = *touch;
    felt->begins += touch->event->type == COLLIDE_EVENT_BEGIN;
    felt->continues += touch->event->type == COLLIDE_EVENT_CONTINUE;
    felt->ends += touch->event->type == COLLIDE_EVENT_END;
}

static void handlers_reach_both_bodies_with_the_normal_facing_each(void **state)
{
    fixture *f = *state;
    feelings player = {0}, others = {0}, removed = {0};
    collide_subscriber *subscriber = subscribe(f, (collide_subscribe_options){0});
    collide_handlers all = {.on_begin = count_touch,
                            .on_continue = count_touch,
                            .on_end = count_touch,
                            .context = &player};
    assert_ok(collide_on(subscriber, PLAYER, &all, &error));
    assert_ok(collide_on(subscriber, COLLIDE_NO_ID,
                         &(collide_handlers){.on_begin = count_touch, .context = &others}, &error));
    all.context = &removed;
    assert_ok(collide_on(subscriber, WALL, &all, &error));
    assert_ok(collide_on(subscriber, WALL, NULL, &error));

    const float moves[] = {200, 0, 0, -5};
    spawn_wall_and_player(f->world);
    for (size_t i = 0; i < COUNT_OF(moves); i++) {
        collide_move(f->world, PLAYER, moves[i], 0);
        step(f->world);
    }
    catch_up(subscriber, f->world);
    assert_true(player.begins == 1 && player.continues == 2 && player.ends == 1);
    assert_true(others.begins == 1 && others.continues == 0 && removed.begins == 0);
    assert_true(player.first.other == WALL && player.first.other_layer == 4 &&
                player.first.normal.x == -1);
    assert_true(others.first.self == WALL && others.first.other == PLAYER &&
                others.first.normal.x == 1);
}

static int stop(void **state)
{
    array_free(&played);
    array_free(&heard);
    return stop_fixture(state);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, start_fixture, stop)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_late_joiner_starts_at_the_next_tick),
        TEST(it_starts_in_the_past_and_runs_on_into_the_stream),
        TEST(messages_that_zeromq_dropped_come_from_the_log),
        TEST(restarts_lose_and_repeat_nothing),
        TEST(undone_ticks_are_announced_and_the_new_ones_follow),
        TEST(a_dropped_world_is_followed_into_its_next_life),
        TEST(a_rematch_with_the_same_moves_is_not_taken_for_the_first),
        TEST(ticks_pruned_before_they_were_read_are_announced),
        TEST(one_body_can_be_followed),
        TEST(whole_messages_come_from_log_and_stream_alike),
        TEST(a_replay_is_heard_only_by_those_who_ask),
        TEST(handlers_reach_both_bodies_with_the_normal_facing_each),
    };
    return cmocka_run_group_tests_name("C subscriber", tests, NULL, NULL);
}
