#include "service/core/query/view.h"

void query_room_free(query_room *room)
{
    frame_free(&room->present);
    array_free(&room->found);
    array_free(&room->boxes);
    array_free(&room->left_out);
    array_free(&room->results);
    array_free(&room->ignored);
}

static const traits *traits_then(const view *v, uint32_t slot)
{
    const likeness *then = past_likeness(&v->world->past, &v->world->bodies, slot, v->tick);
    return then ? &then->traits : &v->world->bodies.traits[slot];
}

static size_t count_knots(const frame *f, const flight *trip)
{
    size_t count = 0;
    while (trip->first_knot != NONE && trip->first_knot + count < f->knots.count &&
           f->knots.items[trip->first_knot + count].id == f->knots.items[trip->first_knot].id)
        count++;
    return count;
}

static bool list_flying(collide_world *w, frame *f)
{
    const bodies *b = &w->bodies;
    f->flights.count = 0;
    if (!array_reserve(&f->flights, w->awake.count))
        return false;
    for (size_t i = 0; i < w->awake.count; i++) {
        uint32_t slot = w->awake.items[i] & ~AWAKE_UNSURE;
        if (b->home[slot] == HOME_FLYING)
            f->flights.items[f->flights.count++] =
                (flight){slot, NONE, b->place[slot].pos, b->place[slot].pos};
    }
    return true;
}

/* Each flight is indexed by its whole path, so that one index serves every fraction of the tick. */
static bool index_frame(const view *v, frame *f)
{
    query_room *room = &v->world->queries;
    if (!array_reserve(&room->boxes, f->flights.count) ||
        !array_reserve(&room->left_out, f->flights.count))
        return false;
    for (size_t i = 0; i < f->flights.count; i++) {
        const flight *trip = &f->flights.items[i];
        const traits *then = traits_then(v, trip->slot);
        rect area = rect_union(rect_saturated(then->bounds, wide_of(trip->from)),
                               rect_saturated(then->bounds, wide_of(trip->to)));
        for (size_t k = count_knots(f, trip); k-- > 0;)
            area =
                rect_union(area, rect_saturated(then->bounds,
                                                wide_of(f->knots.items[trip->first_knot + k].pos)));
        room->boxes.items[i] = area;
        room->left_out.items[i] = !(then->flags & IS_TANGIBLE);
    }
    if (!strips_build(&f->index, room->boxes.items, room->left_out.items, f->flights.count,
                      &(collide_settings){.portable = v->world->settings.portable}) ||
        !cells_reserve(&f->giants, f->index.oversize.count))
        return false;
    cells_clear(&f->giants);
    for (uint32_t i = 0; i < f->index.oversize.count; i++)
        cells_add(&f->giants, i, room->boxes.items[f->index.oversize.items[i]]);
    return f->indexed = true;
}

bool view_move(view *v, uint64_t at, int32_t time)
{
    collide_world *w = v->world;
    past_wind_cells(&w->past, v->tick, at);
    v->tick = at;
    v->time = time;
    v->frame = at == w->tick ? &w->queries.present : past_frame(&w->past, at + 1);
    return v->frame->indexed ||
           ((at < w->tick || list_flying(w, v->frame)) && index_frame(v, v->frame));
}

typedef struct search {
    view *view;
    sighting_handler *handle;
    void *context;
} search;

static bool sight(const search *s, uint32_t slot, vec pos)
{
    const view *v = s->view;
    const bodies *b = &v->world->bodies;
    const id_list *ignored = &v->world->queries.ignored;
    const likeness *then = past_likeness(&v->world->past, b, slot, v->tick);
    const traits *own = then ? &then->traits : &b->traits[slot];
    sighting seen = {.id = then ? then->id : b->id[slot]};
    if (!(own->layer & v->mask) ||
        (ignored->count > 0 &&
         bsearch(&seen.id, ignored->items, ignored->count, sizeof seen.id, compare_ids)))
        return true;
    seen.figure = figure_from(own, then ? &then->details : &b->details[slot],
                              nearest_allowed(own->bounds, wide_of(pos)));
    seen.figure.face = COLLIDE_NO_DIRECTION;
    return s->handle(s->context, &seen);
}

static bool search_still(const search *s, swath area, index_list *found)
{
    const collide_world *w = s->view->world;
    if (!cells_search(&w->barriers, area, found) || !cells_search(&w->resting, area, found))
        return false;
    for (size_t i = 0; i < found->count; i++) {
        uint32_t slot = found->items[i];
        if (w->bodies.rest_since[slot] <= s->view->tick &&
            !sight(s, slot, w->bodies.place[slot].pos))
            return false;
    }
    return true;
}

static bool search_stays(const search *s, swath area, index_list *found)
{
    const collide_world *w = s->view->world;
    uint64_t at = s->view->tick;
    if (at < w->tick && !cells_search(&w->past.stay_index, area, found))
        return false;
    for (size_t i = 0; i < found->count; i++) {
        const stay *ended = &w->past.stays.items[found->items[i]];
        if (ended->from <= at && at < ended->until &&
            traits_then(s->view, ended->slot)->flags & IS_TANGIBLE &&
            !sight(s, ended->slot, ended->pos))
            return false;
    }
    return true;
}

static bool search_flights(const search *s, swath area, index_list *found)
{
    const frame *f = s->view->frame;
    if (!cells_search(&f->giants, area, found))
        return false;
    for (size_t i = 0; i < found->count; i++)
        found->items[i] = f->index.oversize.items[found->items[i]];
    if (!strips_search(&f->index, area, found))
        return false;
    for (size_t i = 0; i < found->count; i++) {
        const flight *trip = &f->flights.items[found->items[i]];
        size_t knots = count_knots(f, trip);
        vec pos =
            collide_path_at(trip->from, trip->to, knots ? &f->knots.items[trip->first_knot] : NULL,
                            knots, s->view->time);
        if (!sight(s, trip->slot, pos))
            return false;
    }
    return true;
}

bool view_search(view *v, swath area, sighting_handler *handle, void *context)
{
    static bool (*const places[])(const search *, swath,
                                  index_list *) = {search_still, search_stays, search_flights};
    const search s = {v, handle, context};
    index_list *found = &v->world->queries.found;
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        found->count = 0;
        if (!places[i](&s, area, found))
            return false;
        v->looked_at += found->count;
    }
    return true;
}
