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

/* A hit's point on a curve may have been rounded to just inside it, and counts as on it. Curves are
 * found in no set order, so of several it leaves the deepest. */
static vec2d start_of_line(vec2 pos, const cover_array *near)
{
    const primitive point = primitive_filling(aabb_of_point(pos), PRIMITIVE_BOX);
    double deepest = -1;
    vec2d way = {0, 0};
    for (const primitive *p = near->items; p != array_end(near); p++) {
        const minkowski m = minkowski_of(&point, p);
        if (!primitive_is_curved(p) || !minkowski_overlaps(&m))
            continue;
        vec2d out;
        const double depth = minkowski_depth(&m, &out);
        if (depth <= TOUCH_GAP &&
            (depth == deepest ? normal_precedes(out, way) : depth > deepest)) {
            deepest = depth;
            way = out;
        }
    }
    return vec2d_add(vec2d_of(vec2l_of(pos)), vec2d_scale(way, TOUCH_GAP));
}

bool find_cover(view *v, view_search *search, const collide_query *query, const target *behind,
                cover_room *room, bool *is_covered)
{
    cover_array *near = &room->near;
    const vec2d from = vec2d_of(vec2l_of(query->pos));
    gathering g = {behind->id,
                   {aabb_grown(aabb_of_point(query->pos), 2 + TOUCH_GAP),
                    vec2l_nearest(vec2d_sub(behind->centre, from))},
                   near};
    view_search along = *search;
    along.mask = query->cover;
    along.handle = gather;
    along.context = &g;
    near->count = 0;
    if (!view_find(v, &g.line, &along))
        return false;
    search->looked_at = along.looked_at + near->count;
    search->masked_out = along.masked_out;

    const vec2d start = start_of_line(query->pos, near);
    room->grazes.count = 0;
    for (const primitive *p = near->items; p != array_end(near); p++) {
        graze found;
        if (find_graze(p, start, behind->centre, &found) && !array_push(&room->grazes, found))
            return false;
    }
    shape_parts parts;
    const collider all = collider_of_primitives((primitives){near->items, near->count}, &parts);
    *is_covered = collider_is_crossed(&all, start, behind->centre) ||
                  grazes_pinch(room->grazes.items, room->grazes.count);
    return true;
}
