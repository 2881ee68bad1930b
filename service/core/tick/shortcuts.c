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

static void note_hit(lane *l, uint32_t index, const piece *other, unsigned barred, int32_t time,
                     bool forced)
{
    agent *a = &l->tick->agents[index];
    notes *noted = &l->tick->notes[index];
    int32_t outward = barred < 1 << WAY_BACK ? COLLIDE_ONE : -COLLIDE_ONE;
    hit h = {.other = other->slot,
             .cell = other->cell,
             .normal = barred & 5 ? (vec){outward, 0} : (vec){0, outward},
             .time = time,
             .earlier = a->state & HAS_HITS ? noted->hits : NO_REF};
    if (a->state & HAS_HITS && is_recorded(l->tick, h.earlier, &h, forced))
        return;
    h.point = boxes_point(a->box, other->box);
    if (!keep_shared(l, &l->hits, h))
        return;
    noted->hits = (lane_ref){(uint32_t)l->hits.count - 1, l->number};
    a->state |= HAS_HITS;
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
    if (!slides || !(a->state & NEAR_BOXES))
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
    if (by_axis[0].piece)
        note_hit(l, index, by_axis[0].piece, (unsigned)barred & 5, time, forced);
    if (by_axis[1].piece)
        note_hit(l, index, by_axis[1].piece, (unsigned)barred & 10, time, forced);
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
    return keep_listed(l, index, first,
                       t->agents[index].traits & (IS_ROUND | HAS_PARTS) ? 0 : NEAR_BOXES);
}

static void walk_in_runs(lane *l, size_t from, size_t until, uint32_t kinds)
{
    const tick *t = l->tick;
    for (; from < until; from += RUN) {
        run agents;
        among_tiles tiled;
        run_fill(&agents, from, until, 0);
        tiled.agents.count = 0;
        WITH_AVX2(!t->terrain.surveyed, walk_eights(t, &agents, kinds, &tiled));
        for (size_t i = 0; i < tiled.agents.count; i++) {
            agent_mark(&t->agents[tiled.agents.items[i]], list_window(l, &tiled, i));
            walk(l, tiled.agents.items[i]);
        }
        for (size_t i = 0; i < agents.count; i++) {
            if (t->agents[agents.items[i]].traits & kinds)
                walk(l, agents.items[i]);
        }
    }
}

AVX2_TWIN(walk_in_runs, (lane * l, size_t from, size_t until, uint32_t kinds),
          (l, from, until, kinds))

void walk_all(lane *l, size_t from, size_t until, uint32_t kinds)
{
    KERNEL(walk_in_runs, l->tick->settings->portable)(l, from, until, kinds);
}
