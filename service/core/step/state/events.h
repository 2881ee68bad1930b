/* Things that must be done in a set order, so that no result depends on an index. */
#ifndef CORE_STEP_STATE_EVENTS_H
#define CORE_STEP_STATE_EVENTS_H

#include "proto/base/array.h"

typedef struct event {
    double rank;                  /* such as a time; the lowest comes first */
    uint64_t first_id, second_id; /* break ties */
    uint32_t item, detail;        /* the caller's */
} event;

typedef ARRAY(event) event_array;

bool event_precedes(const event *a, const event *b);
void events_sort(event_array *events);

/* The same array as a binary heap. */
void events_push(event_array *queue, event e);
event events_pop(event_array *queue);

#endif
