#include "proto/codec/geometry.h"

#include "proto/base/array.h"

#include <math.h>

static double max_units(uint32_t precision)
{
    return (double)COLLIDE_MAX_COORDINATE / precision;
}

/* The nearest step, halves away from zero. False if that is out of range. */
static bool to_steps(double units, uint32_t precision, int32_t *steps)
{
    double nearest = round(units * precision);
    if (fabs(nearest) > COLLIDE_MAX_COORDINATE)
        return false;
    *steps = (int32_t)nearest;
    return true;
}

static bool to_point(const double units[2], uint32_t precision, collide_vec *out)
{
    return to_steps(units[0], precision, &out->x) && to_steps(units[1], precision, &out->y);
}

static bool to_size(const double units[2], uint32_t precision, collide_vec *out)
{
    return to_point(units, precision, out) && out->x > 0 && out->y > 0;
}

static collide_status refuse_length(const wire_value *value, uint32_t precision,
                                    collide_error *error)
{
    return wire_expected(value, error, "from %.15g (one step) to %.15g at precision %u",
                         1.0 / precision, max_units(precision), precision);
}

collide_status point_read(const wire_value *value, uint32_t precision, collide_vec *out,
                          collide_error *error)
{
    if (!value)
        return COLLIDE_OK;
    double units[2];
    TRY(wire_read_numbers(value, 2, "[x, y]", units, error));
    if (!to_point(units, precision, out))
        return wire_expected(value, error, "within %.15g of the origin at precision %u",
                             max_units(precision), precision);
    return COLLIDE_OK;
}

collide_status size_read(const wire_value *value, uint32_t precision, collide_vec *out,
                         collide_error *error)
{
    if (!value)
        return COLLIDE_OK;
    double units[2];
    if (wire_read_numbers(value, 2, "", units, NULL) != COLLIDE_OK || units[0] <= 0 ||
        units[1] <= 0)
        return wire_expected(value, error, "two positive numbers");
    return to_size(units, precision, out) ? COLLIDE_OK : refuse_length(value, precision, error);
}

collide_status length_read(const wire_value *value, uint32_t precision, int32_t *out,
                           collide_error *error)
{
    if (!value)
        return COLLIDE_OK;
    double units;
    if (!wire_as_number(value, &units) || units <= 0)
        return wire_expected(value, error, "a positive number");
    if (!to_steps(units, precision, out) || *out == 0)
        return refuse_length(value, precision, error);
    return COLLIDE_OK;
}

collide_status distance_read(const wire_value *value, uint32_t precision, int32_t *out,
                             collide_error *error)
{
    double units = 0;
    TRY(wire_read_number(value, 0, max_units(precision), &units, error));
    if (value)
        *out = (int32_t)round(units * precision);
    return COLLIDE_OK;
}

collide_status box_read(const wire_value *value, uint32_t precision, collide_box *box,
                        collide_error *error)
{
    double units[4];
    TRY(wire_read_numbers(value, 4, "[x, y, w, h]", units, error));
    if (!to_point(units, precision, &box->centre) || !to_size(units + 2, precision, &box->size))
        return wire_expected(value, error, "[x, y, w, h] within %.15g, with w and h at least %.15g",
                             max_units(precision), 1.0 / precision);
    return COLLIDE_OK;
}

void point_write(wire_buffer *out, collide_vec steps, uint32_t precision)
{
    double step = 1.0 / precision;
    wire_put_pair(out, steps.x * step, steps.y * step);
}

void normal_write(wire_buffer *out, collide_vec normal)
{
    wire_put_pair(out, (double)normal.x / COLLIDE_ONE, (double)normal.y / COLLIDE_ONE);
}

static const double directions[][2] = {
    [COLLIDE_MINUS_X] = {-1, 0},
    [COLLIDE_PLUS_X] = {1, 0},
    [COLLIDE_MINUS_Y] = {0, -1},
    [COLLIDE_PLUS_Y] = {0, 1},
};

collide_status direction_read(const wire_value *value, collide_direction *out, collide_error *error)
{
    if (!value)
        return COLLIDE_OK;
    if (wire_is_false(value)) {
        *out = COLLIDE_NO_DIRECTION;
        return COLLIDE_OK;
    }
    double given[2];
    if (wire_read_numbers(value, 2, "", given, NULL) == COLLIDE_OK) {
        for (size_t i = COLLIDE_MINUS_X; i < COUNT_OF(directions); i++) {
            if (given[0] == directions[i][0] && given[1] == directions[i][1]) {
                *out = (collide_direction)i;
                return COLLIDE_OK;
            }
        }
    }
    return wire_expected(value, error, "[1, 0], [-1, 0], [0, 1], [0, -1] or false");
}

void direction_write(wire_buffer *out, collide_direction direction)
{
    if (direction == COLLIDE_NO_DIRECTION || (size_t)direction >= COUNT_OF(directions))
        wire_put_bool(out, false);
    else
        wire_put_pair(out, directions[direction][0], directions[direction][1]);
}
