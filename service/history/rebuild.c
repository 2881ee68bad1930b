#include "service/history/rebuild.h"

#include "proto/base/error.h"

collide_status history_rebuild(const store_settings *settings, uint64_t tick, collide_bodies bodies,
                               collide_contacts contacts, collide_world **world,
                               collide_error *error)
{
    *world = collide_world_create(&(collide_settings){.tick_rate = settings->tick_rate,
                                                      .precision = settings->precision,
                                                      .down = settings->down});
    if (!*world)
        return out_of_memory(error);
    collide_status status = collide_world_load(*world, tick, bodies, contacts, error);
    if (status) {
        collide_world_destroy(*world);
        *world = NULL;
    }
    return status;
}
