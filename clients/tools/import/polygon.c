/* An outline is split by a sweep from left to right. Upright cuts at its corners and crossings
 * make slabs, in which the edges pair off into trapezoids. Trapezoids that meet are joined into
 * x-monotone polygons. All comparisons are exact, and a corner that a cut makes is rounded outward,
 * so the parts are simple and leave no gap. */
#include "clients/tools/import/polygon.h"

#include <math.h>

#define MAX_SWEEP_WORK 10000000 /* edges in slabs, for all of a level's polygons */

static int compare(int64_t a, int64_t b)
{
    return (a > b) - (a < b);
}

static int64_t least(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static int64_t most(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

/* ---- Simple polygons ---- */

static int orientation(step_point a, step_point b, step_point c)
{
    return compare((b.x - a.x) * (c.y - a.y), (b.y - a.y) * (c.x - a.x));
}

static bool is_on_segment(step_point a, step_point b, step_point p)
{
    return p.x >= least(a.x, b.x) && p.x <= most(a.x, b.x) && p.y >= least(a.y, b.y) &&
           p.y <= most(a.y, b.y) && orientation(a, b, p) == 0;
}

void outline_tidy(step_points *outline, bool is_closed)
{
    step_point *points = outline->items;
    size_t first = 0, count = 0;
    for (size_t i = 0; i < outline->count; i++) {
        step_point next = points[i];
        if (count > 0 && points[count - 1].x == next.x && points[count - 1].y == next.y)
            continue;
        if (count > 1 && is_on_segment(points[count - 2], next, points[count - 1]))
            count--;
        points[count++] = next;
    }
    while (is_closed && count - first > 2) {
        if (is_on_segment(points[count - 2], points[first], points[count - 1]))
            count--;
        else if (is_on_segment(points[count - 1], points[first + 1], points[first]))
            first++;
        else
            break;
    }
    outline->count = count - first;
    if (first > 0)
        memmove(points, points + first, outline->count * sizeof *points);
}

bool polygon_is_simple(const step_points *outline)
{
    size_t count = outline->count;
    if (count < 3 || count > COLLIDE_MAX_POLYGON_CORNERS)
        return false;
    for (size_t i = 0; i < count; i++) {
        step_point a = outline->items[i], b = outline->items[(i + 1) % count];
        for (size_t j = i + 2; j < i + count; j++) {
            step_point c = outline->items[j % count], d = outline->items[(j + 1) % count];
            if (is_on_segment(a, b, c) || (orientation(a, b, c) * orientation(a, b, d) < 0 &&
                                           orientation(c, d, a) * orientation(c, d, b) < 0))
                return false;
        }
    }
    return true;
}

/* ---- The sweep ---- */

/* From left to right, or if it is upright, from its least y. */
typedef struct edge {
    step_point from, to;
} edge;

/* The y at which an edge meets a cut: whole + part / of. */
typedef struct height {
    int64_t whole, part, of;
} height;

/* An edge within a slab. */
typedef struct span {
    const edge *edge; /* NULL where the span passes from one edge to another that crosses it */
    height left, right;
} span;

/* The top or the bottom of a part. */
typedef struct border {
    step_points points;
    span last;
} border;

typedef struct part {
    border top, bottom;
    bool is_line;
} part;

typedef ARRAY(edge) edges;
typedef ARRAY(part) parts;

typedef struct sweep {
    importer *in;
    polygon_part_taker *take;
    void *context;
    edges slanted, doubled; /* by `from`; `doubled` is where upright edges lie on each other */
    size_t slanted_done, doubled_done;
    ARRAY(const edge *) active;
    ARRAY(span) spans;
    ARRAY(height) rights;
    parts open, next_open; /* from top to bottom */
} sweep;

static bool count_work(sweep *s, size_t amount)
{
    s->in->sweep_work += amount;
    if (s->in->sweep_work > MAX_SWEEP_WORK)
        import_fail(s->in, "its polygons are too intricate to be cut into simple ones");
    return !s->in->failed;
}

static height height_at(const edge *line, int64_t x)
{
    int64_t run = line->to.x - line->from.x;
    int64_t rise = (line->to.y - line->from.y) * (x - line->from.x);
    int64_t whole = rise / run - (rise % run < 0);
    return (height){line->from.y + whole, rise - whole * run, run};
}

static int compare_heights(const void *left, const void *right)
{
    const height *a = left, *b = right;
    return a->whole != b->whole ? compare(a->whole, b->whole)
                                : compare(a->part * b->of, b->part * a->of);
}

static bool is_above(height a, height b)
{
    return compare_heights(&a, &b) < 0;
}

static double distance(height a, height b)
{
    return fabs((double)(a.whole - b.whole) + (double)a.part / (double)a.of -
                (double)b.part / (double)b.of);
}

static int compare_spans(const void *left, const void *right)
{
    const span *a = left, *b = right;
    int order = compare_heights(&a->left, &b->left);
    order = order ? order : compare_heights(&a->right, &b->right);
    return order ? order : compare(a->edge - b->edge, 0);
}

static int compare_edges(const void *left, const void *right)
{
    const edge *a = left, *b = right;
    int64_t keys[] = {a->from.x - b->from.x, a->from.y - b->from.y, a->to.x - b->to.x,
                      a->to.y - b->to.y};
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (keys[i] != 0)
            return compare(keys[i], 0);
    return 0;
}

static void sort_edges(edges *list)
{
    if (list->count > 1)
        qsort(list->items, list->count, sizeof *list->items, compare_edges);
}

/* Replaces upright edges by the stretches where two of them overlap. */
static void keep_overlaps(edges *upright)
{
    sort_edges(upright);
    size_t count = 0;
    step_point reached = {INT64_MIN, 0};
    for (size_t i = 0; i < upright->count; i++) {
        edge next = upright->items[i];
        if (next.from.x == reached.x && next.from.y < reached.y)
            upright->items[count++] = (edge){next.from, {reached.x, least(reached.y, next.to.y)}};
        if (next.to.x != reached.x || next.to.y > reached.y)
            reached = next.to;
    }
    upright->count = count;
}

static bool list_edges(sweep *s, const step_points *outline)
{
    for (size_t i = 0; i < outline->count; i++) {
        step_point a = outline->items[i], b = outline->items[(i + 1) % outline->count];
        bool in_order = a.x != b.x ? a.x < b.x : a.y < b.y;
        edges *list = a.x == b.x ? &s->doubled : &s->slanted;
        if (!array_push(list, in_order ? (edge){a, b} : (edge){b, a}))
            return import_out_of_memory(s->in);
    }
    sort_edges(&s->slanted);
    keep_overlaps(&s->doubled);
    size_t count = s->slanted.count;
    return (array_reserve(&s->active, count) && array_reserve(&s->spans, count) &&
            array_reserve(&s->rights, count) && array_reserve(&s->open, count) &&
            array_reserve(&s->next_open, count)) ||
           import_out_of_memory(s->in);
}

/* Leaves active the edges that go right from `x`, and gives the x of the next corner. */
static int64_t pass_corners(sweep *s, int64_t x)
{
    while (s->slanted_done < s->slanted.count && s->slanted.items[s->slanted_done].from.x == x)
        s->active.items[s->active.count++] = &s->slanted.items[s->slanted_done++];
    int64_t next =
        s->slanted_done < s->slanted.count ? s->slanted.items[s->slanted_done].from.x : INT64_MAX;
    size_t count = 0;
    for (size_t i = 0; i < s->active.count; i++)
        if (s->active.items[i]->to.x > x) {
            next = least(next, s->active.items[i]->to.x);
            s->active.items[count++] = s->active.items[i];
        }
    s->active.count = count;
    return next;
}

/* Sorts the spans of a slab, and gives the last x before any two cross, or else `right`. */
static int64_t find_spans(sweep *s, int64_t left, int64_t right)
{
    span *spans = s->spans.items;
    s->spans.count = s->active.count;
    for (size_t i = 0; i < s->spans.count; i++) {
        const edge *line = s->active.items[i];
        spans[i] = (span){line, height_at(line, left), height_at(line, right)};
    }
    qsort(spans, s->spans.count, sizeof *spans, compare_spans);
    int64_t clear = right;
    for (size_t i = 1; i < s->spans.count; i++)
        if (is_above(spans[i].right, spans[i - 1].right)) {
            double before = distance(spans[i].left, spans[i - 1].left);
            double after = distance(spans[i].right, spans[i - 1].right);
            double share = before > 0 ? before / (before + after) : 0;
            clear =
                least(least(clear, right - 1), left + (int64_t)(share * (double)(right - left)));
        }
    return clear;
}

/* In a slab one step wide, spans that cross exchange their right ends. */
static void uncross_spans(sweep *s)
{
    for (size_t i = 0; i < s->spans.count; i++)
        s->rights.items[i] = s->spans.items[i].right;
    qsort(s->rights.items, s->spans.count, sizeof(height), compare_heights);
    for (size_t i = 0; i < s->spans.count; i++)
        if (compare_heights(&s->rights.items[i], &s->spans.items[i].right) != 0)
            s->spans.items[i] = (span){NULL, s->spans.items[i].left, s->rights.items[i]};
}

/* Narrows the slab until no spans cross in it, and gives its right side. */
static int64_t cut_slab(sweep *s, int64_t left, int64_t right)
{
    while (count_work(s, s->active.count)) {
        int64_t clear = find_spans(s, left, right);
        if (clear == right)
            break;
        if (right - left == 1) {
            uncross_spans(s);
            break;
        }
        right = most(clear, left + 1);
    }
    return right;
}

static void extend(sweep *s, border *side, span next, int64_t left, int64_t right, bool rounds_up)
{
    step_point from = {left, next.left.whole + (rounds_up && next.left.part > 0)};
    step_point to = {right, next.right.whole + (rounds_up && next.right.part > 0)};
    step_points *points = &side->points;
    bool has_from = points->count > 0 && points->items[points->count - 1].y == from.y;
    if (points->count > 0 && next.edge && next.edge == side->last.edge)
        points->items[points->count - 1] = to;
    else if ((!has_from && !array_push(points, from)) || !array_push(points, to))
        import_out_of_memory(s->in);
    side->last = next;
}

static void finish(sweep *s, part *done)
{
    step_points *outline = &done->top.points;
    for (size_t i = done->bottom.points.count; i > 0 && !done->is_line; i--)
        if (!array_push(outline, done->bottom.points.items[i - 1]))
            import_out_of_memory(s->in);
    outline_tidy(outline, !done->is_line);
    if (!s->in->failed)
        s->take(s->context, outline, done->is_line);
    array_free(outline);
    array_free(&done->bottom.points);
}

static bool can_join(const part *open, span top, span bottom, bool is_line)
{
    height open_top = open->top.last.right, open_bottom = open->bottom.last.right;
    if (open->is_line != is_line ||
        open->top.points.count + open->bottom.points.count + 4 > COLLIDE_MAX_POLYGON_CORNERS)
        return false;
    if (is_line)
        return compare_heights(&open_top, &top.left) == 0;
    return is_above(is_above(open_top, top.left) ? top.left : open_top,
                    is_above(open_bottom, bottom.left) ? open_bottom : bottom.left);
}

/* Adds each trapezoid of the slab to the open part that it meets, and finishes the other parts. */
static void add_trapezoids(sweep *s, int64_t left, int64_t right)
{
    part *open = s->open.items;
    size_t at = 0;
    s->next_open.count = 0;
    for (size_t i = 0; i + 1 < s->spans.count && !s->in->failed; i += 2) {
        span top = s->spans.items[i], bottom = s->spans.items[i + 1];
        part next = {.is_line =
                         !is_above(top.left, bottom.left) && !is_above(top.right, bottom.right)};
        while (at < s->open.count && !can_join(&open[at], top, bottom, next.is_line) &&
               !is_above(top.left, open[at].bottom.last.right))
            finish(s, &open[at++]);
        if (at < s->open.count && can_join(&open[at], top, bottom, next.is_line))
            next = open[at++];
        extend(s, &next.top, top, left, right, false);
        extend(s, &next.bottom, bottom, left, right, true);
        s->next_open.items[s->next_open.count++] = next;
    }
    while (at < s->open.count)
        finish(s, &open[at++]);
    parts spare = s->open;
    s->open = s->next_open;
    s->next_open = spare;
}

/* A slab cannot see an upright spike. One that lies along an open part needs no line. */
static void add_upright_lines(sweep *s, int64_t x)
{
    for (; s->doubled_done < s->doubled.count && s->doubled.items[s->doubled_done].from.x <= x &&
           count_work(s, s->open.count);
         s->doubled_done++) {
        edge line = s->doubled.items[s->doubled_done];
        bool is_covered = false;
        for (size_t i = 0; i < s->open.count; i++)
            is_covered |= !is_above((height){line.from.y, 0, 1}, s->open.items[i].top.last.right) &&
                          !is_above(s->open.items[i].bottom.last.right, (height){line.to.y, 0, 1});
        if (!is_covered)
            s->take(s->context,
                    &(step_points){.items = (step_point[]){line.from, line.to}, .count = 2}, true);
    }
}

bool polygon_split(importer *in, const step_points *outline, polygon_part_taker *take,
                   void *context)
{
    sweep s = {.in = in, .take = take, .context = context};
    bool is_ready = list_edges(&s, outline);
    int64_t x = s.slanted.count > 0 ? s.slanted.items[0].from.x : INT64_MAX;
    while (is_ready && !in->failed) {
        add_upright_lines(&s, x);
        int64_t right = pass_corners(&s, x);
        if (s.active.count == 0)
            break;
        right = cut_slab(&s, x, right);
        add_trapezoids(&s, x, right);
        x = right;
    }
    for (size_t i = 0; i < s.open.count; i++)
        finish(&s, &s.open.items[i]);
    array_free(&s.slanted);
    array_free(&s.doubled);
    array_free(&s.active);
    array_free(&s.spans);
    array_free(&s.rights);
    array_free(&s.open);
    array_free(&s.next_open);
    return !in->failed;
}
