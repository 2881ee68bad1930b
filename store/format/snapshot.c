/* A snapshot is its totals, then sections of bodies, of contacts, and of the last hits.
 * Each section stands alone, so a large world needs little memory beyond its own. */
#include "store/format/snapshot.h"

#include "store/format/body.h"
#include "store/format/events.h"
#include "store/format/section.h"

#define RECORDS_A_SECTION 8192

typedef struct snapshot {
    ledger *state; /* not changed by writing */
    table_cursor at;
    collide_contact last_contact;
    uint64_t next_id;
    size_t next_hit;
} snapshot;

typedef void section_coder(stream *bytes, snapshot *whole, size_t count);

static void code_habit(stream *bytes, ledger_body *body)
{
    ledger_habit habit = body->habit;
    bool steered = body->steered;
    bool any = habit.intent_x || habit.intent_y || habit.correction_x || habit.correction_y;
    uint64_t flags = code_at_most(bytes, any << 1 | steered, 3);
    if (flags & 2) {
        habit.intent_x = code_intent_axis(bytes, habit.intent_x, 0);
        habit.intent_y = code_intent_axis(bytes, habit.intent_y, 0);
        habit.correction_x = (int16_t)code_i32(bytes, habit.correction_x, 0);
        habit.correction_y = (int16_t)code_i32(bytes, habit.correction_y, 0);
    }
    if (bytes->reading) {
        body->habit = habit;
        body->steered = flags & 1;
    }
}

static void code_bodies(stream *bytes, snapshot *whole, size_t count)
{
    collide_body pair[2];
    for (size_t i = 0; i < count; i++) {
        collide_body *body = &pair[i % 2];
        if (!bytes->reading)
            *body = ledger_view(whole->state, whole->at.record);
        code_body(bytes, body, i > 0 ? &pair[1 - i % 2] : NULL);
        stream_require(bytes, body->id >= whole->next_id);
        if (bytes->reading && !bytes->fault)
            stream_fail(bytes, ledger_put(whole->state, &whole->at, body));
        if (bytes->fault)
            return;
        code_habit(bytes, whole->at.record);
        whole->next_id = body->id + 1;
        table_step(&whole->at);
    }
}

static void code_contacts(stream *bytes, snapshot *whole, size_t count)
{
    uint64_t tick = whole->state->tick;
    for (size_t i = 0; i < count; i++) {
        collide_contact contact = {0};
        if (!bytes->reading)
            contact = ledger_view_contact(whole->state, whole->at.record);
        code_pair(bytes, &contact, &whole->last_contact);
        uint64_t age = code_uint(bytes, (tick - contact.since) << 1 | contact.brief);
        stream_require(bytes, age >> 1 < tick);
        contact.since = tick - (age >> 1);
        contact.brief = age & 1;
        if (contact.brief) {
            contact.normal = code_normal(bytes, contact.normal);
            contact.depth = code_u32(bytes, contact.depth);
        }
        if (bytes->reading && !bytes->fault)
            stream_fail(bytes, ledger_open_contact(whole->state, &whole->at, &contact));
        if (bytes->fault)
            return;
        whole->last_contact = contact;
        table_step(&whole->at);
    }
}

static void code_hits(stream *bytes, snapshot *whole, size_t count)
{
    ledger_hits *hits = &whole->state->hits;
    ledger_hit previous = {0};
    for (size_t i = 0; i < count && !bytes->fault; i++) {
        ledger_hit hit = bytes->reading ? previous : hits->items[whole->next_hit++];
        hit.id = code_rising(bytes, hit.id, previous.id);
        code_hit_changes(bytes, &hit, &previous, false);
        if (bytes->reading && !array_push(hits, hit))
            stream_fail(bytes, FAULT_MEMORY);
        previous = hit;
    }
}

/* `scratch` is the section being written; a reader has none. */
static void code_sections(stream *file, stream *scratch, snapshot whole, size_t count,
                          section_coder *code)
{
    for (size_t done = 0; done < count && !file->fault; done += RECORDS_A_SECTION) {
        size_t records = count - done < RECORDS_A_SECTION ? count - done : RECORDS_A_SECTION;
        if (file->reading) {
            arena_reset(file->memory);
            stream section = section_read(file);
            code(&section, &whole, records);
            stream_fail(file, stream_finish(&section));
        } else {
            stream_rewind(scratch);
            code(scratch, &whole, records);
            section_write(file, scratch, SECTION_NOISE, NULL);
        }
    }
}

static void code_snapshot(stream *file, ledger *state)
{
    uint64_t tick = code_at_most(file, state->tick, COLLIDE_MAX_ID);
    uint64_t hash = code_uint(file, state->hash);
    size_t bodies = code_u32(file, (uint32_t)state->bodies.count);
    size_t contacts = code_u32(file, (uint32_t)state->contacts.count);
    size_t hits = code_u32(file, (uint32_t)state->hits.count);
    if (file->reading) {
        state->tick = tick;
        state->hash = hash;
    }

    stream scratch = {0};
    snapshot whole = {.state = state, .at = table_start(&state->bodies)};
    code_sections(file, &scratch, whole, bodies, code_bodies);
    whole.at = table_start(&state->contacts);
    code_sections(file, &scratch, whole, contacts, code_contacts);
    code_sections(file, &scratch, whole, hits, code_hits);
    stream_free(&scratch);
}

void snapshot_write(stream *out, const ledger *state)
{
    code_snapshot(out, (ledger *)state);
}

fault snapshot_read(store_bytes bytes, ledger *state)
{
    arena memory = {0};
    stream in = stream_reading(bytes, &memory);
    ledger_clear(state);
    code_snapshot(&in, state);
    arena_free(&memory);
    return stream_finish(&in);
}

size_t snapshot_estimate(const ledger *state)
{
    return 25 * state->bodies.count + 8 * state->contacts.count + state->array_bytes;
}
