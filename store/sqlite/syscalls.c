/* <sys/stat.h> must stay out, as newer versions of musl define struct statx again there. */
#include "store/sqlite/syscalls.h"

#include <fcntl.h>
#include <linux/fs.h>
#include <linux/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

uint64_t inode_of(const char *path)
{
    struct statx file = {0};
    return syscall(SYS_statx, AT_FDCWD, path, 0, STATX_INO, &file) == 0 ? file.stx_ino : 0;
}

int rename_without_replacing(const char *from, const char *to)
{
    return (int)syscall(SYS_renameat2, AT_FDCWD, from, AT_FDCWD, to, RENAME_NOREPLACE);
}
