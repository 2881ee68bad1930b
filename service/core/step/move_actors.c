/* Step 5: actors make their requested moves, against barriers and the actors that they stand on,
 * and then against solid actors. Their riders go with them. */
#include "service/core/step/solids/solids.h"
#include "service/core/step/stacks/stacks.h"
#include "service/core/step/stages.h"

void move_actors(step *s)
{
    barriers_survey(s);
    stacks_move_as_requested(s);
    index_array cut_short = IN_ARENA(step_scratch(s));
    block_solid_actors(s, &cut_short);
    stacks_follow_requested_moves(s);
    undo_solid_overlaps_and_list(s, &cut_short);
    stacks_resume_falls(s, &cut_short);
    stacks_find_new_supports(s);
}
