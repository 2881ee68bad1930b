/* Step 5: actors make their requested moves, against walls first and then against each other. */
#include "service/core/tick/shortcuts.h"

static void walk_actors(lane *l, size_t from, size_t until)
{
    walk_all(l, from, until, IS_ACTOR);
}

void move_actors(tick *t)
{
    if (!(t->kinds & IS_ACTOR))
        return;
    run_on_lanes(t, t->enlisted, walk_actors);
    widen_reaches(t);
    if (t->pair_kinds & PAIR_BLOCKS && !tick_in_trouble(t))
        block_solids(t);
}
