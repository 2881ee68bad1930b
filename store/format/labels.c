#include "store/format/labels.h"

static const char *after(const char *text)
{
    return text + strlen(text) + 1;
}

bool labels_next(const store_labels *labels, store_label *label)
{
    size_t at = label->name ? (size_t)(after(label->value) - labels->items) : 0;
    if (at == labels->count)
        return false;
    *label = (store_label){labels->items + at, after(labels->items + at)};
    return true;
}

const char *labels_find(const store_labels *labels, const char *name)
{
    for (store_label label = {0}; labels_next(labels, &label);)
        if (strcmp(label.name, name) == 0)
            return label.value;
    return NULL;
}

size_t labels_count(const store_labels *labels)
{
    size_t count = 0;
    for (store_label label = {0}; labels_next(labels, &label);)
        count++;
    return count;
}

bool labels_equal(const store_labels *a, const store_labels *b)
{
    return a->count == b->count && (a->count == 0 || memcmp(a->items, b->items, a->count) == 0);
}

bool labels_put(store_labels *labels, store_label label)
{
    /* The bytes from `start` to `end` are the label that it replaces. */
    size_t start = 0, end = 0;
    for (store_label old = {0}; labels_next(labels, &old) && strcmp(old.name, label.name) <= 0;) {
        end = (size_t)(after(old.value) - labels->items);
        if (strcmp(old.name, label.name) < 0)
            start = end;
    }
    size_t size = label.value ? strlen(label.name) + strlen(label.value) + 2 : 0;
    if (!array_reserve(labels, labels->count + size + 1))
        return false;
    memmove(labels->items + start + size, labels->items + end, labels->count - end);
    if (label.value)
        stpcpy(stpcpy(labels->items + start, label.name) + 1, label.value);
    labels->count = labels->count - (end - start) + size;
    return true;
}

bool labels_copy(store_labels *to, const store_labels *from)
{
    if (!array_reserve(to, from->count))
        return false;
    to->count = 0;
    return array_append(to, from->items, from->count);
}
