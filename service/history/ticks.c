#include "service/history/page.h"

#include "proto/codec/commands.h"

const wire_field history_ticks_fields[] = {
    {.name = "from"},  {.name = "to"},     {.name = "want"},  {.name = "body"},   {.name = "pair"},
    {.name = "layer"}, {.name = "packed"}, {.name = "limit"}, {.name = "cursor"}, {0},
};

typedef struct ticks_page {
    page page;
    report_form form;
    wire_list ticks;
    wire_buffer draft; /* a filtered tick is sent only if it proves to hold something */
} ticks_page;

static void write_commands(wire_buffer *out, const store_tick *tick, const collide_outcome *shown,
                           uint32_t precision)
{
    wire_map commands = wire_begin_map(out);
    wire_put_number(wire_key(&commands, "dt"), shown->dt);
    wire_put_array(wire_key(&commands, "batches"), tick->commands.batches.count);
    for (size_t i = 0; i < tick->commands.batches.count; i++) {
        wire_map batch = wire_begin_map(out);
        batch_write(&batch, &tick->commands.batches.items[i], precision);
    }
    intents_write(wire_key(&commands, "move"), shown->move, precision);
    intents_write(wire_key(&commands, "push"), shown->push, precision);
    wire_put_ids(wire_key(&commands, "drop_through"), tick->commands.drop_through);
    wire_put_array(wire_key(&commands, "sources"), tick->sources.count);
    for (size_t i = 0; i < tick->sources.count; i++) {
        wire_put_array(out, 2);
        wire_put_text(out, tick->sources.items[i].name);
        wire_put_uint(out, tick->sources.items[i].seq);
    }
}

/* Returns how many of their entries name the filter's body. */
static size_t write_extras(const wire_map *out, const store_tick *tick, const report_form *form,
                           uint32_t precision)
{
    collide_outcome shown = tick->outcome;
    query_list queries = {tick->queries.items, tick->queries.count};
    bool by_body = form->filter.type == FILTER_BODY;
    size_t entries = 0;
    if (by_body) {
        narrow_to_id(&shown.move, form->filter.value);
        narrow_to_id(&shown.push, form->filter.value);
    }
    if (form->want & WANT_COMMANDS) {
        write_commands(wire_key(out, "commands"), tick, &shown, precision);
        entries += shown.move.count + shown.push.count;
    }
    if (form->want & WANT_QUERIES)
        queries_write(wire_key(out, "queries"), queries, precision);
    if (form->want & WANT_RESULTS)
        results_write(wire_key(out, "results"), queries, tick->results, precision);
    return by_body ? entries : 0;
}

static collide_status write_tick(void *context, const store_tick *tick, const tick_report *report,
                                 bool *more, collide_error *error)
{
    ticks_page *out = context;
    out->draft.size = 0;
    wire_map entry = wire_begin_map(&out->draft);
    size_t entries = report_write(&entry, report, &out->form);
    entries += write_extras(&entry, tick, &out->form, report->precision);
    if (out->draft.failed)
        return out_of_memory(error);
    if (entries > 0 || out->form.filter.type == FILTER_NONE) {
        wire_put_raw(wire_item(&out->ticks), out->draft.data, out->draft.size);
        out->page.entries++;
    }
    *more = !page_is_over(&out->page);
    return COLLIDE_OK;
}

static bool marks_name_body(store_bytes marks, uint64_t id)
{
    return marks_select((wire_bytes){marks.data, marks.size}, id, NULL) > 0;
}

static tick_scan plan_scan(store_reader *reader, const history_range *range,
                           const report_form *form)
{
    const uint32_t of_contacts =
        WANT_HITS | WANT_BEGIN | WANT_CONTINUE | WANT_END | WANT_GROUND | WANT_MARKS | WANT_TIME_MS;
    bool by_pair = form->filter.type == FILTER_PAIR;
    bool touching = by_pair || (form->filter.type == FILTER_BODY && !(form->want & ~of_contacts));
    return (tick_scan){
        .reader = reader,
        .next = range->start,
        .to = range->to,
        .mode = touching ? SCAN_WHILE_TOUCHING : SCAN_ALL,
        .subject = by_pair ? STORE_PAIR : STORE_BODY,
        .key = form->filter.value,
        .marks_matter = !by_pair && form->want & WANT_MARKS ? marks_name_body : NULL,
    };
}

collide_status history_ticks(read_call *call)
{
    history_range range;
    ticks_page out = {.form.want = WANT_TICKS_DEFAULT};
    TRY(WIRE_FIELD(call->error, call->request, "want", want_read, WANT_ANY, &out.form.want));
    TRY(WIRE_FIELD(call->error, call->request, "packed", wire_read_bool, &out.form.packed));
    TRY(filter_read(call->request, &out.form.filter, call->error));
    TRY(page_start(call, &out.page));
    TRY(history_read_range(call, &range));

    history_put_range(call, &range);
    out.ticks = wire_begin_list(wire_key(&call->reply, "ticks"));
    tick_scan scan = plan_scan(call->reader, &range, &out.form);
    collide_status status = history_scan(&scan, &out.form, write_tick, &out, call->error);
    wire_buffer_free(&out.draft);
    if (!status && scan.next <= range.to)
        history_put_next(call, &range, scan.next);
    return status;
}
