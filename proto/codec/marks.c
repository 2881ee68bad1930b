#include "proto/codec/marks.h"

#include "proto/codec/opaque.h"

/* ---- From a request ---- */

static collide_status bodies_copy(const wire_value *value, wire_buffer *out, collide_error *error)
{
    wire_values ids = {0};
    TRY(wire_read_list(value, &ids, error));
    if (ids.count > MAX_MARK_BODIES)
        return refuse(error, COLLIDE_LIMIT, "must have at most %d ids", MAX_MARK_BODIES);
    wire_put_array(out, ids.count);
    for (size_t i = 0; i < ids.count; i++) {
        uint64_t id = 0;
        TRY(wire_in_item(wire_read_id(&ids.items[i], &id, error), i, error));
        wire_put_uint(out, id);
    }
    return COLLIDE_OK;
}

static collide_status mark_read(const wire_value *value, wire_buffer *marks, collide_error *error)
{
    static const wire_field fields[] = {
        {.name = "type", .required = true}, {.name = "bodies"}, {.name = "data"}, {0}};
    wire_bytes type = {0};
    wire_values bodies = {0};
    TRY(wire_read_fields(value, fields, NULL, error));
    TRY(WIRE_FIELD(error, value, "type", wire_read_text, MAX_MARK_TYPE_BYTES, &type));
    TRY(WIRE_FIELD(error, value, "bodies", wire_read_list, &bodies));
    bool has_bodies = bodies.count > 0, has_data = wire_get(value, "data") != NULL;
    wire_put_map(marks, 1 + (size_t)has_bodies + (size_t)has_data);
    wire_put_text(marks, "type");
    wire_put_sized_text(marks, type.data, type.size);
    if (has_bodies) {
        wire_put_text(marks, "bodies");
        TRY(WIRE_FIELD(error, value, "bodies", bodies_copy, marks));
    }
    if (!has_data)
        return COLLIDE_OK;
    wire_put_text(marks, "data");
    return WIRE_FIELD(error, value, "data", opaque_copy, MAX_MARK_BYTES, marks);
}

collide_status marks_read(const wire_value *value, wire_buffer *marks, size_t *count,
                          collide_error *error)
{
    wire_values list = {0};
    TRY(wire_read_list(value, &list, error));
    if (*count + list.count > MAX_MARKS)
        return refuse(error, COLLIDE_LIMIT, "must have at most %d entries in a tick", MAX_MARKS);
    for (size_t i = 0; i < list.count; i++)
        TRY(wire_in_item(mark_read(&list.items[i], marks, error), i, error));
    if (marks->failed)
        return out_of_memory(error);
    *count += list.count;
    return COLLIDE_OK;
}

/* ---- As they are logged ---- */

bool marks_take(wire_bytes *marks, logged_mark *mark)
{
    static const char bodies_key[] = "\246bodies";
    *mark = (logged_mark){.bytes = wire_take_value(marks)};
    wire_bytes rest = mark->bytes;
    if (wire_take_header(&rest) < 4)
        return mark->bytes.size > 0;
    wire_take_value(&rest);
    wire_take_value(&rest);
    wire_bytes key = wire_take_value(&rest);
    if (key.size != strlen(bodies_key) || memcmp(key.data, bodies_key, key.size) != 0)
        return true;
    size_t count = wire_take_header(&rest);
    for (size_t i = 0; i < count && i < MAX_MARK_BODIES; i++) {
        uint64_t id;
        if (wire_peek_uint(wire_take_value(&rest), &id) && !mark_names(mark, id))
            mark->bodies[mark->body_count++] = id;
    }
    return true;
}

bool mark_names(const logged_mark *mark, uint64_t id)
{
    for (size_t i = 0; i < mark->body_count; i++)
        if (mark->bodies[i] == id)
            return true;
    return false;
}

size_t marks_select(wire_bytes marks, uint64_t id, wire_buffer *out)
{
    size_t count = 0;
    for (logged_mark mark; marks_take(&marks, &mark);) {
        if (!mark_names(&mark, id))
            continue;
        if (out)
            wire_put_raw(out, mark.bytes.data, mark.bytes.size);
        count++;
    }
    return count;
}
