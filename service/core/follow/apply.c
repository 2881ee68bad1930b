/* Making another world's outcome this world's next tick. It fills an undo frame as any tick does,
 * so it can be rewound, and queries can look into it. */
#include "proto/base/error.h"
#include "proto/model/hash.h"
#include "proto/model/ids.h"
#include "proto/model/shape.h"
#include "service/core/follow/follow.h"
#include "service/core/step/edits.h"
#include "service/core/world/validate.h"

#include <inttypes.h>

/* An applied tick wakes what it changes, and cannot tell who may sleep again. Nor can a
 * world that has just been loaded, so the first tick of its window settles it too. */
enum { TICKS_BETWEEN_SETTLINGS = 32 };

typedef struct applier {
    world_state *world;
    const collide_outcome *outcome;
    arena *scratch;
    contact_edits contacts;
    collide_error *error;
} applier;

static uint32_t slot_with_id(const applier *a, uint64_t id)
{
    return bodies_find(&a->world->bodies, id);
}

/* ---- Edits ---- */

typedef ARRAY(collide_change) change_array;

static bool will_exist(const applier *a, uint64_t id)
{
    collide_bodies spawned = a->outcome->spawned;
    return slot_with_id(a, id) != NO_INDEX || narrow_to_id(&spawned, id) > 0;
}

/* A changed child may have left a parent that was then despawned, so it leaves before that. One
 * that joins a parent which a partial world lacks is despawned there. */
static void list_changes(const applier *a, change_array *leaving, change_array *changes,
                         id_array *despawned)
{
    for (size_t i = 0; i < a->outcome->changed.count; i++) {
        const collide_body *changed = &a->outcome->changed.items[i];
        const uint32_t slot = slot_with_id(a, changed->id);
        if (slot == NO_INDEX)
            continue;
        if (body_at(&a->world->bodies, slot)->flags & IS_CHILD)
            array_add(leaving, (collide_change){COLLIDE_FIELD_PARENT,
                                                .body = collide_body_default(changed->id)});
        if (changed->parent != COLLIDE_NO_ID && !will_exist(a, changed->parent))
            array_add(despawned, changed->id);
        const bool keeps_shape = changed->shape.type == COLLIDE_TILES && !changed->shape.cells;
        array_add(changes,
                  (collide_change){ALL_BODY_FIELDS & ~(keeps_shape ? COLLIDE_FIELD_SHAPE : 0),
                                   .body = *changed});
    }
}

static void list_cell_changes(const applier *a, change_array *changes)
{
    const collide_cell_edit *edits = a->outcome->cells.items;
    collide_cell *cells = arena_take(a->scratch, a->outcome->cells.count, sizeof *cells);
    for (size_t i = 0; cells && i < a->outcome->cells.count; i++) {
        cells[i] = edits[i].cell;
        if ((i == 0 || edits[i].id != edits[i - 1].id) &&
            !array_push(changes, (collide_change){.body = collide_body_default(edits[i].id),
                                                  .cells.items = &cells[i]}))
            return;
        changes->items[changes->count - 1].cells.count++;
    }
}

static collide_status apply_edits(const applier *a)
{
    memory_source *memory = &a->scratch->memory;
    change_array leaving = {.memory = memory}, changes = leaving, cells = leaving;
    id_array despawned = {.memory = memory};
    (void)array_append(&despawned, a->outcome->despawned.items, a->outcome->despawned.count);
    list_changes(a, &leaving, &changes, &despawned);
    list_cell_changes(a, &cells);
    if (memory->failed)
        return out_of_memory(a->error);
    const collide_batch batches[] = {
        {.set = {leaving.items, leaving.count}},
        {{despawned.items, despawned.count}, a->outcome->spawned, {changes.items, changes.count}},
        {.set = {cells.items, cells.count}},
    };
    return edits_follow(a->world, batches, COUNT_OF(batches), a->scratch, a->error);
}

/* ---- Contacts ---- */

/* False unless the world has both bodies. */
static bool find_key(const applier *a, const collide_contact *told, uint64_t *key)
{
    const uint32_t one = slot_with_id(a, told->a), other = slot_with_id(a, told->b);
    *key = contact_key(one, other);
    return one != NO_INDEX && other != NO_INDEX && one != other;
}

static void list_ended(applier *a)
{
    uint64_t key;
    for (size_t i = 0; i < a->outcome->end.count; i++) {
        if (find_key(a, &a->outcome->end.items[i], &key))
            array_add(&a->contacts.ended, (contact){.key = key});
    }
}

static void list_open(applier *a, collide_contacts list, bool begin)
{
    uint64_t key;
    for (size_t i = 0; i < list.count; i++) {
        collide_contact told = list.items[i];
        told.since = a->outcome->tick;
        if (find_key(a, &told, &key))
            contact_edits_add(&a->contacts, key, &told, begin);
    }
}

/* ---- Motion ---- */

/* Wakes the bodies of a list whose entries start with an id. Gives a slot or NO_INDEX for each, or
 * NULL if memory is short. */
static const uint32_t *wake_listed(const applier *a, const void *entries, size_t count, size_t size)
{
    uint32_t *slots = arena_take(a->scratch, count, sizeof *slots);
    for (size_t i = 0; slots && i < count; i++) {
        slots[i] = slot_with_id(a, *(const uint64_t *)((const char *)entries + i * size));
        if (slots[i] != NO_INDEX && !wake_with_room(a->world, slots[i]))
            return NULL;
    }
    return slots;
}

typedef struct listed_slots {
    const uint32_t *moved, *remainders, *push_remainders, *velocities, *vanished, *crushed;
} listed_slots;

static bool wake_all_listed(const applier *a, listed_slots *slots)
{
#define WAKE(list)                                                                \
    (slots->list = wake_listed(a, a->outcome->list.items, a->outcome->list.count, \
                               sizeof *a->outcome->list.items))
    return WAKE(moved) && WAKE(remainders) && WAKE(push_remainders) && WAKE(velocities) &&
           WAKE(vanished) && WAKE(crushed);
#undef WAKE
}

static bool wake_if_blocked(const applier *a, uint32_t slot, uint32_t mover)
{
    const uint32_t flags = body_at(&a->world->bodies, slot)->flags;
    const body *other = body_at(&a->world->bodies, mover);
    const bool may_be_inside = !(flags & (IS_BARRIER | IS_DEAD)) && other->awake != NO_INDEX &&
                               (other->flags & IS_PLATFORM || (flags | other->flags) & IS_SOLID);
    return !may_be_inside || wake_with_room(a->world, slot);
}

/* A platform or a solid actor may have moved into a body that it already touched. No list names
 * that body, yet it must get out in the next tick. */
static bool wake_those_moved_into(const applier *a, const uint32_t *moved)
{
    const contact_table *all = &a->world->contacts;
    const body_table *bodies = &a->world->bodies;
    bool has_room = true;
    bool any_blocks = a->world->census.solid_actors > 0;
    for (size_t i = 0; i < a->outcome->moved.count; i++) {
        const uint32_t slot = moved[i];
        any_blocks |= slot != NO_INDEX && body_at(bodies, slot)->flags & IS_PLATFORM;
        uint32_t at = has_resting_contacts(all, slot) ? all->first_resting.items[slot] : NO_INDEX;
        while (at != NO_INDEX) {
            const resting_contact *c = &all->resting.items[at];
            const bool side = c->slot[1] == slot;
            has_room &= wake_if_blocked(a, c->slot[!side], slot);
            at = c->next[side];
        }
    }
    for (size_t i = 0; any_blocks && i < all->awake.count; i++) {
        const slot_pair two = contact_slots(all->awake.items[i].key);
        has_room &= wake_if_blocked(a, two.a, two.b) && wake_if_blocked(a, two.b, two.a);
    }
    return has_room;
}

static collide_status refuse_entry(const applier *a, const char *list, uint64_t id)
{
    return refuse_field(a->error, COLLIDE_INVALID, list,
                        "no tick can give body %" PRIu64 " this value", id);
}

static collide_status check_values(const applier *a)
{
    const collide_outcome *o = a->outcome;
    for (size_t i = 0; i < o->remainders.count; i++) {
        if (!is_within(o->remainders.items[i].remainder, COLLIDE_FINE / 2))
            return refuse_entry(a, "remainders", o->remainders.items[i].id);
    }
    for (size_t i = 0; i < o->push_remainders.count; i++) {
        if (!is_within(o->push_remainders.items[i].remainder, COLLIDE_FINE / 2))
            return refuse_entry(a, "push_remainders", o->push_remainders.items[i].id);
    }
    for (size_t i = 0; i < o->velocities.count; i++) {
        const collide_velocity v = o->velocities.items[i].velocity;
        if (!(fabs(v.x) <= COLLIDE_MAX_VELOCITY && fabs(v.y) <= COLLIDE_MAX_VELOCITY))
            return refuse_entry(a, "velocities", o->velocities.items[i].id);
    }
    for (size_t i = 0; i < o->knots.count; i++) {
        const collide_knot *knot = &o->knots.items[i];
        if (knot->time < 0 || knot->time >= COLLIDE_ONE ||
            !is_within(knot->pos, COLLIDE_MAX_COORDINATE) ||
            (i > 0 &&
             (knot[-1].id > knot->id || (knot[-1].id == knot->id && knot[-1].time >= knot->time))))
            return refuse_entry(a, "paths", knot->id);
    }
    return COLLIDE_OK;
}

/* Fills the awake set's next places. */
static collide_status find_next_places(const applier *a, const listed_slots *slots)
{
    const world_state *w = a->world;
    const undo_frame *frame = undo_pending(&w->undo);
    place *next = w->awake.next_places;
    if (w->awake.count > 0)
        memcpy(next, w->awake.places, w->awake.count * sizeof *next);

    /* A child that its edits shifted is not in `moved` if the tick brought it back. */
    for (size_t i = 0; i < frame->edits.count; i++) {
        const body *b = body_at(&w->bodies, frame->edits.items[i].slot);
        const old_version *old = version_before(frame, &frame->edits.items[i]);
        if (old && (b->flags & (IS_CHILD | IS_DEAD)) == IS_CHILD)
            next[b->awake].pos =
                nearest_position_in_range(b->def->bounds, vec2l_of(old->place.pos));
    }
    for (size_t i = 0; i < a->outcome->moved.count; i++) {
        if (slots->moved[i] == NO_INDEX)
            continue;
        const body *b = body_at(&w->bodies, slots->moved[i]);
        const vec2 pos = a->outcome->moved.items[i].pos;
        const vec2 allowed = b->flags & IS_WALL
                                 ? next[b->awake].pos
                                 : nearest_position_in_range(b->def->bounds, vec2l_of(pos));
        if (!vec2_equal(pos, allowed))
            return refuse_entry(a, "moved", b->id);
        next[b->awake].pos = pos;
    }
    for (size_t i = 0; i < a->outcome->remainders.count; i++) {
        if (slots->remainders[i] != NO_INDEX)
            next[body_at(&w->bodies, slots->remainders[i])->awake].remainder =
                a->outcome->remainders.items[i].remainder;
    }
    return COLLIDE_OK;
}

static bool make_room_to_apply(const applier *a)
{
    world_state *w = a->world;
    undo_frame *frame = undo_pending(&w->undo);
    const collide_outcome *o = a->outcome;
    const size_t changed = o->velocities.count + o->push_remainders.count + o->vanished.count;
    return (o->velocities.count == 0 || awake_reserve_velocities(&w->awake)) &&
           bodies_reserve_extras(&w->bodies, changed) && array_reserve(&frame->fields, changed) &&
           array_reserve(&w->trapped, w->awake.count) &&
           array_append(&frame->trapped, w->trapped.items, w->trapped.count) &&
           array_append(&frame->knots, o->knots.items, o->knots.count) &&
           undo_keep_places(&w->undo, &w->awake, NULL, 1);
}

static void apply_places(world_state *w)
{
    awake_set *set = &w->awake;
    undo_pending(&w->undo)->place_hash = set->place_hash;
    w->hash -= set->place_hash;
    awake_swap_places(set);
    awake_rehash(set);
    w->hash += set->place_hash;
    transaction_refile_platforms(w);
}

static void apply_own_fields(const applier *a, const listed_slots *slots)
{
    world_state *w = a->world;
    const collide_outcome *o = a->outcome;
#define APPLY(list, member, value)                                   \
    for (size_t i = 0; i < o->list.count; i++) {                     \
        if (slots->list[i] == NO_INDEX)                              \
            continue;                                                \
        own_fields own = transaction_open_fields(w, slots->list[i]); \
        own.member = (value);                                        \
        world_set_own(w, slots->list[i], &own);                      \
    }
    APPLY(velocities, velocity, o->velocities.items[i].velocity)
    APPLY(push_remainders, push_remainder, o->push_remainders.items[i].remainder)
    APPLY(vanished, last_tick, o->tick)
#undef APPLY
}

/* Leaves the tick pending, or else the transaction is to be aborted. */
static collide_status make_pending(applier *a)
{
    world_state *w = a->world;
    RETURN_IF_REFUSED(check_values(a));
    list_ended(a); /* while its ids still name the old bodies */
    RETURN_IF_REFUSED(apply_edits(a));
    list_open(a, a->outcome->begin, true);
    list_open(a, a->outcome->brushed, false);

    listed_slots slots;
    if (!contact_edits_prepare(w, &a->contacts, a->scratch) || !wake_all_listed(a, &slots) ||
        !wake_those_moved_into(a, slots.moved))
        return out_of_memory(a->error);
    RETURN_IF_REFUSED(find_next_places(a, &slots));
    if (!make_room_to_apply(a))
        return out_of_memory(a->error);

    apply_places(w);
    apply_own_fields(a, &slots);
    contact_edits_apply(w, &a->contacts);
    suspect_awake_bodies(w);
    w->tick++;
    w->is_pending = true;
    return COLLIDE_OK;
}

collide_status world_apply(world_state *w, stepper *ticks, const collide_outcome *outcome,
                           collide_error *error)
{
    if (outcome->tick != w->tick + 1)
        return refuse_wrong_tick(error, w->tick, outcome->tick);
    if (!transaction_begin(w))
        return out_of_memory(error);
    arena *scratch = stepper_scratch(ticks);
    applier a = {w, outcome, scratch, contact_edits_in(scratch), error};
    const collide_status status = make_pending(&a);
    if (status) {
        transaction_abort(w);
        return status;
    }
    if (!w->is_partial && w->hash != outcome->hash) {
        transaction_rollback(w);
        return refuse_field(
            error, COLLIDE_CONFLICT, "hash",
            "tick %" PRIu64 " does not lead from this world's state to its hash: "
            "it lacks a list, or this world has gone another way; restore a snapshot",
            outcome->tick);
    }
    transaction_commit(w, NULL, 0, scratch);
    world_assert(w);
    if (w->tick % TICKS_BETWEEN_SETTLINGS == 0 || (w->undo.held == 1 && undo_window(&w->undo) > 2))
        world_settle(w, ticks);
    return COLLIDE_OK;
}
