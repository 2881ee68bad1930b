#include "service/publish/subscriptions.h"

#include "service/common/limits.h"

#include <string.h>

void subscriptions_init(subscriptions *all)
{
    *all = (subscriptions){0};
    pthread_mutex_init(&all->lock, NULL);
}

void subscriptions_free(subscriptions *all)
{
    for (size_t i = 0; i < all->prefixes.count; i++)
        free((void *)all->prefixes.items[i].data);
    array_free(&all->prefixes);
    pthread_mutex_destroy(&all->lock);
}

static int compare(wire_bytes a, wire_bytes b)
{
    int order = memcmp(a.data, b.data, a.size < b.size ? a.size : b.size);
    return order != 0 ? order : (a.size > b.size) - (a.size < b.size);
}

/* Sets `at` to where the prefix is, or would go. */
static bool find(const subscriptions *all, wire_bytes prefix, size_t *at)
{
    size_t low = 0, high = all->prefixes.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (compare(all->prefixes.items[middle], prefix) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    *at = low;
    return low < all->prefixes.count && compare(all->prefixes.items[low], prefix) == 0;
}

static bool insert(subscriptions *all, wire_bytes prefix, size_t at)
{
    size_t held = all->prefixes.count;
    if (held == MAX_SUBSCRIPTIONS || !array_reserve(&all->prefixes, held + 1))
        return false;
    char *copy = malloc(prefix.size + 1);
    if (!copy)
        return false;
    wire_bytes *place = &all->prefixes.items[at];
    memmove(place + 1, place, (held - at) * sizeof *place);
    *place = (wire_bytes){memcpy(copy, prefix.data, prefix.size), prefix.size};
    all->prefixes.count++;
    all->version++;
    return true;
}

bool subscriptions_add(subscriptions *all, wire_bytes prefix)
{
    size_t at;
    pthread_mutex_lock(&all->lock);
    bool held = find(all, prefix, &at) || insert(all, prefix, at);
    pthread_mutex_unlock(&all->lock);
    return held;
}

void subscriptions_remove(subscriptions *all, wire_bytes prefix)
{
    size_t at;
    pthread_mutex_lock(&all->lock);
    if (find(all, prefix, &at)) {
        wire_bytes *place = &all->prefixes.items[at];
        free((void *)place->data);
        memmove(place, place + 1, (--all->prefixes.count - at) * sizeof *place);
        all->version++;
    }
    pthread_mutex_unlock(&all->lock);
}

size_t subscriptions_count(subscriptions *all)
{
    pthread_mutex_lock(&all->lock);
    size_t held = all->prefixes.count;
    pthread_mutex_unlock(&all->lock);
    return held;
}

bool subscriptions_have(subscriptions *all, const char *whole_name)
{
    size_t at;
    pthread_mutex_lock(&all->lock);
    bool found = find(all, (wire_bytes){whole_name, strlen(whole_name)}, &at);
    pthread_mutex_unlock(&all->lock);
    return found;
}

/* The first three plain streams, which any prefix of their names turns on. */
static bool match_prefixes(const subscriptions *all, topic subject, topic_array *topics)
{
    for (subject.stream = TOPIC_CONTACTS; subject.stream <= TOPIC_BODIES; subject.stream++) {
        char name[TOPIC_NAME_SIZE];
        size_t length = topic_format(&subject, name), at;
        bool wanted = false;
        for (size_t size = 0; size <= length && !wanted; size++)
            wanted = find(all, (wire_bytes){name, size}, &at);
        if (wanted && !array_push(topics, subject))
            return false;
    }
    return true;
}

static bool match_whole_names(const subscriptions *all, topic subject, topic_array *topics)
{
    char stem[TOPIC_NAME_SIZE];
    topic_format(&subject, stem);
    size_t length = (subject.replay ? strlen(TOPIC_REPLAY_PREFIX) : 0) + strlen(subject.world) + 1;
    size_t at;
    for (find(all, (wire_bytes){stem, length}, &at); at < all->prefixes.count; at++) {
        wire_bytes name = all->prefixes.items[at];
        if (name.size < length || memcmp(name.data, stem, length) != 0)
            break;
        if (topic_parse(name.data, name.size, &subject) &&
            (subject.packed || subject.stream > TOPIC_BODIES ||
             subject.filter.type != FILTER_NONE) &&
            !array_push(topics, subject))
            return false;
    }
    return true;
}

bool subscriptions_match(subscriptions *all, const char *world_name, bool replay,
                         topic_array *topics)
{
    topic subject = {.replay = replay};
    memcpy(subject.world, world_name, strnlen(world_name, sizeof subject.world - 1));
    pthread_mutex_lock(&all->lock);
    bool done = match_prefixes(all, subject, topics) && match_whole_names(all, subject, topics);
    pthread_mutex_unlock(&all->lock);
    return done;
}
