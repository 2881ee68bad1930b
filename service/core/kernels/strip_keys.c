#include "service/core/index/strip_keys.h"

#include "service/core/kernels/eight.h"

#if HAVE_AVX2
IN_KERNEL eight are_kept(box_list list, size_t at)
{
    return load_bytes(list.left_out + at) == 0;
}

AVX2 void cover_eights(strips *index, box_list list, size_t *at)
{
    eight_boxes bounds = {eight_of(INT32_MAX), eight_of(INT32_MAX), eight_of(-INT32_MAX),
                          eight_of(-INT32_MAX)};
    size_t next = *at;
    for (; next + 8 <= list.count; next += 8) {
        eight_boxes box = load_boxes(list.boxes + next, offsets_in_a_row(sizeof(rect)).at);
        eight kept = are_kept(list, next);
        bounds = (eight_boxes){choose(kept, least8(bounds.x0, box.x0), bounds.x0),
                               choose(kept, least8(bounds.y0, box.y0), bounds.y0),
                               choose(kept, most8(bounds.x1, box.x1), bounds.x1),
                               choose(kept, most8(bounds.y1, box.y1), bounds.y1)};
    }
    *at = next;
    for (int i = 0; i < 8; i++)
        index->bounds = rect_union(index->bounds,
                                   (rect){bounds.x0[i], bounds.y0[i], bounds.x1[i], bounds.y1[i]});
}

IN_KERNEL uint64_t *append_keys(uint64_t *next, eight_unsigned places, eight who, eight where)
{
    choice chosen = choice_of(where);
    store_twos(next, chosen_first((eight)(places << PLACE_BIT) | who, chosen),
               chosen_first((eight)(places >> (32 - PLACE_BIT)), chosen));
    return next + chosen.count;
}

AVX2 void add_key_eights(strips *index, box_list list, size_t *at)
{
    const strips s = *index;
    if (s.place_bits > 31 || s.largest > 1 << 30)
        return;
    uint64_t *keys = s.sorting[0].items + s.count;
    eight widest = {0};
    size_t next = *at;
    for (; next + 8 <= list.count; next += 8) {
        eight_boxes box = load_boxes(list.boxes + next, offsets_in_a_row(sizeof(rect)).at);
        eight kept = are_kept(list, next);
        eight width = (box.x1 - box.x0) & kept;
        eight_unsigned row = (eight_unsigned)(box.y0 - s.bounds.y0) >> s.row_shift;
        eight more_rows =
            (eight)(((eight_unsigned)(box.y1 - s.bounds.y0) >> s.row_shift) - row) & kept;
        if (signs(has_none(width | ((box.y1 - box.y0) & kept), (uint32_t) - (int64_t)s.largest)) !=
            0xff)
            break;
        widest = most8(widest, width);
        eight_unsigned places =
            row << s.column_bits | (eight_unsigned)(box.x0 - s.bounds.x0) >> s.column_shift;
        eight who = (eight){0, 1, 2, 3, 4, 5, 6, 7} + (int32_t)next;
        keys = append_keys(keys, places, who, kept);
        do {
            places += 1U << s.column_bits;
            keys = append_keys(keys, places, who | 1 << WHO_BITS, more_rows > 0);
            more_rows -= 1;
        } while (signs(more_rows > 0) != 0);
    }
    *at = next;
    index->count = (size_t)(keys - s.sorting[0].items);
    for (int i = 0; i < 8; i++)
        index->widest = most(index->widest, widest[i]);
}
AVX2 void fill_column_eights(const strips *index, const rect *boxes, size_t *at, size_t until)
{
    typedef uint64_t four __attribute__((vector_size(32)));
    const strips s = *index;
    const uint32_t who_mask = (1U << WHO_BITS) - 1;
    size_t next = *at;
    for (; next + 8 <= until; next += 8) {
        four first = (four)load8(s.keys + next);
        four last = (four)load8(s.keys + next + 4);
#define LOW_WORDS(a, b) __builtin_shufflevector((eight)(a), (eight)(b), 0, 2, 4, 6, 8, 10, 12, 14)
        eight who = LOW_WORDS(first, last);
        store8(s.row + next, LOW_WORDS(first >> (PLACE_BIT + s.column_bits),
                                       last >> (PLACE_BIT + s.column_bits)));
#undef LOW_WORDS
        store8(s.who + next, (who & (int32_t)who_mask) | (who << (31 - WHO_BITS) & INT32_MIN));
        eight_boxes box =
            load_boxes(boxes, offsets_from((who & (int32_t)who_mask) * (int32_t)sizeof(rect)).at);
        store8(s.x0 + next, box.x0);
        store8(s.y0 + next, box.y0);
        store8(s.x1 + next, box.x1);
        store8(s.y1 + next, box.y1);
    }
    *at = next;
}
#endif
