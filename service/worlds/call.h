/* One request's way from its frame to its reply. */
#ifndef SERVICE_WORLDS_CALL_H
#define SERVICE_WORLDS_CALL_H

#include "service/worlds/world.h"

typedef enum call_fate {
    CALL_ANSWERED,
    CALL_PASSED_TO_READER,
    CALL_WAITS_FOR_READS /* to be run again once the world has none under way */
} call_fate;

/* A request on its world's turn. Its keys have been checked, and `reply` holds `ok` and `ref`. A
 * handler writes the rest and returns, or sets `fate` and writes nothing. */
typedef struct world_call {
    service *service;
    world *world;
    request *asked;
    const wire_value *request;
    wire_map reply;
    uint64_t started_ns;
    const store_info
        *unloaded; /* what was last seen, if it is not loaded and its file can be read */
    bool is_being_read;
    call_fate fate;
    collide_error *error;
} world_call;

call_fate call_run(service *host, request *asked, bool is_being_read);

static inline origin world_origin(const world *self)
{
    return (origin){self->epoch, self->epoch_tick, self->last.info.uid};
}

/* world_load(), which leaves the file of a finished world untouched. */
static inline collide_status call_load(world_call *call)
{
    if (call->unloaded && call->unloaded->finished_ms > 0)
        return world_refuse_finished(call->world, call->error);
    return world_load(call->service, call->world, NULL, call->error);
}

/* Returns what it answered. */
collide_status call_read(service *host, request *asked, store_reader *reader);

/* Refuses a request that found no room in a queue. */
void call_refuse_busy(service *host, request *asked);

/* Whether its `at` is from before what the world remembers. */
static inline bool query_is_old(const collide_world *core, const collide_query *query)
{
    return query->at >= 0 && query->at < (double)collide_world_rewind_start(core);
}

static inline bool any_query_is_old(const collide_world *core, query_list queries)
{
    for (size_t i = 0; i < queries.count; i++)
        if (query_is_old(core, &queries.items[i]))
            return true;
    return false;
}

#endif
