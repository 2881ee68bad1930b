#include "store/sqlite/ground.h"

#include "proto/base/error.h"
#include "proto/model/ids.h"

#include <collide/world.h>
#include <stdlib.h>

/* A contact as one of its two bodies has it. */
typedef struct touch {
    uint64_t id, other;
} touch;

typedef struct ground_search {
    store_reader *reader;
    collide_direction down;
    ARRAY(uint64_t) near; /* the body asked about, and those that it touches; empty for all */
    ARRAY(touch) touches; /* by id, other */
    ARRAY(collide_body) bodies;
    ARRAY(const collide_body *) touching;
} ground_search;

static bool list_near(ground_search *search, collide_contacts open, uint64_t about)
{
    bool fits = array_push(&search->near, about);
    for (size_t i = 0; fits && i < open.count; i++) {
        const collide_contact *contact = &open.items[i];
        if (contact->a == about || contact->b == about)
            fits = array_push(&search->near, contact->a == about ? contact->b : contact->a);
    }
    search->near.count = ids_sort(search->near.items, search->near.count);
    return fits;
}

static bool add_touch(ground_search *search, touch one)
{
    collide_ids near = {search->near.items, search->near.count};
    return (near.count > 0 && narrow_to_id(&near, one.id) == 0) ||
           array_push(&search->touches, one);
}

static int compare_touches(const void *left, const void *right)
{
    const touch *a = left, *b = right;
    if (a->id != b->id)
        return a->id < b->id ? -1 : 1;
    return (a->other > b->other) - (a->other < b->other);
}

static bool list_touches(ground_search *search, collide_contacts open)
{
    for (size_t i = 0; i < open.count; i++) {
        const collide_contact *contact = &open.items[i];
        if (!contact->brief && !(add_touch(search, (touch){contact->a, contact->b}) &&
                                 add_touch(search, (touch){contact->b, contact->a})))
            return false;
    }
    if (search->touches.count > 0)
        qsort(search->touches.items, search->touches.count, sizeof(touch), compare_touches);
    return true;
}

/* The touches are all those of one body. */
static collide_status find_support(ground_search *search, const touch *touches, size_t count,
                                   collide_ground *found, collide_error *error)
{
    collide_body actor;
    found->other = COLLIDE_NO_ID;
    if (!store_body(search->reader, touches->id, &actor) || actor.kind != COLLIDE_ACTOR)
        return COLLIDE_OK;
    if (!array_reserve(&search->bodies, count) || !array_reserve(&search->touching, count))
        return out_of_memory(error);
    size_t held = 0;
    for (size_t i = 0; i < count; i++) {
        search->touching.items[held] = &search->bodies.items[held];
        held += store_body(search->reader, touches[i].other, &search->bodies.items[held]);
    }
    return collide_find_ground(store_shape_cache(search->reader), &actor, search->touching.items,
                               held, search->down, found, error);
}

static collide_status find_all(ground_search *search, uint64_t about, ground_array *ground,
                               collide_error *error)
{
    collide_contacts open;
    collide_status status = store_contacts(search->reader, 0, 0, SIZE_MAX, &open, error);
    if (status)
        return status;
    if ((about != COLLIDE_NO_ID && !list_near(search, open, about)) || !list_touches(search, open))
        return out_of_memory(error);

    const touch *touches = search->touches.items;
    for (size_t first = 0, end = 0; first < search->touches.count; first = end) {
        while (end < search->touches.count && touches[end].id == touches[first].id)
            end++;
        collide_ground found;
        if ((status = find_support(search, &touches[first], end - first, &found, error)))
            return status;
        bool is_wanted = found.other != COLLIDE_NO_ID &&
                         (about == COLLIDE_NO_ID || found.id == about || found.other == about);
        if (is_wanted && !array_push(ground, found))
            return out_of_memory(error);
    }
    return COLLIDE_OK;
}

collide_status store_ground(store_reader *reader, collide_direction down, uint64_t about,
                            ground_array *ground, collide_error *error)
{
    ground->count = 0;
    if (down == COLLIDE_NO_DIRECTION)
        return COLLIDE_OK;
    ground_search search = {.reader = reader, .down = down};
    collide_status status = find_all(&search, about, ground, error);
    array_free(&search.near);
    array_free(&search.touches);
    array_free(&search.bodies);
    array_free(&search.touching);
    return status;
}
