/* Step 2: a body that overlaps something that blocks it leaves, or else is stuck. */
#include "service/core/tick/stages.h"

enum {
    RESHAPING = EDIT_TELEPORT | COLLIDE_FIELD_KIND | COLLIDE_FIELD_SHAPE | COLLIDE_FIELD_OFFSET |
                COLLIDE_FIELD_RESPONSE | COLLIDE_FIELD_ONE_WAY,
};

static void disturb_slots(tick *t, const index_list *slots, uint32_t kinds)
{
    for (size_t i = 0; i < slots->count; i++) {
        if (t->bodies->traits[slots->items[i]].flags & kinds)
            (void)keep(t, &t->work, slots->items[i]);
    }
}

/* Whatever is near a barrier that has changed may be inside it, or no longer touching it. */
static void disturb(tick *t, rect area)
{
    if (tick_in_trouble(t))
        return;
    area = rect_grown(area, ROUND_TOUCH_GAP);
    t->work.count = 0;
    find_neighbours(t, area);
    count_boxes_met(&t->lanes[0], t->neighbours.count);
    disturb_slots(t, &t->neighbours, ANY_KIND);
    if (t->bodies->blocked_platforms > 0 && search_barriers(&t->lanes[0], (swath){area, {0}}))
        disturb_slots(t, &t->lanes[0].found, IS_PLATFORM);
    for (size_t i = 0; i < t->work.count; i++) {
        uint32_t index = adopt(t, t->work.items[i]);
        stir(t, index);
        doubt(t, index);
    }
}

/* Returns whether there were any. */
static bool disturb_around_edits(tick *t)
{
    const bodies *b = t->bodies;
    const journal *j = t->journal;
    bool any = j->cells.count > 0;
    for (size_t i = 0; i < j->edits.count; i++) {
        const edit *e = &j->edits.items[i];
        const saved_body *saved = edit_saved(j, e);
        if (saved &&
            !(e->what & EDIT_FIELDS & ~(uint32_t)(COLLIDE_FIELD_TAG | COLLIDE_FIELD_VELOCITY)))
            continue;
        if (saved && (saved->traits.flags | b->traits[e->slot].flags) & IS_BARRIER)
            disturb(t, rect_moved(saved->traits.bounds, wide_of(saved->pos)));
        if (b->home[e->slot] == HOME_BARRIERS) {
            any = true;
            disturb(t, body_box(b, e->slot));
        }
    }
    for (size_t i = 0; i < j->cells.count; i++) {
        const cell_change *change = &j->cells.items[i];
        const collide_shape *map = &change->map->shape;
        if (b->home[change->slot] != HOME_BARRIERS || b->details[change->slot].parts != change->map)
            continue;
        disturb(t, tile_box(body_box(b, change->slot), map->size, change->cell % map->columns,
                            change->cell / map->columns));
    }
    return any;
}

static bool was_reshaped(const tick *t, uint32_t slot)
{
    const edit *e = journal_find(t->journal, t->bodies, slot);
    return e && (e->saved == NONE || e->what & RESHAPING);
}

/* The platform was over it when the last tick ended, and no command has put it there. */
static bool is_crushing(const tick *t, uint32_t platform, uint32_t index)
{
    const agent *a = &t->agents[index];
    if (!(t->bodies->traits[platform].flags & IS_PLATFORM) || !(a->traits & IS_ACTOR))
        return false;
    uint32_t known = contacts_find(t->contacts, platform, slot_of(t, a));
    if (known == NONE || t->contacts->marks.items[known].brief || was_reshaped(t, platform) ||
        was_reshaped(t, slot_of(t, a)) || state_of(t, platform) & JUMPED)
        return false;
    figure own = agent_figure(t, index);
    figure other = body_figure(t->bodies, platform, t->bodies->place[platform].pos);
    return figures_overlap(&own, &other);
}

/* Lists the obstacles within `range`, and returns whether the agent is inside any. */
static bool survey(tick *t, uint32_t index, int64_t range)
{
    const agent *a = &t->agents[index];
    rect area = rect_grown(a->box, range);
    bool with_actors = t->bodies->solid_actors > 0 && a->traits & IS_ACTOR;
    if (with_actors)
        reach_over(t, index, area);
    pieces near = blockers_along(&t->lanes[0], index, &(swath){area, {0}}, with_actors);
    figure self = agent_figure(t, index);
    self.face = COLLIDE_NO_DIRECTION;

    bool inside_any = false;
    t->obstacles.count = 0;
    for (size_t first = 0, end = 0; first < near.count; first = end) {
        uint32_t slot = near.items[first].slot;
        while (end < near.count && near.items[end].slot == slot)
            end++;
        if (is_crushing(t, slot, index))
            continue;
        size_t first_obstacle = t->obstacles.count;
        bool inside = false;
        piece own;
        piece_walk walk;
        for (piece_walk_start(&walk, &self, (swath){self.box, {0}});
             piece_walk_next(&walk, &own);) {
            for (const piece *other = near.items + first; other < near.items + end; other++) {
                obstacle o = {hull_of(&own, other), other->face, false};
                inside |= !o.face && hull_overlaps(o.hull);
                if (t->obstacles.count <= MAX_ESCAPE_PIECES)
                    (void)keep(t, &t->obstacles, o);
            }
        }
        for (size_t i = first_obstacle; i < t->obstacles.count; i++)
            t->obstacles.items[i].leaving = inside;
        inside_any |= inside;
    }
    return inside_any;
}

static void jump(tick *t, uint32_t index, wide way)
{
    agent *a = &t->agents[index];
    errand *e = &t->errands[index];
    rect left = a->box;
    agent_move_by(a, way);
    a->from = e->origin = e->base = e->walked = a->corner;
    a->state |= JUMPED;
    reach_over(t, index, swath_bounds((swath){a->box, wide_of(e->move)}));
    if (a->traits & IS_PLATFORM) {
        cells_remove(t->barriers, slot_of(t, a));
        cells_add(t->barriers, slot_of(t, a), a->box);
        disturb(t, rect_union(left, a->box));
    }
}

/* Looks ever wider, since most bodies are only just inside. */
static void leave(tick *t, uint32_t index)
{
    agent *a = &t->agents[index];
    int64_t side = rect_longer_side(a->box);
    int64_t limit = least(ESCAPE_RANGE * side, INT32_MAX);
    rect allowed = allowed_positions(agent_bounds(t, index));
    surroundings s = {.allowed =
                          rect_saturated(allowed, wide_negated(wide_of(agent_position(t, index))))};
    for (s.range = side / 16 + 1;; s.range = least(4 * s.range, limit)) {
        if (!survey(t, index, s.range))
            return;
        s.obstacles = t->obstacles.items;
        s.count = t->obstacles.count;
        wide way;
        if (s.count > MAX_ESCAPE_PIECES || tick_in_trouble(t))
            break;
        if (shortest_way_out(&s, &way)) {
            jump(t, index, way);
            return;
        }
        if (s.range == limit)
            break;
    }
    a->state |= STUCK;
}

static void doubt_solid_partners(tick *t, uint32_t index)
{
    figure own = agent_figure(t, index);
    EACH_PAIR_OF (t, index, at) {
        uint32_t other = partner_in(&t->pairs.items[at], index);
        figure actor = agent_figure(t, other);
        if (t->pairs.items[at].flags & PAIR_BLOCKS && figures_overlap(&own, &actor)) {
            stir(t, other);
            doubt(t, other);
        }
    }
}

/* Of two actors that block each other, the one that is not solid leaves, or else the one that was
 * just put there, or else the later id. */
static void leave_in_turn(tick *t, uint32_t kinds)
{
    t->events.count = 0;
    for (size_t i = 0; i < t->unsure.count; i++) {
        uint32_t index = t->unsure.items[i];
        const agent *a = &t->agents[index];
        if (!(a->traits & kinds) || !survey(t, index, 0))
            continue;
        if (t->linked)
            doubt_solid_partners(t, index);
        double rank = (a->traits & IS_SOLID ? 2 : 0) + !was_reshaped(t, slot_of(t, a));
        (void)keep(t, &t->events, (event){rank, ~agent_id(t, index), .item = index});
    }
    events_sort(&t->events);
    for (size_t i = 0; i < t->events.count && !tick_in_trouble(t); i++)
        leave(t, t->events.items[i].item);

    /* What held one may have left after it. */
    for (size_t i = 0; i < t->events.count; i++) {
        uint32_t index = t->events.items[i].item;
        agent *a = &t->agents[index];
        if (a->state & STUCK && !survey(t, index, 0))
            a->state &= ~(uint32_t)STUCK;
        if (a->state & STUCK) {
            a->state |= CRUSHED | RESTLESS | TRAPPED;
            t->errands[index].move = (vec){0, 0};
        }
    }
}

/* No search finds a lone agent. */
static void doubt_the_lone(tick *t)
{
    for (uint32_t index = 0; index < t->enlisted; index++) {
        if (t->alone[index])
            doubt(t, index);
    }
}

void leave_walls(tick *t)
{
    bool barriers_changed = disturb_around_edits(t);
    if (barriers_changed)
        doubt_the_lone(t);
    leave_in_turn(t, IS_PLATFORM);
    if (t->events.count > 0 && !barriers_changed)
        doubt_the_lone(t);
    leave_in_turn(t, IS_ACTOR | IS_PROJECTILE);
}
