/* A row is an island whose actors are pressed together along one axis only. Passes would need ever
 * longer to carry a push along it, so it is solved exactly, by pooling adjacent violators: actors
 * that overlap are joined into flush runs, and each run keeps its centre of mass as far as walls
 * allow. Nothing moves until the whole row is known.
 *
 * Solid actors are walls to a row. If that leaves it no room, some have followed its members into
 * their places. It is then solved again with them in it, and they give up as little of their own
 * moves as will do. */
#include "service/core/step/move/blocks.h"
#include "service/core/step/move/move.h"
#include "service/core/step/push/solver.h"

enum { MAX_LINKS = MAX_ROW * (MAX_ROW - 1) / 2 };
_Static_assert(MAX_ROW <= 32, "a row's members are bits of one word");

/* Far beyond any move, and exact in a double. */
static const int64_t UNBOUNDED = (int64_t)1 << 40;

/* So much more than any other mass that only walls and other solid actors move a solid one. */
static const double SOLID_MASS = COLLIDE_MAX_MASS * 0x1p64;

typedef struct row_member {
    uint32_t index;
    int64_t least, most;  /* the shifts that walls are known to allow */
    int64_t shift, tried; /* `tried` is the last shift that was checked for things in the way */
    uint32_t linked_to;   /* a bit for each member */
    bool has_loose_pairs; /* may have some that are not links */
    uint32_t run;
    int64_t offset; /* from its run's shift */
} row_member;

/* `ahead` is on the positive side of `behind`. The gap is negative if they overlap. */
typedef struct row_link {
    uint32_t behind, ahead;
    uint32_t pair;
    int64_t gap;
} row_link;

typedef struct run {
    double mass, moment;
    int64_t least, most;
    double shift;
} run;

typedef struct row {
    solver *solver;
    step *step;
    unsigned axis;  /* 0, or SIDE_ALONG_Y */
    uint32_t kinds; /* of the pairs that may be links: PAIR_PUSHES, and perhaps PAIR_BLOCKS */
    uint32_t count, linked, link_count;
    row_member members[MAX_ROW + 1]; /* the last stands for all others, and has no shift */
    run runs[MAX_ROW];
    row_link links[MAX_LINKS];
} row;

static vec2l along_row(const row *r, int64_t steps)
{
    const int64_t y = steps & -(int64_t)(r->axis != 0);
    return (vec2l){steps - y, y};
}

static int64_t way_back(const row *r, uint32_t index)
{
    const vec2l back = offset_to(r->step, index, base_of(r->step, index));
    return r->axis ? back.y : back.x;
}

static bool is_along_row(const row *r, vec2d normal)
{
    return (r->axis ? normal.x : normal.y) == 0;
}

/* ---- Who is in it. These return false if it turns out to be no row. ---- */

/* MAX_ROW if it is none. */
static inline uint32_t find_member(const row *r, uint32_t index)
{
    return r->solver->place_in_row[index] ^ MAX_ROW;
}

static inline bool is_linked(const row *r, uint32_t member, const pair *p)
{
    return (uint64_t)r->members[member].linked_to >>
               find_member(r, partner_in(p, r->members[member].index)) &
           1;
}

/* MAX_ROW if there is no room. */
static inline uint32_t join(row *r, uint32_t index)
{
    if (find_member(r, index) == MAX_ROW && r->count < MAX_ROW) {
        r->solver->place_in_row[index] = (uint8_t)(r->count ^ MAX_ROW);
        r->members[r->count++] = (row_member){index, .least = -UNBOUNDED, .most = UNBOUNDED};
    }
    return find_member(r, index);
}

/* The pair's `a` is pushed toward `side`. */
static inline bool add_link(row *r, uint32_t at, unsigned side, int64_t depth)
{
    const pair *p = pair_at(r->step, at);
    const uint32_t a = join(r, p->a);
    const uint32_t b = join(r, p->b);
    if ((side & SIDE_ALONG_Y) != r->axis || a == MAX_ROW || b == MAX_ROW)
        return false;
    r->members[a].linked_to |= 1U << b;
    r->members[b].linked_to |= 1U << a;
    const uint32_t swap = (a ^ b) & -(uint32_t)(side >= SIDE_POSITIVE);
    r->links[r->link_count++] = (row_link){a ^ swap, b ^ swap, at, -depth};
    return true;
}

static bool add_link_by_normal(row *r, uint32_t at, vec2d normal, double depth)
{
    return is_along_row(r, normal) && add_link(r, at, side_of(normal), round_up(depth));
}

static bool is_of_row(const row *r, const pair *p)
{
    return p->flags & r->kinds && !(p->flags & PAIR_STACKED);
}

static bool has_parts(const step *s, const pair *p)
{
    return (body_of(s, p->a)->flags | body_of(s, p->b)->flags) & SHAPE_IS_COMPOUND;
}

/* Boxes that are end to end are taken in at once, which saves solving the row again for each. */
static bool link_if_flush(row *r, uint32_t at)
{
    const awake_body *a = body_of(r->step, pair_at(r->step, at)->a);
    const awake_body *b = body_of(r->step, pair_at(r->step, at)->b);
    const minkowski m = minkowski_of_boxes(a->box, b->box);
    if (!(a->flags & b->flags & SHAPE_IS_BOX) || minkowski_bounds_gap(&m) != 0 ||
        !minkowski_touches(&m))
        return true;
    vec2d normal;
    minkowski_depth(&m, &normal);
    return !is_along_row(r, normal) || add_link(r, at, side_of(normal), 0);
}

static inline bool link_if_pressed(row *r, uint32_t at)
{
    const step *s = r->step;
    const pair *p = pair_at(s, at);
    if ((p->flags & (BOXES_THAT_MET | PAIR_SHAPES)) == BOXES_THAT_MET) {
        const quad exits =
            quad_entries(quad_load(&body_of(s, p->b)->box), quad_load(&body_of(s, p->a)->box));
        return add_link(r, at, pair_side(p), exits[pair_side(p)]);
    }
    if (p->flags & PAIR_PUSHES) {
        pair copy = *p;
        const double depth =
            pair_depth(s, &copy, entry_for(r->solver->is_jostled, s->pairs.list.items, at), false);
        if (copy.flags & PAIR_MET)
            return !has_parts(s, p) && add_link_by_normal(r, at, pair_normal(&copy), depth);
    }
    r->members[r->linked].has_loose_pairs = true;
    return link_if_flush(r, at);
}

static bool link_new_members(row *r)
{
    step *s = r->step;
    for (; r->linked < r->count; r->linked++) {
        const uint32_t index = r->members[r->linked].index;
        pairs_wake(s, index);
        stacks_find(s);
        EACH_PAIR_OF (s, index, at) {
            if (is_of_row(r, pair_at(s, at)) && !is_linked(r, r->linked, pair_at(s, at)) &&
                !link_if_pressed(r, at))
                return false;
        }
    }
    return !worker_failed(s->workers);
}

/* ---- Solving ---- */

static void place_run(run *joined)
{
    joined->shift =
        max_d((double)joined->least, min_d(joined->moment / joined->mass, (double)joined->most));
}

static double exact_shift(const row *r, uint32_t member)
{
    return r->runs[r->members[member].run].shift + (double)r->members[member].offset;
}

/* Of the links that press on a run from behind, the deepest. NULL if none overlaps. */
static const row_link *deepest_link_into(const row *r, uint32_t member, const uint32_t *rank)
{
    const uint32_t into = r->members[member].run;
    const row_link *deepest = NULL;
    double most = 0;
    uint16_t entering[MAX_LINKS];
    uint32_t count = 0;
    for (uint32_t at = 0; at < r->link_count; at++) {
        entering[count] = (uint16_t)at;
        count += (r->members[r->links[at].ahead].run == into) &
                 (r->members[r->links[at].behind].run != into);
    }
    for (uint32_t i = 0; i < count; i++) {
        const row_link *l = &r->links[entering[i]];
        const double depth = exact_shift(r, l->behind) - exact_shift(r, l->ahead) - (double)l->gap;
        if (depth > most || (depth == most && deepest &&
                             rank[l->behind] * MAX_ROW + rank[l->ahead] >
                                 rank[deepest->behind] * MAX_ROW + rank[deepest->ahead])) {
            most = depth;
            deepest = l;
        }
    }
    return deepest;
}

/* By where their centres were before they moved, since the passes may have mixed them up. */
__attribute__((always_inline)) static inline void order_members(const row *r, uint32_t *order,
                                                                uint32_t *rank)
{
    const step *s = r->step;
    int64_t centres[MAX_ROW];
    for (uint32_t i = 0; i < r->count; i++) {
        const uint32_t index = r->members[i].index;
        const aabb box = body_of(s, index)->box;
        centres[i] = r->axis ? 2 * (int64_t)base_of(s, index).y + aabb_height(box)
                             : 2 * (int64_t)base_of(s, index).x + aabb_width(box);
        uint32_t at = i;
        for (; at > 0; at--) {
            const uint32_t before = order[at - 1];
            if (centres[before] != centres[i]
                    ? centres[before] < centres[i]
                    : id_of(s, r->members[before].index) < id_of(s, index))
                break;
            order[at] = before;
        }
        order[at] = i;
    }
    for (uint32_t at = 0; at < r->count; at++)
        rank[order[at]] = at;
}

/* False if walls leave the joined run no room. */
static bool join_runs(row *r, const row_link *l)
{
    const row_member behind = r->members[l->behind];
    const row_member ahead = r->members[l->ahead];
    const int64_t offset = behind.offset - l->gap - ahead.offset;
    for (row_member *m = r->members; m < r->members + r->count; m++) {
        const int64_t joins = -(int64_t)(m->run == ahead.run);
        m->run ^= (ahead.run ^ behind.run) & (uint32_t)joins;
        m->offset += offset & joins;
    }
    run *kept = &r->runs[behind.run];
    const run *added = &r->runs[ahead.run];
    kept->mass += added->mass;
    kept->moment += added->moment - added->mass * (double)offset;
    kept->least = max_l(kept->least, added->least - offset);
    kept->most = min_l(kept->most, added->most - offset);
    place_run(kept);
    return kept->least <= kept->most;
}

/* A solid member is never displaced. It only gives up some of its own move. */
static void weigh_solids(row *r)
{
    for (uint32_t i = 0; i < r->count; i++) {
        if (!(body_of(r->step, r->members[i].index)->flags & IS_SOLID))
            continue;
        const int64_t back = way_back(r, r->members[i].index);
        r->runs[i].mass = SOLID_MASS;
        r->runs[i].least = max_l(r->runs[i].least, min_l(back, 0));
        r->runs[i].most = min_l(r->runs[i].most, max_l(back, 0));
    }
}

static bool solve(row *r)
{
    int64_t travelled = 0;
    for (uint32_t i = 0; i < r->count; i++) {
        row_member *m = &r->members[i];
        travelled -= way_back(r, m->index);
        m->run = i;
        m->offset = 0;
        r->runs[i] = (run){definition_of(r->step, m->index)->body.mass, 0, m->least, m->most, 0};
    }
    if (r->kinds & PAIR_BLOCKS)
        weigh_solids(r);
    uint32_t order[MAX_ROW];
    uint32_t rank[MAX_ROW];
    order_members(r, order, rank);
    for (uint32_t at = 0; at < r->count; at++) {
        for (const row_link *l; (l = deepest_link_into(r, order[at], rank));) {
            if (!join_runs(r, l))
                return false;
        }
    }

    /* Half a step goes the way that the row is being pushed. */
    for (row_member *m = r->members; m < r->members + r->count; m++) {
        const double exact = r->runs[m->run].shift;
        m->shift = m->offset + (travelled > 0 ? round_down(exact + 0.5) : round_up(exact - 0.5));
    }
    return true;
}

/* ---- What the solution would run into ---- */

/* Returns whether a wall allows less than its shift. A slope does not, as it slides up that. */
static bool meet_walls(const row *r, row_member *m)
{
    step *s = r->step;
    const uint32_t state = body_of(s, m->index)->state;
    impact first = {.normal = side_normal(r->axis)};
    int64_t walked;
    if (try_walking_push(s->workers, m->index, along_row(r, m->shift), &walked)) {
        if (walked >= abs_l(m->shift))
            return false;
        first.share = (double)walked / (double)abs_l(m->shift);
    } else if (!(state & IS_STUCK)) {
        const collider self = collider_of(s, m->index);
        const swept_aabb swept = {self.whole.box, along_row(r, m->shift)};
        if (!find_blocks(s->workers, &self, swept.move,
                         blockers_along(s->workers, m->index, &swept, true), &first) ||
            !is_along_row(r, s->workers->blocks.items[0].normal))
            return false;
    }
    const int64_t room = round_nearest((double)m->shift * first.share);
    *(m->shift > 0 ? &m->most : &m->least) = room;
    return room != m->shift;
}

/* Links a pair that the shifts would bring together. */
static bool meet_actor(row *r, uint32_t at)
{
    const pair *p = pair_at(r->step, at);
    const uint32_t a = find_member(r, p->a);
    const uint32_t b = find_member(r, p->b);
    const vec2l move = along_row(r, r->members[a].shift - r->members[b].shift);
    minkowski m = minkowski_of_boxes(body_of(r->step, p->a)->box, body_of(r->step, p->b)->box);
    if (!minkowski_is_approached(&m, move, -1))
        return true;
    if (has_parts(r->step, p))
        return false;
    m = minkowski_of_pair(r->step, p);
    impact found;
    return !minkowski_meet(&m, &(meet_query){.to = vec2d_of(move), .rule = MEET_DEEPEN}, &found) ||
           add_link_by_normal(r, at, found.normal, minkowski_clearance(&m, found.normal));
}

/* A solid actor that may be in the row is no wall to it. */
static bool meet_walls_but_not_solids(const row *r, row_member *m)
{
    step *s = r->step;
    exempt_riders(s, m->index, along_row(r, m->shift));
    EACH_PAIR_OF (s, m->index, at)
        pair_at(s, at)->flags |= is_of_row(r, pair_at(s, at)) ? PAIR_EXEMPT : 0;
    const bool is_stopped = meet_walls(r, m);
    end_exemptions(s, m->index);
    return is_stopped;
}

typedef enum verdict { IS_SOLVED, HAS_GROWN, HAS_NO_ROOM, IS_NO_ROW } verdict;

/* Walls come first, since a row that they stop reaches nobody further on. */
static verdict check_solution(row *r)
{
    step *s = r->step;
    const uint32_t count = r->count;
    const uint32_t links = r->link_count;
    bool is_stopped = false;
    for (row_member *m = r->members; m < r->members + count; m++) {
        if (m->shift == 0 || m->shift == m->tried)
            continue;
        m->tried = m->shift;
        if (is_surely_clear(s, m->index, along_row(r, m->shift)))
            continue;
        m->has_loose_pairs = true;
        pairs_widen(s, m->index,
                    swept_bounds((swept_aabb){body_of(s, m->index)->box, along_row(r, m->shift)}));
        is_stopped |= body_of(s, m->index)->state & NEAR_SOLID ? meet_walls_but_not_solids(r, m)
                                                               : meet_walls(r, m);
    }
    if (is_stopped)
        return HAS_GROWN;
    stacks_find(s);
    for (uint32_t i = 0; i < count; i++) {
        if (r->members[i].shift == 0 || !r->members[i].has_loose_pairs)
            continue;
        EACH_PAIR_OF (s, r->members[i].index, at) {
            if (is_of_row(r, pair_at(s, at)) && !is_linked(r, i, pair_at(s, at)) &&
                !meet_actor(r, at))
                return IS_NO_ROW;
        }
    }
    return r->link_count > links ? HAS_GROWN : IS_SOLVED;
}

/* Those of one run have pushed each other, even if later passes part them again. */
static void note_touches(const row *r)
{
    for (const row_link *l = r->links; l < r->links + r->link_count; l++) {
        const row_member *ahead = &r->members[l->ahead];
        const row_member *behind = &r->members[l->behind];
        if (ahead->run == behind->run && behind->shift - ahead->shift == l->gap)
            pair_touch(pair_at(r->step, l->pair), ahead->index,
                       side_normal(r->axis + SIDE_POSITIVE));
    }
}

/* One that is pressed against a wall is asked for a step more, which gives it its hit. */
__attribute__((always_inline)) static inline void shift_member(const row *r, const row_member *m)
{
    step *s = r->step;
    const run *own = &r->runs[m->run];
    const double wanted = own->moment / own->mass;
    const int64_t pressing = (m->shift == m->most && wanted > own->shift) -
                             (m->shift == m->least && wanted < own->shift);
    awake_body *b = body_of(s, m->index);
    jostle(r->solver, m->index);
    if (m->shift + pressing != 0)
        b->held |= push_actor(s->workers, m->index, along_row(r, m->shift + pressing));

    /* The passes may have left it past its neighbour, so its way here says nothing of sides. */
    b->from = b->corner;
}

/* Front first, as they block each other. Each that was held back then has its hit. */
static void shift_among_solids(const row *r)
{
    uint32_t order[MAX_ROW];
    uint32_t rank[MAX_ROW];
    order_members(r, order, rank);
    for (uint32_t at = 0; at < r->count; at++) {
        if (r->members[order[at]].shift < 0)
            shift_member(r, &r->members[order[at]]);
    }
    for (uint32_t at = r->count; at-- > 0;) {
        if (r->members[order[at]].shift >= 0)
            shift_member(r, &r->members[order[at]]);
    }
    for (const row_link *l = r->links; l < r->links + r->link_count; l++) {
        const row_member *ahead = &r->members[l->ahead];
        const row_member *behind = &r->members[l->behind];
        if (pair_at(r->step, l->pair)->flags & PAIR_BLOCKS && behind->shift != 0 &&
            behind->shift - ahead->shift == l->gap)
            push_actor(r->step->workers, behind->shift < 0 ? behind->index : ahead->index,
                       along_row(r, behind->shift < 0 ? 1 : -1));
    }
}

static verdict solve_row_of(solver *all, uint32_t first, unsigned axis, uint32_t kinds)
{
    row r;
    r.solver = all;
    r.step = all->step;
    r.axis = axis;
    r.kinds = kinds;
    r.count = r.linked = r.link_count = 0;
    r.members[MAX_ROW].shift = 0;
    join(&r, first);

    /* Each round adds a link or finds a wall, and a member has a wall on each side at most. */
    verdict found = HAS_GROWN;
    while (found == HAS_GROWN)
        found = !link_new_members(&r) ? IS_NO_ROW : solve(&r) ? check_solution(&r) : HAS_NO_ROOM;
    if (found == IS_SOLVED) {
        note_touches(&r);
        if (kinds & PAIR_BLOCKS) {
            shift_among_solids(&r);
        } else {
            for (const row_member *m = r.members; m < r.members + r.count; m++)
                shift_member(&r, m);
        }
        pairs_widen_requested(r.step);
    }
    for (uint32_t i = 0; i < r.count; i++)
        all->place_in_row[r.members[i].index] = 0;
    return found;
}

void solve_row(solver *all, uint32_t first, unsigned axis)
{
    if (solve_row_of(all, first, axis, PAIR_PUSHES) == HAS_NO_ROOM &&
        all->step->pairs.kinds & PAIR_BLOCKS)
        solve_row_of(all, first, axis, PAIR_PUSHES | PAIR_BLOCKS);
}
