/* Decides which connections ZeroMQ gets to see.
 *
 * ZeroMQ has no hook for this. Its authentication protocol (ZAP) does not say which connection a
 * question is about, its monitor reports a connection only once it is being served, and it aborts
 * if an ipc listener finds no free descriptor. So the daemon defines accept() and accept4() itself,
 * and the linker binds ZeroMQ's calls to those. */
#ifndef SERVICE_DAEMON_ACCEPT_H
#define SERVICE_DAEMON_ACCEPT_H

#include "proto/net/users.h"

typedef struct accept_rules {
    int http_listener;    /* whose connections are let through untouched, or -1 */
    int first_descriptor; /* that a connection may have */
    bool checks_users;    /* of TCP connections, which must then all be on loopback */
    gid_t group;
} accept_rules;

/* Call it before ZeroMQ starts its thread. */
void accept_set_rules(const accept_rules *given);

/* Whether ZeroMQ has been seen to accept through these rules. No handshake may pass until it has,
 * so that a build which went round them would admit nobody rather than everybody. */
bool accept_rules_are_in_force(void);

#endif
