/* The broadphase: sweep and prune among the awake bodies, and a search of the grid of sleeping
 * ones. A tick with a pile in it uses clusters instead. */
#include "proto/base/error.h"
#include "service/core/step/stages.h"
#include "service/core/step/state/clusters.h"
#include "service/core/step/state/pairs.h"

typedef struct found_pairs {
    pair_array list;
    uint32_t kinds, shapes;
} found_pairs;

typedef struct scan_job {
    const step *step;
    found_pairs found[MAX_WORKERS];
} scan_job;

/* Only these can keep apart two bodies of the index, which are all tangible. */
enum { NEEDS_FILTER = IS_SELECTIVE | IS_PLATFORM };

/* Takes out the pairs that a filter keeps apart. */
static void filter_pairs(const step *s, sap_pairs *met)
{
    const uint32_t *flags = s->world->awake.flags;
    size_t kept = 0;
    for (size_t i = 0, count = met->count; i < count; i++) {
        const uint32_t one = met->a[kept] = met->a[i];
        const uint32_t other = met->b[kept] = met->b[i];
        kept += !((flags[one] | flags[other]) & NEEDS_FILTER) ||
                !filter_pair(filter_of_index(s, one), filter_of_index(s, other));
    }
    met->count = kept;
}

/* Most pairs are like the one before, so this makes a run of them that differ only in their shapes.
 * Inlined, it would run short of registers. */
__attribute__((noinline)) static size_t make_like_pairs(const step *s, const sap_pairs *met,
                                                        size_t at, found_pairs *found)
{
    const uint32_t *flags = s->world->awake.flags;
    const uint64_t *ids = s->world->awake.ids;
    const uint32_t *firsts = met->a;
    const uint32_t *seconds = met->b;
    const uint32_t like_one = flags[firsts[at]];
    const uint32_t like_other = flags[seconds[at]];
    const uint32_t roles = pair_roles(like_one, like_other);
    const uint32_t shape_mask = pair_shapes(like_one | SHAPE_IS_SIMPLE, like_other);
    pair *next = found->list.items + found->list.count;
    uint32_t shapes = 0;
    for (const size_t count = met->count; at < count; at++) {
        const uint32_t one = firsts[at];
        const uint32_t other = seconds[at];
        const uint32_t of_one = flags[one];
        const uint32_t of_other = flags[other];
        if (((of_one ^ like_one) | (of_other ^ like_other)) & ~(uint32_t)SHAPE_IS_SIMPLE)
            break;
        const uint32_t swap = (one ^ other) & -(uint32_t)(ids[one] > ids[other]);
        const uint32_t of_both = (of_one | of_other) & shape_mask;
        *next++ = (pair){one ^ swap, other ^ swap, .flags = roles | of_both};
        shapes |= 1U << of_both;
    }
    found->list.count = (size_t)(next - found->list.items);
    found->kinds |= roles;
    found->shapes |= shapes;
    return at;
}

static void keep_those_that_may_meet(const step *s, sap_pairs *met, found_pairs *found)
{
    if (s->motions.kinds & NEEDS_FILTER)
        filter_pairs(s, met);
    if (met->count == 0 || !array_reserve(&found->list, found->list.count + met->count))
        return;
    for (size_t at = 0; at < met->count;)
        at = make_like_pairs(s, met, at, found);
}

static void scan_range(void *context, unsigned part, size_t from, size_t until)
{
    scan_job *job = context;
    const step *s = job->step;
    worker *w = &s->workers[part];
    found_pairs found = job->found[part];
    const size_t room = sap_pair_room(&s->pairs.index);
    sap_pairs met = {arena_take(&w->scratch, room, sizeof *met.a),
                     arena_take(&w->scratch, room, sizeof *met.b), 0};
    while (from < until && !worker_failed(w)) {
        sap_find_pairs(&s->pairs.index, s->world->simd, &from, until, &met);
        count_boxes_met(w, met.count);
        keep_those_that_may_meet(s, &met, &found);
        if (found.list.count > COLLIDE_MAX_NEAR_PAIRS)
            w->trouble = TOO_MANY_PAIRS;
    }
    job->found[part] = found;
}

/* The pairs were made from the awake set's flags, which take less cache but say nothing of moves.
 */
static void keep_long_moves_from_kernels(step *s)
{
    for (pair *p = s->pairs.list.items; p != array_end(&s->pairs.list); p++) {
        if ((body_of(s, p->a)->flags | body_of(s, p->b)->flags) & NEEDS_SCALAR)
            p->flags &= ~(uint32_t)PAIR_SHAPES;
    }
}

/* Worker 0 writes straight into the tick's list. */
static void pair_awake_bodies(step *s)
{
    pair_set *all = &s->pairs;
    const unsigned parts = step_parts_for(s, all->index.count);
    scan_job job;
    job.step = s;
    for (unsigned part = 0; part < parts; part++)
        job.found[part] = (found_pairs){
            .list = part == 0 ? all->list : (pair_array)IN_ARENA(&s->workers[part].scratch)};
    step_parallel(s, parts, all->index.count, scan_range, &job);

    all->list = job.found[0].list;
    for (unsigned part = 0; part < parts && !step_failed(s); part++) {
        const found_pairs *found = &job.found[part];
        all->kinds |= found->kinds;
        all->shapes |= found->shapes;
        if (part > 0)
            (void)array_append(&all->list, found->list.items, found->list.count);
        if (all->list.count > COLLIDE_MAX_NEAR_PAIRS)
            s->workers->trouble = TOO_MANY_PAIRS;
    }
    if (s->motions.kinds & NEEDS_SCALAR)
        keep_long_moves_from_kernels(s);
}

static void pair_with_sleeping_bodies(step *s)
{
    enum { LOOK_AHEAD = 8 };
    index_pair_array met = IN_ARENA(step_scratch(s));
    pairs_search_grid(s, &s->world->sleeping, NULL, &met);
    for (size_t i = 0; i < met.count && !worker_failed(s->workers); i++) {
        if (i + LOOK_AHEAD < met.count)
            __builtin_prefetch(body_at(&s->world->bodies, met.items[i + LOOK_AHEAD].b));
        uint32_t neighbour = may_meet_slot(s, met.items[i].a, met.items[i].b)
                                 ? pairs_adopt(s, met.items[i].b)
                                 : NO_INDEX;
        if (neighbour != NO_INDEX)
            pairs_add(s, met.items[i].a, neighbour);
    }
}

/* A counting sort by shape pair, so that each kernel gets whole vectors of its own pairs. */
static void bucket_by_shapes(step *s)
{
    pair_array *list = &s->pairs.list;
    pair *unsorted = arena_take(step_scratch(s), list->count, sizeof *unsorted);
    if (!unsorted)
        return;
    memcpy(unsorted, list->items, list->count * sizeof *unsorted);
    size_t starts[PAIR_SHAPES + 2] = {0};
    for (size_t i = 0; i < list->count; i++)
        starts[(unsorted[i].flags & PAIR_SHAPES) + 1]++;
    for (size_t bucket = 1; bucket <= PAIR_SHAPES; bucket++)
        starts[bucket] += starts[bucket - 1];
    for (size_t i = 0; i < list->count; i++)
        list->items[starts[unsorted[i].flags & PAIR_SHAPES]++] = unsorted[i];
}

static void pair_by_sweeping(step *s)
{
    if (s->pairs.index.count > 0) {
        pair_awake_bodies(s);
        if (!step_failed(s))
            pair_with_sleeping_bodies(s);
    }
    for (size_t i = 0; i < s->pairs.index.oversize.count && !step_failed(s); i++)
        pairs_add_oversize(s, s->pairs.index.oversize.items[i]);
}

/* ---- By clusters ---- */

/* Pairs a body with the members of a cluster, from `first` on. */
static void pair_with_members(step *s, uint32_t index, uint32_t first)
{
    const filter own = filter_of_index(s, index);
    size_t met = 0;
    for (uint32_t other = first; other != NO_INDEX;
         other = s->pairs.clusters->next_member[other], met++) {
        if (aabb_meets(s->motions.fat[index], s->motions.fat[other]) &&
            !filter_pair(own, filter_of_index(s, other)))
            pairs_add(s, index, other);
    }
    count_boxes_met(s->workers, met);
}

static void pair_two_clusters(step *s, const cluster *one, const cluster *other)
{
    const cluster_set *all = s->pairs.clusters;
    EACH_MEMBER_OF (all, one, index) {
        if (!worker_failed(s->workers) && aabb_meets(s->motions.fat[index], other->bounds))
            pair_with_members(s, index, one == other ? all->next_member[index] : other->first);
    }
}

static void pair_cluster_with_sleeping_bodies(step *s, cluster *c)
{
    clusters_find_sleepers(s, c);
    for (size_t i = 0; i < c->sleepers.count && !worker_failed(s->workers); i++) {
        const uint32_t neighbour = pairs_adopt(s, c->sleepers.items[i]);
        if (neighbour != NO_INDEX)
            pair_with_members(s, neighbour, c->first);
    }
}

/* Returns how many boxes it was spared. */
static size_t pair_by_clusters(step *s)
{
    cluster_set *all = s->pairs.clusters = clusters_build(s);
    size_t spared = 0;
    for (uint32_t number = 0; all && number < all->list.count && !step_failed(s); number++) {
        cluster *c = &all->list.items[number];
        all->boxes_spared = 0;
        clusters_search(s, c->filter, c->bounds);
        all->boxes_spared *= c->size;
        for (size_t i = 0; i < all->found.count; i++) {
            if (all->found.items[i] <= number)
                pair_two_clusters(s, c, &all->list.items[all->found.items[i]]);
        }
        pair_cluster_with_sleeping_bodies(s, c);
        spared += all->boxes_spared;
    }
    for (size_t i = 0; all && i < s->pairs.index.oversize.count; i++)
        pairs_add_oversize(s, s->pairs.index.oversize.items[i]);
    return spared;
}

/* ---- Choosing ---- */

/* In test builds sweeping gives up far sooner, so that random matches take both ways. */
enum {
    USUAL_BOXES_A_BODY = ASSERTS_ARE_ON ? 1 : 16,
    FEW_BOXES = ASSERTS_ARE_ON ? 0 : 4096,
    WORTHWHILE_GAIN = 4
};

static void allow_boxes(step *s, size_t count)
{
    for (worker *w = s->workers; w < s->workers + s->worker_count; w++)
        w->boxes_allowed = count < COLLIDE_MAX_BOXES_MET ? count : COLLIDE_MAX_BOXES_MET;
}

static bool is_overwhelmed(trouble what)
{
    return what == TOO_MANY_BOXES || what == TOO_MANY_PAIRS;
}

/* Sweeping gives up if it meets many more boxes than bodies usually do. False if it has, and then
 * it leaves no pairs. */
static bool try_sweeping(step *s, size_t usual, const pair_hints *hints)
{
    allow_boxes(s, usual + 2 * hints->boxes_met);
    pair_by_sweeping(s);
    allow_boxes(s, COLLIDE_MAX_BOXES_MET);
    if (!is_overwhelmed(step_trouble(s)))
        return true;
    for (worker *w = s->workers; w < s->workers + s->worker_count; w++) {
        w->trouble = is_overwhelmed(w->trouble) ? NO_TROUBLE : w->trouble;
        w->boxes_met = 0;
    }
    s->pairs.list.count = s->pairs.kinds = s->pairs.shapes = 0;
    return false;
}

void find_pairs(step *s, pair_hints *hints)
{
    const world_state *w = s->world;
    pair_set *all = &s->pairs;
    sap_input input = {s->motions.fat,        s->motions.isolated, step_count(s),
                       w->settings.cell_size, &hints->taller,      w->simd,
                       &w->settings.workers};
    if (!sap_build(&all->index, &input, s->reused, step_scratch(s)) ||
        !array_reserve(&all->list, hints->count + hints->count / 16))
        return;
    if (all->index.count > 0)
        hints->cell_size = 1U << min_l(all->index.row_shift, 31);

    const size_t usual = USUAL_BOXES_A_BODY * (size_t)step_count(s) + FEW_BOXES;
    const size_t spared =
        !hints->uses_clusters && try_sweeping(s, usual, hints) ? 0 : pair_by_clusters(s);
    if (step_failed(s))
        return;
    hints->uses_clusters = spared > usual && spared > WORTHWHILE_GAIN * step_boxes_met(s);
    hints->boxes_met = hints->uses_clusters ? 0 : step_boxes_met(s) + spared;

    if (all->shapes & SIMPLE_CIRCLE_PAIRS && all->shapes & SIMPLE_BOX_PAIRS)
        bucket_by_shapes(s);
    if (w->census.solid_actors > 0 || s->motions.kinds & IS_PLATFORM)
        pairs_link(s);
}
