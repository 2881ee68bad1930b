/* CURVE: the daemon's key, and the clients' keys that it admits. */
#ifndef SERVICE_DAEMON_KEYS_H
#define SERVICE_DAEMON_KEYS_H

#include "proto/array.h"
#include "proto/error.h"

#include <zmq.h>

#define KEY_BYTES 32

typedef struct allowed_key {
    uint8_t key[KEY_BYTES];
    bool may_write;
} allowed_key;

/* A zeroed one means that no keys are in use. */
typedef struct keys {
    uint8_t secret[KEY_BYTES];
    ARRAY(allowed_key) allowed;
    void *gate; /* the socket on which ZeroMQ asks whether to admit a key (ZAP) */
} keys;

collide_status keys_load(keys *self, void *context, const char *secret_path, const char *allow_path,
                         collide_error *error);
void keys_free(keys *self);

/* Makes a socket demand an allowed key. Call it before binding. */
bool keys_protect(const keys *self, void *socket);

/* Answers a question that waits on `gate`. */
void keys_answer(keys *self);

bool keys_may_write(const keys *self, const zmq_msg_t *message);

#endif
