/* msgpack to and from JSON. jansson's integers are 64 bits, so every id stays whole. */
#ifndef CLIENTS_C_JSON_H
#define CLIENTS_C_JSON_H

#include "proto/codec/write.h"

#include <jansson.h>

/* A new value. `what` names the text in a refusal. */
collide_status parse_json(const char *text, size_t size, const char *what, json_t **value,
                          collide_error *error);

void wire_put_json(wire_buffer *out, const json_t *value);

/* A new value, or NULL if memory is short. For what JSON lacks: a bin is an array of its bytes,
 * an integer past 2^63 - 1 is a string of digits, a key that is no string is its JSON text, and
 * NaN, infinities and extensions are null. */
json_t *wire_to_json(const wire_value *value);

/* These append one line of JSON, and leave a NUL after it. Unlike jansson's writer they give
 * numbers in their shortest exact form, and escape all that could command a terminal. */
void write_json(const json_t *value, wire_buffer *text);
void wire_json_text(const wire_value *value, wire_buffer *text);

/* Appends text with control characters and direction overrides as \n or \u001b, bytes that are no
 * UTF-8 as \ufffd, and a backslash before each character of `quoted`. */
void write_escaped(wire_bytes text, const char *quoted, wire_buffer *out);

/* Leaves a NUL after the buffer's bytes, and returns them. "" if memory ran short. */
const char *buffer_text(wire_buffer *buffer);
void buffer_append(wire_buffer *buffer, const char *text);

#endif
