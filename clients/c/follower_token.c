/* A token is "1,FINISHED_MS:NAME", and ",NAME:UID:EPOCH:TICK:HASH" for each match that is under
 * way. Every library writes the same. */
#include "clients/c/follower.h"
#include "clients/c/json.h"

#include <inttypes.h>
#include <stdio.h>

static bool take_text(const char **at, const char *letters, size_t least, char *out, size_t room)
{
    const size_t size = strspn(*at, letters);
    if (size < least || size >= room)
        return false;
    memcpy(out, *at, size);
    out[size] = '\0';
    *at += size;
    return true;
}

static bool take_number(const char **at, int base, uint64_t *number)
{
    char digits[19];
    if (!(base == 16 ? take_text(at, "0123456789abcdef", 16, digits, 17)
                     : take_text(at, "0123456789", 1, digits, sizeof digits)))
        return false;
    *number = strtoull(digits, NULL, base);
    return true;
}

static bool take_name(const char **at, size_t least, char name[WORLD_NAME_SIZE])
{
    return take_text(at, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_.-", least,
                     name, WORLD_NAME_SIZE);
}

static bool skip(const char **at, char separator)
{
    return **at == separator && ++*at;
}

static bool take_place(const char **at, match *place)
{
    return skip(at, ',') && take_name(at, 1, place->name) && skip(at, ':') &&
           take_text(at, "0123456789abcdef", UID_SIZE - 1, place->uid, UID_SIZE) && skip(at, ':') &&
           take_number(at, 16, &place->epoch) && skip(at, ':') &&
           take_number(at, 10, &place->tick) && skip(at, ':') && take_number(at, 16, &place->hash);
}

collide_status follower_resume(collide_follower *f, const char *token, collide_error *error)
{
    const char *at = token;
    bool is_sound = skip(&at, '1') && skip(&at, ',') &&
                    take_number(&at, 10, &f->last_finished.time_ms) && skip(&at, ':') &&
                    take_name(&at, 0, f->last_finished.name);
    for (match place; is_sound && *at && (is_sound = take_place(&at, &place));) {
        match *m = follower_add(f, place.name, place.uid);
        if (!m)
            return out_of_memory(error);
        m->epoch = place.epoch;
        m->tick = place.tick;
        m->hash = place.hash;
        m->is_opened = true;
    }
    return is_sound
               ? COLLIDE_OK
               : refuse_field(error, COLLIDE_INVALID, "token", "this is not a follower's token");
}

const char *collide_follower_token(collide_follower *f)
{
    char part[2 * WORLD_NAME_SIZE + 64];
    wire_buffer_free(&f->token);
    snprintf(part, sizeof part, "1,%" PRIu64 ":%s", f->last_finished.time_ms,
             f->last_finished.name);
    buffer_append(&f->token, part);
    for (size_t i = 0; i < f->matches.count; i++) {
        const match *m = f->matches.items[i];
        if (!m->is_opened || m->is_over || !*m->uid)
            continue;
        snprintf(part, sizeof part, ",%s:%s:%016" PRIx64 ":%" PRIu64 ":%016" PRIx64, m->name,
                 m->uid, m->epoch, m->tick, m->hash);
        buffer_append(&f->token, part);
    }
    const char *token = buffer_text(&f->token);
    return f->token.failed ? NULL : token;
}
