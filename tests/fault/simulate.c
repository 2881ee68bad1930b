/* Plays seeded matches through the real service and store while the disk and memory fail, and
 * holds them to the promise: what was answered or published survives a killed process, power loss
 * costs at most the last second (or nothing, with full sync), what was refused stays undone, and
 * the match reaches the hashes of a run with no faults.
 *
 * Usage: simulate [SEEDS [FIRST_SEED]] */
#include "tests/fault/disk.h"
#include "tests/fault/memory.h"
#include "tests/fault/script.h"
#include "tests/service/rig.h"

#include <inttypes.h>
#include <signal.h>
#include <sqlite3.h>
#include <stdio.h>
#include <string.h>

enum { QUICK_SEEDS = 100, MOST_LINES = 256, MOST_TRIES = 100000 };

typedef enum fault { KILL, POWER_LOSS, BAD_WRITE, BAD_SYNC, FULL_DISK, NO_MEMORY, NO_FAULT } fault;

static const char *const fault_names[] = {"kills",        "power losses", "failed writes",
                                          "failed syncs", "full disks",   "failed allocations"};
static uint64_t seed, faults_struck[NO_FAULT], lines_undone, slow_turns;

typedef struct run {
    chance dice;
    script match;
    rig bench;
    uint64_t hashes[MOST_LINES]; /* by tick, from the run with no faults */

    void (*take_reply)(void *context, request *asked, wire_buffer *bytes); /* the rig's */

    fault cued;
    bool dies_after_refusal; /* the last reply got out, and a crash was cued then */
    bool is_open;
    size_t next;                      /* the line to send */
    size_t sent;                      /* lines that the world may have had */
    size_t promised;                  /* lines that were answered or published */
    size_t safe;                      /* lines that power loss must not undo */
    uint64_t promised_ns[MOST_LINES]; /* when each was, or when the disk last failed since */
} run;

static void print_last_reply(run *self)
{
    const wire_value *reply = rig_reply(&self->bench);
    if (reply)
        msgpack_object_print(stderr, *reply);
    fprintf(stderr, "\nline %zu, promised %zu, safe %zu\n", self->next, self->promised, self->safe);
}

#define EXPECT(self, condition) \
    ((condition) ? (void)0 : (print_last_reply(self), check_failed(#condition, __FILE__, __LINE__)))

static bool is_dead(const run *self)
{
    return (self->cued == KILL || self->cued == POWER_LOSS) && disk_has_struck();
}

/* ---- The promise ---- */

static void promise(run *self, size_t lines)
{
    for (; self->promised < lines; self->promised++)
        self->promised_ns[self->promised] = rig_now_ns;
    if (self->bench.options.store.full_sync)
        self->safe = self->promised;
}

/* A disk that refuses to sync cannot be held to the second, so that starts again. */
static void note_time_passed(run *self)
{
    bool disk_failed = !is_dead(self) && disk_has_struck();
    for (size_t line = self->safe; disk_failed && line < self->promised; line++)
        self->promised_ns[line] = rig_now_ns;
    while (!is_dead(self) && self->safe < self->promised &&
           rig_now_ns - self->promised_ns[self->safe] >= NS_PER_SECOND)
        self->safe++;
}

/* Only the syncing threads get on while the turn is held, and the power may go before it ends. */
static void hold_the_turn(run *self)
{
    rig *bench = &self->bench;
    uint64_t end_ns = rig_now_ns + 3 * NS_PER_SECOND / 2;
    while (bench->sync_alarm_ns <= end_ns) {
        rig_now_ns = bench->sync_alarm_ns > rig_now_ns ? bench->sync_alarm_ns : rig_now_ns;
        bench->sync_alarm_ns = NEVER;
        service_sync(bench->logic);
    }
    rig_now_ns = end_ns;
    note_time_passed(self);
    slow_turns++;
    if (self->cued == POWER_LOSS && !disk_has_struck())
        disk_cue(DISK_DEAD, 0);
}

static void note_message(void *context, const char *topic_name, wire_bytes message)
{
    run *self = context;
    (void)topic_name, (void)message;
    if (is_dead(self))
        return;
    promise(self, self->next + 1);
    if (self->bench.options.host.wake_syncer && one_in(&self->dice, 40))
        hold_the_turn(self);
}

/* ---- Faults ---- */

static void end_fault(run *self)
{
    if (disk_has_struck() || memory_has_struck())
        faults_struck[self->cued]++;
    disk_cue(DISK_HEALTHY, 0);
    memory_cue(0, 0);
    self->cued = NO_FAULT;
}

static void cue_fault(run *self)
{
    static const disk_fault on_disk[] = {DISK_DEAD,       DISK_DEAD, DISK_FAILS_WRITE,
                                         DISK_FAILS_SYNC, DISK_FULL, DISK_HEALTHY};
    self->cued = (fault)chance_below(&self->dice, NO_FAULT);
    unsigned reach = one_in(&self->dice, 2) ? 12 : 150;
    disk_cue(on_disk[self->cued], (unsigned)chance_below(&self->dice, reach));
    if (self->cued == NO_MEMORY) {
        unsigned after = (unsigned)chance_below(&self->dice, 8 * reach);
        memory_cue(after, one_in(&self->dice, 3) ? 50 : 1);
    }
}

static void start(run *self)
{
    CHECK(rig_start(&self->bench) == COLLIDE_OK);
    CHECK(service_subscribe(self->bench.logic, (wire_bytes){"", 0}));
    self->is_open = false;
}

static void restart(run *self)
{
    rig_stop(&self->bench); /* on a dead disk, so its files stay as they were */
    if (self->cued == POWER_LOSS) {
        disk_lose_power();
        self->promised = self->safe;
    }
    end_fault(self);
    start(self);
}

/* One fault right after another finds what was left for later. */
static void cue_crash(run *self, unsigned after)
{
    end_fault(self);
    self->cued = one_in(&self->dice, 2) ? KILL : POWER_LOSS;
    disk_cue(DISK_DEAD, after);
}

static void end_fault_and_perhaps_crash(run *self)
{
    if (one_in(&self->dice, 3))
        cue_crash(self, one_in(&self->dice, 2) ? 0 : (unsigned)chance_below(&self->dice, 60));
    else
        end_fault(self);
}

/* The maintenance that follows a refusal writes over its frames, so the crash has to come before
 * that.
 */
static void note_reply(void *bench, request *asked, wire_buffer *bytes)
{
    run *self = ((rig *)bench)->context;
    self->take_reply(bench, asked, bytes);
    if ((self->cued != BAD_SYNC && self->cued != BAD_WRITE) || !disk_has_struck() ||
        reply_is_ok(rig_reply(bench)) || !one_in(&self->dice, 3))
        return;
    note_time_passed(self);
    cue_crash(self, 0);
    self->dies_after_refusal = true;
}

/* ---- The client ---- */

/* Returns the reply if it was `ok` and got out before the process died. */
static const wire_value *ask(run *self, const wire_buffer *frame)
{
    self->dies_after_refusal = false;
    memory_spare(false);
    rig_send(&self->bench, frame->data, frame->size);
    memory_spare(true);
    const wire_value *reply = rig_reply(&self->bench);
    if (reply_is_ok(reply))
        return is_dead(self) ? NULL : reply;

    const wire_value *code = wire_get(wire_get(reply, "error"), "code");
    EXPECT(self, disk_has_struck() || memory_has_struck() || self->dies_after_refusal);
    EXPECT(self, !reply || wire_is_text(code, "storage") || wire_is_text(code, "limit") ||
                     wire_is_text(code, "busy") || is_dead(self));
    return NULL;
}

static const wire_value *ask_bare(run *self, const char *op)
{
    wire_buffer frame = {0};
    rig_request(&frame, op, SCRIPT_WORLD);
    const wire_value *reply = ask(self, &frame);
    wire_buffer_free(&frame);
    return reply;
}

/* As a client does after a restart: asks where the world stands, and goes on from there. */
static void join(run *self)
{
    const wire_value *reply = ask(self, &self->match.open);
    if (!reply)
        return;
    const wire_value *sources = wire_get(reply, "sources");
    uint64_t tick = reply_number(reply, "tick");
    size_t lines =
        tick + (wire_get(sources, SCRIPT_SOURCE) ? reply_number(sources, SCRIPT_SOURCE) : 0);
    EXPECT(self, lines >= self->promised && lines <= self->sent);
    EXPECT(self, reply_hash(reply, "hash") == self->hashes[tick]);
    lines_undone += lines < self->next ? self->next - lines : 0;
    self->next = self->sent = lines;
    self->is_open = true;
}

static void send_next_line(run *self)
{
    const script_line *line = &self->match.lines.items[self->next];
    const wire_value *reply = ask(self, &line->frame);
    bool was_refused =
        !reply && (!is_dead(self) || self->dies_after_refusal) && rig_reply(&self->bench);
    if (!was_refused)
        self->sent = self->next + 1;
    if (!reply)
        return;
    EXPECT(self, line->tick == 0 || reply_hash(reply, "hash") == self->hashes[line->tick]);
    promise(self, ++self->next);
}

static void repeat_last_line(run *self)
{
    const script_line *line = &self->match.lines.items[self->next - 1];
    const wire_value *reply = ask(self, &line->frame);
    EXPECT(self, !reply || wire_get(reply, "repeated"));
    EXPECT(self,
           !reply || line->tick == 0 || reply_hash(reply, "hash") == self->hashes[line->tick]);
}

static void read_logged_state(run *self)
{
    wire_buffer frame = {0};
    wire_map fields = rig_request(&frame, "state", SCRIPT_WORLD);
    wire_put_uint(wire_key(&fields, "limit"), 1000);
    const wire_value *reply = ask(self, &frame);
    EXPECT(self, !reply || reply_hash(reply, "hash") == self->hashes[reply_number(reply, "tick")]);
    wire_buffer_free(&frame);
}

static void act(run *self)
{
    uint64_t choice = chance_below(&self->dice, 24);
    if (!self->is_open)
        join(self);
    else if (choice == 0 && self->next > 0 && self->sent == self->next)
        repeat_last_line(self);
    else if (choice == 1)
        read_logged_state(self);
    else if (choice == 2)
        ask_bare(self, "close");
    else
        send_next_line(self);
}

/* ---- A seed ---- */

static void play_without_faults(run *self)
{
    rig_init(&self->bench);
    start(self);
    self->hashes[0] = reply_hash(ask(self, &self->match.open), "hash");
    for (size_t i = 0; i < self->match.lines.count; i++) {
        const script_line *line = &self->match.lines.items[i];
        const wire_value *reply = ask(self, &line->frame);
        if (line->tick > 0)
            self->hashes[line->tick] = reply_hash(reply, "hash");
    }
    rig_free(&self->bench);
}

static void play_with_faults(run *self)
{
    for (unsigned tries = 0; self->next < self->match.lines.count || !self->is_open; tries++) {
        EXPECT(self, tries < MOST_TRIES);
        if (self->cued == NO_FAULT && one_in(&self->dice, 4))
            cue_fault(self);
        act(self);
        note_time_passed(self);
        if (!is_dead(self) && self->is_open) {
            memory_spare(false);
            rig_wait(&self->bench, (one_in(&self->dice, 8) ? 700 : 40) * NS_PER_MS);
            memory_spare(true);
            note_time_passed(self);
        }
        if (is_dead(self))
            restart(self);
        else if ((disk_has_struck() || memory_has_struck()) && one_in(&self->dice, 2))
            end_fault_and_perhaps_crash(self);
    }
    end_fault(self);
}

static void check_file(run *self)
{
    EXPECT(self, reply_hash(ask_bare(self, "state"), "hash") == self->hashes[self->match.ticks]);
    const wire_value *verdict = ask_bare(self, "verify");
    EXPECT(self, !wire_get(verdict, "difference") && reply_number(verdict, "verified") > 0);
    ask_bare(self, "close");

    char path[PATH_MAX + 32];
    sqlite3 *db;
    sqlite3_stmt *check;
    snprintf(path, sizeof path, "%s/" SCRIPT_WORLD ".db", self->bench.folder);
    CHECK(sqlite3_open_v2(path, &db, SQLITE_OPEN_READONLY, NULL) == SQLITE_OK);
    CHECK(sqlite3_prepare_v2(db, "PRAGMA integrity_check", -1, &check, NULL) == SQLITE_OK);
    CHECK(sqlite3_step(check) == SQLITE_ROW);
    CHECK(strcmp((const char *)sqlite3_column_text(check, 0), "ok") == 0);
    sqlite3_finalize(check);
    sqlite3_close(db);
}

static void simulate(void)
{
    run self = {.dice = {hash_mix(seed)}, .cued = NO_FAULT};
    disk_install(&self.dice);
    rig_now_ns = NS_PER_SECOND;
    self.match = script_write(&self.dice);
    CHECK(self.match.lines.count <= MOST_LINES);
    play_without_faults(&self);

    rig_init(&self.bench);
    self.bench.options.store.vfs = DISK_VFS;
    self.bench.options.store.full_sync = one_in(&self.dice, 3);
    if (one_in(&self.dice, 2))
        self.bench.options.host.wake_syncer = NULL;
    self.take_reply = self.bench.options.host.reply;
    self.bench.options.host.reply = note_reply;
    self.bench.on_message = note_message;
    self.bench.context = &self;
    start(&self);
    play_with_faults(&self);
    check_file(&self);
    rig_free(&self.bench);
    disk_forget();
    script_free(&self.match);
}

static void name_seed(int signal_number)
{
    (void)signal_number;
    /* NOLINTNEXTLINE(bugprone-signal-handler): the abort was our own, and the run is over */
    fprintf(stderr, "seed %" PRIu64 " failed; `simulate 1 %" PRIu64 "` repeats it\n", seed, seed);
}

int main(int argc, char **argv)
{
    uint64_t seeds = argc > 1 ? strtoull(argv[1], NULL, 10) : QUICK_SEEDS;
    uint64_t first = argc > 2 ? strtoull(argv[2], NULL, 10) : 1;
    signal(SIGABRT, name_seed);
    memory_install();
    for (seed = first; seed < first + seeds; seed++)
        simulate();

    printf("%" PRIu64 " seeds kept the promise through", seeds);
    for (size_t i = 0; i < NO_FAULT; i++) {
        printf(" %" PRIu64 " %s,", faults_struck[i], fault_names[i]);
        CHECK(seeds < QUICK_SEEDS || faults_struck[i] > 0);
    }
    printf(" and %" PRIu64 " slow turns, with %" PRIu64
           " unsynced requests undone and sent again\n",
           slow_turns, lines_undone);
    CHECK(seeds < QUICK_SEEDS || lines_undone > 0);
    return 0;
}
