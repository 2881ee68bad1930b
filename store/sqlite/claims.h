/* The files that this process has open for writing, by inode.
 *
 * SQLite shares one WAL index between a process's connections to an inode, but finds the WAL itself
 * by name. So a file that is being written must not be opened under a second name, as it could be
 * after `mv` or `ln`: a reader would look for frames in the wrong WAL, and a writer would corrupt
 * both. */
#ifndef STORE_SQLITE_CLAIMS_H
#define STORE_SQLITE_CLAIMS_H

#include "proto/base/error.h"

#include <sys/stat.h>

typedef struct file_claim {
    struct file_claim *next;
    dev_t device;
    ino_t inode;
    char *path; /* with links resolved; NULL while nothing is claimed */
} file_claim;

/* Refuses if the file has a writer already, under any name. */
collide_status claim_take(file_claim *claim, const char *path, collide_error *error);
/* A zeroed one is fine. */
void claim_release(file_claim *claim);

/* Refuses if the file has a writer under another name. */
collide_status claim_allows_reading(const char *path, const struct stat *file,
                                    collide_error *error);

#endif
