#include "store/sqlite/schema.h"

#include "store/sqlite/store.h"

#include "store/format/snapshot.h"
#include "store/sqlite/branches.h"
#include "store/sqlite/stamp.h"

#include <endian.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <xxhash.h>

#define APPLICATION_ID 1129270340 /* "COLD" */
#define TEXT_OF(number) #number
#define NUMBER_TEXT(number) TEXT_OF(number)

/* SQLite gives a row of half a page the whole page. So a row of that order is cut in pieces that
 * fill pages, eight to each. A longer one wastes little, and is one piece. Either way `log` stays
 * narrow, and quick to scan. */
#define PIECE_BYTES 496
#define PIECES_A_TICK 32

#define PRAGMA(name, number) "PRAGMA " name " = " NUMBER_TEXT(number) ";"

static const char format_1_tables[] =
    "CREATE TABLE settings (id INTEGER PRIMARY KEY CHECK (id = 1), tick_rate REAL,"
    " precision INTEGER, down INTEGER, auto_clock INTEGER, running INTEGER, keep_ticks INTEGER,"
    " keep_bytes INTEGER, cell_size INTEGER);"
    "CREATE TABLE log (tick INTEGER PRIMARY KEY, time_ms INTEGER, hash INTEGER, bodies INTEGER,"
    " contacts INTEGER, moved INTEGER, hits INTEGER, begins INTEGER, ends INTEGER, marks INTEGER,"
    " rules INTEGER, checksum INTEGER, data BLOB);"
    "CREATE TABLE pieces (id INTEGER PRIMARY KEY, data BLOB);"
    "CREATE TABLE snapshots (tick INTEGER PRIMARY KEY, checksum INTEGER, data BLOB);"
    "CREATE TABLE segments (last_tick INTEGER PRIMARY KEY, least_begin INTEGER, spans INTEGER);"
    /* WITHOUT ROWID would put whole chunks in the inner pages, and make the tree twice as deep. */
    "CREATE TABLE spans (segment INTEGER, last_key INTEGER, least_begin INTEGER,"
    " checksum INTEGER, data BLOB, PRIMARY KEY (segment, last_key));"
    "CREATE TABLE lost_tags (tick INTEGER, id INTEGER, tag TEXT, PRIMARY KEY (tick, id))"
    " WITHOUT ROWID;"
    "CREATE INDEX lost_tags_by_tag ON lost_tags (tag, id);"
    "CREATE INDEX lost_tags_by_id ON lost_tags (id);"
    "CREATE TABLE queue (position INTEGER PRIMARY KEY, source TEXT, seq INTEGER, request BLOB);"
    "CREATE TABLE sources (name TEXT PRIMARY KEY, seq INTEGER, heard INTEGER) WITHOUT ROWID;"
    "CREATE VIEW ticks AS SELECT tick, time_ms,"
    " strftime('%Y-%m-%dT%H:%M:%fZ', time_ms / 1000.0, 'unixepoch') AS time,"
    " printf('%016x', hash) AS hash, rules, bodies, contacts, moved, hits, begins, ends, marks"
    " FROM log WHERE tick > (SELECT min(tick) FROM snapshots) AND tick > (SELECT"
    " CASE WHEN keep_ticks THEN (SELECT max(tick) FROM log) - keep_ticks ELSE 0 END"
    " FROM settings);";

void schema_migrate(database *db, const store_info *info)
{
    db_script(db, "CREATE TABLE world (id INTEGER PRIMARY KEY CHECK (id = 1), uid TEXT,"
                  " started_ms INTEGER, finished_ms INTEGER);"
                  "CREATE TABLE labels (name TEXT PRIMARY KEY, value TEXT) WITHOUT ROWID;"
                  "CREATE TABLE stamp (value BLOB); INSERT INTO stamp VALUES (NULL);"
                  "CREATE TABLE clock_runs (first_tick INTEGER PRIMARY KEY)");
    db_run(db, "INSERT INTO world VALUES (1, ?, ?, ?)",
           DB_VALUES(DB_TEXT(info->uid.text), DB_INT(info->started_ms), DB_INT(info->finished_ms)));
    stamp_renew(db, LATER_NONE);
    branches_create(db);
    schema_start_clock_run(db, db_number(db, "SELECT max(tick) FROM log", NULL, 0) + 1);
    db_script(db, PRAGMA("user_version", STORE_FORMAT));
}

void schema_create(database *db, const store_info *info, const store_labels *labels)
{
    db_script(db, PRAGMA("page_size", PAGE_SIZE_BYTES));
    db_script(db, "PRAGMA auto_vacuum = INCREMENTAL; BEGIN");
    db_script(db, PRAGMA("application_id", APPLICATION_ID));
    db_script(db, format_1_tables);
    schema_migrate(db, info);
    schema_write_settings(db, &info->settings);
    schema_write_labels(db, labels);
    db_end(db);
}

uint64_t schema_format(database *db)
{
    return db_number(db, "PRAGMA user_version", NULL, 0);
}

collide_status schema_recognise(database *db, collide_error *error)
{
    uint64_t application = db_number(db, "PRAGMA application_id", NULL, 0);
    uint64_t format = schema_format(db);
    bool foreign = db->failure == SQLITE_NOTADB;
    collide_status status = db_check(db, error, "read it");
    if (foreign || (!status && (application != APPLICATION_ID || format == 0)))
        return refuse(error, COLLIDE_STORAGE,
                      "%s is not a world's file, or its start is damaged; it was left as it is",
                      db->name);
    if (!status && format > STORE_FORMAT)
        return refuse(error, COLLIDE_STORAGE,
                      "%s has format %" PRIu64 ", which is newer than this release's %d; it was "
                      "left as it is. Upgrade collided to open it",
                      db->name, format, STORE_FORMAT);
    return status;
}

static store_uid uid_of(XXH128_hash_t bits)
{
    store_uid uid;
    snprintf(uid.text, sizeof uid.text, "%016" PRIx64 "%016" PRIx64, bits.high64, bits.low64);
    return uid;
}

collide_status store_make_uid(store_uid *uid, collide_error *error)
{
    XXH128_hash_t bits;
    if (getrandom(&bits, sizeof bits, 0) != sizeof bits)
        return refuse(error, COLLIDE_STORAGE, "the system gave no random bytes for a uid");
    *uid = uid_of(bits);
    return COLLIDE_OK;
}

/* A row's checksum covers its time. A fork shares one row with its parent, so it takes two to tell
 * matches apart, and a file with fewer has only its name to go by. */
static store_uid derive_uid(database *db)
{
    uint64_t checksums[2] = {0};
    size_t count = 0;
    sqlite3_stmt *rows = db_select(db,
                                   "SELECT checksum FROM log WHERE tick > (SELECT min(tick) FROM"
                                   " snapshots) ORDER BY tick LIMIT 2",
                                   NULL);
    while (db_next(db, rows))
        checksums[count++] = htole64(db_column(rows, 0));
    /* Damage is reported by whatever needs those rows. The others can still be salvaged. */
    if (db->failure == SQLITE_CORRUPT)
        db_check(db, NULL, "read it");
    uint64_t seed = count < COUNT_OF(checksums) ? XXH3_64bits(db->name, strlen(db->name)) : 0;
    return uid_of(XXH3_128bits_withSeed(checksums, sizeof checksums, seed));
}

/* The time of the oldest tick, or with none that of the file. */
static uint64_t derive_start_ms(database *db)
{
    struct stat file = {0};
    stat(sqlite3_db_filename(db->handle, "main"), &file);
    uint64_t start_ms = db_number(db, "SELECT time_ms FROM log ORDER BY tick LIMIT 1", NULL,
                                  (uint64_t)file.st_mtime * 1000);
    if (db->failure == SQLITE_CORRUPT) /* as for the uid */
        db_check(db, NULL, "read it");
    return start_ms;
}

void schema_read_world(database *db, store_info *info)
{
    info->uid = (store_uid){0};
    info->started_ms = info->finished_ms = 0;
    if (db->failure)
        return;
    if (schema_format(db) == 1) {
        info->uid = derive_uid(db);
        info->started_ms = derive_start_ms(db);
        return;
    }
    sqlite3_stmt *row = db_select(db, "SELECT uid, started_ms, finished_ms FROM world", NULL);
    const char *text = db_next(db, row) ? db_column_text(db, row, 0) : "";
    if (strlen(text) == STORE_UID_DIGITS && strspn(text, "0123456789abcdef") == STORE_UID_DIGITS) {
        memcpy(info->uid.text, text, sizeof info->uid.text);
        info->started_ms = db_column(row, 1);
        info->finished_ms = db_column(row, 2);
    } else {
        db_fail(db, SQLITE_CORRUPT, "its uid is missing");
    }
    db_stop(row);
}

void schema_read_labels(database *db, store_labels *labels)
{
    labels->count = 0;
    if (schema_format(db) == 1)
        return;
    sqlite3_stmt *rows = db_select(db, "SELECT name, value FROM labels", NULL);
    for (size_t count = 1; db_next(db, rows); count++) {
        store_label label = {db_column_text(db, rows, 0), db_column_text(db, rows, 1)};
        if (count > STORE_MAX_LABELS || strlen(label.name) > STORE_MAX_LABEL_NAME_BYTES ||
            strlen(label.value) > STORE_MAX_LABEL_BYTES)
            db_fail(db, SQLITE_CORRUPT, "its labels are out of range");
        else if (!labels_put(labels, label))
            db_fail(db, SQLITE_NOMEM, NULL);
    }
}

void schema_write_labels(database *db, const store_labels *labels)
{
    db_run(db, "DELETE FROM labels", NULL);
    for (store_label label = {0}; labels && labels_next(labels, &label);)
        db_run(db, "INSERT INTO labels VALUES (?, ?)",
               DB_VALUES(DB_TEXT(label.name), DB_TEXT(label.value)));
}

void schema_read_settings(database *db, store_settings *settings)
{
    sqlite3_stmt *row = db_select(db,
                                  "SELECT tick_rate, precision, down, auto_clock, running,"
                                  " keep_ticks, keep_bytes, cell_size FROM settings",
                                  NULL);
    *settings = (store_settings){0};
    if (db_next(db, row))
        *settings = (store_settings){
            .tick_rate = sqlite3_column_double(row, 0),
            .precision = (uint32_t)db_column(row, 1),
            .down = (collide_direction)db_column(row, 2),
            .auto_clock = db_column(row, 3),
            .running = db_column(row, 4),
            .keep_ticks = db_column(row, 5),
            .keep_bytes = db_column(row, 6),
            .cell_size = (uint32_t)db_column(row, 7),
        };
    db_stop(row);
    if (!(settings->tick_rate > 0 && settings->tick_rate < 1e9) ||
        __builtin_popcount(settings->precision) != 1 || settings->precision > COLLIDE_FINE ||
        (uint32_t)settings->down > COLLIDE_PLUS_Y)
        db_fail(db, SQLITE_CORRUPT, "its settings are missing or out of range");
}

void schema_write_settings(database *db, const store_settings *settings)
{
    db_run(db, "REPLACE INTO settings VALUES (1, ?, ?, ?, ?, ?, ?, ?, ?)",
           DB_VALUES(DB_REAL(settings->tick_rate), DB_INT(settings->precision),
                     DB_INT(settings->down), DB_INT(settings->auto_clock),
                     DB_INT(settings->running), DB_INT(settings->keep_ticks),
                     DB_INT(settings->keep_bytes), DB_INT(settings->cell_size)));
}

static uint64_t row_checksum(const logged_row *row, store_bytes bytes)
{
    const store_summary *plain = &row->summary;
    uint64_t columns[] = {plain->tick,     plain->time_ms, plain->hash, plain->bodies,
                          plain->contacts, plain->moved,   plain->hits, plain->begins,
                          plain->ends,     plain->marks,   row->rules};
    for (size_t i = 0; i < COUNT_OF(columns); i++)
        columns[i] = htole64(columns[i]);
    return XXH3_64bits_withSeed(bytes.data, bytes.size, XXH3_64bits(columns, sizeof columns));
}

void schema_write_row(database *db, logged_row *row, store_bytes bytes)
{
    const store_summary *plain = &row->summary;
    bool in_pieces = bytes.size > PIECE_BYTES;
    row->checksum = row_checksum(row, bytes);
    db_run(db, "INSERT INTO log VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
           DB_VALUES(DB_INT(plain->tick), DB_INT(plain->time_ms), DB_INT(plain->hash),
                     DB_INT(plain->bodies), DB_INT(plain->contacts), DB_INT(plain->moved),
                     DB_INT(plain->hits), DB_INT(plain->begins), DB_INT(plain->ends),
                     DB_INT(plain->marks), DB_INT(row->rules), DB_INT(row->checksum),
                     DB_BLOB(in_pieces ? (store_bytes){0} : bytes)));

    size_t max = bytes.size > (size_t)PIECE_BYTES * PIECES_A_TICK ? bytes.size : PIECE_BYTES;
    uint64_t id = plain->tick * PIECES_A_TICK;
    for (size_t at = 0; in_pieces && at < bytes.size; at += max, id++) {
        store_bytes piece = {(const char *)bytes.data + at,
                             bytes.size - at < max ? bytes.size - at : max};
        db_run(db, "INSERT INTO pieces VALUES (?, ?)", DB_VALUES(DB_INT(id), DB_BLOB(piece)));
    }
}

store_summary schema_summary(sqlite3_stmt *row)
{
    return (store_summary){db_column(row, 0), db_column(row, 1), db_column(row, 2),
                           db_column(row, 3), db_column(row, 4), db_column(row, 5),
                           db_column(row, 6), db_column(row, 7), db_column(row, 8),
                           db_column(row, 9)};
}

static void append_column(database *db, sqlite3_stmt *row, int column, stream *bytes)
{
    store_bytes piece = db_column_bytes(db, row, column);
    code_raw(bytes, piece.data, piece.size);
}

bool schema_read_row(database *db, uint64_t tick, logged_row *row, stream *bytes)
{
    sqlite3_stmt *found =
        db_select(db, "SELECT " SUMMARY_COLUMNS ", rules, checksum, data FROM log WHERE tick = ?",
                  DB_VALUES(DB_INT(tick)));
    if (!db_next(db, found)) {
        db_fail(db, SQLITE_CORRUPT, "its row is missing");
        return false;
    }
    *row = (logged_row){schema_summary(found), db_column(found, 10), db_column(found, 11)};
    stream_rewind(bytes);
    append_column(db, found, 12, bytes);
    if (bytes->at == 0) {
        sqlite3_stmt *pieces =
            db_select(db, "SELECT data FROM pieces WHERE id >= ? AND id < ? ORDER BY id",
                      DB_VALUES(DB_INT(tick * PIECES_A_TICK), DB_INT((tick + 1) * PIECES_A_TICK)));
        while (db_next(db, pieces))
            append_column(db, pieces, 0, bytes);
    }
    db_stop(found);
    if (schema_accept(db, bytes->fault) &&
        row_checksum(row, stream_written(bytes)) != row->checksum)
        db_fail(db, SQLITE_CORRUPT, "its row fails its checksum");
    return !db->failure;
}

void schema_delete_rows(database *db, uint64_t tick)
{
    db_run(db, "DELETE FROM log WHERE tick <= ?", DB_VALUES(DB_INT(tick)));
    db_run(db, "DELETE FROM pieces WHERE id < ?", DB_VALUES(DB_INT((tick + 1) * PIECES_A_TICK)));
    db_run(db,
           "DELETE FROM clock_runs WHERE first_tick < (SELECT max(first_tick) FROM clock_runs"
           " WHERE first_tick <= ?)",
           DB_VALUES(DB_INT(tick)));
}

void schema_start_clock_run(database *db, uint64_t tick)
{
    db_run(db, "REPLACE INTO clock_runs VALUES (?)", DB_VALUES(DB_INT(tick)));
}

static uint64_t snapshot_checksum(store_bytes bytes, uint64_t tick)
{
    return XXH3_64bits_withSeed(bytes.data, bytes.size, tick);
}

void schema_write_snapshot(database *db, const replay_state *state)
{
    stream out = {0};
    snapshot_write(&out, state);
    store_bytes bytes = stream_written(&out);
    if (schema_accept(db, out.fault))
        db_run(db, "INSERT INTO snapshots VALUES (?, ?, ?)",
               DB_VALUES(DB_INT(state->tick), DB_INT(snapshot_checksum(bytes, state->tick)),
                         DB_BLOB(bytes)));
    stream_free(&out);
}

/* Its bytes last until the row that this returns is stopped. */
static sqlite3_stmt *find_snapshot(database *db, uint64_t tick, store_bytes *bytes)
{
    sqlite3_stmt *row = db_select(db, "SELECT checksum, data FROM snapshots WHERE tick = ?",
                                  DB_VALUES(DB_INT(tick)));
    *bytes = (store_bytes){0};
    if (!db_next(db, row)) {
        db_fail(db, SQLITE_CORRUPT, "the snapshot before it is missing");
        return row;
    }
    *bytes = db_column_bytes(db, row, 1);
    if (snapshot_checksum(*bytes, tick) != db_column(row, 0))
        db_fail(db, SQLITE_CORRUPT, "the snapshot before it fails its checksum");
    return row;
}

bool schema_read_snapshot(database *db, uint64_t tick, replay_state *state)
{
    store_bytes bytes;
    sqlite3_stmt *row = find_snapshot(db, tick, &bytes);
    if (!db->failure && schema_accept(db, snapshot_read(bytes, state)) && state->tick != tick)
        schema_accept(db, FAULT_UNSOUND);
    db_stop(row);
    return !db->failure;
}

void schema_read_snapshot_bytes(database *db, uint64_t tick, stream *out)
{
    store_bytes bytes;
    sqlite3_stmt *row = find_snapshot(db, tick, &bytes);
    code_raw(out, bytes.data, bytes.size);
    schema_accept(db, out->fault);
    db_stop(row);
}

uint64_t schema_snapshot_hash(database *db, uint64_t tick)
{
    replay_state state = replay_state_empty();
    if (tick > 0)
        schema_read_snapshot(db, tick, &state);
    uint64_t hash = state.hash;
    replay_state_clear(&state);
    return hash;
}

void schema_check_snapshots(database *db, uint64_t from, uint64_t to)
{
    sqlite3_stmt *rows =
        db_select(db, "SELECT checksum, data, tick FROM snapshots WHERE tick BETWEEN ? AND ?",
                  DB_VALUES(DB_INT(from), DB_INT(to)));
    while (db_next(db, rows))
        if (snapshot_checksum(db_column_bytes(db, rows, 1), db_column(rows, 2)) !=
            db_column(rows, 0))
            db_fail(db, SQLITE_CORRUPT, "a snapshot fails its checksum");
}

bool schema_accept(database *db, fault cause)
{
    if (cause == FAULT_MEMORY)
        db_fail(db, SQLITE_NOMEM, NULL);
    else if (cause)
        db_fail(db, SQLITE_CORRUPT, "its bytes do not decode");
    return !db->failure;
}

uint64_t schema_first_tick(const store_settings *settings, uint64_t base, uint64_t tick)
{
    if (settings->keep_ticks > 0 && tick - base > settings->keep_ticks)
        base = tick - settings->keep_ticks;
    return base == 0 ? 0 : base + 1;
}
