/* Space on the data folder's disk that is kept for getting out of a full one. Pruning, closing and
 * loading a world all have to write before they free anything.
 *
 * It is a file that stays while the daemon is stopped, so that no other program takes the space
 * before the next start. While any of it is missing, nothing may add to the disk. */
#ifndef SERVICE_WORLDS_RESERVE_H
#define SERVICE_WORLDS_RESERVE_H

#include "proto/base/error.h"

#include <pthread.h>
#include <stdatomic.h>
#include <sys/types.h>

#define RESERVE_FILE ".reserve"

typedef struct disk_reserve {
    int file; /* -1 for no reserve */
    off_t wanted, held;
    _Atomic bool is_whole;
    pthread_mutex_t lock; /* held while it is lent */
} disk_reserve;

/* Wants `bytes`, or an eighth of a small disk. It starts with what the last run left. */
void reserve_init(disk_reserve *self, const char *folder, uint64_t bytes);
/* For when the folder has been removed and made again. */
void reserve_move(disk_reserve *self, const char *folder);
void reserve_free(disk_reserve *self);

/* Fills it if need be, and refuses if there is no room for that. */
collide_status reserve_require(disk_reserve *self, collide_error *error);

/* If the disk is nearly full, frees the reserve for this thread alone and returns true. Pass that
 * on to the second, which takes back as much as there is. */
bool reserve_lend(disk_reserve *self);
void reserve_take_back(disk_reserve *self, bool was_lent);

#endif
