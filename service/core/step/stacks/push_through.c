/* A platform's push, passed along rows and stacks. A search from back to front finds how far each
 * actor must go. They then move from front to back, each stopping at the one before it.
 * On slopes and curves that can fall short, and then they all make the rest of the push as one. */
#include "service/core/step/stacks/riders.h"
#include "service/core/step/state/events.h"

enum { HARDER_TRIES = 3 };

typedef struct pushed {
    uint32_t index;
    vec2 from;
    const hit *hits; /* that it had there */
    vec2l move, foreseen, made;
    uint32_t pair; /* with the first that pushed it */
    const struct pushed *tried;
    bool was_at_edge, has_passed_on, has_pushed_another;
} pushed;

typedef ARRAY(pushed) pushed_array;

typedef struct push_wave {
    step *step;
    vec2d direction;
    pushed_array members;
    pushed_array tried; /* the members of a try that was taken back */
    index_array order;  /* members, as they passed the push on */
    event_array queue;
    bool has_slanted_push;
    double margin; /* added to each of those, and to each lift */
} push_wave;

/* False if memory is short. */
static bool start_wave(push_wave *wave, step *s, vec2l move)
{
    arena *scratch = step_scratch(s);
    *wave = (push_wave){s,
                        vec2d_of(move),
                        IN_ARENA(scratch),
                        IN_ARENA(scratch),
                        IN_ARENA(scratch),
                        IN_ARENA(scratch),
                        .margin = 0};
    stack_set *all = stacks_of(s);
    if (all && !all->pushed_as)
        all->pushed_as =
            arena_take_zeroed(step_memory(s), s->world->awake.capacity, sizeof *all->pushed_as);
    return all && all->pushed_as;
}

static pushed *find_member(const step *s, const pushed_array *members, uint32_t index)
{
    const uint32_t at = s->stacks->pushed_as[index];
    return at < members->count && members->items[at].index == index ? &members->items[at] : NULL;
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
    pushed *known = find_member(s, &wave->members, index);
    if (known && !known->has_passed_on)
        known->move = (vec2l){longer_of(known->move.x, move.x), longer_of(known->move.y, move.y)};
    const awake_body *b = body_of(s, index);
    if (known || !array_push(&wave->members,
                             (pushed){index, b->corner, latest_hit(s, index), move, .pair = by,
                                      .tried = find_member(s, &wave->tried, index),
                                      .was_at_edge = b->state & IS_AT_EDGE}))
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
static vec2l push_given(push_wave *wave, uint32_t index, vec2l move, uint32_t other)
{
    const step *s = wave->step;
    moving_collider ahead;
    moving_collider behind;
    ahead.shape = collider_of(s, other);
    behind.shape = collider_of(s, index);
    path_straight(&ahead.path, (vec2l){0, 0}, (vec2l){0, 0});
    path_straight(&behind.path, (vec2l){0, 0}, move);
    meeting met;
    if (!colliders_meet(&ahead, &behind, (meeting_query){.rule = MEET_DEEPEN}, &met))
        return (vec2l){0, 0};
    /* Corner to corner, either side would do, and a lift would fold the row. */
    if (met.corner && is_axis_aligned(met.normal) && is_axis_aligned(wave->direction) &&
        dot(vec2d_of(move), wave->direction) > 0)
        met.normal = vec2d_unit(wave->direction);
    const bool is_slanted = !is_axis_aligned(met.normal);
    wave->has_slanted_push |= is_slanted;
    return steps_along(met.normal, push_needed(&met, &ahead.path, &behind.path) +
                                       (is_slanted ? wave->margin : 0));
}

/* What is left of a move along one axis, if `made` counts toward it. */
static int64_t left_after(int64_t move, int64_t made)
{
    return clamp_l(move - made, min_l(move, 0), max_l(move, 0));
}

/* An upper goes straight up, even off a curve. The rest of its move is its support's, and waits
 * until it is carried unless it would be in the way. */
static vec2l lift_given(push_wave *wave, uint32_t index, vec2l move, uint32_t upper)
{
    const step *s = wave->step;
    /* A fast platform may have pushed the upper some of the way already. */
    const collide_direction down = s->world->settings.down;
    const int64_t gap = -aabb_extent(body_of(s, index)->box, direction_opposite(down)) -
                        aabb_extent(body_of(s, upper)->box, down);
    const int64_t rise = rise_in(s, move) - max_l(gap, 0);
    const vec2l lift = steps_down(s, rise > 0 ? -rise - round_up(wave->margin) : 0);
    /* An earlier push on the upper counts toward its move across, too. */
    const vec2l lead = vec2l_sub(moved_since_base(s, upper), moved_since_base(s, index));
    const vec2l level = vec2l_sub(move, steps_down(s, along_down(s, move)));
    const vec2l across = {left_after(level.x, lead.x), left_after(level.y, lead.y)};
    return vec2l_is_zero(across) ||
                   vec2l_is_zero(push_given(wave, index, vec2l_sub(move, lift), upper))
               ? lift
               : vec2l_add(lift, across);
}

/* False if no one is in the way. */
static bool pass_on(push_wave *wave, uint32_t index, vec2l move)
{
    step *s = wave->step;
    bool pushes = false;
    pairs_widen(s, index, swept_bounds((swept_aabb){body_of(s, index)->box, move}));
    stacks_find(s);
    EACH_PAIR_OF (s, index, at) {
        const pair *p = pair_at(s, at);
        if (!(p->flags & (PAIR_PUSHES | PAIR_BLOCKS)))
            continue;
        const vec2l given = relation_in(p, index) == UPPERS
                                ? lift_given(wave, index, move, partner_in(p, index))
                                : push_given(wave, index, move, partner_in(p, index));
        if (vec2l_is_zero(given))
            continue;
        ask_to_move(wave, partner_in(p, index), given, at);
        pushes = true;
    }
    return pushes;
}

/* A slope may take it into one that the push itself would miss. */
static vec2l foresee(step *s, const pushed *m)
{
    if (m->tried && vec2l_equal(m->tried->move, m->move))
        return m->tried->made;
    return try_platform_push(s->workers, m->index, m->move);
}

/* Finds who is in the way of the move from where the first member began. */
static void spread(push_wave *wave, uint32_t index, vec2l move)
{
    wave->members.count = wave->order.count = 0;
    ask_to_move(wave, index, move, NO_INDEX);
    while (wave->queue.count > 0 && !step_failed(wave->step)) {
        const uint32_t at = events_pop(&wave->queue).item;
        pushed *m = &wave->members.items[at];
        m->has_passed_on = true;
        array_add(&wave->order, at);
        m->foreseen = foresee(wave->step, m);
        const bool pushes = pass_on(wave, m->index, m->foreseen);
        wave->members.items[at].has_pushed_another = pushes;
    }
}

static void advance(const push_wave *wave)
{
    for (size_t i = wave->order.count; i-- > 0 && !step_failed(wave->step);) {
        pushed *member = &wave->members.items[wave->order.items[i]];
        /* One that goes along with its lower moves first, and must not walk down off it. */
        const bool rides = member->pair != NO_INDEX &&
                           relation_in(pair_at(wave->step, member->pair), member->index) == LOWERS;
        move_stopped_by(wave->step, member->index, member->move,
                        (rides ? 0 : LOWERS) | OTHERS |
                            (rise_in(wave->step, member->move) > 0 ? UPPERS : 0),
                        PLATFORM_PUSHED, THROUGH_THE_TICK);
        member->made = vec2l_neg(offset_to(wave->step, member->index, member->from));
    }
}

static void take_back(step *s, const pushed *member)
{
    awake_body *b = body_of(s, member->index);
    move_box_to(b, member->from);
    set_latest_hit(s->workers, member->index, member->hits);
    if (!member->was_at_edge)
        b->state &= ~(uint32_t)IS_AT_EDGE;
}

static void redo(push_wave *wave)
{
    for (const pushed *m = wave->members.items; m != array_end(&wave->members); m++)
        take_back(wave->step, m);
    spread(wave, wave->members.items[0].index, wave->members.items[0].move);
    advance(wave);
}

/* ---- Moving as one ---- */

/* Lists the first, and all who would be in the way if each of them made this same move. */
static void gather(push_wave *wave, uint32_t first, vec2l move)
{
    step *s = wave->step;
    wave->members.count = 0;
    ask_to_move(wave, first, move, NO_INDEX);
    while (wave->queue.count > 0 && !step_failed(s)) {
        const uint32_t index = wave->members.items[events_pop(&wave->queue).item].index;
        pairs_widen(s, index, swept_bounds((swept_aabb){body_of(s, index)->box, move}));
        stacks_find(s);
        EACH_PAIR_OF (s, index, at) {
            const uint32_t other = partner_in(pair_at(s, at), index);
            if (pair_at(s, at)->flags & (PAIR_PUSHES | PAIR_BLOCKS) &&
                !find_member(s, &wave->members, other) &&
                !vec2l_is_zero(push_given(wave, index, move, other)))
                ask_to_move(wave, other, move, at);
        }
    }
}

/* Whether a barrier would hold any member, even if that one were pushed alone. */
static bool is_held(const push_wave *wave, vec2l push)
{
    for (const pushed *m = wave->members.items; m != array_end(&wave->members); m++) {
        const vec2l made = try_platform_push(wave->step->workers, m->index, push);
        if (exact_dot(vec2l_sub(made, push), push) < 0)
            return true;
    }
    return false;
}

static bool are_all_free(const push_wave *wave)
{
    for (const pushed *m = wave->members.items; m != array_end(&wave->members); m++) {
        if (!vec2l_equal(try_platform_push(wave->step->workers, m->index, m->move), m->move))
            return false;
    }
    return !step_failed(wave->step);
}

/* Members that make one move cannot block each other. It veers from the push as far as the slopes
 * under them need, up to the 60 degrees at which a slope holds. If false, nothing has moved. */
static bool move_as_one(push_wave *wave, uint32_t first, vec2l push)
{
    static const double veers[] = {0, 0.5, -0.5, 1, -1, 1.75, -1.75};
    step *s = wave->step;
    for (size_t i = 0; i < COUNT_OF(veers); i++) {
        const vec2d aside = vec2d_scale((vec2d){(double)push.y, (double)-push.x}, veers[i]);
        gather(wave, first, vec2l_add(push, vec2l_toward(aside, aside)));
        if (is_held(wave, push))
            return false;
        if (!are_all_free(wave))
            continue;
        for (const pushed *m = wave->members.items; m != array_end(&wave->members); m++) {
            move_box_to(body_of(s, m->index), vec2_add(m->from, m->move));
            body_of(s, m->index)->state |= WAS_FORCED;
            if (m->pair != NO_INDEX)
                pair_touch(pair_at(s, m->pair), m->index, vec2d_unit(wave->direction));
        }
        return true;
    }
    return false;
}

bool push_as_one(step *s, uint32_t index, vec2l move)
{
    push_wave wave;
    if (!start_wave(&wave, s, move) || !move_as_one(&wave, index, move))
        return false;
    /* A member that rides another must not be carried that far again. */
    for (const pushed *m = wave.members.items; m != array_end(&wave.members); m++) {
        rider *r = rider_at(s, m->index);
        if (r)
            find_support_of(s, r);
        if (r && r->support != NO_INDEX)
            r->support_seen = body_of(s, r->support)->corner;
    }
    return true;
}

/* ---- Falling short ---- */

/* How much of the push the first failed to make because of other actors. */
static double shortfall_of(const push_wave *wave)
{
    const pushed *first = wave->members.items;
    return dot(vec2d_of(vec2l_sub(first->foreseen, first->made)), vec2d_unit(wave->direction));
}

/* One that is pushed at a slant and turned by the ground may not get clear, though nothing holds
 * it. They make the rest as one, or if they have no room for that, as in a bent tunnel, try a
 * harder push. Returns whether either let the first through. If not, the first try stands. */
static bool make_up_shortfall(push_wave *wave)
{
    const double shortfall = shortfall_of(wave);
    if (!wave->has_slanted_push || shortfall <= 0)
        return false;
    push_wave rest;
    if (start_wave(&rest, wave->step, wave->members.items[0].move) &&
        move_as_one(&rest, wave->members.items[0].index,
                    steps_along(vec2d_unit(wave->direction), shortfall)))
        return true;
    for (int i = 0; i < HARDER_TRIES; i++) {
        wave->margin = i == 0 ? shortfall : 3 * wave->margin;
        redo(wave);
        if (shortfall_of(wave) <= 0)
            return true;
    }
    wave->margin = 0;
    redo(wave);
    return false;
}

/* If something held a member or turned it aside, those ahead of it have gone further than it pushed
 * them. So they try again, and each makes way only for the move that was made. */
static void correct_for_blocks(push_wave *wave)
{
    bool fell_short = false;
    bool turned_aside = false;
    for (const pushed *m = wave->members.items; m != array_end(&wave->members); m++) {
        fell_short |= m->has_pushed_another && !vec2l_equal(m->made, m->foreseen);
        turned_aside |=
            m->has_pushed_another && cross(vec2d_of(m->made), vec2d_of(m->foreseen)) != 0;
    }
    if (!fell_short || !array_append(&wave->tried, wave->members.items, wave->members.count))
        return;
    redo(wave);
    /* A bent way may need more room than the straight one. Then the first try stands. */
    if (turned_aside && !vec2l_equal(wave->members.items[0].made, wave->tried.items[0].made)) {
        wave->tried.count = 0;
        redo(wave);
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

bool has_met_an_actor(const step *s, uint32_t index)
{
    EACH_PAIR_OF (s, index, at) {
        const pair *p = pair_at(s, at);
        if (p->flags & (PAIR_PUSHES | PAIR_BLOCKS) &&
            (p->flags & (PAIR_STACKED | PAIR_TOUCHED) ||
             has_hit_actor(s, index, partner_in(p, index))))
            return true;
    }
    return false;
}

static bool has_a_lower(const step *s, uint32_t index)
{
    EACH_PAIR_OF (s, index, at) {
        if (relation_in(pair_at(s, at), index) == LOWERS)
            return true;
    }
    return false;
}

void stacks_put_riders_last(const step *s, uint32_t platform, event_array *turns)
{
    if (!s->stacks)
        return;
    for (uint32_t i = 0; i < turns->count; i++) {
        const uint32_t at = turns->items[i].item;
        const uint32_t actor = partner_in(pair_at(s, at), platform);
        const collider own = collider_at(s, actor, origin_of(s, actor));
        const double height = has_a_lower(s, actor) ? (double)-foot_of(s, &own) : -INFINITY;
        turns->items[i] = (event){height, i, .item = at};
    }
    events_sort(turns);
}

static bool would_be_held(step *s, uint32_t index, vec2l push)
{
    push_wave wave;
    if (!start_wave(&wave, s, push))
        return false;
    gather(&wave, index, push);
    return is_held(&wave, push);
}

vec2l stacks_level_push(step *s, uint32_t index, vec2l push)
{
    if (!s->world->settings.down || along_down(s, push) <= 0)
        return push;
    const vec2d whole = vec2d_of(push);
    const vec2d across = vec2d_of(vec2l_sub(push, steps_down(s, along_down(s, push))));
    if (4 * dot(across, across) < dot(whole, whole))
        return push;
    const vec2d way = vec2d_unit(across);
    const vec2l level = steps_along(way, dot(whole, whole) / dot(whole, way));
    return would_be_held(s, index, push) && !would_be_held(s, index, level) ? level : push;
}

bool push_through_actors(step *s, uint32_t index, vec2l move)
{
    if (vec2l_is_zero(move))
        return false;
    pairs_widen(s, index, swept_bounds((swept_aabb){body_of(s, index)->box, move}));
    push_wave wave;
    if (!has_actor_pairs(s, index) || !start_wave(&wave, s, move))
        return false;
    spread(&wave, index, move);
    if (wave.members.count < 2)
        return false;
    advance(&wave);
    if (!make_up_shortfall(&wave))
        correct_for_blocks(&wave);
    for (const pushed *m = wave.members.items + 1; m != array_end(&wave.members); m++) {
        pair *p = pair_at(s, m->pair);
        if (!vec2_equal(body_of(s, m->index)->corner, m->from))
            pair_touch(p, m->index, vec2d_unit(vec2d_of(m->move)));
        else if (!has_hit_actor(s, partner_in(p, m->index), m->index))
            take_back(s, m); /* the push never reached it, so it hit nothing */
    }
    return true;
}
