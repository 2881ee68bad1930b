/* What one virtual table supplies. tables.c does the talking to SQLite.
 *
 * A table's rows must not depend on which conditions SQLite hands over, as that varies with the
 * plan. Bounds only let a scan pass over rows, and SQLite tests each condition again on the rest.
 * The exception is an argument, which arguments.h describes. */
#ifndef SERVICE_SQL_TABLE_H
#define SERVICE_SQL_TABLE_H

#include "proto/base/array.h"
#include "proto/codec/read.h"
#include "store/sqlite/scan.h"
#include "store/sqlite/sqlite.h"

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
    bool is_hidden;
} sql_column;

static inline bool is_argument(const sql_column *column)
{
    return column->is_hidden && column->key != KEY_NONE;
}

/* The values that the statement's conditions leave for a key. Never empty. */
typedef struct sql_bounds {
    uint64_t min, max;
} sql_bounds;

/* The values that IN leaves for an argument, rising and within its bounds. Empty with no IN. */
typedef ARRAY(uint64_t) sql_list;

static inline bool is_exact(sql_bounds bounds)
{
    return bounds.min == bounds.max;
}

/* What the scans of one pass over a table have done with its arguments. */
typedef struct sql_arguments {
    const char *first_plan;
    bool has_values;
    uint64_t values[KEY_COUNT];
    unsigned unfixed, read; /* a bit for each key */
} sql_arguments;

/* The start of each table's own cursor. */
typedef struct sql_cursor {
    sqlite3_vtab_cursor base;
    store_reader *reader;
    store_info info;
    sql_bounds bounds[KEY_COUNT]; /* the tick's lie within what is recorded */
    sql_list lists[KEY_COUNT];
    unsigned compared; /* a bit for each key that this scan has a condition on */
    sql_arguments arguments;
    bool done;
    collide_error error;
} sql_cursor;

typedef struct sql_table {
    const char *name;
    const sql_column *columns; /* a row with no name ends them */
    const char *primary_key;
    sql_key order; /* that its rows come in */
    bool only_latest_tick;
    bool repeats_each_tick;        /* so that with no bound on `tick` it dwarfs the other tables */
    const char *without_arguments; /* advice for a statement that misuses one */
    size_t cursor_size;            /* zeroed when it is opened */

    void (*start)(sql_cursor *cursor);
    /* Goes to the next row, or sets `done`. */
    collide_status (*next)(sql_cursor *cursor);
    void (*column)(sql_cursor *cursor, sqlite3_context *out, int column);
    void (*close)(sql_cursor *cursor); /* may be NULL */
} sql_table;

extern const sql_table bodies_table, latest_bodies_table, positions_table, intents_table,
    contacts_table, contact_ticks_table, hits_table, ground_table, marks_table;

/* The first tick within the bounds that has a row: tick 0 has none. */
static inline uint64_t first_row(const sql_cursor *cursor)
{
    return cursor->bounds[KEY_TICK].min > 0 ? cursor->bounds[KEY_TICK].min : 1;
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
