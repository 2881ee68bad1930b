/* A solid actor may follow another into the place that it has left, or be carried there by it. It
 * must not then keep that one from being pushed back, or the overlap would grow in every tick. */
#include "service/core/geometry/contact.h"
#include "service/core/step/push/solver.h"

void exempt_riders(step *s, uint32_t index, vec2l move)
{
    const collide_direction down = s->world->settings.down;
    if (!down || !s->stacks || steps_toward(move, down) < 0)
        return;
    EACH_PAIR_OF (s, index, at) {
        if (pair_at(s, at)->flags & PAIR_BLOCKS &&
            is_carried_by(s, partner_in(pair_at(s, at), index), index))
            pair_at(s, at)->flags |= PAIR_EXEMPT;
    }
}

void end_exemptions(step *s, uint32_t index)
{
    EACH_PAIR_OF (s, index, at)
        pair_at(s, at)->flags &= ~(uint32_t)PAIR_EXEMPT;
}

static bool is_away(const step *s, uint32_t index)
{
    return !vec2_equal(body_of(s, index)->corner, base_of(s, index));
}

static bool has_taken_place_of(const step *s, uint32_t follower, uint32_t index)
{
    const collider vacated = collider_at(s, index, base_of(s, index));
    const collider own = collider_of(s, follower);
    return is_away(s, follower) && colliders_overlap(&vacated, &own);
}

/* The contact tells the game why the follower has lost its move. */
static void note_following(const step *s, pair *p)
{
    const uint32_t leader = has_taken_place_of(s, p->b, p->a) ? p->a : p->b;
    const collider vacated = collider_at(s, leader, base_of(s, leader));
    const collider follower = collider_of(s, partner_in(p, leader));
    pair_touch(p, leader, colliders_penetration(&vacated, &follower).normal);
}

/* Nobody moves until all are known, so the order does not show. */
bool take_back_followers(solver *all)
{
    step *s = all->step;
    if (!(s->pairs.kinds & PAIR_BLOCKS) || step_failed(s))
        return false;
    index_array going = IN_ARENA(step_scratch(s));
    for (uint32_t index = 0; index < step_count(s); index++) {
        if (all->yields[index] > MAX_YIELDS && is_away(s, index))
            array_add(&going, index);
    }
    for (size_t i = 0; i < going.count; i++) {
        const uint32_t index = going.items[i];
        EACH_PAIR_OF (s, index, at) {
            pair *p = pair_at(s, at);
            const uint32_t other = partner_in(p, index);
            if (!(p->flags & PAIR_BLOCKS) || !has_taken_place_of(s, other, index))
                continue;
            note_following(s, p);
            if (all->yields[other] <= MAX_YIELDS)
                array_add(&going, other);
            all->yields[other] = MAX_YIELDS + 1;
        }
    }
    for (const uint32_t *index = going.items; index != array_end(&going); index++) {
        jostle(all, *index);
        motion_return_to_base(s, *index);
        body_of(s, *index)->from = body_of(s, *index)->corner;
    }
    return going.count > 0;
}
