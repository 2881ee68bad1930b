/* A world that the daemon has heard of, and its state in memory while it is loaded. Only the
 * thread that is giving the world its turn may call these. */
#ifndef SERVICE_WORLDS_WORLD_H
#define SERVICE_WORLDS_WORLD_H

#include "service/publish/streams.h"
#include "service/worlds/auto_clock.h"
#include "service/worlds/last_seen.h"
#include "service/worlds/pending.h"
#include "service/worlds/syncs.h"

/* What other threads may know of a loaded world. */
typedef struct world_summary {
    char name[WORLD_NAME_SIZE];
    store_info info;
    store_usage usage;
    uint64_t epoch, bodies, contacts, queued, overruns;
    uint32_t hash_cell_size; /* steps */
    collide_error stalled;   /* why the auto clock waits; its code is COLLIDE_OK if it does not */
} world_summary;

typedef ARRAY(world_summary) world_summaries;

typedef struct loaded_world {
    collide_world *core;
    store *file;
    store_settings settings;
    pending next;
    streams streams;
    auto_clock clock;
    sync_entry sync;

    /* The last step, for a retry, until the core is asked to decide anything else. */
    bool remembers_step;
    collide_outcome last_outcome;
    uint64_t last_digest;

    uint64_t used_ns, maintain_ns, measured_ns;
    uint64_t make_room_ns; /* on a full disk, the soonest that it is tried again */
    bool maintenance_fails;
    bool is_rescued; /* its file was lost, and nothing has been written since that was copied */
    store_usage usage;
    world_summary summary; /* under the service's lock */
} loaded_world;

typedef struct request_queue {
    request *first, *last;
    size_t length;
} request_queue;

typedef struct world {
    char
        name[WORLD_NAME_SIZE]; /* empty for `worldless`, the queue of requests that name no world */
    uint64_t epoch;
    uint64_t epoch_tick; /* where it stood when the epoch began; UINT64_MAX until that is known */
    loaded_world *loaded;
    last_seen last;

    /* Under the service's lock. */
    struct world *next_ready;
    request_queue requests;
    request_queue held_reads; /* while it `is_leaving`, so that they cannot keep it loaded */
    bool is_leaving;          /* it is idle, and will be unloaded when its reads end */
    bool scheduled;           /* ready for a turn, or having one */
    bool parked;              /* its first request waits for its reads to end */
    bool expires;             /* expiry has chosen it */
    bool on_disk;
    unsigned reads; /* other threads that are using its file */
    uint64_t due_ns;
    uint64_t stuck_ns; /* when the turn that it is having will count as stuck, or 0 */
} world;

/* What a new world is made with. */
typedef struct world_recipe {
    store_settings settings;
    store_labels labels;
} world_recipe;

/* With a `recipe`, makes the file first. Does nothing to a world that is loaded, and refuses one
 * that is finished. */
collide_status world_load(service *host, world *self, const world_recipe *recipe,
                          collide_error *error);
collide_status world_refuse_finished(const world *self, collide_error *error);
/* The world is unloaded even if closing its file fails. But one whose file was lost is first
 * rescued to the backups folder, and stays loaded if that fails. */
collide_status world_unload(service *host, world *self, collide_error *error);
/* The same with no rescue, so it never stays loaded. */
collide_status world_abandon(service *host, world *self, collide_error *error);

/* Deletes a world that nobody is reading. `cause` is for the log, and may be NULL. */
collide_status world_drop(service *host, world *self, const char *cause, collide_error *error);

/* As store_rescue(). */
collide_status world_rescue(world *self, const char *path, char kept[PATH_MAX],
                            collide_error *error);

/* Call it before a tick or a submit. It refuses while the disk is full. */
collide_status world_may_grow(service *host, world *self, collide_error *error);

/* Of those that may change. */
bool settings_equal(const store_settings *a, const store_settings *b);

/* Saves the settings, and starts or stops the auto clock to match. */
collide_status world_configure(service *host, world *self, const store_settings *settings,
                               collide_error *error);

collide_status world_label(service *host, world *self, const store_labels *labels,
                           collide_error *error);

/* Call it after each write, with what the store said, which it passes on. */
collide_status world_wrote(service *host, world *self, collide_status status);

#endif
