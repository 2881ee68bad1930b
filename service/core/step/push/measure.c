/* The first half of a pushing pass: what each pair asks of its two actors. */
#include "service/core/step/push/solver.h"

static inline void ask(shove_batch *shoves, uint32_t index, unsigned side, unsigned orders,
                       int64_t steps)
{
    shoves->items[shoves->count++] =
        (shove){(4 * index + side) | (orders | ORDER_GIVEN) << SHOVE_ORDERS_SHIFT, saturate(steps)};
}

/* `steps` is how far along each axis. `away` is 0 to go along the normal, and SIDE_POSITIVE to go
 * against it. One that is pushed by something that cannot give is `held` from behind. */
static inline void ask_along(shove_batch *shoves, uint32_t index, vec2d normal, unsigned away,
                             bool held, vec2l steps)
{
    unsigned side_x = (normal.x > 0) * SIDE_POSITIVE ^ away;
    unsigned side_y = ((normal.y > 0) * SIDE_POSITIVE ^ away) + SIDE_ALONG_Y;
    if (normal.x != 0)
        ask(shoves, index, side_x, (unsigned)held << side_opposite(side_x), steps.x);
    if (normal.y != 0)
        ask(shoves, index, side_y, (unsigned)held << side_opposite(side_y), steps.y);
}

static inline vec2l steps_covering(vec2d normal, double length)
{
    return (vec2l){round_up(fabs(normal.x) * length), round_up(fabs(normal.y) * length)};
}

/* ---- Parting ---- */

/* The lighter gives more. */
static double share_by_mass(const step *s, const pair *p)
{
    if (!((body_of(s, p->a)->flags | body_of(s, p->b)->flags) & HAS_MASS))
        return 0.5;
    double mass_a = definition_of(s, p->a)->body.mass;
    double mass_b = definition_of(s, p->b)->body.mass;
    return mass_b / (mass_a + mass_b);
}

static inline int64_t part_of(int64_t whole, double share, bool takes_odd_step)
{
    if (share == 0.5)
        return (whole + takes_odd_step) >> 1;
    double exact = (double)whole * share;
    return takes_odd_step ? round_down(exact + 0.5) : round_up(exact - 0.5);
}

/* One that stands on another does not press it down, unless a ceiling holds it. */
static bool can_be_lifted(const step *s, uint32_t index, vec2d normal)
{
    const unsigned up = side_opposite(side_of(direction_normal(s->world->settings.down)));
    return !(body_of(s, index)->held >> up & 1) && could_stand_on(s, index, normal);
}

static void ask_to_part(const step *s, const pair *p, const latest_moves *moves, double depth,
                        pass_kind kind, shove_batch *shoves)
{
    /* One with its back to a wall gives nothing, and is as good as a wall to the next in line. In a
     * deep pile that would add up the whole line's overlaps, and throw its far end into others. */
    const vec2d normal = pair_normal(p);
    const bool may_hold =
        is_axis_aligned(normal) && (kind == SETTLING || !(p->flags & PAIR_TOO_DEEP));
    const bool a_is_held = may_hold && body_of(s, p->a)->held >> side_of(normal) & 1;
    const bool b_is_held = may_hold && body_of(s, p->b)->held >> side_opposite(side_of(normal)) & 1;
    const bool is_stacked = may_be_stacked(s, p);
    const bool a_stays = a_is_held || (is_stacked && can_be_lifted(s, p->b, vec2d_neg(normal)));
    const bool b_stays = b_is_held || (is_stacked && can_be_lifted(s, p->a, normal));
    double share = a_stays != b_stays ? b_stays : share_by_mass(s, p);

    /* Shares that are rounded to nothing can pass an overlap round a pile for ever. Moving both,
     * and too far, is the relaxation method for inequalities, which ends if there is room. */
    if (kind == RELAXING && a_stays == b_stays) {
        share = max_d(LEAST_SHARE, min_d(share, 1 - LEAST_SHARE));
        ask_along(shoves, p->a, normal, 0, false, steps_covering(normal, depth * share));
        ask_along(shoves, p->b, normal, SIDE_POSITIVE, false,
                  steps_covering(normal, depth * (1 - share)));
        return;
    }

    /* An odd step goes to the one that is being walked into. Otherwise an actor that moves by whole
     * pixels could never push, and a row that is one step too short would pass that step to and
     * fro. */
    bool takes_odd_step = dot(vec2d_of(vec2l_add(moves->a, moves->b)), normal) > 0;
    vec2l whole = steps_covering(normal, depth);
    vec2l of_a = {part_of(whole.x, share, takes_odd_step), part_of(whole.y, share, takes_odd_step)};
    ask_along(shoves, p->a, normal, 0, b_is_held && !a_is_held, of_a);
    ask_along(shoves, p->b, normal, SIDE_POSITIVE, a_is_held && !b_is_held, vec2l_sub(whole, of_a));
}

/* ---- Yielding ---- */

static double advance_against(const step *s, uint32_t index, vec2d flow, vec2d normal)
{
    return max_d(0, dot(vec2d_add(vec2d_of(offset_to(s, index, base_of(s, index))), flow), normal));
}

/* Yielding only undoes an actor's own advance within its jam, so unlike pushing it is sure to
 * end. It spreads outward from the middle of a crowd, and reaches each actor only a few times. */
static void ask_to_yield(const solver *all, const pair *p, double excess, shove_batch *shoves)
{
    const vec2d normal = pair_normal(p);
    const vec2d flow = jam_flow(all, p);
    double of_a = advance_against(all->step, p->a, flow, normal);
    double of_b = advance_against(all->step, p->b, flow, vec2d_neg(normal));
    if (of_a + of_b == 0) {
        ask(shoves, p->a, 0, ORDER_BACK, 0);
        ask(shoves, p->b, 0, ORDER_BACK, 0);
    }
    double share = of_a + of_b > excess ? excess / (of_a + of_b) : 1;
    if (of_a > 0)
        ask_along(shoves, p->a, normal, 0, false, steps_covering(normal, of_a * share));
    if (of_b > 0)
        ask_along(shoves, p->b, normal, SIDE_POSITIVE, false, steps_covering(normal, of_b * share));
}

/* ---- Measuring ---- */

/* Most that are too deep in the first pass are parted by it, so those wait for the second. */
static void record_deep_overlap(const step *s, solver_part *part, uint32_t at)
{
    pair *p = pair_at(s, at);
    if (!array_push(&part->sunk, at))
        return;
    double began = pair_depth_at_base(s, p);
    bool is_piled = began > smaller_side(body_of(s, p->a), body_of(s, p->b)) / 4;
    p->depth_at_base = (float)began;
    p->flags |= PAIR_TOO_DEEP | (is_piled ? PAIR_PILED : 0);
    part->found_pile |= is_piled;
}

static inline bool is_relaxing(const solver *all, const pair *p)
{
    return all->kind == RELAXING && all->is_relaxing[p->a] | all->is_relaxing[p->b];
}

/* Yielding would undo a pile's spreading, where no move of its own is to blame. */
static bool is_left_to_spread(const step *s, const pair *p)
{
    return p->flags & PAIR_PILED || (body_of(s, p->a)->state & body_of(s, p->b)->state & IS_PILED &&
                                     !is_driven(s, p->a) && !is_driven(s, p->b));
}

/* For a pair that overlaps by `depth`. */
static void act_on_depth(const solver *all, solver_part *part, uint32_t entry, double depth,
                         shove_batch *shoves)
{
    const step *s = all->step;
    const pair *p = pair_at(s, entry & PAIR_NUMBER);
    const awake_body *a = body_of(s, p->a);
    const awake_body *b = body_of(s, p->b);
    const double side = smaller_side(a, b);
    const bool relaxes = is_relaxing(all, p);
    if (depth <= side * TOO_DEEP && all->kind != SETTLING && !relaxes)
        return;
    if (depth > side * TOO_DEEP && !(p->flags & PAIR_TOO_DEEP) && all->passes > 0)
        record_deep_overlap(s, part, entry & PAIR_NUMBER);

    if (all->kind == SETTLING || relaxes ||
        (all->kind == SPREADING && (p->flags & PAIR_PILED || (a->state | b->state) & IS_PILED))) {
        const latest_moves moves = latest_moves_of(s, p, entry);
        part->partings += all->kind == SPREADING;
        ask_to_part(s, p, &moves, depth, all->kind, shoves);
    } else if (all->kind == YIELDING && !is_left_to_spread(s, p) &&
               depth > min_d(p->depth_at_base + 1, side / 4)) {
        ask_to_yield(all, p, depth - side * DEEP_ENOUGH, shoves);
    }
}

static void measure_pair(const solver *all, solver_part *part, uint32_t entry, shove_batch *shoves)
{
    pair *p = pair_at(all->step, entry & PAIR_NUMBER);
    const double depth =
        p->flags & PAIR_PUSHES ? pair_depth(all->step, p, entry, all->requested) : 0;
    if (depth > 0)
        act_on_depth(all, part, entry, depth, shoves);
}

/* Takes from the batch the pairs that kernels know no rule for. */
static void measure_special(const solver *all, solver_part *part, batch *entries,
                            shove_batch *shoves)
{
    size_t kept = 0;
    for (size_t i = 0; i < entries->count; i++) {
        const uint32_t entry = entries->items[kept] = entries->items[i];
        const pair *p = pair_at(all->step, entry & PAIR_NUMBER);
        if (may_be_stacked(all->step, p) || is_relaxing(all, p))
            measure_pair(all, part, entry, shoves);
        else
            kept++;
    }
    entries->count = kept;
}

void measure_pairs(const solver *all, solver_part *part, batch *entries)
{
    const step *s = all->step;
    if (entries->count == 0)
        return;
    kernel_results found;
    found.shoves.count = found.sinking.count = found.deep.count = 0;
    prefetch_pairs(s, entries);
    if (s->world->settings.down || all->kind == RELAXING)
        measure_special(all, part, entries, &found.shoves);
    if (s->pairs.shapes & SIMPLE_CIRCLE_PAIRS)
        RUN_KERNEL(s->world->simd, measure_circles_kernel, all, entries, &found);
    if (s->pairs.shapes & SIMPLE_BOX_PAIRS)
        RUN_KERNEL(s->world->simd, measure_boxes_kernel, all, entries, &found);
    for (size_t i = 0; all->passes > 0 && i < found.sinking.count; i++)
        record_deep_overlap(s, part, found.sinking.items[i] & PAIR_NUMBER);
    for (size_t i = 0; i < found.deep.count; i++)
        act_on_depth(all, part, found.deep.items[i], found.depths[i], &found.shoves);
    for (size_t i = 0; i < entries->count; i++)
        measure_pair(all, part, entries->items[i], &found.shoves);
    gather_shoves(all, part, found.shoves.items, found.shoves.count, true);
    entries->count = 0;
}
