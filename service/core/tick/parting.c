#include "service/core/tick/parting.h"

#include "service/core/tick/giving_way.h"
#include "service/core/tick/jams.h"

enum { SHOVES_A_PAIR = 4 };

static inline void ask(lane *l, uint32_t index, unsigned way, unsigned orders, int64_t steps)
{
    l->shoves.items[l->shoves.count++] =
        (shove){(4 * index + way) | (orders | ORDER_GIVEN) << SHOVE_ORDERS_SHIFT, saturate(steps)};
}

/* `steps` is how far along each axis, and `away` which way: that of the normal, or its opposite.
 * One that is pushed by something that cannot give is `held` from behind. */
static inline void ask_along(lane *l, uint32_t index, real normal, unsigned away, bool held,
                             wide steps)
{
    unsigned way_x = (normal.x > 0) * WAY_BACK ^ away;
    unsigned way_y = ((normal.y > 0) * WAY_BACK ^ away) + 1;
    if (normal.x != 0)
        ask(l, index, way_x, (unsigned)held << (way_x ^ WAY_BACK), steps.x);
    if (normal.y != 0)
        ask(l, index, way_y, (unsigned)held << (way_y ^ WAY_BACK), steps.y);
}

static inline wide steps_covering(real normal, double length)
{
    return (wide){round_up(fabs(normal.x) * length), round_up(fabs(normal.y) * length)};
}

static void send_back(lane *l, const pair *p)
{
    ask(l, p->a, 0, ORDER_BACK, 0);
    ask(l, p->b, 0, ORDER_BACK, 0);
}

static double share_by_mass(const tick *t, const agent *a, const agent *b)
{
    if (!((a->traits | b->traits) & HAS_MASS))
        return 0.5;
    double mass_a = details_of(t->bodies, slot_of(t, a))->mass;
    double mass_b = details_of(t->bodies, slot_of(t, b))->mass;
    return mass_b / (mass_a + mass_b);
}

static inline int64_t part_of(int64_t whole, double share, bool takes_odd_step)
{
    if (share == 0.5)
        return (whole + takes_odd_step) >> 1;
    double exact = (double)whole * share;
    return takes_odd_step ? round_down(exact + 0.5) : round_up(exact - 0.5);
}

static void part(lane *l, const pair *p, double depth)
{
    const tick *t = l->tick;
    const agent *a = &t->agents[p->a];
    const agent *b = &t->agents[p->b];
    real normal = pair_normal(p);

    /* One with its back to a wall gives nothing, and is as good as a wall to the next in line. */
    bool a_is_held = is_along_an_axis(normal) && a->held >> way_of(normal) & 1;
    bool b_is_held = is_along_an_axis(normal) && b->held >> (way_of(normal) ^ WAY_BACK) & 1;
    double share = a_is_held != b_is_held ? b_is_held : share_by_mass(t, a, b);

    /* An odd step goes to the one that is being walked into. Otherwise a whole-pixel actor could
     * never push, and a row one step too short would pass that step back and forth. */
    wide both = wide_plus(latest_move(t, p->a, t->pushing.requested),
                          latest_move(t, p->b, t->pushing.requested));
    bool takes_odd_step = dot(real_of(both), normal) > 0;

    wide whole = steps_covering(normal, depth);
    wide of_a = {part_of(whole.x, share, takes_odd_step), part_of(whole.y, share, takes_odd_step)};
    ask_along(l, p->a, normal, 0, b_is_held && !a_is_held, of_a);
    ask_along(l, p->b, normal, WAY_BACK, a_is_held && !b_is_held, wide_minus(whole, of_a));
}

static double advance_against(const tick *t, uint32_t index, real flow, real normal)
{
    return greater(
        0,
        dot(real_plus(real_of(wide_between(t->agents[index].corner, t->errands[index].base)), flow),
            normal));
}

/* Nobody is driven back past its place in the jam, so this cannot feed on itself as pushing does:
 * it spreads outward from the heart of a jam, and reaches each actor a few times. */
static void yield(lane *l, const pair *p, double excess)
{
    real normal = pair_normal(p);
    real flow = jam_flow(l->tick, p);
    double of_a = advance_against(l->tick, p->a, flow, normal);
    double of_b = advance_against(l->tick, p->b, flow, real_negated(normal));
    if (of_a + of_b == 0)
        send_back(l, p);
    double share = of_a + of_b > excess ? excess / (of_a + of_b) : 1;
    if (of_a > 0)
        ask_along(l, p->a, normal, 0, false, steps_covering(normal, of_a * share));
    if (of_b > 0)
        ask_along(l, p->b, normal, WAY_BACK, false, steps_covering(normal, of_b * share));
}

static void note_sunk(lane *l, uint32_t at, double side)
{
    pair *p = &l->tick->pairs.items[at];
    if (p->flags & PAIR_SUNK || !keep(l, &l->sunk, at))
        return;
    double began = pair_depth_at_base(l->tick, p, l->tick->pushing.requested);
    p->depth_at_base = (float)began;
    p->flags |= PAIR_SUNK | (began > side / 4 ? PAIR_PILED : 0);
    l->found_pile |= began > side / 4;
}

static void measure(lane *l, uint32_t at)
{
    const tick *t = l->tick;
    pair *p = &t->pairs.items[at];
    pass_kind kind = t->pushing.kind;
    double depth = p->flags & PAIR_PUSHES ? pair_depth(t, p, t->pushing.requested) : 0;
    if (depth <= 0)
        return;
    const agent *a = &t->agents[p->a];
    const agent *b = &t->agents[p->b];
    double side = smaller_side(a, b);
    if (depth > side * TOO_DEEP)
        note_sunk(l, at, side);
    else if (kind != SETTLING)
        return;

    if (kind == SETTLING) {
        part(l, p, depth);
    } else if (kind == SPREADING && (p->flags & PAIR_PILED || (a->state | b->state) & PILED)) {
        l->partings++;
        part(l, p, depth);
    } else if (kind == YIELDING && !(p->flags & PAIR_PILED) &&
               depth > lesser(p->depth_at_base + 1, side / 4)) {
        yield(l, p, depth - side * DEEP_ENOUGH);
    }
}

static void measure_each(lane *l, const run *pairs, const run *sinking)
{
    const tick *t = l->tick;
    for (size_t i = 0; i < sinking->count; i++) {
        const pair *p = &t->pairs.items[sinking->items[i] & PAIR_NUMBER];
        note_sunk(l, sinking->items[i] & PAIR_NUMBER,
                  smaller_side(&t->agents[p->a], &t->agents[p->b]));
    }
    for (size_t i = 0; i < pairs->count; i++)
        measure(l, pairs->items[i] & PAIR_NUMBER);
}

AVX2_TWIN(measure_each, (lane * l, const run *pairs, const run *sinking), (l, pairs, sinking))

void measure_run(lane *l, run *pairs)
{
    const tick *t = l->tick;
    const bool portable = t->settings->portable;
    size_t first = l->shoves.count;
    if (pairs->count > 0 &&
        make_room(l, &l->shoves, first + SHOVES_A_PAIR * pairs->count + KERNEL_OVERRUN)) {
        run sinking;
        sinking.count = 0;
        if (t->pair_kinds & PAIR_CIRCLES)
            WITH_AVX2(portable, measure_circles(l, pairs, &sinking));
        if (t->pair_kinds & (PAIR_BOXES | PAIR_ONE_OF_EACH))
            WITH_AVX2(portable, measure_boxes(l, pairs, &sinking));
        KERNEL(measure_each, portable)(l, pairs, &sinking);
        l->shoves_made += l->shoves.count - first;
        gather_shoves(l, first);
    }
    pairs->count = 0;
}
