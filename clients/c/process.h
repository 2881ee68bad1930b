/* A private daemon: a child process with its sockets and log in a temporary folder. */
#ifndef CLIENTS_C_PROCESS_H
#define CLIENTS_C_PROCESS_H

#include <collide/client.h>

typedef struct daemon_process daemon_process;

collide_status process_start(const collide_daemon_options *options, daemon_process **process,
                             collide_error *error);

/* Waits for it to exit cleanly, and removes the temporary folder. */
void process_stop(daemon_process *process);

/* Says that it has answered since it was last started. */
void process_answered(daemon_process *process);

/* Starts it again if it has died. If it died before it answered, this refuses with its last words,
 * and the next call tries again. */
collide_status process_revive(daemon_process *process, collide_error *error);

const char *process_endpoint(const daemon_process *process);
int process_id(const daemon_process *process);

#endif
