#include "service/daemon/descriptors.h"

#include "proto/net/http.h"
#include "service/common/log.h"
#include "service/daemon/server.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    WORLD_FILES = 3,  /* the database, its WAL and the WAL's index */
    THREAD_FILES = 8, /* that one request opens for a while, as a backup does */
    OWN_FILES = 32,   /* listeners, ZeroMQ's mailboxes, timers, and looking a user up */
    /* When descriptors are short, connections get a quarter of them, up to this many. */
    ASSURED_CONNECTIONS = 1024,
};

static uint64_t raise_limit(void)
{
    struct rlimit limit = {0};
    getrlimit(RLIMIT_NOFILE, &limit);
    if (setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max}) == 0)
        limit.rlim_cur = limit.rlim_max;
    return limit.rlim_cur < INT_MAX ? limit.rlim_cur : INT_MAX;
}

static uint64_t count_open(void)
{
    uint64_t open_count = 0;
    DIR *entries = opendir("/proc/self/fd");
    while (entries && readdir(entries))
        open_count++;
    if (entries)
        closedir(entries);
    return open_count;
}

collide_status descriptors_plan(const options *given, descriptor_plan *plan, collide_error *error)
{
    uint64_t limit = raise_limit();
    uint64_t own = count_open() + OWN_FILES + (given->http ? HTTP_MAX_CONNECTIONS : 0) +
                   (uint64_t)(given->threads + given->readers + SYNCERS) * THREAD_FILES;
    /* Closing a descriptor would drop the process's locks on the file. So while a world is loaded,
     * SQLite keeps one for each connection that read it at one time: every reader's, and that of
     * the world's own turn. */
    uint64_t each_world = WORLD_FILES + given->readers + 1;
    uint64_t connections = limit / 4 < ASSURED_CONNECTIONS ? limit / 4 : ASSURED_CONNECTIONS;
    uint64_t enough = own + each_world * given->max_worlds + ASSURED_CONNECTIONS;
    if (limit < own + each_world + connections)
        return refuse(error, COLLIDE_LIMIT,
                      "a limit of %" PRIu64
                      " file descriptors leaves none for a world; raise it to "
                      "%" PRIu64 " with `ulimit -n` or LimitNOFILE",
                      limit, enough);

    uint64_t fit = (limit - own - connections) / each_world;
    plan->worlds = fit < given->max_worlds ? (unsigned)fit : given->max_worlds;
    plan->first_connection = (int)(own + each_world * plan->worlds);
    if (plan->worlds < given->max_worlds)
        log_event(LOG_WARN,
                  "only %u worlds fit in the limit of %" PRIu64 " file descriptors; for %u, raise "
                  "it to %" PRIu64 " with `ulimit -n` or LimitNOFILE",
                  plan->worlds, limit, given->max_worlds, enough);

    /* Once there are threads, growing the kernel's table of descriptors takes milliseconds. */
    int highest = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, plan->first_connection);
    if (highest >= 0)
        close(highest);
    return COLLIDE_OK;
}
