/* Worlds can part and meet again, so the hashes are compared in order and not by halving. */
#include "clients/c/json.h"
#include "clients/tools/ctl/commands.h"
#include "clients/tools/ctl/session.h"
#include "clients/tools/ctl/table.h"

#include <inttypes.h>

#define WINDOW_TICKS 4096
#define ROWS_SHOWN 20
#define CELL_BYTES 60

typedef struct side {
    ctl run; /* each has its own connection, as either may be a file */
    const char *name;
    uint64_t from, to;
    json_t *hashes;
    json_t *state; /* bodies and contacts, by a name such as "body 7" */
} side;

static bool gather_hashes(ctl *c, json_t *reply, void *hashes)
{
    return json_array_extend(hashes, json_object_get(reply, "ticks")) == 0 || ctl_out_of_memory(c);
}

static bool read_hashes(side *s, uint64_t from, uint64_t to)
{
    ctl *c = &s->run;
    json_array_clear(s->hashes);
    json_t *request = ctl_with(c, ctl_ticks_request(c, "ticks", from, to), "want", json_array());
    return ctl_pages(c, request, gather_hashes, s->hashes) &&
           (json_array_size(s->hashes) == to - from + 1 ||
            ctl_fail(c, "%s changed while it was being read", s->name));
}

/* `parting` is 0 if they never part. */
static bool find_parting(ctl *c, side sides[2], uint64_t from, uint64_t to, uint64_t *parting)
{
    *parting = 0;
    for (uint64_t start = from; start <= to && !*parting; start += WINDOW_TICKS) {
        uint64_t end = to - start < WINDOW_TICKS ? to : start + WINDOW_TICKS - 1;
        if (!read_hashes(&sides[0], start, end) || !read_hashes(&sides[1], start, end))
            return false;
        for (uint64_t i = 0; start + i <= end && !*parting; i++)
            if (strcmp(text_at(json_array_get(sides[0].hashes, i), "hash"),
                       text_at(json_array_get(sides[1].hashes, i), "hash")) != 0)
                *parting = start + i;
        ctl_progress(c, "Comparing", end - from, to - from);
    }
    ctl_progress_end(c);
    return true;
}

static bool index_state(ctl *c, json_t *reply, void *state)
{
    char name[64];
    json_t *entry;
    size_t index;
    int failures = 0;
    json_array_foreach (json_object_get(reply, "bodies"), index, entry) {
        snprintf(name, sizeof name, "body %" PRIu64, whole_at(entry, "id"));
        failures |= json_object_set(state, name, entry);
    }
    json_array_foreach (json_object_get(reply, "contacts"), index, entry) {
        snprintf(name, sizeof name, "contact %" PRIu64 " %" PRIu64, whole_at(entry, "a"),
                 whole_at(entry, "b"));
        failures |= json_object_set_new(
            state, name, json_pack("{sO}", "since", json_object_get(entry, "since")));
    }
    return !failures || ctl_out_of_memory(c);
}

static void add_difference(json_t *rows, const char *name, json_t *tag, const char *field,
                           json_t *first, json_t *second)
{
    json_array_append_new(rows, json_pack("{ss sO? ss sO? sO?}", "what", name, "tag", tag, "field",
                                          field, "first", first, "second", second));
}

static void compare_fields(json_t *rows, const char *name, json_t *first, json_t *second)
{
    json_t *tag = json_object_get(first ? first : second, "tag"), *value;
    const char *field;
    if (!first || !second) {
        add_difference(rows, name, tag, "exists", json_boolean(first), json_boolean(second));
        return;
    }
    json_object_foreach (first, field, value)
        if (!json_equal(value, json_object_get(second, field)))
            add_difference(rows, name, tag, field, value, json_object_get(second, field));
    json_object_foreach (second, field, value)
        if (!json_object_get(first, field))
            add_difference(rows, name, tag, field, NULL, value);
}

static bool compare_states(side sides[2], uint64_t tick, json_t *rows)
{
    for (side *s = sides; s < sides + 2; s++) {
        json_t *request = ctl_with_whole(&s->run, ctl_request(&s->run, "state"), "at", tick);
        if (!ctl_pages(&s->run, request, index_state, s->state))
            return false;
    }
    const char *name;
    json_t *entry;
    json_object_foreach (sides[0].state, name, entry)
        compare_fields(rows, name, entry, json_object_get(sides[1].state, name));
    json_object_foreach (sides[1].state, name, entry)
        if (!json_object_get(sides[0].state, name))
            compare_fields(rows, name, NULL, entry);
    return true;
}

static bool is_long(const json_t *value)
{
    wire_buffer text = {0};
    write_json(value, &text);
    bool is_too_long = text.size > CELL_BYTES;
    wire_buffer_free(&text);
    return is_too_long;
}

/* Moves both values to the first part in which they differ, and adds its name to `path`. False
 * unless they are two maps or two lists, and both have that part. */
static bool enter_difference(json_t **first, json_t **second, wire_buffer *path)
{
    const char *key;
    json_t *part, *other;
    size_t index;
    json_object_foreach (*first, key, part) {
        if ((other = json_object_get(*second, key)) && !json_equal(part, other)) {
            buffer_append(path, ".");
            buffer_append(path, key);
            *first = part, *second = other;
            return true;
        }
    }
    json_array_foreach (*first, index, part) {
        if ((other = json_array_get(*second, index)) && !json_equal(part, other)) {
            char place[24];
            snprintf(place, sizeof place, "[%zu]", index);
            buffer_append(path, place);
            *first = part, *second = other;
            return true;
        }
    }
    return false;
}

/* Exactly, since the least difference matters here. A field at its default is not sent. */
static json_t *value_cell(const json_t *value)
{
    wire_buffer text = {0};
    write_json(value, &text);
    json_t *cell = json_is_null(value)      ? json_string("default")
                   : text.size > CELL_BYTES ? json_string("(too long; see --json)")
                                            : json_string_nocheck(buffer_text(&text));
    wire_buffer_free(&text);
    return cell;
}

/* Of an outline or a map that is too long to show, it shows the first part that differs. */
static json_t *difference_cells(const json_t *row)
{
    json_t *first = json_object_get(row, "first"), *second = json_object_get(row, "second");
    wire_buffer path = {0};
    buffer_append(&path, text_at(row, "field"));
    while ((is_long(first) || is_long(second)) && enter_difference(&first, &second, &path))
        continue;
    json_t *cells = json_pack("[OOsoo]", json_object_get(row, "what"), json_object_get(row, "tag"),
                              buffer_text(&path), value_cell(first), value_cell(second));
    wire_buffer_free(&path);
    return cells;
}

static bool print_differences(ctl *c, const side sides[2], const json_t *rows)
{
    table t = table_for(c, NULL);
    table_name_columns(&t, json_pack("[sssoo]", "what", "tag", "field",
                                     json_string_nocheck(sides[0].name),
                                     json_string_nocheck(sides[1].name)));
    size_t count = json_array_size(rows);
    for (size_t i = 0; i < count && i < ROWS_SHOWN; i++)
        table_add(&t, difference_cells(json_array_get(rows, i)));
    bool printed = table_finish(
        c, &t, true, "Their bodies and contacts read the same, so their precision differs.");
    if (count > ROWS_SHOWN)
        printf("There are %zu more, which --json lists.\n", count - ROWS_SHOWN);
    return printed;
}

static bool compare(ctl *c, side sides[2], json_t *rows)
{
    uint64_t from = sides[0].from > sides[1].from ? sides[0].from : sides[1].from;
    uint64_t to = sides[0].to < sides[1].to ? sides[0].to : sides[1].to, parting;
    if (to < from)
        return ctl_fail(c, "%s and %s have no recorded tick in common", sides[0].name,
                        sides[1].name);
    if (!find_parting(c, sides, from, to, &parting) ||
        (parting && !compare_states(sides, parting, rows)))
        return false;
    if (ctl_switch(c, "json")) {
        json_t *result =
            json_pack("{sI sI so? sO}", "from", (json_int_t)from, "to", (json_int_t)to, "tick",
                      parting ? json_integer((json_int_t)parting) : NULL, "differences", rows);
        bool printed = print_json(c, stdout, result);
        json_decref(result);
        return printed && !parting;
    }
    if (!parting) {
        printf("They agree from tick %" PRIu64 " to %" PRIu64 "%s.\n", from, to,
               sides[0].to == sides[1].to ? "" : ", where one of them ends");
        return true;
    }
    if (parting == from)
        printf("They differ at tick %" PRIu64 ", the first compared.\n\n", parting);
    else
        printf("They part at tick %" PRIu64 ".\n\n", parting);
    print_differences(c, sides, rows);
    return false;
}

static bool run_diff(ctl *c)
{
    side sides[2];
    json_t *rows = json_array();
    bool done = true;
    for (size_t i = 0; i < 2; i++) {
        sides[i] = (side){
            .run = *c, .name = ctl_operand(c, i), .hashes = json_array(), .state = json_object()};
        choose_world(&sides[i].run, sides[i].name);
        done = done && ctl_range(&sides[i].run, &sides[i].from, &sides[i].to);
    }
    done = done && (rows ? compare(c, sides, rows) : ctl_out_of_memory(c));
    for (size_t i = 0; i < 2; i++) {
        c->misused |= sides[i].run.misused;
        ctl_disconnect(&sides[i].run);
        json_decref(sides[i].hashes);
        json_decref(sides[i].state);
    }
    json_decref(rows);
    return done;
}

const ctl_command diff_command = {
    .name = "diff",
    .operands = "WORLD WORLD",
    .summary = "Name the first tick and the bodies at which two worlds part",
    .details = "Each is a name or a file. It compares the ticks that both have, and the exit "
               "status is 1 if they part.",
    .example = "diff dungeon collided-data/backups/before-patch.db",
    .traits = CTL_DAEMON | CTL_RANGE,
    .options = (const ctl_option[]){JSON_OPTION, {0}},
    .run = run_diff,
};
