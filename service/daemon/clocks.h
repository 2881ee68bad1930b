/* The system's clocks. */
#ifndef SERVICE_DAEMON_CLOCKS_H
#define SERVICE_DAEMON_CLOCKS_H

#include <stdint.h>

uint64_t monotonic_ns(void);
uint64_t wall_ms(void);

#endif
