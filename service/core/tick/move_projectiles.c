/* Step 7: projectiles and sensors move. A projectile's path is found against the walls first, and
 * then cut short by the first actor or moving platform that it meets in time. */
#include "service/core/tick/blocks.h"
#include "service/core/tick/shortcuts.h"

static void walk_projectiles_and_sensors(lane *l, size_t from, size_t until)
{
    walk_all(l, from, until, IS_PROJECTILE | IS_SENSOR);
}

/* Forced movement spread over a path with corners can lead outside both. */
static void cover_whole_paths(tick *t)
{
    for (const lane *l = t->lanes; l < t->lanes + lanes_in_use(t); l++) {
        for (size_t i = 0; i < l->bent.count; i++) {
            uint32_t index = l->bent.items[i];
            if (!(t->agents[index].state & DRIFTED))
                continue;
            path whole;
            whole_path(t, index, &whole);
            reach_over(t, index, path_area(&whole, t->agents[index].box));
        }
    }
}

/* A projectile that begins inside an actor hits it at once, unless they were in contact already.
 * Either way the actor blocks it no more. */
static bool meet_target(const tick *t, const pair *p, uint32_t index, const path *own_path,
                        double since, meeting *m)
{
    uint32_t target = partner_in(p, index);
    figure own = origin_figure(t, index);
    figure other = origin_figure(t, target);
    if (t->agents[target].traits & IS_ACTOR && figures_overlap(&own, &other)) {
        if (p->flags & PAIR_PIERCED || since > 0 ||
            contacts_find(t->contacts, t->slots[index], t->slots[target]) != NONE)
            return false;
        penetration way = figures_penetration(&own, &other);
        piece point = {.box = {way.point.x, way.point.y, way.point.x, way.point.y}};
        *m = (meeting){.normal = way.normal, .inside = true, .a = point, .b = point};
        return true;
    }
    if (other.face && t->agents[index].state & DROPS)
        return false;
    own = agent_figure(t, index);
    rect began = other.box;
    other = agent_figure(t, target);
    if (other.face)
        figure_keep_faces(&other, began, origin_box(t, index));
    path other_path;
    whole_path(t, target, &other_path);
    return figures_meet(&own, own_path, &other, &other_path, (meet_query){MEET_DEEPEN, 0, since},
                        m);
}

static double next_turn_after(const path *p, double time)
{
    int next = 1;
    while (next + 1 < p->count && p->points[next].time <= time)
        next++;
    return p->points[next].time;
}

/* Fills the lane's blocks with the targets that it meets first, and returns when. */
static double find_first_targets(lane *l, uint32_t index, double since)
{
    const tick *t = l->tick;
    path own_path;
    walked_path(t, index, &own_path);
    impact first = {0};
    l->blocks.count = 0;
    EACH_PAIR_OF (t, index, at) {
        const pair *p = &t->pairs.items[at];
        /* An actor may overtake what has just bounced off it, and must not be hit for ever. */
        double from = p->flags & PAIR_SPARED ? next_turn_after(&own_path, since) : since;
        meeting m;
        if (!(p->flags & PAIR_STOPS) || !meet_target(t, p, index, &own_path, from, &m))
            continue;
        m.b.slot = t->slots[partner_in(p, index)];
        offer_block(l, &first, &(impact){.share = m.time, .corner = m.corner},
                    (block){m.a, m.b, m.normal});
    }
    rank_blocks(l);
    return first.share;
}

static void spare_those_struck(lane *l, uint32_t index, double time, double last_time)
{
    tick *t = l->tick;
    EACH_PAIR_OF (t, index, at) {
        pair *p = &t->pairs.items[at];
        p->flags &= time > last_time ? ~(uint32_t)PAIR_SPARED : ~0U;
        for (size_t i = 0; i < l->blocks.count; i++) {
            if (l->blocks.items[i].other.slot == t->slots[partner_in(p, index)])
                p->flags |= PAIR_SPARED | PAIR_PIERCED;
        }
    }
}

/* Only a platform lends a bounce its own speed. */
static double surface_speed(const tick *t, const block *b, double time)
{
    uint32_t target = agent_of(t, b->other.slot);
    if (!(t->agents[target].traits & IS_PLATFORM))
        return 0;
    path route;
    walked_path(t, target, &route);
    return dot(path_speed(&route, time), b->normal);
}

static void strike_targets(tick *t, uint32_t index)
{
    lane *l = &t->lanes[0];
    collide_response response = response_of(t->agents[index].traits);
    double since = 0;
    for (int strikes = 0; strikes < MAX_BLOCKS && !tick_in_trouble(t); strikes++) {
        double time = find_first_targets(l, index, since);
        if (l->blocks.count == 0)
            return;
        spare_those_struck(l, index, time, since);
        redirect(l, index, time, surface_speed(t, &l->blocks.items[0], time), response);
        if (response == COLLIDE_STOP || response == COLLIDE_VANISH)
            return;
        since = time;
    }
}

void move_projectiles(tick *t)
{
    if (t->kinds & (IS_PROJECTILE | IS_SENSOR)) {
        run_on_lanes(t, t->enlisted, walk_projectiles_and_sensors);
        widen_reaches(t);
    }
    cover_whole_paths(t);
    if (!(t->pair_kinds & PAIR_STOPS) || tick_in_trouble(t))
        return;
    link_pairs(t);
    for (uint32_t index = 0; index < t->count; index++) {
        const agent *a = &t->agents[index];
        if (a->traits & IS_PROJECTILE && t->first_pair.items[index] != NONE && !(a->state & STUCK))
            strike_targets(t, index);
    }
}
