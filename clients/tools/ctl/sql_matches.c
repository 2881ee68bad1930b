#include "clients/tools/ctl/sql_matches.h"

#include "clients/tools/ctl/export.h"
#include "clients/tools/ctl/matches.h"
#include "clients/tools/ctl/session.h"
#include "clients/tools/ctl/table.h"
#include "clients/tools/relay/archive.h"
#include "store/sqlite/store.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <unistd.h>

/* A match's rows are held until it has answered in full, so that it can be asked again or passed
 * over. Past this many they are handed on, and a failure ends the command. */
#define MAX_HELD_ROWS 100000

typedef struct survey {
    ctl *c;
    const json_t *request;
    sql_page_taker *take;
    void *context;

    /* Copies of matches are put in a temporary folder, which a private daemon serves. */
    ctl local;
    char folder[PATH_MAX];

    /* Of the match that is being asked. */
    const json_t *match;
    json_t *held;
    size_t rows;
    collide_error error;
} survey;

/* REFUSED leaves the reason in `error`, and FAILED has been reported. */
typedef enum outcome { ANSWERED, REFUSED, FAILED } outcome;

void lift_sql_deadline(ctl *c)
{
    static const char *const no_deadline[] = {"--sql-seconds", "1000000", NULL};
    c->daemon_arguments = no_deadline;
    c->waits_for_ever = c->file || ctl_switch(c, "folder");
}

/* ---- One match ---- */

static bool prepend(json_t *list, json_t *first, json_t *second)
{
    bool added = json_array_insert_new(list, 0, second) == 0;
    return (json_array_insert_new(list, 0, first) == 0) && added;
}

static bool hold_page(survey *run, json_t *reply)
{
    json_t *name = json_object_get(run->match, "name"), *uid = json_object_get(run->match, "uid");
    json_t *rows = json_object_get(reply, "rows"), *row;
    bool has_room =
        prepend(json_object_get(reply, "columns"), json_string("world"), json_string("uid")) &&
        prepend(json_object_get(reply, "types"), json_string("TEXT"), json_string("TEXT")) &&
        json_array_append(run->held, reply) == 0;
    size_t index;
    if (json_is_null(uid))
        json_array_clear(rows); /* it is asked only for its columns */
    json_array_foreach (rows, index, row)
        has_room = has_room && prepend(row, json_incref(name), json_incref(uid));
    run->rows += json_array_size(rows);
    return has_room || ctl_out_of_memory(run->c);
}

static bool hand_on(survey *run)
{
    json_t *reply;
    size_t index;
    json_array_foreach (run->held, index, reply)
        if (!run->take(run->c, reply, run->context))
            return false;
    json_array_clear(run->held);
    return true;
}

static outcome ask(survey *run, ctl *daemon, const char *name)
{
    json_t *request = ctl_with(run->c, json_deep_copy(run->request), "world", json_string(name));
    request = ctl_with(run->c, request, "uid", json_incref(json_object_get(run->match, "uid")));
    outcome result = request && ctl_client(daemon) ? ANSWERED : FAILED;
    json_array_clear(run->held);
    run->rows = 0;
    for (bool more = true; more && result == ANSWERED;) {
        json_t *reply = ctl_try(daemon, json_incref(request), &run->error);
        json_t *next = json_object_get(reply, "next");
        more = next != NULL;
        if (!reply)
            result = REFUSED;
        else if (ctl_interrupted() || !hold_page(run, reply) ||
                 (more && json_object_set(request, "cursor", next) != 0) ||
                 ((!more || run->rows > MAX_HELD_ROWS) && !hand_on(run)))
            result = FAILED;
        json_decref(reply);
    }
    json_decref(request);
    return result;
}

/* ---- Copies ---- */

static bool make_folder(survey *run)
{
    const char *parent = getenv("TMPDIR");
    if (*run->folder)
        return true;
    snprintf(run->folder, sizeof run->folder, "%s/collidectl-XXXXXX",
             parent && *parent ? parent : "/tmp");
    if (!mkdtemp(run->folder)) {
        *run->folder = '\0';
        return ctl_fail(run->c, "cannot make a temporary folder: %s", strerror(errno));
    }
    run->local = (ctl){.command = run->c->command,
                       .options = run->c->options,
                       .file = run->folder,
                       .file_may_be_folder = true};
    lift_sql_deadline(&run->local);
    return true;
}

static outcome copy_from_daemon(survey *run, const char *path)
{
    const char *name = text_at(run->match, "name");
    ctl_note("%s needs longer than the daemon allows, so it is being copied here.", name);
    FILE *stream = fopen(path, "wbe");
    bool copied = stream && export_match(run->c, name, text_at(run->match, "uid"), stream);
    bool written = stream && !ferror(stream);
    if ((stream && fclose(stream) != 0) || !written)
        copied = ctl_fail(run->c, "cannot write %s: %s", path, strerror(errno));
    return copied ? ANSWERED : FAILED;
}

static outcome copy_from_archive(survey *run, const char *path)
{
    return archive_fetch(ctl_value(run->c, "archive"), text_at(run->match, "uid"), UINT64_MAX, path,
                         NULL, &run->error)
               ? REFUSED
               : ANSWERED;
}

static outcome ask_a_copy(survey *run, outcome (*copy)(survey *, const char *path))
{
    char path[PATH_MAX + sizeof "/copy.db"];
    if (!make_folder(run))
        return FAILED;
    snprintf(path, sizeof path, "%s/copy.db", run->folder);
    outcome result = copy(run, path);
    if (result == ANSWERED)
        result = ask(run, &run->local, "copy");
    unlink(path);
    return result;
}

static outcome make_empty_world(survey *run, const char *path)
{
    store_settings settings = {.tick_rate = 1, .precision = 1};
    return store_create(path, &settings, NULL, 0, NULL, &run->error) ? REFUSED : ANSWERED;
}

/* With no match, --then still needs the statement's columns, and an empty world gives them. */
static bool ask_for_columns(survey *run)
{
    json_t *nobody = json_pack("{ss sn}", "name", "", "uid");
    run->match = nobody;
    outcome result = nobody ? ask_a_copy(run, make_empty_world) : FAILED;
    if (!nobody)
        ctl_out_of_memory(run->c);
    json_decref(nobody);
    return result == ANSWERED || (result == REFUSED && ctl_refused(run->c, &run->error));
}

/* ---- All of them ---- */

static outcome ask_match(survey *run)
{
    const json_t *unreadable = json_object_get(run->match, "error");
    run->rows = 0;
    if (unreadable) {
        error_write(&run->error, COLLIDE_STORAGE, "%s", text_at(unreadable, "message"));
        return REFUSED;
    }
    if (ctl_switch(run->c, "archive"))
        return ask_a_copy(run, copy_from_archive);
    outcome result = ask(run, run->c, text_at(run->match, "name"));
    bool is_too_slow = result == REFUSED && run->error.code == COLLIDE_BUSY && !run->c->file;
    return is_too_slow && run->rows <= MAX_HELD_ROWS ? ask_a_copy(run, copy_from_daemon) : result;
}

/* False if the fault is not this match's alone. */
static bool pass_over(survey *run, size_t *unread)
{
    const collide_error *error = &run->error;
    bool is_gone = error->code == COLLIDE_NO_WORLD ||
                   (error->code == COLLIDE_CONFLICT && strcmp(error->path, "uid") == 0);
    if (ctl_interrupted())
        return false;
    if (run->rows > MAX_HELD_ROWS || !(is_gone || error->code == COLLIDE_STORAGE))
        return ctl_refused(run->c, error);
    json_t *reason = json_string_nocheck(is_gone ? "it has just been dropped" : error->message);
    ctl_note("Leaving out %s: %s", phrase_at(run->match, "name").text, phrase_of(reason).text);
    json_decref(reason);
    *unread += !is_gone;
    return true;
}

static bool is_fuller(const json_t *copy, const json_t *other)
{
    bool is_finished = json_is_true(json_object_get(copy, "finished"));
    if (is_finished != json_is_true(json_object_get(other, "finished")))
        return is_finished;
    return whole_at(copy, "tick") > whole_at(other, "tick");
}

/* Copies of a match share its uid, and it must count once. Takes over `listed`. */
static json_t *without_copies(ctl *c, json_t *listed)
{
    json_t *by_uid = json_object(), *matches = json_array(), *match;
    bool has_room = true;
    size_t i;
    json_array_foreach (listed, i, match) {
        const json_t *other = json_object_get(by_uid, text_at(match, "uid"));
        if (!json_object_get(match, "error") && (!other || is_fuller(match, other)))
            has_room &= json_object_set(by_uid, text_at(match, "uid"), match) == 0;
    }
    json_array_foreach (listed, i, match) {
        const json_t *best = json_object_get(by_uid, text_at(match, "uid"));
        if (!best || best == match || json_object_get(match, "error"))
            has_room &= json_array_append(matches, match) == 0;
        else
            ctl_note("Leaving out %s: it is a copy of %s", phrase_at(match, "name").text,
                     phrase_at(best, "name").text);
    }
    json_decref(by_uid);
    json_decref(listed);
    if (has_room)
        return matches;
    json_decref(matches);
    ctl_out_of_memory(c);
    return NULL;
}

bool sql_on_matches(ctl *c, const json_t *request, sql_page_taker *take, void *context,
                    size_t *unread)
{
    json_t *listed = list_matches(c, true), *matches = listed ? without_copies(c, listed) : NULL;
    survey run = {
        .c = c, .request = request, .take = take, .context = context, .held = json_array()};
    bool going = matches != NULL;
    if (going && json_array_size(matches) == 0) {
        ctl_note("No match is selected.");
        going = !ctl_switch(c, "then") || ask_for_columns(&run);
    }
    for (size_t i = 0; going && i < json_array_size(matches); i++) {
        run.match = json_array_get(matches, i);
        outcome result = ask_match(&run);
        going = result == ANSWERED || (result == REFUSED && pass_over(&run, unread));
        if (ctl_switch(c, "then") || !isatty(STDOUT_FILENO))
            ctl_progress(c, "Asking", i + 1, json_array_size(matches));
    }
    ctl_progress_end(c);
    ctl_disconnect(&run.local);
    if (*run.folder)
        rmdir(run.folder);
    json_decref(run.held);
    json_decref(matches);
    return going;
}
