#include "proto/codec/entries.h"

#include "proto/codec/bodies.h"

#include <assert.h>
#include <collide/packed.h>
#include <string.h>

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "records are copied as they lie");
static_assert(sizeof(collide_moved) == sizeof(collide_packed_moved), "`moved` is copied whole");

static double fraction(int32_t millionths)
{
    return (double)millionths / COLLIDE_ONE;
}

/* Every entry that is about one body starts with its id. */
static entry_subject leading_id(const void *entry)
{
    return (entry_subject){.id = *(const uint64_t *)entry, .other = COLLIDE_NO_ID};
}

static void id_write(wire_buffer *out, const void *entry, uint32_t precision)
{
    (void)precision;
    wire_put_uint(out, *(const uint64_t *)entry);
}

static void moved_write(wire_buffer *out, const void *entry, uint32_t precision)
{
    const collide_moved *moved = entry;
    double step = 1.0 / precision;
    wire_put_array(out, 3);
    wire_put_uint(out, moved->id);
    wire_put_number(out, moved->pos.x * step);
    wire_put_number(out, moved->pos.y * step);
}

static void whole_body_write(wire_buffer *out, const void *entry, uint32_t precision)
{
    body_write(out, entry, precision);
}

static void edit_write(wire_buffer *out, const void *entry, uint32_t precision)
{
    const collide_cell_edit *edit = entry;
    (void)precision;
    wire_put_array(out, 4);
    wire_put_uint(out, edit->id);
    wire_put_uint(out, edit->cell.column);
    wire_put_uint(out, edit->cell.row);
    wire_put_uint(out, edit->cell.value);
}

static void id_and_pair_write(wire_buffer *out, uint64_t id, double x, double y, double per_unit)
{
    wire_put_array(out, 3);
    wire_put_uint(out, id);
    wire_put_number(out, x / per_unit);
    wire_put_number(out, y / per_unit);
}

static void carry_write(wire_buffer *out, const void *entry, uint32_t precision)
{
    const collide_carry *carry = entry;
    id_and_pair_write(out, carry->id, carry->remainder.x, carry->remainder.y,
                      (double)precision * COLLIDE_FINE);
}

static void velocity_write(wire_buffer *out, const void *entry, uint32_t precision)
{
    const collide_new_velocity *changed = entry;
    id_and_pair_write(out, changed->id, changed->velocity.x, changed->velocity.y, precision);
}

static void knot_write(wire_buffer *out, const void *entry, uint32_t precision)
{
    const collide_knot *knot = entry;
    wire_put_array(out, 4);
    wire_put_uint(out, knot->id);
    wire_put_number(out, fraction(knot->time));
    wire_put_number(out, (double)knot->pos.x / precision);
    wire_put_number(out, (double)knot->pos.y / precision);
}

/* ---- Hits ---- */

static entry_subject hit_subject(const void *entry)
{
    const collide_hit *hit = entry;
    return (entry_subject){.id = hit->id, .other = hit->other};
}

static void hit_write(wire_buffer *out, const void *entry, uint32_t precision)
{
    const collide_hit *hit = entry;
    wire_map map = wire_begin_map(out);
    wire_put_uint(wire_key(&map, "id"), hit->id);
    wire_put_uint(wire_key(&map, "other"), hit->other);
    normal_write(wire_key(&map, "normal"), hit->normal);
    point_write(wire_key(&map, "point"), hit->point, precision);
    wire_put_number(wire_key(&map, "time"), fraction(hit->time));
    if (hit->cell.value != 0)
        cell_write(wire_key(&map, "cell"), hit->cell);
    if (hit->has_velocity)
        wire_put_pair(wire_key(&map, "velocity"), hit->velocity.x / precision,
                      hit->velocity.y / precision);
}

static void hit_pack(char *record, const void *entry, uint32_t precision)
{
    const collide_hit *hit = entry;
    collide_packed_hit packed = {
        .id = hit->id,
        .other = hit->other,
        .normal = {(float)fraction(hit->normal.x), (float)fraction(hit->normal.y)},
        .point = {hit->point.x, hit->point.y},
        .time = (float)fraction(hit->time),
    };
    if (hit->cell.value != 0) {
        packed.flags |= COLLIDE_HIT_HAS_CELL;
        packed.cell_value = (uint16_t)hit->cell.value;
        packed.cell_column = hit->cell.column;
        packed.cell_row = hit->cell.row;
    }
    if (hit->has_velocity) {
        packed.flags |= COLLIDE_HIT_HAS_VELOCITY;
        packed.velocity[0] = (float)(hit->velocity.x / precision);
        packed.velocity[1] = (float)(hit->velocity.y / precision);
    }
    memcpy(record, &packed, sizeof packed);
}

/* ---- Ground ---- */

static entry_subject ground_subject(const void *entry)
{
    const collide_ground *ground = entry;
    return (entry_subject){.id = ground->id, .other = ground->other};
}

static void ground_write(wire_buffer *out, const void *entry, uint32_t precision)
{
    const collide_ground *ground = entry;
    (void)precision;
    wire_map map = wire_begin_map(out);
    wire_put_uint(wire_key(&map, "id"), ground->id);
    wire_put_uint(wire_key(&map, "other"), ground->other);
    normal_write(wire_key(&map, "normal"), ground->normal);
    if (ground->cell.value != 0)
        cell_write(wire_key(&map, "cell"), ground->cell);
}

static void ground_pack(char *record, const void *entry, uint32_t precision)
{
    const collide_ground *ground = entry;
    (void)precision;
    collide_packed_ground packed = {
        .id = ground->id,
        .other = ground->other,
        .normal = {(float)fraction(ground->normal.x), (float)fraction(ground->normal.y)},
        .cell_column = ground->cell.column,
        .cell_row = ground->cell.row,
        .cell_value = ground->cell.value,
    };
    memcpy(record, &packed, sizeof packed);
}

/* ---- Contacts ---- */

static entry_subject contact_subject(const void *entry)
{
    const collide_contact *contact = entry;
    return (entry_subject){contact->a, contact->b, contact->layers};
}

static wire_map pair_write(wire_buffer *out, const collide_contact *contact)
{
    wire_map map = wire_begin_map(out);
    wire_put_hash(wire_key(&map, "pair"), collide_pair_hash(contact->a, contact->b));
    wire_put_uint(wire_key(&map, "a"), contact->a);
    wire_put_uint(wire_key(&map, "b"), contact->b);
    wire_put_array(wire_key(&map, "layers"), 2);
    wire_put_uint(out, contact->layers[0]);
    wire_put_uint(out, contact->layers[1]);
    return map;
}

static wire_map touch_write(wire_buffer *out, const collide_contact *contact, uint32_t precision)
{
    wire_map map = pair_write(out, contact);
    normal_write(wire_key(&map, "normal"), contact->normal);
    wire_put_number(wire_key(&map, "depth"), (double)contact->depth / precision);
    return map;
}

static void begin_write(wire_buffer *out, const void *entry, uint32_t precision)
{
    const collide_contact *contact = entry;
    wire_map map = touch_write(out, contact, precision);
    point_write(wire_key(&map, "point"), contact->point, precision);
    wire_put_number(wire_key(&map, "time"), fraction(contact->time));
}

static void continue_write(wire_buffer *out, const void *entry, uint32_t precision)
{
    const collide_contact *contact = entry;
    wire_map map = touch_write(out, contact, precision);
    wire_put_uint(wire_key(&map, "since"), contact->since);
}

static void end_write(wire_buffer *out, const void *entry, uint32_t precision)
{
    const collide_contact *contact = entry;
    (void)precision;
    wire_map map = pair_write(out, contact);
    wire_put_uint(wire_key(&map, "since"), contact->since);
    wire_put_text(wire_key(&map, "reason"), reason_names[contact->reason]);
}

static void brief_write(wire_buffer *out, const void *entry, uint32_t precision)
{
    const collide_contact *contact = entry;
    wire_put_array(out, 5);
    wire_put_uint(out, contact->a);
    wire_put_uint(out, contact->b);
    wire_put_number(out, fraction(contact->normal.x));
    wire_put_number(out, fraction(contact->normal.y));
    wire_put_number(out, (double)contact->depth / precision);
}

/* The members that the three contact records share. */
#define PAIR_OF(contact)                                                                         \
    .pair = collide_pair_hash((contact)->a, (contact)->b), .a = (contact)->a, .b = (contact)->b, \
    .layers = {(contact)->layers[0], (contact)->layers[1]}

static void begin_pack(char *record, const void *entry, uint32_t precision)
{
    const collide_contact *contact = entry;
    (void)precision;
    collide_packed_begin packed = {
        PAIR_OF(contact),
        .normal = {(float)fraction(contact->normal.x), (float)fraction(contact->normal.y)},
        .depth = contact->depth,
        .time = (float)fraction(contact->time),
        .point = {contact->point.x, contact->point.y},
    };
    memcpy(record, &packed, sizeof packed);
}

static void continue_pack(char *record, const void *entry, uint32_t precision)
{
    const collide_contact *contact = entry;
    (void)precision;
    collide_packed_continue packed = {
        PAIR_OF(contact),
        .normal = {(float)fraction(contact->normal.x), (float)fraction(contact->normal.y)},
        .depth = contact->depth,
        .since = contact->since,
    };
    memcpy(record, &packed, sizeof packed);
}

static void end_pack(char *record, const void *entry, uint32_t precision)
{
    const collide_contact *contact = entry;
    (void)precision;
    collide_packed_end packed = {
        PAIR_OF(contact),
        .since = contact->since,
        .reason = contact->reason,
    };
    memcpy(record, &packed, sizeof packed);
}

const entry_type id_entries = {sizeof(uint64_t), sizeof(uint64_t), leading_id, id_write, NULL};
const entry_type moved_entries = {sizeof(collide_moved), sizeof(collide_packed_moved), leading_id,
                                  moved_write, NULL};
const entry_type hit_entries = {sizeof(collide_hit), sizeof(collide_packed_hit), hit_subject,
                                hit_write, hit_pack};
const entry_type begin_entries = {sizeof(collide_contact), sizeof(collide_packed_begin),
                                  contact_subject, begin_write, begin_pack};
const entry_type continue_entries = {sizeof(collide_contact), sizeof(collide_packed_continue),
                                     contact_subject, continue_write, continue_pack};
const entry_type end_entries = {sizeof(collide_contact), sizeof(collide_packed_end),
                                contact_subject, end_write, end_pack};
const entry_type ground_entries = {sizeof(collide_ground), sizeof(collide_packed_ground),
                                   ground_subject, ground_write, ground_pack};
const entry_type body_entries = {sizeof(collide_body), 0, leading_id, whole_body_write, NULL};
const entry_type cell_entries = {sizeof(collide_cell_edit), 0, leading_id, edit_write, NULL};
const entry_type knot_entries = {sizeof(collide_knot), 0, leading_id, knot_write, NULL};
const entry_type carry_entries = {sizeof(collide_carry), 0, leading_id, carry_write, NULL};
const entry_type velocity_entries = {sizeof(collide_new_velocity), 0, leading_id, velocity_write,
                                     NULL};
const entry_type brief_entries = {sizeof(collide_contact), 0, contact_subject, brief_write, NULL};
