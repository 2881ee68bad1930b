/* Choosing who takes part in a tick: the awake, the edited and those with an intent.
 *
 * The awake and the intents are both in order of id, so merging them finds nearly every body
 * without a look-up. */
#include "service/core/tick/draft.h"

enum {
    IN_STEP = 8,
    /* Agents. A band fits the second cache, and writing to many more at once would outrun the
     * processor's fetching. */
    BAND_SIZE = 16384,
    MAX_BANDS = 64,
    TICKS_A_NUMBERING = 32,
    SAMPLES = 16,
};

/* The slot of a body that takes intents. Any other id is skipped. */
static uint32_t intent_slot(tick *t, uint64_t id, id_list *skipped)
{
    uint32_t slot = bodies_find(t->bodies, id);
    if (slot != NONE && !(t->bodies->traits[slot].flags & TAKES_NO_INTENTS))
        return slot;
    (void)keep(t, skipped, id);
    return NONE;
}

static void call_up(tick *t, uint32_t slot)
{
    if (slot != NONE)
        sorter_add(t->sorter, t->bodies->id[slot], 0, slot);
}

/* How many of the awake have a lower id. It looks ever further, as the answer is mostly small. */
static size_t count_before(const uint64_t *ids, const uint32_t *awake, size_t count, uint64_t id)
{
    size_t low = 0;
    size_t high = 0;
    while (high < count && ids[awake[high] & ~AWAKE_UNSURE] < id) {
        low = high + 1;
        high = 8 * low;
    }
    for (high = high < count ? high : count; low < high;) {
        size_t middle = (low + high) / 2;
        bool lower = ids[awake[middle] & ~AWAKE_UNSURE] < id;
        low = lower ? middle + 1 : low;
        high = lower ? high : middle;
    }
    return low;
}

/* The awake, less the despawned, with all who were edited, pushed or told to drop. */
static const index_list *draw_up_roster(tick *t, const index_list *awake, collide_ids drop_through,
                                        id_list *skipped)
{
    const bodies *b = t->bodies;
    size_t most_called = t->journal->edits.count + t->push.count + drop_through.count;
    if (most_called == 0)
        return awake;
    if (!sorter_start(t->sorter, most_called) ||
        !array_reserve(&t->roster, awake->count + most_called)) {
        t->trouble = SHORT_OF_MEMORY;
        return &t->roster;
    }
    for (size_t i = 0; i < t->journal->edits.count; i++)
        call_up(t, t->journal->edits.items[i].slot);
    for (size_t i = 0; i < t->push.count; i++)
        call_up(t, intent_slot(t, t->push.items[i].id, skipped));
    for (size_t i = 0; i < drop_through.count; i++)
        call_up(t, intent_slot(t, drop_through.items[i], skipped));

    const sort_key *called = sorter_sort(t->sorter);
    index_list *roster = &t->roster;
    size_t taken = 0;
    for (size_t i = 0; i < t->sorter->keys.count; i++) {
        uint32_t slot = called[i].item;
        size_t before =
            count_before(b->id, awake->items + taken, awake->count - taken, called[i].first);
        (void)array_append(roster, awake->items + taken, before);
        taken += before;
        bool is_next = taken < awake->count && (awake->items[taken] & ~AWAKE_UNSURE) == slot;
        uint32_t entry = is_next ? awake->items[taken++] : slot;
        bool repeats =
            roster->count > 0 && (roster->items[roster->count - 1] & ~AWAKE_UNSURE) == slot;
        if (!repeats && !(b->traits[slot].flags & IS_DEAD))
            roster->items[roster->count++] = entry;
    }
    (void)array_append(roster, awake->items + taken, awake->count - taken);
    return roster;
}

static draftee *draft_resting(tick *t, draftee *next, uint32_t intent, id_list *skipped)
{
    const collide_intent *asked = &t->move.items[intent];
    uint32_t slot = intent_slot(t, asked->id, skipped);
    if (slot != NONE && (asked->x | asked->y) != 0 &&
        keep(t, &t->woken, (uint32_t)(next - t->draft.items)))
        *next++ = (draftee){slot, intent};
    return next;
}

static inline bool are_in_step(const uint64_t *ids, const uint32_t *awake,
                               const collide_intent *intents)
{
    uint32_t flags = 0;
    uint64_t differences = 0;
    for (size_t i = 0; i < IN_STEP; i++)
        flags |= awake[i];
    if (flags & AWAKE_UNSURE)
        return false;
#pragma GCC unroll 8
    for (size_t i = 0; i < IN_STEP; i++)
        differences |= ids[awake[i]] ^ intents[i].id;
    return differences == 0;
}

static void merge_intents(tick *t, const index_list *roster, id_list *skipped)
{
    const uint64_t *ids = t->bodies->id;
    const collide_intent *intents = t->move.items;
    const size_t intent_count = t->move.count;
    if (t->trouble || !make_room(t, &t->draft, roster->count + intent_count + 1))
        return;
    draftee *next = t->draft.items;
    uint32_t intent = 0;
    const uint32_t *awake = roster->items;
    for (const uint32_t *end = awake + roster->count; awake < end;) {
        /* Mostly the two lists run in step. */
        const uint32_t *stop = end - awake < IN_STEP ? end : awake + IN_STEP;
        if (stop - awake == IN_STEP && intent + IN_STEP <= intent_count &&
            are_in_step(ids, awake, intents + intent)) {
            uint32_t slots[IN_STEP];
            memcpy(slots, awake, sizeof slots);
            for (uint32_t i = 0; i < IN_STEP; i++)
                next[i] = (draftee){slots[i], intent + i};
            next += IN_STEP;
            intent += IN_STEP;
            awake = stop;
        }
        for (; awake < stop; awake++) {
            uint32_t slot = *awake & ~AWAKE_UNSURE;
            while (intent < intent_count && intents[intent].id < ids[slot])
                next = draft_resting(t, next, intent++, skipped);
            if (*awake & AWAKE_UNSURE)
                (void)keep(t, &t->work, (uint32_t)(next - t->draft.items));
            bool asked = intent < intent_count && intents[intent].id == ids[slot];
            *next++ = (draftee){slot, asked ? intent : NONE};
            intent += asked;
        }
    }
    while (intent < intent_count)
        next = draft_resting(t, next, intent++, skipped);
    t->draft.count = (size_t)(next - t->draft.items);
}

static void number_in_id_order(tick *t)
{
    t->numbered = 0;
    for (; t->in_id_order < t->count; t->in_id_order++)
        t->by_rank[t->in_id_order] = t->rank[t->in_id_order] = t->in_id_order;
}

/* Numbers the agents band by band down the last tick's strips. The stages between here and the
 * report then read memory almost in order, and two lanes seldom want one agent. */
static void number_by_place(tick *t)
{
    uint32_t *by_rank = t->by_rank;
    uint32_t *rank = t->rank;
    const uint32_t count = t->count;
    const draftee *draft = t->draft.items;
    const place *places = t->bodies->place;
    const int64_t top = t->strips.bounds.y0;
    const uint64_t bands = (uint64_t)clamp(count / BAND_SIZE, 2 * lanes_for(t, count), MAX_BANDS);
    const int64_t height = rect_height(t->strips.bounds);
    const uint64_t per_step = (bands << 32) / (uint64_t)(height + 1);
    uint32_t starts[MAX_BANDS + 1] = {0};
    for (uint32_t k = 0; k < count; k++) {
        by_rank[k] =
            (uint32_t)((uint64_t)clamp(places[draft[k].slot].pos.y - top, 0, height) * per_step >>
                       32);
        starts[by_rank[k] + 1]++;
    }
    for (size_t band = 1; band < bands; band++)
        starts[band] += starts[band - 1];
    for (uint32_t k = 0; k < count; k++) {
        by_rank[k] = starts[by_rank[k]]++;
        rank[by_rank[k]] = k;
    }
    t->in_id_order = 0;
    t->numbered = count;
    t->numbered_at = t->number;
}

/* Any numbering gives the same results, and bodies change bands slowly. */
static bool numbering_still_suits(const tick *t)
{
    bool suits = t->numbered == t->count && t->number - t->numbered_at < TICKS_A_NUMBERING;
    for (size_t k = t->count - 1, i = 0; suits && i < SAMPLES; i++, k -= t->count / SAMPLES)
        suits = t->slots[t->by_rank[k]] == t->draft.items[k].slot;
    return suits;
}

void draft_bodies(tick *t, const index_list *awake, collide_ids drop_through, id_list *skipped)
{
    t->work.count = 0;
    merge_intents(t, draw_up_roster(t, awake, drop_through, skipped), skipped);
    if (t->trouble)
        return;
    t->enlisted = t->count = (uint32_t)t->draft.count;
    if (t->strips.count == 0 || (t->count < 2 * BAND_SIZE && lanes_for(t, t->count) == 1))
        number_in_id_order(t);
    else if (!numbering_still_suits(t))
        number_by_place(t);
    for (size_t i = 0; i < t->woken.count; i++)
        t->woken.items[i] = t->by_rank[t->woken.items[i]];
    for (size_t i = 0; i < t->work.count; i++)
        t->work.items[i] = t->by_rank[t->work.items[i]];
}
