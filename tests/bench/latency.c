/* The service's round trips: an empty step, and the slowest ticks under load. */
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/wait.h>
#include <unistd.h>
#include <zmq.h>

#include "clients/tools/bench/service.h"
#include "tests/bench/bench.h"

enum { TURNS = 10 };

/* ---- An empty step ---- */

enum { ECHO_BYTES = 64 };

static _Noreturn void serve_echoes(const char *endpoint)
{
    alarm(600);
    void *socket = zmq_socket(zmq_ctx_new(), ZMQ_ROUTER);
    CHECK(socket && zmq_bind(socket, endpoint) == 0);
    for (;;) {
        zmq_msg_t frame;
        zmq_msg_init(&frame);
        CHECK(zmq_msg_recv(&frame, socket, 0) >= 0);
        CHECK(zmq_msg_send(&frame, socket, zmq_msg_more(&frame) ? ZMQ_SNDMORE : 0) >= 0);
    }
}

static double time_echo(void *socket)
{
    char bytes[ECHO_BYTES] = {0};
    double began_ms = stopwatch_ms();
    CHECK(zmq_send(socket, bytes, sizeof bytes, 0) == ECHO_BYTES);
    CHECK(zmq_recv(socket, bytes, sizeof bytes, 0) == ECHO_BYTES);
    return stopwatch_ms() - began_ms;
}

static double time_empty_step(bench *b, collide_remote *world)
{
    const collide_tick *tick;
    double began_ms = stopwatch_ms();
    must(b, collide_step(world, NULL, &tick, &b->error));
    return stopwatch_ms() - began_ms;
}

void row_empty_step(bench *b)
{
    char endpoint[64];
    snprintf(endpoint, sizeof endpoint, "ipc://@collided-bench-echo-%d", (int)getpid());
    pid_t server = fork();
    CHECK(server >= 0);
    if (server == 0)
        serve_echoes(endpoint);
    void *context = zmq_ctx_new(), *socket = zmq_socket(context, ZMQ_DEALER);
    CHECK(socket && zmq_connect(socket, endpoint) == 0);
    collide_client *client;
    collide_remote *world;
    must(b, collide_start(NULL, &client, &b->error));
    must(b, collide_open(client, SERVICE_WORLD, NULL, &world, &b->error));

    samples echoes = {0}, steps = {0};
    int each_turn = b->quick ? 200 : 1000;
    for (int turn = 0; turn < TURNS; turn++) {
        for (int i = 0; i < each_turn; i++)
            sample(&echoes, time_echo(socket));
        for (int i = 0; i < each_turn; i++)
            sample(&steps, time_empty_step(b, world));
    }
    collide_disconnect(client);
    zmq_close(socket);
    zmq_ctx_term(context);
    kill(server, SIGKILL);
    waitpid(server, NULL, 0);
    double echo_ms = finish_median(&echoes), step_ms = finish_median(&steps);
    report_figure(b, "empty step", step_ms / echo_ms, "x a ZeroMQ echo", AT_MOST, 1.5,
                  "%.3f ms, echo %.3f ms", step_ms, echo_ms);
}

/* ---- The tail ---- */

typedef struct reader {
    const char *endpoint;
    _Atomic uint64_t latest_tick; /* 0 tells it to stop */
    unsigned reads;
    collide_status status;
    collide_error error;
} reader;

/* Ten times a second: a past tick's whole state, and one body's contacts. */
static void *read_history(void *argument)
{
    reader *r = argument;
    dice d = {1};
    collide_client *client;
    collide_remote *world;
    collide_state state;
    collide_spans spans;
    if ((r->status = collide_connect(&(collide_client_options){.endpoint = r->endpoint}, &client,
                                     &r->error)))
        return NULL;
    r->status = collide_join(client, SERVICE_WORLD, &world, &r->error);
    for (uint64_t latest; !r->status && (latest = r->latest_tick); r->reads++) {
        uint64_t id = SCENE_FIRST_ID + dice_below(&d, 1000), at = 1 + dice_below(&d, latest);
        r->status = collide_read_state(world, at, NULL, 0, &state, &r->error);
        if (!r->status)
            r->status =
                collide_read_contacts(world, &(collide_range){.body = &id}, &spans, &r->error);
        usleep(100000);
    }
    collide_disconnect(client);
    return NULL;
}

void row_tail(bench *b)
{
    runner r = {.engine = &service_engine, .workload = *workload_named("crowd-10k")};
    must(b, runner_warm_up(&r, &b->plan, &b->error));
    service *v = r.self;
    collide_subscriber *stalled;
    must(b, collide_subscribe(v->client, SERVICE_WORLD,
                              &(collide_subscribe_options){.topic = "changes", .queue_limit = 1},
                              &stalled, &b->error));
    reader history = {.endpoint = collide_endpoint(v->client),
                      .latest_tick = collide_last_tick(v->world)};
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, read_history, &history) == 0);

    int seconds = b->quick ? 4 : 40;
    double began_ms = stopwatch_ms();
    for (int tick = 0; tick < seconds * SCENE_TICK_RATE; tick++) {
        double wait_ms = began_ms + tick * 1000.0 / SCENE_TICK_RATE - stopwatch_ms();
        if (wait_ms > 0)
            usleep((useconds_t)(wait_ms * 1000));
        must(b, runner_tick(&r, &b->error));
        history.latest_tick = collide_last_tick(v->world);
    }
    history.latest_tick = 0;
    pthread_join(thread, NULL);
    b->error = history.error;
    must(b, history.status);

    double median_ms = samples_quantile(&r.tick_ms, 0.5),
           slow_ms = samples_quantile(&r.tick_ms, 0.99);
    report_figure(b, "tail", slow_ms / median_ms, "x the median at p99", AT_MOST, 3,
                  "p99 %.2f ms, median %.2f ms, over %d s with %u history reads", slow_ms,
                  median_ms, seconds, 2 * history.reads);
    runner_stop(&r);
}
