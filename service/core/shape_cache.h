/* Keeps the parts of bodies that are in no world, so that a level is divided once for all the
 * actors and ticks that history measures against it. An entry is checked against the body at each
 * use, so nothing has to tell the cache of changes. */
#ifndef CORE_SHAPE_CACHE_H
#define CORE_SHAPE_CACHE_H

#include "service/core/geometry/body_collider.h"

#include <collide/world.h>

/* As body_collider_init(), at the body's `world_pos`. `cache` may be NULL. The collider lasts until
 * the cache is trimmed, or is given another body with the same id. */
bool shape_cache_place(collide_shape_cache *cache, const collide_body *body, body_collider *placed);

/* Empties it if it has grown large. */
void shape_cache_trim(collide_shape_cache *cache);

#endif
