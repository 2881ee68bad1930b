/* The end of a tick: the agents' work goes into the world and into the outcome. All of it can be
 * taken back until the tick is committed. */
#ifndef CORE_TICK_REPORT_H
#define CORE_TICK_REPORT_H

#include "service/core/tick/stages.h"

typedef ARRAY(collide_contact) contact_list;

/* What the tick did to bodies. Each lane fills one, and they are then joined. */
typedef struct motion_report {
    ARRAY(collide_moved) moved;
    ARRAY(collide_carry) remainders;
    ARRAY(collide_knot) knots;
    ARRAY(collide_hit) hits;
    ARRAY(collide_new_velocity) velocities;
    index_list accelerated; /* their slots */
    id_list vanished, crushed, at_edge;
    index_list awake;   /* for the next tick */
    index_list rehomed; /* agents that may belong in another index now */
    uint64_t hash_change;
    char padding[64];
} motion_report;

typedef struct former_details {
    uint32_t slot;
    collide_velocity velocity;
    vec push_remainder;
    uint64_t last_tick;
} former_details;

typedef struct report {
    motion_report motion[MAX_LANES]; /* the first holds them all, once joined */
    index_list order;                /* stirred agents by id, if there are guests among them */
    ARRAY(collide_carry) push_remainders;
    id_list despawned, skipped;
    ARRAY(collide_body) spawned, changed;
    ARRAY(collide_cell_edit) cells;
    contact_list begin, end, brushed, unsorted;
    index_list ended, added; /* contacts */
    index_list watched;      /* for the next tick: the contacts that it must find again */

    ARRAY(former_details) former;
    uint64_t hash_after_edits;
    bool moved_bodies, changed_contacts;
} report;

void report_start(report *r);
void report_free(report *r);
void motion_start(motion_report *m);
bool motion_join(motion_report *whole, const motion_report *part);

/* In this order. */
void diff_contacts(tick *t, report *r);
void report_edits(tick *t, report *r, const id_list *skipped);
void report_motion(tick *t, report *r);
void report_outcome(const tick *t, const report *r, collide_outcome *outcome);

void undo_contacts(tick *t, report *r);
void undo_motion(tick *t, report *r);

/* Sorts `unsorted` by a and b into a list, and empties it. */
bool contacts_in_order(sorter *s, contact_list *unsorted, contact_list *sorted);

void describe_contact(const bodies *b, const uint32_t slot[2], uint64_t since, const brush *first,
                      collide_contact *told);

#endif
