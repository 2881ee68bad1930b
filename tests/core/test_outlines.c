/* Which outlines are polygons, and that the core's convex pieces fill exactly their insides. */
#include <string.h>

#include "tests/core/trial.h"
#include "tests/support/unit.h"

enum { GRID = 8, SPACING = 64, MOST_CORNERS = 12 };

typedef struct ring {
    uint32_t count;
    collide_vec corners[MOST_CORNERS];
} ring;

static point corner_of(const ring *r, uint32_t i)
{
    return point_of(r->corners[i % r->count]);
}

static double side_of_edge(const ring *r, uint32_t edge, point at)
{
    return cross_of(minus(corner_of(r, edge + 1), corner_of(r, edge)),
                    minus(at, corner_of(r, edge)));
}

/* Negative if the ends of `other` lie on both sides of the edge, and 0 if one is in line. */
static double straddle(const ring *r, uint32_t edge, uint32_t other)
{
    return side_of_edge(r, edge, corner_of(r, other)) *
           side_of_edge(r, edge, corner_of(r, other + 1));
}

typedef enum verdict { SIMPLE, MAY_TOUCH, CROSSES } verdict;

static verdict verdict_on(const ring *r)
{
    verdict worst = SIMPLE;
    for (uint32_t i = 0; i < r->count; i++) {
        worst = side_of_edge(r, i, corner_of(r, i + 2)) == 0 ? MAY_TOUCH : worst;
        for (uint32_t j = i + 2; j < r->count - (i == 0); j++) {
            if (straddle(r, i, j) < 0 && straddle(r, j, i) < 0)
                return CROSSES;
            worst = straddle(r, i, j) <= 0 && straddle(r, j, i) <= 0 ? MAY_TOUCH : worst;
        }
    }
    return worst;
}

/* Its winding number, or INT32_MAX if it is in line with an edge. */
static int32_t winding_round(const ring *r, point at)
{
    int32_t turns = 0;
    for (uint32_t i = 0; i < r->count; i++) {
        const double side = side_of_edge(r, i, at);
        if (side == 0 && !same_place(corner_of(r, i), corner_of(r, i + 1)))
            return INT32_MAX;
        const int rises = (corner_of(r, i + 1).y > at.y) - (corner_of(r, i).y > at.y);
        turns += rises * side > 0 ? rises : 0;
    }
    return turns;
}

/* A coarse grid makes corners repeat, lie in line and touch edges. */
static ring random_ring(dice *d)
{
    ring r = {.count = 3 + dice_below(d, MOST_CORNERS - 2)};
    for (uint32_t i = 0; i < r.count; i++) {
        r.corners[i].x = SPACING * dice_between(d, 0, GRID);
        r.corners[i].y = SPACING * dice_between(d, 0, GRID);
    }
    for (int tries = dice_one_in(d, 4) ? 0 : 200; tries > 0 && verdict_on(&r) == CROSSES; tries--) {
        const uint32_t i = dice_below(d, r.count), j = dice_below(d, r.count);
        if (i + 1 >= j || straddle(&r, i, j) >= 0 || straddle(&r, j, i) >= 0)
            continue;
        for (uint32_t low = i + 1, high = j; low < high; low++, high--) {
            const collide_vec kept = r.corners[low];
            r.corners[low] = r.corners[high];
            r.corners[high] = kept;
        }
    }
    return r;
}

static collide_status spawn_outline(collide_world *world, uint64_t id, collide_shape shape,
                                    collide_error *error)
{
    collide_body wall = collide_body_default(id);
    wall.kind = COLLIDE_WALL;
    wall.shape = shape;
    const collide_batch batch = {.spawn = {&wall, 1}};
    return collide_world_step(world, &(collide_commands){.batches = {&batch, 1}}, NULL, error);
}

static void probe_an_outline(trial *t)
{
    const ring r = random_ring(&t->dice);
    const collide_shape shape = {.type = COLLIDE_POLYGON, .count = r.count, .points = r.corners};
    collide_error error;
    start_trial(t, COLLIDE_NO_DIRECTION, 0);
    if (spawn_outline(t->world, 1, shape, &error)) {
        expect(&t->failure, verdict_on(&r) != SIMPLE, "a simple one was refused: %s",
               error.message);
        expect(&t->failure, error.code == COLLIDE_INVALID && strstr(error.message, "corner "),
               "the refusal names no corner: %s", error.message);
        return;
    }
    expect(&t->failure, verdict_on(&r) != CROSSES, "one whose edges cross was accepted");
    for (int i = 0; i < 200; i++) {
        collide_query query = collide_query_default(COLLIDE_OVERLAP);
        query.pos.x = dice_between(&t->dice, 0, GRID * SPACING);
        query.pos.y = dice_between(&t->dice, 0, GRID * SPACING);
        const int32_t turns = winding_round(&r, point_of(query.pos));
        collide_results found;
        CHECK(collide_world_query(t->world, &query, 1, &found, NULL) == COLLIDE_OK);
        expect(&t->failure, turns == INT32_MAX || (found.count == 1) == (turns != 0),
               "%d, %d is wound round %d times, and has %zu results", query.pos.x, query.pos.y,
               turns, found.count);
    }
}

static void a_polygon_holds_the_points_that_its_outline_winds_round(void **state)
{
    (void)state;
    hold_in_trials(probe_an_outline, 5000);
}

static void a_world_has_a_limit_on_corners(void **state)
{
    (void)state;
    enum { POINTS = COLLIDE_MAX_CHAIN_POINTS, CHAINS = COLLIDE_MAX_CORNERS / POINTS };
    static collide_vec points[POINTS];
    const collide_shape chain = {.type = COLLIDE_CHAIN, .count = POINTS, .points = points};
    collide_world *world = world_or_abort(NULL);
    collide_error error;
    for (int32_t id = 0; id <= CHAINS; id++) {
        for (int32_t i = 0; i < POINTS; i++)
            points[i] = (collide_vec){SPACING * i, SPACING * id + i % 2};
        assert_int_equal(spawn_outline(world, (uint64_t)id, chain, &error),
                         id < CHAINS ? COLLIDE_OK : COLLIDE_LIMIT);
    }
    assert_non_null(strstr(error.message, "corners"));
    assert_int_equal(collide_world_tick(world), CHAINS);
    collide_world_destroy(world);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_polygon_holds_the_points_that_its_outline_winds_round),
        cmocka_unit_test(a_world_has_a_limit_on_corners),
    };
    return run_selected_tests(tests, COUNT_OF(tests));
}
