/* The holds as they are kept in memory. holds.h says what they are for. */
#ifndef SERVICE_WORLDS_HELD_H
#define SERVICE_WORLDS_HELD_H

#include "service/worlds/catalog.h"
#include "store/format/position.h"
#include "store/sqlite/db.h"

#include <pthread.h>
#include <stdatomic.h>

#define MAX_HOLDS 16

/* A world as it stands, or as far as it has been delivered. */
typedef struct world_progress {
    store_position position;
    uint64_t labels_hash;
    bool finished;
} world_progress;

typedef struct held_world {
    char name[WORLD_NAME_SIZE];
    store_uid uid;
    bool has_delivered;
    world_progress delivered;
    uint64_t level_ms; /* all that it had at this time has been delivered */

    /* As it was last seen. */
    world_progress latest;
    uint64_t first_tick, started_ms, last_ms, finished_ms;
    bool is_loaded, is_dropped;
    store_labels labels; /* once it is dropped */

    bool is_unsaved;
    bool is_forgotten; /* it goes with the next save */
} held_world;

typedef struct hold {
    char name[WORLD_NAME_SIZE];
    uint64_t owner, destination;
    uint64_t gap_ticks;         /* since the daemon started */
    ARRAY(held_world *) worlds; /* by name and uid */
} hold;

typedef struct hold_table {
    pthread_mutex_t lock; /* guards the next three */
    ARRAY(hold) taken;
    bool needs_rewrite; /* the file may differ in more than the worlds that are unsaved */
    bool is_unknown;    /* the file could not be read, so nothing may be deleted */

    pthread_mutex_t file_lock; /* is taken first, and guards the rest */
    database file;
    atomic_bool is_failing;
} hold_table;

uint64_t labels_hash(const store_labels *labels);

/* NULL if there is none. */
hold *hold_find(const hold_table *self, const char *name);
/* NULL if memory is short. */
hold *hold_add(hold_table *self, const char *name);
void hold_clear(hold *self);

/* NULL if there is none. */
held_world *held_find(const hold *self, const char *name, const store_uid *uid);
/* The same, but it adds one that has been delivered nothing. NULL if memory is short. */
held_world *held_enter(hold *self, const char *name, const store_uid *uid, uint64_t now_ms);
void held_free(held_world *held);

/* The same as held_enter(), and it notes how the world stands now. */
held_world *held_see(hold *owner, const catalog_entry *entry, uint64_t now_ms);
/* The first counts a drop as something to deliver, and the second does not. */
bool held_is_behind(const held_world *held, const world_progress *latest);
bool held_lacks(const held_world *held, const world_progress *latest);

/* These take the lock themselves. While the holds' file cannot be read, every answer is yes. */
bool holds_may_exist(hold_table *self);
/* Whether a relay has yet to hear the last of the world. */
bool holds_know(hold_table *self, const char *name, const store_uid *uid);
/* Whether a relay still needs its file. */
bool holds_keep(hold_table *self, const catalog_entry *entry);
void holds_note_dropped(hold_table *self, const catalog_entry *entry, uint64_t now_ms);

#endif
