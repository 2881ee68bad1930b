/* What actors stood on. It is not logged, but found again from the open contacts. */
#ifndef STORE_SQLITE_GROUND_H
#define STORE_SQLITE_GROUND_H

#include "proto/base/array.h"
#include "store/sqlite/reader.h"

typedef ARRAY(collide_ground) ground_array;

/* Fills `ground` for the state that the reader has reached, by id. Unless `about` is COLLIDE_NO_ID
 * it keeps only the entries that name that body, as the actor or as its support. It ends the life
 * of any list from store_contacts(). */
collide_status store_ground(store_reader *reader, collide_direction down, uint64_t about,
                            ground_array *ground, collide_error *error);

#endif
