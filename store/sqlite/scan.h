/* Reads a range of ticks in order, and uses the index to pass over those that cannot matter. */
#ifndef STORE_SQLITE_SCAN_H
#define STORE_SQLITE_SCAN_H

#include "store/sqlite/reader.h"

typedef enum scan_mode {
    SCAN_ALL,
    SCAN_WHILE_ALIVE,   /* at least the ticks that end with the body in the world */
    SCAN_WHILE_TOUCHING /* at least those from a begin to its end, of the body or the pair */
} scan_mode;

/* Fill in the first part and zero the rest. Make no look-up with the reader while it runs. */
typedef struct tick_scan {
    store_reader *reader;
    uint64_t next, to; /* recorded ticks */
    scan_mode mode;
    store_subject subject;
    uint64_t key;
    /* If set, SCAN_WHILE_TOUCHING also gives each tick of whose marks this is true. */
    bool (*marks_matter)(store_bytes marks, uint64_t key);

    store_spans spans; /* found, and not yet reached */
    store_span resume; /* where the next look-up starts */
    bool found_all;
    uint64_t touching_from, touching_until;
} tick_scan;

/* Gives NULL after the last. The reader is left at the tick given. */
collide_status scan_next(tick_scan *scan, const store_tick **tick, collide_error *error);

#endif
