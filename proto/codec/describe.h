/* Puts a caller's values into messages: short, valid UTF-8, and free of control characters. */
#ifndef PROTO_CODEC_DESCRIBE_H
#define PROTO_CODEC_DESCRIBE_H

#include "proto/codec/read.h"

typedef struct description {
    char text[96];
    size_t length;
} description;

/* Much as JSON would show it. */
description describe_value(const wire_value *value);
/* With no quotes. */
description describe_text(const char *text, size_t size);

bool text_is_utf8(const char *text, size_t size);

#endif
