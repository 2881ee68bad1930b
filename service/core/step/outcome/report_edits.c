#include "proto/base/sort.h"
#include "proto/model/ids.h"
#include "service/core/step/outcome/outcome.h"

typedef ARRAY(collide_body) body_array;

static void read_changed_body(const step *s, const edit *e, collide_body *changed)
{
    const world_state *w = s->world;
    world_read_body(w, e->slot, w->tick, changed);
    if (!(e->what & COLLIDE_FIELD_SHAPE))
        changed->shape.cells = NULL;

    /* One that was teleported and then moved right back is not in `moved`, so it must not seem to
     * have left. */
    vec2 was = version_before(undo_pending(&w->undo), e)->place.pos;
    if (vec2_equal(position_of(s, index_of_slot(s, e->slot)), was)) {
        changed->world_pos = was;
        changed->pos = changed->parent == COLLIDE_NO_ID ? was : changed->pos;
    }
}

static void report_bodies(const step *s, const undo_frame *frame, collide_outcome *outcome)
{
    const world_state *w = s->world;
    const size_t count = frame->edits.count;
    id_array despawned = IN_ARENA(step_memory(s));
    body_array spawned = IN_ARENA(step_memory(s));
    body_array changed = IN_ARENA(step_memory(s));
    sort_key *keys = sort_keys_in(step_scratch(s), count);
    if (!keys || !array_reserve(&spawned, count - frame->versions.count))
        return;
    for (size_t i = 0; i < count; i++)
        keys[i] = (sort_key){body_at(&w->bodies, frame->edits.items[i].slot)->id, i, (uint32_t)i};
    sort_keys(keys, count);

    for (size_t i = 0; i < count; i++) {
        const edit *e = &frame->edits.items[keys[i].item];
        if (body_at(&w->bodies, e->slot)->flags & IS_DEAD) {
            if (!(e->what & EDIT_ORPHANED) &&
                (despawned.count == 0 || despawned.items[despawned.count - 1] != keys[i].key))
                array_add(&despawned, keys[i].key);
        } else if (e->version == NO_INDEX) {
            world_read_body(w, e->slot, w->tick, &spawned.items[spawned.count++]);
        } else if (e->what & EDIT_FIELDS && array_reserve(&changed, changed.count + 1)) {
            read_changed_body(s, e, &changed.items[changed.count++]);
        }
    }
    outcome->despawned = (collide_ids)AS_LIST(despawned);
    outcome->spawned = (collide_bodies)AS_LIST(spawned);
    outcome->changed = (collide_bodies)AS_LIST(changed);
}

static void report_cells(const step *s, const undo_frame *frame, collide_outcome *outcome)
{
    const world_state *w = s->world;
    sort_key *keys = sort_keys_in(step_scratch(s), frame->cells.count);
    collide_cell_edit *cells = arena_take(step_memory(s), frame->cells.count, sizeof *cells);
    if (!keys || !cells)
        return;
    size_t count = 0;
    for (size_t i = 0; i < frame->cells.count; i++) {
        const cell_change *change = &frame->cells.items[i];
        const edit *e = edit_of(w, change->slot);
        const body *map = body_at(&w->bodies, change->slot);
        bool is_given_whole = e->version == NO_INDEX || e->what & COLLIDE_FIELD_SHAPE;
        if (!is_given_whole && !(map->flags & IS_DEAD))
            keys[count++] = (sort_key){map->id, change->index, (uint32_t)i};
    }
    sort_keys(keys, count);

    outcome->cells.items = cells;
    for (size_t i = 0; i < count; i++) {
        const cell_change *change = &frame->cells.items[keys[i].item];
        if (i == 0 || keys[i].key != keys[i - 1].key || keys[i].tie != keys[i - 1].tie)
            cells[outcome->cells.count++] = (collide_cell_edit){
                keys[i].key,
                definition_cell(body_at(&w->bodies, change->slot)->def, change->index)};
    }
}

void report_edits(const step *s, id_array *skipped, collide_outcome *outcome)
{
    const undo_frame *frame = undo_pending(&s->world->undo);
    if (frame->edits.count > 0)
        report_bodies(s, frame, outcome);
    if (frame->cells.count > 0)
        report_cells(s, frame, outcome);
    outcome->skipped = (collide_ids){skipped->items, ids_sort(skipped->items, skipped->count)};
}
