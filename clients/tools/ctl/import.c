/* collidectl import: a level's bodies, into a world or onto standard output. */
#include "clients/tools/import/import.h"
#include "clients/tools/ctl/commands.h"
#include "proto/base/array.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#define MAX_CHOICES 64
#define MAX_LEVELS 1024

static bool read_choices(ctl *c, import_choice *choices, size_t *count)
{
    static const char *const names[] = {
        [IMPORT_WALLS] = "walls", [IMPORT_ONE_WAY] = "one-way", [IMPORT_SENSORS] = "sensors"};
    for (size_t role = 0; role < COUNT_OF(names); role++)
        for (size_t i = 0; ctl_nth_value(c, names[role], i); i++) {
            if (*count == MAX_CHOICES)
                return ctl_misuse(c, "at most %d layers can be chosen", MAX_CHOICES);
            choices[(*count)++] = (import_choice){role, ctl_nth_value(c, names[role], i)};
        }
    return true;
}

static bool read_levels(ctl *c, import_level_name *levels, import_options *options)
{
    for (const char *name; (name = ctl_nth_value(c, "level", options->levels.count));) {
        if (options->levels.count == MAX_LEVELS)
            return ctl_misuse(c, "at most %d levels can be named", MAX_LEVELS);
        levels[options->levels.count++] = name;
    }
    const char *depth = ctl_value(c, "depth");
    options->has_depth = depth != NULL;
    if (!depth)
        return true;
    char *end;
    options->depth = strtoll(depth, &end, 10);
    return (end != depth && *end == '\0') ||
           ctl_misuse(c, "--depth takes a whole number, such as 0 or -1, not '%s'", depth);
}

/* Reads "A", or "A" and "B" on either side of one of `marks`. Gives how many it read, or 0. */
static int read_numbers(const char *text, const char *marks, double numbers[2])
{
    char *end;
    numbers[0] = numbers[1] = strtod(text, &end);
    bool has_second = end != text && *end && strchr(marks, *end);
    if (has_second)
        numbers[1] = strtod(text = end + 1, &end);
    bool sound = end != text && !*end && isfinite(numbers[0]) && isfinite(numbers[1]);
    return sound ? 1 + has_second : 0;
}

static bool read_placement(ctl *c, import_options *options)
{
    const char *scale = ctl_value(c, "scale"), *origin = ctl_value(c, "origin");
    const char *tile_size = ctl_value(c, "tile-size");
    double fraction[2] = {1, 1}, *tile = options->tile_size;
    int parts = scale ? read_numbers(scale, "/", fraction) : 1;
    options->scale = parts == 2 ? fraction[0] / fraction[1] : fraction[0];
    if (parts == 0 || !isnormal(options->scale) || options->scale < 0)
        return ctl_misuse(c, "--scale takes a positive number, such as 2 or 1/32, not '%s'", scale);
    if (origin && read_numbers(origin, ",", options->origin) != 2)
        return ctl_misuse(c, "--origin takes X,Y, such as 0,480, not '%s'", origin);
    if (tile_size && (!read_numbers(tile_size, ",x", tile) || tile[0] <= 0 || tile[1] <= 0))
        return ctl_misuse(c, "--tile-size takes a size, such as 16 or 16x8, not '%s'", tile_size);
    return true;
}

/* `which` is 0 if the option was not given, or else 1 or 2. */
static bool read_either(ctl *c, const char *option, const char *first, const char *second,
                        int *which)
{
    const char *text = ctl_value(c, option);
    *which = !text ? 0 : strcmp(text, first) == 0 ? 1 : 2;
    if (*which == 2 && strcmp(text, second) != 0)
        return ctl_misuse(c, "--%s takes %s or %s, not '%s'", option, first, second, text);
    return true;
}

static bool read_options(ctl *c, import_options *options)
{
    uint64_t precision = options->precision;
    int y, plain_tiles, large_tiles;
    if (!ctl_whole(c, "first-id", 0, COLLIDE_MAX_ID, &options->first_id) ||
        !ctl_whole(c, "precision", 1, 65536, &precision) || !read_placement(c, options) ||
        !read_either(c, "y", "down", "up", &y) ||
        !read_either(c, "plain-tiles", "solid", "empty", &plain_tiles) ||
        !read_either(c, "large-tiles", "drawn", "cell", &large_tiles))
        return false;
    if (precision & (precision - 1))
        return ctl_misuse(c, "--precision takes a power of two, not %" PRIu64, precision);
    options->precision = (uint32_t)precision;
    options->y_up = y == 2;
    options->plain_tiles = plain_tiles == 0   ? IMPORT_PLAIN_BY_LEVEL
                           : plain_tiles == 1 ? IMPORT_PLAIN_SOLID
                                              : IMPORT_PLAIN_EMPTY;
    options->large_tiles = large_tiles == 0   ? IMPORT_LARGE_BY_LEVEL
                           : large_tiles == 1 ? IMPORT_LARGE_AS_DRAWN
                                              : IMPORT_LARGE_ONE_CELL;
    options->strict = ctl_switch(c, "strict");
    return true;
}

static void say_each(const char *prefix, const json_t *lines)
{
    for (size_t i = 0; i < json_array_size(lines); i++)
        ctl_note("%s%s", prefix, json_string_value(json_array_get(lines, i)));
}

static bool read_level(ctl *c, const import_options *options, import_result *level)
{
    bool imported = import_level(ctl_operand(c, 0), options, level);
    if (imported)
        say_each("", level->notes);
    say_each("warning: ", level->warnings);
    if (!imported)
        ctl_fail(c, "%s", level->error.message);
    say_each("  ", level->choices);
    return imported;
}

/* One body a line, so that a level's changes show in a diff. */
static bool print_bodies(ctl *c, const json_t *bodies)
{
    putchar('[');
    for (size_t i = 0; i < json_array_size(bodies); i++) {
        fputs(i ? ",\n" : "\n", stdout);
        if (json_dumpf(json_array_get(bodies, i), stdout, JSON_COMPACT | JSON_ENSURE_ASCII) != 0)
            return ctl_fail(c, "cannot write the bodies");
    }
    puts("\n]");
    return true;
}

/* Gives the world's settings, and makes the world if there is none. */
static json_t *open_world(ctl *c, uint32_t precision)
{
    json_t *request = ctl_request(c, "open");
    if (ctl_value(c, "precision"))
        request = ctl_with_whole(c, request, "precision", precision);
    return ctl_call(c, request);
}

static double item_of(const json_t *numbers, size_t index)
{
    return json_number_value(json_array_get(numbers, index));
}

/* The viewer goes by the same two signs. */
static bool has_y_up(const json_t *world)
{
    double fall = item_of(json_object_get(world, "down"), 1);
    const char *label = text_at(json_object_get(world, "labels"), "y_axis");
    return fall != 0 ? fall < 0 : strcmp(label, "up") == 0;
}

/* A label tells the viewer, where `down` would also change how a top-down game's bodies move. */
static void label_y_up(ctl *c)
{
    collide_error error;
    json_t *request =
        ctl_with(c, ctl_request(c, "open"), "labels", json_pack("{ss}", "y_axis", "up"));
    json_t *reply = request ? ctl_try(c, request, &error) : NULL;
    if (request && !reply)
        ctl_note("warning: the world could not be labelled y_axis=up for the viewer: %s",
                 error.message);
    json_decref(reply);
}

/* A world that is not there yet is made only once the level has been read. */
static bool follow_world(ctl *c, import_options *options)
{
    collide_error error;
    json_t *request = ctl_request(c, "resolve");
    if (!request)
        return false;
    json_t *reply = ctl_try(c, request, &error);
    if (!reply)
        return error.code == COLLIDE_NO_WORLD || ctl_refused(c, &error);
    json_decref(reply);
    json_t *settings = open_world(c, options->precision);
    if (!settings)
        return false;
    options->precision = (uint32_t)whole_at(settings, "precision");
    if (!ctl_value(c, "y"))
        options->y_up = has_y_up(settings);
    json_decref(settings);
    return true;
}

static collide_xy pair_from(const json_t *numbers, size_t first)
{
    return (collide_xy){item_of(numbers, first), item_of(numbers, first + 1)};
}

/* Room for the shape of one tile value. */
typedef union tile_outline {
    collide_xy corners[COLLIDE_MAX_POLYGON_CORNERS];
    collide_box_def boxes[COLLIDE_MAX_BOXES];
} tile_outline;

static collide_tile_shape_def define_tile_shape(const json_t *shape, tile_outline *room)
{
    const json_t *polygon = json_object_get(shape, "polygon");
    const json_t *list = polygon ? polygon : json_object_get(shape, "boxes");
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *item = json_array_get(list, i);
        if (polygon)
            room->corners[i] = pair_from(item, 0);
        else
            room->boxes[i] = (collide_box_def){pair_from(item, 0), pair_from(item, 2)};
    }
    return (collide_tile_shape_def){.value = (uint32_t)whole_at(shape, "value"),
                                    .polygon = polygon ? room->corners : NULL,
                                    .boxes = polygon ? NULL : room->boxes,
                                    .count = (uint32_t)json_array_size(list)};
}

/* Its cells go as one bin: a request may hold far more bytes than values. */
static bool gather_tile_map(collide_remote *world, json_t *body)
{
    const json_t *tiles = json_object_get(body, "tiles"), *list = json_object_get(tiles, "cells");
    const json_t *shape_list = json_object_get(tiles, "shapes");
    collide_tile_shape_def shapes[UINT8_MAX];
    uint8_t *cells = malloc(json_array_size(list));
    tile_outline *outlines = malloc((json_array_size(shape_list) + 1) * sizeof *outlines);
    bool has_room = cells && outlines;
    for (size_t i = 0; has_room && i < json_array_size(list); i++)
        cells[i] = (uint8_t)json_integer_value(json_array_get(list, i));
    for (size_t i = 0; has_room && i < json_array_size(shape_list); i++)
        shapes[i] = define_tile_shape(json_array_get(shape_list, i), &outlines[i]);
    double face = item_of(json_object_get(body, "one_way"), 1);
    collide_body_def map = {
        .id = whole_at(body, "id"),
        .kind = strcmp(text_at(body, "kind"), "sensor") == 0 ? COLLIDE_SENSOR : COLLIDE_WALL,
        .tag = json_string_value(json_object_get(body, "tag")),
        .pos = pair_from(json_object_get(body, "pos"), 0),
        .size = pair_from(json_object_get(tiles, "size"), 0),
        .cells = cells,
        .count = (uint32_t)json_array_size(list),
        .columns = (uint32_t)whole_at(tiles, "columns"),
        .tile_shapes = shapes,
        .tile_shape_count = (uint32_t)json_array_size(shape_list),
    };
    if (face != 0)
        map.one_way = face < 0 ? COLLIDE_MINUS_Y : COLLIDE_PLUS_Y;
    if (has_room)
        collide_spawn(world, &map);
    free(cells);
    free(outlines);
    return has_room;
}

static bool gather_shape(collide_remote *world, json_t *body)
{
    json_t *list = json_pack("[O]", body);
    char *text = json_dumps(list, JSON_COMPACT);
    bool made = text != NULL;
    if (made)
        collide_add_json(world, text);
    free(text);
    json_decref(list);
    return made;
}

/* One request holds them all, so the level is loaded whole or not at all. */
static bool spawn_bodies(ctl *c, const json_t *bodies, bool submits, uint64_t *tick)
{
    collide_error error;
    collide_remote *world;
    if (collide_join(ctl_client(c), ctl_world(c), &world, &error) != COLLIDE_OK)
        return ctl_refused(c, &error);
    for (size_t i = 0; i < json_array_size(bodies); i++) {
        json_t *body = json_array_get(bodies, i);
        if (!(json_object_get(body, "tiles") ? gather_tile_map : gather_shape)(world, body))
            return ctl_out_of_memory(c);
    }
    const collide_tick *made;
    collide_status status =
        submits ? collide_submit(world, tick, &error) : collide_step(world, NULL, &made, &error);
    if (!submits)
        *tick = collide_last_tick(world);
    if (status == COLLIDE_CONFLICT)
        return ctl_fail(c, "%s. --first-id puts the level at other ids", error.message);
    return status == COLLIDE_OK || ctl_refused(c, &error);
}

static bool load_bodies(ctl *c, const import_options *options, const json_t *bodies)
{
    size_t count = json_array_size(bodies);
    if (count == 0)
        return ctl_fail(c, "there is nothing to load");
    json_t *settings = open_world(c, options->precision);
    if (!settings)
        return false;
    bool submits = ctl_switch(c, "submit") || strcmp(text_at(settings, "clock"), "auto") == 0;
    bool needs_label = options->y_up && !has_y_up(settings);
    json_decref(settings);
    uint64_t tick = 0;
    if (!spawn_bodies(c, bodies, submits, &tick))
        return false;
    if (needs_label)
        label_y_up(c);
    if (count == 1)
        printf("1 body, id %" PRIu64 ",", options->first_id);
    else
        printf("%zu bodies, ids %" PRIu64 " to %" PRIu64 ",", count, options->first_id,
               options->first_id + count - 1);
    printf(" %s %s at tick %" PRIu64 "\n", submits ? "will join" : "joined", ctl_world(c), tick);
    return true;
}

static bool run(ctl *c)
{
    import_options options = import_options_default();
    import_choice choices[MAX_CHOICES];
    import_level_name levels[MAX_LEVELS];
    options.choices.items = choices;
    options.levels.items = levels;
    bool prints = ctl_switch(c, "print");
    if (!read_choices(c, choices, &options.choices.count) || !read_levels(c, levels, &options) ||
        !read_options(c, &options) || (!prints && !follow_world(c, &options)))
        return false;
    import_result level;
    bool done = read_level(c, &options, &level) &&
                (prints ? print_bodies(c, level.bodies) : load_bodies(c, &options, level.bodies));
    import_result_free(&level);
    return done;
}

const ctl_command import_command = {
    .name = "import",
    .operands = "FILE",
    .summary = "Load a Tiled, LDtk or CSV level into a world",
    .details =
        "LAYER:value,value takes a part of a layer, by class or name, by number or range "
        "(grid:54-83), or by property (Ground:collides=true). Each layer option may be given "
        "again, and so may --level. With no layer option, the layers that are named or marked "
        "for collision become the walls.",
    .example = "import cave.tmx --world arena --walls Rock --sensors Things:coin",
    .traits = CTL_DAEMON | CTL_WORLD,
    .options =
        (const ctl_option[]){
            {"walls", "LAYER", "Make walls of this layer"},
            {"one-way", "LAYER", "Make walls that block only from above"},
            {"sensors", "LAYER", "Make sensors of this layer"},
            {"level", "NAME", "Take this level or world of an LDtk project"},
            {"depth", "DEPTH", "Take the LDtk levels at this depth"},
            {"print", NULL, "Write the bodies as JSON; needs no daemon"},
            {"strict", NULL, "Refuse a level that cannot be held exactly as drawn"},
            {"submit", NULL, "Queue the bodies for the game's next step, and make no tick"},
            {"first-id", "ID", "Number the bodies from here (1)"},
            {"scale", "UNITS", "The length of a pixel, such as 1/32 (1)"},
            {"y", "down|up", "The direction in which the world's y grows (as it says, or down)"},
            {"origin", "X,Y", "Where the level's top left corner goes (0,0)"},
            {"precision", "STEPS", "Round to this many steps a unit (the world's, or 1024)"},
            {"tile-size", "PIXELS", "The size of a CSV cell, such as 16x8 (16)"},
            {"plain-tiles", "solid|empty", "What a tile with no collision shape or mark is"},
            {"large-tiles", "drawn|cell", "What such a tile fills if it is larger than a cell"},
            {0},
        },
    .run = run,
};
