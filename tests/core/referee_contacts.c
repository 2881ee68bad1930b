/* Who is in contact, and that each begin has exactly one end. */
#include <math.h>

#include "tests/core/referee.h"

#define PAIR "%" PRIu64 " and %" PRIu64

static void check_order(referee *r, const char *name, const collide_contact *list, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const collide_contact *c = &list[i];
        bool rising = i == 0 || c[-1].a < c->a || (c[-1].a == c->a && c[-1].b < c->b);
        expect(r->failure, rising && c->a < c->b, "%s is out of order at " PAIR, name, c->a, c->b);
    }
}

static void check_end(referee *r, const collide_contact *end)
{
    const collide_contact *was =
        find_contact(r->before->contacts.items, r->before->contacts.count, end->a, end->b);
    expect(r->failure, was && was->since == end->since, PAIR " end with no begin", end->a, end->b);

    const figure *a = find_figure(r->now, end->a), *b = find_figure(r->now, end->b);
    collide_reason reason = COLLIDE_DESPAWNED;
    if (a && b && !a->is_new && !b->is_new) {
        expect(r->failure, !contact_now(r, end->a, end->b), PAIR " end and begin in one tick",
               end->a, end->b);
        if (!a->outline.pieces.count || !b->outline.pieces.count)
            return; /* to lose one's collider is both to part and to be filtered */
        reason = ignore_each_other(&a->body, &b->body) ? COLLIDE_FILTERED : COLLIDE_APART;
    }
    expect(r->failure, end->reason == reason, PAIR " end for reason %d, not %d", end->a, end->b,
           end->reason, reason);
}

static void check_open(referee *r, const collide_contact *open)
{
    const collide_outcome *out = r->outcome;
    const figure *a = find_figure(r->now, open->a), *b = find_figure(r->now, open->b);
    if (!a || !b) {
        violate(r->failure, PAIR " are in contact, but one is gone", open->a, open->b);
        return;
    }
    const collide_contact *was = contact_before(r, a, b);
    const collide_contact *begin =
        find_contact(out->begin.items, out->begin.count, open->a, open->b);
    const collide_contact *brushed =
        find_contact(out->brushed.items, out->brushed.count, open->a, open->b);
    expect(r->failure, !was != !begin && open->since == (was ? was->since : out->tick),
           PAIR " have not exactly one begin", open->a, open->b);
    expect(r->failure, open->brief == (begin ? begin->brief : brushed != NULL),
           "the outcome and the state differ on whether " PAIR " are brief", open->a, open->b);
    expect(r->failure, open->layers[0] == a->body.layer && open->layers[1] == b->body.layer,
           PAIR " have the wrong layers", open->a, open->b);
    expect(r->failure, !begin || (begin->time >= 0 && begin->time <= COLLIDE_ONE),
           PAIR " begin outside the tick", open->a, open->b);
    expect(r->failure, fabs(hypot(open->normal.x, open->normal.y) - COLLIDE_ONE) < 2,
           "the normal of " PAIR " is not of length 1", open->a, open->b);
}

static void check_hit(referee *r, const collide_hit *hit, const collide_hit *previous)
{
    const figure *mover = find_figure(r->now, hit->id), *other = find_figure(r->now, hit->other);
    expect(r->failure,
           !previous || previous->id < hit->id ||
               (previous->id == hit->id &&
                (previous->time < hit->time ||
                 (previous->time == hit->time && previous->other <= hit->other))),
           "the hits of %" PRIu64 " are out of order", hit->id);
    if (!mover || !other) {
        violate(r->failure, "a hit names " PAIR ", but one is gone", hit->id, hit->other);
        return;
    }
    expect(r->failure, contact_now(r, hit->id, hit->other) || contact_before(r, mover, other),
           PAIR " hit with no contact", hit->id, hit->other);
    expect(r->failure,
           blocks(&other->body, &mover->body) || push_each_other(&other->body, &mover->body),
           "%" PRIu64 " hit %" PRIu64 ", which does not block it", hit->id, hit->other);
    expect(r->failure, (hit->cell.value != 0) == (other->body.shape.type == COLLIDE_TILES),
           "the hit of " PAIR " has a cell where it should not, or none", hit->id, hit->other);
}

void check_lifecycle(referee *r)
{
    const collide_outcome *out = r->outcome;
    check_order(r, "begin", out->begin.items, out->begin.count);
    check_order(r, "end", out->end.items, out->end.count);
    check_order(r, "the state", r->now->contacts.items, r->now->contacts.count);
    for (size_t i = 0; i < out->end.count; i++)
        check_end(r, &out->end.items[i]);
    for (size_t i = 0; i < r->now->contacts.count; i++)
        check_open(r, &r->now->contacts.items[i]);
    for (size_t i = 0; i < out->begin.count; i++)
        expect(r->failure, contact_now(r, out->begin.items[i].a, out->begin.items[i].b),
               PAIR " begin but are not open", out->begin.items[i].a, out->begin.items[i].b);
    expect(r->failure,
           r->before->contacts.count + out->begin.count == r->now->contacts.count + out->end.count,
           "a contact closed with no end");
    for (size_t i = 0; i < out->hits.count; i++)
        check_hit(r, &out->hits.items[i], i ? &out->hits.items[i - 1] : NULL);
    for (size_t i = 0; i < r->before->figures.count; i++) {
        const collide_body *was = &r->before->figures.items[i].body;
        const figure *is = find_figure(r->now, was->id);
        bool gone = !is || is->is_new;
        expect(r->failure, gone == lists_id(out->despawned, was->id) && (gone || was->ttl != 0),
               "body %" PRIu64 " is wrongly despawned or kept", was->id);
    }
}

/* Whether the other meets only the faces of its one-way parts. A wall blocks the whole of any
 * platform. */
static bool is_ledge_to(const figure *f, const figure *other)
{
    return f->outline.solid_count < f->outline.pieces.count && other->body.kind != COLLIDE_WALL;
}

static verdict verdict_at_end(const referee *r, const figure *a, const figure *b)
{
    if (is_ledge_to(b, a) && (!is_ledge_to(a, b) || b->body.kind == COLLIDE_WALL))
        return verdict_at_end(r, b, a);
    const point at = minus(b->end, a->end);
    const bool by_area = a->body.kind == COLLIDE_SENSOR || b->body.kind == COLLIDE_SENSOR;
    const outline solid = is_ledge_to(a, b) ? solid_part(&a->outline) : a->outline;
    const double gap = outline_gap(&a->outline, &b->outline, at, TOUCH_STEPS);
    /* The pieces cannot tell a chain along a seam from one along an edge. A polygon's corner is
     * widened against a one-way box, and the core cuts a concave one into other pieces. */
    if (by_area ? fabs(gap) <= ON_THE_OUTLINE && (is_chain(a) || is_chain(b))
                : (gap >= -ON_THE_OUTLINE || b->outline.pieces.count > 1) && gap <= TOUCH_STEPS &&
                      is_ledge_to(a, b) && (b->body.shape.type == COLLIDE_POLYGON || is_chain(b)))
        return EITHER;
    /* The end of a chain on a seam is corner to corner with both pieces. */
    if (!outlines_touch(&a->outline, &b->outline, at))
        return fabs(gap) <= ON_THE_OUTLINE && (is_chain(a) || is_chain(b)) ? EITHER : APART;
    if (by_area ? outlines_overlap(&solid, &b->outline, at)
                : outlines_touch(&solid, &b->outline, at))
        return is_ledge_to(a, b) && solid.slants.count > 0 && !by_area ? EITHER : IN_CONTACT;
    /* Likewise along a seam of the solid part, while it crosses one-way pieces. */
    if (by_area && is_chain(b) && solid.pieces.count > 1 &&
        fabs(outline_gap(&solid, &b->outline, at, TOUCH_STEPS)) <= ON_THE_OUTLINE)
        return EITHER;
    return is_ledge_to(a, b) ? one_way_verdict(r, a, b) : APART;
}

static void check_penetration(referee *r, const figure *a, const figure *b,
                              const collide_contact *c)
{
    point at = minus(b->end, a->end);
    point normal = {(double)c->normal.x / COLLIDE_ONE, (double)c->normal.y / COLLIDE_ONE};
    point parted = {at.x + normal.x * c->depth, at.y + normal.y * c->depth};
    bool round = !a->outline.is_upright || !b->outline.is_upright;
    double error = round ? 1.5 + 2.0 * c->depth / COLLIDE_ONE : 0;
    double depth = larger(-outline_gap(&a->outline, &b->outline, at, 0), 0);
    bool convex = a->outline.pieces.count == 1 && b->outline.pieces.count == 1;
    /* A chain may lie along a seam between two pieces, and so be inside while it enters neither. */
    const bool may_be_deeper = !convex && (depth > 0 || is_chain(a) || is_chain(b));
    expect(r->failure, c->depth >= depth - error && (c->depth <= depth + error || may_be_deeper),
           PAIR " have depth %u, not %g", c->a, c->b, c->depth, depth);
    expect(r->failure, outline_gap(&a->outline, &b->outline, parted, 0) >= -error,
           "normal (%d, %d) times depth %u does not part " PAIR, c->normal.x, c->normal.y, c->depth,
           c->a, c->b);
    point nudged = {at.x + normal.x / 4, at.y + normal.y / 4};
    expect(r->failure,
           !convex || outline_gap(&a->outline, &b->outline, nudged, 3) >
                          outline_gap(&a->outline, &b->outline, at, 3),
           "the normal of " PAIR " does not lead apart", c->a, c->b);
}

static bool moves_last(const figure *f)
{
    return f->body.kind == COLLIDE_SENSOR || f->body.kind == COLLIDE_PROJECTILE;
}

/* Sensors and projectiles see everything by its reported path. */
static bool met_by_their_paths(const figure *a, const figure *b)
{
    if (!is_seen_by_its_path(a) || !is_seen_by_its_path(b))
        return false;
    if (moves_last(a) || moves_last(b))
        return true;
    if (!went_by_its_path(a) || !went_by_its_path(b))
        return false;
    /* Platforms have finished moving when actors start. */
    const figure *platform = a->body.kind == COLLIDE_PLATFORM ? a : b;
    return platform->body.kind != COLLIDE_PLATFORM || a->body.kind == COLLIDE_WALL ||
           b->body.kind == COLLIDE_WALL ||
           (!platform->knots.count && platform->start.x == platform->end.x &&
            platform->start.y == platform->end.y);
}

static void check_passing(referee *r, const figure *a, const figure *b, const collide_contact *c)
{
    if (!met_by_their_paths(a, b))
        return;
    double error, gap = nearest_on_paths(a, b, &error);
    if (c)
        expect(r->failure, gap <= error + stop_short_by(a) + stop_short_by(b),
               PAIR " are in brief contact but never met: they kept %g apart", c->a, c->b, gap);
    else if (!is_ledge_to(a, b) && !is_ledge_to(b, a) && !contact_before(r, a, b))
        expect(r->failure, gap >= -error, PAIR " crossed %g deep with no contact", a->body.id,
               b->body.id, -gap);
}

void check_contact(referee *r, const figure *a, const figure *b)
{
    uint64_t x = a->body.id, y = b->body.id;
    const collide_contact *c = contact_now(r, x, y);
    collide_filter filter = collide_pair_filter(&a->body, &b->body);
    expect(r->failure,
           filter == COLLIDE_FILTER_NO_COLLIDER ||
               (filter != COLLIDE_FILTER_NONE) == ignore_each_other(&a->body, &b->body),
           PAIR " are said to have filter %d", x, y, filter);
    if (ignore_each_other(&a->body, &b->body)) {
        expect(r->failure, !c, PAIR " ignore each other but are in contact", x, y);
        return;
    }
    verdict at_end = verdict_at_end(r, a, b);
    if (c && !c->brief) {
        expect(r->failure, at_end != APART, PAIR " are apart but said to be in contact", x, y);
        if (!is_ledge_to(a, b) && !is_ledge_to(b, a))
            check_penetration(r, a, b, c);
    } else {
        expect(r->failure, at_end != IN_CONTACT, PAIR " end the tick in contact, unreported", x, y);
        check_passing(r, a, b, c);
    }
}
