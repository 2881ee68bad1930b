/* collidectl view: serves the viewer until it is interrupted. */
#include "clients/tools/ctl/commands.h"
#include "clients/tools/ctl/session.h"
#include "clients/tools/relay/archive.h"
#include "clients/tools/relay/files.h"
#include "clients/tools/relay/place.h"
#include "clients/tools/viewer/viewer.h"
#include "proto/net/users.h"

#include <poll.h>
#include <sys/stat.h>

#define USUAL_PORT 7430
#define WAKE_MS 100

typedef struct viewing {
    viewer_options options;
    /* These hold what the options point to. */
    scratch copies;
    place_label archive_name;
    store_uid uid;
} viewing;

static bool choose_archive(ctl *c, viewing *view)
{
    viewer_options *options = &view->options;
    collide_error error;
    view->archive_name = place_name(options->archive);
    options->page = (viewer_page){.source = "archive", .place = view->archive_name.text};
    if (c->world) {
        json_t *rivals;
        collide_status status =
            archive_find(options->archive, c->world, &view->uid, &rivals, &error);
        json_decref(rivals);
        if (status != COLLIDE_OK)
            return ctl_refused(c, &error);
        options->page.world = view->uid.text;
    }
    scratch_sweep();
    if (scratch_make(&view->copies, &error) != COLLIDE_OK)
        return ctl_refused(c, &error);
    options->folder = c->file = view->copies.path;
    return ctl_client(c) != NULL;
}

static bool choose_daemon(ctl *c, viewer_page *page)
{
    if (!ctl_client(c))
        return false;
    struct stat found;
    bool is_file = c->file && stat(c->file, &found) == 0 && !S_ISDIR(found.st_mode);
    page->source = is_file ? "file" : c->file ? "folder" : "daemon";
    page->place = c->file ? c->file : collide_endpoint(c->client);
    if (!is_file && !c->world && (c->file || !ctl_setting(c, "world", "COLLIDE_WORLD")))
        return true;

    /* A live world may be yet to come, but any other trouble is better told here. */
    collide_error error;
    page->world = ctl_world(c);
    json_t *reply = page->world ? ctl_try(c, ctl_request(c, "resolve"), &error) : NULL;
    json_decref(reply);
    return page->world &&
           (reply || (!c->file && error.code == COLLIDE_NO_WORLD) || ctl_refused(c, &error));
}

static bool choose_source(ctl *c, viewing *view)
{
    viewer_page *page = &view->options.page;
    const char *folder = ctl_value(c, "folder");
    view->options.archive = ctl_value(c, "archive");
    if (!!c->file + !!folder + !!view->options.archive + ctl_switch(c, "endpoint") > 1)
        return ctl_misuse(c, "choose one of a file, --folder, --archive and --endpoint");
    c->file = folder ? folder : c->file;
    c->file_may_be_folder = true;
    if (view->options.archive ? !choose_archive(c, view) : !choose_daemon(c, page))
        return false;
    /* To share one world with a group is not to share them all. */
    page->has_list = !page->world || (strcmp(page->source, "file") != 0 && !ctl_value(c, "group"));
    return true;
}

static bool connect_again(ctl *c, collide_client **client)
{
    curve_keys keys;
    collide_client_options options = {.endpoint = collide_endpoint(c->client)};
    collide_error error;
    return (c->file || ctl_client_options(c, &options, &keys)) &&
           (collide_connect(&options, client, &error) == COLLIDE_OK || ctl_refused(c, &error));
}

static bool serve(ctl *c, viewer_options *options)
{
    viewer_server *server;
    collide_error error;
    options->client = c->client;
    collide_status status = viewer_start(options, &server, &error);
    if (status == COLLIDE_CONFLICT && !ctl_value(c, "port")) {
        options->port = 0;
        status = viewer_start(options, &server, &error);
    }
    if (status != COLLIDE_OK)
        return ctl_refused(c, &error);
    printf("Open http://127.0.0.1:%u/ to view %s. Ctrl-C stops.\n", viewer_port(server),
           options->page.world ? options->page.world : "the matches");
    fflush(stdout);
    while (!ctl_interrupted())
        poll(NULL, 0, WAKE_MS);
    /* Stopping waits for any read under way, which is worth it only to tidy a private daemon. */
    if (!c->file)
        pass_on_interrupt();
    viewer_stop(server);
    return true;
}

static bool run(ctl *c)
{
    uint64_t port = USUAL_PORT;
    if (!ctl_whole(c, "port", 0, UINT16_MAX, &port))
        return false;
    viewing view = {.options = {.port = (uint16_t)port, .group = NO_GROUP}};
    collide_error error;
    const char *group = ctl_value(c, "group");
    if (group && group_find(group, &view.options.group, &error) != COLLIDE_OK)
        return ctl_refused(c, &error);

    bool done = choose_source(c, &view) && connect_again(c, &view.options.slow_client) &&
                serve(c, &view.options);
    collide_disconnect(view.options.slow_client);
    ctl_disconnect(c);
    c->file = NULL;
    scratch_remove(&view.copies);
    return done;
}

const ctl_command view_command = {
    .name = "view",
    .summary = "Find a match, watch it and scrub through its history in a browser",
    .details = "It serves one read-only page, on loopback, to your own user and root. With no "
               "world named, the page opens on the list of matches.",
    .example = "view --file collided-data/arena.db",
    .traits = CTL_READS,
    .options =
        (const ctl_option[]){
            {"folder", "DIR", "The world files in this folder, with no daemon"},
            {"archive", "PLACE", "The matches in this archive"},
            {"port", "PORT", "Listen here; 0 is any (7430, or any if that is taken)"},
            {"group", "NAME", "Admit this group's members too"},
            {0},
        },
    .run = run,
};
