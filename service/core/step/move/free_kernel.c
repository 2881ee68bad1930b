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

SIMD_INLINE void append_windows(among_tiles *tiled, vint indexes, const tile_windows *windows)
{
    const lane_set lanes = lanes_where(windows->filled != 0);
    const size_t at = tiled->bodies.count;
    vint_store(tiled->bodies.items + at, vint_compress(indexes, lanes));
    vint_store(tiled->column + at, vint_compress(windows->column, lanes));
    vint_store(tiled->row + at, vint_compress(windows->row, lanes));
    vint_store(tiled->filled + at, vint_compress(windows->filled, lanes));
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

void KERNEL(free_kernel)(worker *w, uint32_t kinds, size_t *from, size_t until, batch *others)
{
    const step *s = w->step;
    const lane_offsets rows = offsets_in_a_row(sizeof(awake_body));
    among_tiles tiled;
    tiled.bodies.count = 0;
    size_t at = *from;
    for (; at + LANES <= until; at += LANES) {
        awake_body *bodies = s->motions.bodies + at;
        const vint indexes = lane_numbers() + (int32_t)at;
        vstatus status = vstatus_load(bodies, rows);
        vint wanted = has_any(status.flags, kinds);

        /* Other workers may be reading a platform, so it must not be written, even unchanged. */
        if (vint_signs(wanted) != 0 && vint_signs(sign_from(status.flags, IS_PLATFORM)) == 0) {
            vbox fat = vbox_load(s->motions.fat + at, offsets_in_a_row(sizeof(aabb)));
            vint clear = wanted & are_ordinary(s, at, status, fat);
            for (uint32_t i = 0; i < s->barriers.map_count; i++) {
                tile_windows windows = tile_windows_of(&s->barriers.maps[i], fat, clear);
                clear &= ~windows.too_large & (windows.filled == 0);
                if (s->barriers.map_count == 1)
                    append_windows(&tiled, indexes, &windows);
            }
            vrow asked = vrow_load(s->motions.moves + at, offsets_in_a_row(sizeof(motion)));
            vbox_store(bodies, rows,
                       vbox_moved(vbox_load(bodies, rows), asked.w2 & clear, asked.w3 & clear));
            status.state |= clear & (WALLS_KNOWN | IS_UNOBSTRUCTED);
            vstatus_store(bodies, rows, status);
            wanted &= ~clear;
        }
        batch_append(others, indexes, wanted);
    }
    *from = at;
    if (tiled.bodies.count > 0)
        list_tiles(w, &tiled);
}
