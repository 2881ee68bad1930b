#include "service/core/tick/stages.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "eight_cells has the first cell lowest");

enum { MAX_ROWS = 6 };

static bool add_map(tick *t, uint32_t slot)
{
    const bodies *b = t->bodies;
    uint32_t flags = b->traits[slot].flags;
    if (!(flags & HAS_PARTS) || flags & (HAS_FACE | IS_SPENT) ||
        t->terrain.count == MAX_TERRAIN_MAPS)
        return false;
    const collide_shape *shape = &b->details[slot].parts->shape;
    rect box = body_box(b, slot);
    if (shape->type != COLLIDE_TILES || most(shape->size.x, shape->size.y) > MODEST)
        return false;
    t->terrain.maps[t->terrain.count++] = (terrain_map){
        .low = {box.x0, box.y0, box.x0, box.y0},
        .high = {box.x1 - 1, box.y1 - 1, box.x1 - 1, box.y1 - 1},
        .per_step = {1.0 / shape->size.x, 1.0 / shape->size.y, 1.0 / shape->size.x,
                     1.0 / shape->size.y},
        .cells = shape->cells,
        .columns = shape->columns,
        .slot = slot,
        .tile = shape->size,
    };
    return true;
}

static void mark_agents_near(tick *t, uint32_t slot)
{
    index_list *found = &t->lanes[0].found;
    found->count = 0;
    t->terrain.has_others = true;
    if (!strips_search(&t->strips, (swath){cells_box(t->barriers, slot), {0}}, found))
        t->trouble = SHORT_OF_MEMORY;
    if (t->sightings.count + found->count > COLLIDE_MAX_NEAR_PAIRS)
        t->trouble = TOO_MANY_PAIRS;
    for (size_t i = 0; i < found->count && !t->trouble; i++) {
        agent *a = &t->agents[found->items[i]];
        errand *e = &t->errands[found->items[i]];
        if (!keep(t, &t->sightings,
                  (barrier_sighting){slot, a->state & BY_BARRIER ? e->sighting : NONE}))
            return;
        e->sighting = (uint32_t)t->sightings.count - 1;
        a->state |= BY_BARRIER;
    }
}

/* Worth it where agents outnumber barriers. Elsewhere each agent searches for itself. */
void survey_terrain(tick *t)
{
    const rect everywhere = {-INT32_MAX, -INT32_MAX, INT32_MAX, INT32_MAX};
    index_list *barriers = &t->neighbours;
    t->terrain.count = 0;
    t->terrain.has_others = false;
    t->terrain.surveyed =
        !t->settings->portable && t->barriers->count <= t->strips.count / 2 + LOOSE_BOXES;
    barriers->count = 0;
    if (t->terrain.surveyed && !cells_search(t->barriers, (swath){everywhere, {0}}, barriers))
        t->trouble = SHORT_OF_MEMORY;
    for (size_t i = 0; i < barriers->count && !t->trouble; i++) {
        if (!add_map(t, barriers->items[i]))
            mark_agents_near(t, barriers->items[i]);
    }
}

static inline bool is_let_in(const bodies *b, const agent *a, uint32_t map)
{
    const traits *own = &b->traits[a->slot];
    const traits *other = &b->traits[map];
    if ((a->traits & (IS_TANGIBLE | IS_SPENT | IS_BARRIER | IS_CHILD)) != IS_TANGIBLE ||
        own->group != 0)
        return bodies_may_meet(b, a->slot, map);
    return own->layer & other->mask && other->layer & own->mask;
}

/* A bit for each byte that is not zero. The product gathers their top bits. */
static inline uint64_t filled_cells(uint64_t eight)
{
    const uint64_t low_bits = UINT64_C(0x7f7f7f7f7f7f7f7f);
    uint64_t top_bits = (((eight & low_bits) + low_bits) | eight) & ~low_bits;
    return (top_bits >> 7) * UINT64_C(0x0102040810204080) >> 56;
}

/* False if the area spans too many cells. */
static inline bool add_tiles(piece_list *list, const terrain_map *map, quad area)
{
    quad span = terrain_span(map, area);
    if (span[2] - span[0] >= CELL_PADDING || span[3] - span[1] >= MAX_ROWS)
        return false;
    uint64_t wanted = UINT64_MAX >> (56 - 8 * (span[2] - span[0]));
    /* One bit a cell, row after row, so that a single loop visits them all. */
    uint64_t filled = 0;
    for (int32_t row = span[3]; row >= span[1]; row--)
        filled = filled << 8 | filled_cells(eight_cells(map, span[0], row) & wanted);
    piece *next = list->items + list->count;
    for (; filled != 0; filled &= filled - 1) {
        uint32_t column = (uint32_t)(span[0] + __builtin_ctzll(filled) % 8);
        uint32_t row = (uint32_t)(span[1] + __builtin_ctzll(filled) / 8);
        rect box = tile_box((rect){map->low[0], map->low[1], 0, 0}, map->tile, column, row);
        *next++ = (piece){.box = box, .cell = row * map->columns + column, .slot = map->slot};
    }
    list->count = (size_t)(next - list->items);
    return true;
}

static inline bool is_beside(const terrain_map *map, quad area)
{
    quad far_edges = quad_halves_swapped(area);
    return quad_signs(quad_select(LOW_EDGES, far_edges<map->low, far_edges> map->high + 1)) != 0;
}

enum { MOST_TILES_ADDED = MAX_TERRAIN_MAPS * MAX_ROWS * CELL_PADDING };

bool add_terrain(lane *l, uint32_t index, const rect *area, piece_list *list)
{
    const tick *t = l->tick;
    size_t first = list->count;
    if (!make_room(l, list, first + MOST_TILES_ADDED))
        return false;
    for (const terrain_map *map = t->terrain.maps; map < t->terrain.maps + t->terrain.count;
         map++) {
        if (!is_beside(map, quad_load(area)) &&
            is_let_in(t->bodies, &t->agents[index], map->slot) &&
            !add_tiles(list, map, quad_load(area))) {
            list->count = first;
            return false;
        }
    }
    return true;
}

uint32_t list_terrain(lane *l, uint32_t index)
{
    size_t first = l->near.count;
    if (!make_shared_room(l, &l->near, first + MOST_TILES_ADDED))
        return NEAR_TOO_MUCH;
    if (!add_terrain(l, index, &l->tick->reach[index], &l->near))
        return list_barriers(l, index);
    return keep_listed(l, index, first,
                       l->tick->agents[index].traits & (IS_ROUND | HAS_PARTS) ? 0 : NEAR_BOXES);
}
