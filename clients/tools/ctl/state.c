#include "clients/c/json.h"
#include "clients/tools/ctl/bodies.h"
#include "clients/tools/ctl/commands.h"
#include "clients/tools/ctl/session.h"
#include "clients/tools/ctl/table.h"

#include <inttypes.h>

static bool merge_page(ctl *c, json_t *reply, void *context)
{
    json_t **state = context;
    ctl_page_progress(c, "Reading", reply);
    if (!*state) {
        *state = json_pack("{sO sO s[] s[]}", "tick", json_object_get(reply, "tick"), "hash",
                           json_object_get(reply, "hash"), "bodies", "contacts");
        if (json_is_array(json_object_get(reply, "down")))
            json_object_set_new(*state, "ground", json_array());
    }
    json_array_extend(json_object_get(*state, "bodies"), json_object_get(reply, "bodies"));
    json_array_extend(json_object_get(*state, "contacts"), json_object_get(reply, "contacts"));
    return *state || ctl_out_of_memory(c);
}

static json_t *shape_of(const json_t *body)
{
    const json_t *size = json_object_get(body, "size"), *tiles = json_object_get(body, "tiles");
    size_t boxes = json_array_size(json_object_get(body, "boxes"));
    size_t corners = json_array_size(json_object_get(body, "polygon"));
    size_t points = json_array_size(json_object_get(body, "chain"));
    if (corners || points)
        return json_sprintf("%s of %zu", corners ? "polygon" : "chain", corners + points);
    if (json_object_get(body, "radius") && !size)
        return json_sprintf("circle r%s", phrase_at(body, "radius").text);
    if (!size && !tiles)
        return boxes ? json_sprintf("%zu boxes", boxes) : json_string("none");
    size = tiles ? json_object_get(tiles, "size") : size;
    phrase width = phrase_of(json_array_get(size, 0)), height = phrase_of(json_array_get(size, 1));
    uint64_t columns = whole_at(tiles, "columns");
    size_t shapes = json_array_size(json_object_get(tiles, "shapes"));
    if (json_object_get(body, "radius"))
        return json_sprintf("rounded %sx%s r%s", width.text, height.text,
                            phrase_at(body, "radius").text);
    if (columns == 0)
        return json_sprintf("box %sx%s", width.text, height.text);
    return json_sprintf("%" PRIu64 "x%" PRIu64 " %stiles of %sx%s", columns,
                        json_array_size(json_object_get(tiles, "cells")) / columns,
                        shapes ? "shaped " : "", width.text, height.text);
}

/* The fields that have no column. The daemon sends only those that are not at their default. */
static json_t *other_fields(json_t *body)
{
    static const char *const shown[] = {"id",      "tag",    "kind",      "pos",
                                        "size",    "radius", "boxes",     "tiles",
                                        "polygon", "chain",  "remainder", "push_remainder"};
    wire_buffer text = {0};
    const char *name;
    json_t *value;
    json_object_foreach (body, name, value) {
        size_t i = 0;
        while (i < COUNT_OF(shown) && strcmp(name, shown[i]) != 0)
            i++;
        if (i < COUNT_OF(shown))
            continue;
        buffer_append(&text, text.size ? " " : "");
        buffer_append(&text, name);
        buffer_append(&text, "=");
        buffer_append(&text, phrase_of(value).text);
    }
    json_t *fields = json_string_nocheck(buffer_text(&text));
    wire_buffer_free(&text);
    return fields;
}

static bool print_bodies(ctl *c, const json_t *state)
{
    table t = table_for(c, "id tag kind x y shape other");
    json_t *body;
    size_t index;
    json_array_foreach (json_object_get(state, "bodies"), index, body) {
        json_t *pos = json_object_get(body, "pos");
        table_add(&t, json_pack("[O O? O? O? O? o o]", json_object_get(body, "id"),
                                json_object_get(body, "tag"), json_object_get(body, "kind"),
                                json_array_get(pos, 0), json_array_get(pos, 1), shape_of(body),
                                other_fields(body)));
    }
    return table_finish(c, &t, true, "There are no bodies.");
}

static bool print_contacts(ctl *c, const json_t *state)
{
    json_t *contacts = json_object_get(state, "contacts"), *contact;
    if (json_array_size(contacts) == 0)
        return true;
    if (!learn_pair_tags(c, contacts, whole_at(state, "tick")))
        return false;
    putchar('\n');
    table t = table_for(c, "a b since normal depth pair");
    size_t index;
    json_array_foreach (contacts, index, contact)
        table_add(&t, name_pair(c, contact, &t));
    return table_finish(c, &t, true, NULL);
}

static bool gather_ground(ctl *c, json_t *reply, void *state)
{
    json_t *found = json_object_get(json_array_get(json_object_get(reply, "ticks"), 0), "ground");
    json_t *shown = json_object(), *entry;
    size_t index;
    json_array_foreach (json_object_get(state, "bodies"), index, entry)
        json_object_set(shown, phrase_at(entry, "id").text, json_true());
    json_array_foreach (found, index, entry) {
        if (json_object_get(shown, phrase_at(entry, "id").text))
            json_array_append(json_object_get(state, "ground"), entry);
    }
    json_decref(shown);
    return shown || ctl_out_of_memory(c);
}

/* Fills in what the state's bodies stand on, if it has a list for that. */
static bool add_ground(ctl *c, json_t *state)
{
    uint64_t tick = whole_at(state, "tick");
    if (!json_object_get(state, "ground") ||
        json_array_size(json_object_get(state, "contacts")) == 0)
        return true;
    json_t *request = ctl_ticks_request(c, "ticks", tick, tick);
    return ctl_pages(c, ctl_with(c, request, "want", json_pack("[s]", "ground")), gather_ground,
                     state);
}

static bool print_ground(ctl *c, const json_t *state)
{
    json_t *ground = json_object_get(state, "ground"), *entry;
    if (json_array_size(ground) == 0)
        return true;
    putchar('\n');
    table t = table_for(c, "actor stands_on normal cell");
    size_t index;
    json_array_foreach (ground, index, entry)
        table_add(&t, json_pack("[ooO?O?]",
                                json_string_nocheck(label_of(c, whole_at(entry, "id")).text),
                                json_string_nocheck(label_of(c, whole_at(entry, "other")).text),
                                json_object_get(entry, "normal"), json_object_get(entry, "cell")));
    return table_finish(c, &t, true, NULL);
}

static json_t *state_request(ctl *c)
{
    json_t *request = with_moment(c, ctl_request(c, "state"), "at");
    if (!request || !ctl_switch(c, "body"))
        return request;
    uint64_t tick = ctl_switch(c, "at") ? whole_at(request, "at") : LATEST_TICK;
    request = ctl_with(c, request, "ids", json_array());
    for (size_t i = 0; request && ctl_nth_value(c, "body", i); i++) {
        if (!add_bodies(c, ctl_nth_value(c, "body", i), tick, json_object_get(request, "ids"))) {
            json_decref(request);
            return NULL;
        }
    }
    return request;
}

static bool run_state(ctl *c)
{
    json_t *state = NULL;
    bool done = ctl_pages(c, state_request(c), merge_page, &state) &&
                (ctl_switch(c, "csv") || add_ground(c, state));
    ctl_progress_end(c);
    if (done && ctl_switch(c, "json")) {
        done = print_json(c, stdout, state);
    } else if (done && ctl_switch(c, "csv")) {
        done = print_bodies(c, state);
    } else if (done) {
        printf("%s at tick %s, hash %s\n\n", c->world, phrase_at(state, "tick").text,
               phrase_at(state, "hash").text);
        done = print_bodies(c, state) && print_contacts(c, state) && print_ground(c, state);
    }
    json_decref(state);
    return done;
}

const ctl_command state_command = {
    .name = "state",
    .summary = "Show the bodies and contacts at any tick",
    .details = "In a world with a down, it also shows what each actor stands on. With --json the "
               "bodies are whole and exact, as spawn takes them. CSV has the "
               "bodies alone.",
    .example = "state dungeon --at 40 --body hero",
    .traits = CTL_READS | CTL_TABLE,
    .options = (const ctl_option[]){AT_OPTION,
                                    {"body", "BODY",
                                     "Only this id, or all with this tag; may be repeated"},
                                    {0}},
    .run = run_state,
};
