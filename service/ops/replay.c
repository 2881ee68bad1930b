/* Publishes recorded ticks again, under topics of their own. */
#include "service/history/history.h"
#include "service/ops/ops.h"

enum { MOST_TICKS_IN_A_PAGE = 1000 };

typedef struct replay {
    read_call *call;
    streams outlets;
    uint64_t limit, ticks, stop_ns;
} replay;

static collide_status publish_again(void *context, const store_tick *row, const tick_report *report,
                                    bool *more, collide_error *error)
{
    replay *page = context;
    (void)row, (void)error;
    streams_publish(&page->outlets, page->call->service, report, 1);
    *more = ++page->ticks < page->limit && page->call->now_ns() < page->stop_ns;
    return COLLIDE_OK;
}

collide_status op_replay(read_call *call)
{
    history_range range;
    replay page = {
        .call = call,
        .outlets = {.world_name = call->world, .epoch = call->epoch, .replay = true},
        .limit = 1,
        .stop_ns = call->deadline_ns - READ_DEADLINE_MS * NS_PER_MS / 2,
    };
    TRY(WIRE_FIELD(call->error, call->request, "limit", wire_read_uint, 1, MOST_TICKS_IN_A_PAGE,
                   &page.limit));
    TRY(history_read_range(call, &range));

    streams_refresh(&page.outlets, call->service);
    if (range.start > range.from)
        streams_skip(&page.outlets, range.start - 1);
    /* Any layer will do: the filter only asks for reports that know their bodies' layers. */
    report_form form = {.want = page.outlets.want | WANT_TIME_MS, .filter.type = FILTER_LAYER};
    collide_status status = COLLIDE_OK;
    if (range.start <= range.to)
        status = history_walk(call->reader, range.start, range.to, &form, publish_again, &page,
                              call->error);
    size_t topics = page.outlets.open.count;
    streams_free(&page.outlets);
    TRY(status);

    wire_put_uint(wire_key(&call->reply, "ticks"), page.ticks);
    if (page.ticks > 0)
        wire_put_uint(wire_key(&call->reply, "tick"), range.start + page.ticks - 1);
    wire_put_number(wire_key(&call->reply, "tick_rate"), range.info.settings.tick_rate);
    wire_put_uint(wire_key(&call->reply, "topics"), topics);
    if (range.start + page.ticks <= range.to)
        history_put_next(call, &range, range.start + page.ticks);
    return COLLIDE_OK;
}
