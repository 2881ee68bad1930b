/* Reads a WAL's frames in order, as SQLite's recovery does. Their layout is part of SQLite's file
 * format. */
#ifndef STORE_SQLITE_FRAMES_H
#define STORE_SQLITE_FRAMES_H

#include "store/sqlite/schema.h"

enum {
    WAL_HEADER_BYTES = 32,
    FRAME_HEADER_BYTES = 24,
    FRAME_BYTES = FRAME_HEADER_BYTES + PAGE_SIZE_BYTES
};

/* `read` is false unless it got every byte. */
typedef struct wal_source {
    bool (*read)(void *context, void *bytes, int size, int64_t offset);
    void *context;
} wal_source;

/* For a source whose context is an sqlite3_file. */
bool frames_read_file(void *file, void *bytes, int size, int64_t offset);

typedef struct frame_walk {
    wal_source source;
    uint8_t header[WAL_HEADER_BYTES];
    uint8_t frame[FRAME_BYTES];
    int64_t end; /* of what has been read and is valid */
    uint32_t sums[2];
} frame_walk;

/* False if the WAL has no valid header. */
bool frames_start(frame_walk *walk, wal_source source);
/* False at the first frame that is absent, torn, or left over from before the WAL restarted. */
bool frames_next(frame_walk *walk);

static inline uint32_t big_endian_32(const uint8_t *bytes)
{
    return (uint32_t)bytes[0] << 24 | (uint32_t)bytes[1] << 16 | (uint32_t)bytes[2] << 8 | bytes[3];
}

static inline uint32_t frame_page_number(const uint8_t *frame)
{
    return big_endian_32(frame);
}

static inline bool frame_commits(const uint8_t *frame)
{
    return big_endian_32(frame + 4) != 0;
}

#endif
