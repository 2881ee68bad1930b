#include "tests/support/selection.h"

#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>

#include "proto/base/array.h"
#include "proto/base/error.h"
#include "tests/support/unit.h"

uint64_t from_environment(const char *name, uint64_t usual)
{
    const char *text = getenv(name);
    return text && *text ? strtoull(text, NULL, 10) : usual;
}

uint64_t first_seed(void)
{
    return from_environment("COLLIDE_SEED", 1);
}

uint64_t ticks_wanted(uint64_t usual_ticks)
{
    return from_environment("COLLIDE_TICKS", usual_ticks);
}

int run_selected_tests(const struct CMUnitTest *tests, size_t count)
{
    const char *glob = getenv("COLLIDE_ONLY");
    ARRAY(struct CMUnitTest) selected = {0};
    for (size_t i = 0; i < count; i++)
        if (!glob || fnmatch(glob, tests[i].name, 0) == 0)
            CHECK(array_push(&selected, tests[i]));
    setvbuf(stdout, NULL, _IOLBF, 0);
    if (selected.count == 0)
        fprintf(stderr, "COLLIDE_ONLY=%s matches no test\n", glob);
    int failed = selected.count == 0 ||
                 _cmocka_run_group_tests("tests", selected.items, selected.count, NULL, NULL) != 0;
    array_free(&selected);
    return failed;
}
