/* Which index holds each body, and what the past keeps of where it was. */
#include "service/core/world_state.h"

enum {
    SEEN_BY_QUERIES =
        COLLIDE_FIELD_SHAPE | COLLIDE_FIELD_OFFSET | COLLIDE_FIELD_LAYER | COLLIDE_FIELD_ENABLED
};

static cells *hash_of(collide_world *w, home where)
{
    return where == HOME_BARRIERS ? &w->barriers : where == HOME_RESTING ? &w->resting : NULL;
}

static void move_home(collide_world *w, uint32_t slot, home where, rect box)
{
    if (hash_of(w, w->bodies.home[slot]))
        cells_remove(hash_of(w, w->bodies.home[slot]), slot);
    if (hash_of(w, where))
        cells_add(hash_of(w, where), slot, box);
    w->bodies.home[slot] = (uint8_t)where;
}

static home home_at_rest(uint32_t flags)
{
    if (!(flags & IS_TANGIBLE) || flags & IS_DEAD)
        return HOME_NOWHERE;
    return flags & IS_BARRIER ? HOME_BARRIERS : HOME_RESTING;
}

/* Everything is awake, as nothing is known of what the last tick left unsettled. */
static bool rebuild(collide_world *w)
{
    bodies *b = &w->bodies;
    w->awake.count = w->watched.count = 0;
    if (!sorter_start(&w->sorter, b->count) || !array_reserve(&w->awake, b->count) ||
        !array_reserve(&w->watched, w->contacts.count))
        return false;
    cells_clear(&w->barriers);
    cells_clear(&w->resting);
    for (uint32_t slot = 0; slot < b->slots; slot++) {
        uint32_t flags = b->traits[slot].flags;
        b->home[slot] = HOME_NOWHERE;
        b->redefined[slot] = 0;
        if (flags & IS_DEAD)
            continue;
        move_home(w, slot, home_at_rest(flags), body_box(b, slot));
        b->rest_since[slot] = w->tick;
        if (!(flags & IS_WALL))
            sorter_add(&w->sorter, b->id[slot], 0, slot);
    }
    const sort_key *order = sorter_sort(&w->sorter);
    for (size_t i = 0; i < w->sorter.keys.count; i++)
        w->awake.items[w->awake.count++] = order[i].item | AWAKE_UNSURE;
    for (uint32_t number = 0; number < w->contacts.records.count; number++) {
        if (w->contacts.records.items[number].slot[0] != NONE)
            w->watched.items[w->watched.count++] = number;
    }
    w->stale = w->queries.present.indexed = false;
    return true;
}

bool homes_reserve(collide_world *w)
{
    return cells_reserve(&w->barriers, w->bodies.capacity) &&
           cells_reserve(&w->resting, w->bodies.capacity) && contacts_reserve(&w->contacts, 0) &&
           array_reserve(&w->awake, 1);
}

bool homes_prepare(collide_world *w)
{
    return !w->stale || (homes_reserve(w) && rebuild(w));
}

static bool is_displaced_by(const edit *e)
{
    return e->saved == NONE || e->what & (EDIT_FIELDS | EDIT_SHIFTED);
}

void homes_follow_edits(collide_world *w)
{
    for (size_t i = 0; i < w->journal.edits.count; i++) {
        const edit *e = &w->journal.edits.items[i];
        uint32_t flags = w->bodies.traits[e->slot].flags;
        if (home_at_rest(flags) == HOME_BARRIERS)
            move_home(w, e->slot, HOME_BARRIERS, body_box(&w->bodies, e->slot));
        else if (flags & IS_DEAD || is_displaced_by(e))
            move_home(w, e->slot, HOME_NOWHERE, (rect){0});
    }
}

void homes_undo(collide_world *w)
{
    const bodies *b = &w->bodies;
    for (uint32_t index = 0; w->work.kinds & IS_PLATFORM && index < w->work.count; index++) {
        uint32_t slot = w->work.slots[index];
        if (b->home[slot] == HOME_BARRIERS)
            move_home(w, slot, HOME_BARRIERS, body_box(b, slot));
    }
    for (size_t i = 0; i < w->journal.edits.count; i++) {
        const edit *e = &w->journal.edits.items[i];
        const saved_body *saved = edit_saved(&w->journal, e);
        if (saved)
            move_home(w, e->slot, saved->home,
                      rect_moved(saved->traits.bounds, wide_of(saved->pos)));
        else
            move_home(w, e->slot, HOME_NOWHERE, (rect){0});
    }
}

/* A body as the tick before this one left it. */
typedef struct whereabouts {
    home home;
    vec pos;
    rect bounds;
} whereabouts;

static uint64_t resting_since(const collide_world *w, uint32_t slot, home former)
{
    return former == HOME_FLYING || former == HOME_NOWHERE ? w->tick - 1
                                                           : w->bodies.rest_since[slot];
}

static void end_stay(collide_world *w, frame *f, uint32_t slot, whereabouts was, uint64_t until)
{
    stay ended = {slot, was.pos, resting_since(w, slot, was.home), until};
    if (f && was.home != HOME_NOWHERE && ended.from < until)
        past_add_stay(&w->past, f, ended, rect_moved(was.bounds, wide_of(was.pos)));
}

static whereabouts saved_whereabouts(const saved_body *saved)
{
    return (whereabouts){saved->home, saved->pos, saved->traits.bounds};
}

static void rehome(collide_world *w, frame *f, uint32_t index)
{
    bodies *b = &w->bodies;
    const agent *a = &w->work.agents[index];
    uint32_t slot = w->work.slots[index];
    const edit *e = a->state & EDITED ? journal_find(&w->journal, b, slot) : NULL;
    whereabouts was = {b->home[slot], w->work.swapped[index].pos, b->traits[slot].bounds};
    if (e)
        was = e->saved == NONE ? (whereabouts){.home = HOME_NOWHERE}
                               : saved_whereabouts(edit_saved(&w->journal, e));
    bool flew = !(a->state & GROUNDED);
    bool displaced = flew || !vec_equal(b->place[slot].pos, was.pos) || (e && is_displaced_by(e));
    home where = home_at_rest(a->traits);
    if (flew && where != HOME_BARRIERS)
        where = HOME_FLYING;

    if (displaced)
        end_stay(w, f, slot, was, w->tick - flew);
    if (where != HOME_FLYING)
        b->rest_since[slot] = displaced ? w->tick : resting_since(w, slot, was.home);
    if (displaced || where != b->home[slot])
        move_home(w, slot, where, a->box);
}

static void remember_edits(collide_world *w, frame *f)
{
    for (size_t i = 0; i < w->journal.edits.count; i++) {
        const edit *e = &w->journal.edits.items[i];
        const saved_body *saved = edit_saved(&w->journal, e);
        bool dead = w->bodies.traits[e->slot].flags & IS_DEAD;
        if (!saved || (!dead && !(e->what & SEEN_BY_QUERIES)))
            continue;
        if (dead)
            end_stay(w, f, e->slot, saved_whereabouts(saved), w->tick);
        frame_retire(f, e->slot, w->bodies.id[e->slot], saved);
        w->bodies.redefined[e->slot] = w->tick;
    }
    frame_keep_cells(f, &w->journal);
}

/* All that flew are awake, and the awake and the knots are both in order of id. */
static void remember_flights(collide_world *w, frame *f)
{
    const bodies b = w->bodies;
    const place *former = w->work.swapped;
    const motion_report *m = &w->report.motion[0];
    (void)array_append(&f->knots, m->knots.items, m->knots.count);
    flight *next = f->flights.items;
    uint32_t knot = 0;
    for (size_t i = 0; i < m->awake.count; i++) {
        uint32_t slot = m->awake.items[i] & ~AWAKE_UNSURE;
        if (b.home[slot] != HOME_FLYING && state_of(&w->work, slot) & GROUNDED)
            continue;
        *next = (flight){slot, NONE, former[b.agent[slot]].pos, b.place[slot].pos};
        for (; knot < m->knots.count && m->knots.items[knot].id <= b.id[slot]; knot++) {
            if (m->knots.items[knot].id == b.id[slot] && next->first_knot == NONE)
                next->first_knot = knot;
        }
        const edit *e = w->journal.edits.count > 0 ? journal_find(&w->journal, &b, slot) : NULL;
        if (e)
            next->from = edit_saved(&w->journal, e)->pos;
        next++;
    }
    f->flights.count = (size_t)(next - f->flights.items);
}

bool homes_reserve_past(collide_world *w)
{
    const motion_report *m = &w->report.motion[0];
    const journal *j = &w->journal;
    frame_size size = {m->awake.count + 1, m->knots.count, j->saved.count, j->cells.count,
                       m->rehomed.count + j->saved.count};
    return past_reserve(&w->past, w->work.number, w->settings.rewind_ticks, size);
}

void homes_follow_tick(collide_world *w)
{
    motion_report *m = &w->report.motion[0];
    frame *f = w->past.frames.count > 0 ? past_frame(&w->past, w->tick) : NULL;
    for (size_t i = 0; i < m->rehomed.count; i++)
        rehome(w, f, m->rehomed.items[i]);
    if (f) {
        remember_edits(w, f);
        remember_flights(w, f);
        past_close(&w->past, w->tick);
    }

    index_list spare = w->awake;
    w->awake = m->awake;
    m->awake = spare;
    spare = w->watched;
    w->watched = w->report.watched;
    w->report.watched = spare;
    w->queries.present.indexed = false;
    w->phase = INDEXED;
}
