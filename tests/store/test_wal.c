#include "store/db.h"
#include "store/wal.h"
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
    gathering_vfs vfs;
    database writer, reader;
} bench;

static int set_up(void **state)
{
    bench *b = *state = calloc(1, sizeof *b);
    recording_start(&b->place, NULL, NULL);
    recording_close(&b->place);
    assert_true(gathering_vfs_start(&b->vfs, NULL));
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
    gathering_vfs_stop(&b->vfs);
    recording_finish(&b->place);
    free(b);
    return 0;
}

/* 200 pages. */
#define FILL                                                                          \
    "WITH RECURSIVE c(n) AS (VALUES (1) UNION ALL SELECT n + 1 FROM c WHERE n < 200)" \
    " INSERT INTO t SELECT 1, randomblob(3000) FROM c;"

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
    db_script(&b->writer, FILL);
    assert_in_range(writes, 1, 10);
    assert_reader_sees(b, 200);
}

/* With a small cache SQLite writes frames early, writes over them, and mends their checksums. */
static void frames_that_spill_are_committed_or_rolled_back_whole(void **state)
{
    bench *b = *state;
    db_script(&b->writer, "PRAGMA cache_size = 5; BEGIN;" FILL "UPDATE t SET n = 2; COMMIT");
    assert_reader_sees(b, 400);
    db_script(&b->writer, "BEGIN;" FILL "ROLLBACK; INSERT INTO t VALUES (7, 0)");
    assert_reader_sees(b, 407);
}

static void a_commit_fails_if_any_of_its_writes_does(void **state)
{
    bench *b = *state;
    unsigned failures = 0;
    for (;; failures++) {
        writes = 0;
        failing_write = failures + 1;
        db_script(&b->writer, FILL);
        if (db_check(&b->writer, NULL, "write") == COLLIDE_OK)
            break;
        assert_reader_sees(b, 0);
    }
    assert_int_equal(failures, writes);
    assert_true(failures > 1);
    assert_reader_sees(b, 200);
}

#define ON_A_BENCH(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_A_BENCH(a_commit_of_many_pages_takes_few_writes),
        ON_A_BENCH(frames_that_spill_are_committed_or_rolled_back_whole),
        ON_A_BENCH(a_commit_fails_if_any_of_its_writes_does),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
