/* How the awake bodies move during one tick. Every array is indexed as the awake set is. */
#ifndef CORE_STEP_STATE_MOTIONS_H
#define CORE_STEP_STATE_MOTIONS_H

#include "service/core/world/definition.h"

enum motion_state {
    IS_AWAKE = 1 << 0, /* a sleeping neighbour lacks this, and so does a vacant index */
    IS_EDITED = 1 << 1,
    MAY_BE_INSIDE = 1 << 2, /* step 2 must look at it */
    DROPS_THROUGH = 1 << 3,
    IS_STRAY = 1 << 4,   /* its fat AABB is in the grid of strays */
    NEAR_SOLID = 1 << 5, /* it has a pair in which two actors block each other */
    HAS_NOTES = 1 << 6,
    IS_BEING_LAID_OUT = 1 << 29, /* only while a lattice is made */
    IS_AMONG_ACTORS = 1 << 30,   /* some of the step's `obstacles` are its own */

    IS_MOVING_PLATFORM = 1 << 7,
    IS_UNDER_WAY =
        1 << 8, /* a platform that has yet to push what is in its way, and blocks nothing */

    /* What is known of the barriers in its fat AABB. */
    SIGHTED_BARRIER = 1 << 9, /* one that is not part of the terrain */
    WALLS_KNOWN = 1 << 10,
    IS_UNOBSTRUCTED =
        1 << 11, /* there is none, nor the edge of the range, and kernels can take it */
    WALLS_LISTED = 1 << 12,
    WALLS_ARE_BOXES = 1 << 13, /* all that are listed are plain boxes of walls */
    WALLS_TOO_MANY = 1 << 14,
    WALLS_OF_ONE = 1 << 28, /* all that are listed are of one body */
    WALL_STATE = WALLS_OF_ONE | WALLS_KNOWN | IS_UNOBSTRUCTED | WALLS_LISTED | WALLS_ARE_BOXES |
                 WALLS_TOO_MANY,

    /* How it has moved. */
    IS_STUCK = 1 << 15, /* it found no way out, and does not move */
    HAS_JUMPED = 1 << 16,
    HAS_OWN_ORIGIN = 1 << 17, /* a platform or a push moved it before its own move */
    HAS_LEGS = 1 << 18,
    IS_BENT = 1 << 19,    /* its path has a corner */
    WAS_FORCED = 1 << 20, /* it has been pushed or carried */
    WENT_FAR = 1 << 21,   /* further than kernels can follow */
    HAS_HITS = 1 << 22,
    NOT_STRAIGHT =
        IS_BENT | WAS_FORCED | HAS_HITS, /* `from` and `corner` may not tell its whole path */
    IS_PILED = 1 << 23,                  /* it has been pushed as part of a pile */

    /* What is to be reported. */
    IS_AT_EDGE = 1 << 24,
    IS_CRUSHED = 1 << 25,
    STAYS_AWAKE = 1 << 26,
    RETRIES_ESCAPE = 1 << 27, /* the next tick's step 2 must look at it */
};

/* What the pair stages read, in half a cache line. Within a tick, a body is wherever the minimum
 * corner of its AABB is, and every point in these structs is such a corner. */
typedef struct awake_body {
    union {
        aabb box;
        vec2 corner;
    };
    vec2 from; /* where its latest move began */
    uint32_t state;
    uint32_t flags : BODY_FLAG_BITS;
    uint32_t held : 4; /* a bit for each side on which a wall, or an actor against one, stops it */
} awake_body;

/* Its requested move. */
typedef struct motion {
    vec2 base; /* where that begins */
    vec2 move; /* as it was asked for, until it is made, and then as it came out */
} motion;

typedef struct hit {
    const struct hit *earlier;
    uint32_t other, cell; /* a slot, and that body's primitive */
    vec2 normal, point;
    int32_t time;
    bool has_velocity;
    collide_velocity velocity;
} hit;

/* A move as it stands at the start of one of its straight legs. */
typedef struct leg {
    double time;
    vec2 corner;
    vec2l aim; /* where it ends if nothing more blocks it */
    collide_velocity velocity;
    const hit *hits; /* the latest so far, so cutting a path short takes back the rest */
    uint8_t blocks;
    bool x_first, vanished, at_edge;
    bool on_ground; /* a walker follows it, and `aim` is level with `corner` */
} leg;

/* A `slide_xy` move along both axes makes its part along x first, and has until this time for it.
 */
#define X_FIRST_ENDS 0.5

static inline bool goes_x_first(collide_response response, vec2 move)
{
    return response == COLLIDE_SLIDE_XY && move.x != 0 && move.y != 0;
}

static inline bool response_slides(collide_response response)
{
    return response == COLLIDE_SLIDE || response == COLLIDE_SLIDE_XY || response == COLLIDE_WALK;
}

/* State that few bodies need, so it is allocated on demand. Each field counts only with the state
 * that is named beside it. */
typedef struct notes {
    const hit *hits;        /* HAS_HITS: the latest */
    const leg *legs;        /* HAS_LEGS */
    const primitive *walls; /* WALLS_LISTED */
    vec2 origin;            /* HAS_OWN_ORIGIN */
    uint32_t sighting;      /* SIGHTED_BARRIER: the latest */
    uint32_t stray_proxy;   /* IS_STRAY */
    uint8_t leg_count, wall_count;
    uint8_t
        struck_sides; /* on which it is known to have hit a wall, if the walls are of one body */
    uint8_t slide_blocks; /* blocks of a requested move that needed no legs */
    uint8_t redirections; /* by solid actors */
} notes;

typedef struct motions {
    awake_body *bodies;
    motion *moves;
    notes **notes; /* with HAS_NOTES */

    /* A fat AABB covers all that its body has passed over, and the touching gap around that. */
    aabb *fat;
    uint8_t *isolated; /* 1 if it can meet nothing but barriers */

    uint32_t kinds; /* the flags of all the bodies, or-ed */
    notes spare;    /* stands in for those that there was no memory for */
} motions;

#endif
