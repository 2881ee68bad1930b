#include "service/worlds/timed_work.h"

#include "service/common/log.h"
#include "service/worlds/free_space.h"
#include "service/worlds/state.h"
#include "service/worlds/tick.h"

#define RETRY_NS NS_PER_SECOND       /* for a stalled clock or a full disk */
#define MEASURE_NS (250 * NS_PER_MS) /* between looks at a busy file's size */

static void stall_clock(world *self, const collide_error *error, uint64_t now_ns)
{
    auto_clock *clock = &self->loaded->clock;
    if (clock->stalled.code != error->code)
        log_event(LOG_WARN, "world %s waits, as its tick was refused (%s): %s", self->name,
                  collide_status_name(error->code), error->message);
    clock->stalled = *error;
    clock->due_ns = now_ns + RETRY_NS;
}

static void run_clock(service *host, world *self, uint64_t now_ns)
{
    loaded_world *loaded = self->loaded;
    auto_clock *clock = &loaded->clock;
    double tick_rate = loaded->settings.tick_rate;
    collide_error error;
    if (tick_make(host, self, &(tick_order){.started_ns = now_ns}, &error) != COLLIDE_OK) {
        stall_clock(self, &error, service_now_ns(host));
        return;
    }
    if (clock->stalled.code != COLLIDE_OK) {
        log_event(LOG_INFO, "world %s is ticking again", self->name);
        auto_clock_start(clock, tick_rate, now_ns);
        return;
    }

    /* This tick stands for the latest time that had come when it began. Those before are lost. */
    uint64_t missed = (uint64_t)((double)(now_ns - clock->due_ns) * tick_rate / NS_PER_SECOND);
    clock->overruns += missed;
    count(&host->metrics.clock_overruns, missed);
    auto_clock_advance(clock, tick_rate, missed + 1);
}

static uint64_t sooner(uint64_t a_ns, uint64_t b_ns)
{
    return a_ns < b_ns ? a_ns : b_ns;
}

/* Returns when it should be tried again. */
static uint64_t make_room(service *host, loaded_world *loaded, uint64_t now_ns)
{
    if (now_ns < loaded->make_room_ns)
        return loaded->make_room_ns;
    if (!reserve_lend(&host->reserve))
        return NEVER;
    collide_status status = store_make_room(loaded->file, NULL);
    reserve_take_back(&host->reserve, true);
    loaded->make_room_ns = now_ns + RETRY_NS;
    return status == COLLIDE_OK ? NEVER : loaded->make_room_ns;
}

static void maintain(service *host, world *self, uint64_t now_ns)
{
    loaded_world *loaded = self->loaded;
    bool was_timed = loaded->maintain_ns > 0;
    uint64_t due_ms;
    collide_error error;
    collide_status status = store_maintain(loaded->file, now_ns / NS_PER_MS, &due_ms, &error);
    loaded->maintain_ns = due_ms == STORE_NEVER ? NEVER : due_ms * NS_PER_MS;
    /* At once after a failure, or the WAL could grow past what the reserve can fold in. */
    if (status != COLLIDE_OK)
        loaded->make_room_ns = 0;
    if (status != COLLIDE_OK || !host->reserve.is_whole)
        loaded->maintain_ns = sooner(loaded->maintain_ns, make_room(host, loaded, now_ns));
    if (status != COLLIDE_OK) {
        count(&host->metrics.storage_failures, 1);
        if (!loaded->maintenance_fails)
            log_event(LOG_ERROR, "world %s, between ticks: %s", self->name, error.message);
    }
    if (status != COLLIDE_OK || due_ms == STORE_NEVER)
        loaded->maintenance_fails = status != COLLIDE_OK;

    if (was_timed || now_ns - loaded->measured_ns >= MEASURE_NS) {
        loaded->usage = store_measure(loaded->file);
        loaded->measured_ns = now_ns;
        free_space_measure(host);
    }
    service_time_stage(host, STAGE_MAINTAIN, &now_ns);
}

bool world_is_idle(const service *host, const world *self, uint64_t now_ns)
{
    const loaded_world *loaded = self->loaded;
    return loaded && !loaded->settings.running && now_ns >= loaded->used_ns + host->options.idle_ns;
}

uint64_t world_do_timed_work(service *host, world *self, bool is_being_read)
{
    loaded_world *loaded = self->loaded;
    if (!loaded)
        return NEVER;
    uint64_t now_ns = service_now_ns(host);
    if (loaded->settings.running && now_ns >= loaded->clock.due_ns) {
        run_clock(host, self, now_ns);
        now_ns = service_now_ns(host);
    }
    if (now_ns >= loaded->maintain_ns)
        maintain(host, self, now_ns);

    uint64_t due_ns =
        loaded->settings.running ? loaded->clock.due_ns : loaded->used_ns + host->options.idle_ns;
    if (world_is_idle(host, self, now_ns)) {
        collide_error error;
        if (!is_being_read) {
            world_unload(host, self, &error);
            if (!self->loaded)
                return NEVER;
            /* Its rescue failed, and is tried again as much later. */
            self->loaded->used_ns = now_ns;
            return now_ns + host->options.idle_ns;
        }
        due_ns = NEVER; /* the end of the last read gives it a turn */
    }
    return sooner(due_ns, loaded->maintain_ns);
}
