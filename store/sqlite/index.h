/* The look-up index: which contacts ended, which ids were spawned and which tags were lost.
 *
 * It is written a segment of ticks at a time, each sorted by body, so that a tick pays almost
 * nothing for it and a look-up reads one small chunk of each segment. Small segments are merged, so
 * that there are few to read. A contact is entered when it ends. Until then the replay state has
 * it. */
#ifndef STORE_SQLITE_INDEX_H
#define STORE_SQLITE_INDEX_H

#include "store/format/replay_state.h"
#include "store/sqlite/db.h"
#include "store/sqlite/reader.h"

/* The tail is written once it has this many spans. A segment with fewer is small. */
#define SEGMENT_SPANS 16384

typedef ARRAY(store_span) span_array;

typedef struct lost_tag {
    uint64_t tick, id; /* the first tick without it */
    const char *tag;
} lost_tag;

/* The ticks that no segment holds yet. A spawn is a span with a = b and begin = end. */
typedef struct index_tail {
    uint64_t after, last_tick;
    span_array spans;
    ARRAY(lost_tag) tags;
    arena text;
} index_tail;

/* Empties it, to start after that tick. */
void index_restart(index_tail *tail, uint64_t after);
void index_free(index_tail *tail);

/* Adds the tick that the replay state has just reached. False if memory is short: restart it then.
 */
bool index_note(index_tail *tail, const replay_state *state, const collide_outcome *outcome);

/* Writes the tail as a segment, which may take the place of the last few. What those hold of the
 * ticks up to `base` is then left out. */
void index_write(database *db, const index_tail *tail, uint64_t base);

/* Deletes a little of what is only about the ticks up to this one. False once that is all gone. */
bool index_prune(database *db, uint64_t tick);

/* Checks the checksums of the segments that end in the range. */
void index_check(database *db, uint64_t from, uint64_t to);

typedef void index_visitor(void *context, store_span span);

/* Visits the contacts and spawns of a segment that name the body. */
void index_visit_body(database *db, uint64_t segment, uint64_t id, index_visitor *visit,
                      void *context);
/* Visits at least the contacts of a segment that have this pair hash, perhaps twice. */
void index_visit_pair(database *db, uint64_t segment, uint64_t pair, index_visitor *visit,
                      void *context);
/* Visits at least the contacts of a segment that began by `last_begin`, once each. */
void index_visit_all(database *db, uint64_t segment, uint64_t last_begin, index_visitor *visit,
                     void *context);

#endif
