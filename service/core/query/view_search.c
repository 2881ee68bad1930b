/* Searching a view, which brings the bodies that are found forward again. */
#include "service/core/query/view.h"

static bool see(view_search *search, uint64_t id, const definition *def, vec2 pos)
{
    search->looked_at++;
    size_t at = first_not_below(search->ignored.items, search->ignored.count, sizeof id, id);
    if (at < search->ignored.count && search->ignored.items[at] == id)
        return true;
    seen_body seen = {
        id, definition_collider(
                def, definition_box(def, nearest_position_in_range(def->bounds, vec2l_of(pos))))};
    seen.shape.whole.face = COLLIDE_NO_DIRECTION;
    return search->handle(search->context, &seen);
}

/* The entry's `def` and `id` at the age that is searched. */
static undone_edit form_at(const view *v, const view_entry *entry)
{
    undone_edit form = {entry->def, entry->id, .earlier = entry->last_edit};
    while (form.earlier != NO_INDEX && v->edits.items[form.earlier].age > v->age)
        form = v->edits.items[form.earlier];
    return form;
}

/* A teleport is not interpolated. */
static vec2 pos_at(const view *v, const view_entry *entry, uint64_t id, int32_t time)
{
    undone_move now = {entry->pos, .earlier = entry->last_move};
    while (now.earlier != NO_INDEX && v->moves.items[now.earlier].when / 2 > v->age)
        now = v->moves.items[now.earlier];
    const undone_move *next = now.earlier != NO_INDEX ? &v->moves.items[now.earlier] : NULL;
    if (time == 0 || !next || next->when != 2 * v->age + IS_SWEPT)
        return now.pos;
    size_t count;
    const collide_knot *knots = knots_of(frame_of_age(v->world, v->age - 1), id, &count);
    return count > 0 && knots[0].time == 0
               ? now.pos
               : collide_path_at(now.pos, next->pos, knots, count, time);
}

bool view_find(view *v, const swept_aabb *area, view_search *search)
{
    const world_state *w = v->world;
    index_array *found = &v->found;
    found->count = 0;
    if (!v->is_narrow &&
        (!grid_search(&w->barriers, area, found) || !grid_search(&w->sleeping, area, found)))
        return false;
    const size_t in_grids = found->count;
    if (!sap_search(&v->index, area, found) || !grid_search(&v->oversize, area, found))
        return false;
    const size_t most = search->looked_at + found->count;

    for (size_t i = 0; i < in_grids; i++) {
        const uint32_t slot = found->items[i];
        const body *b = body_at(&w->bodies, slot);
        if (lets_in(search->mask, b->def) && !find_entry(v, slot) &&
            !see(search, b->id, b->def, place_of(w, slot).pos))
            return false;
    }
    for (size_t i = in_grids; i < found->count; i++) {
        const view_entry *entry = &v->entries.items[found->items[i]];
        const undone_edit form = form_at(v, entry);
        if (lets_in(search->mask, form.def) &&
            !see(search, form.id, form.def, pos_at(v, entry, form.id, search->time)))
            return false;
    }
    search->masked_out += most - search->looked_at;
    return true;
}
