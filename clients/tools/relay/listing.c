/* Which matches an archive holds. The objects' names say all but the labels. */
#include "clients/tools/relay/archive.h"
#include "clients/tools/relay/description.h"

#include <stdio.h>

/* One match's part of a listing. */
typedef struct listed {
    const object *latest; /* of its logs and worlds */
    const object *descriptions;
    size_t description_count;
    uint64_t bytes;
} listed;

typedef ARRAY(listed) listed_matches;

static const char *name_of(const listed *match)
{
    return match->description_count ? match->descriptions->world : match->latest->uid.text;
}

static uint64_t start_of(const listed *match)
{
    return match->description_count ? match->descriptions->started_ms : match->latest->time_ms;
}

static int by_name_and_start(const void *left, const void *right)
{
    const listed *a = left, *b = right;
    int by_name = strcmp(name_of(a), name_of(b));
    return by_name ? by_name : (start_of(a) > start_of(b)) - (start_of(a) < start_of(b));
}

static collide_status list_matches(const char *place, object_list *objects, listed_matches *matches,
                                   collide_error *error)
{
    TRY(place_list(place, NULL, objects, error));
    for (size_t i = 0; i < objects->count;) {
        listed match = {.latest = &objects->items[i]};
        for (; i < objects->count && !strcmp(objects->items[i].uid.text, match.latest->uid.text);
             i++) {
            const object *next = &objects->items[i];
            match.bytes += next->bytes;
            if (next->kind == OBJECT_DESCRIPTION && match.description_count++ == 0)
                match.descriptions = next;
        }
        if (match.latest->kind != OBJECT_DESCRIPTION && !array_push(matches, match))
            return out_of_memory(error);
    }
    if (matches->count > 0)
        qsort(matches->items, matches->count, sizeof(listed), by_name_and_start);
    return COLLIDE_OK;
}

static json_t *entry_of(const listed *match)
{
    const object *latest = match->latest;
    return json_pack("{ss ss sI sI sI sI sb}", "name", name_of(match), "uid", latest->uid.text,
                     "tick", (json_int_t)latest->to, "started_ms", (json_int_t)start_of(match),
                     "last_ms", (json_int_t)latest->time_ms, "bytes", (json_int_t)match->bytes,
                     "finished", latest->kind == OBJECT_WORLD);
}

static bool append_entry(json_t *worlds, const listed *match, const download *files)
{
    json_t *entry = entry_of(match);
    json_t *fields = description_read(files, match->descriptions, match->description_count);
    if (!fields)
        fields = json_pack("{s{} s{ss ss ss}}", "labels", "error", "code", "storage", "path", "",
                           "message", "its name and labels are missing or damaged");
    bool has_room = json_object_update(entry, fields) == 0;
    json_decref(fields);
    return json_array_append_new(worlds, entry) == 0 && has_room;
}

static collide_status describe(const char *place, const listed_matches *matches, json_t *worlds,
                               collide_error *error)
{
    object_list wanted = {0};
    download files = {0};
    bool has_room = worlds != NULL;
    for (size_t i = 0; has_room && i < matches->count; i++)
        has_room = array_append(&wanted, matches->items[i].descriptions,
                                matches->items[i].description_count);
    collide_status status = has_room ? place_get(place, wanted.items, wanted.count, &files, error)
                                     : out_of_memory(error);
    for (size_t i = 0; status == COLLIDE_OK && i < matches->count; i++)
        if (!append_entry(worlds, &matches->items[i], &files))
            status = out_of_memory(error);
    download_free(&files);
    array_free(&wanted);
    return status;
}

collide_status archive_list(const char *place, uint64_t since_ms, uint64_t until_ms,
                            json_t **worlds, collide_error *error)
{
    object_list objects = {0};
    listed_matches matches = {0};
    collide_status status = list_matches(place, &objects, &matches, error);
    size_t kept = 0;
    for (size_t i = 0; i < matches.count; i++)
        if (matches.items[i].latest->time_ms >= since_ms && start_of(&matches.items[i]) <= until_ms)
            matches.items[kept++] = matches.items[i];
    matches.count = kept;
    *worlds = json_array();
    if (status == COLLIDE_OK)
        status = describe(place, &matches, *worlds, error);
    if (status != COLLIDE_OK) {
        json_decref(*worlds);
        *worlds = NULL;
    }
    array_free(&objects);
    array_free(&matches);
    return status;
}

static bool was_named(const listed *match, const char *name)
{
    for (size_t i = 0; i < match->description_count; i++)
        if (strcmp(match->descriptions[i].world, name) == 0)
            return true;
    return false;
}

static collide_status find_by_name(const char *place, const char *name, store_uid *uid,
                                   json_t *found, collide_error *error)
{
    object_list objects = {0};
    listed_matches matches = {0};
    collide_status status = list_matches(place, &objects, &matches, error);
    for (size_t i = 0; status == COLLIDE_OK && i < matches.count; i++) {
        if (!was_named(&matches.items[i], name))
            continue;
        *uid = matches.items[i].latest->uid;
        if (json_array_append_new(found, entry_of(&matches.items[i])) != 0)
            status = out_of_memory(error);
    }
    array_free(&objects);
    array_free(&matches);
    TRY(status);
    if (json_array_size(found) == 0)
        return refuse(error, COLLIDE_NO_WORLD, "%s has no match with the name or uid %s",
                      place_name(place).text, name);
    if (json_array_size(found) > 1)
        return refuse(error, COLLIDE_CONFLICT, "%zu matches have had the name %s; give one's uid",
                      json_array_size(found), name);
    return COLLIDE_OK;
}

collide_status archive_find(const char *place, const char *name, store_uid *uid, json_t **rivals,
                            collide_error *error)
{
    *rivals = NULL;
    if (is_uid(name)) {
        object_list objects = {0};
        collide_status status = place_list(place, name, &objects, error);
        bool is_there = objects.count > 0;
        array_free(&objects);
        snprintf(uid->text, sizeof uid->text, "%s", name);
        if (status != COLLIDE_OK || is_there)
            return status;
    }
    json_t *found = json_array();
    collide_status status = find_by_name(place, name, uid, found, error);
    if (status == COLLIDE_CONFLICT)
        *rivals = found;
    else
        json_decref(found);
    return status;
}
