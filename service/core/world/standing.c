#include "service/core/world/standing.h"

#include "proto/base/sort.h"

/* For each actor and each body that it touches and may stand on: its id, its slot and the other's.
 * Returns how many there are. */
static size_t list_touches(const world_state *w, const contact *open, size_t count, sort_key *keys)
{
    size_t listed = 0;
    for (size_t i = 0; i < count; i++) {
        if (contact_transient(&w->contacts, open[i].key))
            continue;
        const slot_pair slots = contact_slots(open[i].key);
        const body *a = body_at(&w->bodies, slots.a);
        const body *b = body_at(&w->bodies, slots.b);
        if (may_stand_on(a->flags, b->flags))
            keys[listed++] = (sort_key){a->id, slots.a, slots.b};
        if (may_stand_on(b->flags, a->flags))
            keys[listed++] = (sort_key){b->id, slots.b, slots.a};
    }
    return listed;
}

static collider collider_in_slot(const world_state *w, uint32_t slot)
{
    return definition_collider(body_at(&w->bodies, slot)->def, box_of(w, slot));
}

bool world_find_ground(const world_state *w, arena *scratch, ground_array *found)
{
    const size_t count = w->settings.down ? contacts_count(&w->contacts) : 0;
    found->count = 0;
    if (count == 0)
        return true;
    contact *open = arena_take(scratch, count, sizeof *open);
    sort_key *keys = sort_keys_in(scratch, 2 * count);
    if (!open || !keys)
        return false;
    contacts_list(&w->contacts, open);
    const size_t touches = list_touches(w, open, count, keys);
    sort_keys(keys, touches);

    ARRAY(footing) others = {.memory = &scratch->memory};
    for (size_t first = 0; first < touches; first += others.count) {
        const uint32_t slot = (uint32_t)keys[first].tie;
        others.count = 0;
        for (size_t i = first; i < touches && keys[i].key == keys[first].key; i++) {
            const uint32_t other = keys[i].item;
            if (!array_push(&others,
                            (footing){collider_in_slot(w, other), body_at(&w->bodies, other)->id}))
                return false;
        }
        const collider actor = collider_in_slot(w, slot);
        const stance s = definition_stance(body_at(&w->bodies, slot)->def, w->settings.down);
        support best;
        if (find_support(&actor, &s, others.items, others.count, &best) &&
            !array_push(found, ground_of_support(keys[first].key, &best)))
            return false;
    }
    return true;
}
