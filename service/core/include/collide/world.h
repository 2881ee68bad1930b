/* libcollide: the rules of a tick, with no socket, file, clock or global.
 *
 * One thread uses a world at a time. Lists that a call returns belong to the world: an outcome
 * lasts until the next resolve, restore or apply, and any other list until the same function is
 * called again or the world changes. */
#ifndef COLLIDE_WORLD_H
#define COLLIDE_WORLD_H

#include <collide/types.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct collide_world collide_world;

/* Zero means the default in every field. */
typedef struct collide_settings {
    double tick_rate;   /* 60 */
    uint32_t precision; /* 1024; the core only uses it to word its errors in units */
    collide_direction down;

    /* These change no result, and collide_world_tune() may change them later. */
    uint32_t cell_size;       /* a hint, in steps */
    uint32_t rewind_ticks;    /* how far back queries can look, and the world can go */
    bool rewind_queries_only; /* the world never goes back, and keeps half as much for each tick */
    bool portable;            /* use no vector instructions */
    collide_workers workers;
    uint64_t (*now_ns)(void); /* if set, stages are timed */

    collide_allocator allocator; /* for all of the world's memory; it cannot be changed later */
} collide_settings;

/* An empty world at tick 0, or NULL if memory is short. `settings` may be NULL. */
COLLIDE_API collide_world *collide_world_create(const collide_settings *settings);
COLLIDE_API void collide_world_destroy(collide_world *world);
COLLIDE_API void collide_world_tune(collide_world *world, const collide_settings *settings);

/* Puts a saved state into an empty world. Of each contact it reads a, b, since, brief and, if
 * brief, normal and depth. After a failure, destroy the world. */
COLLIDE_API collide_status collide_world_load(collide_world *world, uint64_t tick,
                                              collide_bodies bodies, collide_contacts contacts,
                                              collide_error *error);

/* ---- Ticks ---- */

/* Decides the next tick. A refusal changes nothing. On success the world shows the new tick to
 * every read, and waits for a commit or a rollback. The outcome may point into `commands`. */
COLLIDE_API collide_status collide_world_resolve(collide_world *world,
                                                 const collide_commands *commands,
                                                 collide_outcome *outcome, collide_error *error);
COLLIDE_API void collide_world_commit(collide_world *world);
COLLIDE_API void collide_world_rollback(collide_world *world);

/* Resolves and commits. */
COLLIDE_API collide_status collide_world_step(collide_world *world,
                                              const collide_commands *commands,
                                              collide_outcome *outcome, collide_error *error);

/* Says whether the next tick would accept these batches, and changes nothing. */
COLLIDE_API collide_status collide_world_check(collide_world *world, const collide_batch *batches,
                                               size_t count, collide_error *error);

/* ---- Going back, and following another world ----
 *
 * A refusal changes nothing. All but the save refuse a world with a pending tick. */

/* Goes back to any tick from collide_world_rewind_start() to the present one, at the cost of what
 * has changed since. The world goes on as if the later ticks had never been. */
COLLIDE_API collide_status collide_world_rewind(collide_world *world, uint64_t tick,
                                                collide_error *error);

/* The whole state, with `tick_rate`, `precision` and `down`. One state gives the same bytes on
 * every machine. They last until the next save. */
COLLIDE_API collide_status collide_world_save(collide_world *world, const void **data, size_t *size,
                                              collide_error *error);

/* Takes on a saved state, or the `data` of the daemon's `snapshot`, with those three settings. It
 * forgets the ticks before. Damaged bytes are COLLIDE_MALFORMED, and those of other rules are
 * COLLIDE_CONFLICT. */
COLLIDE_API collide_status collide_world_restore(collide_world *world, const void *data,
                                                 size_t size, collide_error *error);

/* Makes the next tick from the outcome that another world had, without running the rules. It is
 * COLLIDE_CONFLICT unless that leads to the outcome's hash. But a world that was restored from a
 * partial snapshot has no hash to check, and passes over the bodies that it lacks. */
COLLIDE_API collide_status collide_world_apply(collide_world *world, const collide_outcome *outcome,
                                               collide_error *error);

/* ---- Reads ---- */

/* Those in force, with the defaults filled in. */
COLLIDE_API collide_settings collide_world_settings(const collide_world *world);

COLLIDE_API uint64_t collide_world_tick(const collide_world *world);
COLLIDE_API uint64_t collide_world_hash(const collide_world *world);

/* False if there is no such body. Its pointers last until the world changes. */
COLLIDE_API bool collide_world_body(const collide_world *world, uint64_t id, collide_body *body);

/* Every body's id, rising. */
COLLIDE_API collide_status collide_world_ids(collide_world *world, collide_ids *ids,
                                             collide_error *error);

/* Every open contact, with since, layers, normal, depth and brief. Those whose `since` is before
 * the world's tick are that tick's `continue` events. */
COLLIDE_API collide_status collide_world_contacts(collide_world *world, collide_contacts *contacts,
                                                  collide_error *error);

/* What each actor stands on, by id. It is empty in a world with no `down`. */
COLLIDE_API collide_status collide_world_ground(collide_world *world, collide_grounds *ground,
                                                collide_error *error);

/* Fills results[i] for each query. An `at` outside collide_world_rewind_start() to
 * collide_world_tick() is COLLIDE_NOT_RECORDED. */
COLLIDE_API collide_status collide_world_query(collide_world *world, const collide_query *queries,
                                               size_t count, collide_results *results,
                                               collide_error *error);

/* The oldest tick that a query can see, or the world go back to. */
COLLIDE_API uint64_t collide_world_rewind_start(const collide_world *world);

typedef enum collide_stage {
    COLLIDE_STAGE_EDITS,
    COLLIDE_STAGE_INTENTS,
    COLLIDE_STAGE_PAIRS,
    COLLIDE_STAGE_PLATFORMS,
    COLLIDE_STAGE_ACTORS,
    COLLIDE_STAGE_PUSHING,
    COLLIDE_STAGE_PROJECTILES,
    COLLIDE_STAGE_CONTACTS,
    COLLIDE_STAGE_OUTCOME,
    COLLIDE_STAGE_COMMIT,
    COLLIDE_STAGE_COUNT
} collide_stage;

typedef struct collide_stats {
    size_t bodies, contacts;
    /* Of the last tick: */
    size_t active_bodies, near_pairs;
    uint32_t cell_size; /* steps; cells are aligned to the origin */
    uint32_t push_passes;
    uint64_t stage_ns[16]; /* by collide_stage */
    size_t boxes_met; /* bodies and cells that its searches turned up, weighted by their cost */
    size_t contacts_measured; /* with a map or a compound, by the last collide_world_contacts() */
    size_t bodies_seen;       /* that the last collide_world_query() came across or listed */
} collide_stats;

COLLIDE_API collide_stats collide_world_stats(const collide_world *world);
COLLIDE_API const char *collide_stage_name(collide_stage stage);

/* ---- Bodies with no world. Each is valid, and stands at its `world_pos`. ----
 *
 * These take what memory they need from the C library. */

/* Fills in the layers, normal and depth that a `continue` between them reports. False if memory is
 * short. */
COLLIDE_API bool collide_pair_measure(const collide_body *a, const collide_body *b,
                                      collide_contact *contact);

/* The distance between their shapes in steps: 0 if they meet, infinite if one has no collider,
 * and NAN if memory is short. */
COLLIDE_API double collide_pair_gap(const collide_body *a, const collide_body *b);

/* Dividing a polygon costs far more than measuring it. A cache keeps that work from call to call,
 * and notices when a body's shape has changed. The bodies of one call must have different ids, and
 * one thread uses a cache at a time. A NULL cache keeps nothing. */
typedef struct collide_shape_cache collide_shape_cache;

/* NULL if memory is short. */
COLLIDE_API collide_shape_cache *collide_shape_cache_create(void);
COLLIDE_API void collide_shape_cache_destroy(collide_shape_cache *cache);

COLLIDE_API bool collide_pair_measure_cached(collide_shape_cache *cache, const collide_body *a,
                                             const collide_body *b, collide_contact *contact);
COLLIDE_API double collide_pair_gap_cached(collide_shape_cache *cache, const collide_body *a,
                                           const collide_body *b);

/* What an actor stands on, of the bodies that it has an open contact with that is not brief. The
 * ground's `other` is COLLIDE_NO_ID if it stands on none. */
COLLIDE_API collide_status collide_find_ground(collide_shape_cache *cache,
                                               const collide_body *actor,
                                               const collide_body *const *touching, size_t count,
                                               collide_direction down, collide_ground *ground,
                                               collide_error *error);

typedef enum collide_filter {
    COLLIDE_FILTER_NONE,
    COLLIDE_FILTER_DISABLED,
    COLLIDE_FILTER_NO_COLLIDER,
    COLLIDE_FILTER_MASK,
    COLLIDE_FILTER_GROUP,
    COLLIDE_FILTER_FAMILY,
    COLLIDE_FILTER_KINDS /* walls and platforms among themselves */
} collide_filter;

/* Why they ignore each other, if they do. */
COLLIDE_API collide_filter collide_pair_filter(const collide_body *a, const collide_body *b);

/* Where a fractional `at` sees a body that went from `from` to `to` by these knots of its own,
 * at `time` millionths into the tick. A body that jumped stays at `from`. */
COLLIDE_API collide_vec collide_path_at(collide_vec from, collide_vec to, const collide_knot *knots,
                                        size_t count, int32_t time);

#ifdef __cplusplus
}
#endif

#endif
