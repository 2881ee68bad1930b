/* Records of one size in key order, in small pages: as quick to walk as an array, while a record
 * comes or goes without moving more than a page of others. */
#ifndef STORE_FORMAT_TABLE_H
#define STORE_FORMAT_TABLE_H

#include "proto/base/array.h"

#include <stdint.h>

/* A record starts with `major`, and in a paired table `minor` follows. Otherwise `minor` is 0. */
typedef struct table_key {
    uint64_t major, minor;
} table_key;

typedef struct table_page {
    table_key first;
    char *records;
    uint32_t count, capacity; /* no page is empty */
} table_page;

typedef struct table {
    ARRAY(table_page) pages;
    size_t count;
    size_t record_size;
    uint32_t page_records; /* pages are filled to this, and split at twice as many */
    bool paired;
} table;

/* A cursor only goes forward. A change through one cursor spoils all others. */
typedef struct table_cursor {
    const table *of;
    size_t page;
    void *record; /* NULL past the last */
    char *page_end;
    uint64_t next_major; /* that the next page starts with, or UINT64_MAX */
    uintptr_t ahead;     /* from a record to the same place in the next page */
} table_cursor;

void table_clear(table *records);

table_cursor table_cursor_at(const table *records, size_t page, size_t index);

static inline table_cursor table_start(const table *records)
{
    return table_cursor_at(records, 0, 0);
}

/* A walk would otherwise wait for memory at the start of each page. */
static inline void table_prefetch(const void *record, uintptr_t ahead)
{
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): it need not point into anything */
    __builtin_prefetch((const void *)((uintptr_t)record + ahead));
}

static inline void table_step(table_cursor *cursor)
{
    table_prefetch(cursor->record, cursor->ahead);
    cursor->record = (char *)cursor->record + cursor->of->record_size;
    if (cursor->record == cursor->page_end)
        *cursor = table_cursor_at(cursor->of, cursor->page + 1, 0);
}

/* Goes on to the first record that is not below the key, and returns it if it has that key. The
 * cost is the logarithm of the distance. */
void *table_seek(table_cursor *cursor, table_key key);

/* Starts fetching the records that a rising list names, so that seeking them waits for memory once
 * and not once each. Each item starts with its `major`. */
void table_fetch_ahead(const table *records, const void *items, size_t count, size_t item_size);

/* The same for all the records, if they are few. */
void table_fetch_if_small(const table *records);

/* Goes on by `count` records. */
void table_skip(table_cursor *cursor, size_t count);

/* How many records lie from one cursor to a later one, or SIZE_MAX if they are pages apart. */
size_t table_distance(const table_cursor *from, const table_cursor *to);

/* Adds a zeroed record with that key where the cursor is, and leaves the cursor on it. Seek the
 * key first. NULL if memory is short. */
void *table_insert(table *records, table_cursor *cursor, table_key key);

/* Removes the cursor's record, and leaves the cursor on the next. */
void table_remove(table *records, table_cursor *cursor);

#endif
