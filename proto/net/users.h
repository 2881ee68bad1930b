/* Which user is at the other end of a loopback connection, and whether that user is admitted. */
#ifndef PROTO_NET_USERS_H
#define PROTO_NET_USERS_H

#include "proto/base/error.h"

#include <sys/socket.h>
#include <sys/types.h>

#define NO_GROUP ((gid_t)-1)

/* By name or number. */
collide_status group_find(const char *name, gid_t *group, collide_error *error);

/* Admits this process's user, root and the members of `group`, which may be NO_GROUP. For anyone
 * else, and if the kernel cannot name the user, it returns COLLIDE_FORBIDDEN and says why. */
collide_status users_admit(int connection, gid_t group, collide_error *error);

/* Fails if even this process would be refused at a loopback address, as under a kernel that cannot
 * name a socket's user. */
collide_status users_probe(const struct sockaddr_storage *loopback, collide_error *error);

#endif
