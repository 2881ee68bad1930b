/* The broadphase for piles of bodies that filters keep apart, such as one gun's bullets.
 *
 * A cluster is the awake bodies of about one size, in one cell, whose filters are alike. One test
 * of two clusters' filters stands for all their members, so such a pile costs its size and not its
 * square. Only worker 0 calls these. */
#ifndef CORE_STEP_STATE_CLUSTERS_H
#define CORE_STEP_STATE_CLUSTERS_H

#include "service/core/step/state/step.h"

typedef struct cluster {
    filter filter; /* it lets in every body that a member's does */
    aabb bounds;   /* of the members' fat AABBs */
    uint32_t first, size;
    uint32_t proxy;
    index_array sleepers; /* the slots within `searched` that its filter lets in */
    aabb searched;
    bool has_searched;
} cluster;

typedef struct cluster_set {
    ARRAY(cluster) list;
    hash_grid grid;
    uint32_t *cluster_of, *next_member; /* by index */
    index_array found;
    size_t boxes_spared; /* what searches would have turned up with no clusters, at most */
} cluster_set;

#define EACH_MEMBER_OF(all, c, index) \
    for (uint32_t index = (c)->first; (index) != NO_INDEX; (index) = (all)->next_member[index])

/* Of all the awake bodies that are not isolated. NULL if memory is short. */
cluster_set *clusters_build(step *s);

/* For a body that has been woken, or whose fat AABB has grown. False if memory is short. */
bool clusters_refile(step *s, uint32_t index, bool was_awake);

/* Brings its `sleepers` up to its bounds. Some may have been woken since they were found. */
void clusters_find_sleepers(step *s, cluster *c);

/* Fills `found` with the clusters that meet an area, and that the filter may let in. */
void clusters_search(step *s, filter own, aabb area);

#endif
