#include "service/core/state/journal.h"

#include "proto/model/hash.h"

static edit *append(journal *j, bodies *b, uint32_t slot, uint32_t saved)
{
    b->edit[slot] = (uint32_t)j->edits.count;
    edit *e = &j->edits.items[j->edits.count++];
    *e = (edit){.slot = slot, .saved = saved};
    return e;
}

edit *journal_new_body(journal *j, bodies *b, uint64_t id)
{
    if (!array_reserve(&j->edits, j->edits.count + 1))
        return NULL;
    return append(j, b, bodies_take_slot(b, id), NONE);
}

edit *journal_open(journal *j, bodies *b, uint32_t slot)
{
    edit *e = journal_find(j, b, slot);
    if (e)
        return e;
    saved_body saved = {b->place[slot].pos, b->place[slot].remainder, b->traits[slot],
                        *details_of(b, slot), b->home[slot]};
    if (!array_reserve(&j->edits, j->edits.count + 1) || !array_push(&j->saved, saved))
        return NULL;
    details_retain(&saved.details);
    return append(j, b, slot, (uint32_t)j->saved.count - 1);
}

static void write_cell(parts *map, uint64_t id, uint32_t cell, uint8_t value)
{
    map->cells_hash += hash_cell(id, cell, value) - hash_cell(id, cell, map->bytes[cell]);
    map->bytes[cell] = value;
}

bool journal_set_cell(journal *j, bodies *b, uint32_t slot, uint32_t cell, uint8_t value)
{
    parts *map = b->details[slot].parts;
    if (!array_push(&j->cells, (cell_change){map, slot, cell, map->bytes[cell], value}))
        return false;
    map->references++;
    write_cell(map, b->id[slot], cell, value);
    return true;
}

static void clear(journal *j)
{
    for (size_t i = 0; i < j->saved.count; i++)
        details_release(&j->saved.items[i].details);
    for (size_t i = 0; i < j->cells.count; i++)
        parts_release(j->cells.items[i].map);
    array_reset(&j->edits);
    array_reset(&j->saved);
    array_reset(&j->cells);
}

static void restore(bodies *b, uint32_t slot, const saved_body *saved)
{
    details_release(details_of(b, slot));
    details_retain(&saved->details);
    b->place[slot].pos = saved->pos;
    b->place[slot].remainder = saved->remainder;
    b->traits[slot] = saved->traits;
    if (saved->traits.flags & HAS_DETAILS)
        b->details[slot] = saved->details;
    body_enrol(b, slot);
}

void journal_undo(journal *j, bodies *b)
{
    for (size_t i = 0; i < j->edits.count; i++) {
        if (!(b->traits[j->edits.items[i].slot].flags & IS_DEAD))
            body_withdraw(b, j->edits.items[i].slot);
    }
    for (size_t i = j->cells.count; i-- > 0;) {
        const cell_change *change = &j->cells.items[i];
        write_cell(change->map, b->id[change->slot], change->cell, change->before);
    }
    for (size_t i = j->edits.count; i-- > 0;) {
        const edit *e = &j->edits.items[i];
        if (e->saved == NONE)
            bodies_return_slot(b, e->slot);
        else
            restore(b, e->slot, edit_saved(j, e));
    }
    clear(j);
}

void journal_forget(journal *j, bodies *b)
{
    for (size_t i = 0; i < j->edits.count; i++) {
        if (b->traits[j->edits.items[i].slot].flags & IS_DEAD)
            bodies_return_slot(b, j->edits.items[i].slot);
    }
    clear(j);
}

void journal_free(journal *j)
{
    clear(j);
    array_free(&j->edits);
    array_free(&j->saved);
    array_free(&j->cells);
}
