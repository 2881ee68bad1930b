/* Puts the page's files together as one. Each module is a data: URL in an import map, so the same
 * page works from the server and from a disk. */
#include "clients/tools/viewer/files.h"
#include "clients/tools/viewer/viewer.h"
#include "proto/base/array.h"
#include "proto/base/error.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/random.h>
#include <zlib.h>

static const char *file_text(const char *name)
{
    const viewer_file *file = viewer_files;
    while (file->name && strcmp(file->name, name) != 0)
        file++;
    CHECK(file->name);
    return file->text;
}

static void write_base64(const void *data, size_t size, FILE *out)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    const uint8_t *bytes = data;
    for (size_t at = 0; at < size; at += 3) {
        uint32_t bits = 0;
        for (size_t i = 0; i < 3; i++)
            bits = bits << 8 | (at + i < size ? bytes[at + i] : 0);
        for (size_t i = 0; i < 4; i++)
            putc_unlocked(at + i <= size ? digits[bits >> (18 - 6 * i) & 63] : '=', out);
    }
}

static void write_attribute(const char *name, const char *text, FILE *out)
{
    fprintf(out, " %s=\"", name);
    for (; text && *text; text++)
        fprintf(out, strchr("\"&<>", *text) ? "&#%d;" : "%c", *text);
    putc('"', out);
}

uint32_t viewer_page_key(const viewer_page *page)
{
    const char *const texts[] = {page->source, page->place, page->world ? page->world : ""};
    uLong key = page->has_list;
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        key = crc32_z(key, (const Bytef *)texts[i], strlen(texts[i]) + 1);
    return (uint32_t)key;
}

static void write_modules(const char *nonce, FILE *out)
{
    const char *separator = "";
    fprintf(out, "<script type=\"importmap\" nonce=\"%s\">{\"imports\": {", nonce);
    for (const viewer_file *file = viewer_files; file->name; file++) {
        if (strcmp(strrchr(file->name, '.'), ".js") != 0)
            continue;
        fprintf(out, "%s\n\"viewer/%s\": \"data:text/javascript;base64,", separator, file->name);
        write_base64(file->text, strlen(file->text), out);
        putc('"', out);
        separator = ",";
    }
    fprintf(out, "}}</script>\n");
    fprintf(out, "<script type=\"module\" nonce=\"%s\">import \"viewer/main.js\";</script>\n",
            nonce);
}

static bool write_recording(collide_bytes recording, FILE *out)
{
    uLongf size = compressBound(recording.size);
    Bytef *packed = malloc(size);
    bool done = packed && compress(packed, &size, recording.data, recording.size) == Z_OK;
    if (done)
        write_base64(packed, size, out);
    free(packed);
    return done;
}

bool viewer_write_page(const viewer_page *page, FILE *out)
{
    uint64_t random[2];
    char nonce[33];
    CHECK(getentropy(random, sizeof random) == 0);
    snprintf(nonce, sizeof nonce, "%016" PRIx64 "%016" PRIx64, random[0], random[1]);

    const char *html = file_text("index.html");
    const char *gap = strstr(html, "<!--"), *rest = strstr(html, "-->") + strlen("-->");
    fwrite(html, 1, (size_t)(gap - html), out);
    /* The browser itself then refuses anything from outside, and any text given as markup. */
    fprintf(out,
            "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
            "script-src 'nonce-%s'; style-src 'nonce-%s'; img-src data:; connect-src %s; "
            "base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'\">\n",
            nonce, nonce, page->recording.size ? "'none'" : "'self'");
    fprintf(out, "<style nonce=\"%s\">\n%s</style>\n", nonce, file_text("style.css"));
    write_modules(nonce, out);

    fprintf(out, "<script id=\"data\" type=\"text/plain\" data-key=\"%" PRIu32 "\"%s",
            viewer_page_key(page), page->has_list ? " data-list" : "");
    write_attribute("data-world", page->world, out);
    write_attribute("data-source", page->source, out);
    write_attribute("data-place", page->place, out);
    putc('>', out);
    if (page->recording.size && !write_recording(page->recording, out))
        return false;
    fprintf(out, "</script>%s", rest);
    return true;
}
