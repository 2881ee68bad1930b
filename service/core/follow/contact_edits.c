/* Opens and closes the contacts that another world's tick lists. The changes are sorted, and merged
 * with the open ones. */
#include "proto/model/hash.h"
#include "service/core/follow/follow.h"

contact_edits contact_edits_in(arena *scratch)
{
    memory_source *memory = &scratch->memory;
    return (contact_edits){
        .ended.memory = memory, .begun.memory = memory, .transients.memory = memory};
}

void contact_edits_add(contact_edits *edits, uint64_t key, const collide_contact *told, bool begins)
{
    if (begins)
        array_add(&edits->begun, (contact){key, told->since});
    if (told->brief)
        array_add(&edits->transients, (transient){key, told->normal, told->depth});
}

static bool has_died(const world_state *w, uint32_t slot)
{
    return body_at(&w->bodies, slot)->flags & IS_DEAD;
}

static bool is_of_a_dead_body(const world_state *w, uint64_t key)
{
    return has_died(w, contact_slots(key).a) || has_died(w, contact_slots(key).b);
}

/* ---- Waking ---- */

/* A wall is left asleep, since the other body looks at it. */
static bool wake_unless_wall(world_state *w, uint32_t slot)
{
    return body_at(&w->bodies, slot)->flags & (IS_WALL | IS_DEAD) || wake_with_room(w, slot);
}

static bool wake_pair(world_state *w, uint64_t key)
{
    return wake_unless_wall(w, contact_slots(key).a) && wake_unless_wall(w, contact_slots(key).b);
}

/* Only the sorted array is merged, so none of the contacts that may change can be left to rest. */
static bool wake_contacts(world_state *w, const contact_edits *edits, bool *has_deaths,
                          arena *scratch)
{
    const undo_frame *frame = undo_pending(&w->undo);
    index_array slots = {.memory = &scratch->memory};
    for (size_t i = 0; i < frame->edits.count; i++) {
        if (has_died(w, frame->edits.items[i].slot))
            array_add(&slots, frame->edits.items[i].slot);
    }
    *has_deaths = slots.count > 0;
#define ADD_SLOTS(list)                       \
    for (size_t i = 0; i < (list).count; i++) \
    array_add(&slots, contact_lesser_slot(&w->bodies, (list).items[i].key))
    ADD_SLOTS(edits->ended);
    ADD_SLOTS(edits->begun);
    ADD_SLOTS(edits->transients);
#undef ADD_SLOTS
    return !scratch->memory.failed && contacts_wake(&w->contacts, slots.items, slots.count);
}

static bool wake_bodies(world_state *w, const contact_edits *edits)
{
    const undo_frame *frame = undo_pending(&w->undo);
    bool has_room = true;
    for (size_t i = 0; has_room && i < frame->ended.count; i++)
        has_room = wake_pair(w, frame->ended.items[i].key);
    for (size_t i = 0; has_room && i < frame->begun.count; i++)
        has_room = wake_pair(w, frame->begun.items[i]);
    for (size_t i = 0; has_room && i < edits->transients.count; i++)
        has_room = wake_pair(w, edits->transients.items[i].key);
    return has_room;
}

/* ---- Merging ---- */

static int compare_transients(const void *left, const void *right)
{
    const transient *a = left, *b = right;
    return (a->key > b->key) - (a->key < b->key);
}

static bool sort_contacts(contact_array *list, arena *scratch)
{
    contact *spare = list->count > 0 ? arena_take(scratch, list->count, sizeof *spare) : NULL;
    if (spare)
        sort_hashed_keys(list->items, spare, list->count);
    return spare || list->count == 0;
}

/* Steps through a sorted list, for keys that rise. */
static bool lists_key(const contact_array *list, size_t *at, uint64_t key)
{
    while (*at < list->count && list->items[*at].key < key)
        ++*at;
    return *at < list->count && list->items[*at].key == key;
}

static void merge_edits(world_state *w, const contact_edits *edits, bool has_deaths)
{
    undo_frame *frame = undo_pending(&w->undo);
    const contact_array *open = &w->contacts.awake;
    contact_array *next = &w->contacts.spare;
    next->count = 0;
    for (size_t i = 0, begun_at = 0, ended_at = 0;
         i < open->count || begun_at < edits->begun.count;) {
        if (i < open->count && (begun_at == edits->begun.count ||
                                open->items[i].key <= edits->begun.items[begun_at].key)) {
            const contact c = open->items[i++];
            if (lists_key(&edits->ended, &ended_at, c.key) ||
                (has_deaths && is_of_a_dead_body(w, c.key)))
                array_add(&frame->ended, c);
            else
                next->items[next->count++] = c;
        } else {
            const contact c = edits->begun.items[begun_at++];
            if (next->count > 0 && next->items[next->count - 1].key == c.key)
                continue;
            array_add(&frame->begun, c.key);
            next->items[next->count++] = c;
        }
    }
}

bool contact_edits_prepare(world_state *w, contact_edits *edits, arena *scratch)
{
    contact_table *open = &w->contacts;
    undo_frame *frame = undo_pending(&w->undo);
    bool has_deaths;
    if (!wake_contacts(w, edits, &has_deaths, scratch) || !sort_contacts(&edits->ended, scratch) ||
        !sort_contacts(&edits->begun, scratch) ||
        !array_reserve(&open->spare, open->awake.count + edits->begun.count) ||
        !array_reserve(&open->transients, edits->transients.count) ||
        !array_append(&frame->transients, open->transients.items, open->transients.count))
        return false;
    if (edits->transients.count > 0)
        qsort(edits->transients.items, edits->transients.count, sizeof(transient),
              compare_transients);
    merge_edits(w, edits, has_deaths);
    return !frame->begun.memory->failed && wake_bodies(w, edits);
}

static uint64_t contact_term(const world_state *w, contact c)
{
    const uint64_t one = body_at(&w->bodies, contact_slots(c.key).a)->id;
    const uint64_t other = body_at(&w->bodies, contact_slots(c.key).b)->id;
    return one < other ? hash_contact(one, other, c.value) : hash_contact(other, one, c.value);
}

void contact_edits_apply(world_state *w, const contact_edits *edits)
{
    const undo_frame *frame = undo_pending(&w->undo);
    for (size_t i = 0; i < frame->ended.count; i++)
        w->hash -= contact_term(w, frame->ended.items[i]);
    for (size_t i = 0, at = 0; i < frame->begun.count; i++) {
        if (lists_key(&edits->begun, &at, frame->begun.items[i]))
            w->hash += contact_term(w, edits->begun.items[at]);
    }
    contacts_swap(&w->contacts);
    w->contacts.transients.count = 0;
    (void)array_append(&w->contacts.transients, edits->transients.items, edits->transients.count);
}
