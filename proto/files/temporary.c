#include "proto/files/temporary.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define RANDOM_PART "XXXXXX"

/* One byte, far from any data and from SQLite's locks. Over a network flock() would cover both. */
static bool lock(int file, int command, short type)
{
    struct flock range = {.l_type = type, .l_start = INT64_MAX / 2, .l_len = 1};
    return fcntl(file, command, &range) == 0;
}

static void delete_if_abandoned(int folder, const char *name)
{
    static const char *const endings[] = {"-wal", "-shm", "", NULL};
    int file = openat(folder, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (file < 0)
        return;
    struct stat facts;
    bool is_abandoned = fstat(file, &facts) == 0 && S_ISREG(facts.st_mode) &&
                        facts.st_uid == geteuid() && lock(file, F_OFD_SETLK, F_RDLCK);
    for (const char *const *ending = endings; is_abandoned && *ending; ending++) {
        char part[NAME_MAX + sizeof "-wal"];
        snprintf(part, sizeof part, "%s%s", name, *ending);
        unlinkat(folder, part, 0);
    }
    close(file);
}

void temporary_sweep(const char *pattern)
{
    const char *slash = strrchr(pattern, '/'), *name = slash ? slash + 1 : pattern;
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%.*s.", (int)(name - pattern), pattern);
    DIR *entries = opendir(folder);
    if (!entries)
        return;
    size_t length = strlen(name);
    for (const struct dirent *entry; (entry = readdir(entries));)
        if (strlen(entry->d_name) == length &&
            strncmp(entry->d_name, name, length - strlen(RANDOM_PART)) == 0)
            delete_if_abandoned(dirfd(entries), entry->d_name);
    closedir(entries);
}

int temporary_create(char *pattern)
{
    temporary_sweep(pattern);
    char *random_part = pattern + strlen(pattern) - strlen(RANDOM_PART);
    for (;;) {
        int file = mkostemp(pattern, O_CLOEXEC);
        struct stat facts;
        /* Another process may sweep it away before it is locked. */
        if (file < 0 || !lock(file, F_OFD_SETLKW, F_WRLCK) || fstat(file, &facts) != 0 ||
            facts.st_nlink > 0)
            return file;
        close(file);
        memcpy(random_part, RANDOM_PART, sizeof RANDOM_PART);
    }
}
