#include "service/core/tick/first_touch.h"

static void figures_at_origin(const tick *t, const couple *c, figure *own, figure *other)
{
    *own = figure_moved(c->own_figure,
                        wide_between(t->agents[c->own].corner, t->errands[c->own].origin));
    *other = c->other_figure;
    if (c->other != NONE)
        *other = figure_moved(
            *other, wide_between(t->agents[c->other].corner, t->errands[c->other].origin));
}

bool began_touching(const tick *t, const couple *c)
{
    figure own;
    figure other;
    figures_at_origin(t, c, &own, &other);
    return figures_touch(&own, &other, c->by_area);
}

static bool touch_at_origin(const tick *t, const couple *c, touch *first)
{
    figure own;
    figure other;
    figures_at_origin(t, c, &own, &other);
    if (!figures_touch(&own, &other, c->by_area))
        return false;
    *first = (touch){0, figures_penetration(&own, &other)};
    return true;
}

/* Forced movement, spread over the tick, would cut corners of walls that were never touched, and
 * would run ahead of the platform that caused it. */
static void choose_paths(const tick *t, const couple *c, path *own, path *other)
{
    if (c->other == NONE) {
        (t->agents[c->own].traits & PASSES ? whole_path : walked_path)(t, c->own, own);
        path_straight(other, (wide){0, 0}, (wide){0, 0});
    } else if (c->pair_flags & (PAIR_PUSHES | PAIR_BLOCKS)) {
        walked_path(t, c->own, own);
        walked_path(t, c->other, other);
    } else if (c->pair_flags & PAIR_MET) {
        wide began = wide_between(t->agents[c->own].corner, t->errands[c->own].origin);
        path_straight(own, began, began);
        whole_path(t, c->other, other);
    } else {
        whole_path(t, c->own, own);
        whole_path(t, c->other, other);
    }
}

static bool touch_on_paths(const tick *t, const couple *c, const path *own, const path *other,
                           touch *first)
{
    meeting m;
    meet_query query = {.rule = c->by_area ? MEET_OVERLAP : MEET_TOUCH};
    if (!figures_meet(&c->own_figure, own, &c->other_figure, other, query, &m))
        return false;
    *first = (touch){m.time, {m.normal, 0, pieces_point(&m.a, &m.b)}};
    if (m.time == 0 && (m.inside || c->in_parts || c->own_figure.parts || c->other_figure.parts))
        touch_at_origin(t, c, first);
    return true;
}

/* A hit is a touch, even where rounding has left the paths a step apart. */
static bool touch_by_hits(const tick *t, uint32_t index, uint32_t slot, double sign, bool found,
                          touch *first)
{
    for (const hit *h = latest_hit(t, index); h; h = hit_at(t, h->earlier)) {
        if (h->other != slot || (found && h->time > millionths(first->time)))
            continue;
        /* A path that has been rounded at the hit gives a worse normal than the hit itself. */
        int64_t depth = found && first->time == 0 ? first->at.depth : 0;
        real normal = real_times(real_of(wide_of(h->normal)), sign / COLLIDE_ONE);
        if (depth == 0)
            *first = (touch){(double)h->time / COLLIDE_ONE, {normal, 0, h->point}};
        found = true;
    }
    return found;
}

/* A box on a slant has touched nothing before its first block, if nothing lies about its way short
 * of the face that blocked it. Its path is rounded there, and so may graze what its move missed. */
static bool first_block_was_first_touch(const tick *t, const couple *c)
{
    const agent *a = &t->agents[c->own];
    const errand *e = &t->errands[c->own];
    if (c->other != NONE || t->settings->portable || !is_box_among_boxes(a) ||
        (a->state & (TURNED | HAS_HITS)) != (TURNED | HAS_HITS) || e->move.x == 0 ||
        e->move.y == 0 || response_of(a->traits) == COLLIDE_SLIDE_XY ||
        !vec_equal(e->origin, e->base) || t->notes[c->own].turn_count < 2 ||
        is_ref(turns_of(t, c->own)[0].hits) || !is_ref(turns_of(t, c->own)[1].hits))
        return false;
    const hit *earliest = latest_hit(t, c->own);
    while (is_ref(earliest->earlier))
        earliest = hit_at(t, earliest->earlier);
    vec normal = earliest->normal;
    quad short_of_the_face = quad_outward(box_at(a, turns_of(t, c->own)[1].corner)) -
                             (quad){normal.x > 0, normal.y > 0, normal.x < 0, normal.y < 0};
    quad way = quad_outward(quad_most(quad_outward(box_at(a, e->origin)), short_of_the_face));
    pieces near = listed_near(t, c->own);
    for (size_t i = 0; i < near.count; i++) {
        if (quads_meet(way, quad_load(&near.items[i].box)))
            return false;
    }
    return earliest->other == c->other_slot;
}

bool find_first_touch(const tick *t, const couple *c, touch *first)
{
    if (first_block_was_first_touch(t, c))
        return touch_by_hits(t, c->own, c->other_slot, 1, false, first);
    path own;
    path other;
    choose_paths(t, c, &own, &other);
    bool actors =
        c->other != NONE && t->agents[c->own].traits & t->agents[c->other].traits & IS_ACTOR;
    bool found = false;
    /* Actors that pass through each other meet on their requested paths too, if they can. */
    if (actors && !(c->pair_flags & (PAIR_PUSHES | PAIR_BLOCKS))) {
        path own_walk;
        path other_walk;
        walked_path(t, c->own, &own_walk);
        walked_path(t, c->other, &other_walk);
        found = touch_on_paths(t, c, &own_walk, &other_walk, first);
    }
    found = found || touch_on_paths(t, c, &own, &other, first);
    /* A circle that has just come up through a face may rest a step or two above it. */
    found = found || (c->other_figure.face && touch_at_origin(t, c, first));
    found = touch_by_hits(t, c->own, c->other_slot, 1, found, first);
    return c->other == NONE ? found : touch_by_hits(t, c->other, c->own_slot, -1, found, first);
}
