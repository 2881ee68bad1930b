#include "tests/core/names.h"

#include <string.h>

const char *const query_names[] = {"ray", "cast", "overlap", "nearest", NULL};
const char *const reason_names[] = {"apart", "despawned", "filtered", NULL};

uint32_t field_named(const char *name)
{
    EACH_BODY_FIELD (field) {
        if (field->type != FIELD_SHAPE && strcmp(field->name, name) == 0)
            return field->bit;
    }
    return 0;
}

collide_vec direction_vec(collide_direction direction)
{
    static const collide_vec vectors[] = {{0, 0}, {-1, 0}, {1, 0}, {0, -1}, {0, 1}};
    return vectors[direction];
}
