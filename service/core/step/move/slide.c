#include "service/core/step/move/slide.h"

#include "service/core/step/move/blocks.h"

static inline void record_stops(worker *w, const stops *stopped, bool forced)
{
    static const vec2 normals[4] = {
        {COLLIDE_ONE, 0}, {0, COLLIDE_ONE}, {-COLLIDE_ONE, 0}, {0, -COLLIDE_ONE}};
    const int32_t time = forced ? COLLIDE_ONE : 0;
    const motions m = w->step->motions;
    for (size_t i = 0, count = stopped->count; i < count; i++) {
        const uint32_t index = stopped->bodies[i];
        const unsigned side = stopped->walls[i] % 4;
        awake_body *b = &m.bodies[index];
        notes *noted = m.notes[index];
        if (forced && noted->struck_sides >> side & 1)
            continue;
        noted->struck_sides |= ((b->state & WALLS_OF_ONE) != 0) << side;
        if (!forced) {
            m.moves[index].move = vec2_add(b->corner, vec2l_neg(vec2l_of(m.moves[index].base)));
            noted->slide_blocks++;
        }

        const primitive *wall = &noted->walls[stopped->walls[i] / 4];
        hit *recorded =
            has_hit(noted->hits, wall->slot, normals[side], time, forced) ? NULL : new_hit(w);
        if (!recorded)
            continue;
        recorded->earlier = noted->hits;
        recorded->other = wall->slot;
        recorded->cell = wall->cell;
        recorded->normal = normals[side];
        recorded->point = (vec2){stopped->point_x[i], stopped->point_y[i]};
        recorded->time = time;
        recorded->has_velocity = false;
        noted->hits = recorded;
        b->state |= HAS_HITS;
    }
}

void slide_batch(worker *w, slides *moves, bool forced)
{
    const step *s = w->step;
    if (moves->bodies.count == 0 || !s->barriers.surveyed)
        return;
    const awake_body *bodies = s->motions.bodies;
    for (size_t i = 0, count = moves->bodies.count; i < count; i++) {
        const awake_body *b = &bodies[moves->bodies.items[i]];
        if ((b->state & (IS_AWAKE | WALLS_KNOWN)) == IS_AWAKE && !(b->flags & PASSES))
            barriers_list(w, moves->bodies.items[i]);
    }
    for (size_t i = 0; share_outgrows_cache(s) && i < moves->bodies.count; i++)
        __builtin_prefetch(s->motions.notes[moves->bodies.items[i]]);
    stops stopped;
    stopped.count = 0;
    RUN_KERNEL(s->world->simd, slide_kernel, s, moves, forced, &stopped);
    if (forced)
        record_stops(w, &stopped, true);
    else
        record_stops(w, &stopped, false);
}
