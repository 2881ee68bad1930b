#include "clients/tools/ctl/commands.h"
#include "clients/tools/ctl/session.h"
#include "clients/tools/ctl/table.h"

#include <limits.h>

static bool run_restore(ctl *c)
{
    c->world = ctl_operand(c, 0);
    const char *backup = ctl_operand(c, 1);
    char path[PATH_MAX];
    json_t *request = ctl_request(c, "restore");
    if (backup && (strchr(backup, '/') ||
                   (strlen(backup) > 3 && strcmp(strchr(backup, '\0') - 3, ".db") == 0)))
        request = ctl_with(c, request, "path",
                           json_string_nocheck(realpath(backup, path) ? path : backup));
    else if (backup)
        request = ctl_with(c, request, "name", json_string_nocheck(backup));

    json_t *reply = ctl_call(c, request);
    bool done = reply != NULL;
    if (reply && ctl_switch(c, "json")) {
        done = print_json(c, stdout, reply);
    } else if (reply) {
        printf("Restored %s to tick %s.\n", c->world, phrase_at(reply, "tick").text);
        if (json_object_get(reply, "kept"))
            printf("What it replaced is kept as %s.\n", phrase_at(reply, "kept").text);
    }
    json_decref(reply);
    return done;
}

const ctl_command restore_command = {
    .name = "restore",
    .operands = "WORLD [BACKUP]",
    .summary = "Put a backup in a world's place, and keep what it replaces",
    .details = "BACKUP is the name or the path of a file in backups/ in the daemon's folder, by "
               "default the world's name. The world may be running.",
    .example = "restore dungeon before-patch",
    .traits = CTL_DAEMON,
    .options = (const ctl_option[]){JSON_OPTION, {0}},
    .run = run_restore,
};
