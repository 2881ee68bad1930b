#include "store/sqlite/stamp.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#define MAGIC "collided"

typedef struct stamp {
    char magic[sizeof MAGIC - 1];
    uint8_t previous[8], number[8];
    uint8_t later;
} stamp;

static stamp read_stamp(database *db)
{
    stamp found = {0};
    sqlite3_stmt *row = db_select(db, "SELECT value FROM stamp", NULL);
    store_bytes value = db_next(db, row) ? db_column_bytes(db, row, 0) : (store_bytes){0};
    if (value.size == sizeof found)
        memcpy(&found, value.data, sizeof found);
    db_stop(row);
    return found;
}

void stamp_renew(database *db, later_ticks later)
{
    stamp old = read_stamp(db), new = {.later = (uint8_t)later};
    memcpy(new.magic, MAGIC, sizeof new.magic);
    memcpy(new.previous, old.number, sizeof new.previous);
    sqlite3_randomness(sizeof new.number, new.number);
    store_bytes value = {&new, sizeof new};
    db_run(db, "UPDATE stamp SET value = ?", DB_VALUES(DB_BLOB(value)));
}

later_ticks stamp_read(database *db)
{
    return (later_ticks)read_stamp(db).later;
}

/* The table is one leaf page with one cell, in which the value follows four bytes of lengths. */
static bool find_in_page(const uint8_t *page, stamp *found)
{
    static const uint8_t one_cell[] = {0, 1};
    enum { TABLE_LEAF = 13, CELL_COUNT = 3, FIRST_CELL = 8, CELL_HEADER_BYTES = 4 };
    size_t at = ((size_t)page[FIRST_CELL] << 8 | page[FIRST_CELL + 1]) + CELL_HEADER_BYTES;
    if (page[0] != TABLE_LEAF || memcmp(page + CELL_COUNT, one_cell, sizeof one_cell) != 0 ||
        at + sizeof *found > PAGE_SIZE_BYTES)
        return false;
    memcpy(found, page + at, sizeof *found);
    return memcmp(found->magic, MAGIC, sizeof found->magic) == 0;
}

bool stamp_is_in_wal_mode(sqlite3_file *main)
{
    enum { READ_VERSION_OFFSET = 19, WAL_VERSION = 2 };
    uint8_t version = 0;
    return frames_read_file(main, &version, 1, READ_VERSION_OFFSET) && version == WAL_VERSION;
}

bool stamp_matches(sqlite3_file *main, wal_source wal)
{
    frame_walk walk;
    stamp logged, own;
    /* Format 1 has no stamp. Its closed files and its backups are out of WAL mode. */
    if (!frames_start(&walk, wal) || !frames_next(&walk) ||
        !find_in_page(walk.frame + FRAME_HEADER_BYTES, &logged))
        return stamp_is_in_wal_mode(main);

    uint8_t page[PAGE_SIZE_BYTES];
    uint32_t page_number = frame_page_number(walk.frame);
    if (page_number == 0 ||
        !frames_read_file(main, page, sizeof page, ((int64_t)page_number - 1) * PAGE_SIZE_BYTES) ||
        !find_in_page(page, &own))
        return false;
    if (memcmp(own.number, logged.previous, sizeof own.number) == 0)
        return true;
    do {
        if (frame_page_number(walk.frame) == page_number &&
            find_in_page(walk.frame + FRAME_HEADER_BYTES, &logged) &&
            memcmp(own.number, logged.number, sizeof own.number) == 0)
            return true;
    } while (frames_next(&walk));
    return false;
}

static bool read_descriptor(void *descriptor, void *bytes, int size, int64_t offset)
{
    return pread(*(int *)descriptor, bytes, (size_t)size, offset) == size;
}

/* A WAL carries no locks, so opening and closing it disturbs no connection. */
wal_kind stamp_judge_wal(database *db)
{
    if (db->failure)
        return WAL_ABSENT;
    sqlite3_file *main = db_file(db, SQLITE_FCNTL_FILE_POINTER);
    const char *path = sqlite3_filename_wal(sqlite3_db_filename(db->handle, "main"));
    int wal = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (wal < 0 && errno != ENOENT)
        db_fail(db, SQLITE_CANTOPEN, "its -wal cannot be read");
    if (wal < 0)
        return WAL_ABSENT;

    /* Under a live writer, the stamp may be read as a checkpoint is copying it, and the WAL may
     * restart or go. So the WAL is stale only if two looks agree and its header stays the same. */
    uint8_t before[WAL_HEADER_BYTES], after[WAL_HEADER_BYTES];
    bool is_stale = read_descriptor(&wal, before, sizeof before, 0);
    for (int look = 0; is_stale && look < 2; look++)
        is_stale = !stamp_matches(main, (wal_source){read_descriptor, &wal}) &&
                   read_descriptor(&wal, after, sizeof after, 0) &&
                   memcmp(before, after, sizeof before) == 0;
    close(wal);
    return is_stale ? WAL_STALE : WAL_OWN;
}
