/* What a tick's edits have touched, and how to put it back. */
#ifndef CORE_STATE_JOURNAL_H
#define CORE_STATE_JOURNAL_H

#include "service/core/state/bodies.h"

/* Beside the collide_field bits: */
enum {
    EDIT_FIELDS = (1 << 24) - 1,
    EDIT_CELLS = 1 << 24,
    EDIT_SHIFTED = 1 << 25,   /* an ancestor was teleported */
    EDIT_STILLBORN = 1 << 26, /* a child whose parent does not exist */
    EDIT_TELEPORT = COLLIDE_FIELD_POS | EDIT_SHIFTED,
};

typedef struct edit {
    uint32_t slot;
    uint32_t saved; /* NONE for a new body */
    uint32_t what;
    uint32_t batch; /* the last that set it, from 1 */
} edit;

typedef struct saved_body {
    vec pos, remainder;
    traits traits;
    details details;
    home home;
} saved_body;

typedef struct cell_change {
    parts *map; /* a reference */
    uint32_t slot, cell;
    uint8_t before, after;
} cell_change;

typedef struct journal {
    ARRAY(edit) edits;
    ARRAY(saved_body) saved;
    ARRAY(cell_change) cells;
} journal;

static inline edit *journal_find(const journal *j, const bodies *b, uint32_t slot)
{
    uint32_t at = b->edit[slot];
    return at < j->edits.count && j->edits.items[at].slot == slot ? &j->edits.items[at] : NULL;
}

/* As the last tick left it, or NULL if it is new. */
static inline const saved_body *edit_saved(const journal *j, const edit *e)
{
    return e->saved == NONE ? NULL : &j->saved.items[e->saved];
}

/* Each of these three returns NULL or false if memory is short. A pointer lasts until the next. */
edit *journal_new_body(journal *j, bodies *b, uint64_t id);
edit *journal_open(journal *j, bodies *b, uint32_t slot);
/* The map must be open and withdrawn. */
bool journal_set_cell(journal *j, bodies *b, uint32_t slot, uint32_t cell, uint8_t value);

void journal_undo(journal *j, bodies *b);

/* Keeps the edits, and frees the slots of the despawned. */
void journal_forget(journal *j, bodies *b);
void journal_free(journal *j);

#endif
