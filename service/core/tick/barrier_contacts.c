#include "service/core/kernels/agent_kernels.h"
#include "service/core/tick/couples.h"

static bool couple_with_barrier(const tick *t, uint32_t index, uint32_t slot, couple *c)
{
    c->own = index;
    c->other = NONE;
    c->own_slot = t->slots[index];
    c->other_slot = slot;
    c->pair_flags = 0;
    c->by_area = t->agents[index].traits & IS_SENSOR;
    c->in_parts = false;
    c->own_figure = agent_figure(t, index);
    c->own_figure.face = COLLIDE_NO_DIRECTION;
    return !(t->bodies->traits[slot].flags & IS_PLATFORM && state_of(t, slot) & SWEEPING) &&
           barrier_for(t, index, slot, &c->other_figure);
}

static void examine_barrier(lane *l, uint32_t index, uint32_t slot)
{
    couple c;
    if (!couple_with_barrier(l->tick, index, slot, &c))
        return;
    bool touching = figures_touch(&c.own_figure, &c.other_figure, c.by_area);
    if (touching)
        check_for_crushing(l, &c);
    examine_couple(l, &c, NULL, contacts_find(l->tick->contacts, c.own_slot, slot), touching);
}

/* A body that stays out of a wall can tell nothing from the pieces beyond its reach, so a single
 * piece within it stands for the whole. */
static void examine_wall(lane *l, uint32_t index, pieces near, uint32_t known, bool touching)
{
    const tick *t = l->tick;
    const agent *a = &t->agents[index];
    couple c;
    if (near.count == 1 && !near.items->face && !(a->traits & (PASSES | IS_PLATFORM)) &&
        !(a->state & (STUCK | UNSURE)) && !t->settings->portable) {
        uint32_t slot = near.items->slot;
        c = (couple){index,
                     NONE,
                     t->slots[index],
                     slot,
                     .in_parts = t->bodies->traits[slot].flags & HAS_PARTS,
                     .own_figure = {.box = a->box, .radius = agent_radius(a)},
                     .other_figure = {.box = near.items->box, .radius = near.items->radius}};
    } else if (!couple_with_barrier(t, index, near.items->slot, &c)) {
        return;
    }
    examine_couple(l, &c, NULL, known, touching);
}

static bool may_have_passed(const tick *t, uint32_t index, const piece *near, size_t count)
{
    const agent *a = &t->agents[index];
    const errand *e = &t->errands[index];
    if (a->state & (BENT | HAS_HITS) ||
        (a->state & DRIFTED && (a->traits & PASSES || !vec_equal(e->origin, e->base))))
        return true;
    rect began = rect_moved(a->box, wide_between(a->corner, e->base));
    wide move = wide_between(e->base, e->walked);
    /* A box on a slant cannot brush an edge without being blocked by it. */
    bool slants = is_box_among_boxes(a) && !(a->traits & PASSES) && move.x != 0 && move.y != 0;
    for (size_t i = 0; i < count; i++) {
        if (slants && !hull_touches(hull_of_boxes(began, near[i].box)))
            continue;
        hull h = hull_of_boxes(rect_grown(began, ROUND_TOUCH_GAP + 1), near[i].box);
        impact found;
        if (hull_is_approached(h, move, 0) &&
            (!is_modest(move) || hull_overlaps(h) || hull_sweep(h, move, &found)))
            return true;
    }
    return false;
}

/* The listed pieces of one barrier often settle it without a look at the barrier itself. */
static void examine_listed(lane *l, uint32_t index, pieces near)
{
    const tick *t = l->tick;
    const agent *a = &t->agents[index];
    bool boxes =
        is_box_among_boxes(a) && !(a->traits & (IS_SENSOR | IS_AWKWARD)) && !(a->state & FLUNG);
    for (size_t first = 0, end = 0; first < near.count; first = end) {
        uint32_t slot = near.items[first].slot;
        bool touching = false;
        for (; end < near.count && near.items[end].slot == slot; end++) {
            const piece *p = &near.items[end];
            touching |= boxes ? exits_touch(quad_exits(quad_load(&a->box), quad_load(&p->box)))
                              : pieces_touch(&(piece){.box = a->box, .radius = agent_radius(a)}, p,
                                             a->traits & IS_SENSOR);
        }
        bool plain = boxes || (!(a->traits & HAS_PARTS) && t->bodies->traits[slot].flags & IS_WALL);
        pieces of_one = {near.items + first, end - first};
        if (!plain)
            examine_barrier(l, index, slot);
        else if (touching || may_have_passed(t, index, of_one.items, of_one.count))
            examine_wall(l, index, of_one, contacts_find(t->contacts, t->slots[index], slot),
                         touching);
    }
}

static int compare_slots(const void *a, const void *b)
{
    return (*(const uint32_t *)a > *(const uint32_t *)b) -
           (*(const uint32_t *)a < *(const uint32_t *)b);
}

static void examine_along_path(lane *l, uint32_t index)
{
    const tick *t = l->tick;
    const agent *a = &t->agents[index];
    path route;
    (a->traits & PASSES ? whole_path : walked_path)(t, index, &route);
    rect box = rect_grown(a->box, ROUND_TOUCH_GAP + 1);
    l->found.count = 0;
    bool searched = cells_search(t->barriers, (swath){box, {0}}, &l->found);
    for (int i = 1; searched && i < route.count; i++) {
        wide from = wide_nearest(route.points[i - 1].at);
        swath leg = {rect_saturated(box, from), wide_minus(wide_nearest(route.points[i].at), from)};
        searched = cells_search(t->barriers, leg, &l->found);
    }
    for (const hit *h = latest_hit(t, index); searched && h; h = hit_at(t, h->earlier))
        searched =
            !(t->bodies->traits[h->other].flags & IS_BARRIER) || array_push(&l->found, h->other);
    if (!searched)
        l->trouble = SHORT_OF_MEMORY;
    count_boxes_met(l, l->found.count);
    if (l->found.count > 1)
        qsort(l->found.items, l->found.count, sizeof *l->found.items, compare_slots);
    for (size_t i = 0; i < l->found.count; i++) {
        if (i == 0 || l->found.items[i] != l->found.items[i - 1])
            examine_barrier(l, index, l->found.items[i]);
    }
}

void find_barrier_contacts(lane *l, size_t from, size_t until)
{
    const tick *t = l->tick;
    const bool portable = t->settings->portable;
    for (; from < until; from += RUN) {
        run near;
        in_touch found;
        run_fill(&near, from, until, 0);
        found.items.count = 0;
        WITH_AVX2(portable, find_near_eights(t, &near));
        if (l->near.count > 0)
            WITH_AVX2(portable, touch_wall_eights(l, &near, &found));
        keep_open_contacts(l, &found, &near);
        for (size_t i = 0; i < near.count; i++) {
            uint32_t index = near.items[i];
            __builtin_prefetch(&t->errands[index]);
            const hit *latest = latest_hit(t, index);
            if (latest)
                contacts_prefetch(t->contacts, t->slots[index], latest->other);
        }
        for (size_t i = 0; i < near.count && !l->trouble; i++) {
            uint32_t index = near.items[i];
            const agent *a = &t->agents[index];
            if (!(a->state & STIRRED) || a->traits & IS_WALL)
                continue;
            look_around(l, index);
            if (a->state & NEAR_TOO_MUCH)
                examine_along_path(l, index);
            else
                examine_listed(l, index, listed_near(t, index));
        }
    }
}
