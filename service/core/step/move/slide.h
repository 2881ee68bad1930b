/* The kernel of move.c, and what feeds it. Most moves that have a wall near either miss it, or
 * press on a box that the body is flush with already. The kernel settles those, a batch at a time.
 */
#ifndef CORE_STEP_MOVE_SLIDE_H
#define CORE_STEP_MOVE_SLIDE_H

#include "service/core/step/move/barriers.h"

/* A batch of bodies, each with a move whose length fits kernels. */
typedef struct slides {
    batch bodies;
    int32_t move_x[BATCH_ROOM], move_y[BATCH_ROOM];
} slides;

static inline void slides_add(slides *s, uint32_t index, vec2 move)
{
    s->move_x[s->bodies.count] = move.x;
    s->move_y[s->bodies.count] = move.y;
    s->bodies.items[s->bodies.count++] = index;
}

/* Makes the moves that it can, and leaves the other bodies in the batch. Forced moves are at the
 * end of the tick, and the sides that stop them are added to `held`. Any worker may call it. */
void slide_batch(worker *w, slides *moves, bool forced);

/* ---- For the kernels ---- */

/* The bodies that a wall has stopped. */
typedef struct stopped_bodies {
    batch bodies;
    uint32_t
        walls[BATCH_ROOM]; /* the sides, and for each axis the wall's place in the body's list */
    uint32_t from_x[BATCH_ROOM], from_y[BATCH_ROOM];
} stopped_bodies;

enum { SIDES_ALONG_X = 5, SIDES_ALONG_Y = 10, WALL_X_SHIFT = 8, WALL_Y_SHIFT = 16 };

DECLARE_KERNEL(slide_kernel, const step *s, slides *moves, bool forced, stopped_bodies *stopped);

/* For the bodies from `from` to below `until` that are of these kinds. It marks and moves those
 * that are unobstructed, and lists the others. Where the terrain is one map, it lists their tiles
 * too. */
DECLARE_KERNEL(free_kernel, worker *w, uint32_t kinds, size_t *from, size_t until, batch *others);

#endif
