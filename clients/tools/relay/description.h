/* What an archive says of a match besides its ticks: JSON with its `name`, `uid`, `labels`,
 * `started_ms` and, once it is over, `finished_ms`. */
#ifndef CLIENTS_TOOLS_RELAY_DESCRIPTION_H
#define CLIENTS_TOOLS_RELAY_DESCRIPTION_H

#include "clients/tools/relay/place.h"

#include <jansson.h>

typedef struct match_description {
    const char *world;
    store_uid uid;
    json_t *labels;
    uint64_t started_ms, finished_ms;
} match_description;

/* Free the upload's bytes whatever comes back. */
collide_status description_write(const match_description *match, uint64_t now_ms, upload *made,
                                 collide_error *error);

/* A new value, from the first of these descriptions that is sound, or NULL. That of a finished
 * match comes before the others, which a rival history may have added since. */
json_t *description_read(const download *from, const object *objects, size_t count);

#endif
