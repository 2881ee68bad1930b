/* TCP carries no credentials. But both ends of a loopback connection are in one kernel, so
 * sock_diag(7) can look the peer's socket up by its addresses, and report who made it. */
#include "proto/net/users.h"

#include "proto/net/address.h"

#include <errno.h>
#include <grp.h>
#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/sock_diag.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

collide_status group_find(const char *name, gid_t *group, collide_error *error)
{
    const struct group *entry = getgrnam(name);
    char *end;
    unsigned long number = strtoul(name, &end, 10);
    if (!entry && (end == name || *end != '\0' || number >= NO_GROUP))
        return refuse(error, COLLIDE_INVALID, "there is no group \"%s\"", name);
    *group = entry ? entry->gr_gid : (gid_t)number;
    return COLLIDE_OK;
}

/* ---- The peer's user ---- */

static void copy_host(uint32_t out[4], const struct sockaddr_storage *address)
{
    if (address->ss_family == AF_INET6)
        memcpy(out, &as_ipv6(address)->sin6_addr, sizeof(struct in6_addr));
    else
        memcpy(out, &as_ipv4(address)->sin_addr, sizeof(struct in_addr));
}

/* Returns 0 or an error number. */
static int ask_kernel(const struct inet_diag_req_v2 *wanted, struct inet_diag_msg *found)
{
    struct {
        struct nlmsghdr header;
        struct inet_diag_req_v2 body;
    } question = {
        {.nlmsg_len = sizeof question,
         .nlmsg_type = SOCK_DIAG_BY_FAMILY,
         .nlmsg_flags = NLM_F_REQUEST},
        *wanted,
    };
    struct {
        struct nlmsghdr header;
        union {
            struct inet_diag_msg socket;
            struct nlmsgerr failure;
        };
    } answer = {0};

    int kernel = socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_SOCK_DIAG);
    if (kernel < 0)
        return errno;
    /* The answer is queued before send() returns. Only the superuser could forge one. */
    bool is_answered = send(kernel, &question, sizeof question, 0) >= 0 &&
                       recv(kernel, &answer, sizeof answer, MSG_DONTWAIT) >= 0;
    int cause = errno;
    close(kernel);
    if (!is_answered)
        return cause;
    if (answer.header.nlmsg_type != SOCK_DIAG_BY_FAMILY)
        return answer.failure.error < 0 ? -answer.failure.error : EPROTO;
    *found = answer.socket;
    return 0;
}

/* Returns 0 or an error number. */
static int find_peer_user(int connection, uid_t *user)
{
    struct sockaddr_storage own = {0}, peer = {0};
    if (getsockname(connection, (struct sockaddr *)&own, &(socklen_t){sizeof own}) != 0 ||
        getpeername(connection, (struct sockaddr *)&peer, &(socklen_t){sizeof peer}) != 0)
        return errno;
    struct inet_diag_req_v2 wanted = {
        .sdiag_family = (uint8_t)peer.ss_family,
        .sdiag_protocol = IPPROTO_TCP,
        .id = {.idiag_sport = address_port(&peer),
               .idiag_dport = address_port(&own),
               .idiag_cookie = {INET_DIAG_NOCOOKIE, INET_DIAG_NOCOOKIE}},
    };
    copy_host(wanted.id.idiag_src, &peer);
    copy_host(wanted.id.idiag_dst, &own);
    struct inet_diag_msg found = {0};
    int cause = ask_kernel(&wanted, &found);
    if (cause != 0)
        return cause;
    /* A socket that was closed has no inode, and may be reported as root's. And if the peer's is
     * gone, the kernel reports any listener on its port instead. */
    if (found.idiag_inode == 0 || found.id.idiag_dport != wanted.id.idiag_dport)
        return ENOTCONN;
    *user = found.idiag_uid;
    return 0;
}

/* The last of the numbers on a file's first line. */
static unsigned long last_number(const char *path, unsigned long otherwise)
{
    char line[64];
    FILE *file = fopen(path, "re");
    if (!file)
        return otherwise;
    bool is_read = fgets(line, sizeof line, file) != NULL;
    fclose(file);
    if (!is_read)
        return otherwise;
    const char *space = strrchr(line, ' ');
    return strtoul(space ? space : line, NULL, 10);
}

/* In a user namespace, the kernel reports all the users outside it under one id. */
static bool stands_for_outsiders(uid_t user)
{
    enum { USUAL_OVERFLOW_ID = 65534 };
    return user == last_number("/proc/sys/kernel/overflowuid", USUAL_OVERFLOW_ID) &&
           last_number("/proc/self/uid_map", 0) != UINT32_MAX;
}

/* ---- Admission ---- */

/* A look-up may go to a directory server while every peer waits, so it is not made twice just to
 * count the groups. */
static bool is_member(const struct passwd *account, gid_t group)
{
    enum { KERNEL_MAX_GROUPS = 65536 };
    int count = KERNEL_MAX_GROUPS;
    gid_t *groups = malloc((size_t)count * sizeof *groups);
    bool is_found = false;
    if (groups && getgrouplist(account->pw_name, account->pw_gid, groups, &count) >= 0)
        for (int i = 0; i < count; i++)
            is_found |= groups[i] == group;
    free(groups);
    return is_found;
}

collide_status users_admit(int connection, gid_t group, collide_error *error)
{
    uid_t user = (uid_t)-1;
    int cause = find_peer_user(connection, &user);
    if (cause != 0)
        return refuse(error, COLLIDE_FORBIDDEN, "the kernel did not name the peer's user (%s)",
                      strerror(cause));
    if (stands_for_outsiders(user))
        return refuse(error, COLLIDE_FORBIDDEN,
                      "user %u cannot be told from the users outside this user namespace", user);
    if (user == geteuid() || user == 0)
        return COLLIDE_OK;
    if (group == NO_GROUP)
        return refuse(error, COLLIDE_FORBIDDEN,
                      "user %u is neither its own user (%u) nor root, and it has no --group", user,
                      geteuid());

    char text[4096];
    struct passwd entry, *account = NULL;
    getpwuid_r(user, &entry, text, sizeof text, &account);
    if (account && is_member(account, group))
        return COLLIDE_OK;
    return refuse(error, COLLIDE_FORBIDDEN,
                  "user %u is not its own user (%u), root or a member of its --group (%u)", user,
                  geteuid(), group);
}

collide_status users_probe(const struct sockaddr_storage *loopback, collide_error *error)
{
    struct sockaddr_storage own = *loopback;
    struct sockaddr *address = (struct sockaddr *)&own;
    address_set_port(&own, 0);
    /* A TCP socket may connect to itself. */
    int probe = socket(own.ss_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
    bool is_connected = probe >= 0 && bind(probe, address, address_size(&own)) == 0 &&
                        getsockname(probe, address, &(socklen_t){sizeof own}) == 0 &&
                        connect(probe, address, address_size(&own)) == 0;
    collide_status status = is_connected ? users_admit(probe, NO_GROUP, error)
                                         : refuse(error, COLLIDE_INVALID, "%s", strerror(errno));
    if (probe >= 0)
        close(probe);
    return status;
}
