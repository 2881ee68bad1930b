#include "service/core/tick/parting.h"

/* The rules allow an overlap of a quarter of the smaller actor. One past the first share of it is
 * eased back to the second; the gap between them is why a jam settles in a few rounds. */
static const double TOO_DEEP = 7.0 / 32;
static const double DEEP_ENOUGH = 5.0 / 32;

static double smaller_side(const agent *a, const agent *b)
{
    return (double)least(rect_shorter_side(a->box), rect_shorter_side(b->box));
}

/* `steps` is how far along each axis, and `away` which way: that of the normal, or its opposite. */
static inline void shove(tick *t, uint32_t index, real normal, unsigned away, wide steps)
{
    agent *a = &t->agents[index];
    int32_t *along_x = &a->shove[(normal.x > 0) * WAY_BACK ^ away];
    int32_t *along_y = &a->shove[((normal.y > 0) * WAY_BACK ^ away) + 1];
    *along_x = (int32_t)clamp(steps.x, *along_x, INT32_MAX);
    *along_y = (int32_t)clamp(steps.y, *along_y, INT32_MAX);
    t->next_work.items[t->next_work.count] = index;
    t->next_work.count += !(a->state & SHOVING);
    a->state |= SHOVING;
}

static inline wide steps_covering(real normal, double length)
{
    return (wide){round_up(fabs(normal.x) * length), round_up(fabs(normal.y) * length)};
}

static void send_back(tick *t, const pair *p)
{
    t->agents[p->a].yields = t->agents[p->b].yields = MAX_YIELDS;
    shove(t, p->a, (real){0, 0}, 0, (wide){0, 0});
    shove(t, p->b, (real){0, 0}, 0, (wide){0, 0});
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
    if (share == 0.5)
        return (whole + takes_odd_step) >> 1;
    double exact = (double)whole * share;
    return takes_odd_step ? round_down(exact + 0.5) : round_up(exact - 0.5);
}

/* An odd step goes to the one that is being walked into. Otherwise a whole-pixel actor could never
 * push, and a row one step too short would pass that step back and forth. */
static void part(push_pass *pass, const pair *p, double depth)
{
    tick *t = pass->tick;
    real normal = pair_normal(p);
    wide whole = steps_covering(normal, depth);
    double share = share_of_a(t, p, normal);
    wide both =
        wide_plus(latest_move(t, p->a, pass->requested), latest_move(t, p->b, pass->requested));
    bool takes_odd_step = dot(real_of(both), normal) > 0;
    wide of_a = {part_of(whole.x, share, takes_odd_step), part_of(whole.y, share, takes_odd_step)};
    shove(t, p->a, normal, 0, of_a);
    shove(t, p->b, normal, WAY_BACK, wide_minus(whole, of_a));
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
        send_back(t, p);
    double share = of_a + of_b > excess ? excess / (of_a + of_b) : 1;
    if (of_a > 0)
        shove(t, p->a, normal, 0, steps_covering(normal, of_a * share));
    if (of_b > 0)
        shove(t, p->b, normal, WAY_BACK, steps_covering(normal, of_b * share));
}

static void note_sunk(push_pass *pass, uint32_t at, double side)
{
    tick *t = pass->tick;
    pair *p = &t->pairs.items[at];
    if (p->flags & PAIR_SUNK || !keep(t, &t->sunk, at))
        return;
    p->flags |= PAIR_SUNK;
    double began = pair_depth_at_base(t, p, pass->requested);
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
    if (pass->kind == YIELDING && p->flags & PAIR_BLOCKS && has_come_to_overlap(t, p))
        send_back(t, p);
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

static void measure_each(push_pass *pass, const uint32_t *listed, size_t count)
{
    for (size_t i = 0; i < count; i++)
        measure(pass, listed[i] & PAIR_NUMBER);
}

AVX2_TWIN(measure_each, (push_pass * pass, const uint32_t *listed, size_t count),
          (pass, listed, count))

void measure_pairs(push_pass *pass, const uint32_t *listed, size_t count)
{
    size_t done = 0;
#if HAVE_AVX2
    tick *t = pass->tick;
    bool quick = t->pair_kinds & PAIR_BOXES && use_avx2(t->settings->portable);
    while (quick && count - done >= 8) {
        size_t run = count - done < BOX_RUN ? (count - done) / 8 * 8 : BOX_RUN;
        pair_run left;
        settle_boxes(t, listed + done, run, pass->requested ? BENT | FLUNG : FLUNG,
                     pass->kind == SETTLING, &left);
        measure_each_avx2(pass, left.items, left.count);
        done += run;
    }
#endif
    KERNEL(measure_each, pass->tick->settings->portable)(pass, listed + done, count - done);
}
