/* An actor may lose its whole move for what its part across has run into: the move is taken back,
 * or runs out of blocks. If that happened in every tick it would hang in the air. */
#include "service/core/step/intents/intents.h"
#include "service/core/step/stacks/riders.h"

void stacks_resume_falls(step *s, const index_array *cut_short)
{
    if (!s->world->settings.down)
        return;
    event_array turns = IN_ARENA(step_scratch(s));
    for (const uint32_t *index = cut_short->items; index != array_end(cut_short); index++) {
        if (response_slides(response_of(body_of(s, *index)->flags)) && fall_asked(s, *index) > 0)
            array_add(&turns, turn_from_below(s, *index));
    }
    events_sort(&turns);
    for (size_t i = 0; i < turns.count && !step_failed(s); i++) {
        const uint32_t index = turns.items[i].item;
        const int64_t left =
            fall_asked(s, index) / COLLIDE_FINE - along_down(s, moved_since_base(s, index));
        if (left > 0 && !stands_now(s, index))
            move_stopped_by(s, index, steps_down(s, left), UPPERS | LOWERS | OTHERS, CARRIED,
                            AT_THE_END);
    }
}
