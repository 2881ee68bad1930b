#include "proto/model/ids.h"

#include <stdlib.h>
#include <string.h>

static int compare_ids(const void *left, const void *right)
{
    uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

size_t ids_sort(uint64_t *ids, size_t count)
{
    if (count < 2)
        return count;
    qsort(ids, count, sizeof *ids, compare_ids);
    size_t kept = 1;
    for (size_t i = 1; i < count; i++)
        if (ids[i] != ids[kept - 1])
            ids[kept++] = ids[i];
    return kept;
}

size_t first_not_below(const void *items, size_t count, size_t item_size, uint64_t id)
{
    size_t first = 0;
    while (count > 0) {
        size_t half = count / 2;
        uint64_t middle;
        memcpy(&middle, (const char *)items + (first + half) * item_size, sizeof middle);
        first += middle < id ? half + 1 : 0;
        count = middle < id ? count - half - 1 : half;
    }
    return first;
}

size_t items_between(void *found, const void *items, size_t count, size_t item_size, uint64_t least,
                     uint64_t limit)
{
    size_t first = first_not_below(items, count, item_size, least);
    const void *start = count > 0 ? (const char *)items + first * item_size : items;
    memcpy(found, &start, sizeof start);
    return first_not_below(start, count - first, item_size, limit);
}
