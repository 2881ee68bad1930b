#include "clients/tools/ctl/bodies.h"

#include "clients/c/json.h"
#include "clients/tools/ctl/session.h"

#include <inttypes.h>
#include <stdio.h>

#define TAG_PREFIX "tag:"
#define IDS_NAMED 6
/* Past this many the tags are forgotten, so that following a world for days takes no more memory.
 */
#define MAX_KNOWN_TAGS 500000

typedef struct id_key {
    char text[24];
} id_key;

static id_key key_of(uint64_t id)
{
    id_key key;
    snprintf(key.text, sizeof key.text, "%" PRIu64, id);
    return key;
}

static bool parse_id(const char *text, uint64_t *id)
{
    const char *mark = strrchr(text, '#');
    return strncmp(text, TAG_PREFIX, strlen(TAG_PREFIX)) != 0 &&
           parse_whole(mark ? mark + 1 : text, id) && *id <= COLLIDE_MAX_ID;
}

static bool gather_ids(ctl *c, json_t *reply, void *ids)
{
    return json_array_extend(ids, json_object_get(reply, "ids")) == 0 || ctl_out_of_memory(c);
}

/* With LATEST_TICK, those that have ever had it. */
static bool add_tagged(ctl *c, const char *text, uint64_t tick, json_t *ids)
{
    if (strncmp(text, TAG_PREFIX, strlen(TAG_PREFIX)) == 0)
        text += strlen(TAG_PREFIX);
    json_t *request = ctl_with(c, ctl_request(c, "resolve"), "tag", json_string_nocheck(text));
    if (tick != LATEST_TICK)
        request = ctl_with_whole(c, request, "at", tick);
    return ctl_pages(c, request, gather_ids, ids);
}

bool add_bodies(ctl *c, const char *text, uint64_t tick, json_t *ids)
{
    uint64_t id;
    if (parse_id(text, &id))
        return json_array_append_new(ids, json_integer((json_int_t)id)) == 0 ||
               ctl_out_of_memory(c);
    size_t before = json_array_size(ids);
    if (!add_tagged(c, text, tick, ids))
        return false;
    if (json_array_size(ids) == before && tick != LATEST_TICK &&
        !add_tagged(c, text, LATEST_TICK, ids))
        return false;
    return json_array_size(ids) > before ||
           ctl_fail(c, "no body in %s has had the tag '%s'", c->world, text);
}

static bool ask_which_body(ctl *c, const char *text, const json_t *ids)
{
    wire_buffer names = {0};
    for (size_t i = 0; i < json_array_size(ids) && i <= IDS_NAMED; i++) {
        buffer_append(&names, i ? ", " : "");
        if (i < IDS_NAMED)
            write_json(json_array_get(ids, i), &names);
        else
            buffer_append(&names, "...");
    }
    ctl_misuse(c, "%zu bodies have the tag '%s'; choose one by its id: %s", json_array_size(ids),
               text, buffer_text(&names));
    wire_buffer_free(&names);
    return false;
}

bool ctl_body(ctl *c, const char *text, uint64_t *id)
{
    uint64_t tick = LATEST_TICK;
    json_t *ids = json_array();
    bool found = ctl_moment(c, "at", &tick) && add_bodies(c, text, tick, ids) &&
                 (json_array_size(ids) == 1 || ask_which_body(c, text, ids));
    *id = (uint64_t)json_integer_value(json_array_get(ids, 0));
    json_decref(ids);
    return found;
}

static bool choose_filter(ctl *c, const char **key, json_t **value)
{
    const char *first = ctl_nth_value(c, "body", 0), *second = ctl_nth_value(c, "body", 1);
    const char *pair = ctl_value(c, "pair");
    if (ctl_nth_value(c, "body", 2) || !!first + !!pair + ctl_switch(c, "layer") > 1)
        return ctl_misuse(c, "choose one body, two bodies, a pair or a layer");
    uint64_t a = 0, b = 0;
    if ((first && !ctl_body(c, first, &a)) || (second && !ctl_body(c, second, &b)) ||
        !ctl_whole(c, "layer", 0, 31, &a))
        return false;
    if (second || pair) {
        *key = "pair";
        *value =
            pair ? json_string_nocheck(pair) : json_sprintf("%016" PRIx64, collide_pair_hash(a, b));
    } else if (first || ctl_switch(c, "layer")) {
        *key = first ? "body" : "layer";
        *value = json_integer((json_int_t)a);
    }
    return true;
}

json_t *with_filter(ctl *c, json_t *request)
{
    const char *key = NULL;
    json_t *value = NULL;
    if (request && choose_filter(c, &key, &value))
        return key ? ctl_with(c, request, key, value) : request;
    json_decref(request);
    return NULL;
}

/* ---- Tags. One that cannot be kept for want of memory is simply not shown. ---- */

void note_tag(ctl *c, uint64_t id, json_t *tag)
{
    if (!c->tags)
        c->tags = json_object();
    json_object_set(c->tags, key_of(id).text, tag ? tag : json_null());
}

void forget_tag(ctl *c, uint64_t id)
{
    json_object_del(c->tags, key_of(id).text);
}

bool learn_tags(ctl *c, const json_t *ids, uint64_t tick)
{
    if (json_object_size(c->tags) > MAX_KNOWN_TAGS)
        json_object_clear(c->tags);
    json_t *unknown = json_array(), *item;
    size_t index;
    json_array_foreach (ids, index, item) {
        uint64_t id = (uint64_t)json_integer_value(item);
        if (!json_object_get(c->tags, key_of(id).text)) {
            json_array_append(unknown, item);
            note_tag(c, id, NULL);
        }
    }
    if (json_array_size(unknown) == 0) {
        json_decref(unknown);
        return true;
    }
    json_t *request = ctl_with(c, ctl_request(c, "resolve"), "ids", unknown);
    if (c->tags_uid && *c->tags_uid)
        request = ctl_with(c, request, "uid", json_string_nocheck(c->tags_uid));
    collide_error error;
    json_t *reply = ctl_try(c, ctl_with_whole(c, request, "at", tick), &error);
    json_array_foreach (json_object_get(reply, "tags"), index, item)
        note_tag(c, (uint64_t)json_integer_value(json_array_get(item, 0)), json_array_get(item, 1));
    json_decref(reply);
    if (!reply)
        json_object_clear(c->tags);
    /* A world that is restarted, pruned or replaced under its reader costs only the tags. */
    return reply || error.code != COLLIDE_STORAGE || ctl_refused(c, &error);
}

json_t *tag_of(const ctl *c, uint64_t id)
{
    json_t *tag = json_object_get(c->tags, key_of(id).text);
    return tag ? tag : json_null();
}

label label_of(const ctl *c, uint64_t id)
{
    json_t *tag = tag_of(c, id);
    wire_buffer safe = {0};
    write_escaped((wire_bytes){json_string_value(tag), json_string_length(tag)}, "", &safe);
    label name;
    snprintf(name.text, sizeof name.text, "%s#%" PRIu64, buffer_text(&safe), id);
    wire_buffer_free(&safe);
    return name;
}

bool learn_pair_tags(ctl *c, const json_t *entries, uint64_t tick)
{
    json_t *ids = json_array(), *entry;
    size_t index;
    json_array_foreach (entries, index, entry) {
        json_array_append(ids, json_object_get(entry, "a"));
        json_array_append(ids, json_object_get(entry, "b"));
    }
    bool learnt = learn_tags(c, ids, tick);
    json_decref(ids);
    return learnt;
}

json_t *name_pair(const ctl *c, json_t *entry, const table *t)
{
    uint64_t a = whole_at(entry, "a"), b = whole_at(entry, "b");
    if (t->style == TABLE_TEXT) {
        json_object_set_new(entry, "a", json_string_nocheck(label_of(c, a).text));
        json_object_set_new(entry, "b", json_string_nocheck(label_of(c, b).text));
    } else {
        json_object_set(entry, "a_tag", tag_of(c, a));
        json_object_set(entry, "b_tag", tag_of(c, b));
    }
    return json_incref(entry);
}
