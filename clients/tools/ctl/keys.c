#include "clients/tools/ctl/keys.h"

#include "clients/tools/ctl/commands.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>
#include <zmq.h>

#define MAX_KEY_FILE_LINES 100

bool read_key(ctl *c, const char *path, const char *kind, char key[KEY_SIZE])
{
    FILE *file = fopen(path, "re");
    /* Whoever passes a secret in place of its file should not see it echoed into a log. */
    if (!file && strlen(path) == KEY_SIZE - 1)
        return ctl_fail(c, "cannot read the %s key's file; give its path, not the key", kind);
    if (!file)
        return ctl_fail(c, "cannot read %s: %s", path, strerror(errno));
    char line[256], first[64], second[64];
    const char *found = NULL;
    for (int i = 0; !found && i < MAX_KEY_FILE_LINES && fgets(line, sizeof line, file); i++) {
        const char *text = line + (strncmp(line, "\xef\xbb\xbf", 3) == 0 ? 3 : 0);
        int words = sscanf(text, "%63s %63s", first, second);
        found = words == 1 ? first : words == 2 && strcmp(first, kind) == 0 ? second : NULL;
        found = found && strlen(found) == KEY_SIZE - 1 ? found : NULL;
    }
    fclose(file);
    if (!found)
        return ctl_fail(c, "%s holds no %s key; collidectl keygen makes them", path, kind);
    memcpy(key, found, KEY_SIZE);
    return true;
}

static bool write_key(ctl *c, const char *path, mode_t mode, const char *key)
{
    int file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    if (file < 0 && errno == EEXIST)
        return ctl_fail(c, "%s is there already, and a key is never replaced", path);
    if (file < 0)
        return ctl_fail(c, "cannot make %s: %s", path, strerror(errno));
    bool written = dprintf(file, "%s\n", key) == KEY_SIZE && fsync(file) == 0;
    if (!written) {
        ctl_fail(c, "cannot write %s: %s", path, strerror(errno));
        unlink(path);
    }
    close(file);
    return written;
}

static bool run_keygen(ctl *c)
{
    const char *name = ctl_operand(c, 0);
    char public_key[KEY_SIZE], secret_key[KEY_SIZE], public_path[PATH_MAX], secret_path[PATH_MAX];
    if (!*name || strlen(name) + sizeof ".key" > PATH_MAX)
        return ctl_misuse(c, "keygen needs a name for the two files");
    if (zmq_curve_keypair(public_key, secret_key) != 0)
        return ctl_fail(c, "this libzmq was built without CURVE");
    snprintf(secret_path, sizeof secret_path, "%s.key", name);
    snprintf(public_path, sizeof public_path, "%s.pub", name);
    if (!write_key(c, secret_path, 0600, secret_key))
        return false;
    if (!write_key(c, public_path, 0644, public_key)) {
        unlink(secret_path);
        return false;
    }
    ctl_note("Wrote %s (secret) and %s. For a client, its line in the daemon's --allow file is:",
             secret_path, public_path);
    printf("%s %s\n", public_key, ctl_switch(c, "read-only") ? "read-only" : "read-write");
    return true;
}

const ctl_command keygen_command = {
    .name = "keygen",
    .operands = "NAME",
    .summary = "Make a CURVE key pair, NAME.key and NAME.pub",
    .details = "Make one pair for the daemon and one for each client. It prints the line that lets "
               "a client in, to append to the daemon's --allow file.",
    .example = "keygen support --read-only",
    .options =
        (const ctl_option[]){{"read-only", NULL, "Print the line for a key that cannot write"},
                             {0}},
    .run = run_keygen,
};
