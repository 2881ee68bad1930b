#include "service/core/step/state/pairs.h"

#include "service/core/step/state/clusters.h"

static inline void link_pair(step *s, uint32_t at)
{
    const pair *p = pair_at(s, at);
    uint32_t *first = s->pairs.first;
    s->pairs.links.items[at] = (pair_link){{first[p->a], first[p->b]}};
    first[p->a] = first[p->b] = at;
    if (p->flags & PAIR_BLOCKS) {
        body_of(s, p->a)->state |= NEAR_SOLID;
        body_of(s, p->b)->state |= NEAR_SOLID;
    }
}

bool pairs_link(step *s)
{
    pair_set *all = &s->pairs;
    if (all->first)
        return true;
    uint32_t *first = arena_take(step_memory(s), s->world->awake.capacity, sizeof *first);
    if (!first || !array_reserve(&all->links, all->list.capacity))
        return false;
    all->first = memset(first, 0xff, s->world->awake.capacity * sizeof *first);
    for (uint32_t at = 0; at < all->list.count; at++)
        link_pair(s, at);
    return true;
}

void pairs_add(step *s, uint32_t one, uint32_t other)
{
    pair_set *all = &s->pairs;
    if (all->list.count >= COLLIDE_MAX_NEAR_PAIRS) {
        s->workers->trouble = TOO_MANY_PAIRS;
        return;
    }
    uint32_t of_one = body_of(s, one)->flags;
    uint32_t of_other = body_of(s, other)->flags;
    uint32_t flags = pair_roles(of_one, of_other) | pair_shapes(of_one, of_other);
    uint32_t lower = id_of(s, one) < id_of(s, other) ? one : other;
    if ((all->first && !array_reserve(&all->links, all->list.count + 1)) ||
        !array_push(&all->list, (pair){lower, one ^ other ^ lower, .flags = flags}))
        return;
    all->kinds |= flags;
    all->shapes |= 1U << (flags & PAIR_SHAPES);
    if (all->first)
        link_pair(s, (uint32_t)all->list.count - 1);
}

uint32_t pairs_adopt(step *s, uint32_t slot)
{
    world_state *w = s->world;
    const body *b = body_at(&w->bodies, slot);
    if (b->awake != NO_INDEX)
        return b->awake;
    if (awake_room(&w->awake) == 0) {
        s->workers->trouble = AWAKE_SET_IS_FULL;
        return NO_INDEX;
    }
    if (!array_reserve(&s->pairs.lent, s->pairs.lent.count + 1))
        return NO_INDEX;
    uint32_t index = awake_take_index(&w->awake, &w->bodies, slot);
    s->pairs.lent.items[s->pairs.lent.count++] = index;
    motion_start(s, index, b->flags, 0);
    s->motions.kinds |= b->flags;
    return index;
}

/* In reverse, so that the next tick's neighbours get the lowest indexes again. */
void pairs_release_neighbours(step *s)
{
    while (s->pairs.lent.count > 0) {
        uint32_t index = s->pairs.lent.items[--s->pairs.lent.count];
        if (!s->world->awake.flags[index])
            awake_vacate(&s->world->awake, &s->world->bodies, index);
    }
}

void pairs_find_nearby(step *s, aabb area)
{
    const swept_aabb still = swept_nowhere(area);
    index_array *awake = &s->pairs.awake_nearby;
    awake->count = s->pairs.sleeping_nearby.count = 0;
    (void)sap_search(&s->pairs.index, &still, awake);
    size_t kept = 0;
    for (size_t i = 0; i < awake->count; i++) {
        awake->items[kept] = awake->items[i];
        kept += !(body_of(s, awake->items[i])->state & IS_STRAY);
    }
    awake->count = kept;
    (void)grid_search(&s->pairs.strays, &still, awake);
    (void)grid_search(&s->world->sleeping, &still, &s->pairs.sleeping_nearby);
    count_boxes_met(s->workers, awake->count + s->pairs.sleeping_nearby.count);
}

/* As pairs_find_nearby for a body's fat AABB, less some that a filter keeps from it. */
static void find_nearby_in_clusters(step *s, uint32_t index, filter own)
{
    pair_set *all = &s->pairs;
    const aabb area = s->motions.fat[index];
    all->awake_nearby.count = all->sleeping_nearby.count = 0;
    clusters_search(s, own, area);
    for (size_t i = 0; i < all->clusters->found.count; i++) {
        const cluster *c = &all->clusters->list.items[all->clusters->found.items[i]];
        count_boxes_met(s->workers, c->size);
        EACH_MEMBER_OF (all->clusters, c, other) {
            if (aabb_meets(area, s->motions.fat[other]))
                array_add(&all->awake_nearby, other);
        }
    }
    cluster *home = &all->clusters->list.items[all->clusters->cluster_of[index]];
    clusters_find_sleepers(s, home);
    count_boxes_met(s->workers, home->sleepers.count);
    for (size_t i = 0; i < home->sleepers.count; i++) {
        const uint32_t slot = home->sleepers.items[i];
        const uint32_t proxy = body_at(&s->world->bodies, slot)->proxy;
        if (proxy != NO_INDEX && aabb_meets(area, grid_box(&s->world->sleeping, proxy)))
            array_add(&all->sleeping_nearby, slot);
    }
}

/* `old` is the fat AABB whose pairs it has already, if any: all of them if it was awake, and else
 * those with awake bodies. */
static void pair_with_nearby(step *s, uint32_t index, const aabb *old, bool was_awake)
{
    const pair_set *all = &s->pairs;
    const filter own = filter_of_index(s, index);
    if (all->clusters)
        find_nearby_in_clusters(s, index, own);
    else
        pairs_find_nearby(s, s->motions.fat[index]);
    for (size_t i = 0; i < all->awake_nearby.count; i++) {
        uint32_t other = all->awake_nearby.items[i];
        if (other != index && !(old && aabb_meets(*old, s->motions.fat[other])) &&
            !filter_pair(own, filter_of_index(s, other)))
            pairs_add(s, index, other);
    }
    for (size_t i = 0; i < all->sleeping_nearby.count; i++) {
        uint32_t slot = all->sleeping_nearby.items[i];
        uint32_t other =
            filter_pair(own, filter_of(&s->world->bodies, slot)) ? NO_INDEX : pairs_adopt(s, slot);
        if (other != NO_INDEX && !(old && was_awake && aabb_meets(*old, s->motions.fat[other])))
            pairs_add(s, index, other);
    }
}

static void file_as_stray(step *s, uint32_t index)
{
    notes *noted = own_notes(s->workers, index);
    if (body_of(s, index)->state & IS_STRAY) {
        grid_move(&s->pairs.strays, noted->stray_proxy, s->motions.fat[index]);
    } else if (grid_reserve(&s->pairs.strays, 1)) {
        noted->stray_proxy = grid_add(&s->pairs.strays, index, s->motions.fat[index]);
        body_of(s, index)->state |= IS_STRAY;
    }
}

void pairs_add_oversize(step *s, uint32_t index)
{
    file_as_stray(s, index);
    if (!s->pairs.clusters)
        pair_with_nearby(s, index, NULL, true);
}

void pairs_widen(step *s, uint32_t index, aabb area)
{
    awake_body *b = body_of(s, index);
    const aabb old = s->motions.fat[index];
    const bool was_awake = b->state & IS_AWAKE;
    const bool is_isolated = s->motions.isolated[index];
    if (worker_failed(s->workers) || (was_awake && aabb_contains(old, aabb_grown(area, TOUCH_GAP))))
        return;
    if (!was_awake)
        world_wake(s->world, slot_of(s, index));

    /* What has been pushed this far is likely to be pushed again. */
    int64_t margin = TOUCH_GAP + (is_isolated ? 0 : aabb_shorter_side(b->box) / 8);
    s->motions.fat[index] = aabb_union(old, aabb_grown(area, margin));
    b->state = (b->state | IS_AWAKE) & ~(uint32_t)WALL_STATE;
    if (!is_isolated) {
        file_as_stray(s, index);
        if (!s->pairs.clusters || clusters_refile(s, index, was_awake))
            pair_with_nearby(s, index, &old, was_awake);
    }
}

void pairs_widen_requested(step *s)
{
    for (worker *w = s->workers; w < s->workers + s->worker_count; w++) {
        for (size_t i = 0; i < w->widenings.count; i++)
            pairs_widen(s, w->widenings.items[i].index, w->widenings.items[i].area);
        w->widenings.count = 0;
    }
}

/* ---- The whole index against a grid ---- */

static bool may_search_on(const step *s, const index_pair_array *found)
{
    if (found->count > COLLIDE_MAX_NEAR_PAIRS * (size_t)2)
        s->workers->trouble = TOO_MANY_PAIRS;
    else if (found->count > s->workers->boxes_allowed)
        s->workers->trouble = TOO_MANY_BOXES;
    return !worker_failed(s->workers);
}

static void search_from_grid(step *s, const hash_grid *grid,
                             bool (*is_ignored)(const step *, uint32_t), index_pair_array *found)
{
    index_array slots = IN_ARENA(step_scratch(s));
    index_array *indexes = &s->workers->found;
    (void)grid_search(grid, &(swept_aabb){.box = s->pairs.index.bounds}, &slots);
    for (size_t i = 0; i < slots.count && may_search_on(s, found); i++) {
        uint32_t slot = slots.items[i];
        indexes->count = 0;
        if (!is_ignored || !is_ignored(s, slot))
            (void)sap_search(
                &s->pairs.index,
                &(swept_aabb){.box = grid_box(grid, body_at(&s->world->bodies, slot)->proxy)},
                indexes);
        for (size_t k = 0; k < indexes->count; k++)
            array_add(found, (index_pair){indexes->items[k], slot});
    }
}

static void search_from_index(step *s, const hash_grid *grid,
                              bool (*is_ignored)(const step *, uint32_t), index_pair_array *found)
{
    const sap *index = &s->pairs.index;
    for (size_t at = 0; at < index->count && may_search_on(s, found);) {
        area_numbers indexes;
        size_t count = 0;
        for (; at < index->count && count < MAX_AREAS_AT_ONCE; at++) {
            indexes.items[count] = index->item[at];
            count += !(index->item[at] & SAP_CONTINUED);
        }
        size_t kept = found->count;
        if ((indexes.count = count) > 0)
            (void)grid_search_each(grid, s->world->simd, s->motions.fat, &indexes, found);
        for (size_t i = kept; is_ignored && i < found->count; i++) {
            found->items[kept] = found->items[i];
            kept += !is_ignored(s, found->items[i].b);
        }
        found->count = is_ignored ? kept : found->count;
    }
}

void pairs_search_grid(step *s, const hash_grid *grid,
                       bool (*is_ignored)(const step *s, uint32_t slot), index_pair_array *found)
{
    if (grid->count > 0 && s->pairs.index.count > 0)
        (grid->count < s->pairs.index.count / 4 ? search_from_grid
                                                : search_from_index)(s, grid, is_ignored, found);
    count_boxes_met(s->workers, found->count);
}
