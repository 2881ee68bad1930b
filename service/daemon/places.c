#include "service/daemon/places.h"

#include "proto/codec/read.h"
#include "proto/net/address.h"
#include "service/common/log.h"
#include "service/worlds/reserve.h"

#include <arpa/inet.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <netdb.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>
#include <zmq.h>

#define TCP "tcp://"
#define IPC "ipc://"

static collide_status refuse_system(collide_error *error, const char *action, const char *subject)
{
    return refuse(error, COLLIDE_STORAGE, "cannot %s %s: %s", action, subject, zmq_strerror(errno));
}

/* ---- The folder ---- */

static collide_status make_folders(const char *path, collide_error *error)
{
    char partial[PATH_MAX];
    if (snprintf(partial, sizeof partial, "%s/", path) >= PATH_MAX)
        return refuse(error, COLLIDE_INVALID, "the data folder's path is too long");
    for (char *slash = partial; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        if (mkdir(partial, 0750) != 0 && errno != EEXIST)
            return refuse_system(error, "make the folder", partial);
        *slash = '/';
    }
    return COLLIDE_OK;
}

/* Gives an open file to the group, if there is one, and changes its mode. */
static bool set_access(int file, gid_t group, mode_t removed, mode_t added)
{
    struct stat facts;
    if (fstat(file, &facts) != 0)
        return false;
    mode_t old = facts.st_mode & 07777, new = (old & ~removed) | added;
    return (group == NO_GROUP || facts.st_gid == group || fchown(file, (uid_t)-1, group) == 0) &&
           (new == old || fchmod(file, new) == 0);
}

/* They may have been made under another group, or none. SQLite gives a WAL its file's mode, so a
 * former group could otherwise read every later tick too. */
static void set_access_to_world_files(int folder, gid_t group)
{
    int own = openat(folder, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    DIR *entries = own < 0 ? NULL : fdopendir(own);
    if (!entries) {
        if (own >= 0)
            close(own);
        return;
    }
    for (const struct dirent *entry; (entry = readdir(entries));) {
        const char *name = entry->d_name;
        if (fnmatch("*.db", name, 0) != 0 && fnmatch("*.db-???", name, 0) != 0 &&
            fnmatch("*.db-wal-stale-*", name, 0) != 0 && strcmp(name, RESERVE_FILE) != 0)
            continue;
        int file = openat(folder, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
        if (file < 0 ||
            !set_access(file, group, S_IRWXG | S_IRWXO, group == NO_GROUP ? 0 : S_IRGRP))
            log_event(LOG_WARN, "cannot set who may read %s: %s", name, strerror(errno));
        if (file >= 0)
            close(file);
    }
    closedir(entries);
}

static collide_status set_access_to_folder(const char *name, int folder, gid_t group,
                                           collide_error *error)
{
    /* With the set-group bit, every file made here gets the group, SQLite's own too. The process's
     * own group needs no such bit, which systemd's sandbox forbids setting. */
    if (group != NO_GROUP &&
        !set_access(folder, group, 0, S_IRGRP | S_IXGRP | (group == getegid() ? 0 : S_ISGID)))
        return refuse_system(error, "share with the group the folder", name);
    set_access_to_world_files(folder, group);
    return COLLIDE_OK;
}

static void set_access_to_backups(int data, gid_t group)
{
    collide_error error;
    int folder = openat(data, "backups", O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (folder < 0)
        return;
    if (set_access_to_folder("backups", folder, group, &error) != COLLIDE_OK)
        log_event(LOG_WARN, "%s", error.message);
    close(folder);
}

static collide_status lock_folder(const char *path, gid_t group, int *lock, collide_error *error)
{
    *lock = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (*lock < 0)
        return refuse_system(error, "open the data folder", path);
    if (flock(*lock, LOCK_EX | LOCK_NB) != 0)
        return errno != EWOULDBLOCK
                   ? refuse_system(error, "lock the data folder", path)
                   : refuse(error, COLLIDE_CONFLICT,
                            "the data folder %s is in use by another collided; stop that one, or "
                            "give this one its own --data",
                            path);
    if (faccessat(*lock, ".", W_OK, AT_EACCESS) != 0)
        return refuse_system(error, "write in the data folder", path);
    TRY(set_access_to_folder(path, *lock, group, error));
    set_access_to_backups(*lock, group);
    return COLLIDE_OK;
}

collide_status folder_claim(data_folder *self, const char *path, gid_t group, collide_error *error)
{
    *self = (data_folder){path, group, -1, PTHREAD_MUTEX_INITIALIZER};
    TRY(make_folders(path, error));
    return lock_folder(path, group, &self->descriptor, error);
}

static bool was_replaced(const data_folder *self)
{
    struct stat named, held;
    return self->path && stat(self->path, &named) == 0 && fstat(self->descriptor, &held) == 0 &&
           (named.st_dev != held.st_dev || named.st_ino != held.st_ino);
}

collide_status folder_keep(data_folder *self, bool *is_new, collide_error *error)
{
    int descriptor = -1;
    pthread_mutex_lock(&self->lock);
    const collide_status status =
        was_replaced(self) ? lock_folder(self->path, self->group, &descriptor, error) : COLLIDE_OK;
    *is_new = descriptor >= 0 && status == COLLIDE_OK;
    if (*is_new)
        dup3(descriptor, self->descriptor, O_CLOEXEC);
    pthread_mutex_unlock(&self->lock);
    if (descriptor >= 0)
        close(descriptor);
    return status;
}

/* ---- Addresses ---- */

static const char *path_of(const struct sockaddr_storage *address)
{
    return ((const struct sockaddr_un *)address)->sun_path;
}

collide_status address_read(const char *text, struct sockaddr_storage *address,
                            collide_error *error)
{
    const char *colon = strrchr(text, ':');
    const char *port = !colon ? "" : strcmp(colon + 1, "*") == 0 ? "0" : colon + 1;
    char host[256];
    if (!colon || colon == text || !*port || strspn(port, "0123456789") != strlen(port) ||
        strtoul(port, NULL, 10) > UINT16_MAX)
        return refuse(error, COLLIDE_INVALID, "\"%s\" is not ADDRESS:PORT, such as 127.0.0.1:7420",
                      text);
    int bracket = *text == '[';
    snprintf(host, sizeof host, "%.*s", (int)(colon - text) - 2 * bracket, text + bracket);

    struct addrinfo *found, hints = {.ai_family = bracket ? AF_INET6 : AF_INET,
                                     .ai_socktype = SOCK_STREAM,
                                     .ai_flags = AI_PASSIVE | AI_NUMERICSERV};
    int failure = getaddrinfo(strcmp(host, "*") == 0 ? NULL : host, port, &hints, &found);
    if (failure != 0)
        return refuse(error, COLLIDE_INVALID, "cannot find the address %s: %s", host,
                      gai_strerror(failure));
    *address = (struct sockaddr_storage){0};
    memcpy(address, found->ai_addr, found->ai_addrlen);
    freeaddrinfo(found);
    return COLLIDE_OK;
}

bool address_is_loopback(const struct sockaddr_storage *address)
{
    if (address->ss_family == AF_INET6)
        return IN6_IS_ADDR_LOOPBACK(&as_ipv6(address)->sin6_addr);
    return ntohl(as_ipv4(address)->sin_addr.s_addr) >> 24 == IN_LOOPBACKNET;
}

/* ---- Endpoints ---- */

/* By number, so that ZeroMQ binds the very address that was judged. */
static void name_tcp(endpoint *place)
{
    char host[INET6_ADDRSTRLEN] = "", port[8] = "";
    getnameinfo((const struct sockaddr *)&place->address, sizeof place->address, host, sizeof host,
                port, sizeof port, NI_NUMERICHOST | NI_NUMERICSERV);
    bool is_ipv6 = place->address.ss_family == AF_INET6;
    snprintf(place->name, sizeof place->name, TCP "%s%s%s:%s", is_ipv6 ? "[" : "", host,
             is_ipv6 ? "]" : "", port);
}

collide_status endpoint_read(const char *text, endpoint *out, collide_error *error)
{
    *out = (endpoint){0};
    if (strncmp(text, TCP, strlen(TCP)) == 0) {
        TRY(address_read(text + strlen(TCP), &out->address, error));
        name_tcp(out);
        return COLLIDE_OK;
    }
    if (strncmp(text, IPC, strlen(IPC)) != 0 || strchr("@*", text[strlen(IPC)]))
        return refuse(error, COLLIDE_INVALID, "\"%s\" is not " TCP "ADDRESS:PORT or " IPC "PATH",
                      text);

    struct sockaddr_un local = {.sun_family = AF_UNIX};
    const char *path = text + strlen(IPC);
    if (strlen(path) >= sizeof local.sun_path)
        return refuse(error, COLLIDE_INVALID, "a socket's path holds at most %zu bytes, got %s",
                      sizeof local.sun_path - 1, path);
    memcpy(local.sun_path, path, strlen(path) + 1);
    memcpy(&out->address, &local, sizeof local);
    snprintf(out->name, sizeof out->name, "%s", text);
    return COLLIDE_OK;
}

/* ZeroMQ deletes whatever is at the path, so only a socket that nobody listens on may be. */
static collide_status check_path_is_free(const endpoint *place, collide_error *error)
{
    const char *path = path_of(&place->address);
    struct stat file;
    if (lstat(path, &file) != 0)
        return COLLIDE_OK;
    if (!S_ISSOCK(file.st_mode))
        return refuse(error, COLLIDE_CONFLICT, "%s exists and is not a socket", path);
    int probe = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (probe < 0)
        return refuse_system(error, "check", path);
    bool is_stale =
        connect(probe, (const struct sockaddr *)&place->address, sizeof(struct sockaddr_un)) != 0 &&
        errno == ECONNREFUSED;
    close(probe);
    if (!is_stale)
        return refuse(error, COLLIDE_CONFLICT, "%s is in use; is another collided running?",
                      place->name);
    return COLLIDE_OK;
}

static collide_status bind_path(endpoint *place, void *socket, gid_t group, collide_error *error)
{
    const char *path = path_of(&place->address);
    TRY(check_path_is_free(place, error));
    mode_t mask = umask(0177);
    place->made_file = zmq_bind(socket, place->name) == 0;
    umask(mask);
    if (!place->made_file)
        return refuse_system(error, "bind", place->name);
    if (group != NO_GROUP && (chown(path, (uid_t)-1, group) != 0 || chmod(path, 0660) != 0))
        return refuse_system(error, "share with the group", path);
    return COLLIDE_OK;
}

/* Two daemons that start together must not both find the path free. They take turns by a lock on
 * a file beside it. */
static collide_status bind_ipc(endpoint *place, void *socket, gid_t group, collide_error *error)
{
    char lock_path[PATH_MAX];
    TRY(check_path_is_free(place, error));
    snprintf(lock_path, sizeof lock_path, "%s.lock", path_of(&place->address));
    int lock = open(lock_path, O_RDONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
    if (lock < 0)
        return refuse_system(error, "bind", place->name);
    collide_status status =
        flock(lock, LOCK_EX | LOCK_NB) == 0
            ? bind_path(place, socket, group, error)
            : refuse(error, COLLIDE_CONFLICT, "%s is in use by another collided", place->name);
    /* Whoever comes after a bind finds a live socket, and needs no lock. */
    if (place->made_file)
        unlink(lock_path);
    close(lock);
    return status;
}

collide_status endpoint_bind(endpoint *place, void *socket, gid_t group, collide_error *error)
{
    if (place->address.ss_family == AF_UNIX)
        return bind_ipc(place, socket, group, error);
    int ipv6 = place->address.ss_family == AF_INET6;
    char bound[sizeof place->name];
    if (zmq_setsockopt(socket, ZMQ_IPV6, &ipv6, sizeof ipv6) != 0 ||
        zmq_bind(socket, place->name) != 0 ||
        zmq_getsockopt(socket, ZMQ_LAST_ENDPOINT, bound, &(size_t){sizeof bound}) != 0)
        return errno != EADDRINUSE
                   ? refuse_system(error, "bind", place->name)
                   : refuse(error, COLLIDE_CONFLICT, "%s is in use; is another collided running?",
                            place->name);
    return endpoint_read(bound, place, error);
}

void endpoint_clear(endpoint *place)
{
    if (place->made_file)
        unlink(path_of(&place->address));
    place->made_file = false;
}

bool endpoint_accepted(const endpoint *place, int descriptor)
{
    struct sockaddr_storage own = {0}, peer;
    if (getsockname(descriptor, (struct sockaddr *)&own, &(socklen_t){sizeof own}) != 0 ||
        getpeername(descriptor, (struct sockaddr *)&peer, &(socklen_t){sizeof peer}) != 0 ||
        own.ss_family != place->address.ss_family)
        return false;
    if (own.ss_family == AF_UNIX)
        return strcmp(path_of(&own), path_of(&place->address)) == 0;
    return address_port(&own) == address_port(&place->address);
}
