/* Actors that block each other because one of them is solid. Only worker 0 calls these. */
#ifndef CORE_STEP_SOLIDS_SOLIDS_H
#define CORE_STEP_SOLIDS_SOLIDS_H

#include "service/core/step/state/step.h"

/* Cuts short the requested moves that have been made, wherever two solid actors meet on them. It
 * lists those that reach MAX_BLOCKS, which drops the rest of the move. */
void block_solid_actors(step *s, index_array *out_of_blocks);

/* Parts the solid actors that have come to overlap since their requested moves were to begin. */
void undo_solid_overlaps(step *s);

/* The same, and it adds those whose moves it takes back to the list. */
void undo_solid_overlaps_and_list(step *s, index_array *gone_back);

#endif
