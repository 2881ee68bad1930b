/* Hits and contacts in a stream, as rows and snapshots share them. */
#ifndef STORE_FORMAT_EVENTS_H
#define STORE_FORMAT_EVENTS_H

#include "store/format/ledger.h"

/* Codes all but its id, as changes from `like`. Returns `has_velocity`, which shares their byte. */
bool code_hit_changes(stream *bytes, ledger_hit *hit, const ledger_hit *like, bool has_velocity);

/* Codes `a` and `b` of a pair that sorts after `previous`. A list starts after (0, 0). */
void code_pair(stream *bytes, collide_contact *contact, const collide_contact *previous);

/* Codes `layers`, `depth`, `brief` and `normal`. A list starts after the layers 1 and 1. */
void code_touch(stream *bytes, collide_contact *event, const collide_contact *previous);

/* Codes `end` and `brushed`, and brings the ledger's contacts up to date with them and `begin`. */
void code_contact_changes(stream *bytes, ledger *state, collide_outcome *outcome);

#endif
