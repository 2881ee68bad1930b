#include "service/worlds/world.h"

#include "service/common/log.h"
#include "service/worlds/dropped.h"
#include "service/worlds/free_space.h"
#include "service/worlds/state.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#define MAX_REWIND_TICKS 1000

static collide_settings core_settings(const service *host, const store_settings *settings)
{
    return (collide_settings){
        .tick_rate = settings->tick_rate,
        .precision = settings->precision,
        .down = settings->down,
        .cell_size = settings->cell_size,
        .rewind_ticks = (uint32_t)fmin(ceil(settings->tick_rate * host->options.rewind_seconds),
                                       MAX_REWIND_TICKS),
        .rewind_queries_only = true,
        .workers = host->options.workers,
        .allocator = host->options.allocator,
        .now_ns = host->options.host.now_ns,
    };
}

/* ---- Loading ---- */

static collide_status load_core(const service *host, loaded_world *loaded, bool with_window,
                                collide_error *error)
{
    const collide_settings settings = core_settings(host, &loaded->settings);
    collide_world_destroy(loaded->core);
    loaded->core = collide_world_create(&settings);
    return loaded->core ? store_load(loaded->file, loaded->core,
                                     with_window ? settings.rewind_ticks : 0, error)
                        : out_of_memory(error);
}

static collide_status load_submit(void *context, store_bytes frame, collide_error *error)
{
    loaded_world *loaded = context;
    return pending_submit(&loaded->next, (wire_bytes){frame.data, frame.size},
                          loaded->settings.precision, error);
}

collide_status world_refuse_finished(const world *self, collide_error *error)
{
    return refuse(
        error, COLLIDE_CONFLICT,
        "world \"%s\" is finished; `fork` it to play on, or `drop` it to use its name again",
        self->name);
}

static collide_status read_file(service *host, const world *self, const char *path,
                                loaded_world *loaded, collide_error *error)
{
    TRY(files_open(host, path, &loaded->file, error));
    store_info info = store_describe(loaded->file);
    if (info.finished_ms > 0)
        return world_refuse_finished(self, error);
    loaded->settings = info.settings;
    /* Damage to an earlier tick must not keep the match from going on. */
    if (load_core(host, loaded, true, NULL))
        TRY(load_core(host, loaded, false, error));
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
    streams_free(&loaded->streams);
    free(loaded);
    return status;
}

static collide_status open_file(service *host, const world *self, const world_recipe *recipe,
                                loaded_world **opened, collide_error *error)
{
    char path[PATH_MAX];
    TRY(files_path(host, self->name, path, error));
    if (recipe)
        TRY(free_space_admit_world(host, error));
    loaded_world *loaded = calloc(1, sizeof *loaded);
    if (!loaded)
        return out_of_memory(error);
    loaded->next.workers = host->options.workers;

    collide_status status =
        recipe ? store_create(path, &recipe->settings, &recipe->labels,
                              host->options.host.wall_ms(), &host->options.store, error)
               : COLLIDE_OK;
    bool made_file = recipe && status == COLLIDE_OK;
    if (status == COLLIDE_OK)
        status = read_file(host, self, path, loaded, error);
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

collide_status world_load(service *host, world *self, const world_recipe *recipe,
                          collide_error *error)
{
    if (self->loaded)
        return COLLIDE_OK;
    loaded_world *loaded = NULL;
    TRY(catalog_claim(host, self->name, error));
    collide_status status = registry_reserve(host, self, error);
    if (status == COLLIDE_OK && (status = open_file(host, self, recipe, &loaded, error)))
        registry_vacate(host, self, status != COLLIDE_NO_WORLD && !recipe);
    if (status != COLLIDE_OK) {
        catalog_release(host, self->name);
        if (status == COLLIDE_STORAGE)
            log_event(LOG_ERROR, "cannot load world %s: %s", self->name, error->message);
        return status;
    }

    store_info info = store_describe(loaded->file);
    last_seen_note(host, self, &info);
    loaded->streams =
        (streams){.world_name = self->name, .origin = {self->epoch, self->epoch_tick, info.uid}};
    loaded->sync = (sync_entry){.world_name = self->name, .file = loaded->file};
    loaded->usage = store_measure(loaded->file);
    loaded->used_ns = service_now_ns(host);
    auto_clock_start(&loaded->clock, loaded->settings.tick_rate, loaded->used_ns);
    registry_fill(host, self, loaded);
    catalog_note(host, self->name, loaded->file);
    log_event(LOG_INFO, "%s world %s at tick %" PRIu64, recipe ? "made" : "loaded", self->name,
              info.tick);
    return COLLIDE_OK;
}

collide_status world_abandon(service *host, world *self, collide_error *error)
{
    loaded_world *loaded = self->loaded;
    if (!loaded)
        return COLLIDE_OK;
    self->last = (last_seen){.info = store_describe(loaded->file)};
    catalog_note(host, self->name, loaded->file);

    syncs_cancel(host, &loaded->sync);
    collide_status status = files_close(host, loaded->file, error);
    loaded->file = NULL;
    registry_vacate(host, self, true);
    catalog_release(host, self->name);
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

collide_status world_drop(service *host, world *self, const char *cause, collide_error *error)
{
    char path[PATH_MAX];
    TRY(files_path(host, self->name, path, error));
    bool was_loaded = self->loaded != NULL;
    /* What took the match's place may be the only copy of another. */
    bool is_spared = was_loaded && store_was_replaced(self->loaded->file);
    world_abandon(host, self, error); /* a file that will not close can still go */
    collide_status status = is_spared ? COLLIDE_OK : dropped_keep(host, self->name, error);
    if (!is_spared && status == COLLIDE_OK)
        status = store_delete(path, error);
    catalog_refresh(host, self->name, NULL, NULL);
    holds_save(host, false, NULL);
    if (status == COLLIDE_NO_WORLD && !was_loaded)
        return refuse_no_world(self->name, error);
    if (status != COLLIDE_NO_WORLD)
        TRY(status);

    registry_vacate(host, self, is_spared);
    registry_start_epoch(host, self);
    log_event(LOG_INFO, "dropped world %s%s%s%s", self->name, cause ? " for " : "",
              cause ? cause : "", is_spared ? ", and left the file that had taken its place" : "");
    free_space_measure(host);
    return COLLIDE_OK;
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

bool settings_equal(const store_settings *a, const store_settings *b)
{
    return a->auto_clock == b->auto_clock && a->running == b->running &&
           a->keep_ticks == b->keep_ticks && a->keep_bytes == b->keep_bytes &&
           a->cell_size == b->cell_size;
}

collide_status world_configure(service *host, world *self, const store_settings *settings,
                               collide_error *error)
{
    loaded_world *loaded = self->loaded;
    if (settings_equal(settings, &loaded->settings))
        return COLLIDE_OK;
    TRY(world_wrote(host, self, files_configure(host, loaded->file, settings, error)));
    loaded->make_room_ns = 0;
    if (settings->running != loaded->settings.running)
        auto_clock_start(&loaded->clock, loaded->settings.tick_rate, service_now_ns(host));
    loaded->settings = *settings;
    collide_settings tuned = core_settings(host, settings);
    collide_world_tune(loaded->core, &tuned);
    return COLLIDE_OK;
}

collide_status world_label(service *host, world *self, const store_labels *labels,
                           collide_error *error)
{
    store *file = self->loaded->file;
    if (labels_equal(labels, store_list_labels(file)))
        return COLLIDE_OK;
    bool lent = reserve_lend(&host->reserve);
    collide_status status = store_set_labels(file, labels, error);
    reserve_take_back(&host->reserve, lent);
    TRY(world_wrote(host, self, status));
    catalog_note(host, self->name, file);
    return COLLIDE_OK;
}
