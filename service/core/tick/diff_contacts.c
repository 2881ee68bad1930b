/* Step 8, second half: contacts that were not found again end, and new ones begin. */
#include "proto/model/hash.h"
#include "service/core/kernels/run.h"
#include "service/core/tick/report.h"

enum { LOOK_AHEAD = 6 };

void describe_contact(const bodies *b, const uint32_t slot[2], uint64_t since, const brush *first,
                      collide_contact *told)
{
    told->a = b->id[slot[0]];
    told->b = b->id[slot[1]];
    told->since = since;
    told->layers[0] = b->traits[slot[0]].layer;
    told->layers[1] = b->traits[slot[1]].layer;
    told->normal = first->normal;
    told->point = (vec){0, 0};
    told->depth = first->depth;
    told->time = 0;
    told->reason = COLLIDE_APART;
    told->brief = first->brief;
}

bool contacts_in_order(sorter *s, contact_list *unsorted, contact_list *sorted)
{
    size_t count = unsorted->count;
    sorted->count = 0;
    if (count == 0)
        return true;
    if (!sorter_start(s, count) || !array_reserve(sorted, count))
        return false;
    for (size_t i = 0; i < count; i++)
        sorter_add(s, unsorted->items[i].a, unsorted->items[i].b, i);
    const sort_key *order = sorter_sort(s);
    for (size_t i = 0; i < count; i++)
        sorted->items[i] = unsorted->items[order[i].item];
    sorted->count = count;
    unsorted->count = 0;
    return true;
}

static void report_in_order(tick *t, report *r, contact_list *sorted)
{
    if (!contacts_in_order(t->sorter, &r->unsorted, sorted))
        t->trouble = SHORT_OF_MEMORY;
}

/* Whether this tick would have found the contact, were it still there. A platform looks only at
 * walls; those around it look at it. */
static bool was_looked_for(const tick *t, uint32_t slot, uint32_t other)
{
    uint32_t flags = t->bodies->traits[slot].flags;
    uint32_t other_flags = t->bodies->traits[other].flags;
    if (flags & IS_DEAD || flags & other_flags & IS_BARRIER)
        return true;
    if (flags & IS_WALL || (flags & IS_PLATFORM && !(other_flags & IS_WALL)))
        return false;
    return state_of(t, slot) & STIRRED;
}

static inline void end_unless_seen(lane *l, uint32_t number)
{
    const tick *t = l->tick;
    contact_mark *mark = &t->contacts->marks.items[number];
    if (mark->seen == t->attempt)
        return;
    const contact *record = &t->contacts->records.items[number];
    uint32_t a = record->slot[0];
    uint32_t b = record->slot[1];
    if (!mark->brief && !was_looked_for(t, a, b) && !was_looked_for(t, b, a))
        return;
    mark->seen = t->attempt;
    if (!make_room(l, &l->ends, l->ends.count + 1) || !keep(l, &l->ended, number))
        return;
    collide_contact *ending = &l->ends.items[l->ends.count++];
    describe_contact(t->bodies, record->slot, record->since, &NO_BRUSH, ending);
    bool despawned = (t->bodies->traits[a].flags | t->bodies->traits[b].flags) & IS_DEAD;
    ending->reason = despawned                          ? COLLIDE_DESPAWNED
                     : bodies_may_meet(t->bodies, a, b) ? COLLIDE_APART
                                                        : COLLIDE_FILTERED;
}

static void end_unseen_of(tick *t, uint32_t slot)
{
    for (uint32_t number = t->bodies->first_contact[slot]; number != NONE;
         number = contact_after(t->contacts, number, slot))
        end_unless_seen(&t->lanes[0], number);
}

/* Each round fetches what the next one reads, so the cache misses overlap. */
static void end_unseen_in_run(lane *l, const uint32_t *watched, size_t count)
{
    const tick *t = l->tick;
    const bodies *b = t->bodies;
    const contact_mark *marks = t->contacts->marks.items;
    const contact *records = t->contacts->records.items;
    const uint32_t attempt = t->attempt;
    uint32_t unseen[RUN] = {0};
    size_t found = 0;
    for (size_t i = 0; i < count; i++) {
        unseen[found] = watched[i];
        found += marks[watched[i]].seen != attempt;
    }
    for (size_t i = 0; i < found; i++)
        __builtin_prefetch(&records[unseen[i]]);
    for (size_t i = 0; i < 2 * found; i++) {
        uint32_t slot = records[unseen[i / 2]].slot[i % 2];
        __builtin_prefetch(&b->traits[slot]);
        __builtin_prefetch(&b->id[slot]);
        __builtin_prefetch(&b->agent[slot]);
    }
    for (size_t i = 0; i < found; i++)
        end_unless_seen(l, unseen[i]);
}

static void end_unseen_watched(lane *l, size_t from, size_t until)
{
    for (; from < until; from += RUN)
        end_unseen_in_run(l, l->tick->watched->items + from,
                          (size_t)least(RUN, (int64_t)(until - from)));
}

static void find_ends(tick *t, report *r)
{
    /* Most are seen at a glance, so it takes many to be worth a lane. */
    run_in_parts(t, lanes_for(t, t->watched->count / 4), t->watched->count, end_unseen_watched);
    for (size_t i = 0; i < t->woken.count; i++)
        end_unseen_of(t, t->slots[t->woken.items[i]]);
    for (size_t i = 0; i < t->journal->edits.count; i++) {
        /* Editing a map's cells wakes those near them, and the rest of its contacts rest on. */
        const edit *e = &t->journal->edits.items[i];
        if (e->what != EDIT_CELLS || !(t->bodies->traits[e->slot].flags & IS_WALL) ||
            t->bodies->traits[e->slot].flags & IS_DEAD)
            end_unseen_of(t, e->slot);
    }
    for (const lane *l = t->lanes; l < t->lanes + lanes_in_use(t) && !tick_in_trouble(t); l++) {
        if (!array_append(&r->ended, l->ended.items, l->ended.count) ||
            !array_append(&r->unsorted, l->ends.items, l->ends.count))
            t->trouble = SHORT_OF_MEMORY;
    }
    report_in_order(t, r, &r->end);
}

static uint64_t term_of(const collide_contact *c)
{
    return hash_contact(c->a, c->b, c->since);
}

static void swap_brushes(tick *t, lane *l)
{
    for (size_t i = 0; i < l->rebrushed.count; i++) {
        rebrushed *change = &l->rebrushed.items[i];
        contact *record = &t->contacts->records.items[change->contact];
        brush former = record->brush;
        record->brush = change->brush;
        t->contacts->marks.items[change->contact].brief = change->brush.brief;
        change->brush = former;
    }
}

static void add_begun(tick *t, report *r, const lane *l)
{
    for (size_t i = 0; i < l->begun.count; i++) {
        const new_contact *begun = &l->begun.items[i];
        if (i + LOOK_AHEAD < l->begun.count) {
            const uint32_t *soon = begun[LOOK_AHEAD].slot;
            contacts_prefetch(t->contacts, soon[0], soon[1]);
            for (int side = 0; side < 2; side++) {
                __builtin_prefetch(&t->bodies->id[soon[side]]);
                __builtin_prefetch(&t->bodies->traits[soon[side]]);
                __builtin_prefetch(&t->bodies->first_contact[soon[side]]);
            }
        }
        collide_contact *beginning = &r->unsorted.items[r->unsorted.count++];
        describe_contact(t->bodies, begun->slot, t->number, &begun->brush, beginning);
        beginning->point = begun->point;
        beginning->time = begun->time;
        uint32_t number = contacts_add(t->contacts, t->bodies, begun->slot[0], begun->slot[1],
                                       t->number, begun->brush.brief ? &begun->brush : &NO_BRUSH);
        r->added.items[r->added.count++] = r->watched.items[r->watched.count++] = number;
        t->bodies->hash += term_of(beginning);
    }
}

static void report_brushed(tick *t, report *r)
{
    for (const lane *l = t->lanes; l < t->lanes + lanes_in_use(t); l++) {
        for (size_t i = 0; i < l->rebrushed.count; i++) {
            const contact *record = &t->contacts->records.items[l->rebrushed.items[i].contact];
            if (record->brush.brief && make_room(t, &r->unsorted, r->unsorted.count + 1))
                describe_contact(t->bodies, record->slot, record->since, &record->brush,
                                 &r->unsorted.items[r->unsorted.count++]);
        }
    }
    report_in_order(t, r, &r->brushed);
}

void diff_contacts(tick *t, report *r)
{
    r->unsorted.count = 0;
    find_ends(t, r);
    size_t begun = 0;
    size_t kept = 0;
    for (const lane *l = t->lanes; l < t->lanes + lanes_in_use(t); l++) {
        begun += l->begun.count;
        kept += l->kept.count;
    }
    if (t->contacts->count - r->ended.count + begun > COLLIDE_MAX_CONTACTS)
        t->trouble = TOO_MANY_CONTACTS;
    if (t->trouble)
        return;
    if (!contacts_reserve(t->contacts, begun) || !array_reserve(&r->added, begun) ||
        !array_reserve(&r->unsorted, begun) || !array_reserve(&r->watched, begun + kept)) {
        t->trouble = SHORT_OF_MEMORY;
        return;
    }

    r->changed_contacts = true;
    for (size_t i = 0; i < r->ended.count; i++) {
        t->contacts->marks.items[r->ended.items[i]].ended = true;
        t->bodies->hash -= term_of(&r->end.items[i]);
    }
    for (lane *l = t->lanes; l < t->lanes + lanes_in_use(t); l++) {
        swap_brushes(t, l);
        add_begun(t, r, l);
        (void)array_append(&r->watched, l->kept.items, l->kept.count);
    }
    report_in_order(t, r, &r->begin);
    report_brushed(t, r);
}

void undo_contacts(tick *t, report *r)
{
    if (!r->changed_contacts)
        return;
    contacts_remove(t->contacts, t->bodies, &r->added);
    for (size_t i = 0; i < r->ended.count; i++)
        t->contacts->marks.items[r->ended.items[i]].ended = false;
    for (lane *l = t->lanes; l < t->lanes + lanes_in_use(t); l++)
        swap_brushes(t, l);
}
