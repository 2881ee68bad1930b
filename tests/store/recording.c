#include "tests/store/recording.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#define FEW_SPANS 5000

collide_error last_error;

void fail_with_last_error(const char *call)
{
    fail_msg("%s: %s", call, last_error.message);
    abort();
}

void recording_close(recording *r)
{
    assert_ok(store_close(r->file, &last_error));
    collide_world_destroy(r->world);
    r->file = NULL;
    r->world = NULL;
}

void recording_reopen(recording *r)
{
    recording_close(r);
    assert_ok(store_open(r->path, &r->options, &r->file, &last_error));
    r->world = collide_world_create(&r->rules);
    assert_ok(store_load(r->file, r->world, r->seen.count % 5, &last_error));
    assert_int_equal(collide_world_tick(r->world), r->seen.count);
    assert_int_equal(collide_world_hash(r->world), store_describe(r->file).hash);
}

void recording_start(recording *r, const collide_settings *rules, const store_settings *settings)
{
    const char *parent = getenv("TMPDIR");
    *r = (recording){.rules = rules ? *rules : (collide_settings){0}};
    snprintf(r->folder, sizeof r->folder, "%s/collided-store-XXXXXX", parent ? parent : "/tmp");
    assert_non_null(mkdtemp(r->folder));
    snprintf(r->path, sizeof r->path, "%s/arena.db", r->folder);

    store_settings chosen = settings ? *settings : (store_settings){0};
    chosen.tick_rate = r->rules.tick_rate > 0 ? r->rules.tick_rate : 60;
    chosen.precision = r->rules.precision ? r->rules.precision : 1024;
    chosen.down = r->rules.down;
    assert_ok(store_create(r->path, &chosen, NULL, 0, NULL, &last_error));
    recording_reopen(r);
}

void recording_finish(recording *r)
{
    recording_close(r);
    assert_ok(store_delete(r->path, &last_error));
    assert_int_equal(rmdir(r->folder), 0); /* nothing else was left there */
    array_free(&r->seen);
    array_free(&r->spans);
}

store_tick recording_resolve(recording *r, const collide_commands *commands)
{
    store_tick tick = {.commands = *commands, .time_ms = 1000 + 16 * r->seen.count};
    assert_ok(collide_world_resolve(r->world, commands, &tick.outcome, &last_error));
    return tick;
}

static void note_contacts(recording *r, const collide_outcome *outcome)
{
    for (size_t i = 0; i < outcome->end.count; i++) {
        const collide_contact *end = &outcome->end.items[i];
        store_span *span = r->spans.items + r->spans.count;
        do
            span--;
        while (span->a != end->a || span->b != end->b);
        span->end = outcome->tick;
    }
    for (size_t i = 0; i < outcome->begin.count; i++) {
        const collide_contact *begin = &outcome->begin.items[i];
        push_or_abort(&r->spans, (store_span){outcome->tick, begin->a, begin->b, STORE_OPEN});
    }
}

/* A search for hits passes over the ticks in which the index has no contact for the pair. */
static void assert_hits_are_contacts(const recording *r, const collide_outcome *outcome)
{
    for (size_t i = 0; i < outcome->hits.count && r->spans.count < FEW_SPANS; i++) {
        const collide_hit *hit = &outcome->hits.items[i];
        size_t at = r->spans.count;
        while (at > 0 && collide_pair_hash(r->spans.items[at - 1].a, r->spans.items[at - 1].b) !=
                             collide_pair_hash(hit->id, hit->other))
            at--;
        if (at == 0 || r->spans.items[at - 1].end < outcome->tick)
            fail_msg("in tick %" PRIu64 ", %" PRIu64 " hit %" PRIu64 " with no contact",
                     outcome->tick, hit->id, hit->other);
    }
}

collide_status recording_commit(recording *r, const store_tick *tick)
{
    collide_status status = store_append(r->file, tick, &last_error);
    if (status) {
        collide_world_rollback(r->world);
        return status;
    }
    push_or_abort(&r->seen, (seen_tick){digest_outcome(&tick->outcome), tick->outcome.hash});
    note_contacts(r, &tick->outcome);
    assert_hits_are_contacts(r, &tick->outcome);
    collide_world_commit(r->world);
    return COLLIDE_OK;
}

void recording_step(recording *r, const collide_commands *commands)
{
    store_tick tick = recording_resolve(r, commands);
    assert_ok(recording_commit(r, &tick));
    for (uint64_t due_ms = ++r->now_ms; due_ms <= r->now_ms;)
        assert_ok(store_maintain(r->file, r->now_ms, &due_ms, &last_error));
}

void recording_play(recording *r, const match *m, uint32_t ticks)
{
    turn t = {0};
    while (ticks-- > 0 && r->seen.count < m->ticks) {
        turn_read(&t, m, (uint32_t)r->seen.count + 1);
        recording_step(r, &t.commands);
    }
    turn_free(&t);
}

static void assert_contacts_are_found(const recording *r, store_reader *reader, store_search search)
{
    store_spans found;
    size_t count = 0;
    search.limit = r->spans.count + 1;
    assert_ok(store_find_contacts(reader, &search, &found, &last_error));
    for (size_t i = 0; i < r->spans.count; i++) {
        const store_span *span = &r->spans.items[i];
        bool named =
            search.subject == STORE_ANY ||
            (search.subject == STORE_BODY ? span->a == search.key || span->b == search.key
                                          : collide_pair_hash(span->a, span->b) == search.key);
        if (!named || span->begin > search.to || span->end <= search.from)
            continue;
        assert_true(count < found.count);
        assert_memory_equal(&found.items[count++], span, sizeof *span);
    }
    assert_int_equal(found.count, count);
}

static void assert_index_is_what_was_seen(const recording *r, store_reader *reader, uint64_t first)
{
    dice d = {r->seen.count};
    assert_contacts_are_found(r, reader, (store_search){.from = first, .to = r->seen.count});
    for (int i = 0; i < 6 && r->spans.count > 0; i++) {
        const store_span *span = &r->spans.items[dice_below(&d, r->spans.count)];
        store_search search = {.subject = i % 3, .from = first};
        search.key = i % 3 == STORE_PAIR ? collide_pair_hash(span->a, span->b)
                     : i < 3             ? span->a
                                         : span->b;
        search.from += dice_below(&d, r->seen.count - first + 1);
        search.to = search.from + dice_below(&d, r->seen.count - search.from + 1);
        assert_contacts_are_found(r, reader, search);
    }
}

void assert_log_is_what_was_seen(const recording *r)
{
    store_reader *reader = store_reader_create(NULL);
    store_info info;
    assert_ok(store_reader_begin(reader, r->path, &last_error));
    assert_ok(store_reader_info(reader, &info, &last_error));
    assert_int_equal(info.tick, r->seen.count);

    uint64_t first = info.first_tick > 0 ? info.first_tick : 1;
    assert_ok(store_seek(reader, first - 1, &last_error));
    for (uint64_t number = first; number <= info.tick; number++) {
        const store_tick *tick;
        assert_ok(store_next(reader, &tick, &last_error));
        digest read = digest_outcome(&tick->outcome);
        const char *part = digest_difference(&read, &r->seen.items[number - 1].outcome);
        if (part)
            fail_msg("tick %" PRIu64 " reads back with other %s", number, part);
        assert_int_equal(store_reached(reader).hash, r->seen.items[number - 1].hash);
        assert_ok(store_check_hash(reader, &last_error));
    }
    if (info.tick > 0)
        assert_index_is_what_was_seen(r, reader, first);
    store_reader_destroy(reader);
}
