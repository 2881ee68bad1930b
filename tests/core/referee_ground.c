/* Who stands on what. */
#include <math.h>

#include "tests/core/names.h"
#include "tests/core/referee.h"

static double degrees_from_up(const referee *r, point normal)
{
    const point up = times(point_of(direction_vec(r->down)), -1);
    return fabs(atan2(cross_of(up, normal), dot_of(up, normal))) * 180 / M_PI;
}

bool is_walkable_for(const referee *r, const figure *actor, point normal)
{
    return r->down && degrees_from_up(r, normal) <= actor->body.max_slope + 0.02;
}

static bool may_stand_on(const figure *actor, const figure *other)
{
    return actor->body.kind == COLLIDE_ACTOR &&
           (blocks(&other->body, &actor->body) || push_each_other(&other->body, &actor->body));
}

static void check_listed(referee *r, const collide_ground *ground)
{
    const figure *actor = find_figure(r->now, ground->id);
    const figure *other = find_figure(r->now, ground->other);
    const collide_contact *c = contact_now(r, ground->id, ground->other);
    if (!c || c->brief || !may_stand_on(actor, other)) {
        violate(r->failure, "%" PRIu64 " cannot be standing on %" PRIu64, ground->id,
                ground->other);
        return;
    }
    /* Part of the way up a step, a round foot stands on its corner. */
    const bool may_be_on_a_step = actor->body.response == COLLIDE_WALK && actor->body.step_height;
    expect(r->failure,
           may_be_on_a_step ? degrees_from_up(r, point_of(ground->normal)) <= 90
                            : is_walkable_for(r, actor, point_of(ground->normal)),
           "%" PRIu64 " stands on a slope that is too steep for it", ground->id);
    expect(r->failure, (ground->cell.value != 0) == (other->body.shape.type == COLLIDE_TILES),
           "the ground of %" PRIu64 " has a cell where it should not, or none", ground->id);
}

/* Whether an actor of one piece lies flush on a face of a body of one piece, away from its ends. */
static bool plainly_stands(const referee *r, const figure *actor, const figure *other)
{
    if (!may_stand_on(actor, other) || actor->outline.pieces.count != 1 ||
        other->outline.pieces.count != 1 || other->outline.faces.count > 0 ||
        other->outline.solid_count == 0)
        return false;
    const piece both = difference(other->outline.pieces.items, actor->outline.pieces.items);
    const point at = minus(actor->end, other->end), normal = outward_normal(&both, at);
    const point along_it = {normal.y * TOUCH_STEPS, -normal.x * TOUCH_STEPS};
    const double gap = signed_distance(&both, at);
    return gap == 0 && dot_of(normal, normal) > 0 &&
           degrees_from_up(r, normal) <= actor->body.max_slope &&
           fabs(signed_distance(&both, plus(at, along_it))) < 1e-9 &&
           fabs(signed_distance(&both, minus(at, along_it))) < 1e-9;
}

void check_ground(referee *r)
{
    collide_grounds ground;
    CHECK(collide_world_ground(r->world, &ground, NULL) == COLLIDE_OK);
    expect(r->failure, r->down || ground.count == 0, "there is ground in a world with no down");
    for (size_t i = 0; i < ground.count && !r->failure->rule; i++) {
        expect(r->failure, i == 0 || ground.items[i - 1].id < ground.items[i].id,
               "ground is out of order at %" PRIu64, ground.items[i].id);
        check_listed(r, &ground.items[i]);
        if (!r->failure->rule)
            find_figure(r->now, ground.items[i].id)->ground = ground.items[i];
    }
    for (size_t i = 0; r->down && i < 2 * r->now->contacts.count && !r->failure->rule; i++) {
        const collide_contact *c = &r->now->contacts.items[i / 2];
        const figure *actor = find_figure(r->now, i % 2 ? c->a : c->b);
        const figure *other = find_figure(r->now, i % 2 ? c->b : c->a);
        expect(r->failure, stands(actor) || !plainly_stands(r, actor, other),
               "%" PRIu64 " lies on %" PRIu64 " but has no ground", actor->body.id, other->body.id);
    }
}
