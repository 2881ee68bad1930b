/* The input is a saved world, which is given the right checksum so that it is read. A refusal must
 * change nothing. One that is accepted must be saved, stepped and rewound as any world is. */
#include "proto/base/error.h"
#include "proto/model/saved.h"
#include "tests/fuzz/fuzzer.h"

#include <collide/world.h>

static byte_array saved_bytes(collide_world *world)
{
    const void *data;
    size_t size;
    byte_array bytes = {0};
    CHECK(collide_world_save(world, &data, &size, NULL) == COLLIDE_OK);
    CHECK(array_append(&bytes, data, size));
    return bytes;
}

static void check_is_as_saved(collide_world *world, const byte_array *wanted)
{
    byte_array now = saved_bytes(world);
    CHECK(now.items && wanted->items);
    CHECK(now.count == wanted->count && memcmp(now.items, wanted->items, now.count) == 0);
    array_free(&now);
}

/* Two bodies in contact, with ids that an input is likely to have too. */
static collide_world *world_in_use(void)
{
    collide_world *world = collide_world_create(&(collide_settings){.rewind_ticks = 2});
    collide_body bodies[] = {collide_body_default(1), collide_body_default(2)};
    bodies[0].shape.size = bodies[1].shape.size = (collide_vec){10, 10};
    const collide_batch batch = {.spawn = {bodies, 2}};
    CHECK(world &&
          !collide_world_step(world, &(collide_commands){.batches = {&batch, 1}}, NULL, NULL));
    return world;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size < SAVED_CHECKSUM_BYTES)
        return 0;
    uint8_t *sealed = malloc(size);
    CHECK(sealed);
    memcpy(sealed, data, size);
    saved_seal(sealed, size);

    collide_world *world = world_in_use();
    byte_array before = saved_bytes(world);
    if (collide_world_restore(world, sealed, size, NULL) == COLLIDE_OK) {
        array_free(&before);
        before = saved_bytes(world);
        const uint64_t tick = collide_world_tick(world);
        for (int i = 0; i < 2; i++)
            (void)collide_world_step(world, &(collide_commands){0}, NULL, NULL);
        CHECK(collide_world_rewind(world, tick, NULL) == COLLIDE_OK);
        check_is_as_saved(world, &before);
        CHECK(collide_world_restore(world, before.items, before.count, NULL) == COLLIDE_OK);
    }
    check_is_as_saved(world, &before);
    array_free(&before);
    collide_world_destroy(world);
    free(sealed);
    return 0;
}
