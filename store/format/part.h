/* A row's lists about bodies are coded in parts, each for a range of ids. Parts touch different
 * bodies and different memory, so they can be coded at the same time. */
#ifndef STORE_FORMAT_PART_H
#define STORE_FORMAT_PART_H

#include "proto/base/kernel.h"
#include "store/format/replay_state.h"

typedef enum part_section {
    PART_CONTROLS,    /* a byte for each body listed */
    PART_CORRECTIONS, /* those too large for the control byte */
    PART_EXCEPTIONS,  /* all else that the prediction missed */
    PART_EVENTS,      /* knots, hits, begins, velocities */
    PART_SECTIONS
} part_section;

/* When a part is written, its share of one of the outcome's lists. When it is read, the room that
 * is left in that list, which then shrinks to what was read. */
#define SHARE(type)   \
    struct {          \
        type *items;  \
        size_t count; \
    }

typedef struct row_part {
    replay_state *state;
    double dt;
    simd_level simd;
    bool is_sparse; /* few of the bodies moved */
    SHARE(collide_intent) move;
    SHARE(collide_moved) moved;
    SHARE(collide_carry) remainders;
    SHARE(collide_knot) knots;
    SHARE(collide_hit) hits;
    SHARE(collide_contact) begin;
    SHARE(collide_new_velocity) velocities;
    replay_hit *next_hits; /* one for each of `hits` */
    stream sections[PART_SECTIONS];
} row_part;

/* Motion goes first. It streams through the bodies, and events then find them in the cache. */
void part_write_motion(row_part *part);
void part_read_motion(row_part *part);
void part_code_events(row_part *part);

#endif
