/* Holds the kernels of the log and the codec against their scalar twins. It needs only the C
 * library, so it also runs on the other targets of `make golden-builds`. */
#include "proto/base/error.h"
#include "proto/codec/intents.h"
#include "proto/model/intent.h"
#include "proto/model/random.h"
#include "store/format/motion.h"
#include "store/format/part.h"

#include <collide/packed.h>
#include <stdio.h>

enum { BODIES = 500, TICKS = 200 };

/* Of any length up to `bits`, and either sign. */
static int64_t any_number(dice *d, uint32_t bits)
{
    int64_t noise = (int64_t)dice_below(d, 1 << 24) << 24 | dice_below(d, 1 << 24);
    noise >>= 48 - dice_below(d, bits + 1);
    return dice_one_in(d, 2) ? noise : -noise;
}

static void check_intents(simd_level level)
{
    static collide_packed_intent records[BODIES];
    static collide_intent scalar[BODIES], vector[BODIES];
    dice d = {3};
    for (size_t i = 0; i < BODIES; i++) /* in halves of a fine step, so many are ties */
        records[i] =
            (collide_packed_intent){COLLIDE_MAX_ID >> i % 64, (float)any_number(&d, 48) * 0x1p-17F,
                                    (float)any_number(&d, 48) * 0x1p-17F};
    size_t done = 0;
    CHECK(intents_unpack_ordinary(SIMD_NONE, (const char *)records, BODIES, 1, scalar));
    RUN_KERNEL(level, unpack_intents_kernel, (const char *)records, BODIES, 1, vector, &done);
    CHECK(done == BODIES && memcmp(scalar, vector, sizeof scalar) == 0);

    const collide_packed_intent odd[] = {{COLLIDE_MAX_ID + 1, 0, 0}, {1, NAN, 0}, {1, 0, -0x1p32F}};
    for (size_t i = 0; i < 4 * COUNT_OF(odd); i++) {
        collide_packed_intent four[4] = {0};
        four[i % 4] = odd[i / 4];
        CHECK(!intents_unpack_ordinary(level, (const char *)four, 4, 1, vector));
    }
}

typedef struct motion_lists {
    collide_intent move[BODIES];
    collide_moved moved[BODIES];
    collide_carry remainders[BODIES];
} motion_lists;

static int32_t advance(dice *d, int32_t from, int64_t intent, int32_t *remainder)
{
    int64_t to = from + intent_take_steps(intent, remainder);
    if (dice_one_in(d, 200))
        *remainder = (int32_t)any_number(d, 15);
    if (dice_one_in(d, 10))
        return from;
    return (int32_t)(to + (dice_one_in(d, 2) ? any_number(d, 32) : 0));
}

/* Mostly what the kernel takes, with corrections of every size. */
static void invent_tick(dice *d, motion_lists *lists, bool is_first)
{
    for (size_t i = 0; i < BODIES; i++) {
        collide_intent *move = &lists->move[i];
        collide_vec *pos = &lists->moved[i].pos;
        collide_vec *remainder = &lists->remainders[i].remainder;
        if (is_first || dice_one_in(d, 50))
            *move = (collide_intent){i, any_number(d, 47), any_number(d, 47)};
        lists->moved[i].id = lists->remainders[i].id = i;
        pos->x = advance(d, pos->x, move->x, &remainder->x);
        pos->y = advance(d, pos->y, move->y, &remainder->y);
    }
}

static void check_motion(simd_level level)
{
    static motion_lists lists;
    memset(&lists, 0, sizeof lists);
    replay_state states[2] = {replay_state_empty(), replay_state_empty()};
    dice d = {9};
    for (int side = 0; side < 2; side++) {
        table_cursor at = table_start(&states[side].bodies);
        for (uint64_t id = 0; id < BODIES; id++) {
            collide_body body = collide_body_default(id);
            body.velocity.x = id % 97 == 5 ? 100 : 0;
            CHECK(replay_put(&states[side], &at, &body) == FAULT_NONE);
        }
    }
    for (int tick = 0; tick < TICKS; tick++) {
        invent_tick(&d, &lists, tick == 0);
        size_t unsteered = dice_below(&d, 20);
        row_part parts[2];
        for (int side = 0; side < 2; side++) {
            parts[side] = (row_part){.state = &states[side],
                                     .dt = 1,
                                     .simd = side ? level : SIMD_NONE,
                                     .move = {lists.move, BODIES - unsteered},
                                     .moved = {lists.moved, BODIES},
                                     .remainders = {lists.remainders, BODIES}};
            part_write_motion(&parts[side]);
        }
        for (int section = 0; section < PART_EVENTS; section++) {
            stream *scalar = &parts[0].sections[section], *vector = &parts[1].sections[section];
            CHECK(!scalar->fault && !vector->fault && scalar->at == vector->at);
            CHECK(scalar->at > 0 && memcmp(scalar->data, vector->data, scalar->at) == 0);
            stream_free(scalar);
            stream_free(vector);
        }
    }
    replay_state_clear(&states[0]);
    replay_state_clear(&states[1]);
}

/* A kernel that declined every body would pass the check above. */
static void check_that_motion_is_taken(simd_level level)
{
    replay_body bodies[MIN_MOTION_BATCH];
    motion_lists lists;
    for (size_t i = 0; i < MIN_MOTION_BATCH; i++) {
        bodies[i] = (replay_body){.id = i, .last.intent_x = COLLIDE_FINE + 1, .had_move = true};
        lists.move[i] = (collide_intent){i, COLLIDE_FINE + 1, 0};
        lists.moved[i] = (collide_moved){i, {1, 0}};
        lists.remainders[i] = (collide_carry){i, {1, 0}};
    }
    motion_batch batch = {bodies, lists.move, lists.moved, lists.remainders, MIN_MOTION_BATCH, 0};
    uint8_t controls[MIN_MOTION_BATCH], corrections[8 * MIN_MOTION_BATCH], *next = corrections;
    size_t done = 0;
    RUN_KERNEL(level, motion_kernel, &batch, controls, &next, &done);
    CHECK(done == MIN_MOTION_BATCH);
}

int main(void)
{
    for (simd_level level = SIMD_BASE; level <= simd_best_level(); level++) {
        check_intents(level);
        check_motion(level);
        check_that_motion_is_taken(level);
        printf("the kernels of the log and the codec agree with %s\n", simd_level_name(level));
    }
    return 0;
}
