/* Local files and temporary folders. */
#ifndef CLIENTS_TOOLS_RELAY_FILES_H
#define CLIENTS_TOOLS_RELAY_FILES_H

#include "proto/codec/write.h"

#include <limits.h>

/* A refusal that gives errno. */
collide_status file_failed(collide_error *error, const char *doing, const char *path);

collide_status join_path(char path[PATH_MAX], const char *folder, const char *name,
                         collide_error *error);

/* A whole file, in place of what the buffer held. */
collide_status read_file(const char *path, wire_buffer *bytes, collide_error *error);
/* Of any size, with little memory. */
collide_status checksum_file(const char *path, uint64_t *checksum, collide_error *error);
uint64_t checksum_bytes(wire_bytes bytes);

/* These replace what is at `path`. They start its way to the disk, but do not wait for that. */
collide_status write_file(const char *path, wire_bytes bytes, collide_error *error);
collide_status duplicate_file(const char *from, const char *path, collide_error *error);
collide_status sync_path(const char *path, collide_error *error);

/* They do nothing to one that is there. The second also makes those above it. */
collide_status make_folder(const char *path, collide_error *error);
collide_status make_folders(const char *path, collide_error *error);

/* A folder in $TMPDIR, which is locked for as long as it is in use. A zeroed one is not made. */
typedef struct scratch {
    char path[PATH_MAX];
    int lock;
} scratch;

collide_status scratch_make(scratch *folder, collide_error *error);
void scratch_remove(scratch *folder);
/* Removes those that killed processes left. */
void scratch_sweep(void);

#endif
