#include "service/core/step/intents/normalise.h"

#include "proto/base/error.h"
#include "proto/base/sort.h"

typedef struct intent_survey {
    bool is_rising;
    bool is_in_range; /* for sure; one at the very limit needs a closer look */
} intent_survey;

static intent_survey survey_intents(collide_intents list)
{
    typedef uint64_t two __attribute__((vector_size(16)));
    two lengths = {0};
    uint64_t bits = 0;
    uint64_t gaps = 0;
    uint64_t last = UINT64_MAX;
#pragma GCC unroll 4
    for (size_t i = 0; i < list.count; i++) {
        two move;
        memcpy(&move, &list.items[i].x, sizeof move);
        lengths |= move + COLLIDE_MAX_INTENT;
        bits |= list.items[i].id;
        gaps |= list.items[i].id - last - 1;
        last = list.items[i].id;
    }
    return (intent_survey){gaps <= COLLIDE_MAX_ID,
                           bits <= COLLIDE_MAX_ID &&
                               (lengths[0] | lengths[1]) < 2 * (uint64_t)COLLIDE_MAX_INTENT};
}

static collide_status check_each(collide_intents list, const char *name, collide_error *error)
{
    const uint64_t span = 2 * (uint64_t)COLLIDE_MAX_INTENT;
    for (size_t i = 0; i < list.count; i++) {
        const collide_intent *intent = &list.items[i];
        if ((uint64_t)intent->x + COLLIDE_MAX_INTENT > span ||
            (uint64_t)intent->y + COLLIDE_MAX_INTENT > span || intent->id > COLLIDE_MAX_ID) {
            error_write(
                error, COLLIDE_INVALID,
                "an intent needs an id below 2^63, and is no longer than the world is wide");
            error_within(error, "%s[%zu]", name, i);
            return COLLIDE_INVALID;
        }
    }
    return COLLIDE_OK;
}

/* Sums the entries from `*at` on that have one id. Sums are exact before they are clamped, so the
 * order of entries cannot matter. */
static collide_intent sum_of_one_id(collide_intents list, const uint32_t *order, size_t *at)
{
    __extension__ typedef __int128 int128;
    const int128 limit = COLLIDE_MAX_INTENT;
    const uint64_t id = list.items[order[*at]].id;
    int128 x = 0;
    int128 y = 0;
    for (; *at < list.count && list.items[order[*at]].id == id; ++*at) {
        x += list.items[order[*at]].x;
        y += list.items[order[*at]].y;
    }
    x = x > limit ? limit : x;
    y = y > limit ? limit : y;
    return (collide_intent){id, (int64_t)(x < -limit ? -limit : x),
                            (int64_t)(y < -limit ? -limit : y)};
}

static size_t sum_in_order(collide_intents list, const uint32_t *order, collide_intent *sums)
{
    collide_intent *next = sums;
    uint64_t last = COLLIDE_NO_ID;
    for (size_t at = 0; at < list.count;) {
        const collide_intent *entry = &list.items[order[at]];
        if (__builtin_expect(entry->id != last, 1)) {
            last = entry->id;
            *next++ = *entry;
            at++;
        } else {
            size_t from = at - 1;
            next[-1] = sum_of_one_id(list, order, &from);
            at = from;
        }
    }
    return (size_t)(next - sums);
}

/* Only the entries that name another id than the last list had in their place are sorted. They are
 * then merged into its order. */
static bool update_order(collide_intents list, intent_order *last, arena *scratch)
{
    uint32_t *places = arena_take(scratch, list.count, sizeof *places);
    if (!places || !array_reserve(&last->ids, list.count) ||
        !array_reserve(&last->order, list.count))
        return false;
    uint64_t *ids = last->ids.items;
    uint32_t *order = last->order.items;
    const size_t known = last->ids.count < list.count ? last->ids.count : list.count;
    size_t added = 0;
#pragma GCC unroll 4
    for (size_t i = 0; i < known; i++) {
        if (__builtin_expect(ids[i] != list.items[i].id, 0))
            places[added++] = (uint32_t)i;
    }
    for (size_t i = known; i < list.count; i++)
        places[added++] = (uint32_t)i;
    if (added == 0 && last->ids.count == list.count)
        return true;
    sort_key *keys = sort_keys_in(scratch, added);
    if (!keys)
        return false;

    const uint64_t changed = ~COLLIDE_MAX_ID;
    for (size_t i = 0; i < added; i++) {
        ids[places[i]] = changed;
        keys[i] = (sort_key){list.items[places[i]].id, 0, places[i]};
    }
    size_t kept = 0;
    for (size_t i = 0, count = last->order.count; i < count; i++) {
        const uint32_t place = order[i];
        if (__builtin_expect(place < list.count && ids[place] != changed, 1))
            order[kept++] = place;
    }
    sort_keys(keys, added);
    for (size_t next = list.count; added > 0; added--) {
        const sort_key *key = &keys[added - 1];
        while (kept > 0 && ids[order[kept - 1]] > key->key)
            order[--next] = order[--kept];
        order[--next] = key->item;
        ids[key->item] = key->key;
    }
    last->ids.count = last->order.count = list.count;
    array_trim(&last->ids);
    array_trim(&last->order);
    return true;
}

collide_status normalise_intents(collide_intents *list, const char *name, intent_order *last,
                                 arena *memory, arena *scratch, collide_error *error)
{
    intent_survey found = survey_intents(*list);
    collide_status status = found.is_in_range ? COLLIDE_OK : check_each(*list, name, error);
    if (status || found.is_rising)
        return status;
    collide_intent *sums = arena_take(memory, list->count, sizeof *sums);
    if (!sums || !update_order(*list, last, scratch))
        return out_of_memory(error);
    *list = (collide_intents){sums, sum_in_order(*list, last->order.items, sums)};
    return COLLIDE_OK;
}
