/* How intents become whole steps. The log's predictor uses this too, so it is frozen with the
 * file format: a change of rules needs new functions. */
#ifndef PROTO_MODEL_INTENT_H
#define PROTO_MODEL_INTENT_H

#include <collide/types.h>

static inline int64_t intent_clamp(int64_t fine)
{
    if (fine > COLLIDE_MAX_INTENT)
        return COLLIDE_MAX_INTENT;
    return fine < -COLLIDE_MAX_INTENT ? -COLLIDE_MAX_INTENT : fine;
}

/* The nearest whole number of fine steps, halves away from zero. `steps` is not NaN. */
static inline int64_t intent_from_steps(double steps)
{
    double fine = steps * COLLIDE_FINE;
    double max = (double)COLLIDE_MAX_INTENT;
    fine = fine > max ? max : fine < -max ? -max : fine;
    return (int64_t)(fine + __builtin_copysign(0.5, fine));
}

static inline int64_t intent_from_velocity(double steps_a_second, double dt)
{
    return intent_from_steps(steps_a_second * dt);
}

/* Rounds `fine` plus the carried remainder to steps, halves toward zero, and carries the rest. */
static inline int64_t intent_take_steps(int64_t fine, int32_t *remainder)
{
    int64_t total = fine + *remainder;
    int64_t steps = (total + COLLIDE_FINE / 2 - (total >= 0)) >> 16;
    *remainder = (int32_t)(total - steps * COLLIDE_FINE);
    return steps;
}

#endif
