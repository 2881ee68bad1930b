/* The daemon's options. Each is a flag and a COLLIDED_* variable, and the flag wins. */
#ifndef SERVICE_DAEMON_OPTIONS_H
#define SERVICE_DAEMON_OPTIONS_H

#include "proto/base/array.h"
#include "proto/base/error.h"

#include <stdio.h>

typedef ARRAY(const char *) option_list;

/* Its text points into the arguments and the environment. Text that was not given is NULL. */
typedef struct options {
    const char *data, *listen, *publish;
    option_list files;
    unsigned sync_full; /* the index of --sync's choice */
    unsigned threads, readers, max_worlds;
    double idle_seconds, rewind_seconds, sql_seconds, keep_days;
    uint64_t max_data_bytes, min_free_bytes;
    const char *group, *secret_key, *allow;
    bool insecure;
    const char *http;
    bool http_public;
    unsigned log_level;
    bool exit_with_stdin, help, version;
} options;

/* Free them whatever comes back. */
collide_status options_read(options *out, int argc, char **argv, collide_error *error);
void options_free(options *given);
void options_print_help(FILE *out);

#endif
