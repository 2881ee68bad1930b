/* What an operation is. The table of them is in ops/table.c. */
#ifndef SERVICE_COMMON_OPERATION_H
#define SERVICE_COMMON_OPERATION_H

#include "proto/codec/write.h"
#include "store/format/tick.h"

struct service;
struct store_reader;
struct world_call;

/* What every reply and message about a world says of it. */
typedef struct origin {
    uint64_t epoch, epoch_tick;
    store_uid uid;
} origin;

static inline void origin_write(const wire_map *out, const origin *from)
{
    wire_put_hash(wire_key(out, "epoch"), from->epoch);
    wire_put_sized_text(wire_key(out, "uid"), from->uid.text, STORE_UID_DIGITS);
}

static inline void epoch_tick_write(const wire_map *out, const origin *from)
{
    if (from->epoch_tick != UINT64_MAX)
        wire_put_uint(wire_key(out, "epoch_tick"), from->epoch_tick);
}

/* A question for a world's log, asked on a reader thread. The request's keys have been checked
 * against the operation's fields, and `reply` already holds `ok` and `ref`. If the handler refuses,
 * what it wrote is thrown away. */
typedef struct read_call {
    const wire_value *request;
    wire_document *arena; /* freed after the reply */
    const char *world;
    const char *path; /* of the world's file */
    struct store_reader *reader;
    uint64_t deadline_ns; /* past it, end the page early or refuse with COLLIDE_BUSY */
    uint64_t (*now_ns)(void);
    const _Atomic bool *is_cut_short; /* if set, and true, the deadline counts as passed */
    wire_map reply;
    collide_error *error;
    struct service *service;
    origin origin;
    uint64_t turn_tick; /* the world's latest when the request had its turn, or UINT64_MAX */
} read_call;

/* An operation with both `run` and `read` is run first, and may pass the request on. */
typedef struct operation {
    const char *name;
    const wire_field *fields; /* besides `op`, `ref`, `world` and `uid` */
    bool writes;
    bool names_no_world;
    bool runs_sql;                                  /* and so has a deadline of its own */
    collide_status (*run)(struct world_call *call); /* in turn with the world's ticks */
    collide_status (*read)(read_call *call);
} operation;

#endif
