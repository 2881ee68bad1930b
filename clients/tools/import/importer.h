/* What the parts of the importer share.
 *
 * A format's reader lists its layers; choose.c says which are wanted and as what; the reader then
 * hands their cells and shapes, in the editor's pixels, to grid.c and bodies.c.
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
    const char *file;   /* the one that messages name */
    json_t *documents;  /* by path: each file is parsed once */
    json_t *properties; /* by the address of their list: each is read once */
    json_t *warned;     /* the set of warnings and notes so far */
    size_t bytes_read, cells_read, cells_made, shapes_read, corners_made, sweep_work;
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
bool import_count_shapes(importer *in, size_t count); /* against IMPORT_MAX_SHAPES */

/* ---- fields.c: XML gives numbers as text, so these take either. A null is no number ---- */

double number_of(const json_t *field); /* NAN if it is none */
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

/* ---- The formats ---- */

bool tiled_import(importer *in, document source);
bool ldtk_import(importer *in, document project);
bool csv_import(importer *in, document source);

#endif
