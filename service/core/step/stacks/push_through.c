/* A platform's push, passed along rows and stacks. A search from back to front finds how far each
 * actor must go. They then move from front to back, each stopping at the one before it. */
#include "service/core/step/stacks/riders.h"
#include "service/core/step/state/events.h"

typedef struct pushed {
    uint32_t index;
    vec2 from;
    const hit *hits; /* that it had there */
    vec2l move;
    uint32_t pair; /* with the first that pushed it */
    bool was_at_edge, has_passed_on;
} pushed;

typedef struct push_wave {
    step *step;
    vec2d direction;
    ARRAY(pushed) members;
    index_array order; /* members, as they passed the push on */
    event_array queue;
} push_wave;

static pushed *member_at(const push_wave *wave, uint32_t index)
{
    const uint32_t at = wave->step->stacks->pushed_as[index];
    return at < wave->members.count && wave->members.items[at].index == index
               ? &wave->members.items[at]
               : NULL;
}

static int64_t longer_of(int64_t a, int64_t b)
{
    return abs_l(b) > abs_l(a) ? b : a;
}

static vec2l doubled_centre(aabb box)
{
    return (vec2l){(int64_t)box.x0 + box.x1, (int64_t)box.y0 + box.y1};
}

static void ask_to_move(push_wave *wave, uint32_t index, vec2l move, uint32_t by)
{
    step *s = wave->step;
    pushed *known = member_at(wave, index);
    if (known && !known->has_passed_on)
        known->move = (vec2l){longer_of(known->move.x, move.x), longer_of(known->move.y, move.y)};
    const awake_body *b = body_of(s, index);
    if (known || !array_push(&wave->members, (pushed){index, b->corner, latest_hit(s, index), move,
                                                      by, .was_at_edge = b->state & IS_AT_EDGE}))
        return;
    const uint32_t at = s->stacks->pushed_as[index] = (uint32_t)wave->members.count - 1;
    const vec2l ahead = vec2l_sub(doubled_centre(body_of(s, index)->box),
                                  doubled_centre(body_of(s, wave->members.items[0].index)->box));
    events_push(&wave->queue,
                (event){dot(vec2d_of(ahead), wave->direction), id_of(s, index), .item = at});
}

static int64_t rise_in(const step *s, vec2l move)
{
    return s->world->settings.down ? max_l(-along_down(s, move), 0) : 0;
}

double push_needed(const meeting *met, const path *actor, const path *route)
{
    primitive own = met->a;
    primitive pusher = met->b;
    own.box = aabb_moved(own.box, vec2l_neg(vec2l_nearest(path_point(actor, met->time))));
    pusher.box = aabb_moved(pusher.box, vec2l_neg(vec2l_nearest(path_point(route, met->time))));
    minkowski m = minkowski_of(&own, &pusher);
    double needed = 0;
    for (const waypoint *w = route->points; w < route->points + route->count; w++) {
        if (w->time >= met->time && w->time > 0)
            needed = max_d(needed, minkowski_support(&m, met->normal) + dot(w->at, met->normal));
    }
    return needed;
}

/* How far the other must go to be out of the way of a move. */
static vec2l push_given(const step *s, uint32_t index, vec2l move, uint32_t other)
{
    moving_collider ahead;
    moving_collider behind;
    ahead.shape = collider_of(s, other);
    behind.shape = collider_of(s, index);
    path_straight(&ahead.path, (vec2l){0, 0}, (vec2l){0, 0});
    path_straight(&behind.path, (vec2l){0, 0}, move);
    meeting met;
    if (!colliders_meet(&ahead, &behind, (meeting_query){.rule = MEET_DEEPEN}, &met))
        return (vec2l){0, 0};
    return steps_along(met.normal, push_needed(&met, &ahead.path, &behind.path));
}

static void pass_on(push_wave *wave, uint32_t index, vec2l move)
{
    step *s = wave->step;
    pairs_widen(s, index, swept_bounds((swept_aabb){body_of(s, index)->box, move}));
    stacks_find(s);
    EACH_PAIR_OF (s, index, at) {
        const pair *p = pair_at(s, at);
        if (!(p->flags & (PAIR_PUSHES | PAIR_BLOCKS)))
            continue;
        /* An upper goes straight up, even off a curve. The rest of its move is its support's. */
        const vec2l given = relation_in(p, index) == UPPERS
                                ? steps_down(s, -rise_in(s, move))
                                : push_given(s, index, move, partner_in(p, index));
        if (!vec2l_is_zero(given))
            ask_to_move(wave, partner_in(p, index), given, at);
    }
}

/* Finds who is in the way of the move from where the first member began. */
static void spread(push_wave *wave, uint32_t index, vec2l move)
{
    wave->members.count = wave->order.count = 0;
    ask_to_move(wave, index, move, NO_INDEX);
    while (wave->queue.count > 0 && !step_failed(wave->step)) {
        const uint32_t at = events_pop(&wave->queue).item;
        wave->members.items[at].has_passed_on = true;
        array_add(&wave->order, at);
        pass_on(wave, wave->members.items[at].index, wave->members.items[at].move);
    }
}

static void advance(const push_wave *wave)
{
    for (size_t i = wave->order.count; i-- > 0 && !step_failed(wave->step);) {
        const pushed *member = &wave->members.items[wave->order.items[i]];
        move_stopped_by(wave->step, member->index, member->move,
                        LOWERS | OTHERS | (rise_in(wave->step, member->move) > 0 ? UPPERS : 0),
                        PLATFORM_PUSHED, THROUGH_THE_TICK);
    }
}

/* The first keeps its hits, since what held it is not met again. */
static void take_back(const push_wave *wave)
{
    for (size_t i = 0; i < wave->members.count; i++) {
        const pushed *member = &wave->members.items[i];
        awake_body *b = body_of(wave->step, member->index);
        move_box_to(b, member->from);
        if (i > 0)
            set_latest_hit(wave->step->workers, member->index, member->hits);
        if (i > 0 && !member->was_at_edge)
            b->state &= ~(uint32_t)IS_AT_EDGE;
    }
}

static bool has_actor_pairs(const step *s, uint32_t index)
{
    EACH_PAIR_OF (s, index, at) {
        if (pair_at(s, at)->flags & (PAIR_PUSHES | PAIR_BLOCKS))
            return true;
    }
    return false;
}

bool push_through_actors(step *s, uint32_t index, vec2l move)
{
    if (vec2l_is_zero(move))
        return false;
    pairs_widen(s, index, swept_bounds((swept_aabb){body_of(s, index)->box, move}));
    stack_set *all = has_actor_pairs(s, index) ? stacks_of(s) : NULL;
    arena *scratch = step_scratch(s);
    if (!all || (!all->pushed_as &&
                 !(all->pushed_as = arena_take_zeroed(step_memory(s), s->world->awake.capacity,
                                                      sizeof *all->pushed_as))))
        return false;
    push_wave wave = {s, vec2d_of(move), IN_ARENA(scratch), IN_ARENA(scratch), IN_ARENA(scratch)};
    spread(&wave, index, move);
    if (wave.members.count < 2)
        return false;
    advance(&wave);

    /* If something held the first, the others have gone further than it pushed them. */
    const vec2l made = vec2l_neg(offset_to(s, index, wave.members.items[0].from));
    if ((made.x != move.x || made.y != move.y) && cross(vec2d_of(made), wave.direction) == 0) {
        take_back(&wave);
        spread(&wave, index, made);
        advance(&wave);
    }
    for (const pushed *m = wave.members.items + 1; m < wave.members.items + wave.members.count;
         m++) {
        if (!vec2_equal(body_of(s, m->index)->corner, m->from))
            pair_touch(pair_at(s, m->pair), m->index, vec2d_unit(vec2d_of(m->move)));
    }
    return true;
}
