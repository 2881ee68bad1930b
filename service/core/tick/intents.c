/* Intents become one summed entry an id, in order of id. A list that is so already is not copied.
 */
#include "proto/base/error.h"
#include "proto/model/intent.h"
#include "service/core/tick/stages.h"

static bool is_in_range(const collide_intent *intent)
{
    const uint64_t span = 2 * (uint64_t)COLLIDE_MAX_INTENT;
    return ((uint64_t)intent->x + COLLIDE_MAX_INTENT <= span) &
           ((uint64_t)intent->y + COLLIDE_MAX_INTENT <= span) & (intent->id <= COLLIDE_MAX_ID);
}

typedef struct intent_survey {
    bool rising;
    bool in_range; /* for sure: one at the very limit needs a closer look */
} intent_survey;

static intent_survey survey_intents(collide_intents list)
{
    typedef uint64_t two __attribute__((vector_size(16)));
    two lengths = {0};
    uint64_t ids = 0;
    uint64_t gaps = 0;
    uint64_t last = UINT64_MAX;
#pragma GCC unroll 4
    for (size_t i = 0; i < list.count; i++) {
        two move;
        memcpy(&move, &list.items[i].x, sizeof move);
        lengths |= move + COLLIDE_MAX_INTENT;
        ids |= list.items[i].id;
        gaps |= list.items[i].id - last - 1;
        last = list.items[i].id;
    }
    return (intent_survey){gaps <= COLLIDE_MAX_ID,
                           ids <= COLLIDE_MAX_ID &&
                               (lengths[0] | lengths[1]) < 2 * (uint64_t)COLLIDE_MAX_INTENT};
}

static collide_status check_range(collide_intents list, const char *name, collide_error *error)
{
    for (size_t i = 0; i < list.count; i++) {
        if (!is_in_range(&list.items[i])) {
            error_write(
                error, COLLIDE_INVALID,
                "an intent needs an id below 2^63, and is no longer than the world is wide");
            error_within(error, "%s[%zu]", name, i);
            return COLLIDE_INVALID;
        }
    }
    return COLLIDE_OK;
}

/* Sums are exact before they are clamped, so the order of entries cannot matter. */
static size_t sum_in_order(collide_intents list, const uint32_t *order, collide_intent *sums)
{
    __extension__ typedef __int128 int128;
    const int128 limit = COLLIDE_MAX_INTENT;
    size_t count = 0;
    for (size_t i = 0; i < list.count;) {
        uint64_t id = list.items[order[i]].id;
        if (i + 1 == list.count || list.items[order[i + 1]].id != id) {
            sums[count++] = list.items[order[i++]];
            continue;
        }
        int128 x = 0;
        int128 y = 0;
        for (; i < list.count && list.items[order[i]].id == id; i++) {
            x += list.items[order[i]].x;
            y += list.items[order[i]].y;
        }
        x = x > limit ? limit : x;
        y = y > limit ? limit : y;
        sums[count++] = (collide_intent){id, (int64_t)(x < -limit ? -limit : x),
                                         (int64_t)(y < -limit ? -limit : y)};
    }
    return count;
}

/* A game mostly lists its bodies as it did last tick. So only the entries that name another id
 * than the last list did in their place are sorted, and then merged into its order. */
static bool update_order(sorter *s, collide_intents list, intent_order *last)
{
    if (!sorter_start(s, list.count) || !array_reserve(&last->ids, list.count) ||
        !array_reserve(&last->order, list.count))
        return false;
    uint64_t *ids = last->ids.items;
    uint32_t *order = last->order.items;
    const uint64_t changed = ~COLLIDE_MAX_ID;
    for (size_t i = 0, known = last->ids.count; i < list.count; i++) {
        if (i >= known || ids[i] != list.items[i].id) {
            ids[i] = changed;
            sorter_add(s, list.items[i].id, 0, i);
        }
    }
    size_t kept = 0;
    for (size_t i = 0, known = last->order.count; i < known; i++) {
        order[kept] = order[i];
        kept += order[i] < list.count && ids[order[i]] != changed;
    }
    const sort_key *added = sorter_sort(s);
    for (size_t next = list.count, left = s->keys.count; left > 0; left--) {
        while (kept > 0 && ids[order[kept - 1]] > added[left - 1].first)
            order[--next] = order[--kept];
        order[--next] = added[left - 1].item;
        ids[added[left - 1].item] = added[left - 1].first;
    }
    last->ids.count = last->order.count = list.count;
    return true;
}

static collide_status normalise(tick *t, collide_intents *list, intent_order *room,
                                const char *name, collide_error *error)
{
    intent_survey found = survey_intents(*list);
    collide_status status = found.in_range ? COLLIDE_OK : check_range(*list, name, error);
    if (status || found.rising)
        return status;
    if (!update_order(t->sorter, *list, room) || !array_reserve(&room->sums, list->count))
        return out_of_memory(error);
    *list = (collide_intents){room->sums.items,
                              sum_in_order(*list, room->order.items, room->sums.items)};
    return COLLIDE_OK;
}

collide_status normalise_intents(tick *t, const collide_commands *commands, collide_error *error)
{
    if (!(commands->dt >= 0 && commands->dt <= COLLIDE_MAX_DT)) {
        error_write(error, COLLIDE_INVALID, "dt must be positive and at most %g seconds, got %g",
                    COLLIDE_MAX_DT, commands->dt);
        error_within(error, "dt");
        return COLLIDE_INVALID;
    }
    t->dt = commands->dt > 0 ? commands->dt : 1 / t->settings->tick_rate;
    t->move = commands->move;
    t->push = commands->push;
    collide_status status = normalise(t, &t->move, &t->sorted_move, "move", error);
    return status ? status : normalise(t, &t->push, &t->sorted_push, "push", error);
}
