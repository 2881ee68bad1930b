#include "clients/tools/ctl/commands.h"

/* clang-format off */
const command_row command_table[] = {
    {.heading = "Watch"},
    {.command = &worlds_command},
    {.command = &status_command},
    {.command = &tail_command},
    {.command = &view_command},

    {.heading = "Ask the history"},
    {.command = &state_command},
    {.command = &contacts_command},
    {.command = &track_command},
    {.command = &explain_command},
    {.command = &ticks_command},
    {.command = &replay_command},
    {.command = &sql_command},

    {.heading = "Check and copy"},
    {.command = &verify_command},
    {.command = &diff_command},
    {.command = &export_command},
    {.command = &salvage_command},

    {.heading = "Change worlds"},
    {.command = &import_command},
    {.command = &fork_command},
    {.command = &backup_command},
    {.command = &restore_command},
    {.command = &close_command},
    {.command = &finish_command},
    {.command = &drop_command},

    {.heading = "Run a fleet"},
    {.command = &relay_command},
    {.command = &fetch_command},
    {.command = &release_command},

    {.heading = "Other"},
    {.command = &call_command},
    {.command = &keygen_command},
    {.command = &bench_command},
    {.command = &help_command},
    {0},
};
/* clang-format on */
