#include "clients/tools/relay/jetstream.h"

#include "clients/c/json.h"
#include "clients/tools/relay/secrets.h"
#include "proto/base/array.h"

#include <inttypes.h>
#include <nats/nats.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/eventfd.h>
#include <unistd.h>

#define STREAM "COLLIDED"
#define SUBJECT_PREFIX "collided."
#define POSITION_HEADER "Collided-Position"
#define EVENT_HEADER "Collided-Event"
#define FINAL_HEADER "Collided-Final"
#define PART_HEADER "Collided-Part"
#define HEADER_BYTES 600 /* more than they ever take */
#define LEAST_PAYLOAD_BYTES 1024
#define REPLICAS 3
#define WAIT_MS 2000
#define RECONNECT_MS 250
#define PING_MS 5000
#define MAX_SERVERS 32

const char *const event_names[] = {"", "opened", "undone", "gap", "finished", "dropped", NULL};
static const char *const subject_names[] = {"changes", "world"};

/* The message is kept until its receipt is taken, so that its address can be the ticket. */
typedef struct arrival {
    natsMsg *message;
    receipt receipt;
} arrival;

struct jetstream {
    const char *urls;
    natsOptions *options;
    natsConnection *connection;
    jsCtx *context;
    int wake;
    ARRAY(receipt) taken;
    ARRAY(natsMsg *) spent;

    pthread_mutex_t lock; /* guards the rest */
    ARRAY(arrival) arrivals;
};

/* ---- Failures ---- */

/* Hides the user, the password and the token of each URL, wherever they stand. */
static void hide_credentials(wire_buffer *text, const char *urls)
{
    for (const char *url = urls; *url; url += *url == ',') {
        size_t size = strcspn(url, ",");
        const char *scheme = memmem(url, size, "://", 3), *host = memrchr(url, '@', size);
        const char *user = scheme ? scheme + 3 : url;
        const char *colon = host && host > user ? memchr(user, ':', (size_t)(host - user)) : NULL;
        const char *secret = colon ? colon + 1 : user;
        if (host && host > secret)
            hide_secret(text, (wire_bytes){secret, (size_t)(host - secret)});
        url += size;
    }
    hide_url_secrets(text);
}

static collide_status explain(const jetstream *self, natsStatus status, collide_status code,
                              collide_error *error)
{
    natsStatus last_status;
    const char *last = nats_GetLastError(&last_status);
    /* It starts with the place in the library's source. */
    const char *detail = last && last_status == status ? strstr(last, "): ") : NULL;
    wire_buffer text = {0};
    buffer_append(&text, detail ? detail + 3 : natsStatus_GetText(status));
    hide_credentials(&text, self->urls);
    error_write(error, code, "NATS says: %s", buffer_text(&text));
    wire_buffer_free(&text);
    return code;
}

static collide_status check(const jetstream *self, natsStatus status, collide_error *error)
{
    return status == NATS_OK ? COLLIDE_OK : explain(self, status, COLLIDE_UNREACHABLE, error);
}

/* Whatever matters also fails a request. The library would print these itself. */
static void ignore_error(natsConnection *connection, natsSubscription *subscription,
                         natsStatus status, void *context)
{
    (void)connection, (void)subscription, (void)status, (void)context;
}

/* ---- Options ---- */

/* The library would take an empty URL, or one with no host, for its default server. */
static collide_status set_servers(jetstream *self, collide_error *error)
{
    const char *servers[MAX_SERVERS];
    char *urls = strdup(self->urls), *rest = urls;
    int count = 0;
    bool is_sound = true, is_secure = false;
    for (char *url; is_sound && (url = strsep(&rest, ","));) {
        url += strspn(url, " ");
        const char *scheme = strstr(url, "://"), *user = strrchr(url, '@');
        const char *host = user ? user + 1 : scheme ? scheme + 3 : url;
        is_sound = count < MAX_SERVERS && *host && *host != ':';
        is_secure |= strncmp(url, "tls://", strlen("tls://")) == 0;
        if (is_sound)
            servers[count++] = url;
    }
    natsStatus status = is_sound ? natsOptions_SetServers(self->options, servers, count) : NATS_OK;
    if (status == NATS_OK && is_secure)
        status = natsOptions_SetSecure(self->options, true);
    free(urls);
    if (!is_sound)
        return refuse(error, COLLIDE_INVALID,
                      "--nats takes up to %d URLs such as nats://HOST:4222, between commas",
                      MAX_SERVERS);
    return status == NATS_OK ? COLLIDE_OK : explain(self, status, COLLIDE_INVALID, error);
}

static natsStatus set_security(natsOptions *options, const nats_options *given)
{
    natsStatus status = NATS_OK;
    if (given->credentials_file)
        status = natsOptions_SetUserCredentialsFromFiles(options, given->credentials_file, NULL);
    if (status == NATS_OK && (given->ca_file || given->certificate_file))
        status = natsOptions_SetSecure(options, true);
    if (status == NATS_OK && given->ca_file)
        status = natsOptions_LoadCATrustedCertificates(options, given->ca_file);
    if (status == NATS_OK && given->certificate_file)
        status =
            natsOptions_LoadCertificatesChain(options, given->certificate_file, given->key_file);
    return status;
}

static collide_status set_options(jetstream *self, const nats_options *given, collide_error *error)
{
    TRY(check(self, natsOptions_Create(&self->options), error));
    natsOptions *options = self->options;
    natsOptions_SetName(options, "collidectl relay");
    natsOptions_SetTimeout(options, WAIT_MS);
    natsOptions_SetWriteDeadline(options, WAIT_MS);
    natsOptions_SetPingInterval(options, PING_MS);
    natsOptions_SetReconnectWait(options, RECONNECT_MS);
    natsOptions_SetErrorHandler(options, ignore_error, NULL);
    TRY(set_servers(self, error));
    natsStatus status = set_security(options, given);
    return status == NATS_OK ? COLLIDE_OK : explain(self, status, COLLIDE_INVALID, error);
}

collide_status jetstream_create(const nats_options *options, jetstream **made, collide_error *error)
{
    jetstream *self = *made = calloc(1, sizeof *self);
    if (!self)
        return out_of_memory(error);
    self->urls = options->urls;
    self->wake = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    pthread_mutex_init(&self->lock, NULL);
    if (self->wake < 0)
        return refuse(error, COLLIDE_LIMIT, "there are no file descriptors left");
    return set_options(self, options, error);
}

static void disconnect(jetstream *self)
{
    jsCtx_Destroy(self->context);
    natsConnection_Destroy(self->connection);
    self->context = NULL;
    self->connection = NULL;
}

void jetstream_destroy(jetstream *self)
{
    if (!self)
        return;
    disconnect(self);
    natsOptions_Destroy(self->options);
    size_t count;
    jetstream_take_receipts(self, &count);
    jetstream_take_receipts(self, &count);
    /* No callback runs after this. If the library will not close, what they use must stay. */
    if (nats_CloseAndWait(WAIT_MS) == NATS_TIMEOUT)
        return;
    close(self->wake);
    array_free(&self->taken);
    array_free(&self->spent);
    array_free(&self->arrivals);
    pthread_mutex_destroy(&self->lock);
    free(self);
}

/* ---- Receipts ---- */

static void note_receipt(jsCtx *context, natsMsg *message, jsPubAck *ack, jsPubAckErr *failure,
                         void *argument)
{
    (void)context;
    jetstream *self = argument;
    arrival came = {message, {.ticket = (uintptr_t)message, .sequence = ack ? ack->Sequence : 0}};
    memcpy(came.receipt.uid.text, natsMsg_GetSubject(message) + strlen(SUBJECT_PREFIX),
           STORE_UID_DIGITS);
    if (failure) {
        came.receipt.is_out_of_turn = failure->ErrCode == JSStreamWrongLastSequenceErr;
        snprintf(came.receipt.reason, sizeof came.receipt.reason, "NATS says: %s",
                 failure->ErrText ? failure->ErrText : natsStatus_GetText(failure->Err));
    }
    pthread_mutex_lock(&self->lock);
    /* Its match would otherwise wait for ever. */
    CHECK(array_push(&self->arrivals, came));
    bool is_first = self->arrivals.count == 1;
    pthread_mutex_unlock(&self->lock);
    if (is_first)
        eventfd_write(self->wake, 1);
}

int jetstream_descriptor(const jetstream *self)
{
    return self->wake;
}

const receipt *jetstream_take_receipts(jetstream *self, size_t *count)
{
    eventfd_t ignored;
    eventfd_read(self->wake, &ignored);
    for (size_t i = 0; i < self->spent.count; i++)
        natsMsg_Destroy(self->spent.items[i]);
    self->spent.count = self->taken.count = 0;
    pthread_mutex_lock(&self->lock);
    for (size_t i = 0; i < self->arrivals.count; i++)
        CHECK(array_push(&self->taken, self->arrivals.items[i].receipt) &&
              array_push(&self->spent, self->arrivals.items[i].message));
    self->arrivals.count = 0;
    pthread_mutex_unlock(&self->lock);
    *count = self->taken.count;
    return self->taken.items;
}

/* ---- The stream ---- */

static collide_status reach_server(jetstream *self, collide_error *error)
{
    if (self->context && !natsConnection_IsClosed(self->connection))
        return natsConnection_IsReconnecting(self->connection)
                   ? refuse(error, COLLIDE_UNREACHABLE, "the connection to NATS has broken")
                   : COLLIDE_OK;
    disconnect(self);
    jsOptions options;
    jsOptions_Init(&options);
    options.Wait = WAIT_MS;
    options.PublishAsync.AckHandler = note_receipt;
    options.PublishAsync.AckHandlerClosure = self;
    TRY(check(self, natsConnection_Connect(&self->connection, self->options), error));
    return check(self, natsConnection_JetStream(&self->context, self->connection, &options), error);
}

static natsStatus make_stream(jetstream *self, jsStreamInfo **info)
{
    jsStreamConfig config;
    jsStreamConfig_Init(&config);
    config.Name = STREAM;
    config.Subjects = (const char *[]){SUBJECT_PREFIX ">"};
    config.SubjectsLen = 1;
    config.Storage = js_FileStorage;
    config.Replicas = REPLICAS;
    jsErrCode code = 0;
    natsStatus status = js_AddStream(info, self->context, &config, NULL, &code);
    if (code != JSStreamReplicasNotSupportedErr)
        return status;
    config.Replicas = 1;
    return js_AddStream(info, self->context, &config, NULL, NULL);
}

static collide_status judge_stream(jetstream *self, const jsStreamInfo *info, stream_facts *facts,
                                   collide_error *error)
{
    int64_t bytes = natsConnection_GetMaxPayload(self->connection);
    if (info->Config->MaxMsgSize > 0 && info->Config->MaxMsgSize < bytes)
        bytes = info->Config->MaxMsgSize;
    if (info->Config->Retention != js_LimitsPolicy)
        return refuse(error, COLLIDE_INVALID,
                      "the stream " STREAM " deletes messages as they are read, so a relay could "
                      "not tell where it stopped; make it with the retention policy `limits`");
    if (bytes < HEADER_BYTES + LEAST_PAYLOAD_BYTES)
        return refuse(error, COLLIDE_INVALID,
                      "the stream " STREAM " must take messages of %d bytes",
                      HEADER_BYTES + LEAST_PAYLOAD_BYTES);
    if (info->Cluster && (!info->Cluster->Leader || !*info->Cluster->Leader))
        return refuse(error, COLLIDE_UNREACHABLE, "the stream " STREAM " has no leader");
    *facts = (stream_facts){(size_t)bytes - HEADER_BYTES, info->State.Msgs < info->State.LastSeq};
    return COLLIDE_OK;
}

collide_status jetstream_prepare(jetstream *self, stream_facts *facts, collide_error *error)
{
    TRY(reach_server(self, error));
    jsStreamInfo *info = NULL;
    natsStatus found = js_GetStreamInfo(&info, self->context, STREAM, NULL, NULL);
    TRY(check(self, found == NATS_NOT_FOUND ? make_stream(self, &info) : found, error));
    collide_status status = judge_stream(self, info, facts, error);
    jsStreamInfo_Destroy(info);
    return status;
}

/* ---- Messages ---- */

typedef struct subject_name {
    char text[64];
} subject_name;

static subject_name subject_of(const store_uid *uid, subject_kind kind)
{
    subject_name name;
    snprintf(name.text, sizeof name.text, SUBJECT_PREFIX "%s.%s", uid->text, subject_names[kind]);
    return name;
}

static bool read_mark(natsMsg *message, message_mark *mark)
{
    const char *position, *event, *part, *final;
    mark->is_final = natsMsgHeader_Get(message, FINAL_HEADER, &final) == NATS_OK;
    if (natsMsgHeader_Get(message, EVENT_HEADER, &event) == NATS_OK)
        for (size_t i = 0; event_names[i]; i++)
            if (strcmp(event, event_names[i]) == 0)
                mark->event = (world_event)i;
    if (natsMsgHeader_Get(message, PART_HEADER, &part) == NATS_OK) {
        char *entries;
        mark->part = strtoull(part, &entries, 10);
        mark->entries = strtoull(entries, NULL, 10);
    }
    return natsMsgHeader_Get(message, POSITION_HEADER, &position) == NATS_OK &&
           position_parse(position, strlen(position), &mark->position);
}

collide_status jetstream_read_last(jetstream *self, const store_uid *uid, subject_kind subject,
                                   uint64_t *sequence, message_mark *mark, collide_error *error)
{
    natsMsg *message = NULL;
    jsErrCode code = 0;
    subject_name name = subject_of(uid, subject);
    natsStatus status = js_GetLastMsg(&message, self->context, STREAM, name.text, NULL, &code);
    *sequence = 0;
    *mark = (message_mark){0};
    if (code == JSNoMessageFoundErr)
        return COLLIDE_OK;
    TRY(check(self, status, error));
    *sequence = natsMsg_GetSequence(message);
    bool is_ours = read_mark(message, mark);
    natsMsg_Destroy(message);
    if (!is_ours)
        return refuse(error, COLLIDE_MALFORMED,
                      "message %" PRIu64 " on %s is not a relay's; delete it from the stream",
                      *sequence, name.text);
    return COLLIDE_OK;
}

static natsStatus write_mark(natsMsg *message, const message_mark *mark)
{
    char part[48];
    natsStatus status =
        natsMsgHeader_Set(message, POSITION_HEADER, position_format(&mark->position).text);
    if (status == NATS_OK && mark->event != EVENT_NONE)
        status = natsMsgHeader_Set(message, EVENT_HEADER, event_names[mark->event]);
    if (status == NATS_OK && mark->is_final)
        status = natsMsgHeader_Set(message, FINAL_HEADER, "true");
    if (status != NATS_OK || mark->entries == 0)
        return status;
    snprintf(part, sizeof part, "%" PRIu64 " %" PRIu64, mark->part, mark->entries);
    return natsMsgHeader_Set(message, PART_HEADER, part);
}

collide_status jetstream_publish(jetstream *self, const store_uid *uid, const message_mark *mark,
                                 wire_bytes payload, uint64_t last_sequence, uint64_t *ticket,
                                 collide_error *error)
{
    jsPubOptions options;
    jsPubOptions_Init(&options);
    options.MaxWait = WAIT_MS;
    options.ExpectLastSubjectSeq = last_sequence;
    options.ExpectNoMessage = last_sequence == 0;

    natsMsg *message = NULL;
    subject_name subject = subject_of(uid, mark->event ? SUBJECT_WORLD : SUBJECT_CHANGES);
    natsStatus status =
        natsMsg_Create(&message, subject.text, NULL, payload.data, (int)payload.size);
    *ticket = (uintptr_t)message;
    if (status == NATS_OK)
        status = write_mark(message, mark);
    if (status == NATS_OK)
        status = js_PublishMsgAsync(self->context, &message, &options);
    natsMsg_Destroy(message); /* unless the library has taken it */
    return check(self, status, error);
}
