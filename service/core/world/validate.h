/* Checks on the bodies that a caller sends. */
#ifndef CORE_WORLD_VALIDATE_H
#define CORE_WORLD_VALIDATE_H

#include "service/core/geometry/vec2.h"

/* A refusal's path names the field, and its message gives lengths in units of `precision` steps. */
collide_status validate_body(const collide_body *body, uint32_t precision, collide_error *error);

static inline bool is_within(vec2 v, int32_t limit)
{
    return abs_l(v.x) <= limit && abs_l(v.y) <= limit;
}

/* Refuses a field that lies outside the coordinate range. */
collide_status refuse_out_of_range(const char *field, uint32_t precision, collide_error *error);

#endif
