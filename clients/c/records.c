/* One packed record at a time, as an event in the game's units. */
#include <collide/client.h>

#define READ_RECORD(record, records, index) \
    memcpy(&(record), (records).bytes + (index) * (records).stride, sizeof(record))

#define CONTACT_OF(record)                                                       \
    .tick = tick->tick, .pair = (record).pair, .a = (record).a, .b = (record).b, \
    .layers = {(record).layers[0], (record).layers[1]}

/* Times and normals are whole millionths, which a float holds closely enough to get them back.
 * So a step and a subscriber give the very same numbers. */
static double millionths(float value)
{
    return __builtin_round((double)value * COLLIDE_ONE) / COLLIDE_ONE;
}

static collide_xy normal_of(const float normal[2])
{
    return (collide_xy){millionths(normal[0]), millionths(normal[1])};
}

static collide_xy point_of(const collide_tick *tick, const int32_t point[2])
{
    return (collide_xy){point[0] * tick->unit, point[1] * tick->unit};
}

collide_event collide_event_at(const collide_tick *tick, size_t index)
{
    if (index < tick->ends.count) {
        collide_packed_end end;
        READ_RECORD(end, tick->ends, index);
        return (collide_event){
            .type = COLLIDE_EVENT_END, CONTACT_OF(end), .since = end.since, .reason = end.reason};
    }
    index -= tick->ends.count;
    if (index < tick->begins.count) {
        collide_packed_begin begin;
        READ_RECORD(begin, tick->begins, index);
        return (collide_event){.type = COLLIDE_EVENT_BEGIN,
                               CONTACT_OF(begin),
                               .since = tick->tick,
                               .normal = normal_of(begin.normal),
                               .point = point_of(tick, begin.point),
                               .depth = begin.depth * tick->unit,
                               .time = millionths(begin.time)};
    }
    collide_packed_continue lasting;
    READ_RECORD(lasting, tick->continues, index - tick->begins.count);
    return (collide_event){.type = COLLIDE_EVENT_CONTINUE,
                           CONTACT_OF(lasting),
                           .since = lasting.since,
                           .normal = normal_of(lasting.normal),
                           .depth = lasting.depth * tick->unit};
}

collide_event collide_hit_at(const collide_tick *tick, size_t index)
{
    collide_packed_hit hit;
    READ_RECORD(hit, tick->hits, index);
    return (collide_event){
        .type = COLLIDE_EVENT_HIT,
        .tick = tick->tick,
        .a = hit.id,
        .b = hit.other,
        .normal = normal_of(hit.normal),
        .point = point_of(tick, hit.point),
        .time = millionths(hit.time),
        .velocity = {hit.velocity[0], hit.velocity[1]},
        .has_velocity = hit.flags & COLLIDE_HIT_HAS_VELOCITY,
        .cell = {hit.cell_column, hit.cell_row, hit.cell_value},
    };
}

collide_event collide_ground_at(const collide_tick *tick, size_t index)
{
    collide_packed_ground ground;
    READ_RECORD(ground, tick->ground, index);
    return (collide_event){
        .type = COLLIDE_EVENT_GROUND,
        .tick = tick->tick,
        .a = ground.id,
        .b = ground.other,
        .normal = normal_of(ground.normal),
        .cell = {ground.cell_column, ground.cell_row, ground.cell_value},
    };
}

bool collide_ground_of(const collide_tick *tick, uint64_t id, collide_event *ground)
{
    size_t low = 0, high = tick->ground.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (collide_id_at(&tick->ground, middle) < id)
            low = middle + 1;
        else
            high = middle;
    }
    bool stands = low < tick->ground.count && collide_id_at(&tick->ground, low) == id;
    if (stands && ground)
        *ground = collide_ground_at(tick, low);
    return stands;
}
