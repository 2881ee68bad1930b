#include "service/history/page.h"

#include "proto/codec/entries.h"

#define RECORDS_AT_A_TIME 1024

const wire_field history_state_fields[] = {{.name = "at"},    {.name = "before"}, {.name = "ids"},
                                           {.name = "limit"}, {.name = "cursor"}, {0}};

enum stage { STAGE_BODIES, STAGE_CONTACTS, STAGE_DONE };

typedef struct state_page {
    page page;
    store_reader *reader;
    uint32_t precision;
    bool whole;
    collide_ids ids; /* rising */
    uint64_t stage;
    uint64_t a, b; /* the next body's id, or the next contact's pair */
    uint64_t passed;
} state_page;

static bool is_wanted(const state_page *out, uint64_t id)
{
    collide_ids found = out->ids;
    return out->whole || narrow_to_id(&found, id) > 0;
}

static void write_body(state_page *out, const wire_list *list, const collide_body *body)
{
    body_write(wire_item(list), body, out->precision);
    out->page.entries++;
}

static void write_named_bodies(state_page *out, const wire_list *list)
{
    for (size_t i = 0; i < out->ids.count; i++) {
        collide_body body;
        uint64_t id = out->ids.items[i];
        if (id < out->a || !store_body(out->reader, id, &body))
            continue;
        out->a = id;
        if (page_is_full(&out->page))
            return;
        write_body(out, list, &body);
        out->a++;
    }
    out->stage = STAGE_CONTACTS;
    out->a = 0;
}

static collide_status write_all_bodies(state_page *out, const wire_list *list, collide_error *error)
{
    for (collide_bodies bodies = {.count = 1}; bodies.count > 0;) {
        TRY(store_bodies(out->reader, out->a, RECORDS_AT_A_TIME, &bodies, error));
        for (size_t i = 0; i < bodies.count; i++, out->a++, out->passed++) {
            out->a = bodies.items[i].id;
            if (page_is_full(&out->page))
                return COLLIDE_OK;
            write_body(out, list, &bodies.items[i]);
        }
    }
    out->stage = STAGE_CONTACTS;
    out->a = 0;
    return COLLIDE_OK;
}

static collide_status write_contacts(state_page *out, const wire_list *list, collide_error *error)
{
    for (collide_contacts open = {.count = 1}; open.count > 0;) {
        TRY(store_contacts(out->reader, out->a, out->b, RECORDS_AT_A_TIME, &open, error));
        for (size_t i = 0; i < open.count; i++, out->b++, out->passed++) {
            out->a = open.items[i].a;
            out->b = open.items[i].b;
            if (!is_wanted(out, out->a) && !is_wanted(out, out->b))
                continue;
            if (page_is_full(&out->page))
                return COLLIDE_OK;
            collide_contact contact;
            TRY(history_measure(out->reader, open.items[i], &contact, error));
            continue_entries.write(wire_item(list), &contact, out->precision);
            out->page.entries++;
        }
    }
    out->stage = STAGE_DONE;
    return COLLIDE_OK;
}

static collide_status find_place(read_call *call, const store_info *info, state_page *out)
{
    uint64_t tick;
    bool before = false;
    TRY(WIRE_FIELD(call->error, call->request, "before", wire_read_bool, &before));
    if (!wire_get(call->request, "cursor")) {
        TRY(history_read_at(call, info, &tick));
        tick -= before && tick > 0;
        TRY(store_seek(call->reader, tick, call->error));
        return store_check_hash(call->reader, call->error);
    }
    cursor place = {0};
    TRY(cursor_read(call, &place));
    tick = place.numbers[0];
    out->stage = place.numbers[1];
    out->a = place.numbers[2];
    out->b = place.numbers[3];
    out->passed = place.numbers[4];
    if (out->stage >= STAGE_DONE)
        return cursor_refuse(call);
    TRY(store_check_recorded(call->reader, tick + before, call->error));
    return store_seek(call->reader, tick, call->error);
}

collide_status history_state(read_call *call)
{
    store_info info;
    state_page out = {.reader = call->reader, .whole = !wire_get(call->request, "ids")};
    TRY(WIRE_FIELD(call->error, call->request, "ids", wire_read_ids, call->arena, &out.ids));
    TRY(page_start(call, &out.page));
    TRY(history_begin(call, &info));
    /* The latest state has no deadline, as it would have none if the world were loaded. */
    bool is_latest = !wire_get(call->request, "at") && !wire_get(call->request, "cursor");
    if (is_latest)
        store_reader_limit(call->reader, NULL, NULL);
    TRY(find_place(call, &info, &out));
    out.ids.count = ids_sort((uint64_t *)out.ids.items, out.ids.count);
    out.precision = info.settings.precision;

    store_state state = store_reached(call->reader);
    if (is_latest &&
        (out.whole ? state.bodies + state.contacts : out.ids.count) <= SMALL_STATE_ENTRIES)
        out.page.max_bytes = SIZE_MAX;
    wire_put_uint(wire_key(&call->reply, "tick"), state.tick);
    wire_put_hash(wire_key(&call->reply, "hash"), state.hash);
    wire_list bodies = wire_begin_list(wire_key(&call->reply, "bodies"));
    if (out.stage == STAGE_BODIES && out.whole)
        TRY(write_all_bodies(&out, &bodies, call->error));
    else if (out.stage == STAGE_BODIES)
        write_named_bodies(&out, &bodies);
    wire_list contacts = wire_begin_list(wire_key(&call->reply, "contacts"));
    if (out.stage == STAGE_CONTACTS)
        TRY(write_contacts(&out, &contacts, call->error));
    if (out.stage != STAGE_DONE)
        cursor_put(call, (cursor){{state.tick, out.stage, out.a, out.b, out.passed}}, out.passed,
                   state.bodies + state.contacts);
    return COLLIDE_OK;
}
