#include "clients/tools/relay/copy.h"

#include "clients/tools/relay/files.h"

#include <stdio.h>
#include <unistd.h>
#include <zstd.h>

#define COMPRESSION_LEVEL 1
#define MAX_SLICE_BYTES (UINT64_C(1) << 31)

collide_status pack_slice(wire_bytes slice, wire_buffer *packed, collide_error *error)
{
    size_t room = ZSTD_compressBound(slice.size);
    if (!wire_reserve(packed, room))
        return out_of_memory(error);
    size_t size =
        ZSTD_compress(packed->data + packed->size, room, slice.data, slice.size, COMPRESSION_LEVEL);
    if (ZSTD_isError(size))
        return out_of_memory(error);
    packed->size += size;
    return COLLIDE_OK;
}

collide_status unpack_slice(wire_bytes *packed, wire_buffer *slice, collide_error *error)
{
    size_t frame = ZSTD_findFrameCompressedSize(packed->data, packed->size);
    uint64_t size = ZSTD_getFrameContentSize(packed->data, packed->size);
    slice->size = 0;
    bool is_sound = !ZSTD_isError(frame) && size > 0 && size <= MAX_SLICE_BYTES;
    if (is_sound && !wire_reserve(slice, size))
        return out_of_memory(error);
    if (!is_sound || ZSTD_decompress(slice->data, size, packed->data, frame) != size)
        return refuse(error, COLLIDE_STORAGE, "a slice of the log cannot be decompressed");
    slice->size = size;
    *packed = (wire_bytes){packed->data + frame, packed->size - frame};
    return COLLIDE_OK;
}

collide_status copy_add(world_copy *copy, store_bytes slice, uint64_t last_tick,
                        collide_error *error)
{
    slice_head head;
    TRY(slice_read_head(slice, &head, error));
    if (!copy->file) {
        TRY(write_file(copy->path, (wire_bytes){0}, error));
        TRY(store_open_copy(copy->path, &copy->uid, slice, &copy->file, error));
        copy->from = head.from;
    }
    copy->settings = head.settings;
    TRY(store_append_slice(copy->file, slice, last_tick, error));
    copy->info = store_describe(copy->file);
    return COLLIDE_OK;
}

static collide_status set_labels(store *file, json_t *fields, collide_error *error)
{
    store_labels labels = {0};
    bool has_room = true;
    const char *name;
    json_t *value;
    json_object_foreach (fields, name, value) {
        has_room &= labels_put(&labels, (store_label){name, json_string_value(value)});
    }
    collide_status status =
        has_room ? store_set_labels(file, &labels, error) : out_of_memory(error);
    array_free(&labels);
    return status;
}

collide_status copy_close(world_copy *copy, collide_status status, json_t *labels,
                          uint64_t finished_ms, collide_error *error)
{
    CHECK(status != COLLIDE_OK || copy->file);
    if (status == COLLIDE_OK)
        status = store_set_settings(copy->file, &copy->settings, error);
    if (status == COLLIDE_OK)
        status = set_labels(copy->file, labels, error);
    if (status == COLLIDE_OK && finished_ms)
        status = store_finish(copy->file, finished_ms, error);
    collide_status closed = store_close(copy->file, status == COLLIDE_OK ? error : NULL);
    copy->file = NULL;
    status = status == COLLIDE_OK ? closed : status;
    if (status != COLLIDE_OK) {
        write_file(copy->path, (wire_bytes){0}, NULL);
        store_delete_companions(copy->path);
    }
    return status;
}
