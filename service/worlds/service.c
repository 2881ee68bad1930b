#include "service/worlds/service.h"

#include "service/common/log.h"
#include "service/history/history.h"
#include "service/worlds/free_space.h"
#include "service/worlds/state.h"

/* Fills the catalog, and resumes the auto clocks. A file that cannot be read is reported, and keeps
 * no other world from starting. */
static collide_status read_folder(service *self, collide_error *error)
{
    world_names names = {0};
    collide_status status = files_list(self, &names, error);
    for (size_t i = 0; status == COLLIDE_OK && i < names.count; i++) {
        const char *name = names.items[i].text;
        store_info info = {0};
        collide_error why;
        recover_world_file(self, name);
        bool is_read = catalog_refresh(self, name, &info, &why) == COLLIDE_OK;
        if (!is_read || (info.settings.running && schedule_resume(self, name, &why) != COLLIDE_OK))
            log_event(LOG_WARN, "starting without world %s: %s", name, why.message);
    }
    array_free(&names);
    return status;
}

collide_status service_create(const service_options *options, service **created,
                              collide_error *error)
{
    service *self = malloc(sizeof *self);
    if (!self)
        return out_of_memory(error);
    *self = (service){
        .options = *options,
        .started_ns = options->host.now_ns(),
        .publisher = {.send = options->host.publish,
                      .context = options->host.context,
                      .sent = &self->metrics.published},
        .worldless = {.due_ns = NEVER},
        .alarm_ns = NEVER,
    };
    pthread_mutex_init(&self->lock, NULL);
    subscriptions_init(&self->publisher.subscriptions);
    syncs_init(&self->syncs);
    reserve_init(&self->reserve, options->folder,
                 service_is_read_only(self) ? 0 : options->reserve_bytes);
    /* A checkpoint needs as much room again as the WAL has, and pruning as much again. */
    self->options.store.max_wal_bytes = (uint64_t)self->reserve.wanted / 4;

    catalog_init(self);
    holds_init(self);
    if (!service_is_read_only(self))
        self->options.store.watch = store_watch_create();

    if (!service_is_read_only(self))
        files_sweep(self);
    collide_status status =
        service_is_read_only(self) ? files_name_served(self, error) : read_folder(self, error);
    if (status == COLLIDE_OK && !service_is_read_only(self))
        holds_load(self);
    reserve_require(&self->reserve, NULL);
    free_space_measure(self);
    schedule_start(self);
    if (status == COLLIDE_OK)
        *created = self;
    else
        service_destroy(self);
    return status;
}

void service_begin_stop(service *self)
{
    self->is_stopping = true;
}

bool service_destroy(service *self)
{
    bool is_clean = true;
    schedule_drop_requests(self);
    for (size_t i = 0; i < self->known.count; i++) {
        collide_error error;
        is_clean &= world_unload(self, self->known.items[i], &error) == COLLIDE_OK;
        world_abandon(self, self->known.items[i], &error); /* if it could not be rescued */
        free(self->known.items[i]);
    }
    history_shut_down();
    array_free(&self->known);
    array_free(&self->loaded);
    array_free(&self->file_names);
    holds_free(self);
    catalog_free(self);
    store_watch_destroy(self->options.store.watch);
    syncs_free(&self->syncs);
    reserve_free(&self->reserve);
    subscriptions_free(&self->publisher.subscriptions);
    pthread_mutex_destroy(&self->lock);
    free(self);
    return is_clean;
}

bool service_subscribe(service *self, wire_bytes prefix)
{
    return subscriptions_add(&self->publisher.subscriptions, prefix);
}

void service_unsubscribe(service *self, wire_bytes prefix)
{
    subscriptions_remove(&self->publisher.subscriptions, prefix);
}

metrics *service_metrics(service *self)
{
    return &self->metrics;
}
