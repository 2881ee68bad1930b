/* Intents become one summed entry an id, in order of id. A list that is so already is not copied.
 */
#include "proto/error.h"
#include "proto/intent.h"
#include "service/core/tick/stages.h"

static bool is_in_range(const collide_intent *intent)
{
    const uint64_t span = 2 * (uint64_t)COLLIDE_MAX_INTENT;
    return ((uint64_t)intent->x + COLLIDE_MAX_INTENT <= span) &
           ((uint64_t)intent->y + COLLIDE_MAX_INTENT <= span) & (intent->id <= COLLIDE_MAX_ID);
}

/* One at the very limit fails here, and passes the slower way. */
static bool is_normal(collide_intents list)
{
    typedef uint64_t two __attribute__((vector_size(16)));
    two lengths = {0};
    uint64_t faults = 0; /* the top bit is set by an id that falls, or is too large */
    uint64_t last = UINT64_MAX;
#pragma GCC unroll 4
    for (size_t i = 0; i < list.count; i++) {
        two move;
        memcpy(&move, &list.items[i].x, sizeof move);
        lengths |= move + COLLIDE_MAX_INTENT;
        faults |= list.items[i].id | (list.items[i].id - last - 1);
        last = list.items[i].id;
    }
    return faults <= COLLIDE_MAX_ID && (lengths[0] | lengths[1]) < 2 * (uint64_t)COLLIDE_MAX_INTENT;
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
static size_t sum_in_order(collide_intents list, const sort_key *order, collide_intent *sums)
{
    __extension__ typedef __int128 int128;
    const int128 limit = COLLIDE_MAX_INTENT;
    size_t count = 0;
    for (size_t i = 0; i < list.count;) {
        uint64_t id = order[i].first;
        if (i + 1 == list.count || order[i + 1].first != id) {
            sums[count++] = list.items[order[i++].item];
            continue;
        }
        int128 x = 0;
        int128 y = 0;
        for (; i < list.count && order[i].first == id; i++) {
            x += list.items[order[i].item].x;
            y += list.items[order[i].item].y;
        }
        sums[count++] = (collide_intent){id,
                                         (int64_t)(x > limit    ? limit
                                                   : x < -limit ? -limit
                                                                : x),
                                         (int64_t)(y > limit    ? limit
                                                   : y < -limit ? -limit
                                                                : y)};
    }
    return count;
}

static collide_status normalise(tick *t, collide_intents *list, intent_list *room, const char *name,
                                collide_error *error)
{
    if (is_normal(*list))
        return COLLIDE_OK;
    collide_status status = check_range(*list, name, error);
    if (status)
        return status;
    if (!sorter_start(t->sorter, list->count) || !array_reserve(room, list->count))
        return out_of_memory(error);
    for (size_t i = 0; i < list->count; i++)
        sorter_add(t->sorter, list->items[i].id, 0, i);
    room->count = sum_in_order(*list, sorter_sort(t->sorter), room->items);
    *list = (collide_intents){room->items, room->count};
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
