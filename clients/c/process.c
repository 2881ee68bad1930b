#include "clients/c/process.h"

#include "proto/base/array.h"
#include "proto/codec/read.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

/* A socket's path holds 107 bytes. */
#define MAX_TMPDIR_BYTES 70
#define FOLDER_SIZE 96
#define PLACE_SIZE 128

struct daemon_process {
    char folder[FOLDER_SIZE], endpoint[PLACE_SIZE], log[PLACE_SIZE];
    ARRAY(char *) arguments;
    pid_t pid, owner; /* a child that the owner forks leaves the daemon and its folder alone */
    int lifeline;     /* its standard input, which closes when this process ends, however it does */
    bool answered;
};

static bool add_argument(daemon_process *process, const char *text)
{
    char *copy = strdup(text);
    if (copy && array_push(&process->arguments, copy))
        return true;
    free(copy);
    return false;
}

static bool add_flag(daemon_process *process, const char *flag, const char *value)
{
    return add_argument(process, flag) && add_argument(process, value);
}

static bool add_program(daemon_process *process, const char *program)
{
    if (!program)
        program = getenv("COLLIDED");
    if (program && *program)
        return add_argument(process, program);

    char path[PATH_MAX + sizeof "collided"] = "";
    char *slash = readlink("/proc/self/exe", path, PATH_MAX) > 0 ? strrchr(path, '/') : NULL;
    if (slash)
        memcpy(slash + 1, "collided", sizeof "collided");
    return add_argument(process, slash && access(path, X_OK) == 0 ? path : "collided");
}

static bool add_arguments(daemon_process *process, const collide_daemon_options *options)
{
    char data[PLACE_SIZE], publish[PLACE_SIZE];
    snprintf(data, sizeof data, "%s/data", process->folder);
    snprintf(publish, sizeof publish, "ipc://%s/events", process->folder);
    bool added =
        add_program(process, options->program) && add_argument(process, "--exit-with-stdin") &&
        add_flag(process, "--listen", process->endpoint) && add_flag(process, "--publish", publish);
    if (!options->files || !*options->files)
        added = added && add_flag(process, "--data", options->data ? options->data : data);
    for (const char *const *file = options->files; file && *file; file++)
        added = added && add_flag(process, "--file", *file);
    for (const char *const *argument = options->arguments; argument && *argument; argument++)
        added = added && add_argument(process, *argument);
    return added && array_push(&process->arguments, NULL);
}

/* COLLIDED_* variables are meant for the machine's own daemon: its port, keys and folder. */
static char **private_environment(void)
{
    size_t count = 0, kept = 0;
    while (environ && environ[count])
        count++;
    char **environment = calloc(count + 1, sizeof *environment);
    for (size_t i = 0; environment && i < count; i++)
        if (strncmp(environ[i], "COLLIDED_", strlen("COLLIDED_")) != 0 &&
            strncmp(environ[i], "NOTIFY_SOCKET=", strlen("NOTIFY_SOCKET=")) != 0)
            environment[kept++] = environ[i];
    return environment;
}

/* Returns an errno value. */
static int spawn_child(daemon_process *process, int input)
{
    posix_spawn_file_actions_t files;
    posix_spawnattr_t attributes;
    sigset_t none;
    sigemptyset(&none);
    posix_spawn_file_actions_init(&files);
    posix_spawnattr_init(&attributes);
    /* In a group of its own, Ctrl-C reaches only the game, which may still have things to ask. */
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK);
    posix_spawnattr_setsigmask(&attributes, &none);

    char **environment = private_environment();
    int failure = ENOMEM;
    if (environment && posix_spawn_file_actions_adddup2(&files, input, STDIN_FILENO) == 0 &&
        posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, process->log,
                                         O_WRONLY | O_CREAT | O_TRUNC, 0600) == 0 &&
        posix_spawn_file_actions_adddup2(&files, STDOUT_FILENO, STDERR_FILENO) == 0)
        failure = posix_spawnp(&process->pid, process->arguments.items[0], &files, &attributes,
                               process->arguments.items, environment);
    free(environment);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&files);
    return failure;
}

static collide_status launch(daemon_process *process, collide_error *error)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return refuse(error, COLLIDE_UNREACHABLE, "cannot make a pipe: %s", strerror(errno));
    int failure = spawn_child(process, ends[0]);
    close(ends[0]);
    if (failure) {
        close(ends[1]);
        process->pid = 0;
        return refuse(error, COLLIDE_UNREACHABLE,
                      "cannot run %s: %s. Install collided, or set COLLIDED to its path",
                      process->arguments.items[0], strerror(failure));
    }
    process->lifeline = ends[1];
    process->answered = false;
    return COLLIDE_OK;
}

static collide_status prepare(daemon_process *process, const collide_daemon_options *options,
                              collide_error *error)
{
    const char *parent = getenv("TMPDIR");
    if (!parent || *parent != '/' || strlen(parent) > MAX_TMPDIR_BYTES)
        parent = "/tmp";
    snprintf(process->folder, sizeof process->folder, "%s/collided-XXXXXX", parent);
    if (!mkdtemp(process->folder)) {
        process->folder[0] = '\0';
        return refuse(error, COLLIDE_STORAGE, "cannot make a folder in %s: %s", parent,
                      strerror(errno));
    }
    snprintf(process->endpoint, sizeof process->endpoint, "ipc://%s/requests", process->folder);
    snprintf(process->log, sizeof process->log, "%s/log", process->folder);
    if (!add_arguments(process, options))
        return out_of_memory(error);
    return launch(process, error);
}

collide_status process_start(const collide_daemon_options *options, daemon_process **process,
                             collide_error *error)
{
    *process = calloc(1, sizeof **process);
    if (!*process)
        return out_of_memory(error);
    (*process)->owner = getpid();
    collide_status status = prepare(*process, options, error);
    if (status != COLLIDE_OK) {
        process_stop(*process);
        *process = NULL;
    }
    return status;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
    (void)status, (void)type, (void)walk;
    (void)remove(path);
    return 0;
}

void process_stop(daemon_process *process)
{
    if (!process)
        return;
    bool is_ours = process->owner == getpid();
    if (process->pid) {
        close(process->lifeline);
        /* A child that the game forked may hold the pipe open. */
        if (is_ours && waitpid(process->pid, NULL, WNOHANG) == 0 &&
            kill(process->pid, SIGTERM) == 0)
            while (waitpid(process->pid, NULL, 0) < 0 && errno == EINTR)
                continue;
    }
    if (is_ours && process->folder[0])
        nftw(process->folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
    for (size_t i = 0; i < process->arguments.count; i++)
        free(process->arguments.items[i]);
    array_free(&process->arguments);
    free(process);
}

void process_answered(daemon_process *process)
{
    process->answered = true;
}

static collide_status refuse_with_last_words(const daemon_process *process, collide_error *error)
{
    char line[sizeof error->message], last[sizeof line] = "it gave no reason";
    FILE *log = fopen(process->log, "re");
    while (log && fgets(line, sizeof line, log)) {
        line[strcspn(line, "\n")] = '\0';
        if (*line)
            memcpy(last, line, sizeof last);
    }
    if (log)
        fclose(log);
    return refuse(error, COLLIDE_UNREACHABLE, "collided did not start: %s", last);
}

collide_status process_revive(daemon_process *process, collide_error *error)
{
    if (process->owner != getpid())
        return COLLIDE_OK;
    if (process->pid) {
        if (waitpid(process->pid, NULL, WNOHANG) == 0)
            return COLLIDE_OK;
        close(process->lifeline);
        process->pid = 0;
        if (!process->answered)
            return refuse_with_last_words(process, error);
    }
    return launch(process, error);
}

const char *process_endpoint(const daemon_process *process)
{
    return process->endpoint;
}

int process_id(const daemon_process *process)
{
    return process->pid;
}
