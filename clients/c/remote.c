/* A handle on one world, and the short requests about it. */
#include "clients/c/handles.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/random.h>
#include <unistd.h>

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
    log_extent extent = {.first = reply_whole(answer, "first_tick"),
                         .last = reply_whole(answer, "last_tick")};
    reply_text(answer, "epoch", extent.epoch, sizeof extent.epoch);
    return extent;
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

void hash_request(wire_buffer *body, const char *world, uint64_t tick)
{
    wire_map fields = begin_request(body, "ticks", world);
    wire_put_uint(wire_key(&fields, "from"), tick);
    wire_put_uint(wire_key(&fields, "to"), tick);
    wire_put_array(wire_key(&fields, "want"), 0);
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

static void stand_at_reply(collide_remote *world)
{
    const wire_value *answer = &world->client->answer.document.root;
    world->tick = reply_whole(answer, "tick");
    world->hash = reply_hash(answer, "hash");
    world->breaks = world->client->link.breaks;
    reply_text(answer, "epoch", world->epoch, sizeof world->epoch);
}

collide_status remote_catch_up(collide_remote *world, collide_error *error)
{
    wire_buffer body = {0};
    wire_map fields = begin_request(&body, "state", world->name);
    wire_put_array(wire_key(&fields, "ids"), 0);
    TRY(ask(world->client, &body, true, error));
    stand_at_reply(world);
    return COLLIDE_OK;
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
    if (options->precision)
        wire_put_uint(wire_key(&fields, "precision"), options->precision);
    if (options->down)
        put_direction(wire_key(&fields, "down"), options->down);
    if (options->clock)
        wire_put_text(wire_key(&fields, "clock"),
                      options->clock == COLLIDE_CLOCK_AUTO ? "auto" : "manual");
    TRY(ask(world->client, &body, true, error));
    stand_at_reply(world);
    return COLLIDE_OK;
}

/* With no options it only joins. */
static collide_status create_remote(collide_client *client, const char *name,
                                    const collide_open_options *options, collide_remote **made,
                                    collide_error *error)
{
    *made = NULL;
    TRY(check_world_name(name, error));
    uint64_t unique;
    if (getrandom(&unique, sizeof unique, 0) != sizeof unique)
        return refuse(error, COLLIDE_LIMIT, "the system gives no random numbers");
    collide_remote *world = calloc(1, sizeof *world);
    if (!world)
        return out_of_memory(error);
    world->client = client;
    snprintf(world->name, sizeof world->name, "%s", name);
    snprintf(world->source, sizeof world->source, "c-%d-%016" PRIx64, getpid(), unique);
    LIST_INSERT_HEAD(&client->remotes, world, link);

    collide_status status =
        options ? open_world(world, options, error) : remote_catch_up(world, error);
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
    LIST_REMOVE(world, link);
    request_cancel(&world->client->link, &world->step);
    request_cancel(&world->client->link, &world->submit);
    frame_release(world->step.body);
    frame_release(world->submit.body);
    commands_free(&world->commands);
    reply_free(&world->step_reply);
    reply_free(&world->query_reply);
    history_free(&world->history);
    free(world);
}

uint64_t collide_last_tick(const collide_remote *world)
{
    return world->tick;
}

/* ---- Short requests ---- */

collide_status collide_fork(collide_remote *world, uint64_t at, const char *name,
                            collide_error *error)
{
    wire_buffer body = {0};
    wire_map fields = begin_request(&body, "fork", world->name);
    if (at != COLLIDE_LATEST)
        wire_put_uint(wire_key(&fields, "at"), at);
    wire_put_text(wire_key(&fields, "name"), name ? name : "");
    return ask(world->client, &body, false, error);
}

collide_status collide_backup(collide_remote *world, const char *name, collide_error *error)
{
    wire_buffer body = {0};
    wire_map fields = begin_request(&body, "backup", world->name);
    wire_put_text(wire_key(&fields, "name"), name ? name : "");
    return ask(world->client, &body, false, error);
}

collide_status collide_close(collide_remote *world, collide_error *error)
{
    wire_buffer body = {0};
    begin_request(&body, "close", world->name);
    return ask(world->client, &body, true, error);
}

collide_status collide_drop(collide_remote *world, collide_error *error)
{
    wire_buffer body = {0};
    begin_request(&body, "drop", world->name);
    return ask(world->client, &body, false, error);
}

collide_status collide_ask(collide_remote *world, const collide_query_def *queries, size_t count,
                           collide_answer *answers, collide_error *error)
{
    wire_buffer body = {0};
    wire_map fields = begin_request(&body, "query", world->name);
    put_queries(wire_key(&fields, "queries"), queries, count);
    TRY(connection_ask(&world->client->link, &body, true, &world->query_reply, error));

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
