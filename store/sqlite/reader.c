/* Moving a reader through the ticks, and looking at the state that it has reached. */
#include "proto/model/ids.h"
#include "store/sqlite/replay.h"

#include <inttypes.h>

/* An open transaction keeps the writer from reusing its WAL. Rows never change, so a read that has
 * done this much lets go, and takes each further row in a transaction of its own. */
#define MAX_HELD_WORK (2 << 20)

bool reader_in_time(store_reader *reader)
{
    if (reader->expired && reader->expired(reader->expired_context))
        db_fail(&reader->db, SQLITE_INTERRUPT, NULL);
    return !reader->db.failure;
}

collide_status store_check_time(store_reader *reader, collide_error *error)
{
    reader_in_time(reader);
    return db_check(&reader->db, error, "finish the read");
}

collide_status store_check_recorded(const store_reader *reader, uint64_t tick, collide_error *error)
{
    store_info info;
    collide_status status = store_reader_info(reader, &info, error);
    /* A state that was rescued without its history has only the latest. */
    if (status || tick == info.tick || (tick >= info.first_tick && tick < info.tick))
        return status;
    return refuse(error, COLLIDE_NOT_RECORDED,
                  "tick %" PRIu64 " is not recorded: it %s. The log holds ticks %" PRIu64
                  " to %" PRIu64,
                  tick, tick > info.tick ? "has not happened yet" : "is older than any kept",
                  info.first_tick, info.tick);
}

/* Collects a failure to read a tick. What looks like damage may be pruning, since the begin. */
static collide_status check_read(store_reader *reader, uint64_t tick, collide_error *error)
{
    database *db = &reader->db;
    bool missing = db->failure == SQLITE_CORRUPT;
    collide_status status = db_check(db, error, "read tick %" PRIu64, tick);
    if (!missing || reader->damage.code)
        return status;
    uint64_t base = db_number(db, "SELECT min(tick) FROM snapshots", NULL, 0);
    if (db_check(db, NULL, "read it") || base <= reader->base || base < tick)
        return status;
    return refuse(error, COLLIDE_NOT_RECORDED,
                  "tick %" PRIu64 " was pruned while it was being read", tick);
}

static void count_work(store_reader *reader, size_t work)
{
    bool held = reader->held_work < MAX_HELD_WORK;
    reader->held_work += work;
    if (held && reader->held_work >= MAX_HELD_WORK && !reader->db.borrowed &&
        !sqlite3_get_autocommit(reader->db.handle))
        db_run(&reader->db, "COMMIT", NULL);
}

collide_status store_next(store_reader *reader, const store_tick **tick, collide_error *error)
{
    CHECK(reader->has_state);
    uint64_t number = reader->state.tick + 1;
    logged_row row;
    *tick = &reader->tick;
    if (!reader_in_time(reader) || !schema_read_row(&reader->db, number, &row, &reader->row))
        return check_read(reader, number, error);

    store_keep_memo(reader, (store_memo){0});
    reader->tick = (store_tick){.outcome.hash = row.summary.hash,
                                .time_ms = row.summary.time_ms,
                                .rules = (uint32_t)row.rules};
    fault cause =
        row_read(&reader->coder, &reader->state, stream_written(&reader->row), &reader->tick);
    reader->has_state = schema_accept(&reader->db, cause);
    reader->checksum = row.checksum;
    reader->work_since_snapshot += ROW_OVERHEAD + reader->coder.work;
    count_work(reader, ROW_OVERHEAD + reader->coder.work);
    return check_read(reader, number, error);
}

collide_status store_read_head(store_reader *reader, uint64_t tick, store_tick *head,
                               collide_error *error)
{
    logged_row row;
    *head = (store_tick){0};
    arena_reset(&reader->marks);
    if (reader_in_time(reader) && schema_read_row(&reader->db, tick, &row, &reader->marks_row)) {
        store_bytes bytes = stream_written(&reader->marks_row);
        schema_accept(&reader->db, row_read_head(bytes, &reader->marks, head));
        count_work(reader, ROW_OVERHEAD + bytes.size);
    }
    return check_read(reader, tick, error);
}

static void load_snapshot(store_reader *reader, uint64_t tick)
{
    store_keep_memo(reader, (store_memo){0});
    reader->checksum = 0;
    reader->work_since_snapshot = 0;
    reader->has_state = schema_read_snapshot(&reader->db, tick, &reader->state);
}

collide_status store_seek(store_reader *reader, uint64_t tick, collide_error *error)
{
    if (reader->has_state && reader->state.tick == tick)
        return COLLIDE_OK;
    if (tick < reader->base && !reader->damage.code)
        return refuse(error, COLLIDE_NOT_RECORDED, "the log starts after tick %" PRIu64,
                      reader->base);
    uint64_t snapshot = db_number(&reader->db, "SELECT max(tick) FROM snapshots WHERE tick <= ?",
                                  DB_VALUES(DB_INT(tick)), tick);
    if (!reader->has_state || reader->state.tick > tick || reader->state.tick < snapshot)
        if (reader_in_time(reader))
            load_snapshot(reader, snapshot);
    collide_status status = check_read(reader, tick, error);
    const store_tick *passed;
    while (!status && reader->state.tick < tick)
        status = store_next(reader, &passed, error);
    return status;
}

collide_status store_seek_sound(store_reader *reader, uint64_t tick, collide_error *error)
{
    collide_status status = store_seek(reader, tick, error);
    while (status == COLLIDE_STORAGE || status == COLLIDE_NOT_RECORDED) {
        tick = db_number(&reader->db, "SELECT min(tick) FROM snapshots WHERE tick > ?",
                         DB_VALUES(DB_INT(tick)), UINT64_MAX);
        if (db_check(&reader->db, NULL, "read it") || tick > COLLIDE_MAX_ID)
            break;
        status = store_seek(reader, tick, error);
    }
    return status;
}

collide_status reader_catch_up(store_reader *reader, collide_error *error)
{
    index_tail *tail = &reader->tail;
    store_info info;
    collide_status status = store_reader_info(reader, &info, error);
    if (status)
        return status;
    uint64_t indexed =
        db_number(&reader->db, "SELECT max(last_tick) FROM segments WHERE last_tick <= ?",
                  DB_VALUES(DB_INT(info.tick)), 0);
    indexed = indexed > reader->base ? indexed : reader->base;
    status = db_check(&reader->db, error, "read its index");
    if (!reader->has_tail || tail->after != indexed || tail->last_tick > info.tick)
        index_restart(tail, indexed);
    reader->has_tail = true;

    if (!status)
        status = store_seek(reader, tail->last_tick, error);
    while (!status && tail->last_tick < info.tick) {
        const store_tick *tick;
        status = store_next(reader, &tick, error);
        if (!status && !index_note(tail, &reader->state, &tick->outcome)) {
            reader->has_tail = false;
            status = out_of_memory(error);
        }
    }
    return status;
}

store_state store_reached(const store_reader *reader)
{
    const replay_state *state = &reader->state;
    return (store_state){state->tick, state->hash, state->bodies.count, state->contacts.count};
}

void store_keep_memo(store_reader *reader, store_memo memo)
{
    if (reader->memo.value)
        reader->memo.destroy(reader->memo.value);
    reader->memo = memo;
}

void *store_take_memo(store_reader *reader)
{
    void *value = reader->memo.value;
    reader->memo = (store_memo){0};
    return value;
}

collide_status store_load_reached(store_reader *reader, collide_world *world, collide_error *error)
{
    collide_bodies bodies;
    collide_contacts contacts;
    collide_status status = store_bodies(reader, 0, SIZE_MAX, &bodies, error);
    if (!status)
        status = store_contacts(reader, 0, 0, SIZE_MAX, &contacts, error);
    return status ? status : collide_world_load(world, reader->state.tick, bodies, contacts, error);
}

collide_status store_apply_next(store_reader *reader, collide_world *world, collide_error *error)
{
    const store_tick *tick;
    const collide_status status = store_next(reader, &tick, error);
    return status ? status : collide_world_apply(world, &tick->outcome, error);
}

collide_shape_cache *store_shape_cache(store_reader *reader)
{
    if (!reader->shapes)
        reader->shapes = collide_shape_cache_create();
    return reader->shapes;
}

collide_status store_check_hash(const store_reader *reader, collide_error *error)
{
    if (replay_compute_hash(&reader->state) == reader->state.hash)
        return COLLIDE_OK;
    return refuse(error, COLLIDE_STORAGE,
                  "%s is damaged: its state at tick %" PRIu64 " does not have the hash logged",
                  reader->db.name, reader->state.tick);
}

bool store_body(const store_reader *reader, uint64_t id, collide_body *body)
{
    table_cursor at = table_start(&reader->state.bodies);
    const replay_body *found = replay_seek(&at, id);
    if (found)
        *body = replay_view(&reader->state, found);
    return found != NULL;
}

collide_status store_bodies(store_reader *reader, uint64_t min_id, size_t limit,
                            collide_bodies *bodies, collide_error *error)
{
    const replay_state *state = &reader->state;
    if (!array_reserve(&reader->bodies, limit < state->bodies.count ? limit : state->bodies.count))
        return out_of_memory(error);
    size_t count = 0;
    table_cursor at = table_start(&state->bodies);
    for (replay_seek(&at, min_id); at.record && count < limit; table_step(&at))
        reader->bodies.items[count++] = replay_view(state, at.record);
    *bodies = (collide_bodies){reader->bodies.items, count};
    return COLLIDE_OK;
}

collide_status store_contacts(store_reader *reader, uint64_t a, uint64_t b, size_t limit,
                              collide_contacts *contacts, collide_error *error)
{
    const replay_state *state = &reader->state;
    size_t max = limit < state->contacts.count ? limit : state->contacts.count;
    if (!array_reserve(&reader->contacts, max))
        return out_of_memory(error);
    size_t count = 0;
    table_cursor at = table_start(&state->contacts);
    for (table_seek(&at, (table_key){a, b}); at.record && count < limit; table_step(&at))
        reader->contacts.items[count++] = replay_view_contact(state, at.record);
    *contacts = (collide_contacts){reader->contacts.items, count};
    return COLLIDE_OK;
}

uint32_t store_despawned_layer(const store_reader *reader, uint64_t id)
{
    const replay_loss *gone = reader->state.despawned.items;
    size_t count = reader->state.despawned.count;
    size_t at = first_not_below(gone, count, sizeof *gone, id);
    return at < count && gone[at].id == id ? gone[at].layer : 0;
}
