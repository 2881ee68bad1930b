#include "clients/tools/relay/description.h"

#include "clients/c/json.h"

#include <stdio.h>

collide_status description_write(const match_description *match, uint64_t now_ms, upload *made,
                                 collide_error *error)
{
    *made = (upload){
        .object = {match->uid, OBJECT_DESCRIPTION, now_ms, .started_ms = match->started_ms}};
    snprintf(made->object.world, sizeof made->object.world, "%s", match->world);
    json_t *fields =
        json_pack("{ss ss sO sI so*}", "name", match->world, "uid", match->uid.text, "labels",
                  match->labels, "started_ms", (json_int_t)match->started_ms, "finished_ms",
                  match->finished_ms ? json_integer((json_int_t)match->finished_ms) : NULL);
    if (!fields)
        return out_of_memory(error);
    write_json(fields, &made->bytes);
    buffer_append(&made->bytes, "\n");
    json_decref(fields);
    made->object.checksum = checksum_bytes((wire_bytes){made->bytes.data, made->bytes.size});
    return made->bytes.failed ? out_of_memory(error) : COLLIDE_OK;
}

json_t *description_read(const download *from, const object *objects, size_t count)
{
    json_t *best = NULL;
    for (size_t i = 0; i < count && !json_object_get(best, "finished_ms"); i++) {
        char path[PATH_MAX];
        if (download_check(from, &objects[i], path, NULL) != COLLIDE_OK)
            continue;
        json_t *fields = json_load_file(path, 0, NULL);
        if (json_is_object(json_object_get(fields, "labels")) &&
            (!best || json_object_get(fields, "finished_ms"))) {
            json_decref(best);
            best = json_incref(fields);
        }
        json_decref(fields);
    }
    return best;
}
