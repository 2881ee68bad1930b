/* A world's state between ticks.
 *
 * 1. The bodies and the contacts are the state. All else is derived from them.
 * 2. A tangible barrier is always in the `barriers` grid. Any other tangible body is either in the
 *    awake set or in the `sleeping` grid.
 * 3. Only an awake body is ever changed. Waking one is never undone, as it changes no result.
 * 4. Between a resolve and its commit the state shows the new tick, and the pending undo frame can
 *    take it back. Neither that nor the commit can fail. */
#ifndef CORE_WORLD_WORLD_H
#define CORE_WORLD_WORLD_H

#include "proto/base/kernel.h"
#include "service/core/broadphase/hash_grid.h"
#include "service/core/world/undo.h"

enum { MAX_MAPS_LISTED = 4 };

/* Counts that let a tick skip the work for a feature that no body has. */
typedef struct census {
    uint32_t children, solid_actors, blocked_platforms, stopped_by_sensors;
    uint32_t non_pushers; /* bodies that are neither walls nor actors that push or block */
    size_t tiles, corners;
    uint32_t maps[MAX_MAPS_LISTED]; /* slots of walls of tiles, if there was room when they came */
    uint32_t map_count;
    uint32_t on_layer[32]; /* tangible bodies that are not walls */
    uint32_t layers_in_use;
    /* Of all the tangible bodies on each layer: how many, and a sum of hashes of their slots. */
    uint32_t layer_sizes[32];
    uint64_t layer_stamps[32];
} census;

typedef struct world_state {
    heap_source heap;
    collide_settings settings;
    simd_level simd;
    uint64_t tick, hash;
    bool is_pending; /* a tick has been resolved, and not yet committed */
    bool is_partial; /* it holds only some of the bodies of the world that it follows */

    body_table bodies;
    awake_set awake;
    contact_table contacts;
    hash_grid barriers, sleeping;
    census census;
    index_array trapped; /* slots of bodies that may be inside something that blocks them */
    undo_ring undo;
} world_state;

/* The state must stay where it is from then on. */
void world_init(world_state *w, const collide_settings *settings);
void world_tune(world_state *w, const collide_settings *settings);
void world_free(world_state *w);

collide_status world_check_not_pending(const world_state *w, collide_error *error);

static inline bool is_member(const world_state *w, const body *b)
{
    return b->awake != NO_INDEX && w->awake.flags[b->awake] != 0;
}

/* For a slot that is not free. */
static inline place place_of(const world_state *w, uint32_t slot)
{
    const body *b = body_at(&w->bodies, slot);
    return b->awake == NO_INDEX ? b->place : w->awake.places[b->awake];
}

static inline aabb box_of(const world_state *w, uint32_t slot)
{
    return definition_box(body_at(&w->bodies, slot)->def, place_of(w, slot).pos);
}

static inline bool is_in_barriers(uint32_t flags)
{
    return flags & IS_BARRIER && (flags & (IS_TANGIBLE | IS_DEAD)) == IS_TANGIBLE;
}

/* The oldest tick that the undo ring reaches. */
static inline uint64_t world_oldest_tick(const world_state *w)
{
    return w->tick - w->undo.held - (w->is_pending && w->undo.held < undo_window(&w->undo));
}

/* As the public struct, with its `ttl` counted from `tick`. It points into its definition. */
void world_read_body(const world_state *w, uint32_t slot, uint64_t tick, collide_body *out);

/* A key for each living body by rising id, whose item is its slot; and every contact, by its ids.
 * NULL if memory is short. */
const sort_key *world_bodies_by_id(const world_state *w, arena *scratch);
const contact *world_contacts_by_id(const world_state *w, arena *scratch);

/* Makes a living body a member of the awake set, if it is not one. Unless it has an index already,
 * there must be room for one. */
uint32_t world_wake(world_state *w, uint32_t slot);
/* It stays awake if memory is short. */
void world_sleep(world_state *w, uint32_t index);
/* Between ticks: once most of the sleepers have woken, it gives back the room that they took. */
void world_trim_sleeping(world_state *w);

/* An awake body is withdrawn from the look-ups, the census and the hash, changed, and enrolled
 * again. The two undo each other. For a barrier, there must be room in the grid. */
void world_withdraw(world_state *w, uint32_t slot);
void world_enrol(world_state *w, uint32_t slot);

/* These two change a body that is enrolled and awake. The second needs room for an extra. */
void world_shift(world_state *w, uint32_t slot, vec2 pos);
void world_set_own(world_state *w, uint32_t slot, const own_fields *own);

/* Checks the invariants above, in test builds. */
void world_assert(const world_state *w);

#endif
