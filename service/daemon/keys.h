/* The handshake that every peer must make, and with CURVE the keys that it must show. */
#ifndef SERVICE_DAEMON_KEYS_H
#define SERVICE_DAEMON_KEYS_H

#include "proto/base/array.h"
#include "proto/base/error.h"

#include <zmq.h>

#define KEY_BYTES 32

typedef struct allowed_key {
    uint8_t key[KEY_BYTES];
    bool may_write;
} allowed_key;

/* No keys are in use until some are loaded. */
typedef struct keys {
    uint8_t secret[KEY_BYTES];
    ARRAY(allowed_key) allowed;
    void *zap_handler; /* the socket on which ZeroMQ asks whether to admit a peer (ZAP) */
} keys;

collide_status keys_load(keys *self, const char *secret_path, const char *allow_path,
                         collide_error *error);
collide_status keys_start_zap_handler(keys *self, void *context, collide_error *error);
void keys_free(keys *self);

/* Makes a socket demand a ZMTP 3 handshake, and an allowed key if any are loaded. Call it before
 * binding. */
bool keys_protect(const keys *self, void *socket);

/* Answers a question that waits on `zap_handler`. */
void keys_answer(keys *self);

/* False for a message that ZeroMQ made up, or that came from this process. */
bool keys_is_from_peer(const zmq_msg_t *message);
bool keys_may_write(const keys *self, const zmq_msg_t *message);

#endif
