#include "proto/codec/queries.h"

#include "proto/codec/limits.h"

#include <float.h>
#include <math.h>

const char *const query_type_names[] = {"ray", "cast", "overlap", "nearest", NULL};

static const wire_field common_fields[] = {
    {.name = "type", .required = true}, {.name = "mask"}, {.name = "ignore"}, {.name = "at"}, {0},
};
static const wire_field ray_fields[] = {
    {.name = "from", .required = true},
    {.name = "to", .required = true},
    {.name = "all"},
    {.more = common_fields},
};
static const wire_field cast_fields[] = {
    {.name = "pos", .required = true},
    {.name = "size"},
    {.name = "radius"},
    {.name = "polygon"},
    {.name = "angle"},
    {.name = "move", .required = true},
    {.name = "all"},
    {.more = common_fields},
};
static const wire_field overlap_fields[] = {
    {.name = "pos", .required = true},
    {.name = "size"},
    {.name = "radius"},
    {.name = "polygon"},
    {.name = "angle"},
    {.name = "cover"},
    {.more = common_fields},
};
static const wire_field nearest_fields[] = {
    {.name = "pos", .required = true}, {.name = "count"}, {.name = "within"}, {.name = "cover"},
    {.more = common_fields},
};
const wire_field *const query_fields[] = {ray_fields, cast_fields, overlap_fields, nearest_fields};

static collide_status cast_move_read(const wire_value *value, uint32_t precision,
                                     collide_query *query, collide_error *error)
{
    if (!value)
        return COLLIDE_OK;
    double move[2];
    TRY(wire_read_numbers(value, 2, "[dx, dy]", move, error));
    double x = query->pos.x + round(move[0] * precision);
    double y = query->pos.y + round(move[1] * precision);
    if (fabs(x) > COLLIDE_MAX_COORDINATE || fabs(y) > COLLIDE_MAX_COORDINATE)
        return wire_expected(value, error, "a move that ends within %.15g of the origin",
                             (double)COLLIDE_MAX_COORDINATE / precision);
    query->to = (collide_vec){(int32_t)x, (int32_t)y};
    return COLLIDE_OK;
}

static collide_status query_shape_read(const wire_value *value, const codec *in,
                                       collide_query *query, collide_error *error)
{
    const wire_value *size = wire_get(value, "size"), *radius = wire_get(value, "radius");
    const wire_value *polygon = wire_get(value, "polygon");
    if (polygon && (size || radius))
        return refuse_field(error, COLLIDE_INVALID, "polygon",
                            "give polygon in place of size and radius, not with them");
    if (query->type == COLLIDE_CAST && !size && !radius && !polygon)
        return refuse(error, COLLIDE_INVALID,
                      "a cast needs size, radius or polygon; for a point use a ray");
    TRY(size_and_radius_read(size, radius, in->precision, &query->size, &query->radius, error));
    TRY(wire_in_field(polygon_read(polygon, in, &query->polygon, error), "polygon", error));
    return WIRE_FIELD(error, value, "angle", wire_read_number, -COLLIDE_MAX_ANGLE,
                      COLLIDE_MAX_ANGLE, &query->angle);
}

static collide_status query_read(const wire_value *value, const codec *in, collide_query *query,
                                 collide_error *error)
{
    unsigned type = COLLIDE_RAY;
    const wire_value *named = wire_get(value, "type");
    TRY(wire_in_field(
        wire_read_choice(named ? named : &(wire_value){0}, query_type_names, &type, error), "type",
        error));
    TRY(wire_read_fields(value, query_fields[type], NULL, error));

    /* Keys of other types have been refused, so one reading serves all four. */
    *query = collide_query_default((collide_query_type)type);
    uint64_t count = query->count;
    TRY(WIRE_FIELD(error, value, type == COLLIDE_RAY ? "from" : "pos", point_read, in->precision,
                   &query->pos));
    TRY(WIRE_FIELD(error, value, "to", point_read, in->precision, &query->to));
    TRY(WIRE_FIELD(error, value, "move", cast_move_read, in->precision, query));
    TRY(query_shape_read(value, in, query, error));
    TRY(WIRE_FIELD(error, value, "all", wire_read_bool, &query->all));
    TRY(WIRE_FIELD(error, value, "count", wire_read_uint, 1, COLLIDE_MAX_RESULTS, &count));
    TRY(WIRE_FIELD(error, value, "within", wire_read_number, 0, DBL_MAX, &query->within));
    TRY(WIRE_FIELD(error, value, "mask", wire_read_u32, &query->mask));
    TRY(WIRE_FIELD(error, value, "cover", wire_read_u32, &query->cover));
    TRY(WIRE_FIELD(error, value, "ignore", wire_read_ids, in->arena, &query->ignore));
    TRY(WIRE_FIELD(error, value, "at", wire_read_number, 0, 0x1p53, &query->at));
    query->count = (uint32_t)count;
    if (query->within > 0) /* nothing is farther off than four times the range */
        query->within = fmin(query->within * in->precision, 4.0 * COLLIDE_MAX_COORDINATE);
    return COLLIDE_OK;
}

collide_status queries_read(const wire_value *value, const codec *in, query_list *queries,
                            collide_error *error)
{
    if (!value)
        return COLLIDE_OK;
    wire_values list = {0};
    TRY(wire_read_maps(value, &list, error));
    if (list.count > MAX_QUERIES)
        return refuse(error, COLLIDE_LIMIT, "must have at most %d entries", MAX_QUERIES);
    collide_query *items = wire_allocate(in->arena, list.count, sizeof *items);
    if (!items)
        return out_of_memory(error);
    for (size_t i = 0; i < list.count; i++)
        TRY(wire_in_item(query_read(&list.items[i], in, &items[i], error), i, error));
    *queries = (query_list){items, list.count};
    return COLLIDE_OK;
}

static void query_write(wire_buffer *out, const collide_query *query, uint32_t precision)
{
    collide_query_type type = query->type;
    wire_map map = wire_begin_map(out);
    wire_put_text(wire_key(&map, "type"), type <= COLLIDE_NEAREST ? query_type_names[type] : "");
    point_write(wire_key(&map, type == COLLIDE_RAY ? "from" : "pos"), query->pos, precision);
    if (type == COLLIDE_RAY)
        point_write(wire_key(&map, "to"), query->to, precision);
    if (type == COLLIDE_CAST)
        wire_put_pair(wire_key(&map, "move"), ((double)query->to.x - query->pos.x) / precision,
                      ((double)query->to.y - query->pos.y) / precision);
    if (type == COLLIDE_CAST || type == COLLIDE_OVERLAP) {
        if (query->radius != 0)
            wire_put_number(wire_key(&map, "radius"), (double)query->radius / precision);
        if (query->size.x != 0 || query->size.y != 0)
            point_write(wire_key(&map, "size"), query->size, precision);
        if (query->polygon.count > 0)
            points_write(wire_key(&map, "polygon"), query->polygon, precision);
        if (query->angle != 0)
            wire_put_number(wire_key(&map, "angle"), query->angle);
    }
    if (query->cover != 0 && (type == COLLIDE_OVERLAP || type == COLLIDE_NEAREST))
        wire_put_uint(wire_key(&map, "cover"), query->cover);
    if (query->all && (type == COLLIDE_RAY || type == COLLIDE_CAST))
        wire_put_bool(wire_key(&map, "all"), true);
    if (type == COLLIDE_NEAREST)
        wire_put_uint(wire_key(&map, "count"), query->count);
    if (type == COLLIDE_NEAREST && query->within >= 0)
        wire_put_number(wire_key(&map, "within"), query->within / precision);
    if (query->mask != UINT32_MAX)
        wire_put_uint(wire_key(&map, "mask"), query->mask);
    if (query->ignore.count > 0)
        wire_put_ids(wire_key(&map, "ignore"), query->ignore);
    if (query->at >= 0)
        wire_put_number(wire_key(&map, "at"), query->at);
}

void queries_write(wire_buffer *out, query_list queries, uint32_t precision)
{
    wire_put_array(out, queries.count);
    for (size_t i = 0; i < queries.count; i++)
        query_write(out, &queries.items[i], precision);
}

static void result_write(wire_buffer *out, collide_query_type type, const collide_result *result,
                         uint32_t precision)
{
    wire_map map = wire_begin_map(out);
    wire_put_uint(wire_key(&map, "id"), result->id);
    if (type == COLLIDE_NEAREST)
        wire_put_number(wire_key(&map, "distance"), result->distance / precision);
    if (type == COLLIDE_RAY || type == COLLIDE_CAST) {
        wire_put_number(wire_key(&map, "time"), result->time);
        point_write(wire_key(&map, "point"), result->point, precision);
        normal_write(wire_key(&map, "normal"), result->normal);
    }
    if (result->cell.value != 0)
        cell_write(wire_key(&map, "cell"), result->cell);
    if (result->cells.count > 0)
        wire_put_array(wire_key(&map, "cells"), result->cells.count);
    for (size_t i = 0; i < result->cells.count; i++)
        cell_write(out, result->cells.items[i]);
    if (result->has_more_cells)
        wire_put_bool(wire_key(&map, "has_more_cells"), true);
}

void results_write(wire_buffer *out, query_list queries, const collide_results *results,
                   uint32_t precision)
{
    wire_put_array(out, queries.count);
    for (size_t i = 0; i < queries.count; i++) {
        wire_put_array(out, results[i].count);
        for (size_t j = 0; j < results[i].count; j++)
            result_write(out, queries.items[i].type, &results[i].items[j], precision);
    }
}
