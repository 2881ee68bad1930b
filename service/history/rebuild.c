#include "service/history/rebuild.h"

#include "proto/base/error.h"

collide_status history_rebuild(store_reader *reader, const store_settings *settings,
                               collide_world **world, collide_error *error)
{
    *world = collide_world_create(&(collide_settings){.tick_rate = settings->tick_rate,
                                                      .precision = settings->precision,
                                                      .down = settings->down,
                                                      .rewind_ticks = 1});
    if (!*world)
        return out_of_memory(error);
    collide_status status = store_load_reached(reader, *world, error);
    if (status) {
        collide_world_destroy(*world);
        *world = NULL;
    }
    return status;
}
