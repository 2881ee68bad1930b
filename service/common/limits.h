/* What the daemon holds for its peers. The limits on one request are in proto/codec/limits.h. */
#ifndef SERVICE_COMMON_LIMITS_H
#define SERVICE_COMMON_LIMITS_H

#include "proto/codec/limits.h"

#define NS_PER_MS UINT64_C(1000000)
#define NS_PER_SECOND UINT64_C(1000000000)
#define NEVER UINT64_MAX

#define MAX_QUEUED_REQUESTS 10000 /* that wait for one world */
#define MAX_QUEUED_READS 1000
#define MAX_QUEUED_BYTES (256 << 20) /* of all requests that wait */
#define MAX_SUBMITS 10000            /* that wait for one tick */
#define MAX_SUBMIT_BYTES (32 << 20)
#define MAX_SUBSCRIPTIONS 10000
#define MAX_UNSENT_BYTES (128 << 20) /* on each socket */
#define READ_DEADLINE_MS 2000
#define STUCK_SECONDS 60 /* far longer than loading the largest world takes */

#endif
