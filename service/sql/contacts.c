/* `contacts`: each from its begin to its end, straight from the index. */
#include "service/sql/table.h"

/* Look-ups grow from the first size to the second, so that a LIMIT is quick and a scan is too. */
#define FIRST_LOOKUP 4096
#define LARGEST_LOOKUP 262144

enum { PAIR, A, B, BEGIN, END, BODY, TICK, COLUMNS };

static const sql_column columns[COLUMNS + 1] = {
    [PAIR] = {"pair", "TEXT", KEY_PAIR, false},
    [A] = {"a", "INTEGER", KEY_A, false},
    [B] = {"b", "INTEGER", KEY_B, false},
    [BEGIN] = {"begin_tick", "INTEGER", KEY_BEGIN, false},
    [END] = {"end_tick", "INTEGER", KEY_END, false},
    [BODY] = {"body", "INTEGER", KEY_BODY, true},
    [TICK] = {"tick", "INTEGER", KEY_TICK, true},
};

typedef struct contacts_cursor {
    sql_cursor base;
    store_search search;
    store_spans left;
    bool found_all;
    store_span row;
} contacts_cursor;

static void start(sql_cursor *base)
{
    const sql_bounds *bounds = base->bounds;
    store_search search = {
        .from = bounds[KEY_TICK].least,
        .to = bounds[KEY_TICK].most,
        .least.begin = bounds[KEY_BEGIN].least,
        .limit = FIRST_LOOKUP / 2,
    };
    choose_subject(base, &search.subject, &search.key);
    /* A contact begins before it ends, and holds until the tick before that. */
    if (bounds[KEY_END].least > search.from)
        search.from = bounds[KEY_END].least - 1;
    search.to = bounds[KEY_BEGIN].most < search.to ? bounds[KEY_BEGIN].most : search.to;
    search.to = bounds[KEY_END].most < search.to ? bounds[KEY_END].most : search.to;
    *(contacts_cursor *)base = (contacts_cursor){.base = *base, .search = search};
}

static collide_status look_up(contacts_cursor *cursor)
{
    store_search *search = &cursor->search;
    if (search->limit < LARGEST_LOOKUP)
        search->limit *= 2;
    TRY(store_find_contacts(cursor->base.reader, search, &cursor->left, &cursor->base.error));
    cursor->found_all = cursor->left.count < search->limit;
    if (!cursor->found_all) {
        search->least = cursor->left.items[search->limit - 1];
        search->least.b++;
    }
    return COLLIDE_OK;
}

static collide_status next(sql_cursor *base)
{
    contacts_cursor *cursor = (contacts_cursor *)base;
    sql_bounds body = base->bounds[KEY_BODY];
    do {
        if (cursor->left.count == 0 && !cursor->found_all)
            TRY(look_up(cursor));
        base->done = cursor->left.count == 0;
        if (base->done)
            return COLLIDE_OK;
        cursor->row = *cursor->left.items++;
        cursor->left.count--;
    } while (body.given && cursor->row.a != body.least && cursor->row.b != body.least);
    return COLLIDE_OK;
}

static void column(sql_cursor *base, sqlite3_context *out, int index)
{
    const store_span *row = &((contacts_cursor *)base)->row;
    const uint64_t numbers[] = {[A] = row->a, [B] = row->b, [BEGIN] = row->begin, [END] = row->end};
    if (index == PAIR)
        result_pair(out, row->a, row->b);
    else if (numbers[index] != STORE_OPEN)
        result_uint(out, numbers[index]);
}

const sql_table contacts_table = {
    .name = "contacts",
    .columns = columns,
    .primary_key = "begin_tick, a, b",
    .order = KEY_BEGIN,
    .cursor_size = sizeof(contacts_cursor),
    .start = start,
    .next = next,
    .column = column,
};
