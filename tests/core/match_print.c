/* A match as a scene file. Its precision is 1, so every length is in steps. */
#include <jansson.h>

#include "tests/core/match.h"
#include "tests/core/names.h"

static json_t *id_json(uint64_t id)
{
    return id == COLLIDE_NO_ID ? json_false() : json_integer((json_int_t)id);
}

static json_t *vec_json(collide_vec v)
{
    return json_pack("[ii]", v.x, v.y);
}

static json_t *direction_json(collide_direction direction)
{
    return direction ? vec_json(direction_vec(direction)) : json_false();
}

static json_t *points_json(collide_points points)
{
    json_t *list = json_array();
    for (size_t i = 0; i < points.count; i++)
        json_array_append_new(list, vec_json(points.items[i]));
    return list;
}

static json_t *boxes_json(const collide_box *boxes, size_t count)
{
    json_t *list = json_array();
    for (const collide_box *box = boxes; count-- > 0; box++)
        json_array_append_new(
            list, json_pack("[iiii]", box->centre.x, box->centre.y, box->size.x, box->size.y));
    return list;
}

static json_t *tiles_json(const collide_shape *map)
{
    json_t *cells = json_array(), *shapes = json_array();
    for (uint32_t i = 0; i < map->count; i++)
        json_array_append_new(cells, json_integer(map->cells[i]));
    for (size_t i = 0; i < map->tile_shapes.count; i++) {
        const collide_tile_shape *tile = &map->tile_shapes.items[i];
        json_array_append_new(
            shapes,
            json_pack("{si so* so* so*}", "value", tile->value, "polygon",
                      tile->polygon.count ? points_json(tile->polygon) : NULL, "boxes",
                      tile->boxes.count ? boxes_json(tile->boxes.items, tile->boxes.count) : NULL,
                      "one_way", tile->one_way ? direction_json(tile->one_way) : NULL));
    }
    return json_pack("{so si so so}", "size", vec_json(map->size), "columns", map->columns, "cells",
                     cells, "shapes", shapes);
}

static void put_shape(json_t *object, const collide_shape *shape)
{
    const collide_shape_type type = shape->type;
    if (type == COLLIDE_BOX || type == COLLIDE_ROUNDED)
        json_object_set_new(object, "size", vec_json(shape->size));
    if (type == COLLIDE_CIRCLE || type == COLLIDE_ROUNDED)
        json_object_set_new(object, "radius", json_integer(shape->radius));
    if (type == COLLIDE_BOXES)
        json_object_set_new(object, "boxes", boxes_json(shape->boxes, shape->count));
    if (type == COLLIDE_TILES)
        json_object_set_new(object, "tiles", tiles_json(shape));
    if (type == COLLIDE_POLYGON || type == COLLIDE_CHAIN)
        json_object_set_new(object, type == COLLIDE_CHAIN ? "chain" : "polygon",
                            points_json((collide_points){shape->points, shape->count}));
}

/* Every field that the generator sets. */
static json_t *fields_json(const collide_body *body)
{
    collide_response response = collide_response_of(body->kind, body->response);
    return json_pack(
        "{so ss so s[ff] ss sf sf sb sb so so sI sI sI so sb so sf sf si si sI}", "pos",
        vec_json(body->pos), "kind", kind_names[body->kind], "offset", vec_json(body->offset),
        "velocity", body->velocity.x, body->velocity.y, "response", response_names[response],
        "bounciness", body->bounciness, "mass", body->mass, "solid", body->solid, "ghost",
        body->ghost, "one_way", direction_json(body->one_way), "ttl",
        body->ttl == COLLIDE_NO_TTL ? json_false() : json_integer(body->ttl), "layer",
        (json_int_t)body->layer, "mask", (json_int_t)body->mask, "group", (json_int_t)body->group,
        "parent", id_json(body->parent), "enabled", body->enabled, "tag",
        body->tag ? json_string(body->tag) : json_false(), "angle", body->angle, "max_slope",
        body->max_slope, "step_height", body->step_height, "nudge", body->nudge, "stopped_by",
        (json_int_t)body->stopped_by);
}

/* A spawn leaves out what is at its default. */
static json_t *change_json(const collide_change *change, bool spawn)
{
    collide_body usual = collide_body_default(0);
    usual.kind = change->body.kind;
    json_t *given = fields_json(&change->body), *defaults = fields_json(&usual), *value;
    json_t *object = json_pack("{so}", "id", id_json(change->body.id));
    uint32_t fields = change->fields;
    if (spawn)
        fields = COLLIDE_FIELD_POS | COLLIDE_FIELD_SHAPE | (usual.kind ? COLLIDE_FIELD_KIND : 0);
    const char *key;
    json_object_foreach (given, key, value)
        if (fields & field_named(key) ||
            (spawn && !json_equal(value, json_object_get(defaults, key))))
            json_object_set(object, key, value);
    if (fields & COLLIDE_FIELD_SHAPE)
        put_shape(object, &change->body.shape);
    if (change->cells.count) {
        collide_cell cell = change->cells.items[0];
        json_object_set_new(object, "cells",
                            json_pack("[[iii]]", cell.column, cell.row, cell.value));
    }
    json_decref(given);
    json_decref(defaults);
    return object;
}

static json_t *query_json(const collide_query *query)
{
    json_t *object = json_pack("{ss so}", "type", query_names[query->type],
                               query->type == COLLIDE_RAY ? "from" : "pos", vec_json(query->pos));
    collide_vec move = {query->to.x - query->pos.x, query->to.y - query->pos.y};
    if (query->type == COLLIDE_RAY)
        json_object_set_new(object, "to", vec_json(query->to));
    if (query->type == COLLIDE_CAST)
        json_object_set_new(object, "move", vec_json(move));
    if (query->type == COLLIDE_NEAREST)
        json_object_set_new(object, "count", json_integer(query->count));
    if (query->size.x)
        json_object_set_new(object, "size", vec_json(query->size));
    if (query->radius)
        json_object_set_new(object, "radius", json_integer(query->radius));
    if (query->polygon.count)
        json_object_set_new(object, "polygon", points_json(query->polygon));
    if (query->angle != 0)
        json_object_set_new(object, "angle", json_real(query->angle));
    if (query->cover)
        json_object_set_new(object, "cover", json_integer(query->cover));
    if (query->all)
        json_object_set_new(object, "all", json_true());
    if (query->within >= 0)
        json_object_set_new(object, "within", json_real(query->within));
    if (query->mask != UINT32_MAX)
        json_object_set_new(object, "mask", json_integer(query->mask));
    if (query->ignore.count)
        json_object_set_new(object, "ignore", json_pack("[o]", id_json(query->ignore.items[0])));
    if (query->at >= 0)
        json_object_set_new(object, "at", json_real(query->at));
    return object;
}

static json_t *order_json(const order *o)
{
    if (o->change)
        return change_json(o->change, o->type == ORDER_SPAWN);
    if (o->query)
        return query_json(o->query);
    if (o->type != ORDER_MOVE && o->type != ORDER_PUSH)
        return id_json(o->intent.id);
    return json_pack("[off]", id_json(o->intent.id), (double)o->intent.x / COLLIDE_FINE,
                     (double)o->intent.y / COLLIDE_FINE);
}

static void put_order(json_t *send, const order *o)
{
    static const char *const lists[] = {"despawn", "spawn",        "set",    "move",
                                        "push",    "drop_through", "queries"};
    if (o->type == ORDER_DT) {
        json_object_set_new(send, "dt", json_real(o->dt));
        return;
    }
    if (!json_object_get(send, lists[o->type]))
        json_object_set_new(send, lists[o->type], json_array());
    json_array_append_new(json_object_get(send, lists[o->type]), order_json(o));
}

void match_print(const match *m, FILE *out)
{
    collide_vec down = direction_vec(m->settings.down);
    fprintf(out, "[{\"name\": \"seed_%llu\", \"world\": {\"precision\": 1",
            (unsigned long long)m->seed);
    if (m->settings.down)
        fprintf(out, ", \"down\": [%d, %d]", down.x, down.y);
    fputs("}, \"ticks\": [\n", out);
    size_t next = 0;
    for (uint32_t tick = 1; tick <= m->ticks; tick++) {
        json_t *send = json_object();
        for (; next < m->orders.count && m->orders.items[next].tick == tick; next++)
            put_order(send, &m->orders.items[next]);
        fputs("  {\"send\": ", out);
        json_dumpf(send, out, 0);
        fputs(tick < m->ticks ? "},\n" : "}]}]\n", out);
        json_decref(send);
    }
}
