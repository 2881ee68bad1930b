/* The service's sockets and threads.
 *
 * No thread is set apart to receive. Every worker waits on the request socket, and the one that
 * the kernel wakes reads the request, makes the tick and sends the reply, so a request crosses no
 * thread. Meanwhile the other workers still wait there, and serve other worlds. */
#ifndef SERVICE_DAEMON_SERVER_H
#define SERVICE_DAEMON_SERVER_H

#include "service/daemon/bound_socket.h"
#include "service/daemon/pool.h"
#include "service/worlds/service.h"

#include <semaphore.h>

/* Threads that only wait for the disk, which does best with a few requests at once. */
enum { SYNCERS = 4 };

typedef struct server {
    void *context; /* ZeroMQ's */
    keys access;
    data_folder folder; /* with no path if the daemon only reads */
    bound_socket requests, events;
    void *own_subscriber; /* to `events`, and under its lock */
    service *logic;
    pool *helpers;

    int poller, wake_event, alarm; /* an epoll set, and the eventfd and timerfd in it */
    _Atomic unsigned sleepers;
    _Atomic bool has_news; /* a worker must look for work before it sleeps */
    _Atomic bool stopping;
    sem_t reads;
    int sync_alarm;
    ARRAY(pthread_t) threads;
} server;

/* ---- server.c ---- */

/* Makes what service_host needs, and returns that in `host`. */
collide_status server_prepare(server *self, service_host *host, collide_error *error);
/* Call it once `logic` and `helpers` are set. */
collide_status server_start(server *self, unsigned workers, unsigned readers, collide_error *error);
/* Each thread finishes the request that it has in hand. */
void server_stop(server *self);
void server_free(server *self);

/* ---- wake.c ---- */

void server_wake_worker(void *context);
void server_sleep_until_woken(server *self);

/* ---- traffic.c ---- */

collide_status traffic_prepare(server *self, collide_error *error);
/* Hands the service some of the requests that have arrived. False if no more wait. */
bool traffic_receive(server *self);
void traffic_reply(void *context, request *asked, wire_buffer *bytes);
void traffic_release(void *context, request *asked);
void traffic_publish(void *context, const char *topic_name, wire_buffer *bytes);
void traffic_follow_subscriptions(server *self);

#endif
