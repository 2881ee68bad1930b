/* Whatever cannot be held exactly is covered and never cut down, so that no wall gains a gap. */
#include "clients/tools/import/outline.h"

#include <math.h>

#define STRIPS 16         /* about how many boxes stand for a slanted shape */
#define ELLIPSE_SIDES 16  /* a multiple of 4, so that its bounds stay the ellipse's */
#define LINE_WIDTH 1.0    /* pixels */
#define SAME_PIXELS 0.001 /* editors write about six digits */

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

bool count_shapes(importer *in, size_t count)
{
    in->shapes_made += count;
    if (in->shapes_made > IMPORT_MAX_SHAPES)
        import_fail(in, "the chosen layers have over %d shapes and corners", IMPORT_MAX_SHAPES);
    return !in->failed;
}

static void add_box(importer *in, primitives *out, rectangle box)
{
    if (count_shapes(in, 1) && !array_push(&out->boxes, box))
        import_out_of_memory(in);
}

static rectangle bounds_of(const point *corners, size_t count)
{
    rectangle bounds = {corners[0], corners[0]};
    for (size_t i = 1; i < count; i++) {
        bounds.min.x = fmin(bounds.min.x, corners[i].x);
        bounds.min.y = fmin(bounds.min.y, corners[i].y);
        bounds.max.x = fmax(bounds.max.x, corners[i].x);
        bounds.max.y = fmax(bounds.max.y, corners[i].y);
    }
    return bounds;
}

/* ---- Polygons: cut into level strips, in which the edges pair off from left to right ---- */

/* Where an edge meets the top and the bottom of a strip. */
typedef struct crossing {
    double top, bottom;
} crossing;

static int compare_numbers(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

static int compare_crossings(const void *left, const void *right)
{
    const crossing *a = left, *b = right;
    double middles[2] = {a->top + a->bottom, b->top + b->bottom};
    return compare_numbers(&middles[0], &middles[1]);
}

/* Finds the edges that cross a strip with no corner inside it. */
static size_t find_crossings(const point *corners, size_t count, double top, double bottom,
                             crossing *out)
{
    size_t found = 0;
    for (size_t i = 0; i < count; i++) {
        point a = corners[i], b = corners[(i + 1) % count];
        if ((a.y < (top + bottom) / 2) == (b.y < (top + bottom) / 2))
            continue;
        double slope = (b.x - a.x) / (b.y - a.y);
        out[found++] = (crossing){a.x + slope * (top - a.y), a.x + slope * (bottom - a.y)};
    }
    qsort(out, found, sizeof *out, compare_crossings);
    return found;
}

static bool any_slants(const crossing *edges, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (fabs(edges[i].top - edges[i].bottom) > SAME_PIXELS)
            return true;
    return false;
}

/* Covers the polygon from `top` to `bottom`, and says whether that was exact. */
static bool cover_band(importer *in, const point *corners, size_t count, double top, double bottom,
                       double tallest, primitives *out)
{
    crossing edges[IMPORT_MAX_CORNERS];
    bool slants = any_slants(edges, find_crossings(corners, count, top, bottom, edges));
    int strips = slants ? (int)fmax(1, fmin(STRIPS, round((bottom - top) / tallest))) : 1;
    for (int strip = 0; strip < strips; strip++) {
        double from = top + (bottom - top) * strip / strips;
        double to = strip + 1 == strips ? bottom : top + (bottom - top) * (strip + 1) / strips;
        size_t found = find_crossings(corners, count, from, to, edges);
        for (size_t i = 0; i + 1 < found; i += 2) {
            point ends[] = {{edges[i].top, from},
                            {edges[i].bottom, to},
                            {edges[i + 1].top, from},
                            {edges[i + 1].bottom, to}};
            rectangle box = bounds_of(ends, COUNT_OF(ends));
            if (box.max.x > box.min.x)
                add_box(in, out, box);
        }
    }
    return !slants;
}

fit fit_polygon(importer *in, const point *corners, size_t count, transform at, primitives *out)
{
    CHECK(count <= IMPORT_MAX_CORNERS);
    if (count < 3 || !count_shapes(in, count > 4 ? count : 0))
        return FIT_NOTHING;
    point placed[IMPORT_MAX_CORNERS];
    double levels[IMPORT_MAX_CORNERS];
    for (size_t i = 0; i < count; i++) {
        placed[i] = apply(at, corners[i]);
        levels[i] = placed[i].y;
    }
    qsort(levels, count, sizeof *levels, compare_numbers);

    size_t before = out->boxes.count;
    double top = levels[0], tallest = (levels[count - 1] - levels[0]) / STRIPS;
    bool exact = true;
    for (size_t i = 1; i < count && !in->failed; i++) {
        if (levels[i] - top <= SAME_PIXELS)
            continue;
        exact &= cover_band(in, placed, count, top, levels[i], tallest, out);
        top = levels[i];
    }
    return out->boxes.count == before ? FIT_NOTHING : exact ? FIT_EXACT : FIT_STRIPS;
}

fit fit_rectangle(importer *in, point size, transform at, primitives *out)
{
    point corners[] = {{0, 0}, {size.x, 0}, size, {0, size.y}};
    return fit_polygon(in, corners, COUNT_OF(corners), at, out);
}

fit fit_ellipse(importer *in, point size, transform at, bool allow_circle, primitives *out)
{
    transform from_unit = {{size.x / 2, 0}, {0, size.y / 2}, {size.x / 2, size.y / 2}};
    at = transform_then(from_unit, at);
    double across = hypot(at.across.x, at.across.y), down = hypot(at.down.x, at.down.y);
    double skew = at.across.x * at.down.x + at.across.y * at.down.y;
    if (across == 0 || down == 0)
        return FIT_NOTHING;
    if (allow_circle && fabs(across - down) <= SAME_PIXELS && fabs(skew) <= SAME_PIXELS * across) {
        if (count_shapes(in, 1) && !array_push(&out->circles, (circle){at.origin, across}))
            import_out_of_memory(in);
        return FIT_EXACT;
    }
    point corners[ELLIPSE_SIDES];
    double reach = 1 / cos(M_PI / ELLIPSE_SIDES);
    for (int i = 0; i < ELLIPSE_SIDES; i++) {
        double angle = (2 * i + 1) * M_PI / ELLIPSE_SIDES;
        corners[i] = (point){reach * cos(angle), reach * sin(angle)};
    }
    return fit_polygon(in, corners, ELLIPSE_SIDES, at, out);
}

static point between(point a, point b, double share)
{
    return (point){a.x + (b.x - a.x) * share, a.y + (b.y - a.y) * share};
}

fit fit_polyline(importer *in, const point *corners, size_t count, transform at, primitives *out)
{
    for (size_t i = 1; i < count && !in->failed; i++) {
        point a = apply(at, corners[i - 1]), b = apply(at, corners[i]);
        double rise = fmin(fabs(b.x - a.x), fabs(b.y - a.y));
        int strips = (int)fmax(1, fmin(STRIPS, rise / LINE_WIDTH));
        for (int strip = 0; strip < strips; strip++) {
            point ends[] = {between(a, b, (double)strip / strips),
                            between(a, b, (double)(strip + 1) / strips)};
            rectangle box = bounds_of(ends, COUNT_OF(ends));
            /* It thickens downward, so that a floor's top stays where it was drawn. */
            box.max.x = fmax(box.max.x, box.min.x + LINE_WIDTH);
            box.max.y = fmax(box.max.y, box.min.y + LINE_WIDTH);
            add_box(in, out, box);
        }
    }
    return count > 1 ? FIT_STRIPS : FIT_NOTHING;
}
