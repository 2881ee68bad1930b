/* Reads a tick back from a reply or a message, for collide_world_apply(). */
#ifndef PROTO_CODEC_OUTCOME_H
#define PROTO_CODEC_OUTCOME_H

#include "proto/codec/geometry.h"

/* It reads the lists of WANT_EXACT, plain or packed, and passes over any others. One that is absent
 * is empty. Of a contact that begins or ends it reads only the ids, and `brief` becomes `brushed`.
 */
collide_status outcome_read(const wire_value *message, const codec *in, collide_outcome *outcome,
                            collide_error *error);

#endif
