/* export --html: the viewer's page with a recording inside it. That is the world's description,
 * and then pages of `state` and `ticks` as the daemon gave them. */
#include "clients/c/json.h"
#include "clients/tools/ctl/export.h"
#include "clients/tools/ctl/session.h"
#include "clients/tools/viewer/viewer.h"

/* A recording has a whole state this often, so that a seek replays no more than this. */
#define KEYFRAME_TICKS 600
#define MAX_RECORDING_BYTES (256 << 20)

/* Takes over `request`. */
static bool record_pages(ctl *c, json_t *request, wire_buffer *recording)
{
    while (request && !ctl_interrupted()) {
        collide_error error;
        const wire_value *page = ctl_try_raw(c, request, &error);
        if (!page) {
            ctl_refused(c, &error);
            break;
        }
        wire_put_value(recording, page);
        if (recording->size > MAX_RECORDING_BYTES) {
            ctl_fail(c, "a page holds at most %d MiB of ticks; choose fewer with --from and --to",
                     MAX_RECORDING_BYTES >> 20);
            break;
        }
        if (!wire_get(page, "next")) {
            json_decref(request);
            return true;
        }
        request = ctl_with(c, request, "cursor", wire_to_json(wire_get(page, "next")));
    }
    json_decref(request);
    return false;
}

/* The world's other labels may name its players, and the page has no use for them. */
static bool record_y_axis(ctl *c, const wire_map *header)
{
    json_t *request = ctl_bare_request(c, "worlds");
    json_t *reply = ctl_call(c, ctl_with(c, request, "name", json_string(ctl_world(c))));
    if (!reply)
        return false;
    const json_t *world = json_array_get(json_object_get(reply, "worlds"), 0);
    wire_map labels = wire_begin_map(wire_key(header, "labels"));
    wire_put_text(wire_key(&labels, "y_axis"), text_at(json_object_get(world, "labels"), "y_axis"));
    json_decref(reply);
    return true;
}

/* `start` is the tick of the first state: the one before `from`, if the log still has it. */
static bool record_world(ctl *c, uint64_t from, uint64_t to, uint64_t *start,
                         wire_buffer *recording)
{
    json_t *world = ctl_call(c, ctl_with(c, ctl_request(c, "state"), "ids", json_array()));
    if (!world)
        return false;
    *start = from > whole_at(world, "first_tick") ? from - 1 : from;
    wire_map header = wire_begin_map(recording);
    wire_put_text(wire_key(&header, "name"), ctl_world(c));
    wire_put_uint(wire_key(&header, "first"), from);
    wire_put_uint(wire_key(&header, "last"), to);
    wire_put_number(wire_key(&header, "rate"),
                    json_number_value(json_object_get(world, "tick_rate")));
    if (json_is_array(json_object_get(world, "down")))
        wire_put_json(wire_key(&header, "down"), json_object_get(world, "down"));
    json_decref(world);
    return record_y_axis(c, &header);
}

static json_t *ticks_request(ctl *c, uint64_t from, uint64_t to)
{
    json_t *want = json_pack("[ssssssssssssssss]", "time_ms", "moved", "begin", "end", "despawned",
                             "spawned", "changed", "cells", "marks", "continue", "hits", "crushed",
                             "paths", "commands", "queries", "results");
    json_t *request = ctl_with(c, ctl_ticks_request(c, "ticks", from, to), "want", want);
    return ctl_with(c, request, "packed", json_true());
}

bool export_html(ctl *c, export_range *range, const output *out)
{
    uint64_t from = range->from, to = range->to;
    wire_buffer recording = {0};
    uint64_t start = from;
    bool done = record_world(c, from, to, &start, &recording);
    for (uint64_t at = start; done && (at < to || at == start); at += KEYFRAME_TICKS) {
        uint64_t last = to - at > KEYFRAME_TICKS ? at + KEYFRAME_TICKS : to;
        done = record_pages(c, ctl_with_whole(c, ctl_request(c, "state"), "at", at), &recording) &&
               (last == at || record_pages(c, ticks_request(c, at + 1, last), &recording));
        ctl_progress(c, "Exporting", last - start, to - start);
    }
    ctl_progress_end(c);
    viewer_page page = {.world = ctl_world(c), .recording = {recording.data, recording.size}};
    if (done && (recording.failed || !viewer_write_page(&page, out->stream)))
        done = ctl_out_of_memory(c);
    wire_buffer_free(&recording);
    return done;
}
