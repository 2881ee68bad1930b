#include "service/worlds/syncs.h"

#include "service/common/log.h"
#include "service/worlds/state.h"

/* The store syncs by itself a quarter of a second later, if these threads fall behind. */
#define SYNC_DELAY_NS (500 * NS_PER_MS)

void syncs_init(sync_queue *queue)
{
    *queue = (sync_queue){0};
    pthread_mutex_init(&queue->lock, NULL);
    pthread_cond_init(&queue->ended, NULL);
}

void syncs_free(sync_queue *queue)
{
    pthread_cond_destroy(&queue->ended);
    pthread_mutex_destroy(&queue->lock);
}

static void wake_for_first(service *host)
{
    if (host->syncs.first)
        host->options.host.wake_syncer(host->options.host.context, host->syncs.first->due_ns);
}

void syncs_request(service *host, sync_entry *entry)
{
    sync_queue *queue = &host->syncs;
    if (entry->is_queued || !host->options.host.wake_syncer || host->options.store.full_sync)
        return;
    pthread_mutex_lock(&queue->lock);
    entry->is_queued = true;
    entry->next = NULL;
    entry->due_ns = service_now_ns(host) + SYNC_DELAY_NS;
    *(queue->first ? &queue->last->next : &queue->first) = entry;
    queue->last = entry;
    if (queue->first == entry)
        wake_for_first(host);
    pthread_mutex_unlock(&queue->lock);
}

static void take_out(sync_queue *queue, sync_entry *entry)
{
    sync_entry **link = &queue->first, *before = NULL;
    for (; *link != entry; link = &before->next)
        before = *link;
    *link = entry->next;
    if (queue->last == entry)
        queue->last = before;
    entry->is_queued = false;
}

void syncs_cancel(service *host, sync_entry *entry)
{
    sync_queue *queue = &host->syncs;
    pthread_mutex_lock(&queue->lock);
    if (entry->is_queued)
        take_out(queue, entry);
    while (entry->under_way > 0)
        pthread_cond_wait(&queue->ended, &queue->lock);
    pthread_mutex_unlock(&queue->lock);
}

bool service_sync(service *self)
{
    sync_queue *queue = &self->syncs;
    uint64_t now_ns = service_now_ns(self);
    pthread_mutex_lock(&queue->lock);
    sync_entry *entry = queue->first && queue->first->due_ns <= now_ns ? queue->first : NULL;
    if (entry) {
        take_out(queue, entry);
        entry->under_way++;
    }
    wake_for_first(self);
    pthread_mutex_unlock(&queue->lock);
    if (!entry)
        return false;

    collide_error error;
    if (store_sync(entry->file, now_ns / NS_PER_MS, &error) != COLLIDE_OK) {
        count(&self->metrics.storage_failures, 1);
        log_event(LOG_ERROR, "world %s: %s", entry->world_name, error.message);
    }
    pthread_mutex_lock(&queue->lock);
    entry->under_way--;
    pthread_cond_broadcast(&queue->ended);
    pthread_mutex_unlock(&queue->lock);
    return true;
}
