/* Step 8, first half: every contact of a stirred agent is found again, or found to be new. What
 * is not found has ended, which diff_contacts sees. */
#include "service/core/kernels/pair_kernels.h"
#include "service/core/tick/first_touch.h"
#include "service/core/tick/pressure.h"

static inline void keep_contact(lane *l, uint32_t number, brush now)
{
    contact_mark *mark = &l->tick->contacts->marks.items[number];
    mark->seen = l->tick->attempt;
    (void)keep(l, &l->kept, number);
    if (mark->brief || now.brief)
        (void)keep(l, &l->rebrushed, (rebrushed){number, now});
}

/* The next tick has to look at them again, which one stirred agent is enough for. */
static void note_restless(lane *l, index_list *list, uint32_t one, uint32_t other)
{
    bool one_will_do = other == NONE || l->tick->agents[one].state & STIRRED;
    (void)keep(l, list, one_will_do ? one : other);
}

/* For two simple shapes. One that has been shoved is awake next tick as a rule, so it is not worth
 * measuring how deep it is. */
static inline void note_overlap(lane *l, const pair *p)
{
    const agent *a = &l->tick->agents[p->a];
    const agent *b = &l->tick->agents[p->b];
    real normal;
    if ((a->state | b->state) & DRIFTED ||
        is_worth_parting(a, b, hull_depth(agents_hull(a, b), &normal)))
        note_restless(l, &l->restless, p->a, p->b);
}

static void begin_contact(lane *l, const couple *c, const touch *first, bool touching)
{
    const uint64_t *ids = l->tick->bodies->id;
    bool own_is_a = ids[c->own_slot] < ids[c->other_slot];
    penetration at = first ? first->at : (penetration){0};
    if (own_is_a)
        at.normal = real_negated(at.normal);
    if (touching)
        at = own_is_a ? contact_penetration(&c->own_figure, &c->other_figure)
                      : contact_penetration(&c->other_figure, &c->own_figure);
    new_contact begun = {
        .slot = {own_is_a ? c->own_slot : c->other_slot, own_is_a ? c->other_slot : c->own_slot},
        .brush = {normal_in_millionths(at.normal), (uint32_t)at.depth, !touching},
        .point = first ? first->at.point : at.point,
        .time = first ? millionths(first->time) : COLLIDE_ONE,
    };
    if (keep(l, &l->begun, begun) && l->begun.count > COLLIDE_MAX_CONTACTS)
        l->trouble = TOO_MANY_CONTACTS;
}

/* For two that pushed each other, though their requested paths never touched. */
static touch touch_by_pushing(const couple *c, real normal)
{
    piece own = figure_sole_piece(&c->own_figure);
    piece other = figure_sole_piece(&c->other_figure);
    return (touch){1, {normal, 0, pieces_point(&own, &other)}};
}

/* Whatever is not a lasting contact that just goes on. */
static void examine(lane *l, const couple *c, const pair *p, uint32_t known, bool touching)
{
    const tick *t = l->tick;
    if (known != NONE && touching) {
        keep_contact(l, known, (brush){0});
        return;
    }
    if (known != NONE && !t->contacts->marks.items[known].brief && began_touching(t, c))
        return;
    touch first;
    bool touched = find_first_touch(t, c, &first);
    if (!touched && !touching && p && p->flags & PAIR_MET && p->flags & PAIR_PUSHES) {
        first = touch_by_pushing(c, pair_normal(p));
        touched = true;
    }
    if (!touched && !touching)
        return;
    if (!touching)
        note_restless(l, &l->restless, c->own, c->other);
    if (known == NONE) {
        begin_contact(l, c, touched ? &first : NULL, touching);
        return;
    }
    bool own_is_a = t->bodies->id[c->own_slot] < t->bodies->id[c->other_slot];
    real normal = own_is_a ? real_negated(first.at.normal) : first.at.normal;
    keep_contact(l, known, (brush){normal_in_millionths(normal), (uint32_t)first.at.depth, true});
}

/* A platform has run into it. An actor is crushed, and a projectile leaves in the next tick. */
static void check_for_crushing(lane *l, const couple *c)
{
    uint32_t flags = l->tick->agents[c->own].traits;
    if (flags & PASSES || !(l->tick->bodies->traits[c->other_slot].flags & IS_PLATFORM) ||
        !figures_overlap(&c->own_figure, &c->other_figure))
        return;
    (void)keep(l, &l->trapped, c->own);
    if (flags & IS_ACTOR)
        (void)keep(l, &l->crushed, c->own);
}

/* False if the one-way face between them does not exist. */
static bool couple_of_pair(const tick *t, const pair *p, couple *c)
{
    bool swapped = t->agents[p->a].traits & IS_PLATFORM;
    uint32_t own = swapped ? p->b : p->a;
    uint32_t other = swapped ? p->a : p->b;
    *c = (couple){own,
                  other,
                  t->agents[own].slot,
                  t->agents[other].slot,
                  p->flags,
                  (t->agents[own].traits | t->agents[other].traits) & IS_SENSOR,
                  agent_figure(t, own),
                  agent_figure(t, other)};
    if (!c->other_figure.face)
        return true;
    figure_keep_faces(&c->other_figure, origin_box(t, other), origin_box(t, own));
    return !(t->agents[own].state & DROPS);
}

static void examine_any_pair(lane *l, const pair *p)
{
    const tick *t = l->tick;
    couple c;
    if (!couple_of_pair(t, p, &c))
        return;
    bool touching = figures_touch(&c.own_figure, &c.other_figure, c.by_area);
    if (touching)
        check_for_crushing(l, &c);
    if (touching && p->flags & (PAIR_PUSHES | PAIR_BLOCKS) &&
        figures_overlap(&c.own_figure, &c.other_figure))
        note_restless(l, p->flags & PAIR_BLOCKS ? &l->trapped : &l->restless, p->a, p->b);
    examine(l, &c, p, contacts_find(t->contacts, c.own_slot, c.other_slot), touching);
}

static inline bool may_have_touched(const pair *p, const agent *a, const agent *b, hull h)
{
    if (p->flags & PAIR_PUSHES)
        return p->flags & (PAIR_NEAR | PAIR_MET);
    if ((a->state | b->state) & ROUNDABOUT)
        return true;
    wide back = wide_minus(wide_between(a->pos, a->from), wide_between(b->pos, b->from));
    return hull_is_approached(h, back, ROUND_TOUCH_GAP);
}

/* Most pairs are two simple shapes that go on touching, or never came close. */
static void examine_pair(lane *l, const pair *p)
{
    const tick *t = l->tick;
    const agent *a = &t->agents[p->a];
    const agent *b = &t->agents[p->b];
    uint32_t either = a->traits | b->traits;
    if (either & (HAS_PARTS | IS_PLATFORM) || p->flags & PAIR_BLOCKS) {
        examine_any_pair(l, p);
        return;
    }
    hull h = agents_hull(a, b);
    bool touching = either & IS_SENSOR ? hull_overlaps(h) : hull_touches(h);
    if (!touching && !may_have_touched(p, a, b, h))
        return;
    if (p->flags & PAIR_PUSHES && hull_overlaps(h))
        note_overlap(l, p);
    uint32_t known = contacts_find(t->contacts, a->slot, b->slot);
    couple c;
    if (touching && known != NONE)
        keep_contact(l, known, (brush){0});
    else if (couple_of_pair(t, p, &c))
        examine(l, &c, p, known, touching);
}

#if HAVE_AVX2
static inline void prefetch_couple(const tick *t, const pair *p)
{
    uint32_t a = t->agents[p->a].slot;
    uint32_t b = t->agents[p->b].slot;
    __builtin_prefetch(&t->errands[p->a].origin);
    __builtin_prefetch(&t->errands[p->a].walked.y);
    __builtin_prefetch(&t->errands[p->b].origin);
    __builtin_prefetch(&t->errands[p->b].walked.y);
    __builtin_prefetch(&t->bodies->id[a]);
    __builtin_prefetch(&t->bodies->id[b]);
    contacts_prefetch(t->contacts, a, b);
}

static void examine_run(lane *l, pair_run *run)
{
    const tick *t = l->tick;
    const agent *agents = t->agents;
    const pair *pairs = t->pairs.items;
    const contacts table = *t->contacts;
    sorted_pairs sorted;
    sorted.touching.count = sorted.overlapping.count = sorted.doubtful.count = 0;
    if (t->pair_kinds & PAIR_BOXES)
        sort_out_boxes(t, run, &sorted);
    if (t->pair_kinds & PAIR_CIRCLES)
        sort_out_circles(t, run, &sorted);
    uint32_t slots[PAIR_RUN][2];
    for (size_t i = 0; i < sorted.touching.count; i++) {
        const pair *p = &pairs[sorted.touching.items[i]];
        slots[i][0] = agents[p->a].slot;
        slots[i][1] = agents[p->b].slot;
        contacts_prefetch(&table, slots[i][0], slots[i][1]);
    }
    for (size_t i = 0; i < sorted.overlapping.count; i++)
        note_overlap(l, &pairs[sorted.overlapping.items[i]]);
    for (size_t i = 0; i < sorted.doubtful.count; i++)
        prefetch_couple(t, &pairs[sorted.doubtful.items[i]]);
    uint32_t known[PAIR_RUN];
    size_t kept = 0;
    for (size_t i = 0; i < sorted.touching.count; i++) {
        known[kept] = contacts_find(&table, slots[i][0], slots[i][1]);
        if (known[kept] != NONE) {
            __builtin_prefetch(&table.marks.items[known[kept++]]);
        } else {
            prefetch_couple(t, &pairs[sorted.touching.items[i]]);
            sorted.doubtful.items[sorted.doubtful.count++] = sorted.touching.items[i];
        }
    }
    for (size_t i = 0; i < kept; i++)
        keep_contact(l, known[i], (brush){0});
    for (size_t i = 0; i < sorted.doubtful.count; i++)
        examine_pair(l, &pairs[sorted.doubtful.items[i]]);
}
#endif

static void examine_pairs(lane *l, size_t from, size_t until)
{
    for (; from < until && !l->trouble; from += PAIR_RUN) {
        pair_run run;
        run.count = until - from < PAIR_RUN ? until - from : PAIR_RUN;
        for (uint32_t i = 0; i < PAIR_RUN; i++)
            run.items[i] = ((uint32_t)from + i) | A_MOVED | B_MOVED;
#if HAVE_AVX2
        if (use_avx2(l->tick->settings->portable))
            examine_run(l, &run);
#endif
        for (size_t i = 0; i < run.count; i++)
            examine_pair(l, &l->tick->pairs.items[run.items[i] & PAIR_NUMBER]);
    }
}

static void examine_barrier(lane *l, uint32_t index, uint32_t slot)
{
    const tick *t = l->tick;
    const agent *a = &t->agents[index];
    couple c = {index,        NONE, a->slot, slot, 0, a->traits & IS_SENSOR, agent_figure(t, index),
                {.radius = 0}};
    c.own_figure.face = COLLIDE_NO_DIRECTION;
    if (state_of(t, slot) & SWEEPING || !barrier_for(t, index, slot, &c.other_figure))
        return;
    bool touching = figures_touch(&c.own_figure, &c.other_figure, c.by_area);
    if (touching)
        check_for_crushing(l, &c);
    examine(l, &c, NULL, contacts_find(t->contacts, a->slot, slot), touching);
}

static bool may_have_passed(const tick *t, uint32_t index, const piece *near, size_t count)
{
    const agent *a = &t->agents[index];
    const errand *e = &t->errands[index];
    if (a->state & (BENT | HAS_HITS) ||
        (a->state & DRIFTED && (a->traits & PASSES || !vec_equal(e->origin, e->base))))
        return true;
    rect began = rect_moved(a->box, wide_between(a->pos, e->base));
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
        uint32_t known = plain && touching ? contacts_find(t->contacts, a->slot, slot) : NONE;
        if (known != NONE)
            keep_contact(l, known, (brush){0});
        else if (touching || !plain || may_have_passed(t, index, near.items + first, end - first))
            examine_barrier(l, index, slot);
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

static void look_around_agents(lane *l, size_t from, size_t until)
{
    const tick *t = l->tick;
    for (; from < until; from += PAIR_RUN) {
        uint32_t near[PAIR_RUN];
        size_t count = 0;
        for (size_t index = from, end = until - from < PAIR_RUN ? until : from + PAIR_RUN;
             index < end; index++) {
            near[count] = (uint32_t)index;
            count += ((t->agents[index].state & (STIRRED | NEAR_NOTHING)) == STIRRED) &
                     ((t->agents[index].traits & IS_WALL) == 0);
        }
        for (size_t i = 0; i < count; i++)
            __builtin_prefetch(&t->errands[near[i]].near);
        for (size_t i = 0; i < count; i++) {
            look_around(l, near[i]);
            __builtin_prefetch(listed_near(t, near[i]).items);
        }
        for (size_t i = 0; i < count; i++) {
            pieces listed = listed_near(t, near[i]);
            if (listed.count > 0)
                contacts_prefetch(t->contacts, t->agents[near[i]].slot, listed.items[0].slot);
        }
        for (size_t i = 0; i < count && !l->trouble; i++) {
            if (t->agents[near[i]].state & NEAR_TOO_MUCH)
                examine_along_path(l, near[i]);
            else
                examine_listed(l, near[i], listed_near(t, near[i]));
        }
    }
}

static void mark_agents(tick *t, const index_list *list, uint32_t state)
{
    for (size_t i = 0; i < list->count; i++)
        t->agents[list->items[i]].state |= state;
}

void find_contacts(tick *t)
{
    run_on_lanes(t, t->pairs.count, examine_pairs);
    if (t->barriers->count > 0)
        run_on_lanes(t, t->count, look_around_agents);
    for (lane *l = t->lanes; l < t->lanes + lanes_in_use(t); l++) {
        mark_agents(t, &l->restless, RESTLESS);
        mark_agents(t, &l->trapped, RESTLESS | TRAPPED);
        mark_agents(t, &l->crushed, CRUSHED);
    }
}
