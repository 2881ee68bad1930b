/* The listed walls of one body in each lane of a vector, for kernels. */
#ifndef CORE_STEP_MOVE_WALLS_VECTOR_H
#define CORE_STEP_MOVE_WALLS_VECTOR_H

#include "service/core/step/state/body_vector.h"

enum { MAX_KERNEL_WALLS = 8 };

/* The walls near each lane's body, one vector for each place in their lists. A lane with fewer than
 * the longest list repeats its last. */
typedef struct vwalls {
    int count;
    vint any; /* the lanes that have one */
    vbox boxes[MAX_KERNEL_WALLS];
} vwalls;

/* Returns the lanes whose lists are short enough. */
SIMD_INLINE vint load_walls(const step *s, const uint32_t *indexes, vint listed, vwalls *walls)
{
    static const primitive no_wall;
    static const notes no_walls = {.walls = &no_wall, .wall_count = 1};
    const unsigned has_list = vint_signs(listed);
    const primitive *first[LANES];
    int32_t counts[LANES];
    int longest = 0;
    EACH_LANE (i) {
        const notes *choices[2] = {&no_walls, s->motions.notes[indexes[i]]};
        const notes *noted = choices[has_list >> i & 1];
        first[i] = noted->walls;
        counts[i] = noted->wall_count;
        longest = counts[i] > longest ? counts[i] : longest;
    }
    walls->any = listed;
    walls->count = longest < MAX_KERNEL_WALLS ? longest : MAX_KERNEL_WALLS;
    const vint last = vint_of_words(counts) - 1;
    walls->boxes[0] = vbox_of_row(vrow_gather((const void *const *)first));
    for (int k = 1; k < walls->count; k++) {
        const lane_offsets offsets =
            offsets_from(vint_min(vint_of(k), last) * (int32_t)sizeof(primitive));
        const void *rows[LANES];
        EACH_LANE (i)
            rows[i] = (const char *)first[i] + offsets.at[i];
        walls->boxes[k] = vbox_of_row(vrow_gather(rows));
    }
    return last < MAX_KERNEL_WALLS;
}

#endif
