/* Random bodies, and random changes to them that a world must accept. */
#include "tests/core/generator.h"

int32_t random_length(generator *g, int32_t least, int32_t most)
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

static void random_gait(generator *g, collide_body *body)
{
    static const double slopes[] = {0, 30, 45, 50, 60, 89};
    if (g->match->settings.down && has(g, WITH_WALKERS) && !dice_one_in(&g->dice, 3)) {
        body->response = COLLIDE_WALK;
        body->max_slope = slopes[dice_below(&g->dice, COUNT_OF(slopes))];
        body->step_height = dice_one_in(&g->dice, 2) ? 0 : random_length(g, 0, g->width / 2);
    }
    if (sometimes(g, WITH_NUDGES, 2))
        body->nudge = random_length(g, 0, g->width / 2);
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
    if (is_actor)
        random_gait(g, body);
    else if (body->response == COLLIDE_WALK)
        body->response = COLLIDE_SLIDE;
    if (body->kind == COLLIDE_PROJECTILE && sometimes(g, WITH_STOPPERS, 2))
        body->stopped_by = dice_one_in(&g->dice, 2) ? UINT32_MAX : (uint32_t)dice_next(&g->dice);
}

static void random_filter(generator *g, collide_body *body)
{
    body->layer = sometimes(g, WITH_FILTERS, 3) ? dice_below(&g->dice, 4) << 30 | 2 : 1;
    body->mask = sometimes(g, WITH_FILTERS, 4) ? (uint32_t)dice_next(&g->dice) : UINT32_MAX;
    body->group = sometimes(g, WITH_FILTERS, 4) ? dice_below(&g->dice, 3) : 0;
    body->enabled = !sometimes(g, WITH_FILTERS, 12);
}

collide_direction random_face(generator *g)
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
    body->angle = random_angle(g, &body->shape, body->offset);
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

static bool may_be_any_kind(const collide_body *body)
{
    return body->shape.type != COLLIDE_TILES && body->shape.type != COLLIDE_CHAIN;
}

static uint32_t change_behaviour(generator *g, collide_body *body)
{
    if (body->kind == COLLIDE_WALL || body->parent != COLLIDE_NO_ID)
        return 0;
    uint32_t fields = COLLIDE_FIELD_RESPONSE | COLLIDE_FIELD_BOUNCINESS | COLLIDE_FIELD_MASS |
                      COLLIDE_FIELD_SOLID | COLLIDE_FIELD_GHOST | COLLIDE_FIELD_VELOCITY;
    if (has(g, WITH_WALKERS) || has(g, WITH_NUDGES) || has(g, WITH_STOPPERS))
        fields |= COLLIDE_FIELD_MAX_SLOPE | COLLIDE_FIELD_STEP_HEIGHT | COLLIDE_FIELD_NUDGE |
                  COLLIDE_FIELD_STOPPED_BY;
    if (body->kind != COLLIDE_SENSOR && !body->one_way && may_be_any_kind(body) &&
        dice_one_in(&g->dice, 3)) {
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
    } else if (g->changes_kinds && may_be_any_kind(body) && choice > 4) {
        change->fields = change_kind(g, body);
    } else if (choice == 0 && has(g, WITH_RESHAPING)) {
        body->shape = random_shape(g, body);
        body->offset = random_vec(g, g->width / 2);
        body->angle = random_angle(g, &body->shape, body->offset);
        change->fields = COLLIDE_FIELD_SHAPE | COLLIDE_FIELD_OFFSET |
                         (has(g, WITH_ANGLES) ? COLLIDE_FIELD_ANGLE : 0);
    } else if (choice == 6 && has(g, WITH_ANGLES) && has(g, WITH_RESHAPING)) {
        body->angle = random_angle(g, &body->shape, body->offset);
        change->fields = COLLIDE_FIELD_ANGLE;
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
