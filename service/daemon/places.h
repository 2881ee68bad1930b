/* The daemon's places on the machine: its folder and addresses. It takes none that is in use. */
#ifndef SERVICE_DAEMON_PLACES_H
#define SERVICE_DAEMON_PLACES_H

#include "proto/net/users.h"

#include <pthread.h>

typedef struct data_folder {
    const char *path;
    gid_t group;
    int descriptor; /* which holds the lock against other daemons */
    pthread_mutex_t lock;
} data_folder;

/* Makes the data folder if need be, and locks it until the process ends. */
collide_status folder_claim(data_folder *self, const char *path, gid_t group, collide_error *error);
/* As service_host's `keep_folder`. It does nothing to a zeroed one. */
collide_status folder_keep(data_folder *self, bool *is_new, collide_error *error);

/* ADDRESS:PORT. The address may be a name, [IPv6] or *, and the port * for any that is free. */
collide_status address_read(const char *text, struct sockaddr_storage *address,
                            collide_error *error);
bool address_is_loopback(const struct sockaddr_storage *address);

/* A tcp:// or ipc:// endpoint. */
typedef struct endpoint {
    char name[160];
    struct sockaddr_storage address;
    bool made_file;
} endpoint;

collide_status endpoint_read(const char *text, endpoint *out, collide_error *error);

/* Binds a ZeroMQ socket, and fills in the port if any would do. */
collide_status endpoint_bind(endpoint *place, void *socket, gid_t group, collide_error *error);
/* Removes the socket file that binding made, if any. */
void endpoint_clear(endpoint *place);

/* Whether the descriptor is a connection that was accepted here. */
bool endpoint_accepted(const endpoint *place, int descriptor);

#endif
