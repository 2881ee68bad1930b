/* Replies that no daemon of today sends: a later release's, and broken ones. */
#include "clients/c/decode.h"
#include "clients/c/json.h"
#include "tests/clients/c/fixture.h"

static collide_status decode_moved(size_t stride, size_t bytes, collide_position *second)
{
    uint8_t records[64] = {0};
    memcpy(records + 24, &(collide_packed_moved){7, 3, -4}, sizeof(collide_packed_moved));
    wire_buffer frame = {0};
    wire_map reply = wire_begin_map(&frame);
    wire_put_uint(wire_key(&reply, "precision"), 2);
    wire_put_text(wire_key(&reply, "novelty"), "ignored");
    wire_put_bin(wire_key(&reply, "moved"), records, bytes);
    wire_map sizes = wire_begin_map(wire_key(&reply, "sizes"));
    wire_put_uint(wire_key(&sizes, "moved"), stride);

    wire_document document = {0};
    collide_tick tick;
    assert_ok(wire_parse(&document, frame.data, frame.size, SIZE_MAX, &error));
    collide_status status = decode_tick(&document.root, &document, &tick, &error);
    if (status == COLLIDE_OK)
        *second = collide_moved_at(&tick, 1);
    wire_document_free(&document);
    wire_buffer_free(&frame);
    return status;
}

static void longer_records_are_read_by_their_stated_size(void **state)
{
    (void)state;
    collide_position second = {0};
    assert_ok(decode_moved(24, 48, &second));
    assert_true(second.id == 7 && second.x == 1.5 && second.y == -2);
}

static void records_that_are_short_or_cut_are_refused(void **state)
{
    (void)state;
    collide_position second;
    assert_int_equal(decode_moved(8, 48, &second), COLLIDE_MALFORMED);
    assert_int_equal(decode_moved(0, 48, &second), COLLIDE_MALFORMED);
    assert_int_equal(decode_moved(24, 47, &second), COLLIDE_MALFORMED);
}

#define assert_json(packed, wanted) check_json(packed, sizeof(packed) - 1, wanted)

static void check_json(const char *packed, size_t size, const char *wanted)
{
    wire_document document = {0};
    wire_buffer text = {0};
    assert_ok(wire_parse(&document, packed, size, SIZE_MAX, &error));
    wire_json_text(&document.root, &text);
    assert_string_equal(text.data, wanted);
    wire_document_free(&document);
    wire_buffer_free(&text);
}

static void any_msgpack_has_a_json_spelling(void **state)
{
    (void)state;
    assert_json("\x81\x07\xc4\x02\x01\xff", "{\"7\":[1,255]}");
    assert_json("\x81\xa1k\xcb\x3f\xdc\xcc\xcc\xcc\xcc\xcc\xcd", "{\"k\":0.45}");
    assert_json("\x81\xa1k\xcf\xff\xff\xff\xff\xff\xff\xff\xff",
                "{\"k\":\"18446744073709551615\"}");
    assert_json("\x81\xa1k\xca\x7f\xc0\x00\x00", "{\"k\":null}");
    assert_json("\x81\xa1k\xac\x1b\"\\\n\xc2\x9b\xff\xe2\x80\xa8\xc3\xa9",
                "{\"k\":\"\\u001b\\\"\\\\\\n\\u009b\\ufffd\\u2028é\"}");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(longer_records_are_read_by_their_stated_size),
        cmocka_unit_test(records_that_are_short_or_cut_are_refused),
        cmocka_unit_test(any_msgpack_has_a_json_spelling),
    };
    return cmocka_run_group_tests_name("C client's replies", tests, NULL, NULL);
}
