#include "service/core/step/state/clusters.h"

#include "proto/model/hash.h"

/* Bodies that their masks keep apart may share a cluster whatever their groups. A cluster is
 * nobody's parent. */
static filter cluster_filter(const definition *def)
{
    return (filter){IS_ENABLED, def->layer, def->mask,
                    .group = def->layer & def->mask ? def->group : 0, .self = COLLIDE_NO_ID};
}

static bool are_alike(const filter *a, const filter *b)
{
    return a->layer == b->layer && a->mask == b->mask && a->group == b->group;
}

/* Two cells with one hash only make a cluster that is larger than it need be. */
static uint64_t hash_of_cell(aabb fat, const filter *own)
{
    const unsigned shift = bit_length((uint64_t)aabb_longer_side(fat));
    const vec2 cell = {(int32_t)((int64_t)fat.x0 >> shift), (int32_t)((int64_t)fat.y0 >> shift)};
    return hash_place((uint64_t)own->group << 32 | shift, cell,
                      (vec2){(int32_t)own->layer, (int32_t)own->mask});
}

static bool add_cluster(cluster_set *all, filter own, aabb fat)
{
    return array_push(&all->list,
                      (cluster){own, fat, .first = NO_INDEX, .sleepers.memory = all->list.memory});
}

static void add_member(cluster_set *all, uint32_t number, uint32_t index, aabb fat)
{
    cluster *c = &all->list.items[number];
    all->cluster_of[index] = number;
    all->next_member[index] = c->first;
    c->first = index;
    c->size++;
    c->bounds = aabb_union(c->bounds, fat);
}

static bool gather_members(step *s, cluster_set *all)
{
    const size_t mask = ((size_t)2 << bit_length(step_count(s))) - 1;
    uint32_t *table = arena_take(step_scratch(s), mask + 1, sizeof *table);
    uint64_t *hashes = arena_take(step_scratch(s), step_count(s), sizeof *hashes);
    if (!table || !hashes)
        return false;
    memset(table, 0xff, (mask + 1) * sizeof *table);
    for (uint32_t index = 0; index < step_count(s); index++) {
        if (s->motions.isolated[index] || !(body_of(s, index)->state & IS_AWAKE))
            continue;
        const aabb fat = s->motions.fat[index];
        const filter own = cluster_filter(definition_of(s, index));
        const uint64_t hash = hash_of_cell(fat, &own);
        size_t at = (size_t)hash & mask;
        while (table[at] != NO_INDEX &&
               (hashes[table[at]] != hash || !are_alike(&all->list.items[table[at]].filter, &own)))
            at = (at + 1) & mask;
        if (table[at] == NO_INDEX) {
            table[at] = (uint32_t)all->list.count;
            hashes[table[at]] = hash;
            if (!add_cluster(all, own, fat))
                return false;
        }
        add_member(all, table[at], index, fat);
    }
    return true;
}

cluster_set *clusters_build(step *s)
{
    arena *memory = step_memory(s);
    const size_t capacity = s->world->awake.capacity;
    cluster_set *all = arena_new(memory, cluster_set);
    uint32_t *links = arena_take(memory, 2 * capacity, sizeof *links);
    if (!all || !links)
        return NULL;
    *all = (cluster_set){IN_ARENA(memory), .cluster_of = links, .next_member = links + capacity,
                         .found = IN_ARENA(memory)};
    grid_init(&all->grid, &memory->memory);
    if (!gather_members(s, all) || !grid_reserve(&all->grid, all->list.count))
        return NULL;
    for (uint32_t number = 0; number < all->list.count; number++)
        all->list.items[number].proxy =
            grid_add(&all->grid, number, all->list.items[number].bounds);
    return all;
}

bool clusters_refile(step *s, uint32_t index, bool was_awake)
{
    cluster_set *all = s->pairs.clusters;
    const aabb fat = s->motions.fat[index];
    if (was_awake) {
        cluster *c = &all->list.items[all->cluster_of[index]];
        c->bounds = aabb_union(c->bounds, fat);
        grid_move(&all->grid, c->proxy, c->bounds);
        return true;
    }
    const uint32_t number = (uint32_t)all->list.count;
    if (!grid_reserve(&all->grid, 1) ||
        !add_cluster(all, cluster_filter(definition_of(s, index)), fat))
        return false;
    add_member(all, number, index, fat);
    all->list.items[number].proxy = grid_add(&all->grid, number, fat);
    return true;
}

void clusters_find_sleepers(step *s, cluster *c)
{
    if (c->has_searched && aabb_contains(c->searched, c->bounds))
        return;
    /* Where one member has strayed, others are likely to follow. */
    c->searched = aabb_grown(c->bounds, c->has_searched ? aabb_longer_side(c->bounds) / 4 : 0);
    c->has_searched = true;
    index_array *found = &s->pairs.clusters->found;
    found->count = c->sleepers.count = 0;
    (void)grid_search(&s->world->sleeping, &(swept_aabb){.box = c->searched}, found);
    count_boxes_met(s->workers, found->count);
    for (size_t i = 0; i < found->count; i++) {
        if (filter_pair(c->filter, filter_of(&s->world->bodies, found->items[i])))
            s->pairs.clusters->boxes_spared += c->size - 1;
        else
            array_add(&c->sleepers, found->items[i]);
    }
}

void clusters_search(step *s, filter own, aabb area)
{
    cluster_set *all = s->pairs.clusters;
    index_array *found = &all->found;
    own.flags = IS_ENABLED;
    found->count = 0;
    (void)grid_search(&all->grid, &(swept_aabb){.box = area}, found);
    count_boxes_met(s->workers, found->count);
    size_t kept = 0;
    for (size_t i = 0; i < found->count; i++) {
        const cluster *c = &all->list.items[found->items[i]];
        if (filter_pair(own, c->filter))
            all->boxes_spared += c->size - 1;
        else
            found->items[kept++] = found->items[i];
    }
    found->count = kept;
}
