/* Allocations that fail on cue: the project's own, through the linker's --wrap, and SQLite's. */
#ifndef TESTS_FAULT_MEMORY_H
#define TESTS_FAULT_MEMORY_H

#include <stdbool.h>

/* Call it before any other use of SQLite. */
void memory_install(void);

/* After `after` more allocations, `failures` of them in a row fail. */
void memory_cue(unsigned after, unsigned failures);
bool memory_has_struck(void);

/* While spared, as the test's own allocations are, none fails or counts. Returns the old setting.
 */
bool memory_spare(bool spared);

#endif
