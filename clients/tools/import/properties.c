#include "clients/tools/import/properties.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#define MAX_NAME_BYTES 256 /* a property with a longer name cannot be chosen */

static const char *const solid_words[] = {"collides", "collide", "collidable", "collision",
                                          "solid",    "issolid", "is_solid"};
static const char *const one_way_words[] = {"oneway", "one_way", "one-way"};

void lower_case(char *text)
{
    for (; *text; text++)
        *text = (char)tolower((unsigned char)*text);
}

/* `list` is by name, as a class's members are and as Tiled wrote before 1.2, or else an array. */
static void add_properties(importer *in, json_t *out, const char *prefix, json_t *list, int depth)
{
    void *member = json_object_iter(list);
    for (size_t i = 0; member || i < json_array_size(list); i++) {
        json_t *entry = json_array_get(list, i);
        const char *name = member ? json_object_iter_key(member) : field_text(entry, "name");
        name = *name ? name : field_text(entry, "__identifier");
        json_t *given = member ? json_object_iter_value(member) : json_object_get(entry, "value");
        given = given ? given : json_object_get(entry, "__value");
        json_t *members = json_is_object(given) ? given : json_object_get(entry, "properties");
        member = json_object_iter_next(list, member);

        char path[MAX_NAME_BYTES];
        if (snprintf(path, sizeof path, "%s%s%s", prefix, depth ? "." : "", name) >= MAX_NAME_BYTES)
            continue;
        lower_case(path);
        if (members)
            add_properties(in, out, path, members, depth + 1);
        else if (given && json_object_set_nocheck(out, path, given) != 0)
            import_out_of_memory(in);
    }
}

const json_t *properties_in(importer *in, json_t *list)
{
    if (json_array_size(list) + json_object_size(list) == 0)
        return NULL;
    char key[32];
    snprintf(key, sizeof key, "%p", (void *)list);
    if (!json_object_get(in->properties, key)) {
        if (json_object_set_new(in->properties, key, json_object()) != 0)
            import_out_of_memory(in);
        else
            add_properties(in, json_object_get(in->properties, key), "", list, 0);
    }
    return json_object_get(in->properties, key);
}

const json_t *properties_of(importer *in, const json_t *node)
{
    json_t *list = json_object_get(node, "properties");
    return properties_in(in, list ? list : json_object_get(node, "fieldInstances"));
}

void properties_offer(importer *in)
{
    const char *key, *name;
    json_t *properties, *given;
    json_object_foreach (in->properties, key, properties)
        json_object_foreach (properties, name, given) {
            if (json_is_string(given))
                import_offer(in, "%s=%.60s", name, json_string_value(given));
            else if (json_is_boolean(given))
                import_offer(in, "%s=%s", name, json_is_true(given) ? "true" : "false");
            else if (json_is_number(given))
                import_offer(in, "%s=%g", name, json_number_value(given));
        }
}

/* A truth counts as 1 or 0. */
static double literal_value(const char *text)
{
    if (strcasecmp(text, "true") == 0 || strcasecmp(text, "yes") == 0)
        return 1;
    if (strcasecmp(text, "false") == 0 || strcasecmp(text, "no") == 0)
        return 0;
    char *end;
    double number = strtod(text, &end);
    return end == text || *end != '\0' ? NAN : number;
}

static double property_value(const json_t *property)
{
    if (json_is_boolean(property))
        return json_is_true(property);
    return json_is_string(property) ? literal_value(json_string_value(property))
                                    : number_of(property);
}

bool is_literal(const char *text)
{
    return !isnan(literal_value(text));
}

static bool item_equals(const json_t *item, const char *text)
{
    return (json_is_string(item) && strcasecmp(json_string_value(item), text) == 0) ||
           property_value(item) == literal_value(text);
}

bool property_equals(const json_t *property, const char *text)
{
    for (size_t i = 0; i < json_array_size(property); i++)
        if (item_equals(json_array_get(property, i), text))
            return true;
    return item_equals(property, text);
}

static const char *find_word(const json_t *properties, const char *const *words, size_t count,
                             bool truth)
{
    for (size_t i = 0; properties && i < count; i++)
        if (property_value(json_object_get(properties, words[i])) == truth)
            return words[i];
    return NULL;
}

mark properties_mark(const json_t *properties, const char **name)
{
    const char *solid = find_word(properties, solid_words, COUNT_OF(solid_words), true);
    const char *open = find_word(properties, solid_words, COUNT_OF(solid_words), false);
    *name = solid ? solid : open;
    return solid && open ? MARKED_BOTH : solid ? MARKED_SOLID : open ? MARKED_OPEN : UNMARKED;
}

const char *properties_one_way(const json_t *properties)
{
    return find_word(properties, one_way_words, COUNT_OF(one_way_words), true);
}

bool is_solid_tag(const char *tag)
{
    for (size_t i = 0; tag && i < COUNT_OF(solid_words); i++)
        if (strcasecmp(tag, solid_words[i]) == 0)
            return true;
    return false;
}
