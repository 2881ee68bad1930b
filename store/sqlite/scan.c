#include "store/sqlite/scan.h"

#define SPANS_A_LOOKUP 16384
/* A look-up costs about as much as replaying this many. */
#define FEW_TICKS 64
#define MAX_TICKS_SKIPPED 262144
#define MAX_MARKED_ROWS_SKIPPED 4096

static collide_status skip_while_absent(tick_scan *scan, collide_error *error)
{
    collide_body body;
    collide_status status = store_seek(scan->reader, scan->next - 1, error);
    if (status || store_body(scan->reader, scan->key, &body))
        return status;
    return store_find_spawn(scan->reader, scan->key, scan->next, &scan->next, error);
}

static collide_status look_up_spans(tick_scan *scan, collide_error *error)
{
    /* One that ends at the first tick held at the tick before. */
    store_search search = {scan->subject, scan->key,    scan->next - 1,
                           scan->to,      scan->resume, SPANS_A_LOOKUP};
    collide_status status = store_find_contacts(scan->reader, &search, &scan->spans, error);
    if (status)
        return status;
    scan->found_all = scan->spans.count < SPANS_A_LOOKUP;
    if (!scan->found_all) {
        scan->resume = scan->spans.items[SPANS_A_LOOKUP - 1];
        scan->resume.b++;
    }
    return COLLIDE_OK;
}

static collide_status find_next_touch(tick_scan *scan, collide_error *error)
{
    while (scan->touching_until < scan->next) {
        if (scan->spans.count > 0) {
            const store_span *span = scan->spans.items++;
            scan->spans.count--;
            scan->touching_from = span->begin;
            scan->touching_until = span->end;
        } else if (scan->found_all) {
            scan->touching_from = scan->touching_until = STORE_OPEN;
        } else {
            collide_status status = look_up_spans(scan, error);
            if (status)
                return status;
        }
    }
    return COLLIDE_OK;
}

/* Goes no further than the tick after `last`. It stops early after many rows, so that a page can
 * end. */
static collide_status skip_to_marks(tick_scan *scan, uint64_t last, collide_error *error)
{
    last = last - scan->next > MAX_TICKS_SKIPPED ? scan->next + MAX_TICKS_SKIPPED : last;
    for (unsigned rows = 0; rows < MAX_MARKED_ROWS_SKIPPED && scan->next <= last; rows++) {
        store_marks marks;
        collide_status status = store_find_marks(scan->reader, scan->next, last, &marks, error);
        if (status)
            return status;
        if (marks.tick != STORE_OPEN && scan->marks_matter(marks.bytes, scan->key)) {
            scan->next = marks.tick;
            break;
        }
        scan->next = (marks.tick == STORE_OPEN ? last : marks.tick) + 1;
    }
    return COLLIDE_OK;
}

static collide_status skip_while_apart(tick_scan *scan, collide_error *error)
{
    collide_status status = find_next_touch(scan, error);
    if (status || scan->touching_from <= scan->next)
        return status;
    if (scan->marks_matter)
        return skip_to_marks(
            scan, scan->touching_from > scan->to ? scan->to : scan->touching_from - 1, error);
    scan->next = scan->touching_from;
    return COLLIDE_OK;
}

collide_status scan_next(tick_scan *scan, const store_tick **tick, collide_error *error)
{
    *tick = NULL;
    collide_status status = COLLIDE_OK;
    bool is_long = scan->next <= scan->to && scan->to - scan->next >= FEW_TICKS;
    if (is_long && scan->mode == SCAN_WHILE_ALIVE)
        status = skip_while_absent(scan, error);
    else if (is_long && scan->mode == SCAN_WHILE_TOUCHING)
        status = skip_while_apart(scan, error);
    if (status || scan->next > scan->to)
        return status;

    status = store_seek(scan->reader, scan->next - 1, error);
    if (!status)
        status = store_next(scan->reader, tick, error);
    scan->next += !status;
    return status;
}
