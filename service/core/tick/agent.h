/* An agent is a body's working copy for one tick. Only bodies that something may happen to have
 * one, so resting bodies cost nothing. */
#ifndef CORE_TICK_AGENT_H
#define CORE_TICK_AGENT_H

#include "service/core/geometry/quad.h"
#include "service/core/state/bodies.h"

enum agent_state {
    /* Why it is here. */
    GUEST = 1 << 0,   /* resting, and found near another */
    STIRRED = 1 << 1, /* it has all its pairs, and its contacts are looked at afresh */
    EDITED = 1 << 2,
    UNSURE = 1 << 3, /* it may be inside something that blocks it */
    STRAY = 1 << 4,  /* it is in the tick's hash, not its strips */
    DROPS = 1 << 5,
    SWEEPING = 1 << 6,  /* a platform with a move to make */
    UNDER_WAY = 1 << 7, /* and yet to push what is in its way, so it blocks nothing */

    /* What is known of the barriers within its reach. */
    BY_BARRIER = 1 << 8, /* one that is not part of the terrain is near */
    NEAR_NOTHING = 1 << 9,
    IN_THE_CLEAR = 1 << 10, /* nor is the edge of the coordinate range */
    NEAR_LISTED = 1 << 11,
    NEAR_BOXES = 1 << 12, /* it is one box or circle, and all that is listed are plain boxes */
    NEAR_TOO_MUCH = 1 << 13,
    NEAR_ANY = NEAR_NOTHING | IN_THE_CLEAR | NEAR_LISTED | NEAR_BOXES | NEAR_TOO_MUCH,

    /* How it has moved. */
    STUCK = 1 << 14, /* it found no way out, and does not move */
    JUMPED = 1 << 15,
    TURNED = 1 << 16,  /* it has turns */
    BENT = 1 << 17,    /* its path has a corner */
    DRIFTED = 1 << 18, /* it has been moved by force */
    FLUNG = 1 << 19,   /* further than is modest */
    HAS_HITS = 1 << 20,
    ROUNDABOUT = BENT | DRIFTED | HAS_HITS, /* `from` and `corner` do not tell its whole path */
    PILED = 1 << 21,                        /* it has been pushed as part of a pile */
    JAMMED = 1 << 22,

    /* What is to be reported. */
    AT_EDGE = 1 << 23,
    CRUSHED = 1 << 24,
    RESTLESS = 1 << 25, /* the next tick must look at it even if nothing asks it to move */
    TRAPPED = 1 << 26,  /* and must try step 2 */
    GROUNDED = 1 << 27, /* it did not go from where the last tick left it by a path */
};

enum { HELD_SHIFT = 28 }; /* above every trait */

/* What the pair stages read, in half a cache line. Within a tick, a body is wherever the least
 * corner of its box is: that is what `from`, and the points of its errand and turns, hold too. */
typedef struct agent {
    union {
        rect box;
        vec corner;
    };
    vec from; /* where its latest move began */
    uint32_t state;
    uint32_t traits : HELD_SHIFT;
    uint32_t held : 4; /* a bit for each way that a wall, or an actor against one, bars */
} agent;

/* A place in one lane's array. */
typedef struct lane_ref {
    uint32_t at : 28;
    uint32_t lane : 4;
} lane_ref;

static const lane_ref NO_REF = {(1 << 28) - 1, 0};

typedef struct errand {
    vec origin; /* after step 2 */
    vec base;   /* where its requested move begins */
    vec walked; /* and ends */
    vec move;
} errand;

/* What few agents have. Each field is set only if the state says so. */
typedef struct notes {
    lane_ref hits;  /* the latest, with HAS_HITS */
    lane_ref turns; /* with TURNED */
    union {
        lane_ref near;     /* with NEAR_LISTED */
        uint32_t sighting; /* until then: the latest, with BY_BARRIER */
    };
    uint8_t turn_count, near_count;
    uint8_t struck; /* ways in which it is known to have hit the one barrier listed */
} notes;

/* A move in progress. An agent's turns are copies, one at the start of each leg. */
typedef struct course {
    double time;
    vec corner;
    wide aim; /* where it ends if nothing more blocks it */
    collide_velocity velocity;
    lane_ref hits; /* the latest so far, which is how cutting a path short takes back the rest */
    uint8_t blocks;
    bool x_first, vanished, at_edge;
} course;

/* One of the things that stop a move at one instant. */
typedef struct block {
    piece own, other; /* as they stand at that instant */
    real normal;
} block;

typedef struct hit {
    uint32_t other, cell;
    vec normal, point;
    int32_t time;
    lane_ref earlier;
    bool has_velocity;
    collide_velocity velocity;
} hit;

enum pair_flag {
    /* What they are to each other. */
    PAIR_PUSHES = 1 << 0,
    PAIR_BLOCKS = 1 << 1,      /* actors, one of them solid */
    PAIR_STOPS = 1 << 2,       /* a projectile, and what may block it */
    PAIR_BOXES = 1 << 3,       /* both of mass 1 and modest size, so a kernel can take them */
    PAIR_CIRCLES = 1 << 4,     /* the same */
    PAIR_ONE_OF_EACH = 1 << 5, /* the same */

    /* What has happened between them. */
    PAIR_NEAR = 1 << 6,      /* their requested moves came close enough to touch */
    PAIR_MET = 1 << 7,       /* one has pushed the other */
    PAIR_SUNK = 1 << 8,      /* they have been too deep */
    PAIR_PILED = 1 << 9,     /* they began deeper than the rules allow */
    PAIR_SPARED = 1 << 10,   /* the projectile's last block; it needs another before this again */
    PAIR_PIERCED = 1 << 11,  /* the projectile has had its hit, if it began inside */
    PAIR_SQUARELY = 1 << 12, /* they met along an axis */
    PAIR_WAY_SHIFT = 13,     /* two bits: the way that a is then pushed */
};

/* Two agents whose reaches meet, and that the rules do not keep apart. */
typedef struct pair {
    uint32_t a, b; /* a has the lower id */
    uint32_t flags;
    float normal_x, normal_y; /* the way that a is pushed, unless they met squarely */
    float depth_at_base;      /* with PAIR_SUNK */
} pair;

/* What a pushing pass has to tell an agent, beside a bit for each way in which it is now held. */
enum order {
    ORDER_HELD = 15,
    ORDER_BACK = 1 << 4, /* it must give back its whole move */
    ORDER_GIVEN = 1 << 7,
};

/* One pair's request that an actor move one way. */
typedef struct shove {
    uint32_t target; /* four times the agent, plus the way; and above that, orders */
    int32_t steps;
} shove;

enum { SHOVE_ORDERS_SHIFT = 24, SHOVE_PLACE = (1 << SHOVE_ORDERS_SHIFT) - 1 };

static inline bool is_ref(lane_ref ref)
{
    return ref.at != NO_REF.at;
}

static inline bool is_modest(wide move)
{
    return ((uint64_t)(move.x + MODEST) | (uint64_t)(move.y + MODEST)) < 2 * (uint64_t)MODEST;
}

static inline quad quad_of_move(wide move)
{
    return (quad){(int32_t)move.x, (int32_t)move.y, (int32_t)move.x, (int32_t)move.y};
}

/* Only an agent's own lane sets its bits, but meanwhile others may read those of earlier stages:
 * a platform's, or a parent's. Both are plain loads and stores. */
static inline uint32_t agent_state(const agent *a)
{
    return __atomic_load_n(&a->state, __ATOMIC_RELAXED);
}

static inline void agent_mark(agent *a, uint32_t bits)
{
    __atomic_store_n(&a->state, a->state | bits, __ATOMIC_RELAXED);
}

static inline void agent_move_by(agent *a, wide move)
{

    a->box = rect_moved(a->box, move);
}

/* Its box, were it at that corner. */
static inline quad box_at(const agent *a, vec corner)
{
    return quad_load(&a->box) - quad_of_vec(&a->corner) + quad_of_vec(&corner);
}

static inline int32_t agent_radius(const agent *a)
{
    return a->traits & IS_ROUND ? (a->box.x1 - a->box.x0) / 2 : 0;
}

static inline bool is_box_among_boxes(const agent *a)
{
    return a->state & NEAR_BOXES && !(a->traits & IS_ROUND);
}

/* For two that are each one box or circle. */
static inline hull agents_hull(const agent *a, const agent *b)
{
    hull h = hull_of_boxes(a->box, b->box);
    h.radius = (int64_t)agent_radius(a) + agent_radius(b);
    return h;
}

#endif
