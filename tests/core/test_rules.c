/* Random worlds with every kind, shape and response, judged by referee.c. */
#include "tests/core/referee.h"
#include "tests/support/unit.h"

static void small_worlds_obey_the_rules(void **state)
{
    (void)state;
    hold_in_small_worlds(referee_match, 40000);
}

static void busy_worlds_obey_the_rules(void **state)
{
    (void)state;
    hold_in_worlds_of(referee_match, (match_size){.ticks = 30, .bodies = 200}, 8);
    hold_in_worlds_of(referee_match, (match_size){30, 200, PLAIN_BOXES}, 3);
    hold_in_worlds_of(referee_match, (match_size){30, 200, PLAIN_CIRCLES}, 3);
}

static void bodies_that_change_kind_obey_the_rules(void **state)
{
    (void)state;
    hold_in_worlds_of(referee_match, (match_size){60, 20, CHANGING_KINDS},
                      (uint32_t)(ticks_wanted(12000) / 60));
}

static void steady_crowds_obey_the_rules(void **state)
{
    (void)state;
    hold_in_worlds_of(referee_match, (match_size){40, 100, STEADY_CROWD}, 16);
}

static void large_worlds_obey_the_rules(void **state)
{
    (void)state;
    hold_in_worlds_of(referee_match, (match_size){.ticks = 5, .bodies = 4000}, 2);
    hold_in_worlds_of(referee_match, (match_size){5, 4000, PLAIN_BOXES}, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(small_worlds_obey_the_rules),
        cmocka_unit_test(busy_worlds_obey_the_rules),
        cmocka_unit_test(bodies_that_change_kind_obey_the_rules),
        cmocka_unit_test(steady_crowds_obey_the_rules),
        cmocka_unit_test(large_worlds_obey_the_rules),
    };
    return run_selected_tests(tests, COUNT_OF(tests));
}
