/* The answers for two boxes. Other shape pairs start from them, by taking their bounds as a box. */
#ifndef CORE_GEOMETRY_BOXES_H
#define CORE_GEOMETRY_BOXES_H

#include "service/core/geometry/minkowski.h"

double box_depth(const minkowski *m, vec2d *normal);
int64_t box_exit(const minkowski *m, collide_direction direction);

/* As minkowski_sweep, but a move that begins inside is found too, with `inside` set. */
bool box_sweep_bounds(const minkowski *m, vec2l move, impact *found);

/* The bounds, grown by the query's margin, as seen from where its move starts. */
typedef struct real_box {
    double x0, y0, x1, y1;
} real_box;

static inline real_box box_seen_from(const minkowski *m, vec2d from, double margin)
{
    return (real_box){(double)m->x0 - from.x - margin, (double)m->y0 - from.y - margin,
                      (double)m->x1 - from.x + margin, (double)m->y1 - from.y + margin};
}

bool box_meet_bounds(const real_box *box, vec2d move, meet_rule rule, impact *found);

/* Whether merely touching counts as meeting. */
static inline bool counts_touching(meet_rule rule)
{
    return rule == MEET_TOUCH || rule == MEET_GRAZE;
}

#endif
