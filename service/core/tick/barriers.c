/* Barriers are looked up once for an agent's whole reach, and most
 * agents learn that there are none. */
#include "service/core/tick/stages.h"

/* Past these, a search along each move is quicker than one list for all. */
enum { MAX_LISTED = 48, MAX_TILES_LISTED = 1024 };

/* A barrier or a piece takes about as long as this many boxes in the pair search. */
enum { BARRIER_COST = 4 };

bool barrier_for(const tick *t, uint32_t index, uint32_t slot, figure *barrier)
{
    const bodies *b = t->bodies;
    const agent *a = &t->agents[index];
    if (!bodies_may_meet(b, slot_of(t, a), slot))
        return false;
    uint32_t platform = b->traits[slot].flags & IS_PLATFORM ? agent_of(t, slot) : NONE;
    if (platform == NONE) {
        *barrier = body_figure(b, slot, b->place[slot].pos);
    } else {
        /* All but actors meet a moving platform by relative motion, as one of their pairs. */
        uint32_t state = state_of(t, slot);
        if (state & UNDER_WAY ||
            (state & SWEEPING && t->platforms_moved && !(a->traits & IS_ACTOR)))
            return false;
        *barrier = agent_figure(t, platform);
    }
    if (!barrier->face)
        return true;
    rect began = platform == NONE ? barrier->box : origin_box(t, platform);
    figure_keep_faces(barrier, began, origin_box(t, index));
    return !(a->state & DROPS);
}

static void add_pieces(lane *l, piece_list *list, const figure *f, uint32_t slot, swath area,
                       size_t enough)
{
    piece found = figure_sole_piece(f);
    found.slot = slot;
    if (!f->parts && !f->face) {
        if (rect_meets(f->box, swath_bounds(area)))
            (void)keep(l, list, found);
        return;
    }
    piece_walk walk;
    piece_walk_start(&walk, f, area);
    while (list->count < enough && piece_walk_next(&walk, &found)) {
        found.slot = slot;
        if (!keep(l, list, found))
            return;
    }
}

bool search_barriers(lane *l, swath area)
{
    l->found.count = 0;
    if (!l->trouble && !cells_search(l->tick->barriers, area, &l->found))
        l->trouble = SHORT_OF_MEMORY;
    count_boxes_met(l, l->found.count * BARRIER_COST);
    return !l->trouble;
}

/* What the survey saw holds for as long as the agent keeps the reach that it had then. */
static bool recall_barriers(lane *l, uint32_t index)
{
    const tick *t = l->tick;
    if ((t->agents[index].state & (BY_BARRIER | STRAY)) != BY_BARRIER)
        return false;
    l->found.count = 0;
    for (uint32_t i = 0; i < t->terrain.count; i++)
        (void)keep(l, &l->found, t->terrain.maps[i].slot);
    for (uint32_t at = t->notes[index].sighting; at != NONE; at = t->sightings.items[at].earlier)
        (void)keep(l, &l->found, t->sightings.items[at].slot);
    return true;
}

static bool spans_too_many_tiles(const figure *f, rect area)
{
    rect span;
    return f->parts && f->parts->type == COLLIDE_TILES &&
           tiles_under(f->box, f->parts->size, area, &span) &&
           (rect_width(span) + 1) * (rect_height(span) + 1) > MAX_TILES_LISTED;
}

uint32_t list_barriers(lane *l, uint32_t index)
{
    rect reach = l->tick->reach[index];
    size_t first = l->near.count;
    if (!make_shared_room(l, &l->near, first + MAX_LISTED + 1) ||
        (!recall_barriers(l, index) && !search_barriers(l, (swath){reach, {0}})))
        return NEAR_TOO_MUCH;
    uint32_t shapes = l->tick->agents[index].traits & HAS_PARTS;
    for (size_t i = 0; i < l->found.count; i++) {
        uint32_t slot = l->found.items[i];
        figure barrier;
        if (!barrier_for(l->tick, index, slot, &barrier))
            continue;
        bool too_many = spans_too_many_tiles(&barrier, reach);
        if (!too_many)
            add_pieces(l, &l->near, &barrier, slot, (swath){reach, {0}}, first + MAX_LISTED + 1);
        if (too_many || l->near.count > first + MAX_LISTED) {
            l->near.count = first;
            return NEAR_TOO_MUCH;
        }
        shapes |= l->tick->bodies->traits[slot].flags & (IS_ROUND | HAS_FACE | IS_PLATFORM);
    }
    for (size_t i = first; i < l->near.count; i++)
        shapes |= rect_longer_side(l->near.items[i].box) > 8 * MODEST;
    return keep_listed(l, index, first, shapes ? 0 : NEAR_BOXES);
}

pieces blockers_along(lane *l, uint32_t index, const swath *along, bool with_actors)
{
    const tick *t = l->tick;
    /* Rounding a stop to a whole step may leave the line by one. */
    const swath move = {rect_grown(along->box, 1), along->move};
    const rect area = swath_bounds(move);
    if (t->platforms_moved && !with_actors && rect_contains(t->reach[index], area)) {
        look_around(l, index);
        if (!(t->agents[index].state & NEAR_TOO_MUCH))
            return listed_near(t, index);
    }

    l->pieces.count = l->found.count = 0;
    if (!t->platforms_moved || !t->terrain.surveyed || t->terrain.has_others ||
        !add_terrain(l, index, &area, &l->pieces))
        search_barriers(l, move);
    for (size_t i = 0; i < l->found.count; i++) {
        figure barrier;
        if (barrier_for(t, index, l->found.items[i], &barrier))
            add_pieces(l, &l->pieces, &barrier, l->found.items[i], move, COLLIDE_MAX_NEAR_PAIRS);
    }
    if (with_actors) {
        EACH_PAIR_OF (t, index, at) {
            uint32_t other = partner_in(&t->pairs.items[at], index);
            figure actor = agent_figure(t, other);
            if (t->pairs.items[at].flags & PAIR_BLOCKS)
                add_pieces(l, &l->pieces, &actor, t->slots[other], move, COLLIDE_MAX_NEAR_PAIRS);
        }
    }
    count_boxes_met(l, l->pieces.count * BARRIER_COST);
    if (l->pieces.count == COLLIDE_MAX_NEAR_PAIRS)
        l->trouble = TOO_MANY_PAIRS;
    return (pieces){l->pieces.items, l->trouble ? 0 : l->pieces.count};
}
