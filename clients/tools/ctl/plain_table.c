#include "clients/tools/ctl/plain_table.h"

#include "proto/base/array.h"

static bool database_failed(ctl *c, sqlite3 *db)
{
    return ctl_fail(c, "cannot write the database: %s", sqlite3_errmsg(db));
}

bool plain_execute(ctl *c, sqlite3 *db, const char *sql)
{
    if (!sql)
        return ctl_out_of_memory(c);
    return sqlite3_exec(db, sql, NULL, NULL, NULL) == SQLITE_OK || database_failed(c, db);
}

bool plain_open(ctl *c, const char *path, sqlite3 **db)
{
    /* With "./" before it, a name that starts with "file:" is not taken for a URI. */
    char *name = sqlite3_mprintf("%s%s", *path == '/' || !*path ? "" : "./", path);
    *db = NULL;
    bool is_open = name && sqlite3_open(name, db) == SQLITE_OK;
    sqlite3_free(name);
    return is_open ? plain_execute(c, *db, "PRAGMA journal_mode = OFF; BEGIN")
                   : database_failed(c, *db);
}

/* A file may be anyone's, so its words do not go into a statement as they are. */
static const char *known_type(const char *type)
{
    static const char *const known[] = {"INTEGER", "REAL", "TEXT"};
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (sqlite3_stricmp(type, known[i]) == 0)
            return known[i];
    return "";
}

static const char *text_of(const json_t *list, size_t index)
{
    const char *text = json_string_value(json_array_get(list, index));
    return text ? text : "";
}

/* A result may have two columns of one name, and a table may not, so the second is NAME:2. */
static void append_column_name(sqlite3_str *create, const json_t *columns, size_t index)
{
    int copy = 1;
    for (size_t before = 0; before < index; before++)
        copy += sqlite3_stricmp(text_of(columns, before), text_of(columns, index)) == 0;
    if (copy == 1)
        sqlite3_str_appendf(create, "\"%w\"", text_of(columns, index));
    else
        sqlite3_str_appendf(create, "\"%w:%d\"", text_of(columns, index), copy);
}

static bool create_table(ctl *c, plain_table *table, const json_t *reply)
{
    const json_t *columns = json_object_get(reply, "columns");
    const json_t *types = json_object_get(reply, "types");
    sqlite3_str *create = sqlite3_str_new(NULL), *insert = sqlite3_str_new(NULL);
    sqlite3_str_appendf(create, "CREATE TABLE \"%w\" (", table->name);
    sqlite3_str_appendf(insert, "INSERT INTO \"%w\" VALUES (", table->name);
    for (size_t i = 0; i < json_array_size(columns); i++) {
        const char *after = i + 1 < json_array_size(columns) ? ", " : ")";
        append_column_name(create, columns, i);
        sqlite3_str_appendf(create, " %s%s", known_type(text_of(types, i)), after);
        sqlite3_str_appendf(insert, "?%s", after);
    }
    char *create_sql = sqlite3_str_finish(create), *insert_sql = sqlite3_str_finish(insert);
    bool made = plain_execute(c, table->db, insert_sql ? create_sql : NULL) &&
                (sqlite3_prepare_v2(table->db, insert_sql, -1, &table->insert, NULL) == SQLITE_OK ||
                 database_failed(c, table->db));
    sqlite3_free(create_sql);
    sqlite3_free(insert_sql);
    return made;
}

/* A blob comes as a list of its bytes. */
static int bind_blob(sqlite3_stmt *insert, int place, const json_t *bytes)
{
    size_t size = json_array_size(bytes);
    unsigned char *blob = malloc(size + 1);
    if (!blob)
        return SQLITE_NOMEM;
    for (size_t i = 0; i < size; i++)
        blob[i] = (unsigned char)json_integer_value(json_array_get(bytes, i));
    return sqlite3_bind_blob64(insert, place, blob, size, free);
}

static int bind_value(sqlite3_stmt *insert, int place, const json_t *value)
{
    if (json_is_integer(value))
        return sqlite3_bind_int64(insert, place, json_integer_value(value));
    if (json_is_real(value))
        return sqlite3_bind_double(insert, place, json_real_value(value));
    if (json_is_string(value))
        return sqlite3_bind_text(insert, place, json_string_value(value),
                                 (int)json_string_length(value), SQLITE_STATIC);
    if (json_is_array(value))
        return bind_blob(insert, place, value);
    return sqlite3_bind_null(insert, place);
}

bool plain_table_add_page(ctl *c, plain_table *into, const json_t *reply)
{
    if (!into->insert && !create_table(c, into, reply))
        return false;
    json_t *row;
    size_t index;
    json_array_foreach (json_object_get(reply, "rows"), index, row) {
        for (int i = 0; i < sqlite3_bind_parameter_count(into->insert); i++)
            if (bind_value(into->insert, i + 1, json_array_get(row, (size_t)i)) != SQLITE_OK)
                return database_failed(c, into->db);
        if (sqlite3_step(into->insert) != SQLITE_DONE)
            return database_failed(c, into->db);
        sqlite3_reset(into->insert);
    }
    return true;
}
