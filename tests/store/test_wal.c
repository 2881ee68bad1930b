/* The writer's VFS: gathered writes, and what follows a failure. */
#include "store/sqlite/vfs.h"
#include "tests/store/recording.h"

#include <errno.h>
#include <unistd.h>

static unsigned writes, failing_write;

static ssize_t count_write(int file, const void *bytes, size_t size, off_t offset)
{
    errno = EIO;
    return ++writes == failing_write ? -1 : pwrite(file, bytes, size, offset);
}

typedef struct bench {
    recording place;
    writer_vfs vfs;
    database writer, reader;
} bench;

static int set_up(void **state)
{
    bench *b = *state = calloc(1, sizeof *b);
    recording_start(&b->place, NULL, NULL);
    recording_close(&b->place);
    assert_true(vfs_start(&b->vfs, NULL));
    sqlite3_vfs *real = b->vfs.beneath;
    real->xSetSystemCall(real, "pwrite", (sqlite3_syscall_ptr)count_write);
    real->xSetSystemCall(real, "pwrite64", (sqlite3_syscall_ptr)count_write);
    db_open(&b->writer, b->place.path, SQLITE_OPEN_READWRITE, b->vfs.name);
    db_script(&b->writer, "PRAGMA journal_mode = WAL; CREATE TABLE t (n, filling)");
    db_open(&b->reader, b->place.path, SQLITE_OPEN_READONLY, NULL);
    writes = failing_write = 0;
    return 0;
}

static int tear_down(void **state)
{
    bench *b = *state;
    db_close(&b->reader);
    db_close(&b->writer);
    vfs_stop(&b->vfs);
    recording_finish(&b->place);
    free(b);
    return 0;
}

/* 200 pages. */
#define FILL                                                                          \
    "WITH RECURSIVE c(n) AS (VALUES (1) UNION ALL SELECT n + 1 FROM c WHERE n < 200)" \
    " INSERT INTO t SELECT 1, randomblob(3000) FROM c;"

static void transact(bench *b, const char *sql)
{
    vfs_begin(&b->vfs);
    db_begin(&b->writer);
    db_script(&b->writer, sql);
    db_end(&b->writer);
    vfs_end(&b->vfs, !b->writer.failure);
}

static void assert_reader_sees(bench *b, uint64_t sum)
{
    assert_ok(db_check(&b->writer, &last_error, "write"));
    assert_int_equal(db_number(&b->reader, "SELECT sum(n) FROM t", NULL, 0), sum);
    assert_true(db_number(&b->reader, "SELECT integrity_check = 'ok' FROM pragma_integrity_check",
                          NULL, false));
    assert_ok(db_check(&b->reader, &last_error, "read"));
}

static void a_commit_of_many_pages_takes_few_writes(void **state)
{
    bench *b = *state;
    transact(b, FILL);
    assert_in_range(writes, 1, 10);
    assert_reader_sees(b, 200);
}

/* With a small cache SQLite writes frames early, writes over them, and mends their checksums. */
static void frames_that_spill_are_committed_or_rolled_back_whole(void **state)
{
    bench *b = *state;
    db_script(&b->writer, "PRAGMA cache_size = 5");
    transact(b, FILL "UPDATE t SET n = 2");
    assert_reader_sees(b, 400);
    transact(b, FILL "SELECT no_such_column");
    assert_int_equal(db_check(&b->writer, NULL, "write"), COLLIDE_STORAGE);
    transact(b, "INSERT INTO t VALUES (7, 0)");
    assert_reader_sees(b, 407);
}

static void a_commit_fails_if_any_of_its_writes_does(void **state)
{
    bench *b = *state;
    unsigned failures = 0;
    for (;; failures++) {
        writes = 0;
        failing_write = failures + 1;
        transact(b, FILL);
        if (db_check(&b->writer, NULL, "write") == COLLIDE_OK)
            break;
        assert_reader_sees(b, 0);
    }
    assert_int_equal(failures, writes);
    assert_true(failures > 1);
    assert_reader_sees(b, 200);
}

/* ---- Failed syncs ---- */

static sqlite3_io_methods failing_once;
static int (*real_sync)(sqlite3_file *file, int flags);

static int fail_sync(sqlite3_file *file, int flags)
{
    (void)file, (void)flags;
    failing_once.xSync = real_sync;
    return SQLITE_IOERR_FSYNC;
}

static void fail_next_sync(wrapped_file *wrapped)
{
    failing_once = *wrapped->real;
    real_sync = failing_once.xSync;
    failing_once.xSync = fail_sync;
    wrapped->real = &failing_once;
}

static int sync_now(const wrapped_file *wrapped)
{
    writes = 0;
    return wrapped->methods.xSync(wrapped->file, SQLITE_SYNC_NORMAL);
}

static int64_t length_of(const wrapped_file *wrapped)
{
    sqlite3_int64 size = 0;
    assert_int_equal(wrapped->real->xFileSize(wrapped->file, &size), SQLITE_OK);
    return size;
}

static void a_commit_whose_sync_fails_is_cut_from_the_wal(void **state)
{
    bench *b = *state;
    db_script(&b->writer, "PRAGMA synchronous = FULL");
    int64_t before = length_of(&b->vfs.wal);
    fail_next_sync(&b->vfs.wal);
    transact(b, FILL);
    assert_int_equal(db_check(&b->writer, NULL, "write"), COLLIDE_STORAGE);
    assert_int_equal(length_of(&b->vfs.wal), before);
    assert_false(vfs_needs_sync(&b->vfs));
}

/* Leaves about 200 pages unsynced in each file. A reader keeps the checkpoint from finishing, so
 * SQLite does not sync the main file, and will not copy those pages again. */
static void write_both_files(bench *b)
{
    int frames, copied;
    db_script(&b->writer, "PRAGMA synchronous = NORMAL");
    transact(b, FILL);
    db_script(&b->reader, "BEGIN; SELECT count(*) FROM t");
    transact(b, FILL);
    sqlite3_wal_checkpoint_v2(b->writer.handle, NULL, SQLITE_CHECKPOINT_PASSIVE, &frames, &copied);
    assert_in_range(copied, 200, frames - 200);
}

static void the_sync_after_a_failed_one_writes_everything_again(void **state)
{
    bench *b = *state;
    write_both_files(b);
    wrapped_file *files[] = {&b->vfs.main, &b->vfs.wal};
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        const sqlite3_io_methods *real = files[i]->real;
        fail_next_sync(files[i]);
        assert_int_equal(sync_now(files[i]), SQLITE_IOERR_FSYNC);
        assert_int_equal(sync_now(files[i]), SQLITE_OK);
        assert_true(writes >= 190);
        assert_int_equal(sync_now(files[i]), SQLITE_OK);
        assert_int_equal(writes, 0);
        files[i]->real = real;
    }
}

/* As on a file system that drops the pages that it could not write. */
static void assert_dropped_page_is_noticed(bench *b, wrapped_file *wrapped)
{
    write_both_files(b);
    fail_next_sync(wrapped);
    assert_int_equal(sync_now(wrapped), SQLITE_IOERR_FSYNC);
    static const char zeros[PAGE_SIZE_BYTES];
    wrapped->real->xWrite(wrapped->file, zeros, sizeof zeros, INT64_C(100) * PAGE_SIZE_BYTES);
    for (int i = 0; i < 2; i++)
        assert_int_equal(sync_now(wrapped), SQLITE_IOERR_FSYNC);
    assert_true(b->vfs.has_lost_writes);
}

static void no_sync_succeeds_once_the_wal_has_lost_a_page(void **state)
{
    bench *b = *state;
    assert_dropped_page_is_noticed(b, &b->vfs.wal);
}

static void no_sync_succeeds_once_the_main_file_has_lost_a_page(void **state)
{
    bench *b = *state;
    assert_dropped_page_is_noticed(b, &b->vfs.main);
}

/* ---- Orders that SQLite does not use ---- */

enum { MOST_FRAMES = 40, FIRST_FRAME = WAL_HEADER_BYTES + 3 * FRAME_BYTES };
static uint8_t written[FIRST_FRAME + MOST_FRAMES * FRAME_BYTES], wanted[sizeof written];

static int write_to_memory(sqlite3_file *file, const void *bytes, int size, sqlite3_int64 offset)
{
    (void)file;
    memcpy(written + offset, bytes, (size_t)size);
    return SQLITE_OK;
}

typedef struct piece {
    int offset, size;
} piece;

static int piece_size(dice *d, uint64_t style, int offset)
{
    bool is_header = (offset - WAL_HEADER_BYTES) % FRAME_BYTES == 0;
    return style == 0   ? (is_header ? FRAME_HEADER_BYTES : PAGE_SIZE_BYTES)
           : style == 1 ? FRAME_BYTES
                        : 1 + (int)dice_below(d, 2 * (uint64_t)FRAME_BYTES);
}

static void a_commit_is_whole_after_its_last_write_in_any_order(void **state)
{
    (void)state;
    for (uint64_t seed = 1; seed <= 600; seed++) {
        dice d = {seed};
        int end = FIRST_FRAME + (1 + (int)dice_below(&d, seed % 2 ? 3 : MOST_FRAMES)) * FRAME_BYTES;
        memset(written, 0, sizeof written);
        memset(wanted, 0, sizeof wanted);
        for (int frame = FIRST_FRAME; frame < end; frame += FRAME_BYTES) {
            memset(wanted + frame, 1 + (int)dice_below(&d, 255), FRAME_BYTES);
            memset(wanted + frame + 4, frame + FRAME_BYTES == end, 4);
        }
        ARRAY(piece) pieces = {0};
        for (int at = FIRST_FRAME, size; at < end; at += size) {
            size = piece_size(&d, seed % 3, at);
            push_or_abort(&pieces, (piece){at, size < end - at ? size : end - at});
        }
        for (uint64_t swaps = dice_below(&d, 4); swaps > 0; swaps--) {
            piece *a = &pieces.items[dice_below(&d, pieces.count)], held = *a;
            piece *b = &pieces.items[dice_below(&d, pieces.count)];
            *a = *b;
            *b = held;
        }

        wal_gatherer wal = {.write = write_to_memory};
        wal_begin(&wal);
        for (const piece *next = pieces.items; next != array_end(&pieces); next++) {
            wal_write(&wal, wanted + next->offset, next->size, next->offset);
            if (next + 1 < pieces.items + pieces.count && dice_one_in(&d, 30))
                wal_flush(&wal);
        }
        assert_memory_equal(written, wanted, sizeof written);
        wal_end(&wal);
        array_free(&pieces);
    }
}

#define ON_A_BENCH(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_A_BENCH(a_commit_of_many_pages_takes_few_writes),
        ON_A_BENCH(frames_that_spill_are_committed_or_rolled_back_whole),
        ON_A_BENCH(a_commit_fails_if_any_of_its_writes_does),
        ON_A_BENCH(a_commit_whose_sync_fails_is_cut_from_the_wal),
        ON_A_BENCH(the_sync_after_a_failed_one_writes_everything_again),
        ON_A_BENCH(no_sync_succeeds_once_the_wal_has_lost_a_page),
        ON_A_BENCH(no_sync_succeeds_once_the_main_file_has_lost_a_page),
        cmocka_unit_test(a_commit_is_whole_after_its_last_write_in_any_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
