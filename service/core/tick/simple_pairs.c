/* Most contacts between two agents end as they part, or begin as two boxes on straight paths run
 * into each other. These are settled here, with the result that couples.c would give. */
#include "service/core/tick/couples.h"

/* As figures_meet places it. */
static inline rect box_on_the_way(const agent *a, const errand *e, double time)
{
    real start = real_of(wide_between(a->corner, e->base));
    real move = real_of(wide_between(e->base, e->walked));
    return rect_moved(a->box, wide_nearest(real_plus(start, real_times(move, time))));
}

static bool begin_as_boxes(lane *l, const pair *p)
{
    const tick *t = l->tick;
    const agent *a = &t->agents[p->a];
    const agent *b = &t->agents[p->b];
    const errand *of_a = &t->errands[p->a];
    const errand *of_b = &t->errands[p->b];
    hull began = hull_of_boxes(rect_of(box_at(a, of_a->base)), rect_of(box_at(b, of_b->base)));
    wide closing =
        wide_minus(wide_between(of_a->base, of_a->walked), wide_between(of_b->base, of_b->walked));
    impact first;
    if (hull_box_gap(began) <= 0 || !is_modest(closing) || !hull_sweep(began, closing, &first))
        return false;

    /* The shortest way for b to leave a. */
    quad exits = quad_exits(quad_load(&b->box), quad_load(&a->box));
    int32_t along_x = (int32_t)least(exits[0], exits[2]);
    int32_t along_y = (int32_t)least(exits[1], exits[3]);
    int32_t by_x = along_x <= along_y;
    vec normal = {by_x * (1 - 2 * (exits[0] <= exits[2])) * COLLIDE_ONE,
                  (1 - by_x) * (1 - 2 * (exits[1] <= exits[3])) * COLLIDE_ONE};
    note_begun(l, (new_contact){
                      .slot = {t->slots[p->a], t->slots[p->b]},
                      .brush = {normal, (uint32_t)least(along_x, along_y), false},
                      .point = boxes_point(box_on_the_way(a, of_a, first.share),
                                           box_on_the_way(b, of_b, first.share)),
                      .time = millionths(first.share),
                  });
    return true;
}

static bool began_touching_simply(const tick *t, const pair *p)
{
    const agent *a = &t->agents[p->a];
    const agent *b = &t->agents[p->b];
    hull h =
        hull_after(agents_hull(a, b), wide_minus(wide_between(a->corner, t->errands[p->a].origin),
                                                 wide_between(b->corner, t->errands[p->b].origin)));
    return (a->traits | b->traits) & IS_SENSOR ? hull_overlaps(h) : hull_touches(h);
}

bool settle_simple_pair(lane *l, const pair *p, uint32_t known, bool touching)
{
    const tick *t = l->tick;
    if (known != NONE)
        return !t->contacts->marks.items[known].brief && began_touching_simply(t, p);
    const agent *a = &t->agents[p->a];
    const agent *b = &t->agents[p->b];
    /* Only actors that push each other meet on their requested paths whatever else moves them. */
    uint32_t roundabout = p->flags & PAIR_PUSHES ? BENT | FLUNG : ROUNDABOUT | FLUNG;
    return touching && p->flags & PAIR_BOXES && !((a->state | b->state) & roundabout) &&
           !((a->traits | b->traits) & IS_CHILD) && begin_as_boxes(l, p);
}
