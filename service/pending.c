#include "service/pending.h"

#include "proto/hash.h"
#include "service/limits.h"

#include <string.h>
#include <xxhash.h>

pending_level pending_measure(const pending *next)
{
    return (pending_level){
        next->batches.count, next->move.count, next->push.count,    next->drop_through.count,
        next->marks.size,    next->mark_count, next->submits.count, next->submit_bytes,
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

collide_status pending_add(pending *next, wire_document *request, uint32_t precision,
                           collide_error *error)
{
    const wire_value *fields = &request->root;
    collide_batch batch;
    collide_ids dropping = {0};
    TRY(batch_read(fields, &(codec){.arena = request, .precision = precision}, &batch, error));
    TRY(WIRE_FIELD(error, fields, "move", intents_read, precision, &next->move));
    TRY(WIRE_FIELD(error, fields, "push", intents_read, precision, &next->push));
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

/* ---- The digest: a sum of one term an entry, salted by its list ---- */

enum { SALT_DT = 1, SALT_DESPAWN, SALT_SPAWN, SALT_SET, SALT_MOVE, SALT_PUSH, SALT_DROP };
enum { SALT_MARKS = SALT_DROP + 1, SALT_QUERIES };

static uint64_t id_term(uint64_t id, uint64_t salt)
{
    return hash_mix(id + hash_mix(salt));
}

/* Linear in the movement, with an odd weight for each id, so intents that add up to the same
 * count as the same. */
static uint64_t intent_terms(const intent_array *intents, size_t from, uint64_t salt)
{
    uint64_t sum = 0, salted = hash_mix(salt);
    for (size_t i = from; i < intents->count; i++) {
        const collide_intent *intent = &intents->items[i];
        uint64_t weight = hash_mix(intent->id + salted) | 1;
        sum += weight * ((uint64_t)intent->x + (uint64_t)intent->y * UINT64_C(0xd1342543de82ef95));
    }
    return sum;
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
    uint64_t sum = XXH3_64bits_withSeed(&dt, sizeof dt, SALT_DT) +
                   intent_terms(&next->move, level.move, SALT_MOVE) +
                   intent_terms(&next->push, level.push, SALT_PUSH);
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
