/* Step 8, first half: every contact of a stirred agent is found again, or found to be new. What
 * is not found has ended, which diff_contacts sees. */
#include "service/core/kernels/pair_kernels.h"
#include "service/core/tick/couples.h"
#include "service/core/tick/pressure.h"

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

/* False if the one-way face between them does not exist. */
static bool couple_of_pair(const tick *t, const pair *p, couple *c)
{
    bool swapped = t->agents[p->a].traits & IS_PLATFORM;
    uint32_t own = swapped ? p->b : p->a;
    uint32_t other = swapped ? p->a : p->b;
    *c = (couple){own,
                  other,
                  t->slots[own],
                  t->slots[other],
                  p->flags,
                  (t->agents[own].traits | t->agents[other].traits) & IS_SENSOR,
                  false,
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
    examine_couple(l, &c, p, contacts_find(t->contacts, c.own_slot, c.other_slot), touching);
}

static inline bool may_have_touched(const pair *p, const agent *a, const agent *b, hull h)
{
    if (p->flags & PAIR_PUSHES)
        return p->flags & (PAIR_NEAR | PAIR_MET);
    if ((a->state | b->state) & ROUNDABOUT)
        return true;
    wide back = wide_minus(wide_between(a->corner, a->from), wide_between(b->corner, b->from));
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
    uint32_t known = contacts_find(t->contacts, t->slots[p->a], t->slots[p->b]);
    couple c;
    if (touching && known != NONE)
        keep_contact(l, known, (brush){0});
    else if ((t->settings->portable || !settle_simple_pair(l, p, known, touching)) &&
             couple_of_pair(t, p, &c))
        examine_couple(l, &c, p, known, touching);
}

#if HAVE_AVX2
static inline void prefetch_couple(const tick *t, const pair *p)
{
    __builtin_prefetch(&t->errands[p->a]);
    __builtin_prefetch(&t->errands[p->b]);
    contacts_prefetch(t->contacts, t->slots[p->a], t->slots[p->b]);
}

static void examine_run(lane *l, run *due)
{
    const tick *t = l->tick;
    const pair *pairs = t->pairs.items;
    sorted_pairs sorted;
    sorted.touching.items.count = sorted.overlapping.count = sorted.restless.count =
        sorted.doubtful.count = 0;
    if (t->pair_kinds & (PAIR_BOXES | PAIR_ONE_OF_EACH))
        sort_out_boxes(t, due, &sorted);
    if (t->pair_kinds & PAIR_CIRCLES)
        sort_out_circles(t, due, &sorted);
    const uint32_t *slots = t->slots;
    for (size_t i = 0; i < sorted.touching.items.count; i++) {
        sorted.touching.one[i] = slots[sorted.touching.one[i]];
        sorted.touching.other[i] = slots[sorted.touching.other[i]];
    }
    keep_open_contacts(l, &sorted.touching, &sorted.doubtful);
    if (!array_append(&l->restless, sorted.restless.items, sorted.restless.count))
        l->trouble = SHORT_OF_MEMORY;
    for (size_t i = 0; i < sorted.doubtful.count; i++)
        prefetch_couple(t, &pairs[sorted.doubtful.items[i]]);
    for (size_t i = 0; i < sorted.overlapping.count; i++)
        note_overlap(l, &pairs[sorted.overlapping.items[i]]);
    for (size_t i = 0; i < sorted.doubtful.count; i++)
        examine_pair(l, &pairs[sorted.doubtful.items[i]]);
}
#endif

static void examine_pairs(lane *l, size_t from, size_t until)
{
    for (; from < until && !l->trouble; from += RUN) {
        run due;
        run_fill(&due, from, until, A_MOVED | B_MOVED);
        WITH_AVX2(l->tick->settings->portable, examine_run(l, &due));
        for (size_t i = 0; i < due.count; i++)
            examine_pair(l, &l->tick->pairs.items[due.items[i] & PAIR_NUMBER]);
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
        run_on_lanes(t, t->count, find_barrier_contacts);
    for (lane *l = t->lanes; l < t->lanes + lanes_in_use(t); l++) {
        mark_agents(t, &l->restless, RESTLESS);
        mark_agents(t, &l->trapped, RESTLESS | TRAPPED);
        mark_agents(t, &l->crushed, CRUSHED);
    }
}
