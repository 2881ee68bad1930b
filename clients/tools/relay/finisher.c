#include "clients/tools/relay/finisher.h"

#include "clients/c/json.h"
#include "clients/tools/relay/description.h"
#include "clients/tools/relay/rebuild.h"

#include <inttypes.h>
#include <stdio.h>

#define IDLE_MS 50
/* Longer than a backlog that was read before the match was done can take to be offered. */
#define DONE_REST_MS 500
#define FAILED_REST_MS 5000

typedef struct finishing {
    finisher *finisher;
    const backlog_entry *entry;
    archived_match match;
    store_position end;
    json_t *labels;
    scratch folder;
    char path[PATH_MAX];
} finishing;

/* ---- Making the file ---- */

static collide_status copy_from_daemon(finishing *job, world_copy *copy, collide_error *error)
{
    log_answer log = {0};
    do {
        store_position after = log.end;
        if (job->finisher->hold.relay->phase == RELAY_QUITTING)
            return refuse(error, COLLIDE_BUSY, "the relay is stopping");
        TRY(hold_read_log(&job->finisher->hold, job->entry, &after, true, &log, error));
        if (!position_equal(&log.latest.position, &job->end))
            return refuse(error, COLLIDE_CONFLICT, "the world was replaced");
        TRY(copy_add(copy, (store_bytes){log.slice.data, log.slice.size}, UINT64_MAX, error));
    } while (log.end.tick < job->end.tick);
    return COLLIDE_OK;
}

/* The archive may have ticks that the daemon has pruned or dropped. */
static collide_status make_file(finishing *job, world_copy *copy, collide_error *error)
{
    const backlog_entry *entry = job->entry;
    if (entry->is_pruned || entry->latest.dropped) {
        collide_status status = match_rebuild(&job->match, job->end, copy, error);
        status = copy_close(copy, status, job->labels, entry->finished_ms, error);
        if (status != COLLIDE_NOT_RECORDED || entry->latest.dropped)
            return status;
    }
    return copy_close(copy, copy_from_daemon(job, copy, error), job->labels, entry->finished_ms,
                      error);
}

/* ---- Storing it ---- */

static collide_status store_description(finishing *job, object *stored, collide_error *error)
{
    const backlog_entry *entry = job->entry;
    match_description match = {entry->world, entry->uid, job->labels, entry->started_ms,
                               entry->finished_ms};
    upload made;
    collide_status status = description_write(&match, entry->finished_ms, &made, error);
    if (status == COLLIDE_OK)
        status = place_put(job->match.place, &made, 1, true, error);
    *stored = made.object;
    wire_buffer_free(&made.bytes);
    return status;
}

/* It is read back, because the logs are deleted on the strength of it. */
static collide_status store_file(finishing *job, object_kind kind, object *stored,
                                 collide_error *error)
{
    world_copy copy = {job->path, .uid = job->entry->uid};
    TRY(scratch_make(&job->folder, error));
    TRY(join_path(job->path, job->folder.path, "world.db", error));
    TRY(make_file(job, &copy, error));
    upload made = {.object = {copy.uid, kind, job->entry->last_ms,
                              .branch = position_branch(&job->end), .from = copy.from,
                              .to = job->end.tick},
                   .path = job->path};
    TRY(checksum_file(job->path, &made.object.checksum, error));
    TRY(place_put(job->match.place, &made, 1, false, error));
    scratch_remove(&job->folder);
    download_free(&job->match.files);

    *stored = made.object;
    TRY(place_get(job->match.place, stored, 1, &job->match.files, error));
    collide_status status = download_check(&job->match.files, stored, job->path, error);
    if (status != COLLIDE_OK)
        place_delete(job->match.place, stored, 1, NULL);
    return status;
}

static bool is_its_file(const finishing *job, const object *held)
{
    return held->kind == OBJECT_WORLD && held->branch == position_branch(&job->end) &&
           held->to == job->end.tick;
}

/* The first history to be finished stands. But a copy that was only left behind, and has no tick of
 * its own, does not end the match that went on. */
static collide_status find_if_rival(finishing *job, bool *is_rival, collide_error *error)
{
    const object *file = match_file(&job->match);
    *is_rival = file && !is_its_file(job, file);
    if (file || job->match.histories == 0 ||
        job->match.objects.items->branch <= position_branch(&job->end))
        return COLLIDE_OK;
    store_position end;
    collide_status status = match_find_end(&job->match, UINT64_MAX, &end, error);
    *is_rival = status == COLLIDE_OK && position_branch(&end) > position_branch(&job->end) &&
                position_first_lacking(&end, &job->end) > job->end.tick;
    return status == COLLIDE_NOT_RECORDED ? COLLIDE_OK : status;
}

static collide_status store_rival(finishing *job, collide_error *error)
{
    object file;
    TRY(store_file(job, OBJECT_RIVAL, &file, error));
    relay_log("warn",
              "%s (%s) has another history in the archive, which stands, so this one is kept as %s",
              job->entry->world, job->entry->uid.text, object_format(&file).text);
    return COLLIDE_OK;
}

/* A relay may have stored it, and died before it could record that. */
static collide_status find_file(finishing *job, object *stored, bool *found, collide_error *error)
{
    for (size_t i = 0; i < job->match.histories && !*found; i++) {
        *stored = job->match.objects.items[i];
        if (!is_its_file(job, stored))
            continue;
        TRY(match_read(&job->match, stored, job->path, error));
        *found = job->path[0] != '\0';
    }
    return COLLIDE_OK;
}

static bool is_same(const object *a, const object *b)
{
    return object_order(a, b) == 0;
}

/* Ticks from before a gap are not in the file, and nor are those of a rival that began later. */
static bool is_replaced(const finishing *job, const object *old, const object *file)
{
    if (old->kind == OBJECT_DESCRIPTION)
        return true;
    return old->from >= file->from &&
           (old->kind == OBJECT_LOG ? old->branch <= file->branch : is_its_file(job, old));
}

static collide_status delete_replaced(finishing *job, const object *file, const object *described,
                                      collide_error *error)
{
    object_list *objects = &job->match.objects;
    size_t count = 0;
    for (size_t i = 0; i < objects->count; i++) {
        const object *old = &objects->items[i];
        if (!is_same(old, file) && !is_same(old, described) && is_replaced(job, old, file))
            objects->items[count++] = *old;
    }
    return place_delete(job->match.place, objects->items, count, error);
}

static collide_status finish(finishing *job, collide_error *error)
{
    const backlog_entry *entry = job->entry;
    if (entry->latest.dropped) {
        job->end = entry->delivered.position;
        job->labels = json_incref(entry->labels);
    } else {
        log_answer log;
        TRY(hold_read_log(&job->finisher->hold, entry, &entry->latest.position, false, &log,
                          error));
        if (!log.latest.finished)
            return refuse(error, COLLIDE_CONFLICT, "the world was replaced");
        job->end = log.latest.position;
        job->labels = wire_to_json(log.labels);
    }
    object file, described;
    bool is_stored = false, is_rival;
    TRY(match_list(&job->match, error));
    TRY(find_if_rival(job, &is_rival, error));
    if (is_rival)
        return store_rival(job, error);
    TRY(find_file(job, &file, &is_stored, error));
    if (!is_stored)
        TRY(store_file(job, OBJECT_WORLD, &file, error));
    TRY(store_description(job, &described, error));
    return delete_replaced(job, &file, &described, error);
}

/* ---- The thread ---- */

static bool finish_and_record(finisher *self, const backlog_entry *entry)
{
    relay *host = self->hold.relay;
    finishing job = {self, entry, .match = {host->options->place, .uid = entry->uid}};
    collide_error error;
    collide_status status = finish(&job, &error);
    json_decref(job.labels);
    scratch_remove(&job.folder);
    match_free(&job.match);

    progress_note note = note_of(entry, entry->latest);
    note.delivered.position = job.end;
    if (status == COLLIDE_OK) {
        trouble_end(&self->failing, "store finished matches");
        relay_log("info", "archived %s (%s), which finished at tick %" PRIu64, entry->world,
                  entry->uid.text, job.end.tick);
    } else if (status == COLLIDE_NOT_RECORDED && entry->latest.dropped) {
        relay_log("warn", "%s (%s) was dropped, and cannot be made one file: %s", entry->world,
                  entry->uid.text, error.message);
    } else {
        char doing[WORLD_NAME_SIZE + 32];
        snprintf(doing, sizeof doing, "store the file of %s", entry->world);
        if (!world_has_changed(status))
            trouble_report(host, &self->failing, doing, &error);
        return world_has_changed(status);
    }
    return array_push(&self->hold.notes, note) && hold_exchange(&self->hold, NULL, NULL);
}

static bool is_resting(finisher *self, const store_uid *uid)
{
    bool found = false;
    size_t kept = 0;
    int64_t now_ms = clock_ms();
    for (size_t i = 0; i < self->resting.count; i++) {
        resting_match match = self->resting.items[i];
        if (match.until_ms > now_ms) {
            self->resting.items[kept++] = match;
            found |= strcmp(match.uid.text, uid->text) == 0;
        }
    }
    self->resting.count = kept;
    return found;
}

static bool take_next(finisher *self, backlog_entry *next)
{
    bool found = false;
    pthread_mutex_lock(&self->lock);
    for (size_t i = 0; i < self->waiting.count && !found; i++) {
        found = !is_resting(self, &self->waiting.items[i].uid);
        if (found) {
            *next = self->waiting.items[i];
            self->waiting.items[i] = self->waiting.items[--self->waiting.count];
        }
    }
    pthread_mutex_unlock(&self->lock);
    return found;
}

static void *run(void *argument)
{
    finisher *self = argument;
    while (!self->is_stopping && self->hold.relay->phase != RELAY_QUITTING) {
        backlog_entry next;
        if (!take_next(self, &next)) {
            relay_pause(self->hold.relay, IDLE_MS);
            continue;
        }
        bool is_done = finish_and_record(self, &next);
        json_decref(next.labels);
        array_add(
            &self->resting,
            (resting_match){next.uid, deadline_after(is_done ? DONE_REST_MS : FAILED_REST_MS)});
    }
    return NULL;
}

collide_status finisher_start(finisher *self, const hold *shared, collide_error *error)
{
    *self = (finisher){.hold = *shared};
    self->hold.is_taken = true;
    self->hold.client = NULL; /* a connection belongs to one thread */
    pthread_mutex_init(&self->lock, NULL);
    if (pthread_create(&self->thread, NULL, run, self) != 0)
        return refuse(error, COLLIDE_LIMIT, "cannot start a thread");
    return COLLIDE_OK;
}

void finisher_stop(finisher *self)
{
    self->is_stopping = true;
    pthread_join(self->thread, NULL);
    backlog_clear(&self->waiting);
    array_free(&self->waiting);
    array_free(&self->resting);
    pthread_mutex_destroy(&self->lock);
    hold_free(&self->hold);
}

void finisher_offer(finisher *self, backlog *finished)
{
    pthread_mutex_lock(&self->lock);
    backlog old = self->waiting;
    self->waiting = *finished;
    pthread_mutex_unlock(&self->lock);
    backlog_clear(&old);
    *finished = old;
}
