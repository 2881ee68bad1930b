/* `contacts`: each from its begin to its end, straight from the index. `contact_ticks`: the same,
 * with a row for each of its two bodies at each of its ticks.
 *
 * With IN on `body` or `tick` it makes one search for each listed body at each listed tick, and
 * gives a contact only in the first search that finds it. */
#include "service/sql/table.h"

#include "proto/model/ids.h"

/* Look-ups grow from the first size to the second, so that a LIMIT is quick and a scan is too. */
#define FIRST_LOOKUP 4096
#define LARGEST_LOOKUP 262144

enum { PAIR, A, B, BEGIN, END, BODY, TICK, COLUMNS };

#define CONTACT_COLUMNS(are_arguments)                                                           \
    [PAIR] = {"pair", "TEXT", KEY_PAIR, false}, [A] = {"a", "INTEGER", KEY_A, false},            \
    [B] = {"b", "INTEGER", KEY_B, false}, [BEGIN] = {"begin_tick", "INTEGER", KEY_BEGIN, false}, \
    [END] = {"end_tick", "INTEGER", KEY_END, false},                                             \
    [BODY] = {"body", "INTEGER", KEY_BODY, are_arguments},                                       \
    [TICK] = {"tick", "INTEGER", KEY_TICK, are_arguments}

static const sql_column columns[COLUMNS + 1] = {CONTACT_COLUMNS(true)};
static const sql_column tick_columns[COLUMNS + 1] = {CONTACT_COLUMNS(false)};

typedef struct contacts_cursor {
    sql_cursor base;
    size_t searches;   /* begun */
    sql_bounds bodies; /* of this search */
    store_search search;
    store_spans left;
    bool found_all;
    store_span row;
    uint64_t body, tick, last_tick; /* of `contact_ticks`; `tick` is 0 before its first row */
} contacts_cursor;

static void start(sql_cursor *base)
{
    *(contacts_cursor *)base = (contacts_cursor){.base = *base, .found_all = true};
}

static size_t count_parts(const sql_cursor *cursor, sql_key key)
{
    return cursor->lists[key].count > 0 ? cursor->lists[key].count : 1;
}

/* One listed value, or with no list all that the bounds allow. */
static sql_bounds nth_part(const sql_cursor *cursor, sql_key key, size_t index)
{
    const sql_list *list = &cursor->lists[key];
    return list->count > 0 ? (sql_bounds){list->items[index], list->items[index]}
                           : cursor->bounds[key];
}

/* False after the last. */
static bool begin_search(contacts_cursor *cursor)
{
    const sql_cursor *base = &cursor->base;
    const sql_bounds *bounds = base->bounds;
    size_t body = cursor->searches / count_parts(base, KEY_TICK);
    size_t tick = cursor->searches % count_parts(base, KEY_TICK);
    if (body == count_parts(base, KEY_BODY))
        return false;
    cursor->searches++;
    cursor->bodies = nth_part(base, KEY_BODY, body);
    sql_bounds ticks = nth_part(base, KEY_TICK, tick);
    store_search search = {
        .from = ticks.min,
        .to = ticks.max,
        .min.begin = bounds[KEY_BEGIN].min,
        .limit = FIRST_LOOKUP / 2,
    };
    if (tick > 0 && nth_part(base, KEY_TICK, tick - 1).max >= search.min.begin)
        search.min.begin = nth_part(base, KEY_TICK, tick - 1).max + 1;
    if (!choose_subject(base, &search.subject, &search.key) && is_exact(cursor->bodies)) {
        search.subject = STORE_BODY;
        search.key = cursor->bodies.min;
    }
    /* A contact begins before it ends, and holds until the tick before that. */
    if (bounds[KEY_END].min > search.from)
        search.from = bounds[KEY_END].min - 1;
    search.to = bounds[KEY_BEGIN].max < search.to ? bounds[KEY_BEGIN].max : search.to;
    search.to = bounds[KEY_END].max < search.to ? bounds[KEY_END].max : search.to;
    cursor->search = search;
    return true;
}

static collide_status look_up(contacts_cursor *cursor)
{
    store_search *search = &cursor->search;
    if (search->limit < LARGEST_LOOKUP)
        search->limit *= 2;
    TRY(store_find_contacts(cursor->base.reader, search, &cursor->left, &cursor->base.error));
    cursor->found_all = cursor->left.count < search->limit;
    if (!cursor->found_all) {
        search->min = cursor->left.items[search->limit - 1];
        search->min.b++;
    }
    return COLLIDE_OK;
}

static bool is_within(sql_bounds bounds, uint64_t value)
{
    return value >= bounds.min && value <= bounds.max;
}

static bool belongs_to_search(const contacts_cursor *cursor)
{
    const store_span *row = &cursor->row;
    if (is_within(cursor->bodies, row->a))
        return true;
    /* `a` is below `b`, so if it is listed too, its search came first. */
    COLLIDE_LIST(uint64_t) listed;
    return is_within(cursor->bodies, row->b) &&
           take_ids_between(&listed, &cursor->base.lists[KEY_BODY], row->a, row->a + 1) == 0;
}

static collide_status next(sql_cursor *base)
{
    contacts_cursor *cursor = (contacts_cursor *)base;
    do {
        while (cursor->left.count == 0) {
            base->done = cursor->found_all && !begin_search(cursor);
            if (base->done)
                return COLLIDE_OK;
            TRY(store_check_time(base->reader, &base->error));
            TRY(look_up(cursor));
        }
        cursor->row = *cursor->left.items++;
        cursor->left.count--;
    } while (!belongs_to_search(cursor));
    return COLLIDE_OK;
}

static collide_status next_body_or_tick(sql_cursor *base)
{
    contacts_cursor *cursor = (contacts_cursor *)base;
    const store_span *row = &cursor->row;
    sql_bounds bodies = base->bounds[KEY_BODY], ticks = base->bounds[KEY_TICK];
    if (cursor->tick > 0 && cursor->body == row->a && is_within(bodies, row->b)) {
        cursor->body = row->b;
        return COLLIDE_OK;
    }
    for (cursor->tick++; cursor->tick > cursor->last_tick;) {
        TRY(next(base));
        if (base->done)
            return COLLIDE_OK;
        cursor->tick = row->begin > ticks.min ? row->begin : ticks.min;
        cursor->last_tick = row->end - 1 < ticks.max ? row->end - 1 : ticks.max;
    }
    cursor->body = is_within(bodies, row->a) ? row->a : row->b;
    return COLLIDE_OK;
}

static void column(sql_cursor *base, sqlite3_context *out, int index)
{
    const contacts_cursor *cursor = (contacts_cursor *)base;
    const store_span *row = &cursor->row;
    const uint64_t numbers[] = {[A] = row->a,     [B] = row->b,          [BEGIN] = row->begin,
                                [END] = row->end, [BODY] = cursor->body, [TICK] = cursor->tick};
    if (index == PAIR)
        result_pair(out, row->a, row->b);
    else if (index != END || row->end <= base->info.tick)
        result_uint(out, numbers[index]);
}

const sql_table contacts_table = {
    .name = "contacts",
    .columns = columns,
    .primary_key = "begin_tick, a, b",
    .order = KEY_BEGIN,
    .without_arguments = "for anything else, SELECT DISTINCT from contact_ticks",
    .cursor_size = sizeof(contacts_cursor),
    .start = start,
    .next = next,
    .column = column,
};

const sql_table contact_ticks_table = {
    .name = "contact_ticks",
    .columns = tick_columns,
    .primary_key = "tick, body, a, b, begin_tick",
    .order = KEY_BEGIN,
    .repeats_each_tick = true,
    .cursor_size = sizeof(contacts_cursor),
    .start = start,
    .next = next_body_or_tick,
    .column = column,
};
