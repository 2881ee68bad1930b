/* Finds what kind of statement some SQL is, where SQLite would not compile it. This only chooses
 * the error: the authorizer is what keeps a write from running. */
#ifndef SERVICE_SQL_GUARD_VERB_H
#define SERVICE_SQL_GUARD_VERB_H

#include <stdbool.h>

bool sql_has_writing_verb(const char *sql, const char *end);

#endif
