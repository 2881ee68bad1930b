#include <collide/types.h>

collide_body collide_body_default(uint64_t id)
{
    return (collide_body){
        .id = id,
        .parent = COLLIDE_NO_ID,
        .mass = 1,
        .bounciness = 1,
        .layer = 1,
        .mask = UINT32_MAX,
        .ttl = COLLIDE_NO_TTL,
        .enabled = true,
    };
}

collide_response collide_response_of(collide_kind kind, collide_response response)
{
    if (response != COLLIDE_BY_KIND)
        return response;
    if (kind == COLLIDE_ACTOR)
        return COLLIDE_SLIDE;
    return kind == COLLIDE_PROJECTILE ? COLLIDE_STOP : COLLIDE_PASS;
}

collide_query collide_query_default(collide_query_type type)
{
    return (collide_query){.type = type, .count = 1, .within = -1, .mask = UINT32_MAX, .at = -1};
}
