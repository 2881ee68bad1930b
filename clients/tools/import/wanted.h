/* The values after the colon of LAYER:value,value, and what they match. */
#ifndef CLIENTS_TOOLS_IMPORT_WANTED_H
#define CLIENTS_TOOLS_IMPORT_WANTED_H

#include "clients/tools/import/properties.h"

/* What a cell or an object can be picked by. Any name may be NULL or empty. */
typedef struct value {
    bool has_number;
    int64_t number;
    const char *name, *other_name;
    const json_t *more_names;
    const json_t *properties[4]; /* its own first, and then those that it inherits; or NULL */
} value;

typedef struct wanted_value {
    const char *text;
    char *property;        /* the text up to any `=`, in lower case */
    const char *should_be; /* the rest, or "true" */
    bool is_range, met;
    int64_t min, max;
} wanted_value;

typedef ARRAY(wanted_value) wanted_values;

/* The values point into `list`, which is cut up. */
bool wanted_read(importer *in, const char *layer_name, char *list, wanted_values *out);
void wanted_free(wanted_values *wanted);

/* Whether any of them is the candidate's number, range, name or property. It notes which. */
bool wanted_match(wanted_values *wanted, const value *candidate, const json_t *layer_properties);

/* The first that is a word and has matched nothing, or NULL. A number that a level does not use is
 * ordinary, but an unknown name is a slip. */
const wanted_value *wanted_unmet(const wanted_values *wanted);

#endif
