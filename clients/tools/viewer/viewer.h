/* The viewer's one page, and the server that connects it to a daemon. */
#ifndef CLIENTS_TOOLS_VIEWER_VIEWER_H
#define CLIENTS_TOOLS_VIEWER_VIEWER_H

#include <collide/client.h>

#include <stdio.h>
#include <sys/types.h>

typedef struct viewer_page {
    const char *world;  /* the one to open, or NULL for the list */
    const char *source; /* "daemon", "file", "folder", "archive" or "recording" */
    const char *place;  /* what to call the source */
    bool has_list;      /* whether other worlds may be listed and read */
    /* For a page that needs no server: msgpack values, as page/recording.js reads them. */
    collide_bytes recording;
} viewer_page;

/* False if memory is short. The caller checks `out` for errors. */
bool viewer_write_page(const viewer_page *page, FILE *out);

/* Tells a page from that of a server which was started on something else. */
uint32_t viewer_page_key(const viewer_page *page);

typedef struct viewer_options {
    viewer_page page;
    /* Long reads of history have a client of their own, so that they do not hold up the picture. */
    collide_client *client, *slow_client;
    /* If the matches are an archive's, they are fetched into the folder that the daemon serves. */
    const char *archive, *folder;
    uint16_t port; /* 0 is any free one */
    gid_t group;   /* admitted besides this process's user and root */
} viewer_options;

typedef struct viewer_server viewer_server;

/* Serves on loopback from threads of its own, which use what the options point to until
 * viewer_stop(). COLLIDE_CONFLICT means that the port is taken. */
collide_status viewer_start(const viewer_options *options, viewer_server **server,
                            collide_error *error);
uint16_t viewer_port(const viewer_server *server);
void viewer_stop(viewer_server *server);

#endif
