/* A tick's events, one to a line: for people, as JSON, or as CSV. */
#ifndef CLIENTS_TOOLS_CTL_EVENTS_H
#define CLIENTS_TOOLS_CTL_EVENTS_H

#include "clients/tools/ctl/table.h"

#define EVENT_COLUMNS                                                                          \
    "tick event a a_tag b b_tag pair normal_x normal_y depth x y time since reason type data " \
    "bodies"

#define EVENT_OPTIONS                                                     \
    {"continues", NULL, "Also show each lasting contact, on every tick"}, \
    {                                                                     \
        "hits", NULL, "Also show each time that a move is blocked"        \
    }

typedef struct event_printer {
    table rows;
    bool continues, hits, colour;
} event_printer;

/* On standard output, as the options chose. End with table_finish() on its rows. */
event_printer event_printer_for(const ctl *c);

/* Adds the `want` that the printer needs to a `ticks` request, as ctl_with() would. */
json_t *with_event_lists(ctl *c, json_t *request, const event_printer *printer);

/* Takes a tick as `ticks` or a topic gives it. */
bool print_events(ctl *c, event_printer *printer, const json_t *tick);

#endif
