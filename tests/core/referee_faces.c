/* One-way faces: who rests on one, and that nothing falls through one. */
#include <math.h>

#include "tests/core/names.h"
#include "tests/core/referee.h"

/* How far a piece is in front of a face, and by how much its foremost part overlaps the face
 * sideways. */
typedef struct facing {
    double ahead, abreast;
} facing;

static point normal_of_face(const face *f)
{
    return f->piece.count ? normal_of_edge(f->piece.corners[0], f->piece.corners[1])
                          : point_of(direction_vec(f->one_way));
}

/* Where the corners that lie furthest along a normal are, along it and to the side of it. */
typedef struct front {
    double ahead, least, most;
} front;

static front front_of(const piece *p, point normal)
{
    point corners[MAX_PIECE_CORNERS];
    const int count = corners_of(p, corners);
    front found = {-INFINITY, INFINITY, -INFINITY};
    for (int i = 0; i < count; i++)
        found.ahead = larger(found.ahead, dot_of(corners[i], normal));
    for (int i = 0; i < count; i++) {
        if (dot_of(corners[i], normal) < found.ahead - 1e-9)
            continue;
        found.least = smaller(found.least, cross_of(normal, corners[i]));
        found.most = larger(found.most, cross_of(normal, corners[i]));
    }
    found.ahead += p->radius;
    return found;
}

/* `at` is where the piece's body is, relative to the face's. */
static facing face_to(const face *f, const piece *other, point at)
{
    const point normal = normal_of_face(f);
    const front own = front_of(&f->piece, normal), near = front_of(other, times(normal, -1));
    const double aside = cross_of(normal, at);
    return (facing){dot_of(at, normal) - near.ahead - own.ahead,
                    smaller(own.most - (aside - near.most), aside - near.least - own.least)};
}

/* A box's side is gone for a body that began behind it, unless that may have walked up onto it. */
static verdict verdict_on_side(const face *f, const piece *part, point began, point at,
                               bool may_walk_up)
{
    const facing ended = face_to(f, part, at);
    if ((face_to(f, part, began).ahead < 0 && !may_walk_up) || ended.abreast < 0 ||
        ended.ahead > (part->radius > 0 ? TOUCH_STEPS : 0))
        return APART;
    return ended.ahead >= 0 && ended.abreast > 0 ? IN_CONTACT : EITHER;
}

static verdict verdict_on_edge(const face *f, const piece *part, point at)
{
    const piece both = difference(&f->piece, part);
    const double gap = signed_distance(&both, at);
    const point normal = normal_of_face(f);
    const facing ended = face_to(f, part, at);
    const bool allows_gap = both.radius > 0 || (normal.x != 0 && normal.y != 0);
    if (gap < -ON_THE_OUTLINE || gap > TOUCH_STEPS)
        return APART;
    return gap >= 0 && ended.abreast > 1e-6 && ended.ahead > -1e-6 && (gap == 0 || allows_gap)
               ? IN_CONTACT
               : EITHER;
}

/* Certain where the body rests on a face that exists for it, or is near none that does. */
verdict one_way_verdict(const referee *r, const figure *ledge, const figure *other)
{
    const point began = minus(other->start, ledge->start), at = minus(other->end, ledge->end);
    const bool may_be_certain =
        other->body.kind != COLLIDE_SENSOR && other->outline.pieces.count == 1 && !other->jumped;
    verdict result = APART;
    for (size_t i = 0; !other->dropping && i < ledge->outline.faces.count; i++) {
        const face *f = &ledge->outline.faces.items[i];
        const bool may_walk_up = other->body.response == COLLIDE_WALK &&
                                 dot_of(normal_of_face(f), point_of(direction_vec(r->down))) < 0;
        for (size_t j = 0; j < other->outline.pieces.count; j++) {
            const piece *part = &other->outline.pieces.items[j];
            const verdict found = f->piece.count ? verdict_on_edge(f, part, at)
                                                 : verdict_on_side(f, part, began, at, may_walk_up);
            if (found == IN_CONTACT && may_be_certain && !f->may_be_covered)
                return IN_CONTACT;
            result = found == APART ? result : EITHER;
        }
    }
    return result;
}

static bool crosses_face(const figure *ledge, const face *side, const figure *f)
{
    const piece *part = &f->outline.pieces.items[0];
    /* A path spreads a nudge, or a walker's drop, over the leg before it. So it may cut a face that
     * the body slid on. */
    const bool is_exact =
        !side->piece.count && !may_be_nudged(f) && f->body.response != COLLIDE_WALK;
    const double drop =
        f->body.response == COLLIDE_WALK ? TOUCH_STEPS / cos(f->body.max_slope * M_PI / 180) : 0;
    const double error = path_error(f), least = is_exact ? 0 : larger(error, drop);
    double time;
    if (face_to(side, part, minus(f->start, ledge->end)).ahead < 0)
        return false;
    for (size_t i = 0; i <= f->knots.count; i++) {
        point from = minus(path_corner(f, i, &time), ledge->end);
        point to = minus(path_corner(f, i + 1, &time), ledge->end);
        double before = face_to(side, part, from).ahead, after = face_to(side, part, to).ahead;
        if (before < (i > 0 ? least : 0) || after >= -least)
            continue;
        /* It is through if it is well abreast of the face, both on it and a step behind it. */
        point on = along(from, to, before / (before - after));
        point behind = along(from, to, smaller((before + 1) / (before - after), 1));
        point ahead = along(from, to, larger((before - 1) / (before - after), 0));
        if (face_to(side, part, on).abreast > error &&
            face_to(side, part, behind).abreast > error &&
            face_to(side, part, ahead).abreast > error)
            return true;
    }
    return false;
}

void check_ledge(referee *r, const figure *ledge, const figure *f)
{
    if (f->dropping || !went_by_its_path(f) || f->outline.pieces.count != 1)
        return;
    for (size_t i = 0; i < ledge->outline.faces.count; i++) {
        const face *side = &ledge->outline.faces.items[i];
        expect(r->failure, side->may_be_covered || !crosses_face(ledge, side, f),
               "body %" PRIu64 " fell through one-way wall %" PRIu64, f->body.id, ledge->body.id);
    }
}
