/* A plan is text with two letters for each argument: its key and its comparison. */
#include "service/sql/conditions.h"

#include "proto/model/ids.h"
#include "service/sql/arguments.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define FULL_SCAN_ROWS 1e9
#define REPEATS_OF_A_BODY 1e4
#define IN_LIST 'i'
#define IS_OPEN 'o'
/* sqlite3_vtab_in() knows only so many conditions, and takes any later IN for `=`. */
#define CONDITIONS_WITH_LISTS 32

static char comparison_letter(int operation)
{
    switch (operation) {
    case SQLITE_INDEX_CONSTRAINT_EQ:
    case SQLITE_INDEX_CONSTRAINT_IS:
        return '=';
    case SQLITE_INDEX_CONSTRAINT_GT:
        return '>';
    case SQLITE_INDEX_CONSTRAINT_GE:
        return ']';
    case SQLITE_INDEX_CONSTRAINT_LT:
        return '<';
    case SQLITE_INDEX_CONSTRAINT_LE:
        return '[';
    default:
        return '\0';
    }
}

/* The comparison that a condition makes on a key, or NUL if it cannot be used. */
static char usable_comparison(const sql_column *column, sqlite3_index_info *plan, int index)
{
    int operation = plan->aConstraint[index].op;
    char letter = comparison_letter(operation);
    if (column->key == KEY_NONE)
        return '\0';
    /* An open contact's end IS NULL. */
    if (column->key == KEY_END && operation == SQLITE_INDEX_CONSTRAINT_ISNULL)
        return IS_OPEN;
    if (column->key == KEY_END && operation == SQLITE_INDEX_CONSTRAINT_IS)
        return '\0';
    if (column->key == KEY_PAIR &&
        (letter != '=' || sqlite3_stricmp(sqlite3_vtab_collation(plan, index), "BINARY") != 0))
        return '\0';
    if (is_argument(column) && index >= CONDITIONS_WITH_LISTS)
        return '\0';
    /* Otherwise SQLite scans once for each value, and a row that meets two is repeated. */
    if (is_argument(column) && sqlite3_vtab_in(plan, index, -1))
        return IN_LIST;
    return letter;
}

static double selectivity(sql_key key, char comparison)
{
    if (comparison != '=' && comparison != IN_LIST)
        return 1.0 / 4;
    return key == KEY_TICK ? 1e-5 : 1e-3;
}

int conditions_plan(const sql_table *table, sqlite3_index_info *plan)
{
    char *letters = sqlite3_malloc(2 * plan->nConstraint + 1);
    if (!letters)
        return SQLITE_NOMEM;
    unsigned used = 0, put_off = 0;
    size_t count = 0;
    double rows = FULL_SCAN_ROWS * (table->only_latest_tick ? selectivity(KEY_TICK, '=') : 1);
    for (int i = 0; i < plan->nConstraint; i++) {
        const struct sqlite3_index_constraint *condition = &plan->aConstraint[i];
        if (condition->iColumn < 0)
            continue;
        const sql_column *column = &table->columns[condition->iColumn];
        char comparison = usable_comparison(column, plan, i);
        if (!comparison)
            continue;
        *(condition->usable ? &used : &put_off) |= 1U << column->key;
        if (!condition->usable)
            continue;
        letters[2 * count] = (char)('0' + column->key);
        letters[2 * count + 1] = comparison;
        plan->aConstraintUsage[i].argvIndex = (int)++count;
        plan->aConstraintUsage[i].omit = is_argument(column);
        if (comparison == IN_LIST)
            sqlite3_vtab_in(plan, i, true);
        rows *= selectivity(column->key, comparison);
    }
    letters[2 * count] = '\0';
    if (table->repeats_each_tick && !(used & 1U << KEY_TICK))
        rows *= REPEATS_OF_A_BODY;

    plan->idxStr = letters;
    plan->needToFreeIdxStr = true;
    plan->estimatedRows = (sqlite3_int64)rows + 1;
    /* Every start costs a look-up or a seek, whatever it then finds. */
    plan->estimatedCost = (rows + 1000) * arguments_penalty(table, plan, used, put_off);
    const struct sqlite3_index_orderby *order = plan->aOrderBy;
    plan->orderByConsumed = plan->nOrderBy == 1 && !order->desc && order->iColumn >= 0 &&
                            table->columns[order->iColumn].key == table->order &&
                            !strchr(letters, IN_LIST);
    return SQLITE_OK;
}

static bool narrow(sql_bounds *bounds, uint64_t min, uint64_t max)
{
    bounds->min = min > bounds->min ? min : bounds->min;
    bounds->max = max < bounds->max ? max : bounds->max;
    return bounds->min <= bounds->max;
}

static bool narrow_to_pair(sql_bounds *bounds, sqlite3_value *value)
{
    /* SQL may compare as numbers, and some hashes read as one. */
    int type = sqlite3_value_type(value);
    if (type == SQLITE_INTEGER || type == SQLITE_FLOAT)
        return true;
    const char *text = (const char *)sqlite3_value_text(value);
    if (!text || strlen(text) != 16 || strspn(text, "0123456789abcdefABCDEF") != 16)
        return false;
    uint64_t pair = strtoull(text, NULL, 16);
    return narrow(bounds, pair, pair);
}

static bool narrow_to_number(sql_bounds *bounds, char comparison, sqlite3_value *value)
{
    bool from_above = comparison == '<' || comparison == '[';
    int type = sqlite3_value_numeric_type(value);
    if (type == SQLITE_NULL)
        return false;
    double real = type == SQLITE_INTEGER || type == SQLITE_FLOAT ? sqlite3_value_double(value)
                                                                 : INFINITY; /* as text sorts */
    if (type != SQLITE_INTEGER && real >= 0x1p63)
        return from_above;
    if (real < 0)
        return !from_above && comparison != '=';

    uint64_t below = (uint64_t)sqlite3_value_int64(value);
    bool whole = type == SQLITE_INTEGER || real == floor(real);
    if (comparison == '=')
        return whole && narrow(bounds, below, below);
    if (!from_above)
        return narrow(bounds, below + (comparison == '>' || !whole), UINT64_MAX);
    bool excluded = comparison == '<' && whole;
    return !(excluded && below == 0) && narrow(bounds, 0, below - excluded);
}

/* Keeps those of `values` that are within the key's bounds, and in its list if it has one. */
static collide_status narrow_to_list(sql_cursor *cursor, sql_key key, sqlite3_value *values)
{
    sql_list *list = &cursor->lists[key], kept = {0};
    sqlite3_value *value;
    int code = sqlite3_vtab_in_first(values, &value);
    for (; code == SQLITE_OK; code = sqlite3_vtab_in_next(values, &value)) {
        sql_bounds one = cursor->bounds[key];
        COLLIDE_LIST(uint64_t) same;
        if (narrow_to_number(&one, '=', value) &&
            (list->count == 0 || take_ids_between(&same, list, one.min, one.min + 1) > 0) &&
            !array_push(&kept, one.min))
            break;
    }
    array_free(list);
    *list = kept;
    list->count = ids_sort(list->items, list->count);
    cursor->done = list->count == 0;
    return code == SQLITE_DONE ? COLLIDE_OK : out_of_memory(&cursor->error);
}

collide_status conditions_apply(sql_cursor *cursor, const char *plan, sqlite3_value **values,
                                sql_bounds recorded)
{
    sql_bounds *bounds = cursor->bounds;
    for (int key = 0; key < KEY_COUNT; key++) {
        bounds[key] = (sql_bounds){.max = key == KEY_PAIR ? UINT64_MAX : COLLIDE_MAX_ID};
        cursor->lists[key].count = 0;
    }
    cursor->done = false;
    cursor->compared = 0;
    for (size_t i = 0; plan[2 * i] && !cursor->done; i++) {
        sql_key key = (sql_key)(plan[2 * i] - '0');
        cursor->compared |= 1U << key;
        if (key == KEY_PAIR)
            cursor->done = !narrow_to_pair(&bounds[key], values[i]);
        else if (plan[2 * i + 1] == IS_OPEN)
            cursor->done = !narrow(&bounds[key], recorded.max + 1, UINT64_MAX);
        else if (plan[2 * i + 1] != IN_LIST)
            cursor->done = !narrow_to_number(&bounds[key], plan[2 * i + 1], values[i]);
    }
    arguments_note_scan(cursor, plan);

    cursor->done |= !narrow(&bounds[KEY_TICK], recorded.min, recorded.max);
    for (size_t i = 0; plan[2 * i] && !cursor->done; i++)
        if (plan[2 * i + 1] == IN_LIST)
            TRY(narrow_to_list(cursor, (sql_key)(plan[2 * i] - '0'), values[i]));
    return COLLIDE_OK;
}

bool choose_subject(const sql_cursor *cursor, store_subject *subject, uint64_t *key)
{
    static const sql_key choices[] = {KEY_PAIR, KEY_BODY, KEY_B, KEY_A};
    for (size_t i = 0; i < COUNT_OF(choices); i++) {
        if (is_exact(cursor->bounds[choices[i]])) {
            *subject = choices[i] == KEY_PAIR ? STORE_PAIR : STORE_BODY;
            *key = cursor->bounds[choices[i]].min;
            return true;
        }
    }
    return false;
}

tick_scan scan_of_bodies(const sql_cursor *cursor)
{
    sql_bounds ids = cursor->bounds[KEY_BODY];
    return (tick_scan){
        .reader = cursor->reader,
        .next = first_row(cursor),
        .to = cursor->bounds[KEY_TICK].max,
        .mode = is_exact(ids) ? SCAN_WHILE_ALIVE : SCAN_ALL,
        .key = ids.min,
    };
}
