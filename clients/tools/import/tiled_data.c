/* A tile layer's cells, in each of Tiled's encodings. Nothing is unpacked past the size that the
 * layer states, and each decoder gives the cause of its failure, or NULL. */
#include "clients/tools/import/tiled.h"

#include <endian.h>
#include <string.h>
#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

#define SPACE " \t\r\n"

static const char too_few[] = "there are fewer cells than its width and height say";
static const char too_many[] = "there are more cells than its width and height say";
static const char not_a_gid[] = "a cell is not a tile id";

static const char *check_count(size_t got, size_t wanted)
{
    return got < wanted ? too_few : got > wanted ? too_many : NULL;
}

static const char *decode_list(const json_t *list, uint32_t *gids, size_t count)
{
    for (size_t i = 0; i < count && i < json_array_size(list); i++) {
        const json_t *cell = json_array_get(list, i);
        double gid = json_number_value(cell);
        if (!json_is_number(cell) || gid < 0 || gid > UINT32_MAX || gid != (uint32_t)gid)
            return not_a_gid;
        gids[i] = (uint32_t)gid;
    }
    return check_count(json_array_size(list), count);
}

static const char *decode_csv(const char *text, uint32_t *gids, size_t count)
{
    size_t found = 0;
    while (*(text += strspn(text, SPACE))) {
        char *end;
        long long gid = strtoll(text, &end, 10);
        if (end == text || gid < 0 || gid > UINT32_MAX)
            return not_a_gid;
        if (found == count)
            return too_many;
        gids[found++] = (uint32_t)gid;
        text = end + strspn(end, SPACE);
        text += *text == ',' || *text == ';';
    }
    return check_count(found, count);
}

/* `out` has room for as many bytes as `text` has. */
static bool decode_base64(const char *text, uint8_t *out, size_t *size)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    uint32_t bits = 0;
    int held = 0;
    *size = 0;
    for (; *text && *text != '='; text++) {
        const char *digit = strchr(digits, *text);
        if (!digit && !strchr(SPACE, *text))
            return false;
        if (!digit)
            continue;
        bits = (bits & 0xff) << 6 | (uint32_t)(digit - digits);
        held += 6;
        if (held >= 8) {
            held -= 8;
            out[(*size)++] = (uint8_t)(bits >> held);
        }
    }
    return text[strspn(text, "=" SPACE)] == '\0';
}

static const char *unpack_deflate(const uint8_t *packed, size_t size, void *out, size_t wanted)
{
    enum { ZLIB_OR_GZIP = MAX_WBITS + 32 };
    z_stream stream = {
        .next_in = packed, .avail_in = (uInt)size, .next_out = out, .avail_out = (uInt)wanted};
    if (inflateInit2(&stream, ZLIB_OR_GZIP) != Z_OK)
        return "out of memory";
    int status = inflate(&stream, Z_FINISH);
    inflateEnd(&stream);
    if (status == Z_STREAM_END)
        return check_count(stream.total_out, wanted);
    if (status == Z_BUF_ERROR && stream.avail_out == 0 && stream.avail_in > 0)
        return too_many;
    return "the compressed data is damaged or cut short";
}

static const char *unpack(const char *compression, const uint8_t *packed, size_t size, void *out,
                          size_t wanted)
{
    if (strcmp(compression, "zlib") == 0 || strcmp(compression, "gzip") == 0)
        return unpack_deflate(packed, size, out, wanted);
    if (strcmp(compression, "zstd") == 0) {
        size_t got = ZSTD_decompress(out, wanted, packed, size);
        if (!ZSTD_isError(got))
            return check_count(got, wanted);
        return ZSTD_getErrorCode(got) == ZSTD_error_dstSize_tooSmall
                   ? too_many
                   : "the compressed data is damaged or cut short";
    }
    if (*compression)
        return "its compression is not zlib, gzip or zstd";
    memcpy(out, packed, size < wanted ? size : wanted);
    return check_count(size, wanted);
}

static const char *decode_binary(const char *text, const char *compression, uint32_t *gids,
                                 size_t count)
{
    uint8_t *packed = malloc(strlen(text) + 1);
    size_t size;
    if (!packed)
        return "out of memory";
    const char *failure = decode_base64(text, packed, &size)
                              ? unpack(compression, packed, size, gids, count * sizeof *gids)
                              : "the base64 text is damaged";
    free(packed);
    for (size_t i = 0; !failure && i < count; i++)
        gids[i] = le32toh(gids[i]);
    return failure;
}

uint32_t *tiled_decode(importer *in, const layer *from, const json_t *chunk, size_t count)
{
    uint32_t *gids = calloc(count + 1, sizeof *gids);
    const json_t *data = json_object_get(chunk, "data");
    const char *text = field_text(chunk, "data");
    const char *encoding = field_text(from->node, "encoding");
    const char *failure = "its encoding is not csv or base64";
    if (!gids)
        failure = "out of memory";
    else if (json_is_array(data))
        failure = decode_list(data, gids, count);
    else if (strcmp(encoding, "base64") == 0)
        failure = decode_binary(text, field_text(from->node, "compression"), gids, count);
    else if (strcmp(encoding, "csv") == 0 || !*encoding)
        failure = decode_csv(text, gids, count);
    if (!failure)
        return gids;
    import_fail(in, "layer \"%.100s\": %s", from->path, failure);
    free(gids);
    return NULL;
}
