/* Two colliders as they stand. Only the second may be one-way, unless a comment says otherwise.
 *
 * Reading a log measures each `continue` with these, so their results for the shapes of a released
 * file format must never change. */
#ifndef CORE_GEOMETRY_CONTACT_H
#define CORE_GEOMETRY_CONTACT_H

#include "service/core/geometry/boxes.h"
#include "service/core/geometry/collider.h"
#include "service/core/geometry/face.h"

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

static inline bool primitives_in_contact(const primitive *a, const primitive *b, bool by_area)
{
    if (b->face)
        return !by_area && primitive_touches_face(a, b);
    minkowski m = minkowski_of(a, b);
    return minkowski_in_contact(&m, by_area);
}

/* Whether `other` blocks a move. What is inside it, as a crushed body is, may leave but not go
 * deeper. */
static inline bool primitive_is_blocked(const primitive *own, const primitive *other, vec2l move,
                                        impact *found)
{
    if ((own->type | other->type | other->face) == PRIMITIVE_BOX) {
        const minkowski boxes = minkowski_of_boxes(own->box, other->box);
        if (!minkowski_overlaps(&boxes))
            return box_sweep_bounds(&boxes, move, found);
    }
    minkowski m = minkowski_of(own, other);
    if (!minkowski_is_approached(&m, move, 0) || (m.other && passes_a_slant(&m, move)))
        return false;
    if (minkowski_overlaps(&m)) {
        *found = (impact){.inside = true};
        minkowski_depth(&m, &found->normal);
        return !other->face && dot(vec2d_of(move), found->normal) < 0;
    }
    return minkowski_sweep(&m, move, found) &&
           (!other->face || face_is_met(other, &m, (vec2d){0, 0}, vec2d_of(move), found));
}

bool colliders_in_contact(const collider *a, const collider *b, bool by_area);

static inline bool colliders_overlap(const collider *a, const collider *b)
{
    return colliders_in_contact(a, b, true);
}

bool overlaps_primitives(const collider *c, primitives others);

/* For colliders that overlap: the cell of the first primitive of `b` that does. */
uint32_t first_cell_overlapped(const collider *a, const collider *b);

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

/* The distance between them, or INFINITY if it is over `within`. `cell` is that of the first of the
 * nearest primitives of `b`. */
double colliders_distance(const collider *a, const collider *b, double within, uint32_t *cell);

#endif
