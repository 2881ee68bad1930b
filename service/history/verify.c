/* Resolves the logged commands again, and holds the outcomes against the logged ones.
 *
 * A tick of older rules is resolved under today's too. That it comes out otherwise is no fault of
 * the log, so it is only counted, and the next tick starts from the logged state. */
#include "service/history/compare.h"
#include "service/history/page.h"
#include "service/history/rebuild.h"

#include <inttypes.h>

#define MAX_OTHER_RULES 16

const wire_field history_verify_fields[] = {
    {.name = "from"}, {.name = "to"}, {.name = "cursor"}, {0}};

typedef struct verification {
    store_reader *reader;
    store_settings settings;
    collide_world *world; /* at the reader's tick, or NULL */
    uint64_t tick;        /* the one being checked */
    uint64_t verified, checksummed;
    uint64_t other_rules[MAX_OTHER_RULES];
    size_t other_count;
    difference found;
    uint64_t unchanged; /* ticks of older rules that today's resolve to the same outcome */
    uint64_t first_changed_tick;
    difference first_change;
    collide_error error; /* or the words for what was found */
} verification;

static void note_other_rules(verification *run, uint64_t rules)
{
    for (size_t i = 0; i < run->other_count; i++)
        if (run->other_rules[i] == rules)
            return;
    if (run->other_count < MAX_OTHER_RULES)
        run->other_rules[run->other_count++] = rules;
}

static collide_status rebuild_before(verification *run)
{
    TRY(store_seek(run->reader, run->tick - 1, &run->error));
    TRY(store_check_hash(run->reader, &run->error));
    return history_rebuild(run->reader, &run->settings, &run->world, &run->error);
}

static collide_status resolve_again(verification *run, const store_tick *logged)
{
    collide_outcome outcome;
    collide_status status =
        collide_world_step(run->world, &logged->commands, &outcome, &run->error);
    if (status == COLLIDE_LIMIT)
        return status;
    if (status) {
        run->found = (difference){"commands", COLLIDE_NO_ID};
        return COLLIDE_OK;
    }
    run->found = outcomes_compare(&logged->outcome, &outcome);
    run->verified += !run->found.field;
    if (run->found.body != COLLIDE_NO_ID)
        error_write(&run->error, COLLIDE_OK,
                    "resolved again, tick %" PRIu64 " differs from the log in `%s`, first at body "
                    "%" PRIu64,
                    run->tick, run->found.field, run->found.body);
    else if (run->found.field)
        error_write(&run->error, COLLIDE_OK,
                    "resolved again, tick %" PRIu64 " has the hash %016" PRIx64
                    ", and the log has %016" PRIx64,
                    run->tick, outcome.hash, logged->outcome.hash);
    return COLLIDE_OK;
}

static void drop_world(verification *run)
{
    collide_world_destroy(run->world);
    run->world = NULL;
}

static void compare_with_todays_rules(verification *run, const store_tick *logged)
{
    collide_outcome outcome;
    difference change = {"commands", COLLIDE_NO_ID};
    if (collide_world_step(run->world, &logged->commands, &outcome, NULL) == COLLIDE_OK)
        change = outcomes_compare(&logged->outcome, &outcome);
    if (!change.field) {
        run->unchanged++;
        return;
    }
    if (!run->first_change.field) {
        run->first_change = change;
        run->first_changed_tick = run->tick;
    }
    drop_world(run);
}

static collide_status check_tick(verification *run)
{
    const store_tick *logged;
    TRY(store_seek(run->reader, run->tick - 1, &run->error));
    if (!run->world) {
        uint64_t rules = 0;
        TRY(store_find_rules(run->reader, run->tick, &rules, &run->error));
        if (rules <= COLLIDE_RULES_VERSION)
            TRY(rebuild_before(run));
    }
    TRY(store_next(run->reader, &logged, &run->error));
    TRY(store_check_derived(run->reader, run->tick, run->tick, &run->error));
    if (logged->rules == COLLIDE_RULES_VERSION && run->world)
        return resolve_again(run, logged);
    if (logged->rules < COLLIDE_RULES_VERSION && run->world)
        compare_with_todays_rules(run, logged);
    else
        drop_world(run);
    run->checksummed++;
    note_other_rules(run, logged->rules);
    return COLLIDE_OK;
}

/* Leaves `tick` at the last that was checked. */
static collide_status check_page(verification *run, const page *out, uint64_t to)
{
    while (run->tick < to && !run->found.field) {
        run->tick++;
        TRY(check_tick(run));
        if (page_is_over(out))
            break;
    }
    /* That the logged outcomes add up to the logged hash is all that other rules must meet. */
    bool checked_any = run->verified + run->checksummed > 0;
    return checked_any && !run->found.field ? store_check_hash(run->reader, &run->error)
                                            : COLLIDE_OK;
}

static void note_missing_ticks(verification *run, uint64_t last)
{
    run->tick = last + 1;
    run->found = (difference){"wal", COLLIDE_NO_ID};
    error_write(
        &run->error, COLLIDE_OK,
        "any ticks after %" PRIu64 " are missing: this file was copied or left while it was "
        "in use, and its -wal is not beside it. Put that there, or copy worlds with `backup`",
        last);
}

/* `message` may be NULL. */
static void write_difference(wire_buffer *out, uint64_t tick, difference found, const char *message)
{
    wire_map entry = wire_begin_map(out);
    wire_put_uint(wire_key(&entry, "tick"), tick);
    if (found.body == COLLIDE_NO_ID)
        wire_put_nil(wire_key(&entry, "body"));
    else
        wire_put_uint(wire_key(&entry, "body"), found.body);
    wire_put_text(wire_key(&entry, "field"), found.field);
    if (message)
        wire_put_text(wire_key(&entry, "message"), message);
}

collide_status history_verify(read_call *call)
{
    history_range range;
    page out;
    TRY(page_start(call, &out));
    TRY(history_read_range(call, &range));
    verification run = {
        .reader = call->reader, .settings = range.info.settings, .tick = range.start - 1};
    collide_status status = check_page(&run, &out, range.to);
    collide_world_destroy(run.world);
    if (status == COLLIDE_STORAGE) {
        run.found = (difference){"row", COLLIDE_NO_ID};
    } else if (status) {
        *call->error = run.error;
        return status;
    }

    if (!run.found.field && run.tick >= range.info.tick && range.info.lacks_wal)
        note_missing_ticks(&run, range.info.tick);

    const wire_map *reply = &call->reply;
    history_put_range(call, &range);
    wire_put_uint(wire_key(reply, "tick"), run.tick);
    wire_put_uint(wire_key(reply, "verified"), run.verified);
    wire_put_uint(wire_key(reply, "checksummed"), run.checksummed);
    wire_put_uint(wire_key(reply, "rules"), COLLIDE_RULES_VERSION);
    wire_put_ids(wire_key(reply, "other_rules"), (collide_ids){run.other_rules, run.other_count});
    wire_put_uint(wire_key(reply, "unchanged"), run.unchanged);
    if (run.first_change.field)
        write_difference(wire_key(reply, "first_change"), run.first_changed_tick, run.first_change,
                         NULL);
    if (run.found.field)
        write_difference(wire_key(reply, "difference"), run.tick, run.found, run.error.message);
    else if (run.tick < range.to)
        history_put_next(call, &range, run.tick + 1);
    return COLLIDE_OK;
}
