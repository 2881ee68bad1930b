/* A world's labels: a few short texts by name, kept in one block. */
#ifndef STORE_FORMAT_LABELS_H
#define STORE_FORMAT_LABELS_H

#include "proto/base/array.h"

#define STORE_MAX_LABELS 32
#define STORE_MAX_LABEL_NAME_BYTES 64
#define STORE_MAX_LABEL_BYTES 512

/* Each name and then its value, as C strings, sorted by name. A zeroed one is empty. */
typedef ARRAY(char) store_labels;

typedef struct store_label {
    const char *name, *value;
} store_label;

/* Steps on to the next label, or from a zeroed one to the first. False at the end. */
bool labels_next(const store_labels *labels, store_label *label);

/* NULL if there is none of that name. */
const char *labels_find(const store_labels *labels, const char *name);
size_t labels_count(const store_labels *labels);
bool labels_equal(const store_labels *a, const store_labels *b);

/* These two are false, and change nothing, if memory is short. A NULL value removes the label. */
bool labels_put(store_labels *labels, store_label label);
bool labels_copy(store_labels *to, const store_labels *from);

#endif
