/* Checked reads of a document's fields. */
#include "clients/tools/import/importer.h"

#include <inttypes.h>
#include <math.h>

#define MAX_MAGNITUDE 1e15 /* past any level, and far from overflow in the transforms */

double number_of(const json_t *field)
{
    const char *text = json_string_value(field);
    if (!text)
        return json_is_number(field) ? json_number_value(field) : NAN;
    char *end;
    double number = strtod(text, &end);
    return end == text || *end != '\0' ? NAN : number;
}

double field_number(importer *in, const json_t *object, const char *key, double fallback)
{
    const json_t *field = json_object_get(object, key);
    if (!field)
        return fallback;
    double number = number_of(field);
    const char *text = json_string_value(field);
    if (fabs(number) <= MAX_MAGNITUDE)
        return number;
    if (isfinite(number))
        import_fail(in, "\"%s\" is out of range: %g", key, number);
    else if (text)
        import_fail(in, "\"%s\" must be a number, got \"%.40s\"", key, text);
    else
        import_fail(in, "\"%s\" must be a number%s", key, json_is_null(field) ? ", got null" : "");
    return fallback;
}

int64_t field_integer(importer *in, const json_t *object, const char *key, int64_t min, int64_t max)
{
    double number = field_number(in, object, key, 0);
    if (number == floor(number) && number >= (double)min && number <= (double)max)
        return (int64_t)number;
    if (json_object_get(object, key))
        import_fail(in, "\"%s\" must be a whole number from %" PRId64 " to %" PRId64 ", got %.15g",
                    key, min, max, number);
    else
        import_fail(in, "\"%s\" is missing", key);
    return min;
}

point field_point(importer *in, const json_t *object, const char *x_key, const char *y_key)
{
    point found;
    found.x = field_number(in, object, x_key, 0);
    found.y = field_number(in, object, y_key, 0);
    return found;
}

const char *field_text(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

json_t *field_array(importer *in, const json_t *object, const char *key)
{
    json_t *array = json_object_get(object, key);
    if (!array || json_is_null(array))
        return NULL;
    bool sound = json_is_array(array);
    for (size_t i = 0; sound && i < json_array_size(array); i++)
        sound = json_is_object(json_array_get(array, i));
    if (sound)
        return array;
    import_fail(in, "\"%s\" must be a list of objects", key);
    return NULL;
}
