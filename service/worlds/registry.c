/* The worlds that the daemon knows. One that is unloaded keeps its small entry, and so its epoch.
 */
#include "proto/model/hash.h"
#include "service/worlds/state.h"

#include <string.h>

/* Past this many entries, a world that is unloaded gets a new epoch when it is next named. */
enum { MAX_REMEMBERED = 65536 };

void registry_start_epoch(service *self, world *subject)
{
    subject->epoch = hash_mix(self->options.seed + self->epochs_made++) | 1; /* 0 stands for none */
    subject->epoch_tick = UINT64_MAX;
}

/* Where the name is in `known`, or would go. */
static size_t place_of(const service *self, const char *name)
{
    size_t low = 0, high = self->known.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (strcmp(self->known.items[middle]->name, name) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

world *registry_enter(service *self, wire_bytes name)
{
    world_name key = {""};
    memcpy(key.text, name.data, name.size);
    size_t at = place_of(self, key.text), known = self->known.count;
    if (at < known && strcmp(self->known.items[at]->name, key.text) == 0)
        return self->known.items[at];

    world *added = array_reserve(&self->known, known + 1) ? malloc(sizeof *added) : NULL;
    if (!added)
        return NULL;
    *added = (world){.due_ns = NEVER};
    registry_start_epoch(self, added);
    memcpy(added->name, key.text, sizeof added->name);
    world **place = &self->known.items[at];
    memmove(place + 1, place, (known - at) * sizeof *place);
    self->known.count++;
    return *place = added;
}

void registry_forget_if_unused(service *self, world *subject)
{
    if (subject == &self->worldless || subject->scheduled || subject->loaded ||
        subject->reads > 0 || subject->requests.length > 0 ||
        (subject->on_disk && self->known.count <= MAX_REMEMBERED))
        return;
    size_t at = place_of(self, subject->name);
    world **place = &self->known.items[at];
    memmove(place, place + 1, (--self->known.count - at) * sizeof *place);
    free(subject);
}

collide_status registry_reserve(service *self, world *subject, collide_error *error)
{
    collide_status status = COLLIDE_OK;
    pthread_mutex_lock(&self->lock);
    if (self->loaded.count >= self->options.max_worlds)
        status = refuse(error, COLLIDE_LIMIT,
                        "%zu worlds are loaded already; close one, or raise --max-worlds and the "
                        "limit on file descriptors",
                        self->loaded.count);
    else if (!array_push(&self->loaded, subject))
        status = out_of_memory(error);
    pthread_mutex_unlock(&self->lock);
    return status;
}

void registry_update_summary(world *self)
{
    loaded_world *loaded = self->loaded;
    collide_stats stats = collide_world_stats(loaded->core);
    world_summary *summary = &loaded->summary;
    memcpy(summary->name, self->name, sizeof summary->name);
    summary->info = store_describe(loaded->file);
    summary->usage = loaded->usage;
    summary->epoch = self->epoch;
    summary->bodies = stats.bodies;
    summary->contacts = stats.contacts;
    summary->hash_cell_size = stats.cell_size;
    summary->queued = loaded->next.submits.count;
    summary->overruns = loaded->clock.overruns;
    if (summary->stalled.code != COLLIDE_OK || loaded->clock.stalled.code != COLLIDE_OK)
        summary->stalled = loaded->clock.stalled;
}

void registry_show_changes(service *self, world *subject)
{
    pthread_mutex_lock(&self->lock);
    registry_update_summary(subject);
    pthread_mutex_unlock(&self->lock);
}

void registry_fill(service *self, world *subject, loaded_world *loaded)
{
    pthread_mutex_lock(&self->lock);
    subject->loaded = loaded;
    subject->on_disk = true;
    registry_update_summary(subject);
    pthread_mutex_unlock(&self->lock);
}

void registry_vacate(service *self, world *subject, bool on_disk)
{
    pthread_mutex_lock(&self->lock);
    for (size_t i = 0; i < self->loaded.count; i++)
        if (self->loaded.items[i] == subject)
            self->loaded.items[i] = self->loaded.items[--self->loaded.count];
    subject->loaded = NULL;
    subject->on_disk = on_disk;
    pthread_mutex_unlock(&self->lock);
}

static int compare_summaries(const void *a, const void *b)
{
    return strcmp(((const world_summary *)a)->name, ((const world_summary *)b)->name);
}

bool registry_summarise(service *self, world_summaries *summaries)
{
    bool has_room = true;
    pthread_mutex_lock(&self->lock);
    for (size_t i = 0; i < self->loaded.count && has_room; i++)
        if (self->loaded.items[i]->loaded)
            has_room = array_push(summaries, self->loaded.items[i]->loaded->summary);
    pthread_mutex_unlock(&self->lock);
    if (summaries->count > 0)
        qsort(summaries->items, summaries->count, sizeof *summaries->items, compare_summaries);
    return has_room;
}

bool registry_summarise_one(service *self, const char *name, world_summary *summary)
{
    pthread_mutex_lock(&self->lock);
    size_t at = place_of(self, name);
    const world *found = at < self->known.count ? self->known.items[at] : NULL;
    bool is_loaded = found && found->loaded && strcmp(found->name, name) == 0;
    if (is_loaded)
        *summary = found->loaded->summary;
    pthread_mutex_unlock(&self->lock);
    return is_loaded;
}
