/* The store alone under faults. tests/fault/ puts the whole service through them. */
#include "store/sqlite/writer.h"
#include "tests/store/recording.h"

#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>

/* The allocation that is to fail, counting down; 0 for none. */
static unsigned allocations_left;

static bool may_allocate(void)
{
    return allocations_left == 0 || --allocations_left > 0;
}

/* NOLINTBEGIN(bugprone-reserved-identifier,bugprone-macro-parentheses): the linker's names */
#define WRAP(type, name, parameters, arguments)                 \
    type __real_##name parameters;                              \
    type __wrap_##name parameters;                              \
    type __wrap_##name parameters                               \
    {                                                           \
        return may_allocate() ? __real_##name arguments : NULL; \
    }
WRAP(void *, malloc, (size_t size), (size))
WRAP(void *, calloc, (size_t count, size_t size), (count, size))
WRAP(void *, realloc, (void *memory, size_t size), (memory, size))
WRAP(char *, strdup, (const char *text), (text))
/* NOLINTEND(bugprone-reserved-identifier,bugprone-macro-parentheses) */

static void any_allocation_may_fail_and_the_tick_be_sent_again(void **state)
{
    (void)state;
    match m = match_generate(5, (match_size){200, 60, true});
    recording r;
    turn t = {0};
    unsigned refusals = 0;
    recording_start(&r, &m.settings, &(store_settings){.keep_ticks = 30});
    for (unsigned failing = 1; r.seen.count < m.ticks;) {
        turn_read(&t, &m, (uint32_t)r.seen.count + 1);
        store_tick tick = recording_resolve(&r, &t.commands);
        CHECK(array_reserve(&r.seen, m.ticks));
        CHECK(array_reserve(&r.spans, r.spans.count + tick.outcome.begin.count));
        allocations_left = failing;
        collide_status status = recording_commit(&r, &tick);
        uint64_t due_ms;
        if (!status)
            store_maintain(r.file, r.now_ms += 2000, &due_ms, NULL);
        allocations_left = 0;
        assert_true(status == COLLIDE_OK || status == COLLIDE_LIMIT);
        refusals += status != COLLIDE_OK;
        failing = status ? failing + 1 + failing / 8 : 1;
    }
    assert_true(refusals > 100);
    assert_log_is_what_was_seen(&r);
    recording_finish(&r);
    turn_free(&t);
    match_free(&m);
}

static void a_tick_that_the_disk_refuses_leaves_no_trace(void **state)
{
    (void)state;
    match m = match_generate(8, (match_size){90, 40, true});
    recording r;
    turn t = {0};
    struct rlimit roomy;
    assert_int_equal(getrlimit(RLIMIT_FSIZE, &roomy), 0);
    signal(SIGXFSZ, SIG_IGN);
    recording_start(&r, &m.settings, NULL);
    while (r.seen.count < m.ticks) {
        turn_read(&t, &m, (uint32_t)r.seen.count + 1);
        store_tick tick = recording_resolve(&r, &t.commands);
        setrlimit(RLIMIT_FSIZE, &(struct rlimit){1, roomy.rlim_max});
        collide_status status = recording_commit(&r, &tick);
        setrlimit(RLIMIT_FSIZE, &roomy);
        assert_int_equal(status, COLLIDE_STORAGE);
        assert_int_equal(store_describe(r.file).tick, r.seen.count);
        /* What follows is not the tick that was refused. */
        recording_step(&r, &(collide_commands){.batches = t.commands.batches});
        recording_play(&r, &m, 8);
    }
    assert_log_is_what_was_seen(&r);
    recording_finish(&r);
    turn_free(&t);
    match_free(&m);
}

static void an_outcome_that_does_not_follow_is_not_logged(void **state)
{
    (void)state;
    recording r;
    recording_start(&r, NULL, NULL);
    store_tick tick = recording_resolve(&r, &(collide_commands){0});
    tick.outcome.moved.items = &(collide_moved){.id = 7};
    tick.outcome.moved.count = 1;
    assert_int_equal(recording_commit(&r, &tick), COLLIDE_STORAGE);
    recording_step(&r, &(collide_commands){0});
    assert_log_is_what_was_seen(&r);
    recording_finish(&r);
}

/* As on a file system that drops the pages that a failed sync could not write. */
static void a_store_whose_disk_lost_ticks_takes_no_more_and_can_be_rescued(void **state)
{
    (void)state;
    match m = match_generate(8, (match_size){90, 40, true});
    recording r;
    recording_start(&r, &m.settings, NULL);
    recording_play(&r, &m, 20);
    wrapped_file *wal = &r.file->vfs.wal;
    wal->real->xTruncate(wal->file, r.file->vfs.committed_end / 2);
    wal->must_rewrite = true;
    for (int i = 0; i < 2; i++) {
        store_tick tick = recording_resolve(&r, &(collide_commands){0});
        assert_int_equal(recording_commit(&r, &tick), COLLIDE_STORAGE);
    }
    assert_non_null(strstr(last_error.message, "the disk lost"));

    char saved[PATH_MAX], kept[PATH_MAX];
    snprintf(saved, sizeof saved, "%s/saved.db", r.folder);
    assert_ok(store_rescue(r.file, saved, kept, &last_error));
    store_close(r.file, NULL);
    r.file = NULL;
    assert_int_equal(rename(saved, r.path), 0);
    recording_reopen(&r);
    recording_play(&r, &m, 20);
    assert_int_equal(store_describe(r.file).first_tick, 21);
    snprintf(saved, sizeof saved, "%s-wal-stale-1", r.path);
    assert_int_equal(unlink(saved), 0);
    recording_finish(&r);
    match_free(&m);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_allocation_may_fail_and_the_tick_be_sent_again),
        cmocka_unit_test(a_tick_that_the_disk_refuses_leaves_no_trace),
        cmocka_unit_test(a_store_whose_disk_lost_ticks_takes_no_more_and_can_be_rescued),
        cmocka_unit_test(an_outcome_that_does_not_follow_is_not_logged),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
