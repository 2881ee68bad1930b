/* The daemon without its sockets and threads: requests in, replies and messages out.
 *
 * 1. A world takes one turn at a time, and its requests in order of arrival. Any number of threads
 *    may call these functions, and so may one thread alone.
 * 2. Nothing is answered `ok` or published before the store has committed it.
 * 3. Time, randomness and files come from the options, so a test can replace them. */
#ifndef SERVICE_WORLDS_SERVICE_H
#define SERVICE_WORLDS_SERVICE_H

#include "proto/codec/topic.h"
#include "service/common/limits.h"
#include "service/common/operation.h"
#include "store/sqlite/store.h"

#include <collide/world.h>

typedef struct service service;

/* The host fills in the first two members and zeroes the rest. */
typedef struct request {
    wire_bytes frame;
    bool read_only;

    bool answered;
    struct request *next;
    struct world *world;
    const operation *operation;
    wire_document document;
    wire_buffer reply_bytes;
    wire_map reply;
    origin origin; /* sent if it has a uid */
    uint64_t turn_tick;
} request;

/* `reply` and `publish` take the buffer's memory, and must drop one that has `failed`. */
typedef struct service_host {
    void *context;
    uint64_t (*now_ns)(void); /* monotonic */
    uint64_t (*wall_ms)(void);
    void (*reply)(void *context, request *asked, wire_buffer *bytes);
    void (*release)(void *context, request *asked); /* the service has done with it */
    void (*publish)(void *context, const char *topic_name, wire_buffer *bytes);

    /* These ask for a call of service_work() or service_read(), and of service_sync() or
     * service_work() at a time, which replaces the time asked for before. They must not call back.
     * With no `wake_syncer`, worlds sync on their own turns. */
    void (*wake_worker)(void *context);
    void (*wake_reader)(void *context);
    void (*wake_syncer)(void *context, uint64_t time_ns);
    void (*wake_at)(void *context, uint64_t time_ns);

    /* Locks the data folder again if another has taken its name, and then sets `is_new`. It may be
     * NULL. */
    collide_status (*keep_folder)(void *context, bool *is_new, collide_error *error);
} service_host;

#define MIN_FREE_BY_DISK_SIZE UINT64_MAX

/* All that it points to must outlive the service. */
typedef struct service_options {
    const operation *operations; /* a row with no name ends it */
    const char *folder;
    COLLIDE_LIST(char *const) files; /* if there are any, only these are served, read-only */
    bool folder_is_read_only;
    bool watches_folder; /* or else each listing of worlds looks at every file */
    const char *publish_endpoint;
    size_t max_worlds;
    uint64_t reserve_bytes;           /* of disk, kept for getting out of a full one */
    uint64_t min_free_bytes;          /* that a new world needs */
    uint64_t keep_ms, max_data_bytes; /* 0 keeps all */
    uint64_t sql_ms;                  /* for one page of SQL */
    uint64_t idle_ns;
    double rewind_seconds;
    uint64_t seed; /* of epochs */
    store_options store;
    collide_workers workers;
    collide_allocator allocator; /* of loaded worlds */
    service_host host;
} service_options;

/* Loads the worlds whose auto clocks were running. */
collide_status service_create(const service_options *options, service **created,
                              collide_error *error);
/* Cuts short any SQL, which may be allowed to run for longer than a stop can wait. */
void service_begin_stop(service *self);
/* Drops unanswered requests and closes every world. False if one could not be closed cleanly. */
bool service_destroy(service *self);

/* Queues a request. It never calls `reply`, so the host may hold a lock to keep arrivals in order.
 * If a queue is full it returns false, and the host must call service_turn_away(). */
bool service_accept(service *self, request *asked);
void service_turn_away(service *self, request *asked);

/* Gives one world a turn: a request, and whatever its clocks call for. False if none needed one. */
bool service_work(service *self);

/* Whether some turn has taken STUCK_SECONDS and is not over, as on a disk that hangs. */
bool service_is_stuck(service *self);

/* Answers one read of a log. False if none was waiting. */
bool service_read(service *self, store_reader *reader);

/* Syncs one world's latest ticks to the disk. False if none was due. */
bool service_sync(service *self);

/* Notes a first subscription to a prefix, or the end of the last. False if there are too many. */
bool service_subscribe(service *self, wire_bytes prefix);
void service_unsubscribe(service *self, wire_bytes prefix);

struct metrics *service_metrics(service *self);
/* Prometheus's text format. */
void service_write_metrics(service *self, bool with_names, wire_buffer *out);

#endif
