/* The pair search: a scalar kernel and its AVX2 twin, which find the same pairs. */
#include "service/core/index/strips.h"

#include "service/core/kernels/eight.h"

/* Pairs entries from `at` with the later ones of their rows, until `found` has no more room than
 * one entry may need. Returns the first entry not done. */
typedef size_t kernel(const strips *index, size_t at, size_t until, size_t enough,
                      index_pairs *found);

enum { LANES = STRIP_PADDING / 2 };

/* Entries are sorted no finer than this, so a scan runs to the end of its box's last column. */
static inline uint64_t column_of(const strips *index, int32_t x)
{
    return (uint64_t)((int64_t)x - index->bounds.x0) >> index->column_shift;
}

static size_t pair_portable(const strips *index, size_t at, size_t until, size_t enough,
                            index_pairs *found)
{
    const strips s = *index;
    size_t count = found->a.count;
    for (; at < until && count < enough; at++) {
        for (size_t other = at + 1;
             s.row[other] == s.row[at] && column_of(&s, s.x0[other]) <= column_of(&s, s.x1[at]);
             other++) {
            found->a.items[count] = s.who[at];
            found->b.items[count] = s.who[other];
            count += (s.x0[other] <= s.x1[at]) & (s.x0[at] <= s.x1[other]) &
                     (s.y0[other] <= s.y1[at]) & (s.y0[at] <= s.y1[other]) &
                     !(s.who[at] & s.who[other] & STRIP_CONTINUED);
        }
    }
    found->a.count = found->b.count = count;
    return at;
}

#if HAVE_AVX2
/* Eight entries at once, each against the one that follows it by 1, then by 2, and so on. */
AVX2 static size_t pair_avx2(const strips *index, size_t at, size_t until, size_t enough,
                             index_pairs *found)
{
    const strips s = *index;
    uint32_t *firsts = found->a.items;
    uint32_t *seconds = found->b.items;
    size_t count = found->a.count;
    const eight_unsigned left = (eight_unsigned)eight_of(s.bounds.x0);
    const uint32_t within_column = (1U << s.column_shift) - 1;
    for (; at + LANES <= until && count < enough; at += LANES) {
        eight x0 = load8(s.x0 + at);
        eight y0 = load8(s.y0 + at);
        eight x1 = load8(s.x1 + at);
        eight y1 = load8(s.y1 + at);
        eight who = load8(s.who + at);
        eight row = load8(s.row + at);
        /* The greatest x in the last column, or in range if that is less. */
        eight end = (eight)(((((eight_unsigned)x1 - left) | within_column) + left));
        end = choose(end < x1, eight_of(INT32_MAX), end);
        for (size_t other = at + 1;; other++) {
            eight other_x0 = load8(s.x0 + other);
            eight same_row = load8(s.row + other) == row;
            if (signs(same_row & ~(other_x0 > end)) == 0)
                break;
            eight other_who = load8(s.who + other);
            eight apart = (other_x0 > x1) | (x0 > load8(s.x1 + other)) |
                          (load8(s.y0 + other) > y1) | (y0 > load8(s.y1 + other));
            choice met = choice_of(same_row & ~(apart | (who & other_who)));
            store8(firsts + count, chosen_first(who, met));
            store8(seconds + count, chosen_first(other_who, met));
            count += met.count;
        }
    }
    found->a.count = found->b.count = count;
    return pair_portable(index, at, until, enough, found);
}
#endif

static kernel *choose_kernel(bool portable)
{
#if HAVE_AVX2
    if (use_avx2(portable))
        return pair_avx2;
#endif
    (void)portable;
    return pair_portable;
}

bool strips_pairs(const strips *index, size_t *from, size_t until, size_t enough, bool portable,
                  index_pairs *found)
{
    /* Each entry may meet the whole rest of its row. */
    size_t room = enough + LANES * (index->longest_row + 1);
    if (!array_reserve(&found->a, room) || !array_reserve(&found->b, room))
        return false;
    *from = choose_kernel(portable)(index, *from, until, enough, found);
    return true;
}
