#include "service/publish/streams.h"

#include "proto/codec/entries.h"

void streams_free(streams *outlets)
{
    array_free(&outlets->open);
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

static const stream *find(const streams *outlets, const stream *key)
{
    if (outlets->open.count == 0)
        return NULL;
    return bsearch(key, outlets->open.items, outlets->open.count, sizeof *key, compare_streams);
}

void streams_refresh(streams *outlets, publisher *to)
{
    streams fresh = {outlets->world_name, outlets->origin, outlets->replay,
                     .version = to->subscriptions.version};
    if (fresh.version == outlets->version)
        return;
    topic_array topics = {0};
    if (subscriptions_match(&to->subscriptions, fresh.world_name, fresh.replay, &topics) &&
        array_reserve(&fresh.open, topics.count)) {
        for (size_t i = 0; i < topics.count; i++) {
            stream added = {.subject = topics.items[i]};
            const stream *old = find(outlets, &added);
            fresh.open.items[fresh.open.count++] = old ? *old : added;
            fresh.want |= topic_form(&added.subject).want;
        }
        if (fresh.open.count > 0)
            qsort(fresh.open.items, fresh.open.count, sizeof(stream), compare_streams);
        streams_free(outlets);
        *outlets = fresh;
    }
    array_free(&topics);
}

void streams_skip(streams *outlets, uint64_t tick)
{
    for (size_t i = 0; i < outlets->open.count; i++)
        outlets->open.items[i].prev = tick;
}

/* ---- Topics for one body or one pair ----
 *
 * There may be thousands, so the tick's entries are dealt out to them in one pass, instead of
 * each topic reading them all. */

enum { DEALT_HITS, DEALT_BEGIN, DEALT_CONTINUE, DEALT_END, DEALT_CRUSHED, DEALT_LISTS };

static const entry_type *const dealt_types[DEALT_LISTS] = {
    &hit_entries, &begin_entries, &continue_entries, &end_entries, &id_entries,
};

typedef struct dealt_entry {
    size_t stream;
    unsigned list;
    const char *entry;
} dealt_entry;

typedef struct deal {
    ARRAY(dealt_entry) entries; /* by stream, and then in the outcome's order */
    size_t taken;
    wire_buffer hands[DEALT_LISTS]; /* copies of the entries of the stream in hand */
    bool failed;
} deal;

static bool is_dealt_to(const stream *outlet)
{
    return outlet->subject.filter.type == FILTER_BODY || outlet->subject.filter.type == FILTER_PAIR;
}

static int compare_dealt(const void *left, const void *right)
{
    const dealt_entry *a = left, *b = right;
    if (a->stream != b->stream)
        return order(a->stream, b->stream);
    return order((uintptr_t)a->entry, (uintptr_t)b->entry);
}

static void deal_list(deal *cards, const streams *outlets, unsigned list, const void *entries,
                      size_t length)
{
    stream key = {0};
    for (size_t i = 0; i < length; i++) {
        const char *entry = (const char *)entries + i * dealt_types[list]->size;
        entry_subject about = dealt_types[list]->subject(entry);
        const report_filter filters[] = {
            {FILTER_BODY, about.id},
            {FILTER_BODY, about.other},
            {FILTER_PAIR, collide_pair_hash(about.id, about.other)},
        };
        for (size_t f = 0; f < (about.other == COLLIDE_NO_ID ? 1 : COUNT_OF(filters)); f++) {
            key.subject.filter = filters[f];
            const stream *found = find(outlets, &key);
            if (found &&
                !array_push(&cards->entries,
                            (dealt_entry){(size_t)(found - outlets->open.items), list, entry}))
                cards->failed = true;
        }
    }
}

static void deal_out(deal *cards, const streams *outlets, const tick_report *report)
{
    bool wanted = false;
    for (size_t i = 0; i < outlets->open.count && !wanted; i++)
        wanted = is_dealt_to(&outlets->open.items[i]);
    if (!wanted)
        return;
    const collide_outcome *outcome = report->outcome;
    deal_list(cards, outlets, DEALT_HITS, outcome->hits.items, outcome->hits.count);
    deal_list(cards, outlets, DEALT_BEGIN, outcome->begin.items, outcome->begin.count);
    deal_list(cards, outlets, DEALT_CONTINUE, report->contacts.items, report->contacts.count);
    deal_list(cards, outlets, DEALT_END, outcome->end.items, outcome->end.count);
    deal_list(cards, outlets, DEALT_CRUSHED, outcome->crushed.items, outcome->crushed.count);
    if (cards->entries.count > 0)
        qsort(cards->entries.items, cards->entries.count, sizeof(dealt_entry), compare_dealt);
}

/* Narrows a copy of the report to one stream's entries. Call it for the streams in order. */
static void take_hand(deal *cards, size_t index, tick_report *report, collide_outcome *outcome)
{
    size_t lengths[DEALT_LISTS] = {0};
    wire_buffer *hands = cards->hands;
    for (unsigned list = 0; list < DEALT_LISTS; list++)
        hands[list].size = 0;
    for (; cards->taken < cards->entries.count; cards->taken++) {
        const dealt_entry *next = &cards->entries.items[cards->taken];
        if (next->stream != index)
            break;
        wire_put_raw(&hands[next->list], next->entry, dealt_types[next->list]->size);
        cards->failed |= hands[next->list].failed;
        lengths[next->list]++;
    }
#define HAND(list) {(const void *)hands[list].data, lengths[list]}
    *outcome = (collide_outcome){
        .tick = report->outcome->tick,
        .hash = report->outcome->hash,
        .hits = HAND(DEALT_HITS),
        .begin = HAND(DEALT_BEGIN),
        .end = HAND(DEALT_END),
        .crushed = HAND(DEALT_CRUSHED),
    };
    report->contacts = (collide_contacts)HAND(DEALT_CONTINUE);
#undef HAND
    report->outcome = outcome;
}

/* ---- Messages ---- */

/* Returns how many entries it holds. */
static size_t write_message(wire_buffer *out, const streams *outlets, const stream *outlet,
                            const tick_report *report)
{
    report_form form = topic_form(&outlet->subject);
    wire_map message = wire_begin_map(out);
    origin_write(&message, &outlets->origin);
    if (outlet->prev > 0)
        wire_put_uint(wire_key(&message, "prev"), outlet->prev);
    else
        wire_put_nil(wire_key(&message, "prev"));
    if (outlets->replay) {
        wire_put_bool(wire_key(&message, "replay"), true);
        form.want |= WANT_TIME_MS;
    }
    return report_write(&message, report, &form);
}

void streams_publish(streams *outlets, publisher *to, const tick_report *report,
                     uint64_t heartbeat_ticks)
{
    deal cards = {0};
    wire_buffer bytes = {0};
    deal_out(&cards, outlets, report);
    for (size_t i = 0; i < outlets->open.count; i++) {
        stream *outlet = &outlets->open.items[i];
        tick_report told = *report;
        collide_outcome narrowed;
        if (is_dealt_to(outlet))
            take_hand(&cards, i, &told, &narrowed);
        if (cards.failed && is_dealt_to(outlet)) {
            outlet->prev = report->outcome->tick;
            continue;
        }

        bytes.size = 0;
        bool is_quiet = write_message(&bytes, outlets, outlet, &told) == 0 &&
                        outlet->subject.filter.type != FILTER_NONE;
        if (is_quiet && !bytes.failed && ++outlet->quiet_ticks < heartbeat_ticks)
            continue;
        char name[TOPIC_NAME_SIZE];
        topic_format(&outlet->subject, name);
        to->send(to->context, name, &bytes);
        count(to->sent, 1);
        bytes = (wire_buffer){0};
        *outlet = (stream){outlet->subject, .prev = report->outcome->tick};
    }
    wire_buffer_free(&bytes);
    array_free(&cards.entries);
    for (unsigned list = 0; list < DEALT_LISTS; list++)
        wire_buffer_free(&cards.hands[list]);
}
