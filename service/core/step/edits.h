/* Step 1: expiry, and then each batch's despawn, spawn and set.
 *
 * It changes the world at once, through the pending transaction. After a refusal, abort that. */
#ifndef CORE_STEP_EDITS_H
#define CORE_STEP_EDITS_H

#include "service/core/world/transaction.h"

/* Appends to `skipped` the ids that name no body. */
collide_status edits_apply(world_state *w, const collide_batch *batches, size_t count,
                           id_array *skipped, arena *scratch, collide_error *error);

/* The same for edits that another world has made, whose bodies are taken as saved ones are. */
collide_status edits_follow(world_state *w, const collide_batch *batches, size_t count,
                            arena *scratch, collide_error *error);

/* Only despawns, with no expiry. */
collide_status edits_despawn(world_state *w, collide_ids ids, arena *scratch, collide_error *error);

/* Spawns saved bodies, whose `ttl` counts from the world's tick. */
collide_status edits_load(world_state *w, collide_bodies saved, arena *scratch,
                          collide_error *error);

#endif
