#include "tests/core/referee.h"

#include <math.h>
#include <string.h>

#include "proto/model/bounds.h"
#include "proto/model/hash.h"

/* For anything that starts with an id. */
static int compare_ids(const void *a, const void *b)
{
    uint64_t x = *(const uint64_t *)a, y = *(const uint64_t *)b;
    return (x > y) - (x < y);
}

static int compare_pairs(const void *left, const void *right)
{
    const collide_contact *x = left, *y = right;
    return x->a != y->a ? compare_ids(&x->a, &y->a) : compare_ids(&x->b, &y->b);
}

#define find_id(list, id)                                                                         \
    ((list).count ? bsearch(&(id), (list).items, (list).count, sizeof *(list).items, compare_ids) \
                  : NULL)

figure *find_figure(const frame *f, uint64_t id)
{
    return find_id(f->figures, id);
}

bool lists_id(collide_ids sorted, uint64_t id)
{
    return find_id(sorted, id) != NULL;
}

const collide_contact *find_contact(const collide_contact *sorted, size_t count, uint64_t a,
                                    uint64_t b)
{
    collide_contact key = {.a = a < b ? a : b, .b = a < b ? b : a};
    return count ? bsearch(&key, sorted, count, sizeof key, compare_pairs) : NULL;
}

const collide_contact *contact_before(const referee *r, const figure *a, const figure *b)
{
    if (a->is_new || b->is_new)
        return NULL;
    return find_contact(r->before->contacts.items, r->before->contacts.count, a->body.id,
                        b->body.id);
}

const collide_contact *contact_now(const referee *r, uint64_t a, uint64_t b)
{
    return find_contact(r->now->contacts.items, r->now->contacts.count, a, b);
}

static bool passes(const collide_body *body)
{
    return collide_response_of(body->kind, body->response) == COLLIDE_PASS;
}

static bool is_ground(const collide_body *body)
{
    return body->kind == COLLIDE_WALL || body->kind == COLLIDE_PLATFORM;
}

bool blocks(const collide_body *obstacle, const collide_body *mover)
{
    if (mover->kind == COLLIDE_WALL || mover->kind == COLLIDE_SENSOR || passes(mover))
        return false;
    if (obstacle->kind == COLLIDE_WALL)
        return true;
    if (mover->kind == COLLIDE_PLATFORM)
        return false;
    if (obstacle->kind == COLLIDE_PLATFORM)
        return true;
    if (obstacle->kind == COLLIDE_PROJECTILE || obstacle->ghost || mover->ghost)
        return false;
    if (obstacle->kind == COLLIDE_SENSOR)
        return mover->kind == COLLIDE_PROJECTILE && mover->stopped_by & obstacle->layer;
    return mover->kind == COLLIDE_PROJECTILE ||
           ((obstacle->solid || mover->solid) && !passes(obstacle));
}

bool push_each_other(const collide_body *a, const collide_body *b)
{
    return a->kind == COLLIDE_ACTOR && b->kind == COLLIDE_ACTOR && !a->ghost && !b->ghost &&
           !passes(a) && !passes(b);
}

bool ignore_each_other(const collide_body *a, const collide_body *b)
{
    bool family = a->parent == b->id || b->parent == a->id ||
                  (a->parent == b->parent && a->parent != COLLIDE_NO_ID);
    return !a->enabled || !b->enabled || !(a->layer & b->mask) || !(b->layer & a->mask) ||
           (a->group && a->group == b->group) || family ||
           (is_ground(a) && is_ground(b) && !blocks(a, b) && !blocks(b, a));
}

point path_corner(const figure *f, size_t index, double *time)
{
    if (index == 0 || index > f->knots.count) {
        *time = index ? COLLIDE_ONE : 0;
        return index ? f->end : f->start;
    }
    *time = f->knots.items[index - 1].time;
    return point_of(f->knots.items[index - 1].pos);
}

point place_on_path(const figure *f, double time)
{
    double from_time, to_time;
    point from = path_corner(f, 0, &from_time);
    for (size_t i = 1; i <= f->knots.count + 1; i++) {
        point to = path_corner(f, i, &to_time);
        if (time < to_time)
            return along(from, to, (time - from_time) / (to_time - from_time));
        from = to;
        from_time = to_time;
    }
    return from;
}

/* In steps for each millionth of the tick. */
static double top_speed(const figure *f)
{
    double top = 0, from_time, to_time;
    for (size_t i = 0; i <= f->knots.count; i++) {
        point from = path_corner(f, i, &from_time);
        point leg = minus(path_corner(f, i + 1, &to_time), from);
        top = larger(top, (fabs(leg.x) + fabs(leg.y)) / larger(to_time - from_time, 1));
    }
    return top;
}

double stop_short_by(const figure *f)
{
    /* A walker stops at its last whole step across, however far up the next would take it. The tip
     * of a wedge, or a slanted gap that a body only just fits, may have no free whole step in it.
     * A chain fits wedges of any thinness. */
    const double in_a_wedge = is_chain(f) ? INFINITY : 16;
    if (f->hits && f->body.response == COLLIDE_WALK)
        return larger(tan(f->body.max_slope * M_PI / 180), f->hits > 1 ? in_a_wedge : 0);
    return f->hits > 1 && (f->hit_a_slant || !f->outline.is_upright) ? in_a_wedge : 0;
}

double nearest_on_paths(const figure *a, const figure *b, double *error)
{
    /* A circle stops up to two steps short, and each path's corners are rounded by up to a step. */
    *error = 1 + path_error(a) + path_error(b) + 2 * (top_speed(a) + top_speed(b));
    const double limit = *error + stop_short_by(a) + stop_short_by(b);
    double least = INFINITY, a_time, b_time;
    point from = minus(b->start, a->start);
    for (size_t i = 1, j = 1; i <= a->knots.count + 1 && j <= b->knots.count + 1;) {
        point a_at = path_corner(a, i, &a_time), b_at = path_corner(b, j, &b_time);
        if (a_time < b_time)
            b_at = place_on_path(b, a_time);
        if (b_time < a_time)
            a_at = place_on_path(a, b_time);
        i += a_time <= b_time;
        j += b_time <= a_time;
        point to = minus(b_at, a_at);
        least = smaller(least, outline_swept_gap(&a->outline, &b->outline, from, to, limit));
        from = to;
    }
    return least;
}

bool may_be_nudged(const figure *f)
{
    return f->body.kind == COLLIDE_ACTOR && f->body.nudge > 0;
}

double path_error(const figure *f)
{
    /* Corners are rounded. A walker's path keeps only so many, and leaves out slight ones. */
    const bool walks = f->body.response == COLLIDE_WALK;
    if (walks && f->knots.count + 2 >= MAX_GROUND_LEGS)
        return INFINITY;
    return 1.5 + walks + f->chord_error + (may_be_nudged(f) ? f->body.nudge + 1 : 0);
}

/* ---- Reading a tick ---- */

static void read_path(const referee *r, figure *f)
{
    uint64_t id = f->body.id;
    const figure *before = find_figure(r->before, id);
    const collide_body *spawned = find_id(r->outcome->spawned, id);
    const collide_body *changed = find_id(r->outcome->changed, id);
    expect(r->failure, spawned || before, "body %" PRIu64 " is there but was not spawned", id);
    f->is_new = spawned || !before;
    f->edited = spawned ? *spawned : changed ? *changed : before ? before->body : f->body;
    f->start = f->is_new ? point_of(f->edited.world_pos) : before->end;
    f->end = point_of(f->body.world_pos);
}

static void read_knots(referee *r)
{
    for (size_t i = 0; i < r->outcome->knots.count; i++) {
        collide_knot knot = r->outcome->knots.items[i];
        figure *f = find_figure(r->now, knot.id);
        int32_t earliest = f && f->knots.count ? f->knots.items[f->knots.count - 1].time : 0;
        if (!f || knot.time < earliest || knot.time > COLLIDE_ONE) {
            violate(r->failure, "a knot of body %" PRIu64 " is out of place", knot.id);
        } else if (knot.time == 0 && !f->jumped) {
            f->jumped = true;
            f->start = point_of(knot.pos);
        } else {
            push_or_abort(&f->knots, knot);
        }
    }
}

static void read_commands(referee *r, const turn *t)
{
    figure *f;
    /* `changed` hides a teleport that the tick's movement undid. */
    for (size_t i = 0; i < t->set.count; i++) {
        const collide_change *set = &t->set.items[i];
        if ((f = find_figure(r->now, set->body.id)) && set->fields & COLLIDE_FIELD_POS &&
            f->body.parent == COLLIDE_NO_ID && set->body.parent == COLLIDE_NO_ID)
            f->edited.world_pos = set->body.pos;
    }
    for (size_t i = 0; i < t->move.count; i++) {
        if ((f = find_figure(r->now, t->move.items[i].id))) {
            f->move.x += t->move.items[i].x;
            f->move.y += t->move.items[i].y;
        }
    }
    for (size_t i = 0; i < t->push.count; i++)
        if ((f = find_figure(r->now, t->push.items[i].id)))
            f->pushed = true;
    for (size_t i = 0; i < t->drop_through.count; i++)
        if ((f = find_figure(r->now, t->drop_through.items[i])))
            f->dropping = true;
    for (size_t i = 0; i < r->outcome->hits.count; i++) {
        const collide_hit *hit = &r->outcome->hits.items[i];
        if ((f = find_figure(r->now, hit->id))) {
            f->hits++;
            f->hit_a_slant |= hit->normal.x != 0 && hit->normal.y != 0;
        }
    }
}

static void count_pushers(referee *r, const collide_contact *contacts, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        figure *a = find_figure(r->now, contacts[i].a), *b = find_figure(r->now, contacts[i].b);
        if (!a || !b)
            continue;
        bool both = push_each_other(&a->body, &b->body);
        a->pushers += both || (a->body.kind == COLLIDE_ACTOR && b->body.kind == COLLIDE_PLATFORM);
        b->pushers += both || (b->body.kind == COLLIDE_ACTOR && a->body.kind == COLLIDE_PLATFORM);
    }
}

static void measure_sweep(figure *f)
{
    double time;
    piece path = piece_at(f->start);
    for (size_t i = 1; i <= f->knots.count + 1; i++) {
        point at = path_corner(f, i, &time);
        bounds_include(&path, &(piece){.least = at, .most = at});
    }
    const piece *own = &f->outline.bounds;
    f->swept.least = (point){path.least.x + own->least.x, path.least.y + own->least.y};
    f->swept.most = (point){path.most.x + own->most.x, path.most.y + own->most.y};
}

/* A walker's path goes round a curve by chords. */
static void allow_for_chords(frame *all)
{
    double largest = 0;
    for (size_t i = 0; i < all->figures.count; i++)
        largest = larger(largest, all->figures.items[i].body.shape.radius);
    for (size_t i = 0; i < all->figures.count; i++) {
        figure *f = &all->figures.items[i];
        if (f->body.response == COLLIDE_WALK)
            f->chord_error = (f->body.shape.radius + largest) / 128;
    }
}

static void clear_frame(frame *f)
{
    for (size_t i = 0; i < f->figures.count; i++) {
        outline_free(&f->figures.items[i].outline);
        array_free(&f->figures.items[i].knots);
    }
    f->figures.count = f->contacts.count = 0;
}

/* Returns the hash that the state should have. */
static uint64_t read_state(referee *r)
{
    uint64_t hash = HASH_EMPTY_WORLD;
    collide_ids ids;
    CHECK(collide_world_ids(r->world, &ids, NULL) == COLLIDE_OK);
    for (size_t i = 0; i < ids.count; i++) {
        figure f = {.crushed = lists_id(r->outcome->crushed, ids.items[i]),
                    .at_edge = lists_id(r->outcome->at_edge, ids.items[i])};
        CHECK(collide_world_body(r->world, ids.items[i], &f.body));
        hash += hash_body(&f.body, r->outcome->tick);
        outline_of(&f.outline, &f.body);
        read_path(r, &f);
        push_or_abort(&r->now->figures, f);
    }
    collide_contacts open;
    CHECK(collide_world_contacts(r->world, &open, NULL) == COLLIDE_OK);
    for (size_t i = 0; i < open.count; i++) {
        hash += hash_contact(open.items[i].a, open.items[i].b, open.items[i].since);
        push_or_abort(&r->now->contacts, open.items[i]);
    }
    return hash;
}

static void read_tick(referee *r, const turn *t)
{
    r->before = frame_at(r, r->outcome->tick - 1);
    r->now = frame_at(r, r->outcome->tick);
    clear_frame(r->now);
    uint64_t hash = read_state(r);
    expect(r->failure, hash == r->outcome->hash && hash == collide_world_hash(r->world),
           "the hash is not the sum over bodies and contacts");
    read_knots(r);
    read_commands(r, t);
    allow_for_chords(r->now);
    count_pushers(r, r->now->contacts.items, r->now->contacts.count);
    count_pushers(r, r->outcome->end.items, r->outcome->end.count);
    for (size_t i = 0; i < r->now->figures.count; i++)
        measure_sweep(&r->now->figures.items[i]);
}

/* ---- Judging it ---- */

static bool came_near(const figure *a, const figure *b)
{
    enum { MARGIN = 4 };
    return a->swept.least.x <= b->swept.most.x + MARGIN &&
           b->swept.least.x <= a->swept.most.x + MARGIN &&
           a->swept.least.y <= b->swept.most.y + MARGIN &&
           b->swept.least.y <= a->swept.most.y + MARGIN;
}

static void check_pair(referee *r, const figure *a, const figure *b)
{
    check_contact(r, a, b);
    if (ignore_each_other(&a->body, &b->body))
        return;
    if (blocks(&a->body, &b->body))
        check_blocking(r, a, b);
    if (blocks(&b->body, &a->body))
        check_blocking(r, b, a);
    if (push_each_other(&a->body, &b->body))
        check_parting(r, a, b);
}

static void check_tick(referee *r, const turn *t)
{
    const figure *figures = r->now->figures.items;
    size_t count = r->now->figures.count;
    check_lifecycle(r);
    if (!r->failure->rule)
        check_ground(r);
    for (size_t i = 0; i < count && !r->failure->rule; i++) {
        for (size_t j = i + 1; j < count; j++)
            if (came_near(&figures[i], &figures[j]))
                check_pair(r, &figures[i], &figures[j]);
    }
    for (size_t i = 0; i < r->now->contacts.count && !r->failure->rule; i++) {
        const figure *a = find_figure(r->now, r->now->contacts.items[i].a);
        const figure *b = find_figure(r->now, r->now->contacts.items[i].b);
        if (!came_near(a, b))
            check_contact(r, a, b);
    }
    for (size_t i = 0; i < count; i++)
        check_motion(r, &figures[i]);
    for (size_t i = 0; i < t->queries.count; i++)
        check_query(r, &t->queries.items[i]);
}

void referee_match(const match *m, failure *f)
{
    collide_outcome outcome;
    referee r = {.world = world_or_abort(&m->settings),
                 .down = m->settings.down,
                 .failure = f,
                 .outcome = &outcome};
    turn t = {0};
    while (!f->rule && f->tick < m->ticks) {
        turn_read(&t, m, ++f->tick);
        if (!step_or_fail(r.world, &t, &outcome, f))
            break;
        read_tick(&r, &t);
        check_tick(&r, &t);
    }
    for (size_t i = 0; i < COUNT_OF(r.frames); i++) {
        clear_frame(&r.frames[i]);
        array_free(&r.frames[i].figures);
        array_free(&r.frames[i].contacts);
    }
    turn_free(&t);
    collide_world_destroy(r.world);
}
