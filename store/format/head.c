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
    enum { WANTS_ALL = 1, HAS_MORE = 2 };
    collide_query *query = item;
    collide_vec near = previous ? ((const collide_query *)previous)->pos : ORIGIN;
    query->type = code_at_most(bytes, query->type, COLLIDE_NEAREST);
    query->pos = code_vec(bytes, query->pos, near);
    query->to = code_vec(bytes, query->to, query->pos);
    query->size = code_vec(bytes, query->size, ORIGIN);
    query->radius = code_i32(bytes, query->radius, 0);
    bool has_more = query->polygon.count > 0 || query->angle != 0 || query->cover != 0;
    uint64_t flags = (query->all ? WANTS_ALL : 0) | (has_more ? HAS_MORE : 0);
    flags = code_at_most(bytes, flags, WANTS_ALL | HAS_MORE);
    query->all = flags & WANTS_ALL;
    query->count = code_u32(bytes, query->count);
    query->within = code_double(bytes, query->within);
    query->mask = ~code_u32(bytes, ~query->mask);
    code_ids(bytes, &query->ignore);
    query->at = code_double(bytes, query->at);
    if (flags & HAS_MORE) {
        code_list(bytes, &query->polygon, code_point);
        query->angle = code_double(bytes, query->angle);
        query->cover = code_u32(bytes, query->cover);
    }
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

static void code_result_with_cells(stream *bytes, void *item, const void *previous)
{
    enum { HAS_CELL = 1, HAS_CELLS = 2, HAS_MORE_CELLS = 4 };
    collide_result *result = item;
    code_result(bytes, item, previous);
    uint64_t flags = (result->cell.value ? HAS_CELL : 0) | (result->cells.count ? HAS_CELLS : 0) |
                     (result->has_more_cells ? HAS_MORE_CELLS : 0);
    flags = code_at_most(bytes, flags, HAS_CELL | HAS_CELLS | HAS_MORE_CELLS);
    if (flags & HAS_CELL)
        result->cell = code_cell(bytes, result->cell, (collide_cell){0});
    if (flags & HAS_CELLS)
        code_list(bytes, &result->cells, code_listed_cell);
    result->has_more_cells = flags & HAS_MORE_CELLS;
}

static bool any_result_has_cells(const collide_results *lists, size_t count)
{
    for (const collide_results *list = lists; list < lists + count; list++) {
        for (size_t i = 0; i < list->count; i++) {
            if (list->items[i].cell.value || list->items[i].cells.count)
                return true;
        }
    }
    return false;
}

static void code_queries(stream *bytes, store_tick *tick)
{
    code_list(bytes, &tick->queries, code_query);
    const size_t count = tick->queries.count;
    bool has_cells = !bytes->reading && count > 0 && any_result_has_cells(tick->results, count);
    uint64_t coded = code_uint(bytes, count + has_cells);
    if (!stream_require(bytes, coded - count <= 1) || count == 0)
        return;

    collide_results *read = bytes->reading ? arena_take(bytes->memory, count, sizeof *read) : NULL;
    if (bytes->reading && !(tick->results = read)) {
        stream_fail(bytes, FAULT_MEMORY);
        return;
    }
    for (size_t i = 0; i < count; i++) {
        collide_results list = read ? (collide_results){0} : tick->results[i];
        code_list(bytes, &list, coded > count ? code_result_with_cells : code_result);
        if (read)
            read[i] = list;
    }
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
