#include "clients/tools/import/importer.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#define MAX_LINES 1000 /* of each kind, so that a large level cannot fill memory with them */

import_options import_options_default(void)
{
    return (import_options){.first_id = 1, .scale = 1, .tile_size = {16, 16}, .precision = 1024};
}

bool import_fail(importer *in, const char *format, ...)
{
    if (in->failed)
        return false;
    char cause[sizeof in->result->error.message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);

    /* A long path gives way to the cause. */
    enum { PATH_SHOWN = 150 };
    size_t length = strlen(in->file);
    const char *tail = length > PATH_SHOWN ? strchr(in->file + length - PATH_SHOWN, '/') : NULL;
    error_write(&in->result->error, COLLIDE_INVALID, "%s%s: %s", tail ? "..." : "",
                tail ? tail : in->file, cause);
    in->failed = true;
    return false;
}

bool import_out_of_memory(importer *in)
{
    return import_fail(in, "out of memory");
}

__attribute__((format(printf, 4, 0))) static void
add_line(importer *in, json_t *lines, const char *file, const char *format, va_list arguments)
{
    size_t count = json_array_size(lines);
    if (count > MAX_LINES)
        return;
    char line[1024] = "there are more than these";
    if (count < MAX_LINES) {
        int used = file ? snprintf(line, sizeof line, "%.512s: ", file) : 0;
        vsnprintf(line + used, sizeof line - (size_t)used, format, arguments);
    }
    if (json_object_get(in->warned, line))
        return;
    if (json_object_set_new_nocheck(in->warned, line, json_true()) != 0 ||
        json_array_append_new(lines, json_string_nocheck(line)) != 0)
        import_out_of_memory(in);
}

void import_warn(importer *in, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    add_line(in, in->result->warnings, in->file, format, arguments);
    va_end(arguments);
}

void import_note(importer *in, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    add_line(in, in->result->notes, NULL, format, arguments);
    va_end(arguments);
}

void import_offer(importer *in, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    add_line(in, in->result->choices, NULL, format, arguments);
    va_end(arguments);
}

bool import_count_cells(importer *in, int64_t columns, int64_t rows)
{
    if (columns > IMPORT_MAX_CELLS || rows > IMPORT_MAX_CELLS ||
        (size_t)(columns * rows) > IMPORT_MAX_CELLS - in->cells_read)
        return import_fail(in, "the chosen layers have over %d cells, the most that a world holds",
                           IMPORT_MAX_CELLS);
    in->cells_read += (size_t)(columns * rows);
    return true;
}

static bool read_level(importer *in, document level)
{
    const json_t *root = level.root;
    const char *type = field_text(root, "type");
    if (json_object_get(root, "jsonVersion") || json_object_get(root, "levels") ||
        json_object_get(root, "layerInstances"))
        return ldtk_import(in, level);
    if (strcmp(type, "tileset") == 0 || strcmp(type, "template") == 0)
        return import_fail(in, "this is a Tiled %s; import the map that uses it", type);
    if (!json_is_string(root) && strcmp(type, "map") != 0 && !json_object_get(root, "layers"))
        return import_fail(in, "this is not a Tiled map, an LDtk project or a CSV grid");
    if (in->options->level)
        return import_fail(in, "--level chooses among an LDtk project's levels, and this is %s",
                           json_is_string(root) ? "a CSV grid" : "a Tiled map");
    return json_is_string(root) ? csv_import(in, level) : tiled_import(in, level);
}

bool import_level(const char *path, const import_options *options, import_result *result)
{
    *result = (import_result){.bodies = json_array(),
                              .warnings = json_array(),
                              .notes = json_array(),
                              .choices = json_array()};
    importer in = {.options = options,
                   .result = result,
                   .file = path,
                   .documents = json_object(),
                   .warned = json_object()};
    document level;
    if (!result->bodies || !result->warnings || !result->notes || !result->choices ||
        !in.documents || !in.warned)
        import_out_of_memory(&in);
    else if (document_open(&in, path, &level))
        read_level(&in, level);

    in.file = path;
    if (options->strict && json_array_size(result->warnings) > 0)
        import_fail(&in, "it cannot be imported exactly as drawn, and --strict was given");
    if (!in.failed && json_array_size(result->bodies) == 0)
        import_warn(&in, "the chosen layers hold nothing to collide with");
    if (options->strict && json_array_size(result->bodies) == 0)
        import_fail(&in, "it gives no bodies, and --strict was given");
    if (in.failed)
        json_array_clear(result->bodies);
    json_decref(in.documents);
    json_decref(in.warned);
    return !in.failed;
}

void import_result_free(import_result *result)
{
    json_decref(result->bodies);
    json_decref(result->warnings);
    json_decref(result->notes);
    json_decref(result->choices);
    *result = (import_result){0};
}
