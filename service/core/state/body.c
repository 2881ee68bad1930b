/* One body, between its public struct and its columns. */
#include "proto/model/hash.h"
#include "service/core/state/bodies.h"

#include <string.h>

const details PLAIN_DETAILS = {.mass = 1, .bounciness = 1, .parent = NONE, .last_tick = IMMORTAL};

static parts *parts_holding(const void *bytes, size_t size)
{
    parts *p = malloc(sizeof *p + size + CELL_PADDING);
    if (!p)
        return NULL;
    *p = (parts){.references = 1};
    if (size > 0)
        memcpy(p->bytes, bytes, size);
    memset(p->bytes + size, 0, CELL_PADDING);
    return p;
}

parts *parts_of_shape(const collide_shape *shape, uint64_t id)
{
    bool is_map = shape->type == COLLIDE_TILES;
    parts *p = is_map ? parts_holding(shape->cells, shape->count)
                      : parts_holding(shape->boxes, shape->count * sizeof *shape->boxes);
    if (!p)
        return NULL;
    p->shape = (collide_shape){.type = shape->type, .count = shape->count};
    if (!is_map) {
        p->shape.boxes = (const void *)p->bytes;
        return p;
    }
    p->shape.size = shape->size;
    p->shape.columns = shape->columns;
    p->shape.cells = p->bytes;
    for (uint32_t i = 0; i < shape->count; i++)
        p->cells_hash += hash_cell(id, i, p->bytes[i]);
    return p;
}

parts *parts_of_tag(const char *tag)
{
    return parts_holding(tag, strlen(tag));
}

void parts_release(parts *p)
{
    if (p && --p->references == 0)
        free(p);
}

void details_retain(const details *d)
{
    if (d->parts)
        d->parts->references++;
    if (d->tag)
        d->tag->references++;
}

void details_release(const details *d)
{
    parts_release(d->parts);
    parts_release(d->tag);
}

static uint32_t flag_if(bool condition, uint32_t flag)
{
    return condition ? flag : 0;
}

static uint32_t flags_for(const collide_body *body)
{
    collide_response response = collide_response_of(body->kind, body->response);
    bool child = body->parent != COLLIDE_NO_ID;
    bool tangible = body->enabled && !shape_is_empty(&body->shape);
    bool selective = child || body->group != 0 || !(body->layer & body->mask & 1);
    return 1U << body->kind | response << RESPONSE_SHIFT | body->one_way << FACE_SHIFT |
           flag_if(body->enabled, IS_ENABLED) | flag_if(tangible, IS_TANGIBLE) |
           flag_if(body->shape.type == COLLIDE_CIRCLE, IS_ROUND) |
           flag_if(body->shape.type >= COLLIDE_BOXES, HAS_PARTS) | flag_if(body->solid, IS_SOLID) |
           flag_if(body->ghost, IS_GHOST) | flag_if(child, IS_CHILD) |
           flag_if(response == COLLIDE_PASS || body->kind == COLLIDE_SENSOR || !tangible, PASSES) |
           flag_if(selective, IS_SELECTIVE) |
           flag_if(!selective && body->mask == UINT32_MAX, MEETS_ALL) |
           flag_if(body->velocity.x != 0 || body->velocity.y != 0, HAS_VELOCITY) |
           flag_if(body->mass != 1, HAS_MASS) |
           flag_if(body->kind == COLLIDE_ACTOR && response == COLLIDE_BOUNCE, BOUNCES);
}

void slot_write(bodies *b, uint32_t slot, const collide_body *body, uint64_t tick, uint32_t parent,
                parts *shape_parts, parts *tag)
{
    details old = *details_of(b, slot);
    traits *t = &b->traits[slot];
    *t = (traits){.layer = body->layer, .mask = body->mask, .group = body->group};
    t->flags = flags_for(body);
    shape_bounds(&body->shape, body->offset, &t->bounds);
    t->flags |= flag_if(
        rect_longer_side(t->bounds) > MODEST || !rect_contains(t->bounds, (rect){0}), IS_AWKWARD);
    b->place[slot].pos = body->parent == COLLIDE_NO_ID ? body->pos : body->world_pos;
    b->place[slot].remainder = body->remainder;

    if (t->flags & (HAS_PARTS | IS_CHILD | HAS_VELOCITY | HAS_MASS) || tag ||
        body->bounciness != 1 || body->ttl != COLLIDE_NO_TTL || !vec_is_zero(body->offset) ||
        !vec_is_zero(body->push_remainder)) {
        t->flags |= HAS_DETAILS;
        b->details[slot] = (details){
            .velocity = {body->velocity.x + 0.0, body->velocity.y + 0.0}, /* -0 is 0 */
            .mass = body->mass,
            .bounciness = body->bounciness + 0.0,
            .offset = body->offset,
            .push_remainder = body->push_remainder,
            .relative = body->pos,
            .parent = parent,
            .last_tick = body->ttl == COLLIDE_NO_TTL ? IMMORTAL : tick + body->ttl,
            .parts = shape_parts,
            .tag = tag,
        };
    }
    details_release(&old);
}

static collide_shape shape_from(const traits *t, const details *d)
{
    if (d->parts)
        return d->parts->shape;
    if (t->flags & IS_ROUND)
        return (collide_shape){.type = COLLIDE_CIRCLE,
                               .radius = (int32_t)(rect_width(t->bounds) / 2)};
    return (collide_shape){
        .type = COLLIDE_BOX,
        .size = {(int32_t)rect_width(t->bounds), (int32_t)rect_height(t->bounds)}};
}

void slot_read(const bodies *b, uint32_t slot, uint64_t tick, collide_body *body)
{
    const traits *t = &b->traits[slot];
    const details *d = details_of(b, slot);
    collide_kind kind = kind_of(t->flags);
    collide_response response = response_of(t->flags);
    *body = (collide_body){
        .id = b->id[slot],
        .parent = d->parent == NONE ? COLLIDE_NO_ID : b->id[d->parent],
        .pos = t->flags & IS_CHILD ? d->relative : b->place[slot].pos,
        .world_pos = b->place[slot].pos,
        .offset = d->offset,
        .remainder = b->place[slot].remainder,
        .push_remainder = d->push_remainder,
        .shape = shape_from(t, d),
        .velocity = d->velocity,
        .mass = d->mass,
        .bounciness = d->bounciness,
        .layer = t->layer,
        .mask = t->mask,
        .group = t->group,
        .ttl = d->last_tick == IMMORTAL ? COLLIDE_NO_TTL : (uint32_t)(d->last_tick - tick),
        .kind = kind,
        .response =
            response == collide_response_of(kind, COLLIDE_BY_KIND) ? COLLIDE_BY_KIND : response,
        .one_way = face_of(t->flags),
        .solid = t->flags & IS_SOLID,
        .ghost = t->flags & IS_GHOST,
        .enabled = t->flags & IS_ENABLED,
        .tag = d->tag ? (const char *)d->tag->bytes : NULL,
    };
}

details *body_own_details(bodies *b, uint32_t slot)
{
    if (!(b->traits[slot].flags & HAS_DETAILS))
        b->details[slot] = PLAIN_DETAILS;
    b->traits[slot].flags |= HAS_DETAILS;
    return &b->details[slot];
}

void body_set_velocity(bodies *b, uint32_t slot, collide_velocity velocity)
{
    body_own_details(b, slot)->velocity = velocity;
    b->traits[slot].flags &= ~(uint32_t)HAS_VELOCITY;
    b->traits[slot].flags |= flag_if(velocity.x != 0 || velocity.y != 0, HAS_VELOCITY);
}

bool bodies_filters_allow(const bodies *b, uint32_t one, uint32_t other)
{
    const traits *s = &b->traits[one];
    const traits *t = &b->traits[other];
    if (!(s->layer & t->mask) || !(t->layer & s->mask) || (s->group != 0 && s->group == t->group))
        return false;
    if (!((s->flags | t->flags) & IS_CHILD))
        return true;
    uint32_t parent_of_one = details_of(b, one)->parent;
    uint32_t parent_of_other = details_of(b, other)->parent;
    return parent_of_one != other && parent_of_other != one && parent_of_one != parent_of_other;
}

bool bodies_may_meet(const bodies *b, uint32_t one, uint32_t other)
{
    uint32_t s = b->traits[one].flags;
    uint32_t t = b->traits[other].flags;
    if (!(s & t & IS_TANGIBLE) || (s | t) & (IS_SPENT | IS_DEAD))
        return false;
    if (s & IS_BARRIER && t & IS_BARRIER) {
        uint32_t platform = s & IS_PLATFORM ? s : t;
        if (s & t & IS_BARRIER || platform & PASSES)
            return false;
    }
    return !((s | t) & IS_SELECTIVE) || bodies_filters_allow(b, one, other);
}
