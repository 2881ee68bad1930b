#include "service/core/query/open_contacts.h"

#include "proto/model/hash.h"
#include "service/core/geometry/contact.h"
#include "service/core/world/stamp.h"

typedef struct listing {
    const world_state *world;
    contact_lister *lister;
    size_t known_at;
    ARRAY(measurement) kept;
} listing;

void contact_lister_init(contact_lister *lister, memory_source *memory)
{
    *lister = (contact_lister){.list.memory = memory, .known.memory = memory};
}

void contact_lister_free(contact_lister *lister)
{
    array_free(&lister->list);
    array_free(&lister->known);
}

void contact_lister_trim(contact_lister *lister, const world_state *w)
{
    if (lister->list.capacity > 1024 && lister->list.capacity / 4 > contacts_count(&w->contacts))
        contact_lister_free(lister);
}

static void measure(const world_state *w, slot_pair slots, collide_contact *told)
{
    const body *a = body_at(&w->bodies, slots.a);
    const body *b = body_at(&w->bodies, slots.b);
    contact_measure(definition_collider(a->def, box_of(w, slots.a)), a->flags & IS_WALL,
                    definition_collider(b->def, box_of(w, slots.b)), b->flags & IS_WALL, told);
}

/* The shortest way out depends on no cell that is further than its length from the other body. With
 * no `depth`, the stamp covers every cell. */
static uint64_t stamp_pair(const world_state *w, slot_pair slots, const uint32_t *depth)
{
    const aabb of_a = box_of(w, slots.a);
    const aabb of_b = box_of(w, slots.b);
    const int64_t reach = (depth ? (int64_t)*depth : 0) + TOUCH_GAP + 1;
    const aabb near_a = aabb_grown(of_a, reach);
    const aabb near_b = aabb_grown(of_b, reach);
    return hash_mix(body_stamp(body_at(&w->bodies, slots.a), of_a, depth ? &near_b : NULL)) +
           body_stamp(body_at(&w->bodies, slots.b), of_b, depth ? &near_a : NULL);
}

/* Contacts must come by rising ids. */
static const measurement *recall(listing *l, const collide_contact *c)
{
    for (; l->known_at < l->lister->known.count; l->known_at++) {
        const measurement *m = &l->lister->known.items[l->known_at];
        if (m->a > c->a || (m->a == c->a && m->b >= c->b))
            return m->a == c->a && m->b == c->b ? m : NULL;
    }
    return NULL;
}

static void recall_or_measure(listing *l, slot_pair slots, collide_contact *told)
{
    const world_state *w = l->world;
    const measurement *known = recall(l, told);
    measurement now = {told->a, told->b, .stamp = stamp_pair(w, slots, NULL)};
    if (known &&
        (known->stamp == now.stamp || known->near_stamp == stamp_pair(w, slots, &known->depth))) {
        told->normal = known->normal;
        told->depth = known->depth;
        now.near_stamp = known->near_stamp;
    } else {
        measure(w, slots, told);
        l->lister->measured++;
        now.near_stamp = stamp_pair(w, slots, &told->depth);
    }
    now.normal = told->normal;
    now.depth = told->depth;
    array_add(&l->kept, now);
}

static bool has_parts(const world_state *w, slot_pair slots)
{
    return (body_at(&w->bodies, slots.a)->flags | body_at(&w->bodies, slots.b)->flags) &
           SHAPE_IS_COMPOUND;
}

static void describe(listing *l, contact open, collide_contact *told)
{
    const slot_pair slots = contact_describe(&l->world->bodies, open, told);
    if (contact_describe_transient(&l->world->contacts, open.key, told))
        return;
    if (has_parts(l->world, slots))
        recall_or_measure(l, slots, told);
    else
        measure(l->world, slots, told);
}

bool contact_lister_list(contact_lister *lister, const world_state *w, arena *scratch,
                         collide_contacts *open)
{
    const size_t count = contacts_count(&w->contacts);
    const contact *all = world_contacts_by_id(w, scratch);
    if (!all || !array_reserve(&lister->list, count))
        return false;

    listing l = {w, lister, .kept.memory = &scratch->memory};
    lister->measured = 0;
    for (size_t i = 0; i < count; i++)
        describe(&l, all[i], &lister->list.items[i]);
    lister->known.count = 0;
    *open = (collide_contacts){lister->list.items, count};
    return array_append(&lister->known, l.kept.items, l.kept.count);
}
