/* The level importer, on files in memory.
 *
 * A form feed ends one file and starts the next. The first is the level, and a reference gives the
 * file that the last digit of its path numbers, so files can name each other and themselves. */
#include "clients/tools/import/import.h"
#include "proto/base/array.h"
#include "proto/base/error.h"
#include "tests/fuzz/fuzzer.h"

#include <math.h>
#include <string.h>

typedef struct input {
    const char *text;
    size_t size;
} input;

static const char *read_part(void *context, const char *path, size_t *size)
{
    const input *all = context;
    int number = 0;
    for (; *path; path++)
        if (*path >= '0' && *path <= '9')
            number = *path - '0';
    const char *part = all->text, *end = all->text + all->size;
    for (;; number--) {
        const char *feed = memchr(part, '\f', (size_t)(end - part));
        *size = (size_t)((feed ? feed : end) - part);
        if (number == 0 || !feed)
            return number == 0 ? part : NULL;
        part = feed + 1;
    }
}

static void check_lengths(const json_t *list, size_t from, double least, uint32_t precision)
{
    for (size_t i = from; i < json_array_size(list); i++) {
        double steps = json_number_value(json_array_get(list, i)) * precision;
        CHECK(steps == floor(steps) && steps >= least && steps <= 2.0 * COLLIDE_MAX_COORDINATE);
    }
}

static void check_points(const json_t *list, size_t least, size_t most, uint32_t precision)
{
    CHECK(!list || (json_array_size(list) >= least && json_array_size(list) <= most));
    for (size_t i = 0; i < json_array_size(list); i++) {
        check_lengths(json_array_get(list, i), 0, -COLLIDE_MAX_COORDINATE, precision);
        CHECK(i == 0 || !json_equal(json_array_get(list, i), json_array_get(list, i - 1)));
    }
}

static void check_body(const json_t *body, uint32_t precision)
{
    const json_t *boxes = json_object_get(body, "boxes"), *tiles = json_object_get(body, "tiles");
    CHECK(json_array_size(json_object_get(body, "pos")) == 2);
    CHECK(json_string_length(json_object_get(body, "tag")) <= COLLIDE_MAX_TAG_BYTES);
    CHECK(json_array_size(boxes) <= COLLIDE_MAX_BOXES);
    check_lengths(json_object_get(body, "pos"), 0, -COLLIDE_MAX_COORDINATE, precision);
    check_lengths(json_object_get(tiles ? tiles : body, "size"), 0, 1, precision);
    for (size_t i = 0; i < json_array_size(boxes); i++)
        check_lengths(json_array_get(boxes, i), 2, 1, precision);
    check_points(json_object_get(body, "polygon"), 3, COLLIDE_MAX_POLYGON_CORNERS, precision);
    check_points(json_object_get(body, "chain"), 2, COLLIDE_MAX_CHAIN_POINTS, precision);
    if (tiles) {
        size_t columns = (size_t)json_integer_value(json_object_get(tiles, "columns"));
        CHECK(columns > 0 && json_array_size(json_object_get(tiles, "cells")) % columns == 0);
    }
}

static void import_and_check(const import_options *options)
{
    import_result level;
    if (import_level("level", options, &level))
        for (size_t i = 0; i < json_array_size(level.bodies); i++)
            check_body(json_array_get(level.bodies, i), options->precision);
    else
        CHECK(json_array_size(level.bodies) == 0 && level.error.message[0]);
    import_result_free(&level);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const import_choice choices[] = {
        {IMPORT_WALLS, "Walls"}, {IMPORT_ONE_WAY, "Things"}, {IMPORT_SENSORS, "Walls:2-4,ladder"}};
    static const import_level_name levels[] = {"Cave", "Shaft"};
    input all = {(const char *)data, size};
    import_options options = import_options_default();
    options.read_file = read_part;
    options.context = &all;
    import_and_check(&options);

    options.choices.items = choices;
    options.choices.count = COUNT_OF(choices);
    options.levels.items = levels;
    options.levels.count = size % 3;
    options.has_depth = size % 5 == 0;
    options.plain_tiles = IMPORT_PLAIN_SOLID;
    options.precision = 1;
    options.y_up = true;
    import_and_check(&options);
    return 0;
}
