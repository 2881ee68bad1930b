/* From what people say to ids and ticks. */
#include "service/history/page.h"

#define IDS_A_PAGE 100000

const wire_field history_resolve_fields[] = {
    {.name = "tag"},
    {.name = "ids"},
    {.name = "at"},
    {.name = "time_ms"},
    {.name = "limit"},
    {.name = "cursor"},
    {0},
};

static collide_status resolve_tag(read_call *call, uint64_t at)
{
    char tag[COLLIDE_MAX_TAG_BYTES + 1];
    page limits;
    cursor place = {0};
    TRY(WIRE_FIELD(call->error, call->request, "tag", wire_read_string, tag, sizeof tag));
    TRY(page_start(call, &limits));
    TRY(cursor_read(call, &place));

    size_t max = limits.limit < IDS_A_PAGE ? limits.limit : IDS_A_PAGE;
    tag_search search = {tag, !wire_get(call->request, "at"), place.numbers[0], max + 1};
    collide_ids ids;
    if (!search.ever)
        TRY(store_seek(call->reader, at, call->error));
    TRY(store_find_tag(call->reader, &search, &ids, call->error));
    if (ids.count > max)
        cursor_put(call, (cursor){{ids.items[--ids.count]}}, 0, 0);
    wire_put_ids(wire_key(&call->reply, "ids"), ids);
    return COLLIDE_OK;
}

static void write_tag(const wire_list *tags, uint64_t id, const char *tag)
{
    wire_put_array(wire_item(tags), 2);
    wire_put_uint(tags->buffer, id);
    wire_put_text(tags->buffer, tag);
}

static collide_status resolve_ids(read_call *call, uint64_t at)
{
    collide_ids asked = {0};
    TRY(WIRE_FIELD(call->error, call->request, "ids", wire_read_ids, call->arena, &asked));
    if (asked.count > IDS_A_PAGE)
        return wire_in_field(
            refuse(call->error, COLLIDE_LIMIT, "must have at most %d entries", IDS_A_PAGE), "ids",
            call->error);
    uint64_t *ids = (uint64_t *)asked.items;
    size_t count = ids_sort(ids, asked.count), gone = 0;

    /* The living first, since looking up the others moves the reader. */
    TRY(store_seek(call->reader, at, call->error));
    wire_list tags = wire_begin_list(wire_key(&call->reply, "tags"));
    for (size_t i = 0; i < count; i++) {
        collide_body body;
        if (!store_body(call->reader, ids[i], &body))
            ids[gone++] = ids[i];
        else if (body.tag)
            write_tag(&tags, body.id, body.tag);
    }
    for (size_t i = 0; i < gone; i++) {
        char tag[COLLIDE_MAX_TAG_BYTES + 1];
        TRY(store_find_lost_tag(call->reader, ids[i], at, tag, call->error));
        if (tag[0])
            write_tag(&tags, ids[i], tag);
    }
    return COLLIDE_OK;
}

static collide_status resolve_time(read_call *call)
{
    uint64_t time_ms = 0, tick;
    TRY(WIRE_FIELD(call->error, call->request, "time_ms", wire_read_id, &time_ms));
    TRY(store_find_time(call->reader, &time_ms, &tick, call->error));
    wire_put_uint(wire_key(&call->reply, "tick"), tick);
    wire_put_uint(wire_key(&call->reply, "time_ms"), time_ms);
    return COLLIDE_OK;
}

collide_status history_resolve(read_call *call)
{
    store_info info;
    uint64_t at;
    TRY(history_begin(call, &info));
    TRY(history_read_at(call, &info, &at));
    wire_put_uint(wire_key(&call->reply, "first_tick"), info.first_tick);
    wire_put_uint(wire_key(&call->reply, "last_tick"), info.tick);
    wire_put_bool(wire_key(&call->reply, "finished"), info.finished_ms > 0);
    epoch_tick_write(&call->reply, &call->origin);
    if (wire_get(call->request, "tag"))
        TRY(resolve_tag(call, at));
    if (wire_get(call->request, "ids"))
        TRY(resolve_ids(call, at));
    return wire_get(call->request, "time_ms") ? resolve_time(call) : COLLIDE_OK;
}
