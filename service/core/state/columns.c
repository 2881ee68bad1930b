#include "service/core/state/bodies.h"

#include <string.h>

/* clang-format off */
#define EACH_COLUMN(DO) \
    DO(id) DO(place) DO(traits) DO(first_child) DO(first_contact) DO(agent) DO(edit) \
    DO(home) DO(details) DO(rest_since) DO(redefined)
/* clang-format on */

/* `column` is the address of the column's pointer. */
static bool resize_column(void *column, size_t bytes)
{
    void *memory;
    memcpy(&memory, column, sizeof memory);
    memory = realloc(memory, bytes);
    if (memory)
        memcpy(column, &memory, sizeof memory);
    return memory != NULL;
}

bool bodies_reserve(bodies *b, size_t more)
{
    if (!bodies_reserve_ids(b, b->count + more))
        return false;
    size_t wanted = b->slots + (more > b->free_slots.count ? more - b->free_slots.count : 0);
    if (wanted <= b->capacity)
        return true;

    /* A level that is loaded at once gets little more than it asks for. */
    size_t capacity =
        (size_t)most((int64_t)(wanted + wanted / 32), b->capacity + b->capacity / 2) + 16;
    bool grown = array_reserve(&b->free_slots, capacity) && array_reserve(&b->expiry, capacity);
#define GROW(column) grown = grown && resize_column(&b->column, capacity * sizeof *b->column);
    EACH_COLUMN(GROW)
#undef GROW
    if (grown)
        b->capacity = (uint32_t)capacity;
    return grown;
}

uint32_t bodies_take_slot(bodies *b, uint64_t id)
{
    uint32_t slot;
    if (b->free_slots.count > 0) {
        slot = b->free_slots.items[--b->free_slots.count];
    } else {
        slot = b->slots++;
        b->redefined[slot] = 0;
    }
    b->id[slot] = id;
    b->first_child[slot] = b->first_contact[slot] = b->agent[slot] = b->edit[slot] = NONE;
    b->home[slot] = HOME_NOWHERE;
    b->traits[slot].flags = IS_DEAD;
    return slot;
}

void bodies_return_slot(bodies *b, uint32_t slot)
{
    details_release(details_of(b, slot));
    b->traits[slot].flags = IS_DEAD;
    b->free_slots.items[b->free_slots.count++] = slot;
}

void bodies_free(bodies *b)
{
    for (uint32_t slot = 0; slot < b->slots; slot++)
        details_release(details_of(b, slot));
#define FREE(column) free(b->column);
    EACH_COLUMN(FREE)
#undef FREE
    free(b->by_id);
    array_free(&b->free_slots);
    array_free(&b->expiry);
}
