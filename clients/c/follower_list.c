/* Keeps a follower's matches in step with the daemon's list of worlds. */
#include "clients/c/follower.h"
#include "clients/c/json.h"

#include <stdio.h>

#define PAGE_WORLDS 1000
#define LIST_EVERY_MS 500
/* However long the list of worlds is, at most a fifth of the time goes to reading it. */
#define REST_PER_LISTING 4

/* ---- The table ---- */

static int compare_key(const match *m, const char *name, const char *uid)
{
    const int by_name = strcmp(m->name, name);
    return by_name != 0 ? by_name : strcmp(m->uid, uid);
}

/* Where it is, or would go. */
static size_t place_of(const collide_follower *f, const char *name, const char *uid)
{
    size_t low = 0, high = f->matches.count;
    while (low < high) {
        const size_t middle = low + (high - low) / 2;
        if (compare_key(f->matches.items[middle], name, uid) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

match *follower_find(const collide_follower *f, const char *name, const char *uid)
{
    const size_t at = place_of(f, name, uid);
    match *m = at < f->matches.count ? f->matches.items[at] : NULL;
    return m && compare_key(m, name, uid) == 0 && !m->is_over ? m : NULL;
}

match *follower_add(collide_follower *f, const char *name, const char *uid)
{
    match *m = follower_find(f, name, uid);
    if (m || !array_reserve(&f->matches, f->matches.count + 1) || !(m = calloc(1, sizeof *m)))
        return m;
    snprintf(m->name, sizeof m->name, "%s", name);
    snprintf(m->uid, sizeof m->uid, "%s", uid);
    m->final_tick = UINT64_MAX;
    const size_t at = place_of(f, name, uid);
    memmove(f->matches.items + at + 1, f->matches.items + at,
            (f->matches.count++ - at) * sizeof(match *));
    return f->matches.items[at] = m;
}

bool follower_queue(collide_follower *f, match *m)
{
    return m->is_queued || !needs_reading(m) || (m->is_queued = array_push(&f->behind, m));
}

/* ZeroMQ counts subscriptions, so two matches of one name may each hold its topic. */
static void subscribe_if(collide_follower *f, match *m, bool is_wanted)
{
    char name[TOPIC_NAME_SIZE];
    memcpy(f->subject.world, m->name, sizeof m->name);
    if (m->is_subscribed != is_wanted &&
        zmq_setsockopt(f->socket, is_wanted ? ZMQ_SUBSCRIBE : ZMQ_UNSUBSCRIBE, name,
                       topic_format(&f->subject, name)) == 0)
        m->is_subscribed = is_wanted;
}

void follower_end(collide_follower *f, match *m)
{
    subscribe_if(f, m, false);
    m->is_over = true;
}

static void free_match(match *m)
{
    wire_buffer_free(&m->labels);
    free(m);
}

void follower_free_matches(collide_follower *f)
{
    for (size_t i = 0; i < f->matches.count; i++)
        free_match(f->matches.items[i]);
    array_free(&f->matches);
    array_free(&f->behind);
    array_free(&f->ending);
}

/* ---- Listing ---- */

static int compare_finish(uint64_t time_ms, const char *name, uint64_t other_ms, const char *other)
{
    return time_ms != other_ms ? (time_ms > other_ms) - (time_ms < other_ms) : strcmp(name, other);
}

static int by_finish(const void *one, const void *other)
{
    const match *a = *(match *const *)one, *b = *(match *const *)other;
    return compare_finish(a->finished_ms, a->name, b->finished_ms, b->name);
}

/* The file may be that of a match that is being followed, and then it is reported as that. */
static bool take_unreadable(collide_follower *f, const char *name)
{
    bool is_known = false;
    for (size_t at = place_of(f, name, "");
         at < f->matches.count && strcmp(f->matches.items[at]->name, name) == 0; at++) {
        match *m = f->matches.items[at];
        m->is_listed = is_known = true;
        m->is_in_doubt = *m->uid;
    }
    match *file = is_known ? NULL : follower_add(f, name, "");
    if (file)
        file->is_listed = true;
    return is_known || file;
}

static bool take_entry(collide_follower *f, const wire_value *entry, uint64_t finished_through_ms)
{
    char name[WORLD_NAME_SIZE], uid[UID_SIZE];
    reply_text(entry, "name", name, sizeof name);
    reply_text(entry, "uid", uid, sizeof uid);
    if (wire_get(entry, "error"))
        return take_unreadable(f, name);
    const uint64_t finished_ms = reply_whole(entry, "finished_ms");
    if (finished_ms &&
        compare_finish(finished_ms, name, f->last_finished.time_ms, f->last_finished.name) <= 0)
        return true;
    match *m = follower_add(f, name, uid);
    if (!m)
        return false;
    wire_buffer_free(&m->labels);
    wire_json_text(wire_get(entry, "labels"), &m->labels);
    m->is_listed = true;
    m->is_loaded = reply_flag(entry, "loaded");
    m->last_tick = reply_whole(entry, "tick");
    m->finished_ms = finished_ms <= finished_through_ms ? finished_ms : 0;
    m->is_waiting = finished_ms && !m->is_opened;
    m->is_in_doubt |= m->is_unreadable || m->last_tick < m->tick ||
                      (wire_get(entry, "epoch") && reply_hash(entry, "epoch") != m->epoch) ||
                      (m->last_tick == m->tick && m->hash && reply_hash(entry, "hash") != m->hash);
    return !m->labels.failed;
}

static collide_status read_pages(collide_follower *f, collide_error *error)
{
    const wire_value *page = &f->answer.document.root;
    const uint64_t after_ms = f->last_finished.time_ms - (f->last_finished.time_ms > 0);
    uint64_t finished_through_ms = 0;
    const wire_value *cursor = NULL;
    do {
        wire_buffer body = {0};
        wire_map fields = begin_request(&body, "worlds", NULL);
        wire_put_uint(wire_key(&fields, "finished_after_ms"), after_ms);
        wire_put_uint(wire_key(&fields, "limit"), PAGE_WORLDS);
        const bool is_first = !cursor;
        if (!is_first)
            wire_put_value(wire_key(&fields, "cursor"), cursor);
        TRY(connection_ask(&f->client->link, &body, true, &f->answer, error));
        if (is_first)
            finished_through_ms = reply_whole(page, "finished_through_ms");
        const wire_values entries = reply_list(page, "worlds");
        for (size_t i = 0; i < entries.count; i++) {
            if (!take_entry(f, &entries.items[i], finished_through_ms))
                return out_of_memory(error);
        }
    } while ((cursor = wire_get(page, "next")));
    return COLLIDE_OK;
}

/* Drops those that are over, or that have gone with nothing said of them. */
static void sweep(collide_follower *f)
{
    size_t kept = 0;
    for (size_t i = 0; i < f->matches.count; i++) {
        match *m = f->matches.items[i];
        if (!m->is_listed && (!m->is_opened || !*m->uid))
            follower_end(f, m);
        if (m->is_over)
            free_match(m);
        else
            f->matches.items[kept++] = m;
    }
    f->matches.count = kept;
}

static bool plan_reading(collide_follower *f)
{
    for (size_t i = 0; i < f->matches.count; i++) {
        match *m = f->matches.items[i];
        m->is_in_doubt |= !m->is_listed;
        subscribe_if(f, m, m->is_loaded);
        if ((!m->is_waiting && !follower_queue(f, m)) ||
            (m->finished_ms && !array_push(&f->ending, m)))
            return false;
    }
    if (f->ending.count > 1)
        qsort(f->ending.items, f->ending.count, sizeof(match *), by_finish);
    return true;
}

collide_status follower_list(collide_follower *f, collide_error *error)
{
    const int64_t began_ms = clock_ms();
    f->behind.count = f->next_behind = f->ending.count = f->next_ending = 0;
    for (size_t i = 0; i < f->matches.count; i++) {
        match *m = f->matches.items[i];
        m->is_listed = m->is_loaded = m->is_queued = false;
        m->finished_ms = 0;
    }
    TRY(read_pages(f, error));
    sweep(f);
    if (!plan_reading(f))
        return out_of_memory(error);
    const int64_t now_ms = clock_ms();
    const int64_t took_ms = now_ms - began_ms < LIST_EVERY_MS ? now_ms - began_ms : LIST_EVERY_MS;
    f->rested_at_ms = now_ms + REST_PER_LISTING * took_ms;
    f->list_at_ms =
        f->rested_at_ms > now_ms + LIST_EVERY_MS ? f->rested_at_ms : now_ms + LIST_EVERY_MS;
    return COLLIDE_OK;
}
