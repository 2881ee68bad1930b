#include "service/core/tick/pressure.h"

static void exchange_momentum(tick *t, const pair *p)
{
    const details *a = details_of(t->bodies, t->slots[p->a]);
    const details *b = details_of(t->bodies, t->slots[p->b]);
    real normal = real_unit(pair_normal(p));
    collide_velocity of_a = agent_velocity(t, p->a);
    collide_velocity of_b = agent_velocity(t, p->b);
    double closing = dot((real){of_b.x - of_a.x, of_b.y - of_a.y}, normal);
    if (closing <= 0)
        return;
    double change = (1 + lesser(a->bounciness, b->bounciness)) * closing;
    double mass = a->mass + b->mass;
    agent_set_velocity(&t->lanes[0], p->a,
                       velocity_plus(of_a, real_times(normal, change * b->mass / mass)));
    agent_set_velocity(&t->lanes[0], p->b,
                       velocity_plus(of_b, real_times(normal, -change * a->mass / mass)));
}

void bounce_actors(tick *t)
{
    t->events.count = 0;
    for (uint32_t at = 0; at < t->pairs.count; at++) {
        const pair *p = &t->pairs.items[at];
        if (!(p->flags & PAIR_MET) || !(p->flags & (PAIR_PUSHES | PAIR_BLOCKS)) ||
            !both_bounce(t, p))
            continue;
        figure a = agent_figure(t, p->a);
        figure b = agent_figure(t, p->b);
        path path_a;
        path path_b;
        walked_path(t, p->a, &path_a);
        walked_path(t, p->b, &path_b);
        meeting m;
        bool met = figures_meet(&a, &path_a, &b, &path_b, (meet_query){.rule = MEET_TOUCH}, &m);
        (void)keep(t, &t->events,
                   (event){met ? m.time : 1, agent_id(t, p->a), agent_id(t, p->b), .item = at});
    }
    events_sort(&t->events);
    for (size_t i = 0; i < t->events.count && !tick_in_trouble(t); i++)
        exchange_momentum(t, &t->pairs.items[t->events.items[i].item]);
}
