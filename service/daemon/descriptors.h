/* Shares the process's limit on file descriptors between worlds and connections.
 *
 * The kernel gives a new file the lowest free number. So the low numbers are left to the worlds and
 * the daemon itself, and each connection is moved above them. Neither can then take the other's. */
#ifndef SERVICE_DAEMON_DESCRIPTORS_H
#define SERVICE_DAEMON_DESCRIPTORS_H

#include "service/daemon/options.h"

typedef struct descriptor_plan {
    unsigned worlds; /* that fit, up to --max-worlds */
    int first_connection;
} descriptor_plan;

/* Raises the limit as far as it goes. Call it before any thread starts. */
collide_status descriptors_plan(const options *given, descriptor_plan *plan, collide_error *error);

#endif
