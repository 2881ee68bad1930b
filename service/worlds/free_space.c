#include "service/worlds/free_space.h"

#include "service/common/log.h"
#include "service/worlds/state.h"

#include <sys/statvfs.h>

#define USUAL_MIN_BYTES (UINT64_C(1) << 30)
enum { SHARES_OF_A_SMALL_DISK = 10 };

static double mebibytes(uint64_t bytes)
{
    return (double)bytes / (1 << 20);
}

free_space free_space_measure(service *host)
{
    struct statvfs disk;
    if (service_is_read_only(host) || statvfs(host->options.folder, &disk) != 0)
        return (free_space){0};
    free_space space = {(uint64_t)disk.f_bavail * disk.f_frsize, host->options.min_free_bytes,
                        false};
    if (space.min_bytes == MIN_FREE_BY_DISK_SIZE) {
        uint64_t share = (uint64_t)disk.f_blocks * disk.f_frsize / SHARES_OF_A_SMALL_DISK;
        space.min_bytes = share < USUAL_MIN_BYTES ? share : USUAL_MIN_BYTES;
    }
    space.is_low = space.bytes < space.min_bytes;
    if (atomic_exchange(&host->disk_is_low, space.is_low) == space.is_low)
        return space;
    if (space.is_low)
        log_event(
            LOG_WARN,
            "the disk of %s is low, with %.1f MiB free; new worlds are refused below %.1f MiB",
            host->options.folder, mebibytes(space.bytes), mebibytes(space.min_bytes));
    else
        log_event(LOG_INFO, "the disk of %s has room for new worlds again", host->options.folder);
    return space;
}

collide_status free_space_admit_world(service *host, collide_error *error)
{
    TRY(reserve_require(&host->reserve, error));
    free_space space = free_space_measure(host);
    if (!space.is_low)
        return COLLIDE_OK;
    return refuse(
        error, COLLIDE_STORAGE,
        "the disk is low, and its last %.1f MiB are kept for the matches that are "
        "running; a new world needs %.1f MiB free (--min-free-bytes). Free some space, or "
        "`drop` a world",
        mebibytes(space.bytes), mebibytes(space.min_bytes));
}
