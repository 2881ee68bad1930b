#include "service/history/compare.h"

#include "proto/base/array.h"
#include "proto/model/hash.h"

#include <string.h>

static bool same_vec(collide_vec a, collide_vec b)
{
    return a.x == b.x && a.y == b.y;
}

static bool same_velocity(collide_velocity a, collide_velocity b)
{
    return a.x == b.x && a.y == b.y;
}

static bool same_cell(collide_cell a, collide_cell b)
{
    return a.column == b.column && a.row == b.row && a.value == b.value;
}

/* These compare two entries that have the same id. */

static bool same_body(const void *left, const void *right)
{
    return hash_body(left, 0) == hash_body(right, 0);
}

static bool same_cell_edit(const void *left, const void *right)
{
    const collide_cell_edit *a = left, *b = right;
    return same_cell(a->cell, b->cell);
}

static bool same_knot(const void *left, const void *right)
{
    const collide_knot *a = left, *b = right;
    return same_vec(a->pos, b->pos) && a->time == b->time;
}

static bool same_new_velocity(const void *left, const void *right)
{
    const collide_new_velocity *a = left, *b = right;
    return same_velocity(a->velocity, b->velocity);
}

static bool same_hit(const void *left, const void *right)
{
    const collide_hit *a = left, *b = right;
    return a->other == b->other && same_vec(a->normal, b->normal) && same_vec(a->point, b->point) &&
           a->time == b->time && same_cell(a->cell, b->cell) &&
           a->has_velocity == b->has_velocity &&
           (!a->has_velocity || same_velocity(a->velocity, b->velocity));
}

static bool same_brushed(const void *left, const void *right)
{
    const collide_contact *a = left, *b = right;
    return a->b == b->b && a->since == b->since && same_vec(a->normal, b->normal) &&
           a->depth == b->depth && a->brief == b->brief;
}

static bool same_event(const void *left, const void *right)
{
    const collide_contact *a = left, *b = right;
    return same_brushed(a, b) && a->layers[0] == b->layers[0] && a->layers[1] == b->layers[1] &&
           same_vec(a->point, b->point) && a->time == b->time && a->reason == b->reason;
}

typedef struct list_pair {
    const char *name;
    const void *a, *b;
    size_t a_count, b_count, item_size;
    bool (*same)(const void *left, const void *right); /* NULL: integers with no padding */
} list_pair;

static uint64_t id_at(const void *items, size_t index, size_t count, size_t item_size)
{
    uint64_t id = COLLIDE_NO_ID;
    if (index < count)
        memcpy(&id, (const char *)items + index * item_size, sizeof id);
    return id;
}

static uint64_t first_differing_id(const list_pair *lists)
{
    size_t size = lists->item_size;
    for (size_t i = 0; i < lists->a_count || i < lists->b_count; i++) {
        uint64_t a_id = id_at(lists->a, i, lists->a_count, size);
        uint64_t b_id = id_at(lists->b, i, lists->b_count, size);
        if (a_id != b_id)
            return a_id < b_id ? a_id : b_id;
        const char *a = (const char *)lists->a + i * size, *b = (const char *)lists->b + i * size;
        if (lists->same ? !lists->same(a, b) : memcmp(a, b, size) != 0)
            return a_id;
    }
    return COLLIDE_NO_ID;
}

difference outcomes_compare(const collide_outcome *a, const collide_outcome *b)
{
#define LISTS(list, same)                                                                         \
    {                                                                                             \
#list, a->list.items, b->list.items, a->list.count, b->list.count, sizeof *a->list.items, \
            same                                                                                  \
    }
    /* Causes come before their effects. */
    const list_pair lists[] = {
        LISTS(move, NULL),
        LISTS(push, NULL),
        LISTS(despawned, NULL),
        LISTS(spawned, same_body),
        LISTS(changed, same_body),
        LISTS(cells, same_cell_edit),
        LISTS(moved, NULL),
        LISTS(hits, same_hit),
        LISTS(knots, same_knot),
        LISTS(remainders, NULL),
        LISTS(push_remainders, NULL),
        LISTS(velocities, same_new_velocity),
        LISTS(vanished, NULL),
        LISTS(end, same_event),
        LISTS(begin, same_event),
        LISTS(brushed, same_brushed),
        LISTS(crushed, NULL),
        LISTS(at_edge, NULL),
        LISTS(skipped, NULL),
    };
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        uint64_t id = first_differing_id(&lists[i]);
        if (id != COLLIDE_NO_ID)
            return (difference){lists[i].name, id};
    }
    return (difference){a->hash != b->hash ? "hash" : NULL, COLLIDE_NO_ID};
}
