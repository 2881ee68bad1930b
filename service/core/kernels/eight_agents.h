/* Eight agents as vectors. Only for AVX2. */
#ifndef CORE_KERNELS_EIGHT_AGENTS_H
#define CORE_KERNELS_EIGHT_AGENTS_H

#include "service/core/kernels/eight.h"
#include "service/core/tick/tick.h"

#if HAVE_AVX2
_Static_assert(sizeof(agent) == sizeof(eight) && sizeof(errand) == sizeof(agent) &&
                   offsetof(agent, from) == sizeof(rect) &&
                   offsetof(errand, walked) == sizeof(rect),
               "kernels take an agent, and an errand, as two rows of four words");

/* The second half of each. */
typedef struct eight_marks {
    eight from_x, from_y, state;
    eight traits; /* with `held` in its top bits */
} eight_marks;

IN_KERNEL eight_marks load_marks(const agent *agents, const size_t offsets[8])
{
    four_columns words = load_columns(&agents->from, offsets);
    return (eight_marks){words.c0, words.c1, words.c2, words.c3};
}

IN_KERNEL void store_marks(agent *agents, const size_t offsets[8], eight_marks marks)
{
    store_columns(&agents->from, offsets,
                  (four_columns){marks.from_x, marks.from_y, marks.state, marks.traits});
}

/* The second half of their bodies' traits. */
typedef struct eight_filters {
    eight layer, mask, group, flags;
} eight_filters;

IN_KERNEL eight_filters load_filters(const traits *column, const size_t offsets[8])
{
    four_columns words = load_columns(&column->layer, offsets);
    return (eight_filters){words.c0, words.c1, words.c2, words.c3};
}

IN_KERNEL eight has_response(eight flags, collide_response response)
{
    return (flags & 7 << RESPONSE_SHIFT) == (int32_t)response << RESPONSE_SHIFT;
}

/* With more agents than this, they leave the cache between stages, and kernels fetch ahead. */
enum { AGENTS_IN_CACHE = 16384, FETCH_AHEAD = 24 };

typedef struct stretch {
    size_t from, until;
} stretch;

/* The items of a run to start fetching as work starts on the eight at `at`. */
static inline stretch due_to_fetch(const tick *t, const run *r, size_t at)
{
    size_t until = (size_t)least((int64_t)r->count, (int64_t)at + FETCH_AHEAD + 8);
    return (stretch){at == 0 ? 0 : at + FETCH_AHEAD, t->count > AGENTS_IN_CACHE ? until : 0};
}
#endif

#endif
