#include "service/worlds/holds.h"

#include "service/common/log.h"
#include "service/worlds/dropped.h"
#include "service/worlds/holds_file.h"
#include "service/worlds/state.h"

#include <inttypes.h>

/* ---- Surveys of the catalog ---- */

typedef struct survey {
    hold_table *holds;
    const char *name; /* of the hold, or NULL for all */
    uint64_t now_ms;
    bool has_room;
} survey;

static bool survey_world(void *context, const catalog_entry *entry, const world_summary *loaded)
{
    survey *self = context;
    if (entry->error)
        return true;
    pthread_mutex_lock(&self->holds->lock);
    for (size_t i = 0; i < self->holds->taken.count; i++) {
        hold *owner = &self->holds->taken.items[i];
        if (self->name && strcmp(owner->name, self->name) != 0)
            continue;
        held_world *held = held_see(owner, entry, self->now_ms);
        self->has_room &= held != NULL;
        if (held)
            held->is_loaded = loaded != NULL;
    }
    pthread_mutex_unlock(&self->holds->lock);
    return true;
}

collide_status holds_visit_backlog(service *host, const char *name, uint64_t deadline_ns,
                                   void (*visit)(void *context, const held_world *held),
                                   void *context, bool *is_whole, collide_error *error)
{
    hold_table *self = &host->holds;
    survey seen = {self, name, host->options.host.wall_ms(), true};
    catalog_scan scan = {survey_world, &seen, .deadline_ns = deadline_ns};
    TRY(catalog_visit(host, &scan, error));
    if (!seen.has_room)
        return out_of_memory(error);
    *is_whole = !*scan.next;

    pthread_mutex_lock(&self->lock);
    const hold *owner = hold_find(self, name);
    for (size_t i = 0; owner && i < owner->worlds.count; i++)
        if (held_is_behind(owner->worlds.items[i], &owner->worlds.items[i]->latest))
            visit(context, owner->worlds.items[i]);
    pthread_mutex_unlock(&self->lock);
    return COLLIDE_OK;
}

static hold_summary summarise(const hold *owner, uint64_t now_ms)
{
    hold_summary summary = {.gap_ticks = owner->gap_ticks};
    memcpy(summary.name, owner->name, sizeof summary.name);
    for (size_t i = 0; i < owner->worlds.count; i++) {
        const held_world *held = owner->worlds.items[i];
        if (!held_is_behind(held, &held->latest))
            continue;
        summary.backlog++;
        if (held->level_ms + summary.lag_ms < now_ms)
            summary.lag_ms = now_ms - held->level_ms;
    }
    return summary;
}

size_t holds_summarise(service *host, hold_summary summaries[MAX_HOLDS])
{
    hold_table *self = &host->holds;
    pthread_mutex_lock(&self->lock);
    size_t count = self->taken.count;
    pthread_mutex_unlock(&self->lock);
    if (count == 0)
        return 0;

    survey seen = {self, .now_ms = host->options.host.wall_ms()};
    catalog_visit_known(host, &(catalog_scan){survey_world, .context = &seen});
    pthread_mutex_lock(&self->lock);
    for (count = 0; count < self->taken.count; count++)
        summaries[count] = summarise(&self->taken.items[count], seen.now_ms);
    pthread_mutex_unlock(&self->lock);
    return count;
}

/* ---- Starting and stopping ---- */

void holds_init(service *host)
{
    pthread_mutex_init(&host->holds.lock, NULL);
    pthread_mutex_init(&host->holds.file_lock, NULL);
}

static void release_all(hold_table *self)
{
    for (size_t i = 0; i < self->taken.count; i++)
        hold_clear(&self->taken.items[i]);
    array_free(&self->taken);
}

static void mark_all(hold *owner, const char *name, bool is_dropped)
{
    for (size_t i = 0; i < owner->worlds.count; i++)
        if (!name || strcmp(owner->worlds.items[i]->name, name) == 0)
            owner->worlds.items[i]->is_dropped = is_dropped;
}

/* A file that cannot be read may be any match of its name. */
static bool find_world(void *context, const catalog_entry *entry, const world_summary *loaded)
{
    const survey *seen = context;
    for (size_t i = 0; entry->error && i < seen->holds->taken.count; i++)
        mark_all(&seen->holds->taken.items[i], entry->name, false);
    return survey_world(context, entry, loaded);
}

void holds_load(service *host)
{
    hold_table *self = &host->holds;
    collide_error error;
    if (holds_file_read(self, &host->options, &error) != COLLIDE_OK) {
        log_event(LOG_ERROR, "%s. No world expires until a relay takes a hold, or one is released",
                  error.message);
        release_all(self);
        self->is_unknown = true;
    }
    dropped_review(host);
    if (self->taken.count == 0)
        return;
    /* A world whose file was removed while the daemon was stopped counts as dropped. */
    for (size_t i = 0; i < self->taken.count; i++)
        mark_all(&self->taken.items[i], NULL, true);
    survey seen = {self, .now_ms = host->options.host.wall_ms()};
    catalog_visit_known(host, &(catalog_scan){find_world, .context = &seen});
}

collide_status holds_save(service *host, bool is_promise, collide_error *error)
{
    collide_error failure;
    collide_status status = holds_file_write(&host->holds, &host->options, is_promise, &failure);
    bool was_failing = atomic_exchange(&host->holds.is_failing, status != COLLIDE_OK);
    if (status != COLLIDE_OK && !was_failing)
        log_event(LOG_WARN, "%s", failure.message);
    if (status != COLLIDE_OK && error)
        *error = failure;
    return status;
}

void holds_free(service *host)
{
    hold_table *self = &host->holds;
    if (self->taken.count > 0)
        holds_save(host, false, NULL);
    db_close(&self->file);
    release_all(self);
    pthread_mutex_destroy(&self->lock);
    pthread_mutex_destroy(&self->file_lock);
}

/* ---- Relays' requests ---- */

static void record(hold *owner, const delivery *done)
{
    held_world *held = held_find(owner, done->name, &done->uid);
    if (!held || held->is_forgotten || (done->is_dropped && !held->is_dropped))
        return;
    held->delivered = done->progress;
    held->has_delivered = held->is_unsaved = true;
    held->is_forgotten = done->is_dropped;
    held->level_ms = done->time_ms > held->level_ms ? done->time_ms : held->level_ms;
    owner->gap_ticks += done->gap_ticks;
    if (done->gap_ticks > 0)
        log_event(LOG_WARN,
                  "%" PRIu64 " ticks of world %s were removed before the hold %s had them",
                  done->gap_ticks, held->name, owner->name);
}

static collide_status take(hold_table *self, const hold_claim *claim, bool *is_new,
                           collide_error *error)
{
    hold *owner = hold_find(self, claim->name);
    if (owner && owner->owner != claim->owner && !claim->takes_over)
        return refuse(error, COLLIDE_CONFLICT,
                      "another relay has taken the hold \"%s\"; if both should run, give each a "
                      "--name",
                      claim->name);
    if (!owner && self->taken.count == MAX_HOLDS)
        return refuse(error, COLLIDE_LIMIT, "there are %d holds already; release one", MAX_HOLDS);
    *is_new = !owner || (claim->destination && owner->destination != claim->destination);
    if (!owner && !(owner = hold_add(self, claim->name)))
        return out_of_memory(error);
    if (*is_new) {
        hold_clear(owner);
        owner->destination = claim->destination;
    }
    self->needs_rewrite |= *is_new || owner->owner != claim->owner;
    self->is_unknown = false;
    owner->owner = claim->owner;
    for (size_t i = 0; i < claim->delivered.count; i++)
        record(owner, &claim->delivered.items[i]);
    return COLLIDE_OK;
}

collide_status holds_claim(service *host, const hold_claim *claim, collide_error *error)
{
    bool is_new = false;
    pthread_mutex_lock(&host->holds.lock);
    collide_status status = take(&host->holds, claim, &is_new, error);
    pthread_mutex_unlock(&host->holds.lock);
    TRY(status);
    if (is_new) {
        log_event(LOG_INFO, "a relay has taken the hold %s, and has yet to deliver every world",
                  claim->name);
        dropped_review(host);
    }
    for (size_t i = 0; i < claim->delivered.count; i++) {
        const delivery *done = &claim->delivered.items[i];
        if (done->is_dropped)
            dropped_discard(host, done->name, &done->uid);
    }
    /* A failure is no reason to stop the relay: on a full disk, its progress is the way out. */
    holds_save(host, is_new, NULL);
    return COLLIDE_OK;
}

collide_status holds_release(service *host, const char *name, collide_error *error)
{
    hold_table *self = &host->holds;
    pthread_mutex_lock(&self->lock);
    hold *found = hold_find(self, name);
    bool is_there = found || self->is_unknown;
    if (found) {
        hold_clear(found);
        *found = self->taken.items[--self->taken.count];
    }
    self->needs_rewrite |= is_there;
    self->is_unknown = false;
    pthread_mutex_unlock(&self->lock);
    if (!is_there)
        return refuse_field(error, COLLIDE_INVALID, "name",
                            "there is no hold \"%s\"; `status` lists them", name);
    log_event(LOG_INFO, "released the hold %s", name);
    dropped_review(host);
    return holds_save(host, true, error);
}
