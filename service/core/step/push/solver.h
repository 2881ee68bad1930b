/* The state that the files of this folder share.
 *
 * Pushing is a Jacobi iteration. A pass measures every pair against the same positions, and then
 * moves each actor by the most that was asked of it toward each side. So no order of pairs or ids
 * favours anyone. */
#ifndef CORE_STEP_PUSH_SOLVER_H
#define CORE_STEP_PUSH_SOLVER_H

#include "service/core/step/intents/intents.h"
#include "service/core/step/stacks/stacks.h"

typedef enum pass_kind {
    SETTLING,  /* every overlap is parted */
    RELAXING,  /* in a pile that nothing drives, each of a pair gives at least a step */
    SPREADING, /* only deep ones are, in and around a pile */
    YIELDING   /* an actor that has sunk too deep has its own move shortened */
} pass_kind;

/* What a pass tells an actor, beside a bit for each side on which it is now held. */
enum order {
    ORDER_HELD = 15,
    ORDER_BACK = 1 << 4, /* its whole move is taken back */
    ORDER_GIVEN = 1 << 7,
};

/* One pair's request that an actor move toward one side. */
typedef struct shove {
    uint32_t target; /* four times the index, plus the side; and above that, orders */
    int32_t steps;
} shove;

enum {
    SHOVE_ORDERS_SHIFT = 24,
    SHOVE_SIDE_MASK = (1 << SHOVE_ORDERS_SHIFT) - 1,
    SHOVES_A_PAIR = 4
};

/* The shoves of one batch of pairs. */
typedef struct shove_batch {
    size_t count;
    shove items[SHOVES_A_PAIR * BATCH_ROOM];
} shove_batch;

/* What one worker keeps. In a pass, it owns the actors of one range of indexes. */
typedef struct solver_part {
    worker *worker;
    uint32_t first_index, end_index;
    ARRAY(shove) foreign; /* for actors that other parts own */
    index_array shoved;   /* its own actors that have orders */
    index_array deferred; /* of those, the ones that only worker 0 may move */
    index_array stalled;  /* of the shoved, the ones that were asked to move and did not */
    index_array sunk;     /* pairs, from all passes */
    size_t partings;
    bool found_pile;
    char padding[64];
} solver_part;

typedef struct solver {
    step *step;
    pass_kind kind;
    bool requested; /* the latest moves are those of step 5 */
    bool everyone;  /* pairs that have not moved are measured too */
    uint32_t passes;
    size_t links_an_actor; /* as the last walk of many links found */

    /* By index. The first two are zero between passes. */
    quad *asked; /* the most that is asked of it toward each side */
    uint8_t *orders;
    uint8_t *is_jostled; /* 1 if the last pass changed it */
    uint8_t *yields;
    uint8_t *place_in_row; /* xor MAX_ROW, in the row that is being solved; else 0 */
    uint8_t *is_relaxing;  /* NULL until there are relaxing passes */
    uint32_t *jam_of;      /* NO_INDEX if it is in none; NULL if there is none at all */

    index_array jostled;
    index_array stalled;    /* were asked to move in a settling pass, and did not */
    index_array jammed;     /* were jostled, and wait in a large jam for the yielding passes */
    index_array unlimited;  /* were in the other jams at that time */
    index_array resting;    /* are in an unfinished island that nothing drives */
    index_array still_sunk; /* pairs that the next pass measures, though neither member has moved */
    ARRAY(vec2d) flows;     /* how each jam has moved as a whole */
    unsigned part_count;    /* in this pass */
    solver_part parts[MAX_WORKERS];
} solver;

static inline uint32_t entry_for(const uint8_t *is_jostled, const pair *pairs, uint32_t at)
{
    return at + (is_jostled[pairs[at].a] + 2U * is_jostled[pairs[at].b]) * A_MOVED;
}

/* Between passes: has the next one measure its pairs. Call it before the actor is moved. */
static inline void jostle(solver *all, uint32_t index)
{
    if (all->is_jostled[index])
        return;
    body_of(all->step, index)->from = body_of(all->step, index)->corner;
    all->is_jostled[index] = array_push(&all->jostled, index);
}

/* ---- depth.c ---- */

/* Each one's latest move. It is zero for one that the last pass left alone. */
typedef struct latest_moves {
    vec2l a, b;
} latest_moves;

/* For a pair's entry in a batch. */
static inline latest_moves latest_moves_of(const step *s, const pair *p, uint32_t entry)
{
    vec2l a = vec2l_between(body_of(s, p->a)->from, body_of(s, p->a)->corner);
    vec2l b = vec2l_between(body_of(s, p->b)->from, body_of(s, p->b)->corner);
    int64_t of_a = -(int64_t)((entry & A_MOVED) != 0);
    int64_t of_b = -(int64_t)((entry & B_MOVED) != 0);
    return (latest_moves){{a.x & of_a, a.y & of_a}, {b.x & of_b, b.y & of_b}};
}

/* How far `a` must go along the pair's normal for the two to be flush, or 0 or less if they need
 * not part. The normal is that of their first meeting, and holds for the rest of the tick, so they
 * cannot swap sides. `requested` says that the latest moves are those of step 5. */
double pair_depth(const step *s, pair *p, uint32_t entry, bool requested);

/* How deep the two overlapped as step 5 began. */
double pair_depth_at_base(const step *s, const pair *p);

/* ---- measure.c: the first half of a pass ---- */

/* Measures a batch of entries and adds up their shoves. It moves nobody, and empties the batch. */
void measure_pairs(const solver *all, solver_part *part, batch *entries);

/* What a kernel leaves to do for the pairs that it has measured. */
typedef struct kernel_results {
    shove_batch shoves;
    batch sinking;             /* newly too deep, in a settling pass */
    batch deep;                /* too deep, in any other pass */
    double depths[BATCH_ROOM]; /* of those */
} kernel_results;

/* These do the work of measure_pair. */
DECLARE_KERNEL(measure_boxes_kernel, const solver *all, batch *entries, kernel_results *results);
DECLARE_KERNEL(measure_circles_kernel, const solver *all, batch *entries, kernel_results *results);

/* ---- give_way.c: the second half ---- */

/* Adds up the shoves for the part's own actors. It keeps the others, if `keeps_foreign`. */
void gather_shoves(const solver *all, solver_part *part, const shove *shoves, size_t count,
                   bool keeps_foreign);

DECLARE_KERNEL(give_way_kernel, const solver *all, batch *shoved, batch *unfinished);

/* Takes back all that an actor has moved since step 4. */
void go_back(worker *w, uint32_t index);

/* Moves all who were shoved. Those for whom anything changed are then the only ones jostled. */
void give_way(solver *all);

/* ---- followers.c: solid actors that have come after a pushed one. Worker 0 only. ---- */

/* Until end_exemptions, the actor's riders do not block this move of it. They are carried later. */
void exempt_riders(step *s, uint32_t index, vec2l move);
void end_exemptions(step *s, uint32_t index);

/* move_by_force, for a push. Any worker may call it in a world with no solid actors. */
static inline unsigned push_actor(worker *w, uint32_t index, vec2l move)
{
    if (!(body_of(w->step, index)->state & NEAR_SOLID))
        return move_by_force(w, index, move, PUSHED, AT_THE_END);
    exempt_riders(w->step, index, move);
    const unsigned held = move_by_force(w, index, move, PUSHED, AT_THE_END);
    end_exemptions(w->step, index);
    return held;
}

/* After the yielding passes. An actor that could not go back, as another had taken its place, now
 * does, and so does that other. Returns whether any did. */
bool take_back_followers(solver *all);

/* ---- What a few passes cannot finish, a file for each ---- */

/* islands.c. It solves the rows, and fills `resting`. */
void finish_islands(solver *all, const plans *planned);

/* rows.c. `axis` is 0 or SIDE_ALONG_Y. It moves nobody if the actor turns out to be in no row. */
void solve_row(solver *all, uint32_t first, unsigned axis);

/* stalled_piles.c, after the last pass. */
void place_stalled_piles(solver *owner, const plans *planned);

/* jams.c. The members of large jams are no longer jostled, until resume_jams. */
void limit_large_jams(solver *all);
void resume_jams(solver *all);
void find_small_jams(solver *all);

/* How far the pair's jam has moved since step 5 began. */
vec2d jam_flow(const solver *all, const pair *p);

/* ---- bounce.c ---- */

/* Exchanges momentum between the bouncing actors that met on their way, in order of time. */
void bounce_actors(step *s);

#endif
