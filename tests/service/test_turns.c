/* Clocks and queues, with time and the order of events in the test's hands. */
#include "service/common/metrics.h"
#include "tests/service/rig.h"
#include "tests/support/unit.h"

#include <stdio.h>

static int set_up(void **state)
{
    static rig bench;
    rig_init(&bench);
    *state = &bench;
    return rig_start(&bench);
}

static int tear_down(void **state)
{
    rig_free(*state);
    return 0;
}

static void open_world(rig *bench, const char *name, const char *clock)
{
    wire_buffer frame = {0};
    wire_map open = rig_request(&frame, "open", name);
    wire_put_text(wire_key(&open, "clock"), clock);
    assert_true(reply_is_ok(rig_ask(bench, &frame)));
}

static void an_auto_clock_does_not_drift(void **state)
{
    rig *bench = *state;
    open_world(bench, "w", "auto");
    uint64_t start_ns = rig_now_ns;

    /* Woken late every time, by less than a tick. */
    while (rig_now_ns - start_ns < 100 * NS_PER_SECOND) {
        rig_now_ns += 7 * NS_PER_MS;
        rig_wait(bench, 0);
    }
    assert_int_equal(service_metrics(bench->logic)->ticks, 6000);
    assert_int_equal(service_metrics(bench->logic)->clock_overruns, 0);
}

static void missed_time_is_dropped_and_counted(void **state)
{
    rig *bench = *state;
    metrics *counters = service_metrics(bench->logic);
    open_world(bench, "w", "auto");
    rig_now_ns += NS_PER_SECOND + NS_PER_MS;
    rig_wait(bench, 0);
    assert_int_equal(counters->ticks, 1);
    assert_int_equal(counters->clock_overruns, 59);

    rig_wait(bench, NS_PER_SECOND);
    assert_int_equal(counters->ticks, 61);
    assert_int_equal(counters->clock_overruns, 59);
}

static void a_tick_does_not_wait_for_the_sync_of_the_last(void **state)
{
    rig *bench = *state;
    open_world(bench, "w", "auto");
    rig_wait(bench, 400 * NS_PER_MS);
    rig_now_ns += 200 * NS_PER_MS;
    while (service_work(bench->logic))
        continue;

    uint64_t ticks = service_metrics(bench->logic)->ticks;
    rig_now_ns += 20 * NS_PER_MS;
    assert_true(service_work(bench->logic));
    assert_int_equal(service_metrics(bench->logic)->ticks, ticks + 1);
    assert_true(service_sync(bench->logic));
    assert_false(service_sync(bench->logic));
}

static request request_of(const wire_buffer *frame)
{
    return (request){.frame = {frame->data, frame->size}};
}

static void a_full_queue_is_busy_and_other_worlds_get_their_turn(void **state)
{
    rig *bench = *state;
    static request flood[MAX_QUEUED_REQUESTS];
    wire_buffer frame = {0}, other_frame = {0};
    open_world(bench, "flooded", "manual");
    open_world(bench, "quiet", "manual");
    rig_request(&frame, "state", "flooded");
    rig_request(&other_frame, "step", "quiet");
    for (size_t i = 0; i < MAX_QUEUED_REQUESTS; i++) {
        flood[i] = request_of(&frame);
        assert_true(service_accept(bench->logic, &flood[i]));
    }

    request extra = request_of(&frame), other = request_of(&other_frame);
    assert_false(service_accept(bench->logic, &extra));
    service_turn_away(bench->logic, &extra);
    assert_true(wire_is_text(wire_get(wire_get(rig_reply(bench), "error"), "code"), "busy"));

    assert_true(service_accept(bench->logic, &other));
    service_work(bench->logic);
    service_work(bench->logic);
    assert_true(other.answered);
    assert_false(flood[1].answered);

    rig_stop(bench);
    wire_buffer_free(&frame);
    wire_buffer_free(&other_frame);
}

static void reads_past_the_queue_are_busy(void **state)
{
    rig *bench = *state;
    static request reads[MAX_QUEUED_READS + 1];
    wire_buffer frame = {0};
    open_world(bench, "w", "manual");
    rig_request(&frame, "ticks", "w");
    for (size_t i = 0; i <= MAX_QUEUED_READS; i++) {
        reads[i] = request_of(&frame);
        assert_true(service_accept(bench->logic, &reads[i]));
        assert_true(service_work(bench->logic));
        assert_int_equal(reads[i].answered, i == MAX_QUEUED_READS);
    }
    assert_int_equal(service_metrics(bench->logic)->refusals[COLLIDE_BUSY], 1);
    rig_stop(bench);
    wire_buffer_free(&frame);
}

static void queued_bytes_are_limited(void **state)
{
    rig *bench = *state;
    char *zeros = calloc(1, MAX_REQUEST_BYTES);
    request large[MAX_QUEUED_BYTES / MAX_REQUEST_BYTES + 1];
    size_t fitting = sizeof large / sizeof *large - 1;
    for (size_t i = 0; i <= fitting; i++) {
        large[i] = (request){.frame = {zeros, MAX_REQUEST_BYTES}};
        assert_int_equal(service_accept(bench->logic, &large[i]), i < fitting);
    }
    rig_wait(bench, 0);
    assert_int_equal(service_metrics(bench->logic)->queued_bytes, 0);
    free(zeros);
}

static void a_read_delays_no_tick_and_a_drop_waits_for_it(void **state)
{
    rig *bench = *state;
    enum { READ, STEP, DROP, COUNT };
    const char *ops[COUNT] = {"ticks", "step", "drop"};
    wire_buffer frames[COUNT] = {0};
    request asked[COUNT];
    open_world(bench, "w", "manual");
    for (size_t i = 0; i < COUNT; i++) {
        rig_request(&frames[i], ops[i], "w");
        asked[i] = request_of(&frames[i]);
        assert_true(service_accept(bench->logic, &asked[i]));
    }

    while (service_work(bench->logic))
        continue;
    assert_true(asked[STEP].answered && !asked[READ].answered && !asked[DROP].answered);
    assert_true(service_read(bench->logic, bench->reader));
    assert_true(reply_is_ok(rig_reply(bench)));
    rig_wait(bench, 0);
    assert_true(asked[DROP].answered && reply_is_ok(rig_reply(bench)));
    for (size_t i = 0; i < COUNT; i++)
        wire_buffer_free(&frames[i]);
}

static void accept_and_work(rig *bench, request *asked, const wire_buffer *frame)
{
    *asked = request_of(frame);
    assert_true(service_accept(bench->logic, asked));
    while (service_work(bench->logic))
        continue;
}

static uint64_t worlds_loaded(rig *bench)
{
    wire_buffer frame = {0};
    request asked;
    wire_map status = wire_begin_map(&frame);
    wire_put_text(wire_key(&status, "op"), "status");
    accept_and_work(bench, &asked, &frame);
    wire_buffer_free(&frame);
    return reply_number(rig_reply(bench), "worlds_loaded");
}

/* Leaves the world idle, with one read under way and one more asked for. */
static void read_past_idleness(rig *bench, request reads[2], const wire_buffer *frame)
{
    open_world(bench, "w", "manual");
    rig_wait(bench, bench->options.idle_ns - NS_PER_MS);
    accept_and_work(bench, &reads[0], frame);
    rig_now_ns += 2 * NS_PER_MS;
    assert_int_equal(worlds_loaded(bench), 1);
    accept_and_work(bench, &reads[1], frame);
}

static void reads_that_overlap_do_not_keep_a_world_loaded(void **state)
{
    rig *bench = *state;
    wire_buffer frame = {0};
    request reads[2];
    rig_request(&frame, "ticks", "w");
    read_past_idleness(bench, reads, &frame);
    assert_true(service_read(bench->logic, bench->reader));
    assert_int_equal(worlds_loaded(bench), 0);
    assert_true(service_read(bench->logic, bench->reader));
    assert_true(reads[1].answered && reply_is_ok(rig_reply(bench)));
    wire_buffer_free(&frame);
}

static void a_step_does_not_wait_for_the_reads_of_an_idle_world(void **state)
{
    rig *bench = *state;
    wire_buffer frame = {0}, step_frame = {0};
    request reads[2], step;
    rig_request(&frame, "ticks", "w");
    rig_request(&step_frame, "step", "w");
    read_past_idleness(bench, reads, &frame);
    accept_and_work(bench, &step, &step_frame);
    assert_true(step.answered && !reads[0].answered);
    rig_wait(bench, 0);
    assert_true(reads[0].answered && reads[1].answered);
    assert_int_equal(worlds_loaded(bench), 1);
    wire_buffer_free(&frame);
    wire_buffer_free(&step_frame);
}

static const wire_value *ask(rig *bench, const char *op, const char *world_name)
{
    wire_buffer frame = {0};
    rig_request(&frame, op, world_name);
    const wire_value *reply = rig_ask(bench, &frame);
    assert_true(reply_is_ok(reply));
    return reply;
}

static void a_closed_worlds_state_does_not_show_a_later_step(void **state)
{
    rig *bench = *state;
    wire_buffer state_frame = {0}, step_frame = {0};
    request read, step;
    ask(bench, "open", "w");
    ask(bench, "close", "w");
    rig_request(&state_frame, "state", "w");
    rig_request(&step_frame, "step", "w");
    accept_and_work(bench, &read, &state_frame);
    accept_and_work(bench, &step, &step_frame);
    assert_true(step.answered && !read.answered);
    assert_true(service_read(bench->logic, bench->reader));
    assert_int_equal(reply_number(rig_reply(bench), "tick"), 0);
    wire_buffer_free(&state_frame);
    wire_buffer_free(&step_frame);
}

static void a_file_replaced_long_after_its_close_gets_a_new_epoch(void **state)
{
    rig *bench = *state;
    ask(bench, "open", "w");
    ask(bench, "backup", "w");
    ask(bench, "step", "w");
    uint64_t epoch = reply_hash(ask(bench, "close", "w"), "epoch");
    for (int i = 0; i < 3; i++) {
        assert_int_equal(reply_hash(ask(bench, "resolve", "w"), "epoch"), epoch);
        rig_wait(bench, 2 * NS_PER_SECOND);
    }
    char copy[PATH_MAX + 16], path[PATH_MAX + 16];
    snprintf(copy, sizeof copy, "%s/backups/w.db", bench->folder);
    snprintf(path, sizeof path, "%s/w.db", bench->folder);
    assert_int_equal(rename(copy, path), 0);
    assert_int_not_equal(reply_hash(ask(bench, "resolve", "w"), "epoch"), epoch);
}

static void hang_in_the_turn(void *context, const char *topic_name, wire_bytes message)
{
    (void)topic_name, (void)message;
    rig *bench = context;
    rig_now_ns += (STUCK_SECONDS - 1) * NS_PER_SECOND;
    assert_false(service_is_stuck(bench->logic));
    rig_now_ns += NS_PER_SECOND;
    assert_true(service_is_stuck(bench->logic));
}

static void a_turn_that_hangs_is_stuck_until_it_ends(void **state)
{
    rig *bench = *state;
    open_world(bench, "w", "manual");
    rig_now_ns += 2 * (uint64_t)STUCK_SECONDS * NS_PER_SECOND;
    assert_false(service_is_stuck(bench->logic));

    assert_true(service_subscribe(bench->logic, (wire_bytes){"w/changes/", strlen("w/changes/")}));
    bench->on_message = hang_in_the_turn;
    bench->context = bench;
    wire_buffer frame = {0};
    rig_request(&frame, "step", "w");
    assert_true(reply_is_ok(rig_ask(bench, &frame)));
    assert_int_equal(service_metrics(bench->logic)->published, 1);
    assert_false(service_is_stuck(bench->logic));
}

int main(void)
{
#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)
    const struct CMUnitTest tests[] = {
        TEST(an_auto_clock_does_not_drift),
        TEST(missed_time_is_dropped_and_counted),
        TEST(a_tick_does_not_wait_for_the_sync_of_the_last),
        TEST(a_full_queue_is_busy_and_other_worlds_get_their_turn),
        TEST(reads_past_the_queue_are_busy),
        TEST(queued_bytes_are_limited),
        TEST(a_read_delays_no_tick_and_a_drop_waits_for_it),
        TEST(reads_that_overlap_do_not_keep_a_world_loaded),
        TEST(a_step_does_not_wait_for_the_reads_of_an_idle_world),
        TEST(a_closed_worlds_state_does_not_show_a_later_step),
        TEST(a_file_replaced_long_after_its_close_gets_a_new_epoch),
        TEST(a_turn_that_hangs_is_stuck_until_it_ends),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
