#include "proto/codec/report.h"

#include "proto/base/array.h"
#include "proto/codec/entries.h"
#include "proto/codec/marks.h"

#include <string.h>

const char *const want_names[] = {
    "moved",      "hits",     "begin",   "continue", "end",     "despawned",  "crushed",
    "at_edge",    "skipped",  "ground",  "spawned",  "changed", "cells",      "marks",
    "time_ms",    "commands", "queries", "results",  "paths",   "remainders", "push_remainders",
    "velocities", "vanished", "brief",   NULL,
};

collide_status want_read(const wire_value *value, uint32_t allowed, uint32_t *want,
                         collide_error *error)
{
    if (!value)
        return COLLIDE_OK;
    const char *names[COUNT_OF(want_names)] = {0};
    for (size_t bit = 0; want_names[bit]; bit++)
        names[bit] = allowed >> bit & 1 ? want_names[bit] : "";

    wire_values list = {0};
    TRY(wire_read_list(value, &list, error));
    const uint32_t usual = *want;
    *want = 0;
    for (size_t i = 0; i < list.count; i++) {
        const wire_value *name = &list.items[i];
        if (wire_is_text(name, "tick") || wire_is_text(name, "hash"))
            continue;
        if (wire_is_text(name, "default")) {
            *want |= usual;
            continue;
        }
        if (wire_is_text(name, "exact")) {
            *want |= WANT_EXACT;
            continue;
        }
        unsigned bit = 0;
        TRY(wire_in_item(wire_read_choice(name, names, &bit, error), i, error));
        *want |= 1U << bit;
    }
    return COLLIDE_OK;
}

collide_status filter_read(const wire_value *request, report_filter *filter, collide_error *error)
{
    bool pair = wire_get(request, "pair"), body = wire_get(request, "body");
    bool layer = wire_get(request, "layer");
    if (pair + body + layer > 1)
        return wire_in_field(
            refuse(error, COLLIDE_INVALID, "give only one of body, pair and layer"),
            layer ? "layer" : "pair", error);
    *filter = (report_filter){
        .type = pair    ? FILTER_PAIR
                : body  ? FILTER_BODY
                : layer ? FILTER_LAYER
                        : FILTER_NONE,
    };
    TRY(WIRE_FIELD(error, request, "pair", wire_read_hash, &filter->value));
    TRY(WIRE_FIELD(error, request, "body", wire_read_id, &filter->value));
    return WIRE_FIELD(error, request, "layer", wire_read_uint, 0, 31, &filter->value);
}

/* One list of a report, and what decides which of its entries are sent. */
typedef struct selection {
    const entry_type *type;
    const char *entries;
    size_t count;
    const tick_report *report;
    report_filter filter;
} selection;

static uint32_t layers_of(const tick_report *report, entry_subject subject)
{
    if (subject.layers)
        return subject.layers[0] | subject.layers[1];
    uint32_t layers = report->layer_of(report->context, subject.id);
    if (subject.other != COLLIDE_NO_ID)
        layers |= report->layer_of(report->context, subject.other);
    return layers;
}

static bool passes_filter(const selection *list, const void *entry)
{
    entry_subject subject = list->type->subject(entry);
    uint64_t value = list->filter.value;
    if (list->filter.type == FILTER_BODY)
        return subject.id == value || subject.other == value;
    if (list->filter.type == FILTER_LAYER)
        return layers_of(list->report, subject) >> value & 1;
    return subject.other != COLLIDE_NO_ID && collide_pair_hash(subject.id, subject.other) == value;
}

static inline bool is_kept(const selection *list, const void *entry)
{
    if (list->type == &continue_entries &&
        ((const collide_contact *)entry)->since >= list->report->outcome->tick)
        return false;
    if (list->type == &brief_entries && !((const collide_contact *)entry)->brief)
        return false;
    return list->filter.type == FILTER_NONE || passes_filter(list, entry);
}

static size_t count_kept(const selection *list)
{
    if (list->filter.type == FILTER_NONE && list->type != &continue_entries &&
        list->type != &brief_entries)
        return list->count;
    size_t kept = 0;
    for (size_t i = 0; i < list->count; i++)
        kept += is_kept(list, list->entries + i * list->type->size);
    return kept;
}

static void write_entries(wire_buffer *out, const selection *list, size_t kept)
{
    for (const char *entry = list->entries; kept > 0; entry += list->type->size) {
        if (is_kept(list, entry)) {
            list->type->write(out, entry, list->report->precision);
            kept--;
        }
    }
}

static void write_plain(wire_buffer *out, const selection *list, size_t kept)
{
    wire_put_array(out, kept);
    write_entries(out, list, kept);
}

static void pack_entries(char *records, const entry_type *type, const char *entries, size_t count,
                         uint32_t precision)
{
    if (!type->pack)
        memcpy(records, entries, count * type->record_size);
    for (size_t i = 0; type->pack && i < count; i++)
        type->pack(records + i * type->record_size, entries + i * type->size, precision);
}

void report_fill(const report_blanks *blanks)
{
    for (const struct report_blank *list = blanks->lists; list < blanks->lists + blanks->count;
         list++)
        pack_entries(blanks->out->data + list->offset, list->type, list->entries, list->count,
                     blanks->precision);
}

static void write_packed(wire_buffer *out, const selection *list, size_t kept)
{
    const entry_type *type = list->type;
    uint32_t precision = list->report->precision;
    report_blanks *blanks = list->report->blanks;
    char *record = wire_put_blank_bin(out, kept * type->record_size);
    if (!record || kept == 0)
        return;
    if (kept == list->count && blanks) {
        CHECK(blanks->count < COUNT_OF(blanks->lists));
        blanks->lists[blanks->count++] =
            (struct report_blank){type, list->entries, kept, (size_t)(record - out->data)};
        blanks->bytes += kept * type->record_size;
        blanks->out = out;
        blanks->precision = precision;
        return;
    }
    if (kept == list->count) {
        pack_entries(record, type, list->entries, kept, precision);
        return;
    }
    for (const char *entry = list->entries; kept > 0; entry += type->size) {
        if (!is_kept(list, entry))
            continue;
        pack_entries(record, type, entry, 1, precision);
        record += type->record_size;
        kept--;
    }
}

static void write_sizes(const wire_map *out, const selection *lists, size_t count, uint32_t want)
{
    size_t bytes = 0;
    wire_map sizes = wire_begin_map(wire_key(out, "sizes"));
    for (size_t bit = 0; bit < count; bit++) {
        size_t record_size = lists[bit].type->record_size;
        if (!(want >> bit & 1) || record_size == 0)
            continue;
        wire_put_uint(wire_key(&sizes, want_names[bit]), record_size);
        if (lists[bit].filter.type == FILTER_NONE)
            bytes += lists[bit].count * record_size;
    }
    wire_reserve(out->buffer, bytes);
}

#define LIST(type, list)                                                        \
    {                                                                           \
        &(type), (const char *)(list).items, (list).count, report, form->filter \
    }

/* These are never packed. Returns how many entries they hold. */
static size_t write_exact_lists(const wire_map *out, const tick_report *report,
                                const report_form *form)
{
    const collide_outcome *outcome = report->outcome;
    selection lists[] = {
        LIST(knot_entries, outcome->knots),
        LIST(carry_entries, outcome->remainders),
        LIST(carry_entries, outcome->push_remainders),
        LIST(velocity_entries, outcome->velocities),
        LIST(id_entries, outcome->vanished),
        LIST(brief_entries, outcome->begin),
    };
    const selection brushed = LIST(brief_entries, outcome->brushed);
    /* Only a body narrows the paths, and otherwise they are no reason to send a filtered tick. */
    const bool counts_paths = form->filter.type == FILTER_BODY;
    lists[0].filter.type = counts_paths ? FILTER_BODY : FILTER_NONE;

    size_t entries = 0;
    for (size_t i = 0, bit = (size_t)__builtin_ctz(WANT_PATHS); i < COUNT_OF(lists); i++, bit++) {
        if (!(form->want >> bit & 1))
            continue;
        const size_t kept = count_kept(&lists[i]);
        const size_t more = lists[i].type == &brief_entries ? count_kept(&brushed) : 0;
        wire_put_array(wire_key(out, want_names[bit]), kept + more);
        write_entries(out->buffer, &lists[i], kept);
        write_entries(out->buffer, &brushed, more);
        entries += i > 0 || counts_paths ? kept + more : 0;
    }
    return entries;
}

static size_t write_marks(wire_buffer *out, const tick_report *report, report_filter filter)
{
    size_t kept = filter.type == FILTER_NONE   ? report->mark_count
                  : filter.type == FILTER_BODY ? marks_select(report->marks, filter.value, NULL)
                                               : 0;
    wire_put_array(out, kept);
    if (kept > 0 && filter.type == FILTER_NONE)
        wire_put_raw(out, report->marks.data, report->marks.size);
    else if (kept > 0)
        marks_select(report->marks, filter.value, out);
    return kept;
}

size_t report_write(const wire_map *out, const tick_report *report, const report_form *form)
{
    const collide_outcome *outcome = report->outcome;
    const selection lists[] = {
        /* In the order of want_names. */
        LIST(moved_entries, outcome->moved),  LIST(hit_entries, outcome->hits),
        LIST(begin_entries, outcome->begin),  LIST(continue_entries, report->contacts),
        LIST(end_entries, outcome->end),      LIST(id_entries, outcome->despawned),
        LIST(id_entries, outcome->crushed),   LIST(id_entries, outcome->at_edge),
        LIST(id_entries, outcome->skipped),   LIST(ground_entries, report->ground),
        LIST(body_entries, outcome->spawned), LIST(body_entries, outcome->changed),
        LIST(cell_entries, outcome->cells),
    };

    wire_put_uint(wire_key(out, "tick"), outcome->tick);
    wire_put_hash(wire_key(out, "hash"), outcome->hash);
    if (form->want & WANT_TIME_MS)
        wire_put_uint(wire_key(out, "time_ms"), report->time_ms);
    if (form->packed) {
        wire_put_uint(wire_key(out, "precision"), report->precision);
        write_sizes(out, lists, COUNT_OF(lists), form->want);
    }

    size_t entries = 0;
    for (size_t bit = 0; bit < COUNT_OF(lists); bit++) {
        if (!(form->want >> bit & 1))
            continue;
        size_t kept = count_kept(&lists[bit]);
        if (form->packed && lists[bit].type->record_size > 0)
            write_packed(wire_key(out, want_names[bit]), &lists[bit], kept);
        else
            write_plain(wire_key(out, want_names[bit]), &lists[bit], kept);
        entries += kept;
    }
    if (form->want & WANT_EXACT_ONLY)
        entries += write_exact_lists(out, report, form);
    if (form->want & WANT_MARKS)
        entries += write_marks(wire_key(out, "marks"), report, form->filter);
    return entries;
}

void contacts_write(wire_buffer *out, collide_contacts contacts, uint32_t precision)
{
    wire_put_array(out, contacts.count);
    for (size_t i = 0; i < contacts.count; i++)
        continue_entries.write(out, &contacts.items[i], precision);
}
