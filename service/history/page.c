#include "service/history/page.h"

#include "proto/codec/limits.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CURSOR_TEXT_SIZE (CURSOR_NUMBERS * 17 + STORE_UID_DIGITS + 1)
/* A page stops after this part of its time, which leaves the rest for a tick that is slow. */
#define SHARES_OF_THE_DEADLINE 4

collide_status cursor_refuse(read_call *call)
{
    return wire_in_field(refuse(call->error, COLLIDE_INVALID,
                                "must be the `next` of the reply before, to the same request"),
                         "cursor", call->error);
}

collide_status cursor_read(read_call *call, cursor *place)
{
    const wire_value *given = wire_get(call->request, "cursor");
    char text[CURSOR_TEXT_SIZE];
    if (!given)
        return COLLIDE_OK;
    if (wire_read_string(given, text, sizeof text, call->error) != COLLIDE_OK)
        return cursor_refuse(call);
    char *at = text, *uid = strchr(text, '@');
    if (uid)
        *uid++ = '\0';
    for (size_t i = 0; i < CURSOR_NUMBERS; i++) {
        char *end;
        place->numbers[i] = strtoull(at, &end, 16);
        if (end == at || *end != (i + 1 < CURSOR_NUMBERS ? '.' : '\0') ||
            place->numbers[i] > COLLIDE_MAX_ID)
            return cursor_refuse(call);
        at = end + 1;
    }
    if (uid && strcmp(uid, call->origin.uid.text) != 0)
        return wire_in_field(refuse(call->error, COLLIDE_NOT_RECORDED,
                                    "is of another world than the one now named \"%s\"",
                                    call->world),
                             "cursor", call->error);
    return COLLIDE_OK;
}

void cursor_put(read_call *call, cursor place, uint64_t done, uint64_t total)
{
    char text[CURSOR_TEXT_SIZE];
    int length = 0;
    for (size_t i = 0; i < CURSOR_NUMBERS; i++)
        length += snprintf(text + length, sizeof text - (size_t)length, "%s%" PRIx64,
                           i > 0 ? "." : "", place.numbers[i]);
    snprintf(text + length, sizeof text - (size_t)length, "@%s", call->origin.uid.text);
    wire_put_text(wire_key(&call->reply, "next"), text);
    if (total > 0)
        wire_put_number(wire_key(&call->reply, "progress"), (double)done / (double)total);
}

collide_status page_start(read_call *call, page *started)
{
    uint64_t now_ns = call->now_ns();
    uint64_t left_ns = call->deadline_ns > now_ns ? call->deadline_ns - now_ns : 0;
    *started = (page){.call = call,
                      .end_ns = now_ns + left_ns / SHARES_OF_THE_DEADLINE,
                      .limit = COLLIDE_MAX_ID,
                      .max_bytes = PAGE_BYTES};
    return WIRE_FIELD(call->error, call->request, "limit", wire_read_uint, 1, COLLIDE_MAX_ID,
                      &started->limit);
}

bool page_is_full(const page *current)
{
    const wire_buffer *out = current->call->reply.buffer;
    return current->entries >= current->limit || out->size >= current->max_bytes || out->failed;
}

bool page_is_over(const page *current)
{
    return page_is_full(current) || current->call->now_ns() >= current->end_ns;
}

bool call_has_expired(void *call)
{
    const read_call *asked = call;
    return asked->now_ns() >= asked->deadline_ns || (asked->is_cut_short && *asked->is_cut_short);
}

collide_status history_begin(read_call *call, store_info *info)
{
    store_reader_limit(call->reader, call_has_expired, call);
    return store_reader_info(call->reader, info, call->error);
}

static collide_status check_recorded(read_call *call, const char *field, uint64_t tick)
{
    collide_status status = store_check_recorded(call->reader, tick, call->error);
    if (status)
        error_within(call->error, "%s", field);
    return status;
}

uint64_t history_latest(const read_call *call, const store_info *info)
{
    if (call->turn_tick > info->tick)
        return info->tick;
    return call->turn_tick > info->first_tick ? call->turn_tick : info->first_tick;
}

collide_status history_read_at(read_call *call, const store_info *info, uint64_t *tick)
{
    *tick = history_latest(call, info);
    TRY(WIRE_FIELD(call->error, call->request, "at", wire_read_id, tick));
    return check_recorded(call, "at", *tick);
}

static collide_status read_first_page(read_call *call, history_range *range)
{
    const wire_value *request = call->request;
    range->from = range->info.first_tick;
    range->to = COLLIDE_MAX_ID;
    TRY(WIRE_FIELD(call->error, request, "from", wire_read_id, &range->from));
    TRY(WIRE_FIELD(call->error, request, "to", wire_read_id, &range->to));
    if (range->to < range->from && !wire_get(request, "from"))
        return check_recorded(call, "to", range->to);
    if (range->to < range->from)
        return wire_in_field(refuse(call->error, COLLIDE_INVALID,
                                    "must not be before `from`, which is %" PRIu64, range->from),
                             "to", call->error);
    TRY(check_recorded(call, "from", range->from));
    range->start = range->from = range->from > 0 ? range->from : 1;
    range->to = range->to < range->info.tick ? range->to : range->info.tick;
    return COLLIDE_OK;
}

collide_status history_read_range(read_call *call, history_range *range)
{
    TRY(history_begin(call, &range->info));
    if (!wire_get(call->request, "cursor"))
        return read_first_page(call, range);

    cursor place = {0};
    TRY(cursor_read(call, &place));
    range->from = place.numbers[0];
    range->to = place.numbers[1];
    range->start = place.numbers[2] > range->from ? place.numbers[2] : range->from;
    if (range->from == 0 || range->start > range->to)
        return cursor_refuse(call);
    TRY(check_recorded(call, "cursor", range->start));
    return check_recorded(call, "cursor", range->to);
}

void history_put_range(read_call *call, const history_range *range)
{
    wire_put_uint(wire_key(&call->reply, "from"), range->from);
    wire_put_uint(wire_key(&call->reply, "to"), range->to);
}

void history_put_next(read_call *call, const history_range *range, uint64_t tick)
{
    cursor_put(call, (cursor){{range->from, range->to, tick}}, tick - range->from,
               range->to - range->from + 1);
}
