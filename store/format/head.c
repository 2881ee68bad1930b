#include "store/format/head.h"

#include "store/format/body.h"

#include <endian.h>
#include <string.h>

#define MAX_SOURCE_NAME_BYTES 4096

static void code_source(stream *bytes, void *item, const void *previous)
{
    (void)previous;
    store_source *source = item;
    source->name = code_text(bytes, source->name, MAX_SOURCE_NAME_BYTES);
    stream_require(bytes, source->name != NULL);
    source->seq = code_uint(bytes, source->seq);
}

static void code_batch(stream *bytes, void *item, const void *previous)
{
    (void)previous;
    collide_batch *batch = item;
    code_ids(bytes, &batch->despawn);
    code_list(bytes, &batch->spawn, code_spawn);
    code_list(bytes, &batch->set, code_change);
}

static void code_push(stream *bytes, void *item, const void *previous)
{
    collide_intent *push = item;
    collide_intent near = previous ? *(const collide_intent *)previous : (collide_intent){0};
    push->id = code_rising(bytes, push->id, near.id);
    push->x = code_intent_axis(bytes, push->x, near.x);
    push->y = code_intent_axis(bytes, push->y, near.y);
}

static void code_carry(stream *bytes, void *item, const void *previous)
{
    collide_carry *carry = item;
    collide_carry near = previous ? *(const collide_carry *)previous : (collide_carry){0};
    carry->id = code_rising(bytes, carry->id, near.id);
    carry->remainder = code_vec(bytes, carry->remainder, near.remainder);
}

static void code_cell_edit(stream *bytes, void *item, const void *previous)
{
    collide_cell_edit *edit = item;
    collide_cell_edit near =
        previous ? *(const collide_cell_edit *)previous : (collide_cell_edit){0};
    edit->id = code_rising(bytes, edit->id, near.id);
    edit->cell = code_cell(bytes, edit->cell, near.cell);
}

static void code_query(stream *bytes, void *item, const void *previous)
{
    collide_query *query = item;
    collide_vec near = previous ? ((const collide_query *)previous)->pos : ORIGIN;
    query->type = code_at_most(bytes, query->type, COLLIDE_NEAREST);
    query->pos = code_vec(bytes, query->pos, near);
    query->to = code_vec(bytes, query->to, query->pos);
    query->size = code_vec(bytes, query->size, ORIGIN);
    query->radius = code_i32(bytes, query->radius, 0);
    query->all = code_bool(bytes, query->all);
    query->count = code_u32(bytes, query->count);
    query->within = code_double(bytes, query->within);
    query->mask = ~code_u32(bytes, ~query->mask);
    code_ids(bytes, &query->ignore);
    query->at = code_double(bytes, query->at);
}

static void code_result(stream *bytes, void *item, const void *previous)
{
    collide_result *result = item;
    collide_result near = previous ? *(const collide_result *)previous : (collide_result){0};
    result->id = code_near(bytes, result->id, near.id);
    result->time = code_double(bytes, result->time);
    result->distance = code_double(bytes, result->distance);
    result->point = code_vec(bytes, result->point, near.point);
    result->normal = code_normal(bytes, result->normal);
}

static void code_results(stream *bytes, void *item, const void *previous)
{
    (void)previous;
    code_list(bytes, (collide_results *)item, code_result);
}

static void code_queries(stream *bytes, store_tick *tick)
{
    code_list(bytes, &tick->queries, code_query);
    size_t lists = tick->queries.count;
    code_items(bytes, &tick->results, &lists, sizeof *tick->results, code_results);
    stream_require(bytes, lists == tick->queries.count);
}

static uint64_t code_digest(stream *bytes, uint64_t digest)
{
    uint64_t little = htole64(digest);
    const void *coded = code_raw(bytes, &little, sizeof little);
    if (coded)
        memmove(&little, coded, sizeof little);
    return le64toh(little);
}

void code_marks(stream *bytes, store_tick *tick)
{
    tick->marks = code_bytes(bytes, tick->marks);
    tick->mark_count = code_at_most(bytes, tick->mark_count, tick->marks.size);
}

void code_head(stream *bytes, store_tick *tick)
{
    collide_outcome *outcome = &tick->outcome;
    code_marks(bytes, tick);
    tick->digest = code_digest(bytes, tick->digest);
    outcome->dt = code_double(bytes, outcome->dt);
    code_list(bytes, &tick->sources, code_source);
    code_list(bytes, &tick->commands.batches, code_batch);
    code_ids(bytes, &tick->commands.drop_through);
    code_list(bytes, &outcome->push, code_push);

    code_ids(bytes, &outcome->despawned);
    code_list(bytes, &outcome->spawned, code_body);
    code_list(bytes, &outcome->changed, code_body);
    code_list(bytes, &outcome->cells, code_cell_edit);
    code_list(bytes, &outcome->push_remainders, code_carry);
    code_ids(bytes, &outcome->vanished);
    code_ids(bytes, &outcome->crushed);
    code_ids(bytes, &outcome->at_edge);
    code_ids(bytes, &outcome->skipped);
    code_queries(bytes, tick);
}
