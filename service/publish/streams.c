#include "service/publish/streams.h"

#include "proto/codec/entries.h"
#include "proto/codec/marks.h"

void streams_free(streams *self)
{
    array_free(&self->open);
}

static int order(uint64_t a, uint64_t b)
{
    return (a > b) - (a < b);
}

static int compare_streams(const void *left, const void *right)
{
    const topic *a = &((const stream *)left)->subject, *b = &((const stream *)right)->subject;
    if (a->filter.type != b->filter.type)
        return order(a->filter.type, b->filter.type);
    if (a->filter.value != b->filter.value)
        return order(a->filter.value, b->filter.value);
    return order(a->stream * 2 + a->packed, b->stream * 2 + b->packed);
}

static const stream *find(const streams *self, const stream *key)
{
    if (self->open.count == 0)
        return NULL;
    return bsearch(key, self->open.items, self->open.count, sizeof *key, compare_streams);
}

void streams_refresh(streams *self, publisher *to)
{
    streams fresh = {self->world_name, self->origin, self->replay,
                     .version = to->subscriptions.version};
    if (fresh.version == self->version)
        return;
    topic_array topics = {0};
    if (subscriptions_match(&to->subscriptions, fresh.world_name, fresh.replay, &topics) &&
        array_reserve(&fresh.open, topics.count)) {
        for (size_t i = 0; i < topics.count; i++) {
            stream added = {.subject = topics.items[i]};
            const stream *old = find(self, &added);
            fresh.open.items[fresh.open.count++] = old ? *old : added;
            fresh.want |= topic_form(&added.subject).want;
        }
        if (fresh.open.count > 0)
            qsort(fresh.open.items, fresh.open.count, sizeof(stream), compare_streams);
        streams_free(self);
        *self = fresh;
    }
    array_free(&topics);
}

void streams_skip(streams *self, uint64_t tick)
{
    for (size_t i = 0; i < self->open.count; i++)
        self->open.items[i].prev = tick;
}

/* ---- Topics for one body or one pair ----
 *
 * There may be thousands, so the tick's entries are routed to them in one pass, instead of
 * each topic reading them all. */

enum {
    ROUTED_HITS,
    ROUTED_BEGIN,
    ROUTED_CONTINUE,
    ROUTED_END,
    ROUTED_CRUSHED,
    ROUTED_MARKS,
    ROUTED_LISTS
};

static const entry_type *const routed_types[ROUTED_MARKS] = {
    &hit_entries, &begin_entries, &continue_entries, &end_entries, &id_entries,
};

typedef struct routed_entry {
    size_t stream;
    unsigned list;
    const char *entry;
    size_t size;
} routed_entry;

typedef struct routing {
    ARRAY(routed_entry) entries; /* by stream, and then in the outcome's order */
    size_t taken;
    wire_buffer selected[ROUTED_LISTS]; /* copies of the entries of the current stream */
    bool failed;
} routing;

static bool is_routed_to(const stream *target)
{
    return target->subject.filter.type == FILTER_BODY || target->subject.filter.type == FILTER_PAIR;
}

static int compare_routed(const void *left, const void *right)
{
    const routed_entry *a = left, *b = right;
    if (a->stream != b->stream)
        return order(a->stream, b->stream);
    return order((uintptr_t)a->entry, (uintptr_t)b->entry);
}

static void route(routing *routes, const streams *self, report_filter filter, routed_entry entry)
{
    const stream *found = find(self, &(stream){.subject.filter = filter});
    if (!found)
        return;
    entry.stream = (size_t)(found - self->open.items);
    routes->failed |= !array_push(&routes->entries, entry);
}

static void route_list(routing *routes, const streams *self, unsigned list, const void *entries,
                       size_t length)
{
    size_t size = routed_types[list]->size;
    for (size_t i = 0; i < length; i++) {
        routed_entry entry = {
            .list = list, .entry = (const char *)entries + i * size, .size = size};
        entry_subject about = routed_types[list]->subject(entry.entry);
        const report_filter filters[] = {
            {FILTER_BODY, about.id},
            {FILTER_BODY, about.other},
            {FILTER_PAIR, collide_pair_hash(about.id, about.other)},
        };
        for (size_t f = 0; f < (about.other == COLLIDE_NO_ID ? 1 : COUNT_OF(filters)); f++)
            route(routes, self, filters[f], entry);
    }
}

static void route_marks(routing *routes, const streams *self, wire_bytes marks)
{
    for (logged_mark mark; marks_take(&marks, &mark);)
        for (size_t i = 0; i < mark.body_count; i++)
            route(routes, self, (report_filter){FILTER_BODY, mark.bodies[i]},
                  (routed_entry){
                      .list = ROUTED_MARKS, .entry = mark.bytes.data, .size = mark.bytes.size});
}

static void route_entries(routing *routes, const streams *self, const tick_report *report)
{
    bool wanted = false;
    for (size_t i = 0; i < self->open.count && !wanted; i++)
        wanted = is_routed_to(&self->open.items[i]);
    if (!wanted)
        return;
    const collide_outcome *outcome = report->outcome;
    route_list(routes, self, ROUTED_HITS, outcome->hits.items, outcome->hits.count);
    route_list(routes, self, ROUTED_BEGIN, outcome->begin.items, outcome->begin.count);
    route_list(routes, self, ROUTED_CONTINUE, report->contacts.items, report->contacts.count);
    route_list(routes, self, ROUTED_END, outcome->end.items, outcome->end.count);
    route_list(routes, self, ROUTED_CRUSHED, outcome->crushed.items, outcome->crushed.count);
    route_marks(routes, self, report->marks);
    if (routes->entries.count > 0)
        qsort(routes->entries.items, routes->entries.count, sizeof(routed_entry), compare_routed);
}

/* Narrows a copy of the report to one stream's entries. Call it for the streams in order. */
static void select_entries(routing *routes, size_t index, tick_report *report,
                           collide_outcome *outcome)
{
    size_t lengths[ROUTED_LISTS] = {0};
    wire_buffer *selected = routes->selected;
    for (unsigned list = 0; list < ROUTED_LISTS; list++)
        selected[list].size = 0;
    for (; routes->taken < routes->entries.count; routes->taken++) {
        const routed_entry *next = &routes->entries.items[routes->taken];
        if (next->stream != index)
            break;
        wire_put_raw(&selected[next->list], next->entry, next->size);
        routes->failed |= selected[next->list].failed;
        lengths[next->list]++;
    }
#define SELECTED(list) {(const void *)selected[list].data, lengths[list]}
    *outcome = (collide_outcome){
        .tick = report->outcome->tick,
        .hash = report->outcome->hash,
        .hits = SELECTED(ROUTED_HITS),
        .begin = SELECTED(ROUTED_BEGIN),
        .end = SELECTED(ROUTED_END),
        .crushed = SELECTED(ROUTED_CRUSHED),
    };
    report->contacts = (collide_contacts)SELECTED(ROUTED_CONTINUE);
#undef SELECTED
    report->marks = (wire_bytes){selected[ROUTED_MARKS].data, selected[ROUTED_MARKS].size};
    report->mark_count = lengths[ROUTED_MARKS];
    report->outcome = outcome;
}

/* ---- Messages ---- */

/* Returns how many entries it holds. */
static size_t write_message(wire_buffer *out, const streams *self, const stream *target,
                            const tick_report *report)
{
    report_form form = topic_form(&target->subject);
    wire_map message = wire_begin_map(out);
    origin_write(&message, &self->origin);
    if (target->prev > 0)
        wire_put_uint(wire_key(&message, "prev"), target->prev);
    else
        wire_put_nil(wire_key(&message, "prev"));
    if (self->replay) {
        wire_put_bool(wire_key(&message, "replay"), true);
        form.want |= WANT_TIME_MS;
    }
    return report_write(&message, report, &form);
}

void streams_publish(streams *self, publisher *to, const tick_report *report,
                     uint64_t heartbeat_ticks)
{
    routing routes = {0};
    wire_buffer bytes = {0};
    route_entries(&routes, self, report);
    for (size_t i = 0; i < self->open.count; i++) {
        stream *target = &self->open.items[i];
        tick_report told = *report;
        collide_outcome narrowed;
        if (is_routed_to(target))
            select_entries(&routes, i, &told, &narrowed);
        if (routes.failed && is_routed_to(target)) {
            target->prev = report->outcome->tick;
            continue;
        }

        bytes.size = 0;
        bool is_quiet = write_message(&bytes, self, target, &told) == 0 &&
                        target->subject.filter.type != FILTER_NONE;
        if (is_quiet && !bytes.failed && ++target->quiet_ticks < heartbeat_ticks)
            continue;
        char name[TOPIC_NAME_SIZE];
        topic_format(&target->subject, name);
        to->send(to->context, name, &bytes);
        count(to->sent, 1);
        bytes = (wire_buffer){0};
        *target = (stream){target->subject, .prev = report->outcome->tick};
    }
    wire_buffer_free(&bytes);
    array_free(&routes.entries);
    for (unsigned list = 0; list < ROUTED_LISTS; list++)
        wire_buffer_free(&routes.selected[list]);
}
