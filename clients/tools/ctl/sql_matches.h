/* One statement, run on each of the selected matches. */
#ifndef CLIENTS_TOOLS_CTL_SQL_MATCHES_H
#define CLIENTS_TOOLS_CTL_SQL_MATCHES_H

#include "clients/tools/ctl/ctl.h"

typedef bool sql_page_taker(ctl *c, json_t *reply, void *context);

/* Lets a private daemon, which nobody shares, take as long over a statement as it needs. */
void lift_sql_deadline(ctl *c);

/* `request` is an `sql` request with no world. `take` gets each page, with `world` and `uid` before
 * its columns. A match that cannot be read is reported and passed over, and counted in `unread`. */
bool sql_on_matches(ctl *c, const json_t *request, sql_page_taker *take, void *context,
                    size_t *unread);

#endif
