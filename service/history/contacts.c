#include "service/history/page.h"

#define CONTACTS_A_PAGE 50000

const wire_field history_contacts_fields[] = {
    {.name = "from"},
    {.name = "to"},
    {.name = "body"},
    {.name = "pair"},
    {.name = "limit"},
    {.name = "cursor"},
    {0},
};

static void write_span(wire_buffer *out, const store_span *span)
{
    wire_put_map(out, 5);
    wire_put_text(out, "pair");
    wire_put_hash(out, collide_pair_hash(span->a, span->b));
    wire_put_text(out, "a");
    wire_put_uint(out, span->a);
    wire_put_text(out, "b");
    wire_put_uint(out, span->b);
    wire_put_text(out, "begin");
    wire_put_uint(out, span->begin);
    wire_put_text(out, "end");
    if (span->end == STORE_OPEN)
        wire_put_nil(out);
    else
        wire_put_uint(out, span->end);
}

collide_status history_contacts(read_call *call)
{
    history_range range;
    report_filter filter;
    page limits;
    cursor place = {0};
    TRY(filter_read(call->request, &filter, call->error));
    TRY(page_start(call, &limits));
    TRY(history_read_range(call, &range));
    TRY(cursor_read(call, &place));

    size_t max = limits.limit < CONTACTS_A_PAGE ? limits.limit : CONTACTS_A_PAGE;
    store_search search = {
        .subject = filter.type == FILTER_BODY   ? STORE_BODY
                   : filter.type == FILTER_PAIR ? STORE_PAIR
                                                : STORE_ANY,
        .key = filter.value,
        .from = range.from,
        .to = range.to,
        .min = {.begin = place.numbers[2], .a = place.numbers[3], .b = place.numbers[4]},
        .limit = max + 1, /* the one over is where the next page starts */
    };
    store_spans spans;
    TRY(store_find_contacts(call->reader, &search, &spans, call->error));

    history_put_range(call, &range);
    size_t count = spans.count < max ? spans.count : max;
    wire_put_array(wire_key(&call->reply, "contacts"), count);
    for (size_t i = 0; i < count; i++)
        write_span(call->reply.buffer, &spans.items[i]);
    if (spans.count > max) {
        store_span next = spans.items[max];
        cursor_put(call, (cursor){{range.from, range.to, next.begin, next.a, next.b}},
                   next.begin > range.from ? next.begin - range.from : 0,
                   range.to - range.from + 1);
    }
    return COLLIDE_OK;
}
