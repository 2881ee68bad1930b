/* Finding every contact that an awake body may have. Most are seen to touch at a glance. */
#include "service/core/step/contacts/contacts.h"
#include "service/core/step/contacts/couple.h"
#include "service/core/step/move/barriers.h"
#include "service/core/step/state/pairs.h"

/* What one worker finds. */
typedef struct finder {
    worker *worker;
    candidate_array found;
    mark_array marks;
} finder;

typedef struct find_job {
    const step *step;
    finder finders[MAX_WORKERS];
} find_job;

void apply_marks(const step *s, const mark_array *marks)
{
    for (size_t i = 0; i < marks->count; i++)
        body_of(s, marks->items[i].index)->state |= marks->items[i].state;
}

/* A platform has run into it. An actor is crushed, and a projectile leaves in the next tick. */
static void check_for_crushing(finder *f, const couple *c)
{
    const step *s = f->worker->step;
    uint32_t flags = body_of(s, c->own)->flags;
    if (!(flags & PASSES) && body_at(&s->world->bodies, c->other_slot)->flags & IS_PLATFORM &&
        colliders_overlap(&c->of_own.shape, &c->of_other.shape))
        array_add(&f->marks, (mark){c->own, STAYS_AWAKE | RETRIES_ESCAPE |
                                                (flags & IS_ACTOR ? IS_CRUSHED : 0)});
}

/* ---- Pairs ---- */

static inline candidate candidate_of_pair(const step *s, uint32_t at, bool touching)
{
    return (candidate){contact_key(slot_of(s, pair_at(s, at)->a), slot_of(s, pair_at(s, at)->b)),
                       at | (touching ? CANDIDATE_TOUCHES : 0)};
}

/* A layer of water is paired with every body in the level, and most are far from its cells. */
static bool is_over_empty_cells(const step *s, uint32_t index, uint32_t map)
{
    if (!(body_of(s, map)->flags & SHAPE_IS_COMPOUND) || body_of(s, map)->state & IS_AWAKE ||
        !(body_of(s, index)->state & IS_AWAKE))
        return false;
    const collider cells = collider_of(s, map);
    return collider_is_map(&cells) && collider_is_empty_under(&cells, s->motions.fat[index]);
}

static void classify_any_pair(finder *f, uint32_t at)
{
    const step *s = f->worker->step;
    const pair *p = pair_at(s, at);
    couple c;
    if (is_over_empty_cells(s, p->a, p->b) || is_over_empty_cells(s, p->b, p->a) ||
        !couple_of_pair(s, p, &c))
        return;
    bool touching = couple_is_touching(&c);
    if (touching)
        check_for_crushing(f, &c);
    if (touching && p->flags & (PAIR_PUSHES | PAIR_BLOCKS) &&
        colliders_overlap(&c.of_own.shape, &c.of_other.shape))
        mark_either(s, &f->marks, p->a, p->b,
                    p->flags & PAIR_BLOCKS ? STAYS_AWAKE | RETRIES_ESCAPE : STAYS_AWAKE);
    array_add(&f->found, candidate_of_pair(s, at, touching));
}

/* One that has been shoved is awake in the next tick as a rule, so its depth is not worth
 * measuring. */
static void note_overlap(finder *f, const pair *p)
{
    const step *s = f->worker->step;
    const awake_body *a = body_of(s, p->a);
    const awake_body *b = body_of(s, p->b);
    minkowski m = minkowski_of_pair(s, p);
    vec2d normal;
    if ((a->state | b->state) & WAS_FORCED || is_worth_parting(a, b, minkowski_depth(&m, &normal)))
        mark_either(s, &f->marks, p->a, p->b, STAYS_AWAKE);
}

static inline bool may_have_touched(const pair *p, const awake_body *a, const awake_body *b,
                                    const minkowski *m)
{
    if (p->flags & PAIR_PUSHES)
        return p->flags & (PAIR_NEAR | PAIR_MET);
    vec2l back = vec2l_sub(vec2l_between(a->corner, a->from), vec2l_between(b->corner, b->from));
    return (a->state | b->state) & NOT_STRAIGHT || minkowski_is_approached(m, back, TOUCH_GAP);
}

static void classify_pair(finder *f, uint32_t at)
{
    const step *s = f->worker->step;
    const pair *p = pair_at(s, at);
    const awake_body *a = body_of(s, p->a);
    const awake_body *b = body_of(s, p->b);
    if ((a->flags | b->flags) & (SHAPE_IS_COMPOUND | IS_PLATFORM) || p->flags & PAIR_BLOCKS) {
        classify_any_pair(f, at);
        return;
    }
    minkowski m = minkowski_of_pair(s, p);
    bool touching = minkowski_in_contact(&m, (a->flags | b->flags) & IS_SENSOR);
    if (p->flags & PAIR_PUSHES && !((a->state | b->state) & STAYS_AWAKE) && minkowski_overlaps(&m))
        note_overlap(f, p);
    if (touching || may_have_touched(p, a, b, &m))
        array_add(&f->found, candidate_of_pair(s, at, touching));
}

static void add_classified(finder *f, const batch *numbers, bool touching)
{
    if (numbers->count == 0 || !array_reserve(&f->found, f->found.count + numbers->count))
        return;
    const step *s = f->worker->step;
    candidate *next = f->found.items + f->found.count;
    for (size_t i = 0, count = numbers->count; i < count; i++)
        next[i] = candidate_of_pair(s, numbers->items[i], touching);
    f->found.count += numbers->count;
}

static void classify_pairs(finder *f, size_t from, size_t until)
{
    const step *s = f->worker->step;
    for (; from < until && !worker_failed(f->worker); from += BATCH_SIZE) {
        batch entries;
        classified_pairs classified;
        classified.touching.count = classified.doubtful.count = classified.overlapping.count = 0;
        batch_fill(&entries, from, until, A_MOVED | B_MOVED);
        prefetch_pairs(s, &entries);
        RUN_KERNEL(s->world->simd, classify_kernel, s, &entries, &classified);
        add_classified(f, &classified.touching, true);
        add_classified(f, &classified.doubtful, false);
        for (size_t i = 0; i < classified.overlapping.count; i++)
            note_overlap(f, pair_at(s, classified.overlapping.items[i]));
        for (size_t i = 0; i < entries.count; i++)
            classify_pair(f, entries.items[i] & PAIR_NUMBER);
    }
}

/* ---- Barriers that stand still ---- */

static inline candidate candidate_with_barrier(const step *s, uint32_t index, uint32_t slot,
                                               bool touching)
{
    return (candidate){contact_key(slot_of(s, index), slot),
                       index | CANDIDATE_WITH_BARRIER | (touching ? CANDIDATE_TOUCHES : 0)};
}

static inline void add_barrier(finder *f, uint32_t index, uint32_t slot, bool touching)
{
    array_add(&f->found, candidate_with_barrier(f->worker->step, index, slot, touching));
}

static void classify_any_barrier(finder *f, uint32_t index, uint32_t slot)
{
    couple c;
    if (!couple_with_barrier(f->worker->step, index, slot, &c))
        return;
    bool touching = couple_is_touching(&c);
    if (touching)
        check_for_crushing(f, &c);
    add_barrier(f, index, slot, touching);
}

static bool may_have_passed(const step *s, uint32_t index, primitives of_one)
{
    const awake_body *b = body_of(s, index);
    if (b->state & (IS_BENT | HAS_HITS | HAS_OWN_ORIGIN) ||
        (b->state & WAS_FORCED && b->flags & PASSES))
        return true;
    const aabb began = aabb_moved(b->box, offset_to(s, index, base_of(s, index)));
    const vec2l move = vec2l_of(s->motions.moves[index].move);

    /* A box that moves diagonally cannot brush an edge without being blocked by it. */
    const bool is_diagonal =
        (b->flags & (SHAPE_IS_BOX | PASSES)) == SHAPE_IS_BOX && move.x != 0 && move.y != 0;
    for (const primitive *wall = of_one.items; wall != array_end(&of_one); wall++) {
        minkowski m = minkowski_of_boxes(began, wall->box);
        if (is_diagonal && wall->type == PRIMITIVE_BOX && !wall->face && !minkowski_touches(&m))
            continue;
        m = minkowski_of_boxes(aabb_grown(began, TOUCH_GAP + 1), wall->box);
        impact found;
        if (minkowski_is_approached(&m, move, 0) &&
            (!fits_kernels(move) || minkowski_overlaps(&m) || minkowski_sweep(&m, move, &found)))
            return true;
    }
    return false;
}

/* The listed primitives of a wall settle whether it is touched, with no look at the wall itself. */
static void classify_listed(finder *f, uint32_t index, primitives near)
{
    const step *s = f->worker->step;
    const awake_body *b = body_of(s, index);
    const primitive own = primitive_of(b);
    for (size_t first = 0, end = 0; first < near.count; first = end) {
        const uint32_t slot = near.items[first].slot;
        const bool is_plain =
            b->flags & SHAPE_IS_SIMPLE &&
            (b->state & WALLS_ARE_BOXES || body_at(&s->world->bodies, slot)->flags & IS_WALL);
        bool touching = false;
        for (; end < near.count && near.items[end].slot == slot; end++)
            touching = touching || (is_plain && primitives_in_contact(&own, &near.items[end],
                                                                      b->flags & IS_SENSOR));
        if (!is_plain)
            classify_any_barrier(f, index, slot);
        else if (touching ||
                 may_have_passed(s, index, (primitives){near.items + first, end - first}))
            add_barrier(f, index, slot, touching);
    }
}

static int compare_slots(const void *a, const void *b)
{
    return (*(const uint32_t *)a > *(const uint32_t *)b) -
           (*(const uint32_t *)a < *(const uint32_t *)b);
}

/* For a body with too many barriers near to list. */
static void classify_along_path(finder *f, uint32_t index)
{
    worker *w = f->worker;
    const step *s = w->step;
    const aabb box = aabb_grown(body_of(s, index)->box, TOUCH_GAP + 1);
    path route;
    (body_of(s, index)->flags & PASSES ? whole_path : walked_path)(s, index, &route);
    w->found.count = 0;
    barriers_search(w, &(swept_aabb){.box = box});
    for (int i = 1; i < route.count; i++) {
        vec2l from = vec2l_nearest(route.points[i - 1].at);
        barriers_search(w, &(swept_aabb){aabb_moved_saturating(box, from),
                                         vec2l_sub(vec2l_nearest(route.points[i].at), from)});
    }
    for (const hit *h = latest_hit(s, index); h; h = h->earlier) {
        if (body_at(&s->world->bodies, h->other)->flags & IS_BARRIER)
            array_add(&w->found, h->other);
    }
    if (w->found.count > 1)
        qsort(w->found.items, w->found.count, sizeof *w->found.items, compare_slots);
    for (size_t i = 0; i < w->found.count; i++) {
        if (i == 0 || w->found.items[i] != w->found.items[i - 1])
            classify_any_barrier(f, index, w->found.items[i]);
    }
}

static void classify_barriers_of(finder *f, uint32_t index)
{
    primitives near = walls_near(f->worker, index);
    if (body_of(f->worker->step, index)->state & WALLS_TOO_MANY)
        classify_along_path(f, index);
    else
        classify_listed(f, index, near);
}

static inline bool may_be_obstructed(const awake_body *b)
{
    return (b->state & (IS_AWAKE | IS_UNOBSTRUCTED)) == IS_AWAKE;
}

static void add_classified_walls(finder *f, const batch *indexes, bool touching)
{
    if (indexes->count == 0 || !array_reserve(&f->found, f->found.count + indexes->count))
        return;
    const step *s = f->worker->step;
    candidate *next = f->found.items + f->found.count;
    for (size_t i = 0, count = indexes->count; i < count; i++)
        next[i] = candidate_with_barrier(s, indexes->items[i],
                                         notes_of(s, indexes->items[i])->walls->slot, touching);
    f->found.count += indexes->count;
}

/* Listing a body's walls changes its state. Others read a platform's state, and a child reads its
 * parent's, so worker 0 takes those two kinds by itself. */
enum { TAKEN_ALONE = IS_PLATFORM | IS_CHILD };

static void classify_barriers_alone(finder *f)
{
    const step *s = f->worker->step;
    for (uint32_t index = 0; index < step_count(s) && !worker_failed(f->worker); index++) {
        if (s->world->awake.flags[index] & TAKEN_ALONE && may_be_obstructed(body_of(s, index)))
            classify_barriers_of(f, index);
    }
}

static void classify_barriers(finder *f, size_t from, size_t until)
{
    enum { PASSED_OVER = TAKEN_ALONE | IS_WALL };
    const step *s = f->worker->step;
    while (from < until && !worker_failed(f->worker)) {
        const size_t end = batch_end(from, until);
        batch left;
        classified_walls classified;
        left.count = classified.touching.count = classified.doubtful.count = 0;
        RUN_KERNEL(s->world->simd, walls_kernel, s, &from, end, PASSED_OVER, &left, &classified);
        for (; from < end; from++) {
            const awake_body *b = body_of(s, (uint32_t)from);
            left.items[left.count] = (uint32_t)from;
            left.count += may_be_obstructed(b) && !(b->flags & PASSED_OVER);
        }
        add_classified_walls(f, &classified.touching, true);
        add_classified_walls(f, &classified.doubtful, false);
        for (size_t i = 0; i < left.count; i++)
            classify_barriers_of(f, left.items[i]);
    }
}

/* ---- The jobs ---- */

static void find_in_pairs(void *context, unsigned part, size_t from, size_t until)
{
    finder *shared = &((find_job *)context)->finders[part];
    finder own = *shared;
    classify_pairs(&own, from, until);
    *shared = own;
}

static void find_at_barriers(void *context, unsigned part, size_t from, size_t until)
{
    finder *shared = &((find_job *)context)->finders[part];
    finder own = *shared;
    classify_barriers(&own, from, until);
    *shared = own;
}

void find_candidates(step *s, candidate_array *found)
{
    find_job job;
    job.step = s;
    for (unsigned part = 0; part < s->worker_count; part++) {
        worker *w = &s->workers[part];
        job.finders[part] = (finder){w, part == 0 ? *found : (candidate_array)IN_ARENA(&w->scratch),
                                     IN_ARENA(&w->scratch)};
    }
    step_parallel(s, step_parts_for(s, s->pairs.list.count), s->pairs.list.count, find_in_pairs,
                  &job);
    if (s->world->barriers.count > 0 && s->motions.kinds & TAKEN_ALONE)
        classify_barriers_alone(&job.finders[0]);
    if (s->world->barriers.count > 0)
        step_parallel(s, step_parts_for(s, step_count(s)), step_count(s), find_at_barriers, &job);

    *found = job.finders[0].found;
    for (unsigned part = 0; part < s->worker_count; part++) {
        apply_marks(s, &job.finders[part].marks);
        if (part > 0)
            (void)array_append(found, job.finders[part].found.items, job.finders[part].found.count);
    }
}
