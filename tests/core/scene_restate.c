/* Mirrors, transposes, moves and renumbers a scene: what it sends and what it expects alike. */
#include <math.h>
#include <string.h>

#include "tests/core/scene_json.h"

typedef struct restating {
    const scene_variant *variant;
    double shift;
    json_t *spawned; /* every body so far, as the scene first stated it */
} restating;

static bool is(const char *key, const char *name)
{
    return strcmp(key, name) == 0;
}

static void swap_pair(const restating *r, json_t *array, size_t first)
{
    if (!r->variant->transpose || !json_is_array(array))
        return;
    json_t *x = json_incref(json_array_get(array, first));
    json_array_set(array, first, json_array_get(array, first + 1));
    json_array_set_new(array, first + 1, x);
}

static void map_pair(const restating *r, json_t *array, size_t first, double shift)
{
    if (!json_is_array(array))
        return;
    double x = number_at(array, first), y = number_at(array, first + 1);
    json_array_set_new(array, first, json_real((r->variant->mirror_x ? -x : x) + shift));
    json_array_set_new(array, first + 1, json_real((r->variant->mirror_y ? -y : y) - shift));
    swap_pair(r, array, first);
}

/* The new ids use all 63 bits, and run the other way. */
static void map_id(const restating *r, json_t *id)
{
    if (r->variant->other_ids && json_is_integer(id))
        json_integer_set(id, INT64_MAX - json_integer_value(id) * 0x9e3779b97f);
}

static const json_t *spawned_field(const restating *r, const json_t *id, const char *key)
{
    for (size_t i = json_array_size(r->spawned); i-- > 0;) {
        const json_t *body = json_array_get(r->spawned, i);
        if (json_equal(json_object_get(body, "id"), id))
            return json_object_get(body, key);
    }
    return NULL;
}

static collide_vec grid_of(const json_t *tiles)
{
    int32_t columns = (int32_t)json_integer_value(json_object_get(tiles, "columns"));
    int32_t count = (int32_t)json_array_size(json_object_get(tiles, "cells"));
    return (collide_vec){columns, count / columns};
}

static collide_vec mapped_cell(const restating *r, collide_vec grid, collide_vec cell)
{
    int32_t x = r->variant->mirror_x ? grid.x - 1 - cell.x : cell.x;
    int32_t y = r->variant->mirror_y ? grid.y - 1 - cell.y : cell.y;
    return r->variant->transpose ? (collide_vec){y, x} : (collide_vec){x, y};
}

static void map_cell(const restating *r, json_t *cell, const json_t *map_id)
{
    collide_vec at = {(int32_t)number_at(cell, 0), (int32_t)number_at(cell, 1)};
    at = mapped_cell(r, grid_of(spawned_field(r, map_id, "tiles")), at);
    json_array_set_new(cell, 0, json_integer(at.x));
    json_array_set_new(cell, 1, json_integer(at.y));
}

static void map_object(const restating *r, json_t *object);

/* A tile's shape is relative to its least corner, which a mirror changes. */
static void map_tile_shape(const restating *r, json_t *shape, const json_t *size)
{
    json_t *items = json_object_get(shape, json_object_get(shape, "boxes") ? "boxes" : "polygon");
    for (size_t i = 0; i < 2 * json_array_size(items); i++) {
        json_t *item = json_array_get(items, i / 2);
        bool is_mirrored = i % 2 ? r->variant->mirror_y : r->variant->mirror_x;
        json_array_set_new(
            item, i % 2, json_real(number_at(item, i % 2) - is_mirrored * number_at(size, i % 2)));
    }
    map_object(r, shape);
}

static void map_tiles(const restating *r, json_t *tiles)
{
    const json_t *shapes = json_object_get(tiles, "shapes");
    for (size_t i = 0; i < json_array_size(shapes); i++)
        map_tile_shape(r, json_array_get(shapes, i), json_object_get(tiles, "size"));
    collide_vec grid = grid_of(tiles);
    int32_t columns = r->variant->transpose ? grid.y : grid.x;
    json_t *cells = json_object_get(tiles, "cells"), *old = json_copy(cells);
    for (int32_t i = 0; i < grid.x * grid.y; i++) {
        collide_vec at = mapped_cell(r, grid, (collide_vec){i % grid.x, i / grid.x});
        json_array_set(cells, (size_t)at.y * columns + at.x, json_array_get(old, i));
    }
    json_decref(old);
    json_object_set_new(tiles, "columns", json_integer(columns));
    swap_pair(r, json_object_get(tiles, "size"), 0);
}

/* A map's `pos` is its least corner, which a mirror changes. A child's is relative. */
static void map_pos(const restating *r, json_t *pos, size_t first, const json_t *id)
{
    const json_t *tiles = spawned_field(r, id, "tiles");
    if (tiles) {
        const json_t *size = json_object_get(tiles, "size");
        collide_vec grid = grid_of(tiles);
        double x = number_at(pos, first) + r->variant->mirror_x * grid.x * number_at(size, 0);
        double y = number_at(pos, first + 1) + r->variant->mirror_y * grid.y * number_at(size, 1);
        json_array_set_new(pos, first, json_real(x));
        json_array_set_new(pos, first + 1, json_real(y));
    }
    map_pair(r, pos, first, spawned_field(r, id, "parent") ? 0 : r->shift);
}

/* By row and then column. Equal cells keep their order. */
static void sort_cells(json_t *cells)
{
    for (size_t i = 1; i < json_array_size(cells); i++) {
        json_t *cell = json_incref(json_array_get(cells, i));
        size_t at = i;
        for (; at > 0; at--) {
            const json_t *before = json_array_get(cells, at - 1);
            size_t axis = number_at(before, 1) != number_at(cell, 1);
            if (number_at(before, axis) <= number_at(cell, axis))
                break;
        }
        json_array_remove(cells, i);
        json_array_insert_new(cells, at, cell);
    }
}

static void map_field(const restating *r, json_t *object, const char *key, json_t *value)
{
    size_t i;
    json_t *item;
    if (is(key, "pos")) {
        map_pos(r, value, 0, json_object_get(object, "id"));
    } else if (is(key, "from") || is(key, "to") || is(key, "point")) {
        map_pair(r, value, 0, r->shift);
    } else if (is(key, "offset") || is(key, "velocity") || is(key, "normal") || is(key, "move") ||
               is(key, "one_way") || is(key, "down")) {
        map_pair(r, value, 0, 0);
    } else if (is(key, "size")) {
        swap_pair(r, value, 0);
    } else if (is(key, "tiles")) {
        map_tiles(r, value);
    } else if (is(key, "cell")) {
        map_cell(r, value,
                 json_object_get(object, json_object_get(object, "other") ? "other" : "id"));
    } else if (is(key, "angle") &&
               (r->variant->mirror_x + r->variant->mirror_y + r->variant->transpose) % 2) {
        json_object_set_new(object, key, json_real(-json_number_value(value)));
    }
    json_array_foreach (value, i, item) {
        if (is(key, "boxes")) {
            map_pair(r, item, 0, 0);
            swap_pair(r, item, 2);
        } else if (is(key, "polygon") || is(key, "chain")) {
            map_pair(r, item, 0, 0);
        } else if (is(key, "cells")) {
            map_cell(r, item, json_object_get(object, "id"));
        } else if (is(key, "ignore")) {
            map_id(r, item);
        }
    }
    if (is(key, "cells"))
        sort_cells(value);
}

/* A body, query, hit, result or event. */
static void map_object(const restating *r, json_t *object)
{
    const char *key;
    json_t *value;
    json_object_foreach (object, key, value)
        map_field(r, object, key, value);
    map_id(r, json_object_get(object, "id"));
    map_id(r, json_object_get(object, "other"));
    map_id(r, json_object_get(object, "parent"));
}

static void map_bounds(const restating *r, json_t *entry)
{
    map_pair(r, entry, 1, r->shift);
    map_pair(r, entry, 3, r->shift);
    for (size_t axis = 1; axis <= 2; axis++) {
        double a = number_at(entry, axis), b = number_at(entry, axis + 2);
        json_array_set_new(entry, axis, json_real(fmin(a, b)));
        json_array_set_new(entry, axis + 2, json_real(fmax(a, b)));
    }
}

static void map_entry(const restating *r, const char *list, json_t *entry)
{
    if (json_is_object(entry)) {
        map_object(r, entry);
    } else if (is(list, "results")) {
        for (size_t i = 0; i < json_array_size(entry); i++)
            map_object(r, json_array_get(entry, i));
    } else if (json_is_array(entry)) {
        if (is(list, "pos")) {
            map_pos(r, entry, 1, json_array_get(entry, 0));
        } else if (is(list, "inside")) {
            map_bounds(r, entry);
        } else if (is(list, "move") || is(list, "push") || is(list, "velocity")) {
            map_pair(r, entry, 1, 0);
        } else {
            map_id(r, json_array_get(entry, 1));
            map_object(r, json_array_get(entry, 2));
        }
        map_id(r, json_array_get(entry, 0));
    } else {
        map_id(r, entry);
    }
}

static void map_lists(const restating *r, json_t *lists)
{
    const char *name;
    json_t *list;
    json_object_foreach (lists, name, list)
        for (size_t i = 0; i < json_array_size(list); i++)
            map_entry(r, name, json_array_get(list, i));
}

static double largest_number(json_t *value)
{
    double largest = fabs(json_number_value(value));
    const char *key;
    json_t *item;
    json_object_foreach (value, key, item)
        largest = fmax(largest, is(key, "mask") ? 0 : largest_number(item));
    for (size_t i = 0; i < json_array_size(value); i++)
        largest = fmax(largest, largest_number(json_array_get(value, i)));
    return largest;
}

json_t *scene_restate(const json_t *scene, const scene_variant *variant)
{
    enum { ROOM_TO_MOVE = 4000 };
    json_t *copy = json_deep_copy(scene), *world = json_object_get(copy, "world"), *entry;
    restating r = {.variant = variant, .spawned = json_array()};
    double range = (double)COLLIDE_MAX_COORDINATE / scene_read_settings(world).precision;
    if (variant->far)
        r.shift = floor(range - largest_number(copy) - ROOM_TO_MOVE);

    map_object(&r, world);
    size_t i;
    json_array_foreach (json_object_get(copy, "ticks"), i, entry) {
        json_t *spawn = json_deep_copy(json_object_get(json_object_get(entry, "send"), "spawn"));
        json_array_extend(r.spawned, spawn);
        json_decref(spawn);
        map_lists(&r, json_object_get(entry, "send"));
        map_lists(&r, json_object_get(entry, "each"));
        map_lists(&r, json_object_get(entry, "expect"));
    }
    json_decref(r.spawned);
    return copy;
}
