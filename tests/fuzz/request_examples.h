/* What the request fuzzer tells its mutator. */
#ifndef TESTS_FUZZ_REQUEST_EXAMPLES_H
#define TESTS_FUZZ_REQUEST_EXAMPLES_H

#include "proto/codec/read.h"

/* The last request that was accepted for an operation, which is empty if none was. Any number
 * picks an operation. */
wire_bytes request_example(size_t pick);

#endif
