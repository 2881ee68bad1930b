#include "service/core/query/narrow.h"

#include "proto/base/error.h"

/* Costs, in bodies that a search comes across. Test builds narrow sooner, so that random matches
 * use both kinds of view. */
enum {
    COST_OF_INDEXING = 4, /* one body */
    SLOTS_LISTED_FOR_ONE = 4,
    COST_OF_A_VIEW = ASSERTS_ARE_ON ? 0 : 64,
    COST_OF_REWINDING = ASSERTS_ARE_ON ? 0 : 1, /* one move */
    OVERSHOOT = 8, /* for each that `nearest` had to, as it looks ever wider */
};

void narrow_views_init(narrow_views *all, world_state *w)
{
    *all = (narrow_views){0};
    for (narrow_view *each = all->items; each < all->items + MAX_NARROW_VIEWS; each++) {
        view_init(&each->view, w);
        each->view.is_narrow = true;
    }
}

void narrow_views_free(narrow_views *all)
{
    for (narrow_view *each = all->items; each < all->items + MAX_NARROW_VIEWS; each++)
        view_free(&each->view);
}

narrow_view *narrow_view_of(narrow_views *all, uint32_t mask)
{
    narrow_view *chosen = all->items;
    for (narrow_view *each = all->items;
         each < all->items + MAX_NARROW_VIEWS && chosen->view.mask != mask; each++) {
        if (each->view.mask == mask || each->used_at < chosen->used_at)
            chosen = each;
    }
    if (chosen->view.mask != mask) {
        chosen->view.mask = mask;
        chosen->view.is_valid = chosen->is_listed = false;
        chosen->masked_out = 0;
    }
    chosen->used_at = ++all->uses;
    return chosen;
}

static bool list_members(view *v)
{
    const body_table *all = &v->world->bodies;
    v->members.count = 0;
    for (uint32_t slot = 0; slot < all->slots.count; slot++) {
        const body *b = body_at(all, slot);
        if ((b->flags & (IS_TANGIBLE | IS_DEAD)) == IS_TANGIBLE && b->def->layer & v->mask &&
            !array_push(&v->members, slot))
            return false;
    }
    array_trim(&v->members);
    return true;
}

bool narrow_view_serves(narrow_view *narrow, const collide_query *query, size_t rewound,
                        size_t *listed)
{
    view *v = &narrow->view;
    const world_state *w = v->world;
    if (v->is_valid)
        return true;
    if (narrow->masked_out == 0 && query->type != COLLIDE_NEAREST)
        return false;

    uint64_t members = 0; /* or more */
    uint64_t stamp = 0;
    for (uint32_t left = v->mask; left != 0; left &= left - 1) {
        members += w->census.layer_sizes[__builtin_ctz(left)];
        stamp += w->census.layer_stamps[__builtin_ctz(left)];
    }
    narrow->is_listed &= stamp == narrow->members_stamp;
    const uint64_t cost = COST_OF_A_VIEW + COST_OF_INDEXING * members +
                          COST_OF_REWINDING * rewound +
                          (narrow->is_listed ? 0 : w->bodies.slots.count / SLOTS_LISTED_FOR_ONE);
    const bool is_unbounded = query->type == COLLIDE_NEAREST && query->within < 0;
    const uint64_t expected =
        is_unbounded ? OVERSHOOT * (uint64_t)w->bodies.count / (members + 1) : 0;
    if (narrow->masked_out + expected <= cost)
        return false;

    *listed += narrow->is_listed ? 0 : w->bodies.slots.count;
    narrow->is_listed = narrow->is_listed || list_members(v);
    narrow->members_stamp = stamp;
    narrow->masked_out = 0;
    return narrow->is_listed;
}
