#include "service/worlds/world.h"

#include "service/common/log.h"
#include "service/worlds/state.h"
#include "service/worlds/tick.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#define RETRY_NS NS_PER_SECOND       /* for a stalled clock or a full disk */
#define MEASURE_NS (250 * NS_PER_MS) /* between looks at a busy file's size */
#define MOST_REWIND_TICKS 1000

static collide_settings core_settings(const service *host, const store_settings *settings)
{
    return (collide_settings){
        .tick_rate = settings->tick_rate,
        .precision = settings->precision,
        .down = settings->down,
        .cell_size = settings->cell_size,
        .rewind_ticks = (uint32_t)fmin(ceil(settings->tick_rate * host->options.rewind_seconds),
                                       MOST_REWIND_TICKS),
        .workers = host->options.workers,
        .now_ns = host->options.host.now_ns,
    };
}

/* ---- The auto clock ---- */

static void advance_clock(auto_clock *clock, double tick_rate, uint64_t ticks)
{
    clock->ticks += ticks;
    clock->due_ns =
        clock->origin_ns + (uint64_t)((double)clock->ticks * (double)NS_PER_SECOND / tick_rate);
}

static void start_clock(loaded_world *loaded, uint64_t now_ns)
{
    loaded->clock = (auto_clock){.origin_ns = now_ns, .overruns = loaded->clock.overruns};
    advance_clock(&loaded->clock, loaded->settings.tick_rate, 1);
}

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
        start_clock(loaded, now_ns);
        return;
    }

    /* This tick stands for the latest time that had come when it began. Those before are lost. */
    uint64_t missed = (uint64_t)((double)(now_ns - clock->due_ns) * tick_rate / NS_PER_SECOND);
    clock->overruns += missed;
    count(&host->metrics.clock_overruns, missed);
    advance_clock(clock, tick_rate, missed + 1);
}

/* ---- Loading ---- */

static collide_status load_state(void *core, uint64_t tick, collide_bodies bodies,
                                 collide_contacts contacts, collide_error *error)
{
    return collide_world_load(core, tick, bodies, contacts, error);
}

static collide_status load_submit(void *context, store_bytes frame, collide_error *error)
{
    loaded_world *loaded = context;
    return pending_submit(&loaded->next, (wire_bytes){frame.data, frame.size},
                          loaded->settings.precision, error);
}

static collide_status read_file(service *host, const char *path, loaded_world *loaded,
                                collide_error *error)
{
    TRY(files_open(host, path, &loaded->file, error));
    store_info info = store_describe(loaded->file);
    loaded->settings = info.settings;
    if (store_count_bodies(loaded->file) >= MANY_BODIES)
        heap_expect_growth(&host->heap, host->metrics.ticks);
    collide_settings settings = core_settings(host, &info.settings);
    loaded->core = collide_world_create(&settings);
    if (!loaded->core)
        return out_of_memory(error);
    TRY(store_load(loaded->file, load_state, loaded->core, error));
    if (collide_world_hash(loaded->core) != info.hash)
        return refuse(error, COLLIDE_STORAGE,
                      "%s is damaged: its state does not have the hash of tick %" PRIu64, path,
                      info.tick);
    return store_read_queue(loaded->file, load_submit, loaded, error);
}

static collide_status discard(loaded_world *loaded, collide_error *error)
{
    collide_status status = store_close(loaded->file, error);
    if (loaded->core)
        collide_world_destroy(loaded->core);
    pending_free(&loaded->next);
    streams_free(&loaded->outlets);
    free(loaded);
    return status;
}

static collide_status open_file(service *host, const world *self, const store_settings *settings,
                                loaded_world **opened, collide_error *error)
{
    char path[PATH_MAX];
    TRY(files_path(host, self->name, path, error));
    if (settings)
        TRY(reserve_require(&host->reserve, error));
    loaded_world *loaded = calloc(1, sizeof *loaded);
    if (!loaded)
        return out_of_memory(error);
    loaded->next.workers = host->options.workers;

    collide_status status =
        settings ? store_create(path, settings, &host->options.store, error) : COLLIDE_OK;
    bool made_file = settings && status == COLLIDE_OK;
    if (status == COLLIDE_OK)
        status = read_file(host, path, loaded, error);
    if (status == COLLIDE_OK) {
        *opened = loaded;
        return COLLIDE_OK;
    }
    collide_error ignored;
    discard(loaded, &ignored);
    if (made_file)
        store_delete(path, &ignored);
    if (status == COLLIDE_NO_WORLD)
        refuse_no_world(self->name, error);
    return status;
}

collide_status world_load(service *host, world *self, const store_settings *settings,
                          collide_error *error)
{
    if (self->loaded)
        return COLLIDE_OK;
    loaded_world *loaded = NULL;
    TRY(registry_reserve(host, self, error));
    collide_status status = open_file(host, self, settings, &loaded, error);
    if (status != COLLIDE_OK) {
        registry_vacate(host, self, status != COLLIDE_NO_WORLD && !settings);
        if (status == COLLIDE_STORAGE)
            log_event(LOG_ERROR, "cannot load world %s: %s", self->name, error->message);
        return status;
    }

    store_info info = store_describe(loaded->file);
    standing_note(host, self, &info);
    loaded->outlets = (streams){.world_name = self->name, .origin = {self->epoch, info.uid}};
    loaded->sync = (sync_entry){.world_name = self->name, .file = loaded->file};
    loaded->usage = store_measure(loaded->file);
    loaded->used_ns = service_now_ns(host);
    start_clock(loaded, loaded->used_ns);
    registry_fill(host, self, loaded);
    log_event(LOG_INFO, "%s world %s at tick %" PRIu64, settings ? "made" : "loaded", self->name,
              info.tick);
    return COLLIDE_OK;
}

collide_status world_abandon(service *host, world *self, collide_error *error)
{
    loaded_world *loaded = self->loaded;
    if (!loaded)
        return COLLIDE_OK;
    self->last = (standing){.info = store_describe(loaded->file)};

    /* It is listed as loaded until its file is closed, so that `worlds` does not open that. */
    syncs_cancel(host, &loaded->sync);
    collide_status status = files_close(host, loaded->file, error);
    loaded->file = NULL;
    registry_vacate(host, self, true);
    discard(loaded, NULL);
    if (status == COLLIDE_OK)
        log_event(LOG_INFO, "closed world %s at tick %" PRIu64, self->name, self->last.info.tick);
    else
        log_event(LOG_ERROR, "closing world %s: %s", self->name, error->message);
    return status;
}

collide_status world_rescue(world *self, const char *path, char kept[PATH_MAX],
                            collide_error *error)
{
    TRY(store_rescue(self->loaded->file, path, kept, error));
    self->loaded->is_rescued = true;
    log_event(LOG_WARN, "world %s lost its file, and was rescued to %s", self->name, path);
    return COLLIDE_OK;
}

collide_status world_unload(service *host, world *self, collide_error *error)
{
    loaded_world *loaded = self->loaded;
    if (!loaded || loaded->is_rescued || store_check_place(loaded->file, NULL) == COLLIDE_OK)
        return world_abandon(host, self, error);

    char name[WORLD_NAME_SIZE], path[PATH_MAX], kept[PATH_MAX];
    snprintf(name, sizeof name, "%.56s-rescued", self->name);
    collide_status status = files_backup_path(host, name, path, error);
    if (status == COLLIDE_OK)
        status = world_rescue(self, path, kept, error);
    if (status == COLLIDE_OK)
        return world_abandon(host, self, error);
    log_event(LOG_ERROR, "world %s lost its file, and cannot be rescued: %s", self->name,
              error->message);
    return status;
}

/* ---- While it is loaded ---- */

collide_status world_may_grow(service *host, world *self, collide_error *error)
{
    collide_status status = reserve_require(&host->reserve, error);
    return status == COLLIDE_OK ? status : world_wrote(host, self, status);
}

collide_status world_wrote(service *host, world *self, collide_status status)
{
    if (status == COLLIDE_STORAGE)
        count(&host->metrics.storage_failures, 1);
    loaded_world *loaded = self->loaded;
    loaded->maintain_ns = 0;
    if (status == COLLIDE_OK) {
        loaded->is_rescued = false;
        syncs_request(host, &loaded->sync);
    }
    return status;
}

static bool same_settings(const store_settings *a, const store_settings *b)
{
    return a->auto_clock == b->auto_clock && a->running == b->running &&
           a->keep_ticks == b->keep_ticks && a->keep_bytes == b->keep_bytes &&
           a->cell_size == b->cell_size;
}

collide_status world_configure(service *host, world *self, const store_settings *settings,
                               collide_error *error)
{
    loaded_world *loaded = self->loaded;
    if (same_settings(settings, &loaded->settings))
        return COLLIDE_OK;
    TRY(world_wrote(host, self, files_configure(host, loaded->file, settings, error)));
    loaded->make_room_ns = 0;
    if (settings->running != loaded->settings.running)
        start_clock(loaded, service_now_ns(host));
    loaded->settings = *settings;
    collide_settings tuned = core_settings(host, settings);
    collide_world_tune(loaded->core, &tuned);
    return COLLIDE_OK;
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
    }
    service_time_stage(host, STAGE_MAINTAIN, &now_ns);
}

bool world_is_idle(const service *host, const world *self, uint64_t now_ns)
{
    const loaded_world *loaded = self->loaded;
    return loaded && !loaded->settings.running && now_ns >= loaded->used_ns + host->options.idle_ns;
}

uint64_t world_tend(service *host, world *self, bool is_being_read)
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

void world_summarise(world *self)
{
    loaded_world *loaded = self->loaded;
    collide_stats stats = collide_world_stats(loaded->core);
    world_summary *summary = &loaded->summary;
    memcpy(summary->name, self->name, sizeof summary->name);
    summary->info = store_describe(loaded->file);
    summary->usage = loaded->usage;
    summary->epoch = self->epoch;
    summary->bodies = stats.bodies;
    summary->contacts = stats.contacts;
    summary->hash_cell_size = stats.cell_size;
    summary->queued = loaded->next.submits.count;
    summary->overruns = loaded->clock.overruns;
    if (summary->stalled.code != COLLIDE_OK || loaded->clock.stalled.code != COLLIDE_OK)
        summary->stalled = loaded->clock.stalled;
}
