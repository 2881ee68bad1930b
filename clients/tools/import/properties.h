/* The properties that a level's author gave to its layers, tiles and objects. */
#ifndef CLIENTS_TOOLS_IMPORT_PROPERTIES_H
#define CLIENTS_TOOLS_IMPORT_PROPERTIES_H

#include "clients/tools/import/importer.h"

/* Gives Tiled's custom properties or LDtk's fields as an object, by name in lower case, or NULL if
 * `node` has none. A member of a class is "class.member". The importer owns the object. */
const json_t *properties_of(importer *in, const json_t *node);
const json_t *properties_in(importer *in, json_t *list); /* for a list with no such node */

/* Offers "name=value" for each property that has been read. */
void properties_offer(importer *in);

void lower_case(char *text);

/* Case and the spelling of a number or a truth do not count, and any item of a list will do. */
bool property_equals(const json_t *property, const char *text);

/* Whether `text` is a number or a truth, and so no misspelt word. */
bool is_literal(const char *text);

/* What `collides`, `solid` and their like say. */
typedef enum mark { UNMARKED, MARKED_SOLID, MARKED_OPEN, MARKED_BOTH } mark;

/* `name` gets the property that says so, or for MARKED_BOTH the one that says solid. */
mark properties_mark(const json_t *properties, const char **name);

/* The name of a true `oneWay` or its like, or NULL. */
const char *properties_one_way(const json_t *properties);

/* Whether an LDtk tag is such a mark. */
bool is_solid_tag(const char *tag);

#endif
