/* What every command of collidectl is given, and the helpers that they share.
 *
 * A command returns true, or false once it has said what went wrong. Every helper here that can
 * fail says so itself, so its caller only passes the failure on. */
#ifndef CLIENTS_TOOLS_CTL_CTL_H
#define CLIENTS_TOOLS_CTL_CTL_H

#include "proto/base/error.h"

#include <collide/client.h>
#include <jansson.h>

typedef struct ctl ctl;

/* ---- The table of commands, which --help, the man page and completion read ---- */

typedef struct ctl_option {
    const char *name;  /* without its dashes. A list of options ends with a NULL name */
    const char *value; /* such as "TICK"; NULL for a switch. FILE and DIR complete as paths */
    const char *help;
} ctl_option;

#define JSON_OPTION                \
    {                              \
        "json", NULL, "Print JSON" \
    }
#define AT_OPTION                                         \
    {                                                     \
        "at", "MOMENT", "The tick; by default the latest" \
    }

/* Each brings the options named. */
enum ctl_trait {
    CTL_DAEMON = 1 << 0,  /* --endpoint, --server-key, --key, --timeout */
    CTL_FILE = 1 << 1,    /* --file */
    CTL_WORLD = 1 << 2,   /* --world, or a world or its file as one more operand, the first */
    CTL_RANGE = 1 << 3,   /* --from, --to */
    CTL_TABLE = 1 << 4,   /* --json, --csv */
    CTL_MATCHES = 1 << 5, /* --since, --until, --label, --finished, --last, --folder, --archive */
    CTL_READS = CTL_DAEMON | CTL_FILE | CTL_WORLD
};

typedef struct ctl_command {
    const char *name;
    const char *operands; /* such as "A [B]". Their number is checked against this */
    const char *summary;  /* one line, with no full stop */
    const char *details;  /* sentences, or NULL */
    const char *example;  /* what follows "collidectl " */
    unsigned traits;
    const ctl_option *options; /* or NULL */
    bool (*run)(ctl *);
} ctl_command;

/* ---- Arguments ---- */

/* NULL if it was not given. */
const char *ctl_operand(const ctl *c, size_t index);
const char *ctl_value(const ctl *c, const char *option);

/* Each value of an option that was given several times, and then NULL. */
const char *ctl_nth_value(const ctl *c, const char *option, size_t index);
bool ctl_switch(const ctl *c, const char *option);

/* These leave `value` alone if the option was not given. */
bool ctl_whole(ctl *c, const char *option, uint64_t min, uint64_t max, uint64_t *value);
bool ctl_number(ctl *c, const char *option, double min, double max, double *value);

/* ---- Failing. Each prints one line, safe for a terminal, and returns false. ---- */

bool ctl_fail(ctl *c, const char *format, ...) PRINTF_LIKE(2);   /* exit status 1 */
bool ctl_misuse(ctl *c, const char *format, ...) PRINTF_LIKE(2); /* exit status 2 */
bool ctl_refused(ctl *c, const collide_error *error);
bool ctl_out_of_memory(ctl *c);

/* A note on standard error. */
void ctl_note(const char *format, ...) PRINTF_LIKE(1);

/* True once SIGINT or SIGTERM has come. Long loops ask, so that a private daemon is tidied. */
bool ctl_interrupted(void);

/* ---- The daemon ---- */

/* Connects on first use. With --file it starts a private, read-only daemon. NULL on failure. */
collide_client *ctl_client(ctl *c);

/* The name from --world or $COLLIDE_WORLD, or else the daemon's only world. NULL on failure. */
const char *ctl_world(ctl *c);

/* A new {op, world}, or NULL on failure. */
json_t *ctl_request(ctl *c, const char *op);
json_t *ctl_bare_request(ctl *c, const char *op); /* with no world */

/* Adds a field, taking over both values. They give back the request, or NULL if it was NULL or
 * memory is short, so calls can be chained with one check at the end. */
json_t *ctl_with(ctl *c, json_t *request, const char *key, json_t *value);
json_t *ctl_with_whole(ctl *c, json_t *request, const char *key, uint64_t value);

/* Gives a new reply, or NULL on failure or refusal. It takes over `request`, which may be NULL
 * after an earlier failure. A bin comes back as an array of its bytes. */
json_t *ctl_call(ctl *c, json_t *request);

/* The same, but silent: a failure is left in `error`. */
json_t *ctl_try(ctl *c, json_t *request, collide_error *error);

/* Takes over `request`, and calls `page` with each reply, following `next`. */
bool ctl_pages(ctl *c, json_t *request, bool (*page)(ctl *, json_t *reply, void *context),
               void *context);

/* The same, but a `busy` refusal is silent and sets `*busy`, unless that is NULL. */
bool ctl_pages_unless_busy(ctl *c, json_t *request,
                           bool (*page)(ctl *, json_t *reply, void *context), void *context,
                           bool *busy);

/* A field of a reply, or 0 or "" if it has none. */
uint64_t whole_at(const json_t *object, const char *key);
const char *text_at(const json_t *object, const char *key);

/* ---- Bodies and moments, as people write them ---- */

/* An id, or a tag. */
bool ctl_body(ctl *c, const char *text, uint64_t *id);

/* An option's tick, clock time or "5m ago". Leaves `tick` alone if it was not given. */
bool ctl_moment(ctl *c, const char *option, uint64_t *tick);

/* The same for a time since 1970 that belongs to no world. A weekday or a time of day is the latest
 * that has come, or the next if that is before `after_ms`. */
bool ctl_time(ctl *c, const char *option, uint64_t after_ms, uint64_t *time_ms);

/* Adds that tick under the option's name, if it was given, as ctl_with() would. */
json_t *with_moment(ctl *c, json_t *request, const char *option);

/* --from and --to, by default the first and last recorded ticks. `to` < `from` if there are none.
 */
bool ctl_range(ctl *c, uint64_t *from, uint64_t *to);

/* A new {op, world, from, to}: for these ticks, or for that range, which may be `empty`. */
json_t *ctl_ticks_request(ctl *c, const char *op, uint64_t from, uint64_t to);
json_t *ctl_range_request(ctl *c, const char *op, bool *empty);

/* ---- Progress, on standard error, once work has taken a moment ---- */

void ctl_progress(ctl *c, const char *doing, uint64_t done, uint64_t total);
void ctl_page_progress(ctl *c, const char *doing, const json_t *reply);
/* Only if the rows are not themselves scrolling by. */
void ctl_listing_progress(ctl *c, const json_t *reply);
void ctl_progress_end(ctl *c);

#endif
