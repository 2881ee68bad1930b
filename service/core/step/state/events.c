#include "service/core/step/state/events.h"

bool event_precedes(const event *a, const event *b)
{
    if (a->rank != b->rank)
        return a->rank < b->rank;
    return a->first_id != b->first_id ? a->first_id < b->first_id : a->second_id < b->second_id;
}

/* Fills the hole at the top of a heap with `e`. That has come from the bottom, so it is quickest to
 * take the hole all the way down, and then look for its place on the way back. */
static void sift_down(event *heap, size_t count, event e)
{
    size_t at = 0;
    for (size_t child; (child = 2 * at + 1) < count; at = child) {
        child += child + 1 < count && event_precedes(&heap[child + 1], &heap[child]);
        heap[at] = heap[child];
    }
    for (; at > 0 && event_precedes(&e, &heap[(at - 1) / 2]); at = (at - 1) / 2)
        heap[at] = heap[(at - 1) / 2];
    heap[at] = e;
}

void events_push(event_array *queue, event e)
{
    if (!array_push(queue, e))
        return;
    size_t at = queue->count - 1;
    for (; at > 0 && event_precedes(&e, &queue->items[(at - 1) / 2]); at = (at - 1) / 2)
        queue->items[at] = queue->items[(at - 1) / 2];
    queue->items[at] = e;
}

event events_pop(event_array *queue)
{
    event first = queue->items[0];
    queue->count--;
    sift_down(queue->items, queue->count, queue->items[queue->count]);
    return first;
}

static int compare_events(const void *a, const void *b)
{
    return event_precedes(b, a) - event_precedes(a, b);
}

void events_sort(event_array *events)
{
    if (events->count > 1)
        qsort(events->items, events->count, sizeof *events->items, compare_events);
}
