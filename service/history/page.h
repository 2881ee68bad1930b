/* What the operations on history share: ranges, cursors and the ends of pages. */
#ifndef SERVICE_HISTORY_PAGE_H
#define SERVICE_HISTORY_PAGE_H

#include "proto/model/ids.h"
#include "service/history/history.h"
#include "store/sqlite/scan.h"

/* A cursor is these numbers and the world's uid, as text. What the numbers mean is up to the
 * operation. */
#define CURSOR_NUMBERS 5
typedef struct cursor {
    uint64_t numbers[CURSOR_NUMBERS];
} cursor;

/* Leaves `place` alone if the request has none. */
collide_status cursor_read(read_call *call, cursor *place);
collide_status cursor_refuse(read_call *call);
/* Adds `next`, and `progress` unless `total` is 0. */
void cursor_put(read_call *call, cursor place, uint64_t done, uint64_t total);

typedef struct page {
    read_call *call;
    uint64_t end_ns;
    uint64_t limit, entries;
    size_t max_bytes;
} page;

/* Reads `limit`, and gives the page a share of the call's time. */
collide_status page_start(read_call *call, page *started);
bool page_is_full(const page *current);
/* Full, or out of time. */
bool page_is_over(const page *current);

bool call_has_expired(void *call);

/* Reads the file's extent, and holds the reader to the call's deadline. */
collide_status history_begin(read_call *call, store_info *info);

/* The latest tick as of the request's turn, so that a step sent after a read does not show in it.
 */
uint64_t history_latest(const read_call *call, const store_info *info);

/* Reads `at`, which is the latest tick by default and must be recorded. */
collide_status history_read_at(read_call *call, const store_info *info, uint64_t *tick);

/* Adds `from` and `to`. */
void history_put_range(read_call *call, const history_range *range);

/* Measures an open contact of the state reached, as `continue` reports it. */
collide_status history_measure(store_reader *reader, collide_contact open,
                               collide_contact *measured, collide_error *error);

/* As history_walk(), over the ticks that the scan gives. */
collide_status history_scan(tick_scan *scan, const report_form *form, history_visitor *visit,
                            void *context, collide_error *error);

#endif
