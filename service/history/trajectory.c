#include "service/history/trajectory.h"

#include "proto/codec/entries.h"
#include "store/sqlite/ground.h"

#include <collide/world.h>
#include <math.h>

#define FIRST_SAMPLES 64
#define CLOSER_SAMPLES 8

trajectory trajectory_start(const store_reader *reader, uint64_t id)
{
    trajectory motion = {.id = id};
    collide_body body;
    motion.existed = store_body(reader, id, &body);
    if (motion.existed) {
        motion.from = body.world_pos;
        motion.velocity = body.velocity;
    }
    return motion;
}

static void add_intent(double sum[2], collide_intents intents, uint64_t id)
{
    if (narrow_to_id(&intents, id) > 0) {
        sum[0] += (double)intents.items->x / COLLIDE_FINE;
        sum[1] += (double)intents.items->y / COLLIDE_FINE;
    }
}

void trajectory_finish(trajectory *motion, const store_reader *reader,
                       const collide_outcome *outcome)
{
    collide_outcome own = *outcome;
    motion->exists = store_body(reader, motion->id, &motion->body);
    if (narrow_to_id(&own.spawned, motion->id) > 0) {
        motion->from = own.spawned.items->world_pos;
        motion->velocity = own.spawned.items->velocity;
    } else if (narrow_to_id(&own.changed, motion->id) > 0) {
        motion->velocity = own.changed.items->velocity;
    }
    motion->requested[0] = motion->velocity.x * own.dt;
    motion->requested[1] = motion->velocity.y * own.dt;
    add_intent(motion->requested, own.move, motion->id);
    add_intent(motion->push, own.push, motion->id);
    motion->knots.count = narrow_to_id(&own.knots, motion->id);
    motion->knots.items = own.knots.items;
    motion->hits.count = narrow_to_id(&own.hits, motion->id);
    motion->hits.items = own.hits.items;
}

collide_status trajectory_find_ground(trajectory *motion, store_reader *reader,
                                      collide_direction down, collide_error *error)
{
    ground_array named = {0};
    collide_status status = store_ground(reader, down, motion->id, &named, error);
    collide_grounds own = {named.items, named.count};
    motion->stands = narrow_to_id(&own, motion->id) > 0;
    if (motion->stands)
        motion->ground = *own.items;
    array_free(&named);
    return status;
}

static bool jumps(const trajectory *motion)
{
    return motion->knots.count > 0 && motion->knots.items->time == 0;
}

static void write_corner(const wire_list *path, int32_t time, collide_vec pos, double precision)
{
    wire_put_array(wire_item(path), 3);
    wire_put_number(path->buffer, (double)time / COLLIDE_ONE);
    wire_put_number(path->buffer, pos.x / precision);
    wire_put_number(path->buffer, pos.y / precision);
}

void trajectory_write(wire_buffer *out, const trajectory *motion, uint32_t precision)
{
    wire_map entry = wire_begin_map(out);
    wire_put_uint(wire_key(&entry, "id"), motion->id);
    wire_put_bool(wire_key(&entry, "exists"), motion->exists);
    if (!motion->exists)
        return;
    body_write(wire_key(&entry, "body"), &motion->body, precision);
    point_write(wire_key(&entry, "from"), motion->from, precision);
    point_write(wire_key(&entry, "to"), motion->body.world_pos, precision);
    wire_put_pair(wire_key(&entry, "requested"), motion->requested[0] / precision,
                  motion->requested[1] / precision);
    wire_put_pair(wire_key(&entry, "push"), motion->push[0] / precision,
                  motion->push[1] / precision);

    wire_list path = wire_begin_list(wire_key(&entry, "path"));
    if (!jumps(motion))
        write_corner(&path, 0, motion->from, precision);
    for (size_t i = 0; i < motion->knots.count; i++)
        write_corner(&path, motion->knots.items[i].time, motion->knots.items[i].pos, precision);
    write_corner(&path, COLLIDE_ONE, motion->body.world_pos, precision);

    wire_put_array(wire_key(&entry, "hits"), motion->hits.count);
    for (size_t i = 0; i < motion->hits.count; i++)
        hit_entries.write(out, &motion->hits.items[i], precision);
    if (motion->stands)
        ground_entries.write(wire_key(&entry, "ground"), &motion->ground, precision);
}

static collide_body body_at(const trajectory *motion, int32_t time)
{
    const collide_knot *knots = motion->knots.items;
    size_t count = motion->knots.count;
    collide_vec from = motion->from;
    for (; count > 0 && knots->time == 0; knots++, count--)
        from = knots->pos;
    collide_body body = motion->body;
    body.world_pos = collide_path_at(from, body.world_pos, knots, count, time);
    return body;
}

approach trajectories_closest(const trajectory *a, const trajectory *b, read_call *call)
{
    approach best = {.distance = INFINITY};
    int32_t from = 0, to = COLLIDE_ONE;
    for (int32_t stride = COLLIDE_ONE / FIRST_SAMPLES; stride > 0; stride /= CLOSER_SAMPLES / 2) {
        for (int32_t time = from; time <= to && !call_has_expired(call); time += stride) {
            collide_body first = body_at(a, time), second = body_at(b, time);
            double distance =
                collide_pair_gap_cached(store_shape_cache(call->reader), &first, &second);
            if (distance < best.distance)
                best = (approach){time, distance};
        }
        from = best.time > stride ? best.time - stride : 0;
        to = best.time < COLLIDE_ONE - stride ? best.time + stride : COLLIDE_ONE;
    }
    return best;
}
