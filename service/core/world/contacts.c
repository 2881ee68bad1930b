#include "service/core/world/contacts.h"

#include "proto/model/ids.h"

void contacts_init(contact_table *all, memory_source *memory)
{
    *all = (contact_table){.awake.memory = memory,
                           .spare.memory = memory,
                           .transients.memory = memory,
                           .resting.memory = memory,
                           .first_free = NO_INDEX,
                           .first_resting.memory = memory};
}

static void free_resting(contact_table *all)
{
    array_free(&all->resting);
    array_free(&all->first_resting);
    all->first_free = NO_INDEX;
}

void contacts_free(contact_table *all)
{
    array_free(&all->awake);
    array_free(&all->spare);
    array_free(&all->transients);
    free_resting(all);
}

static int side_of_slot(const resting_contact *record, uint32_t slot)
{
    return record->slot[1] == slot;
}

bool contact_is_open(const contact_table *all, uint32_t one, uint32_t other)
{
    uint64_t key = contact_key(one, other);
    size_t at = first_not_below(all->awake.items, all->awake.count, sizeof(contact), key);
    if (at < all->awake.count && all->awake.items[at].key == key)
        return true;
    uint32_t number = has_resting_contacts(all, one) ? all->first_resting.items[one] : NO_INDEX;
    while (number != NO_INDEX) {
        const resting_contact *record = &all->resting.items[number];
        int side = side_of_slot(record, one);
        if (record->slot[!side] == other)
            return true;
        number = record->next[side];
    }
    return false;
}

void contacts_list(const contact_table *all, contact *list)
{
    for (size_t i = 0; i < all->awake.count; i++)
        *list++ = all->awake.items[i];
    for (size_t i = 0; i < all->resting.count; i++) {
        const resting_contact *record = &all->resting.items[i];
        if (record->slot[0] != NO_INDEX)
            *list++ = (contact){contact_key(record->slot[0], record->slot[1]), record->since};
    }
}

const transient *contact_transient(const contact_table *all, uint64_t key)
{
    size_t at =
        first_not_below(all->transients.items, all->transients.count, sizeof(transient), key);
    return at < all->transients.count && all->transients.items[at].key == key
               ? &all->transients.items[at]
               : NULL;
}

bool contact_describe_transient(const contact_table *all, uint64_t key, collide_contact *told)
{
    const transient *first_touch = contact_transient(all, key);
    if (first_touch) {
        told->normal = first_touch->normal;
        told->depth = first_touch->depth;
        told->brief = true;
    }
    return first_touch;
}

bool contacts_reserve_resting(contact_table *all, size_t more, size_t slots)
{
    if (more == 0)
        return true;
    if (!array_reserve(&all->resting, all->resting_count + more) ||
        !array_reserve(&all->first_resting, slots))
        return false;
    while (all->first_resting.count < slots)
        all->first_resting.items[all->first_resting.count++] = NO_INDEX;
    return true;
}

void contacts_add_resting(contact_table *all, contact c)
{
    uint32_t number = all->first_free;
    if (number == NO_INDEX)
        number = (uint32_t)all->resting.count++;
    else
        all->first_free = all->resting.items[number].next[0];
    all->resting_count++;

    slot_pair slots = contact_slots(c.key);
    resting_contact *records = all->resting.items;
    records[number] =
        (resting_contact){{slots.a, slots.b}, .previous = {NO_INDEX, NO_INDEX}, .since = c.value};
    for (int side = 0; side < 2; side++) {
        uint32_t slot = records[number].slot[side];
        uint32_t next = records[number].next[side] = all->first_resting.items[slot];
        all->first_resting.items[slot] = number;
        if (next != NO_INDEX)
            records[next].previous[side_of_slot(&records[next], slot)] = number;
    }
}

static contact take_resting(contact_table *all, uint32_t number)
{
    resting_contact *records = all->resting.items;
    const resting_contact taken = records[number];
    for (int side = 0; side < 2; side++) {
        uint32_t slot = taken.slot[side];
        uint32_t next = taken.next[side];
        uint32_t previous = taken.previous[side];
        if (next != NO_INDEX)
            records[next].previous[side_of_slot(&records[next], slot)] = previous;
        if (previous != NO_INDEX)
            records[previous].next[side_of_slot(&records[previous], slot)] = next;
        else
            all->first_resting.items[slot] = next;
    }
    records[number] = (resting_contact){{NO_INDEX, NO_INDEX}, .next = {all->first_free}};
    all->first_free = number;
    all->resting_count--;
    return (contact){contact_key(taken.slot[0], taken.slot[1]), taken.since};
}

/* Sorts the contacts from `sorted` on, and merges them into those before, from the back. */
static void merge_woken(contact_table *all, size_t sorted)
{
    contact *items = all->awake.items;
    contact *woken = all->spare.items;
    size_t count = all->awake.count - sorted;
    memcpy(woken, items + sorted, count * sizeof *woken);
    sort_hashed_keys(woken, items + sorted, count);
    for (size_t next = all->awake.count; count > 0;) {
        bool takes_woken = sorted == 0 || woken[count - 1].key > items[sorted - 1].key;
        items[--next] = takes_woken ? woken[--count] : items[--sorted];
    }
}

bool contacts_wake(contact_table *all, const uint32_t *slots, size_t count)
{
    const size_t sorted = all->awake.count;
    bool has_room = true;
    for (size_t i = 0; has_room && i < count; i++) {
        while (has_room && has_resting_contacts(all, slots[i])) {
            has_room = array_reserve(&all->awake, all->awake.count + 1) &&
                       array_reserve(&all->spare, all->awake.count + 1);
            if (has_room)
                all->awake.items[all->awake.count++] =
                    take_resting(all, all->first_resting.items[slots[i]]);
        }
    }
    if (all->awake.count > sorted)
        merge_woken(all, sorted);
    return has_room;
}

void contacts_trim(contact_table *all)
{
    all->spare.count = all->awake.count;
    array_trim(&all->awake);
    array_trim(&all->spare);
    array_trim(&all->transients);
    if (all->resting_count == 0 && all->resting.capacity > 1024)
        free_resting(all);
}
