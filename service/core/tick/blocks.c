#include "service/core/tick/blocks.h"

static bool same_normal(real a, real b)
{
    return a.x == b.x && a.y == b.y;
}

void offer_block(lane *l, impact *first, const impact *found, block candidate)
{
    if (l->blocks.count == 0 || impact_precedes(found, first)) {
        *first = *found;
        l->blocks.count = 0;
    } else if (impact_precedes(first, found)) {
        return;
    }
    for (size_t i = 0; i < l->blocks.count; i++) {
        block *known = &l->blocks.items[i];
        if (known->other.slot != candidate.other.slot ||
            !same_normal(known->normal, candidate.normal))
            continue;
        if (shared_edge(candidate.own.box, candidate.other.box) >
            shared_edge(known->own.box, known->other.box))
            *known = candidate;
        return;
    }
    (void)keep(l, &l->blocks, candidate);
}

static bool outranks(const uint64_t *ids, const block *a, const block *b)
{
    if (fabs(a->normal.x) != fabs(b->normal.x))
        return fabs(a->normal.x) > fabs(b->normal.x);
    return ids[a->other.slot] < ids[b->other.slot];
}

void rank_blocks(lane *l)
{
    block *blocks = l->blocks.items;
    for (size_t i = 1; i < l->blocks.count; i++) {
        if (outranks(l->tick->bodies->id, &blocks[i], &blocks[0])) {
            block was_first = blocks[0];
            blocks[0] = blocks[i];
            blocks[i] = was_first;
        }
    }
}

/* A body that is inside something, as a crushed one is, may leave but not go deeper. */
static bool sweep_piece(const piece *own, const piece *other, wide move, impact *found)
{
    hull h = hull_of(own, other);
    if (!hull_is_approached(h, move, 0))
        return false;
    if (hull_overlaps(h)) {
        *found = (impact){.inside = true};
        hull_depth(h, &found->normal);
        return !other->face && dot(real_of(move), found->normal) < 0;
    }
    if (!hull_sweep(h, move, found))
        return false;
    if (!other->face)
        return true;
    real outward = direction_normal(other->face);
    if (found->corner && dot(real_of(move), outward) < 0)
        found->normal = outward;
    return same_normal(found->normal, outward);
}

static void sweep_own_piece(lane *l, const piece *own, wide move, pieces near, impact *first)
{
    for (size_t i = 0; i < near.count; i++) {
        impact found;
        if (!sweep_piece(own, &near.items[i], move, &found))
            continue;
        block candidate = {*own, near.items[i], found.normal};
        if (found.share > 0)
            candidate.own.box =
                rect_moved(own->box, wide_nearest(real_times(real_of(move), found.share)));
        offer_block(l, first, &found, candidate);
    }
}

bool find_blocks(lane *l, const figure *self, wide move, pieces near, impact *first)
{
    l->blocks.count = 0;
    piece own = figure_sole_piece(self);
    if (!self->parts) {
        sweep_own_piece(l, &own, move, near, first);
    } else if (near.count > 0) {
        piece_walk walk;
        piece_walk_start(&walk, self, (swath){self->box, {0}});
        while (piece_walk_next(&walk, &own))
            sweep_own_piece(l, &own, move, near, first);
    }
    rank_blocks(l);
    return l->blocks.count > 0;
}

static bool piece_enters(const piece *own, wide step, pieces near)
{
    for (size_t i = 0; i < near.count; i++) {
        hull h = hull_of(own, &near.items[i]);
        if (!near.items[i].face && hull_overlaps(hull_after(h, step)) && !hull_overlaps(h))
            return true;
    }
    return false;
}

static bool enters_something(const figure *self, wide step, pieces near)
{
    piece own = figure_sole_piece(self);
    if (!self->parts)
        return piece_enters(&own, step, near);
    piece_walk walk;
    for (piece_walk_start(&walk, self, (swath){self->box, {0}}); piece_walk_next(&walk, &own);) {
        if (piece_enters(&own, step, near))
            return true;
    }
    return false;
}

wide whole_step_near(const figure *self, real exact, real normal, pieces near)
{
    /* Between boxes the first try always holds. A circle in a gap that it only just fits may have
     * no free step nearby, and backs off toward where it began. */
    for (double back = 0; exact.x != 0 || exact.y != 0; back = 2 * back + 1) {
        double length = greater(fabs(exact.x), fabs(exact.y));
        if (back >= length)
            break;
        real at = back == 0 ? exact : real_times(exact, 1 - back / length);
        const real sides[] = {{0, 0}, normal, {-normal.y, normal.x}, {normal.y, -normal.x}};
        for (size_t i = 0; i < COUNT_OF(sides); i++) {
            wide step = wide_toward(at, sides[i]);
            if (!enters_something(self, step, near))
                return step;
        }
    }
    return (wide){0, 0};
}

/* Pushing passes press on one wall again and again, and that is one block. */
bool is_recorded(const tick *t, lane_ref latest, const hit *h, bool forced)
{
    const int64_t nearly_parallel = (int64_t)COLLIDE_ONE * COLLIDE_ONE / 10 * 9;
    for (const hit *known = hit_at(t, latest); known; known = hit_at(t, known->earlier)) {
        int64_t alike =
            (int64_t)known->normal.x * h->normal.x + (int64_t)known->normal.y * h->normal.y;
        if (known->other == h->other && alike > nearly_parallel &&
            (forced || known->time == h->time))
            return true;
    }
    return false;
}

lane_ref record_hits(lane *l, lane_ref latest, hit model, bool all, bool forced)
{
    for (size_t i = 0; i < l->blocks.count; i++) {
        const block *b = &l->blocks.items[i];
        if (!all && !same_normal(b->normal, l->blocks.items[0].normal))
            continue;
        model.other = b->other.slot;
        model.cell = b->other.cell;
        model.normal = normal_in_millionths(b->normal);
        model.point = pieces_point(&b->own, &b->other);
        model.earlier = latest;
        if (!is_recorded(l->tick, latest, &model, forced) && keep_shared(l, &l->hits, model))
            latest = (lane_ref){(uint32_t)l->hits.count - 1, l->number};
    }
    return latest;
}
