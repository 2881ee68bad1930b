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

static fit fit_corners(importer *in, const object *shape, const char *key, transform at,
                       primitives *out)
{
    const json_t *list = field_array(in, object_holder_of(shape, key), key);
    size_t count = json_array_size(list);
    if (count > IMPORT_MAX_CORNERS) {
        import_fail(in, "a %s has over %d corners", key, IMPORT_MAX_CORNERS);
        return FIT_NOTHING;
    }
    point corners[IMPORT_MAX_CORNERS];
    for (size_t i = 0; i < count; i++)
        corners[i] = field_point(in, json_array_get(list, i), "x", "y");
    return (strcmp(key, "polygon") == 0 ? fit_polygon : fit_polyline)(in, corners, count, at, out);
}

fitted object_fit(importer *in, const object *shape, import_role role, transform at,
                  primitives *out)
{
    point size = object_size(in, shape);
    if (!count_shapes(in, 1) || object_is(shape, "point"))
        return (fitted){FIT_NOTHING, "a point"};
    if (object_is(shape, "text"))
        return (fitted){FIT_NOTHING, "a text"};
    if (object_is(shape, "polygon"))
        return (fitted){fit_corners(in, shape, "polygon", at, out), "a polygon"};
    if (object_is(shape, "polyline"))
        return (fitted){fit_corners(in, shape, "polyline", at, out), "a polyline"};
    if (object_is(shape, "ellipse") || (object_is(shape, "capsule") && size.x == size.y))
        return (fitted){fit_ellipse(in, size, at, role != IMPORT_ONE_WAY, out),
                        role == IMPORT_ONE_WAY ? "a one-way ellipse" : "an ellipse"};
    fit box = fit_rectangle(in, size, at, out);
    if (object_is(shape, "capsule"))
        return (fitted){box == FIT_EXACT ? FIT_BOUNDS : box, "a capsule"};
    return (fitted){box, box == FIT_STRIPS ? "a rotated rectangle" : "a rectangle"};
}

void object_warn_of_fit(importer *in, fitted result, const object *shape, const char *owner)
{
    static const char *const remedies[] = {
        [FIT_STRIPS] = "was covered with boxes",
        [FIT_BOUNDS] = "was replaced by its bounding box",
        [FIT_NOTHING] = "has no area, and was left out",
    };
    if (result.fit == FIT_EXACT || in->failed)
        return;
    const char *name = object_name(shape);
    import_warn(in, "%s, object %.0f%s%.100s%s: %s %s", owner,
                field_number(in, shape->own, "id", 0), *name ? " \"" : "", name, *name ? "\"" : "",
                result.what, remedies[result.fit]);
}

bool tile_has_one_full_shape(importer *in, const char *file, const tile *described)
{
    object shape;
    if (json_array_size(described->shapes) != 1 ||
        !object_open(in, file, json_array_get(described->shapes, 0), &shape))
        return false;
    primitives found = {0};
    transform at = object_transform(in, &shape, transform_shift((point){0, 0}));
    bool full =
        object_fit(in, &shape, IMPORT_WALLS, at, &found).fit == FIT_EXACT && found.boxes.count == 1;
    if (full) {
        rectangle box = found.boxes.items[0];
        full = box.min.x == 0 && box.min.y == 0 && box.max.x == described->size.x &&
               box.max.y == described->size.y;
    }
    primitives_free(&found);
    return full;
}

bool tile_fit_shapes(importer *in, const placed_tile *placed, import_role role, transform at,
                     primitives *out)
{
    const char *outer = in->file;
    in->file = placed->set->file;
    for (size_t i = 0; i < json_array_size(placed->tile.shapes) && !in->failed; i++) {
        object shape;
        if (!object_open(in, in->file, json_array_get(placed->tile.shapes, i), &shape))
            break;
        fitted result = object_fit(in, &shape, role, object_transform(in, &shape, at), out);
        if (result.fit == FIT_EXACT)
            continue;
        char owner[160];
        snprintf(owner, sizeof owner, "tileset \"%.100s\", tile %u", placed->set->name,
                 placed->tile.id);
        object_warn_of_fit(in, result, &shape, owner);
    }
    in->file = outer;
    return !in->failed;
}
