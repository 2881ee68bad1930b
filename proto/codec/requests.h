/* The parts of requests and replies that the daemon and a local world have in common. */
#ifndef PROTO_CODEC_REQUESTS_H
#define PROTO_CODEC_REQUESTS_H

#include "proto/codec/report.h"

/* The settings of `open` that decide results. One that is absent is left alone. */
collide_status rule_settings_read(const wire_value *request, double *tick_rate, uint32_t *precision,
                                  collide_direction *down, collide_error *error);

/* A step's `want` and `packed`, and its `dt` if it has one. */
collide_status step_options_read(const wire_value *request, double *dt, report_form *form,
                                 collide_error *error);

/* For a `state` with these rising `ids`: narrows the list to the contacts that name one of them. */
collide_status keep_contacts_of(collide_ids ids, wire_document *arena, collide_contacts *contacts,
                                collide_error *error);

/* {code, path, message} */
void refusal_write(wire_buffer *out, const collide_error *error);

#endif
