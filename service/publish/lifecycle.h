/* The topic that says when matches begin and end. */
#ifndef SERVICE_PUBLISH_LIFECYCLE_H
#define SERVICE_PUBLISH_LIFECYCLE_H

#include "service/common/labels.h"
#include "service/publish/streams.h"

/* `event` is "opened", "finished" or "dropped". */
void lifecycle_publish(publisher *to, const char *event, const char *world_name,
                       const store_info *info, const store_labels *labels);

#endif
