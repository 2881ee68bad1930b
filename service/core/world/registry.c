/* The look-ups across bodies: who has an id, who expires next, and whose child is whose. */
#include "proto/model/hash.h"
#include "service/core/world/bodies.h"

/* ---- Ids ---- */

static uint32_t home_of(const body_table *all, uint64_t id)
{
    return (uint32_t)((hash_mix(id) >> 32) * all->by_id.count >> 32);
}
static uint32_t probe_after(const body_table *all, uint32_t at)
{
    return at + 1 == all->by_id.count ? 0 : at + 1;
}

static uint32_t probes_between(const body_table *all, uint32_t from, uint32_t to)
{
    return to >= from ? to - from : to + (uint32_t)all->by_id.count - from;
}

static void add_id(body_table *all, uint32_t slot)
{
    uint32_t at = home_of(all, body_at(all, slot)->id);
    while (all->by_id.items[at] != NO_INDEX)
        at = probe_after(all, at);
    all->by_id.items[at] = slot;
}

/* Later entries move back into the hole, so that no search stops short at it. */
static void remove_id(body_table *all, uint32_t slot)
{
    uint32_t *table = all->by_id.items;
    uint32_t hole = home_of(all, body_at(all, slot)->id);
    while (table[hole] != slot)
        hole = probe_after(all, hole);
    for (uint32_t at = probe_after(all, hole); table[at] != NO_INDEX; at = probe_after(all, at)) {
        if (probes_between(all, home_of(all, body_at(all, table[at])->id), at) >=
            probes_between(all, hole, at)) {
            table[hole] = table[at];
            hole = at;
        }
    }
    table[hole] = NO_INDEX;
}

/* The table is at most five eighths full. */
static bool reserve_ids(body_table *all, size_t count)
{
    size_t wanted = count * 8 / 5 + 1;
    if (wanted <= all->by_id.count)
        return true;
    index_array old = all->by_id;
    index_array grown = {.memory = old.memory};
    if (!array_reserve(&grown, wanted > 2 * old.count ? wanted : 2 * old.count))
        return false;
    grown.count = grown.capacity;
    memset(grown.items, 0xff, grown.count * sizeof *grown.items);
    all->by_id = grown;
    for (size_t i = 0; i < old.count; i++) {
        if (old.items[i] != NO_INDEX)
            add_id(all, old.items[i]);
    }
    array_free(&old);
    return true;
}

bool bodies_reserve(body_table *all, size_t more)
{
    return reserve_ids(all, all->count + more) && array_reserve(&all->slots, all->held + more);
}

uint32_t bodies_find(const body_table *all, uint64_t id)
{
    if (all->by_id.count == 0)
        return NO_INDEX;
    const uint32_t *table = all->by_id.items;
    uint32_t at = home_of(all, id);
    while (table[at] != NO_INDEX && body_at(all, table[at])->id != id)
        at = probe_after(all, at);
    return table[at];
}

/* ---- Expiry ---- */

static body_extra *owned_extra(const body_table *all, uint32_t slot)
{
    return &all->extras.items[body_at(all, slot)->extra];
}
static uint64_t expiry_at(const body_table *all, size_t at)
{
    return owned_extra(all, all->expiry.items[at])->own.last_tick;
}

static void put_in_expiry(body_table *all, size_t at, uint32_t slot)
{
    all->expiry.items[at] = slot;
    owned_extra(all, slot)->expiry_index = (uint32_t)at;
}

/* Fills a hole in the heap with `slot`, moving the hole up or down as needed. */
static void sift_expiry(body_table *all, size_t hole, uint32_t slot)
{
    uint64_t last_tick = owned_extra(all, slot)->own.last_tick;
    for (; hole > 0 && expiry_at(all, (hole - 1) / 2) > last_tick; hole = (hole - 1) / 2)
        put_in_expiry(all, hole, all->expiry.items[(hole - 1) / 2]);
    for (size_t child; (child = 2 * hole + 1) < all->expiry.count; hole = child) {
        child += child + 1 < all->expiry.count && expiry_at(all, child + 1) < expiry_at(all, child);
        if (expiry_at(all, child) >= last_tick)
            break;
        put_in_expiry(all, hole, all->expiry.items[child]);
    }
    put_in_expiry(all, hole, slot);
}

static bool list_expired(const body_table *all, size_t at, uint64_t tick, index_array *slots)
{
    if (at >= all->expiry.count || expiry_at(all, at) >= tick)
        return true;
    return array_push(slots, all->expiry.items[at]) && list_expired(all, 2 * at + 1, tick, slots) &&
           list_expired(all, 2 * at + 2, tick, slots);
}

bool bodies_expired(const body_table *all, uint64_t tick, index_array *slots)
{
    return list_expired(all, 0, tick, slots);
}

/* ---- Families ---- */

static void join_family(body_table *all, uint32_t slot)
{
    body_extra *child = owned_extra(all, slot);
    body_extra *parent = owned_extra(all, child->own.parent);
    child->previous_sibling = NO_INDEX;
    child->next_sibling = parent->first_child;
    if (child->next_sibling != NO_INDEX)
        owned_extra(all, child->next_sibling)->previous_sibling = slot;
    parent->first_child = slot;
}

static void leave_family(body_table *all, uint32_t slot)
{
    const body_extra *child = owned_extra(all, slot);
    if (child->next_sibling != NO_INDEX)
        owned_extra(all, child->next_sibling)->previous_sibling = child->previous_sibling;
    if (child->previous_sibling != NO_INDEX)
        owned_extra(all, child->previous_sibling)->next_sibling = child->next_sibling;
    else
        owned_extra(all, child->own.parent)->first_child = child->next_sibling;
}

void bodies_register(body_table *all, uint32_t slot)
{
    const body_extra *extra = extra_of(all, slot);
    all->count++;
    add_id(all, slot);
    if (extra->own.last_tick != IMMORTAL)
        sift_expiry(all, all->expiry.count++, slot);
    if (extra->own.parent != NO_INDEX)
        join_family(all, slot);
}

void bodies_unregister(body_table *all, uint32_t slot)
{
    const body_extra *extra = extra_of(all, slot);
    all->count--;
    remove_id(all, slot);
    if (extra->own.last_tick != IMMORTAL && extra->expiry_index != --all->expiry.count)
        sift_expiry(all, extra->expiry_index, all->expiry.items[all->expiry.count]);
    if (extra->own.parent != NO_INDEX)
        leave_family(all, slot);
}
