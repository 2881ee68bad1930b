#include "service/core/step/intents/intents.h"

#include "proto/model/ids.h"
#include "proto/model/intent.h"
#include "service/core/geometry/ground.h"

/* ---- Who takes part ---- */

/* The slot of a body that takes intents. Any other id is skipped. */
static uint32_t slot_taking_intents(const step *s, uint64_t id, id_array *skipped)
{
    uint32_t slot = bodies_find(&s->world->bodies, id);
    if (slot != NO_INDEX && !(body_at(&s->world->bodies, slot)->flags & TAKES_NO_INTENTS))
        return slot;
    array_add(skipped, id);
    return NO_INDEX;
}

static uint32_t wake_slot(const step *s, uint32_t slot)
{
    if (slot == NO_INDEX)
        return NO_INDEX;
    if (awake_reserve(&s->world->awake, 1))
        return world_wake(s->world, slot);
    s->workers->trouble = SHORT_OF_MEMORY;
    return NO_INDEX;
}

/* The awake set and the moves are both in order of id, so merging them finds nearly every body with
 * no look-up. Returns the number of each index's move, or NO_INDEX. */
static uint32_t *match_moves(const step *s, collide_intents moves, id_array *skipped)
{
    const awake_set *set = &s->world->awake;
    index_array unmatched = IN_ARENA(step_scratch(s));
    uint32_t *move_of = arena_take(step_scratch(s), set->count + moves.count, sizeof *move_of);
    if (!move_of)
        return NULL;
    memset(move_of, 0xff, set->count * sizeof *move_of);

    const uint64_t *ids = set->ordered_ids;
    const uint32_t *indexes = set->ordered_indexes;
    size_t at = 0;
    for (size_t move = 0, members = set->ordered_count; move < moves.count;) {
        size_t in_step = members - at < moves.count - move ? members - at : moves.count - move;
#pragma GCC unroll 4
        for (; in_step > 0; in_step--) {
            if (ids[at] != moves.items[move].id)
                break;
            move_of[indexes[at++]] = (uint32_t)move++;
        }
        if (move < moves.count && at < members && ids[at] < moves.items[move].id)
            at++;
        else if (move < moves.count)
            array_add(&unmatched, (uint32_t)move), move++;
    }

    for (size_t i = 0; i < unmatched.count; i++) {
        const collide_intent *move = &moves.items[unmatched.items[i]];
        uint32_t slot = slot_taking_intents(s, move->id, skipped);
        uint32_t index = (move->x | move->y) != 0 ? wake_slot(s, slot) : NO_INDEX;
        if (index != NO_INDEX)
            move_of[index] = unmatched.items[i];
    }
    return move_of;
}

static bool allocate_motions(step *s, size_t neighbours)
{
    if (!awake_reserve(&s->world->awake, neighbours)) {
        s->workers->trouble = SHORT_OF_MEMORY;
        return false;
    }
    motions *m = &s->motions;
    arena *memory = step_memory(s);
#define TAKE(array, from) (m->array = arena_take(from, s->world->awake.capacity, sizeof *m->array))
    return TAKE(moves, memory) && TAKE(notes, memory) && TAKE(bodies, memory) &&
           TAKE(isolated, memory) && TAKE(fat, s->reused);
#undef TAKE
}

/* ---- Starting the motions ---- */

/* An actor, and so a child, needs a margin for the pushes that a move usually brings. Too little
 * only costs a second search. One that is awake with no move to make has mostly just been pushed.
 */
static aabb fat_aabb_for(const awake_body *b, vec2 move)
{
    int64_t pace = max_l(abs_l(move.x), abs_l(move.y));
    int64_t side = aabb_shorter_side(b->box);
    int64_t margin = pace == 0 ? side / 8 : min_l(pace - pace / 2 + pace / 8, side / 2);
    return aabb_grown(swept_bounds((swept_aabb){b->box, vec2l_of(move)}),
                      (b->flags & (IS_ACTOR | IS_CHILD) ? margin : 0) + TOUCH_GAP);
}

/* A walker looks for steps around it, and mostly climbs or drops no further than it goes across. */
static aabb fat_aabb_of_walker(const step *s, uint32_t index, aabb fat)
{
    const stance own = definition_stance(definition_of(s, index), s->world->settings.down);
    const vec2l move = vec2l_of(s->motions.moves[index].move);
    const vec2l climb = direction_steps(own.up, steps_toward(move, direction_across(own.up)));
    const aabb across = swept_bounds((swept_aabb){body_of(s, index)->box, move});
    const aabb area = aabb_union(swept_bounds((swept_aabb){across, climb}),
                                 swept_bounds((swept_aabb){across, vec2l_neg(climb)}));
    return aabb_union(fat, aabb_grown(area, 2 * stance_reach(&own) + TOUCH_GAP));
}

static inline vec2l take_steps(vec2l fine, vec2 *remainder)
{
    return (vec2l){intent_take_steps(fine.x, &remainder->x),
                   intent_take_steps(fine.y, &remainder->y)};
}

/* One that is asked to move will likely be asked again, so it stays awake. */
static void start_body(step *s, uint32_t index, vec2l fine)
{
    awake_set *set = &s->world->awake;
    const uint32_t flags = set->flags[index];
    place *next = &set->next_places[index];
    *next = set->places[index];
    vec2l move =
        take_steps(flags & (TAKES_NO_INTENTS | IS_SPENT) ? (vec2l){0, 0} : fine, &next->remainder);
    bool moves_on = !vec2l_is_zero(move) || (flags & (HAS_VELOCITY | IS_CHILD)) == HAS_VELOCITY;
    motion_start(s, index, flags | (fits_kernels(move) ? 0 : NEEDS_SCALAR),
                 (flags ? IS_AWAKE : 0) | (moves_on ? STAYS_AWAKE : 0));
    s->motions.moves[index].move = vec2_saturated(move);
    s->motions.fat[index] = fat_aabb_for(body_of(s, index), s->motions.moves[index].move);
    if (response_of(flags) == COLLIDE_WALK && !vec2l_is_zero(move))
        s->motions.fat[index] = fat_aabb_of_walker(s, index, s->motions.fat[index]);
}

typedef struct start_job {
    step *step;
    const collide_intent *moves;
    const uint32_t *move_of;
    uint32_t kinds[MAX_WORKERS];
} start_job;

/* Each body's `move` and its velocity together, in fine steps. */
static void sum_intents(const start_job *job, size_t from, size_t count, vec2l *fine)
{
    static const collide_intent no_move;
    const world_state *w = job->step->world;
    const uint32_t *move_of = job->move_of + from;
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++)
        memcpy(&fine[i], &(move_of[i] == NO_INDEX ? &no_move : &job->moves[move_of[i]])->x,
               sizeof *fine);
    if (!w->awake.velocities)
        return;
    const collide_velocity *velocities = w->awake.velocities + from;
    const double dt = job->step->dt;
    size_t done = 0;
    RUN_KERNEL(w->simd, velocity_kernel, velocities, dt, fine, &done, count);
    for (; done < count; done++) {
        fine[done].x += intent_from_velocity(velocities[done].x, dt);
        fine[done].y += intent_from_velocity(velocities[done].y, dt);
    }
}

static void start_range(void *context, unsigned part, size_t from, size_t until)
{
    start_job *job = context;
    step *s = job->step;
    uint32_t kinds = 0;
    for (; from < until; from += BATCH_SIZE) {
        const size_t count = batch_end(from, until) - from;
        vec2l fine[BATCH_SIZE];
        sum_intents(job, from, count, fine);
        batch left;
        size_t done = left.count = 0;
        RUN_KERNEL(s->world->simd, start_kernel, s, from, fine, &done, count, &left, &kinds);
        while (done < count)
            left.items[left.count++] = (uint32_t)done++;
        for (size_t i = 0; i < left.count; i++) {
            start_body(s, (uint32_t)from + left.items[i], fine[left.items[i]]);
            kinds |= body_of(s, (uint32_t)from + left.items[i])->flags;
        }
    }
    job->kinds[part] = kinds;
}

static void start_bodies(step *s, collide_intents moves, const uint32_t *move_of, id_array *skipped)
{
    start_job job = {.step = s, .moves = moves.items, .move_of = move_of};
    const unsigned parts = step_parts_for(s, step_count(s));
    step_parallel(s, parts, step_count(s), start_range, &job);
    for (unsigned part = 0; part < parts; part++)
        s->motions.kinds |= job.kinds[part];
    for (uint32_t index = 0; s->motions.kinds & TAKES_NO_INTENTS && index < step_count(s);
         index++) {
        if (s->world->awake.flags[index] & TAKES_NO_INTENTS && move_of[index] != NO_INDEX)
            array_add(skipped, id_of(s, index));
    }
}

/* ---- The rarer intents ---- */

static uint32_t index_taking_intents(const step *s, uint64_t id)
{
    uint32_t slot = bodies_find(&s->world->bodies, id);
    return slot == NO_INDEX ||
                   body_at(&s->world->bodies, slot)->flags & (TAKES_NO_INTENTS | IS_SPENT)
               ? NO_INDEX
               : index_of_slot(s, slot);
}

/* Nothing tells a platform's or a sensor's push from its move. */
static void plan_push(step *s, const collide_intent *intent, plans *planned)
{
    uint32_t index = index_taking_intents(s, intent->id);
    if (index == NO_INDEX)
        return;
    awake_body *b = body_of(s, index);
    vec2 *move = &s->motions.moves[index].move;
    forced_intent push = {
        index, .remainder = extra_of(&s->world->bodies, slot_of(s, index))->own.push_remainder};
    vec2l steps = take_steps((vec2l){intent->x, intent->y}, &push.remainder);
    push.move = vec2_saturated(steps);
    vec2 both = vec2_saturated(vec2l_add(vec2l_of(*move), vec2l_of(push.move)));
    s->motions.fat[index] = aabb_union(s->motions.fat[index], fat_aabb_for(b, both));
    b->flags |= fits_kernels(steps) && fits_kernels(vec2l_of(both)) ? 0 : NEEDS_SCALAR;
    b->state |= STAYS_AWAKE;
    if (b->flags & (IS_PLATFORM | IS_SENSOR)) {
        *move = both;
        push.move = (vec2){0, 0};
    }
    array_add(&planned->pushes, push);
}

/* A platform that moves is met as any other mover is. A child will likely go where its parent means
 * to. */
static void plan_platforms_and_children(step *s, plans *planned)
{
    awake_set *set = &s->world->awake;
    if (!awake_order(set, step_scratch(s)))
        return;
    for (uint32_t i = 0; i < set->ordered_count; i++) {
        uint32_t index = set->ordered_indexes[i];
        if (!(set->flags[index] & (IS_PLATFORM | IS_CHILD)))
            continue;
        awake_body *b = body_of(s, index);
        if (b->flags & IS_PLATFORM && !vec2_is_zero(s->motions.moves[index].move) &&
            array_push(&planned->platforms, index)) {
            b->state |= IS_MOVING_PLATFORM;
            s->motions.isolated[index] = !(b->flags & IS_TANGIBLE);
        }
        uint32_t parent =
            b->flags & IS_CHILD
                ? index_of_slot(s, extra_of(&s->world->bodies, slot_of(s, index))->own.parent)
                : NO_INDEX;
        if (parent != NO_INDEX)
            s->motions.fat[index] = fat_aabb_for(b, s->motions.moves[parent].move);
    }
}

void apply_intents(step *s, const intents *asked, size_t neighbours, plans *planned,
                   id_array *skipped)
{
    s->moves = asked->move;
    for (size_t i = 0; i < asked->push.count; i++)
        wake_slot(s, slot_taking_intents(s, asked->push.items[i].id, skipped));
    for (size_t i = 0; i < asked->drop_through.count; i++)
        wake_slot(s, slot_taking_intents(s, asked->drop_through.items[i], skipped));
    const uint32_t *move_of = awake_order(&s->world->awake, step_scratch(s))
                                  ? match_moves(s, asked->move, skipped)
                                  : NULL;
    if (!move_of || step_failed(s) || !allocate_motions(s, neighbours))
        return;

    start_bodies(s, asked->move, move_of, skipped);
    for (size_t i = 0; i < asked->push.count; i++)
        plan_push(s, &asked->push.items[i], planned);
    for (size_t i = 0; i < asked->drop_through.count; i++) {
        uint32_t index = index_taking_intents(s, asked->drop_through.items[i]);
        if (index != NO_INDEX)
            body_of(s, index)->state |= DROPS_THROUGH | STAYS_AWAKE;
    }
    if (s->motions.kinds & (IS_PLATFORM | IS_CHILD))
        plan_platforms_and_children(s, planned);
}

/* Its moves and its velocity together, in fine steps. */
static vec2l fine_move_of(const step *s, uint32_t index)
{
    const collide_velocity velocity = velocity_before(s, index);
    vec2l fine = {intent_from_velocity(velocity.x, s->dt), intent_from_velocity(velocity.y, s->dt)};
    const size_t at =
        first_not_below(s->moves.items, s->moves.count, sizeof *s->moves.items, id_of(s, index));
    if (at < s->moves.count && s->moves.items[at].id == id_of(s, index))
        fine = vec2l_add(fine, (vec2l){s->moves.items[at].x, s->moves.items[at].y});
    return fine;
}

bool is_steered(const step *s, uint32_t index)
{
    if (is_driven(s, index))
        return true;
    const vec2l fine = fine_move_of(s, index);
    const collide_direction down = s->world->settings.down;
    return down ? steps_toward(fine, direction_across(down)) != 0 || steps_toward(fine, down) < 0
                : !vec2l_is_zero(fine);
}

int64_t fall_asked(const step *s, uint32_t index)
{
    const collide_direction down = s->world->settings.down;
    return down ? steps_toward(fine_move_of(s, index), down) : 0;
}
