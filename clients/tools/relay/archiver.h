/* Copies the latest ticks of every world to the archive, every few seconds. */
#ifndef CLIENTS_TOOLS_RELAY_ARCHIVER_H
#define CLIENTS_TOOLS_RELAY_ARCHIVER_H

#include "clients/tools/relay/task.h"

/* Returns once it has drained, or the relay is quitting. */
void archiver_run(relay *host);

#endif
