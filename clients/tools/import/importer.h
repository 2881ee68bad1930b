/* What the parts of the importer share.
 *
 * A format's reader lists its layers; choose.c says which are wanted and as what; the reader then
 * hands their cells and shapes, in the editor's pixels, to bodies.c.
 *
 * Only the first failure is kept. A field that cannot be read fails the import and gives its
 * fallback, so a reader takes several fields and then looks at `failed` once. */
#ifndef CLIENTS_TOOLS_IMPORT_IMPORTER_H
#define CLIENTS_TOOLS_IMPORT_IMPORTER_H

#include "clients/tools/import/import.h"
#include "proto/base/array.h"
#include "proto/base/error.h"

typedef struct point {
    double x, y;
} point;

typedef struct importer {
    const import_options *options;
    import_result *result;
    const char *file;  /* the one that messages name */
    json_t *documents; /* by path: each file is parsed once */
    json_t *warned;    /* the set of warnings and notes so far */
    size_t bytes_read, cells_read, cells_made, shapes_made;
    bool failed;
} importer;

/* ---- importer.c ---- */

/* Each puts the file's name first. The failures return false. */
bool import_fail(importer *in, const char *format, ...) PRINTF_LIKE(2);
bool import_out_of_memory(importer *in);
void import_warn(importer *in, const char *format, ...) PRINTF_LIKE(2);
void import_note(importer *in, const char *format, ...) PRINTF_LIKE(2);

/* Adds a line to the list that follows the error. */
void import_offer(importer *in, const char *format, ...) PRINTF_LIKE(2);

/* Counts a grid against IMPORT_MAX_CELLS, before memory is taken for it. */
bool import_count_cells(importer *in, int64_t columns, int64_t rows);

/* ---- fields.c: XML gives numbers as text, so these take either ---- */

double field_number(importer *in, const json_t *object, const char *key, double fallback);
int64_t field_integer(importer *in, const json_t *object, const char *key, int64_t min,
                      int64_t max); /* absent means 0 */
point field_point(importer *in, const json_t *object, const char *x_key, const char *y_key);
const char *field_text(const json_t *object, const char *key);            /* absent means "" */
json_t *field_array(importer *in, const json_t *object, const char *key); /* of objects, or NULL */

/* ---- document.c ---- */

typedef struct document {
    const char *path;
    json_t *root; /* Tiled's XML is given in the form of its JSON. Any other text is a string */
} document;

/* `reference` is a path as written in the file `from`, and `what` names it in a message.
 * The importer owns the document. */
bool document_open(importer *in, const char *path, document *out);
bool document_follow(importer *in, const char *from, const char *reference, const char *what,
                     document *out);

/* ---- choose.c ---- */

#define LAYER_MAX_PATH_BYTES 1024

typedef struct pick pick;

typedef struct layer {
    const char *name;
    char *path;       /* with the groups that hold it: "Castle/Walls" */
    const char *type; /* for people */
    const char *file;
    const json_t *node;
    const char *level; /* or NULL */
    point offset;
} layer;

typedef struct chooser {
    ARRAY(layer) layers;
    ARRAY(pick) picks;
    json_t *names;      /* of the values that were met */
    bool any_name_fits; /* a CSV grid's one layer has no name of its own */
} chooser;

/* One layer in one role. */
typedef struct selection {
    chooser *chooser;
    pick *pick;
    const layer *layer;
    import_role role;
    bool has_values;
} selection;

/* What a cell or an object can be picked by. Any name may be NULL or empty. */
typedef struct value {
    bool has_number;
    int64_t number;
    const char *name, *other_name;
    const json_t *more_names;
} value;

/* Copies the layer, and makes its path from `group`, which may be NULL. */
bool chooser_add(importer *in, chooser *from, const char *group, layer found);

/* Calls `read` for each chosen layer, then refuses a value that named nothing. */
bool chooser_run(importer *in, chooser *from,
                 bool (*read)(importer *in, const selection *chosen, void *format), void *format);
void chooser_free(chooser *from);

bool selection_takes(importer *in, const selection *chosen, value candidate);

/* Says that the level defines a value, so that choosing it is no mistake though nothing uses it. */
void selection_knows(importer *in, const selection *chosen, value defined);

/* ---- The formats ---- */

bool tiled_import(importer *in, document source);
bool ldtk_import(importer *in, document project);
bool csv_import(importer *in, document source);

#endif
