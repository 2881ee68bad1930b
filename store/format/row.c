/* A row is the head's section, four sections for each part, and the section of contacts. */
#include "store/format/row.h"

#include "proto/model/ids.h"
#include "store/format/events.h"
#include "store/format/head.h"
#include "store/format/part.h"
#include "store/format/section.h"

#include <string.h>

/* A part's bodies stay in the processor's cache from its motion to its events. */
#define BODIES_A_PART 4096
#define MAX_PARTS 4096
#define LARGE_HEAD_BYTES (256 << 10)

typedef struct row_job {
    stream packed;
    size_t unpacked_size;
    uint8_t rests[PART_SECTIONS];
    char own_cache_line[64];
} row_job;

/* The lists that are shared among the parts, in the order that the head counts them. */
#define EACH_SHARED_LIST(DO) \
    DO(move) DO(moved) DO(remainders) DO(knots) DO(hits) DO(begin) DO(velocities)

void row_coder_free(row_coder *coder)
{
    for (size_t i = 0; i < coder->jobs.count; i++)
        stream_free(&coder->jobs.items[i].packed);
    array_free(&coder->jobs);
    stream_free(&coder->row);
    stream_free(&coder->head);
    stream_free(&coder->contacts);
    stream_free(&coder->packed_contacts);
    array_free(&coder->spare_hits);
    arena_free(&coder->decoded);
}

void row_coder_trim(row_coder *coder)
{
    if (coder->head.size > LARGE_HEAD_BYTES && coder->head.at < coder->head.size / 16) {
        stream_free(&coder->head);
        stream_free(&coder->row);
    }
}

/* Returns the number of parts. */
static size_t code_counts(stream *head, collide_outcome *outcome, size_t parts)
{
#define CODE_TOTAL(list) outcome->list.count = code_u32(head, (uint32_t)outcome->list.count);
    EACH_SHARED_LIST(CODE_TOTAL)
    return code_at_most(head, parts, MAX_PARTS);
}

static fault finish_tick(row_coder *coder, replay_state *state, const collide_outcome *outcome)
{
    replay_hits last = state->hits;
    state->hits = coder->spare_hits;
    state->hits.count = outcome->hits.count;
    coder->spare_hits = last;
    return replay_settle(state, outcome);
}

/* ---- Writing ---- */

typedef struct writing {
    row_coder *coder;
    replay_state *state;
    collide_outcome outcome;
} writing;

static size_t count_parts(const collide_outcome *outcome)
{
    size_t longest = 0;
#define NOTE_LENGTH(list) longest = outcome->list.count > longest ? outcome->list.count : longest;
    EACH_SHARED_LIST(NOTE_LENGTH)
    size_t parts = (longest + BODIES_A_PART - 1) / BODIES_A_PART;
    return parts < MAX_PARTS ? parts : MAX_PARTS;
}

/* The id that a part starts at. They share the bodies that moved, or were told to, evenly. */
static uint64_t part_start(const collide_outcome *outcome, size_t part, size_t parts)
{
    if (part == 0)
        return 0;
    if (part < parts && outcome->move.count > outcome->moved.count)
        return outcome->move.items[outcome->move.count * part / parts].id;
    if (part < parts && outcome->moved.count > 0)
        return outcome->moved.items[outcome->moved.count * part / parts].id;
    return COLLIDE_NO_ID;
}

static row_part share_of(const writing *job, size_t index, size_t parts)
{
    const collide_outcome *outcome = &job->outcome;
    row_part part = {
        .state = job->state,
        .dt = outcome->dt,
        .simd = job->coder->has_simd_level ? job->coder->simd : simd_best_level(),
        .is_sparse = outcome->moved.count < job->state->bodies.count / 8,
    };
    uint64_t from = part_start(outcome, index, parts), to = part_start(outcome, index + 1, parts);
#define TAKE_SHARE(list) take_ids_between(&part.list, &outcome->list, from, to);
    EACH_SHARED_LIST(TAKE_SHARE)
    if (part.hits.count > 0)
        part.next_hits = job->coder->spare_hits.items + (part.hits.items - outcome->hits.items);
    return part;
}

static void write_part(const writing *job, size_t index, size_t parts)
{
    _Static_assert((int)PART_SECTIONS <= SECTION_DRAFTS, "each section needs a draft");
    row_job *own = &job->coder->jobs.items[index];
    stream *drafts = section_drafts();
    stream_rewind(&own->packed);
    own->unpacked_size = 0;
    if (!drafts) {
        stream_fail(&own->packed, FAULT_MEMORY);
        return;
    }
    row_part part = share_of(job, index, parts);
    for (int section = 0; section < PART_SECTIONS; section++) {
        stream_rewind(&drafts[section]);
        part.sections[section] = drafts[section];
    }

    part_write_motion(&part);
    part_code_events(&part);

    for (int section = 0; section < PART_SECTIONS; section++) {
        drafts[section] = part.sections[section];
        own->unpacked_size += drafts[section].at;
        if (section == PART_CONTROLS)
            section_write_bitmap(&own->packed, &drafts[section]);
        section_write(&own->packed, &drafts[section], SECTION_NOISE, &own->rests[section]);
    }
}

static void write_contacts(const writing *job)
{
    row_coder *coder = job->coder;
    collide_outcome outcome = job->outcome;
    stream_rewind(&coder->contacts);
    stream_rewind(&coder->packed_contacts);
    code_contact_changes(&coder->contacts, job->state, &outcome);
    section_write(&coder->packed_contacts, &coder->contacts, SECTION_NOISE, &coder->contacts_rest);
}

/* The contacts go first, since they are the longest job. */
static void run_job(void *argument, unsigned index)
{
    const writing *job = argument;
    if (index == 0)
        write_contacts(job);
    else
        write_part(job, index - 1, count_parts(&job->outcome));
}

static void join(stream *row, const stream *packed)
{
    stream_fail(row, packed->fault);
    code_raw(row, packed->data, packed->at);
}

fault row_write(row_coder *coder, replay_state *state, const store_tick *tick,
                store_workers workers)
{
    store_tick copy = *tick;
    size_t parts = count_parts(&copy.outcome);
    while (coder->jobs.count < parts)
        if (!array_push(&coder->jobs, (row_job){0}))
            return FAULT_MEMORY;
    if (!array_reserve(&coder->spare_hits, copy.outcome.hits.count))
        return FAULT_MEMORY;

    stream *row = &coder->row;
    stream_rewind(row);
    stream_rewind(&coder->head);
    code_head(&coder->head, &copy);
    code_counts(&coder->head, &copy.outcome, parts);
    section_write(row, &coder->head, SECTION_RECORDS, &coder->head_rest);
    fault cause = row->fault ? row->fault : replay_edit(state, &copy.outcome);
    if (cause)
        return cause;

    writing job = {coder, state, copy.outcome};
    if (workers.run && parts > 1)
        workers.run(workers.context, run_job, &job, (unsigned)parts + 1);
    else
        for (unsigned i = 0; i <= parts; i++)
            run_job(&job, i);

    coder->work = coder->head.at + coder->contacts.at;
    for (size_t i = 0; i < parts; i++) {
        join(row, &coder->jobs.items[i].packed);
        coder->work += coder->jobs.items[i].unpacked_size;
    }
    join(row, &coder->packed_contacts);
    return row->fault ? row->fault : finish_tick(coder, state, &copy.outcome);
}

/* ---- Reading ---- */

/* Gives the outcome its shared lists, and `room` the whole of each. Every entry takes a byte. */
static fault make_room(row_coder *coder, collide_outcome *outcome, row_part *room)
{
#define MAKE_ROOM(list)                                                                         \
    if (outcome->list.count > coder->work)                                                      \
        return FAULT_UNSOUND;                                                                   \
    room->list.count = outcome->list.count;                                                     \
    room->list.items = arena_take(&coder->decoded, room->list.count, sizeof *room->list.items); \
    outcome->list.items = room->list.items;                                                     \
    if (!room->list.items)                                                                      \
        return FAULT_MEMORY;
    EACH_SHARED_LIST(MAKE_ROOM)
    if (!array_reserve(&coder->spare_hits, outcome->hits.count + 1))
        return FAULT_MEMORY;
    room->next_hits = coder->spare_hits.items;
    return FAULT_NONE;
}

static fault read_part(row_part *room, const stream *sections)
{
    row_part part = *room;
    memcpy(part.sections, sections, sizeof part.sections);
    part_read_motion(&part);
    part_code_events(&part);
    for (int section = 0; section < PART_SECTIONS; section++)
        if (stream_finish(&part.sections[section]))
            return stream_finish(&part.sections[section]);

#define USE_ROOM(list)                   \
    room->list.items += part.list.count; \
    room->list.count -= part.list.count;
    EACH_SHARED_LIST(USE_ROOM)
    room->next_hits += part.hits.count;
    return FAULT_NONE;
}

static bool begins_rise(collide_contacts begin)
{
    for (size_t i = 1; i < begin.count; i++) {
        const collide_contact *next = &begin.items[i], *last = next - 1;
        if (next->a < last->a || (next->a == last->a && next->b <= last->b))
            return false;
    }
    return true;
}

static fault read_parts(row_coder *coder, replay_state *state, collide_outcome *outcome,
                        const stream *sections, size_t parts)
{
    row_part room = {.state = state, .dt = outcome->dt};
    fault cause = make_room(coder, outcome, &room);
    for (size_t i = 0; i < parts && !cause; i++)
        cause = read_part(&room, sections + i * PART_SECTIONS);
    size_t unfilled = 0;
#define ADD_UNFILLED(list) unfilled += room.list.count;
    EACH_SHARED_LIST(ADD_UNFILLED)
    return !cause && (unfilled > 0 || !begins_rise(outcome->begin)) ? FAULT_UNSOUND : cause;
}

fault row_read(row_coder *coder, replay_state *state, store_bytes row, store_tick *tick)
{
    collide_outcome *outcome = &tick->outcome;
    arena_reset(&coder->decoded);
    stream in = stream_reading(row, &coder->decoded);
    stream head = section_read(&in);
    code_head(&head, tick);
    size_t parts = code_counts(&head, outcome, 0);
    if (stream_finish(&head))
        return stream_finish(&head);

    size_t count = parts * PART_SECTIONS + 1;
    stream *sections = arena_take(&coder->decoded, count, sizeof *sections);
    if (!sections)
        return FAULT_MEMORY;
    coder->work = head.size;
    for (size_t i = 0; i < count; i++) {
        sections[i] = section_read(&in);
        coder->work += sections[i].size;
    }
    fault cause = stream_finish(&in);
    if (!cause)
        cause = replay_edit(state, outcome);
    if (!cause)
        cause = read_parts(coder, state, outcome, sections, parts);
    if (cause)
        return cause;

    stream *contacts = &sections[count - 1];
    code_contact_changes(contacts, state, outcome);
    outcome->tick = state->tick;
    tick->commands.dt = outcome->dt;
    tick->commands.move = outcome->move;
    tick->commands.push = outcome->push;
    return stream_finish(contacts) ? stream_finish(contacts) : finish_tick(coder, state, outcome);
}

fault row_read_marks(store_bytes row, arena *memory, store_tick *tick)
{
    stream in = stream_reading(row, memory);
    stream head = section_read(&in);
    code_marks(&head, tick);
    return head.fault;
}

fault row_read_head(store_bytes row, arena *memory, store_tick *tick)
{
    stream in = stream_reading(row, memory);
    stream head = section_read(&in);
    code_head(&head, tick);
    return head.fault;
}
