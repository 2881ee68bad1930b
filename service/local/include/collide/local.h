/* libcollide-local: one world in this process, which answers the protocol's requests. It is how a
 * binding in any language runs the core with the encoding that it already has for the daemon. The
 * manual's page on prediction lists its operations.
 *
 * One thread uses it at a time. */
#ifndef COLLIDE_LOCAL_H
#define COLLIDE_LOCAL_H

#include <collide/types.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct collide_local collide_local;

/* NULL if memory is short. Its first request must be `open`. */
COLLIDE_API collide_local *collide_local_create(void);
COLLIDE_API void collide_local_destroy(collide_local *local);

/* Takes one msgpack map, and gives one, which lasts until the next call. It is NULL only if memory
 * is too short even for a refusal. */
COLLIDE_API const void *collide_local_call(collide_local *local, const void *request, size_t size,
                                           size_t *reply_size);

#ifdef __cplusplus
}
#endif

#endif
