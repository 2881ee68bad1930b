/* The stream COLLIDED, through libnats.
 *
 * Each message names the sequence number of the one before it on its subject, and the server
 * refuses it if that is not the last. So nothing is stored twice or out of order, however long an
 * outage is, and no use is made of the duplicate window. The price is that a match has one message
 * under way at a time. */
#ifndef CLIENTS_TOOLS_RELAY_JETSTREAM_H
#define CLIENTS_TOOLS_RELAY_JETSTREAM_H

#include "clients/tools/relay/relay.h"
#include "proto/codec/write.h"
#include "store/format/position.h"

typedef struct jetstream jetstream;

typedef enum subject_kind { SUBJECT_CHANGES, SUBJECT_WORLD, SUBJECT_KINDS } subject_kind;

typedef enum world_event {
    EVENT_NONE,
    EVENT_OPENED,
    EVENT_UNDONE,
    EVENT_GAP,
    EVENT_FINISHED,
    EVENT_DROPPED
} world_event;

extern const char *const event_names[];

/* What a message's headers say, so that a relay can go on after it. */
typedef struct message_mark {
    store_position position;
    world_event event; /* none on the subject of changes */
    uint64_t entries;  /* of its tick, in this part and those before; 0 in the last part */
    uint64_t part;
    bool is_final; /* an event of a history that has been finished */
} message_mark;

/* It refuses options that cannot work, but does not connect. */
collide_status jetstream_create(const nats_options *options, jetstream **made,
                                collide_error *error);
void jetstream_destroy(jetstream *self);

typedef struct stream_facts {
    size_t max_payload_bytes;
    bool has_lost_messages; /* to its limits, or a purge */
} stream_facts;

/* Connects, and makes the stream, if need be. Messages that were under way may then never
 * get a receipt. COLLIDE_INVALID if the stream's settings would break the promise above. */
collide_status jetstream_prepare(jetstream *self, stream_facts *facts, collide_error *error);

/* The last message on one of a match's subjects. `*sequence` is 0 if there is none. */
collide_status jetstream_read_last(jetstream *self, const store_uid *uid, subject_kind subject,
                                   uint64_t *sequence, message_mark *mark, collide_error *error);

/* Does not wait. The receipt will have `*ticket`, which is never 0. */
collide_status jetstream_publish(jetstream *self, const store_uid *uid, const message_mark *mark,
                                 wire_bytes payload, uint64_t last_sequence, uint64_t *ticket,
                                 collide_error *error);

typedef struct receipt {
    store_uid uid;
    uint64_t ticket;
    uint64_t sequence; /* 0 if it was refused, or it is not known whether it was stored */
    bool is_out_of_turn;
    char reason[128];
} receipt;

/* It can be read once a receipt has come. */
int jetstream_descriptor(const jetstream *self);
/* Those that have come since the last call. They last until the next. */
const receipt *jetstream_take_receipts(jetstream *self, size_t *count);

#endif
