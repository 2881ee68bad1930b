/* A seeded match, as the submits and steps that a game would send. */
#ifndef TESTS_FAULT_SCRIPT_H
#define TESTS_FAULT_SCRIPT_H

#include "proto/base/array.h"
#include "proto/codec/write.h"
#include "tests/fault/chance.h"

#define SCRIPT_WORLD "match"
#define SCRIPT_SOURCE "game"

/* Submits are numbered from 1 as ticks are, so a world whose tick and last seq add up to n has had
 * exactly the first n lines. */
typedef struct script_line {
    wire_buffer frame;
    uint64_t tick; /* that it makes; 0 for a submit */
} script_line;

typedef struct script {
    wire_buffer open;
    ARRAY(script_line) lines;
    uint64_t ticks;
} script;

script script_write(chance *dice);
void script_free(script *match);

#endif
