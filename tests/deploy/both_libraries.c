/* A game outside the checkout, which links the client and the embedded core at once. */
#include <collide/client.h>
#include <collide/world.h>

#include <inttypes.h>
#include <stdio.h>

/* The libraries use this name inside, and must not mind that a game does too. */
int array_grow;

int main(void)
{
    collide_client *client;
    collide_remote *arena;
    const collide_tick *tick;
    collide_error error;
    if (collide_start(NULL, &client, &error) || collide_open(client, "arena", NULL, &arena, &error))
        return puts(error.message);
    collide_spawn(arena, &(collide_body_def){
                             .id = 1, .kind = COLLIDE_WALL, .pos = {100, 0}, .size = {10, 100}});
    collide_spawn(arena, &(collide_body_def){.id = 2, .size = {10, 10}});
    collide_move(arena, 2, 200, 0);
    if (collide_step(arena, NULL, &tick, &error))
        return puts(error.message);

    collide_world *local = collide_world_create(NULL);
    printf("x %g, local tick %" PRIu64 ", pair %d\n", collide_moved_at(tick, 0).x,
           collide_world_tick(local), collide_event_at(tick, 0).pair == collide_pair_hash(1, 2));
    collide_world_destroy(local);
    collide_disconnect(client);
    return 0;
}
