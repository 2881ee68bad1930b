#include "clients/tools/ctl/output.h"

#include "clients/tools/ctl/session.h"
#include "proto/files/temporary.h"

#include <errno.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

static bool may_replace(ctl *c, const char *path, const struct stat *old)
{
    struct stat source;
    char journal[PATH_MAX];
    snprintf(journal, sizeof journal, "%s-wal", path);
    if (c->file && stat(c->file, &source) == 0 && source.st_dev == old->st_dev &&
        source.st_ino == old->st_ino)
        return ctl_misuse(c, "%s is the file being read; choose another output", path);
    if (!S_ISREG(old->st_mode))
        return ctl_fail(c, "%s is not a file; for standard output, use --output -", path);
    if (!ctl_switch(c, "force"))
        return ctl_fail(c, "%s is there already; --force replaces it", path);
    return access(journal, F_OK) != 0 ||
           ctl_fail(c, "%s is a database in use, as %s shows; choose another output", path,
                    journal);
}

bool output_open(ctl *c, output *out)
{
    const char *path = ctl_value(c, "output");
    *out = (output){.stream = stdout};
    if (!path || strcmp(path, "-") == 0)
        return true;
    struct stat old;
    if (stat(path, &old) == 0 && !may_replace(c, path, &old))
        return false;
    char *draft;
    if (asprintf(&draft, "%s.collidectl-XXXXXX", path) < 0)
        return ctl_out_of_memory(c);
    int file = temporary_create(draft);
    mode_t mask = umask(0);
    umask(mask);
    FILE *stream = file >= 0 && fchmod(file, 0666 & ~mask) == 0 ? fdopen(file, "w") : NULL;
    if (stream) {
        *out = (output){stream, path, draft};
        return true;
    }
    ctl_fail(c, "cannot write %s: %s", path, strerror(errno));
    if (file >= 0) {
        close(file);
        unlink(draft);
    }
    free(draft);
    return false;
}

bool output_close(ctl *c, output *out, bool complete)
{
    ctl_progress_end(c);
    if (!out->draft)
        return complete;
    bool written =
        fflush(out->stream) == 0 && !ferror(out->stream) && fsync(fileno(out->stream)) == 0;
    if (complete && !(written && rename(out->draft, out->path) == 0))
        complete = ctl_fail(c, "cannot write %s: %s", out->path, strerror(errno));
    fclose(out->stream);
    if (!complete)
        unlink(out->draft);
    free(out->draft);
    out->draft = NULL;
    return complete;
}
