/* What happened to a part's bodies on their way: knots, hits, begins and new velocities. */
#include "store/format/events.h"

#include "proto/model/ids.h"
#include "store/format/part.h"

/* Codes a share's count, which cannot pass the room that a reader has. */
#define CODE_COUNT(bytes, share) ((share).count = code_at_most(bytes, (share).count, (share).count))
#define ITEM(bytes, share, i, type) ((bytes)->reading ? (type){0} : (share).items[i])

static replay_body *find_body(stream *bytes, table_cursor *bodies, uint64_t id)
{
    replay_body *body = replay_seek(bodies, id);
    stream_require(bytes, body != NULL);
    return bytes->fault ? NULL : body;
}

static void code_knots(stream *bytes, row_part *part)
{
    table_cursor bodies = table_start(&part->state->bodies);
    uint64_t id = 0;
    CODE_COUNT(bytes, part->knots);
    for (size_t i = 0; i < part->knots.count; i++) {
        collide_knot knot = ITEM(bytes, part->knots, i, collide_knot);
        id = knot.id = code_rising(bytes, knot.id, id);
        const replay_body *body = find_body(bytes, &bodies, id);
        if (!body)
            return;
        knot.pos = code_vec(bytes, knot.pos, body->pos);
        knot.time = (int32_t)code_at_most(bytes, (uint64_t)knot.time, COLLIDE_ONE);
        if (bytes->reading)
            part->knots.items[i] = knot;
    }
}

/* A collision mostly keeps, reverses or stops each axis. */
enum { SPEED_KEPT, SPEED_REVERSED, SPEED_ZERO, SPEED_OTHER, SPEED_CODES };

static unsigned speed_code(double speed, double before)
{
    if (speed == 0)
        return SPEED_ZERO;
    return speed == before ? SPEED_KEPT : speed == -before ? SPEED_REVERSED : SPEED_OTHER;
}

static double code_speed(stream *bytes, uint64_t code, double speed, double before)
{
    if (code == SPEED_OTHER)
        return code_double(bytes, speed);
    return code == SPEED_KEPT ? before : code == SPEED_REVERSED ? -before : 0;
}

static collide_velocity code_velocity(stream *bytes, collide_velocity velocity,
                                      const replay_body *body)
{
    collide_velocity before = body->extra ? body->extra->velocity : (collide_velocity){0};
    uint64_t codes =
        speed_code(velocity.x, before.x) + SPEED_CODES * speed_code(velocity.y, before.y);
    codes = code_at_most(bytes, codes, SPEED_CODES * SPEED_CODES - 1);
    velocity.x = code_speed(bytes, codes % SPEED_CODES, velocity.x, before.x);
    velocity.y = code_speed(bytes, codes / SPEED_CODES, velocity.y, before.y);
    return velocity;
}

enum hit_change {
    HIT_OTHER = 1 << 0,
    HIT_NORMAL = 1 << 1,
    HIT_OFFSET = 1 << 2,
    HIT_TIME = 1 << 3,
    HIT_CELL = 1 << 4,
};

/* Most hits differ at most by sliding along an upright or level wall. In place of a mask, they have
 * the low bits of how far, and whether more follow. */
enum { SLIDE_BITS = 5, SLIDE_GOES_ON = 1 << SLIDE_BITS, HIT_SLID = 1 << 6 };

static inline void code_slide(stream *bytes, uint64_t code, uint64_t folded, replay_hit *hit)
{
    folded = code_uint_if(bytes, code & SLIDE_GOES_ON, folded >> SLIDE_BITS) << SLIDE_BITS |
             code % SLIDE_GOES_ON;
    if (bytes->reading) {
        int32_t *along = hit->normal.x != 0 ? &hit->offset.y : &hit->offset.x;
        *along = (int32_t)((uint64_t)*along + unfold_sign(folded));
    }
}

unsigned code_hit_changes(stream *bytes, replay_hit *hit, const replay_hit *reference,
                          unsigned notes)
{
    if (bytes->reading) {
        uint64_t id = hit->id;
        *hit = *reference;
        hit->id = id;
    }
    bool same_cell = (hit->cell.column == reference->cell.column) &
                     (hit->cell.row == reference->cell.row) &
                     (hit->cell.value == reference->cell.value);
    uint64_t changes = HIT_OTHER * (hit->other != reference->other) |
                       HIT_NORMAL * !vec_equal(hit->normal, reference->normal) |
                       HIT_OFFSET * !vec_equal(hit->offset, reference->offset) |
                       HIT_TIME * (hit->time != reference->time) | HIT_CELL * !same_cell |
                       (notes & HIT_VELOCITY);
    const int64_t x = (int64_t)hit->offset.x - reference->offset.x;
    const int64_t y = (int64_t)hit->offset.y - reference->offset.y;
    const uint64_t slide = fold_sign((uint64_t)(x + y));
    const int64_t across = x ^ ((x ^ y) & -(int64_t)(hit->normal.x == 0));
    if (((changes & ~(uint64_t)HIT_OFFSET) | (uint64_t)across) == 0)
        changes = HIT_SLID | SLIDE_GOES_ON * (slide >= SLIDE_GOES_ON) | slide % SLIDE_GOES_ON;
    changes = code_byte(bytes, (uint8_t)(changes | (notes & HIT_NEXT_REPEATS)));
    if (changes & HIT_SLID) {
        code_slide(bytes, changes, slide, hit);
        return changes & HIT_NEXT_REPEATS;
    }
    if (changes & HIT_OTHER)
        hit->other = code_near(bytes, hit->other, reference->other);
    if (changes & HIT_NORMAL)
        hit->normal = code_normal(bytes, hit->normal);
    if (changes & HIT_OFFSET)
        hit->offset = code_vec(bytes, hit->offset, reference->offset);
    if (changes & HIT_TIME)
        hit->time = (int32_t)code_at_most(bytes, (uint64_t)hit->time, COLLIDE_ONE);
    if (changes & HIT_CELL)
        hit->cell = code_cell(bytes, hit->cell, reference->cell);
    return changes & (HIT_VELOCITY | HIT_NEXT_REPEATS);
}

/* The body's next hit of the last tick that has not been used yet, or NULL. */
static const replay_hit *take_last_hit(const replay_hits *last, size_t *at, uint64_t id)
{
    while (*at < last->count && last->items[*at].id < id)
        ++*at;
    return *at < last->count && last->items[*at].id == id ? &last->items[(*at)++] : NULL;
}

static collide_vec wrapped_sum(collide_vec a, collide_vec b, int64_t sign)
{
    return (collide_vec){(int32_t)(a.x + sign * b.x), (int32_t)(a.y + sign * b.y)};
}

/* A body that slides along a wall hits it the same way on every tick. */
static void code_hits(stream *bytes, row_part *part)
{
    static const replay_hit start = {0};
    const replay_hits *last = &part->state->hits;
    const replay_hit *previous = &start;
    table_cursor bodies = table_start(&part->state->bodies);
    size_t last_at = 0;
    unsigned notes = 0;
    CODE_COUNT(bytes, part->hits);
    for (size_t i = 0; i < part->hits.count; i++) {
        collide_hit hit = ITEM(bytes, part->hits, i, collide_hit);
        const bool repeats =
            notes & HIT_NEXT_REPEATS && stream_require(bytes, last_at < last->count);
        uint64_t id = repeats ? last->items[last_at].id : code_rising(bytes, hit.id, previous->id);
        const replay_body *body = find_body(bytes, &bodies, id);
        if (!body)
            return;
        if (i == 0)
            last_at = first_not_below(last->items, last->count, sizeof *last->items, id);
        const replay_hit *reference = take_last_hit(last, &last_at, id);

        replay_hit *kept = &part->next_hits[i];
        *kept = (replay_hit){id,       hit.other, hit.normal, wrapped_sum(hit.point, body->pos, -1),
                             hit.time, hit.cell};
        const bool next_repeats = !bytes->reading && i + 1 < part->hits.count &&
                                  last_at < last->count &&
                                  part->hits.items[i + 1].id == last->items[last_at].id;
        notes = code_hit_changes(bytes, kept, reference ? reference : previous,
                                 HIT_VELOCITY * hit.has_velocity | HIT_NEXT_REPEATS * next_repeats);
        const bool has_velocity = notes & HIT_VELOCITY;
        if (has_velocity)
            hit.velocity = code_velocity(bytes, hit.velocity, body);
        if (bytes->reading)
            part->hits.items[i] = (collide_hit){
                id,         kept->other, kept->normal, wrapped_sum(body->pos, kept->offset, 1),
                kept->time, kept->cell,  has_velocity, hit.velocity};
        previous = kept;
    }
}

static void code_begins(stream *bytes, row_part *part)
{
    table_cursor bodies = table_start(&part->state->bodies);
    collide_contact previous = {.layers = {1, 1}};
    CODE_COUNT(bytes, part->begin);
    for (size_t i = 0; i < part->begin.count; i++) {
        collide_contact begin = ITEM(bytes, part->begin, i, collide_contact);
        code_pair(bytes, &begin, &previous);
        const replay_body *body = find_body(bytes, &bodies, begin.a);
        if (!body)
            return;
        code_touch(bytes, &begin, &previous);
        begin.point = code_vec(bytes, begin.point, body->pos);
        begin.time = (int32_t)code_at_most(bytes, (uint64_t)begin.time, COLLIDE_ONE);
        begin.since = part->state->tick;
        if (bytes->reading)
            part->begin.items[i] = begin;
        previous = begin;
    }
}

static void code_velocities(stream *bytes, row_part *part)
{
    table_cursor bodies = table_start(&part->state->bodies);
    uint64_t id = 0;
    CODE_COUNT(bytes, part->velocities);
    for (size_t i = 0; i < part->velocities.count; i++) {
        collide_new_velocity change = ITEM(bytes, part->velocities, i, collide_new_velocity);
        id = change.id = code_rising(bytes, change.id, id);
        replay_body *body = find_body(bytes, &bodies, id);
        if (!body)
            return;
        if (!replay_extra_of(body)) {
            stream_fail(bytes, FAULT_MEMORY);
            return;
        }
        body->extra->velocity = change.velocity = code_velocity(bytes, change.velocity, body);
        if (bytes->reading)
            part->velocities.items[i] = change;
    }
}

static inline void code_events(stream *bytes, row_part *part)
{
    code_knots(bytes, part);
    code_hits(bytes, part);
    code_begins(bytes, part);
    code_velocities(bytes, part);
}

STREAM_LOOP void part_code_events(row_part *part)
{
    CODE_IN_REGISTERS(&part->sections[PART_EVENTS], code_events, part);
}
