/* Temporary files that need a name, as SQLite's do, and so outlast a process that is killed.
 *
 * Each is locked for as long as its descriptor is open. One that is not locked was abandoned, and
 * the next process to use the same pattern deletes it. A pattern is a path that ends in XXXXXX. */
#ifndef PROTO_FILES_TEMPORARY_H
#define PROTO_FILES_TEMPORARY_H

/* As mkstemp(3), and it sweeps first. Keep the descriptor until the file is deleted or renamed. */
int temporary_create(char *pattern);

/* Deletes this user's abandoned files, with any WAL of theirs. */
void temporary_sweep(const char *pattern);

#endif
