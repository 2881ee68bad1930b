/* What a relay asks for: a world's log as it is stored, and a hold on what it has yet to copy. */
#include "proto/codec/limits.h"
#include "service/common/labels.h"
#include "service/history/history.h"
#include "service/history/page.h"
#include "service/ops/ops.h"
#include "service/worlds/dropped.h"
#include "service/worlds/state.h"
#include "store/sqlite/slice.h"

/* Of the worlds that are not loaded. Those that are never wait for a later reply. */
enum { USUAL_BACKLOG = 1000 };
enum { MAX_DELIVERIES = 100000 };

static collide_status position_read(const wire_value *value, store_position *position,
                                    collide_error *error)
{
    wire_bytes text;
    if (value && !(wire_as_bytes(value, &text) && position_parse(text.data, text.size, position)))
        return wire_expected(value, error, "a position, as `log` gives it");
    return COLLIDE_OK;
}

static void position_write(wire_buffer *out, const store_position *position)
{
    wire_put_text(out, position_format(position).text);
}

/* ---- log ---- */

static collide_status write_slice(read_call *call, uint64_t after, uint64_t limit)
{
    store_bytes slice;
    slice_head head;
    collide_status status = store_read_slice(call->reader, after, (slice_limits){limit, PAGE_BYTES},
                                             &slice, &head, call->error);
    if (status == COLLIDE_OK) {
        wire_put_uint(wire_key(&call->reply, "from"), head.from);
        position_write(wire_key(&call->reply, "position"), &head.end);
        wire_put_uint(wire_key(&call->reply, "time_ms"), head.time_ms);
        wire_put_bin(wire_key(&call->reply, "slice"), slice.data, slice.size);
    }
    slice_free(slice);
    return status;
}

collide_status op_log(read_call *call)
{
    store_position after = {0};
    uint64_t limit = COLLIDE_MAX_ID;
    store_info info;
    store_comparison found;
    TRY(WIRE_FIELD(call->error, call->request, "after", position_read, &after));
    TRY(WIRE_FIELD(call->error, call->request, "limit", wire_read_id, &limit));
    TRY(history_begin(call, &info));
    TRY(store_compare(call->reader, &after, &found, call->error));
    position_write(wire_key(&call->reply, "shared"), &found.shared);
    position_write(wire_key(&call->reply, "branch_end"), &found.branch_end);
    position_write(wire_key(&call->reply, "latest"), &found.latest);

    store_labels labels = {0};
    collide_status status = store_read_labels(call->reader, &labels, call->error);
    match_write(&call->reply, &info, &labels);
    wire_put_hash(wire_key(&call->reply, "labels_hash"), labels_hash(&labels));
    array_free(&labels);
    TRY(status);
    return limit > 0 ? write_slice(call, found.shared.tick, limit) : COLLIDE_OK;
}

/* ---- dropped_log and dropped_ticks ---- */

/* It becomes part of a path. */
static collide_status uid_read(const wire_value *value, store_uid *uid, collide_error *error)
{
    if (wire_read_string(value, uid->text, sizeof uid->text, NULL) != COLLIDE_OK ||
        strspn(uid->text, "0123456789abcdef") != STORE_UID_DIGITS)
        return wire_expected(value, error, "32 lower-case hex digits");
    return COLLIDE_OK;
}

static collide_status read_dropped(read_call *call, collide_status (*read)(read_call *))
{
    char name[WORLD_NAME_SIZE], path[PATH_MAX];
    store_uid uid = {0};
    TRY(WIRE_FIELD(call->error, call->request, "name", world_name_read, name));
    TRY(WIRE_FIELD(call->error, call->request, "uid", uid_read, &uid));
    TRY(dropped_path(call->service, name, &uid, path, call->error));
    TRY(store_reader_begin(call->reader, path, call->error));
    call->origin = (origin){.uid = uid};
    call->turn_tick = UINT64_MAX;
    collide_status status = read(call);
    store_reader_end(call->reader);
    return status;
}

collide_status op_dropped_log(read_call *call)
{
    return read_dropped(call, op_log);
}

collide_status op_dropped_ticks(read_call *call)
{
    return read_dropped(call, history_ticks);
}

/* ---- hold and release ---- */

static collide_status delivery_read(const wire_value *fields, delivery *done, collide_error *error)
{
    static const wire_field known[] = {
        {.name = "world", .required = true},
        {.name = "uid", .required = true},
        {.name = "position", .required = true},
        {.name = "labels_hash"},
        {.name = "finished"},
        {.name = "dropped"},
        {.name = "time_ms"},
        {.name = "gap_ticks"},
        {0},
    };
    *done = (delivery){0};
    TRY(wire_read_fields(fields, known, NULL, error));
    TRY(WIRE_FIELD(error, fields, "world", world_name_read, done->name));
    TRY(WIRE_FIELD(error, fields, "uid", uid_read, &done->uid));
    TRY(WIRE_FIELD(error, fields, "position", position_read, &done->progress.position));
    TRY(WIRE_FIELD(error, fields, "labels_hash", wire_read_hash, &done->progress.labels_hash));
    TRY(WIRE_FIELD(error, fields, "finished", wire_read_bool, &done->progress.finished));
    TRY(WIRE_FIELD(error, fields, "dropped", wire_read_bool, &done->is_dropped));
    TRY(WIRE_FIELD(error, fields, "time_ms", wire_read_id, &done->time_ms));
    return WIRE_FIELD(error, fields, "gap_ticks", wire_read_id, &done->gap_ticks);
}

static collide_status deliveries_read(const wire_value *value, wire_document *arena,
                                      hold_claim *claim, collide_error *error)
{
    wire_values entries = {0};
    TRY(wire_read_maps(value, &entries, error));
    if (entries.count > MAX_DELIVERIES)
        return refuse(error, COLLIDE_LIMIT, "may have at most %d entries; split it",
                      MAX_DELIVERIES);
    delivery *read = wire_allocate(arena, entries.count, sizeof *read);
    if (!read)
        return out_of_memory(error);
    for (size_t i = 0; i < entries.count; i++)
        TRY(wire_in_item(delivery_read(&entries.items[i], &read[i], error), i, error));
    claim->delivered.items = read;
    claim->delivered.count = entries.count;
    return COLLIDE_OK;
}

static void progress_write(const wire_map *out, const world_progress *progress)
{
    position_write(wire_key(out, "position"), &progress->position);
    wire_put_hash(wire_key(out, "labels_hash"), progress->labels_hash);
    wire_put_bool(wire_key(out, "finished"), progress->finished);
}

typedef struct backlog {
    const service *host;
    wire_list entries;
    uint64_t recent_ms; /* a world with a later tick is listed as if it were loaded */
    uint64_t room;
    bool is_cut_short;
} backlog;

static void backlog_write(void *context, const held_world *held)
{
    backlog *out = context;
    if (!held->is_loaded && held->last_ms < out->recent_ms) {
        out->is_cut_short |= out->room == 0;
        if (out->room == 0)
            return;
        out->room--;
    }
    wire_map entry = wire_begin_map(wire_item(&out->entries));
    wire_put_text(wire_key(&entry, "world"), held->name);
    wire_put_text(wire_key(&entry, "uid"), held->uid.text);
    progress_write(&entry, &held->latest);
    wire_put_bool(wire_key(&entry, "loaded"), held->is_loaded);
    /* A relay hears of the drop once it has all that the file holds. */
    bool is_kept = held->is_dropped && held_lacks(held, &held->latest) &&
                   dropped_is_kept(out->host, held->name, &held->uid);
    wire_put_bool(wire_key(&entry, "kept"), is_kept);
    wire_put_bool(wire_key(&entry, "dropped"), held->is_dropped && !is_kept);
    wire_put_uint(wire_key(&entry, "first_tick"), held->first_tick);
    wire_put_uint(wire_key(&entry, "started_ms"), held->started_ms);
    wire_put_uint(wire_key(&entry, "last_ms"), held->last_ms);
    if (held->finished_ms > 0)
        wire_put_uint(wire_key(&entry, "finished_ms"), held->finished_ms);
    if (held->is_dropped)
        labels_write(wire_key(&entry, "labels"), &held->labels);
    if (held->has_delivered) {
        wire_map delivered = wire_begin_map(wire_key(&entry, "delivered"));
        progress_write(&delivered, &held->delivered);
    }
}

collide_status op_hold(read_call *call)
{
    enum { RECENT_MS = 10000 };
    const wire_value *fields = call->request;
    char name[WORLD_NAME_SIZE];
    hold_claim claim = {.name = name};
    uint64_t limit = USUAL_BACKLOG;
    TRY(WIRE_FIELD(call->error, fields, "name", world_name_read, name));
    TRY(WIRE_FIELD(call->error, fields, "owner", wire_read_hash, &claim.owner));
    TRY(WIRE_FIELD(call->error, fields, "destination", wire_read_hash, &claim.destination));
    TRY(WIRE_FIELD(call->error, fields, "take", wire_read_bool, &claim.takes_over));
    TRY(WIRE_FIELD(call->error, fields, "limit", wire_read_id, &limit));
    TRY(WIRE_FIELD(call->error, fields, "delivered", deliveries_read, call->arena, &claim));
    TRY(holds_claim(call->service, &claim, call->error));
    if (limit == 0)
        return COLLIDE_OK;

    bool is_whole;
    backlog out = {call->service, wire_begin_list(wire_key(&call->reply, "backlog")),
                   call->service->options.host.wall_ms() - RECENT_MS, .room = limit};
    TRY(holds_visit_backlog(call->service, name, call->deadline_ns, backlog_write, &out, &is_whole,
                            call->error));
    wire_put_bool(wire_key(&call->reply, "more"), out.is_cut_short || !is_whole);
    return COLLIDE_OK;
}

collide_status op_release(read_call *call)
{
    char name[WORLD_NAME_SIZE];
    TRY(WIRE_FIELD(call->error, call->request, "name", world_name_read, name));
    return holds_release(call->service, name, call->error);
}

void holds_write(wire_buffer *out, service *host)
{
    hold_summary summaries[MAX_HOLDS];
    size_t count = holds_summarise(host, summaries);
    wire_put_array(out, count);
    for (const hold_summary *one = summaries; one < summaries + count; one++) {
        wire_map entry = wire_begin_map(out);
        wire_put_text(wire_key(&entry, "name"), one->name);
        wire_put_uint(wire_key(&entry, "backlog"), one->backlog);
        wire_put_uint(wire_key(&entry, "lag_ms"), one->lag_ms);
        wire_put_uint(wire_key(&entry, "gap_ticks"), one->gap_ticks);
    }
}
