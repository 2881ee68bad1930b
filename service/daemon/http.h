/* /healthz and /metrics, served on a thread of their own. */
#ifndef SERVICE_DAEMON_HTTP_H
#define SERVICE_DAEMON_HTTP_H

#include "service/daemon/places.h"
#include "service/service.h"

typedef struct MHD_Daemon http_server;

/* Takes the address, so that a clash shows before any world is touched. */
collide_status http_listen(const struct sockaddr_storage *address, int *listener,
                           collide_error *error);
/* Takes over the listener. */
collide_status http_start(int listener, service *logic, http_server **started,
                          collide_error *error);
void http_stop(http_server *self);

#endif
