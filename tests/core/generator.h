/* What the files that make a match share. */
#ifndef TESTS_CORE_GENERATOR_H
#define TESTS_CORE_GENERATOR_H

#include "tests/core/match.h"

typedef enum feature {
    WITH_CIRCLES,
    WITH_COMPOUNDS,
    WITH_TILES,
    WITH_PLATFORMS,
    WITH_PROJECTILES,
    WITH_SENSORS,
    WITH_CHILDREN,
    WITH_ONE_WAY,
    WITH_RESPONSES,
    WITH_SOLIDS,
    WITH_GHOSTS,
    WITH_MASSES,
    WITH_FILTERS,
    WITH_VELOCITY,
    WITH_PUSHES,
    WITH_SPEED,
    WITH_EDITS,
    WITH_GRAVITY,
    WITH_FENCES,
    WITH_WIDE_IDS,
    WITH_RESHAPING,
    /* Release 1.0.0 has none from here on. */
    WITH_POLYGONS,
    WITH_CHAINS,
    WITH_CAPSULES,
    WITH_ANGLES,
    WITH_WALKERS,
    WITH_NUDGES,
    WITH_STOPPERS,
    WITH_COVER
} feature;

/* A body as it was last described. The world may have despawned it since. */
typedef struct member {
    collide_body body;
    collide_intent heading;
    uint32_t ancestors;
} member;

typedef struct generator {
    match *match;
    dice dice;
    uint32_t features, tick;
    int32_t width; /* of an ordinary body, in steps */
    int32_t snap;  /* every length is a multiple of this; a coarse one makes exact ties common */
    int32_t reach; /* from the arena's centre to its side */
    collide_vec centre;
    bool all_round; /* but for walls */
    bool changes_kinds;
    uint64_t spawned;
    ARRAY(member) members;
} generator;

static inline bool has(const generator *g, feature f)
{
    return g->features >> f & 1;
}

static inline bool sometimes(generator *g, feature f, uint32_t odds)
{
    return has(g, f) && dice_one_in(&g->dice, odds);
}

/* Zeroed, and freed with the match. */
void *generator_allocate(generator *g, size_t count, size_t size);

/* Each adds to the generator's tick. */
void generator_order(generator *g, order o);
void generator_spawn(generator *g, const collide_body *body);
uint64_t generator_new_id(generator *g);

void generate_steady_crowd(generator *g, match_size size);
void generate_hills(generator *g, match_size size);

static inline bool is_ground(collide_kind kind)
{
    return kind == COLLIDE_WALL || kind == COLLIDE_PLATFORM;
}

int32_t random_length(generator *g, int32_t least, int32_t most);
collide_vec random_vec(generator *g, int32_t most);
collide_vec random_place(generator *g);
collide_vec random_size(generator *g, int32_t most);
collide_intent random_intent(generator *g, uint64_t id);
collide_direction random_face(generator *g);

collide_shape random_shape(generator *g, const collide_body *body);
collide_points random_polygon_within(generator *g, collide_vec size);
int32_t random_rounding(generator *g, collide_vec size);
double random_angle(generator *g, const collide_shape *shape, collide_vec offset);

/* For the member at `index`. Only those before it may be its parent, so there is no cycle. */
member random_member(generator *g, uint64_t id, size_t index);
void random_change(generator *g, size_t index, collide_change *change);

#endif
