#include "service/worlds/call.h"

#include "proto/codec/describe.h"
#include "proto/codec/suggest.h"
#include "service/worlds/reply.h"
#include "service/worlds/state.h"

#include <string.h>

static collide_status parse(request *asked, collide_error *error)
{
    if (asked->frame.size > MAX_REQUEST_BYTES)
        return refuse(error, COLLIDE_LIMIT, "a request may be at most %d bytes, got %zu; split it",
                      MAX_REQUEST_BYTES, asked->frame.size);
    return wire_parse(&asked->document, asked->frame.data, asked->frame.size, MAX_REQUEST_VALUES,
                      error);
}

static collide_status operation_read(const wire_value *name, const operation *operations,
                                     const operation **found, collide_error *error)
{
    for (*found = operations; (*found)->name; ++*found)
        if (wire_is_text(name, (*found)->name))
            return COLLIDE_OK;
    if (!name || name->type != MSGPACK_OBJECT_STR)
        return wire_expected(name, error, "an operation's name, such as \"hello\"");

    suggestion best = {.typed = name->via.str.ptr, .size = name->via.str.size};
    for (const operation *known = operations; known->name; known++)
        suggestion_offer(&best, known->name);
    description typed = describe_value(name);
    return refuse(error, COLLIDE_INVALID, "unknown operation %s; did you mean \"%s\"?", typed.text,
                  best.nearest);
}

/* Settles what is asked and whether it may be. */
static collide_status admit(const service *host, request *asked, collide_error *error)
{
    const wire_value *root = &asked->document.root;
    const operation *named;
    TRY(parse(asked, error));
    TRY(reply_begin(asked, true, error));
    TRY(WIRE_FIELD(error, root, "op", operation_read, host->options.operations, &named));

    const wire_field fields[] = {
        {.name = "world", .required = true},
        {.name = "uid"},
        {.name = "op"},
        {.name = "ref"},
        {.more = named->fields},
    };
    char name[WORLD_NAME_SIZE];
    TRY(wire_read_fields(root, named->names_no_world ? fields + 2 : fields, NULL, error));
    TRY(WIRE_FIELD(error, root, "world", world_name_read, name));
    if (named->writes && (asked->read_only || service_is_read_only(host)))
        return refuse(error, COLLIDE_FORBIDDEN, "`%s` changes things, and this %s is read-only",
                      named->name, asked->read_only ? "key" : "daemon");
    asked->operation = named;
    return COLLIDE_OK;
}

/* A request that gives a uid is for that world, and not for another that has its name now. */
static collide_status check_uid(const request *asked, const store_uid *found, collide_error *error)
{
    const wire_value *given = wire_get(&asked->document.root, "uid");
    if (!given || wire_is_text(given, found->text))
        return COLLIDE_OK;
    store_uid wanted;
    if (wire_read_string(given, wanted.text, sizeof wanted.text, NULL) != COLLIDE_OK ||
        strspn(wanted.text, "0123456789abcdef") != STORE_UID_DIGITS)
        return wire_in_field(wire_expected(given, error, "32 lower-case hex digits"), "uid", error);
    return wire_in_field(refuse(error, COLLIDE_CONFLICT,
                                "the world named \"%s\" is now %s, and not %s", asked->world->name,
                                found->text, wanted.text),
                         "uid", error);
}

/* Learns which world has the name, without loading it. A file that cannot be read is left for the
 * operation to refuse, unless the request depends on its uid. */
static collide_status identify(world_call *call)
{
    request *asked = call->asked;
    world *subject = call->world;
    store_info found;
    collide_status status = COLLIDE_OK;
    if (subject->loaded)
        found = store_describe(subject->loaded->file);
    else
        status = last_seen_refresh(call->service, subject, &found, call->error);
    if (!subject->loaded && status == COLLIDE_OK)
        call->unloaded = &subject->last.info;
    asked->origin = (origin){subject->epoch, subject->epoch_tick, found.uid};
    asked->turn_tick = status == COLLIDE_OK ? found.tick : UINT64_MAX;
    if (*found.uid.text)
        return check_uid(asked, &found.uid, call->error);
    return wire_get(call->request, "uid") ? status : COLLIDE_OK;
}

/* If a loaded world has lost its file, a reader would find another under its name, or none. */
static collide_status pass_on(world_call *call)
{
    const loaded_world *loaded = call->world->loaded;
    collide_status status = loaded ? store_check_place(loaded->file, call->error) : COLLIDE_OK;
    call->fate = status == COLLIDE_OK ? CALL_PASSED_TO_READER : CALL_ANSWERED;
    return status;
}

static collide_status run(world_call *call)
{
    const operation *named = call->asked->operation;
    if (!named->names_no_world)
        TRY(identify(call));
    if (!named->run)
        return pass_on(call);
    collide_status status = named->run(call);
    if (call->fate == CALL_PASSED_TO_READER)
        return pass_on(call);
    if (!named->writes)
        return status;
    loaded_world *loaded = call->world->loaded;
    if (loaded && loaded->used_ns < call->started_ns)
        loaded->used_ns = call->started_ns;
    if (status == COLLIDE_OK)
        call->asked->origin = world_origin(call->world);
    return status;
}

call_fate call_run(service *host, request *asked, bool is_being_read)
{
    collide_error error;
    world_call call = {
        .service = host,
        .world = asked->world,
        .asked = asked,
        .request = &asked->document.root,
        .started_ns = service_now_ns(host),
        .is_being_read = is_being_read,
        .error = &error,
    };
    collide_status status = asked->operation ? COLLIDE_OK : admit(host, asked, &error);
    call.reply = asked->reply;
    if (status == COLLIDE_OK)
        status = run(&call);
    if (call.world->loaded)
        asked->origin = world_origin(call.world);
    if (call.fate != CALL_ANSWERED || asked->answered)
        return call.fate;
    if (call.world->loaded)
        registry_show_changes(host, call.world);
    reply_send(host, asked, status, &error);
    return call.fate;
}

static collide_status read_world(service *host, request *asked, read_call *call)
{
    char path[PATH_MAX];
    TRY(files_path(host, call->world, path, call->error));
    collide_status status = store_reader_begin(call->reader, path, call->error);
    if (status != COLLIDE_OK)
        return status == COLLIDE_NO_WORLD ? refuse_no_world(call->world, call->error) : status;

    /* The file may have been replaced since the request's turn. */
    store_info info;
    store_reader_info(call->reader, &info, NULL);
    asked->origin.uid = call->origin.uid = info.uid;
    if (info.lacks_wal)
        wire_put_bool(wire_key(&call->reply, "lacks_wal"), true);
    call->path = path;
    status = check_uid(asked, &info.uid, call->error);
    if (status == COLLIDE_OK)
        status = asked->operation->read(call);
    call->path = NULL;
    store_reader_end(call->reader);
    return status;
}

collide_status call_read(service *host, request *asked, store_reader *reader)
{
    collide_error error;
    uint64_t allowed_ms = asked->operation->runs_sql ? host->options.sql_ms : READ_DEADLINE_MS;
    read_call call = {
        .request = &asked->document.root,
        .arena = &asked->document,
        .world = asked->world->name,
        .reader = reader,
        .deadline_ns = service_now_ns(host) + allowed_ms * NS_PER_MS,
        .now_ns = host->options.host.now_ns,
        .is_cut_short = asked->operation->runs_sql ? &host->is_stopping : NULL,
        .reply = asked->reply,
        .error = &error,
        .service = host,
        .origin = asked->origin,
        .turn_tick = asked->turn_tick,
    };
    collide_status status = asked->operation->names_no_world ? asked->operation->read(&call)
                                                             : read_world(host, asked, &call);
    reply_send(host, asked, status, &error);
    return status;
}

void call_refuse_busy(service *host, request *asked)
{
    collide_error error;
    /* Parsed only for its `ref`, and for a better reason if it could never be accepted. */
    collide_status status = asked->operation ? COLLIDE_OK : parse(asked, &error);
    if (status == COLLIDE_OK)
        status = refuse(&error, COLLIDE_BUSY,
                        "too many requests are waiting; read some replies and try again");
    reply_send(host, asked, status, &error);
}
