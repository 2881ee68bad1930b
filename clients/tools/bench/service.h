/* The service as an engine: a client's round trip, packed, over ipc, committed to the log. */
#ifndef CLIENTS_TOOLS_BENCH_SERVICE_H
#define CLIENTS_TOOLS_BENCH_SERVICE_H

#include <collide/client.h>

#include "clients/tools/bench/race.h"

/* Its options are a collide_daemon_options, or NULL. */
extern const engine service_engine;

#define SERVICE_WORLD "bench"

/* A runner's `self`. The daemon is private. */
typedef struct service {
    collide_client *client;
    collide_remote *world;
    double round_trips_ms;
} service;

/* Opens a world and spawns the scene in it. */
collide_status service_open(collide_client *client, const char *name, const scene *s,
                            collide_remote **world, collide_error *error);

/* The two halves of a tick. */
collide_status service_send(collide_remote *world, const scene *s, collide_error *error);
collide_status service_receive(collide_remote *world, scene *s, collide_error *error);

#endif
