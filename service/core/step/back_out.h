/* A shot that is fired from inside a wall must hit it, and never come out behind it. */
#ifndef CORE_STEP_BACK_OUT_H
#define CORE_STEP_BACK_OUT_H

#include "service/core/step/state/step.h"

typedef enum embedding {
    NOT_EMBEDDED, /* it escapes as any body does */
    BACKS_OUT,    /* it may leave only backward along its move */
    STAYS_EMBEDDED
} embedding;

/* For a projectile that overlaps something. Unless it is NOT_EMBEDDED, its centre is in `wall`. */
embedding embedding_of(step *s, uint32_t index, primitive *wall);

/* For one that has found no way out. If it is moving, it hits the wall where it is. */
void hit_from_inside(step *s, uint32_t index, const primitive *wall);

#endif
