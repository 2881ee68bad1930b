/* Requested moves, a run at a time: the free first, then those that slide, and then the rest. */
#include "service/core/kernels/agent_kernels.h"
#include "service/core/tick/shortcuts.h"

/* What `list_terrain` would learn. */
static inline uint32_t list_window(lane *l, const among_tiles *tiled, size_t at)
{
    const tick *t = l->tick;
    const terrain_map *map = &t->terrain.maps[0];
    uint32_t index = tiled->agents.items[at];
    size_t first = l->near.count;
    if (!is_let_in(t, index, map))
        return NEAR_NOTHING | IN_THE_CLEAR;
    if (!make_shared_room(l, &l->near, first + (size_t)WINDOW_WIDTH * WINDOW_HEIGHT))
        return NEAR_TOO_MUCH;
    piece *next = l->near.items + first;
    uint32_t filled = tiled->filled[at];
    do {
        uint32_t bit = (uint32_t)__builtin_ctz(filled);
        *next++ = terrain_tile(map, tiled->column[at] + bit % WINDOW_WIDTH,
                               tiled->row[at] + bit / WINDOW_WIDTH);
    } while ((filled &= filled - 1) != 0);
    l->near.count = (size_t)(next - l->near.items);
    return keep_listed(l, index, first, t->agents[index].traits & HAS_PARTS ? 0 : NEAR_BOXES);
}

/* Takes out of the run those with no barrier near, having moved them, and those of other kinds.
 * The rest have their barriers listed. */
static void walk_the_free(lane *l, run *agents, uint32_t kinds)
{
    const tick *t = l->tick;
    among_tiles tiled;
    tiled.agents.count = 0;
    WITH_AVX2(!t->terrain.surveyed, walk_eights(t, agents, kinds, &tiled));
    size_t count = agents->count;
    agents->count = 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t index = agents->items[i];
        if (t->agents[index].traits & kinds && !vec_is_zero(t->errands[index].move)) {
            look_around(l, index);
            agents->items[agents->count++] = index;
        }
    }
    if (tiled.agents.count > 0 &&
        make_shared_room(l, &l->near, l->near.count + 2 * (size_t)(RUN + KERNEL_OVERRUN)))
        WITH_AVX2(!t->terrain.surveyed, list_window_eights(l, &tiled, agents));
    for (size_t i = 0; i < tiled.agents.count; i++) {
        agent_mark(&t->agents[tiled.agents.items[i]], list_window(l, &tiled, i));
        agents->items[agents->count++] = tiled.agents.items[i];
    }
}

static void walk_in_runs(lane *l, size_t from, size_t until, uint32_t kinds)
{
    for (; from < until; from += RUN) {
        run agents;
        run struck;
        run_fill(&agents, from, until, 0);
        walk_the_free(l, &agents, kinds);
        struck.count = 0;
        if (l->near.count > 0)
            WITH_AVX2(l->tick->settings->portable, slide_eights(l, &agents, &struck));
        for (size_t i = 0; i < agents.count; i++)
            prefetch_velocity(l->tick, agents.items[i]);
        note_struck(l, &struck, false);
        for (size_t i = 0; i < agents.count; i++)
            walk(l, agents.items[i]);
    }
}

AVX2_TWIN(walk_in_runs, (lane * l, size_t from, size_t until, uint32_t kinds),
          (l, from, until, kinds))

void walk_all(lane *l, size_t from, size_t until, uint32_t kinds)
{
    KERNEL(walk_in_runs, l->tick->settings->portable)(l, from, until, kinds);
}
