/* The viewer's one page, and the server that connects it to a daemon. */
#ifndef CLIENTS_TOOLS_VIEWER_VIEWER_H
#define CLIENTS_TOOLS_VIEWER_VIEWER_H

#include <collide/client.h>

#include <stdio.h>
#include <sys/types.h>

typedef struct viewer_page {
    const char *world;
    bool starts_live;
    /* For a page that needs no server: msgpack values, as page/recording.js reads them. */
    collide_bytes recording;
} viewer_page;

/* False if memory is short. The caller checks `out` for errors. */
bool viewer_write_page(const viewer_page *page, FILE *out);

typedef struct viewer_server viewer_server;

/* Serves on loopback from threads of its own, which use `client` until viewer_stop(). Port 0 is any
 * free one. COLLIDE_CONFLICT means that the port is taken. It admits this process's user, root and
 * the members of `group`. */
collide_status viewer_start(collide_client *client, const viewer_page *page, uint16_t port,
                            gid_t group, viewer_server **server, collide_error *error);
uint16_t viewer_port(const viewer_server *server);
void viewer_stop(viewer_server *server);

#endif
