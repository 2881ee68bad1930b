#include "service/core/step/contacts/couple.h"

#include "service/core/geometry/boxes.h"
#include "service/core/step/move/barriers.h"
#include "service/core/step/state/pairs.h"

bool couple_of_pair(const step *s, const pair *p, couple *c)
{
    const bool is_swapped = body_of(s, p->a)->flags & IS_PLATFORM;
    c->pair = p;
    c->own = is_swapped ? p->b : p->a;
    c->other = is_swapped ? p->a : p->b;
    c->own_slot = slot_of(s, c->own);
    c->other_slot = slot_of(s, c->other);
    c->by_area = (body_of(s, p->a)->flags | body_of(s, p->b)->flags) & IS_SENSOR;
    c->of_own.shape = collider_of(s, c->own);
    c->of_other.shape = collider_of(s, c->other);
    return !c->of_other.shape.whole.face ||
           keep_faces_for(s, c->own, &c->of_other.shape, origin_box(s, c->other));
}

bool couple_with_barrier(const step *s, uint32_t index, uint32_t slot, couple *c)
{
    c->pair = NULL;
    c->own = index;
    c->other = NO_INDEX;
    c->own_slot = slot_of(s, index);
    c->other_slot = slot;
    c->by_area = body_of(s, index)->flags & IS_SENSOR;
    c->of_own.shape = two_way_collider_of(s, index);
    bool is_in_a_pair = body_at(&s->world->bodies, slot)->flags & IS_PLATFORM &&
                        state_of_slot(s, slot) & IS_MOVING_PLATFORM;
    return !is_in_a_pair && barrier_for(s, index, slot, &c->of_other.shape);
}

static void colliders_at_origin(const step *s, const couple *c, collider *own, collider *other)
{
    *own = collider_moved(c->of_own.shape, offset_to(s, c->own, origin_of(s, c->own)));
    *other = c->of_other.shape;
    if (c->pair)
        collider_move(other, offset_to(s, c->other, origin_of(s, c->other)));
}

static bool couple_began_touching(const step *s, const couple *c)
{
    collider own;
    collider other;
    colliders_at_origin(s, c, &own, &other);
    return colliders_in_contact(&own, &other, c->by_area);
}

static bool touch_at_origin(const step *s, const couple *c, touch *first)
{
    collider own;
    collider other;
    colliders_at_origin(s, c, &own, &other);
    if (!colliders_in_contact(&own, &other, c->by_area))
        return false;
    *first = (touch){0, colliders_penetration(&own, &other)};
    return true;
}

static bool touch_on_paths(const step *s, const couple *c, touch *first)
{
    meeting met;
    if (!colliders_meet(&c->of_own, &c->of_other,
                        (meeting_query){.rule = c->by_area ? MEET_OVERLAP : MEET_TOUCH}, &met))
        return false;
    *first = (touch){met.time, {met.normal, 0, primitives_point(&met.a, &met.b)}};
    if (met.time == 0 && (met.inside || c->of_own.shape.parts || c->of_other.shape.parts))
        touch_at_origin(s, c, first);
    return true;
}

/* Forced movement that is spread over the tick would cut the corners of walls that were never
 * touched, and would run ahead of the platform that caused it. So those cases leave it out. */
static bool touch_on_the_way(const step *s, couple *c, touch *first)
{
    path *own = &c->of_own.path;
    path *other = &c->of_other.path;
    if (!c->pair) {
        (body_of(s, c->own)->flags & PASSES ? whole_path : walked_path)(s, c->own, own);
        path_straight(other, (vec2l){0, 0}, (vec2l){0, 0});
        return touch_on_paths(s, c, first);
    }

    /* Actors that pass through each other meet on their requested paths too, if they can. */
    if (body_of(s, c->own)->flags & body_of(s, c->other)->flags & IS_ACTOR) {
        walked_path(s, c->own, own);
        walked_path(s, c->other, other);
        bool found = touch_on_paths(s, c, first);
        if (found || c->pair->flags & (PAIR_PUSHES | PAIR_BLOCKS))
            return found;
    }
    vec2l began = offset_to(s, c->own, origin_of(s, c->own));
    if (c->pair->flags & PAIR_MET)
        path_straight(own, began, began);
    else
        whole_path(s, c->own, own);
    whole_path(s, c->other, other);
    return touch_on_paths(s, c, first);
}

/* A hit is a touch, even where rounding has left the paths a step apart. */
static inline bool touch_by_hits(const step *s, uint32_t index, uint32_t slot, double sign,
                                 bool found, touch *first)
{
    for (const hit *h = latest_hit(s, index); h; h = h->earlier) {
        if (h->other != slot || (found && h->time > millionths(first->time)))
            continue;
        /* A path that has been rounded at the hit gives a worse normal than the hit itself. */
        if (!found || first->time != 0 || first->at.depth == 0)
            *first = (touch){
                (double)h->time / COLLIDE_ONE,
                {vec2d_scale(vec2d_of(vec2l_of(h->normal)), sign / COLLIDE_ONE), 0, h->point}};
        found = true;
    }
    return found;
}

/* Whether a box's first leg ends in a hit on the wall, and has nothing of that wall on the near
 * side of the face that it hit. Then the hit is the first touch, and the path need not be searched.
 * That saves a tenth of a tick of bullets. A portable world has no such lists, and always searches.
 */
static bool is_first_touch_a_hit(const step *s, const couple *c)
{
    enum { NEEDED = IS_BENT | HAS_LEGS | WALLS_LISTED | WALLS_ARE_BOXES };
    const awake_body *b = body_of(s, c->own);
    if (c->pair || !s->barriers.surveyed || (b->state & NEEDED) != NEEDED ||
        (b->flags & (SHAPE_IS_BOX | PASSES | NEEDS_SCALAR)) != SHAPE_IS_BOX)
        return false;
    const notes *noted = notes_of(s, c->own);
    const hit *struck = noted->legs[1].hits;
    if (!struck || struck->earlier || struck->other != c->other_slot || noted->legs[0].hits ||
        !vec2_equal(noted->legs[0].corner, base_of(s, c->own)) || noted->legs[0].on_ground)
        return false;

    const unsigned ahead = side_opposite(side_of(vec2d_of(vec2l_of(struck->normal))));
    const aabb began = aabb_moved(b->box, offset_to(s, c->own, noted->legs[0].corner));
    const vec2l move = vec2l_between(noted->legs[0].corner, noted->legs[1].corner);
    const aabb passed = swept_bounds((swept_aabb){began, move});
    bool is_clear = steps_toward(move, direction_of_side(ahead)) > 0;
    for (const primitive *p = noted->walls; p < noted->walls + noted->wall_count; p++) {
        const quad entries = quad_entries(quad_load(&passed), quad_load(&p->box));
        is_clear &= (quad_signs(entries) != 0) | (entries[ahead] == 0);
    }
    return is_clear;
}

static bool find_first_touch(const step *s, couple *c, touch *first)
{
    /* A circle that has just come up through a one-way face may rest a step or two above it. */
    bool found = !is_first_touch_a_hit(s, c) &&
                 (touch_on_the_way(s, c, first) ||
                  (c->of_other.shape.whole.face && touch_at_origin(s, c, first)));
    found = touch_by_hits(s, c->own, c->other_slot, 1, found, first);
    return c->pair ? touch_by_hits(s, c->other, c->own_slot, -1, found, first) : found;
}

/* Two that pushed each other have touched, even if their requested paths never met. */
static inline bool touch_by_pushing(const pair *p, const primitive *own, const primitive *other,
                                    finding *found)
{
    if (found->touching || !p || !(have_pushed(p) || p->flags & PAIR_TOUCHED))
        return false;
    found->first = (touch){1, {pair_normal(p), 0, primitives_point(own, other)}};
    return true;
}

void examine_couple(const step *s, couple *c, finding *found)
{
    const body_table *all = &s->world->bodies;
    const collider *own = &c->of_own.shape;
    const collider *other = &c->of_other.shape;
    found->own = c->own;
    found->other = c->other;
    found->has_first = !(found->was_lasting && couple_began_touching(s, c)) &&
                       (find_first_touch(s, c, &found->first) ||
                        touch_by_pushing(c->pair, &own->whole, &other->whole, found));
    const bool own_is_a = body_at(all, c->own_slot)->id < body_at(all, c->other_slot)->id;
    if (found->touching) {
        found->at = own_is_a ? contact_penetration(own, other) : contact_penetration(other, own);
    } else if (found->has_first) {
        found->at = found->first.at;
        found->at.normal = own_is_a ? vec2d_neg(found->at.normal) : found->at.normal;
    }
}

static inline penetration boxes_penetration(aabb a, aabb b)
{
    const minkowski m = minkowski_of_boxes(a, b);
    penetration found = {.point = aabb_meeting_point(a, b)};
    found.depth = max_l((int64_t)box_depth(&m, &found.normal), 0);
    return found;
}

static inline aabb box_on_the_way(aabb box, vec2l back, vec2 move, double time)
{
    return aabb_moved(
        box, vec2l_nearest(vec2d_add(vec2d_of(back), vec2d_scale(vec2d_of(vec2l_of(move)), time))));
}

/* A portable world never takes this way, so the tests hold it to the general one. */
bool examine_boxes(const step *s, const pair *p, finding *found)
{
    const awake_body *a = body_of(s, p->a);
    const awake_body *b = body_of(s, p->b);
    /* A platform's push may have given one a hit on the other, and a second brought it back. */
    const uint32_t hits = s->motions.kinds & IS_PLATFORM ? HAS_HITS : 0;
    if ((p->flags & (PAIR_SHAPES | PAIR_PUSHES)) != (SHAPE_IS_BOX | PAIR_PUSHES) ||
        (a->state | b->state) & (IS_BENT | HAS_OWN_ORIGIN | WENT_FAR | hits) ||
        s->world->settings.down || s->world->simd == SIMD_NONE)
        return false;
    const motion of_a = s->motions.moves[p->a];
    const motion of_b = s->motions.moves[p->b];
    const vec2l back_a = vec2l_between(a->corner, of_a.base);
    const vec2l back_b = vec2l_between(b->corner, of_b.base);
    const minkowski began =
        minkowski_after(minkowski_of_boxes(a->box, b->box), vec2l_sub(back_a, back_b));
    const real_box seen = box_seen_from(&began, (vec2d){0, 0}, 0);
    impact met;
    found->own = p->a;
    found->other = p->b;
    if (found->was_lasting && minkowski_touches(&began)) {
        found->has_first = false;
    } else if (!box_meet_bounds(&seen, vec2d_of(vec2l_between(of_b.move, of_a.move)), MEET_TOUCH,
                                &met)) {
        const primitive own = primitive_filling(a->box, PRIMITIVE_BOX);
        const primitive other = primitive_filling(b->box, PRIMITIVE_BOX);
        found->has_first = touch_by_pushing(p, &own, &other, found);
    } else {
        const aabb own = box_on_the_way(a->box, back_a, of_a.move, met.share);
        const aabb other = box_on_the_way(b->box, back_b, of_b.move, met.share);
        found->has_first = true;
        found->first.time = met.share;
        found->first.at = met.inside ? boxes_penetration(own, other)
                                     : (penetration){met.normal, 0, aabb_meeting_point(own, other)};
    }
    if (found->touching) {
        found->at = boxes_penetration(b->box, a->box);
    } else if (found->has_first) {
        found->at = found->first.at;
        found->at.normal = vec2d_neg(found->at.normal);
    }
    return true;
}
