/* The steps of making whole files, for the store's own use. */
#ifndef STORE_SQLITE_FILES_H
#define STORE_SQLITE_FILES_H

#include "store/sqlite/writer.h"

extern const store_options usual_options;

/* A refusal that gives errno. */
collide_status system_failed(collide_error *error, const char *doing, const char *path);
collide_status sync_folder_of(const char *path, collide_error *error);

/* As store_delete_companions(), for those of another file. Its WAL is renamed, as it may hold
 * answered ticks. */
collide_status set_wal_aside(const char *path, collide_error *error);

/* Makes an empty file beside `path`. */
collide_status start_draft(const char *path, const store_options *options, char draft[PATH_MAX],
                           collide_error *error);
/* Makes an empty file a world that starts from `state`. */
collide_status write_start(const char *path, const store_info *info, const store_labels *labels,
                           const replay_state *state, const store_options *options,
                           collide_error *error);
/* Moves the draft into place if `status` says that it is whole, and otherwise deletes it. */
collide_status finish_draft(collide_status status, const char *draft, const char *path,
                            bool replace, collide_error *error);

#endif
