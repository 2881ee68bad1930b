/* Decides what the stream is to be told of one match.
 *
 * 1. The stream's last message says where to go on from. After any failure the follower forgets
 *    what it had queued, and reads that again.
 * 2. Ticks come from the daemon's topic while each follows the last, and otherwise from its log.
 * 3. If the stream and the daemon have different histories, the one with the later branch stands.
 *    So the relay of a daemon that was given up for dead cannot undo the match that went on.
 * 4. But the first history to be finished stands for good, and only its drop is told after that. */
#ifndef CLIENTS_TOOLS_RELAY_FOLLOWER_H
#define CLIENTS_TOOLS_RELAY_FOLLOWER_H

#include "clients/tools/relay/hold.h"
#include "clients/tools/relay/payload.h"

/* What all followers use. */
typedef struct follower_host {
    hold *hold;
    jetstream *stream;
    stream_facts facts;
    bool json;
    size_t queued_bytes;
} follower_host;

/* Fill in `entry` and zero the rest. */
typedef struct follower {
    backlog_entry entry; /* as the daemon last listed it, with the labels last seen */
    bool needs_log;      /* it is behind, and the topic will not mend that */
    uint64_t ticket;     /* of the message under way, or 0 */

    bool knows_stream;
    uint64_t sequences[SUBJECT_KINDS];
    uint64_t prev; /* the tick of the last message of changes, in the stream or queued */
    bool is_opened;
    bool is_final;         /* the stream's last event is of a history that has been finished */
    uint64_t loaded_epoch; /* the world's, when its log was first read after the stream */
    message_mark read;     /* all up to here is in the stream or queued */
    uint64_t epoch;        /* in which the daemon had that; 0 if it is not known to */
    int64_t heard_ms;      /* when the topic last brought a tick */
    outbox queue;

    progress_note read_note; /* what the hold can be told once the queue is empty */
    progress_note note;      /* and now, if `has_note` */
    bool has_read_note, has_note;
    bool is_superseded;
} follower;

void follower_free(follower *self, follower_host *host);

/* Takes over the entry's labels. `can_wait` says that its topic is being read. */
void follower_update(follower *self, backlog_entry *entry, bool can_wait);

/* Takes a message of the world's topic `changes`. */
void follower_hear(follower *self, follower_host *host, const wire_value *message);

/* Whether it is worth calling the next two now. */
bool follower_can_catch_up(const follower *self, const follower_host *host);
/* Reads the stream's last messages if need be, and asks ahead for what the next will need. */
collide_status follower_prepare(follower *self, follower_host *host, collide_error *error);
/* Reads one page of the log. */
collide_status follower_catch_up(follower *self, follower_host *host, collide_error *error);

/* Sends the next message, unless one is under way. */
collide_status follower_send(follower *self, follower_host *host, collide_error *error);
/* The message that was under way is in the stream. */
void follower_confirm(follower *self, follower_host *host, uint64_t sequence);
void follower_start_again(follower *self, follower_host *host);

#endif
