/* A seeded scene that a test builds and plays by itself, for a property that needs a certain
 * layout. */
#ifndef TESTS_CORE_TRIAL_H
#define TESTS_CORE_TRIAL_H

#include "tests/core/geometry.h"
#include "tests/core/property.h"

enum { MAX_BODIES = 400, FIRST_BARRIER = 1000 };

/* Actors have the ids from 0, in a random order of place. */
typedef struct trial {
    dice dice;
    failure failure;
    int32_t width; /* of an ordinary body: whole pixels, or the usual precision */
    collide_world *world;
    collide_outcome outcome;
    turn turn;
    uint32_t count;
    uint64_t ids[MAX_BODIES];
} trial;

void start_trial(trial *t, collide_direction down, uint32_t count);
collide_body *add_box(trial *t, uint64_t id, collide_vec corner, collide_vec size);
collide_intent intent_of(uint64_t id, int32_t x, int32_t y);
void ask(trial *t, uint64_t id, int32_t x, int32_t y);

/* Sends what has been added and asked. False once the trial has failed. */
bool play(trial *t);

collide_body body_of(const trial *t, uint64_t id);
piece box_of(const trial *t, uint64_t id);

/* Fails the running test with the first seed that fails. */
void hold_in_trials(void (*run)(trial *), uint64_t usual_trials);

#endif
