/* A plan is text with two letters for each argument: its key and its comparison. */
#include "service/sql/conditions.h"

#include "proto/array.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define FULL_SCAN_ROWS 1e9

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
static char usable_comparison(const sql_column *column, int operation)
{
    char letter = comparison_letter(operation);
    bool needs_equality =
        column->key == KEY_PAIR || (column->is_argument && column->key == KEY_BODY);
    /* An open contact's end IS NULL. */
    bool may_be_null = column->key == KEY_END && operation == SQLITE_INDEX_CONSTRAINT_IS;
    if (column->key == KEY_NONE || (needs_equality && letter != '=') || may_be_null)
        return '\0';
    return letter;
}

int conditions_plan(const sql_table *table, sqlite3_index_info *plan)
{
    char *letters = sqlite3_malloc(2 * plan->nConstraint + 1);
    if (!letters)
        return SQLITE_NOMEM;
    unsigned used = 0, needed = 0;
    size_t count = 0;
    double rows = FULL_SCAN_ROWS;
    for (int i = 0; i < plan->nConstraint; i++) {
        const struct sqlite3_index_constraint *condition = &plan->aConstraint[i];
        if (condition->iColumn < 0)
            continue;
        const sql_column *column = &table->columns[condition->iColumn];
        char comparison = usable_comparison(column, condition->op);
        /* These decide what the rows are, so a join must work their values out first. */
        if (comparison &&
            (column->is_argument || (table->tick_is_choice && column->key == KEY_TICK)))
            needed |= 1U << column->key;
        if (!comparison || !condition->usable)
            continue;
        used |= 1U << column->key;
        letters[2 * count] = (char)('0' + column->key);
        letters[2 * count + 1] = comparison;
        plan->aConstraintUsage[i].argvIndex = (int)++count;
        plan->aConstraintUsage[i].omit = column->is_argument;
        rows /= comparison != '=' ? 4 : column->key == KEY_TICK ? 100000 : 1000;
    }
    letters[2 * count] = '\0';
    if (needed & ~used) {
        sqlite3_free(letters);
        return SQLITE_CONSTRAINT;
    }

    plan->idxStr = letters;
    plan->needToFreeIdxStr = true;
    plan->estimatedRows = (sqlite3_int64)rows + 1;
    /* Every start costs a look-up or a seek, whatever it then finds. */
    plan->estimatedCost = rows + 1000;
    const struct sqlite3_index_orderby *order = plan->aOrderBy;
    plan->orderByConsumed = plan->nOrderBy == 1 && !order->desc && order->iColumn >= 0 &&
                            table->columns[order->iColumn].key == table->order;
    return SQLITE_OK;
}

static bool narrow(sql_bounds *bounds, uint64_t least, uint64_t most)
{
    bounds->least = least > bounds->least ? least : bounds->least;
    bounds->most = most < bounds->most ? most : bounds->most;
    return bounds->least <= bounds->most;
}

static bool narrow_to_pair(sql_bounds *bounds, sqlite3_value *value)
{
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

bool conditions_apply(const char *plan, int count, sqlite3_value **values,
                      sql_bounds bounds[KEY_COUNT])
{
    for (int key = 0; key < KEY_COUNT; key++)
        bounds[key] = (sql_bounds){.most = key == KEY_PAIR ? UINT64_MAX : COLLIDE_MAX_ID};
    for (int i = 0; i < count; i++, plan += 2) {
        int key = plan[0] - '0';
        bounds[key].given = true;
        if (key == KEY_PAIR ? !narrow_to_pair(&bounds[key], values[i])
                            : !narrow_to_number(&bounds[key], plan[1], values[i]))
            return false;
    }
    return true;
}

bool choose_subject(const sql_cursor *cursor, store_subject *subject, uint64_t *key)
{
    static const sql_key choices[] = {KEY_PAIR, KEY_BODY, KEY_B, KEY_A};
    for (size_t i = 0; i < COUNT_OF(choices); i++) {
        if (is_exact(cursor->bounds[choices[i]])) {
            *subject = choices[i] == KEY_PAIR ? STORE_PAIR : STORE_BODY;
            *key = cursor->bounds[choices[i]].least;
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
        .to = cursor->bounds[KEY_TICK].most,
        .mode = is_exact(ids) ? SCAN_WHILE_ALIVE : SCAN_ALL,
        .key = ids.least,
    };
}
