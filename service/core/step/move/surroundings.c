#include "service/core/step/move/surroundings.h"

#include "service/core/geometry/contact.h"
#include "service/core/geometry/seams.h"
#include "service/core/step/move/barriers.h"
#include "service/core/step/move/stuck.h"
#include "service/core/step/state/pairs.h"

static bool is_in_seam_from(const obstacle_list *found, size_t first, const collider *self)
{
    const size_t count = found->seamed.count - first;
    return count > 0 && overlaps_primitives(self, (primitives){found->seamed.items + first, count});
}

bool obstacles_add(const step *s, obstacle_list *found, const collider *self, primitives of_one)
{
    const size_t first = found->pairs.count;
    const size_t first_seamed = found->seamed.count;
    bool inside = false;
    bool is_seamed = false;
    primitive_iterator it;
    primitive own;
    for (primitives_start_all(&it, self); primitives_next(&it, &own);) {
        for (const primitive *other = of_one.items; other != array_end(&of_one); other++) {
            const body *owner = body_at(&s->world->bodies, other->slot);
            obstacle o = {minkowski_of(&own, other), *other,
                          .is_barrier = owner->flags & IS_BARRIER, .id = owner->id};
            is_seamed |= may_meet_in_seam(&own, other);
            inside |= !other->face && minkowski_overlaps(&o.shape);
            if (found->pairs.count <= MAX_ESCAPE_PIECES)
                array_add(&found->pairs, o);
        }
    }
    for (const primitive *other = of_one.items; is_seamed && other != array_end(&of_one); other++) {
        if (!other->face)
            array_add(&found->seamed, *other);
    }
    inside = inside || is_in_seam_from(found, first_seamed, self);
    for (size_t i = first; i < found->pairs.count; i++)
        found->pairs.items[i].may_be_crossed = inside;
    return inside;
}

bool obstacles_find(step *s, obstacle_list *found, uint32_t index, int64_t range)
{
    const aabb area = aabb_grown(body_of(s, index)->box, range);
    const bool with_actors =
        s->world->census.solid_actors > 0 && body_of(s, index)->flags & IS_ACTOR;
    if (with_actors)
        pairs_widen(s, index, area);
    primitives near = blockers_along(s->workers, index, &(swept_aabb){.box = area}, with_actors);
    const collider self = two_way_collider_of(s, index);

    bool inside = false;
    obstacles_clear(found);
    for (size_t first = 0, end = 0; first < near.count; first = end) {
        while (end < near.count && near.items[end].slot == near.items[first].slot)
            end++;
        if (!is_crushing(s, near.items[first].slot, index))
            inside |= obstacles_add(s, found, &self, (primitives){near.items + first, end - first});
    }
    /* In a seam between two walls, it may cross neither. */
    return inside || is_in_seam_from(found, 0, &self);
}

surroundings surroundings_of(const step *s, const obstacle_list *found, uint32_t index,
                             int64_t range)
{
    return (surroundings){found->pairs.items,
                          found->pairs.count,
                          aabb_moved_saturating(positions_in_range(definition_of(s, index)->bounds),
                                                vec2l_neg(vec2l_of(position_of(s, index)))),
                          range,
                          two_way_collider_of(s, index),
                          {found->seamed.items, found->seamed.count},
                          .may_turn = false};
}
