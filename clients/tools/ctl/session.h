/* The inside of one run of collidectl, for the helpers that ctl.h declares. */
#ifndef CLIENTS_TOOLS_CTL_SESSION_H
#define CLIENTS_TOOLS_CTL_SESSION_H

#include "clients/tools/ctl/ctl.h"
#include "clients/tools/ctl/keys.h"
#include "proto/base/array.h"
#include "proto/codec/topic.h"

enum { EXIT_MISUSE = 2 };

typedef struct given_option {
    const ctl_option *option;
    char *value;
} given_option;

struct ctl {
    const ctl_command *command;
    ARRAY(given_option) options;
    ARRAY(const char *) operands;
    bool misused;

    /* Where to ask. A command may change these before it first does. */
    const char *file, *world;
    const char *const *daemon_arguments; /* for a private daemon */
    bool file_may_be_folder;
    bool waits_for_ever; /* unless --timeout is given */
    collide_client *client;
    char only_world[WORLD_NAME_SIZE];
    bool has_noted_missing_ticks;

    json_t *tags;         /* those looked up so far, by id; null for none */
    const char *tags_uid; /* if set, tags are asked only of this world */
};

/* The options that a trait brings. */
typedef struct option_group {
    unsigned trait;
    const ctl_option *options;
} option_group;

/* A row with no options ends it. */
extern const option_group option_groups[];

/* The command's own options and then its traits', one at a time; NULL after the last. */
const ctl_option *command_option(const ctl_command *command, size_t index);

/* The letter that also names the option, or 0. */
char option_letter(const ctl_option *option);

/* NULL, with a suggestion, if there is none. */
const ctl_command *find_command(ctl *c, const char *name);

/* Leaves `command` NULL if none was named. */
bool parse_arguments(ctl *c, int count, char **arguments);

/* Takes a world's name, or the path of a world file. */
void choose_world(ctl *c, const char *text);

/* As ctl_try(), but the reply stays msgpack, and lasts until the next request. */
const wire_value *ctl_try_raw(ctl *c, const json_t *request, collide_error *error);

/* An option's value, or else a variable's unless that is empty. NULL if there is neither. */
const char *ctl_setting(const ctl *c, const char *option, const char *variable);

typedef struct curve_keys {
    char server[KEY_SIZE], secret[KEY_SIZE];
} curve_keys;

/* How ctl_client() would connect. The options point into `keys`. */
bool ctl_client_options(ctl *c, collide_client_options *options, curve_keys *keys);

void ctl_disconnect(ctl *c);
void catch_interrupts(void);

/* Dies of the signal that interrupted the work, if one did, as a shell expects. */
void pass_on_interrupt(void);
void forget_interrupt(void);

/* False unless all of the text is decimal digits that fit. */
bool parse_whole(const char *text, uint64_t *value);

void print_help(const ctl_command *command);

#endif
