#include "proto/base/parallel.h"

typedef struct split_job {
    parallel_job *job;
    void *context;
    size_t count;
    unsigned parts;
} split_job;

static void run_part(void *argument, unsigned part)
{
    const split_job *split = argument;
    split->job(split->context, part, parallel_range_start(split->count, part, split->parts),
               parallel_range_start(split->count, part + 1, split->parts));
}

void parallel_for(const collide_workers *workers, unsigned parts, size_t count, parallel_job *job,
                  void *context)
{
    split_job split = {job, context, count, parts};
    if (parts == 1)
        job(context, 0, 0, count);
    else
        workers->run(workers->context, run_part, &split, parts);
}
