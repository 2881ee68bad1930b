/* A tick of one history of a match.
 *
 * After a power loss, a restore or a fetch, a match uses tick numbers again, and may even reach the
 * same state by another way. So the first tick after each load starts a branch, which has a new id.
 * As with the terms of Raft, two logs that have the same branch at a tick are the same up to it. */
#ifndef STORE_FORMAT_POSITION_H
#define STORE_FORMAT_POSITION_H

#include "store/format/tick.h"

#define POSITION_BRANCHES 8
#define POSITION_TEXT_SIZE (20 + POSITION_BRANCHES * 37)

/* A zeroed one is before the start of every history. */
typedef struct store_position {
    uint64_t tick;
    size_t count;
    store_branch branches[POSITION_BRANCHES]; /* the tick's own, and then those before it */
} store_position;

typedef struct position_text {
    char text[POSITION_TEXT_SIZE];
} position_text;

/* Such as "520,1a2b3c4d5e6f7081@401,1a2b3c0011223344@1,0@0". */
position_text position_format(const store_position *position);
bool position_parse(const char *text, size_t size, store_position *position);

static inline uint64_t position_branch(const store_position *position)
{
    return position->branches[0].id;
}

static inline bool position_equal(const store_position *a, const store_position *b)
{
    return a->tick == b->tick && position_branch(a) == position_branch(b);
}

/* The last tick that its history has in branches[index]. */
static inline uint64_t position_branch_end(const store_position *position, size_t index)
{
    return index == 0 ? position->tick : position->branches[index - 1].first_tick - 1;
}

/* An earlier tick of the same history. It lists no branch if that tick is before them all. */
store_position position_at(const store_position *position, uint64_t tick);

/* The first tick of `other`'s history that `held`'s lacks, or the tick after `other`. If they list
 * no branch in common, the ticks before those that `other` lists are taken to be shared. */
uint64_t position_first_lacking(const store_position *held, const store_position *other);

#endif
