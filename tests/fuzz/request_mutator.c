/* Changing bytes mostly breaks the msgpack, and then a request never reaches the core. So half of
 * the mutations change a value in the parsed tree instead, and crossing over joins two requests'
 * fields. */
#include "proto/base/array.h"
#include "proto/codec/bodies.h"
#include "tests/fault/chance.h"
#include "tests/fuzz/request_examples.h"

#include <string.h>

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t room);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed);
size_t LLVMFuzzerCustomCrossOver(const uint8_t *first, size_t first_size, const uint8_t *second,
                                 size_t second_size, uint8_t *out, size_t room, unsigned seed);

enum { MOST_VALUES = 4096, TRIES = 8, MUTATIONS_FOR_AN_EXAMPLE = 16 };

static wire_value *pick_leaf(wire_value *value, chance *dice)
{
    if (value->type == MSGPACK_OBJECT_MAP && value->via.map.size > 0)
        return pick_leaf(&value->via.map.ptr[chance_below(dice, value->via.map.size)].val, dice);
    if (value->type == MSGPACK_OBJECT_ARRAY && value->via.array.size > 0)
        return pick_leaf(&value->via.array.ptr[chance_below(dice, value->via.array.size)], dice);
    return value;
}

static double other_number(double old, chance *dice)
{
    static const double edges[] = {0,      0x1p-10,    0.5,    255,    1e-9, 1e9,
                                   0x1p20, 0x1p20 - 4, 0x1p19, 0x1p31, 9e11, 0x1p53 - 1};
    double edge = edges[chance_below(dice, COUNT_OF(edges))];
    const double choices[] = {edge,
                              -edge,
                              -old,
                              old * 16,
                              old / 2,
                              old + 1,
                              old - 0x1p-10,
                              (double)chance_below(dice, 8),
                              (double)chance_below(dice, 64)};
    return choices[chance_below(dice, COUNT_OF(choices))];
}

static bool change_leaf(wire_value *leaf, chance *dice)
{
    const char *const *const families[] = {kind_names, response_names};
    double number;
    if (wire_as_number(leaf, &number)) {
        *leaf = (wire_value){MSGPACK_OBJECT_FLOAT64, .via.f64 = other_number(number, dice)};
        return true;
    }
    for (size_t i = 0; i < COUNT_OF(families); i++) {
        unsigned index, length = 0;
        if (wire_read_choice(leaf, families[i], &index, NULL) != COLLIDE_OK)
            continue;
        while (families[i][length])
            length++;
        const char *name = families[i][chance_below(dice, length)];
        leaf->via.str = (msgpack_object_str){(uint32_t)strlen(name), name};
        return true;
    }
    return false;
}

/* Returns its size, or 0 if it does not fit. */
static size_t copy_out(wire_buffer *written, uint8_t *out, size_t room)
{
    size_t size = written->size <= room ? written->size : 0;
    if (size > 0)
        memcpy(out, written->data, size);
    wire_buffer_free(written);
    return size;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed)
{
    chance dice = {seed};
    /* libFuzzer favours what it found last, which is nearly always a tick. This gives every other
     * operation its share. */
    wire_bytes example = request_example(chance_below(&dice, UINT16_MAX));
    if (one_in(&dice, MUTATIONS_FOR_AN_EXAMPLE) && example.size > 0 && example.size <= room)
        memcpy(data, example.data, size = example.size);

    wire_document parsed = {0};
    wire_buffer written = {0};
    if (one_in(&dice, 2) && wire_parse(&parsed, data, size, MOST_VALUES, NULL) == COLLIDE_OK)
        for (unsigned i = 0; i < TRIES && written.size == 0; i++)
            if (change_leaf(pick_leaf(&parsed.root, &dice), &dice))
                wire_put_value(&written, &parsed.root);
    wire_document_free(&parsed);
    size_t changed = copy_out(&written, data, room);
    return changed > 0 ? changed : LLVMFuzzerMutate(data, size, room);
}

/* Adds the map's entries whose keys `other` lacks. */
static void add_entries(const wire_map *out, const wire_value *map, const wire_value *other)
{
    for (size_t i = 0; i < map->via.map.size; i++) {
        char key[32];
        if (wire_read_string(&map->via.map.ptr[i].key, key, sizeof key, NULL) == COLLIDE_OK &&
            !wire_get(other, key))
            wire_put_value(wire_key(out, key), &map->via.map.ptr[i].val);
    }
}

size_t LLVMFuzzerCustomCrossOver(const uint8_t *first, size_t first_size, const uint8_t *second,
                                 size_t second_size, uint8_t *out, size_t room, unsigned seed)
{
    wire_document a = {0}, b = {0};
    wire_buffer written = {0};
    (void)seed;
    if (wire_parse(&a, first, first_size, MOST_VALUES, NULL) == COLLIDE_OK &&
        wire_parse(&b, second, second_size, MOST_VALUES, NULL) == COLLIDE_OK) {
        wire_map joined = wire_begin_map(&written);
        add_entries(&joined, &a.root, NULL);
        add_entries(&joined, &b.root, &a.root);
    }
    wire_document_free(&a);
    wire_document_free(&b);
    return copy_out(&written, out, room);
}
