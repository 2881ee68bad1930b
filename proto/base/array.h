/* Growable arrays. A zeroed one is empty, and one that cannot grow stays as it was. */
#ifndef PROTO_BASE_ARRAY_H
#define PROTO_BASE_ARRAY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

#define ARRAY(type)             \
    struct {                    \
        type *items;            \
        size_t count, capacity; \
    }

/* `items` is the address of the array's pointer. */
bool array_grow(void *items, size_t *capacity, size_t wanted, size_t item_size);

/* Makes room for `wanted` items in all. False if memory is short. */
#define array_reserve(array, wanted)  \
    ((wanted) <= (array)->capacity || \
     array_grow(&(array)->items, &(array)->capacity, (wanted), sizeof *(array)->items))

/* Appends a value. False if memory is short. */
#define array_push(array, ...)                     \
    (array_reserve((array), (array)->count + 1) && \
     ((array)->items[(array)->count] = (__VA_ARGS__), (array)->count++, true))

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

#define array_free(array) \
    (free((array)->items), (array)->items = NULL, (array)->count = (array)->capacity = 0)

#endif
