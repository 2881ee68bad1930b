/* The bytes of the codings that the fixtures are too small to reach. */
#include "proto/model/random.h"
#include "store/format/events.h"
#include "store/format/section.h"
#include "tests/support/unit.h"

static stream written_with_bitmap(const uint8_t *bytes, size_t size)
{
    stream section = {0}, out = {0};
    code_raw(&section, bytes, size);
    section_write_bitmap(&out, &section);
    section_write(&out, &section, SECTION_NOISE, NULL);
    stream_free(&section);
    assert_int_equal(out.fault, FAULT_NONE);
    return out;
}

/* The stream's fault. Without one, the section must be those bytes. */
static fault read_back(store_bytes coded, const uint8_t *bytes, size_t size)
{
    arena memory = {0};
    stream in = stream_reading(coded, &memory);
    const stream section = section_read(&in);
    const fault found = stream_finish(&in);
    if (!found) {
        assert_int_equal(section.size, size);
        assert_memory_equal(section.data, bytes, size);
    }
    arena_free(&memory);
    return found;
}

static const uint8_t MOSTLY_ZERO[35] = {[0] = 7, [9] = 128, [34] = 1};
static const uint8_t ITS_SECTION[] = {2 * 35 + 1, 0, 2 * 5, 1, 2, 0, 0, 4, 2 * 3, 7, 128, 1};

static void a_sparse_section_has_the_bytes_that_the_manual_gives(void **state)
{
    (void)state;
    stream out = written_with_bitmap(MOSTLY_ZERO, sizeof MOSTLY_ZERO);
    assert_int_equal(out.at, sizeof ITS_SECTION);
    assert_memory_equal(out.data, ITS_SECTION, out.at);
    assert_int_equal(read_back(stream_written(&out), MOSTLY_ZERO, sizeof MOSTLY_ZERO), FAULT_NONE);
    stream_free(&out);
}

static void a_sparse_section_that_is_cut_or_marks_other_bytes_is_unsound(void **state)
{
    (void)state;
    for (size_t size = 0; size < sizeof ITS_SECTION; size++)
        assert_int_equal(read_back((store_bytes){ITS_SECTION, size}, NULL, 0), FAULT_UNSOUND);
    const uint8_t too_few = 0, too_many = 6, past_the_end = 8;
    const uint8_t last_marks[] = {too_few, too_many, past_the_end};
    for (size_t i = 0; i < sizeof last_marks; i++) {
        uint8_t spoilt[sizeof ITS_SECTION];
        memcpy(spoilt, ITS_SECTION, sizeof spoilt);
        spoilt[7] = last_marks[i];
        assert_int_equal(read_back((store_bytes){spoilt, sizeof spoilt}, NULL, 0), FAULT_UNSOUND);
    }
}

static void a_section_of_any_size_and_density_is_read_as_it_was_written(void **state)
{
    (void)state;
    static uint8_t bytes[1 << 15];
    dice d = {11};
    for (int round = 0; round < 2000; round++) {
        const size_t size = 1 + dice_below(&d, 1U << dice_below(&d, 16));
        const uint32_t rarity = 1U << dice_below(&d, 13);
        for (size_t i = 0; i < size; i++)
            bytes[i] = dice_one_in(&d, rarity) ? (uint8_t)dice_below(&d, 256) : 0;
        stream out = written_with_bitmap(bytes, size);
        assert_int_equal(read_back(stream_written(&out), bytes, size), FAULT_NONE);
        stream_free(&out);
    }
}

static void a_hit_that_slid_has_the_bytes_that_the_manual_gives(void **state)
{
    (void)state;
    const collide_vec upright = {COLLIDE_ONE, 0}, level = {0, -COLLIDE_ONE};
    const struct {
        collide_vec normal, from, to;
        unsigned notes;
        size_t size;
        uint8_t bytes[8];
    } cases[] = {
        {upright, {5, 5}, {5, 5}, 0, 1, {64}},
        {upright, {5, 5}, {5, -11}, 0, 1, {64 + 31}},
        {level, {5, 5}, {6, 5}, HIT_NEXT_REPEATS, 1, {128 + 64 + 2}},
        {level, {0, 5}, {49, 5}, 0, 2, {64 + 32 + 2, 3}},
        {level, {INT32_MAX, 0}, {INT32_MIN, 0}, 0, 5, {64 + 32 + 29, 255, 255, 255, 127}},
        {upright, {5, 5}, {6, 5}, 0, 3, {4, 2, 0}},
        {upright, {5, 5}, {5, 6}, HIT_VELOCITY, 3, {32 + 4, 0, 2}},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const replay_hit reference = {.normal = cases[i].normal, .offset = cases[i].from};
        replay_hit hit = {.normal = cases[i].normal, .offset = cases[i].to}, read = {0};
        stream out = {0};
        code_hit_changes(&out, &hit, &reference, cases[i].notes);
        assert_int_equal(out.at, cases[i].size);
        assert_memory_equal(out.data, cases[i].bytes, out.at);

        stream in = stream_reading(stream_written(&out), NULL);
        assert_int_equal(code_hit_changes(&in, &read, &reference, 0), cases[i].notes);
        assert_int_equal(stream_finish(&in), FAULT_NONE);
        assert_true(vec_equal(read.offset, cases[i].to) && vec_equal(read.normal, cases[i].normal));
        stream_free(&out);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_sparse_section_has_the_bytes_that_the_manual_gives),
        cmocka_unit_test(a_sparse_section_that_is_cut_or_marks_other_bytes_is_unsound),
        cmocka_unit_test(a_section_of_any_size_and_density_is_read_as_it_was_written),
        cmocka_unit_test(a_hit_that_slid_has_the_bytes_that_the_manual_gives),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
