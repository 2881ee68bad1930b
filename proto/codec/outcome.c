#include "proto/codec/outcome.h"

#include "proto/codec/bodies.h"

#include <collide/packed.h>
#include <math.h>

/* How the entries of one list are read. */
typedef struct list_form {
    const char *shape; /* for messages */
    size_t numbers;    /* that follow the id in a plain row; 0 if it is no row */
    size_t size;       /* in the outcome */
    /* False if a number is out of range. */
    bool (*from_row)(void *entry, const wire_value *row, const double *numbers, double precision);
    collide_status (*from_value)(void *entry, const wire_value *value, collide_error *error);
    size_t record_size; /* 0 if it is never packed */
    void (*from_record)(void *entry, const char *record);
} list_form;

enum { MAX_ROW_NUMBERS = 4 };

/* ---- Entries. Each is zeroed, and a row's has its id already. ---- */

static bool to_int(double value, int32_t *out)
{
    const bool fits = fabs(value) <= INT32_MAX;
    *out = fits ? (int32_t)round(value) : 0;
    return fits;
}

static bool to_vec(const double *numbers, double scale, collide_vec *out)
{
    return to_int(numbers[0] * scale, &out->x) && to_int(numbers[1] * scale, &out->y);
}

static bool moved_from_row(void *entry, const wire_value *row, const double *numbers,
                           double precision)
{
    (void)row;
    return to_vec(numbers, precision, &((collide_moved *)entry)->pos);
}

static bool carry_from_row(void *entry, const wire_value *row, const double *numbers,
                           double precision)
{
    (void)row;
    return to_vec(numbers, precision * COLLIDE_FINE, &((collide_carry *)entry)->remainder);
}

static bool velocity_from_row(void *entry, const wire_value *row, const double *numbers,
                              double precision)
{
    (void)row;
    ((collide_new_velocity *)entry)->velocity =
        (collide_velocity){numbers[0] * precision, numbers[1] * precision};
    return true;
}

static bool knot_from_row(void *entry, const wire_value *row, const double *numbers,
                          double precision)
{
    collide_knot *knot = entry;
    (void)row;
    return to_int(numbers[0] * COLLIDE_ONE, &knot->time) &&
           to_vec(numbers + 1, precision, &knot->pos);
}

static bool cell_from_row(void *entry, const wire_value *row, const double *numbers,
                          double precision)
{
    collide_cell *cell = &((collide_cell_edit *)entry)->cell;
    (void)numbers, (void)precision;
    return !wire_read_u32(&row[1], &cell->column, NULL) &&
           !wire_read_u32(&row[2], &cell->row, NULL) && !wire_read_u32(&row[3], &cell->value, NULL);
}

static bool brief_from_row(void *entry, const wire_value *row, const double *numbers,
                           double precision)
{
    collide_contact *contact = entry;
    const double depth = round(numbers[3] * precision);
    if (!(depth >= 0 && depth <= UINT32_MAX))
        return false;
    contact->brief = true;
    contact->depth = (uint32_t)depth;
    return !wire_read_id(&row[1], &contact->b, NULL) &&
           to_vec(numbers + 1, COLLIDE_ONE, &contact->normal);
}

static collide_status id_from_value(void *entry, const wire_value *value, collide_error *error)
{
    return wire_read_id(value, entry, error);
}

static collide_status pair_from_value(void *entry, const wire_value *value, collide_error *error)
{
    collide_contact *contact = entry;
    if (!wire_get(value, "a") || !wire_get(value, "b"))
        return wire_expected(value, error, "a map with a and b");
    TRY(WIRE_FIELD(error, value, "a", wire_read_id, &contact->a));
    return WIRE_FIELD(error, value, "b", wire_read_id, &contact->b);
}

static void id_from_record(void *entry, const char *record)
{
    memcpy(entry, record, sizeof(uint64_t));
}

static void moved_from_record(void *entry, const char *record)
{
    memcpy(entry, record, sizeof(collide_packed_moved));
}

/* Every record of a contact starts alike. */
static void pair_from_record(void *entry, const char *record)
{
    collide_contact *contact = entry;
    memcpy(&contact->a, record + offsetof(collide_packed_end, a), sizeof contact->a);
    memcpy(&contact->b, record + offsetof(collide_packed_end, b), sizeof contact->b);
}

static const list_form IDS = {.size = sizeof(uint64_t),
                              .from_value = id_from_value,
                              .record_size = sizeof(uint64_t),
                              .from_record = id_from_record};
static const list_form PAIRS = {.size = sizeof(collide_contact),
                                .from_value = pair_from_value,
                                .record_size = sizeof(collide_packed_end),
                                .from_record = pair_from_record};
static const list_form MOVES = {"[id, x, y]",
                                2,
                                sizeof(collide_moved),
                                moved_from_row,
                                .record_size = sizeof(collide_packed_moved),
                                .from_record = moved_from_record};
static const list_form CARRIES = {"[id, x, y]", 2, sizeof(collide_carry),
                                  .from_row = carry_from_row};
static const list_form VELOCITIES = {"[id, x, y]", 2, sizeof(collide_new_velocity),
                                     .from_row = velocity_from_row};
static const list_form KNOTS = {"[id, time, x, y]", 3, sizeof(collide_knot),
                                .from_row = knot_from_row};
static const list_form CELLS = {"[id, column, row, value]", 3, sizeof(collide_cell_edit),
                                .from_row = cell_from_row};
static const list_form BRIEFS = {"[a, b, normal x, normal y, depth]", 4, sizeof(collide_contact),
                                 .from_row = brief_from_row};

/* ---- Lists ---- */

static collide_status entry_read(const list_form *form, const wire_value *value, uint32_t precision,
                                 void *entry, collide_error *error)
{
    if (form->from_value)
        return form->from_value(entry, value, error);
    CHECK(form->from_row);
    wire_values row = {0};
    double numbers[MAX_ROW_NUMBERS];
    bool is_sound = !wire_read_list(value, &row, NULL) && row.count == 1 + form->numbers &&
                    !wire_read_id(&row.items[0], entry, NULL);
    for (size_t i = 0; is_sound && i < form->numbers; i++)
        is_sound = wire_as_number(&row.items[1 + i], &numbers[i]);
    if (!is_sound || !form->from_row(entry, row.items, numbers, precision))
        return wire_expected(value, error, "%s", form->shape);
    return COLLIDE_OK;
}

/* `items` is the address of the list's pointer. */
static collide_status list_read(const wire_value *message, const char *name, const list_form *form,
                                const codec *in, void *items, size_t *count, collide_error *error)
{
    const wire_value *value = wire_get(message, name);
    wire_values plain = {0};
    wire_bytes packed = {0};
    uint64_t stride = 0;
    if (form->record_size > 0 && wire_as_bytes(value, &packed)) {
        (void)wire_read_id(wire_get(wire_get(message, "sizes"), name), &stride, NULL);
        if (stride < form->record_size || packed.size % stride != 0)
            return refuse(error, COLLIDE_INVALID, "must be whole records, of the size in `sizes`");
        *count = (size_t)(packed.size / stride);
    } else {
        TRY(wire_read_list(value, &plain, error));
        *count = plain.count;
    }

    char *entries = wire_allocate(in->arena, *count, form->size);
    if (!entries)
        return out_of_memory(error);
    memset(entries, 0, *count * form->size);
    memcpy(items, &entries, sizeof entries);
    for (size_t i = 0; i < *count; i++, entries += form->size) {
        if (stride > 0)
            form->from_record(entries, packed.data + i * stride);
        else
            TRY(wire_in_item(entry_read(form, &plain.items[i], in->precision, entries, error), i,
                             error));
    }
    return COLLIDE_OK;
}

collide_status outcome_read(const wire_value *message, const codec *in, collide_outcome *outcome,
                            collide_error *error)
{
    const codec lenient = {in->arena, in->precision, .from_daemon = true};
    *outcome = (collide_outcome){0};
    if (!wire_get(message, "tick") || !wire_get(message, "hash"))
        return wire_expected(message, error, "a tick, with its `tick` and `hash`");
    TRY(WIRE_FIELD(error, message, "tick", wire_read_id, &outcome->tick));
    TRY(WIRE_FIELD(error, message, "hash", wire_read_hash, &outcome->hash));
    TRY(WIRE_FIELD(error, message, "spawned", bodies_read, &lenient, &outcome->spawned));
    TRY(WIRE_FIELD(error, message, "changed", bodies_read, &lenient, &outcome->changed));

    const struct {
        const char *name;
        const list_form *form;
        void *items;
        size_t *count;
    } lists[] = {
#define LIST(name, form, member) {(name), &(form), &outcome->member.items, &outcome->member.count}
        LIST("despawned", IDS, despawned),
        LIST("cells", CELLS, cells),
        LIST("moved", MOVES, moved),
        LIST("paths", KNOTS, knots),
        LIST("remainders", CARRIES, remainders),
        LIST("push_remainders", CARRIES, push_remainders),
        LIST("velocities", VELOCITIES, velocities),
        LIST("vanished", IDS, vanished),
        LIST("end", PAIRS, end),
        LIST("begin", PAIRS, begin),
        LIST("brief", BRIEFS, brushed),
        LIST("crushed", IDS, crushed),
#undef LIST
    };
    for (size_t i = 0; i < sizeof lists / sizeof *lists; i++)
        TRY(wire_in_field(list_read(message, lists[i].name, lists[i].form, in, lists[i].items,
                                    lists[i].count, error),
                          lists[i].name, error));
    return COLLIDE_OK;
}
