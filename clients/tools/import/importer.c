/* An import's failure, warnings and limits. */
#include "clients/tools/import/importer.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#define MAX_LINES 1000 /* of each kind, so that a large level cannot fill memory with them */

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

bool import_count_shapes(importer *in, size_t count)
{
    in->shapes_read += count;
    if (in->shapes_read > IMPORT_MAX_SHAPES)
        import_fail(in, "the chosen layers have over %d shapes and corners", IMPORT_MAX_SHAPES);
    return !in->failed;
}
