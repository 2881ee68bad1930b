#include "service/core/step/move/surroundings.h"

#include "service/core/step/move/barriers.h"
#include "service/core/step/move/stuck.h"
#include "service/core/step/state/pairs.h"

bool obstacles_add(const step *s, obstacle_array *found, const collider *self, primitives of_one)
{
    const size_t first = found->count;
    bool inside = false;
    primitive_iterator it;
    primitive own;
    for (primitives_start_all(&it, self); primitives_next(&it, &own);) {
        for (const primitive *other = of_one.items; other != array_end(&of_one); other++) {
            obstacle o = {minkowski_of(&own, other), *other, false,
                          body_at(&s->world->bodies, other->slot)->id};
            inside |= !other->face && minkowski_overlaps(&o.shape);
            if (found->count <= MAX_ESCAPE_PIECES)
                array_add(found, o);
        }
    }
    for (size_t i = first; i < found->count; i++)
        found->items[i].may_be_crossed = inside;
    return inside;
}

bool obstacles_list(step *s, obstacle_array *found, uint32_t index, int64_t range)
{
    const aabb area = aabb_grown(body_of(s, index)->box, range);
    const bool with_actors =
        s->world->census.solid_actors > 0 && body_of(s, index)->flags & IS_ACTOR;
    if (with_actors)
        pairs_widen(s, index, area);
    primitives near = blockers_along(s->workers, index, &(swept_aabb){.box = area}, with_actors);
    collider self = collider_of(s, index);
    self.whole.face = COLLIDE_NO_DIRECTION;

    bool inside = false;
    found->count = 0;
    for (size_t first = 0, end = 0; first < near.count; first = end) {
        while (end < near.count && near.items[end].slot == near.items[first].slot)
            end++;
        if (!is_crushing(s, near.items[first].slot, index))
            inside |= obstacles_add(s, found, &self, (primitives){near.items + first, end - first});
    }
    return inside;
}

surroundings surroundings_of(const step *s, const obstacle_array *found, uint32_t index,
                             int64_t range)
{
    return (surroundings){found->items, found->count,
                          aabb_moved_saturating(positions_in_range(definition_of(s, index)->bounds),
                                                vec2l_neg(vec2l_of(position_of(s, index)))),
                          range};
}
