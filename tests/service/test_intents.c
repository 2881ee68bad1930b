#include "proto/codec/commands.h"
#include "proto/codec/intents.h"
#include "proto/model/random.h"
#include "service/worlds/pending.h"
#include "tests/support/unit.h"

#include <collide/packed.h>
#include <math.h>

static wire_value bin_of(const collide_packed_intent *records, size_t count)
{
    return (wire_value){.type = MSGPACK_OBJECT_BIN,
                        .via.bin = {(uint32_t)(count * sizeof *records), (const char *)records}};
}

/* Ties of rounding, the largest that needs no shortening, and any other size. */
static float ordinary_move(dice *d, uint32_t precision)
{
    float fine = 1 / ((float)precision * COLLIDE_FINE);
    float sizes[] = {0,
                     1e-40F,
                     fine / 2,
                     3 * fine / 2,
                     (float)COLLIDE_MAX_INTENT * fine,
                     ldexpf((float)dice_below(d, 1 << 24), (int)dice_below(d, 50) - 27) * fine};
    float size = sizes[dice_one_in(d, 2) ? COUNT_OF(sizes) - 1 : dice_below(d, COUNT_OF(sizes))];
    return dice_one_in(d, 2) ? size : -size;
}

static void the_quick_way_gives_what_the_general_one_does(void **state)
{
    (void)state;
    enum { COUNT = 2001 };
    static collide_packed_intent records[COUNT];
    static collide_intent quick[COUNT];
    dice d = {5};
    for (uint32_t precision = 1; precision <= COLLIDE_FINE; precision *= 4) {
        for (size_t i = 0; i < COUNT; i++)
            records[i] =
                (collide_packed_intent){COLLIDE_MAX_ID >> i % 64, ordinary_move(&d, precision),
                                        ordinary_move(&d, precision)};
        intent_array general = {0};
        wire_value bin = bin_of(records, COUNT);
        assert_int_equal(intents_read(&bin, precision, &general, NULL), COLLIDE_OK);
        for (simd_level level = SIMD_NONE; level <= simd_best_level(); level++) {
            memset(quick, 0, sizeof quick);
            assert_true(
                intents_unpack_ordinary(level, (const char *)records, COUNT, precision, quick));
            assert_memory_equal(quick, general.items, sizeof quick);
        }
        size_t done = 0;
        RUN_KERNEL(simd_best_level(), unpack_intents_kernel, (const char *)records, COUNT,
                   precision, quick, &done);
        assert_int_equal(done, simd_best_level() == SIMD_NONE ? 0 : COUNT - 1);
        array_free(&general);
    }
}

static void the_quick_way_declines_an_odd_record_wherever_it_stands(void **state)
{
    (void)state;
    const float past = nextafterf(0x1p21F, INFINITY);
    const collide_packed_intent odd[] = {
        {COLLIDE_MAX_ID + 1, 0, 0}, {1, past, 0}, {1, 0, -past}, {1, NAN, 0}, {1, 0, -NAN},
        {1, -INFINITY, 0}};
    for (size_t kind = 0; kind < COUNT_OF(odd); kind++) {
        for (size_t at = 0; at < 5; at++) {
            collide_packed_intent records[5] = {0};
            collide_intent out[5];
            records[at] = odd[kind];
            for (simd_level level = SIMD_NONE; level <= simd_best_level(); level++)
                assert_false(intents_unpack_ordinary(level, (const char *)records, 5, 1024, out));
        }
    }
}

static void run_backwards(void *runs, void (*job)(void *argument, unsigned part), void *argument,
                          unsigned parts)
{
    ++*(int *)runs;
    while (parts-- > 0)
        job(argument, parts);
}

static uint64_t add_and_digest(pending *next, const wire_buffer *frame)
{
    wire_document request;
    uint64_t digest;
    assert_int_equal(wire_parse(&request, frame->data, frame->size, SIZE_MAX, NULL), COLLIDE_OK);
    assert_int_equal(pending_add(next, &request, 1024, NULL), COLLIDE_OK);
    assert_int_equal(pending_digest(next, (pending_level){0}, 1, (query_list){0}, &digest, NULL),
                     COLLIDE_OK);
    wire_document_free(&request);
    return digest;
}

static void a_bin_read_in_parts_is_the_same_step_as_its_plain_list(void **state)
{
    (void)state;
    enum { COUNT = 30001 };
    static collide_packed_intent records[COUNT];
    dice d = {6};
    for (size_t i = 0; i < COUNT; i++)
        records[i] = (collide_packed_intent){i, ordinary_move(&d, 1024), ordinary_move(&d, 1024)};
    int runs = 0;
    pending packed = {.workers = {2, run_backwards, &runs}}, plain = {0};
    wire_buffer frames[2] = {{0}};
    wire_map first = wire_begin_map(&frames[0]), second = wire_begin_map(&frames[1]);
    wire_put_bin(wire_key(&first, "move"), records, sizeof records);
    uint64_t digest = add_and_digest(&packed, &frames[0]);
    assert_int_equal(runs, 1);

    intents_write(wire_key(&second, "move"), pending_commands(&packed, 1).move, 1024);
    assert_int_equal(add_and_digest(&plain, &frames[1]), digest);
    assert_int_equal(plain.move.count, COUNT);
    wire_buffer_free(&frames[0]);
    wire_buffer_free(&frames[1]);
    pending_free(&packed);
    pending_free(&plain);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_quick_way_gives_what_the_general_one_does),
        cmocka_unit_test(the_quick_way_declines_an_odd_record_wherever_it_stands),
        cmocka_unit_test(a_bin_read_in_parts_is_the_same_step_as_its_plain_list),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
