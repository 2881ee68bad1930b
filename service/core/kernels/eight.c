#include "service/core/kernels/eight.h"

#if HAVE_AVX2
/* From the last lane to the first, each chosen one is put in front of those after it. */
#define LANE(set, lane, later) ((later) << 8 * ((set) >> (lane)&1) | ((set) >> (lane)&1) * (lane))
#define FROM_4(set) LANE(set, 4, LANE(set, 5, LANE(set, 6, LANE(set, 7, UINT64_C(0)))))
#define ORDER(set) LANE(set, 0, LANE(set, 1, LANE(set, 2, LANE(set, 3, FROM_4(set)))))
#define ORDERS_4(set) ORDER(set), ORDER((set) + 1), ORDER((set) + 2), ORDER((set) + 3)
#define ORDERS_16(set) ORDERS_4(set), ORDERS_4((set) + 4), ORDERS_4((set) + 8), ORDERS_4((set) + 12)
#define ORDERS_64(set) \
    ORDERS_16(set), ORDERS_16((set) + 16), ORDERS_16((set) + 32), ORDERS_16((set) + 48)

const uint64_t CHOSEN_FIRST[256] = {ORDERS_64(0), ORDERS_64(64), ORDERS_64(128), ORDERS_64(192)};
#endif
