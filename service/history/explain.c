/* Why two bodies did or did not collide in one tick. */
#include "service/history/trajectory.h"

#include "proto/codec/describe.h"
#include "proto/codec/entries.h"

#include <collide/world.h>
#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

const wire_field history_explain_fields[] = {
    {.name = "a", .required = true}, {.name = "b", .required = true}, {.name = "at"}, {0}};

typedef struct explanation {
    read_call *call;
    uint32_t precision;
    collide_direction down;
    uint64_t tick;
    trajectory motions[2];
    char names[2][128];
    const collide_contact *begin, *end;
    collide_contact held; /* its `since` is 0 unless it continues */
    char summary[1024];
} explanation;

static void say(explanation *story, const char *format, ...) PRINTF_LIKE(2);

static void say(explanation *story, const char *format, ...)
{
    size_t length = strlen(story->summary);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(story->summary + length, sizeof story->summary - length, format, arguments);
    va_end(arguments);
}

static void name_body(explanation *story, int side)
{
    const trajectory *motion = &story->motions[side];
    const char *tag = motion->exists ? motion->body.tag : NULL;
    if (tag)
        snprintf(story->names[side], sizeof story->names[side], "%" PRIu64 " (%s)", motion->id,
                 describe_text(tag, strlen(tag)).text);
    else
        snprintf(story->names[side], sizeof story->names[side], "%" PRIu64, motion->id);
}

static const collide_contact *find_event(collide_contacts events, uint64_t a, uint64_t b)
{
    narrow_to_id(&events, a);
    for (size_t i = 0; i < events.count; i++)
        if (events.items[i].b == b)
            return &events.items[i];
    return NULL;
}

static collide_status gather(explanation *story, const uint64_t ids[2])
{
    static const store_tick before_any = {0};
    store_reader *reader = story->call->reader;
    collide_error *error = story->call->error;
    const store_tick *tick = &before_any;
    TRY(store_seek(reader, story->tick > 0 ? story->tick - 1 : 0, error));
    for (int side = 0; side < 2; side++)
        story->motions[side] = trajectory_start(reader, ids[side]);
    if (story->tick > 0)
        TRY(store_next(reader, &tick, error));
    for (int side = 0; side < 2; side++) {
        trajectory_finish(&story->motions[side], reader, &tick->outcome);
        TRY(trajectory_find_ground(&story->motions[side], reader, story->down, error));
        name_body(story, side);
    }

    uint64_t a = ids[ids[0] > ids[1]], b = ids[ids[0] < ids[1]];
    collide_contacts open;
    story->begin = find_event(tick->outcome.begin, a, b);
    story->end = find_event(tick->outcome.end, a, b);
    TRY(store_contacts(reader, a, b, 1, &open, error));
    if (!story->begin && find_event(open, a, b))
        TRY(history_measure(reader, open.items[0], &story->held, error));
    return COLLIDE_OK;
}

static void tell_blocks(explanation *story)
{
    for (int side = 0; side < 2; side++) {
        const trajectory *motion = &story->motions[side];
        const collide_hit *hit = motion->hits.count > 0 ? motion->hits.items : NULL;
        for (size_t i = motion->hits.count; i-- > 0;)
            if (motion->hits.items[i].other == story->motions[!side].id)
                hit = &motion->hits.items[i];
        if (hit)
            say(story, " %s was blocked by %" PRIu64 " at time %g.", story->names[side], hit->other,
                (double)hit->time / COLLIDE_ONE);
    }
}

/* A walker makes no hit on its ground, so the blocks alone would leave this out. */
static void tell_ground(explanation *story)
{
    for (int side = 0; side < 2; side++) {
        const trajectory *motion = &story->motions[side];
        if (motion->stands && motion->ground.other == story->motions[!side].id)
            say(story, " %s ended the tick standing on %s.", story->names[side],
                story->names[!side]);
    }
}

static void tell_absence(explanation *story)
{
    for (int side = 0; side < 2; side++)
        if (!story->motions[side].exists)
            say(story, " %s %s.", story->names[side],
                story->motions[side].existed ? "was despawned as the tick began"
                                             : "is not in the world at that tick");
}

static void tell_filter(explanation *story, collide_filter filter)
{
    static const char *const names[] = {"",      "disabled", "no_collider", "mask",
                                        "group", "family",   "kinds"};
    const collide_body *bodies[] = {&story->motions[0].body, &story->motions[1].body};
    wire_put_text(wire_key(&story->call->reply, "filter"), names[filter]);
    for (int side = 0; side < 2; side++) {
        const collide_body *body = bodies[side], *other = bodies[!side];
        const char *name = story->names[side];
        if (filter == COLLIDE_FILTER_DISABLED && !body->enabled)
            say(story, " %s is not enabled.", name);
        if (filter == COLLIDE_FILTER_NO_COLLIDER && body->shape.type == COLLIDE_BOXES &&
            body->shape.count == 0)
            say(story, " %s has no collider.", name);
        if (filter == COLLIDE_FILTER_MASK && !(body->mask & other->layer))
            say(story,
                " The mask of %s, 0x%" PRIx32 ", has no bit of the other's layer, 0x%" PRIx32 ".",
                name, body->mask, other->layer);
    }
    if (filter == COLLIDE_FILTER_GROUP)
        say(story, " They share group %" PRIu32 ".", bodies[0]->group);
    if (filter == COLLIDE_FILTER_FAMILY)
        say(story, " They are parent and child, or children of one parent.");
    if (filter == COLLIDE_FILTER_KINDS)
        say(story, " Walls and platforms make no contacts among themselves.");
}

static bool has_one_way_face(const collide_body *body)
{
    bool found = body->one_way;
    for (size_t i = 0; i < body->shape.tile_shapes.count; i++)
        found |= body->shape.tile_shapes.items[i].one_way != COLLIDE_NO_DIRECTION;
    return found;
}

static void tell_miss(explanation *story)
{
    const trajectory *a = &story->motions[0], *b = &story->motions[1];
    approach closest = trajectories_closest(a, b, story->call);
    double time = (double)closest.time / COLLIDE_ONE,
           distance = closest.distance / story->precision;
    if (!isfinite(distance)) {
        say(story, " One is a tile map with no tiles.");
        return;
    }
    wire_map entry = wire_begin_map(wire_key(&story->call->reply, "closest"));
    wire_put_number(wire_key(&entry, "time"), time);
    wire_put_number(wire_key(&entry, "distance"), distance);
    if (distance > 0)
        say(story, " They missed by %g, at time %g.", distance, time);
    else if (has_one_way_face(&a->body) || has_one_way_face(&b->body))
        say(story, " Their shapes met, but a one-way face counts only for a body that began the "
                   "tick outside it and is not dropping through.");
    else if (a->body.kind == COLLIDE_SENSOR || b->body.kind == COLLIDE_SENSOR)
        say(story, " Their edges met, but a sensor needs overlap of some area.");
    else
        say(story, " Their shapes met only at a corner, or only as one was being pushed.");
}

/* Returns the verdict. */
static const char *tell_contact(explanation *story)
{
    static const char *const reasons[] = {[COLLIDE_APART] = "they came apart",
                                          [COLLIDE_DESPAWNED] = "one was despawned",
                                          [COLLIDE_FILTERED] = "they now ignore each other"};
    if (story->begin) {
        say(story, "began a contact in tick %" PRIu64 ", at time %g%s.", story->tick,
            (double)story->begin->time / COLLIDE_ONE,
            story->begin->brief ? ", and were apart again by its end" : "");
        return "begin";
    }
    if (story->held.since) {
        say(story, "were in contact in tick %" PRIu64 ", as they had been since tick %" PRIu64 ".",
            story->tick, story->held.since);
        return "continue";
    }
    if (story->end) {
        say(story,
            "had been in contact since tick %" PRIu64 ". That ended in tick %" PRIu64
            ", because %s.",
            story->end->since, story->tick, reasons[story->end->reason]);
        return "end";
    }
    say(story, "made no contact in tick %" PRIu64 ".", story->tick);
    return NULL;
}

static const char *tell(explanation *story)
{
    const trajectory *a = &story->motions[0], *b = &story->motions[1];
    say(story, "%s and %s ", story->names[0], story->names[1]);
    const char *verdict = tell_contact(story);
    if (!a->exists || !b->exists) {
        tell_absence(story);
        return verdict ? verdict : "absent";
    }
    double gap =
        collide_pair_gap_cached(store_shape_cache(story->call->reader), &a->body, &b->body);
    if (isfinite(gap))
        wire_put_number(wire_key(&story->call->reply, "gap"), gap / story->precision);
    collide_filter filter = collide_pair_filter(&a->body, &b->body);
    if (filter) {
        tell_filter(story, filter);
        return verdict ? verdict : "filtered";
    }
    if (!verdict)
        tell_miss(story);
    tell_blocks(story);
    tell_ground(story);
    return verdict ? verdict : "missed";
}

static void write_event(const explanation *story, const char *name, const entry_type *type,
                        const collide_contact *event)
{
    if (!event)
        return;
    wire_put_array(wire_key(&story->call->reply, name), 1);
    type->write(story->call->reply.buffer, event, story->precision);
}

collide_status history_explain(read_call *call)
{
    store_info info;
    uint64_t ids[2] = {0};
    explanation story = {.call = call};
    TRY(WIRE_FIELD(call->error, call->request, "a", wire_read_id, &ids[0]));
    TRY(WIRE_FIELD(call->error, call->request, "b", wire_read_id, &ids[1]));
    if (ids[0] == ids[1])
        return wire_in_field(refuse(call->error, COLLIDE_INVALID, "must be another body than `a`"),
                             "b", call->error);
    TRY(history_begin(call, &info));
    TRY(history_read_at(call, &info, &story.tick));
    story.precision = info.settings.precision;
    story.down = info.settings.down;
    TRY(gather(&story, ids));

    const wire_map *reply = &call->reply;
    wire_put_uint(wire_key(reply, "tick"), story.tick);
    wire_put_hash(wire_key(reply, "hash"), store_reached(call->reader).hash);
    wire_put_hash(wire_key(reply, "pair"), collide_pair_hash(ids[0], ids[1]));
    const char *verdict = tell(&story);
    wire_put_text(wire_key(reply, "verdict"), verdict);
    wire_put_text(wire_key(reply, "summary"), story.summary);
    trajectory_write(wire_key(reply, "a"), &story.motions[0], story.precision);
    trajectory_write(wire_key(reply, "b"), &story.motions[1], story.precision);
    write_event(&story, "begin", &begin_entries, story.begin);
    write_event(&story, "continue", &continue_entries, story.held.since ? &story.held : NULL);
    write_event(&story, "end", &end_entries, story.end);
    return store_check_time(call->reader, call->error);
}
