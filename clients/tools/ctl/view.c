/* collidectl view: serves the viewer until it is interrupted. */
#include "clients/tools/ctl/commands.h"
#include "clients/tools/ctl/session.h"
#include "clients/tools/viewer/viewer.h"
#include "proto/net/users.h"

#include <poll.h>

#define USUAL_PORT 7430
#define WAKE_MS 100

static bool run(ctl *c)
{
    uint64_t port = USUAL_PORT;
    if (!ctl_whole(c, "port", 0, UINT16_MAX, &port) || !ctl_client(c))
        return false;
    viewer_page page = {.world = ctl_world(c), .starts_live = !c->file};
    if (!page.world)
        return false;

    collide_error error;
    gid_t group = NO_GROUP;
    if (ctl_value(c, "group") && group_find(ctl_value(c, "group"), &group, &error) != COLLIDE_OK)
        return ctl_refused(c, &error);

    /* A live world may be yet to come, but any other trouble is better told here. */
    json_t *reply = ctl_try(c, ctl_request(c, "resolve"), &error);
    if (!reply && (c->file || error.code != COLLIDE_NO_WORLD))
        return ctl_refused(c, &error);
    json_decref(reply);

    viewer_server *server;
    collide_status status = viewer_start(c->client, &page, (uint16_t)port, group, &server, &error);
    if (status == COLLIDE_CONFLICT && !ctl_value(c, "port"))
        status = viewer_start(c->client, &page, 0, group, &server, &error);
    if (status != COLLIDE_OK)
        return ctl_refused(c, &error);
    printf("Open http://127.0.0.1:%u/ to view %s. Ctrl-C stops.\n", viewer_port(server),
           page.world);
    fflush(stdout);
    while (!ctl_interrupted())
        poll(NULL, 0, WAKE_MS);
    /* Stopping waits for any read under way, which is worth it only to tidy a private daemon. */
    if (!c->file)
        pass_on_interrupt();
    viewer_stop(server);
    return true;
}

const ctl_command view_command = {
    .name = "view",
    .summary = "Watch a world and scrub through its history in a browser",
    .details = "It serves one read-only page, on loopback, to your own user and root.",
    .example = "view --file collided-data/arena.db",
    .traits = CTL_READS,
    .options =
        (const ctl_option[]){
            {"port", "PORT", "Listen here; 0 is any (7430, or any if that is taken)"},
            {"group", "NAME", "Admit this group's members too"},
            {0},
        },
    .run = run,
};
