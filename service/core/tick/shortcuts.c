#include "service/core/tick/shortcuts.h"

#include "service/core/kernels/agent_kernels.h"
#include "service/core/tick/blocks.h"

OUT_OF_LINE static bool is_sure_to_miss(const agent *a, pieces near, vec move)
{
    piece own = {.box = a->box, .radius = agent_radius(a)};
    for (const piece *p = near.items; p < near.items + near.count; p++) {
        hull h = hull_of_boxes(a->box, p->box);
        impact found;
        if (!hull_is_approached(h, wide_of(move), -1))
            continue;
        h = hull_of(&own, p);
        if (a->traits & HAS_PARTS || hull_overlaps(h) || hull_sweep(h, wide_of(move), &found))
            return false;
    }
    return true;
}

/* What a box is pressed against already, one way. */
typedef struct pressed {
    const piece *piece;
    int32_t edge;
} pressed;

/* Returns the ways in which the move presses on a face, or NO_SHORTCUT. */
static int find_pressed(quad box, quad ahead, pieces near, pressed by_axis[2])
{
    unsigned going = quad_signs(ahead > quad_of(0));
    unsigned barred = 0;
    for (const piece *p = near.items; p < near.items + near.count; p++) {
        quad other = quad_load(&p->box);
        quad entries =
            quad_halves_swapped(quad_exits(box, other)); /* how deep it is, going each way */
        unsigned apart = quad_signs(entries <= quad_of(0));
        if (apart == 0)
            return NO_SHORTCUT;
        unsigned way = apart & going & quad_signs(entries == quad_of(0));
        if (way != apart || (way & (way - 1)) != 0)
            continue;
        int axis = (way & 10) != 0;
        int32_t edge = quad_least(box, other)[3 - axis] - quad_most(box, other)[1 - axis];
        if (by_axis[axis].piece && by_axis[axis].piece->slot != p->slot)
            return NO_SHORTCUT;
        if (!by_axis[axis].piece || edge > by_axis[axis].edge)
            by_axis[axis] = (pressed){p, edge};
        barred |= way;
    }
    return (int)barred;
}

static bool may_enter(quad box, quad ahead, pieces near)
{
    bool entered = false;
    for (const piece *p = near.items; p < near.items + near.count; p++)
        entered |= exits_overlap(quad_halves_swapped(quad_exits(box, quad_load(&p->box))) + ahead);
    return entered;
}

/* `box` is where it was as it pressed. The lane must have room. */
static inline void note_hit(lane *l, uint32_t index, quad box, const piece *other, unsigned way,
                            int32_t time, bool forced)
{
    static const vec normals[4] = {
        {COLLIDE_ONE, 0}, {0, COLLIDE_ONE}, {-COLLIDE_ONE, 0}, {0, -COLLIDE_ONE}};
    agent *a = &l->tick->agents[index];
    notes *noted = &l->tick->notes[index];
    hit *h = &l->hits.items[l->hits.count];
    h->other = other->slot;
    h->cell = other->cell;
    h->normal = normals[way];
    h->time = time;
    h->earlier = a->state & HAS_HITS ? noted->hits : NO_REF;
    h->has_velocity = false;
    if (a->state & HAS_HITS && is_recorded(l->tick, h->earlier, h, forced))
        return;
    if (a->traits & IS_ROUND)
        h->point = pieces_point(&(piece){.box = rect_of(box), .radius = agent_radius(a)}, other);
    else
        quad_store_vec(&h->point, quads_point(box, quad_load(&other->box)));
    noted->hits = (lane_ref){(uint32_t)l->hits.count++, l->number};
    a->state |= HAS_HITS;
}

static void note_each_struck(lane *l, const run *struck, bool forced)
{
    const tick *t = l->tick;
    for (size_t i = 0; i < struck->count; i++) {
        uint32_t entry = struck->items[i];
        uint32_t index = entry & STRUCK_AGENT;
        const agent *a = &t->agents[index];
        quad box = box_at(a, a->from);
        const piece *first = &l->near.items[t->notes[index].near.at];
        unsigned ways = entry >> STRUCK_WAYS_SHIFT & 15;
        t->notes[index].struck |= (uint8_t)ways;
        /* One way is usual, and which is a coin toss. */
        do {
            unsigned way = (unsigned)__builtin_ctz(ways & 5 ? ways & 5 : ways);
            note_hit(l, index, box, first + ((entry & STRUCK_LAST_IN_X << (way & 1)) != 0), way,
                     forced ? COLLIDE_ONE : 0, forced);
            ways ^= 1U << way;
        } while (ways != 0);
    }
}

AVX2_TWIN(note_each_struck, (lane * l, const run *struck, bool forced), (l, struck, forced))

void note_struck(lane *l, const run *struck, bool forced)
{
    if (struck->count > 0 && make_shared_room(l, &l->hits, l->hits.count + 2 * struck->count))
        KERNEL(note_each_struck, l->tick->settings->portable)(l, struck, forced);
}

int slide_past_listed(lane *l, uint32_t index, vec *move, int32_t time, bool forced)
{
    const tick *t = l->tick;
    const agent *a = &t->agents[index];
    if (a->state & NEAR_TOO_MUCH)
        return NO_SHORTCUT;
    pieces near = listed_near(t, index);
    /* A path that something else may yet cut short needs its turns. */
    bool slides = forced || (response_of(a->traits) == COLLIDE_SLIDE && a->traits & IS_ACTOR &&
                             t->bodies->solid_actors == 0);
    if (!slides || !is_box_among_boxes(a))
        return is_sure_to_miss(a, near, *move) ? 0 : NO_SHORTCUT;

    quad box = quad_load(&a->box);
    quad ahead = quad_most(quad_outward(quad_of_vec(move)), quad_of(0));
    pressed by_axis[2] = {{0}};
    int barred = find_pressed(box, ahead, near, by_axis);
    if (barred == NO_SHORTCUT)
        return NO_SHORTCUT;
    vec left = {barred & 5 ? 0 : move->x, barred & 10 ? 0 : move->y};
    if (may_enter(box, quad_most(quad_outward(quad_of_vec(&left)), quad_of(0)), near))
        return NO_SHORTCUT;
    if (!make_shared_room(l, &l->hits, l->hits.count + 2))
        return NO_SHORTCUT;
    if (by_axis[0].piece)
        note_hit(l, index, box, by_axis[0].piece, (unsigned)__builtin_ctz((unsigned)barred & 5),
                 time, forced);
    if (by_axis[1].piece)
        note_hit(l, index, box, by_axis[1].piece, (unsigned)__builtin_ctz((unsigned)barred & 10),
                 time, forced);
    *move = left;
    return barred;
}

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
