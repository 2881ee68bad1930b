/* The requested moves of many bodies, a batch at a time. */
#include "service/core/step/move/move.h"
#include "service/core/step/move/slide.h"
#include "service/core/step/state/pairs.h"

typedef struct move_job {
    step *step;
    uint32_t kinds;
} move_job;

static void move_range(void *context, unsigned part, size_t from, size_t until)
{
    const move_job *job = context;
    const step *s = job->step;
    worker *w = &s->workers[part];
    while (from < until && !worker_failed(w)) {
        const size_t end = batch_end(from, until);
        batch others;
        others.count = 0;
        RUN_KERNEL(s->world->simd, free_kernel, w, job->kinds, &from, end, &others);
        for (; from < end; from++) {
            others.items[others.count] = (uint32_t)from;
            others.count += (body_of(s, (uint32_t)from)->flags & job->kinds) != 0;
        }

        slides moves;
        moves.bodies.count = 0;
        for (size_t i = 0; i < others.count; i++) {
            vec2 move = s->motions.moves[others.items[i]].move;
            slides_add(&moves, others.items[i], move);
            moves.bodies.count -= vec2_is_zero(move);
        }
        slide_batch(w, &moves, false);
        for (size_t i = 0; i < moves.bodies.count; i++)
            move_as_requested(w, moves.bodies.items[i]);
    }
}

void move_all_as_requested(step *s, uint32_t kinds)
{
    if (!(s->motions.kinds & kinds))
        return;
    step_parallel(s, step_parts_for(s, step_count(s)), step_count(s), move_range,
                  &(move_job){s, kinds});
    pairs_widen_requested(s);
}
