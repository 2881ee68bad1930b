/* AVX2 kernels that take agents eight at a time. */
#ifndef CORE_KERNELS_AGENT_KERNELS_H
#define CORE_KERNELS_AGENT_KERNELS_H

#include "service/core/kernels/run.h"
#include "service/core/tick/report.h"

/* How far ahead in its band an agent is fetched. The columns have that much to spare. */
enum { BAND_AHEAD = 16 };

/* The twin of `enlist`, for a run of ranks that count up. `alone` must be clear. */
void enlist_eights(lane *l, run *ranks);

/* Agents whose reach covers a few tiles of the terrain's only map, and no other barrier. */
typedef struct among_tiles {
    run agents;
    /* The first cell that the reach covers, and a bit a cell from there, WINDOW_WIDTH to a row. */
    uint32_t column[RUN + KERNEL_OVERRUN], row[RUN + KERNEL_OVERRUN], filled[RUN + KERNEL_OVERRUN];
} among_tiles;

/* The twin of `walk` for those with no barrier near, for a run of agents that count up. It drops
 * those of other kinds, and moves to `tiled` those that belong there. */
void walk_eights(const tick *t, run *agents, uint32_t kinds, among_tiles *tiled);

/* The twin of `list_window`. It appends to `listed` those that it takes. The lane must have room
 * for two pieces each. */
void list_window_eights(lane *l, among_tiles *tiled, run *listed);

/* In a run of agents that have pressed on a wall: the ways, and which of two pieces it was. */
enum {
    STRUCK_AGENT = (1 << 24) - 1,
    STRUCK_WAYS_SHIFT = 24,
    STRUCK_LAST_IN_X = 1 << 28,
    STRUCK_LAST_IN_Y = 1 << 29,
};

/* The twin of `walk` for boxes that miss their walls, or press on them. Their hits are left to be
 * noted from `struck`. */
void slide_eights(lane *l, run *agents, run *struck);

/* The twin of `give_way`, for those with no barrier near and then for those same boxes. */
void give_way_eights(lane *l, run *agents, run *struck);

/* Lists the stirred that may have a barrier near, from a run of agents that count up. */
void find_near_eights(const tick *t, run *agents);

/* The twin of `examine_listed` for boxes that touch their one barrier. */
void touch_wall_eights(const lane *l, run *agents, in_touch *found);

enum { EVENTFUL = EDITED | JUMPED | TURNED | BENT | AT_EDGE | CRUSHED | TRAPPED };

/* A run of agents in order of id, as it is reported. */
typedef struct reported {
    const uint32_t *agents;
    size_t count, done;
    collide_moved *moved; /* one for each, at first */
    uint32_t *awake;      /* the same */
    run unusual, struck;  /* places in `agents` */
} reported;

/* The twin of `report_place`, for all but the last few. */
void report_eights(const tick *t, motion_report *m, reported *r);

#endif
