/* Linux's calls that not every C library wraps. */
#ifndef STORE_SQLITE_SYSCALLS_H
#define STORE_SQLITE_SYSCALLS_H

#include <stdint.h>

/* 0 if there is no such file. Unlike stat(), it does not ask for the file's times, which would make
 * Linux update them at the next write. */
uint64_t inode_of(const char *path);

/* As rename(), but fails with EEXIST if `to` exists. */
int rename_without_replacing(const char *from, const char *to);

#endif
