/* COLLIDE_SEED and COLLIDE_MATCHES choose the random matches. */
#include "store/sqlite/db.h"
#include "tests/store/recording.h"
#include "tests/support/selection.h"

#include <pthread.h>
#include <string.h>
#include <sys/stat.h>

static uint64_t size_of(const char *path)
{
    struct stat found;
    assert_int_equal(stat(path, &found), 0);
    return (uint64_t)found.st_size;
}

static void random_matches_read_back_across_snapshots_pruning_and_reopening(void **state)
{
    (void)state;
    uint64_t first = first_seed();
    for (uint64_t seed = first; seed < first + from_environment("COLLIDE_MATCHES", 40); seed++) {
        match m = match_generate(seed, (match_size){200, 40, seed % 2});
        /* Retention is what makes a small world take snapshots often. */
        store_settings settings = {.keep_ticks = seed % 3 * 80};
        recording r;
        recording_start(&r, &m.settings, &settings);
        if (getenv("COLLIDE_SEED"))
            print_message("seed %llu\n", (unsigned long long)seed);
        for (dice d = {seed}; r.seen.count < m.ticks;) {
            recording_play(&r, &m, 1 + dice_below(&d, 120));
            assert_log_is_what_was_seen(&r);
            uint64_t before = digest_state(r.world);
            recording_reopen(&r);
            assert_int_equal(digest_state(r.world), before);
        }
        recording_finish(&r);
        match_free(&m);
    }
}

/* A grid of boxes that touch, every `stride`th of them wandering. */
typedef struct grid {
    ARRAY(collide_body) bodies;
    ARRAY(collide_intent) intents;
    dice dice;
} grid;

static grid spawn_grid(recording *r, int32_t count, int32_t stride)
{
    grid g = {.dice = {3}};
    for (int32_t i = 0; i < count; i++) {
        collide_body body = collide_body_default((uint64_t)i);
        body.kind = i % 13 == 5 ? COLLIDE_WALL : COLLIDE_ACTOR;
        body.shape.size = (collide_vec){16384, 16384};
        body.pos = (collide_vec){i % 200 * 24000, i / 200 * 24000};
        push_or_abort(&g.bodies, body);
        if (i % stride == 0)
            push_or_abort(&g.intents, (collide_intent){.id = body.id});
    }
    collide_batch batch = {.spawn = {g.bodies.items, g.bodies.count}};
    recording_step(r, &(collide_commands){.batches = {&batch, 1}});
    array_free(&g.bodies);
    return g;
}

static void wander(recording *r, grid *g, int ticks)
{
    while (ticks-- > 0) {
        for (size_t i = 0; i < g->intents.count; i++) {
            if (r->seen.count > 1 && !dice_one_in(&g->dice, 20))
                continue;
            g->intents.items[i].x = dice_between(&g->dice, -(1 << 27), 1 << 27);
            g->intents.items[i].y = dice_between(&g->dice, -(1 << 27), 1 << 27);
        }
        recording_step(r, &(collide_commands){.move = {g->intents.items, g->intents.count}});
    }
}

typedef struct odd_parts {
    void (*job)(void *argument, unsigned part);
    void *argument;
    unsigned parts;
} odd_parts;

static void *run_odd_parts(void *argument)
{
    const odd_parts *odd = argument;
    for (unsigned part = 1; part < odd->parts; part += 2)
        odd->job(odd->argument, part);
    return NULL;
}

static void run_on_two_threads(void *runs, void (*job)(void *argument, unsigned part),
                               void *argument, unsigned parts)
{
    pthread_t other;
    odd_parts odd = {job, argument, parts};
    assert_int_equal(pthread_create(&other, NULL, run_odd_parts, &odd), 0);
    for (unsigned part = 0; part < parts; part += 2)
        job(argument, part);
    pthread_join(other, NULL);
    ++*(int *)runs;
}

static void threads_code_a_large_row_that_reads_back(void **state)
{
    (void)state;
    int runs = 0;
    recording r;
    recording_start(&r, NULL, NULL);
    r.options.workers = (store_workers){run_on_two_threads, &runs};
    recording_reopen(&r);
    grid g = spawn_grid(&r, 13000, 1);
    wander(&r, &g, 8);
    assert_int_equal(runs, 8);
    assert_log_is_what_was_seen(&r);
    array_free(&g.intents);
    recording_finish(&r);
}

static void resting_bodies_add_nothing_to_the_log(void **state)
{
    (void)state;
    recording r;
    recording_start(&r, NULL, NULL);
    grid g = spawn_grid(&r, 20000, 2000);
    uint64_t before = store_measure(r.file).log_bytes;
    wander(&r, &g, 500);
    assert_in_range(store_measure(r.file).log_bytes - before, 1, 500 * 300);
    recording_reopen(&r);
    assert_int_equal(store_describe(r.file).hash, r.seen.items[500].hash);
    array_free(&g.intents);
    recording_finish(&r);
}

static void keep_bytes_stops_the_file_growing_and_shrinks_it(void **state)
{
    (void)state;
    enum { KEEP = 256 << 10 };
    recording r;
    recording_start(&r, NULL, NULL);
    grid g = spawn_grid(&r, 400, 1);
    wander(&r, &g, 1200);
    assert_true(store_measure(r.file).log_bytes > 4 * KEEP);

    store_settings settings = store_describe(r.file).settings;
    settings.keep_bytes = KEEP;
    assert_ok(store_set_settings(r.file, &settings, &last_error));
    wander(&r, &g, 300);
    for (int i = 0; i < 600; i++) {
        wander(&r, &g, 1);
        assert_in_range(store_measure(r.file).log_bytes, KEEP / 2, 2 * KEEP);
    }
    assert_log_is_what_was_seen(&r);
    recording_close(&r);
    assert_in_range(size_of(r.path), KEEP / 2, 2 * KEEP);
    array_free(&g.intents);
    recording_finish(&r);
}

static uint64_t ask_file(const recording *r, const char *sql)
{
    database db;
    db_open(&db, r->path, SQLITE_OPEN_READWRITE, NULL);
    uint64_t answer = db_number(&db, sql, NULL, 0);
    assert_ok(db_check(&db, &last_error, "ask"));
    db_close(&db);
    return answer;
}

static void small_segments_are_merged_and_lose_nothing(void **state)
{
    (void)state;
    recording r;
    recording_start(&r, NULL, NULL);
    grid g = spawn_grid(&r, 600, 1);
    wander(&r, &g, 3000);
    uint64_t snapshots = ask_file(&r, "SELECT count(*) FROM snapshots");
    assert_true(snapshots > 24);
    assert_in_range(ask_file(&r, "SELECT count(*) FROM segments"), 1, snapshots / 2);
    assert_log_is_what_was_seen(&r);
    array_free(&g.intents);
    recording_finish(&r);
}

struct merger {
    recording *r;
    grid *g;
    uint64_t segment;
};

/* Plays on until the segment has been merged into a later one. */
static bool merge_once(void *context)
{
    const struct merger *writer = context;
    while (ask_file(writer->r, "SELECT min(last_tick) FROM segments") <= writer->segment)
        wander(writer->r, writer->g, 50);
    return false;
}

static void a_merge_during_a_long_read_changes_no_answer(void **state)
{
    (void)state;
    recording r;
    recording_start(&r, NULL, NULL);
    grid g = spawn_grid(&r, 600, 1);
    wander(&r, &g, 500);
    store_search search = {.from = 1, .to = r.seen.count, .limit = SIZE_MAX};
    store_spans found;
    store_reader *reader = store_reader_create(NULL);
    assert_ok(store_reader_begin(reader, r.path, &last_error));
    assert_ok(store_find_contacts(reader, &search, &found, &last_error));
    ARRAY(store_span) before = {0};
    assert_true(array_append(&before, found.items, found.count));

    /* A long read lets go of its transaction. The writer then merges while the reader catches up.
     */
    while (!sqlite3_get_autocommit(store_reader_connection(reader))) {
        assert_ok(store_seek(reader, 1, &last_error));
        assert_ok(store_seek(reader, search.to, &last_error));
    }
    struct merger writer = {&r, &g, ask_file(&r, "SELECT max(last_tick) FROM segments")};
    assert_in_range(writer.segment, 1, search.to - 1);
    assert_ok(store_seek(reader, 1, &last_error));
    store_reader_limit(reader, merge_once, &writer);
    assert_ok(store_find_contacts(reader, &search, &found, &last_error));
    assert_true(r.seen.count > search.to);
    assert_int_equal(found.count, before.count);
    assert_memory_equal(found.items, before.items, before.count * sizeof *before.items);
    store_reader_destroy(reader);
    array_free(&before);
    array_free(&g.intents);
    recording_finish(&r);
}

static void a_damaged_segment_holds_up_no_snapshot(void **state)
{
    (void)state;
    recording r;
    recording_start(&r, NULL, NULL);
    grid g = spawn_grid(&r, 600, 1);
    wander(&r, &g, 300);
    recording_close(&r);
    ask_file(&r, "UPDATE spans SET checksum = checksum + 1");
    recording_reopen(&r);
    uint64_t damaged = ask_file(&r, "SELECT max(segment) FROM spans");
    assert_true(damaged > 0);
    wander(&r, &g, 2500);
    assert_true(ask_file(&r, "SELECT max(tick) FROM snapshots") > 2500);

    store_reader *reader = store_reader_create(NULL);
    assert_ok(store_reader_begin(reader, r.path, &last_error));
    assert_int_equal(store_check_derived(reader, 0, damaged, NULL), COLLIDE_STORAGE);
    assert_ok(store_check_derived(reader, damaged + 1, r.seen.count, &last_error));
    store_reader_destroy(reader);
    array_free(&g.intents);
    recording_finish(&r);
}

static void an_owed_sync_falls_due_within_a_second(void **state)
{
    (void)state;
    recording r;
    uint64_t due_ms;
    recording_start(&r, NULL, NULL);
    recording_step(&r, &(collide_commands){0});
    assert_ok(store_maintain(r.file, r.now_ms + 100, &due_ms, &last_error));
    assert_in_range(due_ms, r.now_ms + 101, r.now_ms + 999);
    assert_ok(store_maintain(r.file, due_ms, &due_ms, &last_error));
    assert_int_equal(due_ms, STORE_NEVER);
    recording_finish(&r);
}

enum { FORMAT_1_TICKS = 60 };

static void assert_times_resolve(const recording *r, const uint64_t *times)
{
    store_reader *reader = store_reader_create(NULL);
    store_info info;
    assert_ok(store_reader_begin(reader, r->path, &last_error));
    assert_ok(store_reader_info(reader, &info, &last_error));
    for (uint64_t asked_ms = 0; asked_ms < 15000; asked_ms += 70) {
        uint64_t right = 0, time_ms = asked_ms, tick = 0;
        for (uint64_t each = info.tick; each > 0 && each >= info.first_tick; each--) {
            bool is_much_nearer = each > FORMAT_1_TICKS && times[each] >= times[right] + 1000;
            if (times[each] <= asked_ms && (!right || is_much_nearer))
                right = each;
        }
        collide_status status = store_find_time(reader, &time_ms, &tick, NULL);
        assert_int_equal(status, right ? COLLIDE_OK : COLLIDE_NOT_RECORDED);
        assert_true(!right || (tick == right && time_ms == times[right]));
    }
    store_reader_destroy(reader);
}

static void a_time_finds_its_tick_though_the_clock_was_set_back(void **state)
{
    (void)state;
    for (uint64_t seed = 1; seed <= 4; seed++) {
        recording r;
        dice d = {seed};
        uint64_t times[241] = {500}, due_ms;
        recording_start(&r, NULL, &(store_settings){.keep_ticks = seed % 2 * 90});
        for (size_t number = 1; number < COUNT_OF(times); number++) {
            store_tick tick = recording_resolve(&r, &(collide_commands){0});
            bool jumps = dice_one_in(&d, 20) || number % 60 == 1;
            tick.time_ms = times[number] =
                jumps ? 1000 + dice_below(&d, 10000) : times[number - 1] + dice_below(&d, 90);
            assert_ok(recording_commit(&r, &tick));
            assert_ok(store_maintain(r.file, 0, &due_ms, &last_error));
            if (number % 60 != 0)
                continue;
            recording_close(&r);
            if (number == FORMAT_1_TICKS) {
                ask_file(&r, "DROP TABLE world");
                ask_file(&r, "DROP TABLE stamp");
                ask_file(&r, "DROP TABLE labels");
                ask_file(&r, "DROP TABLE branches");
                ask_file(&r, "DROP TABLE clock_runs");
                ask_file(&r, "PRAGMA user_version = 1");
            }
            assert_times_resolve(&r, times);
            recording_reopen(&r);
        }
        recording_finish(&r);
    }
}

static collide_status append_request(void *text, store_bytes request, collide_error *error)
{
    (void)error;
    strncat(text, request.data, request.size);
    return COLLIDE_OK;
}

static void the_queue_survives_reopening_and_the_next_tick_takes_it(void **state)
{
    (void)state;
    recording r;
    uint64_t seq = 0;
    char requests[16] = "";
    recording_start(&r, NULL, NULL);
    assert_ok(store_enqueue(r.file, (store_source){"ai", 4}, (store_bytes){"a", 1}, &last_error));
    assert_ok(store_enqueue(r.file, (store_source){0}, (store_bytes){"b", 1}, &last_error));
    assert_ok(store_enqueue(r.file, (store_source){"ai", 9}, (store_bytes){"c", 1}, &last_error));
    recording_reopen(&r);
    assert_ok(store_read_queue(r.file, append_request, requests, &last_error));
    recording_step(&r, &(collide_commands){0});
    recording_reopen(&r);
    assert_ok(store_read_queue(r.file, append_request, requests, &last_error));
    assert_string_equal(requests, "abc");
    assert_true(store_last_seq(r.file, "ai", &seq));
    assert_int_equal(seq, 9);

    const store_tick *tick;
    store_reader *reader = store_reader_create(NULL);
    assert_ok(store_reader_begin(reader, r.path, &last_error));
    assert_ok(store_seek(reader, 0, &last_error));
    assert_ok(store_next(reader, &tick, &last_error));
    assert_int_equal(tick->sources.count, 3);
    assert_string_equal(tick->sources.items[0].name, "ai");
    assert_int_equal(tick->sources.items[2].seq, 9);
    store_reader_destroy(reader);
    recording_finish(&r);
}

static void the_source_least_lately_heard_is_forgotten(void **state)
{
    (void)state;
    recording r;
    uint64_t seq;
    recording_start(&r, NULL, NULL);
    for (int i = 0; i <= STORE_MAX_SOURCES + 1; i++) {
        char name[16];
        snprintf(name, sizeof name, "s%d", i == 100 ? 0 : i);
        assert_ok(store_enqueue(r.file, (store_source){name, 1}, (store_bytes){0}, &last_error));
    }
    recording_reopen(&r);
    assert_int_equal(store_list_sources(r.file).count, STORE_MAX_SOURCES);
    assert_true(store_last_seq(r.file, "s0", &seq));
    assert_false(store_last_seq(r.file, "s1", &seq));
    recording_finish(&r);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_matches_read_back_across_snapshots_pruning_and_reopening),
        cmocka_unit_test(threads_code_a_large_row_that_reads_back),
        cmocka_unit_test(resting_bodies_add_nothing_to_the_log),
        cmocka_unit_test(keep_bytes_stops_the_file_growing_and_shrinks_it),
        cmocka_unit_test(small_segments_are_merged_and_lose_nothing),
        cmocka_unit_test(a_merge_during_a_long_read_changes_no_answer),
        cmocka_unit_test(a_damaged_segment_holds_up_no_snapshot),
        cmocka_unit_test(an_owed_sync_falls_due_within_a_second),
        cmocka_unit_test(a_time_finds_its_tick_though_the_clock_was_set_back),
        cmocka_unit_test(the_queue_survives_reopening_and_the_next_tick_takes_it),
        cmocka_unit_test(the_source_least_lately_heard_is_forgotten),
    };
    return run_selected_tests(tests, sizeof tests / sizeof *tests);
}
