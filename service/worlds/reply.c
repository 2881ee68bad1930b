#include "service/worlds/reply.h"

#include "proto/codec/opaque.h"
#include "service/common/log.h"
#include "service/worlds/state.h"

#include <string.h>

/* Enough for any refusal, and for the reply to any change but a tick. */
enum { SMALL_REPLY_BYTES = 800, ENDING_BYTES = 72 };

collide_status reply_begin(request *asked, bool ok, collide_error *error)
{
    wire_buffer *out = &asked->reply_bytes;
    out->size = 0;
    out->failed = false;
    wire_reserve(out, SMALL_REPLY_BYTES);
    asked->reply = wire_begin_map(out);
    wire_put_bool(wire_key(&asked->reply, "ok"), ok);

    const wire_value *ref = wire_get(&asked->document.root, "ref");
    if (ref) {
        collide_status status =
            opaque_copy(ref, MAX_REF_BYTES, wire_key(&asked->reply, "ref"), error);
        if (status != COLLIDE_OK) {
            wire_put_nil(out);
            return wire_in_field(status, "ref", error);
        }
    }
    return out->failed ? out_of_memory(error) : COLLIDE_OK;
}

collide_status reply_reserve_ending(request *asked, collide_error *error)
{
    if (!wire_reserve(&asked->reply_bytes, ENDING_BYTES))
        return refuse(error, COLLIDE_LIMIT, "out of memory for the reply");
    return COLLIDE_OK;
}

void reply_send(service *host, request *asked, collide_status status, const collide_error *error)
{
    if (asked->answered)
        return;
    collide_error shortage;
    if (status == COLLIDE_OK) {
        status = reply_reserve_ending(asked, &shortage);
        error = &shortage;
    }
    if (status != COLLIDE_OK) {
        reply_begin(asked, false, NULL);
        refusal_write(wire_key(&asked->reply, "error"), error);
        if ((size_t)status < COUNT_OF(host->metrics.refusals))
            count(&host->metrics.refusals[status], 1);
        log_event(LOG_DEBUG, "refused a request (%s): %s", collide_status_name(status),
                  error->message);
    }
    if (*asked->origin.uid.text && status != COLLIDE_NO_WORLD)
        origin_write(&asked->reply, &asked->origin);

    count(&host->metrics.requests, 1);
    asked->answered = true;
    host->options.host.reply(host->options.host.context, asked, &asked->reply_bytes);
    asked->reply_bytes = (wire_buffer){0};
}
