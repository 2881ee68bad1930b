/* The angle is reduced exactly to at most 45 degrees, where Taylor series converge quickly. */
#include "service/core/geometry/turn.h"

static vec2d turn_within_octant(double degrees)
{
    enum { TERMS = 9 };
    const double x = degrees * (3.14159265358979323846 / 180);
    double cosine = 1;
    double sine = 1;
    for (int k = 2 * TERMS; k > 0; k -= 2) {
        cosine = 1 - cosine * x * x / (k * (k - 1));
        sine = 1 - sine * x * x / (k * (k + 1));
    }
    /* These two put corners exactly on a diagonal or half way between steps. */
    return (vec2d){cosine, degrees == 45 ? cosine : degrees == 30 ? 0.5 : sine * x};
}

vec2d turn_of(double degrees)
{
    if (degrees == 0)
        return (vec2d){1, 0};
    const int64_t quarters = round_down(fabs(degrees) / 90);
    const double rest = fabs(degrees) - 90 * (double)quarters;
    vec2d turn = rest == 0 ? (vec2d){1, 0} : turn_within_octant(rest > 45 ? 90 - rest : rest);
    if (rest > 45)
        turn = (vec2d){turn.y, turn.x};
    for (int64_t i = 0; i < quarters % 4; i++)
        turn = (vec2d){-turn.y, turn.x};
    return (vec2d){turn.x, degrees < 0 ? -turn.y : turn.y};
}
