/* /healthz and /metrics, served on a thread of their own. */
#ifndef SERVICE_DAEMON_HEALTH_H
#define SERVICE_DAEMON_HEALTH_H

#include "proto/net/http.h"
#include "service/worlds/service.h"

/* Takes over a listener from http_listen(). */
collide_status health_start(int listener, service *logic, http_server **started,
                            collide_error *error);

#endif
