/* Publishes recorded ticks again, under topics of their own. */
#include "service/history/page.h"
#include "service/ops/ops.h"
#include "service/worlds/state.h"

enum { MAX_TICKS_IN_A_PAGE = 1000 };

typedef struct replay {
    read_call *call;
    streams streams;
    uint64_t limit, ticks, stop_ns;
} replay;

static collide_status publish_again(void *context, const store_tick *row, const tick_report *report,
                                    bool *more, collide_error *error)
{
    replay *run = context;
    (void)row, (void)error;
    streams_publish(&run->streams, &run->call->service->publisher, report, 1);
    *more = ++run->ticks < run->limit && run->call->now_ns() < run->stop_ns;
    return COLLIDE_OK;
}

collide_status op_replay(read_call *call)
{
    history_range range;
    replay run = {
        .call = call,
        .streams = {.world_name = call->world, .origin = call->origin, .replay = true},
        .limit = 1,
        .stop_ns = call->deadline_ns - READ_DEADLINE_MS * NS_PER_MS / 2,
    };
    TRY(WIRE_FIELD(call->error, call->request, "limit", wire_read_uint, 1, MAX_TICKS_IN_A_PAGE,
                   &run.limit));
    TRY(history_read_range(call, &range));

    streams_refresh(&run.streams, &call->service->publisher);
    if (range.start > range.from)
        streams_skip(&run.streams, range.start - 1);
    report_form form = {.want = run.streams.want | WANT_TIME_MS};
    collide_status status = COLLIDE_OK;
    if (range.start <= range.to)
        status = history_walk(call->reader, range.start, range.to, &form, publish_again, &run,
                              call->error);
    size_t topics = run.streams.open.count;
    streams_free(&run.streams);
    TRY(status);

    history_put_range(call, &range);
    wire_put_uint(wire_key(&call->reply, "ticks"), run.ticks);
    if (run.ticks > 0)
        wire_put_uint(wire_key(&call->reply, "tick"), range.start + run.ticks - 1);
    wire_put_number(wire_key(&call->reply, "tick_rate"), range.info.settings.tick_rate);
    wire_put_uint(wire_key(&call->reply, "topics"), topics);
    if (range.start + run.ticks <= range.to)
        history_put_next(call, &range, range.start + run.ticks);
    return COLLIDE_OK;
}
