/* The control byte of a moving body, and the vector kernel that writes batches of them. */
#ifndef STORE_FORMAT_MOTION_H
#define STORE_FORMAT_MOTION_H

#include "proto/base/kernel.h"
#include "store/format/replay_state.h"

/* An axis's code. From AXIS_TINY on it gives the change from the body's last correction, folded. */
enum {
    AXIS_AS_PREDICTED,
    AXIS_STAYED,
    AXIS_TINY, /* to AXIS_TINY + TINY_CHANGES - 1 */
    TINY_CHANGES = 6,
    AXIS_ONE_BYTE = AXIS_TINY + TINY_CHANGES,
    AXIS_TWO_BYTES,
    AXIS_FOUR_BYTES,
    AXIS_CODES
};

/* A control byte is x + AXIS_CODES * y, plus this if the body has exceptions. */
#define CONTROL_EXCEPTIONS 0x80

/* `count` bodies of one page, and as many entries of each list. */
typedef struct motion_batch {
    replay_body *bodies;
    const collide_intent *move;
    const collide_moved *moved;
    const collide_carry *remainders;
    size_t count;
    uintptr_t ahead; /* as a table_cursor's */
} motion_batch;

/* Fewer bodies than this are not worth a call of the kernel. */
#define MIN_MOTION_BATCH 4

/* Writes the same bytes as motion.c would for the batch's first bodies, as far as they have no
 * extra, are in all three lists and have no exceptions. `done` becomes how many that was. */
DECLARE_KERNEL(motion_kernel, const motion_batch *given, uint8_t *controls, uint8_t **corrections,
               size_t *done);

#endif
