/* How much happened when, from the rows' plain columns. */
#include "service/history/marks.h"
#include "service/history/page.h"
#include "service/sql/parsed_marks.h"

#include "proto/codec/limits.h"

#define USUAL_BUCKETS 200
#define MAX_BUCKETS 10000
#define MARKS_A_BUCKET 4
#define TICKS_BETWEEN_CLOCK_READS 4096

const wire_field history_timeline_fields[] = {
    {.name = "from"}, {.name = "to"}, {.name = "buckets"}, {.name = "cursor"}, {0}};

typedef struct bucket {
    const page *page;
    uint64_t from, to;
    store_summary total; /* its `tick` is the last added */
} bucket;

static uint64_t larger(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

static bool add_tick(void *context, const store_summary *tick)
{
    bucket *sum = context;
    store_summary *total = &sum->total;
    if (total->tick == 0)
        total->time_ms = tick->time_ms;
    total->tick = tick->tick;
    total->bodies = larger(total->bodies, tick->bodies);
    total->contacts = larger(total->contacts, tick->contacts);
    total->moved += tick->moved;
    total->hits += tick->hits;
    total->begins += tick->begins;
    total->ends += tick->ends;
    total->marks += tick->marks;

    /* A bucket too long for one page comes in parts. */
    bool stops =
        (tick->tick - sum->from + 1) % TICKS_BETWEEN_CLOCK_READS == 0 && page_is_over(sum->page);
    if (stops)
        sum->to = tick->tick;
    return !stops;
}

static void write_bucket(wire_buffer *out, const bucket *sum)
{
    wire_map entry = wire_begin_map(out);
    wire_put_uint(wire_key(&entry, "from"), sum->from);
    wire_put_uint(wire_key(&entry, "to"), sum->to);
    wire_put_uint(wire_key(&entry, "time_ms"), sum->total.time_ms);
    wire_put_uint(wire_key(&entry, "bodies"), sum->total.bodies);
    wire_put_uint(wire_key(&entry, "contacts"), sum->total.contacts);
    wire_put_uint(wire_key(&entry, "moved"), sum->total.moved);
    wire_put_uint(wire_key(&entry, "hits"), sum->total.hits);
    wire_put_uint(wire_key(&entry, "begins"), sum->total.begins);
    wire_put_uint(wire_key(&entry, "ends"), sum->total.ends);
    wire_put_uint(wire_key(&entry, "marks"), sum->total.marks);
}

static collide_status write_first_marks(read_call *call, const bucket *sum, const wire_list *out)
{
    parsed_marks parsed = {0};
    collide_status status = COLLIDE_OK;
    uint64_t left = sum->total.marks < MARKS_A_BUCKET ? sum->total.marks : MARKS_A_BUCKET;
    for (uint64_t from = sum->from; left > 0 && !status;) {
        store_marks logged;
        status = store_find_marks(call->reader, from, sum->to, &logged, call->error);
        if (status || logged.tick == STORE_OPEN)
            break;
        status = marks_parse(&parsed, &logged, call->error);
        for (size_t i = 0; i < parsed.marks.count && left > 0; i++, left--)
            history_write_mark(wire_item(out), logged.tick, &parsed.marks.items[i]);
        from = logged.tick + 1;
    }
    marks_free(&parsed);
    return status;
}

static collide_status write_buckets(const page *out, history_range *range, uint64_t width,
                                    const wire_list *marks)
{
    read_call *call = out->call;
    wire_list buckets = wire_begin_list(wire_key(&call->reply, "buckets"));
    for (bool more = true; more && range->start <= range->to;) {
        uint64_t last = range->start + (width - 1 - (range->start - range->from) % width);
        bucket sum = {.page = out, .from = range->start, .to = last < range->to ? last : range->to};
        TRY(store_summarise(call->reader, sum.from, sum.to, add_tick, &sum, call->error));
        write_bucket(wire_item(&buckets), &sum);
        TRY(write_first_marks(call, &sum, marks));
        range->start = sum.to + 1;
        more = !page_is_over(out) && marks->buffer->size < PAGE_BYTES;
    }
    return marks->buffer->failed ? out_of_memory(call->error) : COLLIDE_OK;
}

collide_status history_timeline(read_call *call)
{
    history_range range;
    page out;
    uint64_t buckets = USUAL_BUCKETS;
    TRY(WIRE_FIELD(call->error, call->request, "buckets", wire_read_uint, 1, MAX_BUCKETS,
                   &buckets));
    TRY(page_start(call, &out));
    TRY(history_read_range(call, &range));
    uint64_t width = range.to > range.from ? (range.to - range.from) / buckets + 1 : 1;
    history_put_range(call, &range);
    wire_put_uint(wire_key(&call->reply, "bucket_ticks"), width);

    wire_buffer aside = {0};
    wire_list marks = wire_begin_list(&aside);
    collide_status status = write_buckets(&out, &range, width, &marks);
    if (!status)
        wire_put_raw(wire_key(&call->reply, "marks"), aside.data, aside.size);
    wire_buffer_free(&aside);
    if (!status && range.start <= range.to)
        history_put_next(call, &range, range.start);
    return status;
}
