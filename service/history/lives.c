/* When each body came and went, and what it was called. It reads only the heads of the rows, so its
 * cost does not grow with how much moved. */
#include "service/history/page.h"

#include "proto/model/fields.h"

#define BODIES_AT_A_TIME 1024

const wire_field history_lives_fields[] = {
    {.name = "from"},  {.name = "to"},     {.name = "present"},
    {.name = "limit"}, {.name = "cursor"}, {0},
};

/* A cursor's numbers after the range's three. */
enum { IS_LISTING_PRESENT = 3, NEXT_PRESENT_ID };

typedef struct lives_page {
    page page;
    wire_list events;
    history_range range;
} lives_page;

static void write_event(lives_page *out, uint64_t tick, uint64_t id, const char *event,
                        const collide_body *body)
{
    wire_buffer *entry = wire_item(&out->events);
    wire_put_array(entry, !body ? 3 : body->tag ? 5 : 4);
    wire_put_uint(entry, tick);
    wire_put_uint(entry, id);
    wire_put_text(entry, event);
    if (body)
        wire_put_text(entry, kind_names[body->kind]);
    if (body && body->tag)
        wire_put_text(entry, body->tag);
    out->page.entries++;
}

/* Leaves `*next_id` at the first body that did not fit, or at COLLIDE_NO_ID. */
static collide_status write_present(lives_page *out, uint64_t *next_id)
{
    read_call *call = out->page.call;
    TRY(store_seek(call->reader, out->range.from - 1, call->error));
    for (collide_bodies bodies = {.count = 1}; bodies.count > 0;) {
        TRY(store_bodies(call->reader, *next_id, BODIES_AT_A_TIME, &bodies, call->error));
        for (size_t i = 0; i < bodies.count; i++, ++*next_id) {
            *next_id = bodies.items[i].id;
            if (page_is_full(&out->page))
                return COLLIDE_OK;
            write_event(out, out->range.from, *next_id, "present", &bodies.items[i]);
        }
    }
    *next_id = COLLIDE_NO_ID;
    return COLLIDE_OK;
}

static collide_status write_changes(lives_page *out, uint64_t tick, const store_tick *head)
{
    ARRAY(uint64_t) ids = {0};
    bool has_room = true;
    for (size_t i = 0; i < head->commands.batches.count; i++) {
        const collide_batch *batch = &head->commands.batches.items[i];
        for (size_t j = 0; j < batch->set.count; j++)
            if (batch->set.items[j].fields & (COLLIDE_FIELD_TAG | COLLIDE_FIELD_KIND))
                has_room &= array_push(&ids, batch->set.items[j].body.id);
    }
    size_t count = ids.items ? ids_sort(ids.items, ids.count) : 0;
    for (size_t i = 0; i < count; i++) {
        collide_bodies changed = head->outcome.changed;
        if (narrow_to_id(&changed, ids.items[i]) > 0)
            write_event(out, tick, ids.items[i], "changed", changed.items);
    }
    array_free(&ids);
    return has_room ? COLLIDE_OK : out_of_memory(out->page.call->error);
}

static collide_status write_tick(lives_page *out, uint64_t tick)
{
    store_tick head;
    TRY(store_read_head(out->page.call->reader, tick, &head, out->page.call->error));
    const collide_outcome *outcome = &head.outcome;
    for (size_t i = 0; i < outcome->despawned.count; i++)
        write_event(out, tick, outcome->despawned.items[i], "despawned", NULL);
    for (size_t i = 0; i < outcome->spawned.count; i++)
        write_event(out, tick, outcome->spawned.items[i].id, "spawned", &outcome->spawned.items[i]);
    return write_changes(out, tick, &head);
}

collide_status history_lives(read_call *call)
{
    lives_page out;
    history_range *range = &out.range;
    bool present = false;
    TRY(WIRE_FIELD(call->error, call->request, "present", wire_read_bool, &present));
    TRY(page_start(call, &out.page));
    TRY(history_read_range(call, range));
    cursor place = {{range->from, range->to, range->from, present}};
    TRY(cursor_read(call, &place));

    history_put_range(call, range);
    out.events = wire_begin_list(wire_key(&call->reply, "lives"));
    if (place.numbers[IS_LISTING_PRESENT]) {
        TRY(write_present(&out, &place.numbers[NEXT_PRESENT_ID]));
        if (place.numbers[NEXT_PRESENT_ID] != COLLIDE_NO_ID) {
            cursor_put(call, place, 0, range->to - range->from + 1);
            return COLLIDE_OK;
        }
    }
    uint64_t tick = range->start;
    for (bool more = !page_is_full(&out.page); more && tick <= range->to; tick++) {
        TRY(write_tick(&out, tick));
        more = !page_is_over(&out.page);
    }
    if (tick <= range->to)
        history_put_next(call, range, tick);
    return COLLIDE_OK;
}
