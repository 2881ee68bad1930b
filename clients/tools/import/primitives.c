#include "clients/tools/import/primitives.h"

#include <math.h>

#define CURVE_PIXELS 0.1 /* how far a polygon may stand out from the curve that it covers */

/* ---- Transforms ---- */

static point apply(transform by, point p)
{
    return (point){by.origin.x + p.x * by.across.x + p.y * by.down.x,
                   by.origin.y + p.x * by.across.y + p.y * by.down.y};
}

transform transform_shift(point by)
{
    return (transform){{1, 0}, {0, 1}, by};
}

transform transform_scale(point by)
{
    return (transform){{by.x, 0}, {0, by.y}, {0, 0}};
}

transform transform_turn(double degrees)
{
    double radians = fmod(degrees, 360) * M_PI / 180;
    double cosine = cos(radians), sine = sin(radians);
    if (fmod(degrees, 90) == 0) {
        cosine = round(cosine);
        sine = round(sine);
    }
    return (transform){{cosine, sine}, {-sine, cosine}, {0, 0}};
}

transform transform_then(transform first, transform second)
{
    transform linear = {second.across, second.down, {0, 0}};
    return (transform){apply(linear, first.across), apply(linear, first.down),
                       apply(second, first.origin)};
}

static bool is_upright(transform at)
{
    return (at.across.y == 0 && at.down.x == 0) || (at.across.x == 0 && at.down.y == 0);
}

static point stretch_of(transform at)
{
    return (point){hypot(at.across.x, at.across.y), hypot(at.down.x, at.down.y)};
}

static bool keeps_right_angles(transform at)
{
    point stretch = stretch_of(at);
    return fabs(at.across.x * at.down.x + at.across.y * at.down.y) <= 1e-9 * stretch.x * stretch.y;
}

/* ---- Fitting ---- */

static rectangle bounds_of(const point *corners, size_t count, transform at)
{
    rectangle bounds = {{INFINITY, INFINITY}, {-INFINITY, -INFINITY}};
    for (size_t i = 0; i < count; i++) {
        point p = apply(at, corners[i]);
        bounds.min = (point){fmin(bounds.min.x, p.x), fmin(bounds.min.y, p.y)};
        bounds.max = (point){fmax(bounds.max.x, p.x), fmax(bounds.max.y, p.y)};
    }
    return bounds;
}

rectangle rectangle_bounds(point size, transform at)
{
    return bounds_of((point[]){{0, 0}, {size.x, 0}, size, {0, size.y}}, 4, at);
}

static bool is_box(const point *corners, size_t count, transform at)
{
    if (count != 4 || !is_upright(at))
        return false;
    point a = corners[0], b = corners[1], c = corners[2], d = corners[3];
    return (a.y == b.y && b.x == c.x && c.y == d.y && d.x == a.x) ||
           (a.x == b.x && b.y == c.y && c.x == d.x && d.y == a.y);
}

bool fit_outline(importer *in, const point *corners, size_t count, bool is_closed, transform at,
                 primitives *out)
{
    rectangle bounds = bounds_of(corners, count, at);
    bool has_width = bounds.max.x > bounds.min.x, has_height = bounds.max.y > bounds.min.y;
    if (!has_width && !has_height)
        return false;
    if (is_closed && has_width && has_height && is_box(corners, count, at))
        return import_count_shapes(in, 1) &&
               (array_push(&out->boxes, bounds) || import_out_of_memory(in));
    if (!import_count_shapes(in, count))
        return false;
    if (!array_reserve(&out->corners, out->corners.count + count) ||
        !array_push(&out->outlines, (outline){out->corners.count, count, is_closed}))
        return import_out_of_memory(in);
    for (size_t i = 0; i < count; i++)
        out->corners.items[out->corners.count++] = apply(at, corners[i]);
    return true;
}

static bool fit_figure(importer *in, point size, bool is_round, transform at, primitives *out)
{
    point stretch = stretch_of(at);
    figure made = {.centre = apply(at, (point){size.x / 2, size.y / 2}),
                   .size = {fabs(size.x) * stretch.x, fabs(size.y) * stretch.y},
                   .is_round = is_round};
    if (at.across.x == 0)
        made.size = (point){made.size.y, made.size.x};
    else /* to a millionth, which hides the last bits of the arc tangent */
        made.degrees = round(atan(at.across.y / at.across.x) * 180 / M_PI * 1e6) / 1e6;
    return import_count_shapes(in, 1) &&
           (array_push(&out->figures, made) || import_out_of_memory(in));
}

bool fit_rectangle(importer *in, point size, transform at, primitives *out)
{
    if (size.x != 0 && size.y != 0 && !is_upright(at) && keeps_right_angles(at) && !out->no_angles)
        return fit_figure(in, size, false, at, out);
    return fit_outline(in, (point[]){{0, 0}, {size.x, 0}, size, {0, size.y}}, 4, true, at, out);
}

/* A polygon around a rectangle whose corners are quarters of an ellipse. Each side is a tangent,
 * and four lie along the rectangle, so it covers the curve and has the same bounds. */
static bool cover_curve(importer *in, point size, point radius, transform at, primitives *out)
{
    point stretch = stretch_of(at);
    double longest = fmax(radius.x, radius.y) * fmax(stretch.x, stretch.y);
    double half_step = 0.5 / (in->options->scale * in->options->precision);
    double tolerance = fmax(CURVE_PIXELS, half_step);
    double wanted = ceil(M_PI / 4 / acos(longest / (longest + tolerance)));
    size_t count = 4 * (size_t)fmax(2, fmin(wanted, COLLIDE_MAX_POLYGON_CORNERS / 4.0));

    point corners[COLLIDE_MAX_POLYGON_CORNERS];
    double half_side = M_PI / (double)count;
    for (size_t i = 0; i < count; i++) {
        double angle = (double)(2 * i + 1) * half_side;
        point ray = {cos(angle) / cos(half_side), sin(angle) / cos(half_side)};
        corners[i].x = size.x / 2 + copysign(fabs(size.x) / 2 - radius.x, ray.x) + radius.x * ray.x;
        corners[i].y = size.y / 2 + copysign(fabs(size.y) / 2 - radius.y, ray.y) + radius.y * ray.y;
    }
    return fit_outline(in, corners, count, true, at, out);
}

static bool fit_curve(importer *in, point size, point radius, transform at, primitives *out)
{
    if (size.x == 0 || size.y == 0)
        return fit_rectangle(in, size, at, out);
    point stretch = stretch_of(at);
    bool is_circular = fabs(radius.x * stretch.x - radius.y * stretch.y) <= SAME_PIXELS;
    if (is_circular && keeps_right_angles(at) && !out->no_curves)
        return fit_figure(in, size, true, at, out);
    return cover_curve(in, size, radius, at, out);
}

bool fit_capsule(importer *in, point size, transform at, primitives *out)
{
    double radius = fmin(fabs(size.x), fabs(size.y)) / 2;
    return fit_curve(in, size, (point){radius, radius}, at, out);
}

bool fit_ellipse(importer *in, point size, transform at, primitives *out)
{
    return fit_curve(in, size, (point){fabs(size.x) / 2, fabs(size.y) / 2}, at, out);
}

/* ---- Lists ---- */

size_t primitives_count(const primitives *shapes)
{
    return shapes->boxes.count + shapes->figures.count + shapes->outlines.count;
}

bool primitives_append(importer *in, primitives *to, const primitives *from, point shift)
{
    transform at = transform_shift(shift);
    bool whole = import_count_shapes(in, from->boxes.count + from->figures.count);
    for (size_t i = 0; whole && i < from->boxes.count; i++) {
        rectangle box = from->boxes.items[i];
        whole = array_push(&to->boxes, (rectangle){apply(at, box.min), apply(at, box.max)});
    }
    for (size_t i = 0; whole && i < from->figures.count; i++) {
        figure moved = from->figures.items[i];
        moved.centre = apply(at, moved.centre);
        whole = array_push(&to->figures, moved);
    }
    for (size_t i = 0; whole && i < from->outlines.count; i++) {
        outline line = from->outlines.items[i];
        fit_outline(in, from->corners.items + line.start, line.count, line.is_closed, at, to);
    }
    return whole ? !in->failed : import_out_of_memory(in);
}

void primitives_free(primitives *shapes)
{
    array_free(&shapes->boxes);
    array_free(&shapes->figures);
    array_free(&shapes->outlines);
    array_free(&shapes->corners);
}
