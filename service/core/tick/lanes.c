/* A tick's scratch space, and sharing a stage out over threads. */
#include "service/core/tick/tick.h"

#include <string.h>

/* Less work than this takes less time than handing it to another core. In a large tick that core
 * is awake already, and has its agents in its cache. */
enum { LEAST_SHARE = 1024, LEAST_SHARE_OF_LARGE_TICK = 256 };

/* clang-format off */
#define EACH_LANE_ARRAY(DO) \
    DO(near) DO(turns) DO(hits) DO(bent) DO(pairs) DO(outgrown) DO(kept) DO(restless) \
    DO(trapped) DO(crushed) DO(begun) DO(ended) DO(ends) DO(rebrushed) DO(shoves) DO(sunk) \
    DO(found) DO(met.a) DO(met.b) DO(pieces) DO(blocks) DO(outmoded)
#define EACH_TICK_ARRAY(DO) \
     DO(pushes) DO(roster) DO(draft) DO(platforms) DO(unsure) \
    DO(woken) DO(pairs) DO(first_pair) DO(links) DO(neighbours) DO(work) DO(events) \
    DO(obstacles) DO(sightings) DO(jams)
#define EACH_REMEMBERED_ARRAY(DO) \
    DO(sorted_move.ids) DO(sorted_move.order) DO(sorted_move.sums) \
    DO(sorted_push.ids) DO(sorted_push.order) DO(sorted_push.sums)
#define EACH_AGENT_COLUMN(DO) \
    DO(slots) DO(errands) DO(notes) DO(reach) DO(alone) DO(asked) DO(orders) DO(jostled) \
    DO(yields) DO(redirections) DO(rank) DO(by_rank) DO(jam_of) DO(swapped)
/* clang-format on */

unsigned lanes_for(const tick *t, size_t count)
{
    int64_t lanes = least((int64_t)count / LEAST_SHARE_OF_LARGE_TICK,
                          most((int64_t)count, t->enlisted) / LEAST_SHARE);
    return (unsigned)clamp(lanes, 1, t->settings->workers.run ? t->lane_count : 1);
}

bool lane_grow_shared(lane *l, void *items, size_t *capacity, size_t wanted, size_t item_size)
{
    void *old;
    memcpy(&old, items, sizeof old);
    size_t grown = wanted + wanted / 2 + 8;
    void *copy = malloc(grown * item_size);
    if (!copy || !array_push(&l->outmoded, old)) {
        free(copy);
        l->trouble = SHORT_OF_MEMORY;
        return false;
    }
    if (old)
        memcpy(copy, old, *capacity * item_size);
    __atomic_store_n((void **)items, copy, __ATOMIC_RELEASE);
    *capacity = grown;
    return true;
}

static void free_outmoded(lane *l)
{
    while (l->outmoded.count > 0)
        free(l->outmoded.items[--l->outmoded.count]);
}

static void free_agents(tick *t)
{
#define FREE(column) free(t->column), t->column = NULL;
    EACH_AGENT_COLUMN(FREE)
    FREE(agents)
#undef FREE
    t->capacity = t->in_id_order = t->numbered = 0;
}

static void reserve_agents(tick *t)
{
    size_t capacity = t->bodies->capacity;
    if (capacity <= t->capacity)
        return;
    free_agents(t);
    t->agents = aligned_alloc(sizeof *t->agents, (capacity + FLAG_BLOCK) * sizeof *t->agents);
    bool reserved =
        t->agents && array_reserve(&t->first_pair, capacity) && cells_reserve(&t->strays, capacity);
#define RESERVE(column) \
    reserved = reserved && (t->column = calloc(capacity + FLAG_BLOCK, sizeof *t->column)) != NULL;
    EACH_AGENT_COLUMN(RESERVE)
#undef RESERVE
    t->capacity = reserved ? (uint32_t)capacity : 0;
    t->trouble = reserved ? NO_TROUBLE : SHORT_OF_MEMORY;
}

void tick_start(tick *t)
{
    t->trouble = NO_TROUBLE;
    t->lane_count = (unsigned)clamp(t->settings->workers.count, 1, MAX_LANES);
    t->count = t->enlisted = t->kinds = t->pair_kinds = t->push_passes = 0;
    t->any_paired = 0;
    t->all_paired = UINT32_MAX;
    t->platforms_moved = t->linked = false;
    cells_clear(&t->strays);
#define RESET(name) t->name.count = 0;
    EACH_TICK_ARRAY(RESET)
#undef RESET
    for (unsigned i = 0; i < lanes_in_use(t); i++) {
        lane *l = &t->lanes[i];
        free_outmoded(l);
        l->tick = t;
        l->number = i;
        l->trouble = NO_TROUBLE;
        l->boxes_met = l->kinds = l->any_paired = l->pair_kinds = 0;
        l->all_paired = UINT32_MAX;
        l->shoves_made = l->partings = l->jostled = 0;
        l->found_pile = false;
#define RESET(name) l->name.count = 0;
        EACH_LANE_ARRAY(RESET)
#undef RESET
    }
    reserve_agents(t);
}

void tick_free(tick *t)
{
    free_agents(t);
    strips_free(&t->strips);
    cells_free(&t->strays);
#define FREE(name) array_free(&t->name);
    EACH_TICK_ARRAY(FREE)
    EACH_REMEMBERED_ARRAY(FREE)
#undef FREE
    for (lane *l = t->lanes; l < t->lanes + MAX_LANES; l++) {
        free_outmoded(l);
#define FREE(name) array_free(&l->name);
        EACH_LANE_ARRAY(FREE)
#undef FREE
    }
}

bool tick_in_trouble(tick *t)
{
    size_t boxes_met = 0;
    for (const lane *l = t->lanes; l < t->lanes + lanes_in_use(t); l++) {
        t->trouble = t->trouble ? t->trouble : l->trouble;
        boxes_met += l->boxes_met;
    }
    if (!t->trouble && boxes_met > MAX_BOXES_MET)
        t->trouble = TOO_MANY_PAIRS;
    return t->trouble != NO_TROUBLE;
}

typedef struct shared_job {
    tick *tick;
    lane_job *job;
    size_t count;
    unsigned parts;
} shared_job;

static void run_part(void *argument, unsigned part)
{
    const shared_job *shared = argument;
    shared->job(&shared->tick->lanes[part], shared->count * part / shared->parts,
                shared->count * (part + 1) / shared->parts);
}

void run_on_lanes(tick *t, size_t count, lane_job *job)
{
    run_in_parts(t, lanes_for(t, count), count, job);
}

void run_in_parts(tick *t, unsigned count_of_lanes, size_t count, lane_job *job)
{
    shared_job shared = {t, job, count, count_of_lanes};
    if (shared.parts == 1)
        job(&t->lanes[0], 0, count);
    else
        t->settings->workers.run(t->settings->workers.context, run_part, &shared, shared.parts);
}

bool event_precedes(const event *a, const event *b)
{
    if (a->time != b->time)
        return a->time < b->time;
    return a->first_id != b->first_id ? a->first_id < b->first_id : a->second_id < b->second_id;
}

static int compare_events(const void *a, const void *b)
{
    return event_precedes(b, a) - event_precedes(a, b);
}

void events_sort(event_list *events)
{
    if (events->count > 1)
        qsort(events->items, events->count, sizeof *events->items, compare_events);
}
