/* `rooms` on a real clock, beside a relay: first to a folder, and then to a NATS server too. */
#include <fcntl.h>
#include <ftw.h>
#include <libgen.h>
#include <limits.h>
#include <math.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "clients/tools/bench/service.h"
#include "tests/bench/rooms.h"

enum { TICKS_A_LOOK = 15, OPEN_FOLDERS = 8, MOST_LAG_S = 5 };

typedef struct fleet {
    bench *bench;
    house house;
    char folder[64], archive[80];
    pid_t relay, nats;
    json_t *nats_url;                 /* or NULL */
    double archive_lag_s, nats_lag_s; /* the greatest seen */
} fleet;

/* ---- Processes ---- */

/* It dies with the benchmark, and its output goes to a file in the folder. */
static pid_t start(const fleet *f, const char *const *command)
{
    char log[96];
    snprintf(log, sizeof log, "%s/log", f->folder);
    pid_t child = fork();
    CHECK(child >= 0);
    if (child > 0)
        return child;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    int output = open(log, O_WRONLY | O_CREAT | O_APPEND, 0600);
    dup2(output, STDERR_FILENO);
    execvp(command[0], (char *const *)command);
    _exit(127);
}

static void stop(pid_t child)
{
    if (child > 0 && kill(child, SIGKILL) == 0)
        waitpid(child, NULL, 0);
}

static void check_alive(fleet *f, pid_t child, const char *name)
{
    if (waitpid(child, NULL, WNOHANG) != 0)
        must(f->bench, refuse(&f->bench->error, COLLIDE_INVALID,
                              "%s is missing, or has stopped; see %s/log", name, f->folder));
}

static double processor_ms(pid_t process)
{
    clockid_t clock;
    struct timespec used;
    CHECK(clock_getcpuclockid(process, &clock) == 0 && clock_gettime(clock, &used) == 0);
    return (double)used.tv_sec * 1e3 + (double)used.tv_nsec / 1e6;
}

/* Returns its URL, which it writes to a file once it is listening. */
static json_t *start_nats(fleet *f)
{
    f->nats = start(f, (const char *[]){"nats-server", "-a=127.0.0.1", "-p=-1", "-js", "-sd",
                                        f->folder, "--ports_file_dir", f->folder, NULL});
    char path[128];
    snprintf(path, sizeof path, "%s/nats-server_%d.ports", f->folder, f->nats);
    json_t *ports;
    for (; !(ports = json_load_file(path, 0, NULL)); poll(NULL, 0, 20))
        check_alive(f, f->nats, "nats-server");
    json_t *url = json_incref(json_array_get(json_object_get(ports, "nats"), 0));
    json_decref(ports);
    return url;
}

static void start_relay(fleet *f)
{
    const char *url = json_string_value(f->nats_url);
    char self[PATH_MAX], program[PATH_MAX + 16];
    CHECK(realpath("/proc/self/exe", self));
    snprintf(program, sizeof program, "%s/collidectl", dirname(self));
    unsetenv("COLLIDE_NATS");
    f->relay = start(f, (const char *[]){program, "relay", "-e", collide_endpoint(f->house.client),
                                         "--archive", f->archive, "--drain-seconds", "600",
                                         url ? "--nats" : NULL, url, NULL});
}

/* ---- The daemon's view ---- */

static json_t *call(fleet *f, const char *request)
{
    const char *reply;
    must(f->bench, collide_call_json(f->house.client, request, &reply, &f->bench->error));
    return json_loads(reply, 0, NULL);
}

/* Notes the lags, and returns how many holds have delivered everything. */
static size_t look(fleet *f)
{
    json_t *status = call(f, "{\"op\": \"status\"}"), *hold;
    size_t i, level = 0;
    json_array_foreach (json_object_get(status, "holds"), i, hold) {
        bool is_nats = strcmp(json_string_value(json_object_get(hold, "name")), "nats") == 0;
        double *lag_s = is_nats ? &f->nats_lag_s : &f->archive_lag_s;
        *lag_s = fmax(*lag_s, json_number_value(json_object_get(hold, "lag_ms")) / 1000);
        level += json_integer_value(json_object_get(hold, "backlog")) == 0;
    }
    json_decref(status);
    return level;
}

static void wait_until_level(fleet *f)
{
    for (; look(f) < (f->nats ? 2 : 1); poll(NULL, 0, 100))
        check_alive(f, f->relay, "the relay");
}

/* Returns the size of their files. */
static double finish_rooms(fleet *f)
{
    for (int i = 0; i < ROOMS; i++) {
        char request[64];
        snprintf(request, sizeof request, "{\"op\": \"finish\", \"world\": \"room-%d\"}", i);
        json_decref(call(f, request));
    }
    json_t *status = call(f, "{\"op\": \"status\"}");
    double bytes = json_number_value(json_object_get(status, "data_bytes"));
    json_decref(status);
    return bytes;
}

/* ---- Folders ---- */

static double counted_bytes;

static int count_entry(const char *path, const struct stat *found, int kind, struct FTW *walk)
{
    (void)path, (void)walk;
    counted_bytes += kind == FTW_F ? (double)found->st_size : 0;
    return 0;
}

static double bytes_in(const char *folder)
{
    counted_bytes = 0;
    nftw(folder, count_entry, OPEN_FOLDERS, FTW_PHYS);
    return counted_bytes;
}

static int remove_entry(const char *path, const struct stat *found, int kind, struct FTW *walk)
{
    (void)found, (void)kind, (void)walk;
    return remove(path);
}

/* ---- The row ---- */

/* As in a fleet, no match waits for another's reply: each takes its own and sends its next step. A
 * late tick is made up for, as a game server would. Returns the ticks a second. */
static double play(fleet *f, uint32_t ticks)
{
    bench *b = f->bench;
    house *h = &f->house;
    double began_ms = stopwatch_ms(), tick_ms = 1000.0 / SCENE_TICK_RATE;
    for (uint32_t tick = 0; tick <= ticks; tick++) {
        double wait_ms = began_ms + tick * tick_ms - stopwatch_ms();
        if (wait_ms > 0 && tick < ticks)
            usleep((useconds_t)(wait_ms * 1000));
        for (int i = 0; i < ROOMS; i++) {
            if (tick > 0) {
                must(b, service_receive(h->worlds[i], h->scenes[i], &b->error));
                scene_observe(h->scenes[i]);
            }
            if (tick < ticks) {
                scene_steer(h->scenes[i]);
                must(b, service_send(h->worlds[i], h->scenes[i], &b->error));
            }
        }
        if (tick % TICKS_A_LOOK == 0)
            look(f);
    }
    return fmin(SCENE_TICK_RATE, ticks * 1000 / (stopwatch_ms() - began_ms));
}

static void report_keeping_up(fleet *f, uint32_t ticks)
{
    pid_t daemon = collide_daemon_pid(f->house.client);
    wait_until_level(f);
    f->archive_lag_s = f->nats_lag_s = 0;
    double daemon_ms = processor_ms(daemon), relay_ms = processor_ms(f->relay);
    double nats_ms = f->nats ? processor_ms(f->nats) : 0;
    double rate = play(f, ticks);
    wait_until_level(f);

    /* Cores are counted at the full rate, whatever was reached. */
    double due_ms = ticks * 1000.0 / SCENE_TICK_RATE;
    char nats[32] = "";
    if (f->nats)
        snprintf(nats, sizeof nats, ", nats-server %.2f",
                 (processor_ms(f->nats) - nats_ms) / due_ms);
    report_figure(
        f->bench, f->nats ? "rooms with an archive and a stream" : "rooms with an archive", rate,
        "ticks a second", AT_LEAST, SCENE_TICK_RATE, "cores at 60: daemon %.2f, relay %.2f%s",
        (processor_ms(daemon) - daemon_ms) / due_ms, (processor_ms(f->relay) - relay_ms) / due_ms,
        nats);
    report_figure(f->bench, f->nats ? "lag of the stream" : "lag of the archive",
                  f->nats ? f->nats_lag_s : f->archive_lag_s, "s", AT_MOST, MOST_LAG_S,
                  "the greatest in %u ticks, at %.0f a second", ticks, rate);
}

/* The relay's own limit, which the game and its steps hide when they share its cores. */
static void report_catching_up(fleet *f, uint32_t ticks)
{
    stop(f->relay);
    step_house(f->bench, &f->house, ticks);
    double began_ms = stopwatch_ms();
    start_relay(f);
    wait_until_level(f);
    report_figure(f->bench,
                  f->nats ? "a relay catching up to both" : "a relay catching up to an archive",
                  ticks * 1000 / (stopwatch_ms() - began_ms), "ticks a second", AT_LEAST,
                  SCENE_TICK_RATE, "of all %d rooms, from its start %u ticks behind", ROOMS, ticks);
}

static void report_upload(fleet *f)
{
    double ticks_s = (double)f->house.scenes[0]->tick / SCENE_TICK_RATE;
    double relay_ms = processor_ms(f->relay);
    double logs_bytes = bytes_in(f->archive), files_bytes = finish_rooms(f);
    wait_until_level(f);
    report_figure(f->bench, "upload of rooms", (logs_bytes + bytes_in(f->archive)) / files_bytes,
                  "x the files' size", AT_MOST, 2.2,
                  "a match logs %.1f kB a second; making the %d files takes the relay %.2f cores",
                  files_bytes / ROOMS / ticks_s / 1000, ROOMS,
                  (processor_ms(f->relay) - relay_ms) / 1000 / ticks_s);
}

static void run_fleet(bench *b, const cpu_set_t *allowed, bool with_nats)
{
    fleet f = {b, .folder = "/tmp/collided-bench-XXXXXX"};
    CHECK(mkdtemp(f.folder));
    snprintf(f.archive, sizeof f.archive, "%s/archive", f.folder);
    open_house(b, &f.house, allowed, 2);
    /* The other processes may use every core, as they would have their own share of a machine. */
    CHECK(sched_setaffinity(0, sizeof *allowed, allowed) == 0);
    f.nats_url = with_nats ? start_nats(&f) : NULL;
    start_relay(&f);
    report_keeping_up(&f, SCENE_TICK_RATE * (b->quick ? 3 : 20));
    report_catching_up(&f, SCENE_TICK_RATE * (b->quick ? 2 : 10));
    if (!with_nats)
        report_upload(&f);
    json_decref(f.nats_url);
    CHECK(sched_setaffinity(0, sizeof *allowed, allowed) == 0);
    stop(f.relay);
    stop(f.nats);
    close_house(b, &f.house);
    nftw(f.folder, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
}

void row_relay(bench *b)
{
    cpu_set_t allowed;
    CHECK(sched_getaffinity(0, sizeof allowed, &allowed) == 0);
    run_fleet(b, &allowed, false);
    run_fleet(b, &allowed, true);
}
