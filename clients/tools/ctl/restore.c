#include "clients/tools/ctl/commands.h"
#include "clients/tools/ctl/session.h"
#include "clients/tools/ctl/table.h"

#include <limits.h>

/* A file that is here goes by its path. NAME.db and backups/NAME.db may also be the daemon's. */
static json_t *with_backup(ctl *c, json_t *request, const char *backup)
{
    static const char folder[] = "backups/", ending[] = ".db";
    const char *name = backup + (strncmp(backup, folder, strlen(folder)) == 0 ? strlen(folder) : 0);
    size_t length = strlen(name);
    if (length > strlen(ending) && strcmp(name + length - strlen(ending), ending) == 0)
        length -= strlen(ending);
    char path[PATH_MAX];
    bool is_here = (length < strlen(backup) || strchr(name, '/')) && realpath(backup, path);
    if (is_here || strchr(name, '/'))
        return ctl_with(c, request, "path", json_string_nocheck(is_here ? path : backup));
    return ctl_with(c, request, "name", json_stringn_nocheck(name, length));
}

static bool run_restore(ctl *c)
{
    c->world = ctl_operand(c, 0);
    const char *backup = ctl_operand(c, 1);
    json_t *request = ctl_request(c, "restore");
    if (backup)
        request = with_backup(c, request, backup);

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
