/* Step 7: projectiles and sensors move. A projectile's path is found against the walls first, and
 * is then cut short by the first actor or moving platform that it meets in time. */
#include "service/core/geometry/contact.h"
#include "service/core/step/move/blocks.h"
#include "service/core/step/move/move.h"
#include "service/core/step/stages.h"
#include "service/core/step/state/pairs.h"

/* With its forced movement spread over a bent path, a body may leave its fat AABB. */
static void cover_whole_paths(step *s)
{
    for (const worker *w = s->workers; w < s->workers + s->worker_count; w++) {
        for (size_t i = 0; i < w->bent.count; i++) {
            uint32_t index = w->bent.items[i];
            if (!(body_of(s, index)->state & WAS_FORCED))
                continue;
            path whole;
            whole_path(s, index, &whole);
            pairs_widen(s, index, path_bounds(&whole, body_of(s, index)->box));
        }
    }
}

/* A projectile's own sensors go where it turns out to go, so they stop no other. */
static bool is_stopped_by(const step *s, uint32_t index, uint32_t sensor)
{
    const body_table *all = &s->world->bodies;
    return definition_of(s, sensor)->layer & definition_of(s, index)->body.stopped_by &&
           !(body_at(all, family_head(all, slot_of(s, sensor)))->flags & IS_PROJECTILE);
}

/* A projectile that begins inside an actor or a sensor hits it at once, unless they were in contact
 * already. Either way, that body blocks it no more. */
static bool meet_target(const step *s, const pair *p, uint32_t index, const moving_collider *own,
                        double since, meeting *met)
{
    const uint32_t target = partner_in(p, index);
    if (body_of(s, target)->flags & IS_SENSOR && !is_stopped_by(s, index, target))
        return false;
    collider own_began = collider_at(s, index, origin_of(s, index));
    collider other_began = collider_at(s, target, origin_of(s, target));
    if (!(body_of(s, target)->flags & IS_PLATFORM) && colliders_overlap(&own_began, &other_began)) {
        if (p->flags & PAIR_PIERCED || since > 0 ||
            contact_is_open(&s->world->contacts, slot_of(s, index), slot_of(s, target)))
            return false;
        penetration way = colliders_penetration(&own_began, &other_began);
        primitive point = primitive_filling(aabb_of_point(way.point), PRIMITIVE_BOX);
        point.cell = first_cell_overlapped(&own_began, &other_began);
        *met = (meeting){.normal = way.normal, .inside = true, .a = point, .b = point};
        return true;
    }

    moving_collider other;
    other.shape = collider_of(s, target);
    if (!keep_faces_for(s, index, &other.shape, other_began.whole.box))
        return false;
    whole_path(s, target, &other.path);
    return colliders_meet(own, &other, (meeting_query){MEET_DEEPEN, 0, since}, met);
}

/* Fills the worker's blocks with the targets that it meets first, and returns when. */
static double find_first_targets(worker *w, uint32_t index, double since)
{
    const step *s = w->step;
    moving_collider own;
    walked_collider(s, index, &own);
    impact first = {0};
    w->blocks.count = 0;
    EACH_PAIR_OF (s, index, at) {
        const pair *p = pair_at(s, at);
        /* An actor may overtake what has just bounced off it, and must not be hit for ever. */
        double from = p->flags & PAIR_SPARED ? path_leg_end(&own.path, since)->time : since;
        meeting met;
        if (!(p->flags & PAIR_STOPS) || !meet_target(s, p, index, &own, from, &met))
            continue;
        met.b.slot = slot_of(s, partner_in(p, index));
        offer_block(w, &first, &(impact){.share = met.time, .corner = met.corner},
                    &(block){met.a, met.b, .normal = met.normal});
    }
    rank_blocks(w);
    return first.share;
}

static void skip_targets_just_hit(const worker *w, uint32_t index, bool time_has_passed)
{
    const step *s = w->step;
    EACH_PAIR_OF (s, index, at) {
        pair *p = pair_at(s, at);
        p->flags &= time_has_passed ? ~(uint32_t)PAIR_SPARED : ~0U;
        for (size_t i = 0; i < w->blocks.count; i++) {
            if (w->blocks.items[i].other.slot == slot_of(s, partner_in(p, index)))
                p->flags |= PAIR_SPARED | PAIR_PIERCED;
        }
    }
}

/* Only a platform lends a bounce its own speed. */
static double surface_speed(const step *s, const block *b, double time)
{
    uint32_t target = index_of_slot(s, b->other.slot);
    if (!(body_of(s, target)->flags & IS_PLATFORM))
        return 0;
    path route;
    walked_path(s, target, &route);
    return dot(path_speed(&route, time), b->normal);
}

static void strike_targets(step *s, uint32_t index)
{
    worker *w = s->workers;
    const collide_response response = response_of(body_of(s, index)->flags);
    double since = 0;
    for (int strikes = 0; strikes < MAX_BLOCKS && !step_failed(s); strikes++) {
        double time = find_first_targets(w, index, since);
        if (w->blocks.count == 0)
            return;
        skip_targets_just_hit(w, index, time > since);
        move_redirect(w, index, time, surface_speed(s, &w->blocks.items[0], time), response, false);
        if (response == COLLIDE_STOP || response == COLLIDE_VANISH)
            return;
        since = time;
    }
}

void move_projectiles(step *s)
{
    move_all_as_requested(s, IS_PROJECTILE | IS_SENSOR);
    cover_whole_paths(s);
    /* Those that may stop a projectile must be in their places first. */
    if (s->world->census.stopped_by_sensors > 0)
        follow_parents(s, ANY_KIND & ~(uint32_t)IS_PROJECTILE);
    if (!(s->pairs.kinds & PAIR_STOPS) || step_failed(s) || !pairs_link(s))
        return;
    for (uint32_t index = 0; index < step_count(s); index++) {
        const awake_body *b = body_of(s, index);
        if (s->pairs.first[index] != NO_INDEX && b->flags & IS_PROJECTILE && !(b->state & IS_STUCK))
            strike_targets(s, index);
    }
}
