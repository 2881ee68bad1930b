/* Runs rclone on a remote, such as "s3:bucket/matches" or ":s3,region=eu-west-1:bucket". */
#ifndef CLIENTS_TOOLS_RELAY_RCLONE_H
#define CLIENTS_TOOLS_RELAY_RCLONE_H

#include "proto/codec/write.h"

/* What the arguments call the remote. Its own text may hold keys, which any user could read in the
 * list of processes, so rclone gets that from its environment. */
#define RCLONE_REMOTE "collidedarchive:"

/* As rclone tells a remote from a folder: by a colon before any slash. */
bool rclone_is_remote(const char *place);

/* The remote without its parameters. */
void rclone_name(const char *remote, char *name, size_t size);

typedef struct rclone_job {
    const char *remote;
    const char *const *arguments; /* NULL ends them */
    wire_bytes input;
    wire_buffer *output; /* or NULL */
} rclone_job;

/* COLLIDE_NO_WORLD if a folder was not found, and COLLIDE_UNREACHABLE for any other failure. */
collide_status rclone_run(const rclone_job *job, collide_error *error);

/* Once this returns true, runs are killed and fail. Set it before there are threads. */
void rclone_set_impatience(bool (*impatient)(void));

#endif
