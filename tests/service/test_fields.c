/* Takes each row of the table of body fields, and each shape, through all that stores one. */
#include "proto/codec/bodies.h"
#include "proto/model/hash.h"
#include "store/format/snapshot.h"
#include "tests/support/unit.h"

enum { PRECISION = 1024 };

static collide_body plain_body(void)
{
    collide_body body = collide_body_default(7);
    body.shape.size = (collide_vec){16, 32};
    return body;
}

/* A plain body, but for a valid value in that field. */
static collide_body body_with(const body_field *field)
{
    static const collide_box box = {{1, 2}, {4, 6}};
    collide_body body = plain_body();
    void *value = (char *)&body + field->offset;
    switch (field->type) {
    case FIELD_BOOL:
        *(bool *)value = !*(bool *)value;
        break;
    case FIELD_BITS:
    case FIELD_LENGTH:
    case FIELD_TICKS:
        *(uint32_t *)value = 300;
        break;
    case FIELD_CHOICE:
    case FIELD_DIRECTION:
        *(uint32_t *)value = (uint32_t)field->max;
        break;
    case FIELD_NUMBER:
        *(double *)value = (field->min + 2 * field->max) / 3;
        break;
    case FIELD_POINT:
    case FIELD_REMAINDER:
        *(collide_vec *)value = (collide_vec){3, -500};
        break;
    case FIELD_VELOCITY:
        *(collide_velocity *)value = (collide_velocity){0.1, -500};
        break;
    case FIELD_ID:
        *(uint64_t *)value = 3;
        break;
    case FIELD_TEXT:
        *(const char **)value = "crate";
        break;
    case FIELD_SHAPE:
        body.shape = (collide_shape){.type = COLLIDE_BOXES, .count = 1, .boxes = &box};
        break;
    }
    body.world_pos = body.pos;
    return body;
}

static void assert_same(const collide_body *a, const collide_body *b)
{
    assert_int_equal(body_differing_fields(a, b, ALL_BODY_FIELDS), 0);
}

static void each_field_has_its_own_bit_and_changes_the_hash(void **state)
{
    (void)state;
    const collide_body plain = plain_body();
    uint32_t bits = 0;
    for (size_t i = 0; i < BODY_FIELD_COUNT; i++) {
        const body_field *field = &BODY_FIELDS[i];
        collide_body body = body_with(field);
        assert_int_equal(body_differing_fields(&body, &plain, ALL_BODY_FIELDS), field->bit);
        assert_int_not_equal(hash_body(&body, 1), hash_body(&plain, 1));
        bits |= field->bit;
    }
    assert_int_equal(bits, ALL_BODY_FIELDS);
}

static void assert_comes_back_from_msgpack(const collide_body *sent)
{
    collide_body got;
    wire_buffer frame = {0};
    wire_document parsed;
    body_write(&frame, sent, PRECISION);
    assert_int_equal(wire_parse(&parsed, frame.data, frame.size, SIZE_MAX, NULL), COLLIDE_OK);
    const codec in = {.arena = &parsed, .precision = PRECISION};
    assert_int_equal(body_read(&parsed.root, &in, &got, NULL), COLLIDE_OK);
    assert_same(sent, &got);
    wire_document_free(&parsed);
    wire_buffer_free(&frame);
}

static void each_field_comes_back_from_msgpack(void **state)
{
    (void)state;
    for (size_t i = 0; i < BODY_FIELD_COUNT; i++) {
        collide_body sent = body_with(&BODY_FIELDS[i]);
        assert_comes_back_from_msgpack(&sent);
    }
}

static void assert_comes_back_from_a_snapshot(const collide_body *body)
{
    replay_state written = replay_state_empty(), read = replay_state_empty();
    stream bytes = {0};
    table_cursor at = table_start(&written.bodies);
    assert_int_equal(replay_put(&written, &at, body), FAULT_NONE);
    snapshot_write(&bytes, &written);
    assert_int_equal(snapshot_read(stream_written(&bytes), &read), FAULT_NONE);
    collide_body got = replay_view(&read, table_start(&read.bodies).record);
    assert_same(body, &got);
    stream_free(&bytes);
    replay_state_clear(&written);
    replay_state_clear(&read);
}

static void each_field_comes_back_from_a_snapshot_alone_and_with_the_others(void **state)
{
    (void)state;
    collide_body all = plain_body();
    for (size_t i = 0; i < BODY_FIELD_COUNT; i++) {
        collide_body one = body_with(&BODY_FIELDS[i]);
        body_copy_fields(&all, &one, BODY_FIELDS[i].bit);
        all.world_pos = all.pos;
        assert_comes_back_from_a_snapshot(&one);
        assert_comes_back_from_a_snapshot(&all);
    }
}

static void a_choice_too_large_for_the_bits_of_a_record_is_kept(void **state)
{
    (void)state;
    collide_body body = plain_body();
    body.response = (collide_response)9;
    replay_state held = replay_state_empty();
    table_cursor at = table_start(&held.bodies);
    assert_int_equal(replay_put(&held, &at, &body), FAULT_NONE);
    assert_int_equal(replay_view(&held, at.record).response, 9);
    replay_state_clear(&held);
}

/* ---- Shapes ---- */

static const collide_vec CORNERS[] = {{0, 16}, {16, 0}, {16, 16}, {0, 16}};
static const collide_box BOXES[] = {{{8, 4}, {16, 8}}, {{8, 12}, {16, 8}}};
static const uint8_t CELLS[] = {0, 1, 2, 3, 4, 5};

/* Each differs from the first in one member, and the last two are the first two in reverse. */
static const collide_tile_shape TILE_SHAPES[] = {
    {2, .polygon = {CORNERS, 3}},
    {3, .polygon = {CORNERS, 3}},
    {2, COLLIDE_MINUS_Y, .polygon = {CORNERS, 3}},
    {2, .polygon = {CORNERS + 1, 3}},
    {2, .boxes = {BOXES, 1}},
    {2, .boxes = {BOXES + 1, 1}},
    {4, .boxes = {BOXES, 2}},
    {3, .polygon = {CORNERS, 3}},
    {2, .polygon = {CORNERS, 3}},
};

#define MAP(first, shapes)                                                            \
    {                                                                                 \
        COLLIDE_TILES, {16, 16}, .count = sizeof CELLS, .columns = 3, .cells = CELLS, \
                                 .tile_shapes = {                                     \
                                     TILE_SHAPES + (first),                           \
                                     (shapes)                                         \
                                 }                                                    \
    }

static const collide_shape SHAPES[] = {
    {.type = COLLIDE_BOX, .size = {16, 32}},
    {COLLIDE_CIRCLE, .radius = 8},
    {COLLIDE_ROUNDED, {16, 32}, .radius = 8},
    {COLLIDE_ROUNDED, {16, 32}, .radius = 7},
    {COLLIDE_ROUNDED, {32, 16}, .radius = 8},
    {.type = COLLIDE_BOXES},
    {COLLIDE_BOXES, .count = 2, .boxes = BOXES},
    {COLLIDE_POLYGON, .count = 3, .points = CORNERS},
    {COLLIDE_POLYGON, .count = 3, .points = CORNERS + 1},
    {COLLIDE_POLYGON, .count = 4, .points = CORNERS},
    {COLLIDE_CHAIN, .count = 3, .points = CORNERS},
    MAP(0, 0),
    MAP(0, 1),
    MAP(1, 1),
    MAP(2, 1),
    MAP(3, 1),
    MAP(4, 1),
    MAP(5, 1),
    MAP(0, 2),
    MAP(6, 3),
};

static collide_body body_of_shape(collide_shape shape)
{
    collide_body body = plain_body();
    body.shape = shape;
    return body;
}

static void shapes_that_differ_are_unequal_and_hash_apart(void **state)
{
    (void)state;
    for (size_t i = 0; i < COUNT_OF(SHAPES); i++) {
        for (size_t j = 0; j < COUNT_OF(SHAPES); j++) {
            collide_body a = body_of_shape(SHAPES[i]), b = body_of_shape(SHAPES[j]);
            assert_int_equal(shapes_equal(&a.shape, &b.shape), i == j);
            assert_int_equal(hash_body(&a, 1) == hash_body(&b, 1), i == j);
        }
    }
}

static void each_shape_comes_back_from_a_copy_msgpack_and_a_snapshot(void **state)
{
    (void)state;
    for (size_t i = 0; i < COUNT_OF(SHAPES); i++) {
        void *room = test_malloc(shape_data_size(&SHAPES[i]));
        collide_body body = body_of_shape(SHAPES[i]);
        collide_body copy = body_of_shape(shape_copy(&SHAPES[i], room));
        assert_same(&body, &copy);
        assert_int_equal(hash_body(&body, 1), hash_body(&copy, 1));
        assert_comes_back_from_msgpack(&body);
        assert_comes_back_from_a_snapshot(&body);
        test_free(room);
    }
}

static void the_order_of_tile_shapes_does_not_count(void **state)
{
    (void)state;
    const collide_body rising = body_of_shape((collide_shape)MAP(0, 2));
    const collide_body falling = body_of_shape((collide_shape)MAP(7, 2));
    assert_same(&rising, &falling);
    assert_int_equal(hash_body(&rising, 1), hash_body(&falling, 1));

    void *room = test_malloc(shape_data_size(&falling.shape));
    collide_shape copy = shape_copy(&falling.shape, room);
    assert_int_equal(copy.tile_shapes.items[0].value, 2);
    assert_int_equal(copy.tile_shapes.items[1].value, 3);
    assert_ptr_not_equal(copy.tile_shapes.items[0].polygon.items, CORNERS);
    test_free(room);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_field_has_its_own_bit_and_changes_the_hash),
        cmocka_unit_test(each_field_comes_back_from_msgpack),
        cmocka_unit_test(each_field_comes_back_from_a_snapshot_alone_and_with_the_others),
        cmocka_unit_test(a_choice_too_large_for_the_bits_of_a_record_is_kept),
        cmocka_unit_test(shapes_that_differ_are_unequal_and_hash_apart),
        cmocka_unit_test(each_shape_comes_back_from_a_copy_msgpack_and_a_snapshot),
        cmocka_unit_test(the_order_of_tile_shapes_does_not_count),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
