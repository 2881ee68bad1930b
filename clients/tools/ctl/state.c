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
    }
    json_array_extend(json_object_get(*state, "bodies"), json_object_get(reply, "bodies"));
    json_array_extend(json_object_get(*state, "contacts"), json_object_get(reply, "contacts"));
    return *state || ctl_out_of_memory(c);
}

static json_t *shape_of(const json_t *body)
{
    const json_t *size = json_object_get(body, "size"), *tiles = json_object_get(body, "tiles");
    size_t boxes = json_array_size(json_object_get(body, "boxes"));
    if (json_object_get(body, "radius"))
        return json_sprintf("circle r%s", phrase_at(body, "radius").text);
    if (!size && !tiles)
        return boxes ? json_sprintf("%zu boxes", boxes) : json_string("none");
    size = tiles ? json_object_get(tiles, "size") : size;
    phrase width = phrase_of(json_array_get(size, 0)), height = phrase_of(json_array_get(size, 1));
    uint64_t columns = whole_at(tiles, "columns");
    if (columns == 0)
        return json_sprintf("box %sx%s", width.text, height.text);
    return json_sprintf("%" PRIu64 "x%" PRIu64 " tiles of %sx%s", columns,
                        json_array_size(json_object_get(tiles, "cells")) / columns, width.text,
                        height.text);
}

/* The fields that have no column. The daemon sends only those that are not at their default. */
static json_t *other_fields(json_t *body)
{
    static const char *const shown[] = {"id",     "tag",   "kind",  "pos",       "size",
                                        "radius", "boxes", "tiles", "remainder", "push_remainder"};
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
    bool done = ctl_pages(c, state_request(c), merge_page, &state);
    ctl_progress_end(c);
    if (done && ctl_switch(c, "json")) {
        done = print_json(c, stdout, state);
    } else if (done && ctl_switch(c, "csv")) {
        done = print_bodies(c, state);
    } else if (done) {
        printf("%s at tick %s, hash %s\n\n", c->world, phrase_at(state, "tick").text,
               phrase_at(state, "hash").text);
        done = print_bodies(c, state) && print_contacts(c, state);
    }
    json_decref(state);
    return done;
}

const ctl_command state_command = {
    .name = "state",
    .summary = "Show the bodies and contacts at any tick",
    .details = "With --json the bodies are whole and exact, as spawn takes them. CSV has the "
               "bodies alone.",
    .example = "state dungeon --at 40 --body hero",
    .traits = CTL_READS | CTL_TABLE,
    .options = (const ctl_option[]){AT_OPTION,
                                    {"body", "BODY",
                                     "Only this id, or all with this tag; may be repeated"},
                                    {0}},
    .run = run_state,
};
