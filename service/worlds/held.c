#include "service/worlds/held.h"

#include <stdio.h>
#include <xxhash.h>

uint64_t labels_hash(const store_labels *labels)
{
    return XXH3_64bits(labels->items, labels->count);
}

hold *hold_find(const hold_table *self, const char *name)
{
    for (size_t i = 0; i < self->taken.count; i++)
        if (strcmp(self->taken.items[i].name, name) == 0)
            return &self->taken.items[i];
    return NULL;
}

hold *hold_add(hold_table *self, const char *name)
{
    hold added = {0};
    snprintf(added.name, sizeof added.name, "%s", name);
    return array_push(&self->taken, added) ? &self->taken.items[self->taken.count - 1] : NULL;
}

void held_free(held_world *held)
{
    array_free(&held->labels);
    free(held);
}

void hold_clear(hold *self)
{
    for (size_t i = 0; i < self->worlds.count; i++)
        held_free(self->worlds.items[i]);
    array_free(&self->worlds);
}

static int compare(const held_world *held, const char *name, const store_uid *uid)
{
    int by_name = strcmp(held->name, name);
    return by_name ? by_name : strcmp(held->uid.text, uid->text);
}

/* Where it is, or would go. */
static size_t place_of(const hold *self, const char *name, const store_uid *uid)
{
    size_t low = 0, high = self->worlds.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (compare(self->worlds.items[middle], name, uid) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

held_world *held_find(const hold *self, const char *name, const store_uid *uid)
{
    size_t at = place_of(self, name, uid);
    bool found = at < self->worlds.count && compare(self->worlds.items[at], name, uid) == 0;
    return found ? self->worlds.items[at] : NULL;
}

held_world *held_enter(hold *self, const char *name, const store_uid *uid, uint64_t now_ms)
{
    held_world *held = held_find(self, name, uid);
    if (held && !held->is_forgotten)
        return held;
    if (!held) {
        size_t at = place_of(self, name, uid), count = self->worlds.count;
        held = array_reserve(&self->worlds, count + 1) ? calloc(1, sizeof *held) : NULL;
        if (!held)
            return NULL;
        held_world **place = &self->worlds.items[at];
        memmove(place + 1, place, (count - at) * sizeof(held_world *));
        *place = held;
        self->worlds.count++;
    }
    array_free(&held->labels);
    *held = (held_world){.uid = *uid, .level_ms = now_ms, .is_unsaved = true};
    snprintf(held->name, sizeof held->name, "%s", name);
    return held;
}

/* ---- What the catalog says of a world ---- */

static world_progress progress_of(const catalog_entry *entry)
{
    const store_info *info = &entry->info;
    return (world_progress){
        {info->tick, 1, {info->branch}}, labels_hash(&entry->labels), info->finished_ms > 0};
}

bool held_lacks(const held_world *held, const world_progress *latest)
{
    const world_progress *delivered = &held->delivered;
    return !held->has_delivered || !position_equal(&delivered->position, &latest->position) ||
           delivered->labels_hash != latest->labels_hash || delivered->finished != latest->finished;
}

bool held_is_behind(const held_world *held, const world_progress *latest)
{
    return !held->is_forgotten && (held->is_dropped || held_lacks(held, latest));
}

held_world *held_see(hold *owner, const catalog_entry *entry, uint64_t now_ms)
{
    const store_info *info = &entry->info;
    held_world *held = held_enter(owner, entry->name, &info->uid, now_ms);
    if (!held)
        return NULL;
    held->is_unsaved |= held->is_dropped;
    held->is_dropped = held->is_loaded = false;
    array_free(&held->labels);
    held->latest = progress_of(entry);
    held->first_tick = info->first_tick;
    held->started_ms = info->started_ms;
    held->last_ms = info->last_ms;
    held->finished_ms = info->finished_ms;
    if (!held_is_behind(held, &held->latest))
        held->level_ms = now_ms;
    return held;
}

bool holds_may_exist(hold_table *self)
{
    pthread_mutex_lock(&self->lock);
    bool may_exist = self->is_unknown || self->taken.count > 0;
    pthread_mutex_unlock(&self->lock);
    return may_exist;
}

bool holds_know(hold_table *self, const char *name, const store_uid *uid)
{
    pthread_mutex_lock(&self->lock);
    bool is_known = self->is_unknown;
    for (size_t i = 0; i < self->taken.count && !is_known; i++) {
        const held_world *held = held_find(&self->taken.items[i], name, uid);
        is_known = held && !held->is_forgotten;
    }
    pthread_mutex_unlock(&self->lock);
    return is_known;
}

bool holds_keep(hold_table *self, const catalog_entry *entry)
{
    pthread_mutex_lock(&self->lock);
    bool is_needed = self->is_unknown;
    for (size_t i = 0; i < self->taken.count && !is_needed; i++) {
        world_progress latest = progress_of(entry);
        const held_world *held = held_find(&self->taken.items[i], entry->name, &entry->info.uid);
        is_needed = !held || held->is_forgotten || held_is_behind(held, &latest);
    }
    pthread_mutex_unlock(&self->lock);
    return is_needed;
}

void holds_note_dropped(hold_table *self, const catalog_entry *entry, uint64_t now_ms)
{
    pthread_mutex_lock(&self->lock);
    for (size_t i = 0; i < self->taken.count; i++) {
        held_world *held = held_see(&self->taken.items[i], entry, now_ms);
        if (held) {
            held->is_dropped = held->is_unsaved = true;
            labels_copy(&held->labels, &entry->labels);
        }
    }
    pthread_mutex_unlock(&self->lock);
}
