/* Agents go back into the columns, in order of id, and say what became of them. Afterwards each
 * holds what is needed to undo that: `from` is the position that it replaced. */
#include "proto/hash.h"
#include "service/core/tick/report.h"

enum { RUN = 256, EVENTFUL = EDITED | JUMPED | TURNED | BENT | AT_EDGE | CRUSHED | TRAPPED };

static bool hit_precedes(const collide_hit *a, const collide_hit *b)
{
    return a->time != b->time ? a->time < b->time : a->other <= b->other;
}

static void report_hits(lane *l, motion_report *m, uint32_t index, uint64_t id)
{
    const bodies *b = l->tick->bodies;
    size_t first = m->hits.count;
    for (const hit *h = latest_hit(l->tick, index); h; h = hit_at(l->tick, h->earlier)) {
        if (!make_room(l, &m->hits, m->hits.count + 1))
            return;
        collide_hit told = {id,       b->id[h->other], h->normal,
                            h->point, h->time,         .has_velocity = h->has_velocity};
        if (h->has_velocity)
            told.velocity = h->velocity;
        const parts *map =
            b->traits[h->other].flags & HAS_PARTS ? b->details[h->other].parts : NULL;
        if (map && map->shape.type == COLLIDE_TILES)
            told.cell = (collide_cell){h->cell % map->shape.columns, h->cell / map->shape.columns,
                                       map->bytes[h->cell]};
        size_t at = m->hits.count++;
        for (; at > first && hit_precedes(&told, &m->hits.items[at - 1]); at--)
            m->hits.items[at] = m->hits.items[at - 1];
        m->hits.items[at] = told;
    }
}

/* Returns whether there were any. */
static bool report_corners(lane *l, motion_report *m, uint32_t index, uint64_t id)
{
    const agent *a = &l->tick->agents[index];
    path whole;
    whole_path(l->tick, index, &whole);
    int32_t last_time = 0;
    for (int i = 1; i + 1 < whole.count; i++) {
        int32_t time = millionths(whole.points[i].time);
        wide at = wide_plus(wide_of(a->pos), wide_nearest(whole.points[i].at));
        if (time > last_time && time < COLLIDE_ONE &&
            keep(l, &m->knots,
                 (collide_knot){id, nearest_allowed(l->tick->bodies->traits[a->slot].bounds, at),
                                time}))
            last_time = time;
    }
    return last_time > 0;
}

static void report_last_turn(lane *l, motion_report *m, uint32_t index, uint64_t id)
{
    agent *a = &l->tick->agents[index];
    const course *last = &turns_of(l->tick, index)[l->tick->errands[index].turn_count - 1];
    if (!velocity_equal(last->velocity, details_of(l->tick->bodies, a->slot)->velocity)) {
        agent_mark(a, RESTLESS);
        (void)keep(l, &m->velocities, (collide_new_velocity){id, last->velocity});
        (void)keep(l, &m->accelerated, a->slot);
    }
    if (last->vanished)
        (void)keep(l, &m->vanished, id);
    agent_mark(a, last->at_edge ? AT_EDGE : 0);
}

/* `was` comes in as the position after the edits, and goes out as that which `moved` compares
 * with. Returns whether the body flew. */
OUT_OF_LINE static bool report_events(lane *l, motion_report *m, uint32_t index, uint64_t id,
                                      vec *was)
{
    const tick *t = l->tick;
    const agent *a = &t->agents[index];
    const edit *e = a->state & EDITED ? journal_find(t->journal, t->bodies, a->slot) : NULL;
    if (e && e->saved != NONE)
        *was = edit_saved(t->journal, e)->pos;
    vec origin = t->errands[index].origin;
    bool jumped = !vec_equal(origin, *was);
    if (jumped)
        (void)keep(l, &m->knots, (collide_knot){id, origin, 0});
    bool has_corners = a->state & BENT && report_corners(l, m, index, id);
    if (a->state & TURNED)
        report_last_turn(l, m, index, id);
    if (a->state & CRUSHED)
        (void)keep(l, &m->crushed, id);
    if (a->state & AT_EDGE)
        (void)keep(l, &m->at_edge, id);
    return !jumped && (!e || e->saved != NONE) && (has_corners || !vec_equal(a->pos, *was));
}

/* One that was asked to move will likely be asked again. */
static bool stays_awake(const agent *a, const errand *e)
{
    return a->state & (RESTLESS | EDITED | FLEW) || !vec_is_zero(e->move) ||
           (a->traits & (HAS_VELOCITY | IS_CHILD)) == HAS_VELOCITY;
}

static void report_agents(lane *l, size_t from, size_t until)
{
    /* Copies, so that the compiler need not read each pointer again after every store. */
    const tick *t = l->tick;
    const bodies b = *t->bodies;
    agent *agents = t->agents;
    const vec *remainders = t->remainder;
    const uint32_t *order = t->report->order.count > 0 ? t->report->order.items : t->by_rank;
    motion_report *m = &t->report->motion[l->number];
    collide_moved *moved = m->moved.items + m->moved.count;
    collide_carry *carried = m->remainders.items + m->remainders.count;
    uint32_t *awake = m->awake.items + m->awake.count;
    uint64_t hash_change = 0;
    for (size_t k = from; k < until; k++) {
        uint32_t index = order[k];
        agent *a = &agents[index];
        __builtin_prefetch(a + 1, 1);
        uint32_t slot = a->slot;
        uint64_t id = b.id[slot];
        hash_change += hash_place(id, a->pos, remainders[slot]) -
                       hash_place(id, b.pos[slot], b.remainder[slot]);
        a->from = b.pos[slot];
        a->former_remainder = b.remainder[slot];
        b.pos[slot] = a->pos;
        b.remainder[slot] = remainders[slot];
        *carried = (collide_carry){id, remainders[slot]};
        carried += hash_vec_bits(remainders[slot]) != hash_vec_bits(a->former_remainder);
        *moved = (collide_moved){id, a->pos};

        /* Usually it flew as it did last tick, perhaps along a wall. */
        if (!(a->state & EVENTFUL) && hash_vec_bits(a->pos) != hash_vec_bits(a->from) &&
            b.home[slot] == HOME_FLYING) {
            agent_mark(a, FLEW);
            moved++;
            *awake++ = slot;
            continue;
        }
        vec was = a->from;
        agent_mark(a, report_events(l, m, index, id, &was) ? FLEW : 0);
        moved += !vec_equal(a->pos, was);
        if (!(a->traits & IS_WALL) &&
            (!vec_equal(a->pos, was) || stays_awake(a, &t->errands[index])))
            *awake++ = slot | (a->state & TRAPPED ? AWAKE_UNSURE : 0);
        if (!(a->state & FLEW) || b.home[slot] != HOME_FLYING)
            (void)keep(l, &m->rehomed, index);
    }
    m->moved.count = (size_t)(moved - m->moved.items);
    m->remainders.count = (size_t)(carried - m->remainders.items);
    m->awake.count = (size_t)(awake - m->awake.items);
    m->hash_change += hash_change;
}

/* Which agents have hits is a coin toss, so they are picked out without a branch. */
static void report_in_runs(lane *l, size_t from, size_t until)
{
    const tick *t = l->tick;
    const uint32_t *order = t->report->order.count > 0 ? t->report->order.items : t->by_rank;
    for (; from < until; from += RUN) {
        uint32_t struck[RUN] = {0};
        size_t count = 0;
        size_t end = until - from < RUN ? until : from + RUN;
        report_agents(l, from, end);
        for (size_t k = from; k < end; k++) {
            struck[count] = order[k];
            count += (t->agents[struck[count]].state & HAS_HITS) != 0;
        }
        for (size_t i = 0; i < count; i++)
            __builtin_prefetch(&t->errands[struck[i]].hits);
        for (size_t i = 0; i < count; i++)
            __builtin_prefetch(latest_hit(t, struck[i]));
        for (size_t i = 0; i < count; i++)
            report_hits(l, &t->report->motion[l->number], struck[i], agent_id(t, struck[i]));
    }
}

LANE_KERNEL(report_in_runs)

/* Returns how many agents there are to report. */
static size_t merge_guests_into_order(tick *t, report *r)
{
    if (!start_sorting(t, t->count - t->enlisted))
        return t->enlisted;
    for (uint32_t index = t->enlisted; index < t->count; index++) {
        if (t->agents[index].state & STIRRED)
            sorter_add(t->sorter, agent_id(t, index), 0, index);
    }
    size_t guests = t->sorter->keys.count;
    if (guests == 0 || !make_room(t, &r->order, t->enlisted + guests))
        return t->enlisted;
    const sort_key *sorted = sorter_sort(t->sorter);
    uint32_t *next = r->order.items;
    uint32_t enlisted = 0;
    for (size_t i = 0; i <= guests; i++) {
        uint32_t until = t->enlisted;
        for (uint32_t low = enlisted; i < guests && low < until;) {
            uint32_t middle = low + (until - low) / 2;
            if (agent_id(t, t->by_rank[middle]) < sorted[i].first)
                low = middle + 1;
            else
                until = middle;
        }
        while (enlisted < until)
            *next++ = t->by_rank[enlisted++];
        if (i < guests)
            *next++ = sorted[i].item;
    }
    return r->order.count = t->enlisted + guests;
}

static details *change_details(tick *t, report *r, uint32_t slot)
{
    const details *d = details_of(t->bodies, slot);
    r->former.items[r->former.count++] =
        (former_details){slot, d->velocity, d->push_remainder, d->last_tick};
    return body_own_details(t->bodies, slot);
}

static void apply_details(tick *t, report *r)
{
    bodies *b = t->bodies;
    const motion_report *m = &r->motion[0];
    if (!make_room(t, &r->former, m->velocities.count + m->vanished.count + t->pushes.count) ||
        !make_room(t, &r->push_remainders, t->pushes.count))
        return;
    for (size_t i = 0; i < m->velocities.count; i++) {
        const collide_new_velocity *change = &m->velocities.items[i];
        uint32_t slot = m->accelerated.items[i];
        b->hash += hash_velocity(change->id, change->velocity) -
                   hash_velocity(change->id, change_details(t, r, slot)->velocity);
        body_set_velocity(b, slot, change->velocity);
    }
    for (size_t i = 0; i < t->pushes.count; i++) {
        const forced_intent *push = &t->pushes.items[i];
        uint32_t slot = t->agents[push->agent].slot;
        if (vec_equal(push->remainder, details_of(b, slot)->push_remainder))
            continue;
        details *d = change_details(t, r, slot);
        b->hash += hash_push_remainder(b->id[slot], push->remainder) -
                   hash_push_remainder(b->id[slot], d->push_remainder);
        d->push_remainder = push->remainder;
        r->push_remainders.items[r->push_remainders.count++] =
            (collide_carry){b->id[slot], push->remainder};
    }
    for (size_t i = 0; i < m->vanished.count; i++) {
        uint32_t slot = bodies_find(b, m->vanished.items[i]);
        change_details(t, r, slot);
        body_set_last_tick(b, slot, t->number);
    }
}

void report_motion(tick *t, report *r)
{
    size_t count = merge_guests_into_order(t, r);
    unsigned lanes = lanes_for(t, count);
    for (unsigned i = 0; i < lanes; i++) {
        motion_report *m = &r->motion[i];
        size_t room = (i == 0 ? count : count / lanes) + 2;
        motion_start(m);
        (void)(make_room(t, &m->moved, room) && make_room(t, &m->remainders, room) &&
               make_room(t, &m->awake, room));
    }
    if (t->trouble)
        return;
    r->moved_bodies = true;
    run_kernel(t, count, report_in_runs);
    for (unsigned i = 1; i < lanes; i++) {
        if (!motion_join(&r->motion[0], &r->motion[i]))
            t->trouble = SHORT_OF_MEMORY;
    }
    t->bodies->hash += r->motion[0].hash_change;
    if (!tick_in_trouble(t))
        apply_details(t, r);
}

void undo_motion(tick *t, report *r)
{
    bodies *b = t->bodies;
    for (size_t i = r->former.count; i-- > 0;) {
        const former_details *former = &r->former.items[i];
        body_set_velocity(b, former->slot, former->velocity);
        b->details[former->slot].push_remainder = former->push_remainder;
        body_set_last_tick(b, former->slot, former->last_tick);
    }
    for (uint32_t index = 0; r->moved_bodies && index < t->count; index++) {
        const agent *a = &t->agents[index];
        if (a->state & STIRRED) {
            b->pos[a->slot] = a->from;
            b->remainder[a->slot] = a->former_remainder;
        }
    }
}
