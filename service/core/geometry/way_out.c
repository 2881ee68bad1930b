/* Among boxes, the nearest free place is level with the body or flush with some box in x, and the
 * same in y. So for each such x, the search goes both ways along y until it is free. */
#include "service/core/geometry/way_out.h"

#include "service/core/geometry/boxes.h"
#include "service/core/geometry/contact.h"
#include "service/core/geometry/face.h"

typedef struct way_search {
    const surroundings *s;
    vec2d middle;
    bool is_middle_free;
    bool found;
    vec2l best;
} way_search;

static bool is_better(vec2l way, vec2l best)
{
    if (squared_length(way) != squared_length(best))
        return squared_length(way) < squared_length(best);
    if (abs_l(way.x) != abs_l(best.x))
        return abs_l(way.x) > abs_l(best.x);
    return way.x != best.x ? way.x < best.x : way.y < best.y;
}

static bool is_worth_trying(const way_search *search, vec2l way)
{
    int64_t range = search->s->range;
    aabb allowed = search->s->allowed;
    return way.x >= allowed.x0 && way.x <= allowed.x1 && way.y >= allowed.y0 &&
           way.y <= allowed.y1 && squared_length(way) <= (uint64_t)(range * range) &&
           (!search->found || is_better(way, search->best));
}

/* Whether the body would still be inside the obstacle, which `after` then describes. */
static bool holds_after(const obstacle *o, vec2l way, minkowski *after)
{
    *after = minkowski_after(o->shape, way);
    return !o->other.face && minkowski_overlaps(after);
}

/* For a place where no obstacle holds it. */
static bool is_in_a_seam(const surroundings *s, vec2l way)
{
    if (s->seamed.count == 0)
        return false;
    const collider there = collider_moved(s->self, way);
    return overlaps_primitives(&there, s->seamed);
}

/* A seam goes on at most until a primitive beside it ends. */
static int64_t exit_from_seam(const surroundings *s, vec2l way, collide_direction direction)
{
    int64_t least = INT32_MAX;
    for (const obstacle *o = s->obstacles; o < s->obstacles + s->count; o++) {
        const minkowski after = minkowski_after(o->shape, way);
        if (minkowski_touches(&after))
            least = min_l(least, box_exit(&after, direction));
    }
    return max_l(least, 1);
}

static double area_of(aabb box)
{
    return (double)aabb_width(box) * (double)aabb_height(box);
}

/* A point that is well inside the largest primitive. The centre of the bounds may be outside all.
 */
static vec2d middle_of(const collider *self)
{
    primitive largest = {0};
    primitive part;
    primitive_iterator it;
    for (primitives_start_all(&it, self); primitives_next(&it, &part);) {
        if (area_of(part.box) >= area_of(largest.box))
            largest = part;
    }
    const aabb box = largest.box;
    if (!largest.polygon)
        return (vec2d){((double)box.x0 + box.x1) / 2, ((double)box.y0 + box.y1) / 2};
    vec2d sum = {0, 0};
    for (uint32_t i = 0; i < largest.polygon->count; i++)
        sum = vec2d_add(sum, (vec2d){largest.polygon->corners[i].x, largest.polygon->corners[i].y});
    const double count = largest.polygon->count;
    return (vec2d){box.x0 + largest.radius + sum.x / count,
                   box.y0 + largest.radius + sum.y / count};
}

/* Touching counts, so that it cannot go along a seam. */
static bool middle_meets_barrier(const way_search *search, vec2l from, vec2l to)
{
    const surroundings *s = search->s;
    const primitive origin = primitive_filling((aabb){0}, PRIMITIVE_BOX);
    const meet_query line = {vec2d_add(search->middle, vec2d_of(from)),
                             vec2d_add(search->middle, vec2d_of(to)), .rule = MEET_GRAZE};
    for (const obstacle *o = s->obstacles; o < s->obstacles + s->count; o++) {
        const minkowski m = minkowski_of_whole(&origin, &o->other);
        if (o->may_be_crossed && o->is_barrier && !o->other.face &&
            minkowski_meet(&m, &line, &(impact){0}))
            return true;
    }
    return false;
}

static bool is_clear(const way_search *search, vec2l from, vec2l to)
{
    const surroundings *s = search->s;
    for (const obstacle *o = s->obstacles; o < s->obstacles + s->count; o++) {
        const minkowski there = minkowski_after(o->shape, from);
        impact found;
        if (!o->may_be_crossed && !minkowski_overlaps(&there) &&
            minkowski_sweep(&there, vec2l_sub(to, from), &found) &&
            (!o->other.face || face_has_normal(&o->other, found.normal)))
            return false;
    }
    return !search->is_middle_free || !middle_meets_barrier(search, from, to);
}

static bool is_clear_by(const way_search *search, vec2l turn, vec2l way)
{
    return is_clear(search, (vec2l){0, 0}, turn) && is_clear(search, turn, way);
}

static void accept_unless_it_crosses(way_search *search, vec2l way)
{
    if (search->s->may_turn ? way.x != 0 && way.y != 0 &&
                                  (is_clear_by(search, (vec2l){way.x, 0}, way) ||
                                   is_clear_by(search, (vec2l){0, way.y}, way))
                            : is_clear(search, (vec2l){0, 0}, way)) {
        search->found = true;
        search->best = way;
    }
}

static void try_along(way_search *search, vec2l way, collide_direction direction)
{
    const surroundings *s = search->s;
    for (int jump = 0; jump < MAX_EXIT_JUMPS && is_worth_trying(search, way); jump++) {
        int64_t further = 0;
        for (const obstacle *o = s->obstacles; o < s->obstacles + s->count; o++) {
            minkowski after;
            if (holds_after(o, way, &after))
                further = max_l(further, minkowski_exit(&after, direction));
        }
        if (further == 0 && is_in_a_seam(s, way))
            further = exit_from_seam(s, way, direction);
        if (further == 0) {
            accept_unless_it_crosses(search, way);
            return;
        }
        way = vec2l_add(way, direction_steps(direction, further));
    }
}

/* A curve is left along its normal, which may lead into the next one, and so on. Bodies come in no
 * set order, so between equal depths the lowest id counts. */
static void try_along_normals(way_search *search)
{
    const surroundings *s = search->s;
    vec2l way = {0, 0};
    for (int jump = 0; jump < MAX_BLOCKS && is_worth_trying(search, way); jump++) {
        double deepest = -1;
        uint64_t id = 0;
        vec2d outward = {0, 0};
        for (const obstacle *o = s->obstacles; o < s->obstacles + s->count; o++) {
            minkowski after;
            vec2d normal = {0, 0};
            double depth =
                holds_after(o, way, &after) ? max_d(minkowski_depth(&after, &normal), 0.5) : -1;
            if (depth > deepest || (depth == deepest && o->id < id)) {
                id = o->id;
                deepest = depth;
                outward = normal;
            }
        }
        if (deepest < 0) {
            if (!is_in_a_seam(s, way))
                accept_unless_it_crosses(search, way);
            return;
        }
        way = vec2l_add(way, steps_along(outward, deepest));
    }
}

/* The next x beyond `from`, going one way, at which the body is flush with something. */
static int64_t next_shift(const surroundings *s, int64_t from, bool rising)
{
    int64_t next = rising ? INT64_MAX : -INT64_MAX;
    for (const obstacle *o = s->obstacles; o < s->obstacles + s->count; o++) {
        if (rising && o->shape.x1 > from)
            next = min_l(next, o->shape.x1);
        if (!rising && o->shape.x0 < from)
            next = max_l(next, o->shape.x0);
    }
    return next;
}

bool shortest_way_out(const surroundings *s, vec2l *way)
{
    way_search search = {s, .middle = middle_of(&s->self)};
    search.is_middle_free = !middle_meets_barrier(&search, (vec2l){0, 0}, (vec2l){0, 0});
    for (collide_direction direction = COLLIDE_MINUS_X; direction <= COLLIDE_PLUS_Y; direction++)
        try_along(&search, (vec2l){0, 0}, direction);
    for (int rising = 0; rising < 2; rising++) {
        vec2l shift = {0, 0};
        for (int tries = 0; tries < MAX_ESCAPE_SHIFTS / 2; tries++) {
            shift.x = next_shift(s, shift.x, rising);
            if (!is_worth_trying(&search, shift))
                break;
            try_along(&search, shift, COLLIDE_MINUS_Y);
            try_along(&search, shift, COLLIDE_PLUS_Y);
        }
    }
    try_along_normals(&search);
    *way = search.best;
    return search.found;
}

bool way_out_along(const surroundings *s, vec2d direction, vec2l *way)
{
    const way_search search = {.s = s};
    const double beyond = (double)s->range + 1;
    double gone = 0;
    *way = (vec2l){0, 0};
    for (int jump = 0; jump < MAX_EXIT_JUMPS && is_worth_trying(&search, *way); jump++) {
        /* It comes back from beyond the range to find where each obstacle ends. */
        const meet_query back = {vec2d_scale(direction, beyond), .rule = MEET_OVERLAP};
        double next = -1;
        for (const obstacle *o = s->obstacles; o < s->obstacles + s->count; o++) {
            minkowski after;
            impact found = {.share = 1};
            if (!holds_after(o, *way, &after))
                continue;
            next = max_d(next, gone);
            if (minkowski_meet(&o->shape, &back, &found))
                next = max_d(next, beyond * (1 - found.share));
        }
        if (next < 0 && !is_in_a_seam(s, *way))
            return true;
        gone = max_d(next, gone + 0.5);
        *way = vec2l_nearest(vec2d_scale(direction, gone));
    }
    return false;
}
