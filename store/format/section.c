#include "store/format/section.h"

#include "store/format/sparse.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#define ZSTD_STATIC_LINKING_ONLY /* for ZSTD_c_literalCompressionMode */
#include <zstd.h>

#define MIN_COMPRESSED_BYTES 320
/* A try costs about as much as compressing a few kilobytes more, so it must save an eighth and
 * this. A section that does not is left as it is for some rows. */
#define MIN_SAVED_BYTES 128
#define RESTED_ROWS 31
#define ALWAYS_TRIED_BYTES (64 << 10) /* such as a level */
#define MAX_SECTION_BYTES (1u << 30)
#define MIN_SPARSE_BYTES 32
#define MAX_SPARSE_BYTES (16 << 10)
/* zstd spends at least four bytes on each block of 128 KiB. */
#define MAX_COMPRESSION_RATIO 32768

/* A thread serves many worlds, so this working memory is the thread's and not the world's. */
typedef struct workspace {
    ZSTD_CCtx *compressor;
    ZSTD_DCtx *decompressor;
    stream drafts[SECTION_DRAFTS];
} workspace;

static pthread_key_t workspace_key;
static bool has_workspace_key;

static void free_workspace(void *argument)
{
    workspace *space = argument;
    ZSTD_freeCCtx(space->compressor);
    ZSTD_freeDCtx(space->decompressor);
    for (int i = 0; i < SECTION_DRAFTS; i++)
        stream_free(&space->drafts[i]);
    free(space);
}

static void make_workspace_key(void)
{
    has_workspace_key = pthread_key_create(&workspace_key, free_workspace) == 0;
}

static workspace *thread_workspace(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_workspace_key);
    if (!has_workspace_key)
        return NULL;
    workspace *space = pthread_getspecific(workspace_key);
    if (space)
        return space;
    space = calloc(1, sizeof *space);
    if (space && pthread_setspecific(workspace_key, space) != 0) {
        free(space);
        return NULL;
    }
    return space;
}

stream *section_drafts(void)
{
    workspace *space = thread_workspace();
    return space ? space->drafts : NULL;
}

/* The compressed size, or 0 if it would not fit or memory is short. */
static size_t compress(void *out, size_t room, store_bytes raw, section_content content)
{
    workspace *space = thread_workspace();
    if (space && !space->compressor)
        space->compressor = ZSTD_createCCtx();
    if (!space || !space->compressor)
        return 0;

    /* Looking for matches in noise is most of zstd's time and none of its gain. The fastest
     * levels hardly look, but need telling to keep their Huffman stage. */
    ZSTD_CCtx *zstd = space->compressor;
    ZSTD_CCtx_reset(zstd, ZSTD_reset_session_only);
    ZSTD_CCtx_setParameter(zstd, ZSTD_c_compressionLevel, content == SECTION_NOISE ? -1000 : 1);
    ZSTD_CCtx_setParameter(zstd, ZSTD_c_literalCompressionMode, 1);
    size_t size = ZSTD_compress2(zstd, out, room, raw.data, raw.size);
    return ZSTD_isError(size) ? 0 : size;
}

static void write_raw(stream *out, store_bytes raw)
{
    code_uint(out, raw.size << 1);
    code_raw(out, raw.data, raw.size);
}

void section_write(stream *out, const stream *section, section_content content, uint8_t *rest)
{
    store_bytes raw = stream_written(section);
    stream_fail(out, raw.size > MAX_SECTION_BYTES ? FAULT_MEMORY : section->fault);
    if (out->fault || !stream_reserve(out, raw.size + 2 * (size_t)VARINT_MAX_BYTES))
        return;

    /* It is compressed just past where its sizes will go, and then moved down to them. */
    uint8_t *scratch = out->data + out->at + 2 * (size_t)VARINT_MAX_BYTES;
    size_t packed = 0;
    if (rest && *rest > 0 && raw.size < ALWAYS_TRIED_BYTES) {
        --*rest;
    } else if (raw.size >= MIN_COMPRESSED_BYTES) {
        packed = compress(scratch, raw.size - raw.size / 16, raw, content);
        if (rest && (packed == 0 || packed + MIN_SAVED_BYTES + raw.size / 8 > raw.size))
            *rest = RESTED_ROWS;
    }
    if (packed == 0) {
        write_raw(out, raw);
        return;
    }
    code_uint(out, raw.size << 1 | 1);
    code_uint(out, packed);
    memmove(out->data + out->at, scratch, packed);
    out->at += packed;
}

/* If enough of the bytes are zero, writes a sparse section as far as the end of its bitmap, and
 * drops the zeros. Returns how many bytes are left. The bitmap may be sparse in turn. */
static size_t write_bitmap(stream *out, uint8_t *bytes, size_t size)
{
    uint8_t bitmap[MAX_SPARSE_BYTES / 8];
    if (size < MIN_SPARSE_BYTES || size > MAX_SPARSE_BYTES)
        return size;
    const size_t kept = sparse_mark(bytes, size, bitmap);
    if (kept > size - size / 3)
        return size;
    code_uint(out, size << 1 | 1);
    code_uint(out, 0);
    write_raw(out, (store_bytes){bitmap, write_bitmap(out, bitmap, sparse_bitmap_size(size))});
    sparse_drop_zeros(bytes, size);
    return kept;
}

void section_write_bitmap(stream *out, stream *section)
{
    section->at = write_bitmap(out, section->data, section->at);
}

static const void *decompress(stream *in, store_bytes packed, size_t size)
{
    if (!stream_require(in, size / MAX_COMPRESSION_RATIO <= packed.size))
        return NULL;
    workspace *space = thread_workspace();
    if (space && !space->decompressor)
        space->decompressor = ZSTD_createDCtx();
    void *raw = arena_take(in->memory, size, 1);
    if (!space || !space->decompressor || !raw) {
        stream_fail(in, FAULT_MEMORY);
        return NULL;
    }
    size_t got = ZSTD_decompressDCtx(space->decompressor, raw, size, packed.data, packed.size);
    stream_require(in, got == size);
    return raw;
}

static store_bytes read_at_most(stream *in, size_t max_size, bool may_be_sparse);

static const void *read_sparse(stream *in, size_t size)
{
    if (!stream_require(in, size >= MIN_SPARSE_BYTES && size <= MAX_SPARSE_BYTES))
        return NULL;
    const store_bytes bitmap = read_at_most(in, sparse_bitmap_size(size), true);
    const store_bytes kept = read_at_most(in, size, false);
    if (!stream_require(in, bitmap.size == sparse_bitmap_size(size)))
        return NULL;
    void *raw = arena_take(in->memory, size, 1);
    if (!raw)
        stream_fail(in, FAULT_MEMORY);
    else
        stream_require(in, sparse_restore(raw, size, bitmap.data, kept.data, kept.size));
    return raw;
}

static store_bytes read_at_most(stream *in, size_t max_size, bool may_be_sparse)
{
    const uint64_t header = code_at_most(in, 0, (uint64_t)max_size << 1 | 1);
    const size_t size = header >> 1;
    const void *raw = NULL;
    if (header & 1) {
        const store_bytes packed = code_bytes(in, (store_bytes){0});
        if (packed.size > 0)
            raw = decompress(in, packed, size);
        else if (stream_require(in, may_be_sparse))
            raw = read_sparse(in, size);
    } else {
        raw = code_raw(in, NULL, size);
    }
    return (store_bytes){raw, in->fault ? 0 : size};
}

stream section_read(stream *in)
{
    stream section = stream_reading(read_at_most(in, MAX_SECTION_BYTES, true), in->memory);
    section.fault = in->fault;
    return section;
}
