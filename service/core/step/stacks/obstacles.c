/* Actors as obstacles to one actor's move. */
#include "service/core/step/stacks/riders.h"

void add_obstacle(step *s, uint32_t index, uint32_t other, const collider *shape, aabb area)
{
    actor_obstacles *all = &s->obstacles;
    if (!all->spans &&
        !(all->spans = arena_take(step_memory(s), s->world->awake.capacity, sizeof *all->spans)))
        return;
    primitive_iterator it;
    primitive found;
    for (primitives_start(&it, shape, &(swept_aabb){.box = area}); primitives_next(&it, &found);) {
        found.slot = slot_of(s, other);
        if (!array_push(&all->primitives, found))
            return;
        if (!(body_of(s, index)->state & IS_AMONG_ACTORS))
            all->spans[index].first = (uint32_t)all->primitives.count - 1;
        all->spans[index].end = (uint32_t)all->primitives.count;
        body_of(s, index)->state |= IS_AMONG_ACTORS;
    }
}

bool has_hit_actor(const step *s, uint32_t index, uint32_t other)
{
    const hit *h = latest_hit(s, index);
    while (h && h->other != slot_of(s, other))
        h = h->earlier;
    return h != NULL;
}

bool has_hit_top_of(const step *s, uint32_t index, uint32_t lower)
{
    for (const hit *h = latest_hit(s, index); h; h = h->earlier) {
        if (h->other == slot_of(s, lower) && along_down(s, vec2l_of(h->normal)) < 0)
            return true;
    }
    return false;
}

/* A fast move may reach past the next in its stack, to those that will move with it. */
static unsigned relation_through_stack(step *s, const pair *p, uint32_t index)
{
    if (p->flags & PAIR_STACKED || !(p->flags & (PAIR_PUSHES | PAIR_BLOCKS)))
        return relation_in(p, index);
    const uint32_t other = partner_in(p, index);
    return is_carried_by(s, other, index)   ? UPPERS
           : is_carried_by(s, index, other) ? LOWERS
                                            : OTHERS;
}

void move_stopped_by(step *s, uint32_t index, vec2l move, unsigned stoppers, force_cause cause,
                     force_time when)
{
    if (vec2l_is_zero(move) || !pairs_link(s))
        return;
    const aabb swept = swept_bounds((swept_aabb){body_of(s, index)->box, move});
    const size_t kept = s->obstacles.primitives.count;
    pairs_widen(s, index, swept);
    stacks_find(s);
    EACH_PAIR_OF (s, index, at) {
        pair *p = pair_at(s, at);
        const unsigned relation = relation_through_stack(s, p, index);
        if (p->flags & PAIR_BLOCKS && !(relation & (stoppers | OTHERS)))
            p->flags |= PAIR_EXEMPT;
        if (p->flags & PAIR_PUSHES && relation & stoppers) {
            const collider other = collider_of(s, partner_in(p, index));
            add_obstacle(s, index, partner_in(p, index), &other, aabb_grown(swept, 1));
        }
    }
    move_by_force(s->workers, index, move, cause, when);
    body_of(s, index)->state &= ~(uint32_t)IS_AMONG_ACTORS;
    s->obstacles.primitives.count = kept;
    EACH_PAIR_OF (s, index, at) {
        pair *p = pair_at(s, at);
        p->flags &= ~(uint32_t)PAIR_EXEMPT;
        p->flags |= has_hit_actor(s, index, partner_in(p, index)) ? PAIR_NEAR : 0;
    }
    pairs_widen_requested(s);
}
