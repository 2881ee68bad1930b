/* The file holds.sqlite in the data folder, which is there only while there is a hold. */
#ifndef SERVICE_WORLDS_HOLDS_FILE_H
#define SERVICE_WORLDS_HOLDS_FILE_H

#include "service/worlds/held.h"

/* Fills `taken`, while no other thread runs. */
collide_status holds_file_read(hold_table *self, const service_options *options,
                               collide_error *error);

/* Takes both locks. */
collide_status holds_file_write(hold_table *self, const service_options *options, bool is_promise,
                                collide_error *error);

#endif
