#include "clients/tools/relay/archiver.h"

#include "clients/c/json.h"
#include "clients/tools/relay/description.h"
#include "clients/tools/relay/finisher.h"
#include "clients/tools/relay/rclone.h"
#include "clients/tools/relay/rebuild.h"

#include <inttypes.h>
#include <stdio.h>

/* Half of the five seconds that an archive may be behind. The rest is for the upload. */
#define ROUND_MS 2500
#define RETRY_MS 1000
#define AUDIT_MS 2000 /* under a round, so that each has one */
#define AUDITING "check the archive"
#define DRAINING_ROUND_MS 100
#define BATCH_BYTES (32 << 20)
#define SLICES_A_ROUND 8 /* of one world, so that its backlog does not hold up the others */
/* Less than this is sooner sent again than looked for in the archive. */
#define SMALL_LOG_BYTES (256 << 10)
/* A match that ended longer ago than this is in no hurry, and is sent only as a whole file. */
#define RECENT_MS 60000

typedef struct archiver {
    relay *relay;
    const char *place;
    char writing[sizeof(place_label) + 32];
    hold hold;
    finisher finisher;
    backlog entries, finished;

    /* Read from the daemon, and not yet in the archive. */
    ARRAY(upload) batch;
    ARRAY(progress_note) notes;
    size_t batch_bytes;

    size_t audit_turn;
    int64_t audit_due_ms;
    ARRAY(store_uid) rivals; /* that have been reported */

    bool is_behind; /* this round has left something that the next can do at once */
    bool has_failed;
    trouble unwritable, unreadable, unlisted;
} archiver;

/* ---- The batch ---- */

static void empty_batch(archiver *self)
{
    for (size_t i = 0; i < self->batch.count; i++)
        wire_buffer_free(&self->batch.items[i].bytes);
    self->batch.count = self->notes.count = self->batch_bytes = 0;
}

/* It keeps trying, and reads nothing more meanwhile, since the daemon's log keeps what follows. */
static void send_batch(archiver *self)
{
    collide_error error;
    for (bool is_retry = false; place_put(self->place, self->batch.items, self->batch.count,
                                          is_retry, &error) != COLLIDE_OK;
         is_retry = true) {
        trouble_report(self->relay, &self->unwritable, self->writing, &error);
        relay_pause(self->relay, RETRY_MS);
        if (self->relay->phase == RELAY_QUITTING) {
            empty_batch(self);
            return;
        }
    }
    if (self->batch.count > 0)
        trouble_end(&self->unwritable, self->writing);
    self->has_failed |= !array_append(&self->hold.notes, self->notes.items, self->notes.count);
    empty_batch(self);
    if (self->hold.notes.count > 0)
        self->has_failed |= !hold_exchange(&self->hold, NULL, NULL);
}

/* Takes over its bytes. */
static collide_status add_upload(archiver *self, upload *made, collide_status status,
                                 collide_error *error)
{
    if (status == COLLIDE_OK && !array_push(&self->batch, *made))
        status = out_of_memory(error);
    if (status == COLLIDE_OK)
        self->batch_bytes += made->bytes.size;
    else
        wire_buffer_free(&made->bytes);
    return status;
}

static collide_status add_description(archiver *self, const backlog_entry *entry,
                                      const log_answer *log, collide_error *error)
{
    upload made;
    match_description match = {entry->world, entry->uid, wire_to_json(log->labels),
                               .started_ms = log->started_ms};
    collide_status status = description_write(&match, wall_ms(), &made, error);
    json_decref(match.labels);
    return add_upload(self, &made, status, error);
}

/* ---- One world ---- */

static void report_gap(progress_note *note, uint64_t from, uint64_t to, const char *cause)
{
    note->gap_ticks = to - from + 1;
    relay_log("warn",
              "gap: ticks %" PRIu64 " to %" PRIu64 " of %s (%s) were %s before they were archived",
              from, to, note->world, note->uid.text, cause);
}

/* A match that is new to this hold may have come from the archive, or been another relay's. */
static collide_status skip_what_is_archived(archiver *self, const backlog_entry *entry,
                                            store_position *after, log_answer *log,
                                            collide_error *error)
{
    if (log->slice.size < SMALL_LOG_BYTES && log->from == log->shared.tick + 1 &&
        position_equal(&log->end, &log->latest.position))
        return COLLIDE_OK;
    archived_match match = {self->place, .uid = entry->uid};
    collide_status status = match_list(&match, error);
    if (status == COLLIDE_OK)
        *after = match_reach(&match, &log->latest.position, log->from);
    match_free(&match);
    TRY(status);
    return after->count ? hold_read_log(&self->hold, entry, after, true, log, error) : COLLIDE_OK;
}

/* The slices go in one object, so that an upload which is cut short leaves no hole. */
static collide_status add_slices(archiver *self, const backlog_entry *entry, log_answer log,
                                 progress_note *note, collide_error *error)
{
    upload made = {
        .object = {entry->uid, OBJECT_LOG, .branch = position_branch(&log.end), .from = log.from}};
    uint64_t goal = log.latest.position.tick;
    collide_status status;
    for (unsigned slices = 1;; slices++) {
        status = pack_slice(log.slice, &made.bytes, error);
        made.object.to = log.end.tick;
        made.object.time_ms = log.time_ms ? log.time_ms : entry->last_ms;
        note->delivered.position = log.end;
        note->time_ms = log.time_ms;
        if (status != COLLIDE_OK || log.end.tick >= goal || slices == SLICES_A_ROUND ||
            hold_read_log(&self->hold, entry, &note->delivered.position, true, &log, NULL) ||
            log.from != made.object.to + 1 || log.end.tick < log.from ||
            position_branch(&log.end) != made.object.branch)
            break;
    }
    self->is_behind |= made.object.to < goal;
    made.object.checksum = checksum_bytes((wire_bytes){made.bytes.data, made.bytes.size});
    return add_upload(self, &made, status, error);
}

static collide_status copy_world(archiver *self, const backlog_entry *entry, collide_error *error)
{
    store_position after = entry->delivered.position;
    log_answer log;
    TRY(hold_read_log(&self->hold, entry, &after, true, &log, error));
    if (!entry->has_delivered)
        TRY(skip_what_is_archived(self, entry, &after, &log, error));
    if (!entry->has_delivered || entry->delivered.labels_hash != log.latest.labels_hash)
        TRY(add_description(self, entry, &log, error));

    progress_note note =
        note_of(entry, (world_progress){log.end, .labels_hash = log.latest.labels_hash});
    bool has_rows = log.end.tick >= log.from;
    self->is_behind |= log.latest.finished || entry->is_kept;
    if (log.from > log.shared.tick + 1)
        report_gap(&note, log.shared.tick + 1, log.from - 1, "pruned");
    if (has_rows && log.shared.tick < after.tick)
        relay_log("info",
                  "%s (%s) has gone on from tick %" PRIu64 ", so its later ticks replace"
                  " those that were archived",
                  entry->world, entry->uid.text, log.shared.tick);
    if (has_rows || after.count == 0 || note.gap_ticks > 0)
        TRY(add_slices(self, entry, log, &note, error));
    return array_push(&self->notes, note) ? COLLIDE_OK : out_of_memory(error);
}

static collide_status forget_dropped(archiver *self, const backlog_entry *entry,
                                     collide_error *error)
{
    progress_note note = note_of(entry, entry->latest);
    uint64_t from = position_first_lacking(&entry->delivered.position, &entry->latest.position);
    if (from <= entry->latest.position.tick)
        report_gap(&note, from, entry->latest.position.tick, "dropped");
    return array_push(&self->notes, note) ? COLLIDE_OK : out_of_memory(error);
}

static bool needs_only_its_file(const backlog_entry *entry)
{
    if (!entry->latest.finished)
        return false;
    if (!entry->has_delivered)
        return !entry->latest.dropped && !entry->is_pruned &&
               entry->last_ms + RECENT_MS < wall_ms();
    return position_equal(&entry->delivered.position, &entry->latest.position) &&
           !(entry->latest.dropped && entry->delivered.finished);
}

static collide_status serve(archiver *self, backlog_entry *entry, collide_error *error)
{
    if (!needs_only_its_file(entry))
        return (entry->latest.dropped ? forget_dropped : copy_world)(self, entry, error);
    if (!array_push(&self->finished, *entry))
        return out_of_memory(error);
    entry->labels = NULL;
    return COLLIDE_OK;
}

/* Asks for the logs of the worlds from `next` on. Returns the first that it has left for later. */
static size_t read_ahead(archiver *self, size_t next, size_t serving)
{
    for (; next < self->entries.count && next < serving + WORLDS_AHEAD; next++) {
        const backlog_entry *entry = &self->entries.items[next];
        if (!needs_only_its_file(entry) && !entry->latest.dropped)
            hold_read_log_ahead(&self->hold, entry, &entry->delivered.position, true);
    }
    return next;
}

/* ---- Audits ---- */

static void report_rival(archiver *self, const backlog_entry *entry, const object *file)
{
    for (size_t i = 0; i < self->rivals.count; i++)
        if (strcmp(self->rivals.items[i].text, entry->uid.text) == 0)
            return;
    array_push(&self->rivals, entry->uid);
    relay_log("warn",
              "%s (%s) was finished elsewhere at tick %" PRIu64 ", which stands, so the copy on"
              " this daemon is a rival history; finish it or drop it",
              entry->world, entry->uid.text, file->to);
}

/* Winds the hold back to what the archive has, so that the next round sends the rest again. */
static collide_status resend_missing(archiver *self, const backlog_entry *entry,
                                     const archived_match *match, collide_error *error)
{
    log_answer log;
    TRY(hold_read_log(&self->hold, entry, &entry->delivered.position, false, &log, error));
    if (log.shared.tick <= log.first_tick)
        return COLLIDE_OK;
    store_position reach = match_reach(match, &log.shared, log.first_tick + 1);
    if (reach.tick == log.shared.tick && match->objects.count > match->histories)
        return COLLIDE_OK;
    relay_log("warn", "the archive has lost part of %s (%s), so that is being sent again",
              entry->world, entry->uid.text);
    self->is_behind = true;
    progress_note note = note_of(entry, (world_progress){.position = reach});
    return array_push(&self->hold.notes, note) ? COLLIDE_OK : out_of_memory(error);
}

/* Compares one running match with the archive. They take turns, as a listing costs a request. */
static void audit(archiver *self)
{
    const backlog_entry *entry = NULL;
    if (clock_ms() < self->audit_due_ms || self->relay->phase == RELAY_QUITTING)
        return;
    for (size_t i = 0; i < self->entries.count && !entry; i++) {
        entry = &self->entries.items[self->audit_turn++ % self->entries.count];
        entry = entry->latest.finished || entry->latest.dropped ? NULL : entry;
    }
    if (!entry)
        return;
    self->audit_due_ms = deadline_after(AUDIT_MS);
    archived_match match = {self->place, .uid = entry->uid};
    collide_error error;
    collide_status status = match_list(&match, &error);
    if (status == COLLIDE_OK && match_file(&match))
        report_rival(self, entry, match_file(&match));
    else if (status == COLLIDE_OK && entry->has_delivered)
        status = resend_missing(self, entry, &match, &error);
    match_free(&match);
    if (status == COLLIDE_OK || world_has_changed(status))
        trouble_end(&self->unlisted, AUDITING);
    else
        trouble_report(self->relay, &self->unlisted, AUDITING, &error);
}

/* ---- Rounds ---- */

/* True if all that the daemon had at its start is now in the archive. */
static bool run_round(archiver *self)
{
    bool has_more = false;
    self->is_behind = false;
    self->has_failed = !hold_exchange(&self->hold, &self->entries, &has_more);
    if (self->has_failed)
        return false;
    size_t unasked = 0;
    for (size_t i = 0; i < self->entries.count && self->relay->phase != RELAY_QUITTING; i++) {
        backlog_entry *entry = &self->entries.items[i];
        unasked = read_ahead(self, unasked, i);
        collide_error error;
        collide_status status = serve(self, entry, &error);
        self->has_failed |= status != COLLIDE_OK;
        if (status != COLLIDE_OK && !world_has_changed(status)) {
            char doing[WORLD_NAME_SIZE + 16];
            snprintf(doing, sizeof doing, "archive %s", entry->world);
            trouble_report(self->relay, &self->unreadable, doing, &error);
        }
        if (status == COLLIDE_UNREACHABLE &&
            !(self->hold.client && self->hold.client->link.connected))
            break;
        if (self->batch_bytes >= BATCH_BYTES)
            send_batch(self);
    }
    send_batch(self);
    if (!self->has_failed) {
        trouble_end(&self->unreadable, "archive every world");
        audit(self);
    }
    self->is_behind |= has_more && self->finished.count == 0 && !self->has_failed;
    bool has_finished = self->finished.count > 0;
    finisher_offer(&self->finisher, &self->finished);
    return !self->is_behind && !self->has_failed && !has_finished && !has_more;
}

static void run_rounds(archiver *self)
{
    for (relay_phase phase; (phase = self->relay->phase) != RELAY_QUITTING;) {
        int64_t started_ms = clock_ms();
        if (run_round(self) && phase == RELAY_DRAINING)
            return;
        int64_t round_ms = phase == RELAY_DRAINING ? DRAINING_ROUND_MS
                           : self->has_failed      ? RETRY_MS
                                                   : ROUND_MS;
        if (!self->is_behind && phase == self->relay->phase)
            relay_pause(self->relay, started_ms + round_ms - clock_ms());
    }
}

/* It waits for a folder as it would later on, and meanwhile the hold keeps the matches. */
static bool prepare_place(archiver *self)
{
    collide_error error;
    while (place_prepare(self->place, &self->hold.destination, &error) != COLLIDE_OK) {
        if (rclone_is_remote(self->place))
            relay_quit(self->relay, &error); /* rclone itself cannot be run */
        trouble_report(self->relay, &self->unwritable, self->writing, &error);
        if (self->relay->phase == RELAY_QUITTING)
            return false;
        hold_exchange(&self->hold, NULL, NULL);
        relay_pause(self->relay, RETRY_MS);
    }
    trouble_end(&self->unwritable, self->writing);
    return true;
}

void archiver_run(relay *host)
{
    archiver self = {host, .place = host->options->place};
    snprintf(self.writing, sizeof self.writing, "write to the archive %s",
             place_name(self.place).text);
    collide_error error;
    hold_init(&self.hold, host, "archive");
    self.audit_turn = self.hold.owner; /* so that short runs do not all pick one match */
    if (!prepare_place(&self)) {
        hold_free(&self.hold);
        return;
    }
    scratch_sweep();
    relay_log("info", "archiving to %s, under the hold %s", place_name(self.place).text,
              self.hold.name);
    if (finisher_start(&self.finisher, &self.hold, &error) == COLLIDE_OK) {
        run_rounds(&self);
        finisher_stop(&self.finisher);
    } else {
        relay_quit(host, &error);
    }
    backlog_clear(&self.entries);
    array_free(&self.entries);
    array_free(&self.finished);
    array_free(&self.batch);
    array_free(&self.notes);
    array_free(&self.rivals);
    hold_free(&self.hold);
}
