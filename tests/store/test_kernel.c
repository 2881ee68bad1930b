#include "store/format/row.h"
#include "tests/store/recording.h"

enum { BODIES = 700, TICKS = 150 };

/* Ties of rounding, either sign, and the largest intents that there are. */
static int64_t awkward_intent(dice *d)
{
    static const int64_t sizes[] = {0,        1,      COLLIDE_FINE / 2, 3 * COLLIDE_FINE / 2,
                                    77777777, 1 << 27};
    int64_t size = dice_one_in(d, 200) ? COLLIDE_MAX_INTENT - dice_below(d, 2) * COLLIDE_FINE / 2
                                       : sizes[dice_below(d, COUNT_OF(sizes))];
    return dice_one_in(d, 2) ? size : -size;
}

static void the_vector_kernel_writes_the_bytes_that_its_twin_does(void **state)
{
    (void)state;
    const int levels = (int)simd_best_level() + 1;
    if (levels == 1)
        skip();
    static collide_body bodies[BODIES];
    static collide_intent intents[BODIES];
    dice d = {11};
    for (int32_t i = 0; i < BODIES; i++) {
        bodies[i] = collide_body_default((uint64_t)i + (i > 600 ? UINT64_C(1) << 40 : 0));
        bodies[i].shape.size = (collide_vec){16000, 16000};
        bodies[i].pos = (collide_vec){i % 27 * 22000, i / 27 * 22000};
        bodies[i].kind = i % 50 == 9 ? COLLIDE_WALL : COLLIDE_ACTOR;
        bodies[i].velocity.x = i % 90 == 3 ? 5000 : 0;
        intents[i].id = bodies[i].id;
    }

    collide_world *world = collide_world_create(NULL);
    collide_batch batch = {.spawn = {bodies, BODIES}};
    row_coder coders[SIMD_AVX2 + 1];
    replay_state states[SIMD_AVX2 + 1];
    for (int i = 0; i < levels; i++) {
        coders[i] = (row_coder){.has_simd_level = true, .simd = (simd_level)i};
        states[i] = replay_state_empty();
    }
    for (int number = 0; number < TICKS; number++) {
        for (size_t i = 0; i < BODIES; i++) {
            if (number == 0 || dice_one_in(&d, 30)) {
                intents[i].x = awkward_intent(&d);
                intents[i].y = awkward_intent(&d);
            }
        }
        store_tick tick = {.commands = {.batches = {&batch, number == 0},
                                        .move = {intents, BODIES - dice_below(&d, 40)}}};
        assert_ok(collide_world_step(world, &tick.commands, &tick.outcome, &last_error));
        for (int i = 0; i < levels; i++) {
            assert_int_equal(row_write(&coders[i], &states[i], &tick, (store_workers){0}), 0);
            assert_int_equal(coders[0].row.at, coders[i].row.at);
            assert_memory_equal(coders[0].row.data, coders[i].row.data, coders[0].row.at);
        }
    }
    for (int i = 0; i < levels; i++) {
        assert_int_equal(replay_compute_hash(&states[i]), collide_world_hash(world));
        row_coder_free(&coders[i]);
        replay_state_clear(&states[i]);
    }
    collide_world_destroy(world);
}

static void a_number_of_any_length_is_seven_bits_a_byte(void **state)
{
    (void)state;
    dice d = {4};
    for (int i = 0; i < 64 * 50; i++) {
        uint64_t noise = (uint64_t)dice_below(&d, UINT32_MAX) << 32 | dice_below(&d, UINT32_MAX);
        uint64_t value = (i < 64 ? UINT64_MAX : i < 128 ? UINT64_C(1) << 63 : noise) >> i % 64;
        uint8_t expected[VARINT_MAX_BYTES], got[VARINT_MAX_BYTES];
        size_t size = 0;
        for (uint64_t rest = value; size == 0 || rest > 0; rest >>= 7)
            expected[size++] = (uint8_t)((rest & 0x7f) | (rest > 0x7f ? 0x80 : 0));
        assert_int_equal(varint_put(got, value), size);
        assert_memory_equal(got, expected, size);
        assert_int_equal(varint_get(got, 0, size).value, value);
        assert_int_equal(varint_get(got, 0, size - 1).size, 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_vector_kernel_writes_the_bytes_that_its_twin_does),
        cmocka_unit_test(a_number_of_any_length_is_seven_bits_a_byte),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
