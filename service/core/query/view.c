/* Winding a view back, and indexing it. */
#include "service/core/query/view.h"

void view_init(view *v, world_state *w)
{
    memory_source *heap = &w->heap.memory;
    *v = (view){.world = w,
                .mask = ALL_LAYERS,
                .members.memory = heap,
                .entries.memory = heap,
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
    array_free(&v->entry_of);
    array_free(&v->found);
    array_free(&v->members);
}

/* ---- Entries ---- */

static const definition *if_tangible(const definition *def, uint32_t flags)
{
    return (flags & (IS_TANGIBLE | IS_DEAD)) == IS_TANGIBLE ? def : NULL;
}

static view_entry present_entry(const world_state *w, uint32_t slot)
{
    const body *b = body_at(&w->bodies, slot);
    return (view_entry){if_tangible(b->def, b->flags),
                        b->id,
                        b->def ? place_of(w, slot).pos : b->place.pos,
                        slot,
                        NO_INDEX,
                        NO_INDEX};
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
                                               set->slots[i],       NO_INDEX,    NO_INDEX};
        count += (set->flags[i] & (IS_TANGIBLE | IS_BARRIER)) == IS_TANGIBLE;
    }
    for (uint32_t i = 0; will_wind && i < count; i++)
        v->entry_of.items[v->entries.items[i].slot] = i;
    v->entries.count = count;
    array_trim(&v->entries);
    v->oldest = 0;
    return true;
}

/* ---- What the entries pass over ---- */

/* Each entry's box covers all that it passes over in the span, so one index serves every fraction
 * of every tick. Until the whole span is known, it is kept as the bounds of the entry's positions,
 * and of its shapes about them. */
typedef struct extent {
    quad places; /* the least x and y, and the least of their complements */
    aabb shape;
    const definition *latest; /* that was covered; NULL if it is left out */
} extent;

typedef ARRAY(extent) extent_array;

static inline quad places_of(vec2 pos)
{
    return quad_load_twice(&pos) ^ (quad) { 0, 0, -1, -1 };
}

static inline void cover(extent *e, vec2 pos)
{
    const quad own = places_of(pos);
    e->places ^= (e->places ^ own) & (own < e->places);
}

static inline void cover_shape(extent *e, const definition *def, vec2 pos)
{
    if (!e->latest)
        *e = (extent){places_of(pos), def->bounds, def};
    if (e->latest != def)
        *e = (extent){e->places, aabb_union(e->shape, def->bounds), def};
    cover(e, pos);
}

static void cover_knots(extent *e, const undo_frame *frame, uint64_t id)
{
    size_t count;
    const collide_knot *knots = knots_of(frame, id, &count);
    for (size_t i = 0; i < count; i++)
        cover(e, knots[i].pos);
}

static inline void start_extent(const view *v, const view_entry *entry, extent *e)
{
    *e = (extent){0};
    if (lets_in(v->mask, entry->def))
        cover_shape(e, entry->def, entry->pos);
}

/* ---- Winding back. With no extents it is on its way to the span, and notes nothing. ---- */

/* Few bodies have knots, so a Bloom filter of their ids spares the rest a search. */
enum { FILTER_BITS = 15 };

static inline size_t filter_place(uint64_t id)
{
    return (size_t)(id * UINT64_C(0x9e3779b97f4a7c15) >> (64 - FILTER_BITS));
}

/* There must be room. */
static uint32_t add_entry(view *v, uint32_t slot, extent *extents)
{
    const uint32_t at = v->entry_of.items[slot] = (uint32_t)v->entries.count++;
    v->entries.items[at] = present_entry(v->world, slot);
    if (extents)
        start_extent(v, &v->entries.items[at], &extents[at]);
    return at;
}

/* The entry of the frame's next index, and where that had been before its move. NULL if it is
 * vacant. */
static inline view_entry *next_mover(view *v, place_reader *reader, uint32_t slot, extent *extents,
                                     vec2 *before)
{
    if (slot == NO_INDEX) {
        place_before(reader, (vec2){0, 0});
        return NULL;
    }
    uint32_t at = v->entry_of.items[slot];
    if (at >= v->entries.count || v->entries.items[at].slot != slot)
        at = add_entry(v, slot, extents);
    *before = place_before(reader, v->entries.items[at].pos).pos;
    return &v->entries.items[at];
}

static void pass_over_moves(view *v, const undo_frame *frame)
{
    place_reader reader = {frame->moves, .whole = frame->whole};
    for (uint32_t i = 0; i < frame->awake->count; i++) {
        vec2 before;
        view_entry *entry = next_mover(v, &reader, frame->awake->slots[i], NULL, &before);
        if (entry)
            entry->pos = before;
    }
}

static void take_back_moves(view *v, const undo_frame *frame, extent *extents)
{
    uint64_t may_have_knots[(1 << FILTER_BITS) / 64] = {0};
    for (size_t i = 0; i < frame->knots.count; i++) {
        const size_t bit = filter_place(frame->knots.items[i].id);
        may_have_knots[bit / 64] |= (uint64_t)1 << bit % 64;
    }

    place_reader reader = {frame->moves, .whole = frame->whole};
    const uint32_t age = v->oldest;
    uint32_t next = (uint32_t)v->moves.count;
    for (const uint32_t *slot = frame->awake->slots, *end = slot + frame->awake->count; slot < end;
         slot++) {
        vec2 before;
        view_entry *entry = next_mover(v, &reader, *slot, extents, &before);
        if (!entry)
            continue;
        extent *own = &extents[v->entry_of.items[*slot]];
        const size_t bit = filter_place(entry->id);
        cover(own, before);
        v->moves.items[next] = (undone_move){entry->pos, entry->last_move, 2 * age + IS_SWEPT};
        entry->pos = before;
        entry->last_move = next++;
        if (may_have_knots[bit / 64] >> bit % 64 & 1)
            cover_knots(own, frame, entry->id);
    }
    v->moves.count = next;
}

static void note_edit(view *v, view_entry *entry)
{
    v->edits.items[v->edits.count] =
        (undone_edit){entry->def, entry->id, entry->last_edit, v->oldest};
    entry->last_edit = (uint32_t)v->edits.count++;
    if (entry->last_move != NO_INDEX && v->moves.items[entry->last_move].when / 2 == v->oldest)
        return;
    v->moves.items[v->moves.count] = (undone_move){entry->pos, entry->last_move, 2 * v->oldest};
    entry->last_move = (uint32_t)v->moves.count++;
}

static void take_back_edit(view *v, const undo_frame *frame, const edit *e, extent *extents)
{
    const old_version *old = version_before(frame, e);
    view_entry *entry = find_entry(v, e->slot);
    entry = entry ? entry : &v->entries.items[add_entry(v, e->slot, extents)];
    if (extents)
        note_edit(v, entry);
    entry->def = old ? if_tangible(old->def, old->flags) : NULL;
    entry->id = old ? old->id : entry->id;
    entry->pos = old ? old->place.pos : entry->pos;
    if (!extents || !lets_in(v->mask, entry->def))
        return;

    /* It is seen as it was, on the path that it took after the edit. */
    extent *own = &extents[entry - v->entries.items];
    cover_shape(own, entry->def, entry->pos);
    if (v->moves.items[entry->last_move].when & IS_SWEPT) {
        cover(own, v->moves.items[entry->last_move].pos);
        cover_knots(own, frame, entry->id);
    }
}

/* Takes back the tick that the entries show: first its motion, and then its edits. */
static bool wind_back(view *v, extent_array *covered)
{
    const undo_frame *frame = frame_of_age(v->world, v->oldest);
    const size_t changes = (frame->awake ? frame->awake->count : 0) + frame->edits.count;
    const size_t most =
        (size_t)min_l((int64_t)(v->entries.count + changes), (int64_t)v->entry_of.count);
    if (!array_reserve(&v->entries, most) || (covered && !array_reserve(covered, most + 1)))
        return false;
    v->oldest++;
    extent *extents = covered ? covered->items : NULL;
    if (frame->awake && extents)
        take_back_moves(v, frame, extents);
    else if (frame->awake)
        pass_over_moves(v, frame);
    for (size_t i = 0; i < frame->edits.count; i++)
        take_back_edit(v, frame, &frame->edits.items[i], extents);
    if (covered)
        covered->count = v->entries.count;
    return true;
}

/* Makes room for all that will be taken back between the entries' age and `oldest`. */
static bool start_span(view *v, uint32_t oldest, extent_array *covered)
{
    size_t moves = 0;
    size_t edits = 0;
    for (uint32_t age = v->oldest; age < oldest; age++) {
        const undo_frame *frame = frame_of_age(v->world, age);
        moves += frame->awake ? frame->awake->count : 0;
        edits += frame->edits.count;
    }
    v->moves.items = arena_take(&v->memory, moves + edits, sizeof *v->moves.items);
    v->edits.items = arena_take(&v->memory, edits, sizeof *v->edits.items);
    v->moves.count = v->edits.count = 0;
    if (!array_reserve(covered, v->entries.count + edits + 1) || !covered->items ||
        !v->moves.items || !v->edits.items)
        return false;
    for (; covered->count < v->entries.count; covered->count++) {
        view_entry *entry = &v->entries.items[covered->count];
        entry->last_move = entry->last_edit = NO_INDEX;
        start_extent(v, entry, &covered->items[covered->count]);
    }
    return true;
}

/* ---- The index ---- */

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
                              : (aabb){saturate((int64_t)e->places[0] + e->shape.x0),
                                       saturate((int64_t)e->places[1] + e->shape.y0),
                                       saturate((int64_t)~e->places[2] + e->shape.x1),
                                       saturate((int64_t)~e->places[3] + e->shape.y1)};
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

/* A fraction of the newest tick leads toward the one after it, so the span starts there. */
bool view_prepare(view *v, uint32_t newest, uint32_t oldest)
{
    const uint32_t first = newest - (newest > 0);
    bool has_room = (v->is_valid && v->oldest <= first) || start_at_present(v, oldest > 0);
    while (has_room && v->oldest < first)
        has_room = wind_back(v, NULL);
    v->newest = newest;

    arena_trim(&v->memory);
    arena_trim(&v->scratch);
    extent_array covered = {.memory = &v->scratch.memory};
    has_room = has_room && start_span(v, oldest, &covered);
    while (has_room && v->oldest < oldest)
        has_room = wind_back(v, &covered);
    return v->is_valid = has_room && build_index(v, &covered);
}
