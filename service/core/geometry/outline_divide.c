/* A concave polygon is cut into triangles by ear clipping. Neighbours are then joined again
 * wherever the result is convex, as Hertel and Mehlhorn do. The outline may touch itself, as one
 * does that goes in along a slit to go round a hole. */
#include "service/core/geometry/outline.h"

/* It turns only one way, and goes round only once: out from its least corner, and back. */
bool outline_is_convex(const outline *o)
{
    int reversals = 0;
    for (int i = 0; i < o->count; i++) {
        const vec2 a = o->corners[i];
        const vec2 b = o->corners[(i + 1) % o->count];
        const vec2 c = o->corners[(i + 2) % o->count];
        const bool reverses = corner_precedes(a, b) != corner_precedes(b, c);
        if (turn_at(a, b, c) < 0 || (turn_at(a, b, c) == 0 && reverses && o->count > 2))
            return false;
        reversals += reverses;
    }
    return reversals <= 2;
}

enum { MAX_CORNERS = COLLIDE_MAX_POLYGON_CORNERS, NO_EDGE = -1 };

/* An edge of a ring, which is a piece or else what is left to be cut. It starts at `from`. */
typedef struct edge {
    vec2 from;
    int16_t next, previous;
    int16_t twin; /* for a cut: the same edge in the piece on its other side, if that is whole */
    bool is_cut, is_spent;
} edge;

typedef struct division {
    edge edges[3 * MAX_CORNERS];
    int count;
    int left, left_count; /* an edge of what is left */
    bool is_sound, has_area;
} division;

static vec2 start_of(const division *d, int at)
{
    return d->edges[at].from;
}
static vec2 end_of(const division *d, int at)
{
    return d->edges[d->edges[at].next].from;
}

static void join(division *d, int first, int second)
{
    d->edges[first].next = (int16_t)second;
    d->edges[second].previous = (int16_t)first;
}

static int128 turn_between(const division *d, int first, int second)
{
    return turn_at(start_of(d, first), start_of(d, second), end_of(d, second));
}

static bool goes_straight_on(const division *d, int first, int second)
{
    return turn_between(d, first, second) == 0 &&
           exact_dot(vec2l_between(start_of(d, first), start_of(d, second)),
                     vec2l_between(start_of(d, second), end_of(d, second))) > 0;
}

/* ---- Ears ---- */

static bool segment_enters(const vec2 triangle[3], vec2 from, vec2 to)
{
    bool has_left = false;
    bool has_right = false;
    for (int i = 0; i < 3; i++) {
        const vec2 a = triangle[i];
        const vec2 b = triangle[(i + 1) % 3];
        if (turn_at(a, b, from) <= 0 && turn_at(a, b, to) <= 0)
            return false;
        has_left |= turn_at(from, to, a) > 0;
        has_right |= turn_at(from, to, a) < 0;
    }
    return has_left && has_right;
}

/* An edge's part in the winding number of a point, which is given in thirds of a step. */
static int winding_about(vec2l thirds, vec2 from, vec2 to)
{
    const vec2l a = {3 * (int64_t)from.x - thirds.x, 3 * (int64_t)from.y - thirds.y};
    const vec2l b = {3 * (int64_t)to.x - thirds.x, 3 * (int64_t)to.y - thirds.y};
    if ((a.y <= 0) == (b.y <= 0))
        return 0;
    return a.y <= 0 ? exact_cross(a, b) > 0 : -(exact_cross(a, b) < 0);
}

static bool is_between(vec2 point, vec2 from, vec2 to)
{
    return turn_at(from, to, point) == 0 &&
           exact_dot(vec2l_between(point, from), vec2l_between(point, to)) < 0;
}

/* Whether the triangle of an edge and the next lies wholly inside what is left. A cut that grazes
 * a corner may run along the outline, so that is allowed only when nothing else will do. */
static bool is_ear(const division *d, int first, bool may_graze)
{
    const int second = d->edges[first].next;
    const vec2 t[3] = {start_of(d, first), start_of(d, second), end_of(d, second)};
    if (turn_between(d, first, second) <= 0)
        return false;
    const aabb bounds = aabb_union(segment_bounds(t[0], t[1]), aabb_of_point(t[2]));
    const vec2l middle = vec2l_add(vec2l_add(vec2l_of(t[0]), vec2l_of(t[1])), vec2l_of(t[2]));
    int winding = 0;
    int at = first;
    do {
        const vec2 from = start_of(d, at);
        const vec2 to = end_of(d, at);
        if (aabb_meets(bounds, segment_bounds(from, to)) &&
            (segment_enters(t, from, to) || (!may_graze && is_between(from, t[0], t[2]))))
            return false;
        winding += winding_about(middle, from, to);
        at = d->edges[at].next;
    } while (at != first);
    return winding > 0;
}

static int add_cut(division *d, vec2 from, int twin)
{
    d->edges[d->count] = (edge){from, .twin = (int16_t)twin, .is_cut = true};
    return d->count++;
}

static int64_t length_of(const division *d, int at)
{
    return aabb_longer_side(segment_bounds(start_of(d, at), end_of(d, at)));
}

/* The piece beyond a cut is no longer to be joined across it, and may have it as its outline. */
static void drop_twin(division *d, int at, bool is_cut)
{
    if (d->edges[at].twin == NO_EDGE)
        return;
    d->edges[d->edges[at].twin].twin = NO_EDGE;
    d->edges[d->edges[at].twin].is_cut = is_cut;
    d->edges[at].twin = NO_EDGE;
}

/* Makes a ring of an edge, the next and a cut. The cut's twin takes their place. */
static void clip(division *d, int first)
{
    const int second = d->edges[first].next;
    const int before = d->edges[first].previous;
    const int after = d->edges[second].next;
    const int closing = add_cut(d, start_of(d, after), d->count + 1);
    d->left = add_cut(d, start_of(d, first), closing);
    d->left_count--;
    if (turn_between(d, first, second) > 0) {
        d->has_area = true;
    } else {
        /* Where an edge doubles back, what takes their place is the rest of the longer. */
        const int longer = length_of(d, first) > length_of(d, second) ? first : second;
        drop_twin(d, closing, d->edges[longer].is_cut);
        drop_twin(d, first, d->edges[second].is_cut || length_of(d, second) == 0);
        drop_twin(d, second, d->edges[first].is_cut || length_of(d, first) == 0);
    }
    join(d, second, closing);
    join(d, closing, first);
    join(d, before, d->left);
    join(d, d->left, after);
}

/* Rounding the corners of a turned polygon can make its thinnest parts cross. */
static int smallest_corner(const division *d)
{
    int best = d->left;
    int128 least = -1;
    for (int i = 0, at = d->left; i < d->left_count; i++, at = d->edges[at].next) {
        int128 area = turn_between(d, at, d->edges[at].next);
        area = area < 0 ? -area : area;
        if (least < 0 || area < least) {
            least = area;
            best = at;
        }
    }
    return best;
}

static bool is_spike(const division *d, int first)
{
    const int second = d->edges[first].next;
    return turn_between(d, first, second) == 0 && !goes_straight_on(d, first, second);
}

static void cut_into_triangles(const outline *o, division *d)
{
    d->count = d->left_count = o->count;
    d->left = 0;
    d->is_sound = true;
    d->has_area = false;
    for (int i = 0; i < o->count; i++)
        d->edges[i] = (edge){o->corners[i],
                             (int16_t)((i + 1) % o->count),
                             (int16_t)((i + o->count - 1) % o->count),
                             NO_EDGE,
                             false,
                             false};
    for (int misses = 0; d->left_count > 2;) {
        if (is_spike(d, d->left) || is_ear(d, d->left, misses > d->left_count)) {
            clip(d, d->left);
            misses = 0;
        } else if (++misses > 2 * d->left_count) {
            d->is_sound = false;
            clip(d, smallest_corner(d));
            misses = 0;
        }
        /* Going on after each clip gives small triangles, and not a fan of long ones. */
        d->left = d->edges[d->left].next;
    }
}

bool outline_is_divisible(const outline *o)
{
    division d;
    cut_into_triangles(o, &d);
    return d.is_sound && d.has_area;
}

/* ---- Joining ---- */

/* A straight corner is dropped from a piece, so its edges must be of one kind. */
static bool may_follow(const division *d, int first, int second)
{
    return turn_between(d, first, second) > 0 ||
           (goes_straight_on(d, first, second) &&
            d->edges[first].is_cut == d->edges[second].is_cut);
}

static void join_across(division *d, int at)
{
    edge *own = &d->edges[at];
    if (own->twin == NO_EDGE || own->is_spent)
        return;
    edge *twin = &d->edges[own->twin];
    if (!may_follow(d, own->previous, twin->next) || !may_follow(d, twin->previous, own->next))
        return;
    join(d, own->previous, twin->next);
    join(d, twin->previous, own->next);
    own->is_spent = twin->is_spent = true;
}

/* The last two edges are one line, seen from each side. */
static void pair_last_edges(division *d)
{
    edge *one = &d->edges[d->left];
    edge *other = &d->edges[one->next];
    if (one->twin != NO_EDGE)
        d->edges[one->twin].twin = other->twin;
    if (other->twin != NO_EDGE)
        d->edges[other->twin].twin = one->twin;
    if (one->twin != NO_EDGE)
        d->edges[one->twin].is_cut = other->is_cut;
    if (other->twin != NO_EDGE)
        d->edges[other->twin].is_cut = one->is_cut;
    one->twin = other->twin = NO_EDGE;
}

/* ---- Pieces ---- */

static void add_to_piece(outline *piece, vec2 corner, bool is_cut)
{
    piece->is_cut[piece->count] = is_cut;
    piece->corners[piece->count++] = corner;
}

/* A ring with no area is a piece only if the outline itself went out and back along it. */
static void read_line(const division *d, int first, outline *piece)
{
    int outline_edges = 0;
    int longest = first;
    int at = first;
    do {
        outline_edges += !d->edges[at].is_cut && length_of(d, at) > 0;
        longest = length_of(d, at) > length_of(d, longest) ? at : longest;
        at = d->edges[at].next;
    } while (at != first);
    if (outline_edges < 2)
        return;
    add_to_piece(piece, start_of(d, longest), false);
    add_to_piece(piece, end_of(d, longest), false);
}

static void read_piece(division *d, int first, outline *piece)
{
    piece->count = 0;
    bool is_reversed = false;
    int at = first;
    do {
        const int128 turn = turn_between(d, d->edges[at].previous, at);
        is_reversed |= turn < 0;
        if (turn != 0)
            add_to_piece(piece, start_of(d, at), d->edges[at].is_cut && turn > 0);
        d->edges[at].is_spent = true;
        at = d->edges[at].next;
    } while (at != first);
    if (piece->count == 0)
        read_line(d, first, piece);
    if (is_reversed) {
        const vec2 corner = piece->corners[0];
        piece->corners[0] = piece->corners[1];
        piece->corners[1] = corner;
    }
}

void outline_divide(const outline *o, void (*take)(void *context, const outline *piece),
                    void *context)
{
    outline piece;
    if (outline_is_convex(o)) {
        piece.count = 0;
        for (int i = 0; i < o->count; i++) {
            if (o->count <= 2 || turn_at(o->corners[(i + o->count - 1) % o->count], o->corners[i],
                                         o->corners[(i + 1) % o->count]) != 0)
                add_to_piece(&piece, o->corners[i], false);
        }
        take(context, &piece);
        return;
    }

    division d;
    cut_into_triangles(o, &d);
    pair_last_edges(&d);
    for (int at = o->count; at < d.count; at++)
        join_across(&d, at);
    for (int at = 0; at < d.count; at++) {
        if (d.edges[at].is_spent)
            continue;
        read_piece(&d, at, &piece);
        if (piece.count > 0)
            take(context, &piece);
    }
}
