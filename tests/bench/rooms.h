/* Many small worlds on one private daemon, stepped together. */
#ifndef TESTS_BENCH_ROOMS_H
#define TESTS_BENCH_ROOMS_H

#include <collide/client.h>
#include <sched.h>

#include "tests/bench/bench.h"

enum { ROOMS = 200, ROOM_BODIES = 100 };

typedef struct house {
    const char *program; /* another collided, or NULL */
    cpu_set_t cores;
    collide_client *client;
    scene *scenes[ROOMS];
    collide_remote *worlds[ROOMS];
    samples tick_ms;
} house;

/* It keeps the calling thread to that many of the allowed cores. */
void open_house(bench *b, house *h, const cpu_set_t *allowed, int cores);
void step_house(bench *b, house *h, uint32_t ticks);
/* Returns its median tick. */
double close_house(bench *b, house *h);

#endif
