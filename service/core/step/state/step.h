/* What the stages of a tick share. All of it lives in arenas.
 *
 * 1. Until the last stage applies the outcome, the world changes only in who is awake, in where the
 *    barrier grid has the platforms, and in its spare buffers and pending undo frame. So a refusal
 *    has little to undo.
 * 2. There is a pair for any two bodies whose fat AABBs meet, if at least one is awake and no
 *    filter keeps them apart. Nothing depends on the order of the pairs, or on a pair that never
 *    touches. So cell sizes, margins, threads and who happens to be asleep change no result.
 * 3. In a parallel job, a worker writes only to itself and to the bodies or pairs of its range. */
#ifndef CORE_STEP_STATE_STEP_H
#define CORE_STEP_STATE_STEP_H

#include "proto/base/parallel.h"
#include "proto/base/prefetch.h"
#include "service/core/broadphase/sweep_and_prune.h"
#include "service/core/broadphase/tile_lookup.h"
#include "service/core/geometry/path.h"
#include "service/core/step/state/motions.h"
#include "service/core/step/state/worker.h"
#include "service/core/world/transaction.h"

enum pair_flag {
    /* If kernels can take both bodies, their SHAPE_IS_BOX and SHAPE_IS_CIRCLE; else 0. */
    PAIR_SHAPES = SHAPE_IS_SIMPLE,

    /* What they are to each other. */
    PAIR_PUSHES = 1 << 2,
    PAIR_BLOCKS = 1 << 3, /* actors, one of them solid */
    PAIR_STOPS = 1 << 4,  /* a projectile, and what may block it */

    /* What has happened between them. */
    PAIR_NEAR = 1 << 5,      /* their requested moves came close enough to touch */
    PAIR_MET = 1 << 6,       /* one has pushed the other */
    PAIR_SQUARELY = 1 << 7,  /* along an axis */
    PAIR_SIDE_SHIFT = 8,     /* two bits: the side that `a` is then pushed toward */
    PAIR_TOO_DEEP = 1 << 10, /* they have been too deep */
    PAIR_PILED = 1 << 11,    /* they began deeper than the rules allow */
    PAIR_SPARED = 1 << 12,   /* it blocked the projectile last, so it cannot block it next */
    PAIR_PIERCED = 1 << 13,  /* the projectile has had its hit, if it began inside */

    /* One actor stands on the other. See stacks/stacks.h. */
    PAIR_A_ON_B = 1 << 14,
    PAIR_B_ON_A = 1 << 15,
    PAIR_STACKED = PAIR_A_ON_B | PAIR_B_ON_A,
    PAIR_LANDED = 1 << 16,  /* it is stacked, and was not as the tick began */
    PAIR_EXEMPT = 1 << 17,  /* though solid, they do not block the move that is being made */
    PAIR_TOUCHED = 1 << 18, /* one has carried or lifted the other, or passed a push on to it */
};

enum { BOXES_THAT_MET = SHAPE_IS_BOX | PAIR_MET | PAIR_SQUARELY };

/* The bits of a tick's `shapes` that each pair kernel takes. */
enum {
    SIMPLE_BOX_PAIRS = 1 << SHAPE_IS_BOX | 1 << SHAPE_IS_SIMPLE,
    SIMPLE_CIRCLE_PAIRS = 1 << SHAPE_IS_CIRCLE
};

typedef struct pair {
    uint32_t a, b; /* indexes; `a` has the lower id */
    uint32_t flags;
    float depth_at_base;      /* with PAIR_TOO_DEEP */
    float normal_x, normal_y; /* the way that `a` is pushed, unless they met squarely */
} pair;

typedef ARRAY(pair) pair_array;

typedef struct pair_link {
    uint32_t next[2]; /* the next pair of `a`, and of `b` */
} pair_link;

/* Who is near whom. See pairs.h. */
typedef struct pair_set {
    pair_array list;
    uint32_t kinds;  /* the flags of all the pairs as they were made, or-ed */
    uint32_t shapes; /* a bit for each value of PAIR_SHAPES among them */
    uint32_t *first; /* each body's first pair, once they are linked; else NULL */
    ARRAY(pair_link) links;
    size_t seen_by_stacks;        /* how many of them stacks_find has looked at */
    sap index;                    /* the awake bodies, by the fat AABBs that they began with */
    hash_grid strays;             /* those that have outgrown that, were woken, or are oversize */
    struct cluster_set *clusters; /* if they have found the pairs; else NULL */
    index_array lent;             /* indexes that were given to sleeping neighbours */
    index_array awake_nearby, sleeping_nearby; /* indexes and slots, from pairs_find_nearby */
} pair_set;

/* A barrier within a body's fat AABB. */
typedef struct sighting {
    uint32_t slot;
    uint32_t earlier; /* or NO_INDEX */
} sighting;

/* What is known of the walls and platforms. See move/barriers.h. */
typedef struct barrier_set {
    bool have_moved; /* step 4 is over */
    bool surveyed;   /* the terrain is listed, and the bodies near other barriers are marked */
    bool has_others;
    uint32_t map_count;
    tile_lookup maps[MAX_MAPS_LISTED]; /* the terrain */
    filter map_filters[MAX_MAPS_LISTED];
    ARRAY(sighting) sightings;
} barrier_set;

/* The primitives of other actors that block the moves of those with IS_AMONG_ACTORS. */
typedef struct actor_obstacles {
    primitive_array primitives;
    struct {
        uint32_t first, end;
    } * spans; /* by index */
} actor_obstacles;

/* Where an actor that is laid out starts the tick from. See move/lattice.h. */
typedef struct planned_jump {
    uint32_t slot;
    vec2 corner;
} planned_jump;

typedef ARRAY(planned_jump) jump_array;

typedef struct step {
    world_state *world;
    double dt;
    collide_intents moves; /* as they were asked for, by id */
    motions motions;
    pair_set pairs;
    barrier_set barriers;
    actor_obstacles obstacles;
    struct stack_set *stacks; /* NULL until it is needed */
    jump_array jumps;         /* these two outlast an attempt */
    bool has_jumped;
    worker *workers;
    unsigned worker_count;

    /* Holds the fat AABBs and their index until the contacts are found, and then the outcome's long
     * lists, which take about as much room. */
    arena *reused;
} step;

static inline arena *step_memory(const step *s)
{
    return &s->workers[0].memory;
}
static inline arena *step_scratch(const step *s)
{
    return &s->workers[0].scratch;
}

/* An empty array in one of those two. */
#define IN_ARENA(a)            \
    {                          \
        .memory = &(a)->memory \
    }

size_t step_boxes_met(const step *s);
trouble step_trouble(const step *s);
static inline bool step_failed(const step *s)
{
    return step_trouble(s) != NO_TROUBLE;
}

/* How many workers so many items of work are worth. */
unsigned step_parts_for(const step *s, size_t count);

static inline void step_parallel(const step *s, unsigned parts, size_t count, parallel_job *job,
                                 void *context)
{
    parallel_for(&s->world->settings.workers, parts, count, job, context);
}

/* ---- One body, by its index ---- */

static inline uint32_t step_count(const step *s)
{
    return s->world->awake.count;
}

/* With more than this many, bodies leave a core's cache between stages, so that loops had better
 * fetch ahead. */
enum { BODIES_IN_CACHE = 8192 };

/* For a loop that goes all over the awake set. */
static inline bool outgrows_cache(const step *s)
{
    return step_count(s) > BODIES_IN_CACHE;
}
/* For one in which each worker keeps to its own range. */
static inline bool share_outgrows_cache(const step *s)
{
    return step_count(s) > BODIES_IN_CACHE * s->worker_count;
}

static inline awake_body *body_of(const step *s, uint32_t index)
{
    return &s->motions.bodies[index];
}
static inline uint32_t slot_of(const step *s, uint32_t index)
{
    return s->world->awake.slots[index];
}
static inline uint64_t id_of(const step *s, uint32_t index)
{
    return s->world->awake.ids[index];
}
static inline const definition *definition_of(const step *s, uint32_t index)
{
    return s->world->awake.definitions[index];
}

/* NO_INDEX for a body that takes no part in the tick, whose state is then 0. */
static inline uint32_t index_of_slot(const step *s, uint32_t slot)
{
    return body_at(&s->world->bodies, slot)->awake;
}

static inline uint32_t state_of_slot(const step *s, uint32_t slot)
{
    uint32_t index = index_of_slot(s, slot);
    return index == NO_INDEX ? 0 : body_of(s, index)->state;
}

static inline filter filter_of_index(const step *s, uint32_t index)
{
    return filter_with(&s->world->bodies, slot_of(s, index), definition_of(s, index),
                       body_of(s, index)->flags);
}

static inline bool may_meet_slot(const step *s, uint32_t index, uint32_t slot)
{
    return filter_pair(filter_of_index(s, index), filter_of(&s->world->bodies, slot)) ==
           COLLIDE_FILTER_NONE;
}

static inline bool is_movable_actor(const step *s, uint32_t index)
{
    return (body_of(s, index)->flags & (IS_ACTOR | PASSES)) == IS_ACTOR;
}

/* With HAS_NOTES. */
static inline notes *notes_of(const step *s, uint32_t index)
{
    return s->motions.notes[index];
}

/* Makes them if need be. */
static inline notes *own_notes(worker *w, uint32_t index)
{
    step *s = w->step;
    if (!(body_of(s, index)->state & HAS_NOTES)) {
        notes *made = arena_new(&w->memory, notes);
        if (made)
            *made = (notes){0};
        s->motions.notes[index] = made ? made : &s->motions.spare;
        body_of(s, index)->state |= HAS_NOTES;
    }
    return notes_of(s, index);
}

static inline uint32_t redirections_of(const step *s, uint32_t index)
{
    return body_of(s, index)->state & HAS_NOTES ? notes_of(s, index)->redirections : 0;
}

static inline const hit *latest_hit(const step *s, uint32_t index)
{
    return body_of(s, index)->state & HAS_HITS ? notes_of(s, index)->hits : NULL;
}

static inline void set_latest_hit(worker *w, uint32_t index, const hit *latest)
{
    awake_body *b = body_of(w->step, index);
    if (latest || b->state & HAS_HITS)
        own_notes(w, index)->hits = latest;
    b->state = (b->state & ~(uint32_t)HAS_HITS) | (latest ? HAS_HITS : 0);
}

/* Starts a body's motion where the last tick and the edits left it, with no move to make. */
void motion_start(step *s, uint32_t index, uint32_t flags, uint32_t state);

/* ---- Where it is and was ---- */

static inline vec2 base_of(const step *s, uint32_t index)
{
    return s->motions.moves[index].base;
}

/* Where its requested move ended. */
static inline vec2 walked_to(const step *s, uint32_t index)
{
    return vec2_add(base_of(s, index), vec2l_of(s->motions.moves[index].move));
}

/* Where it was after step 2. */
static inline vec2 origin_of(const step *s, uint32_t index)
{
    return body_of(s, index)->state & HAS_OWN_ORIGIN ? notes_of(s, index)->origin
                                                     : base_of(s, index);
}

/* From where it is now, to such a point. */
static inline vec2l offset_to(const step *s, uint32_t index, vec2 corner)
{
    return vec2l_between(body_of(s, index)->corner, corner);
}

static inline aabb origin_box(const step *s, uint32_t index)
{
    return aabb_moved(body_of(s, index)->box, offset_to(s, index, origin_of(s, index)));
}

/* The `pos` of a body whose AABB has this corner. */
static inline vec2 position_at(const definition *def, vec2 corner)
{
    return (vec2){corner.x - def->bounds.x0, corner.y - def->bounds.y0};
}
static inline vec2 position_of(const step *s, uint32_t index)
{
    return position_at(definition_of(s, index), body_of(s, index)->corner);
}

static inline vec2 nearest_corner_in_range(const definition *def, vec2l corner)
{
    vec2l pos = vec2l_sub(corner, vec2l_of(aabb_min(def->bounds)));
    return aabb_min(definition_box(def, nearest_position_in_range(def->bounds, pos)));
}

static inline void move_box_to(awake_body *b, vec2 corner)
{
    b->box = aabb_moved(b->box, vec2l_between(b->corner, corner));
}

/* For a body whose shape is simple. */
static inline primitive primitive_of(const awake_body *b)
{
    return primitive_filling(b->box, simple_type(b->flags));
}

static inline collider collider_of(const step *s, uint32_t index)
{
    const awake_body *b = body_of(s, index);
    if (!(b->flags & (SHAPE_IS_GENERAL | IS_ONE_WAY)))
        return collider_of_primitive(primitive_of(b));
    return definition_collider(definition_of(s, index), b->box);
}

static inline collider collider_at(const step *s, uint32_t index, vec2 corner)
{
    return collider_moved(collider_of(s, index), offset_to(s, index, corner));
}

/* As barriers meet it. A one-way platform is itself blocked on every side. */
static inline collider two_way_collider_of(const step *s, uint32_t index)
{
    collider self = collider_of(s, index);
    self.whole.face = COLLIDE_NO_DIRECTION;
    return self;
}

minkowski minkowski_of_general_pair(const step *s, const pair *p);

/* For two that are not compounds. */
__attribute__((always_inline)) static inline minkowski minkowski_of_pair(const step *s,
                                                                         const pair *p)
{
    const awake_body *a = body_of(s, p->a);
    const awake_body *b = body_of(s, p->b);
    if ((a->flags | b->flags) & SHAPE_IS_GENERAL)
        return minkowski_of_general_pair(s, p);
    primitive of_a = primitive_of(a);
    primitive of_b = primitive_of(b);
    return minkowski_of(&of_a, &of_b);
}

/* In step 2. It meets nothing on the way. */
void motion_jump(step *s, uint32_t index, vec2l way);

/* Makes the place where it is now the start of its requested move. */
void motion_rebase(step *s, uint32_t index);

/* It has not moved since step 4 after all. Its hits and its new velocity stand. */
void motion_return_to_base(step *s, uint32_t index);

/* Paths are offsets from where the body is now. The first is that of its requested move. The second
 * adds forced movement, spread evenly over the tick. */
void walked_path(const step *s, uint32_t index, path *p);
void whole_path(const step *s, uint32_t index, path *p);
/* A child's path is that of the body at the head of its family. Any other body's is its own. */
uint32_t path_owner(const step *s, uint32_t index);

static inline void walked_collider(const step *s, uint32_t index, moving_collider *c)
{
    c->shape = collider_of(s, index);
    walked_path(s, index, &c->path);
}

/* Applies the one-way rule to a barrier that began the tick at `began`. False if nothing of it
 * exists for this body. A walker may go up a slope and onto a face within one tick. */
static inline bool keep_faces_for(const step *s, uint32_t index, collider *barrier, aabb began)
{
    if (!barrier->whole.face)
        return true;
    const bool walks = response_of(body_of(s, index)->flags) == COLLIDE_WALK;
    const collider own = collider_at(s, index, origin_of(s, index));
    collider_keep_faces(barrier, began, &own,
                        walks ? direction_opposite(s->world->settings.down) : COLLIDE_NO_DIRECTION);
    return !(body_of(s, index)->state & DROPS_THROUGH) || collider_drop_faces(barrier);
}

/* Whether it has moved by itself or by a platform. */
static inline bool is_driven(const step *s, uint32_t index)
{
    return !vec2_is_zero(s->motions.moves[index].move) || body_of(s, index)->state & HAS_OWN_ORIGIN;
}

/* As the tick began, and as it is now. */
static inline collide_velocity velocity_before(const step *s, uint32_t index)
{
    return body_of(s, index)->flags & HAS_VELOCITY ? s->world->awake.velocities[index]
                                                   : (collide_velocity){0, 0};
}

static inline const leg *last_leg(const step *s, uint32_t index)
{
    return &notes_of(s, index)->legs[notes_of(s, index)->leg_count - 1];
}

static inline collide_velocity velocity_of(const step *s, uint32_t index)
{
    return body_of(s, index)->state & HAS_LEGS ? last_leg(s, index)->velocity
                                               : velocity_before(s, index);
}

static inline bool velocity_equal(collide_velocity a, collide_velocity b)
{
    return a.x == b.x && a.y == b.y;
}

static inline collide_velocity velocity_add(collide_velocity v, vec2d change)
{
    const double limit = COLLIDE_MAX_VELOCITY;
    return (collide_velocity){max_d(-limit, min_d(v.x + change.x, limit)) + 0.0,
                              max_d(-limit, min_d(v.y + change.y, limit)) + 0.0};
}

/* Checks the invariants that hold between stages, in test builds. */
void step_assert(const step *s);

#endif
