/* One request, through the decoder to the core and the log, against a small busy world.
 *
 * Every request must get one well-formed reply. A refusal must change nothing, and after a change
 * the world must tick on, verify, and come back from its file with the same hash. */
#include "proto/codec/commands.h"
#include "proto/codec/describe.h"
#include "tests/fuzz/fuzzer.h"
#include "tests/service/rig.h"

#include <string.h>

static rig bench;
static uint64_t resting_hash;

static const wire_value *ask(const char *op)
{
    wire_buffer frame = {0};
    rig_request(&frame, op, "w");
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

static void set_up(void)
{
    static const char *const prefixes[] = {"",          "w/packed/contacts/", "w/packed/bodies/",
                                           "w/body/0/", "w/layer/0/",         "@replay/w/layer/0/"};
    rig_init(&bench);
    rig_drift_ns = 100000;
    bench.options.rewind_seconds = 2.0 / 60; /* so that the first ticks come from the log */
    bench.on_message = check_message;
    CHECK(rig_start(&bench) == COLLIDE_OK);
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        service_subscribe(bench.logic, (wire_bytes){prefixes[i], strlen(prefixes[i])});
    CHECK(reply_is_ok(ask("open")));
    populate();
    for (unsigned tick = 2; tick <= 4; tick++)
        resting_hash = reply_hash(ask("step"), "hash");
}

static void tear_down(void)
{
    rig_free(&bench);
}

/* A message may quote the request, and must still be text that any client can decode. */
static void check_refusal(const wire_value *error)
{
    wire_bytes text = {0};
    CHECK(wire_as_bytes(wire_get(error, "path"), &text) && text_is_utf8(text.data, text.size));
    CHECK(wire_as_bytes(wire_get(error, "message"), &text) && text.size > 0);
    CHECK(!wire_is_text(wire_get(error, "code"), "storage"));
    CHECK(reply_hash(ask("state"), "hash") == resting_hash);
}

static void check_changed_world(void)
{
    if (!reply_is_ok(ask("step")))
        return; /* it was dropped, or given an auto clock */
    uint64_t hash = reply_hash(rig_reply(&bench), "hash");
    const wire_value *verdict = ask("verify");
    CHECK(reply_is_ok(verdict) && !wire_get(verdict, "difference"));
    CHECK(reply_is_ok(ask("close")));
    CHECK(reply_hash(ask("open"), "hash") == hash);
}

static bool writes(wire_bytes frame)
{
    wire_bytes name = wire_peek_text(frame, "op", MAX_REQUEST_VALUES);
    for (const operation *known = operations; known->name; known++)
        if (strlen(known->name) == name.size && memcmp(known->name, name.data, name.size) == 0)
            return known->writes;
    abort(); /* an unknown operation was accepted */
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (!bench.logic) {
        set_up();
        atexit(tear_down);
    }
    rig_send(&bench, data, size);
    const wire_value *reply = rig_reply(&bench);
    if (!reply_is_ok(reply)) {
        check_refusal(wire_get(reply, "error"));
    } else if (writes((wire_bytes){(const char *)data, size})) {
        check_changed_world();
        tear_down();
        set_up();
    }
    return 0;
}
