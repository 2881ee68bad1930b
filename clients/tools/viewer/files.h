/* The files of page/, which embed.sh builds into the program. */
#ifndef CLIENTS_TOOLS_VIEWER_FILES_H
#define CLIENTS_TOOLS_VIEWER_FILES_H

typedef struct viewer_file {
    const char *name, *text;
} viewer_file;

/* A row with no name ends it. */
extern const viewer_file viewer_files[];

#endif
