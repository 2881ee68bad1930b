#include "clients/tools/relay/rebuild.h"

#include "proto/codec/limits.h"

#include <inttypes.h>

collide_status match_list(archived_match *match, collide_error *error)
{
    TRY(place_list(match->place, match->uid.text, &match->objects, error));
    match->histories = 0;
    while (match->histories < match->objects.count &&
           match->objects.items[match->histories].kind != OBJECT_DESCRIPTION)
        match->histories++;
    return COLLIDE_OK;
}

const object *match_file(const archived_match *match)
{
    const object *first = match->objects.items;
    return match->histories > 0 && first->kind == OBJECT_WORLD ? first : NULL;
}

void match_free(archived_match *match)
{
    array_free(&match->objects);
    download_free(&match->files);
    *match = (archived_match){match->place, .uid = match->uid};
}

/* ---- One object ---- */

/* Whoever needs one log needs most of them. */
static collide_status get_logs(archived_match *match, collide_error *error)
{
    object_list logs = {0};
    if (match->has_logs)
        return COLLIDE_OK;
    if (!array_reserve(&logs, match->histories))
        return out_of_memory(error);
    for (size_t i = 0; i < match->histories; i++)
        if (match->objects.items[i].kind == OBJECT_LOG)
            array_add(&logs, match->objects.items[i]);
    collide_status status = place_get(match->place, logs.items, logs.count, &match->files, error);
    match->has_logs = status == COLLIDE_OK;
    array_free(&logs);
    return status;
}

collide_status match_read(archived_match *match, const object *wanted, char path[PATH_MAX],
                          collide_error *error)
{
    TRY(wanted->kind == OBJECT_LOG ? get_logs(match, error)
                                   : place_get(match->place, wanted, 1, &match->files, error));
    collide_error damage;
    if (download_check(&match->files, wanted, path, &damage) != COLLIDE_OK) {
        path[0] = '\0';
        if (match->damage.code == COLLIDE_OK)
            match->damage = damage;
    }
    return COLLIDE_OK;
}

static collide_status read_log_head(const char *path, slice_head *head, collide_error *error)
{
    wire_buffer file = {0}, slice = {0};
    collide_status status = read_file(path, &file, error);
    if (status == COLLIDE_OK)
        status = unpack_slice(&(wire_bytes){file.data, file.size}, &slice, error);
    if (status == COLLIDE_OK)
        status = slice_read_head((store_bytes){slice.data, slice.size}, head, error);
    wire_buffer_free(&file);
    wire_buffer_free(&slice);
    return status;
}

static collide_status compare_world(const char *path, const store_position *other,
                                    store_comparison *found, collide_error *error)
{
    store_reader *reader = store_reader_create(NULL);
    collide_status status = reader ? store_reader_begin(reader, path, error) : out_of_memory(error);
    if (status == COLLIDE_OK)
        status = store_compare(reader, other, found, error);
    store_reader_destroy(reader);
    return status;
}

/* The position of its last tick, which lists no branch if the object is not sound. */
static collide_status read_end(archived_match *match, const object *wanted, store_position *end,
                               bool *starts_log, collide_error *error)
{
    char path[PATH_MAX];
    slice_head head = {.starts_log = true};
    store_comparison found;
    *end = (store_position){0};
    TRY(match_read(match, wanted, path, error));
    if (!path[0])
        return COLLIDE_OK;
    if (wanted->kind == OBJECT_LOG) {
        TRY(read_log_head(path, &head, error));
        *end = head.end;
        end->tick = wanted->to;
    } else {
        TRY(compare_world(path, end, &found, error));
        *end = found.latest;
    }
    *starts_log = head.starts_log;
    return COLLIDE_OK;
}

/* ---- Where a history ends ---- */

/* The end of the first sound object of that branch, or with `is_any` of that or an earlier one. */
static collide_status find_branch(archived_match *match, uint64_t branch, bool is_any,
                                  store_position *end, collide_error *error)
{
    bool starts_log;
    *end = (store_position){0};
    for (size_t i = 0; i < match->histories && end->count == 0; i++) {
        const object *next = &match->objects.items[i];
        if (next->branch == branch || (is_any && next->branch < branch))
            TRY(read_end(match, next, end, &starts_log, error));
    }
    return COLLIDE_OK;
}

collide_status match_find_end(archived_match *match, uint64_t last_tick, store_position *end,
                              collide_error *error)
{
    /* A later branch than the first object's is a rival of a finished match. */
    TRY(find_branch(match, match->histories ? match->objects.items->branch : 0, true, end, error));
    /* A position lists only its latest branches, and the oldest of those lists more. */
    while (end->count > 0 && end->branches[end->count - 1].first_tick > last_tick) {
        store_branch oldest = end->branches[end->count - 1];
        TRY(find_branch(match, oldest.id, false, end, error));
        *end = position_at(end, oldest.first_tick - 1);
    }
    if (end->count == 0)
        return refuse(error, COLLIDE_NOT_RECORDED, "the archive has no sound copy of those ticks");
    if (last_tick < end->tick)
        *end = position_at(end, last_tick);
    return COLLIDE_OK;
}

/* ---- The way back from there ---- */

typedef struct chain_link {
    const object *source;
    uint64_t last_tick;
} chain_link;

typedef struct chain {
    ARRAY(chain_link) links; /* the latest first */
    size_t whole;            /* so many of them reach back to the start of a log */
    store_position wanted;   /* the tick before the earliest */
    size_t next;             /* objects before this one can no longer hold it */
} chain;

static collide_status add_link(chain *back, const object *source, bool starts_log,
                               collide_error *error)
{
    if (!array_push(&back->links, (chain_link){source, back->wanted.tick}))
        return out_of_memory(error);
    if (starts_log)
        back->whole = back->links.count;
    return COLLIDE_OK;
}

/* Both the objects and the ticks wanted fall by branch and tick, so one pass finds every link. */
static collide_status link_logs(archived_match *match, chain *back, collide_error *error)
{
    for (; back->next < match->histories; back->next++) {
        const object *log = &match->objects.items[back->next];
        uint64_t tick = back->wanted.tick;
        if (log->kind != OBJECT_LOG || log->branch != position_branch(&back->wanted) ||
            log->from > tick + (log->to < log->from) || log->to < tick)
            continue;
        store_position end;
        bool starts_log;
        TRY(read_end(match, log, &end, &starts_log, error));
        if (end.count == 0)
            continue;
        TRY(add_link(back, log, starts_log, error));
        back->wanted = position_at(&end, log->from - 1);
        if (log->from == 1)
            break;
    }
    return COLLIDE_OK;
}

/* A finished world has taken the place of its logs, on which another history may rest. */
static collide_status link_world(archived_match *match, chain *back, collide_error *error)
{
    for (size_t i = 0; i < match->histories; i++) {
        const object *world = &match->objects.items[i];
        uint64_t tick = back->wanted.tick;
        char path[PATH_MAX];
        store_comparison found;
        if (world->kind != OBJECT_WORLD || world->from > tick + 1 || world->to < tick)
            continue;
        TRY(match_read(match, world, path, error));
        if (!path[0])
            continue;
        TRY(compare_world(path, &back->wanted, &found, error));
        if (position_equal(&found.shared, &back->wanted))
            return add_link(back, world, true, error);
    }
    return COLLIDE_OK;
}

static collide_status refuse_missing(const archived_match *match, const chain *back,
                                     collide_error *error)
{
    uint64_t last = back->wanted.tick, before = 0;
    for (size_t i = 0; i < match->histories; i++) {
        const object *other = &match->objects.items[i];
        if (other->to < last && other->to > before &&
            other->branch <= position_branch(&back->wanted))
            before = other->to;
    }
    if (before == 0)
        return refuse(error, COLLIDE_NOT_RECORDED,
                      "the archive has no sound copy of the ticks up to %" PRIu64, last);
    return refuse(error, COLLIDE_NOT_RECORDED,
                  "the archive has no sound copy of ticks %" PRIu64 " to %" PRIu64 "; --to %" PRIu64
                  " fetches those before them",
                  before + 1, last, before);
}

/* ---- Copying ---- */

static collide_status copy_log(const char *path, uint64_t last_tick, world_copy *copy,
                               collide_error *error)
{
    wire_buffer file = {0}, slice = {0};
    collide_status status = read_file(path, &file, error);
    for (wire_bytes rest = {file.data, file.size}; status == COLLIDE_OK && rest.size > 0;) {
        status = unpack_slice(&rest, &slice, error);
        if (status == COLLIDE_OK)
            status = copy_add(copy, (store_bytes){slice.data, slice.size}, last_tick, error);
    }
    wire_buffer_free(&file);
    wire_buffer_free(&slice);
    return status;
}

static collide_status copy_world(const char *path, uint64_t last_tick, world_copy *copy,
                                 collide_error *error)
{
    store_reader *reader = store_reader_create(NULL);
    collide_status status = reader ? store_reader_begin(reader, path, error) : out_of_memory(error);
    slice_head head = {0};
    while (status == COLLIDE_OK && (!copy->file || head.end.tick < last_tick)) {
        store_bytes slice;
        status = store_read_slice(reader, head.end.tick, (slice_limits){UINT64_MAX, PAGE_BYTES},
                                  &slice, &head, error);
        if (status == COLLIDE_OK)
            status = copy_add(copy, slice, last_tick, error);
        slice_free(slice);
    }
    store_reader_destroy(reader);
    return status;
}

static collide_status copy_link(const archived_match *match, const chain_link *link,
                                world_copy *copy, collide_error *error)
{
    char path[PATH_MAX];
    TRY(join_path(path, match->files.folder, object_format(link->source).text, error));
    return (link->source->kind == OBJECT_LOG ? copy_log : copy_world)(path, link->last_tick, copy,
                                                                      error);
}

collide_status match_rebuild(archived_match *match, store_position end, world_copy *copy,
                             collide_error *error)
{
    chain back = {.wanted = end};
    collide_status status = link_logs(match, &back, error);
    if (status == COLLIDE_OK && (back.whole == 0 || back.wanted.tick > 0))
        status = link_world(match, &back, error);
    if (status == COLLIDE_OK && back.whole == 0)
        status = refuse_missing(match, &back, error);
    for (size_t i = back.whole; status == COLLIDE_OK && i-- > 0;)
        status = copy_link(match, &back.links.items[i], copy, error);
    array_free(&back.links);
    return status;
}

/* The last tick that an object has of that history, or 0. */
static uint64_t last_tick_in(const object *held, const store_position *history)
{
    for (size_t i = 0; i < history->count; i++) {
        uint64_t end = position_branch_end(history, i);
        if (history->branches[i].id == held->branch)
            return held->to < end ? held->to : end;
    }
    /* A position does not list its oldest branches. Those that lost out have later ticks. */
    const store_branch *oldest = &history->branches[history->count - 1];
    return held->branch < oldest->id && held->to < oldest->first_tick ? held->to : 0;
}

store_position match_reach(const archived_match *match, const store_position *history,
                           uint64_t first_tick)
{
    uint64_t reach = first_tick - 1;
    for (size_t i = match->histories; i-- > 0;) {
        const object *held = &match->objects.items[i];
        uint64_t last = last_tick_in(held, history);
        if (held->from <= reach + 1 && last > reach)
            reach = last;
    }
    return reach >= first_tick ? position_at(history, reach) : (store_position){0};
}
