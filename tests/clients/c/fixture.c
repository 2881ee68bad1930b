#include "tests/clients/c/fixture.h"

#include <ftw.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

collide_error error;

int start_fixture(void **state)
{
    static fixture f;
    const char *build = getenv("COLLIDED_BUILD");
    f = (fixture){.data = "/tmp/collide-test-XXXXXX"};
    snprintf(f.program, sizeof f.program, "%s/collided", build ? build : "build");
    assert_non_null(mkdtemp(f.data));
    collide_daemon_options options = {
        .program = f.program, .data = f.data, .timeout_ms = PATIENCE_MS};
    assert_ok(collide_start(&options, &f.client, &error));
    assert_ok(collide_open(f.client, "arena", NULL, &f.world, &error));
    *state = &f;
    return 0;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
    (void)status, (void)type, (void)walk;
    return remove(path);
}

int stop_fixture(void **state)
{
    fixture *f = *state;
    collide_disconnect(f->client);
    return nftw(f->data, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

const collide_tick *step(collide_remote *world)
{
    const collide_tick *tick;
    assert_ok(collide_step(world, NULL, &tick, &error));
    return tick;
}

void spawn_wall_and_player(collide_remote *world)
{
    collide_spawn(
        world,
        &(collide_body_def){
            .id = WALL, .kind = COLLIDE_WALL, .pos = {100, 0}, .size = {10, 100}, .layer = 4});
    collide_spawn(world, &(collide_body_def){.id = PLAYER, .size = {10, 10}, .tag = "player"});
}

void kill_daemon(const fixture *f)
{
    int pid = collide_daemon_pid(f->client);
    siginfo_t death;
    assert_true(pid > 0);
    assert_int_equal(kill(pid, SIGKILL), 0);
    assert_int_equal(waitid(P_PID, (id_t)pid, &death, WEXITED | WNOWAIT), 0);
}

void restore_backup(const fixture *f, const char *name)
{
    char backup[128], path[128];
    kill_daemon(f);
    snprintf(path, sizeof path, "%s/arena.db-wal", f->data);
    unlink(path);
    snprintf(path, sizeof path, "%s/arena.db-shm", f->data);
    unlink(path);
    snprintf(path, sizeof path, "%s/arena.db", f->data);
    snprintf(backup, sizeof backup, "%s/backups/%s.db", f->data, name);
    assert_int_equal(rename(backup, path), 0);
}

void assert_same_event(const collide_event *got, const collide_event *wanted)
{
    assert_int_equal(got->tick, wanted->tick);
    assert_int_equal(got->type, wanted->type);
    assert_int_equal(got->a, wanted->a);
    assert_int_equal(got->b, wanted->b);
    assert_int_equal(got->pair, wanted->pair);
    assert_int_equal(got->since, wanted->since);
    assert_int_equal(got->reason, wanted->reason);
    assert_memory_equal(got->layers, wanted->layers, sizeof got->layers);
    assert_exactly(got->normal.x, wanted->normal.x);
    assert_exactly(got->normal.y, wanted->normal.y);
    assert_exactly(got->point.x, wanted->point.x);
    assert_exactly(got->point.y, wanted->point.y);
    assert_exactly(got->depth, wanted->depth);
    assert_exactly(got->time, wanted->time);
}
