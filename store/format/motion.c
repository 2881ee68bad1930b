/* The bulk of a row: `move`, `moved` and `remainders`, as one walk over the bodies that they list.
 *
 * A body is predicted to be the next in the replay state, to have the intent it had last time, and
 * to meet nothing. Each gets a control byte that says how far off that was on each axis. */
#include "store/format/motion.h"

#include "proto/model/intent.h"
#include "store/format/part.h"

#include <endian.h>
#include <string.h>

enum exception {
    NEW_INTENT = 1 << 0,
    HAD_MOVE_CHANGED = 1 << 1, /* it has a `move` and had none, or the reverse */
    SKIPS_BODIES = 1 << 2,
    FAR_ID = 1 << 3,
    OTHER_REMAINDER = 1 << 4,
    MOVED_ANYWAY = 1 << 5,   /* in `moved`, at the place that the tick's edits gave it */
    CARRIED_ANYWAY = 1 << 6, /* the same for `remainders` */
    NO_BODY = 1 << 7,        /* an intent that was skipped */
    ALL_EXCEPTIONS = (1 << 8) - 1
};

static const uint8_t axis_bytes[16] = {
    [AXIS_ONE_BYTE] = 1, [AXIS_TWO_BYTES] = 2, [AXIS_FOUR_BYTES] = 4};

typedef struct prediction {
    collide_vec pos, remainder;
} prediction;

static inline prediction predict(const replay_body *body, double dt)
{
    int64_t x = body->had_move ? body->last.intent_x : 0;
    int64_t y = body->had_move ? body->last.intent_y : 0;
    if (body->extra) {
        x += intent_from_velocity(body->extra->velocity.x, dt);
        y += intent_from_velocity(body->extra->velocity.y, dt);
    }
    prediction next = {.remainder = body->remainder};
    next.pos.x = (int32_t)(body->pos.x + intent_take_steps(x, &next.remainder.x));
    next.pos.y = (int32_t)(body->pos.y + intent_take_steps(y, &next.remainder.y));
    return next;
}

static inline void arrive(replay_body *body, collide_vec pos, collide_vec remainder,
                          collide_vec predicted)
{
    body->last.correction_x = (int16_t)((uint32_t)pos.x - (uint32_t)predicted.x);
    body->last.correction_y = (int16_t)((uint32_t)pos.y - (uint32_t)predicted.y);
    body->pos = pos;
    body->remainder = remainder;
}

static inline void code_intent(stream *bytes, replay_motion *last, int64_t x, int64_t y)
{
    last->intent_x = code_intent_axis(bytes, x, last->intent_x);
    last->intent_y = code_intent_axis(bytes, y, last->intent_y);
}

static collide_intent code_skipped_intent(stream *bytes, collide_intent intent, uint64_t last_id)
{
    intent.id = code_rising(bytes, intent.id, last_id);
    intent.x = code_intent_axis(bytes, intent.x, 0);
    intent.y = code_intent_axis(bytes, intent.y, 0);
    return intent;
}

/* ---- Writing ---- */

/* What the three lists say of one id. Each is NULL if its list does not have it. */
typedef struct listing {
    uint64_t id;
    const collide_intent *move;
    const collide_moved *moved;
    const collide_carry *carry;
} listing;

/* How far a part's writing has come. */
typedef struct walk {
    const collide_intent *move, *move_end;
    const collide_moved *moved, *moved_end;
    const collide_carry *carry, *carry_end;
    table_cursor bodies;
    uint64_t last_id;
    uint8_t *control, *correction;
    stream *exceptions;
    double dt;
} walk;

/* Which code a body gets is a toss-up, so there is no branch here to guess wrong. */
static inline unsigned write_axis(uint8_t **out, int32_t from, int32_t to, int32_t predicted,
                                  int16_t last_correction)
{
    uint32_t change = (uint32_t)to - (uint32_t)predicted - (uint32_t)last_correction;
    uint32_t folded = change << 1 ^ (0 - (change >> 31));
    unsigned code = AXIS_TINY + (folded < TINY_CHANGES ? folded : TINY_CHANGES) + (folded > 0xff) +
                    (folded > 0xffff);
    code = ((code - AXIS_STAYED) & -(unsigned)(to != from)) + AXIS_STAYED;
    code &= -(unsigned)(to != predicted);

    folded = htole32(folded);
    memcpy(*out, &folded, sizeof folded);
    *out += axis_bytes[code];
    return code;
}

/* Goes on to a body that is not the replay state's next, and says how many were passed over, or
 * SIZE_MAX for very many. If there is no such body, it stays where it is and returns false. */
static bool skip_to(table_cursor *bodies, uint64_t id, size_t *skipped)
{
    table_cursor before = *bodies;
    const replay_body *body = replay_seek(bodies, id);
    if (!body)
        *bodies = before;
    else if (bodies->page == before.page)
        *skipped = (size_t)(body - (const replay_body *)before.record);
    else
        *skipped = table_distance(&before, bodies);
    return body != NULL;
}

static void write_no_body(stream *out, const listing *entry, uint64_t last_id)
{
    code_uint(out, NO_BODY);
    if (stream_require(out, entry->move && !entry->moved && !entry->carry))
        code_skipped_intent(out, *entry->move, last_id);
}

/* Writes all that it takes to find the body and to predict it. Returns where its exceptions begin,
 * or SIZE_MAX if it has none so far. */
static inline size_t write_early_exceptions(stream *out, replay_body *body,
                                            const collide_intent *move, size_t skipped,
                                            uint64_t last_id)
{
    unsigned flags = skipped == 0 ? 0 : skipped == SIZE_MAX ? FAR_ID : SKIPS_BODIES;
    if (body->had_move != (move != NULL))
        flags |= HAD_MOVE_CHANGED;
    if (move && (move->x != body->last.intent_x || move->y != body->last.intent_y))
        flags |= NEW_INTENT;
    if (!flags)
        return SIZE_MAX;

    size_t flags_at = out->at;
    code_uint(out, flags);
    if (flags & FAR_ID)
        code_rising(out, body->id, last_id);
    if (flags & SKIPS_BODIES)
        code_uint(out, skipped);
    if (flags & NEW_INTENT)
        code_intent(out, &body->last, move->x, move->y);
    body->had_move = move != NULL;
    return flags_at;
}

/* Adds exceptions that show only once a body is predicted. `flags_at` is SIZE_MAX if it has none
 * yet. They all fit in the flags' one byte. */
static void write_late_exceptions(stream *out, size_t flags_at, unsigned flags,
                                  collide_vec remainder)
{
    if (flags_at == SIZE_MAX)
        code_uint(out, flags);
    else if (!out->fault)
        out->data[flags_at] |= (uint8_t)flags;
    if (flags & OTHER_REMAINDER)
        code_vec(out, remainder, ORIGIN);
}

static inline uint8_t write_body(replay_body *body, const listing *entry, double dt,
                                 uint8_t **corrections, stream *exceptions, size_t flags_at)
{
    prediction predicted = predict(body, dt);
    collide_vec from = body->pos, pos = from, remainder = body->remainder;
    unsigned flags = 0;
    if (entry->moved) {
        pos = entry->moved->pos;
        flags |= vec_equal(pos, from) ? MOVED_ANYWAY : 0;
    }
    if (entry->carry) {
        flags |= vec_equal(entry->carry->remainder, remainder) ? CARRIED_ANYWAY : 0;
        remainder = entry->carry->remainder;
    }
    flags |= vec_equal(remainder, predicted.remainder) ? 0 : OTHER_REMAINDER;
    if (flags)
        write_late_exceptions(exceptions, flags_at, flags, remainder);

    unsigned control = flags || flags_at != SIZE_MAX ? CONTROL_EXCEPTIONS : 0;
    int16_t last_x = body->last.correction_x, last_y = body->last.correction_y;
    arrive(body, pos, remainder, predicted.pos);
    if (vec_equal(pos, predicted.pos))
        return (uint8_t)control;
    control += write_axis(corrections, from.x, pos.x, predicted.pos.x, last_x);
    return (uint8_t)(control +
                     AXIS_CODES * write_axis(corrections, from.y, pos.y, predicted.pos.y, last_y));
}

static size_t min_size(size_t a, size_t b)
{
    return a < b ? a : b;
}

#define NEXT_ID(at, end) ((at) < (end) ? (at)->id : COLLIDE_NO_ID)

/* Writes at most `count` bodies. False if the lists ran out. */
static bool write_scalar(walk *w, size_t count)
{
    /* Copies, because the compiler must assume that a byte stored may have changed the originals.
     */
    const collide_intent *move = w->move;
    const collide_moved *moved = w->moved;
    const collide_carry *carry = w->carry;
    uint8_t *control = w->control, *correction = w->correction;
    for (; count > 0; count--) {
        uint64_t move_id = NEXT_ID(move, w->move_end), moved_id = NEXT_ID(moved, w->moved_end);
        uint64_t carry_id = NEXT_ID(carry, w->carry_end);
        uint64_t id = move_id < moved_id ? move_id : moved_id;
        id = id < carry_id ? id : carry_id;
        if (id == COLLIDE_NO_ID)
            break;
        listing entry = {id, move_id == id ? move++ : NULL, moved_id == id ? moved++ : NULL,
                         carry_id == id ? carry++ : NULL};

        size_t skipped = 0;
        replay_body *body = w->bodies.record;
        if ((body && body->id == id) || skip_to(&w->bodies, id, &skipped)) {
            body = w->bodies.record;
            size_t flags_at =
                write_early_exceptions(w->exceptions, body, entry.move, skipped, w->last_id);
            *control++ = write_body(body, &entry, w->dt, &correction, w->exceptions, flags_at);
            table_step(&w->bodies);
        } else {
            write_no_body(w->exceptions, &entry, w->last_id);
            *control++ = CONTROL_EXCEPTIONS;
        }
        w->last_id = id;
    }
    w->move = move;
    w->moved = moved;
    w->carry = carry;
    w->control = control;
    w->correction = correction;
    return count == 0;
}

/* Gives the vector kernel as many bodies as it will take, and returns how many that was. */
static size_t write_batches(walk *w, simd_level level)
{
    size_t shared =
        min_size((size_t)(w->move_end - w->move),
                 min_size((size_t)(w->moved_end - w->moved), (size_t)(w->carry_end - w->carry)));
    size_t total = 0;
    for (replay_body *first; (first = w->bodies.record);) {
        size_t count =
            min_size(shared - total, (size_t)((replay_body *)w->bodies.page_end - first));
        if (count < MIN_MOTION_BATCH)
            break;
        motion_batch batch = {first, w->move, w->moved, w->carry, count, w->bodies.ahead};
        size_t taken = 0;
        RUN_KERNEL(level, motion_kernel, &batch, w->control, &w->correction, &taken);
        if (taken == 0)
            break;
        total += taken;
        w->control += taken;
        w->move += taken;
        w->moved += taken;
        w->carry += taken;
        w->last_id = first[taken - 1].id;
        w->bodies.record = &first[taken - 1];
        table_step(&w->bodies);
        if (taken < count)
            break;
    }
    return total;
}

#define BOUNDS(list) (list).items, array_end(&(list))

void part_write_motion(row_part *part)
{
    enum { MAX_BETWEEN_TRIES = 256 };
    stream *controls = &part->sections[PART_CONTROLS];
    stream *corrections = &part->sections[PART_CORRECTIONS];
    size_t max_bodies = part->move.count + part->moved.count + part->remainders.count;
    if (max_bodies == 0 || !stream_reserve(controls, max_bodies) ||
        !stream_reserve(corrections, max_bodies * sizeof(collide_vec)))
        return;

    if (part->is_sparse)
        table_fetch_ahead(&part->state->bodies, part->moved.items, part->moved.count,
                          sizeof *part->moved.items);

    walk w = {BOUNDS(part->move),
              BOUNDS(part->moved),
              BOUNDS(part->remainders),
              .bodies = table_start(&part->state->bodies),
              .control = controls->data,
              .correction = corrections->data,
              .exceptions = &part->sections[PART_EXCEPTIONS],
              .dt = part->dt};
    /* Where the kernel keeps stopping short, it is tried less and less often. */
    for (size_t scalar_count = 1, misses = 0; write_scalar(&w, scalar_count);) {
        bool went_far =
            part->simd != SIMD_NONE && write_batches(&w, part->simd) >= MIN_MOTION_BATCH;
        misses = went_far ? 0 : min_size(2 * misses + 1, 4 * (size_t)MAX_BETWEEN_TRIES);
        scalar_count = 1 + misses / 4;
    }
    controls->at = (size_t)(w.control - controls->data);
    corrections->at = (size_t)(w.correction - corrections->data);
}

/* ---- Reading ---- */

/* Past the end it reads zeros, and goes on counting so that the stream is found unsound. */
static inline uint32_t peek_correction(const stream *in)
{
    uint32_t little = 0;
    if (in->at + sizeof little <= in->size)
        memcpy(&little, in->data + in->at, sizeof little);
    else if (in->at < in->size)
        memcpy(&little, in->data + in->at, in->size - in->at);
    return le32toh(little);
}

static inline int32_t read_axis(stream *in, unsigned code, int32_t from, int32_t predicted,
                                int16_t last_correction)
{
    static const uint8_t tiny[AXIS_CODES] = {[AXIS_TINY] = 0, 1, 2, 3, 4, 5};
    uint32_t mask = (uint32_t)((UINT64_C(1) << 8 * axis_bytes[code]) - 1);
    uint32_t folded = (peek_correction(in) & mask) | tiny[code];
    in->at += axis_bytes[code];

    uint32_t correction = (uint32_t)last_correction + (folded >> 1 ^ (0 - (folded & 1)));
    correction &= -(uint32_t)(code >= AXIS_TINY);
    correction |= ((uint32_t)from - (uint32_t)predicted) & -(uint32_t)(code == AXIS_STAYED);
    return (int32_t)((uint32_t)predicted + correction);
}

/* The reverse of write_early_exceptions(), for a body that exists. */
static replay_body *read_early_exceptions(stream *in, table_cursor *bodies, unsigned flags,
                                          uint64_t last_id)
{
    if (flags & FAR_ID && !replay_seek(bodies, code_rising(in, 0, last_id)))
        return NULL;
    if (flags & SKIPS_BODIES)
        table_skip(bodies, code_at_most(in, 0, COLLIDE_MAX_BODIES));
    replay_body *body = bodies->record;
    if (body && flags & NEW_INTENT)
        code_intent(in, &body->last, 0, 0);
    if (body && flags & HAD_MOVE_CHANGED)
        body->had_move = !body->had_move;
    return body;
}

/* Counts past the room too, so that the part is found unsound. */
#define APPEND(list, at, ...)               \
    do {                                    \
        if ((at) < (list).count)            \
            (list).items[at] = __VA_ARGS__; \
        (at)++;                             \
    } while (0)

void part_read_motion(row_part *part)
{
    const row_part room = *part;
    stream controls = room.sections[PART_CONTROLS], corrections = room.sections[PART_CORRECTIONS];
    stream *exceptions = &part->sections[PART_EXCEPTIONS];
    table_cursor bodies = table_start(&room.state->bodies);
    uint64_t last_id = 0;
    size_t move = 0, moved = 0, carry = 0;
    for (; controls.at < controls.size; controls.at++) {
        unsigned control = controls.data[controls.at], flags = 0;
        replay_body *body = bodies.record;
        if (control & CONTROL_EXCEPTIONS) {
            control -= CONTROL_EXCEPTIONS;
            flags = (unsigned)code_at_most(exceptions, 0, ALL_EXCEPTIONS);
            if (flags & NO_BODY) {
                collide_intent skipped =
                    code_skipped_intent(exceptions, (collide_intent){0}, last_id);
                APPEND(room.move, move, skipped);
                last_id = skipped.id;
                continue;
            }
            body = read_early_exceptions(exceptions, &bodies, flags, last_id);
        }
        if (!body || control >= AXIS_CODES * AXIS_CODES)
            break;

        prediction predicted = predict(body, room.dt);
        collide_vec pos, remainder = predicted.remainder;
        if (flags & OTHER_REMAINDER)
            remainder = code_vec(exceptions, ORIGIN, ORIGIN);
        pos.x = read_axis(&corrections, control % AXIS_CODES, body->pos.x, predicted.pos.x,
                          body->last.correction_x);
        pos.y = read_axis(&corrections, control / AXIS_CODES, body->pos.y, predicted.pos.y,
                          body->last.correction_y);

        last_id = body->id;
        if (body->had_move)
            APPEND(room.move, move,
                   (collide_intent){last_id, body->last.intent_x, body->last.intent_y});
        if (!vec_equal(pos, body->pos) || flags & MOVED_ANYWAY)
            APPEND(room.moved, moved, (collide_moved){last_id, pos});
        if (!vec_equal(remainder, body->remainder) || flags & CARRIED_ANYWAY)
            APPEND(room.remainders, carry, (collide_carry){last_id, remainder});
        arrive(body, pos, remainder, predicted.pos);
        table_step(&bodies);
    }
    part->sections[PART_CONTROLS] = controls;
    part->sections[PART_CORRECTIONS] = corrections;
    if (stream_require(exceptions, move <= room.move.count && moved <= room.moved.count &&
                                       carry <= room.remainders.count)) {
        part->move.count = move;
        part->moved.count = moved;
        part->remainders.count = carry;
    }
}
