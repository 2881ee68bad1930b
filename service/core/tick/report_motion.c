/* Agents go back into the columns, in order of id, and say what became of them. The places that
 * they replace are kept in `swapped`, to undo that. */
#include "proto/model/hash.h"
#include "service/core/kernels/agent_kernels.h"

static bool hit_precedes(const collide_hit *a, const collide_hit *b)
{
    return a->time != b->time ? a->time < b->time : a->other <= b->other;
}

static inline void describe_hit(const bodies *b, uint64_t id, const hit *h, collide_hit *told)
{
    told->id = id;
    told->other = b->id[h->other];
    told->normal = h->normal;
    told->point = h->point;
    told->time = h->time;
    told->cell = (collide_cell){0};
    told->has_velocity = h->has_velocity;
    told->velocity = h->has_velocity ? h->velocity : (collide_velocity){0, 0};
    const parts *map = b->traits[h->other].flags & HAS_PARTS ? b->details[h->other].parts : NULL;
    if (map && map->shape.type == COLLIDE_TILES) {
        told->cell.column = h->cell % map->shape.columns;
        told->cell.row = h->cell / map->shape.columns;
        told->cell.value = map->bytes[h->cell];
    }
}

static void report_hits(lane *l, motion_report *m, const reported *r)
{
    const tick *t = l->tick;
    const bodies b = *t->bodies;
    const hit *latest[RUN];
    for (size_t i = 0; i < r->struck.count; i++)
        __builtin_prefetch(&t->notes[r->agents[r->struck.items[i]]]);
    for (size_t i = 0; i < r->struck.count; i++) {
        latest[i] = hit_at(t, t->notes[r->agents[r->struck.items[i]]].hits);
        __builtin_prefetch(latest[i]);
    }
    for (size_t i = 0; i < r->struck.count; i++) {
        size_t first = m->hits.count;
        for (const hit *h = latest[i]; h; h = hit_at(t, h->earlier)) {
            if (!make_room(l, &m->hits, m->hits.count + 1))
                return;
            collide_hit *told = &m->hits.items[m->hits.count++];
            describe_hit(&b, r->moved[r->struck.items[i]].id, h, told);
            for (; told > m->hits.items + first && hit_precedes(told, told - 1); told--) {
                collide_hit later = told[-1];
                told[-1] = *told;
                *told = later;
            }
        }
    }
}

/* Returns whether there were any. */
static bool report_corners(lane *l, motion_report *m, uint32_t index, uint64_t id)
{
    path whole;
    whole_path(l->tick, index, &whole);
    int32_t last_time = 0;
    for (int i = 1; i + 1 < whole.count; i++) {
        int32_t time = millionths(whole.points[i].time);
        wide at =
            wide_plus(wide_of(agent_position(l->tick, index)), wide_nearest(whole.points[i].at));
        if (time > last_time && time < COLLIDE_ONE &&
            keep(l, &m->knots,
                 (collide_knot){id, nearest_allowed(agent_bounds(l->tick, index), at), time}))
            last_time = time;
    }
    return last_time > 0;
}

static void report_last_turn(lane *l, motion_report *m, uint32_t index, uint64_t id)
{
    const tick *t = l->tick;
    agent *a = &t->agents[index];
    const course *last = &turns_of(l->tick, index)[l->tick->notes[index].turn_count - 1];
    if (!velocity_equal(last->velocity, velocity_before(t, index))) {
        agent_mark(a, RESTLESS);
        (void)keep(l, &m->velocities, (collide_new_velocity){id, last->velocity});
        (void)keep(l, &m->accelerated, slot_of(t, a));
    }
    if (last->vanished)
        (void)keep(l, &m->vanished, id);
    agent_mark(a, last->at_edge ? AT_EDGE : 0);
}

/* `was` comes in as the position after the edits, and goes out as that which `moved` compares
 * with. Returns whether the body flew. */
static bool report_events(lane *l, motion_report *m, uint32_t index, uint64_t id, vec *was)
{
    const tick *t = l->tick;
    const agent *a = &t->agents[index];
    const edit *e = a->state & EDITED ? journal_find(t->journal, t->bodies, slot_of(t, a)) : NULL;
    if (e && e->saved != NONE)
        *was = edit_saved(t->journal, e)->pos;
    vec origin = position_at(agent_bounds(t, index), t->errands[index].origin);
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
    return !jumped && (!e || e->saved != NONE) &&
           (has_corners || !vec_equal(a->corner, t->errands[index].origin));
}

/* One that was asked to move will likely be asked again. */
static bool stays_awake(const agent *a, const errand *e)
{
    return (a->state & (RESTLESS | EDITED | GROUNDED)) != GROUNDED || !vec_is_zero(e->move) ||
           (a->traits & (HAS_VELOCITY | IS_CHILD)) == HAS_VELOCITY;
}

/* Usually it flew as it did last tick, perhaps along a wall, and this is all. */
static void report_place(const tick *t, motion_report *m, reported *r, uint32_t at)
{
    const bodies *b = t->bodies;
    uint32_t index = r->agents[at];
    uint32_t slot = t->slots[index];
    uint64_t id = b->id[slot];
    place was = b->place[slot];
    place now = {agent_position(t, index), t->swapped[index].remainder};
    b->place[slot] = now;
    t->swapped[index] = was;
    m->hash_change +=
        hash_place(id, now.pos, now.remainder) - hash_place(id, was.pos, was.remainder);
    if (!vec_equal(now.remainder, was.remainder))
        m->remainders.items[m->remainders.count++] = (collide_carry){id, now.remainder};
    r->moved[at] = (collide_moved){id, now.pos};
    r->awake[at] = slot;
    uint32_t state = t->agents[index].state;
    if (state & EVENTFUL || vec_equal(now.pos, was.pos) || b->home[slot] != HOME_FLYING)
        r->unusual.items[r->unusual.count++] = at;
    if (state & HAS_HITS)
        r->struck.items[r->struck.count++] = at;
}

/* Takes out the items at these places, and returns how many are left. */
static size_t close_gaps(void *items, size_t count, size_t size, const run *gaps)
{
    char *bytes = items;
    for (size_t i = 0; i < gaps->count; i++) {
        size_t first = gaps->items[i] + 1;
        size_t end = i + 1 < gaps->count ? gaps->items[i + 1] : count;
        if (end > first)
            memmove(bytes + (first - i - 1) * size, bytes + first * size, (end - first) * size);
    }
    return count - gaps->count;
}

static void report_unusual(lane *l, motion_report *m, const reported *r)
{
    const tick *t = l->tick;
    run unmoved;
    run asleep;
    unmoved.count = asleep.count = 0;
    for (size_t i = 0; i < r->unusual.count; i++) {
        uint32_t index = r->agents[r->unusual.items[i]];
        __builtin_prefetch(&t->errands[index]);
        prefetch_velocity(t, index);
        if (t->agents[index].state & TURNED)
            __builtin_prefetch(turns_of(t, index) + 1);
    }
    for (size_t i = 0; i < r->unusual.count; i++) {
        uint32_t at = r->unusual.items[i];
        uint32_t index = r->agents[at];
        uint32_t slot = r->awake[at];
        agent *a = &t->agents[index];
        vec was = t->swapped[index].pos;
        bool flew = a->state & EVENTFUL ? report_events(l, m, index, r->moved[at].id, &was)
                                        : !vec_equal(r->moved[at].pos, was);
        agent_mark(a, flew ? 0 : GROUNDED);
        bool moved = !vec_equal(r->moved[at].pos, was);
        unmoved.items[unmoved.count] = asleep.items[asleep.count] = at;
        unmoved.count += !moved;
        asleep.count += a->traits & IS_WALL || !(moved || stays_awake(a, &t->errands[index]));
        r->awake[at] |= a->state & TRAPPED ? AWAKE_UNSURE : 0;
        if (!flew || t->bodies->home[slot] != HOME_FLYING)
            (void)keep(l, &m->rehomed, index);
    }
    m->moved.count += close_gaps(r->moved, r->count, sizeof *r->moved, &unmoved);
    m->awake.count += close_gaps(r->awake, r->count, sizeof *r->awake, &asleep);
}

static void report_in_runs(lane *l, size_t from, size_t until)
{
    const tick *t = l->tick;
    const uint32_t *order = t->report->order.count > 0 ? t->report->order.items : t->by_rank;
    motion_report *m = &t->report->motion[l->number];
    for (; from < until; from += RUN) {
        reported r;
        r.agents = order + from;
        r.count = until - from < RUN ? until - from : RUN;
        r.moved = m->moved.items + m->moved.count;
        r.awake = m->awake.items + m->awake.count;
        r.done = r.unusual.count = r.struck.count = 0;
        WITH_AVX2(t->settings->portable, report_eights(t, m, &r));
        while (r.done < r.count)
            report_place(t, m, &r, (uint32_t)r.done++);

        report_hits(l, m, &r);
        report_unusual(l, m, &r);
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
        uint32_t slot = t->slots[push->agent];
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
        if (t->agents[index].state & STIRRED)
            b->place[t->slots[index]] = t->swapped[index];
    }
}
