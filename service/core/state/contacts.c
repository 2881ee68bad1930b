#include "service/core/state/contacts.h"

#include <string.h>

static const size_t LOOK_AHEAD = 4;

static size_t table_mask(const contacts *c)
{
    return ((size_t)1 << c->table_bits) - 1;
}

static contact_key key_of(const contacts *c, uint32_t number)
{
    const uint32_t *slot = c->records.items[number].slot;
    bool rising = slot[0] < slot[1];
    return (contact_key){slot[!rising], slot[rising], number};
}

static void add_key(contacts *c, contact_key key)
{
    size_t at = contact_place(c, key.low, key.high);
    while (c->table[at].contact != NONE)
        at = (at + 1) & table_mask(c);
    c->table[at] = key;
}

static void remove_key(contacts *c, contact_key key)
{
    size_t mask = table_mask(c);
    size_t hole = contact_place(c, key.low, key.high);
    while (c->table[hole].contact != key.contact)
        hole = (hole + 1) & mask;
    for (size_t at = (hole + 1) & mask; c->table[at].contact != NONE; at = (at + 1) & mask) {
        size_t displaced_by = (at - contact_place(c, c->table[at].low, c->table[at].high)) & mask;
        if (displaced_by >= ((at - hole) & mask)) {
            c->table[hole] = c->table[at];
            hole = at;
        }
    }
    c->table[hole] = (contact_key){NONE, NONE, NONE};
}

bool contacts_reserve(contacts *c, size_t more)
{
    size_t wanted = c->count + more;
    if (!array_reserve(&c->records, wanted) || !array_reserve(&c->marks, wanted) ||
        !array_reserve(&c->free_records, wanted))
        return false;

    /* At most a third full: a second probe costs a mispredicted branch. */
    unsigned bits = c->table ? c->table_bits : 4;
    while ((size_t)1 << bits < 3 * wanted)
        bits++;
    if (c->table && bits == c->table_bits)
        return true;
    contact_key *table = malloc(sizeof *table << bits);
    if (!table)
        return false;
    memset(table, 0xff, sizeof *table << bits);
    free(c->table);
    c->table = table;
    c->table_bits = bits;
    for (uint32_t number = 0; number < c->records.count; number++) {
        if (c->records.items[number].slot[0] != NONE)
            add_key(c, key_of(c, number));
    }
    return true;
}

static int side_of(const contact *record, uint32_t slot)
{
    return record->slot[1] == slot;
}

uint32_t contacts_add(contacts *c, bodies *b, uint32_t lower, uint32_t higher, uint64_t since,
                      const brush *first)
{
    uint32_t number = c->free_records.count > 0 ? c->free_records.items[--c->free_records.count]
                                                : (uint32_t)c->records.count++;
    contact *record = &c->records.items[number];
    record->since = since;
    record->brush = *first;
    c->marks.items[number] = (contact_mark){.brief = first->brief};
    for (int side = 0; side < 2; side++) {
        uint32_t slot = side ? higher : lower;
        uint32_t next = b->first_contact[slot];
        b->first_contact[slot] = number;
        record->slot[side] = slot;
        record->next[side] = next;
        /* Whether there is a next is a coin toss. Without one, this writes what the last line
         * mends. */
        contact *after = next == NONE ? record : &c->records.items[next];
        after->previous[next == NONE ? side : side_of(after, slot)] = number;
        record->previous[side] = NONE;
    }
    add_key(
        c, (contact_key){lower < higher ? lower : higher, lower < higher ? higher : lower, number});
    c->count++;
    return number;
}

static void unlink_side(contact *records, bodies *b, uint32_t number, int side)
{
    uint32_t slot = records[number].slot[side];
    uint32_t next = records[number].next[side];
    uint32_t previous = records[number].previous[side];
    contact *after = &records[next == NONE ? number : next];
    contact *before = &records[previous == NONE ? number : previous];
    after->previous[side_of(after, slot)] = previous;
    uint32_t *link = &before->next[side_of(before, slot)];
    *(previous == NONE ? &b->first_contact[slot] : link) = next;
}

static void prefetch_links(const contacts *c, const bodies *b, uint32_t number)
{
    const contact *record = &c->records.items[number];
    contacts_prefetch(c, record->slot[0], record->slot[1]);
    for (int side = 0; side < 2; side++) {
        __builtin_prefetch(&b->first_contact[record->slot[side]], 1);
        __builtin_prefetch(
            &c->records.items[record->next[side] == NONE ? number : record->next[side]], 1);
        __builtin_prefetch(
            &c->records.items[record->previous[side] == NONE ? number : record->previous[side]], 1);
    }
}

void contacts_remove(contacts *c, bodies *b, const index_list *numbers)
{
    for (size_t i = 0; i < numbers->count; i++) {
        if (i + 2 * LOOK_AHEAD < numbers->count) {
            __builtin_prefetch(&c->records.items[numbers->items[i + 2 * LOOK_AHEAD]]);
            prefetch_links(c, b, numbers->items[i + LOOK_AHEAD]);
        }
        uint32_t number = numbers->items[i];
        remove_key(c, key_of(c, number));
        unlink_side(c->records.items, b, number, 0);
        unlink_side(c->records.items, b, number, 1);
        c->records.items[number].slot[0] = NONE;
        c->free_records.items[c->free_records.count++] = number;
    }
    c->count -= numbers->count;
}

void contacts_free(contacts *c)
{
    array_free(&c->records);
    array_free(&c->marks);
    array_free(&c->free_records);
    free(c->table);
}
