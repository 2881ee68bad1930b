/* Lists that are sorted by id. Each item of such a list starts with its id. */
#ifndef PROTO_MODEL_IDS_H
#define PROTO_MODEL_IDS_H

#include <stddef.h>
#include <stdint.h>

/* Sorts ids and drops repeats. Returns how many are left. */
size_t ids_sort(uint64_t *ids, size_t count);

/* The index of the first item whose id is not below `id`. */
size_t first_not_below(const void *items, size_t count, size_t item_size, uint64_t id);

/* Counts the items whose ids are from `least` to below `limit`, and points the pointer at
 * `found` to the first of them. */
size_t items_between(void *found, const void *items, size_t count, size_t item_size, uint64_t least,
                     uint64_t limit);

/* Makes `part` the items of `list` with such ids, and gives their count. */
#define take_ids_between(part, list, least, limit)                               \
    ((part)->count = items_between(&(part)->items, (list)->items, (list)->count, \
                                   sizeof *(list)->items, (least), (limit)))

#define narrow_to_id(list, id) take_ids_between((list), (list), (id), (id) + 1)

#endif
