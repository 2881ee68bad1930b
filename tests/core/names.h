/* How scene files spell things. Each list is in its enum's order and ends with NULL. */
#ifndef TESTS_CORE_NAMES_H
#define TESTS_CORE_NAMES_H

#include "proto/model/fields.h"

extern const char *const query_names[];
extern const char *const reason_names[];

/* A collide_field, or 0. The shape has four names and is not among these. */
uint32_t field_named(const char *name);

collide_vec direction_vec(collide_direction direction);

#endif
