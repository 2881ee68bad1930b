/* What is known across bodies: who has an id, who expires next, whose child is whose, the counts
 * and the hash. Enrolling and withdrawing undo each other, which is how edits are rolled back. */
#include "proto/model/hash.h"
#include "service/core/state/bodies.h"

#include <string.h>

static uint32_t id_place(const bodies *b, uint64_t id)
{
    return (uint32_t)hash_mix(id) & b->by_id_mask;
}

static void add_id(bodies *b, uint32_t slot)
{
    uint32_t at = id_place(b, b->id[slot]);
    while (b->by_id[at] != NONE)
        at = (at + 1) & b->by_id_mask;
    b->by_id[at] = slot;
}

static void remove_id(bodies *b, uint32_t slot)
{
    uint32_t mask = b->by_id_mask;
    uint32_t hole = id_place(b, b->id[slot]);
    while (b->by_id[hole] != slot)
        hole = (hole + 1) & mask;
    for (uint32_t at = (hole + 1) & mask; b->by_id[at] != NONE; at = (at + 1) & mask) {
        uint32_t displaced_by = (at - id_place(b, b->id[b->by_id[at]])) & mask;
        if (displaced_by >= ((at - hole) & mask)) {
            b->by_id[hole] = b->by_id[at];
            hole = at;
        }
    }
    b->by_id[hole] = NONE;
}

bool bodies_reserve_ids(bodies *b, size_t count)
{
    size_t old_size = b->by_id ? (size_t)b->by_id_mask + 1 : 0;
    size_t size = old_size > 0 ? old_size : 16;
    while (size < 2 * count)
        size *= 2;
    if (size == old_size)
        return true;
    uint32_t *table = malloc(size * sizeof *table);
    if (!table)
        return false;
    memset(table, 0xff, size * sizeof *table);
    uint32_t *old = b->by_id;
    b->by_id = table;
    b->by_id_mask = (uint32_t)size - 1;
    for (size_t i = 0; i < old_size; i++) {
        if (old[i] != NONE)
            add_id(b, old[i]);
    }
    free(old);
    return true;
}

uint32_t bodies_find(const bodies *b, uint64_t id)
{
    if (!b->by_id)
        return NONE;
    uint32_t at = id_place(b, id);
    while (b->by_id[at] != NONE && b->id[b->by_id[at]] != id)
        at = (at + 1) & b->by_id_mask;
    return b->by_id[at];
}

static uint64_t expiry_at(const bodies *b, size_t at)
{
    return b->details[b->expiry.items[at]].last_tick;
}

static void put_in_expiry(bodies *b, size_t at, uint32_t slot)
{
    b->expiry.items[at] = slot;
    b->details[slot].expiry_place = (uint32_t)at;
}

/* Fills a hole in the heap with `slot`, moving the hole up or down as needed. */
static void sift_expiry(bodies *b, size_t hole, uint32_t slot)
{
    uint64_t last_tick = b->details[slot].last_tick;
    for (; hole > 0 && expiry_at(b, (hole - 1) / 2) > last_tick; hole = (hole - 1) / 2)
        put_in_expiry(b, hole, b->expiry.items[(hole - 1) / 2]);
    for (size_t child; (child = 2 * hole + 1) < b->expiry.count; hole = child) {
        child += child + 1 < b->expiry.count && expiry_at(b, child + 1) < expiry_at(b, child);
        if (expiry_at(b, child) >= last_tick)
            break;
        put_in_expiry(b, hole, b->expiry.items[child]);
    }
    put_in_expiry(b, hole, slot);
}

static bool list_expired(const bodies *b, size_t at, uint64_t tick, index_list *slots)
{
    if (at >= b->expiry.count || expiry_at(b, at) >= tick)
        return true;
    return array_push(slots, b->expiry.items[at]) && list_expired(b, 2 * at + 1, tick, slots) &&
           list_expired(b, 2 * at + 2, tick, slots);
}

bool bodies_expired(const bodies *b, uint64_t tick, index_list *slots)
{
    return list_expired(b, 0, tick, slots);
}

static void join_family(bodies *b, uint32_t slot)
{
    details *d = &b->details[slot];
    d->previous_sibling = NONE;
    d->next_sibling = b->first_child[d->parent];
    if (d->next_sibling != NONE)
        b->details[d->next_sibling].previous_sibling = slot;
    b->first_child[d->parent] = slot;
}

static void leave_family(bodies *b, uint32_t slot)
{
    const details *d = &b->details[slot];
    if (d->next_sibling != NONE)
        b->details[d->next_sibling].previous_sibling = d->previous_sibling;
    if (d->previous_sibling != NONE)
        b->details[d->previous_sibling].next_sibling = d->next_sibling;
    else
        b->first_child[d->parent] = d->next_sibling;
}

static uint64_t body_term(const bodies *b, uint32_t slot)
{
    const details *d = details_of(b, slot);
    collide_body body;
    slot_read(b, slot, d->last_tick, &body);
    body.shape.cells = NULL;
    return hash_body(&body, d->last_tick) + (d->parts ? d->parts->cells_hash : 0);
}

static void list_map(bodies *b, uint32_t slot, bool listed)
{
    for (uint32_t i = 0; i < b->map_count; i++) {
        if (b->maps[i] == slot)
            b->maps[i] = b->maps[--b->map_count];
    }
    if (listed && b->map_count < MAPS_LISTED)
        b->maps[b->map_count++] = slot;
}

/* `sign` is 1 or -1. */
static void tally(bodies *b, uint32_t slot, int sign)
{
    const traits *t = &b->traits[slot];
    const parts *p = details_of(b, slot)->parts;
    b->hash += (uint64_t)sign * body_term(b, slot);
    b->count += (uint32_t)sign;
    if (t->flags & IS_CHILD)
        b->children += (uint32_t)sign;
    if (t->flags & IS_SOLID && t->flags & IS_ACTOR)
        b->solid_actors += (uint32_t)sign;
    if ((t->flags & (IS_PLATFORM | PASSES)) == IS_PLATFORM)
        b->blocked_platforms += (uint32_t)sign;
    if (p && p->shape.type == COLLIDE_TILES) {
        b->tiles += (size_t)sign * p->shape.count;
        list_map(b, slot, sign > 0 && t->flags & IS_WALL);
    }
    if (t->flags & IS_WALL || !(t->flags & IS_TANGIBLE))
        return;
    for (uint32_t left = t->layer; left != 0; left &= left - 1) {
        int bit = __builtin_ctz(left);
        b->on_layer[bit] += (uint32_t)sign;
        b->layers_in_use = (b->layers_in_use & ~(1U << bit)) | (uint32_t)(b->on_layer[bit] > 0)
                                                                   << bit;
    }
}

void body_enrol(bodies *b, uint32_t slot)
{
    const details *d = details_of(b, slot);
    add_id(b, slot);
    if (d->last_tick != IMMORTAL)
        sift_expiry(b, b->expiry.count++, slot);
    if (d->parent != NONE)
        join_family(b, slot);
    tally(b, slot, 1);
}

void body_withdraw(bodies *b, uint32_t slot)
{
    const details *d = details_of(b, slot);
    remove_id(b, slot);
    if (d->last_tick != IMMORTAL && d->expiry_place != --b->expiry.count)
        sift_expiry(b, d->expiry_place, b->expiry.items[b->expiry.count]);
    if (d->parent != NONE)
        leave_family(b, slot);
    tally(b, slot, -1);
}

void body_shift(bodies *b, uint32_t slot, vec pos)
{
    b->hash += hash_place(b->id[slot], pos, b->place[slot].remainder) -
               hash_place(b->id[slot], b->place[slot].pos, b->place[slot].remainder);
    b->place[slot].pos = pos;
}

void body_set_last_tick(bodies *b, uint32_t slot, uint64_t last_tick)
{
    body_withdraw(b, slot);
    body_own_details(b, slot)->last_tick = last_tick;
    body_enrol(b, slot);
}
