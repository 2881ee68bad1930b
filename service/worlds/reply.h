/* What every reply begins and ends with, and how it is sent. */
#ifndef SERVICE_WORLDS_REPLY_H
#define SERVICE_WORLDS_REPLY_H

#include "proto/codec/requests.h"
#include "service/worlds/service.h"

/* Starts the reply afresh. A bad `ref` is refused, and left out. */
collide_status reply_begin(request *asked, bool ok, collide_error *error);

/* Makes sure that the reply so far can be sent with no more memory. */
collide_status reply_reserve_ending(request *asked, collide_error *error);

/* Sends the reply or the refusal, unless one has been sent. */
void reply_send(service *host, request *asked, collide_status status, const collide_error *error);

#endif
