#include "clients/tools/relay/rclone.h"

#include "clients/c/json.h"
#include "clients/tools/relay/secrets.h"
#include "proto/base/array.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define ALIAS "RCLONE_CONFIG_COLLIDEDARCHIVE_"
#define FOLDER_NOT_FOUND 3 /* rclone's exit status */
#define CHECK_MS 10

typedef ARRAY(const char *) words;

static bool (*is_impatient)(void);

void rclone_set_impatience(bool (*impatient)(void))
{
    is_impatient = impatient;
}

/* ---- The remote's text: NAME[,KEY=VALUE]...:PATH ---- */

bool rclone_is_remote(const char *place)
{
    size_t name = strcspn(place, ":,/");
    return place[name] == ':' || (place[name] == ',' && strchr(place, ':'));
}

/* Steps over one parameter, from its comma, and gives its value. That may be in quotes. */
static wire_bytes next_parameter(const char **at)
{
    const char *value = *at + 1 + strcspn(*at + 1, "=,:");
    value += *value == '=';
    if (*value != '"' && *value != '\'') {
        *at = value + strcspn(value, ",:");
        return (wire_bytes){value, (size_t)(*at - value)};
    }
    const char *end = value + 1;
    while (*end && (*end != *value || end[1] == *value))
        end += *end == *value ? 2 : 1;
    *at = end + strcspn(end, ",:");
    return (wire_bytes){value + 1, (size_t)(end - value - 1)};
}

static const char *parameters_of(const char *remote)
{
    return remote + 1 + strcspn(remote + 1, ",:");
}

void rclone_name(const char *remote, char *name, size_t size)
{
    const char *parameters = parameters_of(remote), *path = parameters;
    while (*path == ',')
        next_parameter(&path);
    snprintf(name, size, "%.*s%s", (int)(parameters - remote), remote, path);
}

static void hide_parameters(wire_buffer *text, const char *remote)
{
    enum { LEAST_BYTES = 4 };
    const char *parameters = parameters_of(remote);
    for (const char *at = parameters; *at == ',';) {
        wire_bytes value = next_parameter(&at);
        if (value.size >= LEAST_BYTES)
            hide_secret(text, value);
    }
}

/* ---- Running it ---- */

static void read_back(int file, wire_buffer *out)
{
    off_t size = lseek(file, 0, SEEK_END);
    if (size > 0 && wire_reserve(out, (size_t)size) &&
        pread(file, out->data + out->size, (size_t)size, 0) == size)
        out->size += (size_t)size;
}

/* The last line says what failed in the end, after a date and a time. */
static collide_status explain(const rclone_job *job, int complaints, collide_status code,
                              collide_error *error)
{
    enum { DATE_BYTES = 20 };
    wire_buffer said = {0};
    read_back(complaints, &said);
    hide_parameters(&said, job->remote);
    hide_variables(&said);
    hide_url_secrets(&said);
    const char *text = buffer_text(&said), *last = text;
    for (const char *at = text; (at = strchr(at, '\n')) && at[1]; at++)
        if (at[1] >= '0' && at[1] <= '9')
            last = at + 1;
    last += strlen(last) > DATE_BYTES && last[4] == '/' ? DATE_BYTES : 0;
    for (char *at = said.data; at && (at = strpbrk(at, "\n\t"));)
        *at = ' ';
    error_write(error, code, "rclone says: %s", *last ? last : "nothing");
    wire_buffer_free(&said);
    return code;
}

static bool list_arguments(const rclone_job *job, words *arguments)
{
    /* The caller tries again itself, and says so meanwhile. */
    static const char *const usual[] = {"rclone",
                                        "--log-level=ERROR",
                                        "--retries=1",
                                        "--low-level-retries=2",
                                        "--contimeout=5s",
                                        "--timeout=30s",
                                        "--transfers=32",
                                        "--checkers=32",
                                        "--ask-password=false"};
    bool has_room = array_append(arguments, usual, COUNT_OF(usual));
    for (size_t i = 0; has_room && job->arguments[i]; i++)
        has_room = array_push(arguments, job->arguments[i]);
    return has_room && array_push(arguments, NULL);
}

static bool list_variables(const char *alias, words *variables)
{
    bool has_room = array_push(variables, ALIAS "TYPE=alias") && array_push(variables, alias);
    for (char **variable = environ; has_room && *variable; variable++)
        has_room = array_push(variables, *variable);
    return has_room && array_push(variables, NULL);
}

/* Returns an errno. */
static int spawn(const rclone_job *job, const int files[3], pid_t *child)
{
    words arguments = {0}, variables = {0};
    wire_buffer alias = {0};
    buffer_append(&alias, ALIAS "REMOTE=");
    buffer_append(&alias, job->remote);
    int failure = ENOMEM;
    if (list_arguments(job, &arguments) && list_variables(buffer_text(&alias), &variables) &&
        !alias.failed) {
        posix_spawn_file_actions_t actions;
        posix_spawnattr_t attributes;
        sigset_t none;
        sigemptyset(&none);
        posix_spawn_file_actions_init(&actions);
        for (int i = 0; i < 3; i++)
            posix_spawn_file_actions_adddup2(&actions, files[i], i);
        posix_spawnattr_init(&attributes);
        posix_spawnattr_setsigmask(&attributes, &none);
        posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
        failure = posix_spawnp(child, "rclone", &actions, &attributes, (char **)arguments.items,
                               (char **)variables.items);
        posix_spawnattr_destroy(&attributes);
        posix_spawn_file_actions_destroy(&actions);
    }
    array_free(&arguments);
    array_free(&variables);
    wire_buffer_free(&alias);
    return failure;
}

static collide_status run(const rclone_job *job, const int files[3], collide_error *error)
{
    pid_t child;
    bool is_ready = files[0] >= 0 && files[1] >= 0 && files[2] >= 0 &&
                    (job->input.size == 0 || pwrite(files[0], job->input.data, job->input.size,
                                                    0) == (ssize_t)job->input.size);
    int failure = is_ready ? spawn(job, files, &child) : errno;
    if (failure == ENOENT)
        return refuse(error, COLLIDE_INVALID,
                      "a place with a colon is an rclone remote, and there is no rclone on PATH; "
                      "install it, or write a folder as ./NAME");
    if (failure || !is_ready)
        return refuse(error, COLLIDE_UNREACHABLE, "cannot start rclone: %s", strerror(failure));

    int how = -1;
    while (waitpid(child, &how, WNOHANG) == 0) {
        if (is_impatient && is_impatient())
            kill(child, SIGKILL);
        poll(NULL, 0, CHECK_MS);
    }
    if (!WIFEXITED(how))
        return refuse(error, COLLIDE_UNREACHABLE, "rclone was stopped before it had finished");
    if (WEXITSTATUS(how) != 0)
        return explain(
            job, files[2],
            WEXITSTATUS(how) == FOLDER_NOT_FOUND ? COLLIDE_NO_WORLD : COLLIDE_UNREACHABLE, error);
    if (job->output)
        read_back(files[1], job->output);
    return job->output && job->output->failed ? out_of_memory(error) : COLLIDE_OK;
}

collide_status rclone_run(const rclone_job *job, collide_error *error)
{
    int files[3];
    for (size_t i = 0; i < COUNT_OF(files); i++)
        files[i] = memfd_create("rclone", MFD_CLOEXEC);
    collide_status status = run(job, files, error);
    for (size_t i = 0; i < COUNT_OF(files); i++)
        if (files[i] >= 0)
            close(files[i]);
    return status;
}
