#include "service/common/metrics.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void metrics_count_tick(metrics *counters, uint64_t took_ns)
{
    unsigned bucket = 0;
    while (bucket < TICK_BUCKETS - 1 && took_ns > (uint64_t)TICK_BUCKET_NS << bucket)
        bucket++;
    count(&counters->ticks, 1);
    count(&counters->tick_ns, took_ns);
    count(&counters->tick_buckets[bucket], 1);
}

const char *stage_name(unsigned index)
{
    static const char *const names[] = {"decode", "queries", "encode",
                                        "log",    "publish", "maintain"};
    return index < STAGE_DECODE ? collide_stage_name((collide_stage)index)
                                : names[index - STAGE_DECODE];
}

uint64_t resident_bytes(void)
{
    char line[128] = "";
    FILE *file = fopen("/proc/self/statm", "re");
    if (!file)
        return 0;
    const char *second = fgets(line, sizeof line, file) ? strchr(line, ' ') : NULL;
    fclose(file);
    return second ? strtoull(second, NULL, 10) * (uint64_t)sysconf(_SC_PAGESIZE) : 0;
}
