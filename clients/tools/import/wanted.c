#include "clients/tools/import/wanted.h"

#include <string.h>

static char *trimmed(char *text)
{
    text += strspn(text, " ");
    for (size_t length = strlen(text); length > 0 && text[length - 1] == ' ';)
        text[--length] = '\0';
    return text;
}

/* Reads "54" or "54-83". */
static bool read_range(const char *text, wanted_value *out)
{
    char *end;
    out->min = out->max = strtoll(text, &end, 10);
    const char *dash = end + strspn(end, " ");
    if (end != text && *dash == '-')
        out->max = strtoll(text = dash + 1, &end, 10);
    return end != text && *end == '\0';
}

bool wanted_read(importer *in, const char *layer_name, char *list, wanted_values *out)
{
    for (char *text; (text = strsep(&list, ","));) {
        wanted_value one = {.text = text = trimmed(text)};
        if (*text == '\0')
            return import_fail(in, "a value is missing after \"%.100s:\"", layer_name);
        one.is_range = read_range(text, &one);
        if (one.is_range && one.min > one.max)
            return import_fail(in, "the range %.100s is empty; put its lower end first", text);
        one.property = strdup(text);
        char *rest = one.property;
        if (rest) {
            lower_case(trimmed(strsep(&rest, "=")));
            one.should_be = rest ? trimmed(rest) : "true";
        }
        if (!one.property || !array_push(out, one)) {
            free(one.property);
            return import_out_of_memory(in);
        }
    }
    return true;
}

void wanted_free(wanted_values *wanted)
{
    for (size_t i = 0; i < wanted->count; i++)
        free(wanted->items[i].property);
    array_free(wanted);
}

static bool is_named(const wanted_value *wanted, const char *name)
{
    return name && strcasecmp(wanted->text, name) == 0;
}

static bool has_name(const wanted_value *wanted, const value *candidate)
{
    for (size_t i = 0; i < json_array_size(candidate->more_names); i++)
        if (is_named(wanted, json_string_value(json_array_get(candidate->more_names, i))))
            return true;
    return is_named(wanted, candidate->name) || is_named(wanted, candidate->other_name);
}

bool wanted_match(wanted_values *wanted, const value *candidate, const json_t *layer_properties)
{
    bool any = false;
    for (size_t i = 0; i < wanted->count; i++) {
        wanted_value *one = &wanted->items[i];
        const json_t *property = NULL;
        for (size_t j = 0; !property && j < COUNT_OF(candidate->properties); j++)
            property = json_object_get(candidate->properties[j], one->property);
        property = property ? property : json_object_get(layer_properties, one->property);
        bool same = (one->is_range && candidate->has_number && candidate->number >= one->min &&
                     candidate->number <= one->max) ||
                    has_name(one, candidate) ||
                    (property && property_equals(property, one->should_be));
        one->met |= same || (property && is_literal(one->should_be));
        any |= same;
    }
    return any;
}

const wanted_value *wanted_unmet(const wanted_values *wanted)
{
    for (size_t i = 0; i < wanted->count; i++)
        if (!wanted->items[i].met && !wanted->items[i].is_range)
            return &wanted->items[i];
    return NULL;
}
