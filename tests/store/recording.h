/* A world and its file, played together as the daemon plays them, with a memory of each tick. */
#ifndef TESTS_STORE_RECORDING_H
#define TESTS_STORE_RECORDING_H

#include "store/sqlite/store.h"
#include "tests/core/digest.h"
#include "tests/core/match.h"
#include "tests/support/unit.h"

extern collide_error last_error;
#define assert_ok(call) ((call) == COLLIDE_OK ? (void)0 : fail_with_last_error(#call))
void fail_with_last_error(const char *call);

typedef struct seen_tick {
    digest outcome;
    uint64_t hash;
} seen_tick;

typedef struct recording {
    char folder[256], path[300];
    store_options options;
    collide_settings rules;
    store *file;
    collide_world *world;
    uint64_t now_ms;
    ARRAY(seen_tick) seen; /* tick 1 first */
    ARRAY(store_span) spans;
} recording;

/* Of `settings` it takes the retention. Either may be NULL. */
void recording_start(recording *r, const collide_settings *rules, const store_settings *settings);
/* Closes the file if it is open, and makes the world anew from it. */
void recording_reopen(recording *r);
void recording_close(recording *r);
void recording_finish(recording *r);

/* Resolves the commands, and leaves the world waiting for recording_commit(). */
store_tick recording_resolve(recording *r, const collide_commands *commands);
/* Commits or rolls back the world, as the append went. */
collide_status recording_commit(recording *r, const store_tick *tick);
/* Both, and all the maintenance that is due. */
void recording_step(recording *r, const collide_commands *commands);
void recording_play(recording *r, const match *m, uint32_t ticks);

/* Replays every recorded tick, and holds it and the index against what was seen. */
void assert_log_is_what_was_seen(const recording *r);

#endif
