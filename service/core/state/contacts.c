#include "service/core/state/contacts.h"

#include <string.h>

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
                      brush first)
{
    uint32_t number = c->free_records.count > 0 ? c->free_records.items[--c->free_records.count]
                                                : (uint32_t)c->records.count++;
    contact *record = &c->records.items[number];
    *record = (contact){{lower, higher}, {0}, {NONE, NONE}, since, first};
    c->marks.items[number] = (contact_mark){.brief = first.brief};
    for (int side = 0; side < 2; side++) {
        uint32_t slot = record->slot[side];
        record->next[side] = b->first_contact[slot];
        b->first_contact[slot] = number;
        if (record->next[side] != NONE) {
            contact *next = &c->records.items[record->next[side]];
            next->previous[side_of(next, slot)] = number;
        }
    }
    add_key(c, key_of(c, number));
    c->count++;
    return number;
}

void contacts_remove(contacts *c, bodies *b, uint32_t number)
{
    contact *record = &c->records.items[number];
    remove_key(c, key_of(c, number));
    for (int side = 0; side < 2; side++) {
        uint32_t slot = record->slot[side];
        if (record->next[side] != NONE) {
            contact *next = &c->records.items[record->next[side]];
            next->previous[side_of(next, slot)] = record->previous[side];
        }
        if (record->previous[side] != NONE) {
            contact *previous = &c->records.items[record->previous[side]];
            previous->next[side_of(previous, slot)] = record->next[side];
        } else {
            b->first_contact[slot] = record->next[side];
        }
    }
    record->slot[0] = NONE;
    c->free_records.items[c->free_records.count++] = number;
    c->count--;
}

void contacts_free(contacts *c)
{
    array_free(&c->records);
    array_free(&c->marks);
    array_free(&c->free_records);
    free(c->table);
}
