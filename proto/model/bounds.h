/* Every loop of the rules that might not settle stops at one of these. The manual's rules page
 * says what a game sees there. Changing one changes results, and so the rules version. */
#ifndef PROTO_MODEL_BOUNDS_H
#define PROTO_MODEL_BOUNDS_H

enum {
    /* Blocks that one move is followed through. The rest of the move is dropped. */
    MAX_BLOCKS = 16,

    /* Legs that a walker follows the ground for. A change of slope takes two, or for a round foot
     * up to about thirty. The rest of the move is dropped. */
    MAX_WALK_LEGS = 262144,

    /* Changes of slope that a walker's reported path keeps. They are the sharpest. */
    MAX_GROUND_LEGS = 18,

    /* Rounds in which stacks are settled. Putting a support back, or a late landing, unsettles
     * those above. Few ticks need a third. */
    STACK_ROUNDS = 4,

    /* Pushing passes that part every overlap, however slight. What is left waits a tick. */
    SETTLING_PASSES = 4,

    /* Further passes of that kind, for a pile that has no intents. */
    RELAXING_PASSES = 4,

    /* Such a pile must lose one part in this many of its overlap in a tick. If not, each member
     * looks for a clear place, this many lengths of its longer side away at most. The search is
     * given up once it has taken in this many boxes for the pile, and this many more for each
     * member. */
    LEAST_PROGRESS = 64,
    PILE_RANGE = 16,
    OBSTACLES_A_PILE = 8192,
    OBSTACLES_A_MEMBER = 16,

    /* If that fails too, it is laid out on a lattice, with up to this many others who are in the
     * way. */
    MAX_TAKEN_IN = 256,

    /* Actors in a row that is solved exactly. A longer one is a crowd like any other. */
    MAX_ROW = 32,

    /* More than this many actors, each deep inside this many others, are a heap. It is a power of
     * two. */
    HEAP_DEPTH = 32,

    /* Actors in a jam whose moves are shortened pair by pair. In a larger one, all are limited. */
    MAX_YIELDING_JAM = 32,

    /* For actors that began the tick deep inside each other: pushing passes in all, and pairs
     * parted in the extra passes. They also stop after a round of this many that parts no fewer
     * pairs than the last. The rest of the pile spreads in the next tick. */
    MAX_PUSH_PASSES = 64,
    MAX_PARTINGS = 250000,
    SPREADING_ROUND = 8,

    /* Times that an actor's move is shortened to keep it from sinking into another. The next time,
     * the whole move is taken back. */
    MAX_YIELDS = 12,

    /* How far a body looks for a way out of a wall, in lengths of its longer side. */
    ESCAPE_RANGE = 4,

    /* Boxes and tiles that this search takes in, and sideways shifts that it tries. A body that
     * needs more stays, and is listed as crushed. */
    MAX_ESCAPE_PIECES = 65536,
    MAX_ESCAPE_SHIFTS = 64,

    /* Jumps from one box or tile to the next when measuring the way out of a compound or a map.
     * Past it, the way out of the whole shape's bounds is reported. */
    MAX_EXIT_JUMPS = 256,

    /* Resting actors may overlap by 1/2048 of their width. */
    SLIGHTEST_OVERLAP = 2048,

    /* Circles seldom meet on a whole step, so a gap of this many steps counts as touching. */
    TOUCH_GAP = 2,
};

/* The rules allow two actors to overlap by a quarter of the smaller one's width. An overlap of more
 * than TOO_DEEP is reduced to DEEP_ENOUGH, and the gap between the two lets a crowd settle soon. */
#define TOO_DEEP_32NDS 7
#define TOO_DEEP (TOO_DEEP_32NDS / 32.0)
#define DEEP_ENOUGH (5.0 / 32)

/* No move in a large jam makes an overlap deeper than this. */
#define JAMMED_DEPTH (6.0 / 32)

/* The least that the heavier of two gives in a relaxing pass. */
#define LEAST_SHARE (1.0 / 8)

#endif
