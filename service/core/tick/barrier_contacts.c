#include "service/core/kernels/run.h"
#include "service/core/tick/couples.h"

/* `may_touch` is false if the two are known to end apart. */
static void examine_barrier(lane *l, uint32_t index, uint32_t slot, bool may_touch)
{
    const tick *t = l->tick;
    const agent *a = &t->agents[index];
    couple c = {
        index,        NONE, slot_of(t, a), slot, 0, a->traits & IS_SENSOR, agent_figure(t, index),
        {.radius = 0}};
    c.own_figure.face = COLLIDE_NO_DIRECTION;
    if (state_of(t, slot) & SWEEPING || !barrier_for(t, index, slot, &c.other_figure))
        return;
    bool touching = may_touch && figures_touch(&c.own_figure, &c.other_figure, c.by_area);
    if (touching)
        check_for_crushing(l, &c);
    examine_couple(l, &c, NULL, contacts_find(t->contacts, slot_of(t, a), slot), touching);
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
    bool slants = a->state & NEAR_BOXES && !(a->traits & PASSES) && move.x != 0 && move.y != 0;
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
        a->state & NEAR_BOXES && !(a->traits & (IS_SENSOR | IS_AWKWARD)) && !(a->state & FLUNG);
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
        uint32_t known = plain && touching ? contacts_find(t->contacts, slot_of(t, a), slot) : NONE;
        if (known != NONE)
            keep_contact(l, known, (brush){0});
        else if (touching || !plain || may_have_passed(t, index, near.items + first, end - first))
            examine_barrier(l, index, slot, touching || !plain);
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
            examine_barrier(l, index, l->found.items[i], true);
    }
}

void find_barrier_contacts(lane *l, size_t from, size_t until)
{
    const tick *t = l->tick;
    for (; from < until; from += RUN) {
        uint32_t near[RUN];
        size_t count = 0;
        for (size_t index = from, end = until - from < RUN ? until : from + RUN; index < end;
             index++) {
            near[count] = (uint32_t)index;
            count += ((t->agents[index].state & (STIRRED | NEAR_NOTHING)) == STIRRED) &
                     ((t->agents[index].traits & IS_WALL) == 0);
        }
        for (size_t i = 0; i < count; i++)
            __builtin_prefetch(&t->notes[near[i]].near);
        for (size_t i = 0; i < count; i++) {
            look_around(l, near[i]);
            __builtin_prefetch(listed_near(t, near[i]).items);
        }
        for (size_t i = 0; i < count; i++) {
            pieces listed = listed_near(t, near[i]);
            if (listed.count > 0)
                contacts_prefetch(t->contacts, t->slots[near[i]], listed.items[0].slot);
        }
        for (size_t i = 0; i < count && !l->trouble; i++) {
            if (t->agents[near[i]].state & NEAR_TOO_MUCH)
                examine_along_path(l, near[i]);
            else
                examine_listed(l, near[i], listed_near(t, near[i]));
        }
    }
}
