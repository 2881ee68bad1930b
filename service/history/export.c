/* A range of ticks as a world file of its own. It is built in the temporary folder, over as many
 * pages as that takes, and then sent back, so the daemon writes to no path that a client names. */
#include "service/history/page.h"

#include "proto/base/array.h"
#include "proto/codec/limits.h"
#include "proto/files/temporary.h"
#include "store/sqlite/store.h"

#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>

#define MAX_EXPORTS 4
#define ABANDONED_AFTER_NS (UINT64_C(60) * 1000 * 1000 * 1000)

const wire_field history_export_fields[] = {
    {.name = "from"}, {.name = "to"}, {.name = "salvage"}, {.name = "cursor"}, {0}};

typedef struct export_job {
    uint64_t token; /* 0 marks a free place */
    uint64_t last_asked_ns;
    bool in_use;

    bool salvage;
    int descriptor;
    char *path;  /* until it is built */
    store *copy; /* while it is being built */
    uint64_t from, to, next;
    collide_error damage;
    uint64_t size;
} export_job;

/* Any reader thread may get the next page, so the jobs are the process's. The lock covers `token`
 * and `in_use`; the rest belongs to the thread that is using the job. */
static export_job jobs[MAX_EXPORTS];
static pthread_mutex_t jobs_lock = PTHREAD_MUTEX_INITIALIZER;

static void remove_file(export_job *job)
{
    store_close(job->copy, NULL);
    job->copy = NULL;
    if (job->path)
        store_delete(job->path, NULL);
    free(job->path);
    job->path = NULL;
}

static void discard(export_job *job)
{
    remove_file(job);
    if (job->token != 0 && job->descriptor >= 0)
        close(job->descriptor);
    *job = (export_job){0};
}

void history_shut_down(void)
{
    for (size_t i = 0; i < MAX_EXPORTS; i++)
        discard(&jobs[i]);
}

/* The job with that token, or with 0 a new one. NULL if there is none to be had. */
static export_job *take_job(uint64_t token, uint64_t now_ns)
{
    export_job *taken = NULL;
    pthread_mutex_lock(&jobs_lock);
    for (export_job *job = jobs; job < jobs + MAX_EXPORTS; job++) {
        if (job->in_use)
            continue;
        if (job->token != token && now_ns > job->last_asked_ns + ABANDONED_AFTER_NS)
            discard(job);
        if (job->token == token)
            taken = job;
    }
    if (taken && token == 0) {
        if (getrandom(&token, sizeof token, 0) != sizeof token)
            token = now_ns;
        *taken = (export_job){.token = token >> 1 | 1, .descriptor = -1};
    }
    if (taken)
        taken->in_use = true;
    pthread_mutex_unlock(&jobs_lock);
    return taken;
}

static void give_back(export_job *job, bool finished, uint64_t now_ns)
{
    pthread_mutex_lock(&jobs_lock);
    job->in_use = false;
    job->last_asked_ns = now_ns;
    if (finished)
        discard(job);
    pthread_mutex_unlock(&jobs_lock);
}

static const char *temporary_folder(void)
{
    const char *folder = getenv("TMPDIR");
    return folder && folder[0] ? folder : "/tmp";
}

static char *write_pattern(char path[PATH_MAX])
{
    snprintf(path, PATH_MAX, "%s/collided-export.XXXXXX", temporary_folder());
    return path;
}

void history_sweep(void)
{
    char pattern[PATH_MAX];
    temporary_sweep(write_pattern(pattern));
}

static collide_status make_file(export_job *job, collide_error *error)
{
    char path[PATH_MAX];
    job->descriptor = temporary_create(write_pattern(path));
    if (job->descriptor < 0)
        return refuse(error, COLLIDE_STORAGE,
                      "cannot make a temporary file in %s: %s; give the daemon another TMPDIR",
                      temporary_folder(), strerror(errno));
    job->path = strdup(path);
    if (job->path)
        return COLLIDE_OK;
    unlink(path);
    return out_of_memory(error);
}

/* Goes to the state before the first tick that can be read. The file's extent may be unknown. */
static collide_status find_sound_start(read_call *call, export_job *job)
{
    store_info info;
    bool has_extent = history_begin(call, &info) == COLLIDE_OK;
    job->to = COLLIDE_MAX_ID;
    TRY(WIRE_FIELD(call->error, call->request, "from", wire_read_id, &job->from));
    TRY(WIRE_FIELD(call->error, call->request, "to", wire_read_id, &job->to));
    if (has_extent && job->to > info.tick)
        job->to = info.tick;
    TRY(store_seek_sound(call->reader, job->from > 0 ? job->from - 1 : 0, call->error));
    job->from = store_reached(call->reader).tick + 1;
    if (job->from > job->to)
        return refuse(call->error, COLLIDE_NOT_RECORDED, "no tick of that range is sound");
    return COLLIDE_OK;
}

static collide_status start_copy(read_call *call, export_job *job)
{
    TRY(WIRE_FIELD(call->error, call->request, "salvage", wire_read_bool, &job->salvage));
    if (job->salvage) {
        TRY(find_sound_start(call, job));
    } else {
        history_range range;
        TRY(history_read_range(call, &range));
        job->from = range.from;
        job->to = range.to;
        TRY(store_seek(call->reader, job->from - 1, call->error));
    }
    job->next = job->from;
    TRY(make_file(job, call->error));
    return store_open_excerpt(call->reader, job->path, NULL, &job->copy, call->error);
}

static collide_status copy_tick(read_call *call, export_job *job)
{
    const store_tick *tick = NULL;
    collide_status status = store_seek(call->reader, job->next - 1, call->error);
    if (!status)
        status = store_next(call->reader, &tick, call->error);
    if (status == COLLIDE_STORAGE && job->salvage && job->next > job->from) {
        job->damage = *call->error;
        job->to = job->next - 1;
        return COLLIDE_OK;
    }
    TRY(status);
    TRY(store_append(job->copy, tick, call->error));
    job->next++;
    /* Its clock stands still, since a file that nobody has yet needs no timed syncs. */
    for (uint64_t due_ms = 0; due_ms == 0;)
        TRY(store_maintain(job->copy, 0, &due_ms, call->error));
    return COLLIDE_OK;
}

static collide_status build(read_call *call, export_job *job)
{
    page out;
    TRY(page_start(call, &out));
    store_reader_limit(call->reader, call_has_expired, call);
    while (job->next <= job->to) {
        TRY(copy_tick(call, job));
        if (job->next <= job->to && page_is_over(&out))
            return COLLIDE_OK;
    }
    store_info info;
    if (store_reader_info(call->reader, &info, NULL) == COLLIDE_OK && info.finished_ms > 0 &&
        job->to == info.tick)
        TRY(store_finish(job->copy, info.finished_ms, call->error));
    collide_status status = store_close(job->copy, call->error);
    job->copy = NULL;
    remove_file(job);
    job->size = (uint64_t)lseek(job->descriptor, 0, SEEK_END);
    return status;
}

/* Building counts as the first half of the progress, and sending as the second. */
static collide_status write_page(read_call *call, export_job *job, uint64_t offset, bool *finished)
{
    const wire_map *reply = &call->reply;
    if (job->copy) {
        wire_put_bin(wire_key(reply, "data"), "", 0);
        cursor_put(call, (cursor){{job->token}}, job->next - job->from,
                   2 * (job->to - job->from + 1));
        return COLLIDE_OK;
    }
    if (offset > job->size)
        return cursor_refuse(call);
    size_t size = job->size - offset < PAGE_BYTES ? job->size - offset : PAGE_BYTES;
    char *data = wire_put_blank_bin(wire_key(reply, "data"), size);
    if (!data)
        return out_of_memory(call->error);
    if (pread(job->descriptor, data, size, (off_t)offset) != (ssize_t)size)
        return refuse(call->error, COLLIDE_STORAGE, "cannot read the export's temporary file");

    history_put_range(call, &(history_range){.from = job->from, .to = job->to});
    wire_put_uint(wire_key(reply, "bytes"), job->size);
    if (job->damage.code)
        wire_put_text(wire_key(reply, "damage"), job->damage.message);
    *finished = offset + size == job->size;
    if (!*finished)
        cursor_put(call, (cursor){{job->token, offset + size}}, job->size + offset + size,
                   2 * job->size);
    return COLLIDE_OK;
}

collide_status history_export(read_call *call)
{
    cursor place = {0};
    TRY(cursor_read(call, &place));
    bool is_new = !wire_get(call->request, "cursor");
    if (!is_new && place.numbers[0] == 0)
        return cursor_refuse(call);
    export_job *job = take_job(place.numbers[0], call->now_ns());
    if (!job && is_new)
        return refuse(call->error, COLLIDE_BUSY, "%d exports are under way; try again",
                      MAX_EXPORTS);
    if (!job)
        return wire_in_field(refuse(call->error, COLLIDE_INVALID,
                                    "names an export that is over or was dropped; start it again"),
                             "cursor", call->error);

    bool finished = false;
    collide_status status = is_new ? start_copy(call, job) : COLLIDE_OK;
    if (!status && job->copy)
        status = build(call, job);
    if (!status)
        status = write_page(call, job, place.numbers[1], &finished);
    bool may_retry = status == COLLIDE_BUSY && !is_new && job->copy;
    give_back(job, finished || (status && !may_retry), call->now_ns());
    return status;
}
