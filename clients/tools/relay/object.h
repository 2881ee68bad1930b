/* The objects of an archive, in a folder for each uid:
 *
 *     BRANCH-FROM-TO-TIME-CHECKSUM.log    slices of one branch, each a zstd frame
 *     BRANCH-FROM-TO-TIME-CHECKSUM.db     a finished world's file
 *     BRANCH-FROM-TO-TIME-CHECKSUM.rival  the file of a history that does not stand
 *     NAME.STARTED-TIME-CHECKSUM.json     its name and labels, as they were at that time
 *
 * A name holds the checksum of the bytes. So an object is never replaced by a different one, any
 * damage shows, and relays that share a place need no locks. */
#ifndef CLIENTS_TOOLS_RELAY_OBJECT_H
#define CLIENTS_TOOLS_RELAY_OBJECT_H

#include "proto/base/array.h"
#include "proto/codec/topic.h"
#include "store/format/tick.h"

typedef enum object_kind { OBJECT_LOG, OBJECT_WORLD, OBJECT_DESCRIPTION, OBJECT_RIVAL } object_kind;

typedef struct object {
    store_uid uid;
    object_kind kind;
    uint64_t time_ms; /* of its last tick, or when a description was written */
    uint64_t checksum;
    uint64_t bytes;

    uint64_t branch, from, to; /* of the others. The branch is the last tick's */

    char world[WORLD_NAME_SIZE]; /* of a description */
    uint64_t started_ms;
} object;

typedef ARRAY(object) object_list;

typedef struct object_path {
    char text[192];
} object_path;

/* UID/NAME */
object_path object_format(const object *named);
/* False for anything else that lies in the place, and for a rival, so that none is read or deleted.
 */
bool object_parse(const char *path, object *named);

bool is_uid(const char *text);

/* By uid. Within a match, logs and worlds come first, and of those the one that stands: a finished
 * world, then the latest branch, then the latest tick. Descriptions follow, the latest first. */
int object_order(const void *left, const void *right);

#endif
