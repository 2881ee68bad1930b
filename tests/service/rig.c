#include "tests/service/rig.h"

#include "service/ops/table.h"

#include <ftw.h>
#include <stdio.h>
#include <unistd.h>

uint64_t rig_now_ns = NS_PER_SECOND, rig_drift_ns;
static bool is_reading;

static uint64_t now_ns(void)
{
    return rig_now_ns += is_reading ? rig_drift_ns : 0;
}

static uint64_t wall_ms(void)
{
    return UINT64_C(1700000000000) + rig_now_ns / NS_PER_MS;
}

static void take_reply(void *context, request *asked, wire_buffer *bytes)
{
    rig *self = context;
    (void)asked;
    self->replies++;
    wire_buffer_free(&self->reply_bytes);
    if (bytes->failed)
        wire_buffer_free(bytes);
    self->reply_bytes = *bytes;
}

static void release(void *context, request *asked)
{
    (void)context, (void)asked;
}

static void take_message(void *context, const char *topic_name, wire_buffer *bytes)
{
    rig *self = context;
    if (self->on_message && !bytes->failed)
        self->on_message(self->context, topic_name, (wire_bytes){bytes->data, bytes->size});
    wire_buffer_free(bytes);
}

static void wake(void *context)
{
    (void)context; /* the one thread looks for all kinds of work anyway */
}

static void wake_syncer(void *context, uint64_t time_ns)
{
    ((rig *)context)->sync_alarm_ns = time_ns;
}

static void wake_at(void *context, uint64_t time_ns)
{
    ((rig *)context)->alarm_ns = time_ns;
}

void rig_init(rig *self)
{
    *self = (rig){
        .options = {.operations = operations,
                    .folder = self->folder,
                    .publish_endpoint = "",
                    .max_worlds = 16,
                    .sql_ms = READ_DEADLINE_MS,
                    .idle_ns = 300 * NS_PER_SECOND,
                    .rewind_seconds = 1,
                    .host = {self, now_ns, wall_ms, take_reply, release, take_message, wake, wake,
                             wake_syncer, wake_at, .keep_folder = NULL}},
    };
    /* In memory where it can be: these tests sync thousands of times. */
    snprintf(self->folder, sizeof self->folder, "%s/collided-rig-XXXXXX",
             access("/dev/shm", W_OK) == 0 ? "/dev/shm" : "/tmp");
    CHECK(mkdtemp(self->folder));
}

static int remove_entry(const char *path, const struct stat *file, int type, struct FTW *walk)
{
    (void)file, (void)type, (void)walk;
    return remove(path);
}

void rig_free(rig *self)
{
    rig_stop(self);
    wire_document_free(&self->reply);
    wire_buffer_free(&self->reply_bytes);
    CHECK(nftw(self->folder, remove_entry, 4, FTW_DEPTH | FTW_PHYS) == 0);
}

collide_status rig_start(rig *self)
{
    collide_error error;
    self->alarm_ns = self->sync_alarm_ns = NEVER;
    self->options.seed += UINT64_C(1) << 32;
    self->reader = store_reader_create(self->options.store.vfs);
    collide_status status =
        self->reader ? service_create(&self->options, &self->logic, &error) : COLLIDE_LIMIT;
    if (status != COLLIDE_OK)
        rig_stop(self);
    return status;
}

void rig_stop(rig *self)
{
    if (self->logic)
        service_destroy(self->logic);
    store_reader_destroy(self->reader);
    self->logic = NULL;
    self->reader = NULL;
}

static bool sync_if_due(rig *self)
{
    if (self->sync_alarm_ns > rig_now_ns)
        return false;
    self->sync_alarm_ns = NEVER;
    service_sync(self->logic);
    return true;
}

static uint64_t next_alarm_ns(const rig *self)
{
    return self->alarm_ns < self->sync_alarm_ns ? self->alarm_ns : self->sync_alarm_ns;
}

static bool read_history(rig *self)
{
    is_reading = true;
    bool has_read = service_read(self->logic, self->reader);
    is_reading = false;
    return has_read;
}

static void run(rig *self)
{
    while (service_work(self->logic) || read_history(self) || sync_if_due(self))
        continue;
}

void rig_send(rig *self, const void *frame, size_t size)
{
    request asked = {.frame = {frame, size}};
    wire_document_free(&self->reply);
    self->replies = 0;
    if (!service_accept(self->logic, &asked))
        service_turn_away(self->logic, &asked);
    run(self);
    CHECK(self->replies == 1);
}

const wire_value *rig_reply(rig *self)
{
    if (self->reply_bytes.size == 0)
        return NULL;
    wire_document_free(&self->reply);
    CHECK(wire_parse(&self->reply, self->reply_bytes.data, self->reply_bytes.size, SIZE_MAX / 2,
                     NULL) == COLLIDE_OK);
    return &self->reply.root;
}

const wire_value *rig_ask(rig *self, wire_buffer *frame)
{
    rig_send(self, frame->data, frame->size);
    wire_buffer_free(frame);
    return rig_reply(self);
}

void rig_wait(rig *self, uint64_t duration_ns)
{
    uint64_t end_ns = rig_now_ns + duration_ns;
    for (run(self); next_alarm_ns(self) <= end_ns; run(self))
        if (next_alarm_ns(self) > rig_now_ns)
            rig_now_ns = next_alarm_ns(self);
    if (rig_now_ns < end_ns)
        rig_now_ns = end_ns;
}

wire_map rig_request(wire_buffer *frame, const char *op, const char *world_name)
{
    wire_map map = wire_begin_map(frame);
    wire_put_text(wire_key(&map, "op"), op);
    if (world_name)
        wire_put_text(wire_key(&map, "world"), world_name);
    return map;
}

bool reply_is_ok(const wire_value *reply)
{
    return wire_get(reply, "ok") && !wire_is_false(wire_get(reply, "ok"));
}

uint64_t reply_number(const wire_value *map, const char *key)
{
    uint64_t number = 0;
    CHECK(wire_get(map, key) && wire_read_id(wire_get(map, key), &number, NULL) == COLLIDE_OK);
    return number;
}

uint64_t reply_hash(const wire_value *map, const char *key)
{
    uint64_t hash = 0;
    CHECK(wire_get(map, key) && wire_read_hash(wire_get(map, key), &hash, NULL) == COLLIDE_OK);
    return hash;
}
