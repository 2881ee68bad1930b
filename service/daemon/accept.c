#include "service/daemon/accept.h"

#include "service/common/limits.h"
#include "service/common/log.h"
#include "service/daemon/clocks.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static accept_rules rules;
static atomic_bool is_in_force;

void accept_set_rules(const accept_rules *given)
{
    rules = *given;
}

bool accept_rules_are_in_force(void)
{
    return is_in_force;
}

/* A peer that is turned away tries again at once, so each kind of warning comes once a second. */
static bool is_time_to_warn(_Atomic uint64_t *next_ns)
{
    uint64_t now_ns = monotonic_ns();
    if (now_ns < *next_ns)
        return false;
    *next_ns = now_ns + NS_PER_SECOND;
    return true;
}

/* A ZMTP 3 greeting and an ERROR command (ZeroMQ's RFC 23). With ZAP's status 400 as its reason,
 * the peer's ZeroMQ reports a failed authentication. */
static void send_refusal(int connection)
{
    static const struct {
        char signature[10], version[2], mechanism[20], filler[32];
        char flags, size, name_size, name[5], reason_size, reason[3];
    } refusal = {
        .signature = {[0] = '\xff', [9] = '\x7f'},
        .version = {3, 0},
        .mechanism = "NULL",
        .flags = 4, /* a command */
        .size = 10,
        .name_size = 5,
        .name = {'E', 'R', 'R', 'O', 'R'},
        .reason_size = 3,
        .reason = {'4', '0', '0'},
    };
    send(connection, &refusal, sizeof refusal, MSG_DONTWAIT | MSG_NOSIGNAL);
}

static bool is_admitted(int connection)
{
    static _Atomic uint64_t next_warning_ns;
    int family = AF_UNSPEC;
    getsockopt(connection, SOL_SOCKET, SO_DOMAIN, &family, &(socklen_t){sizeof family});
    /* The mode of an ipc socket's file has already decided. */
    collide_error why;
    if (!rules.checks_users || family == AF_UNIX ||
        users_admit(connection, rules.group, &why) == COLLIDE_OK)
        return true;
    if (is_time_to_warn(&next_warning_ns))
        log_event(LOG_WARN,
                  "refused a connection: %s. To admit a user, give --group with one of its groups",
                  why.message);
    send_refusal(connection);
    return false;
}

static void warn_of_shortage(void)
{
    static _Atomic uint64_t next_warning_ns;
    if (is_time_to_warn(&next_warning_ns))
        log_event(LOG_WARN,
                  "cannot take another connection (%s); if descriptors are short, raise their "
                  "limit with `ulimit -n` or LimitNOFILE",
                  strerror(errno));
}

/* Returns the connection under its new descriptor, or -1 if it was closed. */
static int take(int connection)
{
    int moved = -1;
    if (is_admitted(connection)) {
        moved = fcntl(connection, F_DUPFD_CLOEXEC, rules.first_descriptor);
        if (moved < 0)
            warn_of_shortage();
    }
    close(connection);
    return moved;
}

/* Under other names in C, because glibc declares them with types that are not ISO C's. */
#define REPLACES(name) __asm__(name) __attribute__((visibility("default")))
int accept4_by_rules(int listener, struct sockaddr *address, socklen_t *size, int flags)
    REPLACES("accept4");
int accept_by_rules(int listener, struct sockaddr *address, socklen_t *size) REPLACES("accept");

int accept4_by_rules(int listener, struct sockaddr *address, socklen_t *size, int flags)
{
    int connection = (int)syscall(SYS_accept4, listener, address, size, flags);
    if (listener == rules.http_listener)
        return connection;
    is_in_force = true;
    if (connection >= 0) {
        connection = take(connection);
    } else if (errno != EAGAIN && errno != EINTR && errno != ECONNABORTED) {
        warn_of_shortage();
        poll(NULL, 0, 1); /* the connection still waits, so ZeroMQ would come straight back */
    }
    if (connection < 0)
        errno = ECONNABORTED; /* which ZeroMQ passes over, on any listener */
    return connection;
}

int accept_by_rules(int listener, struct sockaddr *address, socklen_t *size)
{
    return accept4_by_rules(listener, address, size, 0);
}
