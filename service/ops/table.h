/* Every operation of the protocol, for service_options. */
#ifndef SERVICE_OPS_TABLE_H
#define SERVICE_OPS_TABLE_H

#include "service/common/operation.h"

/* A row with no name ends it. */
extern const operation operations[];

#endif
