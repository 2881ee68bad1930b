#include "service/worlds/catalog.h"

#include "service/publish/lifecycle.h"
#include "service/worlds/state.h"

#include <stdio.h>

/* ---- Entries. The caller holds the lock. ---- */

/* Where the name is, or would go. */
static size_t place_of(const catalog *self, const char *name)
{
    size_t low = 0, high = self->entries.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (strcmp(self->entries.items[middle]->name, name) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static catalog_entry *find(const catalog *self, const char *name)
{
    size_t at = place_of(self, name);
    bool found = at < self->entries.count && strcmp(self->entries.items[at]->name, name) == 0;
    return found ? self->entries.items[at] : NULL;
}

static void mark_stale(catalog *self, catalog_entry *entry)
{
    entry->is_stale = true;
    entry->generation = ++self->generations;
}

/* Finds or adds an entry, and marks it as stale. NULL if memory is short. */
static catalog_entry *enter(catalog *self, const char *name)
{
    catalog_entry *entry = find(self, name);
    if (!entry) {
        size_t at = place_of(self, name), known = self->entries.count;
        entry = array_reserve(&self->entries, known + 1) ? calloc(1, sizeof *entry) : NULL;
        self->misses += !entry;
        if (!entry)
            return NULL;
        snprintf(entry->name, sizeof entry->name, "%s", name);
        catalog_entry **place = &self->entries.items[at];
        memmove(place + 1, place, (known - at) * sizeof *place);
        *place = entry;
        self->entries.count++;
    }
    mark_stale(self, entry);
    return entry;
}

static void free_entry(catalog_entry *entry)
{
    array_free(&entry->labels);
    free(entry->error);
    free(entry);
}

static void announce(service *host, const char *event, const catalog_entry *entry)
{
    host->catalog.version++;
    /* A read-only daemon meets its worlds as it is asked for them, not as they come. */
    if (*entry->info.uid.text && !service_is_read_only(host))
        lifecycle_publish(&host->publisher, event, entry->name, &entry->info, &entry->labels);
}

static void announce_drop(service *host, const catalog_entry *entry)
{
    if (*entry->info.uid.text)
        holds_note_dropped(&host->holds, entry, host->options.host.wall_ms());
    announce(host, "dropped", entry);
}

static void remove_entry(service *host, catalog_entry *entry)
{
    catalog *self = &host->catalog;
    if (*entry->info.uid.text || entry->error)
        announce_drop(host, entry);
    size_t at = place_of(self, entry->name);
    catalog_entry **place = &self->entries.items[at];
    memmove(place, place + 1, (--self->entries.count - at) * sizeof *place);
    free_entry(entry);
}

/* A file may have been finished by an earlier run, or by another daemon. */
static void recall_finish(catalog *self, uint64_t finished_ms)
{
    if (finished_ms > self->last_finished_ms)
        self->last_finished_ms = finished_ms;
    if (self->finishing == 0)
        self->finished_through_ms = self->last_finished_ms;
}

static void update(service *host, catalog_entry *entry, const store_info *info,
                   const store_labels *labels)
{
    bool is_new = strcmp(entry->info.uid.text, info->uid.text) != 0;
    bool has_ended = info->finished_ms > 0 && (is_new || entry->info.finished_ms == 0);
    if (is_new)
        announce_drop(host, entry);
    host->catalog.version += entry->error || entry->info.tick != info->tick ||
                             entry->info.hash != info->hash ||
                             !labels_equal(&entry->labels, labels);
    free(entry->error);
    entry->error = NULL;
    entry->info = *info;
    recall_finish(&host->catalog, info->finished_ms);
    if (!labels_copy(&entry->labels, labels)) {
        entry->file_digest = 0;
        mark_stale(&host->catalog, entry);
    }
    if (is_new)
        announce(host, "opened", entry);
    if (has_ended)
        announce(host, "finished", entry);
}

/* ---- Reading files ---- */

typedef struct reading {
    world_name name;
    files_facts facts;
    store_info info;
    store_labels labels;
    collide_error error;
} reading;

static void take_reading(service *host, catalog_entry *entry, collide_status status,
                         const reading *found)
{
    if (status == COLLIDE_NO_WORLD && host->options.files.count == 0) {
        remove_entry(host, entry);
        return;
    }
    entry->is_stale = false;
    entry->generation = ++host->catalog.generations;
    entry->bytes = found->facts.bytes;
    /* Another daemon's WAL can take a tick with no change that stat() shows. */
    entry->file_digest = status != COLLIDE_OK || found->facts.has_wal ? 0 : found->facts.digest;
    if (status == COLLIDE_OK) {
        update(host, entry, &found->info, &found->labels);
        return;
    }
    host->catalog.version += !entry->error;
    if (entry->error || (entry->error = malloc(sizeof *entry->error)))
        *entry->error = found->error;
}

/* Brings an entry up to date, or removes it. The lock is let go meanwhile. */
static void reread(service *host, const catalog_entry *stale)
{
    catalog *self = &host->catalog;
    reading found = {0};
    memcpy(found.name.text, stale->name, sizeof found.name.text);
    catalog_entry *entry = find(self, found.name.text);
    do {
        uint64_t generation = entry->generation, digest = entry->file_digest;
        pthread_mutex_unlock(&self->lock);
        found.facts = files_inspect(host, found.name.text);
        bool is_same = digest != 0 && digest == found.facts.digest;
        collide_status status = is_same ? COLLIDE_OK
                                        : files_describe(host, found.name.text, &found.info,
                                                         &found.labels, &found.error);
        pthread_mutex_lock(&self->lock);

        entry = find(self, found.name.text);
        if (!entry || entry->generation != generation)
            continue;
        if (is_same)
            entry->is_stale = false;
        else
            take_reading(host, entry, status, &found);
        break;
    } while (entry && entry->is_stale && !entry->is_claimed);
    array_free(&found.labels);
}

static void note_change(void *context, const char *file_name)
{
    world_name name;
    if (files_world_of(file_name, &name))
        enter(context, name.text);
}

/* The caller holds the lock. */
static void follow_changes(catalog *self)
{
    self->misses += !folder_watch_read(&self->watch, note_change, self);
}

/* Marks every entry as stale, and adds one for each file that has none. */
static collide_status list_again(service *host, collide_error *error)
{
    catalog *self = &host->catalog;
    world_names names = {0};
    uint64_t misses = self->misses;
    pthread_mutex_unlock(&self->lock);
    collide_status status = files_list(host, &names, error);
    pthread_mutex_lock(&self->lock);
    for (size_t i = 0; i < self->entries.count; i++)
        mark_stale(self, self->entries.items[i]);
    for (size_t i = 0; status == COLLIDE_OK && i < names.count; i++)
        if (!enter(self, names.items[i].text))
            status = out_of_memory(error);
    if (status == COLLIDE_OK)
        self->misses_mended = misses;
    array_free(&names);
    return status;
}

void catalog_init(service *host)
{
    catalog *self = &host->catalog;
    pthread_mutex_init(&self->lock, NULL);
    folder_watch_init(&self->watch, host->options.watches_folder ? host->options.folder : NULL);
    /* A writing daemon goes on to refresh every file that is there already. */
    folder_watch_read(&self->watch, note_change, self);
}

void catalog_free(service *host)
{
    catalog *self = &host->catalog;
    for (size_t i = 0; i < self->entries.count; i++)
        free_entry(self->entries.items[i]);
    array_free(&self->entries);
    folder_watch_free(&self->watch);
    pthread_mutex_destroy(&self->lock);
}

/* ---- The daemon's own changes ---- */

static collide_status refresh(service *host, const char *name, store_info *found,
                              collide_error *error)
{
    catalog *self = &host->catalog;
    follow_changes(self); /* so that the kernel's queue stays short though nobody lists worlds */
    catalog_entry *entry = enter(self, name);
    if (!entry)
        return out_of_memory(error);
    entry->file_digest = 0;
    if (!entry->is_claimed)
        reread(host, entry);

    entry = find(self, name);
    if (!entry)
        return refuse_no_world(name, error);
    if (found)
        *found = entry->info;
    if (entry->error && error)
        *error = *entry->error;
    return entry->error ? entry->error->code : COLLIDE_OK;
}

collide_status catalog_refresh(service *host, const char *name, store_info *found,
                               collide_error *error)
{
    pthread_mutex_lock(&host->catalog.lock);
    collide_status status = refresh(host, name, found, error);
    pthread_mutex_unlock(&host->catalog.lock);
    return status;
}

collide_status catalog_claim(service *host, const char *name, collide_error *error)
{
    pthread_mutex_lock(&host->catalog.lock);
    catalog_entry *entry = enter(&host->catalog, name);
    if (entry)
        entry->is_claimed = true;
    pthread_mutex_unlock(&host->catalog.lock);
    return entry ? COLLIDE_OK : out_of_memory(error);
}

void catalog_note(service *host, const char *name, const store *file)
{
    store_info info = store_describe(file);
    pthread_mutex_lock(&host->catalog.lock);
    update(host, find(&host->catalog, name), &info, store_list_labels(file));
    host->catalog.version++;
    pthread_mutex_unlock(&host->catalog.lock);
}

void catalog_release(service *host, const char *name)
{
    pthread_mutex_lock(&host->catalog.lock);
    find(&host->catalog, name)->is_claimed = false;
    host->catalog.version++;
    refresh(host, name, NULL, NULL);
    pthread_mutex_unlock(&host->catalog.lock);
}

collide_status catalog_finish(service *host, const char *name, store *file, collide_error *error)
{
    catalog *self = &host->catalog;
    uint64_t time_ms = host->options.host.wall_ms();
    pthread_mutex_lock(&self->lock);
    time_ms = time_ms > self->last_finished_ms ? time_ms : self->last_finished_ms + 1;
    self->last_finished_ms = time_ms;
    self->finishing++;
    pthread_mutex_unlock(&self->lock);

    collide_status status = store_finish(file, time_ms, error);
    catalog_note(host, name, file);

    pthread_mutex_lock(&self->lock);
    if (--self->finishing == 0)
        self->finished_through_ms = self->last_finished_ms;
    pthread_mutex_unlock(&self->lock);
    return status;
}

void catalog_spare(service *host, const char *name, uint64_t until_ns)
{
    pthread_mutex_lock(&host->catalog.lock);
    catalog_entry *entry = find(&host->catalog, name);
    if (entry)
        entry->spared_until_ns = until_ns;
    pthread_mutex_unlock(&host->catalog.lock);
}

/* ---- Scans ---- */

static bool show(service *host, const catalog_scan *scan, const catalog_entry *entry)
{
    world_summary loaded;
    if (!entry->is_claimed || entry->info.finished_ms > 0 ||
        !registry_summarise_one(host, entry->name, &loaded))
        return !(*entry->info.uid.text || entry->error) || scan->visit(scan->context, entry, NULL);
    catalog_entry latest = *entry;
    latest.info = loaded.info;
    latest.bytes = loaded.usage.log_bytes + loaded.usage.wal_bytes;
    return scan->visit(scan->context, &latest, &loaded);
}

/* Returns the index at which it stopped. */
static size_t visit_entries(service *host, catalog_scan *scan)
{
    catalog *self = &host->catalog;
    size_t at = place_of(self, scan->next);
    for (bool has_read = false; at < self->entries.count; at++) {
        const catalog_entry *entry = self->entries.items[at];
        if ((entry->is_stale || entry->error) && !entry->is_claimed) {
            if (has_read && service_now_ns(host) > scan->deadline_ns)
                break;
            memcpy(scan->next, entry->name, sizeof scan->next);
            reread(host, entry);
            has_read = true;
            at = place_of(self, scan->next);
            if (!(entry = find(self, scan->next))) {
                at--; /* it has gone, and the next is in its place */
                continue;
            }
        }
        if (!show(host, scan, entry))
            break;
    }
    return at;
}

collide_status catalog_visit(service *host, catalog_scan *scan, collide_error *error)
{
    catalog *self = &host->catalog;
    collide_status status = COLLIDE_OK;
    pthread_mutex_lock(&self->lock);
    scan->finished_through_ms = self->finished_through_ms;
    follow_changes(self);
    /* With no watch that is always due, and once for all the pages is enough. */
    bool is_first_page = !*scan->next || scan->is_lookup;
    if (self->misses != self->misses_mended && (is_first_page || self->entries.count == 0))
        status = list_again(host, error);
    if (status == COLLIDE_OK) {
        size_t at = visit_entries(host, scan);
        snprintf(scan->next, sizeof scan->next, "%s",
                 at < self->entries.count ? self->entries.items[at]->name : "");
    }
    scan->version = self->version;
    pthread_mutex_unlock(&self->lock);
    return status;
}

static bool add_to_totals(void *context, const catalog_entry *entry, const world_summary *loaded)
{
    catalog_totals *totals = context;
    (void)loaded;
    totals->worlds++;
    totals->finished += entry->info.finished_ms > 0;
    totals->bytes += entry->bytes;
    return true;
}

void catalog_visit_known(service *host, const catalog_scan *scan)
{
    pthread_mutex_lock(&host->catalog.lock);
    for (size_t i = 0; i < host->catalog.entries.count; i++)
        show(host, scan, host->catalog.entries.items[i]);
    pthread_mutex_unlock(&host->catalog.lock);
}

catalog_totals catalog_total(service *host)
{
    catalog_totals totals = {0};
    catalog_visit_known(host, &(catalog_scan){.visit = add_to_totals, .context = &totals});
    return totals;
}
