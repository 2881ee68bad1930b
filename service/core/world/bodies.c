/* Slots and extras. Each is an array with a free list. */
#include "service/core/world/bodies.h"

_Static_assert(sizeof(body) <= 48, "this is most of what a sleeping body costs");

const body_extra NO_EXTRA = {.own = {.last_tick = IMMORTAL, .parent = NO_INDEX},
                             .first_child = NO_INDEX};

void bodies_init(body_table *all, memory_source *memory)
{
    *all = (body_table){.slots.memory = memory,
                        .first_free_slot = NO_INDEX,
                        .extras.memory = memory,
                        .first_free_extra = NO_INDEX,
                        .definitions.buckets.memory = memory,
                        .by_id.memory = memory,
                        .expiry.memory = memory};
}

void bodies_free(body_table *all)
{
    for (size_t slot = 0; slot < all->slots.count; slot++)
        definition_release(&all->definitions, all->slots.items[slot].def);
    array_free(&all->slots);
    array_free(&all->extras);
    array_free(&all->definitions.buckets);
    array_free(&all->by_id);
    array_free(&all->expiry);
}

bool bodies_reserve_extras(body_table *all, size_t more)
{
    return array_reserve(&all->extras, all->extras_held + more) &&
           array_reserve(&all->expiry, all->extras_held + more);
}

uint32_t bodies_take_slot(body_table *all, uint64_t id)
{
    uint32_t slot = all->first_free_slot;
    if (slot == NO_INDEX)
        slot = (uint32_t)all->slots.count++;
    else
        all->first_free_slot = body_at(all, slot)->awake;
    all->held++;
    *body_at(all, slot) =
        (body){id, .flags = IS_DEAD, .extra = NO_INDEX, .awake = NO_INDEX, .proxy = NO_INDEX};
    return slot;
}

void bodies_free_slot(body_table *all, uint32_t slot)
{
    body *b = body_at(all, slot);
    if (b->extra != NO_INDEX) {
        all->extras.items[b->extra].next_sibling = all->first_free_extra;
        all->first_free_extra = b->extra;
        all->extras_held--;
    }
    definition_release(&all->definitions, b->def);
    *b = (body){.place = b->place,
                .flags = IS_DEAD,
                .extra = NO_INDEX,
                .awake = all->first_free_slot,
                .proxy = NO_INDEX};
    all->first_free_slot = slot;
    all->held--;
}

body_extra *bodies_own_extra(body_table *all, uint32_t slot)
{
    body *b = body_at(all, slot);
    if (b->extra == NO_INDEX) {
        b->extra = all->first_free_extra;
        if (b->extra == NO_INDEX)
            b->extra = (uint32_t)all->extras.count++;
        else
            all->first_free_extra = all->extras.items[b->extra].next_sibling;
        all->extras_held++;
        all->extras.items[b->extra] = NO_EXTRA;
    }
    return &all->extras.items[b->extra];
}

void bodies_set_own(body_table *all, uint32_t slot, const own_fields *own)
{
    body *b = body_at(all, slot);
    bool has_velocity = own->velocity.x != 0 || own->velocity.y != 0;
    b->flags = (b->flags & ~(uint32_t)HAS_VELOCITY) | (has_velocity ? HAS_VELOCITY : 0);
    if (b->extra != NO_INDEX || has_velocity || b->flags & IS_CHILD || own->last_tick != IMMORTAL ||
        !vec2_is_zero(own->push_remainder))
        bodies_own_extra(all, slot)->own = *own;
}
