#include "service/worlds/last_seen.h"

#include "proto/model/hash.h"
#include "service/worlds/state.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

/* File times are coarse, so a second write soon after the first may not change them. */
#define SETTLE_NS NS_PER_SECOND

static bool was_replaced(const service *host, const store_info *left, const store_info *found)
{
    if (!*left->uid.text)
        return false;
    if (strcmp(left->uid.text, found->uid.text) != 0)
        return true;
    /* A file that is served read-only may be another daemon's, and grow. */
    if (host->options.files.count > 0 && found->tick > left->tick)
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

static uint64_t add_file(uint64_t digest, const char *path)
{
    struct stat file;
    if (stat(path, &file) != 0)
        return hash_mix(digest + 1);
    const uint64_t facts[] = {file.st_dev, file.st_ino, (uint64_t)file.st_size,
                              (uint64_t)file.st_ctim.tv_sec, (uint64_t)file.st_ctim.tv_nsec};
    for (size_t i = 0; i < COUNT_OF(facts); i++)
        digest = hash_mix(digest ^ facts[i]);
    return digest;
}

static collide_status describe(service *host, const char *name, store_info *found,
                               collide_error *error)
{
    store_reader *reader = store_reader_create(host->options.store.vfs);
    if (!reader)
        return out_of_memory(error);
    recover_world_file(host, name);
    collide_status status = files_describe(host, reader, name, found, error);
    store_reader_destroy(reader);
    return status == COLLIDE_NO_WORLD ? refuse_no_world(name, error) : status;
}

collide_status last_seen_refresh(service *host, world *self, store_info *found,
                                 collide_error *error)
{
    last_seen *last = &self->last;
    char path[PATH_MAX], wal_path[PATH_MAX + sizeof "-wal"];
    *found = (store_info){0};
    TRY(files_path(host, self->name, path, error));
    snprintf(wal_path, sizeof wal_path, "%s-wal", path);
    uint64_t digest = add_file(add_file(0, path), wal_path), now_ns = service_now_ns(host);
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
