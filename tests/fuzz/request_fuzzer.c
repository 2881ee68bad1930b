/* Requests, through the decoder to the core and the log, against a small busy world.
 *
 * Every request must get one well-formed reply, and a refusal must change nothing. Making a world
 * costs a hundred times what most requests do, so accepted changes add up to a short match. At its
 * end the world must tick on, verify, and come back from its file with the same hash.
 *
 * A finding may therefore depend on the changes before it. They are kept in the rig's folder, which
 * a crash leaves behind, as `change-00` and so on: give the fuzzer those, and then the finding. */
#include "proto/codec/commands.h"
#include "proto/codec/describe.h"
#include "service/ops/table.h"
#include "tests/fuzz/fuzzer.h"
#include "tests/fuzz/request_examples.h"
#include "tests/service/rig.h"

#include <fcntl.h>
#include <sqlite3.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { CHANGES_IN_A_MATCH = 100 };

static rig bench;
static uint64_t resting_hash;
static unsigned changes;
static struct {
    char bytes[1024];
    size_t size;
} examples[64]; /* one for each operation */

static const wire_value *ask(const char *op)
{
    wire_buffer frame = {0};
    rig_request(&frame, op, "w");
    return rig_ask(&bench, &frame);
}

static const wire_value *ask_hash(void)
{
    wire_buffer frame = {0};
    wire_map state = rig_request(&frame, "state", "w");
    wire_begin_list(wire_key(&state, "ids"));
    return rig_ask(&bench, &frame);
}

static void check_message(void *context, const char *topic_name, wire_bytes message)
{
    wire_document parsed;
    (void)context, (void)topic_name;
    CHECK(wire_parse(&parsed, message.data, message.size, SIZE_MAX / 2, NULL) == COLLIDE_OK);
    wire_document_free(&parsed);
}

static void populate(void)
{
    enum { UNIT = 1024 };
    static const uint8_t cells[] = {1, 1, 1, 1, 0, 0, 0, 2, 1, 0, 1, 1};
    collide_body bodies[7];
    for (unsigned i = 0; i < COUNT_OF(bodies); i++) {
        bodies[i] = collide_body_default(i);
        bodies[i].kind = (collide_kind)(i % 5);
        bodies[i].pos = (collide_vec){(int32_t)i * 7 * UNIT, 24 * UNIT};
        bodies[i].shape.size = (collide_vec){8 * UNIT, 8 * UNIT};
    }
    bodies[3].velocity = (collide_velocity){300 * UNIT, -40 * UNIT};
    bodies[3].response = COLLIDE_BOUNCE;
    bodies[4].parent = 0;
    bodies[5].shape = (collide_shape){.type = COLLIDE_CIRCLE, .radius = 5 * UNIT};
    bodies[5].tag = "hero";
    bodies[6].pos = (collide_vec){0, 0};
    bodies[6].shape = (collide_shape){
        COLLIDE_TILES, {16 * UNIT, 16 * UNIT}, .count = sizeof cells, .columns = 4, .cells = cells};

    wire_buffer frame = {0};
    wire_map step = rig_request(&frame, "step", "w");
    bodies_write(wire_key(&step, "spawn"), (collide_bodies){bodies, COUNT_OF(bodies)}, UNIT);
    CHECK(reply_is_ok(rig_ask(&bench, &frame)));
}

/* One at a time, and another after each change: writing them all would take most of a tick. */
static void follow_next_stream(void)
{
    static const char *const prefixes[] = {
        "w/changes/", "w/contacts/",        "w/bodies/",        "w/body/0/",
        "w/layer/0/", "w/packed/contacts/", "w/packed/bodies/",
    };
    const char *last = prefixes[changes % COUNT_OF(prefixes)];
    const char *next = prefixes[(changes + 1) % COUNT_OF(prefixes)];
    service_unsubscribe(bench.logic, (wire_bytes){last, strlen(last)});
    CHECK(service_subscribe(bench.logic, (wire_bytes){next, strlen(next)}));
}

static void set_up(void)
{
    static const char *const replays[] = {"@replay/", "@replay/w/layer/0/"};
    rig_init(&bench);
    changes = 0;
    rig_drift_ns = 100000;
    bench.options.rewind_seconds = 2.0 / 60; /* so that the first ticks come from the log */
    bench.on_message = check_message;
    CHECK(rig_start(&bench) == COLLIDE_OK);
    for (size_t i = 0; i < COUNT_OF(replays); i++)
        service_subscribe(bench.logic, (wire_bytes){replays[i], strlen(replays[i])});
    follow_next_stream();
    CHECK(reply_is_ok(ask("open")));
    populate();
    for (unsigned tick = 2; tick <= 4; tick++)
        resting_hash = reply_hash(ask("step"), "hash");
}

/* A message may quote the request, and must still be text that any client can decode. */
static void check_refusal(const wire_value *error)
{
    wire_bytes text = {0};
    CHECK(wire_as_bytes(wire_get(error, "path"), &text) && text_is_utf8(text.data, text.size));
    CHECK(wire_as_bytes(wire_get(error, "message"), &text) && text.size > 0);
    CHECK(!wire_is_text(wire_get(error, "code"), "storage"));
}

static void end_match(void)
{
    rig_wait(&bench, 20 * NS_PER_MS); /* for any auto clock */
    /* The world may have been dropped, or given an auto clock. */
    if (reply_is_ok(ask("step"))) {
        uint64_t hash = reply_hash(rig_reply(&bench), "hash");
        const wire_value *verdict = ask("verify");
        CHECK(reply_is_ok(verdict) && !wire_get(verdict, "difference"));
        CHECK(reply_is_ok(ask("close")));
        CHECK(reply_hash(ask("open"), "hash") == hash);
    }
    rig_free(&bench);
}

static void keep_change(wire_bytes frame)
{
    char path[PATH_MAX + 16];
    snprintf(path, sizeof path, "%s/change-%02u", bench.folder, changes++);
    int file = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    CHECK(file >= 0 && write(file, frame.data, frame.size) == (ssize_t)frame.size);
    close(file);
}

/* Any change but a step is followed by one, which takes up what was submitted or loads the world.
 */
static void follow_change(wire_bytes frame, const operation *done)
{
    keep_change(frame);
    follow_next_stream();
    bool was_step = strcmp(done->name, "step") == 0;
    /* A running clock would add a tick to every later request. */
    bool sets_clock = wire_peek_text(frame, "clock", MAX_REQUEST_VALUES).size > 0;
    if (changes < CHANGES_IN_A_MATCH && !sets_clock &&
        reply_is_ok(was_step ? ask_hash() : ask("step"))) {
        resting_hash = reply_hash(rig_reply(&bench), "hash");
    } else {
        end_match();
        set_up();
    }
}

/* NULL if the request names none. */
static const operation *find_operation(wire_bytes frame)
{
    wire_bytes name = wire_peek_text(frame, "op", MAX_REQUEST_VALUES);
    for (const operation *known = operations; known->name; known++)
        if (strlen(known->name) == name.size && memcmp(known->name, name.data, name.size) == 0)
            return known;
    return NULL;
}

static void keep_example(const operation *named, wire_bytes frame)
{
    size_t index = (size_t)(named - operations);
    CHECK(index < COUNT_OF(examples));
    if (frame.size <= sizeof examples[index].bytes)
        memcpy(examples[index].bytes, frame.data, examples[index].size = frame.size);
}

wire_bytes request_example(size_t pick)
{
    size_t known = 1;
    while (operations[known].name)
        known++;
    return (wire_bytes){examples[pick % known].bytes, examples[pick % known].size};
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (!bench.logic) {
        sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0); /* as the daemon does */
        set_up();
        atexit(end_match);
    }
    wire_bytes frame = {(const char *)data, size};
    rig_now_ns += NS_PER_MS;
    rig_send(&bench, data, size);
    const wire_value *reply = rig_reply(&bench);
    const operation *named = find_operation(frame);
    if (reply_is_ok(reply)) {
        CHECK(named);
        keep_example(named, frame);
        if (named->writes)
            follow_change(frame, named);
    } else {
        check_refusal(wire_get(reply, "error"));
        /* A change that some other request made is found here too, only later. */
        if (named && named->writes)
            CHECK(reply_hash(ask_hash(), "hash") == resting_hash);
    }
    return 0;
}
