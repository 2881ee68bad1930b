#include "proto/codec/write.h"
#include "tests/support/unit.h"

/* {"tick": 300, "begin": [{"a": 1, "point": [0.5, -2]}, "text", []], "prev": nil} */
static wire_buffer sample(void)
{
    wire_buffer out = {0};
    wire_put_map(&out, 3);
    wire_put_text(&out, "tick");
    wire_put_uint(&out, 300);
    wire_put_text(&out, "begin");
    wire_put_array(&out, 3);
    wire_put_map(&out, 2);
    wire_put_text(&out, "a");
    wire_put_uint(&out, 1);
    wire_put_text(&out, "point");
    wire_put_pair(&out, 0.5, -2);
    wire_put_text(&out, "text");
    wire_put_array(&out, 0);
    wire_put_text(&out, "prev");
    wire_put_nil(&out);
    return out;
}

static void entries_that_were_left_unparsed_are_written_as_they_came(void **state)
{
    (void)state;
    wire_buffer frame = sample(), passed_on = {0}, expected = {0};
    wire_document part, whole;
    wire_values entries = {0}, parsed = {0};
    uint64_t tick = 0;
    assert_int_equal(wire_parse_to_depth(&part, (wire_bytes){frame.data, frame.size}, 2, NULL),
                     COLLIDE_OK);
    assert_int_equal(wire_parse(&whole, frame.data, frame.size, SIZE_MAX, NULL), COLLIDE_OK);
    wire_read_id(wire_get(&part.root, "tick"), &tick, NULL);
    wire_read_list(wire_get(&part.root, "begin"), &entries, NULL);
    wire_read_list(wire_get(&whole.root, "begin"), &parsed, NULL);
    assert_int_equal(tick, 300);
    assert_int_equal(entries.count, 3);
    assert_int_equal(entries.items[0].type, WIRE_UNPARSED);
    for (size_t i = 0; i < entries.count; i++) {
        wire_put_value(&passed_on, &entries.items[i]);
        wire_put_value(&expected, &parsed.items[i]);
    }
    assert_int_equal(passed_on.size, expected.size);
    assert_memory_equal(passed_on.data, expected.data, expected.size);
    wire_document_free(&part);
    wire_document_free(&whole);
    wire_buffer_free(&frame);
    wire_buffer_free(&passed_on);
    wire_buffer_free(&expected);
}

static void a_frame_that_is_cut_short_is_refused_at_any_depth(void **state)
{
    (void)state;
    wire_buffer frame = sample();
    for (unsigned depth = 0; depth <= 4; depth++) {
        for (size_t size = 0; size <= frame.size; size++) {
            wire_document part;
            assert_int_equal(
                wire_parse_to_depth(&part, (wire_bytes){frame.data, size}, depth, NULL),
                size < frame.size ? COLLIDE_MALFORMED : COLLIDE_OK);
            wire_document_free(&part);
        }
    }
    wire_buffer_free(&frame);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(entries_that_were_left_unparsed_are_written_as_they_came),
        cmocka_unit_test(a_frame_that_is_cut_short_is_refused_at_any_depth),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
