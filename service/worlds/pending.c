#include "service/worlds/pending.h"

#include "proto/base/parallel.h"
#include "proto/codec/intents.h"
#include "proto/model/hash.h"
#include "service/common/limits.h"

#include <collide/packed.h>
#include <string.h>
#include <xxhash.h>

/* A digest is a sum of one term an entry, salted by its list. */
enum { SALT_DT = 1, SALT_DESPAWN, SALT_SPAWN, SALT_SET, SALT_MOVE, SALT_PUSH, SALT_DROP };
enum { SALT_MARKS = SALT_DROP + 1, SALT_QUERIES };

pending_level pending_measure(const pending *next)
{
    return (pending_level){
        next->batches.count,      next->move.count,   next->push.count,
        next->drop_through.count, next->marks.size,   next->mark_count,
        next->submits.count,      next->submit_bytes, next->intent_terms,
    };
}

/* One outsize request must not cost the world its memory for good. */
static void rewind_intents(intent_array *intents, size_t kept)
{
    enum { WORTH_FREEING = 1 << 18 };
    if (kept == 0 && intents->capacity > WORTH_FREEING && intents->count < intents->capacity / 8)
        array_free(intents);
    intents->count = kept;
}

void pending_rewind(pending *next, pending_level level)
{
    while (next->submits.count > level.submits) {
        submitted *last = &next->submits.items[--next->submits.count];
        wire_document_free(&last->document);
        free(last->bytes);
    }
    next->submit_bytes = level.submit_bytes;
    next->batches.count = level.batches;
    rewind_intents(&next->move, level.move);
    rewind_intents(&next->push, level.push);
    next->intent_terms = level.intent_terms;
    next->drop_through.count = level.drop_through;
    next->marks.size = level.mark_bytes;
    next->marks.failed = false;
    next->mark_count = level.mark_count;
}

void pending_free(pending *next)
{
    pending_rewind(next, (pending_level){0});
    array_free(&next->batches);
    array_free(&next->move);
    array_free(&next->push);
    array_free(&next->drop_through);
    array_free(&next->submits);
    wire_buffer_free(&next->marks);
}

/* ---- Intents, which are summed for the digest while they are still in the cache ---- */

/* Linear in the movement, with an odd weight for each id, so intents that add up to the same
 * count as the same. */
static uint64_t intent_terms(const collide_intent *intents, size_t count, uint64_t salt)
{
    uint64_t sum = 0, salted = hash_mix(salt);
    for (const collide_intent *intent = intents; count-- > 0; intent++) {
        uint64_t weight = hash_mix(intent->id + salted) | 1;
        sum += weight * ((uint64_t)intent->x + (uint64_t)intent->y * UINT64_C(0xd1342543de82ef95));
    }
    return sum;
}

/* Less than the first would be done before a helper had woken. The parts are small, so that one who
 * comes late still gets a share. */
enum { MIN_SHARED_BYTES = 256 << 10, BYTES_PER_PART = 32 << 10 };

typedef struct unpacking {
    const char *records;
    collide_intent *out;
    uint32_t precision;
    uint64_t salt;
    _Atomic uint64_t terms;
    _Atomic bool failed;
} unpacking;

static void unpack_range(void *argument, unsigned part, size_t from, size_t to)
{
    (void)part;
    enum { AT_A_TIME = 256 };
    unpacking *job = argument;
    uint64_t terms = 0;
    for (size_t count; from < to; from += count) {
        count = to - from < AT_A_TIME ? to - from : AT_A_TIME;
        if (!intents_unpack_ordinary(simd_best_level(),
                                     job->records + from * sizeof(collide_packed_intent), count,
                                     job->precision, job->out + from)) {
            job->failed = true;
            return;
        }
        terms += intent_terms(job->out + from, count, job->salt);
    }
    job->terms += terms;
}

/* False, with nothing added, unless it is a bin with nothing out of the ordinary. */
static bool add_packed(const wire_value *value, pending *next, uint32_t precision,
                       intent_array *intents, uint64_t salt)
{
    wire_bytes bin;
    if (!wire_as_bytes(value, &bin) || bin.size % sizeof(collide_packed_intent) != 0)
        return false;
    size_t count = bin.size / sizeof(collide_packed_intent), total = intents->count + count;
    if (count == 0 || total > MAX_INTENTS || !array_reserve(intents, total))
        return false;
    unpacking job = {.records = bin.data,
                     .out = intents->items + intents->count,
                     .precision = precision,
                     .salt = salt};
    const size_t bytes = bin.size + count * sizeof *job.out;
    const bool is_shared = next->workers.run && bytes >= MIN_SHARED_BYTES;
    parallel_for(&next->workers, is_shared ? (unsigned)(bytes / BYTES_PER_PART) : 1, count,
                 unpack_range, &job);
    if (job.failed)
        return false;
    intents->count = total;
    next->intent_terms += job.terms;
    return true;
}

static collide_status add_intents(const wire_value *value, pending *next, uint32_t precision,
                                  intent_array *intents, uint64_t salt, collide_error *error)
{
    size_t before = intents->count;
    if (add_packed(value, next, precision, intents, salt))
        return COLLIDE_OK;
    TRY(intents_read(value, precision, intents, error));
    if (intents->count > before)
        next->intent_terms += intent_terms(intents->items + before, intents->count - before, salt);
    return COLLIDE_OK;
}

/* ---- Requests ---- */

collide_status pending_add(pending *next, wire_document *request, uint32_t precision,
                           collide_error *error)
{
    const wire_value *fields = &request->root;
    collide_batch batch;
    collide_ids dropping = {0};
    TRY(batch_read(fields, &(codec){.arena = request, .precision = precision}, &batch, error));
    TRY(WIRE_FIELD(error, fields, "move", add_intents, next, precision, &next->move, SALT_MOVE));
    TRY(WIRE_FIELD(error, fields, "push", add_intents, next, precision, &next->push, SALT_PUSH));
    TRY(WIRE_FIELD(error, fields, "drop_through", wire_read_ids, request, &dropping));
    TRY(WIRE_FIELD(error, fields, "mark", marks_read, &next->marks, &next->mark_count));

    bool has_edits = batch.despawn.count + batch.spawn.count + batch.set.count > 0;
    if (has_edits && !array_push(&next->batches, batch))
        return out_of_memory(error);
    for (size_t i = 0; i < dropping.count; i++)
        if (!array_push(&next->drop_through, dropping.items[i]))
            return out_of_memory(error);
    return COLLIDE_OK;
}

collide_status pending_submit(pending *next, wire_bytes frame, uint32_t precision,
                              collide_error *error)
{
    if (!array_push(&next->submits, (submitted){0}))
        return out_of_memory(error);
    submitted *kept = &next->submits.items[next->submits.count - 1];
    kept->bytes = malloc(frame.size + 1);
    if (!kept->bytes)
        return out_of_memory(error);
    memcpy(kept->bytes, frame.data, frame.size);
    next->submit_bytes += frame.size;
    TRY(wire_parse(&kept->document, kept->bytes, frame.size, MAX_REQUEST_VALUES, error));
    return pending_add(next, &kept->document, precision, error);
}

collide_commands pending_commands(const pending *next, double dt)
{
    return (collide_commands){
        .dt = dt,
        .batches = {next->batches.items, next->batches.count},
        .move = {next->move.items, next->move.count},
        .push = {next->push.items, next->push.count},
        .drop_through = {next->drop_through.items, next->drop_through.count},
    };
}

/* ---- The digest ---- */

static uint64_t id_term(uint64_t id, uint64_t salt)
{
    return hash_mix(id + hash_mix(salt));
}

/* Hashes what was written, and empties the buffer. */
static uint64_t written_term(wire_buffer *scratch, uint64_t salt)
{
    uint64_t term = XXH3_64bits_withSeed(scratch->data, scratch->size, salt);
    scratch->size = 0;
    return term;
}

static uint64_t batch_terms(const collide_batch *batch, wire_buffer *scratch)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < batch->despawn.count; i++)
        sum += id_term(batch->despawn.items[i], SALT_DESPAWN);
    for (size_t i = 0; i < batch->spawn.count; i++) {
        body_write(scratch, &batch->spawn.items[i], 1);
        sum += written_term(scratch, SALT_SPAWN);
    }
    for (size_t i = 0; i < batch->set.count; i++) {
        change_write(scratch, &batch->set.items[i], 1);
        sum += written_term(scratch, SALT_SET);
    }
    return sum;
}

collide_status pending_digest(const pending *next, pending_level level, double dt,
                              query_list queries, uint64_t *digest, collide_error *error)
{
    wire_buffer scratch = {0};
    uint64_t sum =
        XXH3_64bits_withSeed(&dt, sizeof dt, SALT_DT) + (next->intent_terms - level.intent_terms);
    for (size_t i = level.batches; i < next->batches.count; i++)
        sum += batch_terms(&next->batches.items[i], &scratch);
    for (size_t i = level.drop_through; i < next->drop_through.count; i++)
        sum += id_term(next->drop_through.items[i], SALT_DROP);
    if (next->marks.size > level.mark_bytes)
        sum += XXH3_64bits_withSeed(next->marks.data + level.mark_bytes,
                                    next->marks.size - level.mark_bytes, SALT_MARKS);
    if (queries.count > 0) {
        queries_write(&scratch, queries, 1);
        sum += written_term(&scratch, SALT_QUERIES);
    }

    bool failed = scratch.failed;
    wire_buffer_free(&scratch);
    *digest = sum;
    return failed ? out_of_memory(error) : COLLIDE_OK;
}
