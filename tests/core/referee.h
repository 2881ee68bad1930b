/* Watches a world from outside, and holds each tick against the rules by brute force. */
#ifndef TESTS_CORE_REFEREE_H
#define TESTS_CORE_REFEREE_H

#include "tests/core/geometry.h"
#include "tests/core/property.h"

/* A body after a tick, and what the outcome said of it. */
typedef struct figure {
    collide_body body;   /* its pointers are stale */
    collide_body edited; /* as the tick's edits left it */
    outline outline;
    point start, end; /* of its path, which begins after any jump */
    piece swept;      /* bounds of all that it covered */
    ARRAY(collide_knot) knots;
    collide_intent move;
    bool is_new, jumped, pushed, dropping, crushed, at_edge, hit_a_slant;
    collide_ground ground; /* zero unless it stands */
    double chord_error;    /* how far the chords of its path may cut into a curve */
    uint32_t hits;
    uint32_t pushers; /* the actors and platforms that may have displaced it */
} figure;

typedef struct frame {
    ARRAY(figure) figures; /* by id */
    ARRAY(collide_contact) contacts;
} frame;

typedef struct referee {
    collide_world *world;
    collide_direction down;
    failure *failure;
    const collide_outcome *outcome;
    frame frames[MATCH_REWIND_TICKS + 1]; /* a ring, by tick */
    frame *before, *now;
} referee;

/* The property: every tick of the match obeys the rules. */
void referee_match(const match *m, failure *f);

static inline frame *frame_at(referee *r, uint64_t tick)
{
    return &r->frames[tick % COUNT_OF(r->frames)];
}

figure *find_figure(const frame *f, uint64_t id);
const collide_contact *find_contact(const collide_contact *sorted, size_t count, uint64_t a,
                                    uint64_t b);
bool lists_id(collide_ids sorted, uint64_t id);

/* Their contact as the tick began, unless one of them has been despawned since. */
const collide_contact *contact_before(const referee *r, const figure *a, const figure *b);
const collide_contact *contact_now(const referee *r, uint64_t a, uint64_t b);

bool ignore_each_other(const collide_body *a, const collide_body *b);
bool blocks(const collide_body *obstacle, const collide_body *mover);
bool push_each_other(const collide_body *a, const collide_body *b);

/* Whether it really went by its reported path, which spreads forced movement over the tick. */
static inline bool went_by_its_path(const figure *f)
{
    return !f->pushed && !f->pushers;
}

/* Whether sensors and projectiles meet it on its reported path. Only an actor's forced movement is
 * spread for them, and a path that this takes outside the range is reported inside it. */
static inline bool is_seen_by_its_path(const figure *f)
{
    /* The range holds `pos` too, which an offset may put outside the shape. */
    const piece *own = &f->outline.bounds;
    const double farthest = larger(larger(larger(own->least.x, 0) - f->swept.least.x,
                                          f->swept.most.x - smaller(own->most.x, 0)),
                                   larger(larger(own->least.y, 0) - f->swept.least.y,
                                          f->swept.most.y - smaller(own->most.y, 0)));
    return went_by_its_path(f) ||
           (f->body.kind == COLLIDE_ACTOR && farthest < COLLIDE_MAX_COORDINATE);
}

/* Corner 0 is the start of the path, and corner `knots.count + 1` its end. */
point path_corner(const figure *f, size_t index, double *time);
point place_on_path(const figure *f, double time);

/* How far from something that it hit it may have stopped. */
double stop_short_by(const figure *f);
bool may_be_nudged(const figure *f);

/* How near their paths bring them, and by how much the paths' rounding may have changed that. */
double nearest_on_paths(const figure *a, const figure *b, double *error);

/* How far from its reported path it may really have gone, if it went by that. */
double path_error(const figure *f);

static inline bool is_chain(const figure *f)
{
    return f->body.shape.type == COLLIDE_CHAIN;
}

static inline bool stands(const figure *f)
{
    return f->ground.normal.x != 0 || f->ground.normal.y != 0;
}

typedef enum verdict { APART, IN_CONTACT, EITHER } verdict;

/* Whether the other ends the tick in contact with one of the ledge's one-way faces. */
verdict one_way_verdict(const referee *r, const figure *ledge, const figure *other);

bool is_walkable_for(const referee *r, const figure *actor, point normal);

void check_ledge(referee *r, const figure *ledge, const figure *f);
void check_ground(referee *r);
void check_lifecycle(referee *r);
void check_contact(referee *r, const figure *a, const figure *b);
void check_motion(referee *r, const figure *f);
void check_blocking(referee *r, const figure *obstacle, const figure *mover);
void check_parting(referee *r, const figure *a, const figure *b);
void check_query(referee *r, const collide_query *query);

#endif
