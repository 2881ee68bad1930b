/* Packed intents that need no second look, which is nearly all of them. */
#ifndef PROTO_CODEC_INTENTS_H
#define PROTO_CODEC_INTENTS_H

#include <collide/types.h>

/* Converts `count` records, at any alignment, as intents_read() would. False if one needs refusing
 * or shortening, which only that does. */
bool intents_unpack_ordinary(const char *records, size_t count, uint32_t precision,
                             collide_intent *out);

#endif
