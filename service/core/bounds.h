/* Every loop that might not settle stops at one of these. The manual's rules page says what a
 * game sees there. Changing one changes results, and so the rules version. */
#ifndef CORE_BOUNDS_H
#define CORE_BOUNDS_H

enum {
    /* Blocks that one move is followed through. The rest of the move is dropped. */
    MAX_BLOCKS = 16,

    /* Pushing passes that part every overlap, however slight. What is left waits a tick. */
    SETTLING_PASSES = 4,
    /* Pushing passes in all, and partings in the later ones, for actors that began deep inside
     * each other. The rest of the pile spreads in the next tick. */
    MAX_PUSH_PASSES = 64,
    MAX_PARTINGS = 1000000,
    /* Times that an actor gives back part of its move, so as not to sink into another, before it
     * gives back all. */
    MAX_YIELDS = 12,

    /* How far a body looks for a way out of a wall, in lengths of its longer side. */
    ESCAPE_RANGE = 4,
    /* Boxes and tiles that the search takes in, and sideways shifts that it tries. A body that
     * needs more stays, and is listed as crushed. */
    MAX_ESCAPE_PIECES = 65536,
    MAX_ESCAPE_SHIFTS = 64,

    /* Jumps from one box or tile to the next when measuring the way out of a compound or a map.
     * Past it, the way out of the whole shape's bounds is reported. */
    MAX_EXIT_JUMPS = 256,

    /* Two actors that nothing presses together may overlap by one part in this many. */
    SLIGHTEST_OVERLAP = 2048,

    /* Circles seldom meet on a whole step, so a gap this small is touching. */
    ROUND_TOUCH_GAP = 2,
};

/* The rules allow two actors to overlap by a quarter of the smaller. An overlap past the first
 * share of it is eased back to the second; the gap between them is why a jam soon settles. */
#define TOO_DEEP_32NDS 7
#define TOO_DEEP (TOO_DEEP_32NDS / 32.0)
#define DEEP_ENOUGH (5.0 / 32)

#endif
