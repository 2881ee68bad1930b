/* Random bodies, and random changes to them that a world must accept. */
#include "tests/core/generator.h"

static int32_t random_length(generator *g, int32_t least, int32_t most)
{
    return dice_between(&g->dice, least / g->snap, most / g->snap) * g->snap;
}

collide_vec random_vec(generator *g, int32_t most)
{
    int32_t x = random_length(g, -most, most);
    return (collide_vec){x, random_length(g, -most, most)};
}

collide_vec random_place(generator *g)
{
    collide_vec v = random_vec(g, g->reach);
    return (collide_vec){g->centre.x + v.x, g->centre.y + v.y};
}

collide_vec random_size(generator *g, int32_t most)
{
    int32_t least = g->snap > 1 ? 2 * g->snap : g->width / 4 + 1;
    int32_t x = random_length(g, least, most);
    return (collide_vec){x, random_length(g, least, most)};
}

collide_intent random_intent(generator *g, uint64_t id)
{
    int32_t most = dice_one_in(&g->dice, 3) ? g->width / 4 + 1 : g->width;
    if (sometimes(g, WITH_SPEED, 3))
        most = g->width * (dice_one_in(&g->dice, 3) ? 400 : 8);
    collide_vec v = random_vec(g, most);
    collide_intent intent = {id, (int64_t)v.x * COLLIDE_FINE, (int64_t)v.y * COLLIDE_FINE};
    if (g->snap == 1) {
        intent.x += dice_below(&g->dice, COLLIDE_FINE);
        intent.y += dice_below(&g->dice, COLLIDE_FINE);
    }
    uint32_t line = dice_below(&g->dice, 10);
    if (line == 0)
        intent.x = 0;
    else if (line == 1)
        intent.y = 0;
    else if (line == 2)
        intent.y = dice_one_in(&g->dice, 2) ? intent.x : -intent.x;
    return intent;
}

static collide_shape random_tiles(generator *g)
{
    uint32_t columns = 1 + dice_below(&g->dice, 8);
    uint32_t count = columns * (1 + dice_below(&g->dice, 8));
    uint32_t odds = 2 + dice_below(&g->dice, 4);
    uint8_t *cells = generator_allocate(g, count, 1);
    for (uint32_t i = 0; i < count; i++)
        if (dice_one_in(&g->dice, odds))
            cells[i] = (uint8_t)dice_between(&g->dice, 1, 255);
    return (collide_shape){.type = COLLIDE_TILES,
                           .size = random_size(g, g->width * 3 / 2),
                           .columns = columns,
                           .count = count,
                           .cells = cells};
}

static collide_shape random_compound(generator *g, int32_t most)
{
    uint32_t count = dice_below(&g->dice, 5);
    collide_box *boxes = generator_allocate(g, count, sizeof *boxes);
    for (uint32_t i = 0; i < count; i++) {
        boxes[i].centre = random_vec(g, most / 2);
        boxes[i].size = random_size(g, most);
    }
    return (collide_shape){.type = COLLIDE_BOXES, .count = count, .boxes = boxes};
}

static bool is_ground(collide_kind kind)
{
    return kind == COLLIDE_WALL || kind == COLLIDE_PLATFORM;
}

static collide_shape random_shape(generator *g, const collide_body *body)
{
    bool may_tile = body->kind == COLLIDE_WALL || body->kind == COLLIDE_SENSOR;
    int32_t most = is_ground(body->kind) || dice_one_in(&g->dice, 10) ? 4 * g->width : g->width;
    if (may_tile && sometimes(g, WITH_TILES, 3))
        return random_tiles(g);
    if (sometimes(g, WITH_COMPOUNDS, 5))
        return random_compound(g, most);
    collide_shape shape = {.size = random_size(g, most)};
    if ((!body->one_way && sometimes(g, WITH_CIRCLES, 3)) ||
        (g->all_round && !is_ground(body->kind)))
        return (collide_shape){.type = COLLIDE_CIRCLE, .radius = (shape.size.x + 1) / 2};
    if (is_ground(body->kind) && dice_one_in(&g->dice, 4))
        *(dice_one_in(&g->dice, 2) ? &shape.size.x : &shape.size.y) = 1;
    return shape;
}

static collide_kind random_kind(generator *g)
{
    if (dice_one_in(&g->dice, 4))
        return COLLIDE_WALL;
    if (sometimes(g, WITH_PLATFORMS, 6))
        return COLLIDE_PLATFORM;
    if (sometimes(g, WITH_SENSORS, 4))
        return COLLIDE_SENSOR;
    return sometimes(g, WITH_PROJECTILES, 3) ? COLLIDE_PROJECTILE : COLLIDE_ACTOR;
}

static collide_velocity random_velocity(generator *g)
{
    collide_intent intent = random_intent(g, 0);
    return (collide_velocity){(double)intent.x * 60 / COLLIDE_FINE,
                              (double)intent.y * 60 / COLLIDE_FINE};
}

static void random_behaviour(generator *g, collide_body *body)
{
    static const double bouncinesses[] = {1, 1, 0.5, 0, 0.9};
    static const double masses[] = {0.001, 0.5, 2, 3, 10, 1e6};
    bool is_actor = body->kind == COLLIDE_ACTOR;
    if (body->kind != COLLIDE_SENSOR && sometimes(g, WITH_RESPONSES, 2)) {
        body->response = (collide_response)dice_between(&g->dice, COLLIDE_SLIDE, COLLIDE_PASS);
        if (body->response == COLLIDE_VANISH && !dice_one_in(&g->dice, 3))
            body->response = COLLIDE_BOUNCE;
        body->bounciness = bouncinesses[dice_below(&g->dice, COUNT_OF(bouncinesses))];
    }
    if (is_actor && sometimes(g, WITH_MASSES, 2))
        body->mass = masses[dice_below(&g->dice, COUNT_OF(masses))];
    body->solid = is_actor && sometimes(g, WITH_SOLIDS, 3);
    body->ghost = (is_actor || body->kind == COLLIDE_PROJECTILE) && sometimes(g, WITH_GHOSTS, 5);
    if (sometimes(g, WITH_VELOCITY, 3))
        body->velocity = random_velocity(g);
}

static void random_filter(generator *g, collide_body *body)
{
    body->layer = sometimes(g, WITH_FILTERS, 3) ? dice_below(&g->dice, 4) << 30 | 2 : 1;
    body->mask = sometimes(g, WITH_FILTERS, 4) ? (uint32_t)dice_next(&g->dice) : UINT32_MAX;
    body->group = sometimes(g, WITH_FILTERS, 4) ? dice_below(&g->dice, 3) : 0;
    body->enabled = !sometimes(g, WITH_FILTERS, 12);
}

static collide_direction random_face(generator *g)
{
    if (g->match->settings.down == COLLIDE_PLUS_Y && dice_one_in(&g->dice, 2))
        return COLLIDE_MINUS_Y;
    return (collide_direction)dice_between(&g->dice, COLLIDE_MINUS_X, COLLIDE_PLUS_Y);
}

static void place(generator *g, collide_body *body)
{
    body->pos = body->parent == COLLIDE_NO_ID ? random_place(g) : random_vec(g, g->width);
}

member random_member(generator *g, uint64_t id, size_t index)
{
    member m = {.body = collide_body_default(id), .heading = {.id = id}};
    collide_body *body = &m.body;
    body->kind = random_kind(g);
    if (body->kind == COLLIDE_SENSOR && index > 0 && sometimes(g, WITH_CHILDREN, 2)) {
        const member *parent = &g->members.items[dice_below(&g->dice, index)];
        if (parent->ancestors < 2) {
            body->parent = parent->body.id;
            m.ancestors = parent->ancestors + 1;
        }
    }
    place(g, body);
    if (is_ground(body->kind) && sometimes(g, WITH_ONE_WAY, 2))
        body->one_way = random_face(g);
    body->shape = random_shape(g, body);
    if (dice_one_in(&g->dice, 6))
        body->offset = random_vec(g, g->width);
    if (body->kind != COLLIDE_WALL && body->parent == COLLIDE_NO_ID)
        random_behaviour(g, body);
    random_filter(g, body);
    if (sometimes(g, WITH_EDITS, 8))
        body->ttl = 1 + dice_below(&g->dice, 20);
    if (dice_one_in(&g->dice, 10))
        body->tag = "crate";
    return m;
}

static void random_cell_edit(generator *g, const collide_shape *map, collide_change *change)
{
    collide_cell *cell = generator_allocate(g, 1, sizeof *cell);
    uint32_t index = dice_below(&g->dice, map->count);
    *cell = (collide_cell){index % map->columns, index / map->columns, dice_below(&g->dice, 3)};
    change->cells.items = cell;
    change->cells.count = 1;
}

static uint32_t change_behaviour(generator *g, collide_body *body)
{
    if (body->kind == COLLIDE_WALL || body->parent != COLLIDE_NO_ID)
        return 0;
    uint32_t fields = COLLIDE_FIELD_RESPONSE | COLLIDE_FIELD_BOUNCINESS | COLLIDE_FIELD_MASS |
                      COLLIDE_FIELD_SOLID | COLLIDE_FIELD_GHOST | COLLIDE_FIELD_VELOCITY;
    if (body->kind != COLLIDE_SENSOR && !body->one_way && dice_one_in(&g->dice, 3)) {
        collide_kind kind = random_kind(g);
        body->kind = kind == COLLIDE_SENSOR || kind == COLLIDE_WALL ? COLLIDE_ACTOR : kind;
        fields |= COLLIDE_FIELD_KIND;
    }
    random_behaviour(g, body);
    return fields;
}

static uint32_t change_kind(generator *g, collide_body *body)
{
    body->kind = (collide_kind)dice_below(&g->dice, COLLIDE_SENSOR + 1);
    body->response = dice_one_in(&g->dice, 2) ? COLLIDE_BY_KIND : COLLIDE_SLIDE;
    body->one_way = COLLIDE_NO_DIRECTION;
    const bool teleports = dice_one_in(&g->dice, 3);
    if (teleports)
        place(g, body);
    return COLLIDE_FIELD_KIND | COLLIDE_FIELD_RESPONSE | COLLIDE_FIELD_ONE_WAY |
           (teleports ? COLLIDE_FIELD_POS : 0);
}

static uint32_t change_parent(generator *g, size_t index)
{
    collide_body *body = &g->members.items[index].body;
    if (body->parent == COLLIDE_NO_ID)
        return 0;
    const collide_body *parent = &g->members.items[dice_below(&g->dice, index)].body;
    body->parent = parent->kind == COLLIDE_SENSOR ? COLLIDE_NO_ID : parent->id;
    place(g, body);
    return COLLIDE_FIELD_PARENT | COLLIDE_FIELD_POS;
}

void random_change(generator *g, size_t index, collide_change *change)
{
    collide_body *body = &g->members.items[index].body;
    uint32_t choice = dice_below(&g->dice, 9);
    if (body->shape.type == COLLIDE_TILES && choice > 4) {
        random_cell_edit(g, &body->shape, change);
    } else if (g->changes_kinds && body->shape.type != COLLIDE_TILES && choice > 4) {
        change->fields = change_kind(g, body);
    } else if (choice == 0 && has(g, WITH_RESHAPING)) {
        body->shape = random_shape(g, body);
        body->offset = random_vec(g, g->width / 2);
        change->fields = COLLIDE_FIELD_SHAPE | COLLIDE_FIELD_OFFSET;
    } else if (choice == 1) {
        random_filter(g, body);
        change->fields =
            COLLIDE_FIELD_LAYER | COLLIDE_FIELD_MASK | COLLIDE_FIELD_GROUP | COLLIDE_FIELD_ENABLED;
    } else if (choice == 2) {
        body->ttl = dice_one_in(&g->dice, 2) ? COLLIDE_NO_TTL : 1 + dice_below(&g->dice, 20);
        body->tag = body->tag ? NULL : "door";
        change->fields = COLLIDE_FIELD_TTL | COLLIDE_FIELD_TAG;
    } else if (choice == 3 && body->one_way) {
        body->one_way = dice_one_in(&g->dice, 2) ? COLLIDE_NO_DIRECTION : random_face(g);
        change->fields = COLLIDE_FIELD_ONE_WAY;
    } else if (choice == 3) {
        change->fields = change_parent(g, index);
    } else if (choice == 4 || choice == 5) {
        change->fields = change_behaviour(g, body);
    }
    if (!change->fields && !change->cells.count) {
        place(g, body);
        change->fields = COLLIDE_FIELD_POS;
    }
    change->body = *body;
}
