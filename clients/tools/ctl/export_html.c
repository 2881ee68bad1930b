/* export --html: the viewer's page with a recording inside it. That is the daemon's own replies to
 * the reads that the page makes, each after its operation's name. */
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
        wire_put_text(recording, text_at(request, "op"));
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

static json_t *flagged(ctl *c, json_t *request, const char *flag)
{
    return ctl_with(c, request, flag, json_true());
}

/* The world's other labels may name its players, and the page has no use for them. */
static bool record_world(ctl *c, uint64_t *first_tick, wire_buffer *recording)
{
    json_t *name = json_string_nocheck(ctl_world(c));
    json_t *reply = ctl_call(c, ctl_with(c, ctl_bare_request(c, "worlds"), "name", name));
    if (!reply)
        return false;
    json_t *world = json_array_get(json_object_get(reply, "worlds"), 0);
    json_t *labels = json_object_get(world, "labels"), *value;
    const char *label;
    void *next;
    json_object_foreach_safe(labels, next, label, value) if (strcmp(label, "y_axis") != 0)
        json_object_del(labels, label);
    *first_tick = whole_at(world, "first_tick");
    wire_put_text(recording, "worlds");
    wire_put_json(recording, reply);
    json_decref(reply);
    return true;
}

static bool record_index(ctl *c, uint64_t from, uint64_t to, wire_buffer *recording)
{
    uint64_t first_tick;
    if (!record_world(c, &first_tick, recording))
        return false;
    /* A contact that ends in the first tick last held in the one before. */
    uint64_t before = from > first_tick && from > 1 ? from - 1 : from;
    return record_pages(c, flagged(c, ctl_ticks_request(c, "lives", from, to), "present"),
                        recording) &&
           record_pages(c, flagged(c, ctl_ticks_request(c, "marks", from, to), "positions"),
                        recording) &&
           record_pages(c, ctl_ticks_request(c, "contacts", before, to), recording);
}

static bool record_ticks(ctl *c, uint64_t from, uint64_t to, wire_buffer *recording)
{
    json_t *state = flagged(c, ctl_with_whole(c, ctl_request(c, "state"), "at", from), "before");
    if (!record_pages(c, state, recording))
        return false;
    json_t *want = json_pack("[sssssssssssssssss]", "time_ms", "moved", "begin", "end", "despawned",
                             "spawned", "changed", "cells", "velocities", "continue", "hits",
                             "crushed", "ground", "paths", "commands", "queries", "results");
    json_t *ticks = ctl_with(c, ctl_ticks_request(c, "ticks", from, to), "want", want);
    return record_pages(c, flagged(c, ticks, "packed"), recording);
}

bool export_html(ctl *c, export_range *range, const output *out)
{
    uint64_t from = range->from, to = range->to;
    wire_buffer recording = {0};
    bool done = record_index(c, from, to, &recording);
    for (uint64_t at = from; done && at <= to; at += KEYFRAME_TICKS) {
        uint64_t last = to - at >= KEYFRAME_TICKS ? at + KEYFRAME_TICKS - 1 : to;
        done = record_ticks(c, at, last, &recording);
        ctl_progress(c, "Exporting", last - from, to - from);
    }
    ctl_progress_end(c);
    viewer_page page = {.world = ctl_world(c),
                        .source = "recording",
                        .place = "",
                        .recording = {recording.data, recording.size}};
    if (done && (recording.failed || !viewer_write_page(&page, out->stream)))
        done = ctl_out_of_memory(c);
    wire_buffer_free(&recording);
    return done;
}
