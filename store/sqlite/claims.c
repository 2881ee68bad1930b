#include "store/sqlite/claims.h"

#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

static file_claim *claims;
static pthread_mutex_t claims_lock = PTHREAD_MUTEX_INITIALIZER;

static const file_claim *find(const struct stat *file)
{
    const file_claim *claim = claims;
    while (claim && (claim->inode != file->st_ino || claim->device != file->st_dev))
        claim = claim->next;
    return claim;
}

static const char *last_part(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

static collide_status refuse_claimed(const char *path, const file_claim *other,
                                     collide_error *error)
{
    return refuse(error, COLLIDE_STORAGE,
                  "%s is the file that was loaded as %s, and is still open; `close` that world "
                  "first",
                  last_part(path), last_part(other->path));
}

collide_status claim_take(file_claim *claim, const char *path, collide_error *error)
{
    struct stat file;
    char resolved[PATH_MAX];
    if (!realpath(path, resolved) || stat(resolved, &file) != 0)
        return refuse(error, COLLIDE_STORAGE, "cannot open %s: %s", path, strerror(errno));
    char *name = strdup(resolved);
    if (!name)
        return out_of_memory(error);

    pthread_mutex_lock(&claims_lock);
    const file_claim *other = find(&file);
    collide_status status = other ? refuse_claimed(path, other, error) : COLLIDE_OK;
    if (other) {
        free(name);
    } else {
        *claim = (file_claim){claims, file.st_dev, file.st_ino, name};
        claims = claim;
    }
    pthread_mutex_unlock(&claims_lock);
    return status;
}

void claim_release(file_claim *claim)
{
    if (!claim->path)
        return;
    pthread_mutex_lock(&claims_lock);
    file_claim **link = &claims;
    while (*link != claim)
        link = &(*link)->next;
    *link = claim->next;
    pthread_mutex_unlock(&claims_lock);
    free(claim->path);
    claim->path = NULL;
}

collide_status claim_allows_reading(const char *path, const struct stat *file, collide_error *error)
{
    char resolved[PATH_MAX];
    if (!realpath(path, resolved))
        return COLLIDE_OK; /* opening it will say why */
    pthread_mutex_lock(&claims_lock);
    const file_claim *writer = find(file);
    collide_status status = writer && strcmp(writer->path, resolved) != 0
                                ? refuse_claimed(path, writer, error)
                                : COLLIDE_OK;
    pthread_mutex_unlock(&claims_lock);
    return status;
}
