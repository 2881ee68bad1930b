/* Where an archive is: a folder, or an rclone remote. Each call starts rclone at most once, so it
 * takes many objects at a time. */
#ifndef CLIENTS_TOOLS_RELAY_PLACE_H
#define CLIENTS_TOOLS_RELAY_PLACE_H

#include "clients/tools/relay/files.h"
#include "clients/tools/relay/object.h"

typedef struct place_label {
    char text[256];
} place_label;

/* What to call it in messages, since its own text may hold credentials. */
place_label place_name(const char *place);

/* Makes a folder that is not there, or checks that rclone is. `identity` is the same for every
 * spelling of a folder, and does not change with a remote's credentials. */
collide_status place_prepare(const char *place, uint64_t *identity, collide_error *error);

/* Replaces what `objects` held with those of one match, or with NULL of all, by object_order(). */
collide_status place_list(const char *place, const char *uid, object_list *objects,
                          collide_error *error);

typedef struct upload {
    object object;
    wire_buffer bytes;
    const char *path; /* if set, the bytes are this file's */
} upload;

/* They are all stored for good once it succeeds. After a failure, repeat it with `is_retry`. */
collide_status place_put(const char *place, const upload *uploads, size_t count, bool is_retry,
                         collide_error *error);

/* Where objects can be read as files. A zeroed one has none. */
typedef struct download {
    const char *folder;
    scratch copies;
} download;

/* Adds to what can be read. One that is no longer in the place is left out. */
collide_status place_get(const char *place, const object *objects, size_t count, download *into,
                         collide_error *error);
/* Gives the path of one, once it has checked its bytes. */
collide_status download_check(const download *from, const object *wanted, char path[PATH_MAX],
                              collide_error *error);
void download_free(download *from);

collide_status place_delete(const char *place, const object *objects, size_t count,
                            collide_error *error);

#endif
