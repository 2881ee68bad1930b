#include "tests/clients/c/fixture.h"

#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

static double walk(collide_remote *world, int ticks, float dx)
{
    double x = 0;
    for (int i = 0; i < ticks; i++) {
        collide_move(world, PLAYER, dx, 0);
        x = collide_moved_at(step(world), 0).x;
    }
    return x;
}

static collide_remote *join_separately(const fixture *f, int32_t timeout_ms,
                                       collide_client **client)
{
    collide_remote *world;
    collide_client_options options = {.endpoint = collide_endpoint(f->client),
                                      .timeout_ms = timeout_ms};
    assert_ok(collide_connect(&options, client, &error));
    assert_ok(collide_join(*client, "arena", &world, &error));
    return world;
}

static void each_step_applies_once_whenever_the_daemon_dies(void **state)
{
    fixture *f = *state;
    spawn_wall_and_player(f->world);
    for (int round = 1; round <= 12; round++) {
        const collide_tick *tick;
        collide_move(f->world, PLAYER, 1, 0);
        if (round % 3 == 0)
            kill_daemon(f);
        assert_ok(collide_step_send(f->world, NULL, &error));
        if (round % 3 == 1) {
            usleep(round * 100);
            kill_daemon(f);
        }
        assert_ok(collide_step_receive(f->world, &tick, &error));
        assert_int_equal(tick->tick, round);
        assert_exactly(collide_moved_at(tick, 0).x, round);
    }
}

static void undone_ticks_are_reported_and_play_goes_on(void **state)
{
    fixture *f = *state;
    spawn_wall_and_player(f->world);
    walk(f->world, 3, 1);
    assert_ok(collide_backup(f->world, "early", &error));
    walk(f->world, 4, 1);
    restore_backup(f, "early");

    collide_move(f->world, PLAYER, 50, 0);
    assert_int_equal(collide_step(f->world, NULL, NULL, &error), COLLIDE_UNDONE);
    assert_int_equal(error.tick, 3);
    assert_int_equal(collide_last_tick(f->world), 3);
    assert_exactly(walk(f->world, 1, 1), 4);
}

static void another_past_of_the_same_length_is_noticed(void **state)
{
    fixture *f = *state;
    collide_remote *other;
    assert_ok(collide_open(f->client, "other", NULL, &other, &error));
    spawn_wall_and_player(other);
    walk(other, 3, -1);
    assert_ok(collide_backup(other, "other", &error));
    spawn_wall_and_player(f->world);
    walk(f->world, 3, 1);
    restore_backup(f, "other");

    const char *reply;
    assert_ok(collide_call_json(f->client, "{\"op\": \"hello\"}", &reply, &error));
    collide_move(f->world, PLAYER, 50, 0);
    assert_int_equal(collide_step(f->world, NULL, NULL, &error), COLLIDE_UNDONE);
    assert_exactly(walk(f->world, 1, 1), -2);
}

static void a_world_dropped_and_made_again_is_noticed(void **state)
{
    fixture *f = *state;
    spawn_wall_and_player(f->world);
    walk(f->world, 2, 1);
    assert_ok(collide_drop(f->world, &error));
    assert_int_equal(collide_step(f->world, NULL, NULL, &error), COLLIDE_NO_WORLD);

    collide_remote *successor;
    assert_ok(collide_open(f->client, "arena", NULL, &successor, &error));
    step(successor);
    step(successor);
    assert_int_equal(collide_step(f->world, NULL, NULL, &error), COLLIDE_UNDONE);
}

static void a_second_stepper_is_told_of_the_wrong_tick(void **state)
{
    fixture *f = *state;
    collide_remote *rival;
    assert_ok(collide_join(f->client, "arena", &rival, &error));
    step(f->world);
    step(f->world);
    assert_int_equal(collide_step(rival, NULL, NULL, &error), COLLIDE_WRONG_TICK);
    assert_int_equal(error.tick, 2);
}

static double step_patiently(collide_remote *world)
{
    const collide_tick *tick;
    collide_status status = COLLIDE_UNREACHABLE;
    for (int tries = 0; tries < 40 && status == COLLIDE_UNREACHABLE; tries++)
        status = collide_step(world, NULL, &tick, &error);
    assert_ok(status);
    return collide_moved_at(tick, 0).x;
}

static void a_step_that_timed_out_is_finished_by_the_next_call(void **state)
{
    fixture *f = *state;
    spawn_wall_and_player(f->world);
    step(f->world);
    collide_client *hasty;
    collide_remote *world = join_separately(f, 1500, &hasty);
    int pid = collide_daemon_pid(f->client);
    siginfo_t stop;
    kill(pid, SIGSTOP);
    waitid(P_PID, (id_t)pid, &stop, WSTOPPED | WNOWAIT);
    collide_move(world, PLAYER, 5, 0);
    collide_status status = collide_step(world, NULL, NULL, &error);
    kill(pid, SIGCONT);
    assert_int_equal(status, COLLIDE_UNREACHABLE);

    collide_move(world, PLAYER, 2, 0);
    assert_exactly(step_patiently(world), 5);
    assert_exactly(step_patiently(world), 7);
    collide_disconnect(hasty);
}

static void submits_apply_once_across_restarts(void **state)
{
    fixture *f = *state;
    spawn_wall_and_player(f->world);
    step(f->world);
    collide_client *client;
    collide_remote *producer = join_separately(f, PATIENCE_MS, &client);
    uint64_t due;
    collide_move(producer, PLAYER, 1, 0);
    assert_ok(collide_submit(producer, &due, &error));
    assert_int_equal(due, 2);
    collide_disconnect(client);

    for (int i = 0; i < 3; i++) {
        collide_move(f->world, PLAYER, 10, 0);
        kill_daemon(f);
        assert_ok(collide_submit(f->world, NULL, &error));
    }
    assert_exactly(collide_moved_at(step(f->world), 0).x, 31);
}

static void failures_to_connect_name_their_cause(void **state)
{
    fixture *f = *state;
    collide_client *client;
    char nowhere[128];
    snprintf(nowhere, sizeof nowhere, "ipc://%s/nothing", f->data);
    assert_int_equal(
        collide_connect(&(collide_client_options){.endpoint = nowhere, .connect_ms = 20}, &client,
                        &error),
        COLLIDE_UNREACHABLE);
    assert_non_null(strstr(error.message, "nothing is listening"));
    assert_null(client);
    assert_int_equal(
        collide_connect(&(collide_client_options){.endpoint = "arena"}, &client, &error),
        COLLIDE_INVALID);
    collide_client_options short_keys = {.endpoint = nowhere, .server_key = "a", .secret_key = "b"};
    assert_int_equal(collide_connect(&short_keys, &client, &error), COLLIDE_INVALID);
    assert_int_equal(
        collide_start(&(collide_daemon_options){.program = "/no/collided"}, &client, &error),
        COLLIDE_UNREACHABLE);
    assert_non_null(strstr(error.message, "/no/collided"));

    /* The folder is the fixture's daemon's. */
    collide_daemon_options second = {
        .program = f->program, .data = f->data, .timeout_ms = PATIENCE_MS};
    assert_int_equal(collide_start(&second, &client, &error), COLLIDE_UNREACHABLE);
    assert_non_null(strstr(error.message, f->data));
}

static void a_private_daemon_leaves_nothing_behind(void **state)
{
    fixture *f = *state;
    collide_client *client;
    assert_ok(
        collide_start(&(collide_daemon_options){.program = f->program, .timeout_ms = PATIENCE_MS},
                      &client, &error));
    char folder[128];
    snprintf(folder, sizeof folder, "%s", collide_endpoint(client) + strlen("ipc://"));
    *strrchr(folder, '/') = '\0';
    int pid = collide_daemon_pid(client);
    assert_int_equal(access(folder, F_OK), 0);
    collide_disconnect(client);
    assert_int_equal(access(folder, F_OK), -1);
    assert_int_equal(waitpid(pid, NULL, WNOHANG), -1);
}

static bool submit_move(collide_remote *world, float dx)
{
    collide_move(world, PLAYER, dx, 0);
    return collide_submit(world, NULL, NULL) == COLLIDE_OK;
}

static bool hears_tick(collide_subscriber *subscriber, uint64_t tick)
{
    collide_message message;
    return collide_next_message(subscriber, PATIENCE_MS, &message, NULL) == COLLIDE_OK &&
           message.type == COLLIDE_MESSAGE_TICK && message.tick == tick;
}

static void a_forked_child_goes_on_and_leaves_its_parent_alone(void **state)
{
    fixture *f = *state;
    collide_subscriber *subscriber;
    assert_ok(collide_subscribe(f->client, "arena", NULL, &subscriber, &error));
    spawn_wall_and_player(f->world);
    step(f->world);
    assert_true(submit_move(f->world, 1));
    for (int uses_it = 0; uses_it < 2; uses_it++) {
        pid_t child = fork();
        if (child == 0) {
            alarm(PATIENCE_MS / 1000);
            bool worked = !uses_it || (submit_move(f->world, 10) && hears_tick(subscriber, 1));
            collide_disconnect(f->client);
            _exit(!worked);
        }
        int status;
        assert_int_equal(waitpid(child, &status, 0), child);
        assert_int_equal(status, 0);
    }
    assert_int_equal(access(collide_endpoint(f->client) + strlen("ipc://"), F_OK), 0);
    assert_true(submit_move(f->world, 20));
    assert_exactly(collide_moved_at(step(f->world), 0).x, 31);
    assert_true(hears_tick(subscriber, 1) && hears_tick(subscriber, 2));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        DAEMON_TEST(each_step_applies_once_whenever_the_daemon_dies),
        DAEMON_TEST(undone_ticks_are_reported_and_play_goes_on),
        DAEMON_TEST(another_past_of_the_same_length_is_noticed),
        DAEMON_TEST(a_world_dropped_and_made_again_is_noticed),
        DAEMON_TEST(a_second_stepper_is_told_of_the_wrong_tick),
        DAEMON_TEST(a_step_that_timed_out_is_finished_by_the_next_call),
        DAEMON_TEST(submits_apply_once_across_restarts),
        DAEMON_TEST(failures_to_connect_name_their_cause),
        DAEMON_TEST(a_private_daemon_leaves_nothing_behind),
        DAEMON_TEST(a_forked_child_goes_on_and_leaves_its_parent_alone),
    };
    return cmocka_run_group_tests_name("C client through restarts", tests, NULL, NULL);
}
