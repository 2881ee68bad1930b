#include "service/core/step/move/blocks.h"

#include "service/core/geometry/contact.h"
#include "service/core/geometry/seams.h"

void offer_block(worker *w, impact *first, const impact *found, const block *candidate)
{
    if (w->blocks.count == 0 || impact_precedes(found, first)) {
        *first = *found;
        w->blocks.count = 0;
    } else if (impact_precedes(first, found)) {
        return;
    }
    for (size_t i = 0; i < w->blocks.count; i++) {
        block *known = &w->blocks.items[i];
        if (known->other.slot != candidate->other.slot ||
            !vec2d_equal(known->normal, candidate->normal))
            continue;
        if (aabb_shared_edge(candidate->own.box, candidate->other.box) >
            aabb_shared_edge(known->own.box, known->other.box))
            *known = *candidate;
        return;
    }
    array_add(&w->blocks, *candidate);
}

static bool outranks(const body_table *all, const block *a, const block *b)
{
    if (fabs(a->normal.x) != fabs(b->normal.x))
        return fabs(a->normal.x) > fabs(b->normal.x);
    return body_at(all, a->other.slot)->id < body_at(all, b->other.slot)->id;
}

/* Bodies are found in no set order, which must not show in the order of hits. */
static void sort_by_id(const body_table *all, block *blocks, size_t count)
{
    for (size_t i = 1; i < count; i++) {
        const block next = blocks[i];
        size_t at = i;
        for (; at > 0 &&
               body_at(all, next.other.slot)->id < body_at(all, blocks[at - 1].other.slot)->id;
             at--)
            blocks[at] = blocks[at - 1];
        blocks[at] = next;
    }
}

void rank_blocks(worker *w)
{
    block *blocks = w->blocks.items;
    sort_by_id(&w->step->world->bodies, blocks, w->blocks.count);
    for (size_t i = 1; i < w->blocks.count; i++) {
        if (outranks(&w->step->world->bodies, &blocks[i], &blocks[0])) {
            block was_first = blocks[0];
            blocks[0] = blocks[i];
            blocks[i] = was_first;
        }
    }
}

static void offer_impact(worker *w, impact *first, const impact *found, const primitive *own,
                         vec2l move, const primitive *other)
{
    block candidate = {*own, *other, found->normal, found->is_curve, found->inside};
    candidate.own.box = aabb_moved(own->box, share_of_move(move, found->share));
    offer_block(w, first, found, &candidate);
}

static void sweep_against_all(worker *w, const primitive *own, vec2l move, primitives near,
                              impact *first)
{
    for (size_t i = 0; i < near.count; i++) {
        impact found;
        if (primitive_is_blocked(own, &near.items[i], move, &found))
            offer_impact(w, first, &found, own, move, &near.items[i]);
    }
}

/* Separate walls have seams between them too. */
static void sweep_seams(worker *w, const collider *self, const primitive *own, vec2l move,
                        primitives near, impact *first)
{
    shape_parts room;
    const collider all = collider_of_primitives(near, &room);
    for (const primitive *other = near.items; other != array_end(&near); other++) {
        impact found;
        if (may_meet_in_seam(own, other) &&
            enters_seam(self, &all, own, other, (vec2d){0, 0}, vec2d_of(move), &found))
            offer_impact(w, first, &found, own, move, other);
    }
}

static void correct_for_seams(worker *w, const collider *self, vec2l move, primitives near,
                              impact *first)
{
    shape_parts room;
    const collider all = collider_of_primitives(near, &room);
    if (!normal_at_corner(self, &all, vec2d_scale(vec2d_of(move), first->share), vec2d_of(move),
                          &first->normal))
        return;
    for (block *b = w->blocks.items; b != array_end(&w->blocks); b++)
        b->normal = b->other.face ? b->normal : first->normal;
    rank_blocks(w);
}

bool find_blocks(worker *w, const collider *self, vec2l move, primitives near, impact *first)
{
    w->blocks.count = 0;
    if (!self->parts) {
        sweep_against_all(w, &self->whole, move, near, first);
        if (primitive_is_segment(&self->whole))
            sweep_seams(w, self, &self->whole, move, near, first);
    } else {
        primitive_iterator it;
        primitive own;
        for (primitives_start_all(&it, self); primitives_next(&it, &own);) {
            sweep_against_all(w, &own, move, near, first);
            sweep_seams(w, self, &own, move, near, first);
        }
    }
    if (w->blocks.count == 0)
        return false;
    rank_blocks(w);
    if (first->corner && !w->blocks.items[0].is_curve)
        correct_for_seams(w, self, move, near, first);
    return true;
}

/* A polygon may be thinner than a step, so being outside it is not enough. Rounding must not have
 * led across it, or behind its face. */
static bool has_crossed(const primitive *own, const primitive *other, minkowski m, vec2l offset)
{
    impact found;
    m = minkowski_after(m, offset);
    return minkowski_bounds_gap(&m) <= TOUCH_GAP &&
           primitive_is_blocked(own, other, offset, &found) && !found.inside &&
           minkowski_distance(&m) <= TOUCH_GAP;
}

static bool primitive_enters(const primitive *own, vec2l offset, primitives near)
{
    for (size_t i = 0; i < near.count; i++) {
        minkowski m = minkowski_of(own, &near.items[i]);
        if (m.pair == &POLYGON_AND_ANY
                ? has_crossed(own, &near.items[i], m, offset)
                : !near.items[i].face && minkowski_overlaps_after(&m, offset) &&
                      !minkowski_overlaps(&m))
            return true;
    }
    return false;
}

static bool collider_enters(const collider *self, vec2l offset, primitives near)
{
    if (!self->parts)
        return primitive_enters(&self->whole, offset, near);
    primitive_iterator it;
    primitive own;
    for (primitives_start_all(&it, self); primitives_next(&it, &own);) {
        if (primitive_enters(&own, offset, near))
            return true;
    }
    return false;
}

vec2l whole_step_near(const collider *self, vec2d exact, vec2d normal, primitives near)
{
    /* A circle in a gap that it only just fits may have no free step nearby, and then backs off
     * toward where it began. A few steps back, it tries every rounding, since only one may keep it
     * off a slant that it was sliding along. */
    enum { FEW_STEPS = 3, USUAL_SIDES = 4 };
    const double length = max_d(fabs(exact.x), fabs(exact.y));
    const vec2d left = {-normal.y, normal.x}, right = {normal.y, -normal.x};
    const vec2d sides[] = {{0, 0},
                           normal,
                           left,
                           right,
                           vec2d_neg(normal),
                           vec2d_add(left, normal),
                           vec2d_add(right, normal),
                           vec2d_sub(left, normal),
                           vec2d_sub(right, normal)};
    for (int64_t back = 0; (double)back < length; back = 2 * back + 1) {
        vec2d at = back == 0 ? exact : vec2d_scale(exact, 1 - (double)back / length);
        for (size_t i = 0; i < (back < FEW_STEPS ? USUAL_SIDES : COUNT_OF(sides)); i++) {
            vec2l offset = vec2l_toward(at, sides[i]);
            if (!collider_enters(self, offset, near))
                return offset;
        }
    }
    return (vec2l){0, 0};
}

const hit *record_hits(worker *w, hit model, bool all, bool forced)
{
    for (const block *b = w->blocks.items; b != array_end(&w->blocks); b++) {
        model.other = b->other.slot;
        model.cell = b->other.cell;
        model.normal = normal_in_millionths(b->normal);
        if ((!all && !vec2d_equal(b->normal, w->blocks.items[0].normal)) ||
            has_hit(model.earlier, model.other, model.normal, model.time, forced))
            continue;
        model.point = point_before_face(&b->other, primitives_point(&b->own, &b->other), b->normal);
        hit *recorded = new_hit(w);
        if (recorded) {
            *recorded = model;
            model.earlier = recorded;
        }
    }
    return model.earlier;
}
