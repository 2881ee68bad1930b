#include "proto/codec/requests.h"

#include "proto/codec/describe.h"
#include "proto/model/ids.h"

#include <float.h>

#define MIN_TICK_RATE 0.001
#define MAX_TICK_RATE 10000.0
#define MAX_PRECISION 65536

static collide_status precision_read(const wire_value *value, uint32_t *out, collide_error *error)
{
    uint64_t steps = *out;
    if (wire_read_uint(value, 1, MAX_PRECISION, &steps, NULL) != COLLIDE_OK ||
        (steps & (steps - 1)) != 0)
        return wire_expected(value, error, "a power of two from 1 to %d", MAX_PRECISION);
    *out = (uint32_t)steps;
    return COLLIDE_OK;
}

collide_status rule_settings_read(const wire_value *request, double *tick_rate, uint32_t *precision,
                                  collide_direction *down, collide_error *error)
{
    TRY(WIRE_FIELD(error, request, "tick_rate", wire_read_number, MIN_TICK_RATE, MAX_TICK_RATE,
                   tick_rate));
    TRY(WIRE_FIELD(error, request, "precision", precision_read, precision));
    return WIRE_FIELD(error, request, "down", direction_read, down);
}

static collide_status dt_read(const wire_value *value, double *dt, collide_error *error)
{
    if (wire_read_number(value, DBL_MIN, COLLIDE_MAX_DT, dt, NULL) != COLLIDE_OK)
        return wire_expected(value, error, "seconds, above 0 and at most %g", COLLIDE_MAX_DT);
    return COLLIDE_OK;
}

collide_status step_options_read(const wire_value *request, double *dt, report_form *form,
                                 collide_error *error)
{
    *form = (report_form){.want = WANT_STEP_DEFAULT};
    TRY(WIRE_FIELD(error, request, "dt", dt_read, dt));
    TRY(WIRE_FIELD(error, request, "want", want_read, WANT_REPORTED | WANT_RESULTS, &form->want));
    form->want &= ~(uint32_t)WANT_RESULTS; /* they come whenever there are queries */
    return WIRE_FIELD(error, request, "packed", wire_read_bool, &form->packed);
}

static bool has_id(collide_ids sorted, uint64_t id)
{
    return narrow_to_id(&sorted, id) > 0;
}

collide_status keep_contacts_of(collide_ids ids, wire_document *arena, collide_contacts *contacts,
                                collide_error *error)
{
    collide_contact *kept = wire_allocate(arena, contacts->count, sizeof *kept);
    if (!kept)
        return out_of_memory(error);
    size_t length = 0;
    for (size_t i = 0; i < contacts->count; i++)
        if (has_id(ids, contacts->items[i].a) || has_id(ids, contacts->items[i].b))
            kept[length++] = contacts->items[i];
    *contacts = (collide_contacts){kept, length};
    return COLLIDE_OK;
}

void refusal_write(wire_buffer *out, const collide_error *error)
{
    wire_map map = wire_begin_map(out);
    wire_put_text(wire_key(&map, "code"), collide_status_name(error->code));
    wire_put_text(wire_key(&map, "path"), error->path);

    /* A message may quote a path, which can hold any bytes. */
    char message[sizeof error->message];
    size_t length = strlen(error->message);
    memcpy(message, error->message, length);
    for (size_t i = text_is_utf8(message, length) ? length : 0; i < length; i++)
        if ((unsigned char)message[i] >= 0x80)
            message[i] = '?';
    wire_put_sized_text(wire_key(&map, "message"), message, length);
    if (error->code == COLLIDE_WRONG_TICK)
        wire_put_uint(wire_key(&map, "tick"), error->tick);
}
