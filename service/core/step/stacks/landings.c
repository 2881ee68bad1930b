/* Landings that floors miss. A floor is seen in one place, but a lower may pass under a falling
 * actor, or rise or be lifted to meet it. Once the stacks have settled its path is known, and it
 * blocks the fall where the two paths meet, as a solid actor does. */
#include "service/core/step/stacks/riders.h"
#include "service/core/step/state/events.h"

typedef struct landing {
    uint32_t pair, upper;
    vec2l carried; /* the upper's forced movement, less what lowers have lifted it by */
    meeting met;
    double speed; /* the lower's along the normal, over the rest of the tick */
} landing;

static int64_t foot_at_base(const step *s, uint32_t index)
{
    const collider now = collider_of(s, index);
    return foot_of(s, &now) - along_down(s, moved_since_base(s, index));
}

/* By its own move. `down` is one step, which spares a loop over all pairs the branches. */
static inline bool has_fallen(const step *s, uint32_t index, vec2l down)
{
    const vec2 move = s->motions.moves[index].move;
    return move.x * down.x + move.y * down.y > 0;
}

/* The member that has fallen and may have come down on the other with no hit, or NO_INDEX. */
static uint32_t unblocked_upper(const step *s, const pair *p, vec2l down)
{
    if (!has_fallen(s, p->a, down) && !has_fallen(s, p->b, down))
        return NO_INDEX;
    if ((p->flags & (PAIR_PUSHES | PAIR_STACKED)) != PAIR_PUSHES && !(p->flags & PAIR_LANDED))
        return NO_INDEX;
    const int64_t b_is_lower_by = foot_at_base(s, p->b) - foot_at_base(s, p->a);
    const uint32_t upper = b_is_lower_by > 0 ? p->a : p->b;
    const uint32_t lower = partner_in(p, upper);
    return b_is_lower_by == 0 || relation_in(p, upper) == UPPERS || !has_fallen(s, upper, down) ||
                   has_hit_top_of(s, upper, lower)
               ? NO_INDEX
               : upper;
}

static vec2l forced_since_move(const step *s, uint32_t index)
{
    return vec2l_neg(offset_to(s, index, walked_to(s, index)));
}

/* Whether the upper's path comes down on the lower's, and ends below it. It fills in the rest. */
static bool find_landing(const step *s, landing *found)
{
    const uint32_t upper = found->upper;
    const uint32_t lower = partner_in(pair_at(s, found->pair), upper);
    const rider *r = rider_at(s, upper);
    const vec2l unlifted = steps_down(s, r ? r->lifted : 0);
    found->carried = vec2l_add(forced_since_move(s, upper), unlifted);
    moving_collider own;
    moving_collider other;
    walked_collider(s, upper, &own);
    walked_collider(s, lower, &other);
    const path requested = own.path;
    path_add_drift(&own.path, vec2d_of(found->carried));
    path_add_drift(&other.path, vec2d_of(forced_since_move(s, lower)));
    meeting *met = &found->met;
    if (!colliders_meet(&own, &other, (meeting_query){.rule = MEET_DEEPEN}, met) || met->inside ||
        !could_stand_on(s, upper, met->normal))
        return false;
    const vec2d own_rest = vec2d_sub(vec2d_of(unlifted), path_point(&own.path, met->time));
    const vec2d other_rest = vec2d_neg(path_point(&other.path, met->time));
    if (dot(vec2d_sub(other_rest, own_rest), met->normal) <= 0)
        return false;
    found->speed =
        dot(other_rest, met->normal) / (1 - met->time) - dot(vec2d_of(found->carried), met->normal);

    /* Only a move toward the lower is blocked, and `slide_xy` may have yet to begin its fall. */
    while (met->time < 1 && dot(path_speed(&requested, met->time), met->normal) >= 0)
        met->time = path_leg_end(&requested, met->time)->time;
    return met->time < 1 && !is_walking_at(s, upper, met->time);
}

static void land(step *s, const landing *found)
{
    const uint32_t upper = found->upper;
    block by = {found->met.a, found->met.b, .normal = found->met.normal};
    by.own.slot = slot_of(s, upper);
    by.other.slot = slot_of(s, partner_in(pair_at(s, found->pair), upper));
    if (!block_actor(s, upper, &by, found->met.time, found->speed,
                     response_of(body_of(s, upper)->flags), false))
        return;
    if (!(pair_at(s, found->pair)->flags & PAIR_STACKED))
        mark_landed(s, found->pair, upper);
    move_stopped_by(s, upper, found->carried, 0, CARRIED, AT_THE_END);
}

bool land_where_paths_meet(step *s)
{
    const vec2l down = steps_down(s, 1);
    ARRAY(landing) landings = IN_ARENA(step_scratch(s));
    event_array turns = IN_ARENA(step_scratch(s));
    for (uint32_t at = 0; at < s->pairs.list.count; at++) {
        const pair *p = pair_at(s, at);
        landing found;
        found.pair = at;
        found.upper = unblocked_upper(s, p, down);
        if (found.upper != NO_INDEX && find_landing(s, &found) && array_push(&landings, found))
            array_add(&turns,
                      (event){found.met.time, id_of(s, found.upper),
                              id_of(s, partner_in(p, found.upper)), (uint32_t)landings.count - 1,
                              redirections_of(s, found.upper)});
    }
    if (turns.count == 0)
        return false;
    events_sort(&turns);
    undo_lifts(s, AT_THE_END);

    /* An actor's first landing changes its path, so its later ones are out of date. */
    for (size_t i = 0; i < turns.count && !step_failed(s); i++) {
        const landing *found = &landings.items[turns.items[i].item];
        if (turns.items[i].detail == redirections_of(s, found->upper))
            land(s, found);
    }
    return true;
}
