/* Plays matches that use every feature, and digests every outcome, state and query result.
 * Every compiler, instruction set and machine must reach GOLDEN. It needs only the C library.
 *
 * A change that moves GOLDEN changes results: raise COLLIDE_RULES_VERSION with it. */
#include <inttypes.h>

#include "proto/base/kernel.h"
#include "tests/core/digest.h"
#include "tests/core/match.h"

#define GOLDEN UINT64_C(0x0c70b7d316e4614a)

static uint64_t add_match(uint64_t sum, uint64_t seed, match_size size, bool portable)
{
    match m = match_generate(seed, size);
    m.settings.portable = portable;
    collide_world *world = collide_world_create(&m.settings);
    CHECK(world);
    turn t = {0};
    for (uint32_t tick = 1; tick <= m.ticks; tick++) {
        collide_outcome outcome;
        turn_read(&t, &m, tick);
        CHECK(collide_world_step(world, &t.commands, &outcome, NULL) == COLLIDE_OK);
        digest d = digest_outcome(&outcome);
        for (size_t i = 0; i < DIGEST_PARTS; i++)
            sum = digest_add(sum, d.parts[i]);
        for (size_t i = 0; i < t.queries.count; i++)
            sum = digest_add(sum, digest_query(world, &t.queries.items[i]));
        sum = digest_add(sum, digest_state(world));
    }
    turn_free(&t);
    collide_world_destroy(world);
    match_free(&m);
    return sum;
}

static bool reaches_golden(bool portable)
{
    /* One long match, three large ones, short ones at every scale, and steady crowds. */
    uint64_t sum = add_match(0, 1, (match_size){3000, 40, EVERY_FEATURE}, portable);
    sum = add_match(sum, 2, (match_size){8, 3000, EVERY_FEATURE}, portable);
    sum = add_match(sum, 2, (match_size){8, 3000, PLAIN_BOXES}, portable);
    sum = add_match(sum, 2, (match_size){8, 3000, PLAIN_CIRCLES}, portable);
    for (uint64_t seed = 3; seed < 50; seed++)
        sum = add_match(sum, seed, (match_size){40, 20, (match_variety)(seed % 4)}, portable);
    for (uint64_t seed = 1; seed <= 8; seed++)
        sum = add_match(sum, seed, (match_size){30, 200, STEADY_CROWD}, portable);
    printf("%s code reaches %016" PRIx64 "%s\n",
           portable ? "scalar" : simd_level_name(simd_best_level()), sum,
           sum == GOLDEN ? "" : ", which is not GOLDEN in " __FILE__);
    return sum == GOLDEN;
}

/* An argument names the instruction set that the kernels must be using. */
int main(int count, char **arguments)
{
    const simd_level level = simd_best_level();
    if (count > 1 && strcmp(arguments[1], simd_level_name(level)) != 0) {
        printf("the vector code should be %s, but is %s\n", arguments[1], simd_level_name(level));
        return 1;
    }
    if (level == SIMD_NONE)
        puts("this build has no vector code");
    bool vector = level == SIMD_NONE || reaches_golden(false), scalar = reaches_golden(true);
    return vector && scalar ? 0 : 1;
}
