#include "clients/tools/import/steps.h"

#include <inttypes.h>
#include <math.h>

static int64_t round_steps(importer *in, double exact)
{
    uint32_t precision = in->options->precision;
    double steps = floor(exact + 0.5);
    if (fabs(steps) <= COLLIDE_MAX_COORDINATE)
        return (int64_t)steps;
    import_fail(in,
                "a shape reaches %g, and a world of precision %" PRIu32 " ends at %" PRIu32
                "; use a smaller --scale or a lower precision",
                exact / precision, precision, COLLIDE_MAX_COORDINATE / precision);
    return 0;
}

frame world_frame(const importer *in)
{
    const import_options *options = in->options;
    double precision = options->precision, scale = options->scale * precision;
    return (frame){{options->origin[0] * precision, options->origin[1] * precision},
                   {scale, options->y_up ? -scale : scale}};
}

int64_t place_length(importer *in, double pixels)
{
    return round_steps(in, pixels * world_frame(in).scale.x);
}

step_point place_point(importer *in, frame into, point pixel)
{
    step_point placed;
    placed.x = round_steps(in, into.origin.x + pixel.x * into.scale.x);
    placed.y = round_steps(in, into.origin.y + pixel.y * into.scale.y);
    return placed;
}

step_box place_box(importer *in, frame into, rectangle pixels)
{
    step_point ends[2];
    ends[0] = place_point(in, into, pixels.min);
    ends[1] = place_point(in, into, pixels.max);
    step_box box = points_bounds(ends, 2);
    /* A shape thinner than a step must still block. */
    box.max.x += box.max.x == box.min.x;
    box.max.y += box.max.y == box.min.y;
    return box;
}

bool place_outline(importer *in, frame into, const primitives *shapes, size_t index,
                   step_points *out)
{
    outline drawn = shapes->outlines.items[index];
    if (!array_reserve(out, drawn.count))
        return import_out_of_memory(in);
    out->count = drawn.count;
    for (size_t i = 0; i < drawn.count; i++)
        out->items[i] = place_point(in, into, shapes->corners.items[drawn.start + i]);
    outline_tidy(out, drawn.is_closed);
    return !in->failed;
}

step_point box_size(step_box box)
{
    return (step_point){box.max.x - box.min.x, box.max.y - box.min.y};
}

step_point box_centre(step_box box)
{
    step_point size = box_size(box);
    return (step_point){box.min.x + size.x / 2, box.min.y + size.y / 2};
}

step_box box_around(step_box a, step_box b)
{
    return (step_box){
        {a.min.x < b.min.x ? a.min.x : b.min.x, a.min.y < b.min.y ? a.min.y : b.min.y},
        {a.max.x > b.max.x ? a.max.x : b.max.x, a.max.y > b.max.y ? a.max.y : b.max.y}};
}

step_box points_bounds(const step_point *points, size_t count)
{
    step_box bounds = {points[0], points[0]};
    for (size_t i = 1; i < count; i++)
        bounds = box_around(bounds, (step_box){points[i], points[i]});
    return bounds;
}

json_t *length_json(const importer *in, int64_t steps)
{
    int64_t precision = in->options->precision;
    return steps % precision == 0 ? json_integer(steps / precision)
                                  : json_real((double)steps / (double)precision);
}

json_t *vector_json(const importer *in, step_point steps)
{
    return json_pack("[oo]", length_json(in, steps.x), length_json(in, steps.y));
}

static json_t *with_item(json_t *list, json_t *item)
{
    if (json_array_append_new(list, item) == 0)
        return list;
    json_decref(list);
    return NULL;
}

json_t *points_json(const importer *in, const step_point *points, size_t count, step_point origin)
{
    json_t *list = json_array();
    for (size_t i = 0; i < count; i++)
        list = with_item(
            list, vector_json(in, (step_point){points[i].x - origin.x, points[i].y - origin.y}));
    return list;
}

json_t *boxes_json(const importer *in, const step_box *boxes, size_t count, step_point origin)
{
    json_t *list = json_array();
    for (size_t i = 0; i < count; i++) {
        step_point centre = box_centre(boxes[i]), size = box_size(boxes[i]);
        list = with_item(list, json_pack("[oooo]", length_json(in, centre.x - origin.x),
                                         length_json(in, centre.y - origin.y),
                                         length_json(in, size.x), length_json(in, size.y)));
    }
    return list;
}
