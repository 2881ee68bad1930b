/* A logged state as the bytes that collide_world_restore() takes, whole or in part. */
#include "proto/model/saved.h"
#include "service/core/geometry/shape.h"
#include "service/history/page.h"

const wire_field history_snapshot_fields[] = {
    {.name = "at"}, {.name = "ids"}, {.name = "area"}, {0}};

typedef struct selection {
    collide_ids ids;
    bool has_area;
    aabb area;
    collide_bodies bodies; /* all of them, by id */
    bool *is_chosen;       /* for each of those */
    uint64_t count;
} selection;

static collide_status area_read(const wire_value *value, uint32_t precision, selection *out,
                                collide_error *error)
{
    static const wire_field fields[] = {
        {.name = "pos", .required = true}, {.name = "size", .required = true}, {0}};
    if (!value)
        return COLLIDE_OK;
    collide_vec pos, size;
    TRY(wire_read_fields(value, fields, NULL, error));
    TRY(WIRE_FIELD(error, value, "pos", point_read, precision, &pos));
    TRY(WIRE_FIELD(error, value, "size", size_read, precision, &size));
    const vec2 min =
        vec2_saturated((vec2l){(int64_t)pos.x - size.x / 2, (int64_t)pos.y - size.y / 2});
    const vec2 max = vec2_saturated(vec2l_add(vec2l_of(min), vec2l_of(size)));
    out->has_area = true;
    out->area = (aabb){min.x, min.y, max.x, max.y};
    return COLLIDE_OK;
}

/* Its place among the bodies, or their count. */
static size_t find_body(const selection *from, uint64_t id)
{
    collide_bodies found = from->bodies;
    return narrow_to_id(&found, id) > 0 ? (size_t)(found.items - from->bodies.items)
                                        : from->bodies.count;
}

/* A child cannot exist without its parent. */
static void choose_with_ancestors(selection *chosen, size_t at)
{
    for (; at < chosen->bodies.count && !chosen->is_chosen[at]; chosen->count++) {
        chosen->is_chosen[at] = true;
        const uint64_t parent = chosen->bodies.items[at].parent;
        at = parent == COLLIDE_NO_ID ? chosen->bodies.count : find_body(chosen, parent);
    }
}

static bool is_in_area(const collide_body *body, aabb area)
{
    const aabb box = aabb_moved(shape_bounds(body), vec2l_of(body->world_pos));
    return box.x0 <= area.x1 && area.x0 <= box.x1 && box.y0 <= area.y1 && area.y0 <= box.y1;
}

/* Narrows the two lists to the chosen bodies, and the contacts among them. */
static collide_status narrow(selection *chosen, wire_document *memory, collide_bodies *bodies,
                             collide_contacts *contacts, collide_error *error)
{
    chosen->bodies = *bodies;
    if (!(chosen->is_chosen = wire_allocate(memory, bodies->count + 1, sizeof(bool))))
        return out_of_memory(error);
    memset(chosen->is_chosen, 0, (bodies->count + 1) * sizeof(bool));
    for (size_t i = 0; i < chosen->ids.count; i++)
        choose_with_ancestors(chosen, find_body(chosen, chosen->ids.items[i]));
    for (size_t i = 0; chosen->has_area && i < bodies->count; i++) {
        if (is_in_area(&bodies->items[i], chosen->area))
            choose_with_ancestors(chosen, i);
    }

    collide_body *kept = wire_allocate(memory, chosen->count, sizeof *kept);
    collide_contact *among = wire_allocate(memory, contacts->count, sizeof *among);
    if (!kept || !among)
        return out_of_memory(error);
    size_t count = 0;
    for (size_t i = 0; i < bodies->count; i++) {
        if (chosen->is_chosen[i])
            kept[count++] = bodies->items[i];
    }
    *bodies = (collide_bodies){kept, count};
    count = 0;
    for (const collide_contact *c = contacts->items; c != array_end(contacts); c++) {
        if (chosen->is_chosen[find_body(chosen, c->a)] &&
            chosen->is_chosen[find_body(chosen, c->b)])
            among[count++] = *c;
    }
    *contacts = (collide_contacts){among, count};
    return COLLIDE_OK;
}

static collide_status write_saved(read_call *call, saved_header header, collide_bodies bodies,
                                  collide_contacts contacts)
{
    byte_array bytes = {0};
    saved_writer writer;
    header.bodies = bodies.count;
    header.contacts = contacts.count;
    saved_write_header(&writer, &bytes, &header);
    for (size_t i = 0; i < bodies.count; i++)
        saved_write_body(&writer, &bodies.items[i]);
    for (size_t i = 0; i < contacts.count; i++)
        saved_write_contact(&writer, &contacts.items[i]);
    const bool is_written = saved_write_end(&writer);
    if (is_written)
        wire_put_bin(wire_key(&call->reply, "data"), bytes.items, bytes.count);
    array_free(&bytes);
    return is_written ? COLLIDE_OK : out_of_memory(call->error);
}

collide_status history_snapshot(read_call *call)
{
    store_info info;
    selection chosen = {0};
    uint64_t tick;
    TRY(history_begin(call, &info));
    TRY(WIRE_FIELD(call->error, call->request, "ids", wire_read_ids, call->arena, &chosen.ids));
    TRY(WIRE_FIELD(call->error, call->request, "area", area_read, info.settings.precision,
                   &chosen));
    /* The latest state has no deadline, as with `state`. */
    if (!wire_get(call->request, "at"))
        store_reader_limit(call->reader, NULL, NULL);
    TRY(history_read_at(call, &info, &tick));
    TRY(store_seek(call->reader, tick, call->error));
    TRY(store_check_hash(call->reader, call->error));

    const saved_header header = {
        .tick = tick,
        .tick_rate = info.settings.tick_rate,
        .precision = info.settings.precision,
        .down = info.settings.down,
        .is_partial = chosen.has_area || wire_get(call->request, "ids"),
    };
    collide_bodies bodies;
    collide_contacts contacts;
    TRY(store_bodies(call->reader, 0, SIZE_MAX, &bodies, call->error));
    TRY(store_contacts(call->reader, 0, 0, SIZE_MAX, &contacts, call->error));
    if (header.is_partial)
        TRY(narrow(&chosen, call->arena, &bodies, &contacts, call->error));
    wire_put_uint(wire_key(&call->reply, "tick"), tick);
    wire_put_hash(wire_key(&call->reply, "hash"), store_reached(call->reader).hash);
    return write_saved(call, header, bodies, contacts);
}
