/* All that lies along the line is tested as one shape, so the seam between two walls is no way
 * through. */
#include "service/core/query/cover.h"

#include "service/core/geometry/seams.h"

typedef struct gathering {
    uint64_t target;
    swept_aabb line;
    cover_array *found;
} gathering;

static bool gather(void *context, const seen_body *seen)
{
    gathering *g = context;
    primitive_iterator it;
    primitive part;
    if (seen->id == g->target)
        return true;
    for (primitives_start(&it, &seen->shape, &g->line); primitives_next(&it, &part);) {
        if (!array_push(g->found, part))
            return false;
    }
    return true;
}

/* A hit's point on a curve may have been rounded to just inside it, and counts as on it. */
static vec2d start_of_line(vec2 pos, const cover_array *near)
{
    const primitive point = primitive_filling(aabb_of_point(pos), PRIMITIVE_BOX);
    for (const primitive *p = near->items; p != array_end(near); p++) {
        const minkowski m = minkowski_of(&point, p);
        vec2d out;
        if (primitive_is_curved(p) && minkowski_overlaps(&m) &&
            minkowski_depth(&m, &out) <= TOUCH_GAP)
            return vec2d_add(vec2d_of(vec2l_of(pos)), vec2d_scale(out, TOUCH_GAP));
    }
    return vec2d_of(vec2l_of(pos));
}

bool find_cover(view *v, view_search *search, const collide_query *query, const target *behind,
                cover_array *room, bool *is_covered)
{
    const vec2d from = vec2d_of(vec2l_of(query->pos));
    gathering g = {behind->id,
                   {aabb_grown(aabb_of_point(query->pos), 2 + TOUCH_GAP),
                    vec2l_nearest(vec2d_sub(behind->centre, from))},
                   room};
    view_search along = *search;
    along.mask = query->cover;
    along.handle = gather;
    along.context = &g;
    room->count = 0;
    if (!view_find(v, &g.line, &along))
        return false;
    search->looked_at = along.looked_at + room->count;
    search->masked_out = along.masked_out;

    shape_parts parts;
    const collider all = collider_of_primitives((primitives){room->items, room->count}, &parts);
    *is_covered = collider_is_crossed(&all, start_of_line(query->pos, room), behind->centre);
    return true;
}
