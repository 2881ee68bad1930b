/* Step 5: actors make their requested moves, against walls first and then against each other. */
#include "service/core/tick/tick.h"

static void walk_actors(lane *l, size_t from, size_t until)
{
    for (uint32_t index = (uint32_t)from; index < until; index++) {
        if (l->tick->agents[index].traits & IS_ACTOR)
            walk(l, index);
    }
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
