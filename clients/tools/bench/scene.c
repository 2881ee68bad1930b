#include "clients/tools/bench/scene.h"

#include "clients/tools/bench/games.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define COVERED_SHARE 0.1
enum {
    BULLETS = 10000,
    MIN_MIXED_WIDTH = 4,
    MAX_MIXED_WIDTH = 256,
    HORDE_SPACING = 20,
    MOVERS_A_QUERY = 10,
    QUERY_TICKS_AHEAD = 128
};

const workload workloads[] = {
    {"crowd-1k", SCENE_CROWD, 1000, 0, 1, NULL},
    {"crowd-10k", SCENE_CROWD, 10000, 0, 2, NULL},
    {"crowd-100k", SCENE_CROWD, 100000, 0, 3, NULL},
    {"overlap-10k", SCENE_OVERLAP, 10000, 0, 4, NULL},
    {"overlap-100k", SCENE_OVERLAP, 100000, 0, 5, NULL},
    {"bullets", SCENE_BULLETS, 1000, 0, 6, NULL},
    {"idle", SCENE_IDLE, 100000, 1000, 7, NULL},
    {"mixed", SCENE_MIXED, 10000, 0, 8, NULL},
    {"horde", SCENE_HORDE, 2000, 0, 9, NULL},
    {"shooter", SCENE_SHOOTER, 2016, 0, 10, NULL},
    {"hills", SCENE_HILLS, 2700, 0, 11, NULL},
    {0},
};

const workload *workload_named(const char *name)
{
    for (const workload *w = workloads; w->name; w++)
        if (strcmp(w->name, name) == 0)
            return w;
    return NULL;
}

uint32_t workload_size(const workload *w)
{
    return w->bodies + (w->type == SCENE_BULLETS ? BULLETS : 0);
}

/* The chance of a width falls with its square: each doubling has half as many bodies. */
static float mixed_width(double share)
{
    double span = 1 - (double)MIN_MIXED_WIDTH / MAX_MIXED_WIDTH;
    return (float)round(MIN_MIXED_WIDTH / (1 - share * span));
}

/* Returns the area that they cover. The largest come first, while there is room for them. */
static double shape_bodies(scene *s)
{
    const scene_feature *feature = s->workload.feature;
    double area = 0;
    uint32_t count = s->workload.bodies;
    for (uint32_t i = 0; i < count; i++) {
        scene_body *body = &s->bodies[i];
        bool mixed = s->workload.type == SCENE_MIXED;
        body->id = level_new_id(s);
        body->like = feature->tenth && i % 10 == 0 ? feature->tenth : feature->mover;
        body->width = body->height = mixed ? mixed_width(1 - (i + 0.5) / count) : SCENE_WIDTH;
        body->circle = s->workload.type == SCENE_HORDE || (mixed && i % 2);
        area += body->width * body->width * (body->circle ? M_PI / 4 : 1);
    }
    return area;
}

/* A loose square about the origin, near enough to be pressing by the end of the warm-up. */
static void gather_horde(scene *s)
{
    int32_t across = (int32_t)ceil(sqrt(s->workload.bodies)), half = across / 2;
    for (int32_t i = 0; i < (int32_t)s->workload.bodies; i++) {
        int32_t column = i % across - half, row = i / across - half;
        s->bodies[i].x = (float)(column * HORDE_SPACING) + (float)dice_below(&s->dice, 48) / 16;
        s->bodies[i].y = (float)(row * HORDE_SPACING) + (float)dice_below(&s->dice, 48) / 16;
    }
}

static bool add_feature(scene *s)
{
    const scene_feature *feature = s->workload.feature;
    s->tile_shapes = feature->tile_shape;
    s->tile_shape_count = feature->tile_shape != NULL;
    s->query_count = feature->query ? s->workload.bodies / MOVERS_A_QUERY : 0;
    s->queries = calloc(s->query_count + 1, sizeof *s->queries);
    s->props = calloc(feature->child ? s->workload.bodies : 1, sizeof *s->props);
    for (uint32_t i = 0; s->props && feature->child && i < s->workload.bodies; i++)
        level_add_prop(s, *feature->child)->parent = s->bodies[i].id;
    return s->queries && s->props;
}

static bool populate_crowd(scene *s)
{
    const scene_type type = s->workload.type;
    s->columns = (uint32_t)round(sqrt(shape_bodies(s) / COVERED_SHARE) / SCENE_TILE) + 2;
    s->next_id += s->bullet_count;
    if (type == SCENE_OVERLAP || type == SCENE_HORDE ? !(s->cells = calloc(s->columns, s->columns))
                                                     : !level_scatter_walls(s))
        return false;
    if (type == SCENE_HORDE)
        gather_horde(s);
    else if (!level_scatter_bodies(s))
        return false;
    for (uint32_t i = 0; i < s->moving; i++)
        level_random_heading(s, SCENE_STRIDE, &s->intents[i].dx, &s->intents[i].dy);
    for (uint32_t i = 0; i < s->bullet_count; i++) {
        scene_bullet *bullet = &s->bullets[i];
        level_place_clear_of_walls(s, SCENE_BULLET_WIDTH, &bullet->x, &bullet->y);
        level_random_heading(s, SCENE_BULLET_SPEED, &bullet->velocity_x, &bullet->velocity_y);
    }
    return add_feature(s);
}

static bool populate(scene *s)
{
    if (!(s->workload.type == SCENE_SHOOTER ? shooter_populate(s)
          : s->workload.type == SCENE_HILLS ? hills_populate(s)
                                            : populate_crowd(s)))
        return false;
    for (uint32_t i = 0; i < s->moving; i++)
        s->intents[i].id = s->bodies[i].id;
    s->sightings =
        calloc(workload_size(&s->workload) + s->prop_count + (size_t)s->shot_count * SCENE_SHOT_TTL,
               sizeof *s->sightings);
    return s->sightings;
}

scene *scene_create(const workload *w)
{
    scene *s = calloc(1, sizeof *s);
    if (!s)
        return NULL;
    static const scene_feature plain;
    s->workload = *w;
    s->workload.feature = w->feature ? w->feature : &plain;
    s->next_id = SCENE_FIRST_ID;
    s->dice.state = hash_mix(w->seed);
    s->moving = w->moving ? w->moving : w->bodies;
    s->bullet_count = workload_size(w) - w->bodies;
    s->bodies = calloc(w->bodies, sizeof *s->bodies);
    s->bullets = calloc(s->bullet_count + 1, sizeof *s->bullets);
    s->intents = calloc(s->moving, sizeof *s->intents);
    s->turnover = calloc(w->bodies / 100 + 1, sizeof *s->turnover);
    s->slots_by_id = calloc(w->bodies, sizeof *s->slots_by_id);
    if (s->bodies && s->bullets && s->intents && s->turnover && s->slots_by_id && populate(s))
        return s;
    scene_destroy(s);
    return NULL;
}

void scene_destroy(scene *s)
{
    if (!s)
        return;
    free(s->cells);
    free(s->walls);
    free(s->props);
    free(s->water);
    free(s->shots);
    free(s->queries);
    free(s->bodies);
    free(s->bullets);
    free(s->intents);
    free(s->turnover);
    free(s->sightings);
    free(s->slots_by_id);
    free(s);
}

collide_body_def scene_describe(const scene_body *body, collide_kind kind)
{
    collide_body_def def = body->like     ? *body->like
                           : body->circle ? (collide_body_def){.radius = body->width / 2}
                                          : (collide_body_def){.size = {body->width, body->height}};
    def.id = body->id;
    def.pos = (collide_xy){body->x, body->y};
    def.kind = def.kind ? def.kind : kind;
    def.layer = kind == COLLIDE_WALL ? SCENE_WALL_LAYER : def.layer;
    return def;
}

static collide_body_def describe_map(const scene *s)
{
    return (collide_body_def){.id = SCENE_MAP_ID,
                              .kind = COLLIDE_WALL,
                              .layer = SCENE_WALL_LAYER,
                              .size = {SCENE_TILE, SCENE_TILE},
                              .columns = s->columns,
                              .count = s->columns * s->columns,
                              .cells = s->cells,
                              .tile_shapes = s->tile_shapes,
                              .tile_shape_count = s->tile_shape_count};
}

static collide_body_def describe_bullet(const scene *s, uint32_t index)
{
    const scene_bullet *bullet = &s->bullets[index];
    return (collide_body_def){.id = scene_bullet_id(s, index),
                              .kind = COLLIDE_PROJECTILE,
                              .response = COLLIDE_BOUNCE,
                              .mask = SCENE_WALL_LAYER,
                              .pos = {bullet->x, bullet->y},
                              .size = {SCENE_BULLET_WIDTH, SCENE_BULLET_WIDTH},
                              .velocity = {bullet->velocity_x, bullet->velocity_y}};
}

void scene_list_bodies(const scene *s, void (*spawn)(void *context, const collide_body_def *body),
                       void *context)
{
    const bool has_map = s->workload.type != SCENE_MIXED && !s->workload.feature->wall;
    collide_body_def def = describe_map(s);
    if (has_map && s->wall_count > 0)
        spawn(context, &def);
    for (uint32_t i = 0; !has_map && i < s->wall_count; i++) {
        def = scene_describe(&s->walls[i], COLLIDE_WALL);
        spawn(context, &def);
    }
    for (uint32_t i = 0; i < s->workload.bodies; i++) {
        def = scene_describe(&s->bodies[i], scene_mover_kind(s));
        spawn(context, &def);
    }
    for (uint32_t i = 0; i < s->bullet_count; i++) {
        def = describe_bullet(s, i);
        spawn(context, &def);
    }
    for (uint32_t i = 0; i < s->prop_count; i++)
        spawn(context, &s->props[i]);
}

collide_body_def *scene_new_shots(const scene *s)
{
    return s->shots + (size_t)(s->tick % SCENE_SHOT_TTL) * s->shot_count;
}

collide_query_def scene_query_at(const scene *s, uint32_t index, uint64_t tick)
{
    collide_query_def query = s->queries[index];
    query.at = query.at > 0 ? fmax((double)tick - query.at, 1) : 0;
    return query;
}

/* One body in each hundred. A newcomer has its forerunner's shape, so the cover stays the same. */
static void turn_over(scene *s)
{
    s->turnover_count = s->workload.bodies / 100;
    for (uint32_t i = 0; i < s->turnover_count; i++) {
        uint32_t slot = i * 100 + dice_below(&s->dice, 100);
        scene_body *body = &s->bodies[slot];
        s->turnover[i] = (scene_slot){slot, body->id};
        s->intents[slot].id = body->id = level_new_id(s);
        level_place_clear_of_walls(s, body->width, &body->x, &body->y);
    }
}

static void steer_crowd(scene *s)
{
    if (s->tick > 1 && s->workload.type == SCENE_MIXED)
        turn_over(s);
    for (uint32_t i = 0; i < s->moving; i++) {
        if (s->workload.type == SCENE_HORDE)
            level_head_for(s, i, 0, 0);
        else
            level_wander(s, i);
    }
    for (uint32_t i = 0; i < s->query_count; i++) {
        const size_t slot = (size_t)i * MOVERS_A_QUERY;
        const scene_body *from = &s->bodies[slot];
        collide_query_def *query = &s->queries[i];
        *query = *s->workload.feature->query;
        query->pos = (collide_xy){from->x, from->y};
        query->to = (collide_xy){from->x + s->intents[slot].dx * QUERY_TICKS_AHEAD,
                                 from->y + s->intents[slot].dy * QUERY_TICKS_AHEAD};
        query->ignore = &from->id;
        query->ignore_count = 1;
    }
}

void scene_steer(scene *s)
{
    s->tick++;
    s->sighting_count = 0;
    if (s->workload.type == SCENE_SHOOTER)
        shooter_steer(s);
    else if (s->workload.type == SCENE_HILLS)
        hills_steer(s);
    else
        steer_crowd(s);
}

static int by_id(const void *a, const void *b)
{
    uint64_t x = ((const scene_slot *)a)->id, y = ((const scene_slot *)b)->id;
    return (x > y) - (x < y);
}

static uint64_t slot_of(const scene *s, uint64_t id)
{
    if (!scene_has_random_ids(s))
        return id - SCENE_FIRST_ID;
    const scene_slot *found =
        bsearch(&(scene_slot){0, id}, s->slots_by_id, s->workload.bodies, sizeof *found, by_id);
    return found ? found->slot : UINT64_MAX;
}

void scene_observe(scene *s)
{
    uint32_t count = s->workload.bodies;
    if (scene_has_random_ids(s)) {
        for (uint32_t i = 0; i < count; i++)
            s->slots_by_id[i] = (scene_slot){i, s->bodies[i].id};
        qsort(s->slots_by_id, count, sizeof *s->slots_by_id, by_id);
    }
    for (size_t i = 0; i < s->sighting_count; i++) {
        scene_sighting seen = s->sightings[i];
        uint64_t slot = slot_of(s, seen.id);
        if (slot < count) {
            scene_body *body = &s->bodies[slot];
            float dx = seen.x - body->x, dy = seen.y - body->y;
            s->travelled += slot < s->moving ? sqrtf(dx * dx + dy * dy) : 0;
            body->moved_x = dx;
            body->x = seen.x;
            body->y = seen.y;
        } else if (slot - count < s->bullet_count) {
            s->bullets[slot - count].x = seen.x;
            s->bullets[slot - count].y = seen.y;
        }
    }
}

double scene_deepest_overlap(const scene *s)
{
    float min_squared = SCENE_WIDTH * SCENE_WIDTH;
    for (uint32_t i = 0; i < s->workload.bodies; i++) {
        for (uint32_t j = 0; j < i; j++) {
            float dx = s->bodies[i].x - s->bodies[j].x, dy = s->bodies[i].y - s->bodies[j].y;
            if (dx * dx + dy * dy < min_squared)
                min_squared = dx * dx + dy * dy;
        }
    }
    return 1 - sqrtf(min_squared) / SCENE_WIDTH;
}
