/* Makes one allocation fail, in a program that the linker has told to --wrap the allocators. */
#ifndef TESTS_CORE_FAILING_MEMORY_H
#define TESTS_CORE_FAILING_MEMORY_H

/* Negative: none fails. */
extern long allocations_until_failure;
extern unsigned long allocations_failed;

#endif
