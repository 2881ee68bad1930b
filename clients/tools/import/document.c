/* Finds, reads and parses the files of a level. A file's content decides its format. */
#include "clients/tools/import/importer.h"
#include "clients/tools/import/tiled.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <iconv.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define NOT_A_FILE (-1) /* beside the values of errno */

typedef ARRAY(char) bytes;

/* Returns 0 or an errno. Stops a little past the limit, so that the caller sees it was passed. */
static int read_to_end(int fd, bytes *out)
{
    enum { BLOCK = 1 << 16 };
    while (out->count <= IMPORT_MAX_FILE_BYTES) {
        if (!array_reserve(out, out->count + BLOCK))
            return ENOMEM;
        ssize_t got = read(fd, out->items + out->count, BLOCK);
        if (got == 0)
            break;
        if (got < 0 && errno != EINTR)
            return errno;
        out->count += got > 0 ? (size_t)got : 0;
    }
    return 0;
}

/* The user may name a pipe. A level may not, since opening one can wait for ever. */
static int read_bytes(const importer *in, const char *path, bool referred_to, bytes *out)
{
    if (in->options->read_file) {
        size_t size;
        const char *content = in->options->read_file(in->options->context, path, &size);
        if (!content || !array_grow(&out->items, &out->capacity, size + 1, 1, NULL))
            return content ? ENOMEM : ENOENT;
        memcpy(out->items, content, size);
        out->count = size;
        return 0;
    }
    struct stat status;
    if (referred_to && stat(path, &status) == 0 && !S_ISREG(status.st_mode))
        return NOT_A_FILE;
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return errno;
    int failure = read_to_end(fd, out);
    close(fd);
    return failure;
}

static bool starts_with(const bytes *text, const char *prefix)
{
    return text->count >= strlen(prefix) && memcmp(text->items, prefix, strlen(prefix)) == 0;
}

static bool convert_from_utf16(importer *in, bytes *text)
{
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    if ((intptr_t)converter == -1)
        return import_fail(in, "UTF-16 cannot be read here; save it as UTF-8");
    bytes utf8 = {.items = malloc(2 * text->count), .capacity = 2 * text->count};
    char *from = text->items, *to = utf8.items;
    size_t unread = text->count, room = utf8.capacity;
    bool converted = utf8.items && iconv(converter, &from, &unread, &to, &room) != (size_t)-1;
    iconv_close(converter);
    utf8.count = utf8.capacity - room;
    array_free(text);
    *text = utf8;
    if (!converted)
        import_fail(in, utf8.items ? "its UTF-16 text is damaged" : "out of memory");
    return converted;
}

static json_t *parse_json(importer *in, const char *text, size_t size)
{
    json_error_t error;
    json_t *root = json_loadb(text, size, 0, &error);
    if (!root)
        import_fail(in, "line %d: damaged JSON: %s", error.line, error.text);
    return root;
}

static json_t *parse(importer *in, bytes *content)
{
    bool was_utf16 = starts_with(content, "\xff\xfe") || starts_with(content, "\xfe\xff");
    if (was_utf16 && !convert_from_utf16(in, content))
        return NULL;
    size_t start = starts_with(content, "\xef\xbb\xbf") ? 3 : 0;
    size_t first = start;
    while (first < content->count && content->items[first] &&
           strchr(" \t\r\n", content->items[first]))
        first++;
    if (first >= content->count) {
        import_fail(in, "the file is empty");
        return NULL;
    }
    const char *text = content->items + start;
    size_t size = content->count - start;
    if (content->items[first] == '<')
        return tiled_parse_xml(in, content->items + first, content->count - first,
                               was_utf16 ? "UTF-8" : NULL);
    if (content->items[first] == '{' || content->items[first] == '[')
        return parse_json(in, text, size);
    if (memchr(text, '\0', size)) {
        import_fail(in, "this is binary data, not a Tiled map, an LDtk project or a CSV grid");
        return NULL;
    }
    json_t *root = json_stringn_nocheck(text, size);
    if (!root)
        import_out_of_memory(in);
    return root;
}

static bool within_limits(importer *in, size_t size)
{
    in->bytes_read += size;
    if (size > IMPORT_MAX_FILE_BYTES)
        return import_fail(in, "the file is over %d MiB", IMPORT_MAX_FILE_BYTES >> 20);
    if (in->bytes_read > IMPORT_MAX_TOTAL_BYTES)
        return import_fail(in, "the level's files are over %d MiB in all",
                           IMPORT_MAX_TOTAL_BYTES >> 20);
    if (json_object_size(in->documents) >= IMPORT_MAX_FILES)
        return import_fail(in, "the level has over %d files", IMPORT_MAX_FILES);
    return true;
}

/* `what` is NULL for the file that the user named. */
static bool load(importer *in, const char *path, const char *what, document *out)
{
    if (!json_object_get(in->documents, path)) {
        bytes content = {0};
        int failure = read_bytes(in, path, what != NULL, &content);
        const char *cause =
            failure == NOT_A_FILE ? "it is not an ordinary file" : strerror(failure);
        const char *outer = in->file;
        if (failure && what)
            import_fail(in, "cannot read its %s %s: %s", what, path, cause);
        else if (failure)
            import_fail(in, "%s", cause);
        in->file = path;
        json_t *root = !failure && within_limits(in, content.count) ? parse(in, &content) : NULL;
        in->file = outer;
        array_free(&content);
        if (!root)
            return false;
        if (json_object_set_new_nocheck(in->documents, path, root) != 0)
            return import_out_of_memory(in);
    }
    void *entry = json_object_iter_at(in->documents, path);
    *out = (document){json_object_iter_key(entry), json_object_iter_value(entry)};
    return true;
}

bool document_open(importer *in, const char *path, document *out)
{
    return load(in, path, NULL, out);
}

/* Respells the last part of `path`, which starts at `name`, as its folder has it. */
static void match_case_of_name(char *path, char *name)
{
    char first = *name;
    *name = '\0';
    DIR *folder = opendir(name == path ? "." : path);
    *name = first;
    if (!folder)
        return;
    for (const struct dirent *entry; (entry = readdir(folder));)
        if (strcasecmp(entry->d_name, name) == 0) {
            memcpy(name, entry->d_name, strlen(name));
            break;
        }
    closedir(folder);
}

/* Levels are often drawn where the case of a file's name does not matter. */
static void match_case(char *path, char *from)
{
    if (access(path, F_OK) == 0)
        return;
    for (char *name = from; name;) {
        char *slash = strchr(name, '/');
        if (slash)
            *slash = '\0';
        if (*name && access(path, F_OK) != 0)
            match_case_of_name(path, name);
        if (slash)
            *slash = '/';
        name = slash ? slash + 1 : NULL;
    }
}

bool document_follow(importer *in, const char *from, const char *reference, const char *what,
                     document *out)
{
    const char *slash = strrchr(from, '/');
    int folder_length = slash && reference[0] != '/' ? (int)(slash - from) + 1 : 0;
    char path[PATH_MAX];
    if (snprintf(path, sizeof path, "%.*s%s", folder_length, from, reference) >= (int)sizeof path)
        return import_fail(in, "the path of its %s is too long", what);
    for (char *at = path + folder_length; (at = strchr(at, '\\'));)
        *at = '/';
    if (!in->options->read_file && !json_object_get(in->documents, path))
        match_case(path, path + folder_length);
    return load(in, path, what, out);
}
