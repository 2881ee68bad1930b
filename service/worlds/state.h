/* The inside of a service, for the files that make it up. */
#ifndef SERVICE_WORLDS_STATE_H
#define SERVICE_WORLDS_STATE_H

#include "service/common/metrics.h"
#include "service/worlds/expiry.h"
#include "service/worlds/holds.h"
#include "service/worlds/reserve.h"
#include "service/worlds/world.h"

#include <limits.h>

typedef struct world_name {
    char text[WORLD_NAME_SIZE];
} world_name;

typedef ARRAY(world_name) world_names;

struct service {
    service_options options;
    world_names file_names; /* one for each of options.files */
    uint64_t started_ns;
    _Atomic uint64_t epochs_made;
    _Atomic bool is_stopping;
    metrics metrics;
    publisher publisher;
    sync_queue syncs;
    disk_reserve reserve;
    hold_table holds;
    _Atomic bool disk_is_low; /* as it was last logged */
    catalog catalog;
    expiry expiry;

    pthread_mutex_t lock;  /* guards the rest */
    ARRAY(world *) known;  /* by name */
    ARRAY(world *) loaded; /* and those that are being loaded */
    world worldless;
    world *first_ready, *last_ready;
    request_queue reads;
    uint64_t alarm_ns; /* no world that waits for a time is due before it */
};

static inline uint64_t service_now_ns(const service *self)
{
    return self->options.host.now_ns();
}

static inline bool service_is_read_only(const service *self)
{
    return self->options.files.count > 0 || self->options.folder_is_read_only;
}

/* Adds the time since `*since_ns` to a stage, and moves `*since_ns` on to now. */
static inline void service_time_stage(service *self, stage which, uint64_t *since_ns)
{
    uint64_t now_ns = service_now_ns(self);
    count(&self->metrics.stage_ns[which], now_ns - *since_ns);
    *since_ns = now_ns;
}

/* ---- schedule.c ---- */

/* These are for while no other thread runs. The first loads a world and gives it a turn. */
collide_status schedule_resume(service *self, const char *name, collide_error *error);
void schedule_drop_requests(service *self);
/* Asks for the first turn of the timed work that belongs to no world. */
void schedule_start(service *self);

/* ---- registry.c: which worlds there are ---- */

void registry_start_epoch(service *self, world *subject);

/* For these two the caller holds the lock. The first returns NULL if memory is short. */
world *registry_enter(service *self, wire_bytes name);
void registry_forget_if_unused(service *self, world *subject);

/* Takes one of the places for loaded worlds, fills it, and gives it back. */
collide_status registry_reserve(service *self, world *subject, collide_error *error);
void registry_fill(service *self, world *subject, loaded_world *loaded);
void registry_vacate(service *self, world *subject, bool on_disk);

/* The caller holds the lock, and has the turn of the world, which is loaded. */
void registry_update_summary(world *self);
/* The same, and it takes the lock. Call it before a reply, so that no listing lags behind that. */
void registry_show_changes(service *self, world *subject);

/* Appends a summary of each loaded world, by name. False if memory is short. */
bool registry_summarise(service *self, world_summaries *summaries);
/* False if it is not loaded. */
bool registry_summarise_one(service *self, const char *name, world_summary *summary);

/* ---- files.c: where they are ---- */

/* The file's stem, with _ for each character that a name cannot hold. */
world_name files_name_of(const char *path);
/* Whose file or WAL has this name in the data folder. False if no world's has. */
bool files_world_of(const char *file_name, world_name *name);
collide_status files_name_served(service *self, collide_error *error);
collide_status files_path(const service *self, const char *name, char path[PATH_MAX],
                          collide_error *error);
/* Makes the backups folder if need be. */
collide_status files_backup_path(const service *self, const char *name, char path[PATH_MAX],
                                 collide_error *error);
/* As the service starts: deletes what a crash left of worlds, forks and backups in the making. */
void files_sweep(const service *self);
/* Appends every world's name, sorted. */
collide_status files_list(const service *self, world_names *names, collide_error *error);
/* Reads a world's tick and settings without loading it. `labels` may be NULL. */
collide_status files_describe(const service *self, const char *name, store_info *info,
                              store_labels *labels, collide_error *error);
collide_status files_describe_path(const service *self, const char *path, store_info *info,
                                   store_labels *labels, collide_error *error);

/* What stat() says of a world's file and its WAL. */
typedef struct files_facts {
    uint64_t digest; /* of their inodes, sizes and change times */
    uint64_t bytes;
    bool has_wal;
} files_facts;

files_facts files_inspect(const service *self, const char *name);
/* Whether a stale WAL or a journal lies beside the file, which only a writer can clear. */
bool files_need_recovery(const service *self, const char *name);
/* store_open(), store_set_settings() and store_close(), with the reserve to draw on. */
collide_status files_open(service *self, const char *path, store **opened, collide_error *error);
collide_status files_configure(service *self, store *file, const store_settings *settings,
                               collide_error *error);
collide_status files_close(service *self, store *file, collide_error *error);
collide_status refuse_no_world(const char *name, collide_error *error);

#endif
