#include "service/core/query/view.h"

#include "proto/model/ids.h"

void view_init(view *v, world_state *w)
{
    memory_source *heap = &w->heap.memory;
    *v = (view){.world = w,
                .mask = ALL_LAYERS,
                .members.memory = heap,
                .entries.memory = heap,
                .at_newest.memory = heap,
                .entry_of.memory = heap,
                .found.memory = heap};
    arena_init(&v->memory, &w->heap.allocator);
    arena_init(&v->scratch, &w->heap.allocator);
}

void view_free(view *v)
{
    arena_free(&v->memory);
    arena_free(&v->scratch);
    array_free(&v->entries);
    array_free(&v->at_newest);
    array_free(&v->entry_of);
    array_free(&v->found);
    array_free(&v->members);
}

/* ---- Entries ---- */

static const definition *if_tangible(const definition *def, uint32_t flags)
{
    return (flags & (IS_TANGIBLE | IS_DEAD)) == IS_TANGIBLE ? def : NULL;
}

static inline bool lets_in(uint32_t mask, const definition *def)
{
    return def && def->layer & mask;
}

static view_entry present_entry(const world_state *w, uint32_t slot)
{
    const body *b = body_at(&w->bodies, slot);
    return (view_entry){if_tangible(b->def, b->flags), b->id,
                        b->def ? place_of(w, slot).pos : b->place.pos, .slot = slot};
}

static inline view_entry *find_entry(const view *v, uint32_t slot)
{
    uint32_t at = slot < v->entry_of.count ? v->entry_of.items[slot] : NO_INDEX;
    return at < v->entries.count && v->entries.items[at].slot == slot ? &v->entries.items[at]
                                                                      : NULL;
}

/* There must be room. */
static view_entry *own_entry(view *v, uint32_t slot)
{
    view_entry *entry = find_entry(v, slot);
    if (entry)
        return entry;
    v->entry_of.items[slot] = (uint32_t)v->entries.count;
    v->entries.items[v->entries.count] = present_entry(v->world, slot);
    return &v->entries.items[v->entries.count++];
}

/* A view of the present never looks an entry up by slot. Barriers are in their grid even when
 * awake. */
static bool start_at_present(view *v, bool will_wind)
{
    const awake_set *set = &v->world->awake;
    const size_t slots = v->world->bodies.slots.count;
    will_wind |= v->is_narrow;
    if (!array_reserve(&v->entries, (v->is_narrow ? v->members.count : set->count) + 1) ||
        (will_wind && !array_reserve(&v->entry_of, slots)))
        return false;
    while (will_wind && v->entry_of.count < slots)
        v->entry_of.items[v->entry_of.count++] = NO_INDEX;

    size_t count = 0;
    for (; v->is_narrow && count < v->members.count; count++)
        v->entries.items[count] = present_entry(v->world, v->members.items[count]);
    for (uint32_t i = 0; !v->is_narrow && i < set->count; i++) {
        v->entries.items[count] = (view_entry){set->definitions[i], set->ids[i], set->places[i].pos,
                                               .slot = set->slots[i]};
        count += (set->flags[i] & (IS_TANGIBLE | IS_BARRIER)) == IS_TANGIBLE;
    }
    for (uint32_t i = 0; will_wind && i < count; i++)
        v->entry_of.items[v->entries.items[i].slot] = i;
    v->entries.count = count;
    array_trim(&v->entries);
    v->age = 0;
    return true;
}

/* Takes back the tick that the entries show: first its motion, and then its edits. */
static bool wind_back(view *v)
{
    const undo_frame *frame = frame_of_age(v->world, v->age);
    const uint32_t moved = frame->awake ? frame->awake->count : 0;
    const size_t most = (size_t)min_l((int64_t)(v->entries.count + moved + frame->edits.count),
                                      (int64_t)v->entry_of.count);
    if (!array_reserve(&v->entries, most))
        return false;
    const uint32_t age = ++v->age;

    place_reader reader = {frame->packed, frame->whole};
    const uint32_t *slots = moved > 0 ? frame->awake->slots : NULL;
    const uint32_t *entry_of = v->entry_of.items;
    view_entry *entries = v->entries.items;
    for (uint32_t i = 0; i < moved; i++) {
        const uint32_t slot = slots[i];
        if (slot == NO_INDEX) {
            place_before(&reader, (vec2){0, 0});
            continue;
        }
        const uint32_t at = entry_of[slot];
        view_entry *entry =
            at < v->entries.count && entries[at].slot == slot ? &entries[at] : own_entry(v, slot);
        entry->next_pos = entry->pos;
        entry->pos = place_before(&reader, entry->pos).pos;
        entry->moved_at = age;
    }
    for (size_t i = 0; i < frame->edits.count; i++) {
        const old_version *old = version_before(frame, &frame->edits.items[i]);
        view_entry *entry = own_entry(v, frame->edits.items[i].slot);
        entry->def = old ? if_tangible(old->def, old->flags) : NULL;
        entry->id = old ? old->id : entry->id;
        entry->pos = old ? old->place.pos : entry->pos;
    }
    return true;
}

bool view_seek(view *v, uint32_t age)
{
    if (age < v->age) {
        for (size_t i = 0; i < v->at_newest.count; i++)
            v->entries.items[i] = v->at_newest.items[i];
        for (size_t i = v->at_newest.count; i < v->entries.count; i++)
            v->entries.items[i] = present_entry(v->world, v->entries.items[i].slot);
        v->age = v->newest;
    }
    while (v->age < age && v->is_valid)
        v->is_valid = wind_back(v);
    return v->is_valid;
}

/* ---- The index ---- */

/* Each entry's box covers all that it passes over in the span, so one index serves every fraction
 * of every tick. Until the whole span is known, it is kept as the bounds of the entry's positions,
 * and of its shapes about them. */
typedef struct extent {
    aabb places, shape;
    const definition *latest; /* that was covered; NULL if it is left out */
} extent;

typedef ARRAY(extent) extent_array;

static inline void cover(extent *e, vec2 pos)
{
    e->places = aabb_union(e->places, aabb_of_point(pos));
}

static inline void cover_shape(extent *e, const definition *def, vec2 pos)
{
    if (!e->latest)
        *e = (extent){aabb_of_point(pos), def->bounds, def};
    if (e->latest != def)
        *e = (extent){e->places, aabb_union(e->shape, def->bounds), def};
    cover(e, pos);
}

static collide_knot const *knots_of(const undo_frame *frame, uint64_t id, size_t *count)
{
    const collide_knot *first;
    *count =
        items_between(&first, frame->knots.items, frame->knots.count, sizeof *first, id, id + 1);
    return first;
}

/* Few bodies have knots, so a Bloom filter of their ids spares the rest a search. */
enum { FILTER_BITS = 13 };

static inline size_t filter_place(uint64_t id)
{
    return (size_t)(id * UINT64_C(0x9e3779b97f4a7c15) >> (64 - FILTER_BITS));
}

/* An entry that is new to the span has been as it is at present until now. */
static bool cover_new_entries(const view *v, extent_array *all)
{
    if (!array_reserve(all, v->entries.count))
        return false;
    for (; all->count < v->entries.count; all->count++) {
        all->items[all->count].latest = NULL;
        if (v->age == v->newest)
            continue;
        const view_entry later = present_entry(v->world, v->entries.items[all->count].slot);
        if (lets_in(v->mask, later.def))
            cover_shape(&all->items[all->count], later.def, later.pos);
    }
    return true;
}

static bool cover_entries(const view *v, extent_array *all)
{
    if (!cover_new_entries(v, all))
        return false;
    const undo_frame *next_tick = v->age > 0 ? frame_of_age(v->world, v->age - 1) : NULL;
    bool may_have_knots[1 << FILTER_BITS] = {0};
    for (size_t i = 0; next_tick && i < next_tick->knots.count; i++)
        may_have_knots[filter_place(next_tick->knots.items[i].id)] = true;

    const uint32_t mask = v->mask;
    const uint32_t age = v->age;
    extent *e = all->items;
    for (const view_entry *entry = v->entries.items, *end = entry + all->count; entry < end;
         entry++, e++) {
        if (!lets_in(mask, entry->def))
            continue;
        cover_shape(e, entry->def, entry->pos);
        if (!next_tick || entry->moved_at != age)
            continue;
        cover(e, entry->next_pos);
        size_t knot_count = 0;
        const collide_knot *knots = may_have_knots[filter_place(entry->id)]
                                        ? knots_of(next_tick, entry->id, &knot_count)
                                        : NULL;
        for (size_t k = 0; k < knot_count; k++)
            cover(e, knots[k].pos);
    }
    return true;
}

static bool build_index(view *v, const extent_array *all)
{
    aabb *boxes = arena_take(&v->scratch, all->count + 1, sizeof *boxes);
    uint8_t *left_out = arena_take(&v->scratch, all->count + 1, 1);
    if (!boxes || !left_out)
        return false;
    for (size_t i = 0; i < all->count; i++) {
        const extent *e = &all->items[i];
        left_out[i] = !e->latest;
        boxes[i] = !e->latest ? (aabb){0}
                              : (aabb){saturate((int64_t)e->places.x0 + e->shape.x0),
                                       saturate((int64_t)e->places.y0 + e->shape.y0),
                                       saturate((int64_t)e->places.x1 + e->shape.x1),
                                       saturate((int64_t)e->places.y1 + e->shape.y1)};
    }
    sap_input input = {boxes, left_out, all->count, .taller = &v->taller, .simd = v->world->simd};
    grid_init(&v->oversize, &v->memory.memory);
    if (!sap_build(&v->index, &input, &v->memory, &v->scratch) ||
        !grid_reserve(&v->oversize, v->index.oversize.count))
        return false;
    for (size_t i = 0; i < v->index.oversize.count; i++)
        grid_add(&v->oversize, v->index.oversize.items[i], boxes[v->index.oversize.items[i]]);
    return true;
}

bool view_prepare(view *v, uint32_t newest, uint32_t oldest)
{
    if (v->is_valid && v->newest <= newest && oldest <= v->oldest)
        return true;
    v->is_valid = (v->is_valid && v->age <= newest) || start_at_present(v, oldest > 0);
    v->at_newest.count = 0;
    if (!view_seek(v, newest) ||
        (oldest > newest && !array_append(&v->at_newest, v->entries.items, v->entries.count)))
        return v->is_valid = false;
    v->newest = newest;
    v->oldest = oldest;

    arena_trim(&v->memory);
    arena_trim(&v->scratch);
    extent_array covered = {.memory = &v->scratch.memory};
    bool is_covered = cover_entries(v, &covered);
    while (is_covered && v->age < oldest)
        is_covered = wind_back(v) && cover_entries(v, &covered);
    return v->is_valid = is_covered && build_index(v, &covered);
}

/* ---- Searching ---- */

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

/* A teleport is not interpolated. */
static vec2 pos_at(const view *v, const view_entry *entry, int32_t time)
{
    if (time == 0 || v->age == 0 || entry->moved_at != v->age)
        return entry->pos;
    size_t count;
    const collide_knot *knots = knots_of(frame_of_age(v->world, v->age - 1), entry->id, &count);
    return count > 0 && knots[0].time == 0
               ? entry->pos
               : collide_path_at(entry->pos, entry->next_pos, knots, count, time);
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
        if (lets_in(search->mask, entry->def) &&
            !see(search, entry->id, entry->def, pos_at(v, entry, search->time)))
            return false;
    }
    search->masked_out += most - search->looked_at;
    return true;
}
