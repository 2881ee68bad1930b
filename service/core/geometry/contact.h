/* Two colliders as they stand. Only the second may be one-way, unless a comment says otherwise.
 *
 * Reading a log measures each `continue` with these, so their results for the shapes of a released
 * file format must never change. */
#ifndef CORE_GEOMETRY_CONTACT_H
#define CORE_GEOMETRY_CONTACT_H

#include "service/core/geometry/collider.h"
#include "service/core/geometry/minkowski.h"

/* Moving the first collider by normal × depth parts them. */
typedef struct penetration {
    vec2d normal;
    int64_t depth;
    vec2 point;
} penetration;

/* The rule for being in contact. `by_area` is for sensors, which must overlap. */
static inline bool minkowski_in_contact(const minkowski *m, bool by_area)
{
    return by_area ? minkowski_overlaps(m) : minkowski_touches(m);
}

/* Nothing overlaps a one-way face. It is touched, or not met at all. */
bool primitive_touches_face(const primitive *a, const primitive *b);

static inline bool primitives_in_contact(const primitive *a, const primitive *b, bool by_area)
{
    if (b->face)
        return !by_area && primitive_touches_face(a, b);
    minkowski m = minkowski_of(a, b);
    return minkowski_in_contact(&m, by_area);
}

bool colliders_in_contact(const collider *a, const collider *b, bool by_area);

static inline bool colliders_overlap(const collider *a, const collider *b)
{
    return colliders_in_contact(a, b, true);
}

/* For colliders that touch or overlap. */
penetration colliders_penetration(const collider *a, const collider *b);

/* The same as a contact reports it, with the normal pointing from `a` to `b`. Either may be
 * one-way. */
static inline penetration contact_penetration(const collider *a, const collider *b)
{
    if (!b->whole.face)
        return colliders_penetration(b, a);
    penetration found = colliders_penetration(a, b);
    found.normal = vec2d_neg(found.normal);
    return found;
}

/* Fills in an open contact's normal and depth. A wall blocks the whole of a one-way platform, so
 * against a wall a face does not count. */
void contact_measure(collider a, bool a_is_wall, collider b, bool b_is_wall,
                     collide_contact *contact);

/* The distance between them, or INFINITY if it is over `within`. */
double colliders_distance(const collider *a, const collider *b, double within);

/* A point on a seam is inside if there is something on every side of it. */
bool collider_holds_point(const collider *c, vec2 point);

#endif
