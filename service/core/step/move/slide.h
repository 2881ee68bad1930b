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

/* Each time that a wall has stopped a body. A body's stop along x comes before its stop along y. */
typedef struct stops {
    size_t count;
    uint32_t bodies[2 * BATCH_ROOM];
    uint32_t walls[2 * BATCH_ROOM]; /* four times its place in the body's list, plus the side */
    int32_t point_x[2 * BATCH_ROOM], point_y[2 * BATCH_ROOM];
} stops;

DECLARE_KERNEL(slide_kernel, const step *s, slides *moves, bool forced, stops *stopped);

/* For the bodies from `from` to below `until` that are of these kinds. It marks and moves those
 * that are unobstructed, and lists the others. Where the terrain is one map, it lists their tiles
 * too. */
DECLARE_KERNEL(free_kernel, worker *w, uint32_t kinds, size_t *from, size_t until, batch *others);

#endif
