/* The allocator of worlds. A large block has pages of its own, which go back to the system when it
 * is freed. In malloc's heap they would stay resident after the world had been closed. */
#ifndef SERVICE_DAEMON_PAGES_H
#define SERVICE_DAEMON_PAGES_H

#include <collide/types.h>

extern const collide_allocator page_allocator;

#endif
