#include "service/core/world/awake.h"

#include "proto/base/kernel.h"
#include "proto/base/sort.h"
#include "proto/model/hash.h"
#include "proto/model/ids.h"

enum {
    CAPACITY_MULTIPLE = 16, /* so that every array stays aligned */
    MIN_SPARE = 32,

    /* A smaller set fits the cache in any order. Bodies change neighbours slowly. */
    MIN_SORTED = 2048,
    TICKS_BETWEEN_SORTS = 64,
};

static const definition NO_DEFINITION;

/* Those with one value for each index. */
#define EACH_FIELD(DO) \
    DO(places) DO(next_places) DO(ids) DO(definitions) DO(slots) DO(flags) DO(edits)
#define EACH_ARRAY(DO) EACH_FIELD(DO) DO(ordered_ids) DO(ordered_indexes) DO(vacant)

static size_t block_size(const awake_set *set, size_t capacity, bool has_velocities)
{
    size_t bytes = has_velocities ? sizeof *set->velocities : 0;
#define ADD(array) bytes += sizeof *set->array;
    EACH_ARRAY(ADD)
#undef ADD
    return bytes * capacity;
}

static bool lay_out(awake_set *set, size_t wanted, bool has_velocities)
{
    const awake_set old = *set;
    size_t capacity = (wanted + CAPACITY_MULTIPLE - 1) / CAPACITY_MULTIPLE * CAPACITY_MULTIPLE;
    char *next = memory_take(set->changes.memory, block_size(set, capacity, has_velocities));
    if (!next)
        return false;
    set->block = next;
    set->capacity = (uint32_t)capacity;
#define MOVE(array)                                              \
    set->array = (void *)next;                                   \
    if (old.array)                                               \
        memcpy(next, old.array, old.count * sizeof *set->array); \
    next += capacity * sizeof *set->array;
    if (has_velocities) {
        memset(next, 0, old.velocities ? 0 : old.count * sizeof *set->velocities);
        MOVE(velocities)
    }
    EACH_ARRAY(MOVE)
#undef MOVE
    memory_free(set->changes.memory, old.block, block_size(set, old.capacity, old.velocities));
    return true;
}

static bool set_capacity(awake_set *set, size_t wanted)
{
    return lay_out(set, wanted, set->velocities);
}

bool awake_reserve_velocities(awake_set *set)
{
    return set->velocities || lay_out(set, set->capacity, true);
}

void awake_init(awake_set *set, memory_source *memory)
{
    *set = (awake_set){.changes.memory = memory};
}

void awake_free(awake_set *set)
{
    memory_free(set->changes.memory, set->block, block_size(set, set->capacity, set->velocities));
    array_free(&set->changes);
}

bool awake_reserve(awake_set *set, size_t more)
{
    if (more <= awake_room(set))
        return true;
    size_t wanted = set->count - set->vacant_count + more;
    return set_capacity(
        set, (size_t)max_l((int64_t)(wanted + wanted / 32), set->capacity + set->capacity / 2) +
                 MIN_SPARE);
}

uint32_t awake_take_index(awake_set *set, body_table *all, uint32_t slot)
{
    body *b = body_at(all, slot);
    uint32_t index = b->awake =
        set->vacant_count > 0 ? set->vacant[--set->vacant_count] : set->count++;
    set->slots[index] = slot;
    set->flags[index] = 0;
    set->edits[index] = NO_INDEX;
    set->ids[index] = b->id;
    set->definitions[index] = b->def ? b->def : &NO_DEFINITION;
    set->places[index] = set->next_places[index] = b->place;
    if (set->velocities)
        set->velocities[index] = extra_of(all, slot)->own.velocity;
    return index;
}

void awake_vacate(awake_set *set, body_table *all, uint32_t index)
{
    body *b = body_at(all, set->slots[index]);
    b->place = set->places[index];
    b->awake = NO_INDEX;
    set->slots[index] = NO_INDEX;
    set->flags[index] = 0;
    set->definitions[index] = &NO_DEFINITION;
    set->vacant[set->vacant_count++] = index;
}

void awake_rehash(awake_set *set)
{
    uint64_t sum = 0;
    for (uint32_t index = 0; index < set->count; index++) {
        if (set->flags[index])
            sum +=
                hash_place(set->ids[index], set->places[index].pos, set->places[index].remainder);
    }
    set->place_hash = sum;
}

/* ---- The order by id ---- */

void awake_note_change(awake_set *set, uint64_t id, uint32_t index)
{
    set->layout++;
    set->order_is_lost = set->order_is_lost || set->changes.count > set->ordered_count / 2 ||
                         !array_push(&set->changes, (order_change){id, index});
}

static bool order_afresh(awake_set *set, arena *scratch)
{
    sort_key *keys = sort_keys_in(scratch, set->count);
    if (!keys)
        return false;
    uint32_t count = 0;
    for (uint32_t index = 0; index < set->count; index++) {
        keys[count] = (sort_key){set->ids[index], 0, index};
        count += set->flags[index] != 0;
    }
    sort_keys(keys, count);
    for (uint32_t i = 0; i < count; i++) {
        set->ordered_ids[i] = keys[i].key;
        set->ordered_indexes[i] = keys[i].item;
    }
    set->ordered_count = count;
    return true;
}

/* How many of the ids are below `id`. It looks ever further, as the answer is mostly small. */
static size_t count_below(const uint64_t *ids, size_t count, uint64_t id)
{
    size_t limit = 16;
    while (limit < count && ids[limit - 1] < id)
        limit *= 4;
    return first_not_below(ids, limit < count ? limit : count, sizeof *ids, id);
}

/* Everything from the first change on is copied out, and merged back with the changes. */
static bool merge_changes(awake_set *set, const sort_key *changes, size_t change_count,
                          arena *scratch)
{
    size_t next = count_below(set->ordered_ids, set->ordered_count, changes[0].key);
    size_t left = set->ordered_count - next;
    uint64_t *ids = arena_take(scratch, left, sizeof *ids);
    uint32_t *indexes = arena_take(scratch, left, sizeof *indexes);
    if (!ids || !indexes)
        return false;
    memcpy(ids, set->ordered_ids + next, left * sizeof *ids);
    memcpy(indexes, set->ordered_indexes + next, left * sizeof *indexes);

    for (const sort_key *change = changes, *end = changes + change_count;; change++) {
        while (change + 1 < end && change[1].key == change->key)
            change++;
        size_t kept = change < end ? count_below(ids, left, change->key) : left;
        memcpy(set->ordered_ids + next, ids, kept * sizeof *ids);
        memcpy(set->ordered_indexes + next, indexes, kept * sizeof *indexes);
        next += kept;
        if (change == end)
            break;
        size_t passed = kept + (kept < left && ids[kept] == change->key);
        ids += passed;
        indexes += passed;
        left -= passed;
        if (change->item != NO_INDEX) {
            set->ordered_ids[next] = change->key;
            set->ordered_indexes[next++] = change->item;
        }
    }
    set->ordered_count = (uint32_t)next;
    return true;
}

static bool apply_changes(awake_set *set, arena *scratch)
{
    size_t count = set->changes.count;
    sort_key *keys = sort_keys_in(scratch, count);
    if (!keys)
        return false;
    for (size_t i = 0; i < count; i++)
        keys[i] = (sort_key){set->changes.items[i].id, i, set->changes.items[i].index};
    sort_keys(keys, count);
    return merge_changes(set, keys, count, scratch);
}

bool awake_order(awake_set *set, arena *scratch)
{
    if (set->order_is_lost ? !order_afresh(set, scratch)
                           : set->changes.count > 0 && !apply_changes(set, scratch))
        return false;
    set->order_is_lost = false;
    set->changes.count = 0;
    return true;
}

/* ---- The order by place ---- */

/* The members' indexes in the low words, by horizontal band and then along x. */
static const uint64_t *sort_by_place(const awake_set *set, arena *scratch)
{
    const uint32_t count = set->ordered_count;
    uint64_t *keys = arena_take(scratch, 2 * (size_t)count, sizeof *keys);
    if (!keys || count == 0)
        return keys;
    aabb bounds = aabb_of_point(set->places[set->ordered_indexes[0]].pos);
    for (uint32_t index = 0; index < set->count; index++) {
        if (set->flags[index])
            bounds = aabb_union(bounds, aabb_of_point(set->places[index].pos));
    }

    enum { BAND_BITS = 9, COLUMN_BITS = 11 };
    const double bands = min_d(sqrt(count) / 3, 1 << BAND_BITS) / (double)(aabb_height(bounds) + 1);
    const double columns = (1 << COLUMN_BITS) / (double)(aabb_width(bounds) + 1);
    uint64_t *next = keys;
    for (uint32_t index = 0; index < set->count; index++) {
        vec2d at = vec2d_of(vec2l_between(aabb_min(bounds), set->places[index].pos));
        if (set->flags[index])
            *next++ = ((uint64_t)(int64_t)(at.y * bands) << COLUMN_BITS |
                       (uint64_t)(int64_t)(at.x * columns))
                          << 32 |
                      index;
    }
    return sort_by_bits(keys, keys + count, count, 32, BAND_BITS + COLUMN_BITS);
}

static void reorder(awake_set *set, body_table *all, const uint64_t *order)
{
    /* `next_places` holds nothing between ticks, and is as wide as any field. */
    const uint32_t count = set->ordered_count;
    char *spare = (char *)set->next_places;
#define REORDER(array)                                                              \
    if (count > 0 && set->array && (char *)set->array != spare) {                   \
        for (uint32_t i = 0; i < count; i++)                                        \
            memcpy(spare + i * sizeof *set->array, &set->array[(uint32_t)order[i]], \
                   sizeof *set->array);                                             \
        memcpy(set->array, spare, count * sizeof *set->array);                      \
    }
    EACH_FIELD(REORDER)
    REORDER(velocities)
#undef REORDER

    uint32_t *new_index = set->vacant;
    for (uint32_t i = 0; i < count; i++)
        new_index[(uint32_t)order[i]] = body_at(all, set->slots[i])->awake = i;
    for (uint32_t i = 0; i < count; i++)
        set->ordered_indexes[i] = new_index[set->ordered_indexes[i]];
    set->count = count;
    set->vacant_count = 0;
    set->layout++;
}

void awake_tidy(awake_set *set, body_table *all, uint64_t tick, arena *scratch)
{
    uint32_t members = set->count - set->vacant_count;
    bool is_sparse = set->vacant_count > members + MIN_SPARE;
    bool is_stale = members >= MIN_SORTED &&
                    (set->sorted_at == 0 || tick - set->sorted_at >= TICKS_BETWEEN_SORTS);
    if (!is_sparse && !is_stale)
        return;
    const uint64_t *order = awake_order(set, scratch) ? sort_by_place(set, scratch) : NULL;
    if (!order)
        return;
    const size_t most_used = set->count;
    reorder(set, all, order);
    set->sorted_at = members >= MIN_SORTED ? tick : 0;
    array_trim(&set->changes);
    /* A tick's own arrays are as long as the capacity, so spare room costs twice. */
    if (set->capacity > 4 * (members + 8 * MIN_SPARE))
        (void)set_capacity(set, 2 * (size_t)members + MIN_SPARE);
    else if (!is_sparse && set->capacity > most_used + most_used / 8 + 8 * MIN_SPARE)
        (void)set_capacity(set, most_used + most_used / 32 + MIN_SPARE);
}
