#include "clients/tools/ctl/events.h"

#include "clients/tools/ctl/bodies.h"
#include "proto/base/array.h"

#include <inttypes.h>
#include <unistd.h>

#define LABEL_WIDTH 14

typedef struct event_list {
    const char *key, *event;
    const char *colour;         /* SGR parameters */
    const char *first, *second; /* the fields that name its bodies */
} event_list;

static const event_list event_lists[] = {
    {"end", "end", "31", "a", "b"},           {"begin", "begin", "32", "a", "b"},
    {"continue", "continue", "33", "a", "b"}, {"hits", "hit", "36", "id", "other"},
    {"crushed", "crushed", "1;31", "", NULL}, /* bare ids */
    {"marks", "mark", "35", NULL, NULL},
};

event_printer event_printer_for(const ctl *c)
{
    const char *no_colour = getenv("NO_COLOR");
    return (event_printer){.rows = table_for(c, EVENT_COLUMNS),
                           .continues = ctl_switch(c, "continues"),
                           .hits = ctl_switch(c, "hits"),
                           .colour = isatty(STDOUT_FILENO) && !(no_colour && *no_colour)};
}

static bool shows(const event_printer *printer, const event_list *list)
{
    if (strcmp(list->key, "continue") == 0)
        return printer->continues;
    return printer->hits || strcmp(list->key, "hits") != 0;
}

json_t *with_event_lists(ctl *c, json_t *request, const event_printer *printer)
{
    bool filtered = json_object_get(request, "body") || json_object_get(request, "pair") ||
                    json_object_get(request, "layer");
    /* New and changed bodies bring their tags, which saves asking for them. */
    json_t *want = split_words(filtered ? "" : "spawned changed");
    for (size_t i = 0; i < COUNT_OF(event_lists); i++)
        if (shows(printer, &event_lists[i]))
            json_array_append_new(want, json_string(event_lists[i].key));
    return ctl_with(c, request, "want", want);
}

static json_t *body_of(json_t *entry, const char *field)
{
    return !field ? NULL : *field ? json_object_get(entry, field) : entry;
}

static uint64_t id_of(const json_t *body)
{
    return (uint64_t)json_integer_value(body);
}

static void refresh_tags(ctl *c, const json_t *tick)
{
    json_t *entry;
    size_t index;
    json_array_foreach (json_object_get(tick, "spawned"), index, entry)
        note_tag(c, whole_at(entry, "id"), json_object_get(entry, "tag"));
    json_array_foreach (json_object_get(tick, "changed"), index, entry)
        note_tag(c, whole_at(entry, "id"), json_object_get(entry, "tag"));
    if (json_object_get(tick, "spawned"))
        return;
    /* An id may have been given to another body since it was last seen. */
    json_array_foreach (json_object_get(tick, "begin"), index, entry) {
        forget_tag(c, whole_at(entry, "a"));
        forget_tag(c, whole_at(entry, "b"));
    }
}

static bool learn_tags_in(ctl *c, const event_printer *printer, const json_t *tick)
{
    refresh_tags(c, tick);
    json_t *ids = json_array(), *entry;
    size_t index;
    for (const event_list *list = event_lists; list < event_lists + COUNT_OF(event_lists); list++) {
        if (!shows(printer, list))
            continue;
        json_array_foreach (json_object_get(tick, list->key), index, entry) {
            json_array_append(ids, body_of(entry, list->first));
            json_array_append(ids, body_of(entry, list->second));
            json_array_extend(ids, json_object_get(entry, "bodies"));
        }
    }
    bool learnt = learn_tags(c, ids, whole_at(tick, "tick"));
    json_decref(ids);
    return learnt;
}

static void print_detail(const json_t *entry, const char *key, const char *before)
{
    json_t *value = json_object_get(entry, key);
    if (value && !json_is_null(value) && !(json_is_integer(value) && id_of(value) == 0))
        printf("  %s%s", before, phrase_of(value).text);
}

static void print_body(const ctl *c, const json_t *body, bool last)
{
    if (!body)
        return;
    label name = label_of(c, id_of(body));
    size_t width = text_width(name.text);
    printf("  %s%*s", name.text, width < LABEL_WIDTH && !last ? (int)(LABEL_WIDTH - width) : 0, "");
}

static void print_line(const ctl *c, const event_printer *printer, uint64_t tick,
                       const event_list *list, json_t *entry)
{
    printf("%7" PRIu64 "  ", tick);
    if (printer->colour)
        printf("\033[%sm%-8s\033[0m", list->colour, list->event);
    else
        printf("%-8s", list->event);
    print_body(c, body_of(entry, list->first), !list->second);
    print_body(c, body_of(entry, list->second), false);
    json_t *body;
    size_t index;
    json_array_foreach (json_object_get(entry, "bodies"), index, body)
        print_body(c, body, false);
    static const char *const details[][2] = {
        {"reason", ""},    {"normal", "normal "}, {"depth", "depth "}, {"point", "at "},
        {"time", "time "}, {"cell", "cell "},     {"since", "since "}, {"velocity", "velocity "},
        {"type", ""},      {"data", ""},
    };
    for (size_t i = 0; i < COUNT_OF(details); i++)
        print_detail(entry, details[i][0], details[i][1]);
    putchar('\n');
}

static json_t *event_row(const ctl *c, uint64_t tick, const event_list *list, json_t *entry,
                         bool flat)
{
    json_t *a = body_of(entry, list->first), *b = body_of(entry, list->second);
    json_t *row = json_pack("{sI ss sO* sO* sO* sO*}", "tick", (json_int_t)tick, "event",
                            list->event, "a", a, "a_tag", a ? tag_of(c, id_of(a)) : NULL, "b", b,
                            "b_tag", b ? tag_of(c, id_of(b)) : NULL);
    json_object_update_missing(row, entry);
    json_object_del(row, "id");
    json_object_del(row, "other");
    if (flat) {
        json_t *normal = json_object_get(entry, "normal"), *point = json_object_get(entry, "point");
        json_object_set(row, "normal_x", json_array_get(normal, 0));
        json_object_set(row, "normal_y", json_array_get(normal, 1));
        json_object_set(row, "x", json_array_get(point, 0));
        json_object_set(row, "y", json_array_get(point, 1));
    }
    return row;
}

bool print_events(ctl *c, event_printer *printer, const json_t *tick)
{
    if (!learn_tags_in(c, printer, tick))
        return false;
    uint64_t number = whole_at(tick, "tick");
    table_style style = printer->rows.style;
    for (const event_list *list = event_lists; list < event_lists + COUNT_OF(event_lists); list++) {
        json_t *entries = shows(printer, list) ? json_object_get(tick, list->key) : NULL, *entry;
        size_t index;
        json_array_foreach (entries, index, entry) {
            if (style == TABLE_TEXT) {
                print_line(c, printer, number, list, entry);
                printer->rows.rows++;
            } else {
                table_add(&printer->rows, event_row(c, number, list, entry, style == TABLE_CSV));
            }
        }
    }
    return true;
}
