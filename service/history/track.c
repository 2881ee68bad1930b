#include "service/history/page.h"

const wire_field history_track_fields[] = {
    {.name = "body", .required = true},
    {.name = "from"},
    {.name = "to"},
    {.name = "limit"},
    {.name = "cursor"},
    {0},
};

static bool is_placed(const store_tick *tick, uint64_t id)
{
    collide_outcome outcome = tick->outcome;
    return narrow_to_id(&outcome.moved, id) > 0 || narrow_to_id(&outcome.spawned, id) > 0;
}

collide_status history_track(read_call *call)
{
    history_range range;
    page out;
    tick_scan scan = {.reader = call->reader, .mode = SCAN_WHILE_ALIVE, .subject = STORE_BODY};
    TRY(WIRE_FIELD(call->error, call->request, "body", wire_read_id, &scan.key));
    TRY(page_start(call, &out));
    TRY(history_read_range(call, &range));
    scan.next = range.start;
    scan.to = range.to;

    history_put_range(call, &range);
    wire_list track = wire_begin_list(wire_key(&call->reply, "track"));
    double precision = range.info.settings.precision;
    do {
        const store_tick *tick;
        collide_body body;
        TRY(scan_next(&scan, &tick, call->error));
        if (!tick)
            return COLLIDE_OK;
        if ((tick->outcome.tick == range.from || is_placed(tick, scan.key)) &&
            store_body(call->reader, scan.key, &body)) {
            wire_put_array(wire_item(&track), 3);
            wire_put_uint(track.buffer, tick->outcome.tick);
            wire_put_number(track.buffer, body.world_pos.x / precision);
            wire_put_number(track.buffer, body.world_pos.y / precision);
            out.entries++;
        }
    } while (!page_is_over(&out));
    if (scan.next <= range.to)
        history_put_next(call, &range, scan.next);
    return COLLIDE_OK;
}
