/* The operations that read a world's log. Each is called between store_reader_begin() and
 * store_reader_end() on the call's reader. */
#ifndef SERVICE_HISTORY_HISTORY_H
#define SERVICE_HISTORY_HISTORY_H

#include "proto/codec/queries.h"
#include "proto/codec/report.h"
#include "service/common/operation.h"
#include "store/sqlite/reader.h"

/* The latest state comes in one page if it has no more bodies and contacts than this. Writing more
 * from memory would hold up the world's next tick. */
enum { SMALL_STATE_ENTRIES = 16384 };

extern const wire_field history_state_fields[];
extern const wire_field history_snapshot_fields[];
extern const wire_field history_query_fields[];
extern const wire_field history_ticks_fields[];
extern const wire_field history_contacts_fields[];
extern const wire_field history_track_fields[];
extern const wire_field history_lives_fields[];
extern const wire_field history_marks_fields[];
extern const wire_field history_verify_fields[];
extern const wire_field history_explain_fields[];
extern const wire_field history_sql_fields[];
extern const wire_field history_resolve_fields[];
extern const wire_field history_timeline_fields[];
extern const wire_field history_export_fields[];

collide_status history_state(read_call *call);
collide_status history_snapshot(read_call *call);
collide_status history_query(read_call *call);
collide_status history_ticks(read_call *call);
collide_status history_contacts(read_call *call);
collide_status history_track(read_call *call);
collide_status history_lives(read_call *call);
collide_status history_marks(read_call *call);
collide_status history_verify(read_call *call);
collide_status history_explain(read_call *call);
collide_status history_sql(read_call *call);
collide_status history_resolve(read_call *call);
collide_status history_timeline(read_call *call);
collide_status history_export(read_call *call);

/* Deletes the exports that a killed daemon was building. */
void history_sweep(void);
/* Deletes the exports that nobody finished fetching. Call it once the readers have stopped. */
void history_shut_down(void);

/* Fills results[i], from `arena`, for each query whose `at` is from 0 to below `before`, and
 * leaves the others alone. */
collide_status history_answer(store_reader *reader, query_list queries, double before,
                              wire_document *arena, collide_results *results, collide_error *error);

/* Sets `*more` to false to stop after this tick. */
typedef collide_status history_visitor(void *context, const store_tick *tick,
                                       const tick_report *report, bool *more, collide_error *error);

/* Visits the recorded ticks from `from` to `to`. Each report holds what `form` needs. */
collide_status history_walk(store_reader *reader, uint64_t from, uint64_t to,
                            const report_form *form, history_visitor *visit, void *context,
                            collide_error *error);

typedef struct history_range {
    store_info info;
    uint64_t from, to; /* as asked, within what is recorded; empty if `from` is above `to` */
    uint64_t start;    /* of this page */
} history_range;

/* Reads `from`, `to` and `cursor`, and holds the reader to the call's deadline. */
collide_status history_read_range(read_call *call, history_range *range);
/* Adds the `next` that makes a page start at `tick`. */
void history_put_next(read_call *call, const history_range *range, uint64_t tick);

#endif
