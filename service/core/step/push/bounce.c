/* Actors that both bounce trade velocity along their normal, and keep their momentum. */
#include "service/core/step/move/move.h"
#include "service/core/step/push/solver.h"
#include "service/core/step/state/events.h"

static void exchange_momentum(step *s, pair p)
{
    const collide_body *a = &definition_of(s, p.a)->body;
    const collide_body *b = &definition_of(s, p.b)->body;
    const vec2d normal = vec2d_unit(pair_normal(&p));
    const collide_velocity of_a = velocity_of(s, p.a);
    const collide_velocity of_b = velocity_of(s, p.b);
    const double closing = dot((vec2d){of_b.x - of_a.x, of_b.y - of_a.y}, normal);
    if (closing <= 0)
        return;
    const double change = (1 + min_d(a->bounciness, b->bounciness)) * closing;
    const double mass = a->mass + b->mass;
    move_set_velocity(s->workers, p.a,
                      velocity_add(of_a, vec2d_scale(normal, change * b->mass / mass)));
    move_set_velocity(s->workers, p.b,
                      velocity_add(of_b, vec2d_scale(normal, -change * a->mass / mass)));
}

void bounce_actors(step *s)
{
    event_array meetings = IN_ARENA(step_scratch(s));
    for (uint32_t at = 0; at < s->pairs.list.count; at++) {
        const pair *p = pair_at(s, at);
        if (!(p->flags & PAIR_MET) || !(p->flags & (PAIR_PUSHES | PAIR_BLOCKS)) ||
            !(body_of(s, p->a)->flags & body_of(s, p->b)->flags & BOUNCES))
            continue;
        moving_collider a;
        moving_collider b;
        walked_collider(s, p->a, &a);
        walked_collider(s, p->b, &b);
        meeting met;
        double time =
            colliders_meet(&a, &b, (meeting_query){.rule = MEET_TOUCH}, &met) ? met.time : 1;
        array_add(&meetings, (event){time, id_of(s, p->a), id_of(s, p->b), .item = at});
    }
    events_sort(&meetings);
    for (size_t i = 0; i < meetings.count && !step_failed(s); i++)
        exchange_momentum(s, *pair_at(s, meetings.items[i].item));
}
