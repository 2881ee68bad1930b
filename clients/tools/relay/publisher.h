/* Publishes every world's changes to the stream, as they happen. */
#ifndef CLIENTS_TOOLS_RELAY_PUBLISHER_H
#define CLIENTS_TOOLS_RELAY_PUBLISHER_H

#include "clients/tools/relay/task.h"

/* Returns once it has drained, or the relay is quitting. */
void publisher_run(relay *host);

#endif
