/* The end of step 7: children follow their parents. */
#include "service/core/step/stages.h"
#include "service/core/step/state/pairs.h"

static void follow_parent(step *s, uint32_t index, uint32_t parent)
{
    const definition *def = definition_of(s, index);
    const vec2l relative = vec2l_of(extra_of(&s->world->bodies, slot_of(s, index))->own.relative);
    const vec2l offset = vec2l_add(
        relative, vec2l_between(aabb_min(definition_of(s, parent)->bounds), aabb_min(def->bounds)));
    const vec2l wanted = vec2l_add(vec2l_of(body_of(s, parent)->corner), offset);

    awake_body *b = body_of(s, index);
    move_box_to(b, nearest_corner_in_range(def, wanted));
    b->from = nearest_corner_in_range(def, vec2l_add(vec2l_of(origin_of(s, parent)), offset));
    s->motions.moves[index] = (motion){b->from, vec2_add(b->corner, vec2l_neg(vec2l_of(b->from)))};
    b->state |= body_of(s, parent)->state & (HAS_JUMPED | IS_BENT | WAS_FORCED);
    b->state |= wanted.x != b->corner.x || wanted.y != b->corner.y ? IS_AT_EDGE : 0;
    b->state |= fits_kernels(vec2l_between(b->from, b->corner)) ? 0 : WENT_FAR;

    path whole;
    whole_path(s, index, &whole);
    pairs_widen(s, index, path_bounds(&whole, b->box));
}

static void bring_children(step *s, uint32_t parent)
{
    const body_table *all = &s->world->bodies;
    for (uint32_t slot = extra_of(all, slot_of(s, parent))->first_child; slot != NO_INDEX;
         slot = extra_of(all, slot)->next_sibling) {
        uint32_t index = pairs_adopt(s, slot);
        if (index == NO_INDEX)
            return;
        follow_parent(s, index, parent);
        bring_children(s, index);
    }
}

void follow_parents(step *s, uint32_t kinds)
{
    if (s->world->census.children == 0)
        return;
    for (uint32_t index = 0; index < step_count(s); index++) {
        const awake_body *b = body_of(s, index);
        if (b->state & IS_AWAKE && b->flags & kinds && !(b->flags & IS_CHILD) &&
            (b->state & (HAS_JUMPED | IS_BENT) || !vec2_equal(b->corner, origin_of(s, index))))
            bring_children(s, index);
    }
}
