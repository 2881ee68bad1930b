/* The game's own events. It reads only the rows that have any. */
#include "service/history/marks.h"

#include "proto/codec/entries.h"
#include "proto/codec/limits.h"
#include "service/history/page.h"
#include "service/sql/parsed_marks.h"

#include <string.h>

#define TICKS_BETWEEN_CLOCK_READS 4096

const wire_field history_marks_fields[] = {
    {.name = "from"},
    {.name = "to"},
    {.name = "type"},
    {.name = "positions"},
    {.name = "limit"},
    {.name = "cursor"},
    {0},
};

typedef struct chosen_mark {
    const wire_value *value;
    uint64_t body; /* the first that it names, if its position is wanted; or COLLIDE_NO_ID */
    bool has_pos;
    collide_vec pos;
} chosen_mark;

typedef struct marks_page {
    page page;
    history_range range;
    wire_list marks;
    bool has_type, wants_positions;
    char type[MAX_MARK_TYPE_BYTES + 1];
    parsed_marks parsed;
    ARRAY(chosen_mark) chosen;
} marks_page;

wire_map history_write_mark(wire_buffer *out, uint64_t tick, const wire_value *mark)
{
    static const wire_value nil = {.type = MSGPACK_OBJECT_NIL};
    const wire_value *type = wire_get(mark, "type"), *data = wire_get(mark, "data");
    wire_map entry = wire_begin_map(out);
    wire_put_uint(wire_key(&entry, "tick"), tick);
    wire_put_value(wire_key(&entry, "type"), type ? type : &nil);
    if (wire_get(mark, "bodies"))
        wire_put_value(wire_key(&entry, "bodies"), wire_get(mark, "bodies"));
    wire_put_value(wire_key(&entry, "data"), data ? data : &nil);
    return entry;
}

static bool is_wanted(const marks_page *out, const wire_value *mark)
{
    char type[sizeof out->type];
    const wire_value *logged = wire_get(mark, "type");
    return !out->has_type || (logged && !wire_read_string(logged, type, sizeof type, NULL) &&
                              strcmp(type, out->type) == 0);
}

static uint64_t first_body(const wire_value *mark)
{
    const wire_value *bodies = wire_get(mark, "bodies");
    bool names_one = bodies && bodies->type == MSGPACK_OBJECT_ARRAY && bodies->via.array.size > 0;
    return names_one ? bodies->via.array.ptr->via.u64 : COLLIDE_NO_ID;
}

static void note_position(store_reader *reader, chosen_mark *mark)
{
    collide_body body;
    if (mark->body != COLLIDE_NO_ID && store_body(reader, mark->body, &body)) {
        mark->has_pos = true;
        mark->pos = body.world_pos;
    }
}

/* A game marks what the last tick did, so a body that this one despawned is meant, even if another
 * has its id by the end. */
static collide_status note_positions(marks_page *out, uint64_t tick)
{
    read_call *call = out->page.call;
    const store_tick *made;
    bool any_names_one = false;
    for (size_t i = 0; i < out->chosen.count; i++)
        any_names_one |= out->chosen.items[i].body != COLLIDE_NO_ID;
    if (!any_names_one)
        return COLLIDE_OK;
    TRY(store_seek(call->reader, tick - 1, call->error));
    for (size_t i = 0; i < out->chosen.count; i++)
        note_position(call->reader, &out->chosen.items[i]);
    TRY(store_next(call->reader, &made, call->error));
    for (size_t i = 0; i < out->chosen.count; i++) {
        collide_ids despawned = made->outcome.despawned;
        if (narrow_to_id(&despawned, out->chosen.items[i].body) == 0)
            note_position(call->reader, &out->chosen.items[i]);
    }
    return COLLIDE_OK;
}

static collide_status write_tick(marks_page *out, const store_marks *logged)
{
    collide_error *error = out->page.call->error;
    TRY(marks_parse(&out->parsed, logged, error));
    out->chosen.count = 0;
    for (size_t i = 0; i < out->parsed.marks.count; i++) {
        const wire_value *value = &out->parsed.marks.items[i];
        chosen_mark mark = {value,
                            .body = out->wants_positions ? first_body(value) : COLLIDE_NO_ID};
        if (is_wanted(out, value) && !array_push(&out->chosen, mark))
            return out_of_memory(error);
    }
    TRY(note_positions(out, logged->tick));

    for (size_t i = 0; i < out->chosen.count; i++, out->page.entries++) {
        const chosen_mark *mark = &out->chosen.items[i];
        wire_map entry = history_write_mark(wire_item(&out->marks), logged->tick, mark->value);
        if (mark->has_pos)
            point_write(wire_key(&entry, "pos"), mark->pos, out->range.info.settings.precision);
    }
    return COLLIDE_OK;
}

static collide_status write_marks(marks_page *out)
{
    read_call *call = out->page.call;
    uint64_t tick = out->range.start, to = out->range.to;
    for (bool more = true; more && tick <= to; more = !page_is_over(&out->page)) {
        uint64_t last =
            to - tick > TICKS_BETWEEN_CLOCK_READS ? tick + TICKS_BETWEEN_CLOCK_READS : to;
        store_marks logged;
        TRY(store_find_marks(call->reader, tick, last, &logged, call->error));
        if (logged.tick != STORE_OPEN)
            TRY(write_tick(out, &logged));
        tick = (logged.tick == STORE_OPEN ? last : logged.tick) + 1;
    }
    if (tick <= to)
        history_put_next(call, &out->range, tick);
    return COLLIDE_OK;
}

collide_status history_marks(read_call *call)
{
    marks_page out = {.has_type = wire_get(call->request, "type") != NULL};
    TRY(WIRE_FIELD(call->error, call->request, "type", wire_read_string, out.type,
                   sizeof out.type));
    TRY(WIRE_FIELD(call->error, call->request, "positions", wire_read_bool, &out.wants_positions));
    TRY(page_start(call, &out.page));
    TRY(history_read_range(call, &out.range));

    history_put_range(call, &out.range);
    out.marks = wire_begin_list(wire_key(&call->reply, "marks"));
    collide_status status = write_marks(&out);
    marks_free(&out.parsed);
    array_free(&out.chosen);
    return status;
}
