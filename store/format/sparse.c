#include "store/format/sparse.h"

#include <endian.h>
#include <string.h>

#define EACH_BYTE(value) (UINT64_C(0x0101010101010101) * (value))

static size_t mark_word(const uint8_t *bytes, size_t size, uint8_t *marks)
{
    uint64_t word = 0;
    memcpy(&word, bytes, size);
    word = le64toh(word);
    const uint64_t ones = (((word & EACH_BYTE(0x7f)) + EACH_BYTE(0x7f)) | word) >> 7 & EACH_BYTE(1);
    /* Each product gathers in its top byte: the eight ones as bits, and their sum. */
    *marks = (uint8_t)(ones * UINT64_C(0x0102040810204080) >> 56);
    return (size_t)(EACH_BYTE(ones) >> 56);
}

size_t sparse_mark(const uint8_t *bytes, size_t size, uint8_t *bitmap)
{
    size_t count = 0;
    for (; size >= 8; bytes += 8, size -= 8)
        count += mark_word(bytes, 8, bitmap++);
    return size > 0 ? count + mark_word(bytes, size, bitmap) : count;
}

/* Which bytes are zero is a toss-up, so there is no branch on them. */
void sparse_drop_zeros(uint8_t *bytes, size_t size)
{
    uint8_t *out = bytes;
#pragma GCC unroll 8
    for (size_t i = 0; i < size; i++) {
        const uint8_t byte = bytes[i];
        *out = byte;
        out += byte != 0;
    }
}

bool sparse_restore(uint8_t *bytes, size_t size, const uint8_t *bitmap, const uint8_t *kept,
                    size_t kept_size)
{
    size_t count = 0;
    memset(bytes, 0, size);
    for (size_t start = 0; start < size; start += 64) {
        const size_t left = sparse_bitmap_size(size - start);
        uint64_t marks = 0;
        memcpy(&marks, bitmap + start / 8, left < sizeof marks ? left : sizeof marks);
        for (marks = le64toh(marks); marks != 0; marks &= marks - 1, count++) {
            const size_t at = start + (size_t)__builtin_ctzll(marks);
            if (at >= size || count == kept_size)
                return false;
            bytes[at] = kept[count];
        }
    }
    return count == kept_size;
}
