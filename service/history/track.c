/* Where one body was: at each tick that moved it, or at a sample of the ticks. */
#include "service/history/page.h"

const wire_field history_track_fields[] = {
    {.name = "body", .required = true},
    {.name = "from"},
    {.name = "to"},
    {.name = "every"},
    {.name = "limit"},
    {.name = "cursor"},
    {0},
};

typedef struct track_page {
    page page;
    history_range range; /* its `start` moves on to that of the next page */
    uint64_t id;
    wire_list track;
} track_page;

static bool is_placed(const store_tick *tick, uint64_t id)
{
    collide_outcome outcome = tick->outcome;
    return narrow_to_id(&outcome.moved, id) > 0 || narrow_to_id(&outcome.spawned, id) > 0;
}

/* At the tick that the reader has reached, if the body is in the world. */
static void write_position(track_page *out)
{
    const store_reader *reader = out->page.call->reader;
    double precision = out->range.info.settings.precision;
    collide_body body;
    if (!store_body(reader, out->id, &body))
        return;
    wire_put_array(wire_item(&out->track), 3);
    wire_put_uint(out->track.buffer, store_reached(reader).tick);
    wire_put_number(out->track.buffer, body.world_pos.x / precision);
    wire_put_number(out->track.buffer, body.world_pos.y / precision);
    out->page.entries++;
}

static collide_status write_moves(track_page *out)
{
    read_call *call = out->page.call;
    tick_scan scan = {.reader = call->reader,
                      .next = out->range.start,
                      .to = out->range.to,
                      .mode = SCAN_WHILE_ALIVE,
                      .subject = STORE_BODY,
                      .key = out->id};
    const store_tick *tick;
    do {
        TRY(scan_next(&scan, &tick, call->error));
        if (tick && (tick->outcome.tick == out->range.from || is_placed(tick, out->id)))
            write_position(out);
    } while (tick && !page_is_over(&out->page));
    out->range.start = scan.next;
    return COLLIDE_OK;
}

/* Snapshots are closer where the world is busier. One tick from each of equal stretches gives those
 * times no more weight than the rest. */
static collide_status write_sample(track_page *out, uint64_t every)
{
    read_call *call = out->page.call;
    history_range *range = &out->range;
    for (bool more = true; more && range->start <= range->to; more = !page_is_over(&out->page)) {
        uint64_t last = range->to - range->start < every ? range->to : range->start + every - 1;
        uint64_t tick;
        TRY(store_find_snapshot(call->reader, range->start, last, &tick, call->error));
        TRY(store_seek(call->reader, tick, call->error));
        write_position(out);
        range->start = last + 1;
    }
    return COLLIDE_OK;
}

collide_status history_track(read_call *call)
{
    track_page out = {0};
    uint64_t every = 0;
    TRY(WIRE_FIELD(call->error, call->request, "body", wire_read_id, &out.id));
    TRY(WIRE_FIELD(call->error, call->request, "every", wire_read_uint, 1, COLLIDE_MAX_ID, &every));
    TRY(page_start(call, &out.page));
    TRY(history_read_range(call, &out.range));

    history_put_range(call, &out.range);
    out.track = wire_begin_list(wire_key(&call->reply, "track"));
    TRY(every ? write_sample(&out, every) : write_moves(&out));
    if (out.range.start <= out.range.to)
        history_put_next(call, &out.range, out.range.start);
    return COLLIDE_OK;
}
