#include "service/core/tick/parting.h"

/* The rules allow an overlap of a quarter of the smaller actor. One past the first share of it is
 * eased back to the second; the gap between them is why a jam settles in a few rounds. */
static const double TOO_DEEP = 7.0 / 32;
static const double DEEP_ENOUGH = 5.0 / 32;

static double smaller_side(const agent *a, const agent *b)
{
    return (double)least(rect_shorter_side(a->box), rect_shorter_side(b->box));
}

static void shove(tick *t, uint32_t index, wide by)
{
    agent *a = &t->agents[index];
    vec steps = {saturate(by.x), saturate(by.y)};
    quad_store(a->shove, quad_most(quad_load(a->shove), quad_outward(quad_of_vec(&steps))));
    t->next_work.items[t->next_work.count] = index;
    t->next_work.count += !(a->state & SHOVING);
    a->state |= SHOVING;
}

/* The share of the parting that falls to a. One with its back to a wall gives nothing, and is as
 * good as a wall to the next in line. */
static double share_of_a(tick *t, const pair *p, real normal)
{
    agent *a = &t->agents[p->a];
    agent *b = &t->agents[p->b];
    if ((a->held | b->held) && is_along_an_axis(normal)) {
        unsigned back_of_a = 1U << pair_way(p);
        unsigned back_of_b = 1U << (pair_way(p) ^ WAY_BACK);
        bool a_is_held = a->held & back_of_a;
        bool b_is_held = b->held & back_of_b;
        if (a_is_held != b_is_held) {
            (a_is_held ? b : a)->held_next |= a_is_held ? back_of_a : back_of_b;
            return b_is_held;
        }
    }
    if (!((a->traits | b->traits) & HAS_MASS))
        return 0.5;
    double mass_a = details_of(t->bodies, a->slot)->mass;
    double mass_b = details_of(t->bodies, b->slot)->mass;
    return mass_b / (mass_a + mass_b);
}

static inline int64_t part_of(int64_t whole, double share, bool takes_odd_step)
{
    double exact = (double)magnitude(whole) * share;
    int64_t part = takes_odd_step ? (int64_t)(exact + 0.5) : round_up(exact - 0.5);
    return whole < 0 ? -part : part;
}

/* An odd step goes to the one that is being walked into. Otherwise a whole-pixel actor could never
 * push, and a row one step too short would pass that step back and forth. */
static void part(push_pass *pass, const pair *p, double depth)
{
    tick *t = pass->tick;
    real normal = pair_normal(p);
    wide whole = wide_toward(real_times(normal, depth), normal);
    double share = share_of_a(t, p, normal);
    wide both =
        wide_plus(latest_move(t, p->a, pass->requested), latest_move(t, p->b, pass->requested));
    bool takes_odd_step = dot(real_of(both), normal) > 0;
    wide of_a = {part_of(whole.x, share, takes_odd_step), part_of(whole.y, share, takes_odd_step)};
    shove(t, p->a, of_a);
    shove(t, p->b, wide_minus(of_a, whole));
}

static double advance_against(const tick *t, uint32_t index, real normal)
{
    return greater(
        0, dot(real_of(wide_between(t->agents[index].pos, t->errands[index].base)), normal));
}

/* Nobody is driven back past where it began, so this cannot feed on itself as pushing does: it
 * spreads outward from the heart of a jam, and reaches each actor a few times. */
static void yield(tick *t, const pair *p, double excess)
{
    real normal = pair_normal(p);
    double of_a = advance_against(t, p->a, normal);
    double of_b = advance_against(t, p->b, real_negated(normal));
    if (of_a + of_b == 0)
        t->agents[p->a].yields = t->agents[p->b].yields = MAX_YIELDS;
    double share = of_a + of_b > excess ? excess / (of_a + of_b) : 1;
    if (of_a > 0 || of_b == 0)
        shove(t, p->a, wide_toward(real_times(normal, of_a * share), normal));
    if (of_b > 0 || of_a == 0)
        shove(t, p->b, wide_negated(wide_toward(real_times(normal, of_b * share), normal)));
}

static void note_sunk(push_pass *pass, uint32_t at, double side)
{
    tick *t = pass->tick;
    pair *p = &t->pairs.items[at];
    if (p->flags & PAIR_SUNK || !keep(t, &t->sunk, at))
        return;
    p->flags |= PAIR_SUNK;
    double began = pair_depth_at_base(t, p);
    p->depth_at_base = (float)began;
    if (began > side / 4) {
        p->flags |= PAIR_PILED;
        pass->found_pile = true;
    }
}

static void measure(push_pass *pass, uint32_t at)
{
    tick *t = pass->tick;
    pair *p = &t->pairs.items[at];
    /* One that went back may have found a solid actor in its place, which must go back too. */
    if (pass->kind == YIELDING && p->flags & PAIR_BLOCKS && has_come_to_overlap(t, p)) {
        t->agents[p->a].yields = t->agents[p->b].yields = MAX_YIELDS;
        shove(t, p->a, (wide){0, 0});
        shove(t, p->b, (wide){0, 0});
    }
    double depth = p->flags & PAIR_PUSHES ? pair_depth(t, p, pass->requested) : 0;
    if (depth <= 0)
        return;
    agent *a = &t->agents[p->a];
    agent *b = &t->agents[p->b];
    double side = smaller_side(a, b);
    if (depth > side * TOO_DEEP)
        note_sunk(pass, at, side);
    if (pass->kind == SETTLING) {
        part(pass, p, depth);
    } else if (depth <= side * TOO_DEEP) {
        return;
    } else if (pass->kind == SPREADING &&
               (p->flags & PAIR_PILED || (a->state | b->state) & PILED)) {
        pass->partings++;
        part(pass, p, depth);
    } else if (pass->kind == YIELDING && !(p->flags & PAIR_PILED) &&
               depth > lesser(p->depth_at_base + 1, side / 4)) {
        yield(t, p, depth - side * DEEP_ENOUGH);
    }
}

void measure_pairs(push_pass *pass, const uint32_t *listed, size_t count)
{
    size_t done = 0;
#if HAVE_AVX2
    tick *t = pass->tick;
    bool quick =
        pass->kind == SETTLING && t->pair_kinds & PAIR_BOXES && use_avx2(t->settings->portable);
    while (quick && count - done >= 8) {
        size_t run = count - done < BOX_RUN ? (count - done) / 8 * 8 : BOX_RUN;
        pair_run left;
        settle_boxes(t, listed + done, run, pass->requested ? BENT | FLUNG : FLUNG, &left);
        for (size_t i = 0; i < left.count; i++)
            measure(pass, left.items[i] & PAIR_NUMBER);
        done += run;
    }
#endif
    for (; done < count; done++)
        measure(pass, listed[done] & PAIR_NUMBER);
}
