/* export and salvage. */
#include "clients/tools/ctl/export.h"

#include "clients/c/decode.h"
#include "clients/c/json.h"
#include "clients/tools/ctl/commands.h"
#include "clients/tools/ctl/events.h"
#include "clients/tools/ctl/session.h"

#include <inttypes.h>
#include <strings.h>
#include <unistd.h>

static bool write_ticks(ctl *c, json_t *reply, void *stream)
{
    json_t *tick;
    size_t index;
    json_array_foreach (json_object_get(reply, "ticks"), index, tick)
        if (!print_json(c, stream, tick))
            return false;
    ctl_page_progress(c, "Exporting", reply);
    return true;
}

static bool export_json_lines(ctl *c, export_range *range, const output *out)
{
    return ctl_pages(c, ctl_ticks_request(c, "ticks", range->from, range->to), write_ticks,
                     out->stream);
}

static bool write_events(ctl *c, json_t *reply, void *printer)
{
    json_t *tick;
    size_t index;
    json_array_foreach (json_object_get(reply, "ticks"), index, tick)
        if (!print_events(c, printer, tick))
            return false;
    ctl_page_progress(c, "Exporting", reply);
    return true;
}

static bool export_csv(ctl *c, export_range *range, const output *out)
{
    const char *name = ctl_value(c, "table");
    if (name && strcmp(name, "events") != 0)
        return export_csv_table(c, range, out);
    event_printer printer = {.rows = {.style = TABLE_CSV, .out = out->stream}, .hits = true};
    table_name_columns(&printer.rows, split_words(EVENT_COLUMNS));
    json_t *request =
        with_event_lists(c, ctl_ticks_request(c, "ticks", range->from, range->to), &printer);
    return table_finish(c, &printer.rows, ctl_pages(c, request, write_events, &printer), NULL);
}

/* ---- World files ---- */

typedef struct copied_range {
    uint64_t from, to;
    char damage[512];
} copied_range;

/* The pages are megabytes of bin, so they are read as msgpack and not through ctl_pages(). */
static bool download(ctl *c, json_t *request, const output *out, copied_range *copied)
{
    bool done = request && ctl_client(c);
    if (done && isatty(fileno(out->stream)))
        done = ctl_misuse(c, "a world file is not text; name a file with --output");
    for (bool more = true; done && more;) {
        collide_error error;
        const wire_value *page = ctl_interrupted() ? NULL : ctl_try_raw(c, request, &error);
        if (!page) {
            done = !ctl_interrupted() && ctl_refused(c, &error);
            break;
        }
        wire_bytes data;
        double share;
        if (wire_get(page, "data") && wire_as_bytes(wire_get(page, "data"), &data) && data.size)
            fwrite(data.data, 1, data.size, out->stream);
        if (wire_get(page, "progress") && wire_as_number(wire_get(page, "progress"), &share))
            ctl_progress(c, "Copying", (uint64_t)(share * 1000), 1000);
        *copied = (copied_range){.from = reply_whole(page, "from"), .to = reply_whole(page, "to")};
        reply_text(page, "damage", copied->damage, sizeof copied->damage);
        more = wire_get(page, "next") != NULL;
        request = ctl_with(c, request, "cursor", wire_to_json(wire_get(page, "next")));
        done = request != NULL;
    }
    json_decref(request);
    return done;
}

static bool export_world(ctl *c, export_range *range, const output *out)
{
    copied_range copied;
    return download(c, ctl_ticks_request(c, "export", range->from, range->to), out, &copied);
}

bool export_match(ctl *c, const char *name, const char *uid, FILE *stream)
{
    copied_range copied;
    json_t *request = ctl_with(c, ctl_bare_request(c, "export"), "world", json_string(name));
    return download(c, ctl_with(c, request, "uid", json_string(uid)), &(output){.stream = stream},
                    &copied);
}

/* ---- export ---- */

typedef struct export_format {
    const char *option, *ending;
    bool (*write)(ctl *c, export_range *range, const output *out);
} export_format;

static const export_format formats[] = {
    {"json", ".jsonl", export_json_lines}, {"csv", ".csv", export_csv},
    {"sqlite", ".sqlite", export_sqlite},  {"world-file", ".db", export_world},
    {"html", ".html", export_html},
};

static const export_format *choose_format(ctl *c)
{
    const char *path = ctl_value(c, "output"), *ending = path ? strrchr(path, '.') : NULL;
    const export_format *named = NULL, *implied = !path || strcmp(path, "-") == 0 ? formats : NULL;
    size_t switches = 0;
    for (const export_format *format = formats; format < formats + COUNT_OF(formats); format++) {
        if (ctl_switch(c, format->option)) {
            named = format;
            switches++;
        }
        if (ending && strcasecmp(ending, format->ending) == 0)
            implied = format;
    }
    const export_format *format = named ? named : implied;
    if (switches > 1)
        ctl_misuse(c, "choose one format");
    else if (!format)
        ctl_misuse(c, "the ending of %s names no format; see collidectl export --help", path);
    else if (ctl_switch(c, "table") && format->write != export_csv)
        ctl_misuse(c, "--table goes with --csv");
    return c->misused ? NULL : format;
}

/* An export makes many requests, and between them another match may take the world's name. */
static bool is_still(ctl *c, const char *uid)
{
    json_t *reply = ctl_call(c, ctl_with(c, ctl_request(c, "resolve"), "uid", json_string(uid)));
    bool same = reply != NULL;
    json_decref(reply);
    return same;
}

static bool write_export(ctl *c, const export_format *format, const char *uid)
{
    export_range range;
    if (!ctl_range(c, &range.from, &range.to))
        return false;
    if (range.to < range.from)
        return ctl_fail(c, "%s has no recorded tick in that range", c->world);
    output out;
    if (!output_close(c, &out,
                      output_open(c, &out) && format->write(c, &range, &out) && is_still(c, uid)))
        return false;
    if (out.path)
        ctl_note("Wrote ticks %" PRIu64 " to %" PRIu64 " of %s to %s", range.from, range.to,
                 c->world, out.path);
    return true;
}

static bool run_export(ctl *c)
{
    const export_format *format = choose_format(c);
    json_t *world = format ? ctl_call(c, ctl_request(c, "resolve")) : NULL;
    bool done = world && write_export(c, format, text_at(world, "uid"));
    json_decref(world);
    return done;
}

const ctl_command export_command = {
    .name = "export",
    .summary = "Write a range of ticks for other tools, or for a bug report",
    .details = "The output's ending chooses the format, unless an option does. With no --output "
               "it writes to standard output, by default as JSON Lines.",
    .example = "export dungeon --from 30 --to 60 --output bug.db",
    .traits = CTL_READS | CTL_RANGE,
    .options =
        (const ctl_option[]){
            {"output", "FILE", "Where to write"},
            {"json", NULL, "JSON Lines (.jsonl): each tick whole"},
            {"csv", NULL, "CSV (.csv): the events, or the --table"},
            {"sqlite", NULL, "SQLite (.sqlite): the tables of sql, as plain tables"},
            {"world-file", NULL, "A self-contained world file (.db), which every command can read"},
            {"html", NULL, "The viewer and the ticks as one page (.html), which needs no server"},
            {"table", "NAME", "For CSV: events, or one of the tables of sql"},
            FORCE_OPTION,
            {0}},
    .run = run_export,
};

static bool run_salvage(ctl *c)
{
    if (!ctl_value(c, "output"))
        return ctl_misuse(c, "name the new file with --output");
    /* A damaged file may not know its own range, so only what was given is sent. */
    json_t *request = ctl_with(c, ctl_request(c, "export"), "salvage", json_true());
    request = with_moment(c, with_moment(c, request, "from"), "to");
    output out;
    copied_range copied = {0};
    bool done = output_open(c, &out) && download(c, json_incref(request), &out, &copied);
    json_decref(request);
    if (!output_close(c, &out, done))
        return false;
    ctl_note("Copied ticks %" PRIu64 " to %" PRIu64 " to %s", copied.from, copied.to,
             ctl_value(c, "output"));
    if (*copied.damage)
        ctl_note(
            "It stops there: %s. For any sound ticks beyond, salvage again with --from %" PRIu64
            ".",
            copied.damage, copied.to + 2);
    return true;
}

const ctl_command salvage_command = {
    .name = "salvage",
    .summary = "Copy the sound ticks out of a damaged world file",
    .details = "The copy starts at the first sound tick and stops before the next damage. The "
               "damaged file is not changed.",
    .example = "salvage collided-data/dungeon.db --output sound.db",
    .traits = CTL_READS | CTL_RANGE,
    .options = (const ctl_option[]){{"output", "FILE", "The new world file"}, FORCE_OPTION, {0}},
    .run = run_salvage,
};
