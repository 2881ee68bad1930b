#include "service/history/journey.h"

#include "proto/codec/entries.h"

#include <collide/world.h>
#include <math.h>

#define FIRST_SAMPLES 64
#define CLOSER_SAMPLES 8

journey journey_start(const store_reader *reader, uint64_t id)
{
    journey way = {.id = id};
    collide_body body;
    way.existed = store_body(reader, id, &body);
    if (way.existed) {
        way.from = body.world_pos;
        way.velocity = body.velocity;
    }
    return way;
}

static void add_intent(double sum[2], collide_intents intents, uint64_t id)
{
    if (narrow_to_id(&intents, id) > 0) {
        sum[0] += (double)intents.items->x / COLLIDE_FINE;
        sum[1] += (double)intents.items->y / COLLIDE_FINE;
    }
}

void journey_finish(journey *way, const store_reader *reader, const collide_outcome *outcome)
{
    collide_outcome own = *outcome;
    way->exists = store_body(reader, way->id, &way->body);
    if (narrow_to_id(&own.spawned, way->id) > 0) {
        way->from = own.spawned.items->world_pos;
        way->velocity = own.spawned.items->velocity;
    } else if (narrow_to_id(&own.changed, way->id) > 0) {
        way->velocity = own.changed.items->velocity;
    }
    way->requested[0] = way->velocity.x * own.dt;
    way->requested[1] = way->velocity.y * own.dt;
    add_intent(way->requested, own.move, way->id);
    add_intent(way->push, own.push, way->id);
    way->knots.count = narrow_to_id(&own.knots, way->id);
    way->knots.items = own.knots.items;
    way->hits.count = narrow_to_id(&own.hits, way->id);
    way->hits.items = own.hits.items;
}

static bool jumps(const journey *way)
{
    return way->knots.count > 0 && way->knots.items->time == 0;
}

static void write_corner(const wire_list *path, int32_t time, collide_vec pos, double precision)
{
    wire_put_array(wire_item(path), 3);
    wire_put_number(path->buffer, (double)time / COLLIDE_ONE);
    wire_put_number(path->buffer, pos.x / precision);
    wire_put_number(path->buffer, pos.y / precision);
}

void journey_write(wire_buffer *out, const journey *way, uint32_t precision)
{
    wire_map entry = wire_begin_map(out);
    wire_put_uint(wire_key(&entry, "id"), way->id);
    wire_put_bool(wire_key(&entry, "exists"), way->exists);
    if (!way->exists)
        return;
    body_write(wire_key(&entry, "body"), &way->body, precision);
    point_write(wire_key(&entry, "from"), way->from, precision);
    point_write(wire_key(&entry, "to"), way->body.world_pos, precision);
    wire_put_pair(wire_key(&entry, "requested"), way->requested[0] / precision,
                  way->requested[1] / precision);
    wire_put_pair(wire_key(&entry, "push"), way->push[0] / precision, way->push[1] / precision);

    wire_list path = wire_begin_list(wire_key(&entry, "path"));
    if (!jumps(way))
        write_corner(&path, 0, way->from, precision);
    for (size_t i = 0; i < way->knots.count; i++)
        write_corner(&path, way->knots.items[i].time, way->knots.items[i].pos, precision);
    write_corner(&path, COLLIDE_ONE, way->body.world_pos, precision);

    wire_put_array(wire_key(&entry, "hits"), way->hits.count);
    for (size_t i = 0; i < way->hits.count; i++)
        hit_entries.write(out, &way->hits.items[i], precision);
}

static collide_body body_at(const journey *way, int32_t time)
{
    const collide_knot *knots = way->knots.items;
    size_t count = way->knots.count;
    collide_vec from = way->from;
    for (; count > 0 && knots->time == 0; knots++, count--)
        from = knots->pos;
    collide_body body = way->body;
    body.world_pos = collide_path_at(from, body.world_pos, knots, count, time);
    return body;
}

approach journeys_closest(const journey *a, const journey *b, read_call *call)
{
    approach best = {.distance = INFINITY};
    int32_t from = 0, to = COLLIDE_ONE;
    for (int32_t stride = COLLIDE_ONE / FIRST_SAMPLES; stride > 0; stride /= CLOSER_SAMPLES / 2) {
        for (int32_t time = from; time <= to && !call_has_expired(call); time += stride) {
            collide_body first = body_at(a, time), second = body_at(b, time);
            double distance = collide_pair_gap(&first, &second);
            if (distance < best.distance)
                best = (approach){time, distance};
        }
        from = best.time > stride ? best.time - stride : 0;
        to = best.time < COLLIDE_ONE - stride ? best.time + stride : COLLIDE_ONE;
    }
    return best;
}
