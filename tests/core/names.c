#include "tests/core/names.h"

#include <string.h>

#include "proto/base/array.h"

const char *const kind_names[] = {"actor", "wall", "platform", "projectile", "sensor", NULL};
const char *const response_names[] = {"",       "slide",  "slide_xy", "stop",
                                      "vanish", "bounce", "pass",     NULL};
const char *const query_names[] = {"ray", "cast", "overlap", "nearest", NULL};
const char *const reason_names[] = {"apart", "despawned", "filtered", NULL};

static const char *const field_names[] = {
    "pos",   "kind",  "",      "offset",  "velocity", "response",  "bounciness",
    "mass",  "solid", "ghost", "one_way", "ttl",      "remainder", "push_remainder",
    "layer", "mask",  "group", "parent",  "enabled",  "tag",
};

uint32_t field_named(const char *name)
{
    for (size_t bit = 0; bit < COUNT_OF(field_names); bit++)
        if (strcmp(field_names[bit], name) == 0)
            return 1u << bit;
    return 0;
}

collide_vec direction_vec(collide_direction direction)
{
    static const collide_vec vectors[] = {{0, 0}, {-1, 0}, {1, 0}, {0, -1}, {0, 1}};
    return vectors[direction];
}
