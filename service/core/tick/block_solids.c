/* Solid actors block each other in order of time, so that ids give none the right of way. Each
 * meeting cuts short the path of whoever was closing in, and what is left is followed anew. */
#include "service/core/tick/pressure.h"
#include "service/core/tick/shortcuts.h"

/* Paths that end flush may seem to overlap by a rounding error. */
static const double SLACK = 1.0 / 256;

static void queue_push(tick *t, event e)
{
    if (!keep(t, &t->events, e))
        return;
    event *heap = t->events.items;
    size_t at = t->events.count - 1;
    for (; at > 0 && event_precedes(&e, &heap[(at - 1) / 2]); at = (at - 1) / 2)
        heap[at] = heap[(at - 1) / 2];
    heap[at] = e;
}

static event queue_pop(tick *t)
{
    event *heap = t->events.items;
    event first = heap[0];
    event last = heap[--t->events.count];
    size_t at = 0;
    for (size_t child; (child = 2 * at + 1) < t->events.count; at = child) {
        child += child + 1 < t->events.count && event_precedes(&heap[child + 1], &heap[child]);
        if (!event_precedes(&heap[child], &last))
            break;
        heap[at] = heap[child];
    }
    heap[at] = last;
    return first;
}

/* Tells whether a queued meeting is out of date. */
static uint32_t version_of(const tick *t, const pair *p)
{
    return (uint32_t)t->redirections[p->a] << 16 | t->redirections[p->b];
}

/* `speed` is each one's along the normal, which points at a. */
static bool next_meeting(const tick *t, const pair *p, double since, meeting *m, double speed[2])
{
    figure a = agent_figure(t, p->a);
    figure b = agent_figure(t, p->b);
    path path_a;
    path path_b;
    walked_path(t, p->a, &path_a);
    walked_path(t, p->b, &path_b);
    /* Circles stop a step short, which leaves room to round both to whole steps. */
    double margin = a.radius > 0 || b.radius > 0 ? 1 : 0;
    meeting sure;
    if (!figures_meet(&a, &path_a, &b, &path_b, (meet_query){MEET_DEEPEN, -SLACK, since}, &sure))
        return false;
    if (!figures_meet(&a, &path_a, &b, &path_b, (meet_query){MEET_DEEPEN, margin, since}, m) ||
        dot(m->normal, sure.normal) <= 0)
        *m = sure;
    for (int tries = 0; tries < 2; tries++) {
        speed[0] = dot(path_speed(&path_a, m->time), m->normal);
        speed[1] = dot(path_speed(&path_b, m->time), m->normal);
        if (speed[1] - speed[0] > SLACK / 2)
            return true;
        *m = sure;
    }
    return false;
}

static void schedule(tick *t, uint32_t at, double since)
{
    const pair *p = &t->pairs.items[at];
    meeting m;
    double speed[2];
    if (p->flags & PAIR_BLOCKS && next_meeting(t, p, since, &m, speed))
        queue_push(
            t, (event){m.time, agent_id(t, p->a), agent_id(t, p->b), at, version_of(t, p), since});
}

/* `other_speed` is along the block's normal. It may follow one that is leaving, but is never
 * driven back by one that is coming. */
static void block_actor(tick *t, uint32_t index, block b, double time, double other_speed,
                        bool exchanges)
{
    lane *l = &t->lanes[0];
    agent *a = &t->agents[index];
    collide_response response = exchanges ? COLLIDE_SLIDE : response_of(a->traits);
    l->blocks.count = 0;
    if (t->redirections[index] >= 2 * MAX_BLOCKS || !keep(l, &l->blocks, b))
        return;
    t->redirections[index]++;
    redirect(l, index, time, response == COLLIDE_BOUNCE ? 0 : lesser(other_speed, 0), response);
}

static void meet(tick *t, const event *e)
{
    pair p = t->pairs.items[e->item];
    meeting m;
    double speed[2];
    if (e->version != version_of(t, &p) || !next_meeting(t, &p, e->since, &m, speed))
        return;
    m.a.slot = t->slots[p.a];
    m.b.slot = t->slots[p.b];
    bool exchanges = both_bounce(t, &p);
    if (speed[0] < 0)
        block_actor(t, p.a, (block){m.a, m.b, m.normal}, m.time, speed[1], exchanges);
    if (speed[1] > 0)
        block_actor(t, p.b, (block){m.b, m.a, real_negated(m.normal)}, m.time, -speed[0],
                    exchanges);
    if (exchanges)
        pair_meet(&t->pairs.items[e->item], m.normal);

    const uint32_t both[] = {p.a, p.b};
    for (int side = 0; side < 2; side++) {
        if ((version_of(t, &p) ^ e->version) >> (side ? 0 : 16) & 0xffff) {
            EACH_PAIR_OF (t, both[side], at)
                schedule(t, at, m.time);
        }
    }
}

static figure base_figure(const tick *t, uint32_t index)
{
    return figure_moved(agent_figure(t, index),
                        wide_between(t->agents[index].corner, t->errands[index].base));
}

static bool has_come_to_overlap(const tick *t, const pair *p)
{
    figure a = agent_figure(t, p->a);
    figure b = agent_figure(t, p->b);
    if (!(p->flags & PAIR_BLOCKS) || !figures_overlap(&a, &b))
        return false;
    a = base_figure(t, p->a);
    b = base_figure(t, p->b);
    return !figures_overlap(&a, &b);
}

static void list_overlap(tick *t, uint32_t at)
{
    const pair *p = &t->pairs.items[at];
    if (has_come_to_overlap(t, p))
        queue_push(t, (event){0, agent_id(t, p->a), agent_id(t, p->b), .item = at});
}

static void ease_apart(tick *t, uint32_t at, uint32_t index)
{
    figure own = agent_figure(t, index);
    figure other = agent_figure(t, partner_in(&t->pairs.items[at], index));
    if (!figures_overlap(&own, &other) ||
        vec_equal(t->agents[index].corner, t->errands[index].base))
        return;
    penetration way = figures_penetration(&own, &other);
    if (way.depth > ROUND_TOUCH_GAP)
        return;
    force(&t->lanes[0], index, wide_toward(real_times(way.normal, (double)way.depth), way.normal),
          AT_THE_END);
    widen_reaches(t);
}

static void give_back_move(tick *t, uint32_t index)
{
    if (vec_equal(t->agents[index].corner, t->errands[index].base))
        return;
    return_to_base(t, index);
    EACH_PAIR_OF (t, index, at)
        list_overlap(t, at);
}

/* Rounding can leave two a step deep. If neither can ease off, both stay where they began, which
 * is sure to be clear of each other. */
static void undo_overlaps(tick *t)
{
    for (uint32_t at = 0; at < t->pairs.count; at++)
        list_overlap(t, at);
    while (t->events.count > 0 && !tick_in_trouble(t)) {
        uint32_t at = queue_pop(t).item;
        pair p = t->pairs.items[at];
        ease_apart(t, at, p.b);
        ease_apart(t, at, p.a);
        if (has_come_to_overlap(t, &p)) {
            give_back_move(t, p.a);
            give_back_move(t, p.b);
        }
    }
}

void block_solids(tick *t)
{
    t->events.count = 0;
    for (uint32_t at = 0; at < t->pairs.count; at++)
        schedule(t, at, 0);
    while (t->events.count > 0 && !tick_in_trouble(t)) {
        event e = queue_pop(t);
        meet(t, &e);
    }
    if (!tick_in_trouble(t))
        undo_overlaps(t);
}
