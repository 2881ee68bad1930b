#include "store/format/body.h"

#include "proto/model/fields.h"
#include "proto/model/shape.h"

/* These are coded first. The others follow, and both keep the table's order. */
#define MOTION_FIELDS                                                       \
    (COLLIDE_FIELD_POS | COLLIDE_FIELD_VELOCITY | COLLIDE_FIELD_REMAINDER | \
     COLLIDE_FIELD_PUSH_REMAINDER)

static void code_box(stream *bytes, void *item, const void *previous)
{
    collide_box *box = item;
    collide_box near = previous ? *(const collide_box *)previous : (collide_box){0};
    box->centre = code_vec(bytes, box->centre, near.centre);
    box->size = code_vec(bytes, box->size, near.size);
}

void code_point(stream *bytes, void *item, const void *previous)
{
    collide_vec *point = item;
    *point = code_vec(bytes, *point, previous ? *(const collide_vec *)previous : ORIGIN);
}

static void code_tile_shape(stream *bytes, void *item, const void *previous)
{
    (void)previous;
    collide_tile_shape *tile = item;
    tile->value = (uint32_t)code_at_most(bytes, tile->value, UINT8_MAX);
    tile->one_way = code_at_most(bytes, tile->one_way, COLLIDE_PLUS_Y);
    code_list(bytes, &tile->polygon, code_point);
    code_list(bytes, &tile->boxes, code_box);
    stream_require(bytes, tile->polygon.count <= COLLIDE_MAX_POLYGON_CORNERS &&
                              tile->boxes.count <= COLLIDE_MAX_BOXES);
}

static void code_tiles(stream *bytes, collide_shape *shape)
{
    enum { HAS_CELLS = 1, HAS_SHAPES = 2 };
    shape->size = code_vec(bytes, shape->size, ORIGIN);
    shape->columns = code_u32(bytes, shape->columns);
    shape->count = (uint32_t)code_at_most(bytes, shape->count, COLLIDE_MAX_TILES);
    stream_require(bytes, shape->columns > 0 && shape->count % shape->columns == 0);
    uint64_t parts = (shape->cells ? HAS_CELLS : 0) | (shape->tile_shapes.count ? HAS_SHAPES : 0);
    parts = code_at_most(bytes, parts, HAS_CELLS | HAS_SHAPES);
    if (parts & HAS_CELLS)
        shape->cells = code_raw(bytes, shape->cells, shape->count);
    if (parts & HAS_SHAPES)
        code_list(bytes, &shape->tile_shapes, code_tile_shape);
    stream_require(bytes, shape->tile_shapes.count <= UINT8_MAX);
}

static void code_boxes(stream *bytes, collide_shape *shape)
{
    size_t count = shape->count;
    code_items(bytes, &shape->boxes, &count, sizeof *shape->boxes, code_box);
    shape->count = stream_require(bytes, count <= COLLIDE_MAX_BOXES) ? (uint32_t)count : 0;
}

static void code_points(stream *bytes, collide_shape *shape, size_t min, size_t max)
{
    size_t count = shape->count;
    code_items(bytes, &shape->points, &count, sizeof *shape->points, code_point);
    shape->count = stream_require(bytes, count >= min && count <= max) ? (uint32_t)count : 0;
}

static void code_shape(stream *bytes, collide_shape *shape)
{
    if (bytes->reading)
        *shape = (collide_shape){0};
    shape->type = code_at_most(bytes, shape->type, SHAPE_TYPE_COUNT - 1);
    switch (shape->type) {
    case COLLIDE_BOX:
        shape->size = code_vec(bytes, shape->size, ORIGIN);
        break;
    case COLLIDE_CIRCLE:
        shape->radius = code_i32(bytes, shape->radius, 0);
        break;
    case COLLIDE_BOXES:
        code_boxes(bytes, shape);
        break;
    case COLLIDE_TILES:
        code_tiles(bytes, shape);
        break;
    case COLLIDE_ROUNDED:
        shape->size = code_vec(bytes, shape->size, ORIGIN);
        shape->radius = code_i32(bytes, shape->radius, 0);
        break;
    case COLLIDE_POLYGON:
        code_points(bytes, shape, 3, COLLIDE_MAX_POLYGON_CORNERS);
        break;
    case COLLIDE_CHAIN:
        code_points(bytes, shape, 2, COLLIDE_MAX_CHAIN_POINTS);
        break;
    }
}

__attribute__((always_inline)) static inline void
code_field(stream *bytes, const body_field *field, collide_body *body, collide_vec near_pos)
{
/* NOLINTNEXTLINE(bugprone-macro-parentheses): its argument is a type. */
#define VALUE(type) (*(type *)((char *)body + field->offset))
    switch (field->type) {
    case FIELD_BOOL:
        VALUE(bool) = code_bool(bytes, VALUE(bool));
        break;
    case FIELD_BITS:
    case FIELD_LENGTH:
    case FIELD_TICKS:
        VALUE(uint32_t) = code_u32(bytes, VALUE(uint32_t));
        break;
    case FIELD_CHOICE:
    case FIELD_DIRECTION:
        VALUE(uint32_t) = (uint32_t)code_at_most(bytes, VALUE(uint32_t), (uint32_t)field->max);
        break;
    case FIELD_NUMBER:
        VALUE(double) = code_double(bytes, VALUE(double));
        break;
    case FIELD_POINT:
    case FIELD_REMAINDER:
        VALUE(collide_vec) = code_vec(bytes, VALUE(collide_vec),
                                      field->bit == COLLIDE_FIELD_POS ? near_pos : ORIGIN);
        break;
    case FIELD_VELOCITY:
        VALUE(collide_velocity).x = code_double(bytes, VALUE(collide_velocity).x);
        VALUE(collide_velocity).y = code_double(bytes, VALUE(collide_velocity).y);
        break;
    case FIELD_ID:
        VALUE(uint64_t) = code_near(bytes, VALUE(uint64_t), body->id);
        break;
    case FIELD_TEXT:
        VALUE(const char *) = code_text(bytes, VALUE(const char *), COLLIDE_MAX_TAG_BYTES);
        break;
    case FIELD_SHAPE:
        code_shape(bytes, &VALUE(collide_shape));
        break;
    }
#undef VALUE
}

/* Codes the mask and those fields, and returns the mask. */
static uint32_t code_fields(stream *bytes, uint32_t fields, collide_body *body,
                            collide_vec near_pos)
{
    fields = (uint32_t)code_at_most(bytes, fields, ALL_BODY_FIELDS);
    EACH_BODY_FIELD (field) {
        if (fields & field->bit & MOTION_FIELDS)
            code_field(bytes, field, body, near_pos);
    }
    EACH_BODY_FIELD (field) {
        if (fields & field->bit & ~MOTION_FIELDS)
            code_field(bytes, field, body, near_pos);
    }
    return fields;
}

static uint32_t fields_to_code(const collide_body *body, const collide_body *near)
{
    /* A map is coded each time, as no two share their cells. */
    uint32_t always = body->shape.type == COLLIDE_TILES ? COLLIDE_FIELD_SHAPE : 0;
    return body_differing_fields(body, near, ALL_BODY_FIELDS & ~always) | always;
}

void code_spawn(stream *bytes, void *item, const void *previous)
{
    collide_body *body = item;
    const collide_body *near = previous ? previous : &DEFAULT_BODY;
    if (bytes->reading)
        *body = *near;
    body->id = code_near(bytes, body->id, near->id);
    stream_require(bytes, body->id <= COLLIDE_MAX_ID);
    code_fields(bytes, bytes->reading ? 0 : fields_to_code(body, near), body, near->pos);
}

void code_body(stream *bytes, void *item, const void *previous)
{
    collide_body *body = item;
    code_spawn(bytes, body, previous);
    bool follows = body->parent != COLLIDE_NO_ID;
    body->world_pos = follows ? code_vec(bytes, body->world_pos, ORIGIN) : body->pos;
}

void code_listed_cell(stream *bytes, void *item, const void *previous)
{
    collide_cell *cell = item;
    *cell = code_cell(bytes, *cell, previous ? *(const collide_cell *)previous : (collide_cell){0});
}

void code_change(stream *bytes, void *item, const void *previous)
{
    collide_change *change = item;
    uint64_t near = previous ? ((const collide_change *)previous)->body.id : 0;
    uint64_t id = code_near(bytes, change->body.id, near);
    if (bytes->reading)
        change->body = collide_body_default(id);
    change->fields = code_fields(bytes, change->fields, &change->body, ORIGIN);
    code_list(bytes, &change->cells, code_listed_cell);
}
