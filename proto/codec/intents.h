/* Packed intents that need no second look, which is nearly all of them. */
#ifndef PROTO_CODEC_INTENTS_H
#define PROTO_CODEC_INTENTS_H

#include "proto/base/kernel.h"

#include <collide/types.h>

/* Converts `count` records, at any alignment, as intents_read() would. False if one needs refusing
 * or shortening, which only that does. */
bool intents_unpack_ordinary(simd_level level, const char *records, size_t count,
                             uint32_t precision, collide_intent *out);

/* The same for as many whole vectors as there are. `done` stays 0 if any of them is not ordinary.
 */
DECLARE_KERNEL(unpack_intents_kernel, const char *records, size_t count, uint32_t precision,
               collide_intent *out, size_t *done);

#endif
