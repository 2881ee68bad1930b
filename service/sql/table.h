/* What one virtual table supplies. tables.c does the talking to SQLite. */
#ifndef SERVICE_SQL_TABLE_H
#define SERVICE_SQL_TABLE_H

#include "proto/codec/read.h"
#include "store/scan.h"
#include "store/sqlite.h"

/* What a column can be looked up by. */
typedef enum sql_key {
    KEY_NONE,
    KEY_TICK,
    KEY_BODY,
    KEY_A,
    KEY_B,
    KEY_PAIR,
    KEY_BEGIN,
    KEY_END,
    KEY_COUNT
} sql_key;

typedef struct sql_column {
    const char *name, *type;
    sql_key key;
    bool is_argument; /* hidden, and only there to be compared with */
} sql_column;

/* The values that the statement's conditions leave for a key. Never empty. */
typedef struct sql_bounds {
    bool given;
    uint64_t least, most;
} sql_bounds;

static inline bool is_exact(sql_bounds bounds)
{
    return bounds.least == bounds.most;
}

/* The start of each table's own cursor. */
typedef struct sql_cursor {
    sqlite3_vtab_cursor base;
    store_reader *reader;
    store_info info;
    sql_bounds bounds[KEY_COUNT]; /* the tick's lie within what is recorded */
    bool done;
    collide_error error;
} sql_cursor;

typedef struct sql_table {
    const char *name;
    const sql_column *columns; /* a row with no name ends them */
    const char *primary_key;
    sql_key order;       /* that its rows come in */
    bool tick_is_choice; /* with no condition on `tick` it shows the latest */
    size_t cursor_size;  /* zeroed when it is opened */

    void (*start)(sql_cursor *cursor);
    /* Goes to the next row, or sets `done`. */
    collide_status (*next)(sql_cursor *cursor);
    void (*column)(sql_cursor *cursor, sqlite3_context *out, int column);
    void (*close)(sql_cursor *cursor); /* may be NULL */
} sql_table;

extern const sql_table bodies_table, positions_table, contacts_table, hits_table, marks_table;

/* The first tick within the bounds that has a row: tick 0 has none. */
static inline uint64_t first_row(const sql_cursor *cursor)
{
    return cursor->bounds[KEY_TICK].least > 0 ? cursor->bounds[KEY_TICK].least : 1;
}

/* The narrowest look-up that the bounds allow. False if they name no body or pair. */
bool choose_subject(const sql_cursor *cursor, store_subject *subject, uint64_t *key);

/* Of the ticks within the bounds in which one of their bodies may be in the world. */
tick_scan scan_of_bodies(const sql_cursor *cursor);

void result_uint(sqlite3_context *out, uint64_t value);
/* Steps, in the game's units. */
void result_length(sqlite3_context *out, const sql_cursor *cursor, double steps);
void result_pair(sqlite3_context *out, uint64_t a, uint64_t b);

#endif
