/* collided: starts the parts in order, waits for a reason to stop, and stops them. */
#include "proto/net/address.h"
#include "service/common/log.h"
#include "service/daemon/accept.h"
#include "service/daemon/descriptors.h"
#include "service/daemon/health.h"
#include "service/daemon/notify.h"
#include "service/daemon/options.h"
#include "service/daemon/pages.h"
#include "service/daemon/server.h"
#include "service/history/history.h"
#include "service/ops/table.h"

#include <errno.h>
#include <signal.h>
#include <sqlite3.h>
#include <string.h>
#include <sys/random.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <unistd.h>

enum { EXIT_USAGE = 2, RESERVE_BYTES = 32 << 20, MS_PER_DAY = 24 * 3600 * 1000 };

typedef struct program {
    options given;
    gid_t group;
    descriptor_plan descriptors;
    int signals, http_listener;
    struct sockaddr_storage http_address;
    server sockets;
    health_pages health;
    http_server *http;
} program;

static collide_status prepare_process(program *self, collide_error *error)
{
    /* Blocked before any thread starts, so they reach only the descriptor. */
    sigset_t stops;
    sigemptyset(&stops);
    sigaddset(&stops, SIGTERM);
    sigaddset(&stops, SIGINT);
    sigaddset(&stops, SIGHUP);
    if (signal(SIGHUP, SIG_DFL) == SIG_IGN) { /* as under nohup */
        signal(SIGHUP, SIG_IGN);
        sigdelset(&stops, SIGHUP);
    }
    sigprocmask(SIG_BLOCK, &stops, NULL);
    self->signals = signalfd(-1, &stops, SFD_CLOEXEC);
    if (self->signals < 0)
        return refuse(error, COLLIDE_LIMIT, "cannot wait for signals: %s", strerror(errno));
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN); /* a file past its limit is a failed write, like a full disk */
    umask(self->group == NO_GROUP ? 0077 : 0027);

    TRY(descriptors_plan(&self->given, &self->descriptors, error));

    /* Counting its memory would have every world's commits take turns at one lock. */
    sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
    return COLLIDE_OK;
}

static collide_status read_endpoint(const options *given, const char *text, endpoint *place,
                                    collide_error *error)
{
    TRY(endpoint_read(text, place, error));
    if (place->address.ss_family == AF_UNIX || given->secret_key)
        return COLLIDE_OK;
    bool is_loopback = address_is_loopback(&place->address);
    if (given->insecure) {
        log_event(LOG_WARN, "%s is open to %s, with no keys", text,
                  is_loopback ? "every user of this machine" : "other machines");
        return COLLIDE_OK;
    }
    if (!is_loopback)
        return refuse(error, COLLIDE_INVALID,
                      "other machines could reach %s; give --secret-key and --allow, or "
                      "--insecure to let anyone in",
                      text);
    collide_error why;
    if (users_probe(&place->address, &why) != COLLIDE_OK)
        return refuse(error, COLLIDE_INVALID,
                      "cannot tell who connects to %s: %s; use ipc:// sockets, keys or --insecure",
                      text, why.message);
    return COLLIDE_OK;
}

/* All that can be judged without touching anything. */
static collide_status check_options(program *self, collide_error *error)
{
    const options *given = &self->given;
    TRY(read_endpoint(given, given->listen, &self->sockets.requests.place, error));
    TRY(read_endpoint(given, given->publish, &self->sockets.events.place, error));
    if (given->group)
        TRY(group_find(given->group, &self->group, error));
    for (size_t i = 0; i < given->files.count; i++)
        if (access(given->files.items[i], R_OK) != 0)
            return refuse(error, COLLIDE_INVALID, "cannot read %s: %s", given->files.items[i],
                          strerror(errno));
    if (!given->http)
        return COLLIDE_OK;
    TRY(address_read(given->http, &self->http_address, error));
    if (!address_is_loopback(&self->http_address) && !given->http_public && !given->insecure)
        return refuse(error, COLLIDE_INVALID,
                      "other machines could read the metrics at %s; give --http-public to let them",
                      given->http);
    return COLLIDE_OK;
}

static collide_status take_places(program *self, collide_error *error)
{
    const options *given = &self->given;
    server *sockets = &self->sockets;
    if (given->secret_key)
        TRY(keys_load(&sockets->access, given->secret_key, given->allow, error));
    if (given->files.count == 0)
        TRY(folder_claim(&self->sockets.folder, given->data, self->group, error));
    collide_error why;
    if (given->http && http_listen(&self->http_address, &self->http_listener, &why) != COLLIDE_OK)
        return refuse(error, COLLIDE_CONFLICT, "cannot bind the --http address: %s", why.message);
    accept_set_rules(&(accept_rules){
        .http_listener = self->http_listener,
        .first_descriptor = self->descriptors.first_connection,
        .checks_users = !given->secret_key && !given->insecure,
        .group = self->group,
    });

    sockets->context = zmq_ctx_new();
    if (!sockets->context)
        return refuse(error, COLLIDE_LIMIT, "cannot start ZeroMQ: %s", zmq_strerror(errno));
    TRY(keys_start_zap_handler(&sockets->access, sockets->context, error));
    TRY(bound_socket_open(&sockets->events, sockets->context, ZMQ_XPUB, &sockets->access,
                          self->group, error));
    return bound_socket_open(&sockets->requests, sockets->context, ZMQ_ROUTER, &sockets->access,
                             self->group, error);
}

static collide_status start_service(program *self, collide_error *error)
{
    const options *given = &self->given;
    self->sockets.helpers = pool_create(given->threads - 1);
    if (!self->sockets.helpers)
        return refuse(error, COLLIDE_LIMIT, "cannot start %u threads", given->threads);
    service_options logic = {
        .operations = operations,
        .folder = given->data,
        .files = {given->files.items, given->files.count},
        .publish_endpoint = self->sockets.events.place.name,
        .max_worlds = self->descriptors.worlds,
        .reserve_bytes = RESERVE_BYTES,
        .idle_ns = (uint64_t)(given->idle_seconds * NS_PER_SECOND),
        .sql_ms = (uint64_t)(given->sql_seconds * 1000),
        .min_free_bytes = given->min_free_bytes,
        .keep_ms = (uint64_t)(given->keep_days * MS_PER_DAY),
        .max_data_bytes = given->max_data_bytes,
        .watches_folder = given->files.count == 0,
        .rewind_seconds = given->rewind_seconds,
        .store.full_sync = given->sync_full,
        .store.mode = self->group == NO_GROUP ? 0600 : 0640,
        .store.workers = {pool_run, self->sockets.helpers},
        .allocator = page_allocator,
        .workers = {given->threads, pool_run, self->sockets.helpers},
    };
    struct stat first;
    if (given->files.count == 1 && stat(given->files.items[0], &first) == 0 &&
        S_ISDIR(first.st_mode)) {
        logic.folder = given->files.items[0];
        logic.files.count = 0;
        logic.folder_is_read_only = true;
    }
    if (getrandom(&logic.seed, sizeof logic.seed, 0) != sizeof logic.seed)
        return refuse(error, COLLIDE_LIMIT, "cannot get random bytes: %s", strerror(errno));
    history_sweep();
    TRY(server_prepare(&self->sockets, &logic.host, error));
    TRY(service_create(&logic, &self->sockets.logic, error));
    TRY(server_start(&self->sockets, given->threads, given->readers, error));
    if (given->http) {
        self->health =
            (health_pages){self->sockets.logic, given->http_public || given->insecure, self->group};
        TRY(health_start(self->http_listener, &self->health, &self->http, error));
        log_event(LOG_INFO, "serving /healthz and /metrics on port %u",
                  ntohs(address_port(&self->http_address)));
    }

    log_event(LOG_INFO, "collided %s listening on %s, publishing on %s, %s %s", COLLIDE_VERSION,
              self->sockets.requests.place.name, self->sockets.events.place.name,
              given->files.count > 0 ? "reading" : "data in",
              given->files.count > 0 ? given->files.items[0] : given->data);
    notify_systemd("READY=1");
    return COLLIDE_OK;
}

/* Meanwhile this thread answers handshakes and follows subscriptions, however busy the workers are.
 */
static const char *wait_for_stop(program *self)
{
    enum { SIGNALS, SUBSCRIPTIONS, INPUT, KEYS };
    server *sockets = &self->sockets;
    zmq_pollitem_t items[] = {
        [SIGNALS] = {.fd = self->signals, .events = ZMQ_POLLIN},
        [SUBSCRIPTIONS] = {.fd = sockets->events.signal, .events = ZMQ_POLLIN},
        [INPUT] = {.fd = self->given.exit_with_stdin ? STDIN_FILENO : -1, .events = ZMQ_POLLIN},
        [KEYS] = {.socket = sockets->access.zap_handler, .fd = -1, .events = ZMQ_POLLIN},
    };
    for (;;) {
        traffic_follow_subscriptions(sockets);
        if (zmq_poll(items, COUNT_OF(items), -1) < 0)
            continue;
        struct signalfd_siginfo caught;
        char ignored[256];
        if (items[SIGNALS].revents && read(self->signals, &caught, sizeof caught) > 0)
            return strsignal((int)caught.ssi_signo);
        if (items[INPUT].revents && read(STDIN_FILENO, ignored, sizeof ignored) <= 0)
            return "standard input closed";
        if (items[KEYS].revents)
            keys_answer(&sockets->access);
    }
}

/* Undoes as much as was started. False if a world could not be closed cleanly. */
static bool stop(program *self)
{
    http_stop(self->http);
    server_stop(&self->sockets);
    /* ZeroMQ counts each message out of the service's metrics as it lets go of it. */
    server_free(&self->sockets);
    bool is_clean = !self->sockets.logic || service_destroy(self->sockets.logic);
    pool_destroy(self->sockets.helpers);
    options_free(&self->given);
    return is_clean;
}

int main(int argc, char **argv)
{
    program self = {.group = NO_GROUP, .http_listener = -1};
    collide_error error;
    collide_status status = options_read(&self.given, argc, argv, &error);
    if (status != COLLIDE_OK || self.given.help || self.given.version) {
        if (status != COLLIDE_OK)
            fprintf(stderr, "collided: %s\nTry `collided --help`.\n", error.message);
        else if (self.given.help)
            options_print_help(stdout);
        else
            puts("collided " COLLIDE_VERSION);
        options_free(&self.given);
        return status == COLLIDE_OK ? EXIT_SUCCESS : EXIT_USAGE;
    }

    log_set_level((log_level)self.given.log_level);
    status = check_options(&self, &error);
    if (status == COLLIDE_OK)
        status = prepare_process(&self, &error);
    if (status == COLLIDE_OK)
        status = take_places(&self, &error);
    if (status == COLLIDE_OK)
        status = start_service(&self, &error);
    if (status != COLLIDE_OK) {
        log_event(LOG_ERROR, "%s", error.message);
        stop(&self);
        return status == COLLIDE_INVALID ? EXIT_USAGE : EXIT_FAILURE;
    }

    log_event(LOG_INFO, "stopping (%s)", wait_for_stop(&self));
    notify_systemd("STOPPING=1");
    return stop(&self) ? EXIT_SUCCESS : EXIT_FAILURE;
}
