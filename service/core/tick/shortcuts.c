#include "service/core/tick/shortcuts.h"

#include "service/core/tick/blocks.h"

enum { RUN = 128 };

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
    errand *e = &l->tick->errands[index];
    int32_t outward = barred < 1 << WAY_BACK ? COLLIDE_ONE : -COLLIDE_ONE;
    hit h = {.other = other->slot,
             .cell = other->cell,
             .normal = barred & 5 ? (vec){outward, 0} : (vec){0, outward},
             .time = time,
             .earlier = a->state & HAS_HITS ? e->hits : NO_REF};
    if (a->state & HAS_HITS && is_recorded(l->tick, h.earlier, &h, forced))
        return;
    h.point = boxes_point(a->box, other->box);
    if (!keep_shared(l, &l->hits, h))
        return;
    e->hits = (lane_ref){(uint32_t)l->hits.count - 1, l->number};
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

/* Those with no barrier near are moved here, with no branch on which. */
static size_t walk_freely(const tick *t, size_t from, size_t until, uint32_t kinds, uint32_t *left)
{
    const terrain ground = t->terrain;
    const uint32_t in_doubt = NEAR_ANY | BY_BARRIER | STRAY | DRIFTED | JUMPED;
    const uint32_t slide_xy = COLLIDE_SLIDE_XY << RESPONSE_SHIFT;
    agent *agents = t->agents;
    errand *errands = t->errands;
    const rect *reach = t->reach;
    const bool *alone = t->alone;
    size_t others = 0;
    for (size_t index = from; index < until; index++) {
        agent *a = &agents[index];
        if (!(a->traits & kinds))
            continue;
        quad area = quad_load(&reach[index]);
        unsigned doubts = (a->state & in_doubt) | (a->traits & (IS_AWKWARD | IS_CHILD)) |
                          ((a->traits & 7 << RESPONSE_SHIFT) == slide_xy) |
                          (ground.has_others & alone[index]) |
                          quad_signs(quad_outward(area) > COLLIDE_MAX_COORDINATE);
        bool free = !(doubts | terrain_may_meet(&ground, area));
        left[others] = (uint32_t)index;
        others += !free;

        quad move = quad_of_vec(&errands[index].move) & quad_of(-(int32_t)free);
        quad pos = quad_of_vec(&a->pos) + move;
        quad_store(&a->box, quad_load(&a->box) + move);
        quad_store_vec(&a->pos, pos);
        quad_store_vec(&errands[index].walked, pos);
        a->state |= free ? NEAR_NOTHING | IN_THE_CLEAR : 0;
    }
    return others;
}

static void walk_in_runs(lane *l, size_t from, size_t until, uint32_t kinds)
{
    for (; from < until; from += RUN) {
        uint32_t others[RUN];
        size_t count =
            walk_freely(l->tick, from, until - from < RUN ? until : from + RUN, kinds, others);
        for (size_t i = 0; i < count; i++)
            __builtin_prefetch(&l->tick->bodies->traits[l->tick->agents[others[i]].slot].layer);
        for (size_t i = 0; i < count; i++)
            walk(l, others[i]);
    }
}

AVX2_TWIN(walk_in_runs, (lane * l, size_t from, size_t until, uint32_t kinds),
          (l, from, until, kinds))

void walk_all(lane *l, size_t from, size_t until, uint32_t kinds)
{
    const tick *t = l->tick;
    if (t->terrain.surveyed) {
        KERNEL(walk_in_runs, t->settings->portable)(l, from, until, kinds);
        return;
    }
    for (uint32_t index = (uint32_t)from; index < until; index++) {
        if (t->agents[index].traits & kinds)
            walk(l, index);
    }
}
