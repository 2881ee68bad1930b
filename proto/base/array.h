/* Growable arrays. A zeroed one is empty, and one that cannot grow stays as it was. */
#ifndef PROTO_BASE_ARRAY_H
#define PROTO_BASE_ARRAY_H

#include "proto/base/memory.h"

#include <stdlib.h>
#include <string.h>

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

/* Set `memory` before the first item, or leave it NULL for the C library's. */
#define ARRAY(type)             \
    struct {                    \
        type *items;            \
        size_t count, capacity; \
        memory_source *memory;  \
    }

#define NO_INDEX UINT32_MAX

typedef ARRAY(uint32_t) index_array;
typedef ARRAY(uint64_t) id_array;

/* Just past the last item of anything with `items` and `count`. C lets nothing be added to NULL. */
#define array_end(array) ((array)->count > 0 ? (array)->items + (array)->count : (array)->items)

/* `items` is the address of the array's pointer. */
bool array_grow(void *items, size_t *capacity, size_t wanted, size_t item_size,
                memory_source *source);

/* Makes room for `wanted` items in all. False if memory is short. */
#define array_reserve(array, wanted)                                                            \
    ((wanted) <= (array)->capacity || array_grow(&(array)->items, &(array)->capacity, (wanted), \
                                                 sizeof *(array)->items, (array)->memory))

/* Appends a value. False if memory is short. */
#define array_push(array, ...)                     \
    (array_reserve((array), (array)->count + 1) && \
     ((array)->items[(array)->count] = (__VA_ARGS__), (array)->count++, true))

/* The same, for a caller that looks at its memory's `failed` later. */
#define array_add(array, ...) ((void)array_push((array), __VA_ARGS__))

/* Appends `extra` items. False if memory is short. */
#define array_append(array, more, extra)                                                  \
    ((extra) == 0 ||                                                                      \
     (array_reserve((array), (array)->count + (extra)) &&                                 \
      (memcpy((array)->items + (array)->count, (more), (extra) * sizeof *(array)->items), \
       (array)->count += (extra), true)))

/* Empties it. Room that one burst needed, such as loading a level, is given back afterwards. */
#define array_reset(array)                                                                        \
    ((array)->capacity * sizeof *(array)->items > 65536 && (array)->count < (array)->capacity / 8 \
         ? (void)array_free(array)                                                                \
         : (void)((array)->count = 0))

void array_shrink(void *items, size_t *capacity, size_t kept, size_t item_size,
                  memory_source *source);

/* Gives back room that is far more than its items need. */
#define array_trim(array)                                                            \
    ((array)->capacity > 1024 && (array)->count < (array)->capacity / 4              \
         ? array_shrink(&(array)->items, &(array)->capacity, 2 * (array)->count + 8, \
                        sizeof *(array)->items, (array)->memory)                     \
         : (void)0)

#define array_free(array)                                                                      \
    (memory_free((array)->memory, (array)->items, (array)->capacity * sizeof *(array)->items), \
     (array)->items = NULL, (array)->count = (array)->capacity = 0)

#endif
