/* The daemon's log: one line an event, on standard error. */
#ifndef SERVICE_COMMON_LOG_H
#define SERVICE_COMMON_LOG_H

#include "proto/base/error.h"

typedef enum log_level { LOG_SILENT, LOG_ERROR, LOG_WARN, LOG_INFO, LOG_DEBUG } log_level;

/* Indexed by log_level. A NULL ends it. */
extern const char *const log_level_names[];

/* Nothing is logged until this is called, which must be before any thread starts. */
void log_set_level(log_level level);

void log_event(log_level level, const char *format, ...) PRINTF_LIKE(2);

#endif
