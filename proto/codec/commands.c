#include "proto/codec/commands.h"

#include "proto/codec/limits.h"
#include "proto/model/intent.h"

#include <collide/packed.h>
#include <math.h>
#include <string.h>

const wire_field command_fields[] = {
    {.name = "despawn"}, {.name = "spawn"},        {.name = "set"},  {.name = "move"},
    {.name = "push"},    {.name = "drop_through"}, {.name = "mark"}, {0},
};

/* ---- Batches ---- */

static collide_status changes_read(const wire_value *value, const codec *in, collide_batch *batch,
                                   collide_error *error)
{
    wire_values list = {0};
    TRY(wire_read_maps(value, &list, error));
    if (list.count == 0)
        return COLLIDE_OK;
    collide_change *changes = wire_allocate(in->arena, list.count, sizeof *changes);
    if (!changes)
        return out_of_memory(error);
    for (size_t i = 0; i < list.count; i++)
        TRY(wire_in_item(change_read(&list.items[i], in, &changes[i], error), i, error));
    batch->set.items = changes;
    batch->set.count = list.count;
    return COLLIDE_OK;
}

collide_status batch_read(const wire_value *request, const codec *in, collide_batch *batch,
                          collide_error *error)
{
    *batch = (collide_batch){0};
    TRY(WIRE_FIELD(error, request, "despawn", wire_read_ids, in->arena, &batch->despawn));
    TRY(WIRE_FIELD(error, request, "spawn", bodies_read, in, &batch->spawn));
    return WIRE_FIELD(error, request, "set", changes_read, in, batch);
}

void batch_write(const wire_map *request, const collide_batch *batch, uint32_t precision)
{
    if (batch->despawn.count > 0)
        wire_put_ids(wire_key(request, "despawn"), batch->despawn);
    if (batch->spawn.count > 0)
        bodies_write(wire_key(request, "spawn"), batch->spawn, precision);
    if (batch->set.count > 0)
        wire_put_array(wire_key(request, "set"), batch->set.count);
    for (size_t i = 0; i < batch->set.count; i++)
        change_write(request->buffer, &batch->set.items[i], precision);
}

/* ---- Intents ---- */

/* In steps. An intent may overshoot the edge of the range by far, as a velocity may. */
#define MAX_INTENT_STEPS COLLIDE_MAX_VELOCITY
/* What the core takes: from edge to edge. */
#define WHOLE_RANGE_STEPS ((double)COLLIDE_MAX_INTENT / COLLIDE_FINE)

/* False if it is out of range or not a number. */
static inline bool to_intent(uint64_t id, double x, double y, collide_intent *out)
{
    if (__builtin_expect(!(fabs(x) <= WHOLE_RANGE_STEPS && fabs(y) <= WHOLE_RANGE_STEPS), 0)) {
        if (!(fabs(x) <= MAX_INTENT_STEPS && fabs(y) <= MAX_INTENT_STEPS))
            return false;
        /* Clamping each axis alone would turn the move. */
        double shrink = WHOLE_RANGE_STEPS / fmax(fabs(x), fabs(y));
        x *= shrink;
        y *= shrink;
    }
    *out = (collide_intent){id, intent_from_steps(x), intent_from_steps(y)};
    return id <= COLLIDE_MAX_ID;
}

static collide_status unpack_intents(const char *records, size_t count, uint32_t precision,
                                     collide_intent *out, collide_error *error)
{
    double scale = precision;
    for (size_t i = 0; i < count; i++) {
        collide_packed_intent record;
        memcpy(&record, records + i * sizeof record, sizeof record);
        if (!to_intent(record.id, record.dx * scale, record.dy * scale, &out[i]))
            return wire_in_item(refuse(error, COLLIDE_INVALID,
                                       "must have an id below 2^63, and dx and dy within %.15g",
                                       MAX_INTENT_STEPS / scale),
                                i, error);
    }
    return COLLIDE_OK;
}

static collide_status intent_read(const wire_value *value, uint32_t precision, collide_intent *out,
                                  collide_error *error)
{
    if (value->type != MSGPACK_OBJECT_ARRAY || value->via.array.size != 3)
        return wire_expected(value, error, "[id, dx, dy]");
    const wire_value *parts = value->via.array.ptr;
    uint64_t id = 0;
    double x, y;
    if (wire_read_id(&parts[0], &id, NULL) != COLLIDE_OK)
        return wire_expected(value, error,
                             "[id, dx, dy] with a whole id from 0 to 2^63 - 1 (as a float, below "
                             "2^53)");
    if (!wire_as_number(&parts[1], &x) || !wire_as_number(&parts[2], &y) ||
        !to_intent(id, x * precision, y * precision, out))
        return wire_expected(value, error, "[id, dx, dy] with dx and dy within %.15g",
                             MAX_INTENT_STEPS / precision);
    return COLLIDE_OK;
}

collide_status intents_read(const wire_value *value, uint32_t precision, intent_array *intents,
                            collide_error *error)
{
    wire_bytes packed = {0};
    wire_values list = {0};
    if (wire_as_bytes(value, &packed) ? packed.size % sizeof(collide_packed_intent) != 0
                                      : wire_read_list(value, &list, NULL) != COLLIDE_OK)
        return wire_expected(value, error, "a list of [id, dx, dy], or a bin of 16-byte records");

    size_t count = list.count + packed.size / sizeof(collide_packed_intent);
    if (count == 0)
        return COLLIDE_OK;
    if (intents->count + count > MAX_INTENTS)
        return refuse(error, COLLIDE_LIMIT, "must have at most %d entries in a tick", MAX_INTENTS);
    if (!array_reserve(intents, intents->count + count))
        return out_of_memory(error);

    collide_intent *out = intents->items + intents->count;
    if (packed.size > 0)
        TRY(unpack_intents(packed.data, count, precision, out, error));
    for (size_t i = 0; i < list.count; i++)
        TRY(wire_in_item(intent_read(&list.items[i], precision, &out[i], error), i, error));
    intents->count += count;
    return COLLIDE_OK;
}

void intents_write(wire_buffer *out, collide_intents intents, uint32_t precision)
{
    double fine = (double)precision * COLLIDE_FINE;
    wire_put_array(out, intents.count);
    for (size_t i = 0; i < intents.count; i++) {
        wire_put_array(out, 3);
        wire_put_uint(out, intents.items[i].id);
        wire_put_number(out, (double)intents.items[i].x / fine);
        wire_put_number(out, (double)intents.items[i].y / fine);
    }
}
