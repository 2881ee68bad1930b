/* Logged ticks as the reports that a step or a topic would have made of them. */
#include "service/history/page.h"

#include "proto/base/array.h"
#include "store/sqlite/ground.h"

#include <collide/world.h>

typedef ARRAY(collide_contact) contact_array;

collide_status history_measure(store_reader *reader, collide_contact open,
                               collide_contact *measured, collide_error *error)
{
    collide_body a, b;
    *measured = open;
    if (store_body(reader, open.a, &a) && store_body(reader, open.b, &b) &&
        !collide_pair_measure_cached(store_shape_cache(reader), &a, &b, measured))
        return out_of_memory(error);
    if (open.brief) {
        measured->normal = open.normal;
        measured->depth = open.depth;
    }
    return COLLIDE_OK;
}

static uint32_t layer_of(const void *reader, uint64_t id)
{
    collide_body body;
    return store_body(reader, id, &body) ? body.layer : store_despawned_layer(reader, id);
}

/* Saves measuring what the filter would throw away. */
static bool may_pass(report_filter filter, const collide_contact *contact)
{
    if (filter.type == FILTER_BODY)
        return contact->a == filter.value || contact->b == filter.value;
    return filter.type != FILTER_PAIR || collide_pair_hash(contact->a, contact->b) == filter.value;
}

static collide_status list_continuing(store_reader *reader, report_filter filter,
                                      contact_array *measured, collide_error *error)
{
    collide_contacts open;
    TRY(store_contacts(reader, 0, 0, SIZE_MAX, &open, error));
    uint64_t tick = store_reached(reader).tick;
    measured->count = 0;
    for (size_t i = 0; i < open.count; i++) {
        if (open.items[i].since >= tick || !may_pass(filter, &open.items[i]))
            continue;
        collide_contact contact;
        TRY(history_measure(reader, open.items[i], &contact, error));
        if (!array_push(measured, contact))
            return out_of_memory(error);
    }
    return COLLIDE_OK;
}

collide_status history_scan(tick_scan *scan, const report_form *form, history_visitor *visit,
                            void *context, collide_error *error)
{
    store_info info;
    contact_array contacts = {0};
    ground_array ground = {0};
    const uint64_t about = form->filter.type == FILTER_BODY ? form->filter.value : COLLIDE_NO_ID;
    const store_tick *tick;
    collide_status status = store_reader_info(scan->reader, &info, error);
    for (bool more = true; !status && more;) {
        status = scan_next(scan, &tick, error);
        if (!status && tick && form->want & WANT_CONTINUE)
            status = list_continuing(scan->reader, form->filter, &contacts, error);
        if (!status && tick && form->want & WANT_GROUND)
            status = store_ground(scan->reader, info.settings.down, about, &ground, error);
        if (status || !tick)
            break;
        tick_report report = {
            .outcome = &tick->outcome,
            .precision = info.settings.precision,
            .time_ms = tick->time_ms,
            .contacts = {contacts.items, contacts.count},
            .ground = {ground.items, ground.count},
            .marks = {tick->marks.data, tick->marks.size},
            .mark_count = tick->mark_count,
            .layer_of = layer_of,
            .context = scan->reader,
        };
        status = visit(context, tick, &report, &more, error);
    }
    array_free(&contacts);
    array_free(&ground);
    return status;
}

collide_status history_walk(store_reader *reader, uint64_t from, uint64_t to,
                            const report_form *form, history_visitor *visit, void *context,
                            collide_error *error)
{
    tick_scan scan = {.reader = reader, .next = from, .to = to};
    return history_scan(&scan, form, visit, context, error);
}
