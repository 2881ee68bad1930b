#ifndef CORE_TICK_DRAFT_H
#define CORE_TICK_DRAFT_H

#include "service/core/tick/stages.h"

enum { TAKES_NO_INTENTS = IS_WALL | IS_CHILD };

/* Fills the tick's `draft` in order of id, and numbers its agents. Leaves in `work` those that the
 * last tick left trapped. */
void draft_bodies(tick *t, const index_list *awake, collide_ids drop_through, id_list *skipped);

#endif
