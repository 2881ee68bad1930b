#include "service/worlds/share.h"

/* Less would be done before a helper had woken. */
enum { LEAST_BYTES_A_PART = 256 << 10 };

typedef struct sharing {
    range_job *job;
    void *argument;
    size_t count, parts;
} sharing;

static void run_part(void *argument, unsigned part)
{
    const sharing *whole = argument;
    whole->job(whole->argument, whole->count * part / whole->parts,
               whole->count * (part + 1) / whole->parts);
}

void share_out(const collide_workers *workers, size_t count, size_t bytes, range_job *job,
               void *argument)
{
    sharing whole = {job, argument, count, bytes / LEAST_BYTES_A_PART};
    if (whole.parts > 1 && workers->run)
        workers->run(workers->context, run_part, &whole, (unsigned)whole.parts);
    else
        job(argument, 0, count);
}
