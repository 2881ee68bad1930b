/* Any bytes as a daemon's reply, through every decoder of the C client. */
#include "clients/c/decode.h"
#include "clients/c/json.h"
#include "tests/fuzz/fuzzer.h"

/* The sum keeps the reads from being optimised away. */
static volatile uint64_t sum;

static void read_packed(wire_document *reply)
{
    collide_tick tick;
    collide_error error;
    if (decode_tick(&reply->root, reply, &tick, &error) != COLLIDE_OK)
        return;
    for (size_t i = 0; i < tick.moved.count; i++)
        sum += collide_moved_at(&tick, i).id;
    for (size_t i = 0; i < tick.event_count; i++)
        sum += collide_event_at(&tick, i).b;
    for (size_t i = 0; i < tick.hits.count; i++)
        sum += collide_hit_at(&tick, i).b;
    const collide_records ids[] = {tick.despawned, tick.crushed, tick.at_edge, tick.skipped};
    for (size_t list = 0; list < COUNT_OF(ids); list++)
        for (size_t i = 0; i < ids[list].count; i++)
            sum += collide_id_at(&ids[list], i);
    for (size_t i = 0; i < tick.answer_count; i++)
        for (size_t j = 0; j < tick.answers[i].count; j++)
            sum += tick.answers[i].items[j].id;
}

static void read_plain(wire_document *reply)
{
    event_array events = {0};
    CHECK(decode_events(&reply->root, reply, &events));
    for (size_t i = 0; i < events.count; i++)
        sum +=
            events.items[i].mark ? strlen(events.items[i].mark) + strlen(events.items[i].json) : 0;
    array_free(&events);

    wire_values list = reply_list(&reply->root, "bodies");
    for (size_t i = 0; i < list.count; i++) {
        collide_body_def body;
        CHECK(decode_body(&list.items[i], reply, &body));
        sum += body.tag ? strlen(body.tag) : 0;
        sum += body.cells && body.count ? body.cells[body.count - 1] : 0;
    }
    list = reply_list(&reply->root, "contacts");
    for (size_t i = 0; i < list.count; i++)
        sum += decode_span(&list.items[i]).end;
    list = reply_list(&reply->root, "track");
    for (size_t i = 0; i < list.count; i++)
        sum += decode_waypoint(&list.items[i]).tick;
}

/* Whatever came must be written as JSON that another parser accepts, with no control character. */
static void check_json(const wire_value *root)
{
    wire_buffer text = {0};
    wire_json_text(root, &text);
    CHECK(!text.failed);
    for (size_t i = 0; i < text.size; i++)
        CHECK((uint8_t)text.data[i] >= ' ');
    json_t *parsed =
        json_loadb(text.data, text.size, JSON_ALLOW_NUL | JSON_DECODE_INT_AS_REAL, NULL);
    CHECK(parsed);
    json_decref(parsed);
    wire_buffer_free(&text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    wire_document reply = {0};
    collide_error error;
    if (wire_parse(&reply, data, size, SIZE_MAX, &error) == COLLIDE_OK) {
        if (decode_status(&reply.root, &error) != COLLIDE_OK)
            sum += strlen(error.message) + strlen(error.path);
        read_packed(&reply);
        read_plain(&reply);
        check_json(&reply.root);
    }
    wire_document_free(&reply);
    return 0;
}
