/* A snapshot is its totals, then sections of bodies, of contacts, and of the last hits.
 * Each section stands alone, so a large world needs little memory beyond its own. */
#include "store/format/snapshot.h"

#include "store/format/body.h"
#include "store/format/events.h"
#include "store/format/section.h"

#define RECORDS_A_SECTION 8192

typedef struct snapshot {
    replay_state *state; /* not changed by writing */
    table_cursor at;
    collide_contact last_contact;
    uint64_t next_id;
    size_t next_hit;
} snapshot;

typedef void section_coder(stream *bytes, snapshot *whole, size_t count);

static void code_last_motion(stream *bytes, replay_body *body)
{
    replay_motion last = body->last;
    bool had_move = body->had_move;
    bool any = last.intent_x || last.intent_y || last.correction_x || last.correction_y;
    uint64_t flags = code_at_most(bytes, any << 1 | had_move, 3);
    if (flags & 2) {
        last.intent_x = code_intent_axis(bytes, last.intent_x, 0);
        last.intent_y = code_intent_axis(bytes, last.intent_y, 0);
        last.correction_x = (int16_t)code_i32(bytes, last.correction_x, 0);
        last.correction_y = (int16_t)code_i32(bytes, last.correction_y, 0);
    }
    if (bytes->reading) {
        body->last = last;
        body->had_move = flags & 1;
    }
}

static void code_bodies(stream *bytes, snapshot *whole, size_t count)
{
    collide_body pair[2];
    for (size_t i = 0; i < count; i++) {
        collide_body *body = &pair[i % 2];
        if (!bytes->reading)
            *body = replay_view(whole->state, whole->at.record);
        code_body(bytes, body, i > 0 ? &pair[1 - i % 2] : NULL);
        stream_require(bytes, body->id >= whole->next_id);
        if (bytes->reading && !bytes->fault)
            stream_fail(bytes, replay_put(whole->state, &whole->at, body));
        if (bytes->fault)
            return;
        code_last_motion(bytes, whole->at.record);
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
            contact = replay_view_contact(whole->state, whole->at.record);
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
            stream_fail(bytes, replay_open_contact(whole->state, &whole->at, &contact));
        if (bytes->fault)
            return;
        whole->last_contact = contact;
        table_step(&whole->at);
    }
}

static void code_hits(stream *bytes, snapshot *whole, size_t count)
{
    replay_hits *hits = &whole->state->hits;
    replay_hit previous = {0};
    for (size_t i = 0; i < count && !bytes->fault; i++) {
        replay_hit hit = bytes->reading ? previous : hits->items[whole->next_hit++];
        hit.id = code_rising(bytes, hit.id, previous.id);
        code_hit_changes(bytes, &hit, &previous, 0);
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

static void code_snapshot(stream *file, replay_state *state)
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

void snapshot_write(stream *out, const replay_state *state)
{
    code_snapshot(out, (replay_state *)state);
}

fault snapshot_read(store_bytes bytes, replay_state *state)
{
    arena memory = {0};
    stream in = stream_reading(bytes, &memory);
    replay_state_clear(state);
    code_snapshot(&in, state);
    arena_free(&memory);
    return stream_finish(&in);
}

size_t snapshot_estimate(const replay_state *state)
{
    return 25 * state->bodies.count + 8 * state->contacts.count + state->array_bytes;
}
