#include <math.h>

#include "tests/core/generator.h"
#include "tests/core/names.h"

void *generator_allocate(generator *g, size_t count, size_t size)
{
    void *block = calloc(count ? count : 1, size);
    CHECK(block);
    push_or_abort(&g->match->blocks, block);
    return block;
}

void generator_order(generator *g, order o)
{
    o.tick = g->tick;
    push_or_abort(&g->match->orders, o);
}

void generator_spawn(generator *g, const collide_body *body)
{
    collide_change *change = generator_allocate(g, 1, sizeof *change);
    change->body = *body;
    generator_order(g, (order){.type = ORDER_SPAWN, .intent.id = body->id, .change = change});
}

uint64_t generator_new_id(generator *g)
{
    g->spawned++;
    return has(g, WITH_WIDE_IDS) ? hash_mix(g->spawned + g->match->seed) >> 1 : g->spawned - 1;
}

static void add_member(generator *g)
{
    uint64_t id = generator_new_id(g);
    member m = random_member(g, id, g->members.count);
    push_or_abort(&g->members, m);
    generator_spawn(g, &m.body);
}

/* Walls too long to go round: four about the arena, and one across it. */
static void add_fences(generator *g)
{
    static const collide_vec places[] = {{-1, 0}, {1, 0}, {0, -1}, {0, 1}, {0, 0}};
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        collide_body fence = collide_body_default(generator_new_id(g));
        int32_t thickness = dice_one_in(&g->dice, 2) ? 1 : g->width;
        int32_t length = 4096 * g->width, out = g->reach + g->width;
        fence.kind = COLLIDE_WALL;
        fence.layer = UINT32_MAX;
        fence.pos = (collide_vec){g->centre.x + places[i].x * out, g->centre.y + places[i].y * out};
        fence.shape.size =
            places[i].y ? (collide_vec){length, thickness} : (collide_vec){thickness, length};
        generator_spawn(g, &fence);
    }
}

static void add_edit(generator *g, size_t index)
{
    member *m = &g->members.items[index];
    order o = {.type = ORDER_DESPAWN, .intent.id = m->body.id};
    if (dice_one_in(&g->dice, 3)) {
        generator_order(g, o);
        uint64_t id = dice_one_in(&g->dice, 3) ? m->body.id : generator_new_id(g);
        *m = random_member(g, id, index);
        generator_spawn(g, &m->body);
        return;
    }
    collide_change *change = generator_allocate(g, 1, sizeof *change);
    random_change(g, index, change);
    o.type = ORDER_SET;
    o.change = change;
    generator_order(g, o);
}

static void add_intents(generator *g, member *m)
{
    uint64_t id = m->body.id;
    if ((m->body.kind == COLLIDE_WALL || m->ancestors) && !dice_one_in(&g->dice, 50))
        return;
    if (g->tick == 1 || dice_one_in(&g->dice, 4))
        m->heading = dice_one_in(&g->dice, 4) != g->changes_kinds ? (collide_intent){.id = id}
                                                                  : random_intent(g, id);
    if (m->heading.x || m->heading.y)
        generator_order(g, (order){.type = ORDER_MOVE, .intent = m->heading});

    collide_vec down = direction_vec(g->match->settings.down);
    int64_t fall = (int64_t)(g->width / 2) * COLLIDE_FINE;
    if (has(g, WITH_GRAVITY) && m->body.kind == COLLIDE_ACTOR)
        generator_order(g,
                        (order){.type = ORDER_MOVE, .intent = {id, down.x * fall, down.y * fall}});
    if (sometimes(g, WITH_PUSHES, 10))
        generator_order(g, (order){.type = ORDER_PUSH, .intent = random_intent(g, id)});
    if (sometimes(g, WITH_ONE_WAY, 12))
        generator_order(g, (order){.type = ORDER_DROP_THROUGH, .intent.id = id});
}

static void random_probe(generator *g, collide_query *query)
{
    if (query->type == COLLIDE_OVERLAP && dice_one_in(&g->dice, 4))
        return;
    collide_vec size = random_size(g, 3 * g->width);
    collide_shape shape = {.size = size};
    if (sometimes(g, WITH_POLYGONS, 3)) {
        query->polygon = random_polygon_within(g, size);
        shape = (collide_shape){COLLIDE_POLYGON, .count = (uint32_t)query->polygon.count,
                                .points = query->polygon.items};
    } else if (sometimes(g, WITH_CIRCLES, 2)) {
        query->radius = (size.x + 1) / 2;
    } else {
        query->size = size;
        query->radius = sometimes(g, WITH_CAPSULES, 2) ? random_rounding(g, size) : 0;
    }
    query->angle = random_angle(g, &shape, (collide_vec){0, 0});
}

static void add_query(generator *g)
{
    collide_query *query = generator_allocate(g, 1, sizeof *query);
    *query = collide_query_default((collide_query_type)dice_below(&g->dice, 4));
    query->pos = random_place(g);
    if (query->type == COLLIDE_RAY || query->type == COLLIDE_CAST) {
        query->to = random_place(g);
        query->all = dice_one_in(&g->dice, 2);
        if (dice_one_in(&g->dice, 4))
            query->to.y = query->pos.y;
    }
    if (query->type == COLLIDE_CAST || query->type == COLLIDE_OVERLAP)
        random_probe(g, query);
    if (query->type == COLLIDE_NEAREST) {
        query->count = 1 + dice_below(&g->dice, 5);
        if (dice_one_in(&g->dice, 2))
            query->within = random_size(g, 4 * g->width).x;
    }
    if (sometimes(g, WITH_FILTERS, 4))
        query->mask = (uint32_t)dice_next(&g->dice);
    if (query->type >= COLLIDE_OVERLAP && sometimes(g, WITH_COVER, 2))
        query->cover = dice_one_in(&g->dice, 2) ? UINT32_MAX : (uint32_t)dice_next(&g->dice);
    if (dice_one_in(&g->dice, 4)) {
        uint64_t *id = generator_allocate(g, 1, sizeof *id);
        *id = g->members.items[dice_below(&g->dice, g->members.count)].body.id;
        query->ignore = (collide_ids){id, 1};
    }
    uint32_t eighths_ago = dice_below(&g->dice, 8 * (MATCH_REWIND_TICKS - 1));
    if (dice_one_in(&g->dice, 2) && eighths_ago / 8 + 1 < g->tick)
        query->at = g->tick - (eighths_ago % 2 ? eighths_ago / 8.0 : floor(eighths_ago / 8.0));
    generator_order(g, (order){.type = ORDER_QUERY, .intent.id = COLLIDE_NO_ID, .query = query});
}

static void add_tick(generator *g)
{
    bool edits = g->tick > 1 && sometimes(g, WITH_EDITS, 2);
    for (size_t i = 0; edits && i < g->members.count; i++)
        if (dice_one_in(&g->dice, 12))
            add_edit(g, i);
    for (size_t i = 0; i < g->members.count; i++)
        add_intents(g, &g->members.items[i]);
    if (sometimes(g, WITH_VELOCITY, 10))
        generator_order(g, (order){.type = ORDER_DT,
                                   .intent.id = COLLIDE_NO_ID,
                                   .dt = dice_between(&g->dice, 1, 50) / 1000.0});
    add_query(g);
    add_query(g);
}

static void choose_arena(generator *g, match_size size)
{
    /* Whole pixels, a tenth of a metre, and 16 units at the usual precision. */
    static const int32_t widths[] = {8, 16, 104, 16384};
    g->width = widths[dice_below(&g->dice, COUNT_OF(widths))];
    g->snap = dice_one_in(&g->dice, 2) ? g->width / 4 : 1;
    int32_t roominess = dice_between(&g->dice, size.bodies > 100 ? 3 : 1, 4);
    g->reach = (int32_t)(sqrt(size.bodies) * roominess / 2 + 2) * g->width;

    uint32_t where = dice_below(&g->dice, 8);
    if (where == 0 && size.variety == SOME_FEATURES) {
        int32_t corner = COLLIDE_MAX_COORDINATE - g->reach - 24 * g->width;
        g->centre = (collide_vec){corner, -corner};
        /* A fence, a child or a new shape might lie outside the range. */
        g->features &= ~(1u << WITH_FENCES | 1u << WITH_CHILDREN | 1u << WITH_RESHAPING);
    } else if (where < 3) {
        g->centre = random_vec(g, COLLIDE_MAX_COORDINATE / 2);
    }
}

static void generate_wild_match(generator *g, match_size size)
{
    if (has(g, WITH_FENCES))
        add_fences(g);
    while (g->members.count < size.bodies)
        add_member(g);
    for (; g->tick <= size.ticks; g->tick++)
        add_tick(g);
}

static match generate(uint64_t seed, match_size size, uint32_t allowed)
{
    match m = {.seed = seed, .ticks = size.ticks};
    m.settings = (collide_settings){.precision = 1, .rewind_ticks = MATCH_REWIND_TICKS};
    generator g = {.match = &m, .dice = {hash_mix(seed)}, .tick = 1};
    g.features = (uint32_t)dice_next(&g.dice);
    if (dice_one_in(&g.dice, 2))
        g.features |= (uint32_t)dice_next(&g.dice);
    if (size.variety == EVERY_FEATURE)
        g.features = UINT32_MAX;
    g.features &= allowed;
    g.changes_kinds = size.variety == CHANGING_KINDS;
    if (g.changes_kinds)
        g.features =
            (g.features | 1u << WITH_EDITS | 1u << WITH_PLATFORMS) & ~(1u << WITH_CHILDREN);
    g.all_round = size.variety == PLAIN_CIRCLES;
    if (size.variety == PLAIN_BOXES || g.all_round)
        g.features &=
            1u << WITH_TILES | 1u << WITH_SENSORS | 1u << WITH_EDITS | 1u << WITH_WIDE_IDS;
    /* Thousands of bodies that each cross the whole arena would pass the limit on near pairs. */
    if (size.bodies > 1000)
        g.features &= ~(1u << WITH_SPEED);
    if (has(&g, WITH_GRAVITY))
        m.settings.down = (collide_direction)dice_between(&g.dice, COLLIDE_MINUS_X, COLLIDE_PLUS_Y);
    choose_arena(&g, size);

    if (size.variety == HILLS)
        generate_hills(&g, size);
    else
        (size.variety >= STEADY_CROWD ? generate_steady_crowd : generate_wild_match)(&g, size);
    array_free(&g.members);
    return m;
}

match match_generate(uint64_t seed, match_size size)
{
    return generate(seed, size, UINT32_MAX);
}

match match_generate_as_released(uint64_t seed, match_size size)
{
    return generate(seed, size, (1u << WITH_POLYGONS) - 1);
}
