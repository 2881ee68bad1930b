#include "proto/base/error.h"
#include "service/core/follow/follow.h"

static bool save_bodies(const world_state *w, arena *scratch, saved_writer *writer)
{
    const sort_key *keys = world_bodies_by_id(w, scratch);
    for (size_t i = 0; keys && i < w->bodies.count; i++) {
        collide_body whole;
        world_read_body(w, keys[i].item, w->tick, &whole);
        saved_write_body(writer, &whole);
    }
    return keys;
}

static bool save_contacts(const world_state *w, arena *scratch, saved_writer *writer)
{
    const contact *open = world_contacts_by_id(w, scratch);
    for (size_t i = 0; open && i < contacts_count(&w->contacts); i++) {
        collide_contact told;
        contact_describe(&w->bodies, open[i], &told);
        contact_describe_transient(&w->contacts, open[i].key, &told);
        saved_write_contact(writer, &told);
    }
    return open;
}

collide_status world_save(const world_state *w, arena *scratch, byte_array *out,
                          collide_error *error)
{
    const saved_header header = {
        .tick = w->tick,
        .tick_rate = w->settings.tick_rate,
        .precision = w->settings.precision,
        .down = w->settings.down,
        .is_partial = w->is_partial,
        .bodies = w->bodies.count,
        .contacts = contacts_count(&w->contacts),
    };
    saved_writer writer;
    saved_write_header(&writer, out, &header);
    if (!save_bodies(w, scratch, &writer) || !save_contacts(w, scratch, &writer) ||
        !saved_write_end(&writer))
        return out_of_memory(error);
    return COLLIDE_OK;
}
