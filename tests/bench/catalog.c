/* How quickly `worlds` answers among many finished matches. */
#include <string.h>

#include "tests/bench/bench.h"

enum { PLAYERS = 5000, READS = 40 };

static void play(bench *b, collide_client *client, uint32_t number)
{
    char name[32], players[64];
    snprintf(name, sizeof name, "match-%u", number);
    snprintf(players, sizeof players, "p%u p%u", number % PLAYERS, (number + 1) % PLAYERS);
    const char *const labels[] = {"map", number % 2 ? "cave" : "ice", "players", players, NULL};
    collide_remote *world;
    must(b,
         collide_open(client, name, &(collide_open_options){.labels = labels}, &world, &b->error));
    must(b, collide_finish(world, &b->error));
    collide_leave(world);
}

static void measure(bench *b, collide_client *client, const char *name, const char *request,
                    uint32_t matches)
{
    samples times = {0};
    for (int i = 0; i < READS; i++) {
        const char *reply;
        double began_ms = stopwatch_ms();
        must(b, collide_call_json(client, request, &reply, &b->error));
        sample(&times, stopwatch_ms() - began_ms);
        CHECK(strstr(reply, "match-"));
    }
    double slowest_ms = samples_quantile(&times, 1);
    report_figure(b, name, slowest_ms, "ms", AT_MOST, 20,
                  "the slowest of %d among %u finished matches; median %.1f ms", READS, matches,
                  finish_median(&times));
}

void row_catalog(bench *b)
{
    uint32_t matches = b->quick ? 500 : 10000;
    collide_client *client;
    must(b, collide_start(NULL, &client, &b->error));
    for (uint32_t number = 0; number < matches; number++)
        play(b, client, number);
    measure(b, client, "a page of matches", "{\"op\": \"worlds\"}", matches);
    measure(b, client, "one player's matches",
            "{\"op\": \"worlds\", \"label_words\": {\"players\": \"p99\"}}", matches);
    collide_disconnect(client);
}
