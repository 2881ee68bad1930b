#include "service/core/geometry/outline.h"

#include "proto/base/error.h"
#include "service/core/geometry/turn.h"

static void add_corner(outline *o, vec2 corner)
{
    o->is_cut[o->count] = false;
    o->corners[o->count++] = corner;
}

static bool is_flat(const vec2 *corners, int count)
{
    int other = 0;
    for (int i = 1; i < count; i++) {
        if (turn_at(corners[0], corners[other], corners[i]) != 0)
            return false;
        other = vec2_equal(corners[0], corners[i]) ? other : i;
    }
    return true;
}

/* The convex hull, by gift wrapping. */
static void wrap(const vec2 *corners, int count, outline *out)
{
    vec2 first = corners[0];
    for (int i = 1; i < count; i++)
        first = corner_precedes(corners[i], first) ? corners[i] : first;
    out->count = 0;
    vec2 at = first;
    do {
        add_corner(out, at);
        vec2 next = at;
        for (int i = 0; i < count; i++) {
            const int128 side = turn_at(at, next, corners[i]);
            const vec2l on = vec2l_between(next, corners[i]);
            if (side < 0 || (side == 0 && exact_dot(vec2l_between(at, corners[i]), on) > 0))
                next = corners[i];
        }
        at = next;
    } while (!vec2_equal(at, first));
}

/* For corners that are all in line. */
static void thicken(const vec2 *corners, int count, outline *out)
{
    wrap(corners, count, out);
    const vec2 from = out->corners[0];
    const vec2 to = out->corners[out->count - 1];
    const aabb bounds = segment_bounds(from, to);
    const vec2l aside = aabb_width(bounds) >= aabb_height(bounds) ? (vec2l){0, 1} : (vec2l){1, 0};
    const vec2 end = out->count > 1 ? to : vec2_saturated((vec2l){to.x + INT64_C(1), to.y});
    const vec2 thick[4] = {from, end, vec2_saturated(vec2l_add(vec2l_of(from), aside)),
                           vec2_saturated(vec2l_add(vec2l_of(end), aside))};
    wrap(thick, 4, out);
}

void outline_of_box(aabb box, vec2d turn, bool is_core, outline *out)
{
    const vec2 corners[4] = {
        turned((vec2l){box.x0, box.y0}, turn), turned((vec2l){box.x1, box.y0}, turn),
        turned((vec2l){box.x1, box.y1}, turn), turned((vec2l){box.x0, box.y1}, turn)};
    (is_core || !is_flat(corners, 4) ? wrap : thicken)(corners, 4, out);
}

void outline_of_polygon(collide_points given, vec2 offset, vec2d turn, outline *out)
{
    vec2 corners[COLLIDE_MAX_POLYGON_CORNERS];
    int count = 0;
    CHECK(given.count > 0);
    for (size_t i = 0; i < given.count; i++) {
        corners[count] = turned(vec2l_add(vec2l_of(given.items[i]), vec2l_of(offset)), turn);
        count += count == 0 || !vec2_equal(corners[count], corners[count - 1]);
    }
    count -= count > 1 && vec2_equal(corners[0], corners[count - 1]);
    if (is_flat(corners, count)) {
        thicken(corners, count, out);
        return;
    }

    int128 area = 0;
    int first = 0;
    for (int i = 1; i < count; i++) {
        area += turn_at(corners[0], corners[i - 1], corners[i]);
        first = corner_precedes(corners[i], corners[first]) ? i : first;
    }
    out->count = 0;
    for (int i = 0; i < count; i++)
        add_corner(out, corners[(first + (area < 0 ? count - i : i)) % count]);
}

aabb outline_bounds(const outline *o)
{
    aabb bounds = aabb_of_point(o->corners[0]);
    for (int i = 1; i < o->count; i++)
        bounds = aabb_union(bounds, aabb_of_point(o->corners[i]));
    return bounds;
}

/* ---- Checking ---- */

static bool are_on_opposite_sides(vec2 from, vec2 to, vec2 a, vec2 b)
{
    const int128 of_a = turn_at(from, to, a);
    const int128 of_b = turn_at(from, to, b);
    return (of_a < 0 && of_b > 0) || (of_a > 0 && of_b < 0);
}

static vec2 corner_after(collide_points corners, size_t at)
{
    return corners.items[at + 1 == corners.count ? 0 : at + 1];
}

/* Finds the first two edges that cross, away from their ends. */
static bool find_crossing(collide_points corners, size_t *first, size_t *second)
{
    for (*first = 0; *first < corners.count; ++*first) {
        const vec2 a = corners.items[*first];
        const vec2 b = corner_after(corners, *first);
        const aabb bounds = segment_bounds(a, b);
        for (*second = *first + 2; *second < corners.count; ++*second) {
            const vec2 c = corners.items[*second];
            const vec2 d = corner_after(corners, *second);
            if (aabb_meets(bounds, segment_bounds(c, d)) && are_on_opposite_sides(a, b, c, d) &&
                are_on_opposite_sides(c, d, a, b))
                return true;
        }
    }
    return false;
}

/* The first corner that the outline comes back to later, or passed through before. */
static size_t first_corner_met_twice(collide_points corners)
{
    for (size_t at = 0; at < corners.count; at++) {
        const vec2 corner = corners.items[at];
        size_t visits = 0;
        for (size_t i = 0; i < corners.count; i++) {
            const vec2 from = corners.items[i];
            const vec2 to = corner_after(corners, i);
            visits += !vec2_equal(to, corner) && turn_at(from, to, corner) == 0 &&
                      aabb_meets(segment_bounds(from, to), aabb_of_point(corner));
        }
        if (visits > 1)
            return at;
    }
    return 0;
}

static collide_status at_corner(collide_status status, size_t corner, collide_error *error)
{
    error_within(error, "polygon[%zu]", corner);
    return status;
}

static collide_status check_crossings(collide_points corners, double unit, collide_error *error)
{
    outline o;
    outline_of_polygon(corners, (vec2){0, 0}, (vec2d){1, 0}, &o);
    if (outline_is_convex(&o))
        return COLLIDE_OK;
    size_t at;
    size_t other;
    if (find_crossing(corners, &at, &other))
        return at_corner(refuse(error, COLLIDE_INVALID,
                                "the edge from corner %zu, [%.10g, %.10g], crosses the edge from "
                                "corner %zu; list the corners in order round the outline",
                                at, corners.items[at].x / unit, corners.items[at].y / unit, other),
                         at, error);
    if (outline_is_divisible(&o))
        return COLLIDE_OK;
    at = first_corner_met_twice(corners);
    return at_corner(refuse(error, COLLIDE_INVALID,
                            "the outline crosses or retraces itself at corner %zu, [%.10g, %.10g]; "
                            "list the corners in order round the outline",
                            at, corners.items[at].x / unit, corners.items[at].y / unit),
                     at, error);
}

collide_status outline_check(collide_points corners, uint32_t precision, collide_error *error)
{
    const double unit = precision;
    if (corners.count > COLLIDE_MAX_POLYGON_CORNERS)
        return refuse_field(error, COLLIDE_LIMIT, "polygon",
                            "a polygon has at most %d corners, got %zu; split it or use a chain",
                            COLLIDE_MAX_POLYGON_CORNERS, corners.count);
    if (corners.count < 3 || !corners.items)
        return refuse_field(error, COLLIDE_INVALID, "polygon",
                            "a polygon needs at least 3 corners, got %zu",
                            corners.items ? corners.count : 0);
    for (size_t i = 0; i < corners.count; i++) {
        if (!aabb_contains(COORDINATE_RANGE, aabb_of_point(corners.items[i])))
            return at_corner(refuse(error, COLLIDE_INVALID,
                                    "corner %zu must lie within %.10g units of the origin", i,
                                    COLLIDE_MAX_COORDINATE / unit),
                             i, error);
    }
    if (is_flat(corners.items, (int)corners.count))
        return refuse_field(error, COLLIDE_INVALID, "polygon",
                            "the polygon has no area: in steps of %g, every corner is in line with "
                            "corner 0, [%.10g, %.10g]; use a chain for a line",
                            1 / unit, corners.items[0].x / unit, corners.items[0].y / unit);
    return check_crossings(corners, unit, error);
}
