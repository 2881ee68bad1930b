/* An HTTP server, on libmicrohttpd, that idle connections cannot fill.
 *
 * libmicrohttpd stops accepting at its limit of connections. So before that limit is reached, each
 * new connection closes the one that has gone unused for longest. */
#ifndef PROTO_NET_HTTP_H
#define PROTO_NET_HTTP_H

#include "proto/net/users.h"

#include <microhttpd.h>

#define HTTP_MAX_CONNECTIONS 64 /* of a server whose answers do not wait */

typedef struct http_server http_server;
typedef struct MHD_Connection http_request;

typedef struct http_options {
    /* Answers a GET or a HEAD. */
    enum MHD_Result (*answer)(void *context, http_request *request, const char *path);
    void *context;
    bool answers_may_wait; /* so each connection gets a thread of its own */
    /* If this is set, only those whom users_admit() admits are served. The others are told why,
     * and then this advice. */
    const char *advice_to_other_users;
    gid_t group;
} http_options;

/* Takes the address, and fills in its port if that is 0. COLLIDE_CONFLICT means that it is in use.
 */
collide_status http_listen(struct sockaddr_storage *address, int *listener, collide_error *error);
/* Takes over the listener. */
collide_status http_start(int listener, const http_options *options, http_server **started,
                          collide_error *error);
/* Waits for the answers that are under way. It may be given NULL. */
void http_stop(http_server *self);

/* Of the request's connection. */
int http_descriptor(http_request *request);

enum MHD_Result http_respond(http_request *request, unsigned status, const char *content_type,
                             const void *body, size_t size);
enum MHD_Result http_say(http_request *request, unsigned status, const char *text);

#endif
