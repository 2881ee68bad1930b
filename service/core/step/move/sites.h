/* Finding a lattice's sites, by a flood fill that goes round walls. */
#ifndef CORE_STEP_MOVE_SITES_H
#define CORE_STEP_MOVE_SITES_H

#include "service/core/step/state/events.h"
#include "service/core/step/state/step.h"

typedef struct site {
    vec2 corner;
    uint32_t from; /* where the last straight leg of the way here begins; NO_INDEX for the first */
} site;

typedef struct lattice {
    step *step;
    event_array members; /* their items are indexes */
    aabb bounds;
    uint32_t model;     /* the member that the sites are made for */
    uint32_t kinds;     /* the members' flags, or-ed */
    int128 area;        /* the least that they could take together */
    hash_grid blockers; /* the other actors that may block them, by index */
    aabb listed;        /* the area that those are from */
    bool has_listed;

    /* For a pile. A heap ignores the others who stand on its sites. */
    const uint8_t *is_pushed; /* by index; NULL for a heap */
    size_t own_members;
    bool takes_in, met_occupants;
    uint32_t larger; /* the largest of those that could be the model in its place, or NO_INDEX */

    ARRAY(site) sites;
    hash_grid reached;            /* their corners */
    event_array frontier, chosen; /* their items are sites, and their ids a row and a column */
    index_array found;
} lattice;

static inline bool fits_within(const step *s, uint32_t index, uint32_t other)
{
    const aabb own = body_of(s, index)->box;
    const aabb room = body_of(s, other)->box;
    return aabb_width(own) <= aabb_width(room) && aabb_height(own) <= aabb_height(room);
}

/* Members are marked IS_BEING_LAID_OUT until they are dropped. */
void lattice_add_member(lattice *all, uint32_t index);
void lattice_drop_members(lattice *all, size_t kept);

/* Whether no wall, and no actor but a member, blocks it between two corners. */
bool lattice_is_way_clear(lattice *all, uint32_t index, vec2 from, vec2 to);

/* Fills `found` with the sites whose corners are in the area, and returns its count. */
size_t lattice_find_sites(lattice *all, aabb area);

/* Fills `chosen`, and returns whether no more than `spared` members lack a site. */
bool lattice_choose_sites(lattice *all, size_t spared);

#endif
