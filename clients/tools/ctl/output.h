/* Where --output goes. A file appears whole or not at all, and none is replaced without --force. */
#ifndef CLIENTS_TOOLS_CTL_OUTPUT_H
#define CLIENTS_TOOLS_CTL_OUTPUT_H

#include "clients/tools/ctl/ctl.h"

#include <stdio.h>

#define FORCE_OPTION                                          \
    {                                                         \
        "force", NULL, "Replace the output file if it exists" \
    }

typedef struct output {
    FILE *stream;
    const char *path; /* NULL for standard output */
    char *draft;      /* the file that `stream` writes, until it is complete */
} output;

/* Close it whatever comes back. */
bool output_open(ctl *c, output *out);

/* Keeps the file only if it is `complete`. */
bool output_close(ctl *c, output *out, bool complete);

#endif
