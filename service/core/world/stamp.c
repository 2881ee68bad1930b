#include "service/core/world/stamp.h"

#include "proto/model/hash.h"

static uint64_t hash_cells_under(const definition *def, aabb box, aabb area)
{
    const collider map = definition_collider(def, box);
    if (!aabb_meets(box, area))
        return 0;
    /* One more each way, as whether a cell has a face depends on the next. */
    const aabb under = collider_span_under(&map, area);
    const size_t columns = def->body.shape.columns;
    const size_t first = (size_t)max_l(under.x0 - 1, 0);
    const size_t end = (size_t)min_l(under.x1 + 2, (int64_t)columns);
    const size_t end_row = (size_t)min_l(under.y1 + 2, (int64_t)(def->cells->count / columns));
    uint64_t hash = 0;
    for (size_t row = (size_t)max_l(under.y0 - 1, 0); row < end_row; row++) {
        for (size_t column = first; column < end; column += CELL_PADDING) {
            uint64_t bytes;
            memcpy(&bytes, def->cells->values + row * columns + column, sizeof bytes);
            hash = hash_mix(hash + bytes + 1);
        }
    }
    return hash;
}

uint64_t body_stamp(const body *b, aabb box, const aabb *area)
{
    const definition *def = b->def;
    const uint64_t cells = !def->cells ? 0
                           : area      ? hash_cells_under(def, box, *area)
                                       : def->cells->hash;
    return hash_mix(hash_place(b->id, aabb_min(box), (vec2){0, 0}) + hash_mix(def->key + cells));
}
