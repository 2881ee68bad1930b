#include "service/core/tick/stages.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "add_tiles has the first cell lowest");

enum { MAX_ROWS = 6 };

static divisor divisor_of(int32_t length)
{
    uint32_t shift = 31 + bit_length((uint64_t)length - 1);
    return (divisor){(uint32_t)((((uint64_t)1 << shift) - 1) / (uint64_t)length + 1), shift};
}

static void add_map(tick *t, uint32_t slot)
{
    const bodies *b = t->bodies;
    const collide_shape *shape = &b->details[slot].parts->shape;
    rect box = body_box(b, slot);
    if (b->home[slot] != HOME_BARRIERS ||
        b->traits[slot].flags & (HAS_FACE | IS_SPENT | IS_CHILD) ||
        most(shape->size.x, shape->size.y) > MODEST)
        return;
    t->terrain.maps[t->terrain.count++] = (terrain_map){
        .steps = {box.x0, box.y0, box.x1 - 1, box.y1 - 1},
        .by_width = divisor_of(shape->size.x),
        .by_height = divisor_of(shape->size.y),
        .layer = b->traits[slot].layer,
        .mask = b->traits[slot].mask,
        .group = b->traits[slot].group,
        .cells = shape->cells,
        .columns = shape->columns,
        .slot = slot,
        .tile = shape->size,
    };
}

static bool is_terrain(const terrain *ground, uint32_t slot)
{
    bool found = false;
    for (uint32_t i = 0; i < ground->count; i++)
        found |= ground->maps[i].slot == slot;
    return found;
}

static void note_sighting(tick *t, uint32_t index, uint32_t slot)
{
    agent *a = &t->agents[index];
    notes *noted = &t->notes[index];
    if (t->sightings.count == COLLIDE_MAX_NEAR_PAIRS)
        t->trouble = TOO_MANY_PAIRS;
    if (t->trouble ||
        !keep(t, &t->sightings,
              (barrier_sighting){slot, a->state & BY_BARRIER ? noted->sighting : NONE}))
        return;
    noted->sighting = (uint32_t)t->sightings.count - 1;
    a->state |= BY_BARRIER;
}

static void sight_from_barriers(tick *t)
{
    index_list *barriers = &t->neighbours;
    index_list *found = &t->lanes[0].found;
    barriers->count = 0;
    if (t->strips.count > 0 && !cells_search(t->barriers, (swath){t->strips.bounds, {0}}, barriers))
        t->trouble = SHORT_OF_MEMORY;
    for (size_t i = 0; i < barriers->count && !t->trouble; i++) {
        uint32_t slot = barriers->items[i];
        found->count = 0;
        if (!is_terrain(&t->terrain, slot) &&
            !strips_search(&t->strips, (swath){cells_box(t->barriers, slot), {0}}, found))
            t->trouble = SHORT_OF_MEMORY;
        for (size_t k = 0; k < found->count; k++)
            note_sighting(t, found->items[k], slot);
    }
}

static void sight_from_agents(tick *t)
{
    const index_pairs *met = &t->lanes[0].met;
    for (size_t at = 0; search_from_strips(t, t->barriers, &at);) {
        for (size_t i = 0; i < met->a.count; i++) {
            if (!is_terrain(&t->terrain, met->b.items[i]))
                note_sighting(t, met->a.items[i], met->b.items[i]);
        }
    }
}

void survey_terrain(tick *t)
{
    t->terrain.count = 0;
    t->terrain.surveyed = !t->settings->portable;
    for (uint32_t i = 0; t->terrain.surveyed && i < t->bodies->map_count; i++)
        add_map(t, t->bodies->maps[i]);
    t->terrain.has_others = t->barriers->count > t->terrain.count;
    if (!t->terrain.surveyed || !t->terrain.has_others)
        return;
    if (is_far_smaller(t->barriers, &t->strips))
        sight_from_barriers(t);
    else
        sight_from_agents(t);
}

/* The column or row that a step is in, or else the nearest. */
static inline uint32_t cell_of(int64_t step, int32_t low, int32_t high, divisor by)
{
    return (uint32_t)((uint64_t)(clamp(step, low, high) - low) * by.factor >> by.shift);
}

/* False if the area spans too many cells. One that starts on a seam touches the tile before it. */
static inline bool add_tiles(piece_list *list, const terrain_map *map, rect area)
{
    uint32_t column = cell_of((int64_t)area.x0 - 1, map->steps.x0, map->steps.x1, map->by_width);
    uint32_t row = cell_of((int64_t)area.y0 - 1, map->steps.y0, map->steps.y1, map->by_height);
    uint32_t more_columns = cell_of(area.x1, map->steps.x0, map->steps.x1, map->by_width) - column;
    uint32_t more_rows = cell_of(area.y1, map->steps.y0, map->steps.y1, map->by_height) - row;
    if (more_columns >= CELL_PADDING || more_rows >= MAX_ROWS)
        return false;
    /* One bit a cell, row after row, so that a single loop visits them all. */
    uint64_t filled = 0;
    for (uint32_t down = more_rows + 1; down-- > 0;) {
        uint64_t bytes;
        memcpy(&bytes, map->cells + (size_t)(row + down) * map->columns + column, sizeof bytes);
        filled = filled << 8 | flags_of_eight(bytes & UINT64_MAX >> (56 - 8 * more_columns));
    }
    for (; filled != 0; filled &= filled - 1) {
        uint32_t bit = (uint32_t)__builtin_ctzll(filled);
        list->items[list->count++] = terrain_tile(map, column + bit % 8, row + bit / 8);
    }
    return true;
}

static inline bool is_beside(const terrain_map *map, rect area)
{
    return !rect_meets(area,
                       (rect){map->steps.x0, map->steps.y0, map->steps.x1 + 1, map->steps.y1 + 1});
}

enum { MOST_TILES_ADDED = MAPS_LISTED * MAX_ROWS * CELL_PADDING };

bool add_terrain(lane *l, uint32_t index, const rect *area, piece_list *list)
{
    const tick *t = l->tick;
    size_t first = list->count;
    if (!make_room(l, list, first + MOST_TILES_ADDED))
        return false;
    for (const terrain_map *map = t->terrain.maps; map < t->terrain.maps + t->terrain.count;
         map++) {
        if (!is_beside(map, *area) && is_let_in(t, index, map) && !add_tiles(list, map, *area)) {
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
    return keep_listed(l, index, first, l->tick->agents[index].traits & HAS_PARTS ? 0 : NEAR_BOXES);
}
