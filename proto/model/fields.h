/* The table of a body's fields. Setting, comparing, validating, hashing, the msgpack codec, the log
 * and the C client all go through it, and tests hold the other bindings and the manual against it.
 *
 * A new field goes last, because the rows' order is that of the log's bytes. */
#ifndef PROTO_MODEL_FIELDS_H
#define PROTO_MODEL_FIELDS_H

#include <collide/types.h>

typedef enum field_type {
    FIELD_BOOL,
    FIELD_BITS,      /* uint32_t */
    FIELD_CHOICE,    /* an enum, up to `max` */
    FIELD_DIRECTION, /* collide_direction */
    FIELD_NUMBER,    /* a double from `min` to `max` */
    FIELD_POINT,     /* collide_vec, in steps */
    FIELD_LENGTH,    /* int32_t, in steps, not negative */

    /* The core and the log know the fields of these types by name, so a new one needs code there.
     */
    FIELD_REMAINDER, /* collide_vec, in fine steps */
    FIELD_VELOCITY,
    FIELD_TICKS, /* uint32_t, or COLLIDE_NO_TTL */
    FIELD_ID,    /* uint64_t, or COLLIDE_NO_ID */
    FIELD_TEXT,  /* or NULL */
    FIELD_SHAPE
} field_type;

/* Tells the terms of the state hash apart. The numbers are part of the file format. */
typedef enum hash_term {
    TERM_OF_PLACE, /* the field is part of hash_place() */
    TERM_KIND,
    TERM_RESPONSE,
    TERM_SHAPE,
    TERM_SIZE,
    TERM_RADIUS,
    TERM_GRID,
    TERM_BOX,
    TERM_CELL,
    TERM_OFFSET,
    TERM_VELOCITY,
    TERM_PUSH_REMAINDER,
    TERM_MASS,
    TERM_BOUNCINESS,
    TERM_SOLID,
    TERM_GHOST,
    TERM_DISABLED,
    TERM_ONE_WAY,
    TERM_LAST_TICK,
    TERM_LAYER,
    TERM_MASK,
    TERM_GROUP,
    TERM_PARENT,
    TERM_TAG,
    TERM_CONTACT,
    TERM_POINT,
    TERM_TILE_SHAPE,
    TERM_ANGLE,
    TERM_MAX_SLOPE,
    TERM_STEP_HEIGHT,
    TERM_NUDGE,
    TERM_STOPPED_BY
} hash_term;

typedef struct body_field {
    const char *name;
    uint32_t bit;          /* its collide_field */
    uint16_t offset, size; /* in collide_body */
    field_type type;
    hash_term term;
    bool is_shared; /* ticks never change it, so like bodies can share one copy */
    double min, max;
    const char *expected;     /* of an enum: what an error says that it must be */
    const char *const *names; /* of a choice's values. If the first is empty, `false` chooses it. */
} body_field;

/* Indexed by collide_kind and collide_response. A NULL ends each. */
extern const char *const kind_names[];
extern const char *const response_names[];

#define BODY_FIELD(member, NAME, ...)                                  \
    {                                                                  \
#member, COLLIDE_FIELD_##NAME, offsetof(collide_body, member), \
            sizeof((collide_body *)0)->member, .type = __VA_ARGS__     \
    }

/* It is in the header so that the compiler can unroll loops over it. */
static const body_field BODY_FIELDS[] = {
    BODY_FIELD(kind, KIND, FIELD_CHOICE, TERM_KIND, true, .max = COLLIDE_SENSOR,
               "wall, platform, actor, projectile or sensor", kind_names),
    BODY_FIELD(pos, POS, FIELD_POINT, TERM_OF_PLACE),
    BODY_FIELD(shape, SHAPE, FIELD_SHAPE, TERM_SHAPE, true),
    BODY_FIELD(offset, OFFSET, FIELD_POINT, TERM_OFFSET, true),
    BODY_FIELD(velocity, VELOCITY, FIELD_VELOCITY, TERM_VELOCITY),
    BODY_FIELD(response, RESPONSE, FIELD_CHOICE, TERM_RESPONSE, true, .max = COLLIDE_WALK,
               "slide, slide_xy, stop, vanish, bounce, pass or walk", response_names),
    BODY_FIELD(bounciness, BOUNCINESS, FIELD_NUMBER, TERM_BOUNCINESS, true, 0,
               COLLIDE_MAX_BOUNCINESS),
    BODY_FIELD(mass, MASS, FIELD_NUMBER, TERM_MASS, true, COLLIDE_MIN_MASS, COLLIDE_MAX_MASS),
    BODY_FIELD(solid, SOLID, FIELD_BOOL, TERM_SOLID, true),
    BODY_FIELD(ghost, GHOST, FIELD_BOOL, TERM_GHOST, true),
    BODY_FIELD(one_way, ONE_WAY, FIELD_DIRECTION, TERM_ONE_WAY, true, .max = COLLIDE_PLUS_Y,
               "an axis direction, such as [0, -1]"),
    BODY_FIELD(ttl, TTL, FIELD_TICKS, TERM_LAST_TICK),
    BODY_FIELD(remainder, REMAINDER, FIELD_REMAINDER, TERM_OF_PLACE),
    BODY_FIELD(push_remainder, PUSH_REMAINDER, FIELD_REMAINDER, TERM_PUSH_REMAINDER),
    BODY_FIELD(layer, LAYER, FIELD_BITS, TERM_LAYER, true),
    BODY_FIELD(mask, MASK, FIELD_BITS, TERM_MASK, true),
    BODY_FIELD(group, GROUP, FIELD_BITS, TERM_GROUP, true),
    BODY_FIELD(parent, PARENT, FIELD_ID, TERM_PARENT),
    BODY_FIELD(enabled, ENABLED, FIELD_BOOL, TERM_DISABLED, true),
    BODY_FIELD(tag, TAG, FIELD_TEXT, TERM_TAG, true),
    BODY_FIELD(angle, ANGLE, FIELD_NUMBER, TERM_ANGLE, true, -COLLIDE_MAX_ANGLE, COLLIDE_MAX_ANGLE),
    BODY_FIELD(max_slope, MAX_SLOPE, FIELD_NUMBER, TERM_MAX_SLOPE, true, 0, COLLIDE_MAX_SLOPE),
    BODY_FIELD(step_height, STEP_HEIGHT, FIELD_LENGTH, TERM_STEP_HEIGHT, true),
    BODY_FIELD(nudge, NUDGE, FIELD_LENGTH, TERM_NUDGE, true),
    BODY_FIELD(stopped_by, STOPPED_BY, FIELD_BITS, TERM_STOPPED_BY, true),
};

enum {
    BODY_FIELD_COUNT = sizeof BODY_FIELDS / sizeof *BODY_FIELDS,
    MAX_BODY_FIELDS = 28, /* the core keeps flags of its own in the rest of a mask */
    ALL_BODY_FIELDS = (1 << BODY_FIELD_COUNT) - 1
};
_Static_assert(BODY_FIELD_COUNT <= MAX_BODY_FIELDS, "a field mask has no bit left");

/* NOLINTBEGIN(bugprone-macro-parentheses): it declares its argument. */
#define EACH_BODY_FIELD(field)                                           \
    _Pragma("GCC unroll 64") for (const body_field *field = BODY_FIELDS; \
                                  (field) < BODY_FIELDS + BODY_FIELD_COUNT; (field)++)

/* A field's value in a body, as the C type that its field_type names. */
#define FIELD_VALUE(type, body, field) (*(type const *)((const char *)(body) + (field)->offset))
/* NOLINTEND(bugprone-macro-parentheses) */

static const collide_body DEFAULT_BODY = {
    .parent = COLLIDE_NO_ID,
    .mass = 1,
    .bounciness = 1,
    .layer = 1,
    .mask = UINT32_MAX,
    .ttl = COLLIDE_NO_TTL,
    .enabled = true,
    .max_slope = 50,
};

/* The collide_field bits of the fields that are shared. */
static inline uint32_t shared_fields(void)
{
    uint32_t bits = 0;
    EACH_BODY_FIELD (field)
        bits |= field->is_shared ? field->bit : 0;
    return bits;
}

/* Whether `false` in a request gives it its default. */
static inline bool field_is_clearable(const body_field *field)
{
    if (field->type == FIELD_CHOICE)
        return field->names[0][0] == '\0';
    return field->type == FIELD_DIRECTION || field->type == FIELD_TICKS ||
           field->type == FIELD_ID || field->type == FIELD_TEXT;
}

/* Copies the fields with these collide_field bits. What they point to is not copied. */
void body_copy_fields(collide_body *to, const collide_body *from, uint32_t bits);

/* Those of these bits whose fields differ. Numbers are compared by value, so -0 is 0. */
uint32_t body_differing_fields(const collide_body *a, const collide_body *b, uint32_t bits);

/* Whether two bodies agree in the fields with these bits. */
static inline bool body_fields_equal(const collide_body *a, const collide_body *b, uint32_t bits)
{
    return body_differing_fields(a, b, bits) == 0;
}

/* Gives each value its one spelling: no -0, no unused member of a shape, and COLLIDE_BY_KIND for
 * the kind's own response. */
void body_normalise(collide_body *body);

#endif
