/* A random match: every command of every tick, made from a seed alone.
 *
 * Orders never depend on what a world answered, so any subset of them is a match too. That is how
 * a failure is cut down to a few lines. */
#ifndef TESTS_CORE_MATCH_H
#define TESTS_CORE_MATCH_H

#include <collide/world.h>
#include <stdio.h>

#include "proto/base/array.h"
#include "proto/base/error.h"
#include "proto/model/random.h"

#define MATCH_REWIND_TICKS 8

#define push_or_abort(array, ...) CHECK(array_push((array), __VA_ARGS__))

typedef enum order_type {
    ORDER_DESPAWN,
    ORDER_SPAWN,
    ORDER_SET,
    ORDER_MOVE,
    ORDER_PUSH,
    ORDER_DROP_THROUGH,
    ORDER_QUERY,
    ORDER_DT
} order_type;

typedef struct order {
    uint32_t tick;
    order_type type;
    collide_intent intent; /* its id names the body of any order */
    const collide_change *change;
    const collide_query *query;
    double dt;
} order;

typedef struct match {
    uint64_t seed;
    uint32_t ticks;
    collide_settings settings;
    ARRAY(order) orders; /* by tick */
    ARRAY(void *) blocks;
} match;

typedef enum match_variety {
    SOME_FEATURES, /* a random few, which reaches each one's rarer cases sooner */
    EVERY_FEATURE,
    /* Among tiles and sensors: what the core's kernels take. */
    PLAIN_BOXES,
    PLAIN_CIRCLES,
    /* Some features, where most bodies rest and any may become any kind. */
    CHANGING_KINDS,
    /* See match_steady.c. The second begins scattered. */
    STEADY_CROWD,
    GATHERING_CROWD,
    HILLS /* see match_hills.c */
} match_variety;

typedef struct match_size {
    uint32_t ticks, bodies;
    match_variety variety;
} match_size;

match match_generate(uint64_t seed, match_size size);

/* With nothing that 1.0.0 lacks. */
match match_generate_as_released(uint64_t seed, match_size size);
void match_free(match *m);

/* As a scene file, which the `scenes` program plays. */
void match_print(const match *m, FILE *out);

/* One tick's orders as the core takes them. A zeroed one is empty. */
typedef struct turn {
    collide_commands commands;
    collide_batch batches[3];
    ARRAY(uint64_t) despawn, drop_through;
    ARRAY(collide_body) spawn;
    ARRAY(collide_change) set;
    ARRAY(collide_intent) move, push;
    ARRAY(collide_query) queries;
} turn;

void turn_read(turn *t, const match *m, uint32_t tick);
void turn_shuffle(turn *t, dice *d);
/* Gives despawn, spawn and set a batch each. */
void turn_split(turn *t);
bool turn_has_edits(const turn *t);
void turn_free(turn *t);

#endif
