/* The list of worlds, from the catalog. */
#include "proto/base/words.h"
#include "service/ops/ops.h"
#include "service/worlds/reply.h"
#include "service/worlds/state.h"

enum { USUAL_PAGE_WORLDS = 100, MAX_PAGE_WORLDS = 10000 };
/* A page passes over no more than this, as worlds that load or close wait for the catalog. */
enum { MAX_PAGE_VISITS = 16384 };

const wire_field worlds_fields[] = {
    {.name = "name"},
    {.name = "labels"},
    {.name = "label_words"},
    {.name = "since_ms"},
    {.name = "until_ms"},
    {.name = "loaded"},
    {.name = "finished"},
    {.name = "finished_after_ms"},
    {.name = "limit"},
    {.name = "cursor"},
    {0},
};

/* ---- Entries ---- */

static void loaded_write(const wire_map *out, const world_summary *loaded)
{
    wire_put_hash(wire_key(out, "epoch"), loaded->epoch);
    wire_put_uint(wire_key(out, "bodies"), loaded->bodies);
    wire_put_uint(wire_key(out, "contacts"), loaded->contacts);
    wire_put_uint(wire_key(out, "queued"), loaded->queued);
    wire_put_uint(wire_key(out, "overruns"), loaded->overruns);
    wire_put_uint(wire_key(out, "log_bytes"), loaded->usage.log_bytes);
    wire_put_uint(wire_key(out, "wal_bytes"), loaded->usage.wal_bytes);
    wire_put_number(wire_key(out, "hash_cell_size"),
                    (double)loaded->hash_cell_size / loaded->info.settings.precision);
    if (loaded->stalled.code != COLLIDE_OK)
        refusal_write(wire_key(out, "stalled"), &loaded->stalled);
}

static void entry_write(const wire_list *list, const catalog_entry *entry,
                        const world_summary *loaded)
{
    wire_map out = wire_begin_map(wire_item(list));
    wire_put_text(wire_key(&out, "name"), entry->name);
    wire_put_bool(wire_key(&out, "loaded"), loaded != NULL);
    if (entry->error && !loaded) {
        refusal_write(wire_key(&out, "error"), entry->error);
        return;
    }
    wire_put_text(wire_key(&out, "uid"), entry->info.uid.text);
    match_write(&out, &entry->info, &entry->labels);
    wire_put_uint(wire_key(&out, "bytes"), entry->bytes);
    wire_put_bool(wire_key(&out, "running"), loaded && entry->info.settings.running);
    if (loaded)
        loaded_write(&out, loaded);
}

static bool write_if_loaded(void *list, const catalog_entry *entry, const world_summary *loaded)
{
    if (loaded)
        entry_write(list, entry, loaded);
    return true;
}

void loaded_worlds_write(service *host, wire_buffer *out)
{
    wire_list list = wire_begin_list(out);
    catalog_visit_known(host, &(catalog_scan){.visit = write_if_loaded, .context = &list});
}

/* ---- The selection ---- */

typedef struct selection {
    store_labels labels, words;
    uint64_t since_ms, until_ms, finished_after_ms;
    bool allows_loaded[2], allows_finished[2]; /* by the value */
} selection;

static collide_status either_read(const wire_value *value, bool allows[2], collide_error *error)
{
    bool wanted = false;
    TRY(wire_read_bool(value, &wanted, error));
    allows[false] = !value || !wanted;
    allows[true] = !value || wanted;
    return COLLIDE_OK;
}

static collide_status selection_read(const wire_value *fields, selection *out, collide_error *error)
{
    out->until_ms = COLLIDE_MAX_ID;
    TRY(WIRE_FIELD(error, fields, "labels", labels_read, false, &out->labels));
    TRY(WIRE_FIELD(error, fields, "label_words", labels_read, false, &out->words));
    TRY(WIRE_FIELD(error, fields, "since_ms", wire_read_id, &out->since_ms));
    TRY(WIRE_FIELD(error, fields, "until_ms", wire_read_id, &out->until_ms));
    TRY(WIRE_FIELD(error, fields, "loaded", either_read, out->allows_loaded));
    TRY(WIRE_FIELD(error, fields, "finished", either_read, out->allows_finished));
    if (out->until_ms < out->since_ms)
        return wire_in_field(refuse(error, COLLIDE_INVALID, "must not be before `since_ms`"),
                             "until_ms", error);
    return WIRE_FIELD(error, fields, "finished_after_ms", wire_read_id, &out->finished_after_ms);
}

static bool has_labels(const store_labels *labels, const store_labels *wanted,
                       bool (*matches)(const char *value, const char *wanted))
{
    for (store_label label = {0}; labels_next(wanted, &label);) {
        const char *value = labels_find(labels, label.name);
        if (!value || !matches(value, label.value))
            return false;
    }
    return true;
}

static bool is_same_text(const char *value, const char *wanted)
{
    return strcmp(value, wanted) == 0;
}

static bool is_selected(const selection *wanted, const catalog_entry *entry)
{
    const store_info *info = &entry->info;
    return wanted->allows_finished[info->finished_ms > 0] &&
           (info->finished_ms == 0 || info->finished_ms > wanted->finished_after_ms) &&
           info->last_ms >= wanted->since_ms && info->started_ms <= wanted->until_ms &&
           has_labels(&entry->labels, &wanted->labels, is_same_text) &&
           has_labels(&entry->labels, &wanted->words, text_has_words);
}

/* ---- Pages ---- */

typedef struct listing {
    selection wanted;
    wire_list list;
    uint64_t limit, written, visited;
    char name[WORLD_NAME_SIZE]; /* of the one world that is wanted, or empty */
    bool is_past_name;
} listing;

static bool list_world(void *context, const catalog_entry *entry, const world_summary *loaded)
{
    listing *page = context;
    page->is_past_name = *page->name && strcmp(entry->name, page->name) != 0;
    if (page->is_past_name || page->visited++ == MAX_PAGE_VISITS)
        return false;
    /* A file that cannot be read may be the one that is wanted. */
    if (!page->wanted.allows_loaded[loaded != NULL] ||
        !(entry->error || is_selected(&page->wanted, entry)))
        return true;
    if (page->written == page->limit || page->list.buffer->size >= PAGE_BYTES)
        return false;
    entry_write(&page->list, entry, loaded);
    page->written++;
    return true;
}

static collide_status page_write(read_call *call, listing *page)
{
    service *host = call->service;
    catalog_scan scan = {.visit = list_world,
                         .context = page,
                         .deadline_ns = call->deadline_ns - READ_DEADLINE_MS * NS_PER_MS * 3 / 4};
    TRY(selection_read(call->request, &page->wanted, call->error));
    TRY(WIRE_FIELD(call->error, call->request, "limit", wire_read_uint, 1, MAX_PAGE_WORLDS,
                   &page->limit));
    TRY(WIRE_FIELD(call->error, call->request, "cursor", wire_read_string, scan.next,
                   sizeof scan.next));
    TRY(WIRE_FIELD(call->error, call->request, "name", wire_read_string, page->name,
                   sizeof page->name));
    scan.is_lookup = *page->name != '\0';
    if (scan.is_lookup)
        memcpy(scan.next, page->name, sizeof scan.next);
    page->list = wire_begin_list(wire_key(&call->reply, "worlds"));
    TRY(catalog_visit(host, &scan, call->error));
    if (*scan.next && !page->is_past_name)
        wire_put_text(wire_key(&call->reply, "next"), scan.next);
    wire_put_uint(wire_key(&call->reply, "finished_through_ms"), scan.finished_through_ms);
    wire_put_hash(wire_key(&call->reply, "version"), host->options.seed + scan.version);
    return COLLIDE_OK;
}

collide_status op_worlds(read_call *call)
{
    listing page = {.limit = USUAL_PAGE_WORLDS};
    collide_status status = page_write(call, &page);
    array_free(&page.wanted.labels);
    array_free(&page.wanted.words);
    return status;
}
