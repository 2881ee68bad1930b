/* /healthz and /metrics, served on a thread of their own. */
#ifndef SERVICE_DAEMON_HEALTH_H
#define SERVICE_DAEMON_HEALTH_H

#include "proto/net/http.h"
#include "service/worlds/service.h"

typedef struct health_pages {
    service *logic;
    /* Worlds are named only to the users that `group` admits, unless the metrics are public. */
    bool is_public;
    gid_t group;
} health_pages;

/* Takes over a listener from http_listen(). `pages` must outlive the server. */
collide_status health_start(int listener, health_pages *pages, http_server **started,
                            collide_error *error);

#endif
