/* A handle on a world that libcollide-local keeps in this process, and its own operations. */
#include "clients/c/handles.h"

collide_status collide_open_local(const collide_local_functions *functions,
                                  const collide_open_options *options, uint32_t rewind_ticks,
                                  collide_client **client, collide_remote **world,
                                  collide_error *error)
{
    *world = NULL;
    collide_client *made = *client = calloc(1, sizeof *made);
    if (!made)
        return out_of_memory(error);
    list_init(&made->remotes);
    list_init(&made->subscribers);
    list_init(&made->followers);
    made->rewind_ticks = rewind_ticks;
    collide_status status = connection_open_local(&made->link, functions, error);
    if (!status)
        status = collide_open(made, "local", options, world, error);
    if (status) {
        collide_disconnect(made);
        *client = NULL;
    }
    return status;
}

static collide_status ask_local(collide_remote *world, wire_buffer *body, collide_error *error)
{
    if (!world->client->link.local) {
        wire_buffer_free(body);
        return refuse(error, COLLIDE_INVALID, "%s is not a local world", world->name);
    }
    TRY(remote_ask(world, body, false, &world->client->answer, error));
    remote_stand_at_reply(world);
    return COLLIDE_OK;
}

collide_status collide_restore_local(collide_remote *world, const void *data, size_t size,
                                     collide_error *error)
{
    wire_buffer body = {0};
    const wire_map fields = remote_request(&body, "restore", world);
    wire_put_bin(wire_key(&fields, "data"), data, size);
    return ask_local(world, &body, error);
}

collide_status collide_rewind_local(collide_remote *world, uint64_t tick, collide_error *error)
{
    wire_buffer body = {0};
    const wire_map fields = remote_request(&body, "rewind", world);
    wire_put_uint(wire_key(&fields, "tick"), tick);
    return ask_local(world, &body, error);
}

collide_status collide_rewind_start_local(collide_remote *world, uint64_t *tick,
                                          collide_error *error)
{
    wire_buffer body = {0};
    const wire_map fields = remote_request(&body, "state", world);
    wire_put_array(wire_key(&fields, "ids"), 0);
    TRY(ask_local(world, &body, error));
    *tick = reply_whole(&world->client->answer.document.root, "first_tick");
    return COLLIDE_OK;
}

collide_status collide_apply_local(collide_remote *world, const void *tick, size_t size,
                                   collide_error *error)
{
    wire_buffer body = {0};
    const wire_map fields = remote_request(&body, "apply", world);
    wire_put_bin(wire_key(&fields, "outcome"), tick, size);
    return ask_local(world, &body, error);
}
