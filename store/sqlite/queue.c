/* Submits that wait for their tick, and the last `seq` of each source. */
#include "store/sqlite/writer.h"

#include <string.h>

void queue_load(store *file)
{
    database *db = &file->db;
    file->queued = db_number(db, "SELECT count(*) FROM queue", NULL, 0);
    sqlite3_stmt *rows = db_select(db, "SELECT name, seq, heard FROM sources ORDER BY heard", NULL);
    while (db_next(db, rows)) {
        char *name = strdup(db_column_text(db, rows, 0));
        if (!name || !array_push(&file->sources, (store_source){name, db_column(rows, 1)})) {
            free(name);
            db_fail(db, SQLITE_NOMEM, NULL);
        }
        file->last_heard = db_column(rows, 2);
    }
}

void queue_free(store *file)
{
    for (size_t i = 0; i < file->sources.count; i++)
        free((char *)file->sources.items[i].name);
    array_free(&file->sources);
}

store_sources queue_sources(store *file, arena *memory)
{
    database *db = &file->db;
    store_source *sources = arena_take(memory, file->queued, sizeof *sources);
    size_t count = 0;
    if (!sources) {
        db_fail(db, SQLITE_NOMEM, NULL);
        return (store_sources){0};
    }
    sqlite3_stmt *rows = db_select(db, "SELECT source, seq FROM queue ORDER BY position", NULL);
    while (db_next(db, rows) && count < file->queued) {
        const char *name = db_column_text(db, rows, 0);
        name = arena_copy_text(memory, name, strlen(name));
        if (!name)
            db_fail(db, SQLITE_NOMEM, NULL);
        sources[count++] = (store_source){name, db_column(rows, 1)};
    }
    db_stop(rows);
    return (store_sources){sources, count};
}

void queue_note_applied(store *file, store_sources applied)
{
    for (const store_source *one = applied.items; one != array_end(&applied); one++)
        if (one->name && one->name[0])
            db_run(&file->db, "REPLACE INTO sources VALUES (?, ?, ?)",
                   DB_VALUES(DB_TEXT(one->name), DB_INT(one->seq), DB_INT(++file->last_heard)));
}

void queue_forget_oldest(store *file)
{
    if (file->last_heard > STORE_MAX_SOURCES)
        db_run(&file->db,
               "DELETE FROM sources WHERE name IN"
               " (SELECT name FROM sources ORDER BY heard DESC LIMIT -1 OFFSET ?)",
               DB_VALUES(DB_INT(STORE_MAX_SOURCES)));
}

/* Those heard lately are at the end. */
static store_source *find_source(const store *file, const char *name)
{
    for (size_t i = file->sources.count; i-- > 0;)
        if (strcmp(file->sources.items[i].name, name) == 0)
            return &file->sources.items[i];
    return NULL;
}

static collide_status commit_submit(store *file, store_source source, store_bytes request,
                                    const store_source *forgotten, collide_error *error)
{
    database *db = &file->db;
    writer_begin_promise(file);
    db_run(db, "INSERT INTO queue (source, seq, request) VALUES (?, ?, ?)",
           DB_VALUES(DB_TEXT(source.name), DB_INT(source.seq), DB_BLOB(request)));
    if (forgotten)
        db_run(db, "DELETE FROM sources WHERE name = ?", DB_VALUES(DB_TEXT(forgotten->name)));
    if (source.name[0])
        db_run(db, "REPLACE INTO sources VALUES (?, ?, ?)",
               DB_VALUES(DB_TEXT(source.name), DB_INT(source.seq), DB_INT(++file->last_heard)));
    writer_end_promise(file);
    collide_status status = db_check(db, error, "commit a submit");
    file->queued += !status;
    return status;
}

collide_status store_enqueue(store *file, store_source source, store_bytes request,
                             collide_error *error)
{
    if (!source.name || !source.name[0])
        return commit_submit(file, (store_source){"", source.seq}, request, NULL, error);

    char *name =
        array_reserve(&file->sources, file->sources.count + 1) ? strdup(source.name) : NULL;
    if (!name)
        return out_of_memory(error);
    store_source *replaced = find_source(file, name);
    if (!replaced && file->sources.count >= STORE_MAX_SOURCES)
        replaced = file->sources.items;
    collide_status status = commit_submit(file, source, request, replaced, error);
    if (status) {
        free(name);
        return status;
    }
    if (replaced) {
        free((char *)replaced->name);
        size_t later = (size_t)(file->sources.items + --file->sources.count - replaced);
        memmove(replaced, replaced + 1, later * sizeof *replaced);
    }
    file->sources.items[file->sources.count++] = (store_source){name, source.seq};
    return COLLIDE_OK;
}

collide_status store_read_queue(store *file, store_queue_visitor *visit, void *context,
                                collide_error *error)
{
    database *db = &file->db;
    collide_status status = COLLIDE_OK;
    sqlite3_stmt *rows = db_select(db, "SELECT request FROM queue ORDER BY position", NULL);
    while (!status && db_next(db, rows)) {
        store_bytes request = db_column_bytes(db, rows, 0);
        if (!db->failure)
            status = visit(context, request, error);
    }
    db_stop(rows);
    return status ? status : db_check(db, error, "read its queue");
}

collide_status store_clear_queue(store *file, collide_error *error)
{
    writer_begin_promise(file);
    db_run(&file->db, "DELETE FROM queue", NULL);
    writer_end_promise(file);
    collide_status status = db_check(&file->db, error, "clear its queue");
    if (!status)
        file->queued = 0;
    return status;
}

store_sources store_list_sources(const store *file)
{
    return (store_sources){file->sources.items, file->sources.count};
}

bool store_last_seq(const store *file, const char *source, uint64_t *seq)
{
    const store_source *found = find_source(file, source);
    if (found)
        *seq = found->seq;
    return found != NULL;
}
