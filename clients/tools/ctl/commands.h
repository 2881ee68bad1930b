/* Every command. Each is defined beside its code, and listed in commands.c. */
#ifndef CLIENTS_TOOLS_CTL_COMMANDS_H
#define CLIENTS_TOOLS_CTL_COMMANDS_H

#include "clients/tools/ctl/ctl.h"

extern const ctl_command worlds_command, status_command, tail_command, view_command, call_command;
extern const ctl_command state_command, ticks_command, contacts_command, track_command;
extern const ctl_command explain_command, sql_command, replay_command;
extern const ctl_command verify_command, diff_command, export_command, salvage_command;
extern const ctl_command import_command, fork_command, backup_command, restore_command;
extern const ctl_command close_command, finish_command, drop_command;
extern const ctl_command relay_command, fetch_command, release_command;
extern const ctl_command keygen_command, bench_command, help_command;

/* A row is a heading or a command. One with neither ends the table. */
typedef struct command_row {
    const char *heading;
    const ctl_command *command;
} command_row;

extern const command_row command_table[];

#endif
