/* The tables of a world's file, and how settings, rows and snapshots go in and out of them.
 * Failures, damage among them, are left in the database. */
#ifndef STORE_SQLITE_SCHEMA_H
#define STORE_SQLITE_SCHEMA_H

#include "store/format/replay_state.h"
#include "store/sqlite/db.h"
#include "store/sqlite/reader.h"

#define PAGE_SIZE_BYTES 4096

/* Run it on an empty file, outside a transaction. */
void schema_create(database *db, const store_info *info, const store_labels *labels);

uint64_t schema_format(database *db);
/* Inside a transaction: brings a format 1 file up to date. `info` is what it was read with. */
void schema_migrate(database *db, const store_info *info);

/* Refuses a file that is not a world's, or is of a newer format. */
collide_status schema_recognise(database *db, collide_error *error);

/* The uid, and when the world started and finished. A format 1 file has none of these, so the first
 * two follow from its oldest ticks. */
void schema_read_world(database *db, store_info *info);

void schema_read_labels(database *db, store_labels *labels);
void schema_write_labels(database *db, const store_labels *labels);

void schema_read_settings(database *db, store_settings *settings);
void schema_write_settings(database *db, const store_settings *settings);

typedef struct logged_row {
    store_summary summary;
    uint64_t rules, checksum;
} logged_row;

/* Fills in the checksum. */
void schema_write_row(database *db, logged_row *row, store_bytes bytes);
/* False if there is no such row or it is damaged. Its bytes replace what `bytes` held. */
bool schema_read_row(database *db, uint64_t tick, logged_row *row, stream *bytes);
/* Deletes the rows up to this tick. */
void schema_delete_rows(database *db, uint64_t tick);

/* Notes that times do not fall from this tick on, until the next such note. */
void schema_start_clock_run(database *db, uint64_t tick);

/* The columns of `log` that a summary is read from. */
#define SUMMARY_COLUMNS "tick, time_ms, hash, bodies, contacts, moved, hits, begins, ends, marks"
store_summary schema_summary(sqlite3_stmt *row);

void schema_write_snapshot(database *db, const replay_state *state);
/* False if there is no such snapshot or it is damaged. */
bool schema_read_snapshot(database *db, uint64_t tick, replay_state *state);
/* Appends it as it is stored. */
void schema_read_snapshot_bytes(database *db, uint64_t tick, stream *out);
uint64_t schema_snapshot_hash(database *db, uint64_t tick);
void schema_check_snapshots(database *db, uint64_t from, uint64_t to);

/* Notes a codec's fault as the database's failure. True if there is none. */
bool schema_accept(database *db, fault cause);

/* The oldest tick that can be read, given the oldest snapshot's and the latest. */
uint64_t schema_first_tick(const store_settings *settings, uint64_t base, uint64_t tick);

#endif
