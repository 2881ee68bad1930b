#include "service/core/kernels/eight_pairs.h"

#if HAVE_AVX2
AVX2 void make_pair_eights(const tick *t, const index_pairs *met, uint32_t flags, pair *made)
{
    const uint32_t *rank = t->in_id_order >= t->enlisted ? NULL : t->rank;
    for (size_t at = 0, count = met->a.count; at < count; at += 8) {
        eight wanted = first_lanes(count - at) & (int32_t)~STRIP_CONTINUED;
        eight one = load8(met->a.items + at) & wanted;
        eight other = load8(met->b.items + at) & wanted;
        eight swapped =
            rank ? gather_words(rank, other << 2) - gather_words(rank, one << 2) : other - one;
        store_columns(made + at, offsets_in_a_row(sizeof(pair)).at,
                      (four_columns){choose(swapped, other, one),
                                     choose(swapped, one, other),
                                     eight_of((int32_t)flags),
                                     {0}});
    }
}
#endif
