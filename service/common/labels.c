#include "service/common/labels.h"

#include "proto/codec/describe.h"

static collide_status refuse_count(collide_error *error)
{
    return refuse(error, COLLIDE_LIMIT, "must come to at most %d labels", STORE_MAX_LABELS);
}

static collide_status label_read(const msgpack_object_kv *pair, bool may_remove,
                                 store_labels *labels, collide_error *error)
{
    char name[STORE_MAX_LABEL_NAME_BYTES + 1], value[STORE_MAX_LABEL_BYTES + 1];
    /* The command line writes a label as NAME=VALUE or NAME~=WORD. */
    if (wire_read_string(&pair->key, name, sizeof name, NULL) != COLLIDE_OK || !*name ||
        strpbrk(name, "=~"))
        return wire_expected(&pair->key, error, "keyed by names of 1 to %d bytes with no = or ~",
                             STORE_MAX_LABEL_NAME_BYTES);
    if (pair->val.type == MSGPACK_OBJECT_NIL)
        return COLLIDE_OK;
    bool removes = may_remove && wire_is_false(&pair->val);
    if (!removes)
        TRY(wire_in_field(wire_read_string(&pair->val, value, sizeof value, error),
                          describe_text(name, strlen(name)).text, error));
    if (!labels_put(labels, (store_label){name, removes ? NULL : value}))
        return out_of_memory(error);
    return COLLIDE_OK;
}

collide_status labels_read(const wire_value *value, bool may_remove, store_labels *labels,
                           collide_error *error)
{
    if (!value || (value->type == MSGPACK_OBJECT_ARRAY && value->via.array.size == 0))
        return COLLIDE_OK;
    if (value->type != MSGPACK_OBJECT_MAP)
        return wire_expected(value, error, "a map of texts, such as {\"map\": \"cave\"}");
    const msgpack_object_map *map = &value->via.map;
    if (map->size > 2 * STORE_MAX_LABELS) /* enough to replace them all */
        return refuse_count(error);
    for (size_t i = 0; i < map->size; i++) {
        TRY(label_read(&map->ptr[i], may_remove, labels, error));
        for (size_t before = 0; before < i; before++)
            if (msgpack_object_equal(map->ptr[before].key, map->ptr[i].key))
                return wire_expected(&map->ptr[i].key, error, "free of repeated keys");
    }
    return labels_count(labels) > STORE_MAX_LABELS ? refuse_count(error) : COLLIDE_OK;
}

void labels_write(wire_buffer *out, const store_labels *labels)
{
    wire_map map = wire_begin_map(out);
    /* A file may be anyone's, and a client's decoder would choke on what is not UTF-8. */
    for (store_label label = {0}; labels_next(labels, &label);)
        if (text_is_utf8(label.name, strlen(label.name)) &&
            text_is_utf8(label.value, strlen(label.value)))
            wire_put_text(wire_key(&map, label.name), label.value);
}
