#include "proto/model/random.h"
#include "store/format/table.h"
#include "tests/support/unit.h"

enum { KEYS = 3000 };

typedef struct record {
    uint64_t major, minor, value;
} record;

static table_key key_at(const table *records, size_t index)
{
    return records->paired ? (table_key){index / 7, index % 7} : (table_key){.major = index};
}

static void assert_holds(const table *records, const bool *present)
{
    size_t count = 0;
    table_cursor at = table_start(records);
    for (size_t i = 0; i < KEYS; i++) {
        if (!present[i])
            continue;
        table_cursor skipped = table_start(records);
        table_skip(&skipped, count++);
        assert_ptr_equal(skipped.record, at.record);
        assert_int_equal(((const record *)at.record)->value, i);
        table_step(&at);
    }
    assert_null(at.record);
    assert_int_equal(records->count, count);
}

/* Each round walks one cursor over some keys. The table fills up and empties again by turns. */
static void churn(bool paired)
{
    table records = {.record_size = sizeof(record), .page_records = 8, .paired = paired};
    bool present[KEYS] = {0};
    dice d = {7};
    for (int round = 0; round < 120; round++) {
        bool filling = round % 40 < 20;
        uint32_t stride = 1U << dice_below(&d, 9);
        table_cursor at = table_start(&records);
        for (size_t i = dice_below(&d, stride); i < KEYS; i += 1 + dice_below(&d, stride)) {
            record *found = table_seek(&at, key_at(&records, i));
            assert_int_equal(found != NULL, present[i]);
            present[i] = filling != dice_one_in(&d, 20);
            if (found && !present[i])
                table_remove(&records, &at);
            else if (!found && present[i])
                ((record *)table_insert(&records, &at, key_at(&records, i)))->value = i;
        }
        assert_holds(&records, present);
    }
    table_clear(&records);
}

static void a_table_of_ids_matches_a_plain_array(void **state)
{
    (void)state;
    churn(false);
}

static void a_table_of_pairs_matches_a_plain_array(void **state)
{
    (void)state;
    churn(true);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_table_of_ids_matches_a_plain_array),
        cmocka_unit_test(a_table_of_pairs_matches_a_plain_array),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
