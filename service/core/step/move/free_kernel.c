/* Most bodies have no barrier near them, and their moves are one addition. */
#include "service/core/broadphase/tile_lookup_vector.h"
#include "service/core/step/move/slide.h"
#include "service/core/step/state/body_vector.h"

/* Bodies that have tiles of the terrain's only map near, and no other barrier. */
typedef struct among_tiles {
    batch bodies;
    uint32_t column[BATCH_ROOM], row[BATCH_ROOM], filled[BATCH_ROOM];
} among_tiles;

/* Those whose fat AABB is as the survey saw it, and whose move is one straight line. */
SIMD_INLINE vint are_ordinary(const step *s, size_t first, vstatus status, vbox fat)
{
    vint ordinary = ((status.state & (IS_AWAKE | WALL_STATE | SIGHTED_BARRIER | IS_STRAY |
                                      WAS_FORCED | HAS_JUMPED | HAS_NOTES)) == IS_AWAKE) &
                    has_none(status.flags, NEEDS_SCALAR | IS_CHILD | IS_SPENT) &
                    vbox_is_in_range(fat) & ~has_response(status.flags, COLLIDE_SLIDE_XY);
    if (s->barriers.has_others)
        ordinary &= vint_load_bytes(s->motions.isolated + first) == 0;
    return ordinary;
}

SIMD_INLINE void append_windows(among_tiles *tiled, vint indexes, const tile_windows *windows,
                                vint filled)
{
    const lane_set lanes = lanes_where(filled != 0);
    const size_t at = tiled->bodies.count;
    vint_store(tiled->bodies.items + at, vint_compress(indexes, lanes));
    vint_store(tiled->column + at, vint_compress(windows->column, lanes));
    vint_store(tiled->row + at, vint_compress(windows->row, lanes));
    vint_store(tiled->filled + at, vint_compress(filled, lanes));
    tiled->bodies.count = at + lanes.count;
}

/* Does the work of barriers_list, with one allocation for all. Neighbours mostly share a
 * definition, and so the filter's answer. */
__attribute__((noinline)) static void list_tiles(worker *w, const among_tiles *tiled)
{
    const step *s = w->step;
    const size_t count = tiled->bodies.count;
    size_t tiles = 0;
    for (size_t i = 0; i < count; i++)
        tiles += (size_t)__builtin_popcount(tiled->filled[i]);
    notes *noted = arena_take(&w->memory, count, sizeof *noted);
    primitive *walls = arena_take(&w->memory, tiles, sizeof *walls);
    if (!noted || !walls)
        return;

    const tile_lookup map = s->barriers.maps[0];
    const definition *const *defs = s->world->awake.definitions;
    const motions m = s->motions;
    const definition *last_let_in = NULL;
    for (size_t i = 0; i < count; i++) {
        const uint32_t index = tiled->bodies.items[i];
        if (defs[index] != last_let_in && !may_meet_map(s, index, 0))
            continue;
        last_let_in = defs[index];
        uint32_t filled = tiled->filled[i];
        *noted = (notes){.walls = walls, .wall_count = (uint8_t)__builtin_popcount(filled)};
        m.notes[index] = noted++;
        m.bodies[index].state |=
            HAS_NOTES | WALLS_KNOWN | WALLS_LISTED | WALLS_ARE_BOXES | WALLS_OF_ONE;
        do {
            uint32_t bit = (uint32_t)__builtin_ctz(filled);
            tile_lookup_tile(&map, tiled->column[i] + bit % WINDOW_COLUMNS,
                             tiled->row[i] + bit / WINDOW_COLUMNS, walls++);
        } while ((filled &= filled - 1) != 0);
    }
}

/* A batch of bodies that lie in a row, as whole vectors. */
typedef struct free_batch {
    size_t first, vectors;
    vint wanted[BATCH_SIZE / LANES];
    vint clear[BATCH_SIZE / LANES]; /* of those, the ones that no barrier has been seen near */
} free_batch;

SIMD_INLINE vint indexes_from(size_t first)
{
    return lane_numbers() + (int32_t)first;
}

SIMD_INLINE vbox fat_aabbs_from(const step *s, size_t first)
{
    return vbox_load(s->motions.fat + first, offsets_in_a_row(sizeof(aabb)));
}

/* Returns whether any is wanted. */
SIMD_INLINE bool find_ordinary(const step *s, uint32_t kinds, free_batch *all)
{
    vint any = {0};
    for (size_t v = 0, at = all->first; v < all->vectors; v++, at += LANES) {
        const vstatus status =
            vstatus_load(s->motions.bodies + at, offsets_in_a_row(sizeof(awake_body)));
        const vint wanted = all->wanted[v] = has_any(status.flags, kinds);
        any |= wanted;
        all->clear[v] = (vint){0};
        /* Other workers may be reading a platform, so it must not be written, even unchanged. */
        if (vint_signs(wanted) != 0 && vint_signs(sign_from(status.flags, IS_PLATFORM)) == 0)
            all->clear[v] = wanted & are_ordinary(s, at, status, fat_aabbs_from(s, at));
    }
    return vint_signs(any) != 0;
}

SIMD_INLINE void look_at_map(const step *s, tile_lookup map, free_batch *all, among_tiles *tiled)
{
    tile_windows windows[BATCH_SIZE / LANES];
    vint filled[BATCH_SIZE / LANES];
    for (size_t v = 0, at = all->first; v < all->vectors; v++, at += LANES)
        windows[v] = tile_windows_of(&map, fat_aabbs_from(s, at), all->clear[v]);
    for (size_t v = 0; v < all->vectors; v++)
        filled[v] = filled_cells(&map, &windows[v]);
    for (size_t v = 0, at = all->first; v < all->vectors; v++, at += LANES) {
        all->clear[v] &= ~windows[v].too_large & (filled[v] == 0);
        if (s->barriers.map_count == 1)
            append_windows(tiled, indexes_from(at), &windows[v], filled[v]);
    }
}

SIMD_INLINE void move_the_clear(const motions m, const free_batch *all, batch *others)
{
    const lane_offsets rows = offsets_in_a_row(sizeof(awake_body));
    uint32_t *next = others->items + others->count;
    for (size_t v = 0, at = all->first; v < all->vectors; v++, at += LANES) {
        const vint clear = all->clear[v];
        next = append_where(next, indexes_from(at), all->wanted[v] & ~clear);
        if (vint_signs(clear) == 0)
            continue;
        awake_body *bodies = m.bodies + at;
        const vrow asked = vrow_load(m.moves + at, offsets_in_a_row(sizeof(motion)));
        vstatus status = vstatus_load(bodies, rows);
        vbox_store(bodies, rows,
                   vbox_moved(vbox_load(bodies, rows), asked.w2 & clear, asked.w3 & clear));
        status.state |= clear & (WALLS_KNOWN | IS_UNOBSTRUCTED);
        vstatus_store(bodies, rows, status);
    }
    others->count = (size_t)(next - others->items);
}

void KERNEL(free_kernel)(worker *w, uint32_t kinds, size_t *from, size_t until, batch *others)
{
    const step *s = w->step;
    free_batch all;
    among_tiles tiled;
    all.first = *from;
    all.vectors = (until - *from) / LANES;
    tiled.bodies.count = 0;
    *from += all.vectors * LANES;
    if (!find_ordinary(s, kinds, &all))
        return;
    for (uint32_t i = 0; i < s->barriers.map_count; i++)
        look_at_map(s, s->barriers.maps[i], &all, &tiled);
    move_the_clear(s->motions, &all, others);
    if (tiled.bodies.count > 0)
        list_tiles(w, &tiled);
}
