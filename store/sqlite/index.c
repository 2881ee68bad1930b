#include "store/sqlite/index.h"

#include "store/sqlite/schema.h"

#include <string.h>
#include <xxhash.h>

/* A chunk ends at the first new key past this, so eight or so share a page. */
#define CHUNK_BYTES 440
/* Small segments are merged at either of these. Fewer would make a look-up read more pages, and
 * more could not be merged between two ticks. */
#define MERGED_SPANS 32768
#define MAX_MERGED_SEGMENTS 24

/* An entry's kind. From KIND_CONTACT up it is a contact, and says how many ticks it held. */
enum { KIND_SPAWN, KIND_PAIR, KIND_CONTACT };

/* A contact is entered under each of its bodies. A pair hash gives its ids back if they are below
 * 2^32; any other also gets an entry, under the hash's top half, that names its `a`. */
typedef struct entry {
    uint64_t key, other;
    uint64_t end, kind;
} entry;

void index_restart(index_tail *tail, uint64_t after)
{
    tail->after = tail->last_tick = after;
    tail->spans.count = tail->tags.count = 0;
    if (tail->spans.capacity > 2 * (size_t)SEGMENT_SPANS)
        array_free(&tail->spans);
    arena_reset(&tail->text);
}

void index_free(index_tail *tail)
{
    array_free(&tail->spans);
    array_free(&tail->tags);
    arena_free(&tail->text);
}

static bool note_losses(index_tail *tail, const replay_loss *losses, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (!losses[i].tag)
            continue;
        const char *tag = arena_copy_text(&tail->text, losses[i].tag, strlen(losses[i].tag));
        if (!tag || !array_push(&tail->tags, (lost_tag){tail->last_tick, losses[i].id, tag}))
            return false;
    }
    return true;
}

bool index_note(index_tail *tail, const replay_state *state, const collide_outcome *outcome)
{
    uint64_t tick = tail->last_tick = state->tick;
    if (!array_reserve(&tail->spans,
                       tail->spans.count + outcome->end.count + outcome->spawned.count))
        return false;
    for (size_t i = 0; i < outcome->end.count; i++) {
        const collide_contact *end = &outcome->end.items[i];
        tail->spans.items[tail->spans.count++] = (store_span){end->since, end->a, end->b, tick};
    }
    for (size_t i = 0; i < outcome->spawned.count; i++) {
        uint64_t id = outcome->spawned.items[i].id;
        tail->spans.items[tail->spans.count++] = (store_span){tick, id, id, tick};
    }
    return note_losses(tail, state->despawned.items, state->despawned.count) &&
           note_losses(tail, state->retagged.items, state->retagged.count);
}

/* ---- Writing ---- */

enum side { SIDE_A, SIDE_B, SIDE_PAIR };

typedef struct sort_item {
    uint64_t key;
    uint32_t span, side;
} sort_item;

/* A radix sort that passes over the digits in which no keys differ. Returns the sorted half. */
static sort_item *sort_by_key(sort_item *items, sort_item *spare, size_t count)
{
    enum { DIGIT_BITS = 9, DIGITS = 1 << DIGIT_BITS };
    uint64_t differing = 0;
    for (size_t i = 0; i < count; i++)
        differing |= items[i].key ^ items[0].key;
    for (unsigned shift = 0; shift < 64; shift += DIGIT_BITS) {
        if ((differing >> shift) % DIGITS == 0)
            continue;
        uint32_t starts[DIGITS + 1] = {0};
        for (size_t i = 0; i < count; i++)
            starts[(items[i].key >> shift) % DIGITS + 1]++;
        for (size_t digit = 1; digit < DIGITS; digit++)
            starts[digit] += starts[digit - 1];
        for (size_t i = 0; i < count; i++)
            spare[starts[(items[i].key >> shift) % DIGITS]++] = items[i];
        sort_item *sorted = spare;
        spare = items;
        items = sorted;
    }
    return items;
}

static size_t list_keys(const span_array *spans, sort_item *items)
{
    size_t count = 0;
    for (uint32_t i = 0; i < spans->count; i++) {
        const store_span *span = &spans->items[i];
        items[count++] = (sort_item){span->a, i, SIDE_A};
        if (span->a == span->b)
            continue;
        items[count++] = (sort_item){span->b, i, SIDE_B};
        if (span->b > UINT32_MAX)
            items[count++] = (sort_item){collide_pair_hash(span->a, span->b) >> 32, i, SIDE_PAIR};
    }
    return count;
}

static entry entry_of(const store_span *span, const sort_item *item)
{
    uint64_t kind = span->a == span->b        ? KIND_SPAWN
                    : item->side == SIDE_PAIR ? KIND_PAIR
                                              : KIND_CONTACT + (span->end - span->begin - 1);
    return (entry){item->key, item->side == SIDE_A ? span->b : span->a, span->end, kind};
}

static store_span span_of(entry found)
{
    uint64_t held = found.kind == KIND_SPAWN ? 0 : found.kind - KIND_CONTACT + 1;
    bool is_a = found.key < found.other;
    return (store_span){found.end - held, is_a ? found.key : found.other,
                        is_a ? found.other : found.key, found.end};
}

static inline entry code_entry(stream *bytes, entry item, uint64_t last_key, uint64_t segment)
{
    item.key = code_rising(bytes, item.key, last_key);
    item.kind = code_uint(bytes, item.kind);
    item.other = item.kind == KIND_SPAWN ? item.key : code_near(bytes, item.other, item.key);
    item.end = item.kind == KIND_PAIR ? segment : segment - code_uint(bytes, segment - item.end);
    return item;
}

static int32_t chunk_checksum(store_bytes bytes, uint64_t segment)
{
    return (int32_t)XXH3_64bits_withSeed(bytes.data, bytes.size, segment);
}

static void write_chunks(database *db, uint64_t segment, const span_array *spans,
                         const sort_item *items, size_t count)
{
    stream chunk = {0};
    for (size_t i = 0; i < count && !db->failure;) {
        uint64_t last_key = 0, min_begin = segment;
        stream_rewind(&chunk);
        for (; i < count && (chunk.at < CHUNK_BYTES || items[i].key == last_key); i++) {
            const store_span *span = &spans->items[items[i].span];
            last_key = code_entry(&chunk, entry_of(span, &items[i]), last_key, segment).key;
            min_begin = span->begin < min_begin ? span->begin : min_begin;
        }
        store_bytes bytes = stream_written(&chunk);
        if (schema_accept(db, chunk.fault))
            db_run(db, "INSERT INTO spans VALUES (?, ?, ?, ?, ?)",
                   DB_VALUES(DB_INT(segment), DB_INT(last_key), DB_INT(min_begin),
                             DB_INT(chunk_checksum(bytes, segment)), DB_BLOB(bytes)));
    }
    stream_free(&chunk);
}

static void write_segment(database *db, uint64_t segment, const span_array *spans)
{
    size_t max = 3 * spans->count + 1;
    sort_item *items = malloc(2 * max * sizeof *items);
    if (!items) {
        db_fail(db, SQLITE_NOMEM, NULL);
        return;
    }
    size_t count = list_keys(spans, items);
    write_chunks(db, segment, spans, sort_by_key(items, items + count, count), count);
    free(items);

    uint64_t min_begin = segment;
    for (size_t i = 0; i < spans->count; i++)
        if (spans->items[i].begin < min_begin)
            min_begin = spans->items[i].begin;
    db_run(db, "INSERT INTO segments VALUES (?, ?, ?)",
           DB_VALUES(DB_INT(segment), DB_INT(min_begin), DB_INT(spans->count)));
}

static void delete_segment(database *db, uint64_t segment)
{
    db_run(db, "DELETE FROM segments WHERE last_tick = ?", DB_VALUES(DB_INT(segment)));
    db_run(db, "DELETE FROM spans WHERE segment = ?", DB_VALUES(DB_INT(segment)));
}

bool index_prune(database *db, uint64_t tick)
{
    uint64_t oldest = db_number(db, "SELECT min(last_tick) FROM segments", NULL, UINT64_MAX);
    if (oldest <= tick)
        delete_segment(db, oldest);
    db_run(db, "DELETE FROM lost_tags WHERE tick <= ?",
           DB_VALUES(DB_INT(oldest < tick ? oldest : tick)));
    return oldest <= tick;
}

/* ---- Reading ---- */

typedef struct chunk_reader {
    database *db;
    sqlite3_stmt *rows; /* of checksum and data */
    uint64_t segment;
    stream bytes;
    entry found;
} chunk_reader;

static store_bytes checked_chunk(database *db, sqlite3_stmt *row, uint64_t segment)
{
    store_bytes bytes = db_column_bytes(db, row, 1);
    if (chunk_checksum(bytes, segment) != sqlite3_column_int(row, 0))
        db_fail(db, SQLITE_CORRUPT, "its index fails its checksum");
    return bytes;
}

void index_check(database *db, uint64_t from, uint64_t to)
{
    sqlite3_stmt *rows =
        db_select(db, "SELECT checksum, data, segment FROM spans WHERE segment BETWEEN ? AND ?",
                  DB_VALUES(DB_INT(from), DB_INT(to)));
    while (db_next(db, rows))
        checked_chunk(db, rows, db_column(rows, 2));
}

static bool next_entry(chunk_reader *in)
{
    while (in->bytes.at == in->bytes.size) {
        if (!db_next(in->db, in->rows))
            return false;
        in->bytes = stream_reading(checked_chunk(in->db, in->rows, in->segment), NULL);
        in->found.key = 0;
    }
    in->found = code_entry(&in->bytes, in->found, in->found.key, in->segment);
    return schema_accept(in->db, in->bytes.fault);
}

static chunk_reader chunk_with_key(database *db, uint64_t segment, uint64_t key)
{
    sqlite3_stmt *rows = db_select(db,
                                   "SELECT checksum, data FROM spans WHERE segment = ? AND"
                                   " last_key >= ? ORDER BY last_key LIMIT 1",
                                   DB_VALUES(DB_INT(segment), DB_INT(key)));
    return (chunk_reader){.db = db, .rows = rows, .segment = segment};
}

void index_visit_body(database *db, uint64_t segment, uint64_t id, index_visitor *visit,
                      void *context)
{
    chunk_reader in = chunk_with_key(db, segment, id);
    while (next_entry(&in) && in.found.key <= id)
        if (in.found.key == id && in.found.kind != KIND_PAIR)
            visit(context, span_of(in.found));
    db_stop(in.rows);
}

/* The inverse of hash_mix(). */
static uint64_t unmix(uint64_t x)
{
    x = (x ^ x >> 31 ^ x >> 62) * UINT64_C(0x319642b2d24d8ec3);
    x = (x ^ x >> 27 ^ x >> 54) * UINT64_C(0x96de1b173f119089);
    return x ^ x >> 30 ^ x >> 60;
}

void index_visit_pair(database *db, uint64_t segment, uint64_t pair, index_visitor *visit,
                      void *context)
{
    ARRAY(uint64_t) ids = {0};
    bool listed = array_push(&ids, unmix(pair) & UINT32_MAX);
    chunk_reader in = chunk_with_key(db, segment, pair >> 32);
    while (listed && next_entry(&in) && in.found.key <= pair >> 32)
        if (in.found.key == pair >> 32 && in.found.kind == KIND_PAIR &&
            in.found.other != ids.items[ids.count - 1])
            listed = array_push(&ids, in.found.other);
    db_stop(in.rows);
    if (!listed)
        db_fail(db, SQLITE_NOMEM, NULL);
    for (size_t i = 0; i < ids.count; i++)
        index_visit_body(db, segment, ids.items[i], visit, context);
    array_free(&ids);
}

static chunk_reader chunks_begun_by(database *db, uint64_t segment, uint64_t last_begin)
{
    sqlite3_stmt *rows =
        db_select(db, "SELECT checksum, data FROM spans WHERE segment = ? AND least_begin <= ?",
                  DB_VALUES(DB_INT(segment), DB_INT(last_begin)));
    return (chunk_reader){.db = db, .rows = rows, .segment = segment};
}

void index_visit_all(database *db, uint64_t segment, uint64_t last_begin, index_visitor *visit,
                     void *context)
{
    for (chunk_reader in = chunks_begun_by(db, segment, last_begin); next_entry(&in);)
        if (in.found.kind >= KIND_CONTACT && in.found.key < in.found.other)
            visit(context, span_of(in.found));
}

/* ---- Merging ---- */

static bool is_small(uint64_t spans)
{
    return spans < SEGMENT_SPANS;
}

/* The latest segments, newest first, if it is time to merge them with one of `spans` more. */
static size_t choose_merged(database *db, uint64_t spans, uint64_t chosen[MAX_MERGED_SEGMENTS])
{
    if (!is_small(spans))
        return 0;
    size_t count = 0;
    sqlite3_stmt *rows =
        db_select(db, "SELECT last_tick, spans FROM segments ORDER BY last_tick DESC", NULL);
    while (count < MAX_MERGED_SEGMENTS && db_next(db, rows) && is_small(db_column(rows, 1))) {
        chosen[count++] = db_column(rows, 0);
        spans += db_column(rows, 1);
    }
    db_stop(rows);
    return count == MAX_MERGED_SEGMENTS || spans >= MERGED_SPANS ? count : 0;
}

static void gather_spans(database *db, uint64_t segment, uint64_t base, span_array *spans)
{
    for (chunk_reader in = chunks_begun_by(db, segment, segment); next_entry(&in);)
        if (in.found.kind != KIND_PAIR && in.found.key <= in.found.other && in.found.end > base &&
            !array_push(spans, span_of(in.found)))
            db_fail(db, SQLITE_NOMEM, NULL);
}

/* False if it wrote nothing. */
static bool write_merged(database *db, const index_tail *tail, uint64_t base)
{
    uint64_t segments[MAX_MERGED_SEGMENTS];
    size_t count = choose_merged(db, tail->spans.count, segments);
    if (count == 0 || db->failure)
        return false;
    span_array spans = {0};
    for (size_t i = count; i-- > 0;)
        gather_spans(db, segments[i], base, &spans);
    if (!array_append(&spans, tail->spans.items, tail->spans.count))
        db_fail(db, SQLITE_NOMEM, NULL);

    /* A damaged segment stays for `verify` to find, and holds up no later one. */
    bool is_sound = db->failure != SQLITE_CORRUPT;
    if (is_sound) {
        for (size_t i = 0; i < count; i++)
            delete_segment(db, segments[i]);
        write_segment(db, tail->last_tick, &spans);
    } else {
        db_check(db, NULL, "merge its index");
    }
    array_free(&spans);
    return is_sound;
}

void index_write(database *db, const index_tail *tail, uint64_t base)
{
    if (!write_merged(db, tail, base))
        write_segment(db, tail->last_tick, &tail->spans);
    for (size_t i = 0; i < tail->tags.count; i++) {
        const lost_tag *lost = &tail->tags.items[i];
        db_run(db, "INSERT INTO lost_tags VALUES (?, ?, ?)",
               DB_VALUES(DB_INT(lost->tick), DB_INT(lost->id), DB_TEXT(lost->tag)));
    }
}
