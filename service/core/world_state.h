/* The inside of a world.
 *
 * 1. The bodies and the contacts are the state. All else is derived, and can be made again.
 * 2. Between a resolve and its commit the state shows the new tick, and the journal and the
 *    report can take it back.
 * 3. Committing cannot fail: it only moves bodies between indexes that have room for them all.
 * 4. Between ticks a tangible body is in the hash of barriers, in the hash of resting bodies, or
 *    flying, and every flying body is awake. */
#ifndef CORE_WORLD_STATE_H
#define CORE_WORLD_STATE_H

#include "service/core/query/past.h"
#include "service/core/tick/report.h"

typedef enum phase {
    COMMITTED,
    RESOLVED,
    INDEXED /* resolved, and a query has needed the indexes to show it */
} phase;

typedef struct query_room {
    frame present; /* the flying bodies */
    index_list found;
    ARRAY(rect) boxes;
    ARRAY(bool) left_out;
    ARRAY(collide_result) results;
    id_list ignored;
} query_room;

struct collide_world {
    collide_settings settings;
    uint64_t tick;
    phase phase;
    bodies bodies;
    contacts contacts;

    cells barriers, resting;
    index_list awake;   /* slots, by id */
    index_list watched; /* every contact of an awake body, and perhaps others */
    bool stale;         /* those four must be made again */
    past past;

    journal journal;
    size_t last_edits;
    sorter sorter;
    editor editor;
    tick work;
    report report;
    query_room queries;
    id_list ids;
    contact_list listed, unsorted;
    uint64_t stage_ns[COLLIDE_STAGE_COUNT];
};

/* ---- homes.c: keeping the indexes true ---- */

/* Before a tick or a query. False if memory is short. */
bool homes_prepare(collide_world *w);
bool homes_reserve(collide_world *w);

/* After the edits, so that the tick finds barriers where they now are. */
void homes_follow_edits(collide_world *w);

/* The first must have succeeded, and then the second cannot fail. */
bool homes_reserve_past(collide_world *w);
void homes_follow_tick(collide_world *w);

/* Takes back homes_follow_edits and the platforms' moves, before the journal is undone. */
void homes_undo(collide_world *w);

void query_room_free(query_room *room);

#endif
