/* The outcome's storage, and its lists that come from edits. */
#include "service/core/tick/report.h"

/* clang-format off */
#define EACH_MOTION_ARRAY(DO) \
    DO(moved) DO(remainders) DO(knots) DO(hits) DO(velocities) DO(accelerated) DO(vanished) \
    DO(crushed) DO(at_edge) DO(awake) DO(rehomed)
#define EACH_REPORT_ARRAY(DO) \
    DO(order) DO(push_remainders) DO(despawned) DO(skipped) DO(spawned) DO(changed) DO(cells) \
    DO(begin) DO(end) DO(brushed) DO(unsorted) DO(ended) DO(added) DO(watched) DO(former)
/* clang-format on */

void report_start(report *r)
{
    r->moved_bodies = r->changed_contacts = false;
#define RESET(name) r->name.count = 0;
    EACH_REPORT_ARRAY(RESET)
#undef RESET
}

void report_free(report *r)
{
#define FREE(name) array_free(&r->name);
    EACH_REPORT_ARRAY(FREE)
#undef FREE
    for (motion_report *m = r->motion; m < r->motion + MAX_LANES; m++) {
#define FREE(name) array_free(&m->name);
        EACH_MOTION_ARRAY(FREE)
#undef FREE
    }
}

void motion_start(motion_report *m)
{
    m->hash_change = 0;
#define RESET(name) m->name.count = 0;
    EACH_MOTION_ARRAY(RESET)
#undef RESET
}

bool motion_join(motion_report *whole, const motion_report *part)
{
    bool joined = true;
    whole->hash_change += part->hash_change;
#define JOIN(name) \
    joined = joined && array_append(&whole->name, part->name.items, part->name.count);
    EACH_MOTION_ARRAY(JOIN)
#undef JOIN
    return joined;
}

static void keep_once(tick *t, id_list *ids, uint64_t id)
{
    if (ids->count == 0 || ids->items[ids->count - 1] != id)
        (void)keep(t, ids, id);
}

static void report_changed(tick *t, report *r, const edit *e)
{
    collide_body body;
    slot_read(t->bodies, e->slot, t->number - 1, &body);
    if (body.shape.type == COLLIDE_TILES && !(e->what & COLLIDE_FIELD_SHAPE))
        body.shape.cells = NULL;
    /* One that was teleported and then moved right back is not in `moved`, so it must not seem to
     * have left. */
    vec was = edit_saved(t->journal, e)->pos;
    if (vec_equal(agent_position(t, agent_of(t, e->slot)), was)) {
        body.world_pos = was;
        body.pos = body.parent == COLLIDE_NO_ID ? was : body.pos;
    }
    (void)keep(t, &r->changed, body);
}

static void report_bodies(tick *t, report *r)
{
    const journal *j = t->journal;
    for (size_t i = 0; i < j->edits.count; i++)
        sorter_add(t->sorter, t->bodies->id[j->edits.items[i].slot], i, i);
    const sort_key *order = sorter_sort(t->sorter);
    for (size_t i = 0; i < j->edits.count; i++) {
        const edit *e = &j->edits.items[order[i].item];
        if (t->bodies->traits[e->slot].flags & IS_DEAD) {
            if (!(e->what & EDIT_STILLBORN))
                keep_once(t, &r->despawned, order[i].first);
        } else if (e->saved == NONE) {
            if (make_room(t, &r->spawned, r->spawned.count + 1))
                slot_read(t->bodies, e->slot, t->number - 1, &r->spawned.items[r->spawned.count++]);
        } else if (e->what & EDIT_FIELDS) {
            report_changed(t, r, e);
        }
    }
}

static void report_cells(tick *t, report *r)
{
    const journal *j = t->journal;
    for (size_t i = 0; i < j->cells.count; i++) {
        const cell_change *change = &j->cells.items[i];
        const edit *e = journal_find(j, t->bodies, change->slot);
        bool given_whole = e->saved == NONE || e->what & COLLIDE_FIELD_SHAPE;
        if (!given_whole && !(t->bodies->traits[e->slot].flags & IS_DEAD))
            sorter_add(t->sorter, t->bodies->id[e->slot], change->cell, i);
    }
    const sort_key *order = sorter_sort(t->sorter);
    for (size_t i = 0; i < t->sorter->keys.count; i++) {
        const cell_change *change = &j->cells.items[order[i].item];
        uint32_t columns = change->map->shape.columns;
        collide_cell cell = {change->cell % columns, change->cell / columns,
                             change->map->bytes[change->cell]};
        if (i == 0 || order[i].first != order[i - 1].first ||
            order[i].second != order[i - 1].second)
            (void)keep(t, &r->cells, (collide_cell_edit){order[i].first, cell});
    }
}

static void report_skipped(tick *t, report *r, const id_list *skipped)
{
    for (size_t i = 0; i < skipped->count; i++)
        sorter_add(t->sorter, skipped->items[i], 0, 0);
    const sort_key *order = sorter_sort(t->sorter);
    for (size_t i = 0; i < skipped->count; i++)
        keep_once(t, &r->skipped, order[i].first);
}

void report_edits(tick *t, report *r, const id_list *skipped)
{
    if (start_sorting(t, t->journal->edits.count))
        report_bodies(t, r);
    if (start_sorting(t, t->journal->cells.count))
        report_cells(t, r);
    if (start_sorting(t, skipped->count))
        report_skipped(t, r, skipped);
}

void report_outcome(const tick *t, const report *r, collide_outcome *outcome)
{
#define LIST(array)                  \
    {                                \
        (array).items, (array).count \
    }
    const motion_report *m = &r->motion[0];
    *outcome = (collide_outcome){
        .tick = t->number,
        .hash = t->bodies->hash,
        .dt = t->dt,
        .move = t->move,
        .push = t->push,
        .despawned = LIST(r->despawned),
        .spawned = LIST(r->spawned),
        .changed = LIST(r->changed),
        .cells = LIST(r->cells),
        .moved = LIST(m->moved),
        .knots = LIST(m->knots),
        .remainders = LIST(m->remainders),
        .push_remainders = LIST(r->push_remainders),
        .velocities = LIST(m->velocities),
        .vanished = LIST(m->vanished),
        .hits = LIST(m->hits),
        .end = LIST(r->end),
        .begin = LIST(r->begin),
        .brushed = LIST(r->brushed),
        .crushed = LIST(m->crushed),
        .at_edge = LIST(m->at_edge),
        .skipped = LIST(r->skipped),
    };
#undef LIST
}
