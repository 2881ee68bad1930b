/* Where a collide_body_def keeps each field of the table. */
#ifndef CLIENTS_C_BODY_MEMBERS_H
#define CLIENTS_C_BODY_MEMBERS_H

#include "proto/model/fields.h"

#include <collide/client.h>

/* A zeroed definition has the defaults, so a bool that is true by default is kept negated. Vectors
 * are collide_xy, lengths are doubles, and the shape has several members, which are not listed. */
static inline size_t member_offset(const body_field *field)
{
#define MEMBER(NAME, member)   \
    case COLLIDE_FIELD_##NAME: \
        return offsetof(collide_body_def, member)
    switch ((enum collide_field)field->bit) {
        MEMBER(KIND, kind);
        MEMBER(POS, pos);
        MEMBER(OFFSET, offset);
        MEMBER(VELOCITY, velocity);
        MEMBER(RESPONSE, response);
        MEMBER(BOUNCINESS, bounciness);
        MEMBER(MASS, mass);
        MEMBER(SOLID, solid);
        MEMBER(GHOST, ghost);
        MEMBER(ONE_WAY, one_way);
        MEMBER(TTL, ttl);
        MEMBER(REMAINDER, remainder);
        MEMBER(PUSH_REMAINDER, push_remainder);
        MEMBER(LAYER, layer);
        MEMBER(MASK, mask);
        MEMBER(GROUP, group);
        MEMBER(PARENT, parent);
        MEMBER(ENABLED, disabled);
        MEMBER(TAG, tag);
        MEMBER(ANGLE, angle);
        MEMBER(MAX_SLOPE, max_slope);
        MEMBER(STEP_HEIGHT, step_height);
        MEMBER(NUDGE, nudge);
        MEMBER(STOPPED_BY, stopped_by);
    case COLLIDE_FIELD_SHAPE:
        break;
    }
    return 0;
#undef MEMBER
}

#endif
