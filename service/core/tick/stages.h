/* The stages of a tick, in order. Each is in the file of its name. */
#ifndef CORE_TICK_STAGES_H
#define CORE_TICK_STAGES_H

#include "service/core/tick/travel.h"

collide_status normalise_intents(tick *t, const collide_commands *commands, collide_error *error);
void enlist_agents(tick *t, const index_list *awake, collide_ids drop_through, id_list *skipped);
void find_pairs(tick *t);
void leave_walls(tick *t);
void move_platforms(tick *t);
void move_actors(tick *t);
void separate_actors(tick *t);
void move_projectiles(tick *t);
void follow_parents(tick *t);
void find_contacts(tick *t);

/* Parts of steps 5 and 6. */

void block_solids(tick *t);

static inline bool both_bounce(const tick *t, const pair *p)
{
    return t->agents[p->a].traits & t->agents[p->b].traits & BOUNCES;
}

/* Exchanges momentum between the bouncing actors that met on their way, in order of time. */
void bounce_actors(tick *t);

#endif
