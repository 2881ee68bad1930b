#include "store/sqlite/frames.h"

#include <endian.h>

enum {
    WAL_MAGIC = 0x377f0682, /* plus 1 if the checksums read the data as big-endian */
    HEADER_PAGE_SIZE = 8,
    HEADER_SALTS = 16,
    HEADER_SUMS = 24,
    FRAME_SALTS = 8,
    FRAME_SUMS = 16,
    SALT_BYTES = 8
};

bool frames_read_file(void *file, void *bytes, int size, int64_t offset)
{
    sqlite3_file *open = file;
    return open->pMethods->xRead(open, bytes, size, offset) == SQLITE_OK;
}

static void add_to_sums(frame_walk *walk, const uint8_t *bytes, size_t size)
{
    bool is_big_endian = big_endian_32(walk->header) & 1;
    for (size_t at = 0; at < size; at += 4) {
        uint32_t word;
        memcpy(&word, bytes + at, 4);
        size_t own = at / 4 % 2;
        walk->sums[own] += (is_big_endian ? be32toh(word) : le32toh(word)) + walk->sums[1 - own];
    }
}

static bool sums_are(const frame_walk *walk, const uint8_t *stored)
{
    return walk->sums[0] == big_endian_32(stored) && walk->sums[1] == big_endian_32(stored + 4);
}

bool frames_start(frame_walk *walk, wal_source source)
{
    *walk = (frame_walk){.source = source};
    if (!source.read(source.context, walk->header, WAL_HEADER_BYTES, 0))
        return false;
    add_to_sums(walk, walk->header, HEADER_SUMS);
    if ((big_endian_32(walk->header) & ~1u) == WAL_MAGIC &&
        big_endian_32(walk->header + HEADER_PAGE_SIZE) == PAGE_SIZE_BYTES &&
        sums_are(walk, walk->header + HEADER_SUMS))
        walk->end = WAL_HEADER_BYTES;
    return walk->end > 0;
}

bool frames_next(frame_walk *walk)
{
    uint8_t *frame = walk->frame;
    if (!walk->source.read(walk->source.context, frame, FRAME_BYTES, walk->end) ||
        memcmp(frame + FRAME_SALTS, walk->header + HEADER_SALTS, SALT_BYTES) != 0)
        return false;
    add_to_sums(walk, frame, FRAME_SALTS);
    add_to_sums(walk, frame + FRAME_HEADER_BYTES, PAGE_SIZE_BYTES);
    if (!sums_are(walk, frame + FRAME_SUMS))
        return false;
    walk->end += FRAME_BYTES;
    return true;
}
