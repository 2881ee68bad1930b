/* Chipmunk, with its tree or its spatial hash, infinite moments and no friction. */
#include <chipmunk/chipmunk.h>
#include <chipmunk/chipmunk_structs.h>
#include <stdio.h>

#include "tests/bench/engines.h"

typedef struct peer {
    scene *game;
    cpSpace *space, *grown_walls;
    cpShape **movers;
    ARRAY(cpShape *) walls, weapons;
} peer;

static uint64_t ids_of(cpArbiter *arbiter)
{
    CP_ARBITER_GET_SHAPES(arbiter, a, b);
    return (uintptr_t)cpShapeGetUserData(a) ^ (uintptr_t)cpShapeGetUserData(b);
}

static cpBool on_begin(cpArbiter *arbiter, cpSpace *space, void *data)
{
    (void)space;
    scene *s = data;
    s->event_sum += ids_of(arbiter);
    s->begins++;
    return cpTrue;
}

static void on_end(cpArbiter *arbiter, cpSpace *space, void *data)
{
    (void)space;
    scene *s = data;
    s->event_sum += ids_of(arbiter);
    s->ends++;
}

/* A velocity set between steps moves the body before the solver sees it, through any wall.
 * The field is written directly, as its setter also runs assertions. */
static void take_intent(cpBody *body, cpVect gravity, cpFloat damping, cpFloat dt)
{
    (void)gravity, (void)damping, (void)dt;
    const collide_packed_intent *intent = cpBodyGetUserData(body);
    body->v = cpvmult(cpv(intent->dx, intent->dy), SCENE_TICK_RATE);
}

static void take_intent_and_fall(cpBody *body, cpVect gravity, cpFloat damping, cpFloat dt)
{
    (void)gravity, (void)damping, (void)dt;
    const scene *s = cpSpaceGetUserData(body->space);
    const collide_packed_intent *intent = cpBodyGetUserData(body);
    const float speed_y =
        peer_speed_y(s, (uint32_t)(intent - s->intents), (float)body->v.y / SCENE_TICK_RATE);
    body->v = cpvmult(cpv(intent->dx, speed_y), SCENE_TICK_RATE);
}

/* `at` is where the shape is on the body. A capsule is an upright segment with a radius. */
static cpShape *add_shape(cpSpace *space, cpBody *body, const collide_body_def *from, collide_xy at)
{
    enum { MAX_CORNERS = 8 };
    const cpVect middle = cpv(at.x, at.y), half = cpv(0, from->size.y / 2 - from->radius);
    cpVect corners[MAX_CORNERS];
    for (uint32_t i = 0; from->polygon && i < from->count; i++)
        corners[i] = cpvadd(middle, cpv(from->polygon[i].x, from->polygon[i].y));
    cpShape *shape =
        from->polygon ? cpPolyShapeNew(body, (int)from->count, corners, cpTransformIdentity, 0)
        : from->radius == 0
            ? cpBoxShapeNew2(body, cpBBNewForExtents(middle, from->size.x / 2, from->size.y / 2), 0)
        : from->size.y == 0
            ? cpCircleShapeNew(body, from->radius, middle)
            : cpSegmentShapeNew(body, cpvsub(middle, half), cpvadd(middle, half), from->radius);
    cpShapeSetSensor(shape, from->kind == COLLIDE_SENSOR);
    cpShapeSetUserData(shape, (void *)(uintptr_t)from->id); /* NOLINT(performance-no-int-to-ptr) */
    return cpSpaceAddShape(space, shape);
}

static void add_mover(peer *p, uint32_t slot)
{
    const scene *s = p->game;
    const collide_body_def from = scene_describe(&s->bodies[slot], scene_mover_kind(s));
    cpBody *body =
        cpSpaceAddBody(p->space, from.kind == COLLIDE_PLATFORM
                                     ? cpBodyNewKinematic()
                                     : cpBodyNew(from.solid ? PEER_SOLID_MASS : 1, INFINITY));
    cpBodySetPosition(body, cpv(from.pos.x, from.pos.y));
    if (slot < s->moving) {
        cpBodySetUserData(body, &s->intents[slot]);
        cpBodySetVelocityUpdateFunc(body, s->down ? take_intent_and_fall : take_intent);
    }
    p->movers[slot] = add_shape(p->space, body, &from, from.offset);
}

static void add_scenery(void *self, const collide_body_def *from)
{
    peer *p = self;
    CHECK(array_push(&p->walls,
                     add_shape(p->space, cpSpaceGetStaticBody(p->space), from, from->pos)));
}

static void free_mover(cpShape *shape)
{
    cpBody *body = cpShapeGetBody(shape);
    cpShapeFree(shape);
    cpBodyFree(body);
}

/* In a scattered order: its tree is not rebalanced, and rows of tiles would make it a list. */
static void add_walls(peer *p, cpSpace *space, float growth)
{
    const uint64_t prime = 2147483647;
    for (uint64_t i = 0; i < p->game->wall_count; i++) {
        collide_body_def wall =
            scene_describe(&p->game->walls[i * prime % p->game->wall_count], COLLIDE_WALL);
        wall.size = (collide_xy){wall.size.x + growth, wall.size.y + growth};
        CHECK(
            array_push(&p->walls, add_shape(space, cpSpaceGetStaticBody(space), &wall, wall.pos)));
    }
}

/* A build with assertions announces its first space, and does not end the line. */
static cpSpace *new_space(void)
{
    static bool announced;
    cpSpace *space = cpSpaceNew();
    if (!announced)
        putchar('\n');
    announced = true;
    return space;
}

static void *create(scene *s, bool hashed)
{
    peer *p = calloc(1, sizeof *p);
    CHECK(p && (p->movers = calloc(s->workload.bodies, sizeof *p->movers)));
    p->game = s;
    p->space = new_space();
    p->grown_walls = new_space();
    if (hashed) {
        cpSpaceUseSpatialHash(p->space, SCENE_TILE, (int)s->workload.bodies * 4);
        cpSpaceUseSpatialHash(p->grown_walls, SCENE_TILE, (int)s->wall_count * 16);
    }
    cpSpaceSetIterations(p->space, PEER_ITERATIONS);
    cpCollisionHandler *handler = cpSpaceAddDefaultCollisionHandler(p->space);
    handler->beginFunc = on_begin;
    handler->separateFunc = on_end;
    handler->userData = s;

    cpSpaceSetUserData(p->space, s);
    add_walls(p, p->space, 0);
    peer_list_scenery(s, add_scenery, p);
    for (uint32_t i = 0; i < s->turned_count; i++) {
        cpBody *body = cpSpaceAddBody(p->space, cpBodyNewKinematic());
        CHECK(array_push(&p->weapons, add_shape(p->space, body, &s->props[i], s->props[i].offset)));
    }
    if (s->bullet_count)
        add_walls(p, p->grown_walls, SCENE_BULLET_WIDTH);
    if (s->moving < s->workload.bodies) {
        /* One that is jostled comes to rest, and sleeps again. */
        cpSpaceSetDamping(p->space, 0);
        cpSpaceSetSleepTimeThreshold(p->space, 0.1);
        cpSpaceSetIdleSpeedThreshold(p->space, 1);
    }
    for (uint32_t i = 0; i < s->workload.bodies; i++) {
        add_mover(p, i);
        if (i >= s->moving)
            cpBodySleep(cpShapeGetBody(p->movers[i]));
    }
    return p;
}

static void *create_tree(scene *s, const void *options, collide_error *error)
{
    (void)options, (void)error;
    return create(s, false);
}

static void *create_hash(scene *s, const void *options, collide_error *error)
{
    (void)options, (void)error;
    return create(s, true);
}

static float cast(void *self, const float from[2], const float to[2], float normal[2])
{
    const peer *p = self;
    cpSegmentQueryInfo hit;
    if (!cpSpaceSegmentQueryFirst(p->game->bullet_count ? p->grown_walls : p->space,
                                  cpv(from[0], from[1]), cpv(to[0], to[1]), 0, CP_SHAPE_FILTER_ALL,
                                  &hit))
        return 2;
    normal[0] = (float)hit.normal.x;
    normal[1] = (float)hit.normal.y;
    return (float)hit.alpha;
}

static collide_status tick(void *self, scene *s, collide_error *error)
{
    (void)error;
    peer *p = self;
    for (uint32_t i = 0; i < s->turnover_count; i++) {
        cpShape *old = p->movers[s->turnover[i].slot];
        cpSpaceRemoveShape(p->space, old);
        cpSpaceRemoveBody(p->space, cpShapeGetBody(old));
        free_mover(old);
        add_mover(p, s->turnover[i].slot);
    }
    for (uint32_t i = 0; i < s->turned_count; i++) {
        cpBody *weapon = cpShapeGetBody(p->weapons.items[i]);
        cpBodySetPosition(weapon, cpBodyGetPosition(cpShapeGetBody(p->movers[i])));
        cpBodySetAngle(weapon, s->props[i].angle * CP_PI / 180);
    }
    cpSpaceStep(p->space, 1.0 / SCENE_TICK_RATE);
    for (uint32_t i = 0; i < s->workload.bodies; i++) {
        const cpBody *body = cpShapeGetBody(p->movers[i]);
        if (i >= s->moving && cpBodyIsSleeping(body))
            continue;
        cpVect at = cpBodyGetPosition(body);
        scene_see(s, s->bodies[i].id, (float)at.x, (float)at.y);
    }
    peer_fly_bullets(s, cast, p);
    peer_shoot(s, cast, p);
    return COLLIDE_OK;
}

static void destroy(void *self)
{
    peer *p = self;
    cpSpaceFree(p->space);
    cpSpaceFree(p->grown_walls);
    for (uint32_t i = 0; i < p->game->workload.bodies; i++)
        free_mover(p->movers[i]);
    for (size_t i = 0; i < p->walls.count; i++)
        cpShapeFree(p->walls.items[i]);
    for (size_t i = 0; i < p->weapons.count; i++)
        free_mover(p->weapons.items[i]);
    array_free(&p->walls);
    array_free(&p->weapons);
    free(p->movers);
    free(p);
}

const engine chipmunk_tree_engine = {"chipmunk-tree", true, create_tree, tick, NULL, destroy};
const engine chipmunk_hash_engine = {"chipmunk-hash", true, create_hash, tick, NULL, destroy};
