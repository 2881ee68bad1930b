#include "clients/tools/import/bodies.h"

#include <math.h>
#include <string.h>

typedef struct maker {
    importer *in;
    import_role role;
    const char *tag;
} maker;

/* Cuts at a character's edge. A file's name need not be UTF-8, and then makes no tag. */
static json_t *make_tag(const char *text)
{
    size_t size = strnlen(text, COLLIDE_MAX_TAG_BYTES);
    while (size > 0 && ((unsigned char)text[size] & 0xc0) == 0x80)
        size--;
    return size > 0 ? json_stringn(text, size) : NULL;
}

bool body_add(importer *in, import_role role, const char *tag, step_point pos, json_t *shape)
{
    size_t count = json_array_size(in->result->bodies);
    if (count == IMPORT_MAX_BODIES)
        import_fail(in, "it makes over %d bodies", IMPORT_MAX_BODIES);
    uint64_t id = in->options->first_id + count;
    if (id > COLLIDE_MAX_ID)
        import_fail(in, "its ids would pass the largest; use a lower --first-id");
    json_t *body = json_pack("{sIssso*so}", "id", (json_int_t)id, "kind",
                             role == IMPORT_SENSORS ? "sensor" : "wall", "tag", make_tag(tag),
                             "pos", vector_json(in, pos));
    bool has_shape = json_object_update_new(body, shape) == 0;
    if (json_array_append_new(in->result->bodies, body) != 0 || !has_shape)
        return import_out_of_memory(in);
    int up = in->options->y_up ? 1 : -1;
    if (role == IMPORT_ONE_WAY && json_object_set_new(body, "one_way", json_pack("[ii]", 0, up)))
        return import_out_of_memory(in);
    return !in->failed;
}

bool bodies_count_corners(importer *in, size_t count)
{
    in->corners_made += count;
    if (in->corners_made > COLLIDE_MAX_CORNERS)
        import_fail(in, "it makes over %d corners, the most that a world holds",
                    COLLIDE_MAX_CORNERS);
    return !in->failed;
}

primitives primitives_for(import_role role)
{
    return (primitives){.no_curves = role == IMPORT_ONE_WAY};
}

static void add(const maker *to, step_point pos, json_t *shape)
{
    body_add(to->in, to->role, to->tag, pos, shape);
}

static void add_boxes(const maker *to, const rectangle *boxes, size_t count)
{
    importer *in = to->in;
    step_box placed[COLLIDE_MAX_BOXES];
    step_box all = placed[0] = place_box(in, world_frame(in), boxes[0]);
    for (size_t i = 1; i < count; i++) {
        placed[i] = place_box(in, world_frame(in), boxes[i]);
        all = box_around(all, placed[i]);
    }
    step_point pos = box_centre(all);
    add(to, pos,
        count == 1 ? json_pack("{so}", "size", vector_json(in, box_size(all)))
                   : json_pack("{so}", "boxes", boxes_json(in, placed, count, pos)));
}

static int64_t place_thickness(importer *in, double pixels)
{
    int64_t steps = place_length(in, pixels);
    return steps > 0 ? steps : 1;
}

static json_t *angle_json(const importer *in, double degrees)
{
    degrees = in->options->y_up ? -degrees : degrees;
    return degrees == floor(degrees) ? json_integer((json_int_t)degrees) : json_real(degrees);
}

static void add_figure(const maker *to, figure drawn)
{
    importer *in = to->in;
    transform at = transform_shift((point){-drawn.size.x / 2, -drawn.size.y / 2});
    at = transform_then(transform_then(at, transform_turn(drawn.degrees)),
                        transform_shift(drawn.centre));
    step_box bounds = place_box(in, world_frame(in), rectangle_bounds(drawn.size, at));
    step_point pos = place_point(in, world_frame(in), drawn.centre);
    if (drawn.is_round && fabs(drawn.size.x - drawn.size.y) <= 2 * SAME_PIXELS) {
        add(to, pos,
            json_pack("{so}", "radius", length_json(in, place_thickness(in, drawn.size.x / 2))));
        return;
    }

    bool is_turned = drawn.degrees != 0;
    step_point size = box_size(bounds);
    if (is_turned) {
        size.x = place_thickness(in, drawn.size.x);
        size.y = place_thickness(in, drawn.size.y);
    }
    int64_t radius = drawn.is_round ? (size.x < size.y ? size.x : size.y) / 2 : 0;
    add(to, is_turned ? pos : box_centre(bounds),
        json_pack("{soso*so*}", "size", vector_json(in, size), "radius",
                  radius > 0 ? length_json(in, radius) : NULL, "angle",
                  is_turned ? angle_json(in, drawn.degrees) : NULL));
}

static void add_points(const maker *to, const char *key, const step_point *points, size_t count)
{
    step_point pos = box_centre(points_bounds(points, count));
    if (bodies_count_corners(to->in, count))
        add(to, pos, json_pack("{so}", key, points_json(to->in, points, count, pos)));
}

/* A long line becomes several chains, each starting at the last one's end. */
static void add_part(void *context, const step_points *part, bool is_line)
{
    if (!is_line)
        add_points(context, "polygon", part->items, part->count);
    for (size_t done = 0; is_line && done + 1 < part->count; done += COLLIDE_MAX_CHAIN_POINTS - 1) {
        size_t left = part->count - done;
        add_points(context, "chain", part->items + done,
                   left < COLLIDE_MAX_CHAIN_POINTS ? left : COLLIDE_MAX_CHAIN_POINTS);
    }
}

static void add_outline(maker *to, const step_points *placed, bool is_closed)
{
    importer *in = to->in;
    size_t before = json_array_size(in->result->bodies);
    if (placed->count == 1) /* smaller than a step */
        add(to, placed->items[0], json_pack("{so}", "size", vector_json(in, (step_point){1, 1})));
    else if (!is_closed || polygon_is_simple(placed))
        add_part(to, placed, !is_closed);
    else
        polygon_split(in, placed, add_part, to);
    if (json_array_size(in->result->bodies) <= before + 1)
        return;
    if (is_closed)
        import_note(in,
                    "a polygon of \"%.100s\" has edges that meet, or over %d corners, so it is "
                    "several bodies",
                    to->tag, COLLIDE_MAX_POLYGON_CORNERS);
    else
        import_note(in, "a polyline of \"%.100s\" has over %d points, so it is several bodies",
                    to->tag, COLLIDE_MAX_CHAIN_POINTS);
}

bool bodies_from_primitives(importer *in, import_role role, const char *tag, primitives *shapes)
{
    maker to = {in, role, tag};
    for (size_t done = 0; done < shapes->boxes.count && !in->failed; done += COLLIDE_MAX_BOXES) {
        size_t left = shapes->boxes.count - done;
        add_boxes(&to, shapes->boxes.items + done,
                  left < COLLIDE_MAX_BOXES ? left : COLLIDE_MAX_BOXES);
    }
    for (size_t i = 0; i < shapes->figures.count && !in->failed; i++)
        add_figure(&to, shapes->figures.items[i]);
    step_points placed = {0};
    for (size_t i = 0; i < shapes->outlines.count && !in->failed; i++)
        if (place_outline(in, world_frame(in), shapes, i, &placed))
            add_outline(&to, &placed, shapes->outlines.items[i].is_closed);
    array_free(&placed);
    shapes->boxes.count = shapes->figures.count = 0;
    shapes->outlines.count = shapes->corners.count = 0;
    return !in->failed;
}
