/* Bytes of which many are zero, as a bitmap of the others and those alone. */
#ifndef STORE_FORMAT_SPARSE_H
#define STORE_FORMAT_SPARSE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

static inline size_t sparse_bitmap_size(size_t size)
{
    return (size + 7) / 8;
}

/* Sets a bit, least first, for each byte that is not zero. Returns how many those are. */
size_t sparse_mark(const uint8_t *bytes, size_t size, uint8_t *bitmap);

/* Moves the bytes that are not zero to the front. */
void sparse_drop_zeros(uint8_t *bytes, size_t size);

/* False unless the bitmap marks just `kept_size` of the bytes. */
bool sparse_restore(uint8_t *bytes, size_t size, const uint8_t *bitmap, const uint8_t *kept,
                    size_t kept_size);

#endif
