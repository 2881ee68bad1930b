/* The control byte of a moving body, and the vector kernel that writes runs of them. */
#ifndef STORE_FORMAT_MOTION_H
#define STORE_FORMAT_MOTION_H

#include "store/format/ledger.h"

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

static const uint8_t axis_bytes[16] = {
    [AXIS_ONE_BYTE] = 1, [AXIS_TWO_BYTES] = 2, [AXIS_FOUR_BYTES] = 4};

/* `count` bodies of one page, and as many entries of each list. */
typedef struct motion_run {
    ledger_body *bodies;
    const collide_intent *move;
    const collide_moved *moved;
    const collide_carry *remainders;
    size_t count;
    uintptr_t ahead; /* as a table_cursor's */
} motion_run;

#define MOTION_RUN_WIDTH 4

bool motion_has_kernel(void);

/* Writes the same bytes as motion.c would for the run's first bodies, as far as they are plain, are
 * in all three lists and have no exceptions, and returns how many that was. It needs at least
 * MOTION_RUN_WIDTH of them. */
size_t motion_write_run(const motion_run *given, uint8_t *controls, uint8_t **corrections);

#endif
