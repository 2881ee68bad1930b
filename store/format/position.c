#include "store/format/position.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

position_text position_format(const store_position *position)
{
    position_text out;
    int length = snprintf(out.text, sizeof out.text, "%" PRIu64, position->tick);
    for (size_t i = 0; i < position->count; i++)
        length +=
            snprintf(out.text + length, sizeof out.text - (size_t)length, ",%" PRIx64 "@%" PRIu64,
                     position->branches[i].id, position->branches[i].first_tick);
    return out;
}

bool position_parse(const char *text, size_t size, store_position *position)
{
    position_text copy = {""};
    if (size == 0 || size >= sizeof copy.text)
        return false;
    memcpy(copy.text, text, size);

    char *at;
    store_position read = {.tick = strtoull(copy.text, &at, 10)};
    if (read.tick > COLLIDE_MAX_ID)
        return false;
    for (uint64_t limit = read.tick + 1; *at == ',' && read.count < POSITION_BRANCHES;) {
        store_branch *branch = &read.branches[read.count++];
        branch->id = strtoull(at + 1, &at, 16);
        branch->first_tick = *at == '@' ? strtoull(at + 1, &at, 10) : limit;
        if (branch->first_tick >= limit)
            return false;
        limit = branch->first_tick;
    }
    /* Spelling it out again refuses whatever the loose reading let by. */
    copy = position_format(&read);
    if (strlen(copy.text) != size || memcmp(copy.text, text, size) != 0)
        return false;
    *position = read;
    return true;
}

store_position position_at(const store_position *position, uint64_t tick)
{
    store_position earlier = {.tick = tick};
    for (size_t i = 0; i < position->count; i++)
        if (position->branches[i].first_tick <= tick)
            earlier.branches[earlier.count++] = position->branches[i];
    return earlier;
}

uint64_t position_first_lacking(const store_position *held, const store_position *other)
{
    for (size_t theirs = 0; theirs < other->count; theirs++)
        for (size_t ours = 0; ours < held->count; ours++)
            if (held->branches[ours].id == other->branches[theirs].id) {
                uint64_t our_end = position_branch_end(held, ours);
                uint64_t their_end = position_branch_end(other, theirs);
                return (our_end < their_end ? our_end : their_end) + 1;
            }
    uint64_t first_listed = other->count ? other->branches[other->count - 1].first_tick : 0;
    return held->tick < first_listed ? held->tick + 1 : first_listed > 0 ? first_listed : 1;
}
