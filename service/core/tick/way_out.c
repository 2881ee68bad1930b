/* Among boxes, the nearest free place is level with the body or flush with some box in x, and the
 * same in y. So for each such x, the search goes both ways along y until it is free. */
#include "service/core/tick/way_out.h"

typedef struct way_search {
    const surroundings *s;
    bool found;
    wide best;
} way_search;

static bool is_better(wide way, wide best)
{
    if (squared_length(way) != squared_length(best))
        return squared_length(way) < squared_length(best);
    if (magnitude(way.x) != magnitude(best.x))
        return magnitude(way.x) > magnitude(best.x);
    return way.x != best.x ? way.x < best.x : way.y < best.y;
}

static bool is_worth_trying(const way_search *search, wide way)
{
    int64_t range = search->s->range;
    rect allowed = search->s->allowed;
    return way.x >= allowed.x0 && way.x <= allowed.x1 && way.y >= allowed.y0 &&
           way.y <= allowed.y1 && squared_length(way) <= (uint64_t)(range * range) &&
           (!search->found || is_better(way, search->best));
}

static bool holds(const obstacle *o, wide way)
{
    return !o->face && hull_overlaps(hull_after(o->hull, way));
}

static bool crosses_another(const surroundings *s, wide way)
{
    for (const obstacle *o = s->obstacles; o < s->obstacles + s->count; o++) {
        impact found;
        if (!o->leaving && !hull_overlaps(o->hull) && hull_sweep(o->hull, way, &found) &&
            (!o->face || faces(found.normal, o->face)))
            return true;
    }
    return false;
}

static void accept(way_search *search, wide way)
{
    if (!crosses_another(search->s, way)) {
        search->found = true;
        search->best = way;
    }
}

static void try_along(way_search *search, wide way, collide_direction direction)
{
    const surroundings *s = search->s;
    wide unit = wide_nearest(direction_normal(direction));
    for (int jump = 0; jump < MAX_EXIT_JUMPS && is_worth_trying(search, way); jump++) {
        int64_t further = 0;
        for (const obstacle *o = s->obstacles; o < s->obstacles + s->count; o++) {
            if (holds(o, way))
                further = most(further, hull_exit(hull_after(o->hull, way), direction));
        }
        if (further == 0) {
            accept(search, way);
            return;
        }
        way = wide_plus(way, (wide){unit.x * further, unit.y * further});
    }
}

/* A curve is left along its normal, which may lead into the next one, and so on. */
static void try_along_normals(way_search *search)
{
    const surroundings *s = search->s;
    wide way = {0, 0};
    for (int jump = 0; jump < MAX_BLOCKS && is_worth_trying(search, way); jump++) {
        double deepest = -1;
        real outward = {0, 0};
        for (const obstacle *o = s->obstacles; o < s->obstacles + s->count; o++) {
            real normal = {0, 0};
            double depth =
                holds(o, way) ? greater(hull_depth(hull_after(o->hull, way), &normal), 0.5) : -1;
            if (depth > deepest) {
                deepest = depth;
                outward = normal;
            }
        }
        if (deepest < 0) {
            accept(search, way);
            return;
        }
        way = wide_plus(way, wide_toward(real_times(outward, deepest), outward));
    }
}

/* The next x beyond `from`, going one way, at which the body is flush with something. */
static int64_t next_shift(const surroundings *s, int64_t from, bool rising)
{
    int64_t next = rising ? INT64_MAX : -INT64_MAX;
    for (const obstacle *o = s->obstacles; o < s->obstacles + s->count; o++) {
        if (rising && o->hull.x1 > from)
            next = least(next, o->hull.x1);
        if (!rising && o->hull.x0 < from)
            next = most(next, o->hull.x0);
    }
    return next;
}

bool shortest_way_out(const surroundings *s, wide *way)
{
    way_search search = {.s = s};
    for (collide_direction direction = COLLIDE_MINUS_X; direction <= COLLIDE_PLUS_Y; direction++)
        try_along(&search, (wide){0, 0}, direction);
    for (int rising = 0; rising < 2; rising++) {
        wide shift = {0, 0};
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
