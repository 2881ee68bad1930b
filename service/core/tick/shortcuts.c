#include "service/core/tick/shortcuts.h"

#include "service/core/kernels/agent_kernels.h"
#include "service/core/tick/blocks.h"

OUT_OF_LINE static bool is_sure_to_miss(const agent *a, pieces near, vec move)
{
    piece own = {.box = a->box, .radius = agent_radius(a)};
    for (const piece *p = near.items; p < near.items + near.count; p++) {
        hull h = hull_of_boxes(a->box, p->box);
        impact found;
        if (!hull_is_approached(h, wide_of(move), -1))
            continue;
        h = hull_of(&own, p);
        if (a->traits & HAS_PARTS || hull_overlaps(h) || hull_sweep(h, wide_of(move), &found))
            return false;
    }
    return true;
}

/* What a box is pressed against already, one way. */
typedef struct pressed {
    const piece *piece;
    int32_t edge;
} pressed;

/* Returns the ways in which the move presses on a face, or NO_SHORTCUT. */
static int find_pressed(quad box, quad ahead, pieces near, pressed by_axis[2])
{
    unsigned going = quad_signs(ahead > quad_of(0));
    unsigned barred = 0;
    for (const piece *p = near.items; p < near.items + near.count; p++) {
        quad other = quad_load(&p->box);
        quad entries =
            quad_halves_swapped(quad_exits(box, other)); /* how deep it is, going each way */
        unsigned apart = quad_signs(entries <= quad_of(0));
        if (apart == 0)
            return NO_SHORTCUT;
        unsigned way = apart & going & quad_signs(entries == quad_of(0));
        if (way != apart || (way & (way - 1)) != 0)
            continue;
        int axis = (way & 10) != 0;
        int32_t edge = quad_least(box, other)[3 - axis] - quad_most(box, other)[1 - axis];
        if (by_axis[axis].piece && by_axis[axis].piece->slot != p->slot)
            return NO_SHORTCUT;
        if (!by_axis[axis].piece || edge > by_axis[axis].edge)
            by_axis[axis] = (pressed){p, edge};
        barred |= way;
    }
    return (int)barred;
}

static bool may_enter(quad box, quad ahead, pieces near)
{
    bool entered = false;
    for (const piece *p = near.items; p < near.items + near.count; p++)
        entered |= exits_overlap(quad_halves_swapped(quad_exits(box, quad_load(&p->box))) + ahead);
    return entered;
}

/* `box` is where it was as it pressed. The lane must have room. */
static inline void note_hit(lane *l, uint32_t index, quad box, const piece *other, unsigned way,
                            int32_t time, bool forced)
{
    static const vec normals[4] = {
        {COLLIDE_ONE, 0}, {0, COLLIDE_ONE}, {-COLLIDE_ONE, 0}, {0, -COLLIDE_ONE}};
    agent *a = &l->tick->agents[index];
    notes *noted = &l->tick->notes[index];
    hit *h = &l->hits.items[l->hits.count];
    h->other = other->slot;
    h->cell = other->cell;
    h->normal = normals[way];
    h->time = time;
    h->earlier = a->state & HAS_HITS ? noted->hits : NO_REF;
    h->has_velocity = false;
    if (a->state & HAS_HITS && is_recorded(l->tick, h->earlier, h, forced))
        return;
    if (a->traits & IS_ROUND)
        h->point = pieces_point(&(piece){.box = rect_of(box), .radius = agent_radius(a)}, other);
    else
        quad_store_vec(&h->point, quads_point(box, quad_load(&other->box)));
    noted->hits = (lane_ref){(uint32_t)l->hits.count++, l->number};
    a->state |= HAS_HITS;
}

static void note_each_struck(lane *l, const run *struck, bool forced)
{
    const tick *t = l->tick;
    for (size_t i = 0; i < struck->count; i++) {
        uint32_t entry = struck->items[i];
        uint32_t index = entry & STRUCK_AGENT;
        const agent *a = &t->agents[index];
        quad box = box_at(a, a->from);
        const piece *first = &l->near.items[t->notes[index].near.at];
        unsigned ways = entry >> STRUCK_WAYS_SHIFT & 15;
        t->notes[index].struck |= (uint8_t)ways;
        /* One way is usual, and which is a coin toss. */
        do {
            unsigned way = (unsigned)__builtin_ctz(ways & 5 ? ways & 5 : ways);
            note_hit(l, index, box, first + ((entry & STRUCK_LAST_IN_X << (way & 1)) != 0), way,
                     forced ? COLLIDE_ONE : 0, forced);
            ways ^= 1U << way;
        } while (ways != 0);
    }
}

AVX2_TWIN(note_each_struck, (lane * l, const run *struck, bool forced), (l, struck, forced))

void note_struck(lane *l, const run *struck, bool forced)
{
    if (struck->count > 0 && make_shared_room(l, &l->hits, l->hits.count + 2 * struck->count))
        KERNEL(note_each_struck, l->tick->settings->portable)(l, struck, forced);
}

int slide_past_listed(lane *l, uint32_t index, vec *move, int32_t time, bool forced)
{
    const tick *t = l->tick;
    const agent *a = &t->agents[index];
    if (a->state & NEAR_TOO_MUCH)
        return NO_SHORTCUT;
    pieces near = listed_near(t, index);
    /* A path that something else may yet cut short needs its turns. */
    bool slides = forced || (response_of(a->traits) == COLLIDE_SLIDE && a->traits & IS_ACTOR &&
                             t->bodies->solid_actors == 0);
    if (!slides || !is_box_among_boxes(a))
        return is_sure_to_miss(a, near, *move) ? 0 : NO_SHORTCUT;

    quad box = quad_load(&a->box);
    quad ahead = quad_most(quad_outward(quad_of_vec(move)), quad_of(0));
    pressed by_axis[2] = {{0}};
    int barred = find_pressed(box, ahead, near, by_axis);
    if (barred == NO_SHORTCUT)
        return NO_SHORTCUT;
    vec left = {barred & 5 ? 0 : move->x, barred & 10 ? 0 : move->y};
    if (may_enter(box, quad_most(quad_outward(quad_of_vec(&left)), quad_of(0)), near))
        return NO_SHORTCUT;
    if (!make_shared_room(l, &l->hits, l->hits.count + 2))
        return NO_SHORTCUT;
    if (by_axis[0].piece)
        note_hit(l, index, box, by_axis[0].piece, (unsigned)__builtin_ctz((unsigned)barred & 5),
                 time, forced);
    if (by_axis[1].piece)
        note_hit(l, index, box, by_axis[1].piece, (unsigned)__builtin_ctz((unsigned)barred & 10),
                 time, forced);
    *move = left;
    return barred;
}
