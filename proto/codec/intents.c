#include "proto/codec/intents.h"

#include "proto/model/intent.h"

#include <collide/packed.h>
#include <math.h>
#include <string.h>

bool intents_unpack_ordinary(simd_level level, const char *records, size_t count,
                             uint32_t precision, collide_intent *out)
{
    const double max_steps = (double)COLLIDE_MAX_INTENT / COLLIDE_FINE;
    size_t done = 0;
    RUN_KERNEL(level, unpack_intents_kernel, records, count, precision, out, &done);
    for (size_t i = done; i < count; i++) {
        collide_packed_intent record;
        memcpy(&record, records + i * sizeof record, sizeof record);
        double x = (double)record.dx * precision, y = (double)record.dy * precision;
        if (!(fabs(x) <= max_steps && fabs(y) <= max_steps && record.id <= COLLIDE_MAX_ID))
            return false;
        out[i] = (collide_intent){record.id, intent_from_steps(x), intent_from_steps(y)};
    }
    return true;
}
