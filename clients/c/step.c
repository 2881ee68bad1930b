/* Steps and submits, each applied exactly once.
 *
 * 1. A step names its tick and a submit its `seq`, so sending either again is harmless.
 * 2. After the connection breaks, no step is sent until the last tick seen is known to stand.
 * 3. An epoch can change with no break (a backup was restored), so a reply from another epoch is
 *    believed only after the same check.
 * 4. Both name the world's uid, so neither is ever applied to another world of the same name. */
#include "clients/c/handles.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/random.h>
#include <unistd.h>

#define BUSY_PAUSE_MS 5

_Static_assert((int)COLLIDE_WANT_GROUND == (int)WANT_GROUND, "the bits index want_names");

/* Keys and values with no header, as commands_seal() takes them. */
typedef struct request_fields {
    wire_buffer bytes;
    size_t count;
} request_fields;

static wire_buffer *add_field(request_fields *fields, const char *key)
{
    fields->count++;
    wire_put_text(&fields->bytes, key);
    return &fields->bytes;
}

static collide_status seal(collide_remote *world, const char *op, request_fields *fields,
                           pending_request *asked, collide_error *error)
{
    wire_put_text(add_field(fields, "op"), op);
    wire_put_text(add_field(fields, "world"), world->name);
    if (*world->origin.uid)
        wire_put_text(add_field(fields, "uid"), world->origin.uid);
    collide_status status =
        commands_seal(&world->commands, &fields->bytes, fields->count, &asked->body, error);
    wire_buffer_free(&fields->bytes);
    return status;
}

static bool stays_pending(collide_status status)
{
    return status == COLLIDE_UNREACHABLE || status == COLLIDE_BUSY || status == COLLIDE_STORAGE;
}

static collide_status conclude(collide_remote *world, pending_request *asked, collide_status status)
{
    if (!stays_pending(status)) {
        request_cancel(asked);
        commands_recycle(&world->commands, asked->body);
        asked->body = NULL;
    }
    return status;
}

/* COLLIDE_UNDONE unless the daemon still has the last tick seen, with the same hash. */
static collide_status check_last_tick(collide_remote *world, collide_error *error)
{
    collide_client *client = world->client;
    log_extent log;
    TRY(ask_extent(client, world->name, &log, error));
    if (!same_world(&log.origin, &world->origin))
        return remote_start_again(world, error);
    uint64_t breaks = client->link.breaks, seen = world->tick, hash = world->hash;
    bool can_compare = seen > 0 && seen >= log.first && seen <= log.last;
    if (can_compare && !same_origin(&log.origin, &world->origin))
        TRY(ask_hash(client, world->name, seen, &hash, error));
    if (seen > log.last || hash != world->hash)
        return remote_start_again(world, error);
    world->origin = log.origin;
    world->breaks = breaks;
    return COLLIDE_OK;
}

/* Posts the request as often as it takes to get a reply that is not `busy`. */
static collide_status see_through(collide_remote *world, pending_request *asked,
                                  parsed_reply *answer, collide_error *error)
{
    connection *link = &world->client->link;
    int64_t deadline_ms = deadline_after(link->timeout_ms);
    for (;;) {
        if (asked->state == REQUEST_IDLE || asked->state == REQUEST_LOST) {
            while (asked == &world->step && world->breaks != link->breaks)
                TRY(check_last_tick(world, error));
            request_post(link, asked);
        }
        TRY(request_wait(link, asked, deadline_ms, error));
        if (asked->state == REQUEST_LOST) {
            if (clock_ms() >= deadline_ms)
                return connection_explain(link, error);
            continue;
        }
        collide_status status = request_take(asked, answer, error);
        if (status != COLLIDE_BUSY || clock_ms() >= deadline_ms)
            return remote_check_answer(world, status, answer, error);
        TRY(connection_poll(link, NULL, deadline_after(BUSY_PAUSE_MS), error));
    }
}

/* ---- Steps ---- */

static uint32_t lists_wanted(uint32_t want)
{
    const uint32_t named =
        want == COLLIDE_WANT_EXACT ? WANT_STEP_DEFAULT : want & (WANT_STEP_DEFAULT | WANT_GROUND);
    return want & COLLIDE_WANT_EXACT ? named | WANT_EXACT : named;
}

collide_status collide_step_send(collide_remote *world, const collide_step_options *options,
                                 collide_error *error)
{
    if (world->step.body)
        return COLLIDE_OK;
    request_fields fields = {0};
    wire_put_uint(add_field(&fields, "tick"), world->tick + 1);
    wire_put_bool(add_field(&fields, "packed"), true);
    if (options && options->dt != 0)
        wire_put_number(add_field(&fields, "dt"), options->dt);
    if (options && options->want && options->want != COLLIDE_WANT_DEFAULT)
        put_want(add_field(&fields, "want"), lists_wanted(options->want));
    if (options && options->query_count)
        put_queries(add_field(&fields, "queries"), options->queries, options->query_count);
    TRY(seal(world, "step", &fields, &world->step, error));

    connection *link = &world->client->link;
    connection_watch(link);
    if (world->breaks == link->breaks)
        request_post(link, &world->step);
    return COLLIDE_OK;
}

static collide_status receive_step(collide_remote *world, collide_error *error)
{
    wire_document *document = &world->step_reply.document;
    collide_status status = see_through(world, &world->step, &world->step_reply, error);
    if (status == COLLIDE_WRONG_TICK)
        TRY(check_last_tick(world, error));
    if (status != COLLIDE_OK)
        return status;

    reply_origin origin = origin_of(&document->root);
    if (!same_origin(&origin, &world->origin))
        TRY(check_last_tick(world, error));
    TRY(decode_tick(&document->root, document, &world->outcome, error));
    world->outcome.reply = reply_bytes(&world->step_reply);
    world->tick = world->outcome.tick;
    world->hash = world->outcome.hash;
    return COLLIDE_OK;
}

collide_status collide_step_receive(collide_remote *world, const collide_tick **tick,
                                    collide_error *error)
{
    if (tick)
        *tick = &world->outcome;
    collide_status status =
        world->step.body ? conclude(world, &world->step, receive_step(world, error))
                         : refuse(error, COLLIDE_INVALID, "no step of %s was sent", world->name);
    if (status != COLLIDE_OK)
        world->outcome = (collide_tick){.tick = world->tick, .hash = world->hash};
    return status;
}

collide_status collide_step(collide_remote *world, const collide_step_options *options,
                            const collide_tick **tick, collide_error *error)
{
    world->outcome = (collide_tick){.tick = world->tick, .hash = world->hash};
    if (tick)
        *tick = &world->outcome;
    TRY(collide_step_send(world, options, error));
    return collide_step_receive(world, tick, error);
}

/* ---- Submits ---- */

static collide_status settle_submit(collide_remote *world, collide_error *error)
{
    connection_watch(&world->client->link);
    return conclude(world, &world->submit,
                    see_through(world, &world->submit, &world->client->answer, error));
}

static collide_status name_source(collide_remote *world, collide_error *error)
{
    if (*world->source && world->source_forks == fork_count())
        return COLLIDE_OK;
    uint64_t unique;
    if (getrandom(&unique, sizeof unique, 0) != sizeof unique)
        return refuse(error, COLLIDE_LIMIT, "the system gives no random numbers");
    snprintf(world->source, sizeof world->source, "c-%d-%016" PRIx64, getpid(), unique);
    world->source_forks = fork_count();
    return COLLIDE_OK;
}

collide_status collide_submit(collide_remote *world, uint64_t *tick, collide_error *error)
{
    if (world->submit.body)
        TRY(settle_submit(world, error));
    TRY(name_source(world, error));
    request_fields fields = {0};
    wire_put_text(add_field(&fields, "source"), world->source);
    wire_put_uint(add_field(&fields, "seq"), ++world->seq);
    TRY(seal(world, "submit", &fields, &world->submit, error));
    TRY(settle_submit(world, error));
    if (tick)
        *tick = reply_whole(&world->client->answer.document.root, "tick");
    return COLLIDE_OK;
}
