/* The little-endian records of packed requests, replies and topics.
 *
 * A message's `sizes` map gives each list's record size. A later release may append fields, so
 * step through a list by that size and not by sizeof. Lists of ids hold plain u64. Lengths in
 * replies are steps; the message's `precision` says how many make a unit. */
#ifndef COLLIDE_PACKED_H
#define COLLIDE_PACKED_H

#include <stdint.h>

typedef struct collide_packed_intent {
    uint64_t id;
    float dx, dy; /* units */
} collide_packed_intent;

typedef struct collide_packed_moved {
    uint64_t id;
    int32_t x, y;
} collide_packed_moved;

enum { COLLIDE_HIT_HAS_CELL = 1, COLLIDE_HIT_HAS_VELOCITY = 2 };

typedef struct collide_packed_hit {
    uint64_t id, other;
    float normal[2];
    int32_t point[2];
    float time;
    uint16_t flags;
    uint16_t cell_value;
    uint32_t cell_column, cell_row;
    float velocity[2]; /* units a second */
} collide_packed_hit;

typedef struct collide_packed_begin {
    uint64_t pair, a, b;
    uint32_t layers[2];
    float normal[2];
    uint32_t depth;
    float time;
    int32_t point[2];
} collide_packed_begin;

typedef struct collide_packed_continue {
    uint64_t pair, a, b;
    uint32_t layers[2];
    float normal[2];
    uint32_t depth;
    uint32_t reserved;
    uint64_t since;
} collide_packed_continue;

typedef struct collide_packed_end {
    uint64_t pair, a, b;
    uint32_t layers[2];
    uint64_t since;
    uint32_t reason; /* a collide_reason */
    uint32_t reserved;
} collide_packed_end;

typedef struct collide_packed_ground {
    uint64_t id, other;
    float normal[2];
    uint32_t cell_column, cell_row;
    uint32_t cell_value; /* 0 unless `other` is a tile map */
    uint32_t reserved;
} collide_packed_ground;

#endif
