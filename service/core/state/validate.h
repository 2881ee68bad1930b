/* Checks on what a caller sends. A refusal's path names the field. */
#ifndef CORE_STATE_VALIDATE_H
#define CORE_STATE_VALIDATE_H

#include <collide/types.h>

/* Messages give lengths in units, of `precision` steps each. */
collide_status validate_body(const collide_body *body, uint32_t precision, collide_error *error);
collide_status validate_query(const collide_query *query, uint32_t precision, collide_error *error);

#endif
