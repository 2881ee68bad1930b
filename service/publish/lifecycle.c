#include "service/publish/lifecycle.h"

void lifecycle_publish(publisher *to, const char *event, const char *world_name,
                       const store_info *info, const store_labels *labels)
{
    if (!subscriptions_have(&to->subscriptions, TOPIC_WORLDS))
        return;
    wire_buffer bytes = {0};
    wire_map message = wire_begin_map(&bytes);
    wire_put_text(wire_key(&message, "event"), event);
    wire_put_text(wire_key(&message, "world"), world_name);
    wire_put_text(wire_key(&message, "uid"), info->uid.text);
    wire_put_uint(wire_key(&message, "tick"), info->tick);
    labels_write(wire_key(&message, "labels"), labels);
    to->send(to->context, TOPIC_WORLDS, &bytes);
    count(to->sent, 1);
}
