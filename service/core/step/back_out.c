#include "service/core/step/back_out.h"

#include "service/core/geometry/contact.h"
#include "service/core/geometry/seams.h"
#include "service/core/step/move/move.h"
#include "service/core/step/move/stuck.h"

/* The centre of a compound or a concave polygon may be no part of it. */
static bool overlaps_wall_of(step *s, uint32_t index, primitives near, const primitive_array *held)
{
    const collider own = collider_of(s, index);
    if (!own.parts)
        return true;
    primitive_array pieces = IN_ARENA(step_scratch(s));
    for (const primitive *p = near.items; p != array_end(&near); p++) {
        const primitive *same = held->items;
        while (same != array_end(held) && same->slot != p->slot)
            same++;
        if (same != array_end(held) && !p->face)
            array_add(&pieces, *p);
    }
    return overlaps_primitives(&own, (primitives){pieces.items, pieces.count});
}

/* On a seam between walls, it is that of the lowest id. */
static bool find_wall_at_centre(step *s, uint32_t index, primitive *wall)
{
    const body_table *all = &s->world->bodies;
    const aabb box = body_of(s, index)->box;
    const vec2d centre = {((double)box.x0 + box.x1) / 2, ((double)box.y0 + box.y1) / 2};
    const primitives near = blockers_along(s->workers, index, &(swept_aabb){.box = box}, false);
    const primitive origin = primitive_filling((aabb){0}, PRIMITIVE_BOX);
    primitive_array holding = IN_ARENA(step_scratch(s));
    for (const primitive *p = near.items; p != array_end(&near); p++) {
        const minkowski m = minkowski_of_whole(&origin, p);
        if (p->face || !(body_at(all, p->slot)->flags & IS_WALL) ||
            !minkowski_meet(&m, &(meet_query){centre, centre, .rule = MEET_GRAZE}, &(impact){0}))
            continue;
        if (holding.count == 0 || body_at(all, p->slot)->id < body_at(all, wall->slot)->id)
            *wall = *p;
        array_add(&holding, *p);
    }
    shape_parts room;
    const collider walls =
        collider_of_primitives((primitives){holding.items, holding.count}, &room);
    return collider_holds_point(&walls, centre) && overlaps_wall_of(s, index, near, &holding);
}

embedding embedding_of(step *s, uint32_t index, primitive *wall)
{
    const uint32_t slot = slot_of(s, index);
    if (!find_wall_at_centre(s, index, wall))
        return NOT_EMBEDDED;
    /* The last tick left it there. By now it may have stopped or bounced, and lost its way back. */
    if (contact_is_open(&s->world->contacts, slot, wall->slot) && !was_reshaped(s, slot) &&
        !was_reshaped(s, wall->slot) &&
        !contact_transient(&s->world->contacts, contact_key(slot, wall->slot)))
        return STAYS_EMBEDDED;
    return vec2_is_zero(s->motions.moves[index].move) ? NOT_EMBEDDED : BACKS_OUT;
}

void hit_from_inside(step *s, uint32_t index, const primitive *wall)
{
    worker *w = s->workers;
    vec2 *move = &s->motions.moves[index].move;
    if (vec2_is_zero(*move))
        return;
    const aabb box = body_of(s, index)->box;
    const primitive centre =
        primitive_filling(aabb_of_point(aabb_meeting_point(box, box)), PRIMITIVE_BOX);
    const block by = {centre, *wall, .normal = vec2d_unit(vec2d_of(vec2l_neg(vec2l_of(*move))))};
    *move = (vec2){0, 0};
    w->blocks.count = 0;
    if (array_push(&w->blocks, by))
        move_redirect(w, index, 0, 0, response_of(body_of(s, index)->flags), false);
}
