/* One tick's working state, and what its stages share.
 *
 * 1. No stage changes the world until the last, so a refusal has little to undo.
 * 2. An agent's reach covers all that it has passed over, and the touching gap around that.
 * 3. There is a pair for any two agents whose reaches meet, if either is stirred and the rules
 *    let them meet. Nothing depends on the order of pairs or on a pair that never touches, so
 *    cell size, margins, threads and who happens to be resting change no result.
 * 4. A stage that runs on lanes writes only to its own lane and its own agents. */
#ifndef CORE_TICK_TICK_H
#define CORE_TICK_TICK_H

#include "service/core/geometry/path.h"
#include "service/core/geometry/touch.h"
#include "service/core/index/flags.h"
#include "service/core/index/strips.h"
#include "service/core/kernels/dispatch.h"
#include "service/core/kernels/run.h"
#include "service/core/state/contacts.h"
#include "service/core/state/edits.h"
#include "service/core/tick/agent.h"
#include "service/core/tick/terrain.h"
#include "service/core/tick/way_out.h"

#include <collide/world.h>

enum {
    MAX_LANES = 16,
    /* Boxes that searches turn up cost time even when a filter then keeps them apart. */
    MAX_BOXES_MET = 16 * COLLIDE_MAX_NEAR_PAIRS,
};

typedef ARRAY(piece) piece_list;
typedef ARRAY(pair) pair_list;
/* Room to put a list of intents in order, and what is remembered of the last that was not. */
typedef struct intent_order {
    id_list ids;      /* as they came */
    index_list order; /* places in that, by id */
    ARRAY(collide_intent) sums;
} intent_order;

typedef enum trouble { NO_TROUBLE, SHORT_OF_MEMORY, TOO_MANY_PAIRS, TOO_MANY_CONTACTS } trouble;

typedef struct wanted_reach {
    uint32_t agent;
    rect area;
} wanted_reach;

typedef struct new_contact {
    uint32_t slot[2]; /* the lower id first */
    brush brush;
    vec point;
    int32_t time;
} new_contact;

typedef struct rebrushed {
    uint32_t contact;
    brush brush; /* the new one, until the tick is applied; then the old */
} rebrushed;

/* What one thread writes. The padding keeps two lanes off one cache line. */
typedef struct lane {
    struct tick *tick;
    uint32_t number;
    trouble trouble;

    /* Kept for the tick. Other lanes read the first three: see make_shared_room. */
    piece_list near;
    ARRAY(course) turns;
    ARRAY(hit) hits;
    index_list bent;
    ARRAY(void *) outmoded;

    /* Results of one stage. */
    pair_list pairs;
    uint32_t kinds, any_paired, all_paired, pair_kinds;
    size_t boxes_met;
    ARRAY(wanted_reach) outgrown;
    index_list kept, restless, trapped, crushed;
    ARRAY(new_contact) begun;
    ARRAY(rebrushed) rebrushed;
    index_list ended;
    ARRAY(collide_contact) ends;
    ARRAY(shove) shoves;
    index_list sunk;
    uint32_t first_agent, end_agent; /* those whose shoves it may gather as it goes */
    size_t shoves_made, partings, jostled;
    bool found_pile;

    /* Scratch. */
    index_list found;
    index_pairs met;
    piece_list pieces;
    ARRAY(block) blocks;
    char padding[64];
} lane;

typedef struct pair_links {
    uint32_t next[2]; /* for a, and for b */
} pair_links;

typedef struct draftee {
    uint32_t slot;
    uint32_t intent; /* or NONE */
} draftee;

typedef struct forced_intent {
    uint32_t agent;
    vec move, remainder;
} forced_intent;

/* Something that happens at a time in the tick. Ids order those at one instant. */
typedef struct event {
    double time;
    uint64_t first_id, second_id;
    uint32_t item, version;
    double since; /* the time from which it was foreseen */
} event;

typedef ARRAY(event) event_list;

typedef enum pass_kind {
    SETTLING,  /* every overlap is parted */
    SPREADING, /* only deep ones, in and around a pile */
    YIELDING   /* whoever has sunk too deep gives back the move that did it */
} pass_kind;

/* The pushing pass that is under way. */
typedef struct pushing {
    pass_kind kind;
    bool requested; /* the latest moves are those of step 5 */
    bool everyone;  /* pairs that have not moved are measured too */
    size_t jostled; /* agents */
    bool listed;    /* they are all in `shoved` */
    run shoved;
} pushing;

typedef struct tick {
    bodies *bodies;
    contacts *contacts;
    journal *journal;
    sorter *sorter;
    cells *barriers, *resting;
    const index_list *watched;
    const collide_settings *settings;
    struct report *report;
    uint64_t number;
    uint32_t attempt;
    double dt;
    trouble trouble;
    bool platforms_moved;

    /* Room for every body is reserved, so none of these moves during a tick. Guests follow the
     * first `enlisted` agents, which in a large world are grouped by place for the cache. */
    agent *agents;
    uint32_t *slots;
    errand *errands;
    notes *notes;
    rect *reach;
    bool *alone;     /* it can meet nothing but barriers */
    quad *asked;     /* the most that a pushing pass asks of it, each way; else zero */
    uint8_t *orders; /* and what the pass tells it; else zero */
    bool *jostled;   /* the last pushing pass moved it */
    uint8_t *yields, *redirections;
    uint32_t *rank; /* among the enlisted, by id */
    uint32_t *by_rank;
    uint32_t *jam_of;     /* with JAMMED: its place in `jams` */
    place *swapped;       /* its new remainder, and once reported the whole former place */
    uint32_t in_id_order; /* how many of `rank` and `by_rank` count up from 0 */
    uint32_t numbered;    /* or else how many are numbered by place, */
    uint64_t numbered_at; /* since this tick */
    uint32_t count, enlisted, capacity;
    uint32_t kinds;                  /* traits of all agents, or-ed */
    uint32_t any_paired, all_paired; /* of the enlisted that are not alone, or-ed and and-ed */

    collide_intents move, push;
    intent_order sorted_move, sorted_push;
    ARRAY(forced_intent) pushes;
    index_list roster, platforms, unsure;
    ARRAY(draftee) draft;
    index_list woken; /* stirred agents whose contacts are not being watched yet */

    terrain terrain;
    ARRAY(barrier_sighting) sightings;
    strips strips;
    cells strays;
    pair_list pairs;
    uint32_t pair_kinds;
    bool linked;
    index_list first_pair;
    ARRAY(pair_links) links;

    /* Scratch for the stages that run on one thread. */
    index_list neighbours, work;
    pushing pushing;
    ARRAY(real) jams; /* how each has moved as a whole */
    event_list events;
    ARRAY(obstacle) obstacles;
    uint32_t push_passes;
    uint32_t cell_size; /* of the last tick in which anything moved */

    unsigned lane_count;
    lane lanes[MAX_LANES];
} tick;

/* Appends to an array, or else notes the trouble in a lane or a tick. */
#define keep(owner, array, ...) \
    (array_push((array), __VA_ARGS__) || ((owner)->trouble = SHORT_OF_MEMORY, false))
#define make_room(owner, array, wanted) \
    (array_reserve((array), (wanted)) || ((owner)->trouble = SHORT_OF_MEMORY, false))

/* An agent may change lanes between stages, and its new lane reads what the old one holds for it
 * while that one grows. So these arrays grow by copying, and the old copy lasts for the tick. */
bool lane_grow_shared(lane *l, void *items, size_t *capacity, size_t wanted, size_t item_size);
#define make_shared_room(l, array, wanted) \
    ((wanted) <= (array)->capacity ||      \
     lane_grow_shared((l), &(array)->items, &(array)->capacity, (wanted), sizeof *(array)->items))
#define keep_shared(l, array, ...)                         \
    (make_shared_room((l), (array), (array)->count + 1) && \
     ((array)->items[(array)->count++] = (__VA_ARGS__), true))
#define shared_items(array) __atomic_load_n(&(array).items, __ATOMIC_ACQUIRE)

static inline void count_boxes_met(lane *l, size_t count)
{
    if ((l->boxes_met += count) > MAX_BOXES_MET)
        l->trouble = TOO_MANY_PAIRS;
}

static inline uint32_t slot_of(const tick *t, const agent *a)
{
    return t->slots[a - t->agents];
}

static inline rect agent_bounds(const tick *t, uint32_t index)
{
    return t->bodies->traits[t->slots[index]].bounds;
}

/* The body's `pos`, were it to stay where it is. */
static inline vec agent_position(const tick *t, uint32_t index)
{
    return position_at(agent_bounds(t, index), t->agents[index].corner);
}

static inline uint32_t agent_of(const tick *t, uint32_t slot)
{
    uint32_t index = t->bodies->agent[slot];
    return index < t->count && t->slots[index] == slot ? index : NONE;
}

static inline uint32_t state_of(const tick *t, uint32_t slot)
{
    uint32_t index = agent_of(t, slot);
    return index == NONE ? 0 : agent_state(&t->agents[index]);
}

static inline uint64_t agent_id(const tick *t, uint32_t index)
{
    return t->bodies->id[t->slots[index]];
}

static inline figure agent_figure(const tick *t, uint32_t index)
{
    const agent *a = &t->agents[index];
    if (a->traits & HAS_PARTS)
        return body_figure(t->bodies, t->slots[index], agent_position(t, index));
    return (figure){.box = a->box, .radius = agent_radius(a), .face = face_of(a->traits)};
}

static inline rect origin_box(const tick *t, uint32_t index)
{
    const agent *a = &t->agents[index];
    return rect_moved(a->box, wide_between(a->corner, t->errands[index].origin));
}

static inline figure origin_figure(const tick *t, uint32_t index)
{
    wide back = wide_between(t->agents[index].corner, t->errands[index].origin);
    return figure_moved(agent_figure(t, index), back);
}

static inline uint32_t partner_in(const pair *p, uint32_t index)
{
    return p->a ^ p->b ^ index;
}

/* After link_pairs. New pairs may be added on the way, and are not visited. */
#define EACH_PAIR_OF(t, index, at)                                 \
    for (uint32_t at = (t)->first_pair.items[index]; (at) != NONE; \
         (at) = (t)->links.items[at].next[(t)->pairs.items[at].b == (index)])

/* In the list of awake bodies, beside the slot. */
#define AWAKE_UNSURE 0x80000000U

/* ---- lanes.c ---- */

typedef void lane_job(lane *l, size_t from, size_t until);

#define LANE_KERNEL(name) AVX2_TWIN(name, (lane * l, size_t from, size_t until), (l, from, until))
#define run_kernel(t, count, name) run_on_lanes((t), (count), KERNEL(name, (t)->settings->portable))

void tick_start(tick *t);
void tick_free(tick *t);
bool tick_in_trouble(tick *t);

/* Shares out [0, count) in order, if each lane would get enough to be worth waking. */
void run_on_lanes(tick *t, size_t count, lane_job *job);
unsigned lanes_for(const tick *t, size_t count);

/* The same with so many lanes, for a job whose work is not measured by its range. */
void run_in_parts(tick *t, unsigned count_of_lanes, size_t count, lane_job *job);

static inline unsigned lanes_in_use(const tick *t)
{
    return t->lane_count;
}

/* False if there is nothing to sort, or no room to. */
static inline bool start_sorting(tick *t, size_t count)
{
    if (count > 0 && !sorter_start(t->sorter, count))
        t->trouble = SHORT_OF_MEMORY;
    return count > 0 && !t->trouble;
}

void events_sort(event_list *events);
bool event_precedes(const event *a, const event *b);

static inline collide_velocity velocity_plus(collide_velocity v, real change)
{
    const double limit = COLLIDE_MAX_VELOCITY;
    return (collide_velocity){greater(-limit, lesser(v.x + change.x, limit)) + 0.0,
                              greater(-limit, lesser(v.y + change.y, limit)) + 0.0};
}

static inline bool velocity_equal(collide_velocity a, collide_velocity b)
{
    return a.x == b.x && a.y == b.y;
}

#endif
