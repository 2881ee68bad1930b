/* The scenes that are small games, and what they share with scene.c. */
#ifndef CLIENTS_TOOLS_BENCH_GAMES_H
#define CLIENTS_TOOLS_BENCH_GAMES_H

#include <collide/client.h>

#include "clients/tools/bench/scene.h"

/* Each of these returns false if memory is short. */
bool shooter_populate(scene *s);
bool hills_populate(scene *s);

void shooter_steer(scene *s);
void hills_steer(scene *s);

/* ---- level.c ---- */

uint64_t level_new_id(scene *s);
void level_add_wall(scene *s, scene_body wall);
/* Its id is filled in. */
collide_body_def *level_add_prop(scene *s, collide_body_def prop);

/* Scatters wall tiles over a square of `columns`, and gives it a border. */
bool level_scatter_walls(scene *s);
/* Places every body where it is clear of the walls and of the others. */
bool level_scatter_bodies(scene *s);
void level_place_clear_of_walls(scene *s, float width, float *x, float *y);

void level_random_heading(scene *s, double speed, float *x, float *y);
/* Turns the body now and then. */
void level_wander(scene *s, uint32_t slot);
void level_head_for(scene *s, uint32_t slot, float x, float y);

#endif
