/* An island is a group of actors that have pushed each other. Those that the settling passes have
 * left unfinished are found by a breadth-first search, and sorted into rows, piles and the rest. */
#include "proto/base/error.h"
#include "proto/base/sort.h"
#include "service/core/step/move/lattice.h"
#include "service/core/step/push/solver.h"

/* What is known of an island. Once it is known to be neither a row nor at rest, the search stops.
 */
enum island_trait {
    PRESSED_ALONG_X = 1 << 0,
    PRESSED_ALONG_Y = 1 << 1,
    NO_ROW = PRESSED_ALONG_X | PRESSED_ALONG_Y,
    IS_DRIVEN = 1 << 2, /* a member has moved by itself, by a platform or by a `push` */
    ORDINARY = NO_ROW | IS_DRIVEN,
    IS_SEEN = 1 << 3,
    IN_THIS = 1 << 4, /* the one that is being searched */
    HAS_NO_ROOM = 1 << 5
};

typedef struct survey {
    solver *solver;
    uint8_t *traits; /* by index */
    index_array members, without_room;
    ARRAY(sort_key) rows; /* the lowest id, the axis, and that member */
} survey;

static inline unsigned traits_of_pair(const pair *p)
{
    const unsigned along = PRESSED_ALONG_X << (pair_side(p) & SIDE_ALONG_Y);
    const unsigned askew = NO_ROW & -(unsigned)!(p->flags & PAIR_SQUARELY);
    return (along | askew) & -(unsigned)!(p->flags & PAIR_STACKED);
}

/* Fills `members`, and returns the island's traits. */
static unsigned search_island(survey *all, uint32_t first)
{
    const step *s = all->solver->step;
    uint32_t *members = all->members.items;
    uint8_t *known = all->traits;
    const pair *pairs = s->pairs.list.items;
    const pair_link *links = s->pairs.links.items;
    const uint32_t *firsts = s->pairs.first;
    CHECK(members);
    size_t count = 0;
    unsigned traits = 0;
    members[count++] = first;
    known[first] |= IN_THIS;
    for (size_t i = 0; i < count && traits != ORDINARY; i++) {
        const uint32_t index = members[i];
        traits |= (known[index] & ORDINARY) | (count > MAX_ROW ? NO_ROW : 0);
        traits |= traits & IS_DRIVEN || is_driven(s, index) ? IS_DRIVEN : 0;
        /* Not EACH_PAIR_OF, whose pointers would be loaded again after each store of a byte. */
        for (uint32_t at = firsts[index]; at != NO_INDEX;) {
            const pair *p = &pairs[at];
            at = links[at].next[p->b == index];
            const uint32_t other = members[count] = partner_in(p, index);
            const unsigned joined = -(unsigned)have_pushed(p), of_other = known[other];
            traits |= (traits_of_pair(p) | (of_other & ORDINARY)) & joined;
            count += (~of_other & IN_THIS & joined) != 0;
            known[other] = (uint8_t)(of_other | (IN_THIS & joined));
        }
    }
    for (size_t i = 0; i < count; i++)
        known[members[i]] = (uint8_t)(traits | IS_SEEN);
    all->members.count = count;
    return traits;
}

/* Along `down`, the rules for stacks apply instead. */
static bool is_row(const step *s, unsigned traits)
{
    const collide_direction down = s->world->settings.down;
    const unsigned axes = traits & NO_ROW;
    return axes != 0 && axes != NO_ROW &&
           (!down || direction_is_along_x(down) != (axes == PRESSED_ALONG_X));
}

/* Pushing could only shake a pile that has no room, in every tick. So its members go back, and push
 * each other no more in this one. They stay awake, in case a door opens. */
static void leave_as_they_were(const survey *all)
{
    step *s = all->solver->step;
    const index_array *actors = &all->without_room;
    for (const uint32_t *index = actors->items; index != array_end(actors); index++)
        all->traits[*index] |= HAS_NO_ROOM;
    for (const uint32_t *index = actors->items; index != array_end(actors); index++) {
        jostle(all->solver, *index);
        go_back(s->workers, *index);
        body_of(s, *index)->from = body_of(s, *index)->corner;
        body_of(s, *index)->state |= STAYS_AWAKE;
        EACH_PAIR_OF (s, *index, at) {
            if (all->traits[partner_in(pair_at(s, at), *index)] & HAS_NO_ROOM)
                pair_at(s, at)->flags &= ~(uint32_t)(PAIR_PUSHES | PAIR_MET);
        }
    }
    pairs_widen_requested(s);
}

static void sort_island(survey *all, uint32_t first)
{
    solver *owner = all->solver;
    step *s = owner->step;
    const unsigned traits = search_island(all, first);
    if (!(traits & IS_DRIVEN) && all->members.count > HEAP_DEPTH && !s->world->settings.down &&
        lacks_room(s, all->members.items, all->members.count)) {
        (void)array_append(&all->without_room, all->members.items, all->members.count);
        return;
    }
    if (!(traits & IS_DRIVEN))
        (void)array_append(&owner->resting, all->members.items, all->members.count);
    if (!is_row(s, traits))
        return;
    uint64_t lowest = UINT64_MAX;
    for (size_t i = 0; i < all->members.count; i++) {
        const uint32_t index = all->members.items[i];
        first = id_of(s, index) < lowest ? index : first;
        lowest = id_of(s, index) < lowest ? id_of(s, index) : lowest;
    }
    array_add(&all->rows, (sort_key){lowest, traits & PRESSED_ALONG_Y ? SIDE_ALONG_Y : 0, first});
}

PREFETCHER void prefetch_member(const step *s, uint32_t index)
{
    __builtin_prefetch(body_of(s, index));
    __builtin_prefetch(&s->motions.moves[index]);
    __builtin_prefetch(&s->world->awake.ids[index]);
}

static void sort_islands_of(survey *all, const index_array *actors)
{
    enum { LOOK_AHEAD = 16 };
    const step *s = all->solver->step;
    const bool fetches = outgrows_cache(s);
    for (size_t i = 0; i < actors->count; i++) {
        if (fetches && i + LOOK_AHEAD < actors->count)
            prefetch_member(s, actors->items[i + LOOK_AHEAD]);
        if (!(all->traits[actors->items[i]] & IS_SEEN))
            sort_island(all, actors->items[i]);
    }
}

/* Rows are solved in order of id, which leads all over memory. Each round finds the addresses for
 * the next, and a row's other members are mostly beside its first. */
PREFETCHER void prefetch_rows(const step *s, const sort_key *rows)
{
    const uint32_t index = rows[2].item;
    prefetch_member(s, index);
    __builtin_prefetch(&s->motions.fat[index]);
    __builtin_prefetch(&s->world->awake.definitions[index]);
    __builtin_prefetch(&s->pairs.first[index]);
    const uint32_t at = s->pairs.first[rows[1].item];
    __builtin_prefetch(pair_at(s, at));
    __builtin_prefetch(&s->pairs.links.items[at]);
}

void finish_islands(solver *all, const plans *planned)
{
    step *s = all->step;
    arena *scratch = step_scratch(s);
    survey found = {all, NULL, IN_ARENA(scratch), IN_ARENA(scratch), IN_ARENA(scratch)};
    if (all->jostled.count + all->stalled.count == 0 || !pairs_link(s) ||
        !(found.traits = arena_take_zeroed(scratch, step_count(s), 1)) ||
        !array_reserve(&found.members, step_count(s) + 1))
        return;
    for (size_t i = 0; i < planned->pushes.count; i++)
        found.traits[planned->pushes.items[i].index] = IS_DRIVEN;
    sort_islands_of(&found, &all->jostled);
    sort_islands_of(&found, &all->stalled);
    leave_as_they_were(&found);

    if (found.rows.count == 0 || !array_reserve(&found.rows, 2 * found.rows.count) ||
        !(all->place_in_row = arena_take_zeroed(scratch, s->world->awake.capacity, 1)))
        return;
    sort_keys(found.rows.items, found.rows.count);
    for (size_t i = 0; i < found.rows.count && !step_failed(s); i++) {
        if (outgrows_cache(s) && i + 2 < found.rows.count)
            prefetch_rows(s, &found.rows.items[i]);
        solve_row(all, found.rows.items[i].item, (unsigned)found.rows.items[i].tie);
    }
}
