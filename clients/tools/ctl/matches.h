/* The matches that --since, --until, --label, --finished and --last select, on a daemon or in a
 * folder. */
#ifndef CLIENTS_TOOLS_CTL_MATCHES_H
#define CLIENTS_TOOLS_CTL_MATCHES_H

#include "clients/tools/ctl/ctl.h"

/* Whether the command line asks about several matches, and not about one world. */
bool selects_matches(const ctl *c);

/* A new array of entries as `worlds` gives them, or NULL on failure. Files that cannot be read are
 * among them. They are by name, or if `by_time` in the order in which they began. */
json_t *list_matches(ctl *c, bool by_time);

#endif
