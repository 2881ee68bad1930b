/* A handle on one world, and the short requests about it. */
#include "clients/c/handles.h"

#include <inttypes.h>
#include <stdio.h>

wire_map begin_request(wire_buffer *body, const char *op, const char *world)
{
    wire_map fields = wire_begin_map(body);
    wire_put_text(wire_key(&fields, "op"), op);
    if (world)
        wire_put_text(wire_key(&fields, "world"), world);
    return fields;
}

static collide_status ask(collide_client *client, wire_buffer *body, bool repeatable,
                          collide_error *error)
{
    return connection_ask(&client->link, body, repeatable, &client->answer, error);
}

void extent_request(wire_buffer *body, const char *world)
{
    begin_request(body, "resolve", world);
}

log_extent extent_of(const wire_value *answer)
{
    const char *inherited = wire_get(answer, "epoch_tick") ? "epoch_tick" : "last_tick";
    return (log_extent){origin_of(answer), reply_whole(answer, "first_tick"),
                        reply_whole(answer, "last_tick"), reply_whole(answer, inherited),
                        reply_flag(answer, "finished")};
}

collide_status ask_extent(collide_client *client, const char *world, log_extent *extent,
                          collide_error *error)
{
    wire_buffer body = {0};
    extent_request(&body, world);
    TRY(ask(client, &body, true, error));
    *extent = extent_of(&client->answer.document.root);
    return COLLIDE_OK;
}

wire_map hash_request(wire_buffer *body, const char *world, uint64_t tick)
{
    wire_map fields = begin_request(body, "ticks", world);
    wire_put_uint(wire_key(&fields, "from"), tick);
    wire_put_uint(wire_key(&fields, "to"), tick);
    wire_put_array(wire_key(&fields, "want"), 0);
    return fields;
}

uint64_t hash_of(const wire_value *answer)
{
    wire_values ticks = reply_list(answer, "ticks");
    return ticks.count ? reply_hash(&ticks.items[0], "hash") : 0;
}

collide_status ask_hash(collide_client *client, const char *world, uint64_t tick, uint64_t *hash,
                        collide_error *error)
{
    *hash = 0;
    if (tick == 0)
        return COLLIDE_OK;
    wire_buffer body = {0};
    hash_request(&body, world, tick);
    TRY(ask(client, &body, true, error));
    *hash = hash_of(&client->answer.document.root);
    return COLLIDE_OK;
}

collide_status check_world_name(const char *name, collide_error *error)
{
    char copy[WORLD_NAME_SIZE];
    const char *text = name ? name : "";
    wire_value value = {MSGPACK_OBJECT_STR, {.str = {(uint32_t)strlen(text), text}}};
    return wire_in_field(world_name_read(&value, copy, error), "world", error);
}

/* ---- The handle ---- */

void remote_stand_at_reply(collide_remote *world)
{
    const wire_value *answer = &world->client->answer.document.root;
    world->tick = reply_whole(answer, "tick");
    world->hash = reply_hash(answer, "hash");
    world->breaks = world->client->link.breaks;
    world->origin = origin_of(answer);
}

static collide_status catch_up(collide_remote *world, collide_error *error)
{
    wire_buffer body = {0};
    wire_map fields = begin_request(&body, "state", world->name);
    wire_put_array(wire_key(&fields, "ids"), 0);
    TRY(ask(world->client, &body, true, error));
    remote_stand_at_reply(world);
    return COLLIDE_OK;
}

collide_status remote_start_again(collide_remote *world, collide_error *error)
{
    reply_origin former = world->origin;
    uint64_t seen = world->tick;
    TRY(catch_up(world, error));
    if (same_world(&former, &world->origin))
        error_write(error, COLLIDE_UNDONE,
                    "tick %" PRIu64 " of %s was undone, and the world is at tick %" PRIu64
                    "; read its state and go on from there",
                    seen, world->name, world->tick);
    else
        error_write(error, COLLIDE_UNDONE,
                    "world %s was replaced by another of that name, which is at tick %" PRIu64
                    "; read its state and go on from there",
                    world->name, world->tick);
    if (error)
        error->tick = world->tick;
    return COLLIDE_UNDONE;
}

wire_map remote_request(wire_buffer *body, const char *op, const collide_remote *world)
{
    wire_map fields = begin_request(body, op, world->name);
    if (*world->origin.uid)
        wire_put_text(wire_key(&fields, "uid"), world->origin.uid);
    return fields;
}

collide_status remote_check_answer(collide_remote *world, collide_status status,
                                   const parsed_reply *answer, collide_error *error)
{
    bool is_replaced =
        status == COLLIDE_CONFLICT &&
        wire_is_text(wire_get(wire_get(&answer->document.root, "error"), "path"), "uid");
    return is_replaced ? remote_start_again(world, error) : status;
}

collide_status remote_ask(collide_remote *world, wire_buffer *body, bool repeatable,
                          parsed_reply *answer, collide_error *error)
{
    collide_status status = connection_ask(&world->client->link, body, repeatable, answer, error);
    return remote_check_answer(world, status, answer, error);
}

static collide_status open_world(collide_remote *world, const collide_open_options *options,
                                 collide_error *error)
{
    wire_buffer body = {0};
    wire_map fields = begin_request(&body, "open", world->name);
    if (options->tick_rate != 0)
        wire_put_number(wire_key(&fields, "tick_rate"), options->tick_rate);
    if (options->cell_size != 0)
        wire_put_number(wire_key(&fields, "cell_size"), options->cell_size);
    if (options->keep_ticks)
        wire_put_uint(wire_key(&fields, "keep_ticks"), options->keep_ticks);
    if (options->keep_bytes)
        wire_put_uint(wire_key(&fields, "keep_bytes"), options->keep_bytes);
    if (world->client->rewind_ticks)
        wire_put_uint(wire_key(&fields, "rewind_ticks"), world->client->rewind_ticks);
    if (options->precision)
        wire_put_uint(wire_key(&fields, "precision"), options->precision);
    if (options->down)
        put_direction(wire_key(&fields, "down"), options->down);
    if (options->clock)
        wire_put_text(wire_key(&fields, "clock"),
                      options->clock == COLLIDE_CLOCK_AUTO ? "auto" : "manual");
    if (options->labels) {
        wire_map labels = wire_begin_map(wire_key(&fields, "labels"));
        for (const char *const *name = options->labels; name[0] && name[1]; name += 2)
            wire_put_text(wire_key(&labels, name[0]), name[1]);
    }
    TRY(ask(world->client, &body, true, error));
    remote_stand_at_reply(world);
    return COLLIDE_OK;
}

/* With no options it only joins. */
static collide_status create_remote(collide_client *client, const char *name,
                                    const collide_open_options *options, collide_remote **made,
                                    collide_error *error)
{
    *made = NULL;
    TRY(check_world_name(name, error));
    collide_remote *world = calloc(1, sizeof *world);
    if (!world)
        return out_of_memory(error);
    world->client = client;
    snprintf(world->name, sizeof world->name, "%s", name);
    list_append(&client->remotes, &world->link);

    collide_status status = options ? open_world(world, options, error) : catch_up(world, error);
    if (status == COLLIDE_OK)
        *made = world;
    else
        collide_leave(world);
    return status;
}

collide_status collide_open(collide_client *client, const char *name,
                            const collide_open_options *options, collide_remote **world,
                            collide_error *error)
{
    static const collide_open_options defaults = {0};
    return create_remote(client, name, options ? options : &defaults, world, error);
}

collide_status collide_join(collide_client *client, const char *name, collide_remote **world,
                            collide_error *error)
{
    return create_remote(client, name, NULL, world, error);
}

void collide_leave(collide_remote *world)
{
    if (!world)
        return;
    list_remove(&world->link);
    request_cancel(&world->step);
    request_cancel(&world->submit);
    frame_release(world->step.body);
    frame_release(world->submit.body);
    commands_free(&world->commands);
    reply_free(&world->step_reply);
    reply_free(&world->query_reply);
    reply_free(&world->snapshot_reply);
    history_free(&world->history);
    free(world);
}

uint64_t collide_last_tick(const collide_remote *world)
{
    return world->tick;
}

const char *collide_uid(const collide_remote *world)
{
    return world->origin.uid;
}

/* ---- Short requests ---- */

collide_status collide_fork(collide_remote *world, uint64_t at, const char *name,
                            collide_error *error)
{
    wire_buffer body = {0};
    wire_map fields = remote_request(&body, "fork", world);
    if (at != COLLIDE_LATEST)
        wire_put_uint(wire_key(&fields, "at"), at);
    wire_put_text(wire_key(&fields, "name"), name ? name : "");
    return remote_ask(world, &body, false, &world->client->answer, error);
}

collide_status collide_backup(collide_remote *world, const char *name, collide_error *error)
{
    wire_buffer body = {0};
    wire_map fields = remote_request(&body, "backup", world);
    wire_put_text(wire_key(&fields, "name"), name ? name : "");
    return remote_ask(world, &body, false, &world->client->answer, error);
}

collide_status collide_close(collide_remote *world, collide_error *error)
{
    wire_buffer body = {0};
    remote_request(&body, "close", world);
    return remote_ask(world, &body, true, &world->client->answer, error);
}

collide_status collide_finish(collide_remote *world, collide_error *error)
{
    wire_buffer body = {0};
    remote_request(&body, "finish", world);
    TRY(remote_ask(world, &body, true, &world->client->answer, error));
    remote_stand_at_reply(world);
    return COLLIDE_OK;
}

collide_status collide_drop(collide_remote *world, collide_error *error)
{
    wire_buffer body = {0};
    remote_request(&body, "drop", world);
    return remote_ask(world, &body, false, &world->client->answer, error);
}

collide_status collide_ask(collide_remote *world, const collide_query_def *queries, size_t count,
                           collide_answer *answers, collide_error *error)
{
    wire_buffer body = {0};
    wire_map fields = remote_request(&body, "query", world);
    put_queries(wire_key(&fields, "queries"), queries, count);
    TRY(remote_ask(world, &body, true, &world->query_reply, error));

    wire_document *document = &world->query_reply.document;
    wire_values results = reply_list(&document->root, "results");
    if (results.count != count)
        return refuse(error, COLLIDE_MALFORMED, "%zu queries got %zu answers", count,
                      results.count);
    for (size_t i = 0; i < count; i++)
        if (!decode_answer(&results.items[i], document, &answers[i]))
            return out_of_memory(error);
    return COLLIDE_OK;
}
