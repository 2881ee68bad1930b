#include "clients/tools/ctl/matches.h"

#include "clients/tools/ctl/session.h"
#include "clients/tools/relay/archive.h"
#include "proto/base/words.h"

#include <sys/stat.h>

#define PAGE_WORLDS 1000

static bool is_folder(const char *path)
{
    struct stat found;
    return path && stat(path, &found) == 0 && S_ISDIR(found.st_mode);
}

bool selects_matches(const ctl *c)
{
    for (const option_group *group = option_groups; group->options; group++)
        for (const ctl_option *option = group->options; option->name; option++)
            if (group->trait == CTL_MATCHES && ctl_switch(c, option->name))
                return true;
    return is_folder(c->file);
}

/* ---- The selection, as a `worlds` request ---- */

static bool add_label(ctl *c, json_t *request, const char *text)
{
    const char *equals = strchr(text, '=');
    if (!equals || equals == text)
        return ctl_misuse(c, "--label takes NAME=VALUE or NAME~=WORD, not '%s'", text);
    bool is_word = equals[-1] == '~';
    json_t *labels = json_object_get(request, is_word ? "label_words" : "labels");
    size_t length = (size_t)(equals - text) - is_word;
    if (json_object_getn(labels, text, length))
        return ctl_misuse(c, "--label names %.*s twice", (int)length, text);
    return json_object_setn_new_nocheck(labels, text, length, json_string_nocheck(equals + 1)) ==
               0 ||
           ctl_out_of_memory(c);
}

static json_t *read_selection(ctl *c)
{
    uint64_t since_ms = 0, until_ms = INT64_MAX;
    if (!ctl_time(c, "since", 0, &since_ms) || !ctl_time(c, "until", since_ms, &until_ms))
        return NULL;
    if (until_ms <= since_ms) {
        ctl_misuse(c, "--until must be after --since; a day means the moment at which it starts");
        return NULL;
    }
    json_t *request = ctl_with_whole(c, ctl_bare_request(c, "worlds"), "limit", PAGE_WORLDS);
    request =
        ctl_with_whole(c, ctl_with_whole(c, request, "since_ms", since_ms), "until_ms", until_ms);
    request =
        ctl_with(c, ctl_with(c, request, "labels", json_object()), "label_words", json_object());
    if (ctl_switch(c, "finished"))
        request = ctl_with(c, request, "finished", json_true());
    for (size_t i = 0; request && ctl_nth_value(c, "label", i); i++) {
        if (!add_label(c, request, ctl_nth_value(c, "label", i))) {
            json_decref(request);
            return NULL;
        }
    }
    return request;
}

/* ---- Sources ---- */

static bool add_page(ctl *c, json_t *reply, void *matches)
{
    return json_array_extend(matches, json_object_get(reply, "worlds")) == 0 ||
           ctl_out_of_memory(c);
}

static bool is_same_text(const char *a, const char *b)
{
    return strcmp(a, b) == 0;
}

static bool has_labels(const json_t *match, json_t *wanted,
                       bool (*fits)(const char *, const char *))
{
    const json_t *labels = json_object_get(match, "labels");
    const char *name;
    json_t *value;
    json_object_foreach (wanted, name, value)
        if (!json_object_get(labels, name) ||
            !fits(text_at(labels, name), json_string_value(value)))
            return false;
    return true;
}

static bool add_archived(ctl *c, const json_t *selection, json_t *matches)
{
    json_t *all, *match;
    collide_error error;
    if (archive_list(ctl_value(c, "archive"), whole_at(selection, "since_ms"),
                     whole_at(selection, "until_ms"), &all, &error))
        return ctl_refused(c, &error);
    bool has_room = true;
    size_t index;
    json_array_foreach (all, index, match)
        if ((!ctl_switch(c, "finished") || json_is_true(json_object_get(match, "finished"))) &&
            has_labels(match, json_object_get(selection, "labels"), is_same_text) &&
            has_labels(match, json_object_get(selection, "label_words"), text_has_words))
            has_room &= json_array_append(matches, match) == 0;
    json_decref(all);
    return has_room || ctl_out_of_memory(c);
}

static bool choose_source(ctl *c)
{
    const char *folder = ctl_value(c, "folder");
    int sources = !!c->file + !!folder + ctl_switch(c, "archive") + ctl_switch(c, "endpoint");
    if (sources > 1)
        return ctl_misuse(c, "choose one of a file, --folder, --archive and --endpoint");
    if (c->world)
        return ctl_misuse(c, "name one world, or select matches, but not both");
    c->file = folder ? folder : c->file;
    c->file_may_be_folder = true;
    return true;
}

/* ---- Order ---- */

static int compare_names(const void *a, const void *b)
{
    return strcmp(text_at(*(json_t *const *)a, "name"), text_at(*(json_t *const *)b, "name"));
}

static int compare_starts(const void *a, const void *b)
{
    uint64_t a_ms = whole_at(*(json_t *const *)a, "started_ms");
    uint64_t b_ms = whole_at(*(json_t *const *)b, "started_ms");
    return a_ms != b_ms ? (a_ms > b_ms) - (a_ms < b_ms) : compare_names(a, b);
}

/* A new array of those that began last, in order, after any that cannot be read. */
static json_t *latest_of(ctl *c, const json_t *matches, uint64_t wanted)
{
    size_t count = json_array_size(matches);
    json_t **sorted = calloc(count + 1, sizeof(json_t *)), *latest = json_array();
    bool has_room = sorted && latest;
    for (size_t i = 0; has_room && i < count; i++)
        sorted[i] = json_array_get(matches, i);
    if (has_room)
        qsort(sorted, count, sizeof(json_t *), compare_starts);
    for (size_t i = 0; has_room && i < count; i++)
        if (count - i <= wanted || json_object_get(sorted[i], "error"))
            has_room = json_array_append(latest, sorted[i]) == 0;
    free(sorted);
    if (has_room)
        return latest;
    json_decref(latest);
    ctl_out_of_memory(c);
    return NULL;
}

json_t *list_matches(ctl *c, bool by_time)
{
    uint64_t last = UINT64_MAX;
    if (!choose_source(c) || !ctl_whole(c, "last", 1, INT64_MAX, &last))
        return NULL;
    json_t *request = read_selection(c), *matches = json_array(), *listed = NULL;
    if (request &&
        (ctl_switch(c, "archive") ? add_archived(c, request, matches)
                                  : ctl_pages(c, json_incref(request), add_page, matches)))
        listed =
            by_time || ctl_switch(c, "last") ? latest_of(c, matches, last) : json_incref(matches);
    json_decref(request);
    json_decref(matches);
    return listed;
}
