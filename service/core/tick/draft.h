#ifndef CORE_TICK_DRAFT_H
#define CORE_TICK_DRAFT_H

#include "proto/intent.h"
#include "service/core/tick/stages.h"

enum { TAKES_NO_INTENTS = IS_WALL | IS_CHILD };

/* Fills the tick's `draft` in order of id, and numbers its agents. Leaves in `work` those that the
 * last tick left trapped. */
void draft_bodies(tick *t, const index_list *awake, collide_ids drop_through, id_list *skipped);

/* Its `move` and its velocity together, in fine steps. */
static inline wide summed_intent(const tick *t, draftee d)
{
    const bodies *b = t->bodies;
    wide fine = {0, 0};
    if (d.intent != NONE)
        fine = (wide){t->move.items[d.intent].x, t->move.items[d.intent].y};
    if (b->traits[d.slot].flags & HAS_VELOCITY) {
        fine.x += intent_from_velocity(b->details[d.slot].velocity.x, t->dt);
        fine.y += intent_from_velocity(b->details[d.slot].velocity.y, t->dt);
    }
    return fine;
}

#endif
