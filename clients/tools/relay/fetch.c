/* One match of an archive, as a world's file. */
#include "clients/tools/relay/archive.h"
#include "clients/tools/relay/description.h"
#include "clients/tools/relay/rebuild.h"

#include <stdio.h>

static collide_status read_labels(archived_match *match, json_t **fields, collide_error *error)
{
    const object *descriptions = match->objects.items + match->histories;
    size_t count = match->objects.count - match->histories;
    TRY(place_get(match->place, descriptions, count, &match->files, error));
    *fields = description_read(&match->files, descriptions, count);
    if (!*fields && match->damage.code == COLLIDE_OK)
        error_write(&match->damage, COLLIDE_STORAGE, "its labels are missing or damaged");
    return COLLIDE_OK;
}

static collide_status rebuild(archived_match *match, uint64_t last_tick, const char *path,
                              archive_fetched *what, collide_error *error)
{
    const object *latest = match->objects.items;
    store_position end;
    TRY(match_find_end(match, last_tick, &end, error));
    /* Only the last upload of a running match can rightly be cut short, by its relay's death. */
    if (latest->kind == OBJECT_WORLD && end.tick < latest->to && end.tick < last_tick)
        return refuse(error, COLLIDE_STORAGE, "the archive has no sound copy of the match's end");

    json_t *fields = NULL;
    world_copy copy = {path, .uid = match->uid};
    bool is_cut_short = end.tick == last_tick && last_tick < latest->to;
    collide_status status =
        is_cut_short ? store_make_uid(&copy.uid, error) : read_labels(match, &fields, error);
    if (status == COLLIDE_OK)
        status = match_rebuild(match, end, &copy, error);
    status = copy_close(&copy, status, json_object_get(fields, "labels"), 0, error);
    json_decref(fields);
    *what =
        (archive_fetched){copy.from, copy.info.tick, .time_ms = copy.info.last_ms, .uid = copy.uid};
    return status;
}

static collide_status fetch(archived_match *match, uint64_t last_tick, const char *path,
                            archive_fetched *what, collide_error *error)
{
    TRY(match_list(match, error));
    if (match->histories == 0)
        return refuse(error, COLLIDE_NO_WORLD, "%s has no ticks of the match %s",
                      place_name(match->place).text, match->uid.text);
    char whole[PATH_MAX] = "";
    for (const object *world = match->objects.items, *end = world + match->histories;
         !whole[0] && world < end && world->kind == OBJECT_WORLD && world->to <= last_tick &&
         world->branch == match->objects.items->branch && world->to == match->objects.items->to;
         world++) {
        TRY(match_read(match, world, whole, error));
        *what = (archive_fetched){world->from, world->to, world->time_ms, .finished = true,
                                  .uid = match->uid};
    }
    TRY(whole[0] ? duplicate_file(whole, path, error)
                 : rebuild(match, last_tick, path, what, error));
    for (size_t i = 0; i < match->histories; i++) {
        const object *other = &match->objects.items[i];
        if (other->to < what->from && other->to > what->tick_before_gap)
            what->tick_before_gap = other->to;
    }
    what->damage = match->damage;
    return COLLIDE_OK;
}

collide_status archive_fetch(const char *place, const char *uid, uint64_t last_tick,
                             const char *path, archive_fetched *what, collide_error *error)
{
    archived_match match = {.place = place};
    archive_fetched unwanted;
    if (!is_uid(uid))
        return refuse(error, COLLIDE_INVALID, "a uid is 32 lower-case hex digits");
    snprintf(match.uid.text, sizeof match.uid.text, "%s", uid);
    collide_status status = fetch(&match, last_tick, path, what ? what : &unwanted, error);
    /* If the match finished meanwhile, its logs were deleted, and its file is there instead. */
    if (match.damage.code != COLLIDE_OK || (status != COLLIDE_OK && match.histories > 0)) {
        match_free(&match);
        status = fetch(&match, last_tick, path, what ? what : &unwanted, error);
    }
    if (status != COLLIDE_OK && match.damage.code != COLLIDE_OK && error) {
        collide_error cause = *error;
        error_write(error, status, "%s: %s", match.damage.message, cause.message);
    }
    match_free(&match);
    return status;
}
