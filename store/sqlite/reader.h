/* Reads worlds' files, over read-only connections. One thread uses a reader at a time.
 *
 * Between store_reader_begin() and store_reader_end() it sees one file's ticks up to the latest at
 * the begin. At other times it holds nothing open, but it remembers the state that it had reached,
 * so the next page of a long read goes on from there. */
#ifndef STORE_SQLITE_READER_H
#define STORE_SQLITE_READER_H

#include "store/format/labels.h"
#include "store/format/tick.h"

#include <collide/world.h>

typedef struct store_reader store_reader;
struct sqlite3;

/* NULL if memory is short. `vfs` may be NULL, and must outlive the reader. */
store_reader *store_reader_create(const char *vfs);
void store_reader_destroy(store_reader *reader);

/* COLLIDE_NO_WORLD if there is no such file, and COLLIDE_STORAGE if it is not a world's that this
 * release can read. A damaged world does begin, so that its sound ticks can be copied out: see
 * store_reader_info(). */
collide_status store_reader_begin(store_reader *reader, const char *path, collide_error *error);
/* The same over someone else's connection, as the SQL tables need. It does not read the uid, or
 * when the world started and finished. */
collide_status store_reader_borrow(store_reader *reader, struct sqlite3 *db, collide_error *error);
void store_reader_end(store_reader *reader);
struct sqlite3 *store_reader_connection(const store_reader *reader);

/* COLLIDE_STORAGE if the file is cut short or its latest tick cannot be found. The uid and the
 * settings are filled in even then. */
collide_status store_reader_info(const store_reader *reader, store_info *info,
                                 collide_error *error);

/* Replaces what `labels` held. */
collide_status store_read_labels(store_reader *reader, store_labels *labels, collide_error *error);

/* Until the next end, long calls ask `expired` now and then, and give up with COLLIDE_BUSY. */
void store_reader_limit(store_reader *reader, bool (*expired)(void *context), void *context);
/* The same, for the caller's own long work. */
collide_status store_check_time(store_reader *reader, collide_error *error);

/* Whether the WAL beside a file is another's, as when a backup was copied in after a kill. Readers
 * ignore such a one, and store_open() sets it aside. */
bool store_has_stale_wal(const char *path, const char *vfs);

/* ---- Moving through the ticks ---- */

/* COLLIDE_NOT_RECORDED, saying which ticks are, unless this one is. */
collide_status store_check_recorded(const store_reader *reader, uint64_t tick,
                                    collide_error *error);

/* Goes to the state at the end of `tick`, which may also be the one before the first recorded. */
collide_status store_seek(store_reader *reader, uint64_t tick, collide_error *error);

/* Goes on by one tick, and gives it. It lasts until the reader moves again. */
collide_status store_next(store_reader *reader, const store_tick **tick, collide_error *error);

/* In a damaged file: goes to the earliest state that can be read, at `tick` or later. */
collide_status store_seek_sound(store_reader *reader, uint64_t tick, collide_error *error);

/* ---- The state reached. Lists last until the same call again, or until the reader moves. ---- */

typedef struct store_state {
    uint64_t tick, hash;
    size_t bodies, contacts;
} store_state;

store_state store_reached(const store_reader *reader);

/* Something that the caller has built from the state, and would have to build again. The reader
 * owns it, and destroys it on leaving that state. */
typedef struct store_memo {
    void *value;
    void (*destroy)(void *value);
} store_memo;

void store_keep_memo(store_reader *reader, store_memo memo);
/* The caller then owns it. NULL if there is none. */
void *store_take_memo(store_reader *reader);

/* For measuring the file's bodies. It lasts from tick to tick, and may be NULL. */
collide_shape_cache *store_shape_cache(store_reader *reader);

/* Hashes the whole state, and refuses if that is not the hash that was logged. */
collide_status store_check_hash(const store_reader *reader, collide_error *error);

bool store_body(const store_reader *reader, uint64_t id, collide_body *body);

/* At most `limit` bodies, from `min_id` up. */
collide_status store_bodies(store_reader *reader, uint64_t min_id, size_t limit,
                            collide_bodies *bodies, collide_error *error);

/* At most `limit` open contacts, from the pair (a, b) up, as collide_world_load() takes them. */
collide_status store_contacts(store_reader *reader, uint64_t a, uint64_t b, size_t limit,
                              collide_contacts *contacts, collide_error *error);

/* The first puts the state into a new world. The second takes both on by one tick. */
collide_status store_load_reached(store_reader *reader, collide_world *world, collide_error *error);
collide_status store_apply_next(store_reader *reader, collide_world *world, collide_error *error);

/* The layer of a body that the tick just read despawned, or 0. */
uint32_t store_despawned_layer(const store_reader *reader, uint64_t id);

/* ---- Look-ups. They may move the reader. ---- */

#define STORE_OPEN UINT64_MAX

/* A contact from its `begin` event to its `end` event, or STORE_OPEN. */
typedef struct store_span {
    uint64_t begin, a, b, end;
} store_span;

typedef COLLIDE_LIST(store_span) store_spans;

typedef enum store_subject { STORE_ANY, STORE_BODY, STORE_PAIR } store_subject;

typedef struct store_search {
    store_subject subject;
    uint64_t key;      /* the body's id, or the pair hash */
    uint64_t from, to; /* they held at some tick of these */
    store_span min;    /* by begin, a, b: where the page starts */
    size_t limit;
} store_search;

/* By begin, a, b. The list lasts until the next look-up. */
collide_status store_find_contacts(store_reader *reader, const store_search *search,
                                   store_spans *spans, collide_error *error);

/* The first tick from `from` on that spawned the id, or STORE_OPEN. */
collide_status store_find_spawn(store_reader *reader, uint64_t id, uint64_t from, uint64_t *tick,
                                collide_error *error);

typedef struct tag_search {
    const char *tag;
    bool ever; /* at any recorded tick, and not only in the state reached */
    uint64_t min_id;
    size_t limit;
} tag_search;

/* The bodies that carry a tag, rising. */
collide_status store_find_tag(store_reader *reader, const tag_search *search, collide_ids *ids,
                              collide_error *error);

/* The last tag that an id had lost by `tick`, or empty text. */
collide_status store_find_lost_tag(store_reader *reader, uint64_t id, uint64_t tick,
                                   char tag[COLLIDE_MAX_TAG_BYTES + 1], collide_error *error);

/* The first tick of the range that has a snapshot, which store_seek() reaches with no replay. If
 * none has, it is `from`. */
collide_status store_find_snapshot(store_reader *reader, uint64_t from, uint64_t to, uint64_t *tick,
                                   collide_error *error);

/* The last tick made at or before `*time_ms`, which becomes that tick's own time. */
collide_status store_find_time(store_reader *reader, uint64_t *time_ms, uint64_t *tick,
                               collide_error *error);

/* ---- A tick's plain columns, which need no state ---- */

typedef struct store_summary {
    uint64_t tick, time_ms, hash;
    uint64_t bodies, contacts, moved, hits, begins, ends, marks;
} store_summary;

/* Calls `visit` for each tick in the range until it returns false. */
collide_status store_summarise(store_reader *reader, uint64_t from, uint64_t to,
                               bool (*visit)(void *context, const store_summary *summary),
                               void *context, collide_error *error);

/* The rules version that a tick was made under. */
collide_status store_find_rules(store_reader *reader, uint64_t tick, uint64_t *rules,
                                collide_error *error);

typedef struct store_marks {
    uint64_t tick; /* or STORE_OPEN */
    size_t count;
    store_bytes bytes; /* they last until the next call */
} store_marks;

/* Those of the first tick in the range that has any. */
collide_status store_find_marks(store_reader *reader, uint64_t from, uint64_t to,
                                store_marks *marks, collide_error *error);

/* A tick's batches, and its `despawned`, `spawned` and `changed`. They last as those marks do. */
collide_status store_read_head(store_reader *reader, uint64_t tick, store_tick *head,
                               collide_error *error);

/* Checks the checksums of the snapshots and index segments that end in the range. */
collide_status store_check_derived(store_reader *reader, uint64_t from, uint64_t to,
                                   collide_error *error);

#endif
