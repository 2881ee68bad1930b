/* What a world's file holds, as plain structs. No struct here owns what it points to. */
#ifndef STORE_FORMAT_TICK_H
#define STORE_FORMAT_TICK_H

#include <collide/types.h>

#define STORE_FORMAT 2

typedef struct store_bytes {
    const void *data;
    size_t size;
} store_bytes;

/* As collide_workers: `run` calls job(argument, part) for each part and returns when all are done.
 */
typedef struct store_workers {
    void (*run)(void *context, void (*job)(void *argument, unsigned part), void *argument,
                unsigned parts);
    void *context;
} store_workers;

typedef struct store_settings {
    /* Fixed when the world is made. */
    double tick_rate;
    uint32_t precision;
    collide_direction down;

    bool auto_clock;
    bool running;                    /* the auto clock starts again with the daemon */
    uint64_t keep_ticks, keep_bytes; /* 0 keeps all */
    uint32_t cell_size;              /* steps; 0 for no hint */
} store_settings;

#define STORE_UID_DIGITS 32

/* Names one match, in lower-case hex. Backups and exports keep it, and a fork has its own. */
typedef struct store_uid {
    char text[STORE_UID_DIGITS + 1];
} store_uid;

/* The ticks that one loading of a world made. position.h says what that is for. */
typedef struct store_branch {
    uint64_t first_tick, id;
} store_branch;

typedef struct store_info {
    store_uid uid;
    store_settings settings;
    uint64_t first_tick; /* the oldest that can be read: 0 until something is pruned */
    uint64_t tick, hash; /* the latest */
    store_branch branch; /* that tick's */
    /* Since 1970: when it was made, when it last had a tick or else was made, and when it was
     * finished, which is 0 until then. */
    uint64_t started_ms, last_ms, finished_ms;
    bool lacks_wal; /* it was in use and its WAL is not beside it, so later ticks may be missing */
} store_info;

/* A fork begins with a tick that is older than itself. */
static inline void store_info_note_time(store_info *info, uint64_t latest_tick_ms)
{
    info->last_ms = latest_tick_ms > info->started_ms ? latest_tick_ms : info->started_ms;
}

/* One `submit`. The name is empty if it gave no source. */
typedef struct store_source {
    const char *name;
    uint64_t seq;
} store_source;

typedef COLLIDE_LIST(store_source) store_sources;

typedef struct store_tick {
    /* `move`, `push` and `dt` are logged from the outcome, which has them normalised. */
    collide_commands commands;
    collide_outcome outcome;

    store_bytes marks; /* msgpack maps, one after another */
    size_t mark_count;
    COLLIDE_LIST(collide_query) queries;
    const collide_results *results; /* one list for each query */
    store_sources sources;          /* the submits that it applied */
    uint64_t digest;                /* of the request, to know a retry by */
    uint64_t time_ms;               /* since 1970 */
    uint32_t rules;                 /* appending 0 means COLLIDE_RULES_VERSION */
} store_tick;

#endif
