#include "tests/core/changed_rules.h"

#include <math.h>

#include "proto/model/ids.h"
#include "tests/core/digest.h"
#include "tests/core/geometry.h"
#include "tests/core/match.h"

enum { TOUCHING = 2 }; /* steps */

/* The bodies of one sort that a body meets. */
typedef struct others {
    unsigned count; /* stops at two */
    uint64_t first;
} others;

typedef struct member {
    collide_body body;
    piece path;          /* bounds of its `pos` in this tick, under either rules */
    point began, placed; /* before the edits, and by them */
    outline outline;
    others actors, barriers, platforms;
    bool may_differ;
} member;

/* A contact or a hit under either rules, or a contact that was open as the tick began. */
typedef struct meeting {
    member *self, *other;
    collide_vec normal;
    bool overlaps;
} meeting;

typedef struct survey {
    const two_ticks *ticks;
    collide_direction down;
    ARRAY(member) members;   /* by id */
    ARRAY(meeting) meetings; /* each is there both ways round */
} survey;

/* NULL if it was despawned. */
static member *member_of(const survey *s, uint64_t id)
{
    member *found;
    return items_between(&found, s->members.items, s->members.count, sizeof *found, id, id + 1)
               ? found
               : NULL;
}

static bool is(const member *m, collide_kind kind)
{
    return m->body.kind == kind;
}

static bool is_barrier(const member *m)
{
    return is(m, COLLIDE_WALL) || is(m, COLLIDE_PLATFORM);
}

static bool is_circle(const member *m)
{
    return m->body.shape.type == COLLIDE_CIRCLE;
}

static bool has_parts(const member *m)
{
    return m->body.shape.type == COLLIDE_TILES || m->body.shape.type == COLLIDE_BOXES;
}

static bool pushes_actors(const member *m)
{
    return is(m, COLLIDE_ACTOR) && !m->body.ghost && m->body.response != COLLIDE_PASS;
}

static void count_other(others *o, const member *other)
{
    if (o->count == 0)
        *o = (others){1, other->body.id};
    else if (o->first != other->body.id)
        o->count = 2;
}

static void add_meeting(survey *s, uint64_t a, uint64_t b, collide_vec normal, bool overlaps)
{
    member *pair[] = {member_of(s, a), member_of(s, b)};
    for (int i = 0; pair[0] && pair[1] && i < 2; i++) {
        member *self = pair[i], *other = pair[!i];
        push_or_abort(&s->meetings, (meeting){self, other, normal, overlaps});
        if (pushes_actors(self) && pushes_actors(other))
            count_other(&self->actors, other);
        if (is_barrier(other))
            count_other(&self->barriers, other);
        if (is(other, COLLIDE_PLATFORM))
            count_other(&self->platforms, other);
    }
}

static void add_contacts(survey *s, collide_contacts contacts)
{
    for (const collide_contact *c = contacts.items; c != array_end(&contacts); c++)
        add_meeting(s, c->a, c->b, c->normal, c->depth > 0);
}

static void add_place(survey *s, uint64_t id, point at)
{
    member *m = member_of(s, id);
    const piece place = piece_at(at);
    if (m)
        bounds_include(&m->path, &place);
}

/* Where each began, and where its `move` would take it. */
static void add_starts(survey *s, collide_bodies bodies)
{
    for (const collide_body *b = bodies.items; b != array_end(&bodies); b++) {
        const point start = point_of(b->world_pos);
        collide_intents move = s->ticks->outcomes[NEW_RULES].move;
        member *m = member_of(s, b->id);
        if (m)
            m->placed = start;
        add_place(s, b->id, start);
        if (narrow_to_id(&move, b->id) > 0)
            add_place(s, b->id,
                      plus(start, (point){(double)move.items->x / COLLIDE_FINE,
                                          (double)move.items->y / COLLIDE_FINE}));
    }
}

static survey survey_of(const two_ticks *t)
{
    survey s = {.ticks = t, .down = collide_world_settings(t->world).down};
    collide_ids ids;
    CHECK(collide_world_ids(t->world, &ids, NULL) == COLLIDE_OK);
    for (size_t i = 0; i < ids.count; i++) {
        member m = {0};
        CHECK(collide_world_body(t->world, ids.items[i], &m.body));
        outline_of(&m.outline, &m.body);
        m.placed = point_of(m.body.world_pos);
        m.path = piece_at(point_of(m.body.world_pos));
        push_or_abort(&s.members, m);
    }
    add_starts(&s, t->bodies_before);
    for (member *m = s.members.items; m != array_end(&s.members); m++)
        m->began = m->placed;
    add_starts(&s, t->outcomes[NEW_RULES].changed);
    add_starts(&s, t->outcomes[NEW_RULES].spawned);
    add_contacts(&s, t->open_before);
    for (int rules = 0; rules < BOTH_RULES; rules++) {
        const collide_outcome *o = &t->outcomes[rules];
        add_contacts(&s, t->open_after[rules]);
        add_contacts(&s, o->begin);
        for (const collide_hit *h = o->hits.items; h != array_end(&o->hits); h++)
            add_meeting(&s, h->id, h->other, h->normal, false);
        for (const collide_knot *knot = o->knots.items; knot != array_end(&o->knots); knot++)
            add_place(&s, knot->id, point_of(knot->pos));
        for (const collide_moved *to = o->moved.items; to != array_end(&o->moved); to++)
            add_place(&s, to->id, point_of(to->pos));
    }
    return s;
}

static size_t greater(size_t a, size_t b)
{
    return a > b ? a : b;
}

/* What one list of each outcome has for the body. */
#define COUNT_IN(s, rules, list, m)                                              \
    items_between(&(const void *){NULL}, (s)->ticks->outcomes[rules].list.items, \
                  (s)->ticks->outcomes[rules].list.count,                        \
                  sizeof *(s)->ticks->outcomes[rules].list.items, (m)->body.id, (m)->body.id + 1)

#define MOST_IN(s, list, m) \
    greater(COUNT_IN(s, OLD_RULES, list, m), COUNT_IN(s, NEW_RULES, list, m))

static bool has_knot(const survey *s, const member *m, bool at_start)
{
    for (int rules = 0; rules < BOTH_RULES; rules++) {
        collide_outcome o = s->ticks->outcomes[rules];
        narrow_to_id(&o.knots, m->body.id);
        for (const collide_knot *knot = o.knots.items; knot != array_end(&o.knots); knot++)
            if ((knot->time == 0) == at_start)
                return true;
    }
    return false;
}

/* The degrees between the normal and `down`, either way. */
static double slope_of(const survey *s, collide_vec normal)
{
    const bool along_x = s->down == COLLIDE_PLUS_X || s->down == COLLIDE_MINUS_X;
    const double x = fabs((double)normal.x), y = fabs((double)normal.y);
    return (along_x ? atan2(y, x) : atan2(x, y)) * 180 / M_PI;
}

/* ---- The changes to where bodies go ---- */

/* An edit may put one in the other, which no contact shows if they have parted by the tick's end.
 */
static bool were_placed_overlapping(const member *a, const member *b)
{
    const piece bounds = difference(&a->outline.bounds, &b->outline.bounds);
    return signed_distance(&bounds, minus(b->placed, a->placed)) < 0;
}

/* A circle, a compound, a body with a `push`, one that overlaps or one that went round a corner may
 * have met the other with another normal than its contact has. */
static bool is_stack(const survey *s, const meeting *m)
{
    return s->down && pushes_actors(m->self) && pushes_actors(m->other) &&
           (slope_of(s, m->normal) < 90 || m->overlaps || m->self->body.shape.type != COLLIDE_BOX ||
            were_placed_overlapping(m->self, m->other) ||
            COUNT_IN(s, NEW_RULES, push, m->self) > 0 ||
            (m->self->body.response == COLLIDE_SLIDE_XY && has_knot(s, m->self, false)));
}

static bool sweeps_meet(const member *a, const member *b)
{
    const point ahead = minus(plus(b->path.least, b->outline.bounds.least),
                              plus(a->path.most, a->outline.bounds.most));
    const point behind = minus(plus(a->path.least, a->outline.bounds.least),
                               plus(b->path.most, b->outline.bounds.most));
    return larger(larger(ahead.x, ahead.y), larger(behind.x, behind.y)) <= TOUCHING;
}

/* One that might land on another moves after it, and its legs are rounded where they pass it. */
static bool is_blocked_near_a_floor(const survey *s, const member *m)
{
    if (!s->down || !pushes_actors(m) || MOST_IN(s, hits, m) == 0)
        return false;
    for (const member *other = s->members.items; other != array_end(&s->members); other++)
        if (other != m && pushes_actors(other) && sweeps_meet(m, other))
            return true;
    return false;
}

static bool is_row_or_crowd(const survey *s, const meeting *m)
{
    const member *self = m->self;
    return self->actors.count > 0 &&
           (self->actors.count + self->barriers.count > 1 || MOST_IN(s, at_edge, self) > 0);
}

static bool is_caught_between_boxes(const meeting *m)
{
    return pushes_actors(m->self) && pushes_actors(m->other) && m->other->body.shape.count > 1;
}

/* A wedge's second side counts from two steps away, where it has no contact yet. */
static bool is_beside_two_barriers(const survey *s, const member *m, point at)
{
    const collide_body *b = &m->body;
    const int32_t grown = 2 * (b->shape.radius + TOUCHING + 1);
    collide_query query = collide_query_default(COLLIDE_OVERLAP);
    query.pos = (collide_vec){(int32_t)at.x + b->offset.x, (int32_t)at.y + b->offset.y};
    query.size = (collide_vec){b->shape.size.x + grown, b->shape.size.y + grown};
    collide_results found;
    if (collide_world_query(s->ticks->world, &query, 1, &found, NULL) != COLLIDE_OK)
        return false;
    size_t barriers = 0;
    for (const collide_result *r = found.items; r != array_end(&found); r++)
        barriers += is_barrier(member_of(s, r->id));
    return barriers > 1;
}

/* One that began with a jump, or was just put there, may have stood on a second thing that no
 * contact names. */
static bool rides_otherwise(const survey *s, const meeting *m)
{
    if (!s->down || !is(m->self, COLLIDE_ACTOR) || !is(m->other, COLLIDE_PLATFORM))
        return false;
    return m->overlaps || m->self->barriers.count > 1 || has_knot(s, m->self, true) ||
           MOST_IN(s, crushed, m->self) > 0 ||
           ((is_circle(m->self) || is_circle(m->other)) && slope_of(s, m->normal) > 30) ||
           has_knot(s, m->other, false) || is_beside_two_barriers(s, m->self, m->self->placed);
}

static bool is_in_a_wedge(const survey *s, const meeting *m)
{
    const size_t hits = MOST_IN(s, hits, m->self);
    return (is_circle(m->self) || is_circle(m->other)) &&
           (hits > 1 ||
            (hits == 1 &&
             (m->self->barriers.count > 1 || has_parts(m->self) || has_parts(m->other) ||
              is_beside_two_barriers(s, m->self, m->self->placed) ||
              is_beside_two_barriers(s, m->self, point_of(m->self->body.world_pos)))));
}

static bool is_pushed_into_a_curve(const survey *s, const meeting *m)
{
    return is(m->self, COLLIDE_ACTOR) && m->self->platforms.count > 0 && m->normal.x != 0 &&
           m->normal.y != 0 && MOST_IN(s, hits, m->self) > 0;
}

static bool is_shot_in_a_wall(const survey *s, const member *m)
{
    return is(m, COLLIDE_PROJECTILE) && (has_knot(s, m, true) || MOST_IN(s, crushed, m) > 0);
}

/* One with no jump is where it began, even if it was put elsewhere and escaped back. */
static point escaped_to(const survey *s, int rules, const member *m)
{
    collide_outcome o = s->ticks->outcomes[rules];
    const bool jumped = narrow_to_id(&o.knots, m->body.id) > 0 && o.knots.items[0].time == 0;
    return jumped ? point_of(o.knots.items[0].pos) : m->began;
}

/* It had no straight way out, or the release took it through a barrier. A platform has moved since.
 */
static bool escapes_otherwise(const survey *s, const member *m)
{
    const point old = escaped_to(s, OLD_RULES, m), now = escaped_to(s, NEW_RULES, m);
    if (!has_knot(s, m, true) || (old.x == now.x && old.y == now.y && MOST_IN(s, crushed, m) == 0))
        return false;
    bool found = COUNT_IN(s, OLD_RULES, crushed, m) > COUNT_IN(s, NEW_RULES, crushed, m);
    for (const member *other = s->members.items; other != array_end(&s->members); other++) {
        const point at = point_of(other->body.world_pos);
        found |= other != m && is(other, COLLIDE_PLATFORM) && sweeps_meet(m, other);
        for (size_t i = 0; is(other, COLLIDE_WALL) && i < m->outline.pieces.count; i++)
            found |= middle_approach(&other->outline, &m->outline.pieces.items[i],
                                     minus(m->placed, at), minus(old, at)) <= 0;
    }
    return found;
}

static void mark_where_rules_changed(survey *s)
{
    for (const meeting *m = s->meetings.items; m != array_end(&s->meetings); m++)
        m->self->may_differ |= is_stack(s, m) || is_row_or_crowd(s, m) ||
                               is_caught_between_boxes(m) || rides_otherwise(s, m) ||
                               is_pushed_into_a_curve(s, m) || is_in_a_wedge(s, m);
    for (member *m = s->members.items; m != array_end(&s->members); m++)
        m->may_differ |=
            escapes_otherwise(s, m) || is_blocked_near_a_floor(s, m) || is_shot_in_a_wall(s, m);
}

static bool is_moved_by(const member *m, const member *other)
{
    if (is(other, COLLIDE_PLATFORM))
        return is(m, COLLIDE_ACTOR) || is(m, COLLIDE_PROJECTILE);
    return pushes_actors(other) && (pushes_actors(m) || is(m, COLLIDE_PROJECTILE));
}

/* A way out, or the leg of a shot that an actor cuts short, depends on bodies that it never meets.
 */
static bool depends_on_an_escape(const survey *s, const member *m)
{
    if (!has_knot(s, m, true) && !(is(m, COLLIDE_PROJECTILE) && MOST_IN(s, hits, m) > 0))
        return false;
    for (const member *other = s->members.items; other != array_end(&s->members); other++)
        if (other->may_differ && has_knot(s, other, true) && is_moved_by(m, other) &&
            sweeps_meet(m, other))
            return true;
    return false;
}

static void mark_what_they_move(survey *s)
{
    for (bool more = true; more;) {
        more = false;
        for (const meeting *m = s->meetings.items; m != array_end(&s->meetings); m++)
            if (!m->self->may_differ && m->other->may_differ && is_moved_by(m->self, m->other))
                more = m->self->may_differ = true;
        for (member *m = s->members.items; m != array_end(&s->members); m++)
            if (!m->may_differ &&
                (depends_on_an_escape(s, m) ||
                 (m->body.parent != COLLIDE_NO_ID && member_of(s, m->body.parent)->may_differ)))
                more = m->may_differ = true;
    }
}

/* ---- The changes to contacts alone ---- */

static const collide_contact *find_contact(collide_contacts list, const collide_contact *pair)
{
    narrow_to_id(&list, pair->a);
    for (const collide_contact *c = list.items; c != array_end(&list); c++)
        if (c->b == pair->b)
            return c;
    return NULL;
}

static const collide_contact *brief_contact(const survey *s, int rules, const collide_contact *pair)
{
    const collide_contact *c = find_contact(s->ticks->open_after[rules], pair);
    return c && c->brief ? c : NULL;
}

static bool lacks_contact(const survey *s, int rules, const collide_contact *pair)
{
    return !find_contact(s->ticks->open_after[rules], pair) && brief_contact(s, !rules, pair);
}

static bool grazed_a_face_earlier(const survey *s, const collide_contact *pair)
{
    const collide_contact *old = find_contact(s->ticks->outcomes[OLD_RULES].begin, pair);
    const collide_contact *now = find_contact(s->ticks->outcomes[NEW_RULES].begin, pair);
    return old && now && old->time < now->time;
}

static bool contact_may_differ(const survey *s, const collide_contact *c)
{
    const member *pair[] = {member_of(s, c->a), member_of(s, c->b)};
    for (int i = 0; pair[0] && pair[1] && i < 2; i++) {
        const member *self = pair[i], *other = pair[!i];
        if (self->may_differ ||
            (is(other, COLLIDE_PLATFORM) && self->platforms.count > 1 &&
             lacks_contact(s, OLD_RULES, c)) ||
            (is(other, COLLIDE_WALL) && !is_circle(self) && lacks_contact(s, NEW_RULES, c)) ||
            (other->body.one_way && grazed_a_face_earlier(s, c)))
            return true;
    }
    return false;
}

/* ---- What is left ---- */

typedef ARRAY(void *) copies;

static bool entry_may_differ(const survey *s, const void *entry, bool is_contact)
{
    if (is_contact)
        return contact_may_differ(s, entry);
    const member *m = member_of(s, *(const uint64_t *)entry);
    return m && m->may_differ;
}

/* A copy of the entries that must agree, whose number replaces `count`. */
static void *keep_firm(const survey *s, copies *made, const void *items, size_t *count, size_t size,
                       bool are_contacts)
{
    char *kept = malloc(*count * size + 1);
    CHECK(kept);
    push_or_abort(made, kept);
    const size_t all = *count;
    *count = 0;
    for (size_t i = 0; i < all; i++) {
        const char *entry = (const char *)items + i * size;
        if (!entry_may_differ(s, entry, are_contacts))
            memcpy(kept + (*count)++ * size, entry, size);
    }
    return kept;
}

static digest digest_of_the_rest(const survey *s, int rules)
{
    collide_outcome o = s->ticks->outcomes[rules];
    copies made = {0};
#define KEEP_FIRM(list, are_contacts) \
    o.list.items =                    \
        keep_firm(s, &made, o.list.items, &o.list.count, sizeof *o.list.items, are_contacts)
    KEEP_FIRM(changed, false); /* its `pos` depends on where it ended */
    KEEP_FIRM(moved, false);
    KEEP_FIRM(knots, false);
    KEEP_FIRM(remainders, false);
    KEEP_FIRM(push_remainders, false);
    KEEP_FIRM(velocities, false);
    KEEP_FIRM(vanished, false);
    KEEP_FIRM(hits, false);
    KEEP_FIRM(crushed, false);
    KEEP_FIRM(at_edge, false);
    KEEP_FIRM(end, true);
    KEEP_FIRM(begin, true);
    KEEP_FIRM(brushed, true);
    o.hash = 0;
    const digest d = digest_outcome(&o);
    for (size_t i = 0; i < made.count; i++)
        free(made.items[i]);
    array_free(&made);
    return d;
}

const char *unlisted_difference(const two_ticks *ticks)
{
    survey s = survey_of(ticks);
    mark_where_rules_changed(&s);
    mark_what_they_move(&s);
    const digest old = digest_of_the_rest(&s, OLD_RULES), now = digest_of_the_rest(&s, NEW_RULES);
    for (member *m = s.members.items; m != array_end(&s.members); m++)
        outline_free(&m->outline);
    array_free(&s.members);
    array_free(&s.meetings);
    return digest_difference(&old, &now);
}
