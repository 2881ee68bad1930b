/* A private daemon with the world "arena", and the mishaps that can befall it. */
#ifndef TESTS_CLIENTS_C_FIXTURE_H
#define TESTS_CLIENTS_C_FIXTURE_H

#include <collide/client.h>

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

enum { WALL = 1, PLAYER = 2, PATIENCE_MS = 60000 };

typedef struct fixture {
    char data[64], program[4096];
    collide_client *client;
    collide_remote *world;
} fixture;

extern collide_error error;

int start_fixture(void **state);
int stop_fixture(void **state);

#define DAEMON_TEST(name) cmocka_unit_test_setup_teardown(name, start_fixture, stop_fixture)

#define assert_ok(call)                                                                        \
    do {                                                                                       \
        if ((call) != COLLIDE_OK)                                                              \
            fail_msg("%s: %s %s", collide_status_name(error.code), error.path, error.message); \
    } while (0)

#define assert_exactly(got, wanted) assert_true((double)(got) == (double)(wanted))

const collide_tick *step(collide_remote *world);

/* A wall whose face is at x = 95, and a player 10 wide at the origin. */
void spawn_wall_and_player(collide_remote *world);

/* Returns once it is dead. The library starts it again at the next call. */
void kill_daemon(const fixture *f);

/* Kills the daemon and puts the backup of that name in the world's place, as power loss would. */
void restore_backup(const fixture *f, const char *name);

void assert_same_event(const collide_event *got, const collide_event *wanted);

#endif
