#include "service/core/step/move/stuck.h"

#include "proto/model/hash.h"
#include "proto/model/ids.h"
#include "service/core/geometry/contact.h"
#include "service/core/step/move/barriers.h"
#include "service/core/step/state/pairs.h"
#include "service/core/world/stamp.h"

/* Edits that may put one body inside another. */
enum {
    RESHAPING = COLLIDE_FIELD_POS | EDIT_SHIFTED | COLLIDE_FIELD_KIND | COLLIDE_FIELD_SHAPE |
                COLLIDE_FIELD_OFFSET | COLLIDE_FIELD_RESPONSE | COLLIDE_FIELD_ONE_WAY |
                COLLIDE_FIELD_ANGLE,
};

bool was_reshaped(const step *s, uint32_t slot)
{
    const edit *change = edit_of(s->world, slot);
    return change && (change->version == NO_INDEX || change->what & RESHAPING);
}

bool is_crushing(const step *s, uint32_t platform, uint32_t index)
{
    const world_state *w = s->world;
    const body *over = body_at(&w->bodies, platform);
    uint32_t slot = slot_of(s, index);
    if (!(over->flags & IS_PLATFORM) || !(body_of(s, index)->flags & IS_ACTOR) ||
        !contact_is_open(&w->contacts, slot, platform) ||
        contact_transient(&w->contacts, contact_key(slot, platform)) || was_reshaped(s, platform) ||
        was_reshaped(s, slot) || state_of_slot(s, platform) & HAS_JUMPED)
        return false;
    collider own = collider_of(s, index);
    collider other = definition_collider(over->def, box_of(w, platform));
    return colliders_overlap(&own, &other);
}

/* Of all that the search for a way out would take in. */
static uint64_t stamp_surroundings(step *s, uint32_t index, bool only_cells_in_range)
{
    const body_table *all = &s->world->bodies;
    const awake_body *b = body_of(s, index);
    const aabb area = aabb_grown(b->box, escape_range_of(b) + 1);
    const aabb *cells = only_cells_in_range ? &area : NULL;
    uint64_t stamp = hash_mix(body_stamp(body_at(all, slot_of(s, index)), b->box, NULL) +
                              (b->state & DROPS_THROUGH));

    index_array *found = &s->workers->found;
    found->count = 0;
    barriers_search(s->workers, &(swept_aabb){.box = area});
    for (size_t i = 0; i < found->count; i++) {
        const uint32_t slot = found->items[i];
        collider barrier;
        if (barrier_for(s, index, slot, &barrier) && !is_crushing(s, slot, index))
            stamp += body_stamp(body_at(all, slot), barrier.whole.box, cells);
    }

    if (s->world->census.solid_actors == 0 || !(b->flags & IS_ACTOR))
        return stamp;
    pairs_widen(s, index, area);
    if (!pairs_link(s))
        return stamp;
    EACH_PAIR_OF (s, index, at) {
        const uint32_t other = partner_in(pair_at(s, at), index);
        if (pair_at(s, at)->flags & PAIR_BLOCKS && aabb_meets(body_of(s, other)->box, area))
            stamp += body_stamp(body_at(all, slot_of(s, other)), body_of(s, other)->box, cells);
    }
    return stamp;
}

static stuck_body *recall(const stuck_memory *memory, uint32_t slot)
{
    const size_t at =
        first_not_below(memory->known.items, memory->known.count, sizeof(stuck_body), slot);
    return at < memory->known.count && memory->known.items[at].slot == slot
               ? &memory->known.items[at]
               : NULL;
}

bool is_still_stuck(step *s, stuck_memory *memory, uint32_t index)
{
    stuck_body *known = recall(memory, slot_of(s, index));
    if (!known)
        return false;
    const uint64_t stamp = stamp_surroundings(s, index, false);
    if ((stamp != known->stamp && stamp_surroundings(s, index, true) != known->near_stamp) ||
        step_failed(s))
        return false;
    known->stamp = stamp;
    return true;
}

void remember_stuck(step *s, stuck_memory *memory, uint32_t index)
{
    const stuck_body *known = recall(memory, slot_of(s, index));
    stuck_body now = {slot_of(s, index), .stamp = stamp_surroundings(s, index, false)};
    now.near_stamp =
        known && known->stamp == now.stamp ? known->near_stamp : stamp_surroundings(s, index, true);
    if (!step_failed(s) && !array_push(&memory->next, now))
        s->workers->trouble = SHORT_OF_MEMORY;
}

static int compare_slots(const void *a, const void *b)
{
    const uint64_t one = ((const stuck_body *)a)->slot;
    const uint64_t other = ((const stuck_body *)b)->slot;
    return (one > other) - (one < other);
}

void forget_the_rest(stuck_memory *memory)
{
    const stuck_memory before = *memory;
    memory->known = before.next;
    memory->next = before.known;
    array_reset(&memory->next);
    if (memory->known.count > 1)
        qsort(memory->known.items, memory->known.count, sizeof(stuck_body), compare_slots);
    array_trim(&memory->known);
}
