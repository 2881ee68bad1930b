/* Copies a daemon's matches to an archive and to NATS JetStream.
 *
 * 1. It is a client, and keeps nothing of its own. What it has delivered is recorded in the daemon,
 *    under a hold for each destination, and only once the destination has it for good.
 * 2. So it may be killed at any moment, and delivering something twice must be harmless. An
 *    archive's objects are never changed, and the stream refuses a message that is out of turn.
 * 3. Each destination has its own thread and connection, so one that is down holds up no other. */
#ifndef CLIENTS_TOOLS_RELAY_RELAY_H
#define CLIENTS_TOOLS_RELAY_RELAY_H

#include <collide/client.h>

typedef struct nats_options {
    const char *urls; /* separated by commas */
    const char *credentials_file, *ca_file, *certificate_file, *key_file;
    bool json;
} nats_options;

typedef struct relay_options {
    collide_client_options daemon;
    const char *name;  /* goes before the names of its holds; or NULL */
    const char *place; /* or NULL */
    nats_options nats; /* unless it has no `urls` */
    bool once;         /* drains at once, for as long as that takes, and stops at any failure */
    int64_t drain_ms;
    bool (*is_stopped)(void);
} relay_options;

/* Runs until `is_stopped`, and then delivers all that the daemon had at that moment. It refuses if
 * that could not be done in time. */
collide_status relay_run(const relay_options *options, collide_error *error);

#endif
