#include "service/core/broadphase/tile_lookup.h"

static int32_t exact_log(int32_t length)
{
    return length & (length - 1) ? -1 : __builtin_ctz((uint32_t)length);
}

bool tile_lookup_init(tile_lookup *map, const collider *c, uint32_t slot)
{
    const collide_shape *shape = c->parts ? c->parts->map : NULL;
    if (!shape || c->parts->by_value || c->whole.face ||
        max_l(shape->size.x, shape->size.y) > MAX_KERNEL_LENGTH)
        return false;
    *map = (tile_lookup){c->whole.box,
                         shape->size,
                         {1.0 / shape->size.x, 1.0 / shape->size.y},
                         {exact_log(shape->size.x), exact_log(shape->size.y)},
                         shape->cells,
                         shape->columns,
                         slot};
    return true;
}

/* The columns and rows that an area's edges are in, or else the nearest. An area that starts on a
 * seam touches the tile before it too. The middle of a step is far enough from a seam that rounding
 * the product cannot cross it. */
static inline quad span_of(const tile_lookup *map, quad area)
{
    typedef double doubles __attribute__((vector_size(32)));
    const quad first = quad_load_twice(&map->box.x0);
    const quad within =
        quad_min(quad_max(area - (quad){1, 1, 0, 0}, first), quad_load_twice(&map->box.x1) - 1) -
        first;
    const doubles per_step = {map->per_step.x, map->per_step.y, map->per_step.x, map->per_step.y};
    return __builtin_convertvector((__builtin_convertvector(within, doubles) + 0.5) * per_step,
                                   quad);
}

/* A bit for each byte that is not zero. The product gathers their top bits. */
static inline uint64_t filled_bytes(uint64_t bytes)
{
    const uint64_t low_bits = UINT64_C(0x7f7f7f7f7f7f7f7f);
    uint64_t top_bits = (((bytes & low_bits) + low_bits) | bytes) & ~low_bits;
    return (top_bits >> 7) * UINT64_C(0x0102040810204080) >> 56;
}

primitive *tile_lookup_list(const tile_lookup *map, const aabb *area, primitive *found)
{
    _Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__,
                   "the first cell must be the lowest byte");
    if (!quads_meet(quad_load(area), quad_load(&map->box)))
        return found;

    const quad span = span_of(map, quad_load(area));
    const uint32_t column = (uint32_t)span[0];
    const uint32_t row = (uint32_t)span[1];
    const uint32_t more_columns = (uint32_t)span[2] - column;
    const uint32_t more_rows = (uint32_t)span[3] - row;
    if (more_columns >= LOOKUP_COLUMNS || more_rows >= LOOKUP_ROWS)
        return NULL;

    /* One bit a cell, row after row, so that a single loop visits them all. */
    const uint64_t wanted = UINT64_MAX >> (56 - 8 * more_columns);
    uint64_t filled = 0;
    for (uint32_t down = more_rows + 1; down-- > 0;) {
        uint64_t bytes;
        memcpy(&bytes, map->cells + (size_t)(row + down) * map->columns + column, sizeof bytes);
        filled = filled << 8 | filled_bytes(bytes & wanted);
    }
    for (; filled != 0; filled &= filled - 1) {
        uint32_t bit = (uint32_t)__builtin_ctzll(filled);
        tile_lookup_tile(map, column + bit % 8, row + bit / 8, found++);
    }
    return found;
}
