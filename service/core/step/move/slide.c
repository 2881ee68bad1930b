#include "service/core/step/move/slide.h"

#include "service/core/step/move/blocks.h"

static inline void record_hit(worker *w, uint32_t index, const primitive *own,
                              const primitive *wall, unsigned sides, bool forced)
{
    static const vec2 normals[4] = {
        {COLLIDE_ONE, 0}, {0, COLLIDE_ONE}, {-COLLIDE_ONE, 0}, {0, -COLLIDE_ONE}};
    const vec2 normal = normals[__builtin_ctz(sides)];
    const int32_t time = forced ? COLLIDE_ONE : 0;
    notes *noted = notes_of(w->step, index);
    hit *recorded = has_hit(noted->hits, wall->slot, normal, time, forced) ? NULL : new_hit(w);
    if (!recorded)
        return;
    recorded->earlier = noted->hits;
    recorded->other = wall->slot;
    recorded->cell = wall->cell;
    recorded->normal = normal;
    recorded->point = primitives_point(own, wall);
    recorded->time = time;
    recorded->has_velocity = false;
    noted->hits = recorded;
    body_of(w->step, index)->state |= HAS_HITS;
}

static void record_stops(worker *w, const stopped_bodies *stopped, bool forced)
{
    const step *s = w->step;
    for (size_t i = 0; i < stopped->bodies.count; i++) {
        const uint32_t index = stopped->bodies.items[i];
        const uint32_t walls = stopped->walls[i];
        notes *noted = notes_of(s, index);
        if (forced && (walls & 15 & ~noted->struck_sides) == 0)
            continue;
        noted->struck_sides |= body_of(s, index)->state & WALLS_OF_ONE ? walls & 15 : 0;

        if (!forced)
            s->motions.moves[index].move =
                vec2_add(body_of(s, index)->corner, vec2l_neg(vec2l_of(base_of(s, index))));

        primitive own = primitive_of(body_of(s, index));
        const vec2 from = {(int32_t)stopped->from_x[i], (int32_t)stopped->from_y[i]};
        quad_store(&own.box,
                   quad_load(&own.box) - quad_load_twice(&own.box) + quad_load_twice(&from));
        /* One side is usual, and which one cannot be predicted. The x side comes first. */
        unsigned sides = walls & 15;
        do {
            const bool is_along_x = sides & SIDES_ALONG_X;
            const unsigned side = sides & (is_along_x ? SIDES_ALONG_X : SIDES_ALONG_Y);
            record_hit(w, index, &own,
                       &noted->walls[walls >> (is_along_x ? WALL_X_SHIFT : WALL_Y_SHIFT) & 0xff],
                       side, forced);
            noted->slide_blocks += !forced;
            sides ^= side;
        } while (sides != 0);
    }
}

void slide_batch(worker *w, slides *moves, bool forced)
{
    const step *s = w->step;
    if (moves->bodies.count == 0 || !s->barriers.surveyed)
        return;
    for (size_t i = 0; i < moves->bodies.count; i++) {
        const uint32_t index = moves->bodies.items[i];
        if ((body_of(s, index)->state & (IS_AWAKE | WALLS_KNOWN)) == IS_AWAKE &&
            !(body_of(s, index)->flags & PASSES))
            barriers_list(w, index);
        __builtin_prefetch(s->motions.notes[index]);
    }
    stopped_bodies stopped;
    stopped.bodies.count = 0;
    RUN_KERNEL(s->world->simd, slide_kernel, s, moves, forced, &stopped);
    record_stops(w, &stopped, forced);
}
