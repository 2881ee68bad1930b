#include "clients/tools/import/tiled_shape.h"

#include <stdio.h>
#include <string.h>

const char *tiled_class(const json_t *node)
{
    return *field_text(node, "class") ? field_text(node, "class") : field_text(node, "type");
}

bool object_open(importer *in, const char *file, const json_t *node, object *out)
{
    *out = (object){.own = node};
    const char *reference = field_text(node, "template");
    if (!*reference)
        return true;
    if (!document_follow(in, file, reference, "template", &out->template))
        return false;
    out->base = json_object_get(out->template.root, "object");
    if (!json_is_object(out->base))
        return import_fail(in, "%s is not a template", out->template.path);
    if (*field_text(out->base, "template"))
        return import_fail(in, "its template %s only refers to another", out->template.path);
    return true;
}

const json_t *object_holder_of(const object *shape, const char *key)
{
    return json_object_get(shape->own, key) ? shape->own : shape->base;
}

static double object_number(importer *in, const object *shape, const char *key)
{
    return field_number(in, object_holder_of(shape, key), key, 0);
}

static bool object_is(const object *shape, const char *key)
{
    const json_t *flag = json_object_get(object_holder_of(shape, key), key);
    return flag && !json_is_false(flag) && !json_is_null(flag);
}

const char *object_name(const object *shape)
{
    return field_text(object_holder_of(shape, "name"), "name");
}

point object_size(importer *in, const object *shape)
{
    point size;
    size.x = object_number(in, shape, "width");
    size.y = object_number(in, shape, "height");
    return size;
}

/* An object turns about its own position. */
transform object_transform(importer *in, const object *shape, transform parent)
{
    transform turn = transform_turn(object_number(in, shape, "rotation"));
    transform shift = transform_shift(field_point(in, shape->own, "x", "y"));
    return transform_then(transform_then(turn, shift), parent);
}

/* ---- Shapes ---- */

static bool fit_corners(importer *in, const object *shape, const char *key, transform at,
                        primitives *out)
{
    const json_t *list = field_array(in, object_holder_of(shape, key), key);
    size_t count = json_array_size(list);
    point *corners = calloc(count + 1, sizeof *corners);
    if (!corners)
        return import_out_of_memory(in);
    for (size_t i = 0; i < count; i++)
        corners[i] = field_point(in, json_array_get(list, i), "x", "y");
    bool added = fit_outline(in, corners, count, strcmp(key, "polygon") == 0, at, out);
    free(corners);
    return added;
}

static const char *type_of(const object *shape)
{
    static const char *const types[] = {"point",    "text",    "polygon",
                                        "polyline", "ellipse", "capsule"};
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (object_is(shape, types[i]))
            return types[i];
    return "rectangle";
}

static bool fit_shape(importer *in, const object *shape, transform at, primitives *out)
{
    const char *type = type_of(shape);
    point size = object_size(in, shape);
    if (!import_count_shapes(in, 1))
        return false;
    if (strcmp(type, "polygon") == 0 || strcmp(type, "polyline") == 0)
        return fit_corners(in, shape, type, at, out);
    if (strcmp(type, "ellipse") == 0)
        return fit_ellipse(in, size, at, out);
    if (strcmp(type, "capsule") == 0)
        return fit_capsule(in, size, at, out);
    return strcmp(type, "rectangle") == 0 && fit_rectangle(in, size, at, out);
}

bool object_fit(importer *in, const object *shape, const char *owner, transform at, primitives *out)
{
    if (fit_shape(in, shape, at, out))
        return true;
    const char *name = object_name(shape), *type = type_of(shape);
    if (!in->failed)
        import_warn(in, "%s, object %.0f%s%.100s%s: %s %s has no area, and was left out", owner,
                    field_number(in, shape->own, "id", 0), *name ? " \"" : "", name,
                    *name ? "\"" : "", *type == 'e' ? "an" : "a", type);
    return false;
}

bool tile_has_one_full_shape(importer *in, const char *file, const tile *described)
{
    object shape;
    if (json_array_size(described->shapes) != 1 ||
        !object_open(in, file, json_array_get(described->shapes, 0), &shape))
        return false;
    primitives found = {0};
    transform at = object_transform(in, &shape, transform_shift((point){0, 0}));
    bool full = fit_shape(in, &shape, at, &found) && found.boxes.count == 1;
    if (full) {
        rectangle box = found.boxes.items[0];
        full = box.min.x == 0 && box.min.y == 0 && box.max.x == described->size.x &&
               box.max.y == described->size.y;
    }
    primitives_free(&found);
    return full;
}

static bool is_marked_open(importer *in, const object *shape)
{
    const char *name;
    value own = {.properties = {properties_of(in, shape->own), properties_of(in, shape->base)}};
    return value_mark(&own, &name) == MARKED_OPEN;
}

bool tile_fit_shapes(importer *in, const placed_tile *placed, import_role role, transform at,
                     primitives *out)
{
    const char *outer = in->file;
    in->file = placed->set->file;
    char owner[160];
    snprintf(owner, sizeof owner, "tileset \"%.100s\", tile %u", placed->set->name,
             placed->tile.id);
    bool any = false;
    for (size_t i = 0; i < json_array_size(placed->tile.shapes) && !in->failed; i++) {
        object shape;
        if (!object_open(in, in->file, json_array_get(placed->tile.shapes, i), &shape))
            break;
        if (role != IMPORT_SENSORS && is_marked_open(in, &shape))
            any = import_count_shapes(in, 1);
        else
            any |= object_fit(in, &shape, owner, object_transform(in, &shape, at), out);
    }
    in->file = outer;
    return any;
}
