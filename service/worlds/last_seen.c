#include "service/worlds/last_seen.h"

#include "service/worlds/state.h"

#include <string.h>

/* File times are coarse, so a second write soon after the first may not change them. */
#define SETTLE_NS NS_PER_SECOND

static bool was_replaced(const service *host, const store_info *left, const store_info *found)
{
    if (!*left->uid.text)
        return false;
    if (strcmp(left->uid.text, found->uid.text) != 0)
        return true;
    /* A file that is served read-only may be another daemon's, and grow. */
    if (service_is_read_only(host) && found->tick > left->tick)
        return false;
    return found->tick != left->tick || found->hash != left->hash;
}

void last_seen_note(service *host, world *self, const store_info *found)
{
    if (was_replaced(host, &self->last.info, found))
        registry_start_epoch(host, self);
    if (self->epoch_tick == UINT64_MAX)
        self->epoch_tick = found->tick;
    self->last.info = *found;
    self->last.is_settled = false;
}

void recover_world_file(service *host, const char *name)
{
    char path[PATH_MAX];
    store *file;
    collide_error error; /* the read that follows will meet it too */
    if (files_need_recovery(host, name) && files_path(host, name, path, &error) == COLLIDE_OK &&
        files_open(host, path, &file, &error) == COLLIDE_OK)
        files_close(host, file, &error);
}

static collide_status describe(service *host, const char *name, store_info *found,
                               collide_error *error)
{
    recover_world_file(host, name);
    collide_status status = files_describe(host, name, found, NULL, error);
    return status == COLLIDE_NO_WORLD ? refuse_no_world(name, error) : status;
}

collide_status last_seen_refresh(service *host, world *self, store_info *found,
                                 collide_error *error)
{
    last_seen *last = &self->last;
    *found = (store_info){0};
    uint64_t digest = files_inspect(host, self->name).digest, now_ns = service_now_ns(host);
    if (digest != last->file_digest)
        *last = (last_seen){last->info, .file_digest = digest, .digest_seen_ns = now_ns};

    if (last->is_settled) {
        *found = last->info;
        return COLLIDE_OK;
    }
    TRY(describe(host, self->name, found, error));
    last_seen_note(host, self, found);
    pthread_mutex_lock(&host->lock);
    self->on_disk = true; /* so that the registry keeps its epoch */
    pthread_mutex_unlock(&host->lock);
    last->is_settled = now_ns - last->digest_seen_ns >= SETTLE_NS;
    return COLLIDE_OK;
}
